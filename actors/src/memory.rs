//! Remembers which problems each file had when it was last checked.

use std::{collections::HashMap, path::PathBuf};

use ractor::{
    Actor, ActorCell, ActorProcessingErr, ActorRef, RpcReplyPort, SpawnErr, rpc::CallResult,
};

use crate::problem::Fingerprint;

const MAX_FILES: usize = 10_000;

/// A handle to the diagnostics memory, which no backend restart affects.
#[derive(Clone)]
pub struct DiagnosticsMemory(ActorRef<Exchange>);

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
        match self.0.call(|reply| Exchange { file, current, reply }, None).await {
            Ok(CallResult::Success(previous)) => previous,
            _ => None,
        }
    }
}

struct Exchange {
    file: PathBuf,
    current: Option<Vec<Fingerprint>>,
    reply: RpcReplyPort<Option<Vec<Fingerprint>>>,
}

/// Two generations, so that forgetting the files checked longest ago takes no bookkeeping.
#[derive(Default)]
struct Files {
    recent: HashMap<PathBuf, Vec<Fingerprint>>,
    older: HashMap<PathBuf, Vec<Fingerprint>>,
}

struct MemoryActor;

impl Actor for MemoryActor {
    type Msg = Exchange;
    type State = Files;
    type Arguments = ();

    async fn pre_start(&self, _: ActorRef<Exchange>, (): ()) -> Result<Files, ActorProcessingErr> {
        Ok(Files::default())
    }

    async fn handle(
        &self,
        _: ActorRef<Exchange>,
        Exchange { file, current, reply }: Exchange,
        files: &mut Files,
    ) -> Result<(), ActorProcessingErr> {
        let previous = files.recent.remove(&file).or_else(|| files.older.remove(&file));
        if let Some(kept) = current.or_else(|| previous.clone()) {
            files.recent.insert(file, kept);
        }
        if files.recent.len() >= MAX_FILES {
            files.older = std::mem::take(&mut files.recent);
        }
        _ = reply.send(previous);
        Ok(())
    }
}
