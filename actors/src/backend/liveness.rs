//! Tells a frozen server from a busy one.

use std::time::Duration;

use crate::platform::Usage;

/// How often a server is looked at while someone waits for it. Looks are counted rather than
/// timed, so that a suspended laptop wakes with its servers unharmed.
pub const LOOK_INTERVAL: Duration = Duration::from_millis(500);
const IDLE_LOOKS_UNTIL_FROZEN: u32 = 10;
/// Announced work may be waiting for the network, or for a daemon outside the process tree.
const IDLE_LOOKS_DURING_PROGRESS: u32 = 60;
const STOPPED_LOOKS_UNTIL_FROZEN: u32 = 2;
/// Timers and garbage collection in an idle process stay under this per look.
const BUSY_CPU_MS: u64 = 20;

#[derive(Default)]
pub struct Liveness {
    /// Whether the next look is scheduled.
    pub is_armed: bool,
    /// The id of the probe that awaits its answer.
    pub probe: Option<i64>,
    /// Silence after a probe proves nothing about a server that ignores probes.
    pub answers_probes: bool,
    heard: bool,
    /// The server owed an answer and has said nothing since, even if the caller has given up.
    owes: bool,
    cpu_ms: Option<u64>,
    idle_looks: u32,
    stopped_looks: u32,
}

impl Liveness {
    pub fn hear(&mut self) {
        *self = Self {
            is_armed: self.is_armed,
            probe: self.probe,
            answers_probes: self.answers_probes,
            heard: true,
            ..Self::default()
        };
    }

    /// Whether the server has been silent since the last look.
    pub fn look(&mut self, has_work: bool) -> bool {
        let is_silent = !std::mem::take(&mut self.heard);
        self.owes |= is_silent && (has_work || self.answers_probes && self.probe.is_some());
        is_silent
    }

    pub fn is_suspect(&self) -> bool {
        self.owes
    }

    /// A cancelled request must be answered too, and may be the one that the server froze on.
    pub fn note_debt(&mut self) {
        self.owes = true;
    }

    /// Judges a silent server by what its processes have done since the last look, and says how it
    /// froze, if it did.
    pub fn judge(&mut self, usage: Usage, has_progress: bool) -> Option<&'static str> {
        // Time falls when a child exits, which is a sign of life too.
        let before = self.cpu_ms.replace(usage.cpu_ms);
        let worked = before.is_none_or(|before| before.abs_diff(usage.cpu_ms) > BUSY_CPU_MS);
        self.idle_looks = match (worked || !self.owes, usage.is_held_up) {
            (true, _) => 0,
            (false, true) => self.idle_looks,
            (false, false) => self.idle_looks + 1,
        };
        let is_stopped = usage.is_stopped || usage.has_stopped_child && self.idle_looks > 0;
        self.stopped_looks = if is_stopped { self.stopped_looks + 1 } else { 0 };
        let limit = if has_progress { IDLE_LOOKS_DURING_PROGRESS } else { IDLE_LOOKS_UNTIL_FROZEN };
        if self.stopped_looks >= STOPPED_LOOKS_UNTIL_FROZEN {
            Some("froze: it was stopped by a signal")
        } else {
            (self.idle_looks >= limit)
                .then_some("froze: it gave no output, used no CPU time and ignored a probe")
        }
    }
}
