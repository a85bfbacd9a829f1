//! The source files of a folder, by site.

use std::{
    collections::{BTreeMap, HashMap},
    fs::File,
    path::{Path, PathBuf},
};

use bifrost_actors::{
    backend::{Key, MAX_SOURCE_BYTES},
    watcher::SEALED,
};

use crate::{
    Call, Error, Result,
    call::blocking,
    languages::{layout::HIDDEN_CLUTTER, servers::builtins},
    search::{self, Scope, Selection, Stop},
    servers::Site,
};

/// How many files of a folder are looked at.
const MAX_FILES: usize = 200_000;

pub struct Sources {
    /// The sites with the most files come first.
    pub sites: Vec<(Site, Vec<PathBuf>)>,
    /// The code that no family handles, by extension.
    pub unserved: BTreeMap<String, Vec<PathBuf>>,
    /// The walk did not see everything.
    pub is_partial: bool,
}

/// The files that a search of `folder` covers, without dependencies and caches, and whether there
/// may be more.
pub async fn files_in(call: &Call, folder: &Path) -> Result<(Vec<PathBuf>, bool)> {
    files_without(call, folder, clutter()).await
}

/// Globs for the names that [`files_in`] passes over.
pub fn clutter() -> impl Iterator<Item = &'static str> {
    SEALED.iter().copied().chain(HIDDEN_CLUTTER)
}

/// Those of [`files_in`] that are not hidden.
pub async fn visible_files_in(call: &Call, folder: &Path) -> Result<(Vec<PathBuf>, bool)> {
    files_without(call, folder, [".*"]).await
}

async fn files_without(
    call: &Call,
    folder: &Path,
    globs: impl IntoIterator<Item = &str>,
) -> Result<(Vec<PathBuf>, bool)> {
    let globs = Vec::from_iter(globs.into_iter().map(|glob| format!("!{glob}")));
    let mut selection = Selection::new(&globs, &[])?;
    selection.skip_dependencies = true;
    let scope = Scope { paths: vec![folder.to_owned()], selection, ..Scope::default() };
    search::gather(call, scope, None, Stop::at(call.deadline), |gathered| {
        let is_partial = gathered.files.len() > MAX_FILES
            || gathered.skipped.unreadable.count > 0
            || gathered.skipped.timed_out;
        Ok((gathered.files.into_iter().take(MAX_FILES).map(|file| file.path).collect(), is_partial))
    })
    .await
}

/// Those of [`visible_files_in`] that some family handles.
pub async fn sources_in(call: &Call, folder: &Path) -> Result<Sources> {
    let (files, is_partial) = visible_files_in(call, folder).await?;
    let (call, folder) = (call.clone(), folder.to_owned());
    blocking(move || {
        let families = call.bifrost.families()?;
        let (served, others) = files.into_iter().partition(|file| families.find(file).is_some());
        let sites = by_site(&call, &folder, served)?;
        Ok(Sources { sites, unserved: families.unserved(others), is_partial })
    })
    .await?
}

/// The file to open for a question about all of `files`, which are not empty: the first from
/// `start` on that can be opened, so that no single file fails the question.
pub fn opener(files: &[PathBuf], start: usize) -> &Path {
    let can_open = |file: &&PathBuf| {
        file.metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_SOURCE_BYTES)
            && File::open(file).is_ok()
    };
    // A server may lack the plugin that reads such a file.
    let is_embedding = |file: &&PathBuf| {
        let mut extensions = builtins().flat_map(|builtin| builtin.embedded_in);
        extensions.any(|extension| file.extension() == Some(extension.as_ref()))
    };
    let in_turn = || files[start..].iter().chain(&files[..start]);
    let plain = in_turn().filter(|file| !is_embedding(file));
    plain.chain(in_turn()).find(can_open).unwrap_or(&files[start])
}

fn by_site(call: &Call, folder: &Path, files: Vec<PathBuf>) -> Result<Vec<(Site, Vec<PathBuf>)>> {
    let families = call.bifrost.families()?;
    let mut keys = HashMap::<(String, PathBuf), Key>::new();
    let mut sites = BTreeMap::<Key, (Site, Vec<PathBuf>)>::new();
    for file in files {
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
    Ok(sites)
}
