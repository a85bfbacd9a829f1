//! `glob`: find files by name.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Skipped, paths_in, spelled, window, wording};
use crate::{
    Call, Error, Result, paths,
    search::{self, Scope, Selection, Stop},
    tools::{Effect, Report, Status, Tool},
};

/// A search for files by name.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::Args), group(skip))]
pub struct Glob {
    /// Such as `*.rs` or `src/**/test_*.py` (default: every file)
    pub pattern: Option<String>,
    /// Folder (default: the launch directory)
    #[cfg_attr(feature = "cli", arg(short, long))]
    pub path: Option<String>,
    /// File type, such as rust, py, ts or go
    #[serde(rename = "type")]
    #[cfg_attr(feature = "cli", arg(short = 't', long = "type", value_name = "TYPE"))]
    pub file_type: Option<String>,
    /// Most files to show (default 250; 0: all that fit)
    #[serde(rename = "maxResults")]
    #[cfg_attr(feature = "cli", arg(long = "max", value_name = "N", help = "Most files to show"))]
    pub max_results: Option<usize>,
    /// How many to skip
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub offset: Option<usize>,
    /// Also list ignored files
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long))]
    pub no_ignore: bool,
}

/// How many files match a glob, and one page of them.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Listed {
    /// All files that match, on this page or not.
    pub total_files: usize,
    /// The page, as paths that can be passed back.
    pub files: Vec<String>,
    /// How many files come before the page.
    pub offset: usize,
    /// The `offset` of the next page, if there is one.
    pub next_offset: Option<usize>,
    /// What was not looked at.
    pub skipped: Skipped,
}

impl Tool for Glob {
    const NAME: &str = "glob";
    const DESCRIPTION: &str = "\
        Find files by glob, in any folder. A pattern with `/` matches the path; one without \
        matches the name at any depth. Honours .gitignore and lists dotfiles. Sorted by path and \
        grouped by folder: a `##` heading continues the `#` above it, and `a-{b,c}.ts` is two \
        files.";
    const EFFECT: Effect = Effect::ReadOnly;
    type Output = Listed;

    async fn run(self, call: &Call) -> Result<Listed> {
        let mut folder = call.absolute(self.path.unwrap_or_default());
        let mut pattern = self.pattern.unwrap_or_default();
        search::check_glob_size(pattern.len())?;
        // A pattern that leads out of the folder, or through a link, says where to look.
        let (start, rest) = search::literal_folder(&pattern);
        let leaves = |start: &Path| {
            let mut on_the_way = start.ancestors().filter(|part| part.file_name().is_some());
            start.is_absolute()
                || start.starts_with("~")
                || start.iter().any(|part| part == "..")
                || on_the_way.any(|part| paths::absolute(&folder, part).is_symlink())
        };
        if leaves(Path::new(start)) {
            folder = paths::absolute(&folder, start);
            pattern = format!("./{rest}");
        }
        if folder.is_file() {
            return Err(Error::Failed(format!(
                "{} is a file. `path` takes the folder to look in.",
                call.shown(&folder)
            )));
        }
        let scope = Scope {
            paths: vec![spelled(call, &folder)],
            selection: Selection::new(&[pattern], self.file_type.as_slice())?,
            no_ignore: self.no_ignore,
            is_for_mentions: false,
        };
        let window = window(call, self.offset, &[self.max_results]);
        search::gather(call, scope, None, Stop::at(call.deadline), move |gathered| {
            let page = paths_in(window, &gathered.files, |file| gathered.shown(file));
            Ok(Listed {
                total_files: gathered.files.len(),
                offset: window.offset,
                next_offset: window.next_offset(page.len(), gathered.files.len()),
                files: page.into_iter().map(|(path, _)| path).collect(),
                skipped: gathered.skipped,
            })
        })
        .await
    }
}

impl Report for Listed {
    fn text(&self) -> String {
        wording::listed(self)
    }

    fn status(&self) -> Status {
        wording::status(self.total_files > 0, &self.skipped)
    }
}
