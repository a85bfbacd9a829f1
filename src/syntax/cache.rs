//! The facts of the texts that were asked for last, within a bound on memory.

use std::sync::{Arc, OnceLock};

use lru::LruCache;

use super::Facts;

/// What an entry costs besides the lists in its facts.
const ENTRY_BYTES: usize = size_of::<Facts>() + 256;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    pub parser: &'static str,
    pub extension: String,
    pub digest: u128,
}

/// Those who ask for one text at the same time share one parse.
pub type Slot = Arc<OnceLock<Arc<Facts>>>;

pub struct Cache {
    /// Each slot with its size, which is 0 until it is filled.
    entries: LruCache<Key, (Slot, usize)>,
    bytes: usize,
    max_bytes: usize,
}

impl Cache {
    pub fn new(max_bytes: usize) -> Self {
        Self { entries: LruCache::unbounded(), bytes: 0, max_bytes }
    }

    /// Whoever fills the slot must call [`Self::keep`] or [`Self::forget`].
    pub fn slot(&mut self, key: &Key) -> Slot {
        self.entries.get_or_insert(key.clone(), Default::default).0.clone()
    }

    pub fn has(&mut self, key: &Key) -> bool {
        self.entries.get(key).is_some_and(|(slot, _)| slot.get().is_some())
    }

    /// Counts `facts` against the bound, and makes room for them.
    pub fn keep(&mut self, key: &Key, facts: &Facts) {
        let size = ENTRY_BYTES + heap_size(facts);
        if size > self.max_bytes {
            return self.forget(key);
        }
        if let Some((_, counted)) = self.entries.get_mut(key) {
            self.bytes = self.bytes - std::mem::replace(counted, size) + size;
        }
        while self.bytes > self.max_bytes
            && let Some((_, (_, size))) = self.entries.pop_lru()
        {
            self.bytes -= size;
        }
    }

    pub fn forget(&mut self, key: &Key) {
        self.bytes -= self.entries.pop(key).map_or(0, |(_, size)| size);
    }
}

fn heap_size(facts: &Facts) -> usize {
    fn list<T>(items: &Vec<T>) -> usize {
        items.capacity() * size_of::<T>()
    }
    let declared = facts.declarations.iter().map(|it| list(&it.bases) + list(&it.attributes));
    let modules = facts.imports.iter().map(|import| import.module.capacity());
    let lists = [
        list(&facts.identifiers),
        list(&facts.scopes),
        list(&facts.bindings),
        list(&facts.declarations),
        list(&facts.blocks),
        list(&facts.attached),
        list(&facts.literals),
        list(&facts.imports),
        list(&facts.exports),
        list(&facts.texts),
        list(&facts.line_directives),
        list(&facts.conditionals),
        list(&facts.deferred),
        list(&facts.unparsed),
    ];
    declared.chain(modules).chain(lists).sum()
}
