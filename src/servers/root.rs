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
    let repository =
        paths::repository(folder).filter(|repository| !paths::is_too_broad(repository));
    // A stray marker in the home folder must not make one project of everything in it.
    let is_candidate = |above: &&Path| {
        repository.map_or(
            *above == folder || !paths::is_too_broad(above) && !super::is_shared(above),
            |repository| above.starts_with(repository),
        )
    };
    let candidates: Vec<&Path> = folder.ancestors().take_while(is_candidate).collect();

    let marked = candidates
        .iter()
        .enumerate()
        .find_map(|(index, above)| Some((index, marker_in(above, &family.root_markers)?)));
    let (index, reason) = match (marked, repository) {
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
