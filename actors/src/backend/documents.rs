//! The documents that a server has open, and the notifications that keep it in step with them.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use lsp_types::{Position, Range};
use serde_json::json;
use tokio::time::Instant;

use super::{Backend, Source, strays::Strays};
use crate::{
    protocol::{document, uri},
    text::{LineEnds, Text},
};

const MAX_REMEMBERED_FILES: usize = 4096;

#[derive(Default)]
pub struct Documents {
    open: HashMap<PathBuf, Document>,
    /// One count for all documents, so that a reopened one never repeats a version.
    version: i64,
    /// Counts the changes to what the server knows. Two views in one epoch see the same code.
    pub epoch: u64,
    /// The epoch of each file's last change.
    changed_in: HashMap<PathBuf, u64>,
    forgotten_before: u64,
    shown: HashSet<PathBuf>,
    pub strays: Strays,
    /// These stay open only while calls use them.
    open_strays: HashSet<PathBuf>,
}

pub struct Document {
    pub source: Source,
    pub sent: Sent,
    /// The text is not the disk's.
    pub is_substitute: bool,
    /// The backend's watcher reports changes to it, so it need not be looked at on every call.
    pub is_watched: bool,
    pub used_at: Instant,
    pin: Pin,
}

/// The last time that a document's text went to the server.
#[derive(Clone, Copy)]
pub struct Sent {
    pub version: i64,
    pub text_at: Instant,
    /// When the text, or the save notice after it, was sent.
    pub at: Instant,
    pub epoch: u64,
    is_saved: bool,
}

/// Keeps a document open while a call holds a clone.
pub type Pin = Arc<()>;

impl Document {
    fn is_unused(&self) -> bool {
        Arc::strong_count(&self.pin) == 1 && !self.is_substitute
    }
}

impl Documents {
    pub fn len(&self) -> usize {
        self.open.len()
    }

    pub fn get(&self, path: &Path) -> Option<&Document> {
        self.open.get(path)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&PathBuf, &Document)> {
        self.open.iter()
    }

    pub fn pin(&mut self, path: &Path) -> Option<Pin> {
        let document = self.open.get_mut(path)?;
        document.used_at = Instant::now();
        Some(document.pin.clone())
    }

    /// Begins a new epoch, in which `paths` have changed.
    pub fn note_change<'a>(&mut self, paths: impl IntoIterator<Item = &'a Path>) {
        self.epoch += 1;
        if self.changed_in.len() >= MAX_REMEMBERED_FILES {
            self.changed_in.clear();
            self.forgotten_before = self.epoch - 1;
        }
        self.changed_in.extend(paths.into_iter().map(|path| (path.to_owned(), self.epoch)));
    }

    pub fn has_changed_since(&self, path: &Path, epoch: u64) -> bool {
        self.changed_in.get(path).map_or(self.forgotten_before, |changed| *changed) > epoch
    }

    pub fn has_shown(&self, path: &Path) -> bool {
        self.shown.contains(path) || self.open.contains_key(path)
    }

    pub fn note_shown(&mut self, path: &Path) {
        if self.shown.len() >= MAX_REMEMBERED_FILES {
            self.shown.clear();
        }
        self.shown.insert(path.to_owned());
    }

    /// Gives the server `source` as the text of `path`, and says whether that changed an open text.
    pub fn set(
        &mut self,
        backend: &Backend,
        path: &Path,
        source: Source,
        is_substitute: bool,
    ) -> bool {
        let Some(document) = self.open.get_mut(path) else {
            self.open(backend, path, source, is_substitute);
            return false;
        };
        document.is_substitute = is_substitute;
        if document.source.text == source.text {
            document.source.renew(source);
            return false;
        }
        // tsserver's wrapper counts the old text's lines otherwise, and would leave the last ones.
        let is_miscounted = backend.dialect().habits().line_ends == LineEnds::Separators
            && document.source.text.has_separators();
        // clangd 22 would patch the imports that it has parsed, though the file no longer starts with them.
        let has_new_start = backend.dialect().habits().keeps_imports_parsed
            && document.source.text.line(1) != source.text.line(1);
        let old = std::mem::replace(&mut document.source, source).text;
        self.note_change([path]);
        self.send_change(backend, path, &old, is_miscounted || has_new_start);
        true
    }

    /// Sends the text of an open document again, so that the server publishes for it again.
    pub fn resend(&mut self, backend: &Backend, path: &Path) {
        let Some(text) = self.get(path).map(|open| open.source.text.clone()) else { return };
        self.send_change(backend, path, &text, backend.dialect().habits().keeps_imports_parsed);
    }

    /// Sends a save notice, unless one has followed the text last sent.
    pub fn save_once(&mut self, backend: &Backend, path: &Path) {
        let Some(open) = self.open.get_mut(path).filter(|open| !open.sent.is_saved) else { return };
        (open.sent.is_saved, open.sent.at) = (true, Instant::now());
        let mut params = json!({ "textDocument": document(path) });
        if backend.signals().capabilities["textDocumentSync"]["save"]["includeText"] == true {
            params["text"] = text_for(backend, &open.source);
        }
        backend.notify("textDocument/didSave", params);
    }

    pub fn close(&mut self, backend: &Backend, path: &Path) {
        if self.open.remove(path).is_some() {
            self.open_strays.remove(path);
            backend.notify("textDocument/didClose", json!({ "textDocument": document(path) }));
        }
    }

    /// Closes the documents used longest ago, down to `limit`, but none that a call is using.
    pub fn trim(&mut self, backend: &Backend, limit: usize) {
        let excess = self.open.len().saturating_sub(limit);
        if excess == 0 {
            return;
        }
        let unused = self.open.iter().filter(|(_, open)| open.is_unused());
        let mut unused: Vec<_> = unused.map(|(path, open)| (open.used_at, path.clone())).collect();
        unused.sort_unstable();
        for (_, path) in unused.into_iter().take(excess) {
            self.close(backend, &path);
        }
    }

    /// Closes the [`Strays`] that no call is using, and that are not `asked` about.
    pub fn close_strays(&mut self, backend: &Backend, asked: &[PathBuf]) {
        let is_spare = |path: &&PathBuf| {
            !asked.contains(path) && self.open.get(*path).is_some_and(Document::is_unused)
        };
        for path in self.open_strays.iter().filter(is_spare).cloned().collect::<Vec<_>>() {
            self.close(backend, &path);
        }
    }

    /// Reads the ignore rules again.
    pub fn find_strays(&mut self, backend: &Backend) {
        self.strays = Strays::default();
        let watched = self
            .open
            .iter()
            .filter(|(path, open)| open.is_watched || backend.ignored_folder(path).is_some())
            .map(|(path, _)| path);
        self.open_strays =
            watched.filter(|path| self.strays.includes(backend.launch(), path)).cloned().collect();
    }

    fn open(&mut self, backend: &Backend, path: &Path, source: Source, is_substitute: bool) {
        let sent = self.next_sent();
        send_open(backend, path, &source, sent.version);
        let document = Document {
            source,
            sent,
            is_substitute,
            is_watched: backend.watches(path),
            used_at: sent.at,
            pin: Pin::default(),
        };
        // Being open is all that keeps an unwatched file current.
        let is_followed = document.is_watched || backend.ignored_folder(path).is_some();
        if is_followed && self.strays.includes(backend.launch(), path) {
            self.open_strays.insert(path.to_owned());
        }
        self.open.insert(path.to_owned(), document);
    }

    fn send_change(&mut self, backend: &Backend, path: &Path, old: &Text, must_reopen: bool) {
        let habits = backend.dialect().habits();
        let is_incremental = backend.signals().syncs_incrementally();
        let old_end = is_incremental.then(|| old.certain_end()).flatten();
        // A range that the server counts otherwise would leave part of the old text.
        let must_reopen = must_reopen || habits.needs_ranges && is_incremental && old_end.is_none();
        let sent = self.next_sent();
        let Some(open) = self.open.get_mut(path) else { return };
        let last_sent_in = std::mem::replace(&mut open.sent, sent).epoch;
        let has_changed = |(other, epoch): (&PathBuf, &u64)| *epoch > last_sent_in && other != path;
        let is_stale =
            || self.forgotten_before > last_sent_in || self.changed_in.iter().any(has_changed);
        if must_reopen || habits.keeps_imports_parsed && is_stale() {
            backend.notify("textDocument/didClose", json!({ "textDocument": document(path) }));
            return send_open(backend, path, &open.source, sent.version);
        }
        let mut params = json!({
            "textDocument": { "uri": uri::from_path(path), "version": sent.version },
            "contentChanges": [{}],
        });
        if let Some(end) = old_end {
            params["contentChanges"][0]["range"] = json!(Range::new(Position::default(), end));
        }
        params["contentChanges"][0]["text"] = text_for(backend, &open.source);
        backend.dialect().adjust_change(&mut params);
        backend.notify("textDocument/didChange", params);
    }

    fn next_sent(&mut self) -> Sent {
        self.version += 1;
        let now = Instant::now();
        Sent { version: self.version, text_at: now, at: now, epoch: self.epoch, is_saved: false }
    }
}

fn text_for(backend: &Backend, source: &Source) -> serde_json::Value {
    let habits = backend.dialect().habits();
    match () {
        () if habits.counts_mark => source.text.with_mark().into(),
        () if habits.replaces_lone_returns => source.text.without_lone_returns().into(),
        () => source.text.as_str().into(),
    }
}

fn send_open(backend: &Backend, path: &Path, source: &Source, version: i64) {
    let mut params = json!({ "textDocument": {
        "uri": uri::from_path(path),
        "languageId": backend.launch().language_of(path).unwrap_or("plaintext"),
        "version": version,
    }});
    params["textDocument"]["text"] = text_for(backend, source);
    backend.notify("textDocument/didOpen", params);
}
