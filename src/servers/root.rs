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
    let (index, reason) = match (marked, paths::project_repository(folder)) {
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
        .and_then(|builtin| (builtin.widen_root)(&candidates[index..]))
        .or_else(|| maven_parent(family, &candidates[index..]));
    wider.map_or((candidates[index].to_owned(), reason), |(root, reason)| {
        (root.to_owned(), reason.to_owned())
    })
}

/// Each module of a Maven build has a `pom.xml`, and resolves the others only through their parent.
fn maven_parent<'a>(family: &Family, folders: &[&'a Path]) -> Option<(&'a Path, &'static str)> {
    const POM: &str = "pom.xml";
    let is_module =
        family.root_markers.iter().any(|marker| marker == POM) && folders[0].join(POM).exists();
    let above = folders[1..].iter().filter(|_| is_module);
    Some((above.rev().find(|folder| folder.join(POM).exists())?, "it holds the outermost pom.xml"))
}

/// `folder` and the folders above it that can belong to the same project.
pub fn project_folders(folder: &Path) -> Vec<&Path> {
    let repository = paths::project_repository(folder);
    let belongs = |above: &&Path| match repository {
        Some(repository) => above.starts_with(repository),
        None => *above == folder || paths::can_be_a_project(above),
    };
    folder.ancestors().take_while(belongs).collect()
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
