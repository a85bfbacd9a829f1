//! Runs a command's request and prints the reply.

use std::io::Write;

use crate::{
    Bifrost, Call, Error, Result,
    tools::{self, Status, Tool},
};

/// What every command runs in.
pub struct Session {
    pub(super) bifrost: Bifrost,
    pub json: bool,
}

impl Session {
    /// A call in this process.
    pub async fn call(&self) -> Result<Call> {
        Ok(Call { structured: self.json, ..self.bifrost.call() })
    }

    /// Runs a tool that is in the registry, and prints its reply.
    pub async fn run<T: Tool>(&self, request: T) -> Result<Status> {
        let entry = tools::find(T::NAME).ok_or_else(|| Error::failed(T::NAME))?;
        let arguments = serde_json::to_value(request)
            .and_then(serde_json::from_value)
            .map_err(Error::failed)?;
        let reply = entry.call(&self.call().await?, arguments).await;
        // A closed pipe means that the reader has what it wants.
        _ = match reply.structured {
            Some(structured) => writeln!(std::io::stdout(), "{structured}"),
            None if reply.status.is_error() => {
                writeln!(std::io::stderr(), "{}", reply.text.trim_end_matches('\n'))
            }
            None => writeln!(std::io::stdout(), "{}", reply.text.trim_end_matches('\n')),
        };
        Ok(reply.status)
    }
}
