//! Which backends exist, which get a successor and which are evicted.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use ractor::ActorCell;
use tokio::time::Instant;

use super::{BackendState, BackendStatus};
use crate::{
    backend::{Backend, Ending, EndingKind, Key, Launch, Lease, Succession},
    events::{self, Kind},
};

/// After this many faults with no answer in between, a server is left `failed` until the next call.
const CRASH_LOOP: u32 = 4;
const FIRST_BACKOFF: Duration = Duration::from_millis(100);
/// How many roots with no running backend keep their history.
const MAX_VACANT_SLOTS: usize = 64;

/// The bounds of the pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub idle_timeout: Duration,
    pub max_servers: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { idle_timeout: Duration::from_secs(15 * 60), max_servers: 8 }
    }
}

#[derive(Default)]
pub struct Pool {
    pub limits: Limits,
    slots: BTreeMap<Key, Slot>,
    /// Backends that have left their slot, and whose processes may not have ended yet.
    leaving: Vec<Backend>,
}

struct Slot {
    launch: Arc<Launch>,
    backend: Option<Backend>,
    vacated_at: Instant,
    restarts: u32,
    /// Faults since the last answer.
    strikes: u32,
    last_failure: Option<Ending>,
}

impl Pool {
    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    pub fn add(&mut self, backend: Backend) {
        let launch = backend.launch().clone();
        let slot = self.slots.entry(launch.key.clone()).or_insert_with(|| Slot {
            launch: launch.clone(),
            backend: None,
            vacated_at: Instant::now(),
            restarts: 0,
            strikes: 0,
            last_failure: None,
        });
        slot.launch = launch;
        if let Some(previous) = slot.backend.replace(backend) {
            previous.stop("was started with other trust");
            self.leaving.push(previous);
        }
    }

    pub fn lease(&self, key: &Key, trusted: bool) -> Option<Lease> {
        let slot = self.slots.get(key).filter(|slot| slot.launch.trusted == trusted)?;
        slot.backend.as_ref().map(Backend::lease)
    }

    pub fn backends(&self) -> Vec<Backend> {
        let mut backends: Vec<_> = self.running().cloned().collect();
        backends.sort_by_cached_key(|backend| backend.idle_since().map(std::cmp::Reverse));
        backends
    }

    /// Notes that an actor has ended, and gives its key if it was a backend.
    pub fn note_gone(&mut self, cell: &ActorCell) -> Option<Key> {
        let backend =
            self.running().chain(&self.leaving).find(|backend| backend.cell() == *cell)?.clone();
        // An actor that panicked has announced nothing.
        if backend.signals().ending.is_none() {
            let ending = Ending::of_panic();
            events::emit(Kind::Crash, &backend.launch().key, backend.pid(), &ending.reason, None);
            backend.announce(ending);
        }
        // No sweep follows the last backend's end, and its documents and watcher would stay.
        self.leaving.retain(|left| left.cell() != *cell);
        Some(backend.launch().key.clone())
    }

    /// Empties the slot of a backend that has ended, and says how and when to start its successor.
    pub fn retire_if_ended(&mut self, key: &Key) -> Option<Succession> {
        let slot = self.slots.get_mut(key)?;
        let ending = slot.backend.as_ref()?.signals().ending.clone()?;
        let backend = slot.backend.take()?;
        slot.vacated_at = Instant::now();
        if backend.has_answered() {
            slot.strikes = 0;
        }
        self.leaving.push(backend.clone());
        let (kind, reason) = (ending.kind, ending.reason.clone());
        if kind != EndingKind::Stopped {
            slot.strikes += 1;
            slot.last_failure = Some(ending);
        }
        if matches!(kind, EndingKind::Stopped | EndingKind::FailedToStart)
            || slot.strikes >= CRASH_LOOP
        {
            return None;
        }
        slot.restarts += 1;
        let backoff = FIRST_BACKOFF * ((1 << (slot.strikes - 1)) - 1);
        events::emit(Kind::Restart, key, None, &reason, Some(backoff));
        Some(Succession { predecessor: backend, backoff })
    }

    /// Stops the chosen backends and forgets their history.
    pub fn stop(
        &mut self,
        is_chosen: impl Fn(&Key) -> bool,
        reason: &'static str,
    ) -> Vec<ActorCell> {
        let chosen = self.slots.extract_if(.., |key, _| is_chosen(key));
        let stopped: Vec<_> = chosen
            .filter_map(|(_, slot)| slot.backend)
            .inspect(|backend| backend.stop(reason))
            .collect();
        let cells = stopped.iter().map(Backend::cell).collect();
        self.leaving.extend(stopped);
        cells
    }

    pub fn stopping(&self) -> Vec<ActorCell> {
        self.leaving.iter().map(Backend::cell).collect()
    }

    /// Evicts what is idle for too long, over the cap or without a root. A busy backend stays.
    pub fn sweep(&mut self) {
        self.leaving.retain(|backend| backend.cell().get_status() != ractor::ActorStatus::Stopped);
        let mut excess = self.running().count().saturating_sub(self.limits.max_servers);
        let mut idle: Vec<_> = self
            .running()
            .filter_map(|backend| {
                Some((backend.idle_since()?, backend.launch().key.clone(), backend.pid()))
            })
            .collect();
        idle.sort();
        for (since, key, pid) in idle {
            let reason = match () {
                () if !key.root.is_dir() => "lost its root folder",
                () if since.elapsed() >= self.limits.idle_timeout => "was idle for too long",
                () if excess > 0 => "made room for another server",
                () => continue,
            };
            excess = excess.saturating_sub(1);
            events::emit(Kind::Eviction, &key, pid, reason, None);
            self.stop(|other| *other == key, reason);
        }

        let mut vacant: Vec<_> = self
            .slots
            .values()
            .filter(|slot| slot.backend.is_none())
            .map(|slot| slot.vacated_at)
            .collect();
        vacant.sort_by(|earlier, later| later.cmp(earlier));
        let is_kept = |vacated_at: Instant| {
            vacated_at.elapsed() < self.limits.idle_timeout
                && vacant.get(MAX_VACANT_SLOTS).is_none_or(|cutoff| vacated_at > *cutoff)
        };
        self.slots.retain(|_, slot| slot.backend.is_some() || is_kept(slot.vacated_at));
    }

    pub fn status(&self) -> Vec<BackendStatus> {
        self.slots
            .values()
            .filter(|slot| slot.backend.is_some() || slot.strikes > 0)
            .map(Slot::status)
            .collect()
    }

    fn running(&self) -> impl Iterator<Item = &Backend> {
        self.slots.values().filter_map(|slot| slot.backend.as_ref())
    }
}

impl Slot {
    fn status(&self) -> BackendStatus {
        let backend = self.backend.as_ref();
        let state = match backend {
            None => BackendState::Failed,
            Some(backend) if backend.is_ready() => BackendState::Ready,
            Some(backend) if backend.signals().initialized_at.is_some() => BackendState::Indexing,
            Some(_) if self.strikes > 0 => BackendState::Restarting,
            Some(_) => BackendState::Starting,
        };
        BackendStatus {
            family: self.launch.key.family.clone(),
            root: self.launch.key.root.clone(),
            server: self.launch.server.clone(),
            state,
            pid: backend.and_then(Backend::pid),
            restarts: self.restarts,
            memory_bytes: None,
            open_files: backend.map_or(0, Backend::open_files),
            version: backend.and_then(|backend| backend.signals().version.clone()),
            trusted: self.launch.trusted,
            last_failure: self.last_failure.as_ref().map(Ending::to_string),
        }
    }
}
