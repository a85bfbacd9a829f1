//! Where the paths of every request are taken in, before its tool looks at a file.

use std::path::PathBuf;

use bifrost_actors::journal;
use tokio::time::timeout_at;

use super::{MAX_PATH_BYTES, checkout, recovery};
use crate::{Call, Error, Result, call::blocking};

/// The files that a request is about.
#[derive(Clone, Debug, Default)]
pub struct Subject {
    /// Files and folders, as the caller wrote them. An empty path is the launch directory, where
    /// the caller named none.
    pub paths: Vec<PathBuf>,
    /// Whether the result depends on the whole checkout of each path.
    pub spans_checkout: bool,
    /// Whether the request changes files, or in a dry run would.
    pub changes: bool,
}

impl Subject {
    pub fn reading(paths: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        Self { paths: paths.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    pub fn changing(paths: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        Self { changes: true, ..Self::reading(paths) }
    }

    pub fn with_checkout(self) -> Self {
        Self { spans_checkout: true, ..self }
    }
}

/// Refuses a change that may be meant for another checkout, and deals with unfinished batches.
pub async fn admit(call: &Call, subject: Subject) -> Result<()> {
    admit_and(call, subject, |_, _| ()).await
}

/// [`admit`], with another `look` at the disk, as each hand-over to a thread delays the call.
pub async fn admit_and<T: Send + 'static>(
    call: &Call,
    mut subject: Subject,
    look: fn(&Call, &Subject) -> T,
) -> Result<T> {
    // The tool refuses such a path in its own words, and each of its parts would cost a look-up.
    subject.paths.retain(|path| path.as_os_str().len() <= MAX_PATH_BYTES);
    // A hand-over takes ten times as long as a look at one path in the launch directory.
    if let [path] = &subject.paths[..]
        && call.absolute(path).starts_with(&call.dir)
        && journal::has_no_claim(&call.bifrost.home)
    {
        return checkout::guard(call, &subject).map(|()| look(call, &subject));
    }
    let (looking, changes) = (call.clone(), subject.changes);
    let looked = blocking(move || {
        checkout::guard(&looking, &subject)?;
        Ok::<_, Error>((recovery::survey(&looking, &subject)?, look(&looking, &subject)))
    });
    let (unfinished, seen) =
        timeout_at(call.deadline.max(recovery::soon()), looked).await.map_err(|_| {
            Error::failed(
                "No files were changed. The call ran out of time while finding its files.",
            )
        })???;
    recovery::deal_with(call, unfinished, changes).await.map(|()| seen)
}
