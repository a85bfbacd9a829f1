//! `grep` and `glob`.

mod glob;
mod grep;
pub(crate) mod wording;

use std::path::{Path, PathBuf};

pub use glob::{Glob, Listed};
pub(crate) use grep::Query;
pub use grep::{Effort, Found, Grep, OutputMode};

use super::Entry;
pub use crate::search::{
    Sample, Skipped,
    page::{MatchedFile, MatchedLine},
};
use crate::{Call, paths, search::page::Window};

/// How many results an agent gets when it names no limit.
const DEFAULT_LIMIT: usize = 250;
/// The part of a result's budget that is kept for its totals and notes.
const NOTES_BYTES: usize = 3000;

pub(super) fn entries() -> Vec<Entry> {
    vec![Entry::of::<Grep>(), Entry::of::<Glob>()]
}

/// The page that a request asks for. The lowest of the `limits` counts, and 0 means none.
fn window(call: &Call, offset: Option<usize>, limits: &[Option<usize>]) -> Window {
    let limit =
        limits.iter().flatten().map(|limit| if *limit == 0 { usize::MAX } else { *limit }).min();
    Window {
        offset: offset.unwrap_or(0),
        limit: limit.or(call.budget.map(|_| DEFAULT_LIMIT)).unwrap_or(usize::MAX),
        budget: call.budget.map_or(usize::MAX, |budget| budget.saturating_sub(NOTES_BYTES)),
    }
}

/// The offset of the page after one that showed `shown` of `total`.
fn next_offset(window: Window, shown: usize, total: usize) -> Option<usize> {
    Some(window.offset.saturating_add(shown)).filter(|next| *next < total)
}

/// The shortest spelling of an absolute path for results to start with.
fn spelled(call: &Call, path: &Path) -> PathBuf {
    let resolved =
        path.iter().any(|part| part == "..").then(|| paths::canonical(path).ok()).flatten();
    let path = resolved.as_deref().unwrap_or(path);
    match path.strip_prefix(&call.dir) {
        Ok(rest) if rest.starts_with("~") => Path::new(".").join(rest),
        Ok(rest) => rest.to_owned(),
        Err(_) => path.to_owned(),
    }
}
