//! Problems in code, and how two checks of one file are compared.

use std::{
    collections::{BTreeMap, HashMap},
    hash::{DefaultHasher, Hash, Hasher},
    path::PathBuf,
    sync::Arc,
};

use lsp_types::Range;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::text::{Point, Text, Units};

/// How bad a problem is. Hints are not problems.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Info,
}

/// One problem in one file.
#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    #[serde(flatten)]
    pub point: Point,
    pub severity: Severity,
    pub code: Option<String>,
    pub message: String,
    /// The linter that found it, unless the type checker did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub linter: Option<String>,
    /// The diagnostic in the protocol's form, which a request for code actions must quote.
    #[serde(skip)]
    pub diagnostic: Option<Arc<Value>>,
    /// Tells repeats of one problem apart, without depending on where they are.
    #[serde(skip)]
    pub(crate) line_hash: u64,
}

impl Problem {
    /// Reads a protocol diagnostic leniently: a problem in an odd shape is still a problem.
    pub(crate) fn from_diagnostic(diagnostic: &Value, text: &Text, units: Units) -> Option<Self> {
        let severity = match diagnostic["severity"].as_u64() {
            Some(2) => Severity::Warning,
            Some(3) => Severity::Info,
            Some(4) => return None,
            _ => Severity::Error,
        };
        let range = Range::deserialize(&diagnostic["range"]).unwrap_or_default();
        let point = text.point(text.offset_of_position(range.start, units));
        let message = &diagnostic["message"];
        let code = &diagnostic["code"];
        Some(Self {
            point,
            severity,
            code: code
                .as_str()
                .map(str::to_owned)
                .or_else(|| code.as_number().map(ToString::to_string)),
            message: message.as_str().or(message["value"].as_str()).unwrap_or_default().to_owned(),
            diagnostic: Some(Arc::new(diagnostic.clone())),
            linter: None,
            line_hash: hash(text.line(point.line).map(str::trim)),
        })
    }

    /// The place at `offset` where `text` stops parsing.
    pub fn of_syntax(text: &Text, offset: usize) -> Self {
        let point = text.point(text.as_str().floor_char_boundary(offset));
        Self {
            point,
            severity: Severity::Error,
            code: Some("syntax".into()),
            message: "The file no longer parses from here.".into(),
            diagnostic: None,
            linter: None,
            line_hash: hash(text.line(point.line).map(str::trim)),
        }
    }

    /// Whether `text` has the line that the problem is on, at any place.
    pub(crate) fn is_on_a_line_of(&self, text: &Text) -> bool {
        line_hashes(text).any(|line| line == self.line_hash)
    }

    /// What identifies the problem in any file.
    pub(crate) fn wording_and_line(&self) -> (u64, u64) {
        (self.fingerprint().identity, self.line_hash)
    }

    /// Whether its severity is the highest.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// What identifies the problem wherever it moves.
    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint {
            identity: hash((self.severity, &self.code, &self.message)),
            line: self.line_hash,
            spot: self
                .code
                .as_ref()
                .map(|code| hash((self.severity, code, self.line_hash, self.point.column))),
        }
    }
}

/// What the problems on each line of `text` have for their `line_hash`.
pub(crate) fn line_hashes(text: &Text) -> impl Iterator<Item = u64> {
    text.as_str().lines().map(|line| hash(Some(line.trim())))
}

pub(crate) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// What a check found, by file. A build can add files that were not asked about.
pub type Findings = BTreeMap<PathBuf, FileFindings>;

/// What a check found in one file.
#[derive(Clone, Debug, Default)]
pub struct FileFindings {
    /// From the language server.
    pub analysis: Vec<Problem>,
    /// From a build of the project, where the server has one and it ran.
    pub build: Option<Vec<Problem>>,
    /// Why these may not be all the problems. `None` means that they are confirmed.
    pub doubt: Option<String>,
    /// It has problems and is in no build, so the compiler does not report them.
    pub is_stray: bool,
}

impl FileFindings {
    /// Nothing found, and why that proves nothing.
    pub(crate) fn doubted(reason: impl Into<String>) -> Self {
        Self { doubt: Some(reason.into()), ..Self::default() }
    }

    /// The problems from both sources in file order, without those that both report.
    pub fn merged(&self) -> Vec<Problem> {
        let build = self.build.as_deref().unwrap_or_default();
        let is_repeat = |problem: &Problem| {
            build.iter().any(|built| {
                built.point.line == problem.point.line && built.severity == problem.severity
            })
        };
        let analysis = self.analysis.iter().filter(|problem| !is_repeat(problem));
        let mut problems: Vec<_> = analysis.chain(build).cloned().collect();
        problems.sort_by_key(|problem| (problem.point, problem.severity));
        problems
    }
}

/// A problem without its position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fingerprint {
    identity: u64,
    line: u64,
    /// Its code, with its column and the text of its line.
    spot: Option<u64>,
}

impl From<&Problem> for Fingerprint {
    fn from(problem: &Problem) -> Self {
        problem.fingerprint()
    }
}

/// Those of `these` that have a counterpart in `those`.
pub(crate) fn matched(these: &[Fingerprint], those: &[Fingerprint]) -> Vec<Fingerprint> {
    let flagged = these.iter().zip(unmatched(these, those));
    flagged.filter(|(_, is_alone)| !is_alone).map(|(this, _)| *this).collect()
}

/// Those of `these` that have a counterpart in `those`, and the others.
pub(crate) fn partition(these: &[Problem], those: &[Problem]) -> (Vec<Problem>, Vec<Problem>) {
    let prints = |problems: &[Problem]| Vec::from_iter(problems.iter().map(Problem::fingerprint));
    let mut is_alone = unmatched(&prints(these), &prints(those)).into_iter();
    these.iter().cloned().partition(|_| is_alone.next() == Some(false))
}

/// For each of `these`, whether it has no counterpart in `those`. Repeats are counted, and the
/// ones on unchanged lines are paired first. One code at one spot is one problem in any wording,
/// as servers list the members of a union in the order that they happened to meet them.
pub fn unmatched(these: &[Fingerprint], those: &[Fingerprint]) -> Vec<bool> {
    let keys: [fn(&Fingerprint) -> Option<u64>; 3] =
        [|it| Some(hash((it.identity, it.line))), |it| it.spot, |it| Some(it.identity)];
    let (mut alone, mut left) = (vec![true; these.len()], those.to_vec());
    for key in keys {
        let mut by_key = HashMap::<_, Vec<_>>::new();
        left.into_iter().for_each(|that| by_key.entry(key(&that)).or_default().push(that));
        for (this, alone) in these.iter().zip(&mut alone).filter(|(_, alone)| **alone) {
            *alone = key(this).and_then(|own| by_key.get_mut(&Some(own))?.pop()).is_none();
        }
        left = by_key.into_values().flatten().collect();
    }
    alone
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_repeat_on_a_new_line_is_the_new_one() {
        let print = |identity, line| Fingerprint { identity, line, spot: None };
        assert_eq!(unmatched(&[print(1, 8), print(1, 7)], &[print(1, 7)]), [true, false]);
        assert_eq!(unmatched(&[print(1, 8), print(2, 7)], &[print(1, 7)]), [false, true]);
    }

    #[test]
    fn a_reworded_problem_is_the_same_only_at_its_own_spot() {
        let print = |identity, spot| Fingerprint { identity, line: 7, spot: Some(spot) };
        assert_eq!(
            unmatched(&[print(2, 5), print(3, 4), print(4, 4)], &[print(1, 4)]),
            [true, false, true]
        );
    }
}
