//! Finds the sources that embed a deleted file. No server looks again when such a file goes.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use bifrost_actors::{backend::Source, memory::Texts};

use super::sources;
use crate::{
    Call, Result, call::blocking, languages::Asset, paths, render::some_of, search, servers::Family,
};

/// How many entries are looked through for another file that a pattern matches.
const MAX_ENTRIES: usize = 50_000;

/// The `unchecked` line for the places that name nothing once `deleted` are gone. `unsaved` has the
/// texts of an edit that is not on disk yet.
pub async fn missing(
    call: &Call,
    family: &Arc<Family>,
    checkout: &Path,
    deleted: Vec<PathBuf>,
    unsaved: Texts,
) -> Result<Option<String>> {
    let is_needed = !deleted.is_empty() && paths::can_be_a_project(checkout);
    let Some(sign) = family.asset_sign().filter(|_| is_needed) else { return Ok(None) };
    let found = search::files_matching(call, checkout, sign, &family.searched_extensions()).await?;
    let mut users = BTreeSet::from_iter(found.files);
    users.extend(unsaved.keys().filter(|file| family.handles(file)).cloned());
    let (call, family) = (call.clone(), family.clone());
    blocking(move || {
        let mut places = Vec::new();
        for file in users {
            let on_disk = || Some(Source::read(&file).ok()?.text);
            let Some(text) = unsaved.get(&file).cloned().unwrap_or_else(on_disk) else { continue };
            let document = sources::parse(&family, &file, text);
            for asset in document.language.assets(&document) {
                if deleted.iter().any(|it| names(&asset, it)) && !exists(&asset, &unsaved) {
                    let line = document.text.point(asset.offset).line;
                    places.push(format!("{}:{line}", call.shown(&file)));
                }
            }
        }
        places.dedup();
        (!places.is_empty()).then(|| {
            format!("a file that the code embeds is gone ({})", some_of(places.into_iter()))
        })
    })
    .await
}

fn names(asset: &Asset, file: &Path) -> bool {
    paths::is_under_glob(&asset.base, &asset.glob, file)
}

/// This blocks.
fn exists(asset: &Asset, unsaved: &Texts) -> bool {
    let mut walk = ignore::WalkBuilder::new(paths::before_glob(&asset.base, &asset.glob));
    let entries = walk.standard_filters(false).build().flatten().take(MAX_ENTRIES);
    let mut on_disk = entries.map(ignore::DirEntry::into_path);
    unsaved.iter().any(|(file, text)| text.is_some() && names(asset, file))
        || on_disk.any(|file| !unsaved.contains_key(&file) && names(asset, &file) && file.is_file())
}
