//! What a check found, and its text.

use std::{collections::BTreeMap, fmt::Write};

use serde::Serialize;

use crate::render::{
    clipped, counted, fitted,
    page::Window,
    places::{FileProblem, MAX_MESSAGE_WIDTH, REASON_BYTES, not_converged},
    some_of,
};

/// The problems that a change introduced or fixed, and what was looked at.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct CheckReport {
    /// The problems that were not there before.
    pub introduced: Vec<FileProblem>,
    /// The problems that are gone, where they were.
    pub fixed: Vec<FileProblem>,
    /// Problems in files that could not be checked before the change.
    pub unsure: Vec<FileProblem>,
    /// How many problems were there before, and still are.
    pub existing: usize,
    /// How many changed files were checked.
    pub changed_files: usize,
    /// How many files that name the changed code were checked.
    pub dependent_files: usize,
    /// Whether a build checked the whole project as well.
    pub whole_build: bool,
    /// The files that may have further problems, by reason.
    pub not_converged: BTreeMap<String, Vec<String>>,
    /// What was not checked, and why.
    pub unchecked: Vec<String>,
}

impl CheckReport {
    pub(super) fn skip(&mut self, reason: String) {
        if !self.unchecked.contains(&reason) {
            self.unchecked.push(reason);
        }
    }

    /// The report in about `budget` bytes.
    pub(crate) fn text(&self, budget: Option<usize>) -> String {
        let mut text = String::new();
        if self.changed_files + self.dependent_files > 0 {
            _ = writeln!(text, "check: {} (in {})", self.verdict(), self.coverage());
        } else if self.unchecked.is_empty() {
            text += "check: no dependents were found\n";
        }
        let mut window = Window::new(None, Some(0), budget);
        for (problems, heading) in
            [(&self.introduced, ""), (&self.unsure, "new or old, as there was no earlier check:\n")]
        {
            if !problems.is_empty() {
                let page = FileProblem::page(problems.clone(), &mut window);
                _ = write!(text, "{heading}{}", FileProblem::grouped(&page.items));
                if page.items.len() < page.total {
                    _ = writeln!(
                        text,
                        "… and {} more; lsp diagnostics lists them",
                        page.total - page.items.len()
                    );
                }
            }
        }
        let unchecked = self
            .unchecked
            .iter()
            .map(|reason| format!("unchecked: {}\n", clipped(reason, MAX_MESSAGE_WIDTH)));
        text + &not_converged(self.not_converged.iter())
            + &fitted(unchecked.collect(), REASON_BYTES, "`unchecked` reason")
    }

    fn verdict(&self) -> String {
        let mut verdict = match self.introduced.len() {
            0 if self.not_converged.is_empty()
                && self.unsure.is_empty()
                && self.unchecked.is_empty() =>
            {
                "no new problems".to_owned()
            }
            0 => "nothing new so far".to_owned(),
            count => counted(count, "new problem"),
        };
        if !self.fixed.is_empty() {
            let mut files: Vec<_> = self.fixed.iter().map(|fixed| fixed.path.clone()).collect();
            files.dedup();
            _ = write!(verdict, "; {} fixed in {}", self.fixed.len(), some_of(files.into_iter()));
        }
        if self.existing > 0 {
            _ = write!(verdict, "; {} there before", self.existing);
        }
        verdict
    }

    fn coverage(&self) -> String {
        let build = if self.whole_build { ", and a build of the project" } else { "" };
        format!(
            "{} and {}{build}",
            counted(self.changed_files, "changed file"),
            counted(self.dependent_files, "dependent")
        )
    }
}
