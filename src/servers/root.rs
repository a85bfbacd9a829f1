//! Finds the root that a folder belongs to.

use std::{
    fs,
    path::{Path, PathBuf},
};

use bifrost_actors::backend::name_matches;

use super::Family;
use crate::paths;

/// The root for the files of `family` in `folder`, and the reason for it.
pub fn find(family: &Family, folder: &Path) -> (PathBuf, String) {
    let candidates = project_folders(folder);
    let marked = candidates
        .iter()
        .enumerate()
        .find_map(|(index, above)| Some((index, marker_in(above, &family.root_markers)?)));
    let (index, reason) = match (marked, repository(folder)) {
        (Some((index, marker)), _) => (index, format!("it holds {marker}")),
        (None, Some(repository)) => {
            return (
                repository.to_owned(),
                "it is the git root, and no root marker was found".into(),
            );
        }
        (None, None) => {
            (0, "it is the file's folder, with no root marker or repository above".into())
        }
    };
    let wider = family
        .builtin
        .filter(|_| family.entry.root_markers.is_none())
        .and_then(|builtin| (builtin.widen_root)(&candidates[index..]));
    wider.map_or((candidates[index].to_owned(), reason), |(root, reason)| {
        (root.to_owned(), reason.to_owned())
    })
}

/// `folder` and the folders above it that can belong to the same project.
pub fn project_folders(folder: &Path) -> Vec<&Path> {
    let repository = repository(folder);
    let belongs = |above: &&Path| match repository {
        Some(repository) => above.starts_with(repository),
        None => *above == folder || can_be_a_project(above),
    };
    folder.ancestors().take_while(belongs).collect()
}

/// The repository that holds `folder`, unless it is one of dotfiles or a stray one in `/tmp`.
pub fn repository(folder: &Path) -> Option<&Path> {
    paths::repository(folder).filter(|repository| can_be_a_project(repository))
}

/// A stray marker in the home folder, or where any user may put one, must not make one project
/// of everything there.
pub fn can_be_a_project(folder: &Path) -> bool {
    // Write permission alone says nothing, as Windows drives and container volumes give it to all.
    #[cfg(unix)]
    let is_shared = folder
        .metadata()
        .is_ok_and(|metadata| std::os::unix::fs::MetadataExt::mode(&metadata) & 0o1002 == 0o1002);
    #[cfg(not(unix))]
    let is_shared = folder == std::env::temp_dir();
    !is_shared && !paths::is_too_broad(folder)
}

/// The name of the first entry in `folder` that fits one of `markers`.
pub fn marker_in(folder: &Path, markers: &[impl AsRef<str>]) -> Option<String> {
    markers.iter().map(AsRef::as_ref).find_map(|marker| {
        if !marker.contains('*') {
            return folder.join(marker).exists().then(|| marker.to_owned());
        }
        let names = fs::read_dir(folder)
            .ok()?
            .flatten()
            .filter_map(|entry| entry.file_name().into_string().ok());
        names.filter(|name| name_matches(marker, name)).min()
    })
}
