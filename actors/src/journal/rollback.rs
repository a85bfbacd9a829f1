//! Rolling back a batch that did not finish. The caller holds the lock.

use std::{
    fs,
    io::{self, ErrorKind, Write},
};

use super::{
    Bytes, Checkpoint, Error, Left, Record, at,
    disk::{self, is_absent, remove_empty},
    store::Store,
    transition::{sync_folders, transitions},
};

/// Rolls back the batch that a killed process left pending, if there is one.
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

/// Restores those of the first `reached` transitions that still hold what the batch wrote.
pub fn roll_back(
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
