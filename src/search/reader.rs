//! Searching one file or stream, line by line.

use std::{
    fmt::Display,
    fs::{File, Metadata},
    io::{self, Read},
    ops::Range,
};

use bifrost_actors::{
    journal::{Digest, digest},
    text,
};
use grep_matcher::Matcher;
use grep_searcher::{Searcher, SearcherBuilder, Sink, SinkContext, SinkError, SinkMatch};
use serde::{Deserialize, Serialize};

use super::{Pattern, Stop, gather::Candidate, pattern::InText};

/// A file is binary if it has a NUL among this many first bytes.
pub const HEAD_BYTES: usize = 64 << 10;
/// The most that is held of one file: a line with its context, or all of it for `multiline`.
const MAX_HELD_BYTES: usize = 256 << 20;

/// Which lines a search reports.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Wanted {
    pub before: usize,
    pub after: usize,
    /// Each match on its own, in place of its line.
    pub only_matching: bool,
    /// Stop a file after this many matching lines.
    pub per_file: Option<u64>,
}

/// What the receiver of lines will look at. Each step costs more.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Detail {
    Count,
    Numbers,
    Spans,
}

pub struct Line<'a> {
    pub number: u64,
    /// Without its final `\n`.
    pub bytes: &'a [u8],
    pub is_context: bool,
    /// How many matches it counts as: none for context, or for the rest of a match that spans
    /// lines.
    pub matches: usize,
    pub spans: &'a [Range<usize>],
}

impl Line<'_> {
    /// The line without the carriage return of a CRLF.
    pub fn text(&self) -> &[u8] {
        self.bytes.strip_suffix(b"\r").unwrap_or(self.bytes)
    }
}

/// Why a file was not searched to its end.
pub enum Unsearched {
    Binary,
    Unreadable(io::Error),
    TimedOut,
    /// The matcher gave up, so the whole search has failed.
    Pattern(String),
}

impl SinkError for Unsearched {
    fn error_message<T: Display>(message: T) -> Self {
        Self::Pattern(message.to_string())
    }

    fn error_io(error: io::Error) -> Self {
        // The searcher has no kind of error for its heap limit, only these words.
        match error.to_string().starts_with("configured allocation limit") {
            true => too_large("a line with its context"),
            false => Self::Unreadable(error),
        }
    }
}

fn too_large(what: &str) -> Unsearched {
    let limit = format!("over the {} MB limit for {what}", MAX_HELD_BYTES >> 20);
    Unsearched::Unreadable(io::Error::other(limit))
}

/// One thread's means of searching.
pub struct Reader {
    pattern: Pattern,
    searcher: Searcher,
    only_matching: bool,
    detail: Detail,
    head: Vec<u8>,
    whole: Vec<u8>,
    stop: Stop,
}

impl Reader {
    pub fn new(pattern: &Pattern, wanted: Wanted, detail: Detail, stop: &Stop) -> Self {
        let only_matching = wanted.only_matching;
        let context = |lines: usize| {
            if detail == Detail::Count || only_matching { 0 } else { lines.min(u32::MAX as usize) }
        };
        let searcher = SearcherBuilder::new()
            .line_terminator(pattern.terminator)
            .line_number(detail > Detail::Count)
            .invert_match(pattern.syntax.invert)
            .multi_line(pattern.syntax.multiline)
            .before_context(context(wanted.before))
            .after_context(context(wanted.after))
            .max_matches(wanted.per_file)
            .heap_limit(Some(MAX_HELD_BYTES))
            .build();
        Self {
            pattern: pattern.for_thread(stop),
            searcher,
            only_matching,
            detail,
            head: vec![0; HEAD_BYTES],
            whole: Vec::new(),
            stop: stop.clone(),
        }
    }

    /// Gives the lines of a file to `receive`, until that returns false.
    pub fn search(
        &mut self,
        candidate: &Candidate,
        receive: impl FnMut(Line) -> bool,
    ) -> Result<(), Unsearched> {
        self.search_if(candidate, |_| true, receive)
    }

    /// The same, if the opened file passes `accept`.
    pub fn search_if(
        &mut self,
        candidate: &Candidate,
        accept: impl FnOnce(&File) -> bool,
        receive: impl FnMut(Line) -> bool,
    ) -> Result<(), Unsearched> {
        if self.stop.is_due() {
            return Err(Unsearched::TimedOut);
        }
        let mut file = match File::open(&candidate.path) {
            Ok(file) if accept(&file) => file,
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                return Err(Unsearched::Unreadable(error));
            }
            _ => return Ok(()),
        };
        let head = fill(&mut file, &mut self.head).map_err(Unsearched::Unreadable)?;
        if !candidate.named && !candidate.is_text && is_binary(head) {
            return Err(Unsearched::Binary);
        }
        let Self { pattern, searcher, only_matching, detail, stop, .. } = self;
        let lines = Lines { pattern, only_matching: *only_matching, detail: *detail, receive };
        let searched = if head.len() < HEAD_BYTES {
            lines.of_slice(searcher, head)
        } else {
            lines.of_stream(searcher, head.chain(Stoppable(file, stop)))
        };
        searched.map_err(|error| if self.stop.is_due() { Unsearched::TimedOut } else { error })
    }

    /// Like [`Self::search`], and gives the size and digest of the very bytes that were searched,
    /// unless they are binary or more than `max_bytes`.
    pub fn search_whole(
        &mut self,
        candidate: &Candidate,
        max_bytes: usize,
        receive: impl FnMut(Line) -> bool,
    ) -> Result<Option<(usize, Digest)>, Unsearched> {
        let is_small = |found: Metadata| found.is_file() && found.len() <= max_bytes as u64;
        let mut whole = std::mem::take(&mut self.whole);
        whole.clear();
        let is_held = !self.stop.is_due()
            && candidate.path.metadata().is_ok_and(is_small)
            && File::open(&candidate.path)
                .and_then(|mut file| file.read_to_end(&mut whole))
                .is_ok()
            && !is_binary(&whole[..whole.len().min(HEAD_BYTES)]);
        if !is_held {
            return self.search(candidate, receive).map(|()| None);
        }
        let Self { pattern, searcher, only_matching, detail, .. } = self;
        let lines = Lines { pattern, only_matching: *only_matching, detail: *detail, receive };
        let searched = lines.of_slice(searcher, &whole);
        let version = (whole.len(), digest(&whole));
        self.whole = whole;
        searched.map_err(|error| if self.stop.is_due() { Unsearched::TimedOut } else { error })?;
        Ok(Some(version))
    }

    pub fn search_stream(
        &mut self,
        stream: impl Read,
        receive: impl FnMut(Line) -> bool,
    ) -> Result<(), Unsearched> {
        let lines = Lines {
            pattern: &self.pattern,
            only_matching: self.only_matching,
            detail: self.detail,
            receive,
        };
        lines.of_stream(&mut self.searcher, stream)
    }
}

/// Reads until `buffer` is full or the file ends.
pub fn fill<'a>(file: &mut File, buffer: &'a mut [u8]) -> io::Result<&'a [u8]> {
    let mut length = 0;
    while length < buffer.len() {
        match file.read(&mut buffer[length..]) {
            Ok(0) => break,
            Ok(count) => length += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(&buffer[..length])
}

pub fn is_utf16(head: &[u8]) -> bool {
    // UTF-32's mark starts with UTF-16's.
    head.starts_with(b"\xFE\xFF")
        || head.starts_with(b"\xFF\xFE") && !head[2..].starts_with(b"\0\0")
}

pub fn is_binary(head: &[u8]) -> bool {
    memchr::memchr(0, head).is_some() && !is_utf16(head)
}

struct Stoppable<'a>(File, &'a Stop);

impl Read for Stoppable<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.is_due() { Err(io::ErrorKind::TimedOut.into()) } else { self.0.read(buffer) }
    }
}

/// Turns what the searcher reports into [`Line`]s.
struct Lines<'a, F> {
    pattern: &'a Pattern,
    only_matching: bool,
    detail: Detail,
    receive: F,
}

impl<F: FnMut(Line) -> bool> Lines<'_, F> {
    fn of_slice(self, searcher: &mut Searcher, bytes: &[u8]) -> Result<(), Unsearched> {
        let pattern = self.pattern;
        if !searcher.multi_line_with_matcher(pattern) {
            return searcher.search_slice(pattern, bytes, self);
        }
        let decoded = is_utf16(bytes).then(|| text::decode(bytes));
        let unmarked = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes);
        let text = decoded.as_deref().map_or(unmarked, str::as_bytes);
        searcher.search_slice(InText { pattern, text }, text, self)
    }

    fn of_stream(self, searcher: &mut Searcher, stream: impl Read) -> Result<(), Unsearched> {
        if !searcher.multi_line_with_matcher(self.pattern) {
            return searcher.search_reader(self.pattern, stream, self);
        }
        let mut bytes = Vec::new();
        let mut stream = stream.take(MAX_HELD_BYTES as u64 + 1);
        if stream.read_to_end(&mut bytes).map_err(Unsearched::Unreadable)? > MAX_HELD_BYTES {
            return Err(too_large("multiline"));
        }
        self.of_slice(searcher, &bytes)
    }

    /// Where the matches lie in the reported bytes.
    fn spans(&self, found: &SinkMatch, spans_lines: bool) -> Result<Vec<Range<usize>>, Unsearched> {
        let (haystack, block) = if spans_lines {
            (found.buffer(), found.bytes_range_in_buffer())
        } else {
            let line = without_newline(found.bytes());
            let line = line
                .strip_suffix(b"\r")
                .filter(|_| self.pattern.terminator.is_crlf())
                .unwrap_or(line);
            (line, 0..line.len() + 1)
        };
        let mut spans = Vec::new();
        let collect = |span: grep_matcher::Match| {
            let inside = span.start() < block.end;
            spans.extend(
                inside.then(|| span.start() - block.start..span.end().min(block.end) - block.start),
            );
            inside && span.end() < block.end
        };
        self.pattern
            .find_iter_at(haystack, block.start, collect)
            .map_err(Unsearched::error_message)?;
        Ok(spans)
    }
}

impl<F: FnMut(Line) -> bool> Sink for Lines<'_, F> {
    type Error = Unsearched;

    fn matched(&mut self, searcher: &Searcher, found: &SinkMatch) -> Result<bool, Unsearched> {
        let mut number = found.line_number().unwrap_or_default();
        let invert = self.pattern.syntax.invert;
        let spans_lines = !invert && searcher.multi_line_with_matcher(self.pattern);
        if !spans_lines && !self.only_matching && self.detail < Detail::Spans {
            let bytes = without_newline(found.bytes());
            return Ok((self.receive)(Line {
                number,
                bytes,
                is_context: false,
                matches: 1,
                spans: &[],
            }));
        }

        let all_spans = if invert { Vec::new() } else { self.spans(found, spans_lines)? };
        let (mut rest, mut start) = (&all_spans[..], 0);
        // With `-o`, where the last match that was counted starts. Its first lines may show
        // nothing.
        let mut counted = None;
        for line in found.lines() {
            let (bytes, end) = (without_newline(line), start + line.len());
            let here = &rest[..rest.partition_point(|span| span.start < end)];
            let clip = |span: &Range<usize>| {
                span.start.saturating_sub(start).min(bytes.len())
                    ..(span.end - start).min(bytes.len())
            };
            let spans: Vec<_> = here.iter().map(clip).collect();
            let go_on = if self.only_matching {
                here.iter().zip(spans).filter(|(_, part)| !part.is_empty()).all(|(span, part)| {
                    let whole = 0..part.len();
                    (self.receive)(Line {
                        number,
                        bytes: &bytes[part],
                        is_context: false,
                        matches: usize::from(counted.replace(span.start) != Some(span.start)),
                        spans: std::slice::from_ref(&whole),
                    })
                })
            } else {
                let matches = if spans_lines {
                    here.iter()
                        .filter(|span| span.start >= start)
                        .count()
                        .max(usize::from(start == 0))
                } else {
                    1
                };
                (self.receive)(Line { number, bytes, is_context: false, matches, spans: &spans })
            };
            if !go_on {
                return Ok(false);
            }
            rest = &rest[rest.partition_point(|span| span.end <= end && span.start < end)..];
            (start, number) = (end, number + 1);
        }
        Ok(true)
    }

    fn context(&mut self, _: &Searcher, context: &SinkContext) -> Result<bool, Unsearched> {
        let (number, bytes) =
            (context.line_number().unwrap_or_default(), without_newline(context.bytes()));
        Ok((self.receive)(Line { number, bytes, is_context: true, matches: 0, spans: &[] }))
    }
}

fn without_newline(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\n").unwrap_or(line)
}
