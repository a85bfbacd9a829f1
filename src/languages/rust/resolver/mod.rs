//! Finds the files that a Rust import leads to, through `Cargo.toml` and each crate's modules.

mod manifest;
mod modules;
mod paths;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use manifest::Package;
use modules::{Module, Source, Sources};
use paths::{Search, Target};

use crate::{
    languages::{Resolution, Resolver},
    syntax::Import,
};

/// How many modules of one package are listed. A file beyond them has no known crate.
const MAX_MODULES: usize = 20_000;
const MAX_MODULE_DEPTH: usize = 64;
const MAX_FILE_BYTES: u64 = 16 << 20;

/// The modules that each file is. Several crates can share a file.
type Layout = HashMap<PathBuf, Vec<Arc<Module>>>;

pub struct Crates(Mutex<Known>);

#[derive(Default)]
struct Known {
    tree: PathBuf,
    sources: Sources,
    /// Both by the package's folder.
    packages: HashMap<PathBuf, Option<Arc<Package>>>,
    layouts: HashMap<PathBuf, Layout>,
    /// The last file that was asked about, whose text need not be the one on disk.
    asked: Option<Arc<Source>>,
}

impl Crates {
    pub fn new(tree: &Path) -> Self {
        Self(Mutex::new(Known { tree: canonical(tree), ..Known::default() }))
    }
}

impl Resolver for Crates {
    fn resolve(&self, file: &Path, text: &str, import: &Import) -> Resolution {
        let known = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut files = BTreeSet::new();
        for module in known.modules_of(&canonical(file), text) {
            let targets = Search::new(known).import(&module, import);
            if targets.is_empty() {
                return Resolution::Unknown;
            }
            for target in targets {
                match target {
                    Target::Module(own) | Target::Type(own) => {
                        files.insert(own.source.file.clone());
                    }
                    Target::Dependency => {}
                    Target::Unknown => return Resolution::Unknown,
                }
            }
        }
        match files.is_empty() {
            true => Resolution::Dependency,
            false => Resolution::Files(Vec::from_iter(files)),
        }
    }

    fn packages_in_sight(&self, file: &Path) -> Vec<PathBuf> {
        let known = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let package = file.ancestors().skip(1).find_map(|folder| known.package(folder));
        package.map(|package| package.manifests.clone()).unwrap_or_default()
    }
}

impl Known {
    fn package(&mut self, folder: &Path) -> Option<Arc<Package>> {
        let read = |folder: &PathBuf| Package::read(folder).map(Arc::new);
        self.packages.entry(folder.to_owned()).or_insert_with_key(read).clone()
    }

    /// The modules that `file` is when it holds `text`. There is at least one.
    fn modules_of(&mut self, file: &Path, text: &str) -> Vec<Arc<Module>> {
        let last = self.asked.take().filter(|own| own.file == file && own.text() == text);
        let source = self.asked.insert(last.unwrap_or_else(|| Source::new(file, text))).clone();
        let mut folders = file.ancestors().skip(1);
        let Some((folder, package)) = folders.find_map(|own| Some((own, self.package(own)?)))
        else {
            return vec![Arc::new(Module::detached(source, Arc::default()))];
        };
        let layout = self.layouts.entry(folder.to_owned());
        match layout.or_insert_with(|| lay_out(&package, &mut self.sources)).get(file) {
            Some(own) => own.iter().map(|own| Arc::new(own.with_source(source.clone()))).collect(),
            None => vec![Arc::new(Module::detached(source, package))],
        }
    }

    /// The library of the package in `folder`.
    fn library(&mut self, folder: &Path) -> Option<Target> {
        let folder = dunce::canonicalize(folder).ok()?;
        if !folder.starts_with(&self.tree) && !self.tree.starts_with(&folder) {
            return Some(Target::Dependency);
        }
        let package = self.package(&folder)?;
        let source = self.sources.get(package.library.as_ref()?)?;
        Some(Target::Module(Arc::new(Module::root(source, package))))
    }
}

fn lay_out(package: &Arc<Package>, sources: &mut Sources) -> Layout {
    let roots = package.roots.iter().filter_map(|root| sources.get(root));
    let mut next = Vec::from_iter(roots.map(|own| Arc::new(Module::root(own, package.clone()))));
    let (mut layout, mut count) = (Layout::new(), next.len());
    while let Some(module) = next.pop() {
        for (name, statement) in module.statements() {
            if count < MAX_MODULES && module.ancestors().count() < MAX_MODULE_DEPTH {
                let files = module.at(statement.start).files(name, statement, sources);
                count += files.len().max(1);
                next.extend(files);
            }
        }
        layout.entry(module.source.file.clone()).or_default().push(module);
    }
    layout
}

fn canonical(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

/// The text of a regular file of a sensible size.
fn read(file: &Path) -> Option<String> {
    fs::metadata(file).ok().filter(|found| found.is_file() && found.len() <= MAX_FILE_BYTES)?;
    Some(String::from_utf8_lossy(&fs::read(file).ok()?).trim_start_matches('\u{feff}').to_owned())
}
