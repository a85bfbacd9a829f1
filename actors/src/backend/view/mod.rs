//! One call's use of a backend that is up to date.

mod diagnostics;
mod requests;
mod sources;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

pub(crate) use sources::Sources;
use tokio::{
    sync::{OwnedRwLockReadGuard, OwnedRwLockWriteGuard},
    time::Instant,
};

use super::{
    Backend, Error, Lease, Source, actor::Message, coverage::Pending, freshness::Freshness, lock,
    settling::Settling,
};
use crate::{
    dialect::{Blindspots, Reach},
    protocol::json::Answer,
    text::{Text, Units},
    unblock,
};

const SMALL_FILE_BYTES: u64 = 256 << 10;

/// Texts to use in place of files on disk.
pub type Substitutes = BTreeMap<PathBuf, Arc<Text>>;

/// What a call needs of a backend.
#[derive(Clone, Default)]
pub struct Access {
    /// The files to open.
    pub files: Vec<PathBuf>,
    /// No other call sees these texts.
    pub substitutes: Substitutes,
    /// Keeps other calls out even without substitutes.
    pub exclusive: bool,
}

/// Why an answer may be partial.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Gap {
    /// The server was asked before it was ready, as time had run out.
    StillIndexing,
    /// The server's own word on what it lacks.
    Complaint(String),
    /// This path is past the limits of what is watched.
    Unwatched(PathBuf),
    /// The server has not shown that it read the latest change.
    Lagging,
    /// An empty answer came from a server that gives no sign of being ready.
    Unconfirmed,
}

/// A backend that has been told of every change made before the view was taken.
pub struct View {
    backend: Lease,
    substitutes: Substitutes,
    asked: Vec<PathBuf>,
    /// The call began before the server did.
    is_first: bool,
    /// When to stop waiting for readiness and make do.
    patience: Instant,
    epoch: u64,
    sources: Arc<Sources>,
    gaps: Mutex<Vec<Gap>>,
    _gate: (Option<OwnedRwLockReadGuard<()>>, Option<OwnedRwLockWriteGuard<()>>),
}

impl Lease {
    /// Tells the server of every change made before `began`, and opens the files. Requests wait for
    /// it to be ready until `patience`; the caller bounds the whole with its own deadline.
    pub async fn view(
        self,
        access: Access,
        began: Instant,
        patience: Instant,
    ) -> Result<View, Error> {
        let shared = self.backend.0.clone();
        _ = shared.actor.cast(Message::Attend);
        self.wait_for(|signals| signals.initialized_at).await?;
        let gate = shared.gate.clone();
        let gate = match access.exclusive || !access.substitutes.is_empty() {
            true => (None, Some(gate.write_owned().await)),
            false => (Some(gate.read_owned().await), None),
        };
        let mut freshness = shared.freshness.clone().lock_owned().await;
        // A call that is older than its server has missed nothing, and need not wait until a large
        // tree is watched.
        let is_first = began < shared.created_at;
        let asked = (!is_first).then_some(&access.files[..]);
        let is_ahead = is_first && !shared.watcher.is_set_up();
        let changes =
            if is_ahead { Pending::default() } else { freshness.pending(&self, asked).await? };
        let told =
            Freshness::catch_up(freshness, &self, changes, &access.files, &access.substitutes)
                .await?;
        let view = View {
            sources: Arc::new(Sources::new(self.backend.clone(), told.epoch)),
            backend: self,
            substitutes: access.substitutes,
            asked: access.files.clone(),
            is_first,
            patience,
            epoch: told.epoch,
            gaps: Mutex::new(Vec::from_iter(told.unwatched.map(Gap::Unwatched))),
            _gate: gate,
        };
        view.settle(told.settling, &access.files).await?;
        view.open_all(&access.files).await.into_iter().try_for_each(|text| text.map(drop))?;
        Ok(view)
    }
}

impl View {
    /// The backend behind the view.
    pub fn backend(&self) -> &Backend {
        &self.backend
    }

    /// How the server counts lines and columns.
    pub fn units(&self) -> Units {
        let (habits, counts_bytes) =
            (self.backend.dialect().habits(), self.backend.signals().counts_bytes);
        Units {
            counts_bytes,
            counts_mark: habits.counts_mark && !counts_bytes,
            line_ends: habits.line_ends,
        }
    }

    /// Whether the server offers `method`, under the capability at the JSON `pointer` or by
    /// registration.
    pub fn offers(&self, pointer: &str, method: &str) -> bool {
        self.backend.signals().offers(pointer, method)
    }

    /// The language id of `file`, which is empty if the server does not handle it.
    pub fn language_of(&self, file: &Path) -> &str {
        self.backend.launch().language_of(file).unwrap_or_default()
    }

    /// How many more files one call may open.
    pub fn open_budget(&self) -> usize {
        self.backend.dialect().habits().open_limit / 2
    }

    /// How many files a check should ask about at once.
    pub fn checks_at_once(&self) -> usize {
        self.backend.dialect().habits().checks_at_once
    }

    /// Whether a check of any file on disk includes a build of the whole project.
    pub fn builds_project(&self) -> bool {
        self.backend.launch().trusted && !self.backend.dialect().habits().checks_files_alone
    }

    /// Whether a code action of this `kind` only shows something to a person.
    pub fn is_viewing_action(&self, kind: &str) -> bool {
        self.backend.dialect().habits().viewing_actions.contains(&kind)
    }

    /// Whether `command` does nothing beyond the edit of the action that it follows.
    pub fn is_idle_command(&self, command: &str) -> bool {
        self.backend.dialect().habits().idle_commands.contains(&command)
    }

    /// The answers in which the server leaves out files beyond its main project.
    pub fn blindspots(&self) -> Blindspots {
        self.backend.dialect().blindspots(self.backend.launch())
    }

    /// Whether formatting would let an untrusted project run its code.
    pub fn needs_trust_to_format(&self) -> bool {
        !self.backend.launch().trusted && self.backend.dialect().habits().formats_with_project_code
    }

    /// Whether the workspace symbols that are in no file are those of libraries.
    pub fn lists_library_symbols(&self) -> bool {
        self.backend.dialect().habits().lists_library_symbols
    }

    /// The most workspace symbols that the server gives.
    pub fn symbol_limit(&self) -> usize {
        self.backend.dialect().habits().symbol_limit
    }

    /// Opens `file` in the server, keeps it open for this view, and gives its text. This blocks on
    /// a read unless the file is open or has been through [`Self::load`].
    pub fn open(&self, file: &Path) -> Result<Arc<Text>, Error> {
        self.sources.open(file)
    }

    /// [`Self::open`] for each of `files`, with the reading off the runtime's thread.
    pub async fn open_all(&self, files: &[PathBuf]) -> Vec<Result<Arc<Text>, Error>> {
        self.for_each(files, Sources::open).await
    }

    /// [`Self::source`] for each of `files`, with the reading off the runtime's thread. The view
    /// keeps the texts.
    pub async fn load(&self, files: &[PathBuf]) -> Vec<Result<Source, Error>> {
        self.for_each(files, Sources::get).await
    }

    /// Keeps `file` open for this view if the server has it open, and says whether it does.
    pub fn keep_open(&self, file: &Path) -> bool {
        let is_open = self.backend.documents().get(file).is_some();
        is_open && self.open(file).is_ok()
    }

    /// Opens those of `files` that a server reading them itself may see otherwise, for their byte
    /// order mark or their encoding. If there were any, its positions there must be asked again.
    pub fn open_odd_files<'a>(&self, files: impl Iterator<Item = &'a Path>) -> bool {
        let is_odd = |file: &&Path| {
            self.source(file).is_ok_and(|source| !source.is_plain) && !self.keep_open(file)
        };
        files.filter(is_odd).filter(|file| self.open(file).is_ok()).count() > 0
    }

    /// The text of `file` as the server has it, without opening it. This blocks on a read unless
    /// the file is open or has been through [`Self::load`].
    pub fn source(&self, file: &Path) -> Result<Source, Error> {
        self.sources.get(file)
    }

    /// The text of `file`, if it is small and can be had with no read.
    pub fn text_at_hand(&self, file: &Path) -> Option<Arc<Text>> {
        let text = self.sources.has(file).then(|| self.source(file))?.ok()?.text;
        (text.as_str().len() as u64 <= SMALL_FILE_BYTES).then_some(text)
    }

    /// Whether a file that this view has used has changed since, so that the positions in an
    /// answer may not fit its text.
    pub async fn is_outdated(&self) -> Result<bool, Error> {
        let mut files = self.sources.files();
        files.retain(|file| !self.substitutes.contains_key(file));
        let mut freshness = self.backend.0.freshness.clone().lock_owned().await;
        if self.is_first {
            freshness.coverage.prepare_imported();
        }
        // The files' own times settle it, for far less than a second walk of the tree.
        if self.backend.polling().is_some() && self.with_sources(Sources::are_current).await {
            freshness.coverage.follow_registrations(&self.backend).await;
            return Ok(false);
        }
        if !self.backend.0.watcher.is_set_up() {
            let (watcher, files) = (self.backend.0.watcher.clone(), files.clone());
            if unblock(move || files.iter().all(|file| watcher.is_untouched(file))).await {
                freshness.coverage.follow_registrations(&self.backend).await;
                return Ok(false);
            }
        }
        let changes = freshness.pending(&self.backend, (!self.is_first).then_some(&[])).await?;
        let told =
            Freshness::catch_up(freshness, &self.backend, changes, &[], &self.substitutes).await?;
        self.settle(told.settling, &[]).await?;
        let documents = self.backend.documents();
        Ok(files.iter().any(|file| documents.has_changed_since(file, self.epoch)))
    }

    /// Whether `file` lies in a folder that git ignores, or in a nested worktree.
    pub fn is_ignored(&self, file: &Path) -> bool {
        self.backend.ignored_folder(file).is_some()
    }

    /// Those of `files` that lie in an ignored folder that the project does not import from, and
    /// that the call is not about. What a server knows of these depends on when it started.
    pub async fn output_among(&self, mut files: Vec<PathBuf>) -> BTreeSet<PathBuf> {
        let backend = &self.backend;
        files.retain(|file| {
            let folder = backend.ignored_folder(file);
            folder.is_some_and(|folder| !self.asked.iter().any(|asked| asked.starts_with(folder)))
        });
        if !files.is_empty() {
            let imported = backend.0.freshness.lock().await.coverage.imported_folders().await;
            files.retain(|file| !file.ancestors().any(|folder| imported.contains(folder)));
        }
        files.into_iter().collect()
    }

    /// Whether the server loads a project under its root only once a file of that is opened.
    pub fn loads_projects_on_open(&self) -> bool {
        self.backend.dialect().habits().loads_projects_on_open
    }

    /// The workspace symbols of every loaded project, if the usual request gives only one's.
    pub async fn symbols_of_all_projects(&self, query: &str) -> Result<Option<Answer>, Error> {
        self.backend.dialect().symbols_of_all_projects(self, query).await
    }

    /// Why the answers so far may be partial.
    pub fn gaps(&self) -> Vec<Gap> {
        let complaint = self.backend.signals().complaint.clone();
        let lag = self.backend.dialect().may_lag().then_some(Gap::Lagging);
        lock(&self.gaps).iter().cloned().chain(complaint.map(Gap::Complaint)).chain(lag).collect()
    }

    /// Sorts `files`, which an answer about `origin` left out, by what the server knows of them.
    pub async fn reach(&self, origin: &Path, files: Vec<PathBuf>) -> Result<Reach, Error> {
        let is_served = |file: &PathBuf| self.backend.launch().reason_to_refuse(file).is_none();
        let (served, refused): (Vec<_>, Vec<_>) = files.into_iter().partition(is_served);
        let mut reach = self.backend.dialect().reach(self, origin, served).await?;
        reach.beyond.extend(refused);
        Ok(reach)
    }

    /// Waits until files that were just opened count in the server's answers.
    pub async fn absorb(&self, opened: &[PathBuf]) -> Result<(), Error> {
        self.backend.dialect().absorb(self, opened).await
    }

    pub(crate) fn epoch(&self) -> u64 {
        self.epoch
    }

    pub(crate) fn substituted(&self) -> impl Iterator<Item = &PathBuf> {
        self.substitutes.keys()
    }

    /// Gives the view's files to `work`, off the runtime's thread.
    pub(crate) async fn with_sources<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Sources) -> T + Send + 'static,
    ) -> T {
        let sources = self.sources.clone();
        unblock(move || work(&sources)).await
    }

    async fn for_each<T: Send + 'static>(
        &self,
        files: &[PathBuf],
        each: fn(&Sources, &Path) -> T,
    ) -> Vec<T> {
        // Most calls are about one file, which is open already or read sooner than a thread wakes.
        let is_small = |file: &Path| file.metadata().is_ok_and(|it| it.len() <= SMALL_FILE_BYTES);
        if files.len() <= 1 && files.iter().all(|file| self.sources.has(file) || is_small(file)) {
            return files.iter().map(|file| each(&self.sources, file)).collect();
        }
        let files = files.to_vec();
        self.with_sources(move |sources| files.iter().map(|file| each(sources, file)).collect())
            .await
    }

    /// Waits for the server to take in what it has been told, as long as the view's patience lasts.
    async fn settle(&self, settling: Settling, asked: &[PathBuf]) -> Result<(), Error> {
        match self.patiently(settling.finish()).await {
            Some(()) => self.backend.documents().close_strays(&self.backend, asked),
            None => self.note(Gap::StillIndexing),
        }
        // Settling may have ended the backend.
        self.backend.wait_for(|_| Some(())).await
    }

    fn note(&self, gap: Gap) {
        let mut gaps = lock(&self.gaps);
        if !gaps.contains(&gap) {
            gaps.push(gap);
        }
    }
}
