//! Runs a command's request and prints the reply.

use std::{io, time::Duration};

use super::{remote, signals, terminal, work::Work};
use crate::{
    Bifrost, Call, Error, Result,
    call::blocking,
    tools::{Reply, Report, Status, Tool},
};

/// A person can interrupt, and a one-off command that gave up would lose its server's work.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(15 * 60);

/// What every command runs in.
pub struct Session {
    pub(super) bifrost: Bifrost,
    pub json: bool,
}

impl Session {
    /// A call in this process.
    pub fn call(&self) -> Call {
        let configured =
            self.bifrost.0.families().ok().and_then(|families| families.config.call_timeout());
        Call {
            structured: self.json,
            ..self.bifrost.call().with_timeout(configured.unwrap_or(COMMAND_TIMEOUT))
        }
    }

    /// Runs a tool that is in the registry, and prints its reply.
    pub async fn run<T: Tool>(&self, request: T) -> Result<Status> {
        let work = Work::of(request)?;
        if !work.writes() {
            return Ok(terminal::print(terminal::with_progress(self.reply_to(work)).await));
        }
        // Dying at once could leave half of a batch in place until the next command rolls it back.
        let told_to_end = signals::end_request()?;
        let answered = async {
            let reply = terminal::with_progress(self.reply_to(work)).await;
            // A full pipe must not keep the signal waiting.
            blocking(move || terminal::print(reply)).await
        };
        let signal = tokio::select! {
            biased;
            status = answered => return status,
            signal = told_to_end => signal,
        };
        self.bifrost.shut_down().await;
        let outcome = "Interrupted. `bifrost history` shows whether the change was applied.";
        terminal::print(Error::failed(outcome).into());
        signals::die_of(signal)
    }

    /// Carries out work that prints as it goes, and so shows no progress.
    pub async fn stream(&self, work: Work) -> Result<Status> {
        Ok(terminal::print(self.reply_to(work).await))
    }

    /// From a `bifrost serve` that is set up as this command is, or else from this process.
    async fn reply_to(&self, work: Work) -> Reply {
        match remote::forward(&self.call(), &work).await {
            Some(reply) => reply,
            None => work.run(&self.call(), io::stdout(), io::stderr()).await,
        }
    }

    /// Prints a result that no tool gives.
    pub fn print(&self, report: &impl Report) -> Status {
        terminal::print(Reply::of(report, self.json))
    }
}
