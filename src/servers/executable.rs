//! The places where a server's program is looked for.

use std::{
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
};

use super::{Site, builtin};
use crate::paths;

/// The folder inside a Python virtual environment that holds its programs.
pub const VENV_BIN: &str = if cfg!(windows) { "Scripts" } else { "bin" };

/// The variable that lists further folders for servers that run on Node.
const NODE_FOLDERS: &str = "CODE_REALITY_NODE_BIN_DIR";

/// Where `bifrost install` puts one server.
pub fn install_folder(home: &Path, server: &str) -> PathBuf {
    home.join("servers").join(server)
}

/// Each program called `name`, best first, with where it was found.
pub fn candidates<'a>(
    name: &'a str,
    server: &'a str,
    is_node: bool,
    site: &'a Site,
    home: &Path,
) -> impl Iterator<Item = (PathBuf, &'static str)> + 'a {
    let mut folders = Vec::new();
    if site.trust.trusted {
        folders.extend(site.folders().map(|folder| {
            (folder.join("node_modules").join(".bin"), "the project's node_modules")
        }));
        folders.extend(
            builtin::python::environment(site).map(|environment| {
                (environment.join(VENV_BIN), "the project's virtual environment")
            }),
        );
    }
    if is_node {
        folders.extend(
            search_path(NODE_FOLDERS, site).into_iter().map(|folder| (folder, NODE_FOLDERS)),
        );
    }
    folders.extend(search_path("PATH", site).into_iter().map(|folder| (folder, "PATH")));
    let installed = install_folder(home, server);
    folders.extend(
        [
            installed.join("node_modules").join(".bin"),
            installed.join(VENV_BIN),
            installed.join("bin"),
        ]
        .map(|folder| (folder, "bifrost install")),
    );
    folders
        .into_iter()
        .filter_map(move |(folder, source)| Some((program_in(&folder, name)?, source)))
}

/// The folders in `variable`. For an untrusted root, without those that lead into the project.
pub fn search_path(variable: &str, site: &Site) -> Vec<PathBuf> {
    let is_the_projects = |folder: &Path| {
        paths::can_be_a_project(&site.tree)
            && dunce::canonicalize(folder).is_ok_and(|folder| folder.starts_with(&site.tree))
    };
    folders_in(variable)
        .into_iter()
        .filter(|folder| site.trust.trusted || !is_the_projects(folder))
        .collect()
}

/// The first program called `name` on `PATH`.
pub fn on_path(name: &str) -> Option<PathBuf> {
    folders_in("PATH").iter().find_map(|folder| program_in(folder, name))
}

/// Whether `name` resolves without the help of any project.
pub fn is_installed(name: &str) -> bool {
    [NODE_FOLDERS, "PATH"]
        .into_iter()
        .flat_map(folders_in)
        .any(|folder| program_in(&folder, name).is_some())
}

/// The program at an absolute path, which may leave out its extension on Windows.
pub fn at(path: &Path) -> Option<PathBuf> {
    program_in(path.parent()?, path.file_name().and_then(OsStr::to_str)?)
}

pub fn program_in(folder: &Path, name: &str) -> Option<PathBuf> {
    file_names(name, cfg!(windows))
        .into_iter()
        .map(|name| folder.join(name))
        .find(|file| is_executable(file))
}

/// npm puts a shell script with no extension beside its `.cmd`, and Windows cannot run that one.
fn file_names(name: &str, is_windows: bool) -> Vec<String> {
    let extensions: &[&str] = if is_windows { &[".exe", ".cmd", ".bat", ""] } else { &[""] };
    extensions.iter().map(|extension| format!("{name}{extension}")).collect()
}

/// A relative entry would be looked up from the project, where the server runs.
fn folders_in(variable: &str) -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os(variable).unwrap_or_default())
        .filter(|folder| folder.is_absolute())
        .collect()
}

fn is_executable(file: &Path) -> bool {
    let Ok(metadata) = fs::metadata(file) else { return false };
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&metadata) & 0o111 == 0 {
        return false;
    }
    metadata.is_file()
}

#[cfg(test)]
mod tests {
    #[test]
    fn windows_tries_exe_and_cmd_before_a_bare_shim() {
        assert_eq!(super::file_names("srv", true), ["srv.exe", "srv.cmd", "srv.bat", "srv"]);
    }
}
