//! What an answer about a name does not cover, and how it says so.

use std::path::PathBuf;

use super::Scope;
use crate::render::{counted, some_of};

/// The files that mention a name and that an answer does not cover.
#[derive(Default)]
pub struct Unexamined {
    /// There were more than the server is given at once.
    pub over_limit: Vec<PathBuf>,
    /// They are not part of the server's project, and cannot be made so.
    pub beyond: Vec<PathBuf>,
    /// They reach the symbol through the declaration files that its package builds.
    pub through_build: Vec<PathBuf>,
    /// They have compile errors, and mentions that the server did not count.
    pub broken: Vec<PathBuf>,
    pub unreadable: usize,
    /// No other file can name the symbol, so none had to be examined.
    pub is_local: bool,
    /// They are open, may lie beyond the server's main project, and are not in its answer.
    pub(super) silent: Vec<PathBuf>,
    /// Every file that could use the symbol by its name, examined or not.
    pub(super) candidates: Vec<PathBuf>,
}

impl Unexamined {
    pub fn is_empty(&self) -> bool {
        let lists = [&self.over_limit, &self.beyond, &self.through_build, &self.broken];
        self.unreadable == 0 && lists.iter().all(|files| files.is_empty())
    }

    pub(super) fn add(&mut self, other: Self) {
        for (files, more) in [
            (&mut self.over_limit, other.over_limit),
            (&mut self.beyond, other.beyond),
            (&mut self.through_build, other.through_build),
            (&mut self.broken, other.broken),
        ] {
            files.extend(more);
            files.sort();
            files.dedup();
        }
        self.unreadable = self.unreadable.max(other.unreadable);
    }

    /// Adds to `scope` what the answer about `name` leaves out.
    pub fn note(&self, name: &str, scope: &mut Scope) {
        let (inside, outside): (Vec<_>, Vec<_>) =
            self.beyond.iter().cloned().partition(|file| file.starts_with(&scope.root));
        let groups = [
            (&self.over_limit, "past the limit of what is examined at once; use grep there"),
            (&inside, "in no project that the server has loaded"),
            (
                &self.through_build,
                "that use it through built .d.ts files, which the server does not follow",
            ),
            (&self.broken, "with compile errors, around which the server misses uses"),
            (&outside, "outside this root, where it may be another symbol"),
        ];
        for (files, reason) in groups.into_iter().filter(|(files, _)| !files.is_empty()) {
            let names = some_of(files.iter().map(|file| scope.shown(file)));
            scope.notes.push(format!(
                "incomplete: `{name}` is also in {} ({names}) {reason}.",
                counted(files.len(), "file")
            ));
        }
        if self.unreadable > 0 {
            scope.notes.push(format!(
                "incomplete: {} could not be read.",
                counted(self.unreadable, "path")
            ));
        }
    }
}
