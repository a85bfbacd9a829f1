//! Follows changed names from file to file, until no more are marked.
//!
//! A unit whose surface mentions a marked name is marked itself. So a change reaches the files
//! that get a value of a changed type from elsewhere, and never name it.

use std::{
    collections::{HashMap, HashSet},
    iter::repeat,
    path::{Path, PathBuf},
};

use super::{
    node::{Link, Node, Taken},
    surface::Role,
    words::{FileId, Word, WordSet},
};
use crate::languages::Audience;

/// What has changed of the things that a file, a folder or a project offers.
#[derive(Clone, Default)]
pub struct Marks {
    pub names: WordSet,
    /// Anything may have.
    pub is_whole: bool,
}

/// How one changed file differs.
#[derive(Clone, Default)]
pub struct Seed {
    pub marks: Marks,
    /// The changed imports, which are no names of the module's.
    pub imports: WordSet,
    /// It can affect any file of its project.
    pub is_ambient: bool,
    /// It was created or deleted.
    pub has_moved: bool,
}

pub struct Spread<'a> {
    root_of: &'a dyn Fn(&Path) -> Option<PathBuf>,
    seeds: &'a HashMap<FileId, Seed>,
    files: HashMap<FileId, Marks>,
    folders: HashMap<PathBuf, WordSet>,
    projects: HashMap<PathBuf, Marks>,
    /// The marks of all files, for an import that could lead to any.
    anywhere: Marks,
    /// The module names of the marked files.
    modules: WordSet,
    /// Each marked name, by the word that stands for it after its module's.
    qualified: HashMap<Word, Word>,
    /// Those words that the next round has yet to look for.
    newly_qualified: WordSet,
    /// The module names of the files that came or went.
    moved: WordSet,
    /// For each file of a package, those of the package that came or went. No import leads to one
    /// that is not on disk.
    moved_beside: HashMap<FileId, Vec<FileId>>,
    /// The files that may have other problems than before.
    pub affected: HashSet<FileId>,
    /// Those among them that import a file that came or went.
    pub stranded: HashSet<FileId>,
}

/// What has reached one file.
#[derive(Default)]
struct Exposure {
    /// The words that have a changed meaning in it.
    words: WordSet,
    offered: Marks,
    is_affected: bool,
}

impl Marks {
    fn is_empty(&self) -> bool {
        self.names.is_empty() && !self.is_whole
    }

    /// Says whether that marked anything more.
    fn add(&mut self, more: &Self) -> bool {
        let known = (self.names.len(), self.is_whole);
        self.names.extend(&more.names);
        self.is_whole |= more.is_whole;
        known != (self.names.len(), self.is_whole)
    }
}

impl<'a> Spread<'a> {
    /// `nodes` includes the changed files, even those that are gone.
    pub fn over(
        nodes: &[&Node],
        seeds: &'a HashMap<FileId, Seed>,
        root_of: &'a dyn Fn(&Path) -> Option<PathBuf>,
    ) -> Self {
        let has_moved = |node: &&&Node| seeds.get(&node.id).is_some_and(|seed| seed.has_moved);
        let in_packages = || nodes.iter().filter(|node| node.audience == Audience::Folder);
        let mut moved_in = HashMap::<_, Vec<_>>::new();
        for node in in_packages().filter(has_moved) {
            moved_in.entry(node.file.parent()).or_default().push(node.id);
        }
        let beside = |node: &&Node| Some((node.id, moved_in.get(&node.file.parent())?.clone()));
        let mut spread = Self {
            root_of,
            seeds,
            files: HashMap::new(),
            folders: HashMap::new(),
            projects: HashMap::new(),
            anywhere: Marks::default(),
            modules: WordSet::new(),
            qualified: HashMap::new(),
            newly_qualified: WordSet::new(),
            moved: nodes.iter().filter(has_moved).filter_map(|node| node.module).collect(),
            moved_beside: in_packages().filter_map(beside).collect(),
            affected: HashSet::new(),
            stranded: HashSet::new(),
        };
        let mut grown = HashSet::new();
        for node in nodes.iter().filter(|node| seeds.contains_key(&node.id)) {
            grown.extend(spread.visit(node).then_some(node.id));
        }
        let mut is_first = true;
        while is_first || !grown.is_empty() {
            let last = std::mem::take(&mut grown);
            let qualified = std::mem::take(&mut spread.newly_qualified);
            let is_shared = !spread.folders.is_empty() || !spread.projects.is_empty();
            let hears = |link: &Link| {
                link.targets.as_ref().is_none_or(|it| it.iter().any(|(id, _)| last.contains(id)))
            };
            for node in nodes {
                let is_open = is_first
                    || is_shared
                    || node.unparsed.iter().next().is_some()
                    || node.qualified.meets(&qualified);
                if (is_open || node.links.iter().any(hears)) && spread.visit(node) {
                    grown.insert(node.id);
                }
            }
            is_first = false;
        }
        spread
    }

    /// Whether `link` takes a name that some file has changed.
    pub fn may_take_marked(&self, node: &Node, link: &Link) -> bool {
        match link.taken {
            Taken::Name(name) => self.anywhere.names.contains(&name),
            _ => self.names_marked(node),
        }
    }

    /// Whether `node` has a name that some file has changed.
    pub fn names_marked(&self, node: &Node) -> bool {
        node.words.meets(&self.anywhere.names)
    }

    /// Says whether `node` now offers more that is marked.
    fn visit(&mut self, node: &Node) -> bool {
        let mut exposure = Exposure::default();
        let seed = self.seeds.get(&node.id);
        if let Some(seed) = seed {
            exposure.words.extend(seed.marks.names.iter().chain(&seed.imports));
            exposure.offered.add(&seed.marks);
        }
        self.through_imports(node, &mut exposure);
        self.through_globals(node, &mut exposure);
        exposure.words.extend(node.qualified.iter().filter_map(|it| self.qualified.get(&it)));
        let Exposure { mut words, mut offered, mut is_affected } = exposure;
        if node.unparsed.meets(&words) || node.unparsed.meets(&self.modules) {
            (is_affected, offered.is_whole) = (true, true);
        }
        let mut is_ambient = seed.is_some_and(|seed| seed.is_ambient);
        if !is_affected && words.is_empty() && offered.is_empty() && !is_ambient {
            return false;
        }
        self.affected.extend((is_affected || !words.is_empty()).then_some(node.id));

        let mut unmarked = Vec::from_iter(&node.units);
        loop {
            let marked = Vec::from_iter(unmarked.extract_if(.., |it| it.mentions.meets(&words)));
            if marked.is_empty() {
                break;
            }
            for unit in marked {
                is_ambient |= unit.role == Role::Ambient;
                offered.is_whole |= unit.names.is_empty() && unit.role != Role::Statements;
                offered.names.extend(&unit.names);
                words.extend(&unit.names);
            }
        }
        if offered.is_whole {
            let own =
                node.units.iter().filter(|it| it.role != Role::Import || node.passes_on_imports);
            offered.names.extend(own.flat_map(|unit| &unit.names));
            offered.names.extend(node.unparsed.iter());
        }
        self.offer(node, &offered, is_ambient)
    }

    fn offer(&mut self, node: &Node, offered: &Marks, is_ambient: bool) -> bool {
        let mut has_grown = false;
        if !offered.is_empty() && self.files.entry(node.id).or_default().add(offered) {
            has_grown = true;
            self.anywhere.names.extend(&offered.names);
            self.modules.extend(node.module);
            for (module, name) in node.module.iter().flat_map(|it| repeat(it).zip(&offered.names)) {
                if self.qualified.insert(module.with(*name), *name).is_none() {
                    self.newly_qualified.insert(module.with(*name));
                }
            }
            if let Some(folder) = node.file.parent().filter(|_| node.audience == Audience::Folder) {
                self.folders.entry(folder.to_owned()).or_default().extend(&offered.names);
            }
        }
        if (is_ambient || has_grown && node.audience == Audience::Project)
            && let Some(root) = (self.root_of)(&node.file)
        {
            let shared = Marks { names: offered.names.clone(), is_whole: is_ambient };
            has_grown |= self.projects.entry(root).or_default().add(&shared);
        }
        has_grown
    }

    fn through_globals(&self, node: &Node, exposure: &mut Exposure) {
        let mut see = |names: &WordSet| {
            exposure.words.extend(node.words.iter().filter(|word| names.contains(word)));
        };
        node.file.parent().and_then(|folder| self.folders.get(folder)).map(&mut see);
        for (root, marks) in &self.projects {
            if node.file.starts_with(root)
                && (marks.is_whole || node.words.meets(&marks.names))
                && (self.root_of)(&node.file).as_ref() == Some(root)
            {
                see(&marks.names);
                exposure.is_affected |= marks.is_whole;
            }
        }
    }

    fn through_imports(&mut self, node: &Node, exposure: &mut Exposure) {
        let whole = Marks { names: WordSet::new(), is_whole: true };
        for link in &node.links {
            if self.is_stranded(node, link) {
                self.stranded.insert(node.id);
                take(node, link, link.taken, &whole, exposure);
            }
            let Some(targets) = &link.targets else {
                take(node, link, link.taken, &self.anywhere, exposure);
                continue;
            };
            let moved = targets.iter().find_map(|(target, _)| self.moved_beside.get(target));
            for marks in moved.into_iter().flatten().filter_map(|file| self.files.get(file)) {
                let named = Marks { names: marks.names.clone(), is_whole: false };
                take(node, link, link.taken, &named, exposure);
            }
            for (target, module) in targets {
                let Some(marks) = self.files.get(target) else { continue };
                take(node, link, link.taken, marks, exposure);
                // The name may be that of a submodule.
                let is_inner = |module| targets.len() > 1 || !link.path.has(module);
                if module.is_some_and(|it| link.taken == Taken::Name(it) && is_inner(it)) {
                    take(node, link, Taken::Module, marks, exposure);
                }
            }
        }
    }

    /// An import of a file that is gone leads nowhere or elsewhere, so it is told by its words.
    fn is_stranded(&self, node: &Node, link: &Link) -> bool {
        let has_moved = |id| self.seeds.get(id).is_some_and(|seed| seed.has_moved);
        let is_named = || {
            link.path.meets(&self.moved)
                || matches!(link.taken, Taken::Name(name) if self.moved.contains(&name))
        };
        match &link.targets {
            _ if self.moved.is_empty() => false,
            None => true,
            // A package outlives one of its files.
            Some(targets) if node.audience == Audience::Folder => {
                targets.iter().all(|(id, _)| has_moved(id)) && is_named()
            }
            Some(targets) => is_named() || targets.iter().any(|(id, _)| has_moved(id)),
        }
    }
}

/// Adds what `link` brings into `node` from a module with `marks`.
fn take(node: &Node, link: &Link, taken: Taken, marks: &Marks, exposure: &mut Exposure) {
    let Exposure { words, offered, is_affected } = exposure;
    let mentioned = || marks.names.iter().copied().filter(|name| node.words.has(*name));
    match taken {
        _ if marks.is_empty() => return,
        Taken::Name(name) => {
            // The default export of a module that has none is the module itself.
            if name == Word::default_export() {
                words.extend(mentioned());
            }
            if !marks.is_whole && !marks.names.contains(&name) {
                return;
            }
            *is_affected = true;
            // In `import("./cart").Total` it is used under its own name.
            words.extend(link.local.or(link.exported_as.is_empty().then_some(name)));
        }
        Taken::Module => {
            words.extend(mentioned());
            let is_known = link.targets.is_some() || marks.is_whole;
            if is_known && (marks.is_whole || link.is_used_whole) {
                *is_affected = true;
                words.extend(link.local);
                // The module is the value of an expression, which any declaration may hold.
                offered.is_whole |=
                    link.local.is_none() && !node.passes_on_imports && link.exported_as.is_empty();
            } else if !is_known {
                return;
            }
        }
        Taken::All => {
            words.extend(mentioned());
            *is_affected |=
                marks.is_whole || !link.exported_as.is_empty() && link.targets.is_some();
            if link.targets.is_some() || marks.is_whole {
                offered.add(marks);
            }
            return;
        }
    }
    offered.names.extend(link.local.filter(|_| node.passes_on_imports));
    for name in &link.exported_as {
        offered.names.extend(name);
        offered.is_whole |= name.is_none();
    }
}
