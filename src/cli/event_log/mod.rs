//! The lifecycle events of all the user's processes, as JSON lines under the state folder.

mod files;

use std::{
    fmt,
    io::Write,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock},
    time::SystemTime,
};

use bifrost_actors::events::{self, Kind};
pub use files::Reader;
use serde::{Deserialize, Serialize};
use tracing::{
    Level,
    field::{Field, Visit},
};
use tracing_appender::non_blocking::{NonBlocking, NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::{
    Layer, Registry,
    filter::Targets,
    fmt::{format::Writer, time::FormatTime},
    layer::{Context, SubscriberExt},
};

/// Past this many unwritten lines, new ones are dropped rather than waited for.
const QUEUED_LINES: usize = 4096;

/// One line of the log.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    /// RFC 3339, in UTC.
    pub time: String,
    pub unix_ms: u64,
    /// The id of the Bifrost process.
    pub process: u32,
    pub event: Kind,
    pub family: String,
    pub root: String,
    /// The id of the server's process.
    pub pid: Option<u32>,
    pub detail: String,
    pub duration_ms: Option<f64>,
}

/// Records this process's events until it is dropped, which writes out the last of them.
pub struct Recording(Arc<Sink>);

struct Sink {
    home: PathBuf,
    /// Made at the first event, as most commands have none.
    queue: OnceLock<NonBlocking>,
    guard: Mutex<Option<WorkerGuard>>,
}

struct Recorder(Arc<Sink>);

pub fn record(home: &Path) -> Recording {
    let sink =
        Arc::new(Sink { home: home.into(), queue: OnceLock::new(), guard: Mutex::default() });
    let lifecycle = Targets::new().with_target(events::TARGET, Level::INFO);
    let subscriber = Registry::default().with(Recorder(sink.clone())).with(lifecycle);
    _ = tracing::subscriber::set_global_default(subscriber);
    Recording(sink)
}

/// The time now, in RFC 3339 and in milliseconds.
pub fn now() -> (String, u64) {
    let mut text = String::new();
    _ = tracing_subscriber::fmt::time::SystemTime.format_time(&mut Writer::new(&mut text));
    (text, SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as u64))
}

impl Sink {
    fn queue(&self) -> NonBlocking {
        let start = || {
            let (queue, guard) = NonBlockingBuilder::default()
                .buffered_lines_limit(QUEUED_LINES)
                .thread_name("event-log")
                .finish(files::Appender::new(&self.home));
            if let Ok(mut kept) = self.guard.lock() {
                *kept = Some(guard);
            }
            queue
        };
        self.queue.get_or_init(start).clone()
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        let guard = self.0.guard.lock().ok().and_then(|mut guard| guard.take());
        // With a full queue the guard would complain on standard output, which is not ours to use.
        if self.0.queue.get().is_some_and(|queue| queue.error_counter().dropped_lines() > 0) {
            std::mem::forget(guard);
        }
    }
}

impl Layer<Registry> for Recorder {
    fn on_event(&self, emitted: &tracing::Event<'_>, _: Context<'_, Registry>) {
        let (time, unix_ms) = now();
        let mut event = Event {
            time,
            unix_ms,
            process: std::process::id(),
            event: Kind::Request,
            family: String::new(),
            root: String::new(),
            pid: None,
            detail: String::new(),
            duration_ms: None,
        };
        emitted.record(&mut event);
        if let Ok(mut line) = serde_json::to_vec(&event) {
            line.push(b'\n');
            _ = self.0.queue().write_all(&line);
        }
    }
}

/// Only the known fields are taken, so nothing else that an event holds can reach the disk.
impl Visit for Event {
    fn record_str(&mut self, field: &Field, value: &str) {
        match field.name() {
            "event" => self.event = serde_json::from_value(value.into()).unwrap_or(self.event),
            "family" => self.family = value.into(),
            "root" => self.root = value.into(),
            "detail" => self.detail = value.into(),
            _ => {}
        }
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        if field.name() == "pid" {
            self.pid = value.try_into().ok();
        }
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        if field.name() == "duration_ms" {
            self.duration_ms = Some(value);
        }
    }
}
