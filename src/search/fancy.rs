//! Patterns with lookaround or backreferences, which need a backtracking engine.

use fancy_regex::{BytesMode, Expr, Regex, RegexBuilder};
use grep_matcher::Match;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};

use super::Stop;
use crate::{Error, Result};

const ANY_TEXT: &str = "(?s-u:.)*";

/// How many steps the search of a text may take. The engine counts one for each place that it
/// tries, so under a fixed limit the simplest pattern would fail in a long text.
pub fn backtrack_limit(text_bytes: usize) -> usize {
    text_bytes.saturating_mul(16).clamp(1_000_000, 200_000_000)
}

#[derive(Clone)]
pub struct Fancy {
    /// With the limit for a short text.
    regex: Regex,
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
    /// Also gives the pattern's outline: a plain regex that matches wherever the pattern does.
    pub fn new(pattern: &str, multiline: bool, crlf: bool) -> Result<(Self, String), String> {
        let regex = compile(pattern, multiline, crlf, backtrack_limit(0))
            .map_err(|error| error.to_string())?;
        let tree = Expr::parse_tree(pattern).map_err(|error| error.to_string())?;
        let outline = outline(&tree.expr).unwrap_or_default();
        let line_finder =
            match RegexMatcherBuilder::new().line_terminator(Some(b'\n')).build(&outline) {
                _ if multiline => None,
                Err(error) if matches!(error.kind(), grep_regex::ErrorKind::NotAllowed(_)) => {
                    return Err("a line end matches only with `multiline` (-U)".into());
                }
                built => built.ok(),
            };
        Ok((Self { regex, multiline, crlf, line_finder, stop: Stop::default() }, outline))
    }

    pub fn find_at(&self, haystack: &[u8], at: usize) -> Result<Option<Match>> {
        if self.stop.is_due() {
            return Err(Error::failed("the search ran out of time"));
        }
        let find = |regex: &Regex| {
            let found = regex.find_from_pos(haystack, at)?;
            Ok(found.map(|found| Match::new(found.start(), found.end())))
        };
        let limit = backtrack_limit(haystack.len().saturating_sub(at));
        match find(&self.regex) {
            Err(_) if limit > backtrack_limit(0) => {
                compile(self.regex.as_str(), self.multiline, self.crlf, limit)
                    .and_then(|patient| find(&patient))
            }
            found => found,
        }
        .map_err(|error| {
            Error::Failed(format!(
                "the pattern hit the backtracking limit ({error}). Simplify it, or do without lookaround and backreferences"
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
