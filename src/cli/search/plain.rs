//! grep's own output, `path:line:text`, written as it is found.

use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use serde::{Deserialize, Serialize};

use super::{
    job::{Form, Job},
    ordered::Ordered,
};
use crate::{
    Result,
    cli::terminal::finish_writing,
    render,
    search::{
        Candidate, Gathered, Pattern, Stop,
        parallel::{self, CORES},
        reader::{Detail, Line, Reader, Unsearched},
    },
    tools::search::{
        OutputMode,
        wording::{self, NO_COLOUR, NUMBER_COLOUR, PATH_COLOUR},
    },
};

/// Output of this size is passed on without waiting for the end of its batch.
pub const PIECE_BYTES: usize = 1 << 20;
/// Stands between groups of lines that are not adjacent, when there is context.
const SEPARATOR: &[u8] = b"--\n";

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Layout {
    pub colour: bool,
    pub on_terminal: bool,
    pub no_paths: bool,
    /// Number lines even where no path is printed.
    pub numbers: bool,
}

/// Formats the results of one file after another.
pub struct Printer<'a> {
    job: &'a Job,
    layout: Layout,
    /// How many more results `--max` allows.
    pub left: usize,
    /// Empty until the file has something to print.
    path: Vec<u8>,
    matches: usize,
    last_printed: Option<u64>,
    last_match: u64,
}

impl<'a> Printer<'a> {
    pub fn new(job: &'a Job, layout: Layout) -> Self {
        let left = if job.form == Form::Quiet { 1 } else { job.max.unwrap_or(usize::MAX) };
        Self { job, layout, left, path: Vec::new(), matches: 0, last_printed: None, last_match: 0 }
    }

    pub fn reader(&self, pattern: &Pattern, stop: &Stop) -> Reader {
        let detail = match self.job.query.mode {
            OutputMode::Content if self.layout.colour => Detail::Spans,
            OutputMode::Content => Detail::Numbers,
            _ => Detail::Count,
        };
        Reader::new(pattern, self.job.query.wanted(), detail, stop)
    }

    /// What each group of lines starts with. The very first is to be dropped.
    pub fn separator(&self) -> &'static [u8] {
        let wanted = self.job.query.wanted();
        if !wanted.only_matching && (wanted.before > 0 || wanted.after > 0) {
            SEPARATOR
        } else {
            b""
        }
    }

    /// Takes a line of the file whose name `path` gives. Returns whether more are wanted.
    pub fn line(&mut self, line: &Line, path: impl FnOnce() -> PathBuf, out: &mut Vec<u8>) -> bool {
        if self.job.query.mode != OutputMode::Content {
            self.matches += line.matches;
            return self.job.query.mode == OutputMode::Count;
        }
        let is_far =
            line.is_context && line.number - self.last_match > self.job.query.wanted.after as u64;
        if self.left == 0 && (line.matches > 0 || is_far) {
            return false;
        }
        self.matches += line.matches;
        self.left = self.left.saturating_sub(line.matches);
        if !line.is_context {
            self.last_match = line.number;
        }
        if self.last_printed.replace(line.number).is_none_or(|last| last + 1 < line.number) {
            out.extend(self.separator());
        }

        let mark = if line.is_context { b'-' } else { b':' };
        if !self.layout.no_paths {
            if self.path.is_empty() {
                self.path = self.path_text(&path());
            }
            out.extend_from_slice(&self.path);
            out.push(mark);
        }
        if self.layout.numbers || !self.layout.no_paths {
            _ = if self.layout.colour {
                write!(out, "{NUMBER_COLOUR}{}{NO_COLOUR}", line.number)
            } else {
                write!(out, "{}", line.number)
            };
            out.push(mark);
        }
        if self.layout.colour || self.layout.on_terminal {
            let spans = if self.layout.colour { line.spans } else { &[] };
            out.extend_from_slice(wording::highlighted(line.text(), spans).as_bytes());
        } else {
            out.extend_from_slice(line.bytes);
        }
        out.push(b'\n');
        self.left > 0 || self.job.query.wanted.after > 0 || self.job.query.syntax.multiline
    }

    /// Ends a file, and says whether it matched. A count of 0 is printed only for a `named` one.
    pub fn end(&mut self, path: impl FnOnce() -> PathBuf, named: bool, out: &mut Vec<u8>) -> bool {
        let matches = std::mem::take(&mut self.matches);
        (self.last_printed, self.last_match) = (None, 0);
        self.path.clear();
        let mode = self.job.query.mode;
        if mode == OutputMode::Content || matches == 0 && !(named && mode == OutputMode::Count) {
            return matches > 0;
        }
        self.left = self.left.saturating_sub(1);
        match (self.job.form, mode) {
            (Form::Quiet, _) => {}
            (_, OutputMode::Count) if self.layout.no_paths => _ = writeln!(out, "{matches}"),
            (_, OutputMode::Count) => {
                out.extend([self.path_text(&path()), format!(":{matches}\n").into()].concat())
            }
            _ => out.extend([self.path_text(&path()), "\n".into()].concat()),
        }
        matches > 0
    }

    fn path_text(&self, path: &Path) -> Vec<u8> {
        let shown = || crate::paths::shown(Path::new(""), path);
        match self.layout {
            Layout { colour: true, .. } => {
                format!("{PATH_COLOUR}{}{NO_COLOUR}", render::printable(&shown())).into()
            }
            Layout { on_terminal: true, .. } => render::printable(&shown()).as_bytes().into(),
            _ if cfg!(windows) => shown().into(),
            _ => path.as_os_str().as_encoded_bytes().into(),
        }
    }
}

/// Prints the results of the gathered files in their order, and says whether there were any.
pub fn search(
    job: &Job,
    pattern: &Pattern,
    gathered: &mut Gathered,
    out: &mut (dyn Write + Send),
    stop: &Stop,
) -> Result<bool> {
    let ordered = Ordered::new(out, Printer::new(job, job.layout).separator().len());
    let found = AtomicBool::new(false);
    // A total limit depends on all that came before.
    let threads = if job.max.is_some() { 1 } else { *CORES };
    let unsearched = parallel::share(gathered.files.len(), threads, |batches| {
        let mut printer = Printer::new(job, job.layout);
        let mut reader = printer.reader(pattern, stop);
        let (mut bytes, mut unsearched) = (Vec::new(), Vec::new());
        while printer.left > 0
            && let Some(batch) = batches.take()
        {
            for position in batch.clone() {
                let file: &Candidate = &gathered.files[position];
                let path = || gathered.spelled(file);
                let is_not_output =
                    |opened: &File| job.output_file.is_none() || file_id(opened) != job.output_file;
                let searched = reader.search_if(file, is_not_output, |line| {
                    printer.line(&line, path, &mut bytes)
                        && (bytes.len() < PIECE_BYTES || ordered.submit(&batch, &mut bytes, false))
                });
                if printer.end(path, file.named && searched.is_ok(), &mut bytes) {
                    found.store(true, Relaxed);
                }
                let has_failed = matches!(searched, Err(Unsearched::Pattern(_)));
                unsearched.extend(
                    searched
                        .err()
                        .filter(|why| !matches!(why, Unsearched::TimedOut))
                        .map(|why| (position, why)),
                );
                if has_failed || printer.left == 0 {
                    stop.raise();
                    break;
                }
            }
            if !ordered.submit(&batch, &mut bytes, true) {
                stop.raise();
            }
            if stop.is_due() {
                break;
            }
        }
        unsearched
    });
    finish_writing(ordered.finish())?;
    for (position, why) in unsearched.into_iter().flatten() {
        gathered.note(position, why)?;
    }
    Ok(found.into_inner())
}

/// A device and an inode.
pub type FileId = (u64, u64);

#[cfg(unix)]
fn file_id(file: impl std::os::fd::AsFd) -> Option<FileId> {
    use std::os::unix::fs::MetadataExt;
    let found = File::from(file.as_fd().try_clone_to_owned().ok()?).metadata().ok()?;
    found.is_file().then(|| (found.dev(), found.ino()))
}

#[cfg(not(unix))]
fn file_id<T>(_: T) -> Option<FileId> {
    None
}

pub fn file_id_of_stdout() -> Option<FileId> {
    file_id(std::io::stdout())
}
