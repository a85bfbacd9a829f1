//! Sorts the problems of a ledger into new, old and fixed.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::PathBuf,
};

use super::{Ledger, ledger::old_text};
use crate::{
    dialect::Hiding,
    problem::{Fingerprint, Problem, unmatched},
};

const NOT_SELF_CONTAINED: &str =
    "the header does not compile on its own, so its own problems say little";

/// A file, or one line of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: PathBuf,
    pub line: Option<usize>,
}

/// Where a ledger stands.
#[derive(Default)]
pub struct Tally {
    /// Caused by the changes, and not shown yet.
    pub new: Vec<(PathBuf, Problem)>,
    /// Caused by the changes, and shown before.
    pub remaining: Vec<(PathBuf, Problem)>,
    pub fixed: Vec<(PathBuf, Problem)>,
    /// Problems that have no baseline to be compared with, by the reason for that.
    pub incomparable: BTreeMap<String, Vec<(PathBuf, Problem)>>,
    /// How many problems the baseline had too.
    pub existing: usize,
    pub changed_files: usize,
    pub dependent_files: usize,
    pub is_built: bool,
    /// The files with old errors that stop the build before it has seen all the code.
    pub blocking: Vec<PathBuf>,
    pub pending: usize,
    /// More files may become pending.
    pub is_spreading: bool,
    /// The files that may have further problems, by reason.
    pub doubts: BTreeMap<String, Vec<PathBuf>>,
    /// What was not checked, by reason.
    pub unchecked: BTreeMap<String, BTreeSet<Place>>,
}

impl Ledger {
    /// With `is_incremental`, it covers only what was found since the previous tally, apart from
    /// the problems that the changes caused.
    pub(super) fn tally(
        &self,
        shown: Option<&HashMap<PathBuf, Vec<Fingerprint>>>,
        is_incremental: bool,
    ) -> Tally {
        let (visibility, mut tally) = (self.visibility(), Tally::default());
        let placed = |file: &PathBuf, problems: Vec<Problem>| {
            Vec::from_iter(problems.into_iter().map(|problem| (file.clone(), problem)))
        };
        let (moved, mut caused) = (self.moved(), BTreeMap::new());
        for (file, record) in &self.records {
            let own = record.caused(visibility, old_text(&self.before, file), &self.renames);
            let own = moved.without_arrived(file, own);
            let is_due = (record.is_fresh || !is_incremental) && !record.awaits_baseline();
            if let Some(found) = record.found.as_ref().filter(|_| is_due && !self.is_pending(file))
            {
                let changed = if is_incremental {
                    self.edited.contains(file)
                } else {
                    self.before.contains_key(file)
                };
                *if changed { &mut tally.changed_files } else { &mut tally.dependent_files } += 1;
                let earlier = record.tallied.as_ref().filter(|_| is_incremental);
                let earlier = earlier.or(record.baseline.as_ref()).unwrap_or(&record.carried);
                let gone = record.gone(earlier, visibility, &self.renames).0;
                tally.fixed.extend(placed(file, moved.without_left(file, gone)));
                match &record.incomparable {
                    Some(reason) if !found.is_empty() => {
                        let list = tally.incomparable.entry(reason.clone()).or_default();
                        list.extend(placed(file, found.clone()));
                    }
                    _ => tally.existing += found.len().saturating_sub(own.len()),
                }
                if let Some(doubt) = &record.doubt {
                    tally.doubts.entry(doubt.clone()).or_default().push(file.clone());
                }
                if self
                    .changed_headers
                    .get(file)
                    .is_some_and(|is_in_body| *is_in_body || !own.is_empty())
                    && record.baseline.iter().flatten().any(Problem::is_error)
                    && found.iter().any(Problem::is_error)
                {
                    tally.doubts.entry(NOT_SELF_CONTAINED.into()).or_default().push(file.clone());
                }
                if visibility.hiding == Hiding::Everything
                    && !visibility.has_new_errors
                    && found.iter().any(Problem::is_error)
                {
                    tally.blocking.push(file.clone());
                }
            }
            caused.extend((!own.is_empty()).then_some((file, own)));
        }
        for (file, error) in &self.syntax_errors {
            caused.entry(file).or_default().push(error.clone());
        }
        for (file, own) in caused {
            let seen = shown.and_then(|shown| shown.get(file)).map_or(&[][..], Vec::as_slice);
            let prints = Vec::from_iter(own.iter().map(Into::into));
            let mut is_new = unmatched(&prints, seen);
            // Its like was shown by another ledger, and went away before this edit caused it again.
            let record = self.records.get(file).filter(|_| !self.syntax_errors.contains_key(file));
            if let Some(record) = record.filter(|_| is_incremental) {
                let known = record.carried.iter().chain(record.tallied.iter().flatten());
                let is_fresh = unmatched(&prints, &Vec::from_iter(known.map(Into::into)));
                is_new.iter_mut().zip(is_fresh).for_each(|(is_new, is_fresh)| *is_new |= is_fresh);
            }
            for (problem, is_new) in own.into_iter().zip(is_new) {
                // What a file had at its last check may be gone by its next.
                let is_outdated = self.is_pending(file) && !self.syntax_errors.contains_key(file);
                match (is_new, is_outdated) {
                    (true, false) => tally.new.push((file.clone(), problem)),
                    (false, false) => tally.remaining.push((file.clone(), problem)),
                    (_, true) => {}
                }
            }
        }
        tally.is_built = !self.built.is_empty();
        (tally.pending, tally.is_spreading) = (self.pending(), self.is_spreading());
        tally.unchecked = self.skipped.clone();
        for (file, failure) in &self.stalled {
            let place = Place { file: file.clone(), line: None };
            tally.unchecked.entry(failure.clone()).or_default().insert(place);
        }
        tally
    }

    /// Makes the next tally start after the one that the client has just been given.
    pub fn close_tally(&mut self, is_awaited: bool) {
        let is_done = |file: &PathBuf| !self.is_pending(file);
        let fresh = self.records.iter().filter(|(_, it)| it.is_fresh && !it.awaits_baseline());
        for file in Vec::from_iter(fresh.map(|(file, _)| file.clone()).filter(is_done)) {
            self.edited.remove(&file);
            if let Some(record) = self.records.get_mut(&file) {
                (record.is_fresh, record.tallied) = (false, record.found.clone());
            }
        }
        self.skipped.clear();
        self.is_awaited = is_awaited;
        if !is_awaited {
            self.edited.clear();
        }
    }
}
