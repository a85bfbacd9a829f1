//! `read`, `edit`, `write`, `undo` and `history`.

mod edit;
mod history;
mod read;
mod retry;
mod undo;
mod write;

pub use edit::{Edit, Mode};
pub use history::{History, HistoryEntry, HistoryResult};
pub use read::{Read, ReadResult};
pub use undo::Undo;
pub use write::Write;

use super::{Entry, Report, Status};
pub use crate::edit::{Detail, EditResult, Failure, FileResult, HunkResult, Tag};

pub(super) fn entries() -> Vec<Entry> {
    vec![
        Entry::of::<Read>(),
        Entry::of::<Edit>(),
        Entry::of::<Write>(),
        Entry::of::<Undo>(),
        Entry::of::<History>(),
    ]
}

impl Report for EditResult {
    fn text(&self) -> String {
        self.text.clone()
    }

    fn status(&self) -> Status {
        if self.failures.is_empty() { Status::Success } else { Status::Refused }
    }
}
