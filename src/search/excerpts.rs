//! True totals, and one page of the results.
//!
//! Every file is counted first. Only those on the page are then read for their lines, so memory
//! follows the size of the page rather than the number of matches.

use std::{collections::VecDeque, ops::Range};

use serde::Serialize;

use super::{
    Gathered, Pattern, Stop,
    gather::Candidate,
    parallel,
    reader::{Detail, Line, Reader, Unsearched, Wanted},
};
use crate::{Error, Result};

/// A longer line is cut to a window of this many bytes.
const LINE_WINDOW: usize = 400;
/// What a rendered line or file takes beyond its text.
const OVERHEAD: usize = 16;

/// A file with matches.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MatchedFile {
    /// A path that can be passed back.
    pub path: String,
    /// How many matches the whole file has. Absent when only files were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<usize>,
    /// The lines on this page, in `content` mode.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<MatchedLine>,
}

/// A matching line, or a line of context.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MatchedLine {
    /// Counted from 1.
    pub line: u64,
    /// The text. Where a long line was cut, `[…N bytes]` stands for what is left out.
    pub text: String,
    /// Whether it is shown only for being near a match.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub context: bool,
    /// The byte ranges of `text` that matched.
    #[serde(skip)]
    pub spans: Vec<Range<usize>>,
    #[serde(skip)]
    matches: usize,
}

/// Which part of the results to show.
#[derive(Clone, Copy)]
pub struct Window {
    pub offset: usize,
    pub limit: usize,
    /// About how many bytes they may take.
    pub budget: usize,
}

impl Window {
    /// The items on the page, given the text of each. One always fits.
    pub fn paths<T>(
        self,
        items: impl Iterator<Item = T>,
        path: impl Fn(&T) -> String,
    ) -> Vec<(String, T)> {
        let mut used = 0;
        let page = items.skip(self.offset).take(self.limit).map(|item| (path(&item), item));
        page.take_while(|(path, _)| {
            let first = used == 0;
            used += shown_length(path) + OVERHEAD / 2;
            first || used <= self.budget
        })
        .collect()
    }
}

/// The position in `gathered` of each file that matches, and its number of matches.
///
/// With `first_only` a file is read no further than its first match.
pub fn count(
    gathered: &mut Gathered,
    pattern: &Pattern,
    wanted: Wanted,
    first_only: bool,
    stop: &Stop,
) -> Result<Vec<(usize, usize)>> {
    let count_file = |reader: &mut Reader, file: &Candidate| {
        let mut count = 0;
        let searched = reader.search(file, |line| {
            count += line.matches;
            !first_only
        });
        if matches!(searched, Err(Unsearched::Pattern(_))) {
            stop.raise();
        }
        (count, searched.err().map(Box::new))
    };
    let results = parallel::map(
        &gathered.files,
        || Reader::new(pattern, wanted, Detail::Count, stop),
        count_file,
    );
    let mut counts = Vec::new();
    for (position, (count, unsearched)) in results.into_iter().enumerate() {
        counts.extend((count > 0).then_some((position, count)));
        if let Some(unsearched) = unsearched {
            note(gathered, position, *unsearched)?;
        }
    }
    Ok(counts)
}

/// Records why a file was not searched, or fails if that makes the whole search wrong.
pub fn note(gathered: &mut Gathered, position: usize, unsearched: Unsearched) -> Result<()> {
    let path = |gathered: &Gathered| gathered.shown(&gathered.files[position]);
    match unsearched {
        Unsearched::Binary => {
            let path = path(gathered);
            gathered.skipped.binary.add(path);
        }
        Unsearched::Unreadable(error) => {
            let path = path(gathered);
            gathered.skipped.unreadable.add(format!("{path}: {error}"));
        }
        Unsearched::TimedOut => gathered.skipped.timed_out = true,
        Unsearched::Pattern(reason) => {
            return Err(Error::Failed(format!(
                "The search failed in {}: {reason}.",
                path(gathered)
            )));
        }
    }
    Ok(())
}

/// The lines of the matches in `window`.
pub struct Page {
    pub files: Vec<MatchedFile>,
    pub matches: usize,
    /// Whether the budget left out lines that belong to a match on the page.
    pub cut: bool,
}

pub fn lines(
    gathered: &mut Gathered,
    counts: &[(usize, usize)],
    pattern: &Pattern,
    wanted: Wanted,
    window: Window,
    stop: &Stop,
) -> Result<Page> {
    let (mut start, end) = (0, window.offset.saturating_add(window.limit));
    let mut parts = Vec::new();
    for &(position, count) in counts {
        let part = window.offset.saturating_sub(start)..end.saturating_sub(start).min(count);
        parts.extend((!part.is_empty()).then_some((position, count, part)));
        start += count;
    }

    let mut page = Page { files: Vec::new(), matches: 0, cut: false };
    let mut used = 0;
    for parts in parts.chunks(128) {
        let read = |reader: &mut Reader, (position, _, part): &(usize, usize, Range<usize>)| {
            let mut excerpt =
                Excerpt { part: part.clone(), wanted, budget: window.budget, ..Excerpt::default() };
            let searched = reader.search(&gathered.files[*position], |line| excerpt.take(&line));
            (excerpt, searched)
        };
        let excerpts =
            parallel::map(parts, || Reader::new(pattern, wanted, Detail::Spans, stop), read);
        for (&(position, count, _), (excerpt, searched)) in parts.iter().zip(excerpts) {
            // The page ends there, or the next offset would pass over what was not read.
            let timed_out = matches!(searched, Err(Unsearched::TimedOut));
            searched.or_else(|unsearched| note(gathered, position, unsearched))?;
            let path = gathered.shown(&gathered.files[position]);
            used += shown_length(&path) + OVERHEAD;
            let mut lines = Vec::from(excerpt.lines);
            let fits = |line: &&MatchedLine| {
                used += line.cost();
                used <= window.budget
            };
            let first_match =
                lines.iter().position(|line| !line.context).map_or(0, |first| first + 1);
            let mut fitting = lines.iter().take_while(fits).count();
            if fitting < first_match {
                fitting = if page.files.is_empty() { first_match } else { 0 };
            }
            page.cut |= excerpt.cut
                || fitting > 0 && lines.get(fitting).is_some_and(|next| next.matches == 0);
            lines.truncate(fitting);
            page.matches += lines.iter().map(|line| line.matches).sum::<usize>();
            if !lines.is_empty() {
                page.files.push(MatchedFile { path, count: Some(count), lines });
            }
            if used > window.budget || excerpt.cut || timed_out {
                return Ok(page);
            }
        }
    }
    Ok(page)
}

/// Collects the lines of some of a file's matches.
#[derive(Default)]
struct Excerpt {
    /// Which matches, counted from 0.
    part: Range<usize>,
    wanted: Wanted,
    budget: usize,
    seen: usize,
    last_match: Option<u64>,
    lines: VecDeque<MatchedLine>,
    used: usize,
    cut: bool,
}

impl Excerpt {
    /// Returns whether more lines are needed.
    fn take(&mut self, line: &Line) -> bool {
        let before = self.seen;
        self.seen += line.matches;
        if let Some(last) = self.last_match {
            let is_far = line.is_context && line.number - last > self.wanted.after as u64;
            if before >= self.part.end && (line.matches > 0 || is_far) {
                return false;
            }
        } else if !line.is_context && self.seen <= self.part.start {
            (self.lines, self.used, self.cut) = Default::default();
            return true;
        }

        let mut shown = MatchedLine::of(line);
        shown.matches = self.seen.saturating_sub(before.max(self.part.start));
        self.used += shown.cost();
        self.lines.push_back(shown);
        if self.last_match.is_none() {
            // Leading context must leave room for the match itself.
            while self.lines.len() > 1
                && (self.lines.len() - 1 > self.wanted.before || self.used > self.budget / 2)
            {
                self.cut |= self.lines.len() - 1 <= self.wanted.before;
                self.used -= self.lines.pop_front().map_or(0, |dropped| dropped.cost());
            }
        }
        if !line.is_context {
            self.last_match = Some(line.number);
        }
        self.last_match.is_none() || self.used <= self.budget
    }
}

impl MatchedLine {
    fn of(line: &Line) -> Self {
        let bytes = line.text();
        let boundary = |at: usize| {
            (at.saturating_sub(3)..=at)
                .rev()
                .find(|at| bytes.get(*at).is_none_or(|byte| byte & 0xC0 != 0x80))
                .unwrap_or(at)
        };
        let first = line.spans.first().map_or(0, |span| span.start);
        let start = boundary(
            first.saturating_sub(LINE_WINDOW / 4).min(bytes.len().saturating_sub(LINE_WINDOW)),
        );
        let end = boundary(bytes.len().min(start + LINE_WINDOW));

        let mut text = if start > 0 { format!("[…{start} bytes]") } else { String::new() };
        let (mut spans, mut done) = (Vec::new(), start);
        for span in
            line.spans.iter().take_while(|span| span.start < end).filter(|span| !span.is_empty())
        {
            let span = span.start.max(done)..span.end.clamp(done, end);
            text.push_str(&String::from_utf8_lossy(&bytes[done..span.start]));
            let from = text.len();
            text.push_str(&String::from_utf8_lossy(&bytes[span.clone()]));
            spans.push(from..text.len());
            done = span.end;
        }
        text.push_str(&String::from_utf8_lossy(&bytes[done..end]));
        if end < bytes.len() {
            text.push_str(&format!("[…{} bytes]", bytes.len() - end));
        }
        Self { line: line.number, text, context: line.is_context, spans, matches: line.matches }
    }

    fn cost(&self) -> usize {
        shown_length(&self.text) + OVERHEAD
    }
}

/// The length of `text` once its control characters are escaped.
fn shown_length(text: &str) -> usize {
    text.len() + 5 * text.chars().filter(|letter| letter.is_control() && *letter != '\t').count()
}
