//! The supervisor's mailbox.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use ractor::{
    Actor, ActorCell, ActorProcessingErr, ActorRef, RpcReplyPort, SpawnErr, SupervisionEvent,
};

use super::{BackendStatus, Limits, Supervisor, pool::Pool};
use crate::{
    backend::{Backend, Key, Launch, Lease, Succession},
    journal::Journal,
    memory::DiagnosticsMemory,
    watcher::Watcher,
};

const SWEEP_INTERVAL: Duration = Duration::from_secs(1);

pub enum Message {
    Journal(RpcReplyPort<Journal>),
    Memory(RpcReplyPort<DiagnosticsMemory>),
    Watcher(PathBuf, RpcReplyPort<Watcher>),
    Running(Key, bool, RpcReplyPort<Option<Lease>>),
    Backend(Box<Launch>, Limits, RpcReplyPort<Lease>),
    Backends(RpcReplyPort<Vec<Backend>>),
    Status(RpcReplyPort<Vec<BackendStatus>>),
    StopBackends(Box<dyn Fn(&Key) -> bool + Send>, RpcReplyPort<Vec<ActorCell>>),
    ShutDown(RpcReplyPort<Vec<ActorCell>>),
    Sweep,
}

pub struct State {
    myself: Supervisor,
    home: PathBuf,
    journal: Option<Journal>,
    memory: Option<DiagnosticsMemory>,
    watchers: HashMap<PathBuf, Watcher>,
    pool: Pool,
    is_sweep_due: bool,
    is_shutting_down: bool,
}

pub struct SupervisorActor;

impl Actor for SupervisorActor {
    type Msg = Message;
    type State = State;
    type Arguments = PathBuf;

    async fn pre_start(
        &self,
        myself: ActorRef<Message>,
        home: PathBuf,
    ) -> Result<State, ActorProcessingErr> {
        Ok(State {
            myself: Supervisor(myself),
            home,
            journal: None,
            memory: None,
            watchers: HashMap::new(),
            pool: Pool::default(),
            is_sweep_due: false,
            is_shutting_down: false,
        })
    }

    async fn handle(
        &self,
        _: ActorRef<Message>,
        message: Message,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        // A child that cannot be spawned drops the reply, which fails that one call.
        if !state.is_shutting_down {
            _ = state.handle(message).await;
        }
        Ok(())
    }

    async fn handle_supervisor_evt(
        &self,
        _: ActorRef<Message>,
        event: SupervisionEvent,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        if let SupervisionEvent::ActorFailed(child, _)
        | SupervisionEvent::ActorTerminated(child, ..) = event
        {
            state.journal.take_if(|journal| journal.cell() == child);
            state.memory.take_if(|memory| memory.cell() == child);
            state.watchers.retain(|_, watcher| watcher.cell() != child);
            if let Some(key) = state.pool.note_gone(&child) {
                _ = state.replace_if_ended(&key).await;
            }
        }
        Ok(())
    }
}

impl State {
    async fn handle(&mut self, message: Message) -> Result<(), SpawnErr> {
        let parent = self.myself.cell();
        match message {
            Message::Journal(reply) => {
                let journal = match self.journal.take() {
                    Some(journal) => journal,
                    None => Journal::spawn(self.home.clone(), parent).await?,
                };
                _ = reply.send(self.journal.insert(journal).clone());
            }
            Message::Memory(reply) => {
                let memory = match self.memory.take() {
                    Some(memory) => memory,
                    None => DiagnosticsMemory::spawn(parent).await?,
                };
                _ = reply.send(self.memory.insert(memory).clone());
            }
            Message::Watcher(tree, reply) => _ = reply.send(self.watcher(&tree).await?),
            Message::Running(key, trusted, reply) => {
                _ = reply.send(self.running(&key, trusted).await?)
            }
            Message::Backend(launch, limits, reply) => {
                self.pool.limits = limits;
                let lease = match self.running(&launch.key, launch.trusted).await? {
                    Some(lease) => lease,
                    None => self.spawn(Arc::from(launch), None).await?.first_lease(),
                };
                self.pool.sweep();
                _ = reply.send(lease);
            }
            Message::Backends(reply) => _ = reply.send(self.pool.backends()),
            Message::Status(reply) => _ = reply.send(self.pool.status()),
            Message::StopBackends(is_chosen, reply) => {
                _ = reply.send(self.pool.stop(is_chosen, "was stopped on request"));
            }
            Message::ShutDown(reply) => {
                self.is_shutting_down = true;
                self.pool.stop(|_| true, "was stopped with Bifrost");
                // A commit that is under way finishes first.
                self.journal.iter().for_each(|journal| journal.cell().stop(None));
                _ = reply.send(
                    self.pool
                        .stopping()
                        .into_iter()
                        .chain(self.journal.iter().map(Journal::cell))
                        .collect(),
                );
            }
            Message::Sweep => {
                self.is_sweep_due = false;
                self.pool.sweep();
                self.schedule_sweep();
            }
        }
        Ok(())
    }

    async fn running(&mut self, key: &Key, trusted: bool) -> Result<Option<Lease>, SpawnErr> {
        // A caller can learn of a crash before the supervision event arrives here.
        self.replace_if_ended(key).await?;
        Ok(self.pool.lease(key, trusted))
    }

    async fn replace_if_ended(&mut self, key: &Key) -> Result<(), SpawnErr> {
        match self.pool.retire_if_ended(key) {
            Some(succession) => self
                .spawn(succession.predecessor.launch().clone(), Some(succession))
                .await
                .map(drop),
            None => Ok(()),
        }
    }

    async fn spawn(
        &mut self,
        launch: Arc<Launch>,
        succession: Option<Succession>,
    ) -> Result<Backend, SpawnErr> {
        let watcher = self.watcher(&launch.tree).await?;
        let backend = Backend::spawn(launch, succession, watcher, self.myself.clone()).await?;
        self.pool.add(backend.clone());
        self.schedule_sweep();
        Ok(backend)
    }

    async fn watcher(&mut self, tree: &Path) -> Result<Watcher, SpawnErr> {
        if let Some(watcher) = self
            .watchers
            .get(tree)
            .filter(|watcher| watcher.cell().get_status() < ractor::ActorStatus::Draining)
        {
            return Ok(watcher.clone());
        }
        let watcher = Watcher::spawn(tree.to_owned(), self.myself.cell()).await?;
        self.watchers.insert(tree.to_owned(), watcher.clone());
        Ok(watcher)
    }

    fn schedule_sweep(&mut self) {
        if !self.is_sweep_due && !self.pool.is_empty() {
            self.is_sweep_due = true;
            self.myself.0.send_after(SWEEP_INTERVAL, || Message::Sweep);
        }
    }
}
