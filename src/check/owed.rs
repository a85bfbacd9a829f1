//! The files whose check after an edit did not finish.
//!
//! The next check takes them up from where they stood before that edit. Otherwise it would find
//! what the edit broke already there, and call it old.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Mutex,
};

use bifrost_actors::{lock, problem::FileFindings};

use crate::servers::Site;

const MAX_FILES: usize = 2000;

/// With each file's findings before the edit, if those are known.
#[derive(Default)]
pub struct Owed(Mutex<BTreeMap<PathBuf, Option<FileFindings>>>);

impl Owed {
    pub(super) fn in_site(
        &self,
        site: &Site,
        limit: usize,
    ) -> BTreeMap<PathBuf, Option<FileFindings>> {
        let mut owed = lock(&self.0);
        owed.retain(|file, _| !file.starts_with(&site.root) || file.exists());
        let own = owed
            .iter()
            .filter(|(file, _)| file.starts_with(&site.root) && site.family.handles(file));
        own.take(limit).map(|(file, before)| (file.clone(), before.clone())).collect()
    }

    pub(super) fn add(&self, file: PathBuf, before: Option<FileFindings>) {
        let mut owed = lock(&self.0);
        if owed.len() < MAX_FILES {
            owed.entry(file).or_insert(before);
        }
    }

    pub(super) fn settle(&self, file: &Path) {
        lock(&self.0).remove(file);
    }
}
