//! The verdict for a client's hooks: on an edit that it made with its own tools, and on the errors
//! that it leaves. Such edits go on the same ledger as those that Bifrost makes for it.

use std::{collections::BTreeSet, path::PathBuf, sync::Arc};

use bifrost_actors::{
    journal::Bytes,
    memory::{Origin, Period},
    text::{self, Text},
};
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, timeout_at};

use super::{
    CheckMode, CheckReport, EditCheck,
    job::{Job, Subject},
    origin::{self, Comparison},
    wording,
};
use crate::{
    Call, Error, Result,
    call::blocking,
    edit::{Change, Plan, checkout::checkout_of, files},
    render::places::FileProblem,
};

/// Codex takes about 2,500 tokens from a hook.
const BUDGET: usize = 5_000;

/// What a client says that it has done to one file.
#[derive(Serialize, Deserialize)]
pub struct OutsideEdit {
    pub path: PathBuf,
    pub destination: Option<PathBuf>,
    pub before: Before,
}

/// What is known of a file before an edit.
#[derive(Serialize, Deserialize)]
pub enum Before {
    Absent,
    Text(String),
    /// Each old text was replaced with its new one, from the top of the file down.
    Replaced(Vec<(String, String)>),
    Unknown,
}

/// The verdict, if it has a new problem. It may take until the call's deadline.
pub async fn after_edit(call: &Call, edits: Vec<OutsideEdit>) -> Result<Option<String>> {
    let call = call.clone();
    // As a task, so that the edit goes on record even if the hook runs out of time.
    let begun = tokio::spawn(async move {
        let (mut plan, mut late) = (Plan::default(), BTreeSet::new());
        for edit in edits {
            plan.changes.extend(change_of(&call, edit, &mut late).await?);
        }
        // An edit's check takes at most half of its call's time.
        let left = call.deadline.saturating_duration_since(Instant::now());
        Ok::<_, Error>(
            EditCheck::begin(&call.with_timeout(2 * left), CheckMode::Auto, false, &plan).await,
        )
    });
    let Some(check) = begun.await.map_err(Error::failed)?? else { return Ok(None) };
    let report = check.finish(Some(BUDGET)).await;
    Ok((!report.introduced.is_empty()).then_some(report.text))
}

/// `None` if the file cannot be read. `late` has the checkouts whose snapshot was taken after these
/// edits.
async fn change_of(
    call: &Call,
    edit: OutsideEdit,
    late: &mut BTreeSet<PathBuf>,
) -> Result<Option<Change>> {
    let (looking, OutsideEdit { path, destination, before }) = (call.clone(), edit);
    let found = blocking(move || {
        let (path, destination) =
            (files::resolved(&path), destination.map(|to| files::resolved(&to)));
        let new = files::load(destination.as_ref().unwrap_or(&path)).ok()?;
        let old = match before {
            Before::Absent => Some(None),
            Before::Text(text) => Some(Some(text)),
            Before::Replaced(hunks) => new.as_ref().and_then(|new| undone(new, &hunks)).map(Some),
            Before::Unknown => None,
        };
        let old = old.map(|text| text.map(|text| Arc::new(text.into_bytes())));
        Some((checkout_of(&looking, &path), path, destination, old, new))
    });
    let Some((checkout, path, destination, old, new)) = found.await? else { return Ok(None) };
    // This also keeps a commit that follows the edit from hiding it.
    let (origin, is_new_snapshot) = origin::of(call, &checkout).await?;
    late.extend(is_new_snapshot.then(|| checkout.clone()));

    let (client, own, file, kept) = (call.client.id, checkout.clone(), path.clone(), new.clone());
    let memory = call.supervisor().memory().await?;
    let (earlier, moved) = (old.clone().filter(|_| late.contains(&checkout)), destination.clone());
    let last = memory.ask(move |all| {
        let account = all.of(client, &own);
        if let (Some(Origin::Snapshot(texts)), Some(earlier)) = (&mut account.origin, earlier) {
            let texts = Arc::make_mut(texts);
            let was_kept = texts.remove(moved.as_ref().unwrap_or(&file)).is_some();
            let earlier = earlier.filter(|_| was_kept).map(|it| Text::from_bytes(&it).into());
            texts.extend(earlier.map(|text| (file.clone(), text)));
        }
        account.exchange_text(file, kept)
    });
    // The tool has changed the file, so someone else did too if it is as the tool last left it.
    let last = last.await?.filter(|last| *last != new);
    blocking(move || {
        let old = old.or(last).unwrap_or_else(|| origin::content(&origin, &checkout, &path));
        Some(Change::between(path, old, new).moved_to(destination))
    })
    .await
}

/// The text before `hunks` made it `new`, unless the place of one is in doubt.
fn undone(new: &Bytes, hunks: &[(String, String)]) -> Option<String> {
    let text = text::decode(new).replace("\r\n", "\n");
    let (mut before, mut rest) = (String::new(), text.as_str());
    for (old, new) in hunks.iter().filter(|(old, new)| old != new) {
        let start = rest.find(new).filter(|start| rest.rfind(new) == Some(*start))?;
        before.extend([&rest[..start], old]);
        rest = &rest[start + new.len()..];
    }
    Some(before + rest)
}

/// The errors that the client's edits caused and that are still there, unless this has given them
/// before. What is still pending at the call's deadline is left out.
pub async fn errors_left(call: &Call) -> Result<Option<String>> {
    let client = call.client.id;
    let memory = call.supervisor().memory().await?;
    let ledgers = memory.ask(move |all| {
        let mut ledgers = Vec::new();
        for (checkout, account) in all.all_of(client) {
            let own = account.ledgers.iter().filter(|(key, _)| key.period == Period::Edits);
            ledgers
                .extend(own.map(|(key, it)| (checkout.clone(), key.family.clone(), it.troubled())));
        }
        ledgers
    });
    let (mut jobs, mut attention) = (Vec::new(), Vec::new());
    for (checkout, family, mut troubled) in ledgers.await? {
        let known = call.bifrost.families()?;
        let mut families = known.all().iter();
        let Some(family) = families.find(|known| known.name == family) else { continue };
        let job = Job::open(call, &checkout, family.clone(), Subject::Edits).await?;
        attention.push(job.activity.attend());
        job.sync(Some(&Comparison::default())).await?;
        // A shell command or another agent may have fixed them since.
        let troubled =
            blocking(move || (troubled.retain(|file| file.is_file()), troubled).1).await?;
        if job.with(move |ledger| ledger.recheck(troubled)).await? {
            job.start().await?;
        }
        jobs.push(job);
    }
    _ = timeout_at(call.deadline, join_all(jobs.iter().map(|job| job.activity.idle()))).await;

    let mut report = CheckReport::default();
    for job in jobs {
        let key = job.key.clone();
        let mut errors = job.in_account(move |account| account.take_errors_left(&key)).await?;
        errors = blocking(move || (errors.retain(|(file, _)| file.is_file()), errors).1).await?;
        let listed = errors
            .into_iter()
            .map(|(file, problem)| FileProblem { path: call.shown(&file), problem });
        report.introduced.extend(listed);
    }
    Ok((!report.introduced.is_empty()).then(|| {
        let (text, _) = wording::text(&report, "check before you stop", Some(BUDGET));
        format!("{text}Your edits caused these errors. Fix them, or tell the user why they stay.")
    }))
}
