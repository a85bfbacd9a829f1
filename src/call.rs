//! What one call knows about its caller.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};

use bifrost_actors::{client::Scope, lock, supervisor::Supervisor};
use tokio::time::Instant;

use crate::{
    Bifrost, Result, client::Client, instance::Shared, interruption::Interruption, paths,
    status::Status,
};

/// Some clients give up after 60 seconds.
const CALL_TIMEOUT: Duration = Duration::from_secs(45);
/// Claude Code cuts the middle out of an error of about 11,000 characters.
pub(crate) const MAX_ERROR_BYTES: usize = 9_900;
/// The room for the list in an error, beside its opening and its advice.
const ERROR_BUDGET: usize = 9_000;

/// One call to a tool, with its deadline and the folder that its paths start from.
#[derive(Clone)]
pub struct Call {
    pub(crate) bifrost: Arc<Shared>,
    /// The canonical launch directory of the caller.
    pub(crate) dir: PathBuf,
    pub(crate) deadline: Instant,
    /// About how many bytes of text the result may take. Only MCP results have such a limit.
    pub(crate) budget: Option<usize>,
    /// Whether the structured form will be read, so that its costlier parts are worth making.
    pub(crate) structured: bool,
    /// The folders that the caller trusts, beyond its launch directory and the trust list.
    pub(crate) trusted: Arc<[PathBuf]>,
    /// Whether a language server that is not running may be started.
    pub(crate) starts_servers: bool,
    /// The bridge tools prefer another Python server.
    pub(crate) for_bridge: bool,
    pub(crate) client: Arc<Client>,
    /// Stays the same when the call is sent again, and is kept with the batch that it makes.
    pub(crate) id: u64,
    pub(crate) interruption: Arc<Interruption>,
    pub(crate) warnings: Arc<Mutex<Vec<String>>>,
}

impl Call {
    pub(crate) fn new(Bifrost(bifrost): Bifrost) -> Self {
        Self {
            dir: bifrost.launch_dir.clone(),
            deadline: Instant::now()
                + bifrost
                    .families()
                    .ok()
                    .and_then(|families| families.config.call_timeout())
                    .unwrap_or(CALL_TIMEOUT),
            budget: None,
            structured: true,
            trusted: bifrost.trusted.clone(),
            starts_servers: true,
            for_bridge: false,
            client: bifrost.client.clone(),
            id: fastrand::u64(..),
            interruption: Arc::default(),
            warnings: Arc::default(),
            bifrost,
        }
    }

    /// Sets the deadline to `time` from now.
    pub fn with_timeout(self, time: Duration) -> Self {
        Self { deadline: Instant::now() + time, ..self }
    }

    /// A call that has one of so many `parts` of the time that is left.
    pub(crate) fn with_part_of_time(&self, parts: u32) -> Self {
        self.clone().with_timeout(self.deadline.saturating_duration_since(Instant::now()) / parts)
    }

    /// What the requests run on this call found of edits that are half done in their project.
    /// Show these with the result, whose files may be among those edited.
    pub fn warnings(&self) -> Vec<String> {
        lock(&self.warnings).clone()
    }

    /// The supervisor, as this call's client uses and sees it.
    pub(crate) fn supervisor(&self) -> Supervisor {
        let project = (!paths::is_too_broad(&self.dir)).then(|| self.dir.clone());
        self.bifrost.supervisor.within(Scope { client: self.client.id, project })
    }

    pub(crate) fn warn(&self, warning: String) {
        let mut warnings = lock(&self.warnings);
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    /// The warnings, each on lines of its own.
    pub(crate) fn warning_lines(&self) -> String {
        lock(&self.warnings).iter().map(|warning| format!("{warning}\n")).collect()
    }

    /// `status`, except that finding nothing among half-edited files confirms nothing.
    pub(crate) fn qualified(&self, status: Status) -> Status {
        match status {
            Status::Negative if !lock(&self.warnings).is_empty() => Status::Unconfirmed,
            status => status,
        }
    }

    /// The budget of a reply that MCP marks as an error.
    pub(crate) fn error_budget(&self) -> Option<usize> {
        let room = ERROR_BUDGET.saturating_sub(self.warning_lines().len()).max(ERROR_BUDGET / 4);
        self.budget.map(|budget| budget.min(room))
    }

    /// The absolute form of a path that the caller wrote. Links are not resolved.
    pub(crate) fn absolute(&self, given: impl AsRef<Path>) -> PathBuf {
        paths::absolute(&self.dir, given)
    }

    /// A form of `path` that the caller can pass back.
    pub(crate) fn shown(&self, path: &Path) -> String {
        paths::shown(&self.dir, path)
    }
}

/// Runs file or CPU work off the threads that serve other calls.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(crate::Error::failed)
}
