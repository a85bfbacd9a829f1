//! One language server for one root: an actor that owns the process, behind a handle.
//!
//! The actor does the protocol's bookkeeping and publishes what the server says as signals.
//! Anything that takes several steps runs in the caller's task, through a [`View`], so a slow
//! request holds up no other.

mod actor;
mod coverage;
mod documents;
mod error;
mod freshness;
mod imported;
mod inbound;
mod launch;
mod links;
mod liveness;
mod settling;
mod signals;
mod source;
mod strays;
mod transport;
mod view;

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicBool, AtomicI64, AtomicU64, AtomicUsize, Ordering},
    },
    time::Duration,
};

use actor::{BackendActor, Message, Response, Waiter};
use coverage::Coverage;
use documents::Documents;
pub use error::{Ending, EndingKind, Error};
use freshness::{Freshness, defines_project};
pub(crate) use freshness::{file_event, report};
pub use launch::{Exclusions, Imports, Key, Launch, Lead, language_of, name_matches};
use ractor::{Actor, ActorCell, ActorRef, SpawnErr};
use serde_json::Value;
pub(crate) use settling::Batch;
pub(crate) use signals::Signals;
pub use source::{MAX_SOURCE_BYTES, Source};
use tokio::{
    sync::{RwLock, oneshot, watch},
    time::Instant,
};
pub(crate) use transport::tail;
pub(crate) use view::Sources;
pub use view::{Access, Gap, Substitutes, View};

pub(crate) use crate::lock;
use crate::{
    dialect::Dialect,
    supervisor::Supervisor,
    watcher::{Change, Changes, Generation, Polling, Watcher},
};

/// What the actor and its handles both use.
pub(crate) struct Common {
    launch: Arc<Launch>,
    dialect: Box<dyn Dialect>,
    signals: watch::Sender<Signals>,
    ids: AtomicI64,
    leases: AtomicUsize,
}

impl Common {
    fn next_id(&self) -> i64 {
        self.ids.fetch_add(1, Ordering::Relaxed)
    }

    fn is_busy(&self) -> bool {
        self.leases.load(Ordering::Relaxed) > 0
    }

    fn announce(&self, ending: Ending) {
        self.signals.send_modify(|signals| _ = signals.ending.get_or_insert(ending));
    }

    /// Posts `message` later. The timer ends with the actor, so that a dead backend leaves no task.
    fn after(&self, delay: Duration, actor: &ActorRef<Message>, message: Message) {
        let actor = actor.clone();
        tokio::spawn(async move {
            if actor.wait(Some(delay)).await.is_err() {
                _ = actor.cast(message);
            }
        });
    }
}

/// A handle to one life of a server. A successor is another `Backend`, with nothing carried over.
#[derive(Clone)]
pub struct Backend(Arc<Shared>);

/// How a backend takes the place of one that has failed.
pub(crate) struct Succession {
    pub predecessor: Backend,
    pub backoff: Duration,
}

struct Shared {
    actor: ActorRef<Message>,
    common: Arc<Common>,
    documents: Mutex<Documents>,
    watcher: Watcher,
    /// Why what the project imports is compared at each barrier, if it is.
    polling: std::sync::OnceLock<Polling>,
    /// When the launch was worked out, by the watcher's count.
    resolved_in: Generation,
    /// Held while the server is told of changes, so that they reach it in order.
    freshness: Arc<tokio::sync::Mutex<Freshness>>,
    /// Held exclusively while the server has text that other calls must not see.
    gate: Arc<RwLock<()>>,
    /// The process starts after this.
    created_at: Instant,
    last_used: Mutex<Instant>,
    has_answered: AtomicBool,
    /// See [`Backend::surroundings`].
    surroundings: AtomicU64,
}

impl Backend {
    pub(crate) async fn spawn(
        launch: Arc<Launch>,
        succession: Option<Succession>,
        watcher: Watcher,
        supervisor: Supervisor,
    ) -> Result<Self, SpawnErr> {
        let (parent, created_at) = (supervisor.cell(), Instant::now());
        // Before the process starts, so that no change falls between its reading and our watching.
        let freshness = Arc::new(
            Freshness::new(Coverage::new(launch.clone(), watcher.clone(), supervisor)).into(),
        );
        let resolved_in = succession.as_ref().map_or_else(
            || watcher.generation(),
            |succession| succession.predecessor.0.resolved_in,
        );
        let common = Arc::new(Common {
            dialect: launch.dialect.create(),
            launch,
            signals: watch::Sender::default(),
            ids: AtomicI64::new(1),
            leases: AtomicUsize::new(0),
        });
        let (actor, _) = Actor::spawn_linked(None, BackendActor, common.clone(), parent).await?;
        let backend = Self(Arc::new(Shared {
            actor,
            common,
            documents: Mutex::default(),
            watcher,
            polling: Default::default(),
            resolved_in,
            freshness,
            gate: Arc::default(),
            created_at,
            last_used: created_at.into(),
            has_answered: false.into(),
            surroundings: fastrand::u64(..).into(),
        }));
        match succession {
            None => _ = backend.0.actor.cast(Message::Start),
            Some(succession) => drop(tokio::spawn(backend.clone().succeed(succession.backoff))),
        }
        Ok(backend)
    }

    /// Starts the process after `backoff`, unless the launch that it inherits is out of date. That
    /// can hold a copy of the project's settings, or the finding that they are harmless.
    async fn succeed(self, backoff: Duration) {
        if !backoff.is_zero() && self.0.actor.wait(Some(backoff)).await.is_ok() {
            return;
        }
        let is_setting = |change: &Change| defines_project(self.launch(), &change.path);
        match self.0.watcher.changes_since(self.0.resolved_in).await.1 {
            Changes::Known(changes)
                if !self.0.watcher.is_blind() && !changes.iter().any(is_setting) =>
            {
                _ = self.0.actor.cast(Message::Start);
            }
            _ => self.stop("may have been set up before the project's configuration changed"),
        }
    }

    /// How the server was started.
    pub fn launch(&self) -> &Arc<Launch> {
        &self.0.common.launch
    }

    /// The id of the server's process.
    pub fn pid(&self) -> Option<u32> {
        self.signals().pid
    }

    /// Whether the server has finished its handshake and its indexing.
    pub fn is_ready(&self) -> bool {
        self.dialect().ready_at(&self.signals()).is_some_and(|at| at <= Instant::now())
    }

    /// Whether one of the server's answers has pointed to `file`, which lies outside its root.
    pub fn has_shown(&self, file: &Path) -> bool {
        self.documents().has_shown(file)
    }

    pub(crate) fn cell(&self) -> ActorCell {
        self.0.actor.get_cell()
    }

    pub(crate) fn signals(&self) -> watch::Ref<'_, Signals> {
        self.0.common.signals.borrow()
    }

    pub(crate) fn open_files(&self) -> usize {
        self.documents().len()
    }

    /// The open documents, the one used last coming first.
    pub(crate) fn open_by_last_use(&self) -> Vec<PathBuf> {
        let documents = self.documents();
        let mut open: Vec<_> = documents.iter().collect();
        open.sort_by_key(|(_, open)| std::cmp::Reverse(open.used_at));
        open.into_iter().map(|(path, _)| path.clone()).collect()
    }

    /// The version last sent of an open document.
    pub(crate) fn version_of(&self, file: &Path) -> Option<i64> {
        Some(self.documents().get(file)?.sent.version)
    }

    /// Whether the backend is certain to hear of a change to `file`.
    pub(crate) fn watches(&self, file: &Path) -> bool {
        self.0.watcher.covers(file)
    }

    /// The ignored folder that holds `file`, which is not a dependency's.
    pub(crate) fn ignored_folder<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        imported::ignored_folder(self.launch(), &self.0.watcher, file)
    }

    /// Why barriers compare files in place of reading events, if they do.
    pub(crate) fn polling(&self) -> Option<Polling> {
        self.0.watcher.polling().or(self.0.polling.get().copied())
    }

    pub(crate) fn has_answered(&self) -> bool {
        self.0.has_answered.load(Ordering::Relaxed)
    }

    /// A number that changes with what the server reads beyond its tree's own sources: ignored
    /// folders, packages and outside files. It is current as of the latest view.
    pub fn surroundings(&self) -> u64 {
        self.0.surroundings.load(Ordering::Relaxed)
    }

    /// When the last call ended, or `None` during a call.
    pub(crate) fn idle_since(&self) -> Option<Instant> {
        (!self.0.common.is_busy()).then(|| *lock(&self.0.last_used))
    }

    pub(crate) fn lease(&self) -> Lease {
        self.0.common.leases.fetch_add(1, Ordering::Relaxed);
        Lease { backend: self.clone() }
    }

    /// Ends the server, for a `reason` that is no fault of its own.
    pub fn stop(&self, reason: &'static str) {
        self.announce(Ending::new(EndingKind::Stopped, reason));
        _ = self.0.actor.cast(Message::Stop(reason));
    }

    /// Tells every waiting caller that the backend is gone, unless they have been told.
    pub(crate) fn announce(&self, ending: Ending) {
        self.0.common.announce(ending);
    }

    /// Ends a server that a caller has found broken, and gives that caller's error.
    pub(crate) async fn condemn(&self, reason: &str) -> Error {
        _ = self.0.actor.cast(Message::Kill(Ending::new(EndingKind::Crashed, reason)));
        self.ended().await
    }

    #[cfg(all(test, unix))]
    pub(crate) fn panic(&self) {
        _ = self.0.actor.cast(Message::Panic);
    }

    /// Waits until `check` gives a value, or the backend ends.
    pub(crate) async fn wait_for<T>(
        &self,
        mut check: impl FnMut(&Signals) -> Option<T>,
    ) -> Result<T, Error> {
        let mut signals = self.0.common.signals.subscribe();
        loop {
            {
                let signals = signals.borrow_and_update();
                if let Some(ending) = &signals.ending {
                    return Err(Error::Ended(ending.clone()));
                }
                if let Some(value) = check(&signals) {
                    return Ok(value);
                }
            }
            // The sender lives as long as `self`.
            _ = signals.changed().await;
        }
    }

    /// Waits for the moment that `due` names, which further signals may move or withdraw.
    pub(crate) async fn wait_until(
        &self,
        due: impl Fn(&Signals) -> Option<Instant>,
    ) -> Result<(), Error> {
        loop {
            let at = self.wait_for(&due).await?;
            if at <= Instant::now() {
                return Ok(());
            }
            let moved = self.wait_for(|signals| (due(signals) != Some(at)).then_some(()));
            tokio::time::timeout_at(at, moved).await.unwrap_or(Ok(()))?;
        }
    }

    /// Waits for the backend to end.
    pub(crate) async fn ended(&self) -> Error {
        let Err(error) = self.wait_for(|_| None::<std::convert::Infallible>).await;
        error
    }

    pub(crate) fn notify(&self, method: &'static str, params: Value) {
        _ = self.0.actor.cast(Message::Notify(method, params));
    }

    /// One request and its response, with no regard for readiness.
    pub(crate) async fn exchange(
        &self,
        method: &'static str,
        params: Value,
    ) -> Result<Value, Error> {
        Ok(self.exchange_with(method, params, None).await?.result.value().await?)
    }

    async fn exchange_with(
        &self,
        method: &'static str,
        params: Value,
        edits: Option<Vec<Value>>,
    ) -> Result<Response, Error> {
        let id = self.0.common.next_id();
        let (reply, response) = oneshot::channel();
        _ = self.0.actor.cast(Message::Request {
            id,
            method,
            params,
            waiter: Waiter { reply: reply.into(), edits },
        });
        let mut cancel = CancelOnDrop(Some((&self.0.actor, id)));
        let response = response.await;
        cancel.0 = None;
        match response {
            Ok(response) => response,
            Err(_) => Err(self.ended().await),
        }
    }

    fn dialect(&self) -> &dyn Dialect {
        &*self.0.common.dialect
    }

    fn documents(&self) -> MutexGuard<'_, Documents> {
        lock(&self.0.documents)
    }
}

/// Withdraws a request whose caller has stopped waiting.
struct CancelOnDrop<'a>(Option<(&'a ActorRef<Message>, i64)>);

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        if let Some((actor, id)) = self.0 {
            _ = actor.cast(Message::Cancel(id));
        }
    }
}

/// A backend in use by a call, which keeps it from being evicted.
pub struct Lease {
    backend: Backend,
}

impl std::ops::Deref for Lease {
    type Target = Backend;

    fn deref(&self) -> &Backend {
        &self.backend
    }
}

impl Clone for Lease {
    fn clone(&self) -> Self {
        self.backend.lease()
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        *lock(&self.0.last_used) = Instant::now();
        self.0.common.leases.fetch_sub(1, Ordering::Relaxed);
    }
}
