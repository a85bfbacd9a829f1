//! `bifrost grep` as a filter on standard input.

use std::{
    cell::RefCell,
    io::{self, BufRead, Read, Write},
    path::PathBuf,
};

use super::{
    job::{Form, Job},
    ordered::Ordered,
    plain::{Layout, PIECE_BYTES, Printer},
};
use crate::{
    Error, Result,
    cli::terminal::finish_writing,
    search::{Stop, reader::Unsearched},
    tools::search::{
        OutputMode,
        wording::{self, Style},
    },
};

/// Names standard input among the paths.
pub const NAME: &str = "-";
const LABEL: &str = "(standard input)";
/// Longer input is not held back to see whether it is all paths.
const MAX_PATH_LIST_BYTES: u64 = 64 << 20;

/// Whether standard input is a pipe or a file, rather than a terminal or nothing.
#[cfg(unix)]
pub fn is_piped() -> bool {
    use rustix::fs::{FileType, fstat};
    let kind = fstat(io::stdin()).map(|found| FileType::from_raw_mode(found.st_mode));
    matches!(kind, Ok(FileType::Fifo | FileType::RegularFile | FileType::Socket))
}

/// Whether standard input is a pipe or a file, rather than a terminal or nothing.
#[cfg(not(unix))]
pub fn is_piped() -> bool {
    use io::IsTerminal;
    // The null device is no terminal either, and only its emptiness tells it from a pipe.
    !io::stdin().is_terminal() && io::stdin().lock().fill_buf().is_ok_and(|start| !start.is_empty())
}

/// Prints what matches, and says whether anything did. What it prints comes off the job's total.
pub fn search(job: &mut Job, out: &mut (dyn Write + Send)) -> Result<bool> {
    if job.form == Form::Json {
        return Err(Error::failed(
            "--json reports on files. Name a file or a folder in place of standard input.",
        ));
    }
    let pattern = job.query.compile()?;
    let unreadable = |error| Error::io(LABEL.as_ref(), &error);
    let mut input = io::stdin().lock();
    let mut start = Vec::new();
    let (alone, wanted) = (job.paths.is_empty(), job.query.wanted);
    let may_fold = job.form == Form::Grouped
        && alone
        && job.query.mode == OutputMode::Content
        && !(job.layout.numbers || wanted.only_matching || wanted.before > 0 || wanted.after > 0);
    let folds = may_fold && is_path_list(&mut input, &mut start).map_err(unreadable)?;

    let mut layout = Layout { no_paths: job.layout.no_paths || alone, ..job.layout };
    layout.colour &= !folds;
    let mut printer = Printer::new(job, layout);
    let mut paths = Vec::new();
    let ordered =
        Ordered::new(if folds { &mut paths } else { &mut *out }, printer.separator().len());
    let bytes = RefCell::new(Vec::new());
    let flush = || ordered.submit(&(0..1), &mut bytes.borrow_mut(), false) && ordered.flush();
    let label = || PathBuf::from(LABEL);
    let stream = start.as_slice().chain(input.take(if folds { 0 } else { u64::MAX }));
    let searched = printer.reader(&pattern, &Stop::default()).search_stream(
        FlushFirst(stream, &flush),
        |line| {
            let wants_more = printer.line(&line, label, &mut bytes.borrow_mut());
            wants_more && (bytes.borrow().len() < PIECE_BYTES || flush())
        },
    );
    let found = printer.end(label, true, &mut bytes.borrow_mut());
    flush();
    let left = printer.left;
    finish_writing(ordered.finish())?;
    match searched {
        Err(Unsearched::Unreadable(error)) => return Err(unreadable(error)),
        Err(Unsearched::Pattern(reason)) => {
            return Err(Error::Failed(format!("The search failed: {reason}.")));
        }
        _ => {}
    }

    if folds {
        let paths: Vec<String> = String::from_utf8_lossy(&paths)
            .lines()
            .map(|path| if cfg!(windows) { path.replace('\\', "/") } else { path.into() })
            .collect();
        let style = Style { colour: job.layout.colour, command_line: true };
        finish_writing(out.write_all(wording::folded(&paths, style).as_bytes()))?;
    }
    job.max = job.max.map(|_| left);
    Ok(found)
}

/// Reads into `held` for as long as each line could be a path, and says whether all were.
fn is_path_list(input: &mut impl BufRead, held: &mut Vec<u8>) -> io::Result<bool> {
    let mut input = input.take(MAX_PATH_LIST_BYTES);
    loop {
        let start = held.len();
        if input.read_until(b'\n', held)? == 0 {
            return Ok(input.limit() > 0);
        }
        let line = &held[start..];
        if line.iter().any(|byte| b" \t".contains(byte))
            || !line.iter().any(|byte| std::path::is_separator(char::from(*byte)))
        {
            return Ok(false);
        }
    }
}

/// Writes what has been found before it waits for more input, so that `tail -f` can be filtered.
/// The input ends once writing has failed.
struct FlushFirst<'a, R>(R, &'a dyn Fn() -> bool);

impl<R: Read> Read for FlushFirst<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1() { self.0.read(buffer) } else { Ok(0) }
    }
}
