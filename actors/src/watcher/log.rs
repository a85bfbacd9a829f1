//! The bounded record of changes, and positions in it.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering},
    time::{Duration, SystemTime},
};

use super::stamp::since_epoch;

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
    /// The earliest position from which no change is missing, and that of the next change.
    known: Range<u64>,
    changes: BTreeMap<u64, Change>,
    /// The position of each path's latest change, if that was a rewrite. The next rewrite takes its
    /// place, so that the log does not grow while the same files are edited.
    rewrites: HashMap<PathBuf, u64>,
    capacity: usize,
    /// No change that is known of came later than this, counted from the epoch.
    pub last_change: Duration,
}

impl Log {
    pub fn new(capacity: usize) -> Self {
        static WATCHERS: AtomicU64 = AtomicU64::new(0);
        let watcher = WATCHERS.fetch_add(1, Ordering::Relaxed);
        let (changes, rewrites, last_change) = Default::default();
        Self { watcher, known: 0..0, changes, rewrites, capacity, last_change }
    }

    pub fn end(&self) -> Generation {
        Generation { watcher: self.watcher, position: self.known.end }
    }

    pub fn push(&mut self, path: PathBuf, kind: ChangeKind) {
        self.last_change = since_epoch(SystemTime::now());
        if kind != ChangeKind::Changed {
            self.rewrites.remove(&path);
        } else if let Some(earlier) = self.rewrites.insert(path.clone(), self.known.end) {
            self.changes.remove(&earlier);
        }
        self.changes.insert(self.known.end, Change { path, kind });
        self.known.end += 1;
        if self.changes.len() > self.capacity
            && let Some((position, oldest)) = self.changes.pop_first()
        {
            self.known.start = position + 1;
            if self.rewrites.get(&oldest.path) == Some(&position) {
                self.rewrites.remove(&oldest.path);
            }
        }
    }

    /// Makes every generation handed out so far give [`Changes::Lost`].
    pub fn forget(&mut self) {
        self.last_change = since_epoch(SystemTime::now());
        self.known = self.known.end + 1..self.known.end + 1;
        (self.changes, self.rewrites) = Default::default();
    }

    pub fn since(&self, since: Generation) -> Changes {
        if since.watcher != self.watcher || since.position < self.known.start {
            return Changes::Lost;
        }
        let mut net: BTreeMap<&Path, (ChangeKind, ChangeKind)> = BTreeMap::new();
        for (_, Change { path, kind }) in self.changes.range(since.position..) {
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

#[cfg(test)]
mod tests {
    use super::{ChangeKind::*, *};

    #[test]
    fn rewrites_of_one_file_take_no_more_room_and_hide_nothing() {
        let mut log = Log::new(3);
        let mut marks = Vec::new();
        for kind in [Created].into_iter().chain([Changed; 100]).chain([Deleted]) {
            marks.push(log.end());
            log.push("a".into(), kind);
            let net = |kind| Changes::Known(vec![Change { path: "a".into(), kind }]);
            assert_eq!(log.since(marks[0]), net(if kind == Deleted { Deleted } else { Created }));
            assert!(marks[1..].iter().all(|mark| log.since(*mark) == net(kind)));
        }
        log.push("b".into(), Changed);
        assert_eq!(log.since(marks[0]), Changes::Lost);
        assert_ne!(log.since(marks[1]), Changes::Lost);
    }
}
