//! pyrefly, started with `--indexing-mode lazy-blocking`.

use std::{path::PathBuf, time::Duration};

use async_trait::async_trait;
use tokio::time::{Instant, timeout};

use super::{Blindspots, Dialect, Habits, check_each, fence, pull};
use crate::{
    backend::{Backend, Batch, Error, Launch, Signals, View},
    problem::Findings,
};

/// A recheck begins within milliseconds. This only bounds the wait if a version begins none.
const RECHECK_GRACE: Duration = Duration::from_secs(2);

pub struct Pyrefly;

#[async_trait]
impl Dialect for Pyrefly {
    fn habits(&self) -> Habits {
        Habits {
            rechecks_on_file_events: true,
            counts_mark: true,
            forgets_late: true,
            ..Habits::CAUTIOUS
        }
    }

    /// Asked at a use, it leaves out the declaring file if that is open.
    fn blindspots(&self, _: &Launch) -> Blindspots {
        Blindspots { references: true, ..Blindspots::default() }
    }

    /// It indexes when the first file is opened, and publishes once that is done.
    fn ready_at(&self, signals: &Signals) -> Option<Instant> {
        signals.idle_since_published()
    }

    /// Dependents stay stale until the recheck that the file event sets off has ended. Saves
    /// would each set off another, with nothing to tell the last one by.
    async fn settle(&self, backend: &Backend, batch: &Batch) -> Result<(), Error> {
        if batch.edited.is_empty() && !batch.is_structural {
            return Ok(());
        }
        let begun = backend
            .wait_for(|signals| signals.progress_began_at.filter(|at| *at >= batch.began_at));
        timeout(RECHECK_GRACE, begun).await.map_or(Ok(()), |begun| begun.map(drop))
    }

    async fn diagnose(&self, view: &View, files: &[PathBuf]) -> Result<Findings, Error> {
        let mut findings = check_each(files, |file| pull(view, file)).await?;
        for (_, found) in
            findings.iter_mut().filter(|(file, _)| view.substituted().any(|other| other != *file))
        {
            found.doubt = Some(
                "pyrefly reads what a file imports from the disk, not from text in memory".into(),
            );
        }
        Ok(findings)
    }

    async fn absorb(&self, view: &View, _: &[PathBuf]) -> Result<(), Error> {
        fence(view.backend(), self).await
    }
}
