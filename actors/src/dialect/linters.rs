//! The servers of linters, which judge each file by itself.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::{Mutex, OnceLock},
    time::Duration,
};

use async_trait::async_trait;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};

use super::{Dialect, Habits, check_each, log_line, pull};
use crate::{
    backend::{Error, Signals, View, lock},
    problem::{FileFindings, Findings},
    protocol::uri,
};

/// How long Biome may take to publish, once it has loaded the project.
const PUBLISH_GRACE: Duration = Duration::from_secs(4);
const MAX_MESSAGE_BYTES: usize = 300;

const HABITS: Habits = Habits { hears_of_all_files: false, open_limit: 200, ..Habits::ORDERLY };

/// ruff and oxlint, which answer a pull.
pub struct Native;

#[async_trait]
impl Dialect for Native {
    fn habits(&self) -> Habits {
        HABITS
    }

    /// Without this oxlint 1.100 only pushes, and answers every pull with nothing.
    fn adjust_capabilities(&self, capabilities: &mut Value) {
        capabilities["workspace"]["diagnostics"] = json!({ "refreshSupport": true });
    }

    fn observe(&self, method: &str, params: &Value, signals: &mut Signals) {
        // Both go on with their default rules when their configuration is broken.
        if method == "window/showMessage" && params["type"] == 1 {
            signals.complaint.get_or_insert(first_line(&params["message"]));
        }
    }

    fn ready_at(&self, signals: &Signals) -> Option<Instant> {
        configured_at(signals)
    }
}

#[derive(Default)]
pub struct Biome {
    /// When a check first found it ready.
    loaded_by: OnceLock<Instant>,
}

#[async_trait]
impl Dialect for Biome {
    fn habits(&self) -> Habits {
        HABITS
    }

    fn observe(&self, method: &str, params: &Value, signals: &mut Signals) {
        let is_loading = configured_at(signals).is_none();
        if is_loading && log_line(method, params).is_some() && params["type"] == 1 {
            signals.complaint.get_or_insert(first_line(&params["message"]));
        }
    }

    fn ready_at(&self, signals: &Signals) -> Option<Instant> {
        configured_at(signals)
    }

    /// Biome 2.6 has no pull, and publishes nothing at all for a file that it ignores.
    async fn diagnose(&self, view: &View, files: &[PathBuf]) -> Result<Findings, Error> {
        if !view.ready().await? || view.backend().signals().complaint.is_some() {
            return Ok(files.iter().map(|file| (file.clone(), FileFindings::default())).collect());
        }
        // A file that is opened while it loads can get an empty report.
        let loaded_by = *self.loaded_by.get_or_init(Instant::now);
        files.iter().for_each(|file| view.resend_if_older(file, loaded_by));
        check_each(files, |file| async move {
            let version = view.backend().version_of(file).unwrap_or_default();
            let published = view.backend().wait_for(|it| it.published_from(file, version));
            match timeout(PUBLISH_GRACE, published).await {
                Ok(published) => view.findings(file, &*published?),
                Err(_) => Ok(FileFindings::doubted("it gave no report, as for a file it ignores")),
            }
        })
        .await
    }
}

/// The server of VS Code's extension, which answers with no problems when ESLint fails.
#[derive(Default)]
pub struct Eslint {
    /// The files for which a run has succeeded, until their check takes note.
    linted: Mutex<HashSet<PathBuf>>,
    last_error: Mutex<Option<String>>,
}

#[async_trait]
impl Dialect for Eslint {
    /// vscode-langservers-extracted 4.10 takes any file event for a changed configuration, and loads
    /// ESLint afresh.
    fn habits(&self) -> Habits {
        Habits { hears_of_files: false, checks_at_once: 4, ..HABITS }
    }

    fn observe(&self, method: &str, params: &Value, _: &mut Signals) {
        if log_line(method, params).is_some() && params["type"].as_u64() <= Some(2) {
            *lock(&self.last_error) = Some(first_line(&params["message"]));
        } else if method == "eslint/status" && params["state"] == 1 {
            let mut linted = lock(&self.linted);
            if linted.len() < HABITS.open_limit * 8 {
                linted.extend(params["uri"].as_str().and_then(uri::to_path));
            }
        }
    }

    async fn diagnose(&self, view: &View, files: &[PathBuf]) -> Result<Findings, Error> {
        check_each(files, |file| self.linted(view, file)).await
    }
}

impl Eslint {
    async fn linted(&self, view: &View, file: &Path) -> Result<FileFindings, Error> {
        lock(&self.linted).remove(file);
        let mut findings = pull(view, file).await?;
        if !lock(&self.linted).remove(file) && findings.analysis.is_empty() {
            let cause = lock(&self.last_error).clone();
            findings.doubt = Some(cause.unwrap_or("it did not run; try its own command".into()));
        }
        Ok(findings)
    }
}

/// These servers ask to hear of their configuration files once they have read them.
fn configured_at(signals: &Signals) -> Option<Instant> {
    signals.registered("workspace/didChangeWatchedFiles").next().and(signals.initialized_at)
}

fn first_line(message: &Value) -> String {
    let mut lines = message.as_str().unwrap_or_default().lines();
    let line = lines.find(|line| !line.trim().is_empty()).unwrap_or_default();
    line[..line.floor_char_boundary(MAX_MESSAGE_BYTES)].trim_end_matches('.').into()
}
