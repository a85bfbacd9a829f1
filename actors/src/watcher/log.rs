//! The bounded record of changes, and positions in it.

use std::{
    collections::{BTreeMap, VecDeque},
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering},
};

/// A moment in the life of one watcher.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Generation {
    watcher: u64,
    position: u64,
}

/// What happened to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    /// It did not exist, and does now.
    Created,
    /// It was written or replaced, or its permissions changed.
    Changed,
    /// It no longer exists.
    Deleted,
}

/// The net change to one path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// The absolute path.
    pub path: PathBuf,
    /// What happened to it.
    pub kind: ChangeKind,
}

/// What changed since a generation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Changes {
    /// One change for each path, sorted by path.
    Known(Vec<Change>),
    /// Anything may have changed: the log no longer reaches back, or the watcher has stopped.
    Lost,
}

pub struct Log {
    watcher: u64,
    /// The position of the oldest change that is kept.
    start: u64,
    changes: VecDeque<Change>,
    capacity: usize,
}

impl Log {
    pub fn new(capacity: usize) -> Self {
        static WATCHERS: AtomicU64 = AtomicU64::new(0);
        let watcher = WATCHERS.fetch_add(1, Ordering::Relaxed);
        Self { watcher, start: 0, changes: VecDeque::new(), capacity }
    }

    pub fn end(&self) -> Generation {
        Generation { watcher: self.watcher, position: self.start + self.changes.len() as u64 }
    }

    pub fn push(&mut self, path: PathBuf, kind: ChangeKind) {
        if self.changes.len() == self.capacity {
            self.changes.pop_front();
            self.start += 1;
        }
        self.changes.push_back(Change { path, kind });
    }

    /// Makes every generation handed out so far give [`Changes::Lost`].
    pub fn forget(&mut self) {
        self.start = self.end().position + 1;
        self.changes = VecDeque::new();
    }

    pub fn since(&self, since: Generation) -> Changes {
        if since.watcher != self.watcher || since.position < self.start {
            return Changes::Lost;
        }
        let mut net: BTreeMap<&Path, (ChangeKind, ChangeKind)> = BTreeMap::new();
        for Change { path, kind } in self.changes.range((since.position - self.start) as usize..) {
            net.entry(path).or_insert((*kind, *kind)).1 = *kind;
        }
        let changes = net.into_iter().map(|(path, first_and_last)| Change {
            path: path.to_owned(),
            kind: match first_and_last {
                (_, ChangeKind::Deleted) => ChangeKind::Deleted,
                (ChangeKind::Created, _) => ChangeKind::Created,
                _ => ChangeKind::Changed,
            },
        });
        Changes::Known(changes.collect())
    }
}
