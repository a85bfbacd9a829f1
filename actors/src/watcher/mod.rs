//! What changed on disk in one tree.

use std::path::PathBuf;

use ractor::{Actor, ActorCell, ActorProcessingErr, ActorRef, SpawnErr};

/// A handle to the actor.
#[derive(Clone)]
pub struct Watcher(ActorRef<()>);

impl Watcher {
    pub(crate) async fn spawn(tree: PathBuf, supervisor: ActorCell) -> Result<Self, SpawnErr> {
        Ok(Self(Actor::spawn_linked(None, WatcherActor, tree, supervisor).await?.0))
    }

    pub(crate) fn cell(&self) -> ActorCell {
        self.0.get_cell()
    }
}

struct WatcherActor;

impl Actor for WatcherActor {
    type Msg = ();
    type State = ();
    type Arguments = PathBuf;

    async fn pre_start(&self, _: ActorRef<()>, _: PathBuf) -> Result<(), ActorProcessingErr> {
        Ok(())
    }
}
