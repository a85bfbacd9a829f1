//! The edit journal.

use std::path::PathBuf;

use ractor::{Actor, ActorCell, ActorProcessingErr, ActorRef, SpawnErr};

/// A handle to the actor.
#[derive(Clone)]
pub struct Journal(ActorRef<()>);

impl Journal {
    pub(crate) async fn spawn(home: PathBuf, supervisor: ActorCell) -> Result<Self, SpawnErr> {
        Ok(Self(Actor::spawn_linked(None, JournalActor, home, supervisor).await?.0))
    }

    pub(crate) fn cell(&self) -> ActorCell {
        self.0.get_cell()
    }
}

struct JournalActor;

impl Actor for JournalActor {
    type Msg = ();
    type State = ();
    type Arguments = PathBuf;

    async fn pre_start(&self, _: ActorRef<()>, _: PathBuf) -> Result<(), ActorProcessingErr> {
        Ok(())
    }
}
