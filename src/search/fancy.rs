//! Patterns with lookaround or backreferences, which need a backtracking engine.

use fancy_regex::{BytesMode, Expr, Regex, RegexBuilder};
use grep_matcher::Match;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};

use super::Stop;
use crate::{Error, Result};

/// The most that the patterns of one search, or one REGEX, may take.
pub const MAX_PATTERN_BYTES: usize = 1 << 20;
const ANY_TEXT: &str = "(?s-u:.)*";

/// How many steps the search of a text may take. The engine counts one for each place that it
/// tries, so under a fixed limit the simplest pattern would fail in a long text.
pub fn backtrack_limit(text_bytes: usize) -> usize {
    text_bytes.saturating_mul(16).clamp(1_000_000, 200_000_000)
}

/// Refuses a pattern that would take far too much time and memory to compile.
pub fn check_affordable(pattern: &str) -> Result<(), String> {
    fn calls(expr: &Expr) -> usize {
        usize::from(matches!(expr, Expr::SubroutineCall(_)))
            + expr.children_iter().map(calls).sum::<usize>()
    }
    if pattern.len() > MAX_PATTERN_BYTES {
        return Err(format!("it is over the {} MiB limit", MAX_PATTERN_BYTES >> 20));
    }
    // The engine copies a group into each call of it, 19 levels deep.
    match Expr::parse_tree(pattern).is_ok_and(|tree| calls(&tree.expr) > 1) {
        true => Err(r"only one call of a group, such as `\g<1>`, is supported".into()),
        false => Ok(()),
    }
}

#[derive(Clone)]
pub struct Fancy {
    /// One for each pattern, whose groups count from 1, with the limit for a short text.
    regexes: Vec<Regex>,
    multiline: bool,
    crlf: bool,
    /// Finds, in linear time, the lines that are worth backtracking over.
    pub line_finder: Option<RegexMatcher>,
    pub stop: Stop,
}

fn compile(pattern: &str, multiline: bool, crlf: bool, limit: usize) -> fancy_regex::Result<Regex> {
    RegexBuilder::new(pattern)
        .bytes_mode(BytesMode::UnicodeBytes)
        .multi_line(true)
        .crlf(crlf)
        .dot_matches_new_line(multiline)
        .backtrack_limit(limit)
        .build()
}

impl Fancy {
    /// Also gives an outline: a plain regex that matches wherever one of the `patterns` does.
    pub fn new(patterns: &[String], multiline: bool, crlf: bool) -> Result<(Self, String), String> {
        let (mut regexes, mut outlines) = (Vec::new(), Vec::new());
        for pattern in patterns {
            check_affordable(pattern)?;
            let regex = compile(pattern, multiline, crlf, backtrack_limit(0));
            regexes.push(regex.map_err(|error| error.to_string())?);
            let tree = Expr::parse_tree(pattern).map_err(|error| error.to_string())?;
            outlines.push(outline(&tree.expr).unwrap_or_default());
        }
        let outline = outlines.join("|");
        let line_finder =
            match RegexMatcherBuilder::new().line_terminator(Some(b'\n')).build(&outline) {
                _ if multiline => None,
                Err(error) if matches!(error.kind(), grep_regex::ErrorKind::NotAllowed(_)) => {
                    return Err("a line end matches only with `multiline` (-U)".into());
                }
                built => built.ok(),
            };
        Ok((Self { regexes, multiline, crlf, line_finder, stop: Stop::default() }, outline))
    }

    /// The leftmost match of any pattern.
    pub fn find_at(&self, haystack: &[u8], at: usize) -> Result<Option<Match>> {
        self.regexes.iter().try_fold(None, |first, regex| {
            let found = self.find_one(regex, haystack, at)?;
            Ok([first, found].into_iter().flatten().min_by_key(Match::start))
        })
    }

    fn find_one(&self, regex: &Regex, haystack: &[u8], at: usize) -> Result<Option<Match>> {
        if self.stop.is_due() {
            return Err(Error::failed("the search ran out of time"));
        }
        let find = |regex: &Regex| {
            let found = regex.find_from_pos(haystack, at)?;
            Ok(found.map(|found| Match::new(found.start(), found.end())))
        };
        let limit = backtrack_limit(haystack.len().saturating_sub(at));
        match find(regex) {
            Err(_) if limit > backtrack_limit(0) => {
                compile(regex.as_str(), self.multiline, self.crlf, limit)
                    .and_then(|patient| find(&patient))
            }
            found => found,
        }
        .map_err(|error| {
            Error::Failed(format!(
                "the pattern hit the backtracking limit ({error}). Simplify it, or do without \
                 lookaround and backreferences"
            ))
        })
    }
}

/// `None` for a construct whose effect on the rest of the pattern is not known.
fn outline(expr: &Expr) -> Option<String> {
    let all = |parts: &[Expr]| parts.iter().map(outline).collect::<Option<Vec<_>>>();
    let group = |ignore_case: bool, inner: &str| {
        format!("(?{}:{inner})", if ignore_case { "i" } else { "" })
    };
    Some(match expr {
        Expr::Empty | Expr::Assertion(_) | Expr::LookAround(..) | Expr::KeepOut => String::new(),
        Expr::Any { .. } | Expr::Backref { .. } => ANY_TEXT.into(),
        Expr::Literal { val, casei } => group(*casei, &regex_syntax::escape(val)),
        Expr::Delegate { inner, casei } => group(*casei, inner),
        Expr::Concat(parts) => all(parts)?.concat(),
        Expr::Alt(parts) => group(false, &all(parts)?.join("|")),
        Expr::Group(inner) => outline(inner)?,
        Expr::AtomicGroup(inner) => outline(inner)?,
        Expr::Repeat { child, lo, .. } => {
            group(false, &outline(child)?) + if *lo == 0 { "*" } else { "+" }
        }
        _ => return None,
    })
}
