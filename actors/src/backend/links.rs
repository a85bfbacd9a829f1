//! The further paths that symbolic links give to a project's files.
//!
//! A server knows a file by the path that it came upon it by, and a watcher by its real one.

use std::{
    collections::{BTreeSet, HashMap, VecDeque},
    fs,
    path::{Component, Path, PathBuf},
};

use super::{Launch, freshness::defines_project};
use crate::dependencies;

/// How many entries of a linked folder are looked at to tell sources from data.
const MAX_PEEKED_ENTRIES: usize = 2000;
/// One crowded folder must not hide the others.
const MAX_PEEKED_PER_FOLDER: usize = 500;
const MAX_ALIASES: usize = 256;

/// The links that can bear on one server.
#[derive(Default)]
pub struct Links {
    by_target: HashMap<PathBuf, Vec<PathBuf>>,
    /// Each link to a folder of the server's sources, and that folder.
    pub folders: BTreeSet<(PathBuf, PathBuf)>,
    /// The targets of links to sources and project files.
    pub files: BTreeSet<PathBuf>,
    /// Targets that do not exist, and may come to be folders.
    pub missing: BTreeSet<PathBuf>,
}

impl Links {
    /// Reads where each of `links` leads. This blocks.
    pub fn resolve<'a>(launch: &Launch, links: impl Iterator<Item = &'a PathBuf>) -> Self {
        let mut resolved = Self::default();
        for link in links.filter(|link| !leads_to_build(link)) {
            let Some(target) = target_of(link) else { continue };
            if dependencies::owner(&target).is_some() || is_too_broad(launch, &target) {
                continue;
            } else if target.is_dir() {
                if may_hold_sources(launch, &target) {
                    resolved.folders.insert((link.clone(), target.clone()));
                }
            } else if launch.language_of(link).is_some() || defines_project(launch, link) {
                resolved.files.insert(target.clone());
            } else if link.extension().is_none() && !target.exists() {
                resolved.missing.insert(target.clone());
            } else {
                continue;
            }
            resolved.by_target.entry(target).or_default().push(link.clone());
        }
        resolved
    }

    pub fn is_empty(&self) -> bool {
        self.by_target.is_empty()
    }

    /// The other paths of the canonical `file`, or `None` if there are too many. A path takes each
    /// link at most once, which ends cycles.
    pub fn aliases(&self, file: &Path) -> Option<Vec<PathBuf>> {
        let mut aliases = Vec::new();
        let mut to_extend = vec![(file.to_owned(), Vec::new())];
        while let Some((path, taken)) = to_extend.pop() {
            for target in path.ancestors() {
                let links = self.by_target.get(target).into_iter().flatten();
                for link in links.filter(|link| !taken.contains(link)) {
                    let mut alias = link.clone();
                    alias.extend(path.strip_prefix(target).ok()?);
                    aliases.push(alias.clone());
                    to_extend.push((alias, [&taken[..], &[link]].concat()));
                }
            }
            if aliases.len() > MAX_ALIASES {
                return None;
            }
        }
        Some(aliases)
    }
}

/// Bazel's links lead to its output, and to a mirror of the whole repository.
fn leads_to_build(link: &Path) -> bool {
    link.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"bazel-"))
}

/// Such a target holds far more than the project, and may well be too large to watch.
fn is_too_broad(launch: &Launch, target: &Path) -> bool {
    !target.starts_with(&launch.tree)
        && (launch.tree.starts_with(target) || !(launch.can_be_a_project)(target))
}

/// The real path of what `link` leads to, or where that would be.
fn target_of(link: &Path) -> Option<PathBuf> {
    dunce::canonicalize(link).ok().or_else(|| {
        let mut target = link.parent()?.to_owned();
        for part in fs::read_link(link).ok()?.components() {
            match part {
                Component::ParentDir => _ = target.pop(),
                Component::CurDir => {}
                part => target.push(part),
            }
        }
        Some(target)
    })
}

/// Whether `folder` is empty or has a source near its top. A linked folder of data can be huge, or
/// on a slow mount.
fn may_hold_sources(launch: &Launch, folder: &Path) -> bool {
    let (mut folders, mut seen) = (VecDeque::from([folder.to_owned()]), 0);
    while let Some(folder) = folders.pop_front().filter(|_| seen < MAX_PEEKED_ENTRIES) {
        for entry in
            fs::read_dir(folder).into_iter().flatten().flatten().take(MAX_PEEKED_PER_FOLDER)
        {
            seen += 1;
            let path = entry.path();
            if launch.language_of(&path).is_some() {
                return true;
            } else if !entry.file_name().as_encoded_bytes().starts_with(b".")
                && entry.file_type().is_ok_and(|kind| !kind.is_file())
            {
                folders.push_back(path);
            }
        }
    }
    seen == 0
}
