//! The Claude Code hook that steers file reads and shell edits to Bifrost's tools.
//!
//! Claude Code blocks a tool when a hook exits with 2, so no path here does. When in doubt the
//! hook says nothing.

mod bash;
mod files;
mod powershell;
mod programs;

use std::{
    io::{Read, Write},
    path::PathBuf,
    process::ExitCode,
    sync::mpsc,
    time::Duration,
};

use clap::Parser;
use serde::Deserialize;
use serde_json::json;

const MAX_EVENT_BYTES: u64 = 1 << 20;
/// Ends the wait for input that never closes, or for a parser that backtracks without end.
const DEADLINE: Duration = Duration::from_secs(1);
/// Room for the deepest nesting that [`bash`] hands to its parser. Only touched pages cost memory.
const STACK_BYTES: usize = 256 << 20;
const OPT_OUT: &str = "# shell-edit";

const EXAMPLES: &str = "Examples:
  bifrost hook route-edits --soft < event.json     Add a note, and let the tool run
  bifrost hook route-edits < event.json            Deny the tool";

/// Answer a Claude Code hook event
#[derive(Parser)]
#[command(bin_name = "bifrost hook", after_help = EXAMPLES)]
pub struct Hook {
    #[command(subcommand)]
    kind: Kind,
}

#[derive(clap::Subcommand)]
enum Kind {
    /// Steer the built-in Read and in-place shell edits to Bifrost's read and edit (PreToolUse)
    #[command(after_help = EXAMPLES)]
    RouteEdits {
        /// Add a note and make no permission decision, instead of denying
        #[arg(long)]
        soft: bool,
    },
}

#[derive(Deserialize)]
struct Event {
    hook_event_name: Option<String>,
    cwd: Option<PathBuf>,
    tool_name: String,
    tool_input: ToolInput,
}

#[derive(Deserialize)]
struct ToolInput {
    command: Option<String>,
    file_path: Option<PathBuf>,
}

/// What the agent was about to do.
enum Finding {
    Read,
    ShellEdit,
}

/// Runs `bifrost hook ...` ahead of the main parser, whose exit status 2 would block a tool.
pub fn run_if_hook() -> Option<ExitCode> {
    let mut arguments = std::env::args_os()
        .skip(1)
        .skip_while(|word| word.as_encoded_bytes().starts_with(b"-"))
        .peekable();
    if arguments.peek()? != "hook" {
        return None;
    }
    match Hook::try_parse_from(arguments) {
        Ok(hook) => hook.run(),
        Err(error) => {
            _ = error.print();
            // Status 1 shows the user the mistake and lets the tool run.
            if error.use_stderr() {
                return Some(ExitCode::FAILURE);
            }
        }
    }
    Some(ExitCode::SUCCESS)
}

impl Hook {
    /// Answers the event on standard input. The process must end next: the worker may be stuck.
    pub fn run(self) {
        let Kind::RouteEdits { soft } = self.kind;
        // A parser's panic means that the command was not understood, which passes silently.
        std::panic::set_hook(Box::new(|_| {}));
        let (sender, receiver) = mpsc::sync_channel(1);
        _ = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(move || sender.send(Event::from_stdin().and_then(Event::finding)));
        if let Ok(Some(finding)) = receiver.recv_timeout(DEADLINE) {
            _ = writeln!(std::io::stdout(), "{}", finding.answer(soft));
        }
    }
}

impl Event {
    fn from_stdin() -> Option<Self> {
        let mut bytes = Vec::new();
        std::io::stdin().take(MAX_EVENT_BYTES).read_to_end(&mut bytes).ok()?;
        // Drain the rest, so that the client's write does not fail.
        std::io::copy(&mut std::io::stdin(), &mut std::io::sink()).ok()?;
        serde_json::from_str(&bifrost_actors::text::decode(&bytes)).ok()
    }

    fn finding(self) -> Option<Finding> {
        if self.hook_event_name.is_some_and(|name| name != "PreToolUse") {
            return None;
        }
        let folder = self.cwd.or_else(|| std::env::current_dir().ok())?;
        let edits = match self.tool_name.as_str() {
            "Read" => {
                let path = crate::paths::absolute(&folder, self.tool_input.file_path?);
                return files::is_text(&path).then_some(Finding::Read);
            }
            "Bash" => bash::edits,
            "PowerShell" => powershell::edits,
            _ => return None,
        };
        let command = self.tool_input.command?;
        (!command.contains(OPT_OUT) && edits(&command, files::Folder::new(folder)))
            .then_some(Finding::ShellEdit)
    }
}

impl Finding {
    fn answer(&self, soft: bool) -> serde_json::Value {
        let advice = match self {
            Self::Read => "Read text files with Bifrost's `read` tool, and change them with its \
                           `edit` tool. `read` gives the tag that `edit` needs; the built-in Read \
                           does not."
                .to_owned(),
            Self::ShellEdit => format!(
                "This command edits an existing file from the shell. Use Bifrost's `read` and \
                 `edit` tools, which refuse a stale or mismatched change and can be undone. If \
                 the shell is the right tool here, add the comment `{OPT_OUT}` to the command."
            ),
        };
        // A soft answer has no decision: even "allow" would skip the user's approval prompt.
        let output = if soft {
            json!({"hookEventName": "PreToolUse", "additionalContext": advice})
        } else {
            json!({
                "hookEventName": "PreToolUse",
                "permissionDecision": "deny",
                "permissionDecisionReason": advice,
            })
        };
        json!({"hookSpecificOutput": output})
    }
}
