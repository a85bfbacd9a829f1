//! Waiting on the disk for many files at once.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::Error;

/// Syncs that are in flight together share one flush of the device.
const SYNC_THREADS: usize = 16;

/// Does `work` for every item, or up to the first failure.
pub fn in_parallel<T: Sync>(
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
