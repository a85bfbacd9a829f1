//! Some lines of a file of any size, with its digest, in one pass and little memory.

use std::{
    fs::File,
    io::{self, Read, Seek},
    ops::Range,
    path::Path,
    time::Instant,
};

use bifrost_actors::journal::{Digest, open_regular};
use encoding_rs::{CoderResult, Encoding, UTF_8};

use super::{
    files::reason,
    preview::CUT_MARK,
    source::{SNIFFED_BYTES, sniff},
};

const CHUNK_BYTES: usize = 1 << 16;

/// What to keep of a file.
#[derive(Clone)]
pub struct Wanted {
    /// Line indexes, from 0.
    pub lines: Range<usize>,
    /// The most that the lines may take, with their numbers. The first is always kept.
    pub max_bytes: usize,
    /// A longer line is cut.
    pub max_line_bytes: usize,
    pub encoding: Option<&'static Encoding>,
    pub deadline: Instant,
}

/// What one pass found.
pub struct Scanned {
    pub digest: Digest,
    pub total_lines: usize,
    /// The wanted lines that fit, without their endings.
    pub lines: Vec<String>,
    pub encoding: &'static Encoding,
    /// Whether some bytes did not decode.
    pub lossy: bool,
}

/// Reads `path` as `Source` would decode it. The error is a reason, without the path.
pub fn scan(path: &Path, wanted: &Wanted) -> Result<Scanned, String> {
    let (mut file, _) = open_regular(path).map_err(|error| reason(&error))?;
    let mut head = Vec::with_capacity(SNIFFED_BYTES);
    (&file).take(SNIFFED_BYTES as u64).read_to_end(&mut head).map_err(|error| reason(&error))?;
    let declared = sniff(&head, wanted.encoding)?.map(|(encoding, _)| encoding);
    let mut pass = |encoding| pass(&mut file, encoding, wanted).map_err(|error| reason(&error));
    let window = pass(declared.unwrap_or(UTF_8))?;
    match wanted.encoding {
        Some(named) if window.lossy && declared.is_none() => pass(named),
        _ => Ok(window),
    }
}

fn pass(file: &mut File, encoding: &'static Encoding, wanted: &Wanted) -> io::Result<Scanned> {
    file.rewind()?;
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    let mut decoder = encoding.new_decoder_with_bom_removal();
    let mut collector = Collector {
        wanted: wanted.clone(),
        kept: Vec::new(),
        index: 0,
        open: String::new(),
        open_bytes: 0,
        after_return: false,
    };
    let (mut chunk, mut text) = (vec![0; CHUNK_BYTES], String::with_capacity(CHUNK_BYTES + 8));
    let mut lossy = false;
    loop {
        if Instant::now() > wanted.deadline {
            return Err(io::Error::other("it is too large to read in time. Search it with grep"));
        }
        let length = file.read(&mut chunk)?;
        hasher.update(&chunk[..length]);
        let mut rest = &chunk[..length];
        loop {
            text.clear();
            let (state, used, replaced) = decoder.decode_to_string(rest, &mut text, length == 0);
            (rest, lossy) = (&rest[used..], lossy || replaced);
            collector.feed(&text);
            if state == CoderResult::InputEmpty {
                break;
            }
        }
        if length == 0 {
            break;
        }
    }
    if collector.open_bytes > 0 {
        collector.end_line();
    }
    let (total_lines, lines) = (collector.index, collector.kept);
    Ok(Scanned { digest: hasher.digest128(), total_lines, lines, encoding, lossy })
}

struct Collector {
    /// What is still wanted.
    wanted: Wanted,
    kept: Vec<String>,
    /// The index of the line that has not ended yet.
    index: usize,
    /// What is kept of that line, and its whole length.
    open: String,
    open_bytes: usize,
    /// Whether that line ends with a carriage return so far.
    after_return: bool,
}

impl Collector {
    fn feed(&mut self, text: &str) {
        let breaks = || memchr::memchr_iter(b'\n', text.as_bytes());
        let count = breaks().count();
        if count > 0
            && (self.index >= self.wanted.lines.end || self.index + count < self.wanted.lines.start)
        {
            self.index += count;
            self.open_bytes = usize::from(!text.ends_with('\n'));
            return;
        }
        let mut start = 0;
        for end in breaks() {
            self.extend_line(&text[start..end]);
            self.end_line();
            start = end + 1;
        }
        self.extend_line(&text[start..]);
    }

    fn extend_line(&mut self, part: &str) {
        if self.wanted.lines.contains(&self.index) {
            let room = self.wanted.max_line_bytes.saturating_sub(self.open_bytes);
            self.open.push_str(&part[..part.floor_char_boundary(room)]);
            self.after_return = part.ends_with('\r') || part.is_empty() && self.after_return;
        }
        self.open_bytes += part.len();
    }

    fn end_line(&mut self) {
        if self.wanted.lines.contains(&self.index) {
            let mut line = std::mem::take(&mut self.open);
            let length = self.open_bytes - usize::from(std::mem::take(&mut self.after_return));
            line.truncate(length);
            if line.len() < length {
                line = format!("{line}{CUT_MARK}: {} more bytes]", length - line.len());
            }
            let size = line.len() + (self.index + 1).ilog10() as usize + 3;
            if size <= self.wanted.max_bytes || self.kept.is_empty() {
                self.wanted.max_bytes = self.wanted.max_bytes.saturating_sub(size);
                self.kept.push(line);
            } else {
                self.wanted.lines.end = self.index;
            }
        }
        (self.index, self.open_bytes) = (self.index + 1, 0);
    }
}
