//! Commands that ask, find, install and trust language servers.

use std::path::PathBuf;

use serde::Serialize;

use super::Session;
use crate::{
    Error, Result,
    call::blocking,
    language::locate,
    paths,
    servers::{self, install},
    tools::{Lsp, Refactor, Report, Status},
    trust::{self, Trust},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Ask a language server about a file
    #[command(
        after_help = "Operations: hover, definition, typeDefinition, implementation, references, incomingCalls,
outgoingCalls, documentSymbol, workspaceSymbol, diagnostics

Examples:
  bifrost lsp references shop/cart.py -s Cart.total
  bifrost lsp hover shop/checkout.py -l 30 -s total
  bifrost lsp diagnostics shop"
    )]
    Lsp(Lsp),
    /// Rename, move, fix or format through a language server
    #[command(after_help = "Examples:
  bifrost refactor rename shop/cart.py -s Cart.total --new-name subtotal --dry-run
  bifrost refactor moveFile src/cart.ts --new-name src/shop/cart.ts
  bifrost refactor codeAction src/checkout.ts -l 4 --action 'Add import'")]
    Refactor(Refactor),
    /// Show the server, root and trust that a file gets, and why; starts no server
    #[command(after_help = "Example:\n  bifrost resolve shop/cart.py")]
    Resolve { file: String },
    /// Install a tested version of a language server
    #[command(
        after_help = "Examples:\n  bifrost install python\n  bifrost install typescript rust\n  bifrost install ty"
    )]
    Install {
        /// python, typescript, rust, go or csharp; or the server pyrefly, ty or tsc
        #[arg(required = true, value_name = "FAMILY")]
        names: Vec<String>,
    },
    /// Let language servers run the code of the projects in a folder
    #[command(
        after_help = "Examples:\n  bifrost trust ~/code\n  bifrost trust --remove ~/code\n  bifrost trust --list"
    )]
    Trust {
        #[arg(required_unless_present = "list")]
        dir: Option<PathBuf>,
        /// Print the trusted folders
        #[arg(long, conflicts_with_all = ["dir", "remove"])]
        list: bool,
        /// Stop trusting the folder
        #[arg(long)]
        remove: bool,
    },
}

impl Command {
    pub async fn run(self, session: &Session) -> Result<Status> {
        match self {
            Self::Lsp(request) => session.run(request).await,
            Self::Refactor(request) => session.run(request).await,
            Self::Resolve { file } => Ok(session.print(&resolve(session, &file).await?)),
            Self::Install { names } => {
                let recipes =
                    names.iter().map(|name| install::recipe(name)).collect::<Result<Vec<_>>>()?;
                let home = session.call().await?.bifrost.home.clone();
                let installed =
                    recipes.iter().map(|recipe| format!("Installed {}.", recipe.server)).collect();
                blocking(move || recipes.iter().try_for_each(|recipe| recipe.install(&home)))
                    .await??;
                Ok(session.print(&Lines(installed)))
            }
            Self::Trust { dir, remove, .. } => {
                Ok(session.print(&change_trust(session, dir, remove).await?))
            }
        }
    }
}

#[derive(Serialize)]
struct Lines(Vec<String>);

impl Report for Lines {
    fn text(&self) -> String {
        self.0.join("\n")
    }
}

async fn change_trust(session: &Session, folder: Option<PathBuf>, remove: bool) -> Result<Lines> {
    let call = session.call().await?;
    let home = &call.bifrost.home;
    let Some(folder) = folder.map(|folder| call.absolute(folder)) else {
        return Ok(Lines(
            trust::list(home)?.iter().map(|folder| folder.display().to_string()).collect(),
        ));
    };
    let folder = paths::canonical_once_created(&folder);
    let shown = folder.display().to_string();
    let line = if remove {
        if !trust::update(home, |folders| folders.remove(&folder))? {
            return Err(Error::Failed(format!(
                "{shown} is not on the trust list. See `bifrost trust --list`."
            )));
        }
        format!("Removed {shown} from the trust list.")
    } else if folder.is_dir() {
        trust::update(home, |folders| folders.insert(folder))?;
        format!("Language servers may now run the code of every project in {shown}.")
    } else {
        return Err(Error::Failed(format!("{shown} is not a folder.")));
    };
    Ok(Lines(vec![line]))
}

#[derive(Serialize)]
struct Resolution {
    family: String,
    family_reason: String,
    root: PathBuf,
    root_reason: String,
    trust: Trust,
    executable: Option<PathBuf>,
    arguments: Vec<String>,
    executable_reason: String,
    config: Option<PathBuf>,
    warnings: Vec<String>,
}

async fn resolve(session: &Session, file: &str) -> Result<Resolution> {
    let call = session.call().await?;
    let (site, file) = locate(&call, file).await?;
    let resolved = servers::resolve(&call, &site);
    let config = &call.bifrost.families()?.config;
    Ok(Resolution {
        family: site.family.name.clone(),
        family_reason: format!("it handles .{}", file.extension().unwrap_or_default().display()),
        executable_reason: match &resolved {
            Ok(resolved) => format!("{}, from {}", resolved.launch.server, resolved.source),
            Err(error) => error.to_string(),
        },
        arguments: resolved.iter().flat_map(|resolved| resolved.launch.args.clone()).collect(),
        executable: resolved.ok().map(|resolved| resolved.launch.program),
        root: site.root,
        root_reason: site.root_reason,
        trust: site.trust,
        config: config.file.clone(),
        warnings: config.warnings.clone(),
    })
}

impl Report for Resolution {
    fn text(&self) -> String {
        let command = self
            .executable
            .iter()
            .map(|program| program.display().to_string())
            .chain(self.arguments.clone())
            .collect::<Vec<_>>()
            .join(" ");
        let mut lines = vec![
            format!("family: {} ({})", self.family, self.family_reason),
            format!(
                "executable: {} ({})",
                if command.is_empty() { "unavailable" } else { &command },
                self.executable_reason
            ),
            format!("root: {} ({})", self.root.display(), self.root_reason),
            format!(
                "trust: {} ({})",
                if self.trust.trusted { "trusted" } else { "untrusted" },
                self.trust.reason
            ),
        ];
        lines.extend(self.config.iter().map(|file| format!("config: {}", file.display())));
        lines.extend(self.warnings.iter().map(|warning| format!("warning: {warning}")));
        lines.join("\n")
    }

    fn status(&self) -> Status {
        if self.executable.is_some() { Status::Success } else { Status::Negative }
    }
}
