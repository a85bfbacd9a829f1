//! What linters found in recent texts. An edit's old text is often the last edit's new one.

use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
    sync::Mutex,
};

use bifrost_actors::{lock, problem::Fingerprint, text::Text, watcher::Generation};
use lru::LruCache;
use xxhash_rust::xxh3::xxh3_64;

const MAX_TEXTS: NonZeroUsize = NonZeroUsize::new(256).unwrap();
const MAX_FINDINGS: usize = 1000;

/// A linter is told by its process, as a change to its configuration replaces that.
pub struct Recent(Mutex<LruCache<Key, Found>>);

type Key = (u32, PathBuf, u64);

#[derive(Clone)]
pub struct Found {
    pub problems: Vec<Fingerprint>,
    /// A rule may look at other files, which were as they are at this moment.
    pub as_of: Generation,
}

impl Default for Recent {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(MAX_TEXTS)))
    }
}

impl Recent {
    pub fn note(&self, linter: u32, file: &Path, text: &Text, found: Found) {
        if found.problems.len() <= MAX_FINDINGS {
            lock(&self.0).put(key(linter, file, text), found);
        }
    }

    pub fn found_in(&self, linter: u32, file: &Path, text: &Text) -> Option<Found> {
        lock(&self.0).get(&key(linter, file, text)).cloned()
    }
}

fn key(linter: u32, file: &Path, text: &Text) -> Key {
    (linter, file.to_owned(), xxh3_64(text.as_str().as_bytes()))
}
