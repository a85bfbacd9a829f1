//! One call's use of a backend that is up to date.

mod diagnostics;
mod requests;

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use tokio::{
    sync::{OwnedRwLockReadGuard, OwnedRwLockWriteGuard},
    time::Instant,
};

use super::{
    Backend, Error, Lease, Shared, Source, actor::Message, coverage::Pending, documents::Pin, lock,
};
use crate::{
    dialect::{Blindspots, Reach},
    text::{Text, Units},
};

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
    /// When to stop waiting for readiness and make do.
    patience: Instant,
    epoch: u64,
    /// The files as this call sees them, whatever later calls send.
    sources: Mutex<HashMap<PathBuf, (Source, Option<Pin>)>>,
    gaps: Mutex<Vec<Gap>>,
    _gate: (Option<OwnedRwLockReadGuard<()>>, Option<OwnedRwLockWriteGuard<()>>),
}

impl Lease {
    /// Passes the freshness barrier and opens the files. Requests wait for the server to be ready
    /// until `patience`; the caller bounds the whole with its own deadline.
    pub async fn view(self, access: Access, patience: Instant) -> Result<View, Error> {
        let shared = self.backend.0.clone();
        _ = shared.actor.cast(Message::Attend);
        self.wait_for(|signals| signals.initialized_at).await?;
        let gate = shared.gate.clone();
        let gate = match access.exclusive || !access.substitutes.is_empty() {
            true => (None, Some(gate.write_owned().await)),
            false => (Some(gate.read_owned().await), None),
        };
        let mut freshness = shared.freshness.lock().await;
        // A server reads the disk after the call that started it began. That call has missed
        // nothing, and need not wait until a large tree is watched.
        let is_ahead = self.is_first && !shared.watcher.is_set_up();
        let changes = if is_ahead { Pending::default() } else { freshness.pending(&self).await? };
        freshness.catch_up(&self, changes, &access.files, &access.substitutes).await?;
        let epoch = self.documents().epoch;
        let view = View {
            backend: self,
            substitutes: access.substitutes,
            patience,
            epoch,
            sources: Mutex::default(),
            gaps: Mutex::new(Vec::from_iter(
                freshness.coverage.unwatched().map(|folder| Gap::Unwatched(folder.into())),
            )),
            _gate: gate,
        };
        access.files.iter().try_for_each(|file| view.open(file).map(drop))?;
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

    /// The answers in which the server leaves out files beyond its main project.
    pub fn blindspots(&self) -> Blindspots {
        self.backend.dialect().blindspots(self.backend.launch())
    }

    /// Whether formatting would let an untrusted project run its code.
    pub fn needs_trust_to_format(&self) -> bool {
        !self.backend.launch().trusted && self.backend.dialect().habits().formats_with_project_code
    }

    /// The most workspace symbols that the server gives.
    pub fn symbol_limit(&self) -> usize {
        self.backend.dialect().habits().symbol_limit
    }

    /// Opens `file` in the server, keeps it open for this view, and gives its text.
    pub fn open(&self, file: &Path) -> Result<Arc<Text>, Error> {
        if let Some((source, Some(_))) = lock(&self.sources).get(file) {
            return Ok(source.text.clone());
        }
        let mut documents = self.backend.documents();
        let source = match documents.get(file) {
            Some(open) => open.source.clone(),
            None => {
                let source = read(file)?;
                documents.set(&self.backend, file, source.clone(), false);
                source
            }
        };
        let pin = documents.pin(file);
        documents.trim(&self.backend, self.backend.dialect().habits().open_limit);
        drop(documents);
        lock(&self.sources).insert(file.to_owned(), (source.clone(), pin));
        Ok(source.text)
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

    /// The text of `file` as the server has it, without opening it.
    pub fn source(&self, file: &Path) -> Result<Source, Error> {
        if let Some((source, _)) = lock(&self.sources).get(file) {
            return Ok(source.clone());
        }
        let open = {
            let mut documents = self.backend.documents();
            if !file.starts_with(&self.backend.launch().key.root) {
                documents.note_shown(file);
            }
            documents.get(file).map(|open| open.source.clone())
        };
        let source = open.map_or_else(|| read(file), Ok)?;
        lock(&self.sources).insert(file.to_owned(), (source.clone(), None));
        Ok(source)
    }

    /// Whether a file that this view has used has changed since, so that the positions in an
    /// answer may not fit its text.
    pub async fn is_outdated(&self) -> Result<bool, Error> {
        let files: Vec<PathBuf> = lock(&self.sources).keys().cloned().collect();
        let Shared { watcher, freshness, .. } = &*self.backend.0;
        let mut freshness = freshness.lock().await;
        if !watcher.is_set_up() && files.iter().all(|file| watcher.is_untouched(file)) {
            freshness.coverage.follow_registrations(&self.backend).await;
            return Ok(false);
        }
        let changes = freshness.pending(&self.backend).await?;
        freshness.catch_up(&self.backend, changes, &[], &self.substitutes).await?;
        let documents = self.backend.documents();
        Ok(files.iter().any(|file| documents.has_changed_since(file, self.epoch)))
    }

    /// Why the answers so far may be partial.
    pub fn gaps(&self) -> Vec<Gap> {
        let complaint = self.backend.signals().complaint.clone();
        let lag = self.backend.dialect().may_lag().then_some(Gap::Lagging);
        lock(&self.gaps).iter().cloned().chain(complaint.map(Gap::Complaint)).chain(lag).collect()
    }

    /// Sorts `files`, which an answer about `origin` left out, by what the server knows of them.
    pub async fn reach(&self, origin: &Path, files: Vec<PathBuf>) -> Result<Reach, Error> {
        self.backend.dialect().reach(self, origin, files).await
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

    fn note(&self, gap: Gap) {
        let mut gaps = lock(&self.gaps);
        if !gaps.contains(&gap) {
            gaps.push(gap);
        }
    }
}

fn read(file: &Path) -> Result<Source, Error> {
    Source::read(file).map_err(|source| Error::File { path: file.to_owned(), source })
}
