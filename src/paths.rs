//! Paths as callers write them and as results show them.

use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// Makes `given` absolute: `~` is the home folder, and a relative path starts at `base`.
pub fn absolute(base: &Path, given: impl AsRef<Path>) -> PathBuf {
    let given = given.as_ref();
    let joined = match (given.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => base.join(given),
    };
    joined.components().collect()
}

/// Resolves the links in an absolute path that must exist.
pub fn canonical(path: &Path) -> Result<PathBuf> {
    dunce::canonicalize(path).map_err(|error| Error::io(path, &error))
}

/// `path` relative to `base` if it lies there, else in full.
pub fn shown(base: &Path, path: &Path) -> String {
    let text = match path.strip_prefix(base) {
        Ok(rest) if rest.as_os_str().is_empty() => ".".into(),
        Ok(rest) if rest.starts_with("~") => Path::new(".").join(rest).display().to_string(),
        Ok(rest) => rest.display().to_string(),
        Err(_) => path.display().to_string(),
    };
    if cfg!(windows) { text.replace('\\', "/") } else { text }
}

/// The git repository or worktree that holds `path`.
pub fn repository(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

/// The private per-user folder for the journal, logs, sockets, trust list and installed servers.
///
/// It does not follow `XDG_*`: some clients drop those variables, and all of a user's processes
/// must agree on one journal lock.
pub fn default_home() -> Result<PathBuf> {
    match std::env::var_os("BIFROST_HOME").filter(|home| !home.is_empty()) {
        Some(home) => std::path::absolute(&home).map_err(|error| Error::io(home.as_ref(), &error)),
        None => std::env::home_dir()
            .map(|home| home.join(".bifrost"))
            .ok_or_else(|| Error::failed("There is no home folder. Set BIFROST_HOME.")),
    }
}
