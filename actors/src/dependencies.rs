//! Tells a project's own files from installed packages and standard libraries.

use std::path::{Path, PathBuf};

const PACKAGE_FOLDERS: [&str; 4] = ["node_modules", "site-packages", "dist-packages", "rustlib"];
const CACHES: [[&str; 2]; 6] = [
    ["registry", "src"],
    ["git", "checkouts"],
    ["pkg", "mod"],
    ["usr", "include"],
    [".nuget", "packages"],
    ["go", "src"],
];

/// The folder above the dependency cache or standard library that holds `path`, if one does.
pub fn owner(path: &Path) -> Option<PathBuf> {
    let mut owner = None;
    for folder in path.ancestors() {
        let (Some(name), Some(parent)) = (name_of(folder), folder.parent()) else { continue };
        let parent_name = name_of(parent).unwrap_or_default();
        let is_cache = match [parent_name, name] {
            // `~/go/src` holds people's own projects, while the toolchain's holds the runtime.
            ["go", "src"] => folder.join("runtime").is_dir(),
            ["registry", "src"] | ["git", "checkouts"] => parent.join("CACHEDIR.TAG").exists(),
            pair => CACHES.contains(&pair),
        };
        if is_cache
            || PACKAGE_FOLDERS.contains(&name)
            || parent_name == "lib" && name.starts_with("python3")
        {
            owner = Some(parent.to_owned());
        }
    }
    owner
}

/// Whether `path` is an installed package, or the folder that packages are installed in.
pub(crate) fn is_package(path: &Path) -> bool {
    let holds_packages =
        |folder: &Path| name_of(folder).is_some_and(|name| PACKAGE_FOLDERS.contains(&name));
    let is_scratch =
        name_of(path).is_some_and(|name| name.starts_with('.') || name == "__pycache__");
    holds_packages(path) || !is_scratch && path.parent().is_some_and(holds_packages)
}

fn name_of(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()
}
