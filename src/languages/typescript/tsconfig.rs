//! The files that a tsconfig extends or refers to.

use std::path::{Path, PathBuf};

use bifrost_actors::backend::name_matches;
use serde_json::Value;

use crate::workspace::settings::{beside, follow, settings_in, strings};

/// How far below a root further tsconfigs are looked for.
const MAX_DEPTH: usize = 4;
const MAX_ENTRIES: usize = 20_000;

/// What the tsconfigs in `folder`, and down to `depth` below it, extend.
fn of_tsconfigs(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(depth > 0).max_depth(Some(depth + 1));
    let entries = walk.filter_entry(|entry| entry.file_name() != "node_modules").build();
    let found = entries.flatten().take(MAX_ENTRIES).filter(|entry| is_named_so(entry.path()));
    follow(found.map(ignore::DirEntry::into_path).collect(), |file| {
        let settings = settings_in(file, &[]).unwrap_or_default();
        [bases(file, &settings), references(file, &settings)].concat()
    })
}

/// What the tsconfig `file` extends. A later one overrides an earlier.
pub fn bases(file: &Path, settings: &Value) -> Vec<PathBuf> {
    strings(&settings["extends"]).filter_map(|base| tsconfig_base(file, base)).collect()
}

pub fn references(file: &Path, settings: &Value) -> Vec<PathBuf> {
    let references = settings["references"].as_array().into_iter().flatten();
    let projects = references.filter_map(|project| project["path"].as_str());
    projects.map(|project| as_tsconfig(beside(file, project))).collect()
}

pub fn is_named_so(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    ["tsconfig*.json", "jsconfig*.json"].iter().any(|pattern| name_matches(pattern, &name))
}

pub fn of_root(root: &Path) -> Vec<PathBuf> {
    of_tsconfigs(root, MAX_DEPTH)
}

pub fn of_folder(folder: &Path) -> Vec<PathBuf> {
    // A folder of data can be long to list.
    let markers = super::servers::FAMILY.root_markers;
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
