//! The wait for a server to take in what it has been told.
//!
//! Each batch settles in a task of its own. No lock is held meanwhile, a cancelled call loses
//! nothing, and every call waits only as long as it can.

use std::{path::PathBuf, time::Duration};

use futures_util::{
    FutureExt,
    future::{BoxFuture, Shared, join_all},
};
use tokio::time::{Instant, timeout};

use super::Backend;
use crate::watcher::Change;

/// A server that takes longer over one batch is replaced.
const LIMIT: Duration = Duration::from_secs(120);

/// What a server has just been told.
pub struct Batch {
    pub began_at: Instant,
    /// Every file that changed on disk, whatever its kind.
    pub on_disk: Vec<Change>,
    /// The documents whose text changed.
    pub edited: Vec<PathBuf>,
    /// A source file appeared or went away.
    pub is_structural: bool,
    /// It was given the text of a file that is not on disk.
    pub has_unsaved_file: bool,
    /// A file that defines the project changed.
    pub is_project_changed: bool,
}

/// The batches that a server has not yet been seen to take in.
#[derive(Clone, Default)]
pub struct Settling(Vec<Shared<BoxFuture<'static, ()>>>);

impl Settling {
    pub fn begin(&mut self, backend: &Backend, batch: Batch) {
        let backend = backend.clone();
        let task = tokio::spawn(async move {
            let settled = timeout(LIMIT, backend.dialect().settle(&backend, &batch)).await;
            if !matches!(settled, Ok(Ok(()))) {
                backend.stop("did not take in a change");
            }
        });
        self.0.retain(|earlier| earlier.clone().now_or_never().is_none());
        self.0.push(task.map(drop).boxed().shared());
    }

    /// Waits until each batch has settled, or the backend has ended.
    pub async fn finish(self) {
        join_all(self.0).await;
    }
}
