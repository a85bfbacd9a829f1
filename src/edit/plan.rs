//! What a batch is to do, and which files it leaves out.

use std::{path::PathBuf, sync::Arc};

use bifrost_actors::journal::Token;
use serde::Serialize;

use super::{Change, UNBUDGETED_BYTES};
use crate::render::{fitted, shortened};

/// Ends a failure whose last lines are left out.
const CUT: &str = "\n…\n";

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
    /// The retry token that applying the plan spends.
    pub token: Option<Arc<Token>>,
    /// The old and new name of a renamed symbol, which old problems may quote.
    pub renamed: Option<(String, String)>,
    /// The edits within files only follow a move or change their layout, so they break no other.
    pub keeps_meaning: bool,
    /// Only the type checker can tell whether it is whole, so it is tried in memory first.
    pub needs_trial: bool,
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

/// A paragraph per failure. If they do not all fit, each gets a share of the room, and at least its
/// first sentence, which has the current tag of a file whose tag was wrong.
pub fn list_failures(failures: &[Failure], budget: Option<usize>) -> String {
    let budget = budget.unwrap_or(UNBUDGETED_BYTES);
    let paragraph = |failure: &Failure| format!("FAILED {}: {}\n", failure.path, failure.reason);
    let mut paragraphs: Vec<_> = failures.iter().map(paragraph).collect();
    let gist = |failure: &Failure| {
        let line = failure.reason.lines().next().unwrap_or_default();
        let sentence = line.split(". ").next().unwrap_or(line);
        format!("FAILED {}: {}\n", failure.path, shortened(sentence, budget / 4))
    };
    let gists: Vec<_> = failures.iter().map(gist).collect();
    let Some(mut spare) = budget.checked_sub(gists.iter().map(String::len).sum()) else {
        return fitted(gists, budget, "failure");
    };
    // The shortest come first, so that what they do not need goes to the others.
    let mut shares: Vec<_> = paragraphs.iter_mut().zip(gists).collect();
    shares.sort_by_key(|(paragraph, gist)| paragraph.len().saturating_sub(gist.len()));
    for (others, (paragraph, gist)) in (0..shares.len()).rev().zip(shares) {
        let room = gist.len() + spare / (others + 1);
        if paragraph.len() > room {
            let lines = &paragraph[..paragraph.floor_char_boundary(room.saturating_sub(CUT.len()))];
            *paragraph =
                lines.rfind('\n').map_or(gist.clone(), |end| format!("{}{CUT}", &lines[..end]));
        }
        spare -= paragraph.len().saturating_sub(gist.len());
    }
    paragraphs.concat()
}
