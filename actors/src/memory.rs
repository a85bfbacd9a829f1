//! Remembers which problems each file had when it was last checked.

use std::{collections::HashMap, path::PathBuf};

use ractor::{
    Actor, ActorCell, ActorProcessingErr, ActorRef, RpcReplyPort, SpawnErr, rpc::CallResult,
};

use crate::problem::Fingerprint;

const MAX_FILES: usize = 10_000;

/// A handle to the diagnostics memory, which no backend restart affects.
#[derive(Clone)]
pub struct DiagnosticsMemory(ActorRef<Message>);

impl DiagnosticsMemory {
    pub(crate) async fn spawn(supervisor: ActorCell) -> Result<Self, SpawnErr> {
        Ok(Self(Actor::spawn_linked(None, MemoryActor, (), supervisor).await?.0))
    }

    pub(crate) fn cell(&self) -> ActorCell {
        self.0.get_cell()
    }

    /// The problems of the previous check of `file`. `current`, if given, takes their place.
    pub async fn exchange(
        &self,
        file: PathBuf,
        current: Option<Vec<Fingerprint>>,
    ) -> Option<Vec<Fingerprint>> {
        self.ask(file, Action::Exchange(current)).await
    }

    /// What the last exchange for `file` gave, for the later pages of its result.
    pub async fn repeat(&self, file: PathBuf) -> Option<Vec<Fingerprint>> {
        self.ask(file, Action::Repeat).await
    }

    async fn ask(&self, file: PathBuf, action: Action) -> Option<Vec<Fingerprint>> {
        match self.0.call(|reply| Message { file, action, reply }, None).await {
            Ok(CallResult::Success(previous)) => previous,
            _ => None,
        }
    }
}

struct Message {
    file: PathBuf,
    action: Action,
    reply: RpcReplyPort<Option<Vec<Fingerprint>>>,
}

enum Action {
    Exchange(Option<Vec<Fingerprint>>),
    Repeat,
}

#[derive(Default)]
struct Checks {
    latest: Option<Vec<Fingerprint>>,
    last_given: Option<Vec<Fingerprint>>,
}

/// Two generations, so that forgetting the files checked longest ago takes no bookkeeping.
#[derive(Default)]
struct Files {
    recent: HashMap<PathBuf, Checks>,
    older: HashMap<PathBuf, Checks>,
}

struct MemoryActor;

impl Actor for MemoryActor {
    type Msg = Message;
    type State = Files;
    type Arguments = ();

    async fn pre_start(&self, _: ActorRef<Message>, (): ()) -> Result<Files, ActorProcessingErr> {
        Ok(Files::default())
    }

    async fn handle(
        &self,
        _: ActorRef<Message>,
        Message { file, action, reply }: Message,
        files: &mut Files,
    ) -> Result<(), ActorProcessingErr> {
        let mut checks =
            files.recent.remove(&file).or_else(|| files.older.remove(&file)).unwrap_or_default();
        if let Action::Exchange(current) = action {
            checks.last_given = checks.latest.clone();
            checks.latest = current.or(checks.latest);
        }
        _ = reply.send(checks.last_given.clone());
        files.recent.insert(file, checks);
        if files.recent.len() >= MAX_FILES {
            files.older = std::mem::take(&mut files.recent);
        }
        Ok(())
    }
}
