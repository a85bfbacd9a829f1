//! Where the order of a file's top-level parts decides what a name means.

use std::collections::HashMap;

use xxhash_rust::xxh3::xxh3_64;

use super::words::Word;
use crate::{
    languages::Document,
    syntax::{FILE_SCOPE, Item},
};

#[derive(Default)]
pub struct Order {
    /// The places that bind each name that is bound more than once, in the order of the text.
    rebound: HashMap<Word, Vec<usize>>,
    /// The imports that may bind any name.
    wildcards: Vec<usize>,
}

impl Order {
    /// It is empty in a language whose later bindings do not replace earlier ones.
    pub fn of(document: &Document) -> Self {
        let (facts, mut order) = (&document.facts, Self::default());
        if !document.language.rules().has_one_namespace {
            return order;
        }
        for binding in facts.bindings.iter().filter(|binding| binding.scope == FILE_SCOPE) {
            let name = Word::of(document.at(&binding.name));
            order.rebound.entry(name).or_default().push(binding.name.start);
        }
        order.rebound.retain(|_, places| places.len() > 1);
        order.rebound.values_mut().for_each(|places| places.sort_unstable());
        let wildcards = facts.imports.iter().filter(|import| import.item == Item::All);
        order.wildcards = wildcards.map(|import| import.span.start).collect();
        order
    }

    /// A digest of the bindings that `names` have had before `offset`.
    pub fn digest(&self, offset: usize, names: impl Iterator<Item = Word>) -> u64 {
        let before = |places: &Vec<usize>| places.partition_point(|place| *place < offset);
        let counts = names.filter_map(|name| self.rebound.get(&name)).chain([&self.wildcards]);
        xxh3_64(&Vec::from_iter(counts.flat_map(|places| before(places).to_le_bytes())))
    }
}
