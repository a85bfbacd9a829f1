//! One Bloom filter for each file, stored so that 64 files are tested at once.
//!
//! Filters of one size share a block, in which word `n` holds bit `n` of each. A search then reads
//! a few words for every 64 files, where separate filters would cost a cache miss for every file.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{
    Plan,
    grams::{HASH_BITS, ones},
};

/// What the filters of all indexes may take together. Files past that are always read.
const MAX_BYTES: usize = 400 << 20;
const MIN_BITS: usize = 256;
const MAX_BITS: usize = 1 << 18;

static BYTES: AtomicUsize = AtomicUsize::new(0);

/// Where a file's filter is: its block times 64, plus its column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slot(u32);

impl Slot {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A set of slots.
pub struct Passed(Vec<u64>);

impl Passed {
    pub fn holds(&self, Slot(slot): Slot) -> bool {
        self.0[slot as usize / 64] >> (slot % 64) & 1 == 1
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        let in_block = |(block, columns): (u32, &u64)| {
            ones(*columns).map(move |column| Slot(block * 64 + column as u32))
        };
        (0..).zip(&self.0).flat_map(in_block)
    }

    pub fn add(&mut self, Slot(slot): Slot) {
        self.0[slot as usize / 64] |= 1 << (slot % 64);
    }
}

#[derive(Default)]
pub struct Filters {
    blocks: Vec<Block>,
    /// The blocks that have a free column.
    with_room: Vec<usize>,
}

struct Block {
    words: Box<[u64]>,
    used: u64,
    /// The columns that still hold the bits of some file, present or past.
    written: u64,
}

impl Filters {
    /// Stores a filter of about `bits_per_hash`, unless memory is used up.
    pub fn insert(&mut self, hashes: &[u32], bits_per_hash: f32) -> Option<Slot> {
        let wanted = ((hashes.len() as f32 * bits_per_hash) as usize).clamp(MIN_BITS, MAX_BITS);
        // Sizes are 2 or 3 times a power of two, so that few blocks stand half empty.
        let power = wanted.next_power_of_two();
        let bits = if wanted <= power / 4 * 3 { power / 4 * 3 } else { power };
        let room =
            match self.with_room.iter().position(|block| self.blocks[*block].words.len() == bits) {
                Some(room) => room,
                None => self.grow(bits)?,
            };
        let number = self.with_room[room];
        let block = &mut self.blocks[number];
        let column = block.used.trailing_ones();
        let bit = 1 << column;
        if block.written & bit != 0 {
            block.words.iter_mut().for_each(|word| *word &= !bit);
        }
        hashes.iter().for_each(|hash| block.words[position(*hash, bits)] |= bit);
        (block.used, block.written) = (block.used | bit, block.written | bit);
        if block.used == u64::MAX {
            self.with_room.swap_remove(room);
        }
        Some(Slot(number as u32 * 64 + column))
    }

    pub fn passing(&self, plan: &Plan) -> Passed {
        let mut columns = Vec::from_iter(self.blocks.iter().map(|block| block.used));
        self.narrow(plan, &mut columns);
        Passed(columns)
    }

    /// Leaves in each block's `columns` those that pass `plan`. Nearly every word is a cache miss,
    /// and those of different blocks overlap, so one hash is tested in all blocks before the next.
    fn narrow(&self, plan: &Plan, columns: &mut [u64]) {
        match plan {
            Plan::Anything => {}
            Plan::Hashes(hashes) => {
                let mut open = Vec::from_iter(0..columns.len());
                for hash in hashes {
                    open.retain(|block| columns[*block] != 0);
                    for block in &open {
                        let words = &self.blocks[*block].words;
                        columns[*block] &= words[position(*hash, words.len())];
                    }
                }
            }
            Plan::All(plans) => plans.iter().for_each(|plan| self.narrow(plan, columns)),
            Plan::Any(plans) => {
                let mut failed = columns.to_vec();
                for plan in plans {
                    let mut passed = failed.clone();
                    self.narrow(plan, &mut passed);
                    failed.iter_mut().zip(passed).for_each(|(failed, passed)| *failed &= !passed);
                }
                columns.iter_mut().zip(failed).for_each(|(columns, failed)| *columns &= !failed);
            }
        }
    }

    pub fn no_slots(&self) -> Passed {
        Passed(vec![0; self.blocks.len()])
    }

    /// Frees every slot but those in `used`.
    pub fn keep(&mut self, used: Passed) {
        self.blocks.iter_mut().zip(used.0).for_each(|(block, used)| block.used = used);
        self.with_room =
            (0..self.blocks.len()).filter(|block| self.blocks[*block].used != u64::MAX).collect();
    }

    fn grow(&mut self, bits: usize) -> Option<usize> {
        BYTES
            .fetch_update(Relaxed, Relaxed, |bytes| {
                Some(bytes + bits * 8).filter(|bytes| *bytes <= MAX_BYTES)
            })
            .ok()?;
        self.with_room.push(self.blocks.len());
        self.blocks.push(Block { words: vec![0; bits].into(), used: 0, written: 0 });
        Some(self.with_room.len() - 1)
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        BYTES.fetch_sub(self.words.len() * 8, Relaxed);
    }
}

fn position(hash: u32, bits: usize) -> usize {
    ((u64::from(hash) * bits as u64) >> HASH_BITS) as usize
}
