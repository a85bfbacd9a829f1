//! The edit engine.
//!
//! A patch is parsed ([`patch`]), resolved against each file ([`resolve`]) and gathered into a
//! [`Plan`] of [`Change`]s ([`planner`]). Every plan, whoever made it, reaches the disk through
//! [`apply()`].

mod apply;
mod change;
mod diff;
pub mod files;
#[cfg(test)]
mod fuzz;
mod matching;
mod outcome;
pub mod patch;
pub mod planner;
pub mod preview;
mod resolve;
mod slips;
mod source;
mod tag;
pub mod window;

pub use apply::{ApplyError, ApplyOptions, Plan, apply, journal_error};
use bifrost_actors::journal;
pub use change::Change;
pub use outcome::{Detail, EditResult, Failure, FileResult, HunkResult, list_failures};
pub use source::{Source, encoding_named};
pub use tag::Tag;

use crate::{Call, Result};

/// The largest file that can be changed, before or after the change.
pub const MAX_FILE_BYTES: usize = 64 << 20;
/// The largest patch.
pub const MAX_PATCH_BYTES: usize = 32 << 20;
/// The most that the files of one batch may hold together.
pub const MAX_BATCH_BYTES: usize = 512 << 20;
/// A file's problems or warnings past this many are not spelled out.
const MAX_MESSAGES: usize = 8;

/// Settles a batch that a killed process left half done.
pub async fn recover(call: &Call) -> Result<()> {
    if !journal::has_pending(&call.bifrost.home) {
        return Ok(());
    }
    let journal = call.bifrost.supervisor.journal().await?;
    journal.recover(call.deadline).await.map_err(|error| journal_error(call, error))
}
