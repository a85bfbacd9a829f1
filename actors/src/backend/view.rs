//! One call's use of a backend that is up to date.

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, atomic::Ordering},
    time::Duration,
};

use serde_json::{Value, json};
use tokio::{
    sync::{OwnedRwLockReadGuard, OwnedRwLockWriteGuard},
    time::{Instant, timeout, timeout_at},
};

use super::{
    Backend, Error, Lease, Source,
    actor::Message,
    documents::{Pin, Sent},
    lock,
};
use crate::{
    dialect::{Blindspots, Reach},
    problem::{FileFindings, Findings, Problem},
    protocol::items,
    text::{Text, Units},
};

/// The longest wait for a sign from a server before an overtaken request is sent again.
const MAX_RETRY_WAIT: Duration = Duration::from_millis(100);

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
    /// The tree is too large to watch.
    Unwatched,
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
        let shared = self.0.0.clone();
        _ = shared.actor.cast(Message::Attend);
        self.wait_for(|signals| signals.initialized_at).await?;
        let gate = shared.gate.clone();
        let gate = match access.exclusive || !access.substitutes.is_empty() {
            true => (None, Some(gate.write_owned().await)),
            false => (Some(gate.read_owned().await), None),
        };
        let mut freshness = shared.freshness.lock().await;
        freshness.catch_up(&self, &access.files, &access.substitutes).await?;
        let epoch = self.documents().epoch;
        let view = View {
            backend: self,
            substitutes: access.substitutes,
            patience,
            epoch,
            sources: Mutex::default(),
            gaps: Mutex::new(freshness.is_blind().then_some(Gap::Unwatched).into_iter().collect()),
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

    /// What the server counts within a line.
    pub fn units(&self) -> Units {
        match self.backend.signals().units {
            Units::Utf16 if self.backend.dialect().habits().counts_mark => Units::Utf16AndMark,
            units => units,
        }
    }

    /// Whether the server offers `method`, under the capability at the JSON `pointer` or by registration.
    pub fn offers(&self, pointer: &str, method: &str) -> bool {
        self.backend.signals().offers(pointer, method)
    }

    /// How many more files one call may open.
    pub fn open_budget(&self) -> usize {
        self.backend.dialect().habits().open_limit / 2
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
        let mut freshness = self.backend.0.0.freshness.lock().await;
        freshness.catch_up(&self.backend, &[], &self.substitutes).await?;
        let documents = self.backend.documents();
        Ok(files.iter().any(|file| documents.has_changed_since(file, self.epoch)))
    }

    /// Why the answers so far may be partial.
    pub fn gaps(&self) -> Vec<Gap> {
        let complaint = self.backend.signals().complaint.clone();
        lock(&self.gaps).iter().cloned().chain(complaint.map(Gap::Complaint)).collect()
    }

    /// Asks once the server is ready, and again if it turns out not to have been.
    pub async fn request(&self, method: &'static str, params: Value) -> Result<Value, Error> {
        let mut retry_wait = Duration::ZERO;
        let mut doubted = None;
        loop {
            let is_ready = self.ready().await?;
            let sent_at = Instant::now();
            let answer = self.backend.exchange(method, params.clone()).await;
            let stayed_ready = self
                .backend
                .dialect()
                .ready_at(&self.backend.signals())
                .is_some_and(|at| at <= sent_at);
            // Some servers report progress for the request itself, and would be asked forever.
            let is_repeat = doubted.as_ref().map(Option::as_ref) == Some(answer.as_ref().ok());
            match answer {
                Err(error) if error.is_overtaken() => {
                    _ = timeout(retry_wait, self.backend.0.0.common.signals.subscribe().changed())
                        .await;
                    retry_wait = (retry_wait * 2 + Duration::from_millis(1)).min(MAX_RETRY_WAIT);
                }
                Ok(_) | Err(Error::Rejected { .. }) if is_ready && !stayed_ready && !is_repeat => {
                    doubted = Some(answer.ok())
                }
                Ok(answer) => {
                    self.backend.0.0.has_answered.store(true, Ordering::Relaxed);
                    let is_empty = answer.is_null() || answer.as_array().is_some_and(Vec::is_empty);
                    let was_at_work = is_ready && !stayed_ready;
                    if is_empty
                        && (was_at_work
                            || !self.backend.dialect().confirms_empty(&self.backend).await?)
                    {
                        self.note(Gap::Unconfirmed);
                    }
                    return Ok(answer);
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// Runs a server command once, and gives the edits that the server asks for meanwhile.
    /// The view must be exclusive, as such edits do not name their command.
    pub async fn execute(&self, command: &Value) -> Result<Vec<Value>, Error> {
        let params =
            json!({ "command": command["command"], "arguments": items(&command["arguments"]) });
        Ok(self
            .backend
            .exchange_with("workspace/executeCommand", params, Some(Vec::new()))
            .await?
            .edits)
    }

    /// The problems in `files`, which are opened for it.
    pub async fn diagnostics(&self, files: &[PathBuf]) -> Result<Findings, Error> {
        let mut unreadable = Findings::new();
        for file in files {
            if let Err(Error::File { source, .. }) = self.open(file) {
                unreadable.entry(file.clone()).or_default().doubt =
                    Some(format!("it cannot be checked: {source}"));
            }
        }
        let files: Vec<_> =
            files.iter().filter(|file| !unreadable.contains_key(*file)).cloned().collect();
        let mut findings = self.backend.dialect().diagnose(self, &files).await?;
        findings.append(&mut unreadable);
        if let Some(doubt) = self.gaps().iter().find_map(Gap::doubt) {
            findings.values_mut().for_each(|found| _ = found.doubt.get_or_insert(doubt.clone()));
        }
        self.backend.0.0.has_answered.store(true, Ordering::Relaxed);
        let mut documents = self.backend.documents();
        if documents.epoch == self.epoch && self.backend.dialect().habits().checks_files_alone {
            let confirmed = findings.iter().filter(|(_, found)| found.doubt.is_none());
            documents.findings.extend(confirmed.map(|(file, found)| (file.clone(), found.clone())));
        }
        Ok(findings)
    }

    /// The problems that the server itself finds in an open `file`, without waiting for a build.
    pub async fn analysis(&self, file: &Path) -> Result<Vec<Problem>, Error> {
        Ok(self.backend.dialect().analyse(self, file).await?.analysis)
    }

    /// Like [`Self::diagnostics`], but reuses what was found since the last change.
    pub async fn recent_diagnostics(&self, files: &[PathBuf]) -> Result<Findings, Error> {
        let mut findings: Findings = {
            let documents = self.backend.documents();
            files
                .iter()
                .filter_map(|file| Some((file.clone(), documents.findings.get(file)?.clone())))
                .collect()
        };
        let unknown: Vec<_> =
            files.iter().filter(|file| !findings.contains_key(*file)).cloned().collect();
        if !unknown.is_empty() {
            findings.extend(self.diagnostics(&unknown).await?);
        }
        Ok(findings)
    }

    /// Sorts `files`, which an answer about `origin` left out, by what the server knows of them.
    pub async fn reach(&self, origin: &Path, files: Vec<PathBuf>) -> Result<Reach, Error> {
        self.backend.dialect().reach(self, origin, files).await
    }

    /// Waits until files that were just opened count in the server's answers.
    pub async fn absorb(&self, opened: &[PathBuf]) -> Result<(), Error> {
        self.backend.dialect().absorb(self, opened).await
    }

    /// Waits for the server to be ready, and says whether it became so in time.
    pub async fn ready(&self) -> Result<bool, Error> {
        let ready = self.backend.wait_until(|signals| self.backend.dialect().ready_at(signals));
        let is_ready = self.patiently(ready).await.transpose()?.is_some();
        if !is_ready {
            self.note(Gap::StillIndexing);
        }
        Ok(is_ready)
    }

    /// Waits for `work` as long as the view's patience lasts.
    pub(crate) async fn patiently<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        timeout_at(self.patience, work).await.ok()
    }

    pub(crate) fn epoch(&self) -> u64 {
        self.epoch
    }

    pub(crate) fn substituted(&self) -> impl Iterator<Item = &PathBuf> {
        self.substitutes.keys()
    }

    /// Makes sure that the text of `file` has gone to the server since the last change to any file.
    pub(crate) fn refresh(&self, file: &Path, with_save: bool) -> Option<Sent> {
        let mut documents = self.backend.documents();
        if documents.get(file)?.sent.epoch < self.epoch {
            documents.resend(&self.backend, file);
        }
        if with_save {
            documents.save_once(&self.backend, file);
        }
        Some(documents.get(file)?.sent)
    }

    /// Reads protocol diagnostics against the text of `file`.
    pub(crate) fn findings(&self, file: &Path, diagnostics: &Value) -> Result<FileFindings, Error> {
        let (text, units) = (self.open(file)?, self.units());
        let problems = items(diagnostics)
            .iter()
            .filter_map(|diagnostic| Problem::from_diagnostic(diagnostic, &text, units));
        Ok(FileFindings { analysis: problems.collect(), ..FileFindings::default() })
    }

    fn note(&self, gap: Gap) {
        let mut gaps = lock(&self.gaps);
        if !gaps.contains(&gap) {
            gaps.push(gap);
        }
    }
}

impl Gap {
    fn doubt(&self) -> Option<String> {
        match self {
            Self::StillIndexing => Some("the server is still indexing".into()),
            Self::Complaint(complaint) => Some(format!("the server reports: {complaint}")),
            Self::Unwatched | Self::Unconfirmed => None,
        }
    }
}

fn read(file: &Path) -> Result<Source, Error> {
    Source::read(file).map_err(|source| Error::File { path: file.to_owned(), source })
}
