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
use tokio::time::Instant;

use super::{
    BackendStatus, Limits, Supervisor,
    budget::{self, Excess, MEASURING_INTERVAL, Peers},
    pool::{Pool, SlotKey},
};
use crate::{
    backend::{Backend, Key, Launch, Lease, Succession},
    client::{ClientId, Scope},
    journal::Journal,
    memory::DiagnosticsMemory,
    watcher::Watcher,
};

const SWEEP_INTERVAL: Duration = Duration::from_secs(1);

pub enum Message {
    Journal(RpcReplyPort<Journal>),
    Memory(RpcReplyPort<DiagnosticsMemory>),
    Watcher(PathBuf, RpcReplyPort<Watcher>),
    Running(SlotKey, Option<ClientId>, RpcReplyPort<Option<Lease>>),
    Backend(Box<Launch>, Limits, Option<ClientId>, RpcReplyPort<Lease>),
    Backends(Option<Scope>, RpcReplyPort<Vec<Backend>>),
    Status(Option<Scope>, RpcReplyPort<Vec<BackendStatus>>),
    Forget(ClientId),
    ShareBudget(Peers),
    Measured(Excess),
    StopBackends(Option<Scope>, Box<dyn Fn(&Key) -> bool + Send>, RpcReplyPort<Vec<ActorCell>>),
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
    peers: Option<Peers>,
    measured_at: Option<Instant>,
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
            myself: Supervisor { actor: myself, scope: None },
            home,
            journal: None,
            memory: None,
            watchers: HashMap::new(),
            pool: Pool::default(),
            peers: None,
            measured_at: None,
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
            Message::Running(key, client, reply) => {
                let lease = self.running(&key).await?;
                client.inspect(|client| self.pool.note_use(&key, *client));
                _ = reply.send(lease);
            }
            Message::Backend(launch, limits, client, reply) => {
                self.pool.limits = limits;
                let key = SlotKey::of(&launch);
                let lease = match self.running(&key).await? {
                    Some(lease) => lease,
                    None => self.spawn(Arc::from(launch), None).await?.lease(),
                };
                client.inspect(|client| self.pool.note_use(&key, *client));
                self.pool.sweep();
                _ = reply.send(lease);
            }
            Message::Backends(scope, reply) => _ = reply.send(self.pool.backends(scope.as_ref())),
            Message::Status(scope, reply) => _ = reply.send(self.pool.status(scope.as_ref())),
            Message::Forget(client) => {
                self.pool.forget(client);
                self.memory.iter().for_each(|memory| memory.tell(move |all| all.forget(client)));
            }
            Message::ShareBudget(peers) => self.peers = Some(peers),
            Message::Measured(excess) => self.pool.free_memory(excess),
            Message::StopBackends(scope, is_chosen, reply) => {
                let is_chosen = |launch: &Launch| is_chosen(&launch.key);
                _ = reply.send(self.pool.stop(scope.as_ref(), is_chosen, "was stopped on request"));
            }
            Message::ShutDown(reply) => {
                self.is_shutting_down = true;
                self.pool.stop(None, |_| true, "was stopped with Bifrost");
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
                self.measure_if_due();
                self.schedule_sweep();
            }
        }
        Ok(())
    }

    async fn running(&mut self, key: &SlotKey) -> Result<Option<Lease>, SpawnErr> {
        // A caller can learn of a crash before the supervision event arrives here.
        self.replace_if_ended(key).await?;
        Ok(self.pool.lease(key))
    }

    async fn replace_if_ended(&mut self, key: &SlotKey) -> Result<(), SpawnErr> {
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

    fn measure_if_due(&mut self) {
        let is_due = self.measured_at.is_none_or(|at| at.elapsed() >= MEASURING_INTERVAL);
        let Some(servers) = self.pool.to_measure().filter(|_| is_due) else { return };
        self.measured_at = Some(Instant::now());
        let (myself, peers) = (self.myself.actor.clone(), self.peers.clone());
        let budget = self.pool.limits.memory_budget;
        tokio::task::spawn_blocking(move || {
            _ = myself.cast(Message::Measured(budget::measure(budget, servers, peers)));
        });
    }

    fn schedule_sweep(&mut self) {
        if !self.is_sweep_due && !self.pool.is_empty() {
            self.is_sweep_due = true;
            self.myself.actor.send_after(SWEEP_INTERVAL, || Message::Sweep);
        }
    }
}
