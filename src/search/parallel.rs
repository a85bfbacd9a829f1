//! Sharing a list of files among threads.
//!
//! Each search has threads of its own: in a shared pool a short one would queue behind a long one.

use std::{
    num::NonZero,
    ops::Range,
    sync::{
        LazyLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

/// Fewer files than this take less time to search than a thread takes to start.
const FILES_PER_THREAD: usize = 6;

pub static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get).min(12));

/// Hands out consecutive ranges of `0..count`, each once.
pub struct Batches {
    next: AtomicUsize,
    count: usize,
    size: usize,
}

impl Batches {
    pub fn take(&self) -> Option<Range<usize>> {
        let start = self.next.fetch_add(self.size, Relaxed);
        (start < self.count).then(|| start..self.count.min(start + self.size))
    }
}

/// Runs `worker` on this thread and on as many more as `count` items deserve, up to `max_threads`
/// in all.
pub fn share<T: Send>(
    count: usize,
    max_threads: usize,
    worker: impl Fn(&Batches) -> T + Sync,
) -> Vec<T> {
    let threads = (count / FILES_PER_THREAD).clamp(1, max_threads);
    let batches =
        Batches { next: AtomicUsize::new(0), count, size: (count / (threads * 32)).clamp(1, 16) };
    std::thread::scope(|scope| {
        // If no more threads can start, those that did share the work.
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, || worker(&batches)).ok();
        let others: Vec<_> = (1..threads).filter_map(spawn).collect();
        let own = worker(&batches);
        let others = others
            .into_iter()
            .map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        others.chain([own]).collect()
    })
}

/// The results of `work` on each item, in order. Each thread makes one `state`.
pub fn map<I: Sync, S, T: Send>(
    items: &[I],
    state: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, &I) -> T + Sync,
) -> Vec<T> {
    if items.is_empty() {
        return Vec::new();
    }
    let batches = share(items.len(), *CORES, |batches| {
        let mut state = state();
        let results = |range: Range<usize>| {
            (
                range.start,
                items[range].iter().map(|item| work(&mut state, item)).collect::<Vec<_>>(),
            )
        };
        std::iter::from_fn(|| batches.take()).map(results).collect::<Vec<_>>()
    });
    let mut batches: Vec<_> = batches.into_iter().flatten().collect();
    batches.sort_unstable_by_key(|(start, _)| *start);
    batches.into_iter().flat_map(|(_, results)| results).collect()
}
