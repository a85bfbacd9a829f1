//! The edit journal: all-or-nothing commits, recovery, undo history, tag digests and retry tokens.
//!
//! All of its state is on disk, under `journal` in the private folder, so that every Bifrost
//! process of one user shares it.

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
mod transition;

use std::{
    io,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

pub use disk::{check_folder_of, check_replaceable, open_regular};
use ractor::{Actor, ActorCell, ActorProcessingErr, ActorRef, SpawnErr};
pub use record::{Access, Digest, Entry, Record, WholeRecord, digest};
use store::Store;
pub use tags::{Seen, Tags};
use tokio::{sync::oneshot, time::Instant};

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
    /// The launch directory of the caller.
    pub dir: PathBuf,
    /// The id of the batch that this one reverses.
    pub undoes: Option<String>,
    /// One change per file.
    pub files: Vec<FileChange>,
    /// Folders to remove afterwards, where they are empty.
    pub spent_folders: Vec<PathBuf>,
}

/// A file that a rollback did not restore.
#[derive(Debug)]
pub struct Left {
    pub path: PathBuf,
    /// What stopped the write. `None` if someone else has changed the file.
    pub error: Option<io::Error>,
    /// A copy of what the file held before the batch.
    pub copy: Option<PathBuf>,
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
    /// A batch was rolled back, except for these files.
    #[error("an unfinished batch was rolled back only in part")]
    Unsettled(Vec<Left>),
    /// A batch could be neither finished nor rolled back. The next call tries again.
    #[error("an unfinished batch could not be rolled back: {0}")]
    Stuck(Box<Error>),
    /// The lock did not come free in time. No file was changed.
    #[error("another Bifrost process holds the edit journal's lock")]
    Busy,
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

/// Whether a batch is under way or was interrupted. It costs one `stat`.
pub fn has_pending(home: &Path) -> bool {
    Store::new(home).pending().exists()
}

/// A handle to the actor.
#[derive(Clone)]
pub struct Journal(ActorRef<Job>);

impl Journal {
    pub(crate) async fn spawn(home: PathBuf, supervisor: ActorCell) -> Result<Self, SpawnErr> {
        Ok(Self(Actor::spawn_linked(None, JournalActor, home, supervisor).await?.0))
    }

    pub(crate) fn cell(&self) -> ActorCell {
        self.0.get_cell()
    }

    /// Writes all of `batch` or none of it, durably, and gives its id.
    pub async fn commit(&self, batch: Batch, deadline: Instant) -> Result<String, Error> {
        self.locked(deadline, move |store| commit::commit(store, &batch, &|| Ok(()))).await
    }

    /// Rolls back a batch that a killed process left half done.
    pub async fn recover(&self, deadline: Instant) -> Result<(), Error> {
        self.locked(deadline, |store| rollback::recover(store, &|| Ok(()))).await
    }

    /// The batches that can be undone, newest first.
    pub async fn history(&self, deadline: Instant) -> Result<Vec<Record>, Error> {
        self.locked(deadline, Store::history).await
    }

    /// A batch, and what each of its files held before it.
    pub async fn load(&self, id: String, deadline: Instant) -> Result<Option<WholeRecord>, Error> {
        self.locked(deadline, move |store| store.load(&id)).await
    }

    /// Keeps `content` for a retry, and gives the token that fetches it.
    pub async fn hold(&self, content: Vec<u8>, deadline: Instant) -> Result<String, Error> {
        self.locked(deadline, move |store| store.hold(&content)).await
    }

    /// What `token` holds. With `spend`, nobody gets it again.
    pub async fn held(
        &self,
        token: String,
        spend: bool,
        deadline: Instant,
    ) -> Result<Option<Vec<u8>>, Error> {
        self.locked(deadline, move |store| store.held(&token, spend)).await
    }

    /// Runs `work` under the per-user lock. Once it has begun, neither the deadline nor a
    /// cancellation splits it; until then, either withdraws it.
    async fn locked<T: Send + 'static>(
        &self,
        deadline: Instant,
        work: impl FnOnce(&Store) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let (reply, mut answer) = oneshot::channel();
        let decided = Arc::new(AtomicBool::new(false));
        let claim = decided.clone();
        let job = move |store: &Store| {
            let lock = store.lock();
            if !reply.is_closed() && !claim.swap(true, Ordering::SeqCst) {
                _ = reply.send(lock.and_then(|_held| work(store)));
            }
        };
        self.0.cast(Box::new(job)).map_err(|_| Error::Stopped)?;
        match tokio::time::timeout_at(deadline, &mut answer).await {
            Ok(answer) => answer,
            Err(_) if decided.swap(true, Ordering::SeqCst) => answer.await,
            Err(_) => return Err(Error::Busy),
        }
        .map_err(|_| Error::Stopped)?
    }
}

type Job = Box<dyn FnOnce(&Store) + Send>;

struct JournalActor;

impl Actor for JournalActor {
    type Msg = Job;
    type State = Arc<Store>;
    type Arguments = PathBuf;

    async fn pre_start(
        &self,
        _: ActorRef<Job>,
        home: PathBuf,
    ) -> Result<Arc<Store>, ActorProcessingErr> {
        Ok(Arc::new(Store::new(&home)))
    }

    async fn handle(
        &self,
        _: ActorRef<Job>,
        job: Job,
        store: &mut Arc<Store>,
    ) -> Result<(), ActorProcessingErr> {
        let store = store.clone();
        // Every job needs the lock, so the next one loses nothing by waiting in the mailbox. A
        // panic reaches its own caller as a dropped reply.
        _ = tokio::task::spawn_blocking(move || job(&store)).await;
        Ok(())
    }
}
