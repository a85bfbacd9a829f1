//! Unix sockets named `ROLE-PID-RANDOM`, in a folder that only their user can open.

use std::{
    fs::{self, Permissions},
    io,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
};

use bifrost_actors::private;
use rustix::{fs::Mode, io::Errno, process};
use tempfile::TempDir;
use tokio::net::UnixListener;
pub use tokio::net::UnixStream as Stream;

use super::{Address, Role};

/// Why running processes cannot be reached on this system, if so.
pub const LIMITATION: Option<&str> = None;
const FOLDER: &str = "run";
/// An address holds 104 bytes on macOS and 108 on Linux.
const MAX_PATH_BYTES: usize = 100;

/// Removes its socket when dropped.
pub struct Listener {
    inner: UnixListener,
    path: PathBuf,
}

impl Listener {
    pub fn bind(home: &Path, role: Role) -> io::Result<Self> {
        let folder = home.join(FOLDER);
        private::create_folder(&folder)?;
        fs::set_permissions(&folder, Permissions::from_mode(0o700))?;
        // Containers that share a state folder can have equal process ids.
        let name = format!("{}-{}-{:08x}", role.name(), std::process::id(), fastrand::u32(..));
        let path = folder.join(name);
        let (short, _link) = shortened(&path)?;
        let listener = Self { inner: UnixListener::bind(short)?, path };
        fs::set_permissions(&listener.path, Permissions::from_mode(0o600))?;
        Ok(listener)
    }

    pub async fn accept(&self) -> io::Result<Stream> {
        if_own(self.inner.accept().await?.0)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}

/// The sockets under `home`, by process id. Some may have outlived their process.
pub fn addresses(home: &Path) -> Vec<Address> {
    let address = |entry: fs::DirEntry| {
        let name = entry.file_name();
        let mut parts = name.to_str()?.split('-');
        let role = parts.next()?;
        let role = [Role::Mcp, Role::Serve].into_iter().find(|known| known.name() == role)?;
        Some(Address { path: entry.path(), role, pid: parts.next()?.parse().ok()? })
    };
    let entries = fs::read_dir(home.join(FOLDER)).into_iter().flatten().flatten();
    let mut addresses: Vec<_> = entries.filter_map(address).collect();
    addresses.sort_by_key(|address| address.pid);
    addresses
}

/// `None` if nothing listens there. The socket of a dead process is removed.
pub async fn connect(address: &Address) -> io::Result<Option<Stream>> {
    let (short, _link) = shortened(&address.path)?;
    match Stream::connect(short).await {
        Ok(stream) => if_own(stream).map(Some),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) if error.kind() == io::ErrorKind::ConnectionRefused => {
            // A live process also refuses, for a moment after it binds.
            if may_be_stale(address) {
                _ = fs::remove_file(&address.path);
            }
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

/// Whether the process that made the socket is gone, as far as its id can tell.
pub fn may_be_stale(address: &Address) -> bool {
    let pid = i32::try_from(address.pid).ok().and_then(process::Pid::from_raw);
    address.pid == std::process::id()
        || pid.is_none_or(|pid| process::test_kill_process(pid) == Err(Errno::SRCH))
}

/// How many descriptors connections may take: half, as the work needs its own.
pub fn spare_descriptors() -> usize {
    let limit = process::getrlimit(process::Resource::Nofile).current;
    limit.and_then(|limit| usize::try_from(limit / 2).ok()).unwrap_or(usize::MAX)
}

/// What decides which file a path names, who may open it, and the mode that a new one gets.
pub fn file_access() -> impl std::fmt::Debug {
    // The mask can only be read by setting it.
    let mask = process::umask(Mode::RWXG | Mode::RWXO);
    process::umask(mask);
    (mask, process::getegid(), process::getgroups(), fs::read_link("/proc/self/ns/mnt").ok())
}

fn if_own(stream: Stream) -> io::Result<Stream> {
    match stream.peer_cred()?.uid() == process::geteuid().as_raw() {
        true => Ok(stream),
        false => Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is another user's")),
    }
}

/// A path to `socket` that fits in an address, for as long as the folder that comes with it lives.
fn shortened(socket: &Path) -> io::Result<(PathBuf, Option<TempDir>)> {
    match (socket.parent(), socket.file_name()) {
        (Some(folder), Some(name)) if socket.as_os_str().len() > MAX_PATH_BYTES => {
            // `TMPDIR` may be long too.
            let holder = tempfile::Builder::new()
                .permissions(Permissions::from_mode(0o700))
                .tempdir_in("/tmp")?;
            let link = holder.path().join(FOLDER);
            symlink(folder, &link)?;
            Ok((link.join(name), Some(holder)))
        }
        _ => Ok((socket.to_owned(), None)),
    }
}
