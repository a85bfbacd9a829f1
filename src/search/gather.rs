//! The files that a search must read, in order: a folder's files by name, then its subfolders.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
    sync::Arc,
};

use bifrost_actors::watcher::is_nested_worktree;

use super::{
    Selection, Skipped, Stop,
    index::{Content, Plan, Shortlist},
    listing::{Folder, Lister},
    reader::Unsearched,
    rules::{Rules, Sources},
    selection::{check_glob_size, literal_folder},
};
use crate::{Call, Error, Result, call::blocking, languages::layout, paths, render::clipped};

/// Where to search.
#[derive(Default)]
pub struct Scope {
    /// Files and folders, spelled as results should show them. None means the caller's folder.
    pub paths: Vec<PathBuf>,
    pub selection: Selection,
    pub no_ignore: bool,
    /// The search serves a language question. More will follow, so it starts an index at once, and
    /// it need not count the files that cannot match.
    pub is_for_mentions: bool,
}

impl Scope {
    /// The files of the `types` that `pattern` matches in the absolute `folder`. A pattern that
    /// leads out of the folder, or through a link, says itself where to look.
    pub fn of_glob(call: &Call, folder: PathBuf, pattern: &str, types: &[String]) -> Result<Self> {
        check_glob_size(pattern.len())?;
        let (start, rest) = literal_folder(pattern);
        let leaves = |start: &Path| {
            let mut on_the_way = start.ancestors().filter(|part| part.file_name().is_some());
            start.is_absolute()
                || start.starts_with("~")
                || start.iter().any(|part| part == "..")
                || on_the_way.any(|part| paths::absolute(&folder, part).is_symlink())
        };
        let (folder, pattern) = match leaves(Path::new(start)) {
            true => (paths::absolute(&folder, start), format!("./{rest}")),
            false => (folder, pattern.to_owned()),
        };
        if folder.is_file() {
            return Err(Error::Failed(format!(
                "{} is a file. `path` takes the folder to look in.",
                call.shown(&folder)
            )));
        }
        let selection = Selection::new(&[pattern], types)?;
        Ok(Self { paths: vec![spelled(call, &folder)], selection, ..Self::default() })
    }
}

/// The shortest spelling of an absolute path for results to start with.
pub fn spelled(call: &Call, path: &Path) -> PathBuf {
    let resolved =
        path.iter().any(|part| part == "..").then(|| paths::canonical(path).ok()).flatten();
    paths::relative(&call.dir, resolved.as_deref().unwrap_or(path))
}

#[derive(Default)]
pub struct Gathered {
    pub files: Vec<Candidate>,
    /// How many files the scope holds, with those that the index ruled out.
    pub selected: usize,
    pub skipped: Skipped,
    /// Whether a finished index served every folder.
    pub indexed: bool,
    roots: Vec<Root>,
}

pub struct Candidate {
    pub path: PathBuf,
    /// Named by the caller, and so searched whatever it holds.
    pub named: bool,
    /// The index has found that it is not binary.
    pub is_text: bool,
    root: usize,
}

#[derive(Clone)]
struct Root {
    given: PathBuf,
    /// Canonical for a folder.
    path: PathBuf,
}

impl Root {
    fn spelled(&self, path: &Path) -> PathBuf {
        match path.strip_prefix(&self.path) {
            Ok(rest) if !rest.as_os_str().is_empty() => self.given.join(rest),
            _ if self.given.as_os_str().is_empty() => ".".into(),
            _ => self.given.clone(),
        }
    }

    fn shown(&self, path: &Path) -> String {
        paths::shown(Path::new(""), &self.spelled(path))
    }
}

impl Gathered {
    /// The path of `file`, starting as the caller spelled it.
    pub fn spelled(&self, file: &Candidate) -> PathBuf {
        self.roots[file.root].spelled(&file.path)
    }

    /// The same as text that can be passed back.
    pub fn shown(&self, file: &Candidate) -> String {
        self.roots[file.root].shown(&file.path)
    }

    /// The path of `file` from the folder that was searched.
    pub fn within<'a>(&self, file: &'a Candidate) -> &'a Path {
        file.path.strip_prefix(&self.roots[file.root].path).unwrap_or(&file.path)
    }

    /// Records why a file was not searched, or fails if that makes the whole search wrong.
    pub fn note(&mut self, position: usize, unsearched: Unsearched) -> Result<()> {
        let file = &self.files[position];
        let path = || self.roots[file.root].shown(&file.path);
        match unsearched {
            Unsearched::Binary => self.skipped.binary.add(path()),
            Unsearched::Unreadable(error) => {
                self.skipped.unreadable.add(format!("{}: {error}", path()));
            }
            Unsearched::TimedOut => self.skipped.timed_out = true,
            Unsearched::Pattern(reason) => {
                return Err(Error::Failed(format!("The search failed in {}: {reason}.", path())));
            }
        }
        Ok(())
    }
}

/// Gathers the files of `scope`, then runs `then` on them, off the threads that serve other calls.
///
/// With a `plan`, files that the index knows to be binary or unable to match are left out.
pub async fn gather<T: Send + 'static>(
    call: &Call,
    mut scope: Scope,
    plan: Option<Arc<Plan>>,
    stop: Stop,
    then: impl FnOnce(Gathered) -> Result<T> + Send + 'static,
) -> Result<T> {
    let _guard = stop.guard();
    if scope.paths.is_empty() {
        scope.paths.push(PathBuf::new());
    }
    let (mut roots, mut visits) = (Vec::new(), Vec::new());
    for given in std::mem::take(&mut scope.paths) {
        let path = call.absolute(&given);
        let found = path.metadata().map_err(|error| {
            Error::Failed(format!(
                "Cannot search {}: {error}. Relative paths start at {}.",
                clipped(&given.to_string_lossy(), 1000),
                call.dir.display()
            ))
        })?;
        let path = if found.is_dir() { paths::canonical(&path)? } else { path };
        let use_index = found.is_dir() && !scope.no_ignore && !call.bifrost.one_off;
        let index = if use_index {
            call.bifrost.indexes.current(call, &path, scope.is_for_mentions).await
        } else {
            None
        };
        visits.push((found.is_dir(), index));
        roots.push(Root { given, path });
    }

    let (launch_dir, waiting) = (call.dir.clone(), stop.clone());
    let work = move || {
        let mut gathered = Gathered { indexed: true, ..Gathered::default() };
        for (number, (root, (is_folder, index))) in roots.iter().zip(visits).enumerate() {
            if !is_folder {
                gathered.files.push(Candidate {
                    path: root.path.clone(),
                    named: true,
                    is_text: false,
                    root: number,
                });
                gathered.selected += 1;
                continue;
            }
            let mut bases = vec![&*root.path, &*launch_dir];
            bases.dedup();
            bases.extend(scope.selection.has_absolute_glob().then_some(Path::new("")));
            let mut walk = Walk {
                scope: &scope,
                root,
                number,
                bases: &bases,
                stop: &stop,
                reads: plan.is_some(),
                gathered: &mut gathered,
            };
            let finished = index.and_then(|index| {
                index.with_folder(&root.path, plan.as_deref(), |folder, shortlist| {
                    walk.visit(folder, &mut root.path.clone(), shortlist)
                })
            });
            if finished.is_none() {
                walk.scan(&root.path, None);
            }
            gathered.indexed &= finished == Some(true);
        }
        gathered.skipped.timed_out = stop.is_due();
        gathered.roots = roots;
        then(gathered)
    };
    tokio::select! {
        biased;
        done = blocking(work) => done?,
        // Neither the regex engine nor a stalled disk can be interrupted.
        () = waiting.overdue() => Err(Error::failed(
            "The search timed out with no result. Simplify the pattern, or narrow it with a path, glob or type.",
        )),
    }
}

struct Walk<'a> {
    scope: &'a Scope,
    root: &'a Root,
    number: usize,
    bases: &'a [&'a Path],
    stop: &'a Stop,
    /// Whether the files will be read, rather than only listed.
    reads: bool,
    gathered: &'a mut Gathered,
}

impl Walk<'_> {
    fn scan(&mut self, path: &Path, inherited: Option<&Arc<Rules>>) {
        let sources = (!self.scope.no_ignore).then(Sources::new);
        let enter = |path: &Path| self.scope.selection.enters(path, self.bases);
        let lister = Lister { sources: sources.as_ref(), enter: &enter, stop: self.stop };
        let mut folder = Folder::default();
        lister.list(
            &mut folder,
            path,
            &inherited.cloned().unwrap_or_else(|| lister.rules_above(path)),
        );
        self.visit(&folder, &mut path.to_owned(), None);
    }

    fn visit(&mut self, folder: &Folder, path: &mut PathBuf, shortlist: Option<&Shortlist>) {
        let selection = &self.scope.selection;
        if selection.skip_dependencies && folder.holds_dependencies && *path != self.root.path {
            return;
        }
        self.note_skipped(folder, path);
        // Most files are ruled out and only counted, so their paths are not worth making.
        let (takes_all, by_name) = (selection.takes_all(), selection.goes_by_name());
        for file in &folder.files {
            let ruled_out = match (file.content, shortlist) {
                (Content::Filtered(slot), Some(shortlist)) => !shortlist.passed.holds(slot),
                _ => false,
            };
            if ruled_out && self.scope.is_for_mentions {
                continue;
            }
            if ruled_out && by_name {
                let name = &*file.name;
                let is_taken =
                    takes_all || selection.may_take(name) && selection.takes_file(path, name, &[]);
                self.gathered.selected += usize::from(is_taken);
                continue;
            }
            let Some(path) = self.taken(path, &file.name) else { continue };
            self.gathered.selected += 1;
            if self.reads && file.content == Content::Binary {
                self.gathered.skipped.binary.add(self.root.shown(&path));
            } else if !ruled_out {
                let is_text = matches!(file.content, Content::Filtered(_));
                let candidate = Candidate { path, named: false, is_text, root: self.number };
                self.gathered.files.push(candidate);
            }
        }
        for below in &folder.folders {
            if let Some(count) = shortlist
                .filter(|_| takes_all || self.scope.is_for_mentions)
                .and_then(|shortlist| shortlist.rules_out(below))
            {
                self.gathered.selected += count;
                continue;
            }
            path.push(&*below.name);
            if selection.enters(path, self.bases) {
                match below.rules {
                    Some(_) => self.visit(below, path, shortlist),
                    None if !self.scope.no_ignore && is_nested_worktree(path) => {
                        self.gathered.skipped.ignored.add(self.root.shown(path) + "/");
                    }
                    // An index does not keep what the watcher does not follow.
                    None if !self.stop.is_due() => self.scan(path, folder.rules.as_ref()),
                    None => {}
                }
            }
            path.pop();
        }
    }

    /// The path of a file in `folder`, if the selection takes it.
    fn taken(&self, folder: &Path, name: &OsStr) -> Option<PathBuf> {
        if !self.scope.selection.may_take(name) {
            return None;
        }
        let mut path = PathBuf::with_capacity(folder.as_os_str().len() + 1 + name.len());
        path.push(folder);
        path.push(name);
        self.scope.selection.takes_file(&path, name, self.bases).then_some(path)
    }

    fn note_skipped(&mut self, folder: &Folder, path: &Path) {
        if let Some(problem) = &folder.problem {
            self.gathered.skipped.unreadable.add(format!("{}: {problem}", self.root.shown(path)));
        }
        for name in &folder.ignored {
            if name.as_encoded_bytes().ends_with(b"/") {
                let below = path.join(&**name);
                if self.scope.selection.enters(&below, self.bases) {
                    let may_hold_source = layout::may_hold_source(&below);
                    self.gathered.skipped.ignore(self.root.shown(&below) + "/", may_hold_source);
                }
            } else if let Some(file) = self.taken(path, name) {
                self.gathered.skipped.ignore(self.root.shown(&file), layout::is_source(&file));
            }
        }
        for name in &folder.links {
            self.gathered.skipped.links.add(self.root.shown(&path.join(&**name)));
        }
    }
}
