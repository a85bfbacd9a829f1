//! The files beside sources and manifests that a build of a package depends on.

use std::path::{Path, PathBuf};

use bifrost_actors::backend::Source;

use super::Rust;
use crate::{languages::Document, paths, syntax::TextKind};

const SETTINGS: [&str; 4] =
    [".cargo/config.toml", ".cargo/config", "rust-toolchain.toml", "rust-toolchain"];
/// How many files of one folder that a build script names are taken for its inputs.
const MAX_FILES: usize = 1000;

/// Cargo's settings in `folder`, and what its build script names. Any of them may not exist.
pub fn of_folder(folder: &Path) -> Vec<PathBuf> {
    let mut inputs = Vec::from_iter(SETTINGS.map(|name| folder.join(name)));
    let script = folder.join("build.rs");
    let Ok(source) = Source::read(&script) else { return inputs };
    let script = Document::parse(&script, source.text, &Rust);
    for string in script.facts.texts.iter().filter(|text| text.kind == TextKind::String) {
        // As in `cargo:rerun-if-changed=schema.json`.
        let name = script.at(&string.span).rsplit('=').next().unwrap_or_default();
        let path = paths::before_glob(folder, name);
        if Path::new(name).has_root() || folder.starts_with(&path) {
            continue;
        } else if path.is_dir() {
            let files = ignore::Walk::new(&path).flatten().take(MAX_FILES);
            inputs.extend(files.map(ignore::DirEntry::into_path).filter(|file| file.is_file()));
        } else {
            inputs.push(path);
        }
    }
    inputs
}
