//! Compiling what the caller asked to match.

use std::sync::Arc;

use grep_matcher::{LineMatchKind, LineTerminator, Match, Matcher, NoCaptures};
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use regex_syntax::ast;
use serde::{Deserialize, Serialize};

use super::{
    Stop,
    fancy::{Fancy, MAX_PATTERN_BYTES},
    index::Plan,
    line_ends,
};
use crate::{Error, Result};

/// How to read a pattern.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Syntax {
    pub ignore_case: bool,
    pub fixed: bool,
    pub word: bool,
    /// Matches may span lines, and `.` matches a line end.
    pub multiline: bool,
    /// Select the lines that do not match.
    pub invert: bool,
}

/// A compiled pattern.
#[derive(Clone)]
pub struct Pattern {
    engine: Engine,
    pub syntax: Syntax,
    pub terminator: LineTerminator,
    /// What a file must hold to match.
    pub plan: Arc<Plan>,
}

#[derive(Clone)]
enum Engine {
    Linear(RegexMatcher),
    Backtracking(Fancy),
}

impl Pattern {
    /// Matches any of `patterns`.
    pub fn new(patterns: &[String], syntax: Syntax) -> Result<Self> {
        if patterns.iter().map(String::len).sum::<usize>() > MAX_PATTERN_BYTES {
            return Err(Error::failed("The pattern is longer than 1 MB. Nothing was searched."));
        }
        let escape = |pattern: &String| {
            if syntax.fixed { regex_syntax::escape(pattern) } else { pattern.clone() }
        };
        let mut patterns: Vec<String> = patterns.iter().map(escape).collect();
        // CRLF counts as one line end, unless the pattern is looking for carriage returns.
        let crlf = !patterns.iter().any(|pattern| line_ends::names_carriage_return(pattern));
        let terminator = if crlf { LineTerminator::crlf() } else { LineTerminator::byte(b'\n') };

        let mut backtracks = false;
        for pattern in &mut patterns {
            match ast::parse::Parser::new().parse(pattern) {
                Ok(_) => {}
                Err(error) if needs_backtracking(pattern, &error) => backtracks = true,
                Err(error) => return Err(invalid(error)),
            }
            if crlf && syntax.multiline {
                *pattern = line_ends::accepting_crlf(pattern);
            }
        }
        let names_newline = |pattern: &String| line_ends::names_newline(pattern);
        if backtracks && !syntax.multiline && patterns.iter().any(names_newline) {
            return Err(needs_multiline());
        }
        let flags = if syntax.ignore_case { "i" } else { "" };
        let whole = |pattern: &str| match syntax.word {
            true => format!(r"\b{{start-half}}(?{flags}:{pattern})\b{{end-half}}"),
            false => format!("(?{flags}:{pattern})"),
        };

        let (engine, outline) = if backtracks {
            let wholes: Vec<_> = patterns.iter().map(|pattern| whole(pattern)).collect();
            let (fancy, outline) = Fancy::new(&wholes, syntax.multiline, crlf).map_err(invalid)?;
            (Engine::Backtracking(fancy), outline)
        } else {
            let groups: Vec<_> = patterns.iter().map(|pattern| format!("(?:{pattern})")).collect();
            (Engine::Linear(linear(&patterns, syntax, crlf)?), whole(&groups.join("|")))
        };
        let plan = if syntax.invert { Plan::Anything } else { Plan::of(&outline) };
        Ok(Self { engine, syntax, terminator, plan: Arc::new(plan) })
    }

    /// A copy with its own scratch space, whose backtracking gives up once `stop` is due.
    pub fn for_thread(&self, stop: &Stop) -> Self {
        let mut pattern = self.clone();
        if let Engine::Backtracking(fancy) = &mut pattern.engine {
            fancy.stop = stop.clone();
        }
        pattern
    }
}

fn linear(patterns: &[String], syntax: Syntax, crlf: bool) -> Result<RegexMatcher> {
    let mut builder = RegexMatcherBuilder::new();
    builder.multi_line(true).case_insensitive(syntax.ignore_case).word(syntax.word).crlf(crlf);
    if syntax.multiline {
        builder.dot_matches_new_line(true).line_terminator(None);
    } else if !crlf {
        builder.line_terminator(Some(b'\n'));
    }
    builder.build_many(patterns).map_err(|error| match error.kind() {
        grep_regex::ErrorKind::NotAllowed(_) => needs_multiline(),
        _ => invalid(error),
    })
}

fn needs_multiline() -> Error {
    Error::failed(
        "The pattern holds a line end, which matches only with `multiline` (-U). Nothing was \
         searched.",
    )
}

fn invalid(error: impl ToString) -> Error {
    let reason: String =
        error.to_string().lines().map(|line| format!("{line:.300}\n")).take(12).collect();
    Error::Failed(format!(
        "Invalid regex: {reason}Nothing was searched. To match one of ( ) [ ] {{ }} . * + ? | ^ $ \
         \\ itself, put \\ before it."
    ))
}

fn needs_backtracking(pattern: &str, error: &ast::Error) -> bool {
    matches!(
        error.kind(),
        ast::ErrorKind::UnsupportedLookAround | ast::ErrorKind::UnsupportedBackreference
    ) || ["(?>", "(?P=", r"\k<", r"\K"].iter().any(|form| pattern.contains(form))
}

impl Matcher for Pattern {
    type Captures = NoCaptures;
    type Error = Error;

    fn find_at(&self, haystack: &[u8], at: usize) -> Result<Option<Match>> {
        match &self.engine {
            Engine::Linear(matcher) => matcher.find_at(haystack, at).map_err(Error::failed),
            Engine::Backtracking(fancy) => fancy.find_at(haystack, at),
        }
    }

    fn new_captures(&self) -> Result<NoCaptures> {
        Ok(NoCaptures::new())
    }

    fn shortest_match_at(&self, haystack: &[u8], at: usize) -> Result<Option<usize>> {
        // The searcher asks this of single lines. Told to expect CRLF, it leaves a bare LF on them.
        let haystack = haystack.strip_suffix(b"\n").unwrap_or(haystack);
        let at = at.min(haystack.len());
        match &self.engine {
            Engine::Linear(matcher) => {
                matcher.shortest_match_at(haystack, at).map_err(Error::failed)
            }
            Engine::Backtracking(fancy) => {
                Ok(fancy.find_at(haystack, at)?.map(|found| found.end()))
            }
        }
    }

    fn non_matching_bytes(&self) -> Option<&grep_matcher::ByteSet> {
        match &self.engine {
            Engine::Linear(matcher) => matcher.non_matching_bytes(),
            Engine::Backtracking(_) => None,
        }
    }

    fn line_terminator(&self) -> Option<LineTerminator> {
        match &self.engine {
            Engine::Linear(matcher) => matcher.line_terminator(),
            Engine::Backtracking(fancy) => fancy.line_finder.as_ref().map(|_| self.terminator),
        }
    }

    fn find_candidate_line(&self, haystack: &[u8]) -> Result<Option<LineMatchKind>> {
        match &self.engine {
            Engine::Linear(matcher) => {
                let found = matcher.find_candidate_line(haystack).map_err(Error::failed)?;
                // An empty match, such as `\B`, may lie between the halves of a CRLF.
                Ok(found.map(|found| match found {
                    LineMatchKind::Confirmed(at) if haystack[..at].ends_with(b"\r") => {
                        LineMatchKind::Candidate(at)
                    }
                    found => found,
                }))
            }
            Engine::Backtracking(Fancy { line_finder: Some(finder), .. }) => {
                let found = finder.find_candidate_line(haystack).map_err(Error::failed)?;
                Ok(found.map(|(LineMatchKind::Candidate(at) | LineMatchKind::Confirmed(at))| {
                    LineMatchKind::Candidate(at)
                }))
            }
            Engine::Backtracking(_) => Ok(Some(LineMatchKind::Candidate(0))),
        }
    }
}

/// A pattern that sees all of `text` when it is asked about the end of it.
///
/// After each match that may span lines the searcher passes only what follows, in which lookbehind
/// would miss matches, and `^` and `\b` would invent them.
pub struct InText<'a> {
    pub pattern: &'a Pattern,
    pub text: &'a [u8],
}

impl Matcher for InText<'_> {
    type Captures = NoCaptures;
    type Error = Error;

    fn find_at(&self, rest: &[u8], at: usize) -> Result<Option<Match>> {
        if rest.as_ptr_range().end != self.text.as_ptr_range().end {
            return self.pattern.find_at(rest, at);
        }
        let passed = self.text.len() - rest.len();
        let in_rest = |offset: usize| offset.saturating_sub(passed);
        let found = self.pattern.find_at(self.text, passed + at)?;
        Ok(found.map(|found| Match::new(in_rest(found.start()), in_rest(found.end()))))
    }

    fn new_captures(&self) -> Result<NoCaptures> {
        Ok(NoCaptures::new())
    }
}
