//! A batch as what happens at each path, forwards and back.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use super::{
    Access, Bytes, Checkpoint, Digest, Error, Record, at,
    disk::{self, is_absent},
    parallel::in_parallel,
};

const STAGED: &str = ".bifrost-*.tmp";

/// Whether `path` is where a commit puts a file's new content before it takes that file's place.
pub fn is_staged(path: &Path) -> bool {
    crate::backend::name_matches(STAGED, &path.file_name().unwrap_or_default().to_string_lossy())
}

/// What happens at one path. A move is two of these.
pub struct Transition<'a> {
    pub path: &'a Path,
    /// The index of the record's entry.
    pub file: usize,
    pub old: Option<Digest>,
    pub new: Option<Digest>,
    /// Where content waits before it is renamed to `path`.
    pub staged: PathBuf,
    /// Another path of the batch that differs only in case, which some volumes ignore.
    twin: Option<&'a Path>,
}

/// The transitions of a batch, in the order in which they are made.
pub fn transitions(record: &Record) -> Vec<Transition<'_>> {
    let mut all = Vec::new();
    for (file, entry) in record.files.iter().enumerate() {
        let ends = match &entry.destination {
            Some(destination) => {
                vec![(destination, None, entry.new), (&entry.path, entry.old, None)]
            }
            None => vec![(&entry.path, entry.old, entry.new)],
        };
        for (path, old, new) in ends {
            let name = STAGED.replace('*', &format!("{}-{}", record.id, all.len()));
            let staged = path.with_file_name(name);
            all.push(Transition { path, file, old, new, staged, twin: None });
        }
    }
    let folded = |path: &Path| path.to_string_lossy().to_lowercase();
    let mut spellings = HashMap::new();
    for index in 0..all.len() {
        if let Some(other) = spellings.insert(folded(all[index].path), index) {
            (all[index].twin, all[other].twin) = (Some(all[other].path), Some(all[index].path));
        }
    }
    // Deletions come last, so a moved file always exists somewhere, unless its twin needs the name.
    all.sort_by_key(|transition| match (transition.new, transition.twin.is_some()) {
        (None, true) => 0,
        (Some(_), _) => 1,
        (None, false) => 2,
    });
    all
}

/// Makes the names that `transitions` changed durable.
pub fn sync_folders(
    record: &Record,
    transitions: &[Transition],
    checkpoint: Checkpoint,
) -> Result<(), Error> {
    let changed = transitions.iter().map(|transition| transition.path);
    let changed = changed.chain(record.folders.iter().map(PathBuf::as_path));
    let folders = Vec::from_iter(changed.filter_map(Path::parent).collect::<BTreeSet<_>>());
    in_parallel(&folders, |folder| {
        checkpoint().and_then(|()| disk::sync_folder(folder)).map_err(at(folder))
    })
}

impl Transition<'_> {
    pub fn check_untouched(&self) -> Result<(), Error> {
        let untouched = self.holds(self.old).map_err(at(self.path))?;
        if untouched { Ok(()) } else { Err(Error::Changed(self.path.to_owned())) }
    }

    /// Whether the path is a regular file with that digest, or, for `None`, is free.
    pub fn holds(&self, expected: Option<Digest>) -> io::Result<bool> {
        let metadata = match fs::symlink_metadata(self.path) {
            Err(error) if is_absent(&error) => return Ok(expected.is_none()),
            metadata => metadata?,
        };
        // Only where both spellings find a file can it be the twin's, and a listing is costly.
        if self.twin.is_some_and(Path::exists) && !self.is_listed()? {
            return Ok(expected.is_none());
        }
        let Some(expected) = expected.filter(|_| metadata.is_file()) else { return Ok(false) };
        let (mut file, _) = disk::open_regular(self.path)?;
        let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
        let mut buffer = vec![0; metadata.len().clamp(1 << 10, 1 << 16) as usize];
        loop {
            match file.read(&mut buffer)? {
                0 => return Ok(hasher.digest128() == expected),
                length => hasher.update(&buffer[..length]),
            }
        }
    }

    /// Whether the folder has the name in exactly this spelling.
    fn is_listed(&self) -> io::Result<bool> {
        let mut listing = fs::read_dir(self.path.parent().unwrap_or(self.path))?.flatten();
        Ok(listing.any(|entry| Some(&*entry.file_name()) == self.path.file_name()))
    }

    pub fn switch(&self, from: Option<Digest>, to: Option<Digest>) -> io::Result<()> {
        match (from, to) {
            (_, None) => fs::remove_file(self.path),
            (None, _) => disk::rename_to_new(&self.staged, self.path),
            _ => fs::rename(&self.staged, self.path),
        }
    }

    /// Brings back the old state. `false` if someone else has changed the file.
    pub fn restore(
        &self,
        content: Option<&Bytes>,
        access: Option<Access>,
        checkpoint: Checkpoint,
    ) -> io::Result<bool> {
        if !self.holds(self.new)? {
            return Ok(false);
        }
        if let Some(content) = content {
            checkpoint()?;
            disk::create(&self.staged, content, access, self.path)?;
        }
        checkpoint()?;
        if !self.holds(self.new)? {
            return Ok(false);
        }
        self.switch(self.new, self.old).map(|()| true)
    }
}
