//! The verdict on a working tree: the problems that it has and its baseline did not.

use std::{path::Path, time::Duration};

use bifrost_actors::memory::{Origin, Period, Texts};
use futures_util::future::{join_all, try_join_all};
use tokio::time::{Instant, timeout_at};

use super::{
    CheckReport, assets,
    git::Git,
    job::{Job, Subject},
    judge,
    origin::{self, Comparison},
    report::{Delivery, Terms},
    style::{self, Novelty},
};
use crate::{
    Call, Error, Result,
    call::blocking,
    edit::checkout::checkout_of,
    formatting::lapses,
    lint::{self, Linting},
    paths,
};

/// The most of a call's time that is kept for its answer.
const MAX_RESERVE: Duration = Duration::from_secs(1);
const NO_EARLIER_STATE: &str = "any change until now, as there is no commit and this is the first \
                                state seen. `lsp` diagnostics on the folder lists all problems.";

/// Waits until nothing is pending in the checkout of `path`, or until the call's deadline. With
/// `new_only`, problems that the client has been shown are only counted.
pub async fn verdict(
    call: &Call,
    path: &str,
    since: Option<&str>,
    new_only: bool,
) -> Result<CheckReport> {
    let (looking, given) = (call.clone(), call.absolute(path));
    let found =
        blocking(move || paths::canonical(&given).map(|it| (checkout_of(&looking, &it), it)));
    let (checkout, place) = found.await??;
    let (origin, is_new_snapshot) = match since {
        Some(revision) => (commit(&checkout, revision).await?, false),
        None => origin::of(call, &checkout).await?,
    };
    if let Origin::Unknown(reason) = origin {
        return Err(Error::Failed(format!("There is no baseline to compare with. {reason}")));
    }
    let (comparison, checkout, origin) = (&Comparison::default(), &checkout, &origin);
    let begin = |family: &std::sync::Arc<_>| {
        let family = std::sync::Arc::clone(family);
        async move {
            let job = Job::open(call, checkout, family, Subject::Since(origin.clone())).await?;
            let attention = job.activity.attend();
            job.sync(Some(comparison)).await?;
            judge::follow_surroundings(&job, call).await?;
            if job.with(|ledger| ledger.resume(true)).await? {
                job.start().await?;
            }
            Ok::<_, Error>((job, attention))
        }
    };
    let families = call.bifrost.families()?;
    let begun = timeout_at(call.deadline, try_join_all(families.all().iter().map(begin))).await;
    let late = |_| Error::failed("Time ran out while the changed files were listed.");
    let (jobs, _attention): (Vec<_>, Vec<_>) = begun.map_err(late)??.into_iter().unzip();

    let changed = style::of_jobs(&jobs, if path.is_empty() { checkout } else { &place }).await?;
    let old_texts = changed.old_texts.clone();
    let linting = Linting::start(call, changed).await;

    let left = call.deadline.saturating_duration_since(Instant::now());
    let idle = join_all(jobs.iter().map(|job| job.activity.idle()));
    _ = timeout_at(call.deadline - (left / 16).min(MAX_RESERVE), idle).await;

    let until = lint::patience(call, None);
    let (linted, lapses) =
        tokio::join!(linting.finish(until), lapses::notes(call, checkout, old_texts, until));

    let within = (!path.is_empty() && place != *checkout).then_some(place);
    let terms = Terms { heading: "check", is_repeated: !new_only, within, budget: call.budget };
    let mut delivery = Delivery::of_jobs(call, &jobs, terms).await?;
    let novelty = if new_only { Novelty::Remaining } else { Novelty::Repeated };
    style::add(call, checkout, &mut delivery.report, linted, novelty).await?;
    delivery.report.notes.extend(lapses);
    for job in jobs.iter().filter(|job| job.family.asset_sign().is_some()) {
        let deleted = job.with(|ledger| ledger.deleted_assets.clone()).await?;
        let missing = assets::missing(call, &job.family, checkout, deleted, Texts::new()).await?;
        delivery.report.unchecked.extend(missing);
    }
    delivery.report.unchecked.extend(is_new_snapshot.then(|| NO_EARLIER_STATE.into()));
    let report = delivery.hand_over(call).await?;
    if let Some(job) = jobs.first().filter(|_| report.pending == 0) {
        // This has said all that the client's earlier edits were still to tell.
        job.in_account(|account| {
            let edits = account.ledgers.iter_mut().filter(|(key, _)| key.period == Period::Edits);
            edits.for_each(|(_, ledger)| ledger.is_awaited = false);
        })
        .await?;
    }
    Ok(report)
}

async fn commit(checkout: &Path, revision: &str) -> Result<Origin> {
    let (top, revision) = (checkout.to_owned(), revision.to_owned());
    blocking(move || {
        if !top.join(".git").exists() {
            return Err(Error::Failed(format!(
                "{} is in no git repository, so there is no `{revision}` to compare with. `lsp` \
                 diagnostics lists all of a folder's problems.",
                top.display()
            )));
        }
        match Git(&top).commit(&revision)? {
            Some(id) => Ok(Origin::Commit(id)),
            // Before the first commit, everything is new.
            None if revision == "HEAD" => Ok(Origin::Commit(Git(&top).empty_tree()?)),
            None => {
                Err(Error::Failed(format!("`{revision}` names no commit in {}.", top.display())))
            }
        }
    })
    .await?
}
