//! The journal's folder, and how much it keeps.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    time::Duration,
};

use super::{Error, Record, WholeRecord, at, disk, shelf::Shelf};

const DAY: u64 = 24 * 60 * 60;

pub struct Store {
    pub folder: PathBuf,
}

impl Store {
    pub fn new(home: &Path) -> Self {
        Self { folder: home.join("journal") }
    }

    /// The record of the batch under way. It exists from before the first write to after the last.
    pub fn pending(&self) -> PathBuf {
        self.folder.join("pending")
    }

    pub fn batches(&self) -> Shelf {
        self.shelf("batches", 200, 256 << 20, 7 * DAY)
    }

    /// Old contents that a rollback could not put back.
    pub fn rescued(&self) -> Shelf {
        self.shelf("rescued", 20, 256 << 20, 30 * DAY)
    }

    fn retries(&self) -> Shelf {
        self.shelf("retries", 100, 64 << 20, DAY)
    }

    fn shelf(&self, name: &str, max_count: usize, max_bytes: u64, seconds: u64) -> Shelf {
        let max_age = Duration::from_secs(seconds);
        Shelf { folder: self.folder.join(name), max_count, max_bytes, max_age }
    }

    /// Takes the per-user lock, which the system frees when its holder dies.
    pub fn lock(&self) -> Result<File, Error> {
        let path = self.folder.join("lock");
        let file = disk::open_private(&path).map_err(at(&path))?;
        file.lock().map_err(at(&path))?;
        Ok(file)
    }

    /// Removes what has aged out of the shelves that are seldom added to.
    pub fn expire(&self) {
        _ = (self.retries().items(), self.rescued().items());
    }

    pub fn history(&self) -> Result<Vec<Record>, Error> {
        self.expire();
        let items = self.batches().items().map_err(at(&self.folder))?;
        Ok(items.iter().filter_map(|item| Record::read(&item.path).ok().flatten()).collect())
    }

    pub fn load(&self, id: &str) -> Result<Option<WholeRecord>, Error> {
        let Some(path) = self.batches().find(id).map_err(at(&self.folder))? else {
            return Ok(None);
        };
        let whole = Record::read_whole(&path).map_err(at(&path))?;
        whole.map(Some).ok_or_else(|| at(&path)(std::io::Error::other("the record is damaged")))
    }

    pub fn hold(&self, content: &[u8]) -> Result<String, Error> {
        let item = self.retries().reserve(content.len() as u64).map_err(at(&self.folder))?;
        let written = disk::open_private(&item.path).and_then(|mut file| file.write_all(content));
        written.map_err(at(&item.path))?;
        Ok(item.id)
    }

    pub fn held(&self, token: &str, spend: bool) -> Result<Option<Vec<u8>>, Error> {
        let Some(path) = self.retries().find(token).map_err(at(&self.folder))? else {
            return Ok(None);
        };
        let content = fs::read(&path).map_err(at(&path))?;
        if spend {
            fs::remove_file(&path).map_err(at(&path))?;
        }
        Ok(Some(content))
    }
}
