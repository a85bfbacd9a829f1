//! Commands that fit Bifrost to its clients.

use super::Session;
use crate::{Result, tools::Status};

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub async fn run(self, _session: &Session) -> Result<Status> {
        match self {}
    }
}

/// Runs `bifrost hook ...` ahead of the argument parser, whose exit status 2 would block a tool.
pub fn run_if_hook() -> Option<std::process::ExitCode> {
    None
}
