//! Paths as callers write them and as results show them.

use std::{
    path::{Component, Path, PathBuf},
    sync::LazyLock,
};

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

/// The canonical path that an absolute `path` has, or would have if it were created.
pub fn canonical_once_created(path: &Path) -> PathBuf {
    let resolved = path.ancestors().find_map(|above| {
        Some(dunce::canonicalize(above).ok()?.join(path.strip_prefix(above).ok()?))
    });
    resolved.map_or_else(|| path.to_owned(), |resolved| resolved.components().collect())
}

/// `path` relative to `base` if it lies there, else in full. [`absolute`] turns it back.
pub fn relative(base: &Path, path: &Path) -> PathBuf {
    match path.strip_prefix(base) {
        Ok(rest) if rest.starts_with("~") => Path::new(".").join(rest),
        rest => rest.unwrap_or(path).to_owned(),
    }
}

/// [`relative`] as text.
pub fn shown(base: &Path, path: &Path) -> String {
    let text = relative(base, path).display().to_string();
    let text = if text.is_empty() { ".".into() } else { text };
    if cfg!(windows) { text.replace('\\', "/") } else { text }
}

/// The private per-user folder for the journal, logs, sockets, trust list and installed servers.
///
/// It does not follow `XDG_*`: some clients drop those variables, and all of a user's processes
/// must agree on one journal.
pub fn default_home() -> Result<PathBuf> {
    match std::env::var_os("BIFROST_HOME").filter(|home| !home.is_empty()) {
        Some(home) => std::path::absolute(&home).map_err(|error| Error::io(home.as_ref(), &error)),
        None => std::env::home_dir()
            .map(|home| home.join(".bifrost"))
            .ok_or_else(|| Error::failed("There is no home folder. Set BIFROST_HOME.")),
    }
}

/// Whether `folder` is the home folder, lies above it or is a filesystem root, and so is no
/// project.
pub fn is_too_broad(folder: &Path) -> bool {
    static HOME: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
        std::env::home_dir().map(|home| dunce::canonicalize(&home).unwrap_or(home))
    });
    folder.parent().is_none() || HOME.as_ref().is_some_and(|home| home.starts_with(folder))
}

/// Whether any user may put files in `folder`, as in `/tmp`.
pub fn is_shared(folder: &Path) -> bool {
    // Write permission alone says nothing, as Windows drives and container volumes give it to all.
    #[cfg(unix)]
    return folder
        .metadata()
        .is_ok_and(|metadata| std::os::unix::fs::MetadataExt::mode(&metadata) & 0o1002 == 0o1002);
    #[cfg(not(unix))]
    return folder == std::env::temp_dir();
}

/// The home folder and shared ones are not one project, whatever stray marker lies there.
pub fn can_be_a_project(folder: &Path) -> bool {
    !is_shared(folder) && !is_too_broad(folder)
}

/// `path` as one word of a shell command.
pub fn quoted(path: &Path) -> String {
    let text = path.to_string_lossy();
    let is_plain = |character: char| {
        character.is_alphanumeric()
            || "/._-+:@".contains(character)
            || cfg!(windows) && character == '\\'
    };
    match text.chars().all(is_plain) {
        true => text.into_owned(),
        false if cfg!(windows) => format!("'{}'", text.replace('\'', "''")),
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}

/// The part of `glob` before its first wildcard, as a path that starts at `base`. Its `..` are
/// resolved by name, and no link is.
pub fn before_glob(base: &Path, glob: &str) -> PathBuf {
    let is_plain = |part: &Component| !part.as_os_str().to_string_lossy().contains(['*', '?']);
    let mut path = base.to_owned();
    for part in Path::new(glob).components().take_while(is_plain) {
        match part {
            Component::ParentDir => _ = path.pop(),
            Component::CurDir => {}
            part => path.push(part),
        }
    }
    path
}

/// Whether `glob`, which starts at `base`, matches `file` or a folder above it.
pub fn is_under_glob(base: &Path, glob: &str, file: &Path) -> bool {
    let Ok(inside) = file.strip_prefix(before_glob(base, glob)) else { return false };
    let rest = Vec::from_iter(glob.split('/').skip_while(|part| !part.contains(['*', '?'])));
    let mut above = inside.ancestors().map(|above| shown(Path::new(""), above));
    rest.is_empty() || above.any(|above| fast_glob::glob_match(rest.join("/"), above))
}

/// `path` with `to` in the place of the folder `from`, if it lies there.
pub fn rebased(path: &Path, from: &Path, to: &Path) -> PathBuf {
    path.strip_prefix(from).map_or(path.to_owned(), |rest| to.join(rest).components().collect())
}

/// The text of a settings file, with each full path in the folder `from` leading into `to`.
pub fn redirected(text: &[u8], from: &Path, to: &Path) -> Vec<u8> {
    // Windows takes either slash, and a backslash may be escaped.
    let parts =
        Vec::from_iter(from.to_string_lossy().split(std::path::is_separator).map(regex::escape));
    let whole =
        format!(r#"(^|[\s"'=:,;\[(]|-[A-Za-z]+){}($|[\s"':,;\])/\\])"#, parts.join(r"(?:/|\\+)"));
    let Ok(whole) = regex::bytes::Regex::new(&whole) else { return text.to_vec() };
    let to = to.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let replace = |found: &regex::bytes::Captures| [&found[1], to.as_bytes(), &found[2]].concat();
    whole.replace_all(text, replace).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_paths_in_the_folder_are_redirected() {
        let text = r#"["/a/b", "/a/b/c", "cc -I/a/b/d /a/bc /z/a/b"] => /a/b"#;
        let moved = redirected(text.as_bytes(), Path::new("/a/b"), Path::new("/n"));
        assert_eq!(moved, br#"["/n", "/n/c", "cc -I/n/d /a/bc /z/a/b"] => /n"#);
    }
}
