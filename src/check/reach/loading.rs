//! What a changed import does merely by loading a module, whichever names it takes.

use std::{
    collections::{HashMap, HashSet},
    ffi::OsStr,
    path::{Path, PathBuf},
};

use super::{
    node::{Link, Node},
    surface::Role,
    words::FileId,
};
use crate::languages::{Audience, Builds};

/// The files of a project, with the changed ones as they are now.
pub struct Loading<'a> {
    nodes: HashMap<FileId, &'a Node>,
    root_of: &'a dyn Fn(&Path) -> Option<PathBuf>,
}

impl<'a> Loading<'a> {
    pub fn new(nodes: &[&'a Node], root_of: &'a dyn Fn(&Path) -> Option<PathBuf>) -> Self {
        Self { nodes: nodes.iter().map(|node| (node.id, *node)).collect(), root_of }
    }

    /// Whether the file is the first or the last of its project to load something with global
    /// names. Any package may have those.
    pub fn changes_globals(&self, old: &Node, new: &Node, changed: &HashSet<FileId>) -> bool {
        let has_globals = |node: &&Node| {
            node.audience == Audience::Project
                || node.units.iter().any(|it| it.role == Role::Ambient)
        };
        let is_loaded_elsewhere = |is_it: &dyn Fn(&Link) -> bool| {
            let others = self.nodes.values().filter(|node| !changed.contains(&node.id));
            let mut others = others.filter(|node| node.links.iter().any(is_it));
            others.any(|node| self.is_built_with(node, new))
        };
        let loading = Vec::from_iter(differing(old, new).filter(|it| it.loads.is_some()));
        let mut packages =
            loading.iter().filter(|it| it.targets.as_ref().is_some_and(Vec::is_empty));
        packages.any(|link| !is_loaded_elsewhere(&|it| is_same(it, link)))
            || (self.loaded_by(loading).iter().filter(|it| has_globals(it)))
                .any(|node| !is_loaded_elsewhere(&|it| it.files().any(|id| id == node.id)))
    }

    /// The files that no build holds, and that a build now takes in through an import of `new`.
    pub fn joined(&self, builds: &dyn Builds, old: &Node, new: &Node) -> HashSet<FileId> {
        let added = only_in(new, old);
        let (mut next, mut joined) = (Vec::from_iter(added.flat_map(Link::files)), HashSet::new());
        while let Some(id) = next.pop() {
            let is_loaded_by = |other: &&Node| {
                other.imported().any(|it| it == id)
                    && other.id != new.id
                    && !joined.contains(&other.id)
                    && self.is_built_with(other, new)
            };
            if let Some(node) = self.nodes.get(&id).filter(|_| !joined.contains(&id))
                && builds.holding(&node.file).is_empty()
                && !self.nodes.values().any(is_loaded_by)
            {
                joined.insert(id);
                next.extend(node.imported());
            }
        }
        joined
    }

    /// The files that each build holds, by its configuration.
    pub fn by_build<'b>(&self, builds: &'b dyn Builds) -> HashMap<&'b Path, Vec<&'a Node>> {
        let mut held = HashMap::<_, Vec<_>>::new();
        for node in self.nodes.values() {
            for build in builds.holding(&node.file) {
                held.entry(build).or_default().push(*node);
            }
        }
        held
    }

    /// `nodes`, and the files that they import at any depth.
    pub fn with_imports(&self, nodes: &[&Node]) -> HashSet<FileId> {
        let loaded = self.loaded_by(nodes.iter().flat_map(|node| &node.links));
        nodes.iter().chain(&loaded).map(|node| node.id).collect()
    }

    /// Whether any import leads to `node`.
    pub fn is_loaded(&self, node: &Node) -> bool {
        self.nodes.values().flat_map(|it| it.imported()).any(|id| id == node.id)
    }

    /// The nearest file that loads `node`, at any depth, and is `wanted`.
    pub fn nearest_loader(&self, node: &Node, wanted: impl Fn(&Path) -> bool) -> Option<FileId> {
        let mut reached = HashSet::from([node.id]);
        loop {
            let loads = |it: &&&Node| !reached.contains(&it.id) && it.imports_any(&reached);
            let next = Vec::from_iter(self.nodes.values().filter(loads));
            let found = next.iter().filter(|it| wanted(&it.file));
            let found =
                found.min_by_key(|it| (it.file.file_stem() != node.file.file_stem(), &it.file));
            if found.is_some() || next.is_empty() {
                return found.map(|it| it.id);
            }
            reached.extend(next.iter().map(|it| it.id));
        }
    }

    /// The files that may be part of a cycle through an import that came or went.
    pub fn in_cycles(&self, old: &Node, new: &Node) -> HashSet<FileId> {
        let leads_back =
            |loaded: &[&Node]| loaded.iter().any(|node| node.file.parent() == new.file.parent());
        let loaded = self.loaded_by(differing(old, new));
        if leads_back(&loaded) {
            return loaded.iter().map(|node| node.id).collect();
        }
        // A package's tests are built with it, though no import leads to them.
        let folders = HashSet::<_>::from_iter(loaded.iter().map(|node| node.file.parent()));
        let ids = HashSet::<_>::from_iter(loaded.iter().map(|node| node.id));
        let tests = self
            .nodes
            .values()
            .filter(|node| folders.contains(&node.file.parent()) && !ids.contains(&node.id));
        let mut tests = Vec::from_iter(tests);
        if !leads_back(&self.loaded_by(tests.iter().flat_map(|test| &test.links))) {
            tests.clear();
        }
        tests.iter().map(|test| test.id).collect()
    }

    /// The files that `links` lead to, at any depth.
    fn loaded_by<'b>(&self, links: impl IntoIterator<Item = &'b Link>) -> Vec<&'a Node> {
        let mut next = Vec::from_iter(links.into_iter().flat_map(Link::files));
        let (mut seen, mut loaded) = (HashSet::new(), Vec::new());
        while let Some(id) = next.pop() {
            if let Some(node) = self.nodes.get(&id).filter(|_| seen.insert(id)) {
                loaded.push(*node);
                next.extend(node.imported());
            }
        }
        loaded
    }

    /// Whether `other` is likely to be in every build that `node` is in. A root's tests and its
    /// `vite.config.ts` are often not.
    fn is_built_with(&self, other: &Node, node: &Node) -> bool {
        let area = |node: &Node| {
            let root = (self.root_of)(&node.file)?;
            let top = node.file.parent()?.strip_prefix(&root).ok()?.iter().next();
            Some(root.join(top.unwrap_or_default()))
        };
        let kind = |node: &Node| Path::new(node.file.file_stem()?).extension().map(OsStr::to_owned);
        area(other) == area(node) && (kind(other).is_none() || kind(other) == kind(node))
    }
}

/// The imports of modules that only one of the two texts loads.
fn differing<'a>(old: &'a Node, new: &'a Node) -> impl Iterator<Item = &'a Link> {
    only_in(old, new).chain(only_in(new, old))
}

fn only_in<'a>(own: &'a Node, other: &'a Node) -> impl Iterator<Item = &'a Link> {
    own.links.iter().filter(|link| !other.links.iter().any(|it| is_same(it, link)))
}

fn is_same(left: &Link, right: &Link) -> bool {
    let is_own = |link: &Link| link.targets.as_ref().is_some_and(|it| !it.is_empty());
    left.targets == right.targets && (is_own(left) || left.loads == right.loads)
}
