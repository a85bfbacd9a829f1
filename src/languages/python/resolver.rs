//! Finds the files of a Python module, without knowing the interpreter's search path.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    path::{Path, PathBuf},
    sync::{Mutex, OnceLock},
};

use bifrost_actors::lock;

use super::standard_library;
use crate::{
    languages::{Resolution, Resolver},
    syntax::{Import, Item},
};

/// How many files and folders are listed. In a larger tree, any module could be the project's own.
const MAX_ENTRIES: usize = 500_000;
const MODULE_EXTENSIONS: [&str; 6] = ["py", "pyi", "pyx", "pyw", "so", "pyd"];
const MANIFESTS: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];

/// For each name, the folders that hold a module or a package of that name.
type Index = HashMap<String, BTreeSet<PathBuf>>;

pub struct Modules {
    tree: PathBuf,
    index: OnceLock<Option<Index>>,
    /// For each folder, the folders of stubs that are in it or above it.
    stub_folders: Mutex<HashMap<PathBuf, Vec<PathBuf>>>,
}

impl Resolver for Modules {
    fn resolve(&self, file: &Path, text: &str, import: &Import) -> Resolution {
        let path = import.module.trim_start_matches('.');
        let words = Vec::from_iter(path.split('.').filter(|word| !word.is_empty()));
        if words.iter().any(|word| word.contains(['/', '\\', ':'])) {
            return Resolution::Unknown;
        }
        let name = match &import.item {
            Item::Name(name) => text.get(name.clone()),
            _ => None,
        };
        match import.module.len() - path.len() {
            0 => match (self.absolute(file, &words, name), self.stubs(file, &words, name)) {
                (Resolution::Files(files), mut stubs) => {
                    stubs.retain(|stub| !files.contains(stub));
                    Resolution::Files([files, stubs].concat())
                }
                (Resolution::Dependency, stubs) if !stubs.is_empty() => Resolution::Files(stubs),
                (resolution, _) => resolution,
            },
            dots => {
                let files = file.ancestors().nth(dots).and_then(|base| find(base, &words, name));
                files.map_or(Resolution::Unknown, Resolution::Files)
            }
        }
    }
}

impl Modules {
    pub fn new(tree: &Path) -> Self {
        Self { tree: tree.to_owned(), index: OnceLock::new(), stub_folders: Mutex::default() }
    }

    /// The project's stubs that stand in for the module, in `typings` or in `NAME-stubs`.
    fn stubs(&self, file: &Path, words: &[&str], name: Option<&str>) -> Vec<PathBuf> {
        let (Some(folder), Some((top, rest))) = (file.parent(), words.split_first()) else {
            return Vec::new();
        };
        let found = |stubs: &PathBuf| match stubs.file_name()?.to_str()?.strip_suffix("-stubs") {
            Some(package) => find(stubs, rest, name).filter(|_| package == *top),
            None => find(stubs, words, name),
        };
        self.stub_folders(folder).iter().filter_map(found).flatten().collect()
    }

    fn stub_folders(&self, folder: &Path) -> Vec<PathBuf> {
        if let Some(known) = lock(&self.stub_folders).get(folder) {
            return known.clone();
        }
        let above = folder.parent().filter(|parent| parent.starts_with(&self.tree));
        let mut found = above.map(|parent| self.stub_folders(parent)).unwrap_or_default();
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        found.extend(entries.map(|entry| entry.path()).filter(|path| {
            path.ends_with("typings") || path.to_string_lossy().ends_with("-stubs")
        }));
        lock(&self.stub_folders).insert(folder.to_owned(), found.clone());
        found
    }

    fn absolute(&self, file: &Path, words: &[&str], name: Option<&str>) -> Resolution {
        let Some(top) = words.first() else { return Resolution::Unknown };
        let folders = file.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.tree));
        let mut near =
            BTreeSet::from_iter(folders.flat_map(|own| [own.to_owned(), own.join("src")]));
        // The tree may itself be a package, which its files import by name.
        near.extend(
            self.tree
                .parent()
                .filter(|_| self.tree.ends_with(top) && is_package(&self.tree))
                .map(Path::to_owned),
        );
        near.retain(|root| *root == self.tree || !is_package(root));
        let is_regular = |root: &PathBuf| !module_files(&root.join(top)).is_empty();
        if standard_library::has(top)
            && !near.iter().any(|root| !is_package(root) && is_regular(root))
        {
            return Resolution::Dependency;
        }
        let found = |roots: &mut dyn Iterator<Item = &PathBuf>| {
            Vec::from_iter(roots.filter_map(|root| find(root, words, name)))
        };
        let mut modules = found(&mut near.iter());
        // A folder with no `__init__.py` gives way to a module of its name anywhere on the path.
        let mut is_namespace = modules.iter().any(Vec::is_empty);
        modules.retain(|files| !files.is_empty());
        if modules.is_empty() {
            let Some(index) = self.index.get_or_init(|| list(&self.tree)) else {
                return Resolution::Unknown;
            };
            let Some(roots) = index.get(*top) else { return Resolution::Dependency };
            let is_root = |root: &&PathBuf| {
                !is_package(root) && (is_project(root) || is_package(&root.join(top)))
            };
            modules = found(&mut roots.iter().filter(is_root));
            is_namespace |= modules.iter().any(Vec::is_empty);
            is_namespace &= words.len() > 1 || !roots.iter().any(is_regular);
            modules.retain(|files| !files.is_empty());
        }
        match modules.pop() {
            Some(files) if modules.is_empty() => Resolution::Files(files),
            None if is_namespace => Resolution::Files(Vec::new()),
            _ => Resolution::Unknown,
        }
    }
}

/// The files of the module `words` under `root`, and of its submodule `name` if it has one. A
/// namespace package has no files.
fn find(root: &Path, words: &[&str], name: Option<&str>) -> Option<Vec<PathBuf>> {
    let path = words.iter().fold(root.to_owned(), |path, word| path.join(word));
    let mut files =
        if words.is_empty() { sources(&path.join("__init__")) } else { module_files(&path) };
    let Some(name) = name else { return (!files.is_empty() || path.is_dir()).then_some(files) };
    let submodule = path.join(name);
    if files.iter().all(|file| file.starts_with(&path)) {
        files.extend(module_files(&submodule));
    }
    (!files.is_empty() || submodule.is_dir()).then_some(files)
}

/// The files of the package at `path`, or else of the module.
fn module_files(path: &Path) -> Vec<PathBuf> {
    let package = sources(&path.join("__init__"));
    if package.is_empty() { sources(path) } else { package }
}

fn sources(stem: &Path) -> Vec<PathBuf> {
    let files = ["py", "pyi"].map(|extension| stem.with_added_extension(extension));
    files.into_iter().filter(|file| file.is_file()).collect()
}

/// Whether `folder` is of a kind that is put on the search path.
pub(super) fn is_project(folder: &Path) -> bool {
    folder.ends_with("src") || MANIFESTS.iter().any(|own| folder.join(own).is_file())
}

fn is_package(folder: &Path) -> bool {
    !sources(&folder.join("__init__")).is_empty()
}

/// Lists the modules under `tree`, without those of installed packages.
fn list(tree: &Path) -> Option<Index> {
    let mut walk = ignore::WalkBuilder::new(tree);
    walk.filter_entry(|entry| {
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        let is_installed =
            ["site-packages", "node_modules"].iter().any(|own| entry.file_name() == *own);
        !is_folder || !(is_installed || entry.path().join("pyvenv.cfg").exists())
    });
    let mut index = Index::new();
    for (count, entry) in walk.build().flatten().enumerate() {
        if count == MAX_ENTRIES {
            return None;
        }
        let extension = entry.path().extension().unwrap_or_default();
        let is_linked_folder = entry.path_is_symlink() && entry.path().is_dir();
        if !is_linked_folder && !MODULE_EXTENSIONS.iter().any(|own| extension == *own) {
            continue;
        }
        for path in entry.path().ancestors().take(entry.depth()) {
            let name = path.file_name()?.to_string_lossy();
            let name = name.split('.').next()?.trim_end_matches("-stubs");
            index.entry(name.to_owned()).or_default().insert(path.parent()?.to_owned());
        }
    }
    Some(index)
}

#[cfg(test)]
mod tests {
    use crate::languages::testing::check_imports;

    #[test]
    fn relative_imports_lead_to_modules_stubs_and_submodules() {
        check_imports(
            "
            //- shop/__init__.py
            //- shop/cart.py
            //- shop/cart.pyi
            //- shop/web/views.py
            «shop/cart.py,shop/cart.pyi:from ..cart import total»
            «shop/__init__.py,shop/cart.py,shop/cart.pyi:from .. import cart»
            «shop/web/forms.py:from . import forms»
            «unknown:from . import missing»
            «unknown:from .missing import total»
            //- shop/web/forms.py
            ",
        );
    }

    #[test]
    fn absolute_imports_find_the_packages_of_a_monorepo() {
        check_imports(
            "
            //- core/src/core/__init__.py
            //- core/src/core/json.py
            //- core/src/core/vendored.py
            //- core/src/acme/tax.py
            //- app/src/app/__init__.py
            //- app/tests/helpers.py
            //- app/tests/test_app.py
            «app/src/app/__init__.py:import app»
            «app/tests/helpers.py:from helpers import *»
            «core/src/core/json.py:import core.json as j»
            «core/src/acme/tax.py:from acme import tax»
            «dependency:import json»
            «dependency:import requests»
            «unknown:import vendored»
            «unknown:from core.missing import total»
            «unknown:import twin»
            //- one/twin/__init__.py
            //- two/twin/__init__.py
            //- env/pyvenv.cfg
            //- env/lib/requests/__init__.py
            ",
        );
    }
}
