//! Runs a command's request and prints the reply.

use std::time::Duration;

use super::terminal;
use crate::{
    Bifrost, Call, Error, Result,
    tools::{self, Reply, Report, Status, Tool},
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
        let entry = tools::find(T::NAME).ok_or_else(|| Error::failed(T::NAME))?;
        let arguments = serde_json::to_value(request)
            .and_then(serde_json::from_value)
            .map_err(Error::failed)?;
        let call = self.call().await?;
        Ok(terminal::print(terminal::with_progress(entry.call(&call, arguments)).await))
    }

    /// Prints a result that no tool gives.
    pub fn print(&self, report: &impl Report) -> Status {
        terminal::print(Reply::of(report, self.json))
    }
}
