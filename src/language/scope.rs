//! The first lines of a result: who answered, and what the answer may lack.

use std::{fmt, path::PathBuf};

use bifrost_actors::backend::{Gap, View};
use serde::Serialize;

use crate::{
    Call, paths,
    render::{clipped, printable},
    trust,
};

/// Which server answered, and what its answer may lack.
#[derive(Clone, Debug, Serialize)]
pub struct Scope {
    /// The language family.
    pub family: String,
    /// The server's root.
    pub root: PathBuf,
    /// What is missing and what to do, each led by a marker such as `incomplete`.
    pub notes: Vec<String>,
    /// Where the caller's relative paths start.
    #[serde(skip)]
    base: PathBuf,
}

impl Scope {
    /// The scope of the answers that `view` has had so far.
    pub(crate) fn of(call: &Call, view: &View) -> Self {
        let launch = view.backend().launch();
        let root = &launch.key.root;
        let gaps = view.gaps().into_iter().map(|gap| note_of(gap, &launch.server));
        let untrusted = launch.withheld.iter().map(|withheld| {
            format!("untrusted: {withheld}. For full results run `{}`.", trust::command(root))
        });
        let warnings = call
            .bifrost
            .families()
            .into_iter()
            .flat_map(|families| &families.config.warnings)
            .map(|warning| format!("warning: {warning}"));
        Self {
            family: launch.key.family.clone(),
            root: root.clone(),
            base: call.dir.clone(),
            notes: gaps.chain(untrusted).chain(warnings).collect(),
        }
    }

    /// A form of `path` that the caller can pass back.
    pub(crate) fn shown(&self, path: &std::path::Path) -> String {
        paths::shown(&self.base, path)
    }

    /// Whether the answer is known or suspected to be partial.
    pub fn is_incomplete(&self) -> bool {
        let markers = ["incomplete", "may be incomplete", "still indexing", "unresolved"];
        self.notes.iter().any(|note| markers.iter().any(|marker| note.starts_with(marker)))
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "[{} @ {}]", self.family, printable(&self.root.to_string_lossy()))?;
        self.notes.iter().try_for_each(|note| writeln!(formatter, "{}", printable(note)))
    }
}

fn note_of(gap: Gap, server: &str) -> String {
    match gap {
        Gap::StillIndexing => {
            "still indexing, so this is incomplete. The server keeps warming; ask again.".into()
        }
        Gap::Complaint(complaint) => {
            format!("incomplete: {server} reports: {}", clipped(&complaint, 600))
        }
        Gap::Unwatched(folder) => format!(
            "incomplete: {} is past the limit of what is watched, so changes to files that were \
             not asked about may be missed.",
            folder.display()
        ),
        Gap::Lagging => {
            format!("may be incomplete: {server} has not shown that it read the latest change.")
        }
        Gap::Unconfirmed => format!(
            "may be incomplete: {server} has just started and gives no sign of when it has \
             finished indexing."
        ),
    }
}
