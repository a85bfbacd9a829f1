//! The short pieces of text that filters record, as hashes.
//!
//! There are three kinds, all with ASCII letters in lower case:
//! - every run of four bytes;
//! - about half of the runs of eight identifier bytes, since a large file holds most runs of four;
//! - each whole identifier of up to six bytes, twice, since it has few or no runs of four.

pub const HASH_BITS: u32 = 18;
const HASHES: usize = 1 << HASH_BITS;
const SHORT_WORD: usize = 6;
/// How far back from its last byte a piece of text can reach.
const OVERLAP: usize = 8;

/// A byte of a required string, or [`EDGE`].
pub type Symbol = u16;
/// A place where an identifier cannot continue, such as `\b` or `^`.
pub const EDGE: Symbol = 256;

fn in_word(lower: u8) -> bool {
    lower.is_ascii_lowercase() | lower.is_ascii_digit() | (lower == b'_')
}

fn four(bytes: [u8; 4]) -> u32 {
    u32::from_le_bytes(bytes).wrapping_mul(0x9E37_79B1) >> (32 - HASH_BITS)
}

fn eight(bytes: [u8; 8]) -> u32 {
    (u64::from_le_bytes(bytes).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - HASH_BITS)) as u32
}

/// The hashes of the identifier in the last `length` of `bytes`.
fn word(bytes: [u8; 8], length: usize) -> [u32; 2] {
    let word = u64::from_le_bytes(bytes) >> (64 - 8 * length);
    [0xD6E8_FEB8_6659_FD93u64, 0xA076_1D64_78BD_642F]
        .map(|factor| (word.wrapping_mul(factor) >> (64 - HASH_BITS)) as u32)
}

/// The hashes that every file holding `text` has. It is the plain form of [`Collector::add`].
pub fn required(text: &[Symbol]) -> Vec<u32> {
    let (mut last, mut hashes) = ([0; 8], Vec::new());
    // Until an edge is seen, the first identifier may be the end of a longer one.
    let (mut length, mut run, mut bounded) = (0, 0, false);
    for &symbol in text {
        let byte = u8::try_from(symbol).ok();
        if byte.is_some_and(in_word) {
            run += 1;
        } else {
            if bounded && (1..=SHORT_WORD).contains(&run) {
                hashes.extend(word(last, run));
            }
            (bounded, run) = (true, 0);
        }
        let Some(byte) = byte else { continue };
        last.rotate_left(1);
        last[7] = byte;
        length += 1;
        hashes.extend((length >= 4).then(|| four([last[4], last[5], last[6], last[7]])));
        hashes.extend((run >= 8 && (last[7] ^ last[4]) & 1 == 1).then(|| eight(last)));
    }
    hashes.sort_unstable();
    hashes.dedup();
    hashes
}

/// Collects the distinct hashes of one file after another.
pub struct Collector {
    /// The piece being read, in lower case, after the end of the one before.
    text: Vec<u8>,
    /// For each byte of `text`, 1 if it is an identifier byte.
    in_word: Vec<u8>,
    /// For each hash, the last file that had it.
    seen_in: Box<[u8; HASHES]>,
    file: u8,
    /// Twice the size that can fill, so that a position needs a mask and no check.
    found: Box<[u32; 2 * HASHES]>,
    count: usize,
}

impl Collector {
    pub fn new() -> Self {
        fn zeros<T: Copy + Default, const N: usize>() -> Box<[T; N]> {
            vec![T::default(); N].try_into().unwrap_or_else(|_| unreachable!("it has N items"))
        }
        Self {
            text: vec![0; OVERLAP],
            in_word: Vec::new(),
            seen_in: zeros(),
            file: 1,
            found: zeros(),
            count: 0,
        }
    }

    /// Takes the next piece of the file.
    pub fn add(&mut self, bytes: &[u8]) {
        let Self { text, in_word: flags, seen_in, found, .. } = self;
        text.extend(bytes.iter().map(u8::to_ascii_lowercase));
        let end = text.len();
        text.resize(end + 64, 0);
        flags.clear();
        flags.extend(text.iter().map(|byte| u8::from(in_word(*byte))));

        // This runs for every byte of the tree, so it has no branch.
        let (file, mut count) = (self.file, self.count);
        let mut record = |hash: u32| {
            found[count % (2 * HASHES)] = hash;
            count += usize::from(std::mem::replace(&mut seen_in[hash as usize], file) != file);
        };
        text[OVERLAP - 3..end].array_windows().for_each(|bytes| record(four(*bytes)));

        // Bit n of each mask speaks of the byte at start + n.
        for start in (0..end - OVERLAP).step_by(64 - OVERLAP) {
            let (Some(bytes), Some(flags)) =
                (text[start..].first_chunk(), flags[start..].first_chunk())
            else {
                break;
            };
            let new = (u64::MAX << OVERLAP) & (u64::MAX >> 64usize.saturating_sub(end - start));
            let (words, odd) = (low_bits(flags), low_bits(bytes));
            let ends_run_of =
                |length: usize| (0..length).fold(u64::MAX, |mask, back| mask & words << back);
            let before = |at: usize| bytes[..at].last_chunk().copied().unwrap_or_default();
            for at in ones(new & ends_run_of(8) & (odd ^ odd << 3)) {
                record(eight(before(at + 1)));
            }
            for at in ones(new & !words & (words & !ends_run_of(SHORT_WORD + 1)) << 1) {
                let length = (words << (64 - at)).leading_ones() as usize;
                word(before(at), length).into_iter().for_each(&mut record);
            }
        }
        self.count = count;
        text.copy_within(end - OVERLAP..end, 0);
        text.truncate(OVERLAP);
    }

    /// The hashes of what was added since the last call.
    pub fn finish(&mut self) -> Vec<u32> {
        self.add(&[0; OVERLAP]);
        if self.file == u8::MAX {
            self.seen_in.fill(0);
        }
        self.file = self.file % u8::MAX + 1;
        self.found[..std::mem::take(&mut self.count)].to_vec()
    }
}

/// The lowest bit of each byte.
fn low_bits(bytes: &[u8; 64]) -> u64 {
    let gather = |eight: &[u8; 8]| {
        (u64::from_le_bytes(*eight) & 0x0101_0101_0101_0101).wrapping_mul(0x0102_0408_1020_4080)
            >> 56
    };
    bytes.as_chunks().0.iter().rev().fold(0, |bits, eight| bits << 8 | gather(eight))
}

/// The positions of the bits that are set.
pub fn ones(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        position
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fast_form_agrees_with_the_plain_one_wherever_a_file_is_split() {
        let (mut rng, mut collector) = (fastrand::Rng::with_seed(1), Collector::new());
        for _ in 0..600 {
            let text: Vec<u8> =
                (0..rng.usize(..300)).map(|_| *rng.choice(b"abcdXYZ_01 (\xC3").unwrap()).collect();
            text.chunks(rng.usize(1..200)).for_each(|piece| collector.add(piece));
            let mut found = collector.finish();
            found.sort_unstable();
            let padded = [&[0; 3][..], &text.to_ascii_lowercase(), &[0; OVERLAP]].concat();
            assert_eq!(found, required(&padded.into_iter().map(Symbol::from).collect::<Vec<_>>()));
        }
    }
}
