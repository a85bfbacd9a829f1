//! How closely each kind of folder is watched.

use std::{ffi::OsStr, path::Path};

use crate::dependencies;

/// Version control data, and caches that carry no `CACHEDIR.TAG`.
pub const SEALED: &[&str] = &[
    ".git",
    ".hg",
    ".jj",
    ".svn",
    "__pycache__",
    ".gradle",
    ".nox",
    ".parcel-cache",
    ".pnpm-store",
    ".terraform",
    ".tox",
    ".turbo",
];
const NODE_MODULES: &str = "node_modules";
const SITE_PACKAGES: &str = "site-packages";
const VENV_MARKER: &str = "pyvenv.cfg";
/// Entries that say what the folder holding them is. The first found counts.
const MARKERS: [(&str, Role); 3] = [
    // `python -m venv .` makes one of a project's own folder, and some tools tag it as a cache.
    (VENV_MARKER, Role::Source),
    ("conda-meta", Role::Environment),
    ("CACHEDIR.TAG", Role::Cache),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Every file is followed.
    Source,
    /// Each entry is a package, and is not looked into.
    Packages,
    /// A conda environment, in which only the way to `site-packages` is followed.
    Environment,
    /// Nothing is followed but the marker, or the folder cannot be read.
    Cache,
    /// Git ignores it, or it is another checkout. It is not even read.
    Ignored,
}

pub enum Treatment {
    Ignore,
    /// Reported by its own path, whether it is a file or a folder.
    Leaf,
    Descend(Role),
}

impl Role {
    pub fn is_skipped(self) -> bool {
        self != Self::Source
    }

    /// What to do with an entry of a folder that has this role.
    pub fn treat(self, name: &OsStr, is_folder: bool) -> Treatment {
        let name = name.to_str().unwrap_or_default();
        match (self, is_folder) {
            (Self::Source, true) if matches!(name, NODE_MODULES | SITE_PACKAGES) => {
                Treatment::Descend(Self::Packages)
            }
            (Self::Source, true) if !SEALED.contains(&name) => Treatment::Descend(Self::Source),
            (Self::Source, _) => Treatment::Leaf,
            (Self::Packages, _) if dependencies::SCRATCH.contains(&name) => Treatment::Ignore,
            (Self::Packages, true) if name.starts_with('@') => Treatment::Descend(Self::Packages),
            (Self::Packages, _) => Treatment::Leaf,
            (Self::Environment, true) if name == SITE_PACKAGES => {
                Treatment::Descend(Self::Packages)
            }
            (Self::Environment, true) if dependencies::leads_to_packages(name) => {
                Treatment::Descend(Self::Environment)
            }
            (Self::Environment | Self::Cache | Self::Ignored, _) => Treatment::Ignore,
        }
    }
}

pub fn is_skipped_name(name: &OsStr) -> bool {
    name == NODE_MODULES || name == SITE_PACKAGES || SEALED.iter().any(|sealed| name == *sealed)
}

pub fn is_marker(name: &OsStr) -> bool {
    name == ".git" || MARKERS.iter().any(|(marker, _)| name == *marker)
}

/// The role of a folder that has the entries for which `holds` is true, if they mark it.
pub fn marked_by(holds: impl Fn(&str) -> bool) -> Option<Role> {
    MARKERS.iter().find(|(marker, _)| holds(marker)).map(|(_, role)| *role)
}

/// Whether `folder` holds no sources of the project around it, whatever is said to import from it.
pub fn is_opaque(folder: &Path) -> bool {
    folder.file_name().is_some_and(is_skipped_name)
        || marked(folder).is_some()
        || super::is_nested_worktree(folder)
}

pub fn marked(folder: &Path) -> Option<Role> {
    marked_by(|marker| folder.join(marker).symlink_metadata().is_ok())
}

/// Whether `folder` is `node_modules` or a Python environment, given a test for its entries.
pub fn holds_dependencies(folder: &Path, holds: impl Fn(&str) -> bool) -> bool {
    folder.ends_with(NODE_MODULES)
        || holds(VENV_MARKER)
        || marked_by(holds) == Some(Role::Environment)
}
