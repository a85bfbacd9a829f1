//! The short pieces of text that filters record, as hashes.
//!
//! There are three kinds, all with ASCII letters in lower case:
//! - every run of four bytes;
//! - half of the runs of eight identifier bytes, since a large file holds most runs of four;
//! - each whole identifier of up to six bytes, twice, since it has few or no runs of four.

pub const HASH_BITS: u32 = 20;
const SHORT_WORD: u32 = 6;

/// A byte of a required string, or [`EDGE`].
pub type Symbol = u16;
/// A place where an identifier cannot continue, such as `\b` or `^`.
pub const EDGE: Symbol = 256;

/// For each byte, its lower case, with 256 added if it can be part of an identifier.
static FOLDED: [u16; 256] = {
    let mut table = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        let letter = byte as u8;
        let in_word = letter.is_ascii_alphanumeric() || letter == b'_';
        table[byte] = letter.to_ascii_lowercase() as u16 | (in_word as u16) << 8;
        byte += 1;
    }
    table
};

/// Slides over a text, which may come in pieces.
#[derive(Clone, Copy, Default)]
struct Slider {
    /// The last eight bytes, the newest lowest.
    window: u64,
    /// How many of the last bytes are identifier bytes.
    run: u32,
}

impl Slider {
    #[inline(always)]
    fn push(&mut self, byte: u8) {
        let folded = FOLDED[usize::from(byte)];
        self.window = self.window << 8 | u64::from(folded & 0xFF);
        self.run = (self.run + 1) * u32::from(folded >> 8);
    }

    #[inline(always)]
    fn four(self) -> u32 {
        (self.window as u32).wrapping_mul(0x9E37_79B1) >> (32 - HASH_BITS)
    }

    /// The hash of the last eight bytes, and whether it is one that is recorded.
    #[inline(always)]
    fn eight(self) -> (u32, bool) {
        let hash = (self.window.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (63 - HASH_BITS)) as u32;
        (hash >> 1, (self.run >= 8) & (hash & 1 == 0))
    }

    /// The hashes of the identifier that ends here, if it is short.
    #[inline(always)]
    fn word(self) -> Option<[u32; 2]> {
        (1..=SHORT_WORD).contains(&self.run).then(|| {
            let word = self.window & ((1 << (8 * self.run)) - 1);
            [0xD6E8_FEB8_6659_FD93u64, 0xA076_1D64_78BD_642F]
                .map(|factor| (word.wrapping_mul(factor) >> (64 - HASH_BITS)) as u32)
        })
    }
}

fn in_word(byte: u8) -> bool {
    FOLDED[usize::from(byte)] > 0xFF
}

/// The hashes that every file holding `text` has.
pub fn required(text: &[Symbol]) -> Vec<u32> {
    let (mut slider, mut hashes) = (Slider::default(), Vec::new());
    // Until an edge is seen, the first identifier may be the end of a longer one.
    let (mut length, mut bounded) = (0, false);
    for &symbol in text {
        let byte = u8::try_from(symbol).ok();
        if !byte.is_some_and(in_word) {
            hashes.extend(slider.word().filter(|_| bounded).into_iter().flatten());
            (bounded, slider.run) = (true, 0);
        }
        if let Some(byte) = byte {
            slider.push(byte);
            length += 1;
            hashes.extend((length >= 4).then(|| slider.four()));
            let (eight, recorded) = slider.eight();
            hashes.extend(recorded.then_some(eight));
        }
    }
    hashes.sort_unstable();
    hashes.dedup();
    hashes
}

/// Collects the distinct hashes of one file after another.
pub struct Collector {
    slider: Slider,
    seen: Box<[u64; 1 << (HASH_BITS - 6)]>,
}

impl Collector {
    pub fn new() -> Self {
        Self { slider: Slider::default(), seen: Box::new([0; _]) }
    }

    pub fn add(&mut self, bytes: &[u8]) {
        let mut slider = self.slider;
        // So that a file that is one endless identifier cannot overflow the count.
        slider.run = slider.run.min(8);
        for &byte in bytes {
            if !in_word(byte)
                && let Some(hashes) = slider.word()
            {
                hashes.into_iter().for_each(|hash| self.mark(hash, true));
            }
            slider.push(byte);
            self.mark(slider.four(), true);
            let (eight, recorded) = slider.eight();
            self.mark(eight, recorded);
        }
        self.slider = slider;
    }

    /// The hashes of what was added since the last call, in order.
    pub fn finish(&mut self) -> Vec<u32> {
        self.add(b"\n");
        self.slider = Slider::default();
        let mut hashes = Vec::new();
        for (position, word) in self.seen.iter_mut().enumerate().filter(|(_, word)| **word != 0) {
            while *word != 0 {
                hashes.push((position as u32) << 6 | word.trailing_zeros());
                *word &= *word - 1;
            }
        }
        hashes
    }

    #[inline(always)]
    fn mark(&mut self, hash: u32, recorded: bool) {
        self.seen[hash as usize >> 6] |= u64::from(recorded) << (hash & 63);
    }
}
