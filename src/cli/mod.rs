//! The command line front: parses arguments and prints results.

mod clients;
mod files;
mod flags;
mod language;
mod search;
mod session;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use flags::Flags;
use session::Session;

use crate::{
    Bifrost, Error, Result, mcp,
    tools::{self, Status},
};

/// Language servers, code search and tagged batch edits for coding agents
#[derive(Parser)]
#[command(
    name = "bifrost",
    version,
    after_help = "With no command, Bifrost serves MCP. Each command's --help has an example."
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    flags: Flags,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Serve the tools over MCP, on standard input and output
    #[command(
        after_help = "Examples:\n  bifrost mcp\n  bifrost mcp --tools bridge\n  bifrost mcp --tools lsp,grep,glob --catalog"
    )]
    Mcp(McpFlags),
    #[command(flatten)]
    Language(language::Command),
    #[command(flatten)]
    Search(search::Command),
    #[command(flatten)]
    Files(files::Command),
    #[command(flatten)]
    Clients(clients::Command),
}

#[derive(Parser)]
struct McpFlags {
    /// The tools to offer: names, and the sets default, bridge and all
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "default")]
    tools: Vec<String>,
    /// Add structuredContent to results
    #[arg(long, env = "BIFROST_STRUCTURED", value_parser = clap::builder::FalseyValueParser::new())]
    structured: bool,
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
        // A read of standard input may be pending, and would never end.
        runtime.shutdown_background();
        ended
    });
    ended.unwrap_or_else(|error| terminal::print(error.into())).code().into()
}

async fn run(Cli { command, flags }: Cli) -> Result<Status> {
    let command = command.unwrap_or_else(|| Command::Mcp(McpFlags::parse_from(["mcp"])));
    let one_off = !matches!(command, Command::Mcp(_));
    let session =
        Session { json: flags.json, bifrost: Bifrost::start(flags.into_options(one_off)).await? };
    let ended = match command {
        Command::Mcp(McpFlags { tools, structured }) => {
            let server = mcp::Server {
                bifrost: session.bifrost.clone(),
                tools: tools::select(&tools)?,
                structured,
            };
            server.serve_stdio().await.map(|()| Status::Success)
        }
        Command::Language(command) => command.run(&session).await,
        Command::Search(command) => command.run(&session).await,
        Command::Files(command) => command.run(&session).await,
        Command::Clients(command) => command.run(&session).await,
    };
    session.bifrost.shut_down().await;
    ended
}
