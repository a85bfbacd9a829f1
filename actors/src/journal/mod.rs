//! The edit journal: all-or-nothing commits, recovery, undo history, tag digests and retry tokens.
//!
//! All of its state is on disk, under `journal` in the private folder, so that every Bifrost
//! process of one user shares it. There is no common lock: a commit claims only its own files.

mod actor;
mod claim;
mod commit;
mod disk;
mod parallel;
mod record;
mod rollback;
mod shelf;
mod store;
mod tags;
#[cfg(test)]
mod tests;
mod token;
mod transition;
mod writers;

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

pub use actor::Journal;
pub use claim::{Claim, Holder, claims, has_no_claim};
pub use disk::{check_folder_of, check_replaceable, open_regular};
pub use record::{Access, Digest, Entry, Record, WholeRecord, digest};
pub use rollback::{Cause, Left, Unsettled};
pub use tags::{Seen, Tags};
pub use token::Token;
pub use transition::is_staged;

/// The whole content of a file.
pub type Bytes = Arc<Vec<u8>>;

/// What a batch does to one file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileChange {
    /// The file, with its links resolved.
    pub path: PathBuf,
    /// Where the file moves to. Nothing may be there.
    pub destination: Option<PathBuf>,
    /// What the file must still hold. `None` creates it.
    pub old: Option<Bytes>,
    /// What it will hold. `None` deletes it.
    pub new: Option<Bytes>,
    /// The mode and owner of a created file. Any other keeps its own.
    pub access: Option<Access>,
}

/// Changes that reach the disk together or not at all.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// What made the batch, for the history.
    pub label: String,
    /// Who made it.
    pub author: Option<String>,
    /// The id of the call, by which a caller that lost its answer finds the batch.
    pub call: Option<u64>,
    /// The launch directory of the caller.
    pub dir: PathBuf,
    /// The checkout whose history takes the batch.
    pub checkout: PathBuf,
    /// The id of the batch that this one reverses.
    pub undoes: Option<String>,
    /// One change per file.
    pub files: Vec<FileChange>,
    /// Folders to remove afterwards, where they are empty.
    pub spent_folders: Vec<PathBuf>,
    /// The retry token that is spent if the batch lands.
    pub token: Option<Arc<Token>>,
}

/// Why the journal did not do what it was asked.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The file no longer holds what the plan started from. No file was changed.
    #[error("{} was changed by someone else", .0.display())]
    Changed(PathBuf),
    /// No file was changed.
    #[error("{}: {error}", path.display())]
    Io { path: PathBuf, error: io::Error },
    /// A batch, this one or an earlier, could not be rolled back in full. Its record is kept.
    #[error("an unfinished batch was rolled back only in part")]
    Unsettled(Box<Unsettled>),
    /// Another commit has a claim on one of the files. No file was changed.
    #[error("another commit is changing these files")]
    Busy(Holder),
    /// The caller gave up before the commit began. No file was changed.
    #[error("the commit was withdrawn")]
    Withdrawn,
    /// Another call has the retry token.
    #[error("the retry token is in use")]
    TokenInUse,
    /// The actor ended without an answer.
    #[error("the edit journal stopped")]
    Stopped,
}

/// Called before each step that changes the disk. Tests fail, interfere or die there.
type Checkpoint<'a> = &'a (dyn Fn() -> io::Result<()> + Sync);

/// Names the file that an I/O error is about.
fn at(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| Error::Io { path: path.to_owned(), error }
}
