//! What was last shown under each tag: the full digest, and which lines.
//!
//! The table is one sparse file of fixed size, so it needs no pruning and a look-up is one read.
//! Processes share it without a lock: a slot that is torn or evicted reads as absent, and then the
//! tag alone vouches for the file. It holds no paths and no text.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom, Write},
    ops::Range,
    path::Path,
};

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Digest, disk, shelf::now_in_micros, store::Store};

const BUCKETS: u64 = 1 << 14;
const WAYS: usize = 4;
const SLOT: usize = 64;
const MAX_SPANS: usize = 4;

// The fields of a slot.
const KEY: Range<usize> = 0..8;
const DIGEST: Range<usize> = 8..24;
const SPANS: Range<usize> = 24..56;
const TIME: Range<usize> = 56..60;
const CHECKSUM: Range<usize> = 60..64;

/// What a caller has been shown of one version of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seen {
    pub digest: Digest,
    /// Line indexes, from 0. They are recalled in order and apart; close ones may have been
    /// joined.
    pub lines: Vec<Range<usize>>,
}

/// The table. Its methods block briefly, and do nothing if the private folder cannot be written.
pub struct Tags(Option<File>);

impl Tags {
    /// Opens the table in the private folder `home`.
    pub fn open(home: &Path) -> Self {
        Self(disk::open_private(&Store::new(home).folder.join("tags-1")).ok())
    }

    /// What was last shown of `path` under `tag`.
    pub fn recall(&mut self, path: &Path, tag: u16) -> Option<Seen> {
        self.slot(key(path, tag))?.1
    }

    /// Notes that `seen` was shown, beside whatever else was shown of the same content.
    pub fn remember(&mut self, path: &Path, tag: u16, mut seen: Seen) {
        let key = key(path, tag);
        let Some((offset, earlier)) = self.slot(key) else { return };
        if let Some(earlier) = earlier.filter(|earlier| earlier.digest == seen.digest) {
            seen.lines.extend(earlier.lines);
        }
        let mut slot = [0; SLOT];
        slot[KEY].copy_from_slice(&key.to_le_bytes());
        slot[DIGEST].copy_from_slice(&seen.digest.to_le_bytes());
        let bounds = joined(seen.lines).into_iter().flat_map(|span| [span.start, span.end]);
        for (field, bound) in slot[SPANS].chunks_mut(4).zip(bounds) {
            field.copy_from_slice(&u32::try_from(bound).unwrap_or(u32::MAX).to_le_bytes());
        }
        slot[TIME].copy_from_slice(&((now_in_micros() / 1_000_000) as u32).to_le_bytes());
        let checksum = checksum(&slot);
        slot[CHECKSUM].copy_from_slice(&checksum);
        if let Some(file) = &mut self.0 {
            _ = file.seek(SeekFrom::Start(offset)).and_then(|_| file.write_all(&slot));
        }
    }

    /// The offset of the slot that holds `key`, with its content, or else of the oldest beside it.
    fn slot(&mut self, key: u64) -> Option<(u64, Option<Seen>)> {
        let file = self.0.as_mut()?;
        let start = key % BUCKETS * (WAYS * SLOT) as u64;
        let mut bucket = [0; WAYS * SLOT];
        file.seek(SeekFrom::Start(start)).ok()?;
        // A short read leaves zeros, which are empty slots.
        _ = file.read(&mut bucket).ok()?;
        let slots = || (start..).step_by(SLOT).zip(bucket.chunks(SLOT));
        let holds =
            |slot: &[u8]| slot[KEY] == key.to_le_bytes() && slot[CHECKSUM] == checksum(slot);
        let Some((offset, slot)) = slots().find(|(_, slot)| holds(slot)) else {
            return Some((slots().min_by_key(|(_, slot)| number(&slot[TIME]))?.0, None));
        };
        let spans = slot[SPANS].chunks(8);
        let spans = spans.map(|span| number(&span[..4]) as usize..number(&span[4..]) as usize);
        let lines = spans.filter(|span| !span.is_empty()).collect();
        Some((offset, Some(Seen { digest: number(&slot[DIGEST]), lines })))
    }
}

fn key(path: &Path, tag: u16) -> u64 {
    xxh3_64_with_seed(path.as_os_str().as_encoded_bytes(), tag.into())
}

fn checksum(slot: &[u8]) -> [u8; 4] {
    (xxh3_64(&slot[..CHECKSUM.start]) as u32).to_le_bytes()
}

fn number(little_endian: &[u8]) -> u128 {
    little_endian.iter().rev().fold(0, |number, &byte| number << 8 | u128::from(byte))
}

/// At most [`MAX_SPANS`] sorted spans that cover `spans` and keep their widest gaps.
fn joined(mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    spans.retain(|span| !span.is_empty());
    spans.sort_unstable_by_key(|span| span.start);
    let Some(start) = spans.first().map(|span| span.start) else { return spans };
    let (mut gaps, mut end) = (Vec::new(), start);
    for span in spans {
        if span.start > end {
            gaps.push(end..span.start);
        }
        end = end.max(span.end);
    }
    gaps.sort_unstable_by_key(|gap| std::cmp::Reverse(gap.len()));
    gaps.truncate(MAX_SPANS - 1);
    gaps.sort_unstable_by_key(|gap| gap.start);
    let starts = std::iter::once(start).chain(gaps.iter().map(|gap| gap.end));
    starts.zip(gaps.iter().map(|gap| gap.start).chain([end])).map(|(from, to)| from..to).collect()
}
