//! What one call knows about its caller.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use tokio::time::Instant;

use crate::{Bifrost, Result, instance::Shared, paths};

/// Some clients give up after 60 seconds.
const CALL_TIMEOUT: Duration = Duration::from_secs(45);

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
            bifrost,
        }
    }

    /// Sets the deadline to `time` from now.
    pub fn with_timeout(self, time: Duration) -> Self {
        Self { deadline: Instant::now() + time, ..self }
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
