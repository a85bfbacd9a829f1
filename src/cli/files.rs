//! Commands that read and change files.

use super::Session;
use crate::{Result, tools::Status};

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub async fn run(self, _session: &Session) -> Result<Status> {
        match self {}
    }
}
