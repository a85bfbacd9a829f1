//! Modules as paths without an extension, and the dotted names that stand for them.

use std::path::{Path, PathBuf};

use crate::{
    languages::{
        Document, Language, Resolution,
        moves::{Doubt, Relocation, Sources, way},
        python::{Python, resolver::is_project, standard_library},
    },
    syntax::{Import, Item, words::is_word},
};

#[derive(Clone, PartialEq, Eq)]
pub struct Module {
    /// The folder on the search path that holds it.
    pub root: PathBuf,
    pub path: PathBuf,
}

impl Module {
    /// The module of a source file, or the package of a folder.
    pub fn of(path: &Path, sources: &Sources) -> Self {
        let path = module_path(path);
        let top = folders_above(&path, sources).filter(|folder| is_package(folder)).last();
        let top = top.unwrap_or(&path);
        // A folder with no `__init__.py` is a package only if something imports through it.
        let plain = folders_above(top, sources).take_while(|folder| !is_root(folder, sources));
        let top = plain.filter(|folder| is_imported(folder, sources)).last().unwrap_or(top);
        Self { root: top.parent().unwrap_or(top).to_owned(), path }
    }

    /// The project's own module that `document` names `written`.
    pub fn named(
        sources: &Sources,
        document: &Document,
        written: &str,
        near: &Path,
    ) -> Option<Self> {
        let words = written.trim_start_matches('.');
        let under = |base: &Path| {
            words
                .split('.')
                .filter(|word| !word.is_empty())
                .fold(base.to_owned(), |path, word| path.join(word))
        };
        if let dots @ 1.. = written.len() - words.len() {
            let (package, own) =
                (document.file.ancestors().nth(dots)?, Self::of(&document.file, sources).root);
            // The dots show that this folder is a package, whether it has `__init__.py` or not.
            let mut above = folders_above(package, sources).filter(|_| own.starts_with(package));
            let root =
                above.find(|folder| is_root(folder, sources)).map_or(own.clone(), Into::into);
            return Some(Self { root, path: under(package) });
        }
        let top = words.split('.').next()?;
        let import = Import { span: 0..0, module: top.to_owned(), item: Item::Module, local: None };
        let found = match sources.resolve(document, &import) {
            Resolution::Dependency => return None,
            Resolution::Files(files) if !files.is_empty() => module_path(&files[0]),
            // A package with no `__init__.py` has no file to resolve to.
            _ => module_path(near).ancestors().find(|folder| folder.ends_with(top))?.to_owned(),
        };
        let root = found.parent()?.to_owned();
        Some(Self { path: under(&root), root })
    }

    pub fn member(&self, name: &str) -> Self {
        Self { root: self.root.clone(), path: self.path.join(name) }
    }

    pub fn exists(&self) -> bool {
        self.path.is_dir()
            || ["py", "pyi"].iter().any(|it| self.path.with_added_extension(it).is_file())
    }

    pub fn parent(&self) -> Option<Self> {
        let path = self.path.parent().filter(|parent| *parent != self.root)?.to_owned();
        Some(Self { root: self.root.clone(), path })
    }

    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn after(&self, relocation: &Relocation, sources: &Sources) -> Self {
        let is_it = |from: &Path| is_source(from) && module_path(from) == self.path;
        let file = relocation.0.iter().find(|(from, _)| is_it(from));
        let path = file.map_or_else(|| relocation.apply(&self.path), |(_, to)| module_path(to));
        if path == self.path {
            return self.clone();
        }
        let roots = [relocation.apply(&self.root), self.root.join("src")];
        let root = roots
            .into_iter()
            .rfind(|root| path.starts_with(root) && !is_package(root) && *root != path);
        Self { root: root.unwrap_or_else(|| Self::of(&path, sources).root), path }
    }

    /// Refuses to make a module that would hide one of the standard library.
    pub fn check_name(&self, sources: &Sources) -> Result<(), Doubt> {
        let is_top_level = self.parent().is_none() && is_root(&self.root, sources);
        match is_top_level && !self.exists() && standard_library::has(&self.name()) {
            true => Err(format!("the standard library has a module `{}`", self.name())),
            false => Ok(()),
        }
    }

    pub fn absolute(&self) -> Result<String, Doubt> {
        dotted(&self.root, &self.path)
    }

    /// Its name in the file `importer`: relative if that `is_wanted` and they share a package.
    pub fn spelled(&self, importer: &Path, is_wanted: bool) -> Result<String, Doubt> {
        let mut folders = importer.ancestors().enumerate().skip(1);
        let shared = folders.find(|(_, folder)| self.path.starts_with(folder));
        match shared.filter(|(_, folder)| {
            is_wanted && folder.starts_with(&self.root) && *folder != self.root
        }) {
            Some((dots, folder)) => Ok(".".repeat(dots) + &dotted(folder, &self.path)?),
            None => self.absolute(),
        }
    }
}

pub fn dotted(from: &Path, to: &Path) -> Result<String, Doubt> {
    let way = way(from, to);
    let is_name = |part: &&str| {
        part.chars().all(is_word)
            && !part.starts_with(char::is_numeric)
            && !Python.is_keyword(to, part)
    };
    match way.split('/').find(|part| !is_name(part)) {
        Some(part) => Err(format!("`{part}` cannot be imported")),
        None => Ok(way.replace('/', ".")),
    }
}

fn folders_above<'a>(path: &'a Path, sources: &Sources) -> impl Iterator<Item = &'a Path> {
    path.ancestors().skip(1).take_while(|folder| folder.starts_with(&sources.tree))
}

fn is_root(folder: &Path, sources: &Sources) -> bool {
    folder == sources.tree || is_project(folder) && !is_imported(folder, sources)
}

/// Whether an import starts with the name of `folder`, and goes on to a module in it.
fn is_imported(folder: &Path, sources: &Sources) -> bool {
    let package = Module { root: folder.to_owned(), path: folder.to_owned() };
    let lead = package.name() + ".";
    let later = sources.imported().range(lead.clone()..);
    let mut members = later.map_while(|written| written.strip_prefix(&lead)?.split('.').next());
    members.any(|name| !name.is_empty() && package.member(name).exists())
}

fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "py" || extension == "pyi")
}

fn module_path(path: &Path) -> PathBuf {
    let path = if is_source(path) { path.with_extension("") } else { path.to_owned() };
    path.parent().filter(|_| path.ends_with("__init__")).unwrap_or(&path).to_owned()
}

fn is_package(folder: &Path) -> bool {
    folder.join("__init__.py").is_file()
}
