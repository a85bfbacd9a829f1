//! Patterns with lookaround or backreferences, which need a backtracking engine.

use fancy_regex::{BytesMode, Expr, Regex, RegexBuilder};
use grep_matcher::Match;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};

use super::Stop;
use crate::{Error, Result};

const ANY_TEXT: &str = "(?s-u:.)*";

#[derive(Clone)]
pub struct Fancy {
    regex: Regex,
    /// Finds, in linear time, the lines that are worth backtracking over.
    pub line_finder: Option<RegexMatcher>,
    pub stop: Stop,
}

impl Fancy {
    /// Also gives the pattern's outline: a plain regex that matches wherever the pattern does.
    pub fn new(pattern: &str, multiline: bool, crlf: bool) -> Result<(Self, String), String> {
        let regex = RegexBuilder::new(pattern)
            .bytes_mode(BytesMode::UnicodeBytes)
            .multi_line(true)
            .crlf(crlf)
            .dot_matches_new_line(multiline)
            .build()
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
        Ok((Self { regex, line_finder, stop: Stop::default() }, outline))
    }

    pub fn find_at(&self, haystack: &[u8], at: usize) -> Result<Option<Match>> {
        if self.stop.is_due() {
            return Err(Error::failed("the search ran out of time"));
        }
        match self.regex.find_from_pos(haystack, at) {
            Ok(found) => Ok(found.map(|found| Match::new(found.start(), found.end()))),
            Err(error) => Err(Error::Failed(format!(
                "the pattern hit the backtracking limit ({error}). Simplify it, or do without lookaround and backreferences"
            ))),
        }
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
