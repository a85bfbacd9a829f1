//! Runs a command's request and prints the reply.

use std::{io, time::Duration};

use super::{remote, terminal, work::Work};
use crate::{
    Bifrost, Call, Result,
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
    pub async fn call(&self) -> Result<Call> {
        let configured =
            self.bifrost.0.families().ok().and_then(|families| families.config.call_timeout());
        Ok(Call {
            structured: self.json,
            ..self.bifrost.call().with_timeout(configured.unwrap_or(COMMAND_TIMEOUT))
        })
    }

    /// Runs a tool that is in the registry, and prints its reply.
    pub async fn run<T: Tool>(&self, request: T) -> Result<Status> {
        let work = Work::of(request)?;
        Ok(terminal::print(terminal::with_progress(self.reply_to(work)).await?))
    }

    /// Carries out work that prints as it goes, and so shows no progress.
    pub async fn stream(&self, work: Work) -> Result<Status> {
        Ok(terminal::print(self.reply_to(work).await?))
    }

    /// From a `bifrost serve` that is set up as this command is, or else from this process.
    async fn reply_to(&self, work: Work) -> Result<Reply> {
        match remote::forward(&self.call().await?, &work).await {
            Some(reply) => Ok(reply),
            None => Ok(work.run(&self.call().await?, io::stdout(), io::stderr()).await),
        }
    }

    /// Prints a result that no tool gives.
    pub fn print(&self, report: &impl Report) -> Status {
        terminal::print(Reply::of(report, self.json))
    }
}
