//! The file that describes a batch: a version line, a line of JSON, then the old contents.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Read, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::Bytes;

const VERSION_LINE: &[u8] = b"bifrost journal 1\n";

/// The 128-bit xxh3 of a file.
pub type Digest = u128;

/// A record, and what each of its files held before the batch.
pub type WholeRecord = (Record, Vec<Option<Bytes>>);

/// The digest of `bytes`.
pub fn digest(bytes: &[u8]) -> Digest {
    xxhash_rust::xxh3::xxh3_128(bytes)
}

/// A file's mode and owner, where the system has them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Access {
    pub mode: u32,
    pub user: u32,
    pub group: u32,
}

/// What the journal knows of a batch.
#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    pub id: String,
    /// Seconds since 1970.
    pub time: u64,
    pub label: String,
    pub dir: PathBuf,
    pub undoes: Option<String>,
    pub files: Vec<Entry>,
    /// The folders that the batch created, parents first.
    pub folders: Vec<PathBuf>,
}

/// What a batch did to one file.
#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    pub path: PathBuf,
    pub destination: Option<PathBuf>,
    pub old: Option<Digest>,
    pub old_size: u64,
    pub new: Option<Digest>,
    pub access: Option<Access>,
}

impl Record {
    pub(super) fn write(&self, file: &File, contents: &[Option<Bytes>]) -> io::Result<()> {
        let mut writer = BufWriter::with_capacity(1 << 16, file);
        writer.write_all(VERSION_LINE)?;
        serde_json::to_writer(&mut writer, self)?;
        writer.write_all(b"\n")?;
        contents.iter().flatten().try_for_each(|content| writer.write_all(content))?;
        writer.flush()
    }

    /// The description alone. `None` if the file was not written to that point.
    pub(super) fn read(path: &Path) -> io::Result<Option<Self>> {
        Self::read_from(&mut BufReader::new(File::open(path)?))
    }

    /// The description and the old contents. `None` if the file was not written to its end.
    pub(super) fn read_whole(path: &Path) -> io::Result<Option<WholeRecord>> {
        let mut reader = BufReader::new(File::open(path)?);
        let Some(record) = Self::read_from(&mut reader)? else { return Ok(None) };
        let mut contents = Vec::new();
        for entry in &record.files {
            let mut content = Vec::new();
            reader.by_ref().take(entry.old_size).read_to_end(&mut content)?;
            if entry.old.is_some_and(|old| old != digest(&content)) {
                return Ok(None);
            }
            contents.push(entry.old.map(|_| content.into()));
        }
        Ok(Some((record, contents)))
    }

    fn read_from(reader: &mut impl BufRead) -> io::Result<Option<Self>> {
        let mut line = Vec::new();
        reader.read_until(b'\n', &mut line)?;
        if line != VERSION_LINE && line.starts_with(b"bifrost journal ") && line.ends_with(b"\n") {
            return Err(io::Error::other(
                "another version of Bifrost wrote this record, and only that version can use it",
            ));
        }
        line.clear();
        reader.read_until(b'\n', &mut line)?;
        Ok(serde_json::from_slice(&line).ok())
    }
}
