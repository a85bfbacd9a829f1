//! Committing a batch. The caller holds the lock.
//!
//! The record is written first, then every new content beside its target, and no target is touched
//! until all are durable. So a full disk stops a batch before it has changed anything, and a kill
//! at any point leaves a record from which to roll back.

use std::{
    collections::BTreeSet,
    fs, io,
    path::{Path, PathBuf},
};

use super::{
    Batch, Bytes, Checkpoint, Entry, Error, FileChange, Record, at, digest,
    disk::{self, is_absent, remove_empty},
    parallel::in_parallel,
    rollback::{recover, roll_back},
    shelf::now_in_micros,
    store::Store,
    transition::{Transition, sync_folders, transitions},
};

/// Writes all of `batch` or none of it, and gives its id.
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
