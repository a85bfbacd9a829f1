//! What a changed import does merely by loading a module, whichever names it takes.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use super::{
    node::{Link, Node},
    surface::Role,
    words::FileId,
};
use crate::languages::Audience;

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
        let may_have_globals = |link: &&Link| match link.targets.as_deref() {
            None => false,
            Some([]) => true,
            Some(own) => own.iter().filter_map(|(id, _)| self.nodes.get(id)).any(has_globals),
        };
        let is_loaded_elsewhere = |link: &Link| {
            let others = self.nodes.values().filter(|node| !changed.contains(&node.id));
            let mut others = others.filter(|node| node.links.iter().any(|it| is_same(it, link)));
            others.any(|node| (self.root_of)(&node.file) == (self.root_of)(&new.file))
        };
        let mut loading =
            differing(old, new).filter(|it| it.loads.is_some()).filter(may_have_globals);
        loading.any(|link| !is_loaded_elsewhere(link))
    }

    /// The files that may be part of a cycle through an import that came or went.
    pub fn in_cycles(&self, old: &Node, new: &Node) -> HashSet<FileId> {
        let targets = |link: &Link| Vec::from_iter(link.targets.iter().flatten().map(|it| it.0));
        let (mut next, mut loaded) =
            (Vec::from_iter(differing(old, new).flat_map(targets)), HashSet::new());
        let mut is_cyclic = false;
        while let Some(id) = next.pop() {
            if let Some(node) = self.nodes.get(&id).filter(|_| loaded.insert(id)) {
                is_cyclic |= node.file.parent() == new.file.parent();
                next.extend(node.links.iter().flat_map(targets));
            }
        }
        if is_cyclic { loaded } else { HashSet::new() }
    }
}

/// The imports of modules that only one of the two texts loads.
fn differing<'a>(old: &'a Node, new: &'a Node) -> impl Iterator<Item = &'a Link> {
    let only = |own: &'a Node, other: &'a Node| {
        own.links.iter().filter(|link| !other.links.iter().any(|it| is_same(it, link)))
    };
    only(old, new).chain(only(new, old))
}

fn is_same(left: &Link, right: &Link) -> bool {
    let is_own = |link: &Link| link.targets.as_ref().is_some_and(|it| !it.is_empty());
    left.targets == right.targets && (is_own(left) || left.loads == right.loads)
}
