//! Problems and other places, listed by file.

use bifrost_actors::problem::{Problem, Severity};
use serde::Serialize;

use super::{
    clipped, grouped,
    page::{Page, Window},
};

pub const MAX_MESSAGE_WIDTH: usize = 600;

/// A problem, and the file that it is in.
#[derive(Clone, Debug, Serialize)]
pub struct FileProblem {
    /// The file, as the result shows paths.
    pub path: String,
    /// The problem.
    #[serde(flatten)]
    pub problem: Problem,
}

impl FileProblem {
    /// The problems that fit in `window`.
    pub(crate) fn page(problems: Vec<Self>, window: &mut Window) -> Page<Self> {
        let mut last_path = String::new();
        window.take(problems.into_iter(), |found| {
            let heading = if found.path == last_path { 0 } else { found.path.len() + 4 };
            last_path.clone_from(&found.path);
            let size = found.line().len() + heading + 8;
            (found, size)
        })
    }

    pub(crate) fn grouped(problems: &[Self]) -> String {
        by_file(problems, |found| &found.path, Self::line)
    }

    fn line(&self) -> String {
        let Problem { point, severity, code, message, .. } = &self.problem;
        let severity = match severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Info => "info",
        };
        let code =
            code.as_ref().map(|code| format!(" [{}]", clipped(code, 80))).unwrap_or_default();
        format!("{point} {severity}{code} {}", clipped(message, MAX_MESSAGE_WIDTH))
    }
}

/// Groups items, of which those in one file are adjacent.
pub fn by_file<T>(
    items: &[T],
    path: impl Fn(&T) -> &String,
    line: impl Fn(&T) -> String,
) -> String {
    let files = items.chunk_by(|left, right| path(left) == path(right));
    grouped::render(
        &files
            .map(|file| grouped::Entry {
                path: path(&file[0]).clone(),
                details: file.iter().map(&line).collect(),
            })
            .collect::<Vec<_>>(),
    )
}
