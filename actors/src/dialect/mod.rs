//! What differs between servers: when they are ready, how they learn of changes and how they give
//! diagnostics. The trait's defaults describe a server that follows the protocol and answers
//! every request from its latest state.

mod clangd;
mod csharp;
mod deno;
pub mod dependencies;
mod generic;
pub mod gopls;
mod jdtls;
mod linters;
mod pyrefly;
mod pyright;
mod rust_analyzer;
mod tsc;
mod tsserver;
mod ty;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use async_trait::async_trait;
use futures_util::{FutureExt, StreamExt, TryFutureExt, TryStreamExt, stream};
use lsp_types::Range;
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::{
    backend::{Backend, Batch, Error, Launch, Signals, View},
    problem::{FileFindings, Findings},
    protocol::{document, json::Answer},
    text::LineEnds,
    watcher::Change,
};

/// How many requests one call has in flight when it asks about many files.
const FILES_AT_ONCE: usize = 16;

/// The dialects that Bifrost speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DialectKind {
    /// For a server of which nothing is known.
    Generic,
    /// For a server that holds each request until its answer is complete.
    Blocking,
    /// For the servers of ruff and oxlint.
    NativeLinter,
    Biome,
    Clangd,
    CsharpLs,
    Deno,
    Eslint,
    Gopls,
    Jdtls,
    Pyrefly,
    Pyright,
    RustAnalyzer,
    Sourcekit,
    Tsc,
    Tsserver,
    Ty,
}

impl DialectKind {
    /// The dialect of a server that is not built in, by the name of its program.
    pub fn of_program(name: &str) -> Self {
        if name == "sourcekit-lsp" { Self::Sourcekit } else { Self::Generic }
    }

    pub(crate) fn create(self) -> Box<dyn Dialect> {
        match self {
            Self::Generic => Box::<generic::Generic>::default(),
            Self::Blocking => Box::new(Blocking),
            Self::NativeLinter => Box::new(linters::Native),
            Self::Biome => Box::<linters::Biome>::default(),
            Self::Eslint => Box::<linters::Eslint>::default(),
            Self::Clangd => Box::new(clangd::Clangd),
            Self::CsharpLs => Box::new(csharp::CsharpLs),
            Self::Deno => Box::new(deno::Deno),
            Self::Gopls => Box::new(gopls::Gopls),
            Self::Jdtls => Box::<jdtls::Jdtls>::default(),
            Self::Pyrefly => Box::new(pyrefly::Pyrefly),
            Self::Pyright => Box::new(pyright::Pyright),
            Self::RustAnalyzer => Box::<rust_analyzer::RustAnalyzer>::default(),
            Self::Sourcekit => Box::new(generic::Generic::sourcekit()),
            Self::Tsc => Box::<tsc::Tsc>::default(),
            Self::Ty => Box::new(ty::Ty),
            Self::Tsserver => Box::<tsserver::Tsserver>::default(),
        }
    }
}

/// How a server is kept in step with the disk.
#[derive(Clone, Copy)]
pub(crate) struct Habits {
    /// The next request sees a reported file change. Otherwise a changed file is opened.
    pub applies_file_events: bool,
    /// It ignores a reported change that leaves the file's time as it was. So a changed file is
    /// opened, and closed again at once.
    pub goes_by_times: bool,
    /// If it has read a file before it hears that the file is new, it leaves that out of its
    /// package. So one new file of each folder is opened with no text, and closed again.
    pub reads_ahead: bool,
    /// It may drop a change that has no range, as ruby-lsp does.
    pub needs_ranges: bool,
    /// It is told which files have changed on disk, beside getting the texts of open ones.
    pub hears_of_files: bool,
    /// It is told of changes to every file, not only to its sources and project files.
    pub hears_of_all_files: bool,
    /// It rechecks dependents only on a file event, which must therefore follow the new texts.
    pub rechecks_on_file_events: bool,
    /// It counts a byte order mark as a character, in the files that it reads itself.
    pub counts_mark: bool,
    pub line_ends: LineEnds,
    /// A lone `\r` ends a line in its answers but not in questions, so it is given `\n` instead.
    pub replaces_lone_returns: bool,
    /// It goes on using a deleted file for a while, unless the file is first emptied.
    pub forgets_late: bool,
    /// What it has read in an open file stays in its answers once that is closed.
    pub remembers_closed: bool,
    /// Outside its project's folders it acts late on a file event, and opening a file tells its
    /// dependents nothing. So a changed file is opened and then sent again.
    pub wants_change_notices: bool,
    /// It first checks a changed file against its imports as it last parsed them. So a file is
    /// opened anew if others have changed.
    pub keeps_imports_parsed: bool,
    /// It loads a project under its root only once a file of that project is opened.
    pub loads_projects_on_open: bool,
    /// It needs a save notice to act on a change.
    pub wants_saves: bool,
    /// It is known to take in a change to the project's configuration. Otherwise it is restarted.
    pub reloads_project: bool,
    /// A check finds problems only in the files asked about, as it runs no build.
    pub checks_files_alone: bool,
    pub hiding: Hiding,
    /// An import finds a file that is open and not on disk.
    pub resolves_unsaved_files: bool,
    /// A project can name the program that it formats with, whatever Bifrost sets.
    pub formats_with_project_code: bool,
    /// How many files a check asks about at once. A server that takes them in turn would be left
    /// with a queue when the check's time runs out.
    pub checks_at_once: usize,
    /// Kinds of code action that only show something to a person.
    pub viewing_actions: &'static [&'static str],
    /// Commands that do nothing beyond the edit of the action that they follow.
    pub idle_commands: &'static [&'static str],
    pub open_limit: usize,
    /// Past this many changed sources, a restart is quicker.
    pub catch_up_limit: usize,
    /// It silently cuts a list of workspace symbols at this length.
    pub symbol_limit: usize,
    /// Its workspace symbols include those of libraries, which are in no file.
    pub lists_library_symbols: bool,
}

impl Habits {
    /// Assumes nothing that a server may not do.
    const CAUTIOUS: Self = Self {
        applies_file_events: false,
        goes_by_times: false,
        reads_ahead: false,
        needs_ranges: false,
        hears_of_files: true,
        hears_of_all_files: false,
        rechecks_on_file_events: false,
        counts_mark: false,
        line_ends: LineEnds::Return,
        replaces_lone_returns: false,
        forgets_late: false,
        remembers_closed: false,
        wants_change_notices: false,
        keeps_imports_parsed: false,
        loads_projects_on_open: false,
        wants_saves: false,
        reloads_project: false,
        checks_files_alone: true,
        hiding: Hiding::Nothing,
        resolves_unsaved_files: false,
        formats_with_project_code: false,
        checks_at_once: 32,
        viewing_actions: &[],
        idle_commands: &[],
        open_limit: 600,
        catch_up_limit: 300,
        symbol_limit: usize::MAX,
        lists_library_symbols: false,
    };
    const ORDERLY: Self = Self {
        applies_file_events: true,
        hears_of_all_files: true,
        catch_up_limit: usize::MAX,
        ..Self::CAUTIOUS
    };
}

/// What a compile error keeps a server from reporting.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Hiding {
    #[default]
    Nothing,
    Warnings,
    /// Warnings, and the errors that a later pass would find.
    Everything,
}

/// Files of configuration, each with why it may be unsound.
pub type Faults = Vec<(PathBuf, String)>;

/// What a server knows of files that an answer left out. Those in neither list it has examined.
#[derive(Debug, Default)]
pub struct Reach {
    /// It may not have loaded these, and does once they are open.
    pub if_opened: Vec<PathBuf>,
    /// It cannot examine these.
    pub beyond: Vec<PathBuf>,
}

/// The answers in which a server leaves out files beyond its main project, even open ones.
#[derive(Clone, Copy, Debug, Default)]
pub struct Blindspots {
    pub references: bool,
    /// Incoming calls and implementations.
    pub calls: bool,
    pub rename: bool,
    /// In any file, it drops the code around a compile error, with the uses there.
    pub broken_code: bool,
}

#[async_trait]
pub(crate) trait Dialect: Send + Sync {
    fn habits(&self) -> Habits {
        Habits::ORDERLY
    }

    fn blindspots(&self, _launch: &Launch) -> Blindspots {
        Blindspots::default()
    }

    /// Whether the server gives no sign of having taken in `change`, and is restarted. It is asked
    /// about sources and project files, and may block.
    fn is_outdated_by(&self, _change: &Change) -> bool {
        false
    }

    fn adjust_capabilities(&self, _capabilities: &mut Value) {}

    fn adjust_change(&self, _params: &mut Value) {}

    /// The version number in what the server gives for its version.
    fn version_in(&self, given: String) -> String {
        given
    }

    /// Reads the server's own signals from a notification.
    fn observe(&self, _method: &str, _params: &Value, _signals: &mut Signals) {}

    /// What went wrong, if a notification shows that the server is alive in name only.
    fn crash_sign(&self, _method: &str, _params: &Value) -> Option<&'static str> {
        None
    }

    /// From when the server's answers are complete, if that is known yet.
    fn ready_at(&self, signals: &Signals) -> Option<Instant> {
        signals.initialized_at
    }

    /// A request that the server answers only once its index is whole.
    fn index_barrier(&self) -> Option<(&'static str, Value)> {
        None
    }

    /// A request that costs nothing. The protocol demands an error for an unknown `$/` request.
    fn probe(&self) -> (&'static str, Value) {
        ("$/bifrost/probe", json!({}))
    }

    /// Waits until the server's readiness signals take `batch` into account.
    async fn settle(&self, _backend: &Backend, _batch: &Batch) -> Result<(), Error> {
        Ok(())
    }

    /// Whether the server may still be answering from the text before a change.
    fn may_lag(&self) -> bool {
        false
    }

    /// Whether an empty answer that has just arrived can be believed.
    async fn confirms_empty(&self, _backend: &Backend) -> Result<bool, Error> {
        Ok(true)
    }

    /// The problems in `files`, which are open.
    async fn diagnose(&self, view: &View, files: &[PathBuf]) -> Result<Findings, Error> {
        check_each(files, |file| pull(view, file)).await
    }

    /// The problems that the server itself finds in `file`, without waiting for a build.
    async fn analyse(&self, view: &View, file: &Path) -> Result<FileFindings, Error> {
        Ok(self.diagnose(view, &[file.to_owned()]).await?.remove(file).unwrap_or_default())
    }

    /// The problems that a build of the project finds in any file, and its doubts about `files`.
    async fn build(&self, view: &View, files: &[PathBuf]) -> Result<Findings, Error> {
        view.diagnostics(files).await
    }

    /// The problems that a build finds in a copy of the project, whose root is `root`.
    async fn build_copy(&self, _view: &View, _root: &Path) -> Result<Findings, String> {
        Err("the server has no build".into())
    }

    /// Why each of the `changed` configurations of the open `files` may be unsound, if the server
    /// keeps that apart from the problems of `files`.
    async fn configuration_faults(
        &self,
        _view: &View,
        _files: &[PathBuf],
        _changed: &[PathBuf],
    ) -> Result<Faults, Error> {
        Ok(Vec::new())
    }

    /// The code in the open `file` that the server takes to be turned off, if it is one that tells.
    async fn inactive(&self, _view: &View, _file: &Path) -> Result<Option<Vec<Range>>, Error> {
        Ok(None)
    }

    async fn reach(
        &self,
        view: &View,
        _origin: &Path,
        files: Vec<PathBuf>,
    ) -> Result<Reach, Error> {
        Ok(Reach::within_root(view, files))
    }

    /// The workspace symbols of every loaded project, if the usual request gives only one's.
    async fn symbols_of_all_projects(
        &self,
        _view: &View,
        _query: &str,
    ) -> Result<Option<Answer>, Error> {
        Ok(None)
    }

    /// Waits until files that were just opened count in answers.
    async fn absorb(&self, _view: &View, _opened: &[PathBuf]) -> Result<(), Error> {
        Ok(())
    }
}

struct Blocking;

impl Dialect for Blocking {
    fn habits(&self) -> Habits {
        Habits { loads_projects_on_open: true, ..Habits::ORDERLY }
    }
}

impl Reach {
    fn within_root(view: &View, files: Vec<PathBuf>) -> Self {
        let (if_opened, beyond) =
            files.into_iter().partition(|file| file.starts_with(&view.backend().launch().key.root));
        Self { if_opened, beyond }
    }
}

async fn pull(view: &View, file: &Path) -> Result<FileFindings, Error> {
    let params = json!({ "textDocument": document(file) });
    let report = view.request("textDocument/diagnostic", params).await?;
    match &report["items"] {
        list @ Value::Array(_) => view.findings(file, list),
        _ => Ok(FileFindings::doubted("the server sent no report")),
    }
}

/// Checks several files at a time. One that the server refuses does not cost the others their
/// answer.
async fn check_each<'a, Check: Future<Output = Result<FileFindings, Error>>>(
    files: &'a [PathBuf],
    check: impl Fn(&'a Path) -> Check,
) -> Result<Findings, Error> {
    let doubt = |error| match error {
        Error::Rejected { message, .. } if files.len() > 1 => {
            Ok(FileFindings::doubted(format!("the server refused to check it: {message}")))
        }
        error => Err(error),
    };
    for_each_file(files, |file| check(file).map(|found| found.or_else(doubt))).await
}

/// Asks about several files at a time.
async fn for_each_file<'a, T, Answer: Future<Output = Result<T, Error>>>(
    files: &'a [PathBuf],
    ask: impl Fn(&'a Path) -> Answer,
) -> Result<BTreeMap<PathBuf, T>, Error> {
    let asked: Vec<_> =
        files.iter().map(|file| ask(file).map_ok(|answer| (file.clone(), answer))).collect();
    stream::iter(asked).buffer_unordered(FILES_AT_ONCE).try_collect().await
}

/// Returns once the server has worked through everything sent before.
async fn fence(backend: &Backend, dialect: &dyn Dialect) -> Result<(), Error> {
    let (method, params) = dialect.probe();
    match backend.exchange(method, params).await {
        Ok(_) | Err(Error::Rejected { .. }) => Ok(()),
        Err(error) => Err(error),
    }
}

/// The text of a `window/logMessage`.
fn log_line<'a>(method: &str, params: &'a Value) -> Option<&'a str> {
    params["message"].as_str().filter(|_| method == "window/logMessage")
}
