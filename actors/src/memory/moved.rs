//! The problems that went from one changed file to another, with their code. They are neither fixed
//! nor new.

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
};

use super::{Ledger, ledger::old_text};
use crate::problem::{Problem, line_hashes, partition};

/// Among more changed files, no further baseline is asked for.
const MAX_SOURCES: usize = 200;

#[derive(Default)]
pub struct Moved {
    arrived: BTreeMap<PathBuf, Vec<Problem>>,
    left: BTreeMap<PathBuf, Vec<Problem>>,
}

impl Moved {
    /// The `new` problems of `file` that did not come from another.
    pub fn without_arrived(&self, file: &Path, new: Vec<Problem>) -> Vec<Problem> {
        self.arrived.get(file).map(|arrived| partition(&new, arrived).1).unwrap_or(new)
    }

    /// The problems `gone` from `file` that did not go to another.
    pub fn without_left(&self, file: &Path, gone: Vec<Problem>) -> Vec<Problem> {
        self.left.get(file).map(|left| partition(&gone, left).1).unwrap_or(gone)
    }
}

impl Ledger {
    pub(super) fn moved(&self) -> Moved {
        let (mut new, mut gone, mut moved) = (Vec::new(), Vec::new(), Moved::default());
        for file in self.before.keys() {
            let Some(record) = self.records.get(file) else { continue };
            let Some((found, baseline)) = record.found.as_ref().zip(record.baseline.as_ref())
            else {
                continue;
            };
            // What the client caused stays its own, wherever it goes.
            let old = partition(baseline, &record.carried).1;
            new.extend(partition(found, baseline).1.into_iter().map(|it| (file, it)));
            gone.extend(partition(&old, found).1.into_iter().map(|it| (file, it)));
        }
        let mut sources = BTreeMap::<_, Vec<_>>::new();
        gone.into_iter()
            .for_each(|it| sources.entry(it.1.wording_and_line()).or_default().push(it));
        for (file, problem) in new {
            let source = sources.get_mut(&problem.wording_and_line()).and_then(Vec::pop);
            if let Some((source, same)) = source {
                moved.left.entry(source.clone()).or_default().push(same);
                moved.arrived.entry(file.clone()).or_default().push(problem);
            }
        }
        moved
    }

    /// Asks for the baseline of each changed file that had a line which is new to the changed `file`,
    /// and has a problem there.
    pub(super) fn look_for_sources(&mut self, file: &Path) {
        let found = self.records.get(file).and_then(|record| record.found.as_deref());
        let mut lines = HashSet::<_>::from_iter(found.into_iter().flatten().map(|it| it.line_hash));
        let Some(own) = old_text(&self.before, file) else { return };
        if lines.is_empty() || !(2..=MAX_SOURCES).contains(&self.before.len()) {
            return;
        }
        line_hashes(own).for_each(|line| _ = lines.remove(&line));
        for (other, text) in self.before.iter().filter(|_| !lines.is_empty()) {
            if text.as_ref().is_some_and(|text| line_hashes(text).any(|it| lines.contains(&it))) {
                self.records.entry(other.clone()).or_default().may_be_source = true;
            }
        }
    }
}
