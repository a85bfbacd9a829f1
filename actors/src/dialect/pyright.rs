//! pyright and basedpyright.

use async_trait::async_trait;
use serde_json::Value;
use tokio::time::Instant;

use super::{Blindspots, Dialect, Habits, log_line};
use crate::backend::{Launch, Signals};

pub struct Pyright;

#[async_trait]
impl Dialect for Pyright {
    fn habits(&self) -> Habits {
        Habits { checks_at_once: 4, ..Habits::CAUTIOUS }
    }

    fn blindspots(&self, _: &Launch) -> Blindspots {
        Blindspots { rename: true, ..Blindspots::default() }
    }

    /// It reports no progress while it lists the project's files, and answers from the part that
    /// it has. A log line is the only sign that the list is whole.
    fn observe(&self, method: &str, params: &Value, signals: &mut Signals) {
        let Some(line) = log_line(method, params) else { return };
        if line.starts_with("Found ") && line.contains(" source file")
            || line.starts_with("No source files found")
        {
            signals.loaded_at.get_or_insert_with(Instant::now);
        } else if let Some((_, version)) =
            line.strip_suffix(" starting").and_then(|line| line.split_once(" language server "))
        {
            signals.version = Some(version.to_owned());
        } else if line.starts_with("Config file") && line.contains("could not be parsed") {
            signals.complaint = Some(line.to_owned());
        }
    }

    fn ready_at(&self, signals: &Signals) -> Option<Instant> {
        signals.loaded_at
    }
}
