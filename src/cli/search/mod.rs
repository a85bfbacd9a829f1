//! Commands that search.

mod arguments;
mod input;
mod job;
mod ordered;
mod plain;

use std::io::{self, IsTerminal, Write};

pub use job::Job;

use super::Session;
use crate::{
    Result,
    tools::{
        Report, Status,
        search::{Glob, wording},
    },
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Search file contents, or filter standard input
    #[command(after_help = "Example:\n  bifrost grep -w -C 2 --type py total src tests")]
    Grep(arguments::Arguments),
    /// Find files by name
    #[command(after_help = "Example:\n  bifrost glob 'test_*.py' -p tests")]
    Glob {
        #[command(flatten)]
        request: Glob,
        /// Grouped by folder (the default on a terminal), or one path a line (the default in a pipe)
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
                let job: Job = arguments.into_job(session.json)?;
                job.run(&session.call().await?, io::stdout(), io::stderr()).await
            }
            Self::Glob { request, format } if session.json || Format::is_grouped(format) => {
                session.run(request).await
            }
            Self::Glob { request, .. } => {
                let listed = session.call().await?.run(request).await?;
                let on_terminal = io::stdout().is_terminal();
                let line = |path: &String| if on_terminal { wording::printable(path).into_owned() } else { path.clone() } + "\n";
                job::finish_writing(
                    io::stdout()
                        .write_all(listed.files.iter().map(line).collect::<String>().as_bytes()),
                )?;
                let style = wording::Style { command_line: true, colour: false };
                eprint!("{}", wording::notes(&listed.skipped, listed.total_files == 0, &[], style));
                Ok(job::exit_status(listed.status() == Status::Success, &listed.skipped))
            }
        }
    }
}
