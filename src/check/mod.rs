//! Checked edits: the problems that a change introduces or fixes, in its files and their
//! dependents.
//!
//! The files are checked before the change and after it. In a run of edits the first costs
//! nothing, as it is the previous edit's second.

mod comparison;
mod dependents;
mod owed;
mod part;
mod report;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::{Path, PathBuf},
    time::Duration,
};

use bifrost_actors::backend::Key;
use futures_util::future::join_all;
pub use owed::Owed;
use part::Part;
pub use report::CheckReport;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use crate::{
    Call, Result,
    call::blocking,
    edit::{Change, Plan},
    servers::{Families, Site},
};

/// The most that `auto` adds to an edit. Up to half goes to the check before the change.
const AUTO_BUDGET: Duration = Duration::from_secs(2);
const MAX_SITES: usize = 4;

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
    dry_run: bool,
    parts: Vec<Part>,
    renamed: Option<(String, String)>,
    report: CheckReport,
}

/// What decides how far a check looks.
#[derive(Clone, Copy)]
struct Terms {
    mode: CheckMode,
    dry_run: bool,
    /// See [`Plan::keeps_meaning`].
    keeps_meaning: bool,
}

impl Check {
    /// Looks at the files before `plan` reaches them. `None` if no language server is concerned.
    /// A check never fails: what it could not do is in its report.
    pub async fn before(call: &Call, mode: CheckMode, dry_run: bool, plan: &Plan) -> Option<Self> {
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
        let terms = Terms { mode, dry_run, keeps_meaning: plan.keeps_meaning };
        join_all(parts.iter_mut().map(|part| part.look_before(&first_half, terms))).await;
        let time_left = budget.saturating_sub(began.elapsed());
        (!parts.is_empty() || !report.unchecked.is_empty()).then_some(Self {
            call,
            time_left,
            dry_run,
            parts,
            renamed: plan.renamed.clone(),
            report,
        })
    }

    /// Looks again: at the disk, or for a dry run at the new texts in memory.
    pub async fn after(mut self) -> CheckReport {
        let dry_run = self.dry_run;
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

/// Sorts the changed source files by site, leaving out those whose server may not be asked.
async fn parts(call: &Call, changes: &[Change], report: &mut CheckReport) -> Result<Vec<Part>> {
    let families = call.bifrost.families()?;
    let sources: Vec<_> = changes
        .iter()
        .filter(|change| !change.is_idle())
        .filter_map(|change| Some((change, families.find(&change.file.path)?)))
        .collect();
    let running = call.bifrost.supervisor.backends().await?;
    let mut bases = bases_over(families, changes).await?;
    bases.extend(running.iter().flat_map(|backend| backend.launch().base_files.iter().cloned()));
    let defines_project = |file: &Path| {
        bases.contains(file) || families.all().iter().any(|family| family.is_project_file(file))
    };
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
            _ => parts.entry(key).or_insert_with(|| Part::new(site.clone())).add(change.clone()),
        }
    }
    Ok(parts.into_values().collect())
}

/// The configuration over the changed JSON and TOML files, which may extend them.
async fn bases_over(families: &Families, changes: &[Change]) -> Result<BTreeSet<PathBuf>> {
    let may_be_base = |file: &&PathBuf| {
        file.extension()
            .is_some_and(|own| ["json", "jsonc", "toml"].iter().any(|known| own == *known))
    };
    let files: Vec<_> =
        changes.iter().map(|change| &change.file.path).filter(may_be_base).cloned().collect();
    if files.is_empty() {
        return Ok(BTreeSet::new());
    }
    let families = families.all().to_vec();
    blocking(move || families.iter().flat_map(|family| family.configuration_over(&files)).collect())
        .await
}
