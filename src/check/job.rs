//! A handle to one ledger in the diagnostics memory, which keeps it in step with the disk.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use bifrost_actors::{
    memory::{Account, Activity, DiagnosticsMemory, Ledger, LedgerKey, Origin, Period, Texts},
    watcher::{ChangeKind, Changes},
};

use super::{
    origin::Comparison,
    sources::{self, is_code},
    worker,
};
use crate::{Call, Error, Result, paths, servers::Family};

#[derive(Clone)]
pub struct Job {
    pub call: Call,
    pub checkout: PathBuf,
    pub family: Arc<Family>,
    pub key: LedgerKey,
    pub activity: Activity,
    pub subject: Subject,
    pub memory: DiagnosticsMemory,
}

/// Where a ledger's changes come from.
#[derive(Clone)]
pub enum Subject {
    /// The client's edits, which announce themselves.
    Edits,
    /// The texts that a dry run would write.
    DryRun(Arc<Texts>),
    /// Whatever differs from this state.
    Since(Origin),
}

impl Job {
    /// The ledger is made if there is none.
    pub async fn open(
        call: &Call,
        checkout: &Path,
        family: Arc<Family>,
        subject: Subject,
    ) -> Result<Self> {
        let period = match &subject {
            Subject::Edits => Period::Edits,
            Subject::DryRun(_) => Period::DryRun(fastrand::u64(..)),
            Subject::Since(Origin::Commit(id)) => Period::Since(Some(id.clone())),
            Subject::Since(_) => Period::Since(None),
        };
        let mut job = Self {
            call: call.clone(),
            checkout: checkout.to_owned(),
            key: LedgerKey { period, family: family.name.clone() },
            family,
            activity: Activity::default(),
            subject,
            memory: call.supervisor().memory().await?,
        };
        let key = job.key.clone();
        job.activity = job.in_account(|account| account.open(key).activity.clone()).await?;
        Ok(job)
    }

    pub async fn in_account<T: Send + 'static>(
        &self,
        step: impl FnOnce(&mut Account) -> T + Send + 'static,
    ) -> Result<T> {
        let (client, checkout) = (self.call.client.id, self.checkout.clone());
        Ok(self.memory.ask(move |accounts| step(accounts.of(client, &checkout))).await?)
    }

    /// Runs `step` on the ledger, with nothing else in between.
    pub async fn with<T: Send + 'static>(
        &self,
        step: impl FnOnce(&mut Ledger) -> T + Send + 'static,
    ) -> Result<T> {
        let key = self.key.clone();
        let done = self.in_account(move |account| account.ledgers.get_mut(&key).map(step)).await?;
        done.ok_or_else(|| Error::failed("the check was dropped to make room for others"))
    }

    /// Sees that someone works on the ledger until nothing is pending.
    pub async fn start(&self) -> Result<()> {
        let job = self.clone();
        // This is one step, so that a cancelled call cannot take the right to work with it.
        self.with(move |ledger| {
            if let Some(presence) = ledger.activity.claim() {
                tokio::spawn(worker::work(job, presence));
            }
        })
        .await
    }

    /// Takes in what has changed on disk. `shared` is given at the start of a call.
    pub async fn sync(&self, shared: Option<&Comparison>) -> Result<()> {
        let is_watched = !self.call.bifrost.one_off && paths::can_be_a_project(&self.checkout);
        if matches!(self.subject, Subject::DryRun(_)) || shared.is_none() && !is_watched {
            return Ok(());
        }
        let (since, mut settings) = self.with(|it| (it.generation, it.settings.clone())).await?;
        let (mut generation, mut changes) = (None, Changes::Lost);
        if is_watched {
            let watcher = self.call.supervisor().watcher(&self.checkout).await?;
            generation = Some(watcher.generation());
            if watcher.is_blind() && shared.is_none() {
                return Ok(());
            } else if let Some(since) = since.filter(|_| !watcher.is_blind()) {
                let (reached, found) = watcher.changes_since(since).await;
                (generation, changes) = (Some(reached), found);
            }
        }
        let is_edits = matches!(self.subject, Subject::Edits);
        let may_move_assets = self.family.asset_sign().is_some()
            && matches!(&changes, Changes::Known(all) if all.iter().any(|it| it.kind != ChangeKind::Changed));
        let changed = match changes {
            Changes::Known(changes) if changes.is_empty() => Some(Vec::new()),
            Changes::Known(changes) => {
                settings.append(&mut sources::bases(&self.call, &self.family).await?);
                let matters = |file: &PathBuf| {
                    is_code(&self.family, file)
                        || self.family.is_project_file(file)
                        || settings.contains(file)
                        || sources::may_be_input(&self.family, file) && !is_edits
                };
                Some(changes.into_iter().map(|change| change.path).filter(matters).collect())
            }
            Changes::Lost => None,
        };
        let has_news = may_move_assets || changed.as_ref().is_none_or(|files| !files.is_empty());
        let differences = match &self.subject {
            Subject::Since(origin) if has_news => {
                let own = Comparison::default();
                Some(shared.unwrap_or(&own).differences(self, origin, changed.clone()).await?)
            }
            _ => None,
        };
        self.with(move |ledger| {
            ledger.generation = generation;
            if let Some(differences) = differences {
                return differences.enter_in(ledger, changed);
            }
            let is_own = |files: Vec<PathBuf>| files.iter().all(|it| ledger.expected.contains(it));
            if is_edits && !changed.is_some_and(is_own) {
                ledger.distrust_baseline();
            }
            if !ledger.activity.is_being_written() {
                ledger.expected.clear();
            }
        })
        .await
    }
}
