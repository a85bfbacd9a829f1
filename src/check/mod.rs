//! Checked edits: the problems that a change introduces or fixes, in its files and their dependents.
//!
//! The files are checked before the change and after it. In a run of edits the first costs
//! nothing, as it is the previous edit's second.

mod comparison;
mod dependents;
mod owed;
mod report;

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};

use bifrost_actors::{
    backend::{Access, Key, Substitutes, View},
    lock,
    problem::Findings,
};
use dependents::Dependents;
use futures_util::{StreamExt, future::join_all, stream};
pub use owed::Owed;
pub use report::CheckReport;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use crate::{
    Call, Error, Result,
    edit::{Change, Plan},
    language::{Fault, Question},
    servers::Site,
};

/// The most that `auto` adds to an edit. Up to half goes to the check before the change.
const AUTO_BUDGET: Duration = Duration::from_secs(2);
const MAX_SITES: usize = 4;
const FILES_AT_ONCE: usize = 32;

/// Whether a change is followed by a report of what it broke.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum CheckMode {
    /// With the language servers that are running, for at most 2 seconds.
    #[default]
    Auto,
    /// Starts the language servers, and waits for them.
    Full,
    /// No check.
    Off,
}

/// A check that has seen the files as they were.
pub struct Check {
    call: Call,
    /// How long the second half may take.
    time_left: Duration,
    parts: Vec<Part>,
    renamed: Option<(String, String)>,
    report: CheckReport,
}

/// The share of a check that one server does.
struct Part {
    site: Site,
    changes: Vec<Change>,
    /// How many of `changes` are checked themselves.
    checked: usize,
    dependents: Option<Dependents>,
    before: Findings,
}

impl Check {
    /// Looks at the files before `plan` reaches them. `None` if no language server is concerned.
    /// A check never fails: what it could not do is in its report.
    pub async fn before(call: &Call, mode: CheckMode, plan: &Plan) -> Option<Self> {
        let began = Instant::now();
        let budget = call.deadline.saturating_duration_since(began);
        let budget = match mode {
            CheckMode::Off => return None,
            CheckMode::Auto => AUTO_BUDGET.min(budget / 2),
            CheckMode::Full => budget / 8 * 7,
        };
        let call = Call { starts_servers: mode == CheckMode::Full, ..call.clone() };
        let mut report = CheckReport::default();
        let mut parts = match parts(&call, &plan.changes, &mut report).await {
            Ok(parts) => parts,
            Err(error) => {
                report.unchecked.push(error.to_string());
                Vec::new()
            }
        };
        let first_half = call.clone().with_timeout(budget / 2);
        join_all(
            parts.iter_mut().map(|part| part.look_before(&first_half, mode, plan.keeps_meaning)),
        )
        .await;
        let time_left = budget.saturating_sub(began.elapsed());
        (!parts.is_empty() || !report.unchecked.is_empty()).then_some(Self {
            call,
            time_left,
            parts,
            renamed: plan.renamed.clone(),
            report,
        })
    }

    /// Looks again: at the disk, or for a dry run at the new texts in memory.
    pub async fn after(mut self, dry_run: bool) -> CheckReport {
        let left = self.call.deadline.saturating_duration_since(Instant::now());
        let call = self.call.with_timeout(self.time_left.min(left));
        let looks = join_all(self.parts.iter().map(|part| part.look_after(&call, dry_run))).await;
        for (part, (after, ended)) in self.parts.iter_mut().zip(looks) {
            if let Some((old, new)) = &self.renamed {
                comparison::rename_in(&mut part.before, &after, old, new);
            }
            if !dry_run {
                part.carry_over(&call.bifrost.owed, &after);
            }
            comparison::compare(&call, part, after, ended.err(), &mut self.report);
        }
        self.report
    }
}

impl Part {
    async fn look_before(&mut self, call: &Call, mode: CheckMode, keeps_meaning: bool) {
        let (dependents, found) = (Mutex::new(None), Mutex::default());
        let (part, dependents_slot, found_slot) = (&*self, &dependents, &found);
        let owed = &call.bifrost.owed.in_site(&part.site, FILES_AT_ONCE);
        let existing = part.changes.iter().find(|change| change.file.old.is_some());
        let files = existing.map(|change| change.file.path.clone()).into_iter().collect();
        let question = Question {
            call,
            site: &part.site,
            operation: "check",
            access: Access { files, ..Access::default() },
        };
        // What was found in time is kept, and the comparison says what is missing.
        _ = question
            .ask(|view| async move {
                let changes = &part.changes[..part.changes.len().min(view.open_budget())];
                let mut chosen =
                    dependents::find(call, &part.site, &view, changes, mode, keeps_meaning).await?;
                let is_new = |file: &&PathBuf| {
                    !chosen.files.contains(file)
                        && changes.iter().all(|change| change.file.path != **file)
                };
                chosen.files.extend(owed.keys().filter(is_new).cloned().collect::<Vec<_>>());
                let existing = changes
                    .iter()
                    .filter(|change| change.file.old.is_some())
                    .map(|change| change.file.path.clone());
                let files = existing
                    .chain(chosen.files.iter().cloned())
                    .filter(|file| !owed.contains_key(file))
                    .collect();
                *lock(dependents_slot) = Some((changes.len(), chosen));
                gather(&view, files, true, found_slot).await
            })
            .await;
        if let Some((checked, dependents)) = lock(&dependents).take() {
            (self.checked, self.dependents) = (checked, Some(dependents));
        }
        self.before = std::mem::take(&mut lock(&found));
        for (file, earlier) in owed {
            self.before.remove(file);
            self.before.extend(earlier.clone().map(|earlier| (file.clone(), earlier)));
        }
    }

    /// Notes the files that `after` does not cover, for the next check.
    fn carry_over(&self, owed: &Owed, after: &Findings) {
        for file in self.files_after() {
            let before = self.before.get(&file);
            let was_built = before.is_some_and(|before| before.build.is_some());
            match after.get(&file) {
                Some(found) if found.build.is_some() || !was_built => owed.settle(&file),
                _ => owed.add(file, before.cloned()),
            }
        }
    }

    async fn look_after(&self, call: &Call, dry_run: bool) -> (Findings, Result<()>) {
        let found = Mutex::default();
        let found_slot = &found;
        let substitutes = if dry_run { self.new_texts() } else { Substitutes::new() };
        let access =
            Access { files: self.files_after().take(1).collect(), substitutes, exclusive: false };
        let question = Question { call, site: &self.site, operation: "check", access };
        let ended = question
            .ask(|view| async move {
                gather(&view, self.files_after().collect(), false, found_slot).await
            })
            .await;
        // A question's own advice is to ask again, which would repeat the edit.
        let ended = ended.map_err(|error| match Instant::now() >= call.deadline {
            true => Error::failed("time ran out; the next check or lsp diagnostics takes them up"),
            false => error,
        });
        let mut found = std::mem::take(&mut *lock(&found));
        if dry_run
            && self.files_after().any(|file| file.parent().is_some_and(|folder| !folder.exists()))
        {
            let doubt = "a folder of this change does not exist yet, so imports from it may fail only in this dry run";
            found.values_mut().for_each(|found| found.doubt = Some(doubt.into()));
        }
        (found, ended)
    }

    /// The changed files that still exist, then their dependents.
    fn files_after(&self) -> impl Iterator<Item = PathBuf> {
        let kept = self.changes[..self.checked].iter().filter(|change| change.file.new.is_some());
        let kept = kept.map(Change::final_path).filter(|file| self.site.family.handles(file));
        kept.chain(self.dependents.iter().flat_map(|dependents| &dependents.files)).cloned()
    }

    /// An empty text stands in for a file that would be gone.
    fn new_texts(&self) -> Substitutes {
        let gone = self.changes.iter().map(|change| (change.file.path.clone(), Arc::default()));
        let new = self
            .changes
            .iter()
            .map(|change| (change.final_path().clone(), change.new_text.clone()));
        gone.chain(new).filter(|(file, _)| self.site.family.handles(file)).collect()
    }
}

/// Sorts the changed source files by site, leaving out those whose server may not be asked.
async fn parts(call: &Call, changes: &[Change], report: &mut CheckReport) -> Result<Vec<Part>> {
    let families = call.bifrost.families()?;
    let sources: Vec<_> = changes
        .iter()
        .filter(|change| !change.is_idle())
        .filter_map(|change| Some((change, families.find(&change.file.path)?)))
        .collect();
    let defines_project =
        |file: &Path| families.all().iter().any(|family| family.is_project_file(file));
    for change in
        changes.iter().filter(|change| !change.is_idle() && defines_project(&change.file.path))
    {
        report.skip(format!(
            "{} can affect any file of its project; run lsp diagnostics on the folder",
            call.shown(&change.file.path)
        ));
    }
    if sources.is_empty() {
        return Ok(Vec::new());
    }
    let running = call.bifrost.supervisor.backends().await?;
    let mut sites = HashMap::<(String, &Path), Site>::new();
    let mut parts = BTreeMap::<Key, Part>::new();
    for (change, family) in sources {
        let folder = change.file.path.parent().unwrap_or(&change.file.path);
        let place = (family.name.clone(), folder);
        let backends = || running.iter().filter(|backend| backend.launch().key.family == place.0);
        if !call.starts_servers && backends().next().is_none() {
            report.skip(format!("no {} server is running; check: full starts one", family.name));
            continue;
        }
        if !sites.contains_key(&place) {
            sites.insert(place.clone(), Site::within(call, family, folder)?);
        }
        let (site, key) = (&sites[&place], sites[&place].key());
        let name = || format!("the {} server of {}", key.family, key.root.display());
        match backends().find(|backend| backend.launch().key == key) {
            None if !call.starts_servers => {
                report.skip(format!("{} is not running; check: full starts it", name()))
            }
            Some(backend) if !call.starts_servers && !backend.is_ready() => {
                report.skip(format!("{} is still indexing; check: full waits for it", name()))
            }
            _ if parts.len() == MAX_SITES && !parts.contains_key(&key) => {
                report.skip(format!("only {MAX_SITES} projects are checked at once"))
            }
            _ => {
                let new = || Part {
                    site: site.clone(),
                    changes: Vec::new(),
                    checked: 0,
                    dependents: None,
                    before: Findings::new(),
                };
                let part = parts.entry(key).or_insert_with(new);
                part.changes.push(change.clone());
                part.checked = part.changes.len().min(FILES_AT_ONCE);
            }
        }
    }
    Ok(parts.into_values().collect())
}

/// Checks `files` in order, adding to `found` as it goes, so that a deadline loses only the rest.
async fn gather(
    view: &View,
    files: Vec<PathBuf>,
    may_reuse: bool,
    found: &Mutex<Findings>,
) -> Result<(), Fault> {
    lock(found).clear();
    let check = |file: PathBuf| async move {
        let files = [file];
        let mut findings = if may_reuse {
            view.recent_diagnostics(&files).await?
        } else {
            view.diagnostics(&files).await?
        };
        let mut found = lock(found);
        found.extend(findings.remove_entry(&files[0]));
        // A build also reports on other files, but less than is found by asking about them.
        for (other, built) in findings {
            found.entry(other).or_insert(built);
        }
        Ok(())
    };
    // A file that the server refuses does not stop the others.
    let checks = stream::iter(files).map(check).buffer_unordered(view.checks_at_once());
    checks.fold(Ok(()), |so_far: Result<(), Fault>, next| async { so_far.and(next) }).await
}
