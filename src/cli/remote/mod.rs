//! Reaching the user's running Bifrost processes, each through a socket of its own.
//!
//! A connection carries one request. The host speaks first, so a caller hands over nothing until
//! it knows that the host is awake and is set up as the caller is.

mod forward;
mod host;
mod peer;
mod profile;
#[cfg_attr(unix, path = "socket_unix.rs")]
#[cfg_attr(not(unix), path = "socket_none.rs")]
mod socket;
mod wire;

pub use forward::forward;
pub use host::Host;
pub use peer::{Process, find_serve, restart, stop_all, survey};
pub use profile::Profile;
pub use socket::LIMITATION;
pub use wire::Role;

use std::path::PathBuf;

/// Where one process listens.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    path: PathBuf,
    role: Role,
    pid: u32,
}
