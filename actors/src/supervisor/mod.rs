//! The root of the actor tree.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    time::Duration,
};

use ractor::{
    Actor, ActorProcessingErr, ActorRef, RpcReplyPort, SupervisionEvent, rpc::CallResult,
};

use crate::{journal::Journal, watcher::Watcher};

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

    /// The watcher of the canonical folder `tree`. It lives for as long as it is asked for.
    pub async fn watcher(&self, tree: &Path) -> Result<Watcher, Stopped> {
        self.ask(|reply| Message::Watcher(tree.to_owned(), reply)).await
    }

    /// Stops every actor.
    pub async fn shut_down(&self) {
        _ = self.0.stop_and_wait(None, Some(Duration::from_secs(10))).await;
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

enum Message {
    Journal(RpcReplyPort<Journal>),
    Watcher(PathBuf, RpcReplyPort<Watcher>),
}

struct State {
    home: PathBuf,
    journal: Option<Journal>,
    watchers: HashMap<PathBuf, Watcher>,
}

struct SupervisorActor;

impl Actor for SupervisorActor {
    type Msg = Message;
    type State = State;
    type Arguments = PathBuf;

    async fn pre_start(
        &self,
        _: ActorRef<Message>,
        home: PathBuf,
    ) -> Result<State, ActorProcessingErr> {
        Ok(State { home, journal: None, watchers: HashMap::new() })
    }

    async fn handle(
        &self,
        myself: ActorRef<Message>,
        message: Message,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        match message {
            Message::Journal(reply) => {
                let journal = match state.journal.take() {
                    Some(journal) => journal,
                    None => Journal::spawn(state.home.clone(), myself.get_cell()).await?,
                };
                _ = reply.send(state.journal.insert(journal).clone());
            }
            Message::Watcher(tree, reply) => {
                if !state.watchers.contains_key(&tree) {
                    let watcher = Watcher::spawn(tree.clone(), myself.get_cell()).await?;
                    state.watchers.insert(tree.clone(), watcher);
                }
                _ = reply.send(state.watchers[&tree].clone());
            }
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
            state.watchers.retain(|_, watcher| watcher.cell() != child);
        }
        Ok(())
    }
}
