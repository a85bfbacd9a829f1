//! Changes that a language server works out, as plans for the edit engine.

pub mod actions;
mod conflicts;
pub mod fixes;
mod format;
mod imports;
mod leftovers;
pub mod move_file;
pub mod move_symbol;
mod narrowing;
mod old_paths;
mod planner;
pub mod rename;
mod rewrite;
pub mod tidy;
mod unused_imports;
mod workspace_edit;

use std::path::Path;

pub use leftovers::{Leftovers, Mention};
use serde_json::Value;
use workspace_edit::WorkspaceEdit;

use crate::{
    Error, Result,
    edit::Plan,
    gap::Gap,
    session::{Fault, Scope, Session, target::Address},
};

/// One attempt at a refactoring.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub session: &'a Session,
    pub file: &'a Path,
    pub address: Address<'a>,
    /// Go ahead although uses may be missed, or a name is taken.
    pub force: bool,
    pub dry_run: bool,
}

/// What a server came up with.
pub struct Proposal {
    pub scope: Scope,
    pub outcome: Outcome,
}

pub enum Outcome {
    /// With the mentions of the name that the plan does away with.
    Plan(Plan, Option<Leftovers>),
    Actions(Vec<String>),
}

/// Refuses a change to many files that rests on a partial view of them, unless `force` is given.
/// The caller deals with the gaps that are `excused`.
fn require_whole(scope: &Scope, force: bool, excused: fn(&Gap) -> bool) -> Result<()> {
    let advice = match scope.gaps() {
        // Waiting ends that gap, so nothing is gained by going ahead.
        gaps if gaps.contains(&Gap::Indexing) => "",
        gaps if force || gaps.iter().all(|gap| !gap.endangers_edits() || excused(gap)) => {
            return Ok(());
        }
        _ => "To go ahead all the same, pass `force`.",
    };
    Err(may_miss_uses(scope, advice))
}

fn may_miss_uses(scope: &Scope, advice: &str) -> Error {
    let message = format!("No files were changed, as some uses could be missed.\n{scope}{advice}");
    Error::Refused(message.trim_end().into())
}

/// Asks for an edit, and again if it touches files whose positions the server may have counted
/// otherwise.
async fn ask_for_edit<Asked: Future<Output = Result<Value, Fault>>>(
    session: &Session,
    ask: impl Fn() -> Asked,
) -> Result<WorkspaceEdit, Fault> {
    let edit = WorkspaceEdit::read(session, ask().await?).await?;
    if !session.open_odd_files(edit.edited_files().map(Path::to_owned).collect()).await? {
        return Ok(edit);
    }
    WorkspaceEdit::read(session, ask().await?).await
}
