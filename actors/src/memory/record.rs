//! One file's problems, in the baseline and now.

use crate::{
    dialect::Hiding,
    problem::{FileFindings, Problem, partition},
    text::Text,
};

#[derive(Default)]
pub struct Record {
    pub baseline: Option<Vec<Problem>>,
    /// No build held the file in the baseline, so the compiler did not report its problems.
    pub was_stray: bool,
    /// The same for `found`.
    pub is_stray: bool,
    /// The problems that the client caused before the baseline last moved up.
    pub carried: Vec<Problem>,
    /// The problems that were not the client's, and that its edits have made go away.
    pub retired: Vec<Problem>,
    /// The problems at the latest check.
    pub found: Option<Vec<Problem>>,
    /// What `found` was at the latest tally.
    pub tallied: Option<Vec<Problem>>,
    /// Why `found` may not be all.
    pub doubt: Option<String>,
    /// Why there will be no baseline.
    pub incomparable: Option<String>,
    /// It was checked since the latest tally.
    pub is_fresh: bool,
    /// Another file's problem may have come from this one.
    pub may_be_source: bool,
}

/// What compile errors keep out of sight, in a whole ledger.
#[derive(Clone, Copy)]
pub struct Visibility {
    pub hiding: Hiding,
    pub had_errors: bool,
    pub has_errors: bool,
    pub has_new_errors: bool,
}

impl Visibility {
    /// Whether `problem`, which is no longer reported, may be there still.
    pub fn may_hide(self, problem: &Problem) -> bool {
        match self.hiding {
            Hiding::Nothing => false,
            _ if !problem.is_error() => self.has_errors,
            hiding => hiding == Hiding::Everything && self.has_new_errors,
        }
    }
}

impl Record {
    pub fn take_baseline(&mut self, found: FileFindings) {
        self.was_stray = found.is_stray;
        self.baseline = Some(found.build.unwrap_or(found.analysis));
    }

    /// Whether it has problems that cannot be called new or old yet.
    pub fn awaits_baseline(&self) -> bool {
        self.baseline.is_none()
            && self.incomparable.is_none()
            && self.found.as_ref().is_some_and(|found| !found.is_empty() || self.may_be_source)
    }

    /// The problems that the client caused and has not fixed. `old_text` is given if the file
    /// itself has changed.
    pub fn caused(
        &self,
        visibility: Visibility,
        old_text: Option<&Text>,
        renames: &[(String, String)],
    ) -> Vec<Problem> {
        let Some(found) = &self.found else { return self.carried.clone() };
        let Some(baseline) = &self.baseline else { return partition(found, &self.carried).0 };
        let baseline = if self.was_stray && !self.is_stray { &[][..] } else { baseline };
        let (old, mut new) = partition(found, &renamed(baseline, found, renames));
        // The warnings that come out once the errors are fixed were there all along.
        if visibility.hiding != Hiding::Nothing && visibility.had_errors {
            let is_on_a_new_line =
                |problem: &Problem| old_text.is_some_and(|text| !problem.is_on_a_line_of(text));
            new.retain(|problem| problem.is_error() || is_on_a_new_line(problem));
        }
        new.extend(partition(&old, &renamed(&self.carried, found, renames)).0);
        new.sort_by_key(|problem| (problem.point, problem.severity));
        new
    }

    /// The problems of `earlier` that are no longer reported: those fixed, and those that may only
    /// be hidden.
    pub fn gone(
        &self,
        earlier: &[Problem],
        visibility: Visibility,
        renames: &[(String, String)],
    ) -> (Vec<Problem>, Vec<Problem>) {
        let Some(found) = &self.found else { return Default::default() };
        let gone = partition(&renamed(earlier, found, renames), found).1;
        gone.into_iter().partition(|problem| self.doubt.is_none() && !visibility.may_hide(problem))
    }
}

/// `earlier`, with messages that quote each renamed symbol by its new name. One that `found`
/// repeats word for word is about something else of that name.
fn renamed(earlier: &[Problem], found: &[Problem], renames: &[(String, String)]) -> Vec<Problem> {
    let mut earlier = earlier.to_vec();
    for (old, new) in renames {
        let is_repeated = |problem: &Problem| found.iter().any(|it| it.message == problem.message);
        for problem in earlier.iter_mut().filter(|problem| !is_repeated(problem)) {
            let is_outside = |letter: char| !letter.is_alphanumeric() && letter != '_';
            let rename = |piece: &str| match piece.strip_prefix(old.as_str()) {
                Some(rest) if rest.chars().all(is_outside) => format!("{new}{rest}"),
                _ => piece.to_owned(),
            };
            problem.message = problem.message.split_inclusive(is_outside).map(rename).collect();
        }
    }
    earlier
}
