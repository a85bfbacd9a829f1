//! Lifecycle events: `tracing` events with fixed fields and no source text.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::backend::Key;

/// The `tracing` target of every lifecycle event.
pub const TARGET: &str = "bifrost::lifecycle";

/// What happened to a backend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Spawn,
    Ready,
    Request,
    Crash,
    Hang,
    Restart,
    Eviction,
    Stop,
}

impl Kind {
    /// The value of the `event` field.
    pub fn name(self) -> &'static str {
        match self {
            Self::Spawn => "spawn",
            Self::Ready => "ready",
            Self::Request => "request",
            Self::Crash => "crash",
            Self::Hang => "hang",
            Self::Restart => "restart",
            Self::Eviction => "eviction",
            Self::Stop => "stop",
        }
    }
}

/// Emits one event. `detail` is the operation of a request, else a reason in Bifrost's own words:
/// what a server prints may quote source, so it never goes here.
pub fn emit(kind: Kind, key: &Key, pid: Option<u32>, detail: &str, took: Option<Duration>) {
    tracing::info!(
        target: TARGET,
        event = kind.name(),
        family = key.family,
        root = %key.root.display(),
        pid,
        detail,
        duration_ms = took.map(|took| took.as_micros() as f64 / 1e3),
    );
}
