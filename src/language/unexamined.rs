//! What an answer about a name does not cover, and how it says so.

use std::{collections::BTreeSet, path::PathBuf};

use super::{Scope, locations::Location};
use crate::render::{counted, some_of, unreadable_note};

const MAX_SHOWN_LINES: usize = 20;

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
    /// The lines on which the server cannot tell what the name stands for.
    pub(super) unresolved: Vec<(PathBuf, usize)>,
    /// Not every mention was looked up for `unresolved`.
    pub(super) is_sampled: bool,
    /// The uses that the server left out of its answer, and so may leave out of a rename.
    pub recovered: Vec<Location>,
    /// No other file can name the symbol, so none had to be examined.
    pub is_local: bool,
    /// They are open, may lie beyond the server's main project, and are not in its answer.
    pub(super) silent: Vec<PathBuf>,
    /// Every file that could use the symbol by its name, examined or not.
    pub(super) candidates: Vec<PathBuf>,
}

impl Unexamined {
    pub fn is_empty(&self) -> bool {
        self.unreadable == 0 && self.files().next().is_none()
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.over_limit, &self.beyond, &self.through_build, &self.broken].into_iter().flatten()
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
        self.unresolved.extend(other.unresolved);
        self.is_sampled |= other.is_sampled;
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
            let files: BTreeSet<_> = files.iter().collect();
            let names = some_of(files.iter().map(|file| scope.shown(file)));
            scope.notes.push(format!(
                "incomplete: `{name}` is also in {} ({names}) {reason}.",
                counted(files.len(), "file")
            ));
        }
        scope.notes.extend(unreadable_note(self.unreadable));
        scope.notes.extend(self.unresolved_note(name, scope));
    }

    fn unresolved_note(&self, name: &str, scope: &Scope) -> Option<String> {
        let lines = Vec::from_iter(self.unresolved.iter().collect::<BTreeSet<_>>());
        let (shown, more) = lines.split_at(lines.len().min(MAX_SHOWN_LINES));
        let files = shown.chunk_by(|left, right| left.0 == right.0).map(|in_file| {
            let numbers: Vec<_> = in_file.iter().map(|(_, line)| line.to_string()).collect();
            format!("{}:{}", scope.shown(&in_file[0].0), numbers.join(","))
        });
        let places = files.collect::<Vec<_>>().join(" ");
        let rest = if more.is_empty() && !self.is_sampled {
            ""
        } else {
            ", and there may be more; use grep"
        };
        (!lines.is_empty()).then(|| {
            format!("unresolved: the server cannot tell what `{name}` means at {places}{rest}.")
        })
    }
}
