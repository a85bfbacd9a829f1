//! The check that follows a client's own edit, and what it finds after the result has gone.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use bifrost_actors::{
    memory::{Place, Presence, Task, Texts},
    problem::Severity,
};
use futures_util::future::{OptionFuture, join_all};
use tokio::time::{Instant, timeout_at};

use super::{
    CheckMode, CheckReport, assets,
    job::{Job, Subject},
    origin::Comparison,
    report::{Delivery, Terms},
    sources::{self, is_code},
    style::{self, Novelty},
    wording, worker,
};
use crate::{
    Call, Result,
    call::blocking,
    edit::{Change, Plan, checkout::checkout_of},
    lint::{self, Linting},
    servers::{Family, Site},
};

/// The most that `auto` adds to an edit.
pub const AUTO_BUDGET: Duration = Duration::from_secs(2);
/// How much of that may go to linters after the type checker is done.
const LINTER_WAIT: Duration = Duration::from_secs(1);
/// The room for the errors that a trial finds.
const TRIAL_BYTES: usize = 4000;

/// The check of an edit that is on record, so that it is done even if the call is cancelled.
pub struct EditCheck {
    call: Call,
    mode: CheckMode,
    /// How long the edit's result may still wait for it.
    time_left: Duration,
    jobs: Vec<Job>,
    /// Holds the work back until the commit has ended.
    writing: Vec<Presence>,
    /// What is known to be unchecked before any server is asked.
    unchecked: Vec<String>,
    linting: Option<Linting>,
}

/// The changes of a plan that concern one family in one checkout.
struct Share {
    checkout: PathBuf,
    family: Arc<Family>,
    changes: Vec<Change>,
}

impl EditCheck {
    /// Puts `plan` on record before its commit. `None` if no language server is concerned. A check
    /// never fails: what it could not do is in its report.
    pub async fn begin(call: &Call, mode: CheckMode, dry_run: bool, plan: &Plan) -> Option<Self> {
        let mut check = Self::without_linters(call, mode, dry_run, plan).await?;
        if check.call.starts_servers && !check.jobs.is_empty() {
            let began = Instant::now();
            check.linting =
                Some(Linting::start(&check.call, style::of_changes(&plan.changes)).await);
            check.time_left = check.time_left.saturating_sub(began.elapsed());
        }
        Some(check)
    }

    async fn without_linters(
        call: &Call,
        mode: CheckMode,
        dry_run: bool,
        plan: &Plan,
    ) -> Option<Self> {
        let began = Instant::now();
        let left = call.deadline.saturating_duration_since(began);
        let budget = match mode {
            CheckMode::Off => return None,
            CheckMode::Auto => AUTO_BUDGET.min(left / 2),
            CheckMode::Full => left / 8 * 7,
        };
        let starts_servers = mode == CheckMode::Full || !call.bifrost.one_off;
        let call = Call { starts_servers, ..call.clone() };
        let (jobs, writing, unchecked) = Default::default();
        let mut check =
            Self { call, mode, time_left: budget, jobs, writing, unchecked, linting: None };
        let recorded = check.record(dry_run, plan, began + budget / 2).await;
        check.unchecked.extend(recorded.err().map(|error| error.to_string()));
        check.time_left = budget.saturating_sub(began.elapsed());
        (!check.jobs.is_empty() || !check.unchecked.is_empty()).then_some(check)
    }

    async fn record(&mut self, dry_run: bool, plan: &Plan, patience: Instant) -> Result<()> {
        for Share { checkout, family, changes } in shares(&self.call, &plan.changes).await? {
            let (before, after) = texts(&changes);
            let subject =
                if dry_run { Subject::DryRun(after.clone().into()) } else { Subject::Edits };
            let job = Job::open(&self.call, &checkout, family, subject).await?;
            self.jobs.push(job.clone());
            let old = before.clone();
            job.with(move |ledger| {
                ledger.expect_unchanged(old);
                ledger.advance();
            })
            .await?;
            let synced = timeout_at(patience, job.sync(Some(&Comparison::default()))).await;
            let is_synced = synced.is_ok_and(|synced| synced.is_ok());
            self.writing.push(job.activity.write());
            let (renamed, keeps_meaning, family) =
                (plan.renamed.clone(), plan.keeps_meaning, job.family.clone());
            job.with(move |ledger| {
                if !is_synced {
                    ledger.distrust_baseline();
                }
                ledger.resume(false);
                ledger.renames.extend(renamed);
                ledger.is_awaited = !dry_run;
                for change in changes.iter().filter(|change| change.file.destination.is_some()) {
                    let from =
                        ledger.moves.remove(&change.file.path).unwrap_or(change.file.path.clone());
                    ledger.moves.insert(change.final_path().clone(), from);
                }
                for (file, old) in before {
                    if dry_run && !is_code(&family, &file) {
                        let reason = "a dry run cannot show a server its configuration";
                        ledger.skip(reason.into(), Place { file, line: None });
                        continue;
                    }
                    let stays = old.is_some() && after.get(&file).is_some_and(Option::is_some);
                    ledger.expected.insert(file.clone());
                    ledger.change(file, old, keeps_meaning && stays);
                }
            })
            .await?;
            job.start().await?;
        }
        self.note_missing_assets(&plan.changes).await
    }

    async fn note_missing_assets(&mut self, changes: &[Change]) -> Result<()> {
        let (families, (before, after)) = (self.call.bifrost.families()?, texts(changes));
        let is_deleted = |file: &&PathBuf| before[*file].is_some() && after[*file].is_none();
        let mut deleted = Vec::from_iter(before.keys().filter(is_deleted).cloned());
        deleted.retain(|file| families.find(file).is_none());
        let Some(checkout) = deleted.first().map(|file| checkout_of(&self.call, file)) else {
            return Ok(());
        };
        for family in families.all().iter().filter(|family| family.asset_sign().is_some()) {
            let (deleted, after) = (deleted.clone(), after.clone());
            self.unchecked
                .extend(assets::missing(&self.call, family, &checkout, deleted, after).await?);
        }
        Ok(())
    }

    /// Waits for the verdict, once the commit has ended. Its text takes about `budget` bytes.
    pub async fn finish(mut self, budget: Option<usize>) -> CheckReport {
        let until = (Instant::now() + self.time_left).min(self.call.deadline);
        let _attention = Vec::from_iter(self.jobs.iter().map(|job| job.activity.attend()));
        let mut awaited = Vec::new();
        for job in &self.jobs {
            // A syntax error needs no server, so it does not wait for one to start.
            let is_told = read(job).await.unwrap_or_default() && !has_ready_server(job).await;
            let is_worth_it = self.mode == CheckMode::Full || !is_told || !self.call.starts_servers;
            awaited.extend(is_worth_it.then(|| job.activity.idle()));
        }
        self.writing.clear();
        self.call.interruption.unless_requested(timeout_at(until, join_all(awaited))).await;
        let wait =
            lint::patience(&self.call, (self.mode == CheckMode::Auto).then_some(LINTER_WAIT));
        let linted = self.linting.take().map(|linting| linting.finish(wait.min(until)));
        let linted = OptionFuture::from(linted).await;

        let terms = Terms { heading: "check", is_repeated: false, within: None, budget };
        let report = async {
            let mut delivery = Delivery::of_jobs(&self.call, &self.jobs, terms).await?;
            delivery.report.unchecked.extend(self.unchecked.clone());
            if let Some((linted, job)) = linted.zip(self.jobs.first()) {
                let is_saved = matches!(job.subject, Subject::Edits);
                let novelty = if is_saved { Novelty::Added } else { Novelty::Unsaved };
                style::add(&self.call, &job.checkout, &mut delivery.report, linted, novelty)
                    .await?;
            }
            delivery.hand_over(&self.call).await
        };
        report.await.unwrap_or_else(|error| CheckReport::of_failure(&error))
    }
}

impl Drop for EditCheck {
    fn drop(&mut self) {
        for job in self.jobs.drain(..).filter(|job| matches!(job.subject, Subject::DryRun(_))) {
            let client = job.call.client.id;
            job.memory.tell(move |all| _ = all.of(client, &job.checkout).ledgers.remove(&job.key));
        }
    }
}

/// Checks `plan` in memory, and lists the errors that it would cause, if any are found in time.
pub async fn trial(call: &Call, plan: &Plan) -> Option<String> {
    let check = EditCheck::without_linters(call, CheckMode::Full, true, plan).await?;
    let mut errors = check.finish(None).await.introduced;
    errors.retain(|found| found.problem.severity == Severity::Error);
    (!errors.is_empty()).then(|| wording::list(&errors, TRIAL_BYTES).0)
}

/// Reads the changed files ahead of the worker, and says whether one has stopped parsing.
async fn read(job: &Job) -> Result<bool> {
    let (revision, task) = job.with(|it| (it.activity.revision(), it.next(0))).await?;
    let Some(Task::Read(last)) = task else { return Ok(false) };
    let enter = worker::read(job, last).await?;
    job.with(move |ledger| {
        if ledger.activity.revision() == revision {
            enter(ledger);
        }
        !ledger.syntax_errors.is_empty()
    })
    .await
}

async fn has_ready_server(job: &Job) -> bool {
    let running = job.call.supervisor().backends().await.unwrap_or_default();
    running
        .iter()
        .any(|backend| backend.launch().key.family == job.family.name && backend.is_ready())
}

/// The text of each path that `changes` touch, before them and after.
fn texts(changes: &[Change]) -> (Texts, Texts) {
    let (mut before, mut after) = (Texts::new(), Texts::new());
    for change in changes {
        let old = change.file.old.as_ref().map(|_| change.old_text.clone());
        before.insert(change.file.path.clone(), old);
        after.insert(change.file.path.clone(), None);
    }
    for change in changes {
        before.entry(change.final_path().clone()).or_default();
        let new = change.file.new.as_ref().map(|_| change.new_text.clone());
        after.insert(change.final_path().clone(), new);
    }
    (before, after)
}

async fn shares(call: &Call, changes: &[Change]) -> Result<Vec<Share>> {
    let families = call.bifrost.families()?;
    let mut changes = Vec::from_iter(changes.iter().filter(|change| !change.is_idle()).cloned());
    let own = |change: &Change| {
        families.find(&change.file.path).or_else(|| families.find(change.final_path()))
    };
    let is_source = |change: &Change| own(change).is_some();
    let others = changes.iter().filter(|change| !is_source(change));
    let others = Vec::from_iter(others.map(|change| change.file.path.clone()));
    let mut candidates = Vec::new();
    for family in families.all() {
        let mut bases =
            if others.is_empty() { BTreeSet::new() } else { sources::bases(call, family).await? };
        let inputs =
            others.iter().filter(|it| call.starts_servers && sources::may_be_input(family, it));
        for file in inputs {
            if sources::is_input(call, family, &checkout_of(call, file), file).await? {
                bases.insert(file.clone());
            }
        }
        candidates.push((family.clone(), bases));
    }
    let owners = Vec::from_iter(changes.iter().map(own));
    let call = call.clone();
    blocking(move || {
        let mut shares = BTreeMap::<(PathBuf, String), Share>::new();
        candidates
            .iter_mut()
            .for_each(|(family, bases)| bases.extend(family.configuration_over(&others)));
        let mut checkouts = BTreeMap::new();
        for (change, owner) in changes.drain(..).zip(owners) {
            let file = &change.file.path;
            let concerned = candidates.iter().filter(|(family, bases)| match &owner {
                Some(owner) => owner.name == family.name,
                None => family.is_project_file(file) || family.embeds(file) || bases.contains(file),
            });
            for (family, _) in concerned {
                let place = (file.with_file_name(""), family.name.clone());
                let checkout =
                    checkouts.entry(place).or_insert_with(|| checkout_for(&call, family, file));
                let share = || Share {
                    checkout: checkout.clone(),
                    family: family.clone(),
                    changes: Vec::new(),
                };
                let share =
                    shares.entry((checkout.clone(), family.name.clone())).or_insert_with(share);
                share.changes.push(change.clone());
            }
        }
        shares.into_values().collect()
    })
    .await
}

/// Outside git, a root can lie above the launch directory or the file's own folder. This blocks.
pub fn checkout_for(call: &Call, family: &Arc<Family>, file: &Path) -> PathBuf {
    let checkout = checkout_of(call, file);
    let site = file.parent().and_then(|folder| Site::within(call, family.clone(), folder).ok());
    site.map(|site| site.tree).filter(|tree| checkout.starts_with(tree)).unwrap_or(checkout)
}

/// What the checks of the client's earlier edits have found since their results went out.
pub async fn news(call: &Call) -> Option<CheckReport> {
    if call.bifrost.one_off || call.interruption.is_requested() {
        return None;
    }
    let budget = call.budget.map(|budget| budget / 8);
    let terms =
        Terms { heading: "check of earlier edits", is_repeated: false, within: None, budget };
    Delivery::of_news(call, terms).await.ok()??.hand_over(call).await.ok()
}
