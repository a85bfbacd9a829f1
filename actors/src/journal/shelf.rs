//! A folder of files that is bounded in count, size and age.
//!
//! A name holds the file's time, size and id, so pruning needs one listing and no `stat`.

use std::{
    fs, io,
    path::PathBuf,
    time::{Duration, SystemTime},
};

pub struct Shelf {
    pub folder: PathBuf,
    pub max_count: usize,
    pub max_bytes: u64,
    pub max_age: Duration,
}

pub struct Item {
    pub path: PathBuf,
    pub id: String,
    micros: u64,
    size: u64,
}

impl Shelf {
    /// What is on the shelf, newest first, after removing what is past a bound.
    pub fn items(&self) -> io::Result<Vec<Item>> {
        self.prune(0, 0)
    }

    pub fn find(&self, id: &str) -> io::Result<Option<PathBuf>> {
        let mut items = self.items()?.into_iter();
        Ok(items.find(|item| item.id.eq_ignore_ascii_case(id.trim())).map(|item| item.path))
    }

    /// Makes room for a file of about `size` bytes, and gives its id and where to put it.
    pub fn reserve(&self, size: u64) -> io::Result<Item> {
        crate::private::create_folder(&self.folder)?;
        let items = self.prune(1, size)?;
        // The order must hold even if the clock is set back.
        let micros = items.first().map_or(0, |newest| newest.micros + 1).max(now_in_micros());
        let id = loop {
            let id = random_id();
            if items.iter().all(|item| item.id != id) {
                break id;
            }
        };
        Ok(Item { path: self.folder.join(format!("{micros}-{size}-{id}")), id, micros, size })
    }

    fn prune(&self, mut count: usize, mut bytes: u64) -> io::Result<Vec<Item>> {
        let listing = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            listing => listing?,
        };
        let mut items: Vec<Item> = listing.flatten().filter_map(Item::of).collect();
        items.sort_unstable_by_key(|item| std::cmp::Reverse(item.micros));
        let oldest = now_in_micros().saturating_sub(self.max_age.as_micros() as u64);
        items.retain(|item| {
            count += 1;
            bytes = bytes.saturating_add(item.size);
            let fits = count <= self.max_count && (bytes <= self.max_bytes || count == 1);
            let keep = fits && item.micros >= oldest;
            if !keep {
                _ = fs::remove_file(&item.path).or_else(|_| fs::remove_dir_all(&item.path));
            }
            keep
        });
        Ok(items)
    }
}

impl Item {
    fn of(entry: fs::DirEntry) -> Option<Self> {
        let name = entry.file_name();
        let mut parts = name.to_str()?.splitn(3, '-');
        let (micros, size) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        Some(Self { path: entry.path(), id: parts.next()?.to_owned(), micros, size })
    }
}

pub fn now_in_micros() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64
}

/// Six consonants: never read as a number, a tag or a word.
fn random_id() -> String {
    const LETTERS: &[u8] = b"bcdfghjkmnpqrstvwxz";
    (0..6).map(|_| char::from(LETTERS[fastrand::usize(..LETTERS.len())])).collect()
}
