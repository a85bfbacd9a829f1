//! The diagnostics memory: what each client's changes have broken, what is still to be checked,
//! and what the client has been shown. It never talks to a server.

mod account;
mod activity;
mod ledger;
mod moved;
mod record;
mod schedule;
mod tally;

pub use account::{Account, Accounts, LedgerKey, Origin, Period};
pub use activity::{Activity, Presence};
pub use ledger::{Ledger, Texts};
use ractor::{Actor, ActorCell, ActorProcessingErr, ActorRef, SpawnErr};
pub use schedule::{Task, Tier};
pub use tally::{Place, Tally};
use tokio::sync::oneshot;

use crate::supervisor::Stopped;

/// A handle to the diagnostics memory, which no backend restart affects.
#[derive(Clone)]
pub struct DiagnosticsMemory(ActorRef<Message>);

type Message = Box<dyn FnOnce(&mut Accounts) + Send>;

impl DiagnosticsMemory {
    pub(crate) async fn spawn(supervisor: ActorCell) -> Result<Self, SpawnErr> {
        Ok(Self(Actor::spawn_linked(None, MemoryActor, (), supervisor).await?.0))
    }

    pub(crate) fn cell(&self) -> ActorCell {
        self.0.get_cell()
    }

    /// Runs `step`, which must not block, with nothing else in between. It runs even if the caller
    /// stops waiting.
    pub async fn ask<T: Send + 'static>(
        &self,
        step: impl FnOnce(&mut Accounts) -> T + Send + 'static,
    ) -> Result<T, Stopped> {
        let (reply, answer) = oneshot::channel();
        self.tell(|accounts| _ = reply.send(step(accounts)));
        answer.await.map_err(|_| Stopped)
    }

    /// Like [`Self::ask`], without waiting.
    pub fn tell(&self, step: impl FnOnce(&mut Accounts) + Send + 'static) {
        _ = self.0.cast(Box::new(step));
    }
}

struct MemoryActor;

impl Actor for MemoryActor {
    type Msg = Message;
    type State = Accounts;
    type Arguments = ();

    async fn pre_start(
        &self,
        _: ActorRef<Message>,
        (): (),
    ) -> Result<Accounts, ActorProcessingErr> {
        Ok(Accounts::default())
    }

    async fn handle(
        &self,
        _: ActorRef<Message>,
        step: Message,
        accounts: &mut Accounts,
    ) -> Result<(), ActorProcessingErr> {
        step(accounts);
        Ok(())
    }
}
