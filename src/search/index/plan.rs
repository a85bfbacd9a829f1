//! What a file must hold for a regex to match in it.

use regex_syntax::hir::{Class, Hir, HirKind, Look};

use super::grams::{self, EDGE, Symbol};

/// The most strings that are followed at once.
const MAX_STRINGS: usize = 32;
const MAX_CLASS: u32 = 12;
/// Parts of a pattern past this many steps are taken to match anything.
const MAX_STEPS: usize = 50_000;

/// A condition on a file's hashes. It may pass files that do not match, never the reverse.
#[derive(Debug, PartialEq)]
pub enum Plan {
    Anything,
    Hashes(Vec<u32>),
    All(Vec<Plan>),
    Any(Vec<Plan>),
}

impl Plan {
    pub fn of(pattern: &str) -> Self {
        let parsed = regex_syntax::ParserBuilder::new().utf8(false).build().parse(pattern);
        parsed.map_or(Self::Anything, |hir| Planner::new(&mut { MAX_STEPS }).finish(&hir))
    }

    fn any(mut plans: Vec<Self>) -> Self {
        match plans.len() {
            _ if plans.contains(&Self::Anything) => Self::Anything,
            1 => plans.remove(0),
            _ => Self::Any(plans),
        }
    }
}

type Strings = Vec<Vec<Symbol>>;

/// Reads a pattern from left to right.
struct Planner<'a> {
    required: Vec<Plan>,
    /// The text matched so far ends with one of these.
    open: Strings,
    steps: &'a mut usize,
}

impl<'a> Planner<'a> {
    fn new(steps: &'a mut usize) -> Self {
        Self { required: Vec::new(), open: vec![Vec::new()], steps }
    }

    fn finish(mut self, hir: &Hir) -> Plan {
        self.read(hir);
        self.close();
        if self.required.is_empty() { Plan::Anything } else { Plan::All(self.required) }
    }

    fn read(&mut self, hir: &Hir) {
        if *self.steps == 0 {
            return self.close();
        }
        *self.steps -= 1;
        match hir.kind() {
            HirKind::Capture(capture) => self.read(&capture.sub),
            HirKind::Concat(parts) => parts.iter().for_each(|part| self.read(part)),
            HirKind::Repetition(repetition) if repetition.min > 0 => {
                let times = repetition.min.min(4);
                (0..times).for_each(|_| self.read(&repetition.sub));
                if repetition.max != Some(times) {
                    self.close();
                    self.read(&repetition.sub);
                }
            }
            kind => match (exact(hir), kind) {
                (Some(strings), _) => self.append(&strings),
                (None, HirKind::Alternation(branches)) => {
                    let plan = |branch| {
                        Planner { open: self.open.clone(), ..Planner::new(self.steps) }
                            .finish(branch)
                    };
                    let plan = Plan::any(branches.iter().map(plan).collect());
                    self.require(plan);
                    self.close();
                }
                (None, _) => self.close(),
            },
        }
    }

    fn append(&mut self, strings: &Strings) {
        if self.open.len() * strings.len() > MAX_STRINGS {
            // The last three symbols carry over, so that no run of four is lost at the join.
            let tails = distinct(
                self.open.iter().map(|text| text[text.len().saturating_sub(3)..].to_vec()),
            );
            self.close();
            if tails.len() * strings.len() <= MAX_STRINGS {
                self.open = tails;
            }
        }
        if let [only] = &strings[..] {
            self.open.iter_mut().for_each(|text| text.extend(only));
        } else {
            self.open = product(&self.open, strings);
        }
    }

    /// Requires the open strings, and starts afresh.
    fn close(&mut self) {
        let open = std::mem::replace(&mut self.open, vec![Vec::new()]);
        let plan = |hashes: Vec<u32>| {
            if hashes.is_empty() { Plan::Anything } else { Plan::Hashes(hashes) }
        };
        self.require(Plan::any(open.iter().map(|text| plan(grams::required(text))).collect()));
    }

    fn require(&mut self, plan: Plan) {
        self.required.extend(Some(plan).filter(|plan| *plan != Plan::Anything));
    }
}

/// Every string that `hir` matches, if they are few.
fn exact(hir: &Hir) -> Option<Strings> {
    let folded = |bytes: &[u8]| {
        bytes.iter().map(|byte| Symbol::from(byte.to_ascii_lowercase())).collect::<Vec<_>>()
    };
    let few = |strings: Strings| (strings.len() <= MAX_STRINGS).then_some(strings);
    match hir.kind() {
        HirKind::Empty | HirKind::Look(Look::WordAsciiNegate | Look::WordUnicodeNegate) => {
            Some(vec![Vec::new()])
        }
        HirKind::Look(_) => Some(vec![vec![EDGE]]),
        HirKind::Literal(literal) => Some(vec![folded(&literal.0)]),
        HirKind::Class(Class::Unicode(class)) => {
            let size: u32 = class.iter().map(|range| range.len() as u32).sum();
            let letters = class.iter().flat_map(|range| range.start()..=range.end());
            (size <= MAX_CLASS)
                .then(|| distinct(letters.map(|letter| folded(letter.to_string().as_bytes()))))
        }
        HirKind::Class(Class::Bytes(class)) => {
            let bytes = class.iter().flat_map(|range| range.start()..=range.end());
            few(distinct(bytes.map(|byte| folded(&[byte]))))
        }
        HirKind::Capture(capture) => exact(&capture.sub),
        HirKind::Repetition(repetition) if (repetition.min, repetition.max) == (0, Some(1)) => {
            few([exact(&repetition.sub)?, vec![Vec::new()]].concat())
        }
        HirKind::Repetition(_) => None,
        HirKind::Concat(parts) => parts
            .iter()
            .try_fold(vec![Vec::new()], |strings, part| few(product(&strings, &exact(part)?))),
        HirKind::Alternation(branches) => branches
            .iter()
            .try_fold(Vec::new(), |strings, branch| few([strings, exact(branch)?].concat())),
    }
}

fn product(starts: &Strings, ends: &Strings) -> Strings {
    distinct(starts.iter().flat_map(|start| ends.iter().map(move |end| [&start[..], end].concat())))
}

fn distinct(strings: impl Iterator<Item = Vec<Symbol>>) -> Strings {
    let mut strings: Strings = strings.collect();
    strings.sort_unstable();
    strings.dedup();
    strings
}
