//! The freshness barrier: brings a server up to date with the disk before it is asked anything.

use std::{
    collections::{HashMap, HashSet},
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde_json::{Value, json};
use tokio::{sync::OwnedMutexGuard, time::Instant};

use super::{
    Backend, Error, Launch, Source, Substitutes,
    coverage::{Coverage, Pending},
    documents::Documents,
    name_matches,
    settling::{Batch, Settling},
    strays::Strays,
};
use crate::{
    dependencies,
    protocol::uri,
    unblock,
    watcher::{Change, ChangeKind},
};

pub struct Freshness {
    pub coverage: Coverage,
    settling: Settling,
}

/// A server's state just after it was told of every change.
pub struct Told {
    pub epoch: u64,
    pub settling: Settling,
    /// A path at which only open documents are kept current.
    pub unwatched: Option<PathBuf>,
}

impl Freshness {
    pub fn new(coverage: Coverage) -> Self {
        Self { coverage, settling: Settling::default() }
    }

    /// Every change on disk so far that the server has not been told of.
    pub async fn pending(
        &mut self,
        backend: &Backend,
        asked: Option<&[PathBuf]>,
    ) -> Result<Pending, Error> {
        let pending = tokio::select! {
            biased;
            pending = self.coverage.pending(backend, asked) => pending,
            error = backend.ended() => return Err(error),
        };
        match pending {
            Ok(pending) => Ok(pending),
            Err(reason) => Err(restart(backend, reason).await),
        }
    }

    /// Tells the server of what is pending, and gives it `substitutes` in place of the disk's text.
    pub async fn catch_up(
        mut this: OwnedMutexGuard<Self>,
        backend: &Backend,
        Pending { changes, reached }: Pending,
        asked: &[PathBuf],
        substitutes: &Substitutes,
    ) -> Result<Told, Error> {
        // Most calls find nothing to tell, and handing work to a thread costs more than this look.
        let is_quiet = changes.is_empty()
            && substitutes.is_empty()
            && !this.coverage.is_blind()
            && this.doubtful(backend, asked, substitutes).is_empty();
        let (server, asked, substitutes) = (backend.clone(), asked.to_vec(), substitutes.clone());
        // The work owns the lock, so cancellation neither loses nor reorders a change.
        let work = move || {
            if !is_quiet {
                this.tell(&server, changes, &asked, &substitutes)?;
            }
            server
                .0
                .surroundings
                .fetch_add(reached.is_beyond_tree.into(), std::sync::atomic::Ordering::Relaxed);
            this.coverage.advance(reached);
            let (epoch, unwatched) = (server.documents().epoch, this.coverage.unwatched());
            Ok(Told {
                epoch,
                settling: this.settling.clone(),
                unwatched: unwatched.map(Into::into),
            })
        };
        match if is_quiet { work() } else { unblock(work).await } {
            Ok(told) => Ok(told),
            Err(reason) => Err(restart(backend, reason).await),
        }
    }

    /// Sends the notifications, or says why a new server is the surer or quicker way. This blocks.
    fn tell(
        &mut self,
        backend: &Backend,
        changes: Vec<Change>,
        asked: &[PathBuf],
        substitutes: &Substitutes,
    ) -> Result<(), &'static str> {
        let (launch, habits) = (backend.launch(), backend.dialect().habits());
        let is_source =
            |path: &Path| launch.language_of(path).is_some() && !dependencies::is_package(path);
        let sources: Vec<&Change> =
            changes.iter().filter(|change| is_source(&change.path)).collect();
        let is_project_changed = changes.iter().any(|change| defines_project(launch, &change.path));
        // An untrusted project was found harmless as it was, so it is examined afresh.
        if is_project_changed && !(habits.reloads_project && launch.trusted) {
            return Err("was started before the project's configuration changed");
        }
        let mut read_by_server = (changes.iter())
            .filter(|change| is_source(&change.path) || defines_project(launch, &change.path));
        if read_by_server.any(|change| backend.dialect().is_outdated_by(change)) {
            return Err("would not have noticed a changed file");
        }
        if sources.len() > habits.catch_up_limit {
            return Err("fell behind by too many changed files");
        }

        // Files are read before the documents are locked, as the runtime's thread locks those too.
        let is_loaded = |documents: &Documents, path: &Path| {
            !habits.applies_file_events || habits.goes_by_times || documents.get(path).is_some()
        };
        let doubtful = self.doubtful(backend, asked, substitutes);
        let changed = sources.iter().map(|change| &change.path).chain(&doubtful);
        let needed = changed.filter(|path| is_loaded(&backend.documents(), path));
        let replaced = substitutes.keys().filter(|path| backend.documents().get(path).is_none());
        let mut read = HashMap::new();
        for path in needed.chain(replaced) {
            read.entry(path.clone()).or_insert_with(|| Source::read(path));
        }

        let began_at = Instant::now();
        let mut documents = backend.documents();
        if changes.iter().any(|change| Strays::holds_rules(&change.path)) {
            documents.find_strays(backend);
        }
        let mut created = sources.iter().filter(|change| change.kind == ChangeKind::Created);
        if habits.remembers_closed
            && created.any(|change| documents.strays.is_ignored(launch, &change.path))
        {
            return Err("cannot tell whether a new ignored file belongs to its project");
        }
        let reported = changes.iter().filter(|_| habits.hears_of_files).filter(|change| {
            habits.hears_of_all_files
                || is_source(&change.path)
                || defines_project(launch, &change.path)
        });
        let mut events: Vec<Value> =
            reported.map(|change| file_event(&change.path, change.kind)).collect();
        if !changes.is_empty() || self.coverage.is_blind() {
            documents.note_change(changes.iter().map(|change| change.path.as_path()));
        }
        // This goes first: pyright leaves dependents stale if a changed file is opened unannounced.
        if !habits.rechecks_on_file_events {
            report(backend, std::mem::take(&mut events));
        }

        let mut update = Update {
            backend,
            documents: &mut documents,
            read,
            edited: Vec::new(),
            is_structural: false,
            has_unsaved_file: false,
        };
        if habits.reads_ahead {
            let created = sources.iter().filter(|change| change.kind == ChangeKind::Created);
            update.reload_folders_of(created.map(|change| &*change.path));
        }
        for change in sources.iter().filter(|change| !substitutes.contains_key(&change.path)) {
            update.is_structural |= change.kind != ChangeKind::Changed;
            if is_loaded(update.documents, &change.path) {
                let was_open = update.documents.get(&change.path).is_some();
                update.load(&change.path);
                if habits.applies_file_events && !was_open {
                    update.documents.close(backend, &change.path);
                }
                update.documents.trim(backend, habits.open_limit);
            }
        }
        for path in &doubtful {
            if update.read.contains_key(path) && update.documents.get(path).is_some() {
                update.load(path);
            }
        }
        for (path, text) in substitutes {
            update.substitute(path, Source::in_memory(text.clone()));
        }

        let Update { edited, is_structural, has_unsaved_file, .. } = update;
        if habits.rechecks_on_file_events {
            let unreported =
                edited.iter().filter(|path| sources.iter().all(|change| change.path != **path));
            events.extend(unreported.map(|path| file_event(path, ChangeKind::Changed)));
            report(backend, events);
        }
        if habits.wants_saves {
            edited.iter().for_each(|path| documents.save_once(backend, path));
        }
        if !changes.is_empty() || !edited.is_empty() || is_structural {
            let batch = Batch {
                began_at,
                on_disk: changes,
                edited,
                is_structural,
                has_unsaved_file,
                is_project_changed,
            };
            self.settling.begin(backend, batch);
        }
        Ok(())
    }

    /// The open documents whose text may not be the disk's, though no change has been reported.
    fn doubtful(
        &self,
        backend: &Backend,
        asked: &[PathBuf],
        substitutes: &Substitutes,
    ) -> Vec<PathBuf> {
        let is_blind = self.coverage.is_blind();
        let is_asked = |path: &Path| asked.iter().any(|file| file.as_os_str() == path.as_os_str());
        let candidates: Vec<_> = (backend.documents().iter())
            .filter(|(path, open)| {
                open.is_substitute || is_blind || !open.is_watched || is_asked(path)
            })
            .filter(|(path, _)| !substitutes.contains_key(*path))
            .map(|(path, open)| (path.clone(), open.is_substitute, open.source.clone()))
            .collect();
        (candidates.into_iter())
            .filter(|(path, is_substitute, source)| *is_substitute || !source.is_current(path))
            .map(|(path, ..)| path)
            .collect()
    }
}

struct Update<'a> {
    backend: &'a Backend,
    documents: &'a mut Documents,
    /// The files that were read ahead, until each is used.
    read: HashMap<PathBuf, io::Result<Source>>,
    edited: Vec<PathBuf>,
    is_structural: bool,
    has_unsaved_file: bool,
}

impl Update<'_> {
    fn on_disk(&mut self, path: &Path) -> io::Result<Source> {
        self.read.remove(path).unwrap_or_else(|| Source::read(path))
    }

    /// Makes the server's text of `path` the disk's.
    fn load(&mut self, path: &Path) {
        let was_open = self.documents.get(path).is_some();
        match self.on_disk(path) {
            Ok(source) => {
                if self.documents.set(self.backend, path, source, false) || !was_open {
                    self.edited.push(path.to_owned());
                }
                if !was_open && self.backend.dialect().habits().wants_change_notices {
                    self.documents.resend(self.backend, path);
                }
            }
            Err(_) => {
                if self.backend.dialect().habits().forgets_late && !path.exists() {
                    self.documents.set(
                        self.backend,
                        path,
                        Source::in_memory(Arc::default()),
                        false,
                    );
                }
                self.documents.close(self.backend, path);
                self.documents.note_change([path]);
                self.edited.push(path.to_owned());
                self.is_structural = true;
            }
        }
    }

    fn reload_folders_of<'a>(&mut self, files: impl Iterator<Item = &'a Path>) {
        let mut folders = HashSet::new();
        for file in files {
            if self.documents.get(file).is_none() && folders.insert(file.parent()) {
                self.documents.set(self.backend, file, Source::in_memory(Arc::default()), false);
                self.documents.close(self.backend, file);
            }
        }
    }

    fn substitute(&mut self, path: &Path, source: Source) {
        if self.documents.get(path).is_none() {
            // Servers take an opened file to be what they already know, and leave dependents stale.
            let on_disk = self.on_disk(path);
            self.has_unsaved_file |= on_disk.is_err();
            let on_disk = on_disk.unwrap_or_else(|_| Source::in_memory(Arc::default()));
            self.documents.set(self.backend, path, on_disk, true);
        }
        if self.documents.set(self.backend, path, source, true) {
            self.edited.push(path.to_owned());
        }
    }
}

pub fn defines_project(launch: &Launch, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let installs_packages = || {
        let folder =
            |pattern: &&String| path.parent().is_some_and(|parent| parent.ends_with(pattern));
        dependencies::is_package(path)
            && launch.project_files.iter().any(|pattern| folder(&pattern))
    };
    let root = &launch.key.root;
    let is_near = || {
        path.starts_with(root)
            || dependencies::owner(path)
                .as_deref()
                // A Python environment keeps its packages two folders down.
                .map(|owner| {
                    let is_library = ["lib", "lib64", "Lib"].iter().any(|lib| owner.ends_with(lib));
                    owner.ancestors().nth(2).filter(|_| is_library).unwrap_or(owner)
                })
                .or(path.ancestors().skip(1).find(|folder| !folder.ends_with(".cargo")))
                .is_some_and(|folder| root.starts_with(folder))
    };
    (launch.project_files.iter().any(|pattern| name_matches(pattern, &name)) || installs_packages())
        && is_near()
        || launch.base_files.iter().any(|file| file == path)
}

pub fn report(backend: &Backend, events: Vec<Value>) {
    if !events.is_empty() {
        backend.notify("workspace/didChangeWatchedFiles", json!({ "changes": events }));
    }
}

pub fn file_event(path: &Path, kind: ChangeKind) -> Value {
    let kind = match kind {
        ChangeKind::Created => 1,
        ChangeKind::Changed => 2,
        ChangeKind::Deleted => 3,
    };
    json!({ "uri": uri::from_path(path), "type": kind })
}

async fn restart(backend: &Backend, reason: &'static str) -> Error {
    backend.stop(reason);
    backend.ended().await
}
