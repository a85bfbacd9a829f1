//! The one way from a plan to the disk.

use std::{fmt::Write, path::PathBuf};

use bifrost_actors::journal::{self, Batch, Seen, Tags, digest};

use super::{Change, Plan, Tag, files};
use crate::{Call, Error, call::blocking};

/// Why a plan was not applied. `?` turns it into the error that the caller should see.
#[derive(Debug)]
pub struct CommitError {
    pub error: Error,
    /// Whether a file changed after it was planned, so that planning again may succeed.
    pub raced: bool,
    /// The path that could not be written, and why.
    pub unwritable: Option<(PathBuf, String)>,
}

/// Settles a batch that a killed process left half done.
pub async fn recover(call: &Call) -> crate::Result<()> {
    if !journal::has_pending(&call.bifrost.home) {
        return Ok(());
    }
    let journal = call.bifrost.supervisor.journal().await?;
    journal.recover(call.deadline).await.map_err(|error| journal_error(call, error))
}

/// Gives `plan` back, unless the journal would refuse one of its files.
pub async fn writable(call: &Call, plan: Plan) -> crate::Result<Plan> {
    let call = call.clone();
    blocking(move || {
        for change in &plan.changes {
            files::check_writable(change)
                .map_err(|reason| files::refusal(&call, &change.file.path, &reason))?;
        }
        Ok(plan)
    })
    .await?
}

/// Writes `plan` as one undoable batch, and gives its id. A plan that changes nothing has none.
pub async fn commit(call: &Call, plan: &Plan, label: &str) -> Result<Option<String>, CommitError> {
    let changes = plan.changes.iter().filter(|change| !change.is_idle());
    let batch = Batch {
        label: label.into(),
        dir: call.dir.to_string_lossy().as_ref().into(),
        undoes: plan.undoes.clone(),
        files: changes.map(|change| change.file.clone()).collect(),
        spent_folders: plan.spent_folders.clone(),
    };
    if batch.files.is_empty() {
        return Ok(None);
    }
    let journal = call.bifrost.supervisor.journal().await.map_err(Error::from)?;
    journal.commit(batch, call.deadline).await.map(Some).map_err(|error| CommitError {
        raced: matches!(error, journal::Error::Changed(_)),
        unwritable: match &error {
            journal::Error::Io { path, error } => Some((path.clone(), files::reason(error))),
            _ => None,
        },
        error: journal_error(call, error),
    })
}

/// Notes each new tag, with the lines that the caller knows: those it knew, and those it changed.
pub fn remember(call: &Call, changes: &[Change]) {
    let mut tags = Tags::open(&call.bifrost.home);
    for change in changes {
        let Some(new) = &change.file.new else { continue };
        let known = change.file.old.as_ref().map(|old| digest(old)).and_then(|old| {
            tags.recall(&change.file.path, Tag::from(old).0).filter(|seen| seen.digest == old)
        });
        let moved = |line: usize| {
            let before = &change.hunks[..change.hunks.partition_point(|hunk| hunk.old.end <= line)];
            before.last().map_or(line, |hunk| hunk.new.end + (line - hunk.old.end))
        };
        let known = known.into_iter().flat_map(|seen| seen.lines);
        let changed =
            change.hunks.iter().map(|hunk| hunk.new.start.saturating_sub(1)..hunk.new.end + 1);
        let lines = known.map(|span| moved(span.start)..moved(span.end)).chain(changed).collect();
        let digest = digest(new);
        tags.remember(change.final_path(), Tag::from(digest).0, Seen { digest, lines });
    }
}

/// Words a failure of the journal for the caller.
pub fn journal_error(call: &Call, error: journal::Error) -> Error {
    match error {
        journal::Error::Changed(path) => {
            files::refusal(call, &path, "someone else changed it during the call. Try again")
        }
        journal::Error::Io { path, error } => Error::Failed(format!(
            "No files were changed.\nFAILED {}: {}",
            call.shown(&path),
            files::reason(&error)
        )),
        journal::Error::Unsettled(left) => {
            let mut text =
                String::from("An unfinished edit was rolled back, except for these files:\n");
            for left in left.iter().take(100) {
                let reason = left.error.as_ref().map(files::reason);
                let reason = reason.as_deref().unwrap_or("someone else has changed it");
                _ = write!(text, "{}: {reason}", call.shown(&left.path));
                if let Some(copy) = &left.copy {
                    _ = write!(text, "; its content before the edit is in {}", copy.display());
                }
                text.push('\n');
            }
            if left.len() > 100 {
                _ = writeln!(text, "… and {} more", left.len() - 100);
            }
            Error::Failed(text + "Nothing else was done. Check them, then send this call again.")
        }
        journal::Error::Stuck(cause) => Error::Failed(format!(
            "An unfinished edit could not be rolled back, so its files may be half changed: \
             {cause}. Every call tries again, from the record `journal/pending` in {}.",
            call.bifrost.home.display()
        )),
        journal::Error::Busy => {
            Error::Failed(format!("No files were changed: {error}. Try again."))
        }
        journal::Error::Stopped => {
            Error::Failed(format!("The outcome is unknown: {error}. Read the files to see."))
        }
    }
}

impl From<Error> for CommitError {
    fn from(error: Error) -> Self {
        Self { error, raced: false, unwritable: None }
    }
}

impl From<CommitError> for Error {
    fn from(failed: CommitError) -> Self {
        failed.error
    }
}
