//! Commands that search.

mod arguments;
mod input;
mod job;
mod ordered;
mod path_list;
mod plain;

use std::io::{self, IsTerminal};

pub use job::Job;
pub use path_list::PathList;

use super::{Session, work::Work};
use crate::{
    Result,
    tools::{Status, search::Glob},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Search file contents, or filter standard input
    #[command(after_help = "Example:\n  \
        bifrost grep -w -C 2 --type py total src tests")]
    Grep(arguments::Arguments),
    /// Find files by name
    #[command(after_help = "Example:\n  \
        bifrost glob 'test_*.py' -p tests")]
    Glob {
        #[command(flatten)]
        request: Glob,
        /// Grouped by folder (the default on a terminal), or one path a line (the default in a
        /// pipe)
        #[arg(long)]
        format: Option<Format>,
    },
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Grouped,
    Plain,
}

impl Format {
    fn is_grouped(chosen: Option<Self>) -> bool {
        chosen.map_or_else(|| io::stdout().is_terminal(), |format| format == Self::Grouped)
    }
}

impl Command {
    pub async fn run(self, session: &Session) -> Result<Status> {
        match self {
            Self::Grep(arguments) => {
                session.stream(Work::Grep(arguments.into_job(session.json)?)).await
            }
            Self::Glob { request, format } if session.json || Format::is_grouped(format) => {
                session.run(request).await
            }
            Self::Glob { request, .. } => {
                let on_terminal = io::stdout().is_terminal();
                session.stream(Work::Glob(PathList { request, on_terminal })).await
            }
        }
    }
}
