//! What a batch is to do, and which files it leaves out.

use std::path::PathBuf;

use serde::Serialize;

use super::{Change, UNBUDGETED_BYTES};
use crate::render::fitted;

/// Changes that are applied together.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// One per file, each with its links resolved.
    pub changes: Vec<Change>,
    /// The files that are left out, for the result to name.
    pub failures: Vec<Failure>,
    pub warnings: Vec<String>,
    /// The id of the batch that this one reverses.
    pub undoes: Option<String>,
    /// Folders to remove afterwards, where they are empty.
    pub spent_folders: Vec<PathBuf>,
    /// The old and new name of a renamed symbol, which old problems may quote.
    pub renamed: Option<(String, String)>,
    /// The edits within files only follow a move or change their layout, so they break no other.
    pub keeps_meaning: bool,
}

/// A file that was not changed, and why.
#[derive(Clone, Debug, Serialize)]
pub struct Failure {
    /// The file.
    pub path: String,
    /// What is wrong and what to send instead, a problem a line.
    pub reason: String,
    /// Whether it fails only because it shares a register with a file that does.
    pub dependent: bool,
}

/// A paragraph per failure. If they do not all fit, each is cut to its first line.
pub fn list_failures(failures: &[Failure], budget: Option<usize>) -> String {
    let budget = budget.unwrap_or(UNBUDGETED_BYTES);
    let listed = |reason: fn(&str) -> &str| -> Vec<String> {
        let line =
            |failure: &Failure| format!("FAILED {}: {}\n", failure.path, reason(&failure.reason));
        failures.iter().map(line).collect()
    };
    let whole = listed(|reason| reason).concat();
    if whole.len() <= budget {
        return whole;
    }
    fitted(
        listed(|reason| {
            reason.split(['\n']).next().and_then(|line| line.split(". ").next()).unwrap_or(reason)
        }),
        budget,
        "failure",
    )
}
