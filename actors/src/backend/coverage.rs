//! What is watched for one server: its tree, and what its project reaches outside that.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::SystemTime,
};

use super::{Backend, Launch, freshness::defines_project, imported::Imported, links::Links};
use crate::{
    dependencies, lock,
    protocol::{items, uri},
    supervisor::Supervisor,
    unblock,
    watcher::{self, Change, ChangeKind, Changes, Generation, Stamp, Watcher},
};

const MAX_WATCHED_TREES: usize = 64;
/// Each costs a system call at every barrier.
const MAX_LOOSE_FILES: usize = 256;
const MISSED_CHANGES: &str = "missed changes on disk";
const RELINKED: &str = "was started before a linked folder changed";

pub struct Coverage {
    /// The backend's own tree comes first.
    trees: Vec<Tree>,
    /// Files in none of the trees, as the server last heard of them.
    loose: BTreeMap<PathBuf, Stamp>,
    /// Held while it is brought up to date.
    imported: Arc<Mutex<Imported>>,
    /// The changed files that `imported` has yet to read.
    unread: Arc<Mutex<Vec<PathBuf>>>,
    /// `None` until the first barrier.
    links: Option<Links>,
    /// Folders that the server asked to have watched, and that have been considered.
    considered: BTreeSet<String>,
    /// The first path that there was no room to watch.
    past_limit: Option<PathBuf>,
    /// The server has read nothing before this.
    started_at: SystemTime,
    supervisor: Supervisor,
}

struct Tree {
    watcher: Watcher,
    seen: Generation,
    /// The links that have been followed.
    links: Option<Arc<BTreeSet<PathBuf>>>,
}

/// What a server has yet to be told.
#[derive(Default)]
pub struct Pending {
    pub changes: Vec<Change>,
    pub reached: Reached,
}

/// The state of each tree and loose file that some changes lead to.
#[derive(Default)]
pub struct Reached {
    generations: Vec<Generation>,
    stamps: Vec<(PathBuf, Stamp)>,
    /// How many changes in imported folders.
    imported: usize,
    /// Something has changed that is not among the tree's own sources.
    pub is_beyond_tree: bool,
}

impl Coverage {
    pub fn new(launch: Arc<Launch>, watcher: Watcher, supervisor: Supervisor) -> Self {
        let started_at = watcher::exact_file_clock();
        Self {
            imported: Arc::new(Mutex::new(Imported::new(launch, watcher.clone(), started_at))),
            unread: Arc::default(),
            trees: vec![Tree { seen: watcher.generation(), watcher, links: None }],
            loose: BTreeMap::new(),
            links: None,
            considered: BTreeSet::new(),
            past_limit: None,
            started_at,
            supervisor,
        }
    }

    /// A path at which only open documents are kept current, if there is one.
    pub fn unwatched(&self) -> Option<&Path> {
        let blind = self.trees.iter().find(|tree| tree.watcher.is_blind());
        blind.map(|tree| tree.watcher.root()).or(self.past_limit.as_deref())
    }

    pub fn is_blind(&self) -> bool {
        self.trees[0].watcher.is_blind()
    }

    /// Every change on disk that the server has not been told of, under each path that it may know
    /// the file by. An error says why only a new server can be current.
    ///
    /// `asked` are the files that the call is about. It is `None` for a call that is older than
    /// the server, which need not wait until the project's imports are known.
    pub async fn pending(
        &mut self,
        backend: &Backend,
        asked: Option<&[PathBuf]>,
    ) -> Result<Pending, &'static str> {
        self.follow_registrations(backend).await;
        let (mut changes, mut reached) = (Vec::new(), Reached::default());
        // Following links can add trees, which have links of their own.
        while reached.generations.len() < self.trees.len() {
            for tree in &self.trees[reached.generations.len()..] {
                let (generation, Changes::Known(known)) =
                    tree.watcher.changes_since(tree.seen).await
                else {
                    return Err(MISSED_CHANGES);
                };
                reached.is_beyond_tree |= !reached.generations.is_empty() && !known.is_empty();
                changes.extend(known);
                reached.generations.push(generation);
            }
            if !self.trees.iter().all(Tree::has_followed_links) {
                self.extend(backend).await?;
            }
        }
        for (path, before, now) in self.loose_stamps().await {
            if before.still_holds(now) {
                continue;
            } else if path.is_dir() {
                return Err(RELINKED);
            }
            changes.push(Change { path: path.clone(), kind: before.change_to(now) });
            reached.stamps.push((path, now));
        }
        lock(&self.unread).extend(changes.iter().map(|change| change.path.clone()));
        if let Some(asked) = asked {
            let untold = self.imported(backend, asked).await?;
            reached.imported = untold.len();
            if !untold.is_empty() {
                changes = net([changes, untold].concat());
            }
        }
        reached.is_beyond_tree |= reached.imported > 0 || !reached.stamps.is_empty();
        // A folder is itself reported when it turns into one that is not looked into, or back.
        if changes.iter().any(|change| backend.launch().key.root.starts_with(&change.path)) {
            return Err(MISSED_CHANGES);
        }
        Ok(Pending { changes: self.with_aliases(backend, changes)?, reached })
    }

    /// The changes in the ignored folders that the project imports from.
    async fn imported(
        &mut self,
        backend: &Backend,
        asked: &[PathBuf],
    ) -> Result<Vec<Change>, &'static str> {
        let state =
            |it: &Imported| (it.outdated, it.untold.clone(), it.past_limit.clone(), it.polling());
        let is_quiet = |it: &Imported| lock(&self.unread).is_empty() && it.is_quiet(asked);
        let quiet = self.imported.try_lock().ok().filter(|it| is_quiet(it)).map(|it| state(&it));
        let (outdated, untold, past_limit, polling) = match quiet {
            Some(found) => found,
            None => unblock(self.update_imported(asked.to_vec(), state)).await,
        };
        self.past_limit = self.past_limit.take().or(past_limit);
        polling.into_iter().for_each(|why| _ = backend.0.polling.set(why));
        outdated.map_or(Ok(untold), Err)
    }

    /// The blocking work that brings `imported` up to date, and gives it to `read`.
    fn update_imported<T, Read: FnOnce(&Imported) -> T>(
        &self,
        asked: Vec<PathBuf>,
        read: Read,
    ) -> impl FnOnce() -> T + use<T, Read> {
        let (imported, unread) = (self.imported.clone(), self.unread.clone());
        move || {
            let mut imported = lock(&imported);
            let changed = std::mem::take(&mut *lock(&unread));
            imported.update(changed, &asked);
            read(&imported)
        }
    }

    /// Finds the project's imports in the background, so that the next call need not wait for that.
    pub fn prepare_imported(&self) {
        let (watcher, update) =
            (self.trees[0].watcher.clone(), self.update_imported(Vec::new(), |_| ()));
        tokio::spawn(async move {
            watcher.changes_since(watcher.generation()).await;
            // The runtime would wait for a blocking task before the process could end.
            _ = std::thread::Builder::new().name("imports".into()).spawn(update);
        });
    }

    /// The folders, in ignored ones, that the project imports from.
    pub async fn imported_folders(&self) -> BTreeSet<PathBuf> {
        let watcher = &self.trees[0].watcher;
        if !watcher.is_set_up() {
            watcher.changes_since(watcher.generation()).await;
        }
        unblock(self.update_imported(Vec::new(), |imported| imported.folders.clone())).await
    }

    /// Each loose file, with its stamp as the server last heard of it and as it is.
    async fn loose_stamps(&self) -> Vec<(PathBuf, Stamp, Stamp)> {
        if self.loose.is_empty() {
            return Vec::new();
        }
        let loose = self.loose.clone();
        let stamped = |(path, before): (&PathBuf, &Stamp)| (path.clone(), *before, Stamp::at(path));
        unblock(move || loose.iter().map(stamped).collect()).await
    }

    /// Notes that the server has been told.
    pub fn advance(&mut self, Reached { generations, stamps, imported, .. }: Reached) {
        if imported > 0 {
            lock(&self.imported).untold.drain(..imported);
        }
        for (tree, generation) in self.trees.iter_mut().zip(generations) {
            tree.seen = generation;
        }
        self.loose.extend(stamps);
    }

    fn with_aliases(
        &self,
        backend: &Backend,
        changes: Vec<Change>,
    ) -> Result<Vec<Change>, &'static str> {
        let Some(links) = self.links.as_ref().filter(|links| !links.is_empty()) else {
            return Ok(changes);
        };
        let launch = backend.launch();
        let matters =
            |path: &Path| launch.language_of(path).is_some() || defines_project(launch, path);
        let mut all = BTreeMap::<PathBuf, ChangeKind>::new();
        for Change { path, kind } in changes {
            if matters(&path) || dependencies::is_package(&path) || links.files.contains(&path) {
                let aliases = links.aliases(&path).ok_or(RELINKED)?;
                all.extend(aliases.into_iter().map(|alias| (alias, kind)));
            }
            all.insert(path, kind);
        }
        Ok(all.into_iter().map(|(path, kind)| Change { path, kind }).collect())
    }

    /// Watches what the trees leave out: the targets of their links, the configuration's base
    /// files, and a root that lies in a cache or the like.
    async fn extend(&mut self, backend: &Backend) -> Result<(), &'static str> {
        let launch = backend.launch();
        let found: Vec<_> = self.trees.iter().map(|tree| tree.watcher.links()).collect();
        let links = if found.iter().all(|links| links.is_empty()) {
            Links::default()
        } else {
            let (launch, found) = (launch.clone(), found.clone());
            let resolve = move || Links::resolve(&launch, found.iter().flat_map(|links| &**links));
            tokio::task::spawn_blocking(resolve).await.map_err(|_| MISSED_CHANGES)?
        };

        // No event tells of the files that came or went with such a link.
        let none = BTreeSet::new();
        let known = self.links.as_ref().map_or(&none, |known| &known.folders);
        let is_new = |(link, _): &(PathBuf, PathBuf)| {
            link.symlink_metadata().is_ok_and(|link| watcher::changed_since(&link, self.started_at))
        };
        let is_gone = |(link, target): &(PathBuf, PathBuf)| {
            dunce::canonicalize(link).ok().as_ref() != Some(target)
        };
        if links.folders.difference(known).any(is_new)
            || known.difference(&links.folders).any(is_gone)
        {
            return Err(RELINKED);
        }

        // A folder sorts before those in it, which it then covers.
        let targets = links.folders.iter().map(|(_, target)| target);
        for folder in targets.chain([&launch.key.root]).collect::<BTreeSet<_>>() {
            if let Some(watcher) = self.watcher_for(folder).await {
                let seen = watcher.generation_as_of(self.started_at).await.ok_or(MISSED_CHANGES)?;
                self.trees.push(Tree { watcher, seen, links: None });
            }
        }
        let bases = launch.base_files.iter().filter(|file| dependencies::owner(file).is_none());
        for file in bases.chain(&links.files).chain(&links.missing) {
            if self.loose.contains_key(file) || file.parent().is_some_and(|at| self.has(at)) {
                continue;
            }
            if self.loose.len() < MAX_LOOSE_FILES {
                self.loose.insert(file.clone(), Stamp::as_of(file, self.started_at));
            } else if !links.missing.contains(file) {
                self.past_limit.get_or_insert(file.clone());
            }
        }
        for (tree, found) in self.trees.iter_mut().zip(found) {
            tree.links = Some(found);
        }
        self.links = Some(links);
        Ok(())
    }

    /// Also watches the folders outside the tree that the server asks about, such as a path
    /// dependency in the repository next door, or the `out` folder of a build script.
    pub async fn follow_registrations(&mut self, backend: &Backend) {
        let mut folders = Vec::new();
        for options in backend.signals().registered("workspace/didChangeWatchedFiles") {
            for watcher in items(&options["watchers"]) {
                let base = &watcher["globPattern"]["baseUri"];
                let Some(base) = base.as_str().or(base["uri"].as_str()) else { continue };
                if !self.considered.contains(base) && self.considered.insert(base.to_owned()) {
                    folders.extend(uri::to_path(base));
                }
            }
        }
        // A folder sorts before those in it, which it then covers.
        folders.sort();
        for folder in folders {
            let is_project = folder.is_dir()
                && dependencies::owner(&folder).is_none()
                && !folder.starts_with(&backend.launch().tree)
                && !backend.launch().tree.starts_with(&folder)
                && (folder.ends_with("out")
                    || folder.ancestors().any(|above| {
                        above.join(".git").exists() || above.join("Cargo.toml").exists()
                    }));
            if is_project && let Some(watcher) = self.watcher_for(&folder).await {
                self.trees.push(Tree { seen: watcher.generation(), watcher, links: None });
            }
        }
    }

    /// Whether `folder` is watched, or lies in a tree that has proved too large for that.
    fn has(&self, folder: &Path) -> bool {
        self.trees.iter().any(|Tree { watcher, .. }| {
            watcher.covers_folder(folder)
                || watcher.is_blind() && folder.starts_with(watcher.root())
        })
    }

    /// The watcher to add for `folder`, if it needs one and there is room.
    async fn watcher_for(&mut self, folder: &Path) -> Option<Watcher> {
        if self.has(folder) {
            return None;
        }
        if self.trees.len() == MAX_WATCHED_TREES {
            self.past_limit.get_or_insert(folder.to_owned());
            return None;
        }
        self.supervisor.watcher(folder).await.ok()
    }
}

/// One change for each path. A file that went and came back has changed.
fn net(mut changes: Vec<Change>) -> Vec<Change> {
    changes.sort_by(|left, right| left.path.cmp(&right.path));
    changes.dedup_by(|later, first| {
        let is_same = later.path == first.path;
        first.kind = match (first.kind, later.kind) {
            _ if !is_same => first.kind,
            (_, ChangeKind::Deleted) => ChangeKind::Deleted,
            (ChangeKind::Created, _) => ChangeKind::Created,
            _ => ChangeKind::Changed,
        };
        is_same
    });
    changes
}

impl Tree {
    fn has_followed_links(&self) -> bool {
        self.links.as_ref().is_some_and(|links| Arc::ptr_eq(links, &self.watcher.links()))
    }
}
