//! Committing a batch, and rolling back one that did not finish. The caller holds the lock.
//!
//! The record is written first, then every new content beside its target, and no target is touched
//! until all are durable. So a full disk stops a batch before it has changed anything, and a kill at
//! any point leaves a record from which to roll back.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    io::{self, ErrorKind, Read, Write},
    path::{Path, PathBuf},
    sync::atomic::{AtomicUsize, Ordering},
};

use super::{
    Access, Batch, Bytes, Digest, Entry, Error, FileChange, Left, Record, at, digest, disk,
    shelf::now_in_micros, store::Store,
};

/// Syncs that are in flight together share one flush of the device.
const SYNC_THREADS: usize = 16;

/// Called before each step that changes the disk. Tests fail, interfere or die there.
pub type Checkpoint<'a> = &'a (dyn Fn() -> io::Result<()> + Sync);

/// What happens at one path. A move is two of these.
struct Transition<'a> {
    path: &'a Path,
    /// The index of the record's entry.
    file: usize,
    old: Option<Digest>,
    new: Option<Digest>,
    /// Where content waits before it is renamed to `path`.
    staged: PathBuf,
    /// Another path of the batch that differs only in case, which some volumes ignore.
    twin: Option<&'a Path>,
}

pub fn commit(store: &Store, batch: &Batch, checkpoint: Checkpoint) -> Result<String, Error> {
    recover(store, checkpoint)?;
    let files = batch.files.iter().map(describe).collect::<Result<Vec<_>, _>>()?;
    let size = files.iter().map(|entry| entry.old_size + 256).sum();
    let kept = store.batches().reserve(size).map_err(at(&store.folder))?;
    let record = Record {
        id: kept.id,
        time: now_in_micros() / 1_000_000,
        label: batch.label.clone(),
        dir: batch.dir.clone(),
        undoes: batch.undoes.clone(),
        folders: missing_folders(&files),
        files,
    };
    let transitions = transitions(&record);
    transitions.iter().try_for_each(Transition::check_untouched)?;

    let old: Vec<_> = batch.files.iter().map(|change| change.old.clone()).collect();
    let pending = store.pending();
    let mut replaced = 0;
    let outcome = (|| {
        let written = write_record(&pending, &record, &old, checkpoint).map_err(at(&pending))?;
        for folder in &record.folders {
            checkpoint().and_then(|()| fs::create_dir_all(folder)).map_err(at(folder))?;
        }
        // The record need only be durable by the first rename, so it syncs beside the staging.
        let jobs: Vec<_> = std::iter::once(None).chain(transitions.iter().map(Some)).collect();
        in_parallel(&jobs, |job| {
            let Some(transition) = job else {
                let synced = checkpoint().and_then(|()| written.sync_all());
                return synced
                    .and_then(|()| disk::sync_folder(&store.folder))
                    .map_err(at(&pending));
            };
            let (change, entry) = (&batch.files[transition.file], &record.files[transition.file]);
            let (Some(content), Some(_)) = (&change.new, transition.new) else { return Ok(()) };
            checkpoint()
                .and_then(|()| disk::create(&transition.staged, content, entry.access, &entry.path))
                .map_err(at(transition.path))
        })?;
        for transition in &transitions {
            checkpoint().map_err(at(transition.path))?;
            // Staging takes time, and other programs do not take the lock.
            transition.check_untouched()?;
            transition.switch(transition.old, transition.new).map_err(at(transition.path))?;
            replaced += 1;
        }
        sync_folders(&record, &transitions, checkpoint)?;
        checkpoint().and_then(|()| fs::rename(&pending, &kept.path)).map_err(at(&pending))
    })();
    if let Err(error) = outcome {
        roll_back(store, &record, &old, replaced, checkpoint)?;
        return Err(error);
    }
    // The batch stands from the rename on, so nothing after it may report a failure.
    _ = checkpoint().and_then(|()| disk::sync_folder(&store.folder));
    remove_empty(&batch.spent_folders);
    store.expire();
    tracing::info!(event = "batch_committed", id = record.id, files = record.files.len());
    Ok(record.id.clone())
}

pub fn recover(store: &Store, checkpoint: Checkpoint) -> Result<(), Error> {
    let pending = store.pending();
    match Record::read_whole(&pending) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(Error::Stuck(Box::new(at(&pending)(error)))),
        // The process died while writing the record, and so before it touched anything.
        Ok(None) => fs::remove_file(&pending).map_err(at(&pending)),
        Ok(Some((record, old))) => {
            tracing::warn!(event = "batch_recovered", id = record.id, files = record.files.len());
            roll_back(store, &record, &old, usize::MAX, checkpoint)
        }
    }
}

fn describe(change: &FileChange) -> Result<Entry, Error> {
    let path = &change.path;
    let access = match (&change.old, fs::metadata(path)) {
        (None, _) => change.access,
        (_, Err(error)) if is_absent(&error) => return Err(Error::Changed(path.clone())),
        (_, metadata) => {
            let metadata = metadata.map_err(at(path))?;
            disk::check_replaceable(change, &metadata).map_err(at(path))?;
            Some(disk::access(&metadata))
        }
    };
    Ok(Entry {
        path: path.clone(),
        destination: change.destination.clone(),
        old: change.old.as_ref().map(|old| digest(old)),
        old_size: change.old.as_ref().map_or(0, |old| old.len() as u64),
        new: change.new.as_ref().map(|new| digest(new)),
        access,
    })
}

fn missing_folders(files: &[Entry]) -> Vec<PathBuf> {
    let created = files.iter().filter_map(|entry| {
        entry.destination.as_ref().or(entry.old.is_none().then_some(&entry.path))
    });
    let missing =
        created.flat_map(|path| path.ancestors().skip(1).take_while(|folder| !folder.exists()));
    missing.collect::<BTreeSet<_>>().into_iter().map(Path::to_owned).collect()
}

fn transitions(record: &Record) -> Vec<Transition<'_>> {
    let mut all = Vec::new();
    for (file, entry) in record.files.iter().enumerate() {
        let ends = match &entry.destination {
            Some(destination) => {
                vec![(destination, None, entry.new), (&entry.path, entry.old, None)]
            }
            None => vec![(&entry.path, entry.old, entry.new)],
        };
        for (path, old, new) in ends {
            let staged = path.with_file_name(format!(".bifrost-{}-{}.tmp", record.id, all.len()));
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

fn write_record(
    path: &Path,
    record: &Record,
    old: &[Option<Bytes>],
    checkpoint: Checkpoint,
) -> io::Result<fs::File> {
    checkpoint()?;
    let file = disk::open_private(path)?;
    checkpoint()?;
    record.write(&file, old).map(|()| file)
}

fn sync_folders(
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

/// Restores those of the first `reached` transitions that still hold what the batch wrote.
fn roll_back(
    store: &Store,
    record: &Record,
    old: &[Option<Bytes>],
    reached: usize,
    checkpoint: Checkpoint,
) -> Result<(), Error> {
    let transitions = transitions(record);
    // First, since restoring may need the space.
    for transition in &transitions {
        _ = fs::remove_file(&transition.staged);
    }
    let mut left = Vec::new();
    for transition in transitions.iter().take(reached).rev() {
        let content = old[transition.file].as_ref().filter(|_| transition.old.is_some());
        let access = record.files[transition.file].access;
        let error = match transition.restore(content, access, checkpoint) {
            Ok(true) => continue,
            Ok(false) => None,
            Err(error) => Some(error),
        };
        _ = fs::remove_file(&transition.staged);
        left.push((Left { path: transition.path.to_owned(), error, copy: None }, content));
    }
    remove_empty(&record.folders);

    let pending = store.pending();
    let retired = rescue(store, &mut left).map_err(at(&store.folder)).and_then(|()| {
        sync_folders(record, &transitions[..reached.min(transitions.len())], checkpoint)?;
        match checkpoint().and_then(|()| fs::remove_file(&pending)) {
            Err(error) if !is_absent(&error) => Err(at(&pending)(error)),
            _ => Ok(()),
        }
    });
    retired.map_err(|error| Error::Stuck(Box::new(error)))?;
    _ = disk::sync_folder(&store.folder);
    if left.is_empty() {
        return Ok(());
    }
    Err(Error::Unsettled(left.into_iter().map(|(left, _)| left).collect()))
}

/// Copies out the old contents that were not put back, since their record is about to go.
fn rescue(store: &Store, left: &mut [(Left, Option<&Bytes>)]) -> io::Result<()> {
    if left.iter().all(|(_, content)| content.is_none()) {
        return Ok(());
    }
    let size = left.iter().filter_map(|(_, content)| Some(content.as_ref()?.len() as u64)).sum();
    let folder = store.rescued().reserve(size)?.path;
    for (index, (left, content)) in left.iter_mut().enumerate() {
        let Some(content) = content else { continue };
        let copy = folder.join(index.to_string());
        let mut file = disk::open_private(&copy)?;
        file.write_all(content).and_then(|()| file.sync_all())?;
        left.copy = Some(copy);
    }
    Ok(())
}

fn remove_empty(folders: &[PathBuf]) {
    // A folder sorts before what it holds.
    for folder in BTreeSet::from_iter(folders).into_iter().rev() {
        _ = fs::remove_dir(folder);
    }
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

impl Transition<'_> {
    fn check_untouched(&self) -> Result<(), Error> {
        let untouched = self.holds(self.old).map_err(at(self.path))?;
        if untouched { Ok(()) } else { Err(Error::Changed(self.path.to_owned())) }
    }

    /// Whether the path is a regular file with that digest, or, for `None`, is free.
    fn holds(&self, expected: Option<Digest>) -> io::Result<bool> {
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

    fn switch(&self, from: Option<Digest>, to: Option<Digest>) -> io::Result<()> {
        match (from, to) {
            (_, None) => fs::remove_file(self.path),
            (None, _) => disk::rename_to_new(&self.staged, self.path),
            _ => fs::rename(&self.staged, self.path),
        }
    }

    /// Brings back the old state. `false` if someone else has changed the file.
    fn restore(
        &self,
        content: Option<&Bytes>,
        access: Option<Access>,
        checkpoint: Checkpoint,
    ) -> io::Result<bool> {
        if self.holds(self.old)? {
            return Ok(true);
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

/// Does `work` for every item, or up to the first failure.
fn in_parallel<T: Sync>(
    items: &[T],
    work: impl Fn(&T) -> Result<(), Error> + Sync,
) -> Result<(), Error> {
    let next = AtomicUsize::new(0);
    let worker = || {
        std::iter::from_fn(|| items.get(next.fetch_add(1, Ordering::Relaxed)))
            .try_for_each(&work)
            .inspect_err(|_| next.store(items.len(), Ordering::Relaxed))
    };
    std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, worker).ok();
        let others: Vec<_> = (1..items.len().min(SYNC_THREADS)).filter_map(spawn).collect();
        let own = worker();
        let joined = others.into_iter().map(|other| other.join().unwrap_or(Err(Error::Stopped)));
        joined.fold(own, Result::and)
    })
}
