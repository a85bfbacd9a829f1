//! Finds the problems that files had in the baseline, after the fact.
//!
//! The server is given the old texts. Where that cannot stand for the old state, as for a build or
//! a changed configuration, the baseline is checked in a copy of the checkout.

use std::path::{Path, PathBuf};

use bifrost_actors::{
    backend::{Access, Substitutes},
    dependencies,
    memory::Texts,
    problem::Findings,
};

use super::{
    batch::Batch,
    copy::Copy,
    job::{Job, Subject},
    judge::{self, analyse},
    sources::is_code,
    worker::Outcome,
};
use crate::{Call, Error, Result, call::blocking, paths, servers::Site, session::Question};

/// What the ledger says of its baseline.
struct Wanted {
    before: Texts,
    /// By the paths that they had.
    files: Vec<PathBuf>,
    needs_copy: bool,
    /// A server cannot be told that a file on disk is absent.
    has_created: bool,
    /// The server doubts its findings even on disk, so a doubt about old texts says nothing.
    is_doubted: bool,
}

pub async fn find(job: &Job, call: &Call, root: PathBuf, files: Vec<PathBuf>) -> Result<Outcome> {
    let site = judge::site_at(job, call, &root, &files).await?;
    let asked = files.clone();
    let wanted = job.with(move |ledger| Wanted {
        before: ledger.before.clone(),
        is_doubted: asked.iter().any(|file| ledger.is_doubted(file)),
        files: asked.iter().map(|file| ledger.moves.get(file).unwrap_or(file).clone()).collect(),
        needs_copy: ledger.needs_copy,
        has_created: (ledger.before.iter())
            .any(|(file, old)| old.is_none() && !ledger.moves.contains_key(file)),
    });
    let wanted = wanted.await?;
    let question = Question { call, site: &site, operation: "check", access: Access::default() };
    let habits = question.ask(|session| async move {
        let view = &session.view;
        Ok((view.builds_project(), view.resolves_unsaved_files(), view.open_budget()))
    });
    let (is_built, resolves_unsaved, room) = habits.await?;

    let is_dry_run = matches!(job.subject, Subject::DryRun(_));
    let is_read_from_disk = |file: &Path| {
        !is_code(&job.family, file) && !job.family.is_build_script(file)
            || job.family.is_fragment(file)
    };
    let suffices = !is_built
        && !wanted.before.keys().any(|file| is_read_from_disk(file))
        && (!wanted.needs_copy || resolves_unsaved && !wanted.has_created)
        && wanted.before.len() <= room
        && !is_linked_to(job, call, &wanted.before).await?;
    if is_dry_run || suffices {
        let texts = if is_dry_run { Texts::new() } else { wanted.before.clone() };
        let (findings, count) = with_old_texts(job, call, &site, texts, &wanted.files).await?;
        let is_confirmed =
            findings.len() == count && findings.values().all(|it| it.doubt.is_none());
        if is_confirmed || wanted.is_doubted || is_dry_run {
            return Ok(Box::new(move |ledger| {
                ledger.record_baseline(findings, None);
                ledger.lack_baseline(&files[..count], "the server refused the old text");
            }));
        }
    }
    let found = in_a_copy(job, call, &site, wanted, is_built).await;
    Ok(Box::new(move |ledger| {
        let reason = match found {
            Ok(findings) => {
                ledger.record_baseline(findings, is_built.then_some(&root));
                "the server did not confirm its findings".to_owned()
            }
            Err(error) => error.to_string(),
        };
        ledger.lack_baseline(&files, &reason);
    }))
}

/// Whether a symbolic link gives one of `files` another path, at which a server would read the disk.
async fn is_linked_to(job: &Job, call: &Call, files: &Texts) -> Result<bool> {
    if !paths::can_be_a_project(&job.checkout) {
        return Ok(false);
    }
    let watcher = call.supervisor().watcher(&job.checkout).await?;
    watcher.changes_since(watcher.generation()).await;
    let (links, files) = (watcher.links(), Vec::from_iter(files.keys().cloned()));
    blocking(move || {
        let own = links.iter().filter(|link| dependencies::owner(link).is_none());
        let mut targets = own.filter_map(|link| dunce::canonicalize(link).ok());
        targets.any(|target| files.iter().any(|file| file.starts_with(&target)))
    })
    .await
}

/// Checks the first of `files`, and says how many that was.
async fn with_old_texts(
    job: &Job,
    call: &Call,
    site: &Site,
    texts: Texts,
    files: &[PathBuf],
) -> Result<(Findings, usize)> {
    let batch = Batch::of(job, files.to_vec(), judge::stand_ins(job, texts).await?).await?;
    let (files, access) = (&batch.files, batch.access);
    let question = Question { call, site, operation: "check", access };
    question
        .ask(|session| async move {
            let files = &files[..judge::batch_size(job, &session.view).min(files.len())];
            Ok((analyse(&session.view, files).await?.findings, files.len()))
        })
        .await
}

async fn in_a_copy(
    job: &Job,
    call: &Call,
    site: &Site,
    wanted: Wanted,
    is_built: bool,
) -> Result<Findings> {
    // The copy links to the project's folders, which a server there would take for another's.
    if !site.trust.trusted {
        return Err(Error::failed("an untrusted project is not checked in a copy"));
    }
    let mut copy = Copy::make(job, call, wanted.before).await?;
    let root = &copy.path_of(&site.root);
    let findings = if is_built {
        let question = Question { call, site, operation: "check", access: Access::default() };
        let built = question.ask(|session| async move { Ok(session.view.build_copy(root).await) });
        built.await?.map_err(Error::Failed)?
    } else {
        let (tree, original) = (copy.path_of(&site.tree), Some(site.clone().into()));
        let site = Site { root: root.clone(), tree, original, ..site.clone() };
        let files = Vec::from_iter(wanted.files.iter().map(|file| copy.path_of(file)));
        let mut findings = with_own_server(job, call, &site, &files).await?;
        findings.retain(|_, found| found.doubt.is_none() || wanted.is_doubted);
        findings
    };
    let restored = findings.into_iter().map(|(file, mut found): (PathBuf, _)| {
        for problem in found.analysis.iter_mut().chain(found.build.iter_mut().flatten()) {
            problem.message = copy.with_original_paths(&problem.message);
        }
        (copy.original_of(&file), found)
    });
    let findings = restored.collect();
    // A command would end before the copy is gone.
    if let Some(removal) = copy.remove().filter(|_| call.bifrost.one_off) {
        _ = removal.await;
    }
    Ok(findings)
}

async fn with_own_server(
    job: &Job,
    call: &Call,
    site: &Site,
    mut files: &[PathBuf],
) -> Result<Findings> {
    let mut findings = Findings::new();
    while !files.is_empty() {
        let Batch { files: next, access } =
            Batch::of(job, files.to_vec(), Substitutes::new()).await?;
        let (question, next) = (Question { call, site, operation: "check", access }, &next);
        let asked = question.ask(|session| async move {
            let files = &next[..session.view.checks_at_once().min(next.len())];
            Ok((analyse(&session.view, files).await?.findings, files.len()))
        });
        let (mut found, count) = asked.await?;
        findings.append(&mut found);
        files = &files[count..];
    }
    Ok(findings)
}
