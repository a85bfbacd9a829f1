//! The source files of a folder, by site.

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
};

use bifrost_actors::{backend::Key, watcher::holds_dependencies};
use ignore::{DirEntry, WalkBuilder};

use crate::{Call, Error, Result, call::blocking, servers::Site};

/// How many entries of a folder are looked at.
const MAX_ENTRIES: usize = 200_000;

pub struct Sources {
    /// The sites with the most files come first.
    pub sites: Vec<(Site, Vec<PathBuf>)>,
    /// The walk did not see everything.
    pub is_partial: bool,
}

/// The files under `folder` that some family handles, leaving out ignored files and dependencies.
pub async fn sources_in(call: &Call, folder: &Path) -> Result<Sources> {
    let (call, folder) = (call.clone(), folder.to_owned());
    blocking(move || walk(&call, &folder)).await?
}

fn walk(call: &Call, folder: &Path) -> Result<Sources> {
    let families = call.bifrost.families()?;
    let mut entries = WalkBuilder::new(folder)
        .require_git(false)
        .filter_entry(|entry| !is_dependency_folder(entry))
        .sort_by_file_name(Ord::cmp)
        .build();

    let mut keys = HashMap::<(String, PathBuf), Key>::new();
    let mut sites = BTreeMap::<Key, (Site, Vec<PathBuf>)>::new();
    let mut is_partial = false;
    for entry in entries.by_ref().take(MAX_ENTRIES) {
        is_partial |= entry.is_err();
        let entry = entry.ok().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
        let Some(file) = entry.map(DirEntry::into_path) else { continue };
        let Some(family) = families.find(&file) else { continue };
        let place = (family.name.clone(), file.parent().unwrap_or(folder).to_owned());
        if !keys.contains_key(&place) {
            let site = Site::of(call, &file)?;
            keys.insert(place.clone(), site.key());
            sites.entry(site.key()).or_insert((site, Vec::new()));
        }
        sites.entry(keys[&place].clone()).and_modify(|(_, files)| files.push(file));
    }
    let mut sites: Vec<_> = sites.into_values().collect();
    sites.sort_by_key(|(_, files)| std::cmp::Reverse(files.len()));
    if sites.is_empty() {
        return Err(Error::Failed(format!(
            "{} holds no file that a language server handles, apart from hidden and ignored ones.",
            folder.display()
        )));
    }
    Ok(Sources { sites, is_partial: is_partial || entries.next().is_some() })
}

fn is_dependency_folder(entry: &DirEntry) -> bool {
    entry.depth() > 0
        && entry.file_type().is_some_and(|kind| kind.is_dir())
        && holds_dependencies(entry.path(), |name| entry.path().join(name).exists())
}
