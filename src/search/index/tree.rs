//! The listing of an indexed tree, kept in step with what the watcher reports.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use bifrost_actors::watcher::{Change, ChangeKind, Watcher};

use super::{Content, census::Census, filters::Filters};
use crate::search::{
    Stop,
    listing::{Folder, Lister, with_slash},
    rules::{RULE_NAMES, Sources},
};

pub struct Tree {
    pub root: PathBuf,
    pub top: Folder,
    pub filters: Filters,
    /// Whether some file may be [`Content::Unknown`].
    pub has_unknown: bool,
    /// Whether a thread is making filters.
    pub filling: bool,
    /// Kept from one search to the next, until the listing changes.
    pub census: Option<Census>,
    sources: Sources,
}

impl Tree {
    pub fn new(root: PathBuf, watcher: &Watcher) -> Self {
        let mut tree = Self {
            root,
            top: Folder::default(),
            filters: Filters::default(),
            has_unknown: true,
            filling: false,
            census: None,
            sources: Sources::new(),
        };
        tree.list(Path::new(""), true, watcher);
        tree
    }

    /// Takes in `changes`, and any change to rules that lie outside the watcher's view.
    ///
    /// What a change did is read from the disk, so taking one in twice does no harm.
    pub fn update(&mut self, changes: &[Change], watcher: &Watcher) {
        // Each folder to list again, and whether its rules may have changed.
        let mut stale: BTreeMap<&Path, bool> = BTreeMap::new();
        if !self.sources.are_unchanged() {
            self.sources = Sources::new();
            stale.insert(Path::new(""), true);
        }
        for change in changes {
            if let Ok(path) = change.path.strip_prefix(&self.root)
                && let Some((folder, rules_changed)) = self.forget(path, change.kind)
            {
                *stale.entry(folder).or_default() |= rules_changed;
            }
        }

        let mut to_list: BTreeMap<&Path, bool> = BTreeMap::new();
        for (folder, rules_changed) in stale {
            let exists = |folder: &&Path| {
                self.root.join(folder).symlink_metadata().is_ok_and(|found| found.is_dir())
            };
            // A folder that is gone is dropped by listing what held it.
            let survivor = folder.ancestors().find(exists).unwrap_or(Path::new(""));
            *to_list.entry(survivor).or_default() |= rules_changed && survivor == folder;
            if survivor != folder {
                self.top.find(folder).into_iter().for_each(|gone| gone.rules = None);
            }
        }
        let mut listed_whole: Option<&Path> = None;
        for (folder, rules_changed) in to_list {
            if !listed_whole.is_some_and(|whole| folder.starts_with(whole)) {
                self.list(folder, rules_changed, watcher);
                (self.has_unknown, self.census) = (true, None);
                listed_whole = rules_changed.then_some(folder);
            }
        }
    }

    /// Drops what is known of `path`. Gives the folder to list again, and whether for its rules.
    fn forget<'a>(&mut self, path: &'a Path, kind: ChangeKind) -> Option<(&'a Path, bool)> {
        let known = path.ancestors().skip(1).find(|folder| self.top.find(folder).is_some())?;
        let folder = self.top.find(known)?;
        let name = path.strip_prefix(known).ok()?.iter().next()?;
        if path.parent() != Some(known) {
            let stays_ignored =
                kind != ChangeKind::Deleted && folder.ignored.contains(&with_slash(name));
            return (!stays_ignored).then_some((known, false));
        }
        if let Some(file) = folder.file_mut(name) {
            file.content = Content::Unknown;
        }
        if let Some(position) = folder.folder_position(name) {
            folder.folders.remove(position);
        }
        Some((known, RULE_NAMES.iter().any(|rule_name| name == *rule_name)))
    }

    fn list(&mut self, relative: &Path, with_rules: bool, watcher: &Watcher) {
        let enter = |folder: &Path| watcher.covers_folder(folder);
        let lister = Lister { sources: Some(&self.sources), enter: &enter, stop: &Stop::default() };
        let Some(parent) = relative.parent() else {
            return match with_rules {
                true => lister.list(&mut self.top, &self.root, &lister.rules_above(&self.root)),
                false => lister.refresh(&mut self.top, &self.root),
            };
        };
        let inherited = self.top.find(parent).and_then(|parent| parent.rules.clone());
        let path = self.root.join(relative);
        match (self.top.find(relative), inherited) {
            (Some(folder), Some(inherited)) if with_rules => lister.list(folder, &path, &inherited),
            (Some(folder), _) => lister.refresh(folder, &path),
            (None, _) => {}
        }
    }
}
