//! The files that a project's configuration takes settings from through `extends`.

use std::path::{Path, PathBuf};

use bifrost_actors::backend::name_matches;

use crate::{
    paths,
    servers::settings::{settings_in, strings},
};

const MAX_FILES: usize = 1000;
/// How far below a root further tsconfigs are looked for.
const MAX_DEPTH: usize = 4;
const MAX_ENTRIES: usize = 20_000;

pub const PYRIGHT_TABLES: &[&str] = &["pyright", "basedpyright"];

/// pyright's configuration in `folder`, and then each file that the one before extends.
pub fn pyright_chain(folder: &Path) -> Vec<PathBuf> {
    let own = ["pyrightconfig.json", "pyproject.toml"].map(|name| folder.join(name));
    follow(own.into_iter().filter(|file| file.is_file()).take(1).collect(), |file| {
        let base = settings_in(file, PYRIGHT_TABLES).unwrap_or_default();
        strings(&base["extends"]).map(|base| beside(file, base)).collect()
    })
}

/// What the tsconfigs in `folder`, and down to `depth` below it, extend.
fn of_tsconfigs(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(depth > 0).max_depth(Some(depth + 1));
    let entries = walk.filter_entry(|entry| entry.file_name() != "node_modules").build();
    let is_tsconfig = |entry: &ignore::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        ["tsconfig*.json", "jsconfig*.json"].iter().any(|pattern| name_matches(pattern, &name))
    };
    let found = entries.flatten().take(MAX_ENTRIES).filter(is_tsconfig);
    follow(found.map(ignore::DirEntry::into_path).collect(), |file| {
        let settings = settings_in(file, &[]).unwrap_or_default();
        let bases = strings(&settings["extends"]).filter_map(|base| tsconfig_base(file, base));
        let references = settings["references"].as_array().into_iter().flatten();
        let projects = references.filter_map(|project| project["path"].as_str());
        bases.chain(projects.map(|project| as_tsconfig(beside(file, project)))).collect()
    })
}

pub fn of_typescript_root(root: &Path) -> Vec<PathBuf> {
    of_tsconfigs(root, MAX_DEPTH)
}

pub fn of_typescript_folder(folder: &Path) -> Vec<PathBuf> {
    // A folder of data can be long to list.
    let markers = super::typescript::FAMILY.root_markers;
    let is_marked = markers.iter().chain(&[".git"]).any(|name| folder.join(name).exists());
    if is_marked { of_tsconfigs(folder, 0) } else { Vec::new() }
}

fn tsconfig_base(file: &Path, base: &str) -> Option<PathBuf> {
    if base.starts_with('.') || Path::new(base).is_absolute() {
        return Some(as_tsconfig(beside(file, base)));
    }
    // A package of the same workspace is a link to a folder that people edit.
    let packages = file.ancestors().skip(1).map(|folder| folder.join("node_modules").join(base));
    packages.map(as_tsconfig).find(|file| file.is_file())
}

/// The file that TypeScript takes `path` to mean.
fn as_tsconfig(path: PathBuf) -> PathBuf {
    let with_ending = path.with_added_extension("json");
    match () {
        () if path.is_file() || path.extension().is_some_and(|ending| ending == "json") => path,
        () if path.is_dir() && !with_ending.is_file() => path.join("tsconfig.json"),
        () => with_ending,
    }
}

fn beside(file: &Path, name: &str) -> PathBuf {
    paths::absolute(file.parent().unwrap_or(file), name)
}

/// `files`, and all that `next` leads to from them.
fn follow(mut files: Vec<PathBuf>, next: impl Fn(&Path) -> Vec<PathBuf>) -> Vec<PathBuf> {
    let mut done = 0;
    while let Some(file) = files.get(done).filter(|_| done < MAX_FILES) {
        for found in next(file).iter().map(|file| paths::canonical_once_created(file)) {
            if !files.contains(&found) {
                files.push(found);
            }
        }
        done += 1;
    }
    files
}
