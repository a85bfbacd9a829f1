//! The command line front: parses arguments and prints results.

mod clients;
mod files;
mod search;
mod session;

use std::process::ExitCode;

use clap::Parser;
use session::Session;

use crate::{
    Bifrost, Error, Options, Result, mcp,
    tools::{self, Status},
};

/// Language servers, code search and tagged batch edits for coding agents
#[derive(Parser)]
#[command(name = "bifrost", version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print the structured form of the result
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Serve the tools over MCP
    Mcp {
        #[arg(long, env = "BIFROST_STRUCTURED", value_parser = clap::builder::FalseyValueParser::new())]
        structured: bool,
    },
    #[command(flatten)]
    Search(search::Command),
    #[command(flatten)]
    Files(files::Command),
    #[command(flatten)]
    Clients(clients::Command),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    if let Some(code) = clients::run_if_hook() {
        return code;
    }
    let cli = Cli::parse();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let ended = runtime.map_err(Error::failed).and_then(|runtime| {
        let ended = runtime.block_on(run(cli));
        runtime.shutdown_background();
        ended
    });
    let status = ended.unwrap_or_else(|error| {
        eprintln!("{error}");
        error.status()
    });
    status.code().into()
}

async fn run(cli: Cli) -> Result<Status> {
    let command = cli.command.unwrap_or(Command::Mcp { structured: false });
    let one_off = !matches!(command, Command::Mcp { .. });
    let bifrost = Bifrost::start(Options { one_off, ..Options::default() }).await?;
    let session = Session { bifrost: bifrost.clone(), json: cli.json };
    let ended = match command {
        Command::Mcp { structured } => {
            let server = mcp::Server {
                bifrost: bifrost.clone(),
                tools: tools::select(&["default"])?,
                structured,
            };
            server.serve_stdio().await.map(|()| Status::Success)
        }
        Command::Search(command) => command.run(&session).await,
        Command::Files(command) => command.run(&session).await,
        Command::Clients(command) => command.run(&session).await,
    };
    bifrost.shut_down().await;
    ended
}
