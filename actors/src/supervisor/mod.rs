//! The root of the actor tree. It hands out handles and replaces what fails, but never waits for
//! a child or relays a request.

mod actor;
mod pool;
mod status;
#[cfg(all(test, unix))]
mod tests;

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use actor::{Message, SupervisorActor};
use futures_util::future::join_all;
pub use pool::Limits;
use ractor::{Actor, ActorCell, ActorRef, RpcReplyPort, rpc::CallResult};
pub use status::{BackendState, BackendStatus};

use crate::{
    backend::{Backend, Key, Launch, Lease},
    journal::Journal,
    memory::DiagnosticsMemory,
    platform,
    watcher::Watcher,
};

/// A backend bounds its own exit to a few seconds. These bound the whole to ten, come what may.
const SHUTDOWN_TIME: Duration = Duration::from_secs(8);
const FORCE_TIME: Duration = Duration::from_secs(2);

/// The supervisor has shut down.
#[derive(Debug, thiserror::Error)]
#[error("Bifrost is shutting down")]
pub struct Stopped;

/// A handle to the supervisor.
#[derive(Clone)]
pub struct Supervisor(ActorRef<Message>);

impl Supervisor {
    /// Starts a supervisor that keeps its state under `home`.
    pub async fn start(home: PathBuf) -> Result<Self, Stopped> {
        Ok(Self(Actor::spawn(None, SupervisorActor, home).await.map_err(|_| Stopped)?.0))
    }

    /// The edit journal.
    pub async fn journal(&self) -> Result<Journal, Stopped> {
        self.ask(Message::Journal).await
    }

    /// The diagnostics memory.
    pub async fn memory(&self) -> Result<DiagnosticsMemory, Stopped> {
        self.ask(Message::Memory).await
    }

    /// The watcher of the canonical folder `tree`. It lives for as long as it is asked for.
    pub async fn watcher(&self, tree: &Path) -> Result<Watcher, Stopped> {
        self.ask(|reply| Message::Watcher(tree.to_owned(), reply)).await
    }

    /// The backend for `key`, if one is running with the same trust.
    pub async fn running(&self, key: &Key, trusted: bool) -> Result<Option<Lease>, Stopped> {
        self.ask(|reply| Message::Running(key.clone(), trusted, reply)).await
    }

    /// The backend that `launch` describes, started unless it is running. The pool keeps to
    /// `limits`.
    pub async fn backend(&self, launch: Launch, limits: Limits) -> Result<Lease, Stopped> {
        self.ask(|reply| Message::Backend(Box::new(launch), limits, reply)).await
    }

    /// The running backends, the one used last coming first.
    pub async fn backends(&self) -> Result<Vec<Backend>, Stopped> {
        self.ask(Message::Backends).await
    }

    /// The state of every backend that is running or has failed.
    pub async fn status(&self) -> Result<Vec<BackendStatus>, Stopped> {
        let mut statuses = self.ask(Message::Status).await?;
        let pids: Vec<_> = statuses.iter().filter_map(|status| status.pid).collect();
        if !pids.is_empty() {
            let usages = tokio::task::spawn_blocking(move || platform::usage_of(&pids))
                .await
                .unwrap_or_default();
            for status in &mut statuses {
                status.memory_bytes =
                    status.pid.and_then(|pid| usages.get(&pid)).map(|usage| usage.memory_bytes);
            }
        }
        Ok(statuses)
    }

    /// Stops the chosen backends, and says how many there were. The next call starts afresh.
    pub async fn stop_backends(
        &self,
        is_chosen: impl Fn(&Key) -> bool + Send + 'static,
    ) -> Result<usize, Stopped> {
        let stopping = self.ask(|reply| Message::StopBackends(Box::new(is_chosen), reply)).await?;
        wait_for(&stopping).await;
        Ok(stopping.len())
    }

    /// Stops the backends at or under `root`, or all of them.
    pub async fn stop_backends_under(&self, root: Option<PathBuf>) -> Result<usize, Stopped> {
        self.stop_backends(move |key| root.as_ref().is_none_or(|root| key.root.starts_with(root)))
            .await
    }

    /// Stops every actor, and every process that they started.
    pub async fn shut_down(&self) {
        if let Ok(stopping) = self.ask(Message::ShutDown).await {
            wait_for(&stopping).await;
        }
        _ = self.0.stop_and_wait(None, Some(FORCE_TIME)).await;
    }

    pub(crate) fn cell(&self) -> ActorCell {
        self.0.get_cell()
    }

    async fn ask<T: Send + 'static>(
        &self,
        message: impl FnOnce(RpcReplyPort<T>) -> Message,
    ) -> Result<T, Stopped> {
        match self.0.call(message, None).await {
            Ok(CallResult::Success(answer)) => Ok(answer),
            _ => Err(Stopped),
        }
    }
}

async fn wait_for(stopping: &[ActorCell]) {
    join_all(stopping.iter().map(|cell| async {
        if cell.wait(Some(SHUTDOWN_TIME)).await.is_err() {
            cell.kill();
        }
    }))
    .await;
}
