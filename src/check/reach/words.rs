//! Names and paths as digests. A collision only makes a check look at one file more.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    path::Path,
};

use xxhash_rust::xxh3::xxh3_64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Word(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(u64);

/// A set of words that is small to keep.
#[derive(Clone, Default)]
pub struct Words(Box<[Word]>);

pub type WordSet = std::collections::HashSet<Word>;

impl Word {
    pub fn of(name: &str) -> Self {
        Self(xxh3_64(name.as_bytes()) as u32)
    }

    /// Stands for `member` where this word qualifies it.
    pub fn with(self, member: Self) -> Self {
        Self(self.0.rotate_left(13).wrapping_mul(0x9e37_79b1) ^ member.0)
    }

    /// Stands for a module's default export.
    pub fn default_export() -> Self {
        Self::of("default")
    }
}

impl FileId {
    /// Equal paths can differ in their bytes, as Windows takes either slash.
    pub fn of(file: &Path) -> Self {
        Self(BuildHasherDefault::<DefaultHasher>::new().hash_one(file))
    }
}

impl Words {
    pub fn has(&self, word: Word) -> bool {
        self.0.binary_search(&word).is_ok()
    }

    pub fn meets(&self, others: &WordSet) -> bool {
        match others.len() * 4 < self.0.len() {
            true => others.iter().any(|word| self.has(*word)),
            false => self.iter().any(|word| others.contains(&word)),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Word> {
        self.0.iter().copied()
    }
}

impl FromIterator<Word> for Words {
    fn from_iter<I: IntoIterator<Item = Word>>(words: I) -> Self {
        let mut words = Vec::from_iter(words);
        words.sort_unstable();
        words.dedup();
        Self(words.into())
    }
}

/// The runs of letters and digits in `text`, for where no parser has told the names.
pub fn pieces(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter| !is_in_word(letter)).filter(|piece| !piece.is_empty())
}

pub fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || ['_', '$'].contains(&letter)
}
