//! What a project imports from beyond its sources: ignored folders and installed packages. Those are
//! followed, and the rest of both cost nothing.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet, VecDeque},
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use rayon::prelude::*;

use super::{Launch, Lead, MAX_SOURCE_BYTES, name_matches};
use crate::{
    dependencies, text,
    watcher::{self, Change, Depth, Followed, Polling, Watcher},
};

/// How many files and folders are followed in ignored folders, and in packages. Without an event
/// queue each costs a system call at every barrier.
const MAX_SOURCE_ENTRIES: usize = 100_000;
const MAX_PACKAGE_ENTRIES: usize = 10_000;
/// How much of a package's file is searched for imports.
const PACKAGE_FILE_BYTES: u64 = 64 << 10;
const PACKAGES_CHANGED: &str = "was started before its packages changed";
const OUTPUT_CHANGED: &str = "was started before an ignored folder that it reads changed";

pub struct Imported {
    launch: Arc<Launch>,
    watcher: Watcher,
    /// The server has read nothing before this.
    started_at: SystemTime,
    /// The ignored folders, as of the last plan.
    ignored: Option<Arc<BTreeSet<PathBuf>>>,
    configured: Option<Vec<Lead>>,
    /// `None` while there is nothing that an import could lead to.
    leads: Option<Leads>,
    /// The folders, in ignored ones, that the project imports from.
    pub folders: BTreeSet<PathBuf>,
    /// The folders of the ignored files that have been asked about.
    asked: BTreeSet<PathBuf>,
    sources: Followed,
    packages: Followed,
    /// The packages that have been followed, or were too large for that.
    considered: HashSet<PathBuf>,
    /// The changes in `sources` that the server has not been told of.
    pub untold: Vec<Change>,
    /// An imported folder that is too large to follow.
    pub past_limit: Option<PathBuf>,
    /// Why only a new server can be current.
    pub outdated: Option<&'static str>,
}

/// Where the imports of each file lead. Files share most of their leads.
#[derive(Default)]
struct Leads {
    all: HashSet<Arc<Lead>>,
    by_file: BTreeMap<PathBuf, Vec<Arc<Lead>>>,
}

impl Imported {
    pub fn new(launch: Arc<Launch>, watcher: Watcher, started_at: SystemTime) -> Self {
        Self {
            launch,
            watcher,
            started_at,
            ignored: None,
            configured: None,
            leads: None,
            folders: BTreeSet::new(),
            asked: BTreeSet::new(),
            sources: Followed::default(),
            packages: Followed::default(),
            considered: HashSet::new(),
            untold: Vec::new(),
            past_limit: None,
            outdated: None,
        }
    }

    pub fn polling(&self) -> Option<Polling> {
        self.sources.polling().or(self.packages.polling())
    }

    /// Whether [`Self::update`] would find nothing, if no source has changed.
    pub fn is_quiet(&self, asked: &[PathBuf]) -> bool {
        self.is_planned()
            && self.asked_folders(asked).next().is_none()
            && self.sources.is_quiet()
            && self.packages.is_quiet()
    }

    fn is_planned(&self) -> bool {
        self.ignored.as_ref().is_some_and(|known| Arc::ptr_eq(known, &self.watcher.ignored()))
    }

    fn asked_folders<'a>(&self, asked: &'a [PathBuf]) -> impl Iterator<Item = &'a Path> {
        let ignored =
            asked.iter().filter(|it| ignored_folder(&self.launch, &self.watcher, it).is_some());
        ignored.filter_map(|file| file.parent()).filter(|folder| !self.asked.contains(*folder))
    }

    /// Takes in the `changed` files of the project, and looks for changes in what they import. The
    /// watcher must be set up. This blocks.
    pub fn update(&mut self, mut changed: Vec<PathBuf>, asked: &[PathBuf]) {
        let launch = self.launch.clone();
        if self.outdated.is_some() {
            return;
        }
        let packages = self.packages.changes(&|file| is_read(&launch, file), usize::MAX);
        if packages.is_none_or(|changes| !changes.is_empty()) {
            self.outdated = Some(PACKAGES_CHANGED);
            return;
        }
        let Some(changes) =
            self.sources.changes(&|file| is_own(&launch, file), 2 * MAX_SOURCE_ENTRIES)
        else {
            self.outdated = Some(OUTPUT_CHANGED);
            return;
        };
        changed.extend(changes.iter().map(|change| change.path.clone()));
        self.untold.extend(changes);

        let asked: Vec<_> = self.asked_folders(asked).map(Path::to_owned).collect();
        changed.retain(|file| is_own(&launch, file));
        let has_new_leads = self.leads.as_mut().is_some_and(|it| it.read(&launch, changed));
        if has_new_leads || !asked.is_empty() || !self.is_planned() {
            self.asked.extend(asked);
            self.plan();
        }
        if self.outdated == Some(OUTPUT_CHANGED) {
            // During a build, a successor that began afresh would be outdated in its turn.
            self.watcher.hand_on(&launch.key, std::mem::take(&mut self.sources));
        }
    }

    /// Follows all that the project's imports lead to, and all that theirs do.
    fn plan(&mut self) {
        let (launch, all_ignored) = (self.launch.clone(), self.watcher.ignored());
        if self.ignored.replace(all_ignored.clone()).is_none() {
            self.sources = self.watcher.take_over(&launch.key).unwrap_or_default();
            let changes = self.sources.changes(&|file| is_own(&launch, file), usize::MAX);
            self.untold.extend(changes.unwrap_or_default());
        }
        let may_hold_sources =
            |it: &&PathBuf| !launch.key.root.starts_with(it) && !watcher::is_opaque(it);
        let ignored: BTreeSet<&Path> =
            all_ignored.iter().filter(may_hold_sources).map(AsRef::as_ref).collect();
        let configured = self.configured.get_or_insert_with(|| match &launch.imports {
            Some(imports) => imports.configured(),
            None => vec![Lead::Everything(launch.tree.clone())],
        });
        let has_packages = configured.iter().any(|lead| matches!(lead, Lead::Packages(_)));
        let mut queue: VecDeque<_> = configured.iter().cloned().map(Arc::new).collect();
        if self.leads.is_none() && ignored.is_empty() && !has_packages {
            return;
        }
        let mut leads = self.leads.take().unwrap_or_else(|| Leads::of_project(&launch));
        let is_ignored = |file: &Path| file.ancestors().any(|folder| ignored.contains(folder));
        let own = leads.by_file.iter().filter(|(file, _)| ignored.is_empty() || !is_ignored(file));
        let mut seen = HashSet::new();
        queue.extend(
            own.flat_map(|(_, leads)| leads).filter(|it| seen.insert(Arc::as_ptr(it))).cloned(),
        );

        let mut reached = BTreeSet::new();
        self.follow_all(queue, &ignored, &mut leads, &mut reached);
        self.folders = reached.clone();
        let asked = self.asked.iter().map(|folder| Arc::new(Lead::Folder(folder.clone())));
        self.follow_all(asked.collect(), &ignored, &mut leads, &mut reached);
        self.leads = Some(leads);
    }

    /// Direct imports come first, so that they are the last to lack room.
    fn follow_all(
        &mut self,
        mut queue: VecDeque<Arc<Lead>>,
        ignored: &BTreeSet<&Path>,
        leads: &mut Leads,
        reached: &mut BTreeSet<PathBuf>,
    ) {
        while let Some(lead) = queue.pop_front() {
            let is_ignored = |path: &&PathBuf| path.ancestors().any(|it| ignored.contains(it));
            let (named, mut folders) = (ignored.iter().copied(), Vec::new());
            match &*lead {
                Lead::Name(name) => {
                    folders.extend(named.filter(|it| it.file_name() == Some(name.as_ref())))
                }
                Lead::Folder(path) => folders.extend(Some(path).filter(is_ignored).map(|it| &**it)),
                Lead::Everything(path) => {
                    folders.extend(Some(path).filter(is_ignored).map(|it| &**it));
                    folders.extend(named.filter(|folder| folder.starts_with(path)));
                }
                Lead::Package(path) => queue.extend(self.follow_package(path, Depth::Package)),
                Lead::Packages(path) => queue.extend(self.follow_package(path, Depth::Packages)),
            }
            for folder in folders {
                let folder = folder.parent().filter(|_| folder.is_file()).unwrap_or(folder);
                if !folder.ancestors().any(|above| reached.contains(above)) {
                    reached.insert(folder.to_owned());
                    let mut files = self.follow_sources(folder);
                    files.retain(|file| !leads.by_file.contains_key(file));
                    leads.read(&self.launch, files);
                    let inside = leads.by_file.range(folder.to_owned()..);
                    let inside = inside.take_while(|(file, _)| file.starts_with(folder));
                    queue.extend(inside.flat_map(|(_, leads)| leads).cloned());
                }
            }
        }
    }

    /// Gives the files in `folder`.
    fn follow_sources(&mut self, folder: &Path) -> Vec<PathBuf> {
        let takes = |file: &Path| is_own(&self.launch, file);
        let known = self.sources.files_in(folder);
        if known.is_some() || self.past_limit.is_some() {
            return known.unwrap_or_default();
        }
        let Some(added) =
            self.sources.add((folder, Depth::Sources), &takes, self.started_at, MAX_SOURCE_ENTRIES)
        else {
            self.past_limit = Some(folder.to_owned());
            return Vec::new();
        };
        self.outdated = self.outdated.or(added.has_changed.then_some(OUTPUT_CHANGED));
        added.files
    }

    /// Gives the leads in a package that is newly followed.
    fn follow_package(&mut self, folder: &Path, depth: Depth) -> Vec<Arc<Lead>> {
        if !self.considered.insert(folder.to_owned()) {
            return Vec::new();
        }
        let launch = &self.launch;
        let limit = if depth == Depth::Packages { usize::MAX } else { MAX_PACKAGE_ENTRIES };
        let takes = |file: &Path| is_read(launch, file);
        let Some(added) = self.packages.add((folder, depth), &takes, self.started_at, limit) else {
            return Vec::new();
        };
        self.outdated = self.outdated.or(added.has_changed.then_some(PACKAGES_CHANGED));
        let files = added.files.par_iter().filter(|_| depth == Depth::Package);
        let leads: HashSet<_> = files
            .filter_map(|it| leads_in(launch, it, PACKAGE_FILE_BYTES))
            .flatten_iter()
            .collect();
        let mut packages: Vec<_> =
            leads.into_iter().filter(|it| matches!(it, Lead::Package(_))).collect();
        packages.sort();
        packages.into_iter().map(Arc::new).collect()
    }
}

impl Leads {
    fn of_project(launch: &Launch) -> Self {
        let mut leads = Self::default();
        if launch.imports.is_some() {
            let mut walk = watcher::walk(&launch.tree);
            walk.filter_entry(|entry| {
                !entry.file_type().is_some_and(|kind| kind.is_dir())
                    || !watcher::is_skipped_name(entry.file_name())
                        && !watcher::is_nested_worktree(entry.path())
            });
            let files = walk.build().flatten().map(ignore::DirEntry::into_path);
            leads.read(launch, files.filter(|file| is_own(launch, file)).collect());
        }
        leads
    }

    /// Reads `files` anew, and says whether their leads have changed.
    fn read(&mut self, launch: &Launch, files: Vec<PathBuf>) -> bool {
        let mut has_changed = false;
        for files in files.chunks(1024) {
            let read = |file: &PathBuf| leads_in(launch, file, MAX_SOURCE_BYTES);
            for (file, found) in files.iter().zip(files.par_iter().map(read).collect::<Vec<_>>()) {
                let shared = |lead: Lead| {
                    let lead = self.all.get(&lead).cloned().unwrap_or_else(|| Arc::new(lead));
                    self.all.insert(lead.clone());
                    lead
                };
                let exists = found.is_some();
                let found: Vec<_> = found.into_iter().flatten().map(shared).collect();
                has_changed |= *self.by_file.get(file).unwrap_or(&Vec::new()) != found;
                match exists {
                    true => self.by_file.insert(file.clone(), found),
                    false => self.by_file.remove(file),
                };
            }
        }
        if has_changed {
            self.all.retain(|lead| Arc::strong_count(lead) > 1);
        }
        has_changed
    }
}

/// `None` if `file` does not exist.
fn leads_in(launch: &Launch, file: &Path, limit: u64) -> Option<Vec<Lead>> {
    let found = file.metadata().ok()?;
    let Some(imports) = launch.imports.as_ref().filter(|_| found.is_file()) else {
        return Some(Vec::new());
    };
    let size = found.len().min(limit);
    let mut bytes = Vec::with_capacity(size as usize);
    _ = File::open(file).and_then(|file| file.take(size).read_to_end(&mut bytes));
    let mut leads = imports.leads(file, &text::decode(&bytes));
    leads.sort();
    leads.dedup();
    Some(leads)
}

/// Whether `file` is one of the server's sources or project files.
fn is_own(launch: &Launch, file: &Path) -> bool {
    let name = || file.file_name().unwrap_or_default().to_string_lossy();
    launch.language_of(file).is_some()
        || launch.project_files.iter().any(|it| name_matches(it, &name()))
}

fn is_read(launch: &Launch, file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    launch.imports.as_ref().is_some_and(|imports| imports.is_read(&name))
}

/// The ignored folder that holds `file`, unless that holds the whole project, or `file` is a
/// dependency's.
pub fn ignored_folder<'a>(launch: &Launch, watcher: &Watcher, file: &'a Path) -> Option<&'a Path> {
    let folder = watcher.ignored_folder(file)?;
    (!launch.key.root.starts_with(folder) && dependencies::owner(file).is_none()).then_some(folder)
}
