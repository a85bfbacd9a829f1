//! Asks a server for the problems that files have now, and for the code that it passes over.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use bifrost_actors::{
    backend::{self, Access, Substitutes, View},
    dialect::{Faults, Hiding},
    memory::{Place, Texts},
    problem::Findings,
    text::Text,
};
use futures_util::future::join_all;

use super::{
    batch::{Batch, has_prelude},
    job::{Job, Subject},
    sources,
    worker::Outcome,
};
use crate::{
    Call, Result,
    call::blocking,
    servers::Site,
    session::{Fault, Question, Session, site_of},
    syntax::Span,
    workspace::trust,
};

/// For how many files a server is asked which code is turned off. It analyses each in full.
const MAX_SURVEYS: usize = 32;

/// What a server said of some files.
#[derive(Default)]
pub struct Judgement {
    pub findings: Findings,
    /// The files that it refused, each with its reason.
    pub refused: Vec<(PathBuf, String)>,
}

/// Makes pending what was checked before a change that no source shows, such as an install.
pub async fn follow_surroundings(job: &Job, call: &Call) -> Result<()> {
    let call = &Call { starts_servers: false, ..call.clone() };
    for (root, before) in job.with(|ledger| ledger.surroundings.clone()).await? {
        let site = site_at(job, call, &root, &[]).await?;
        let asked = Question { call, site: &site, operation: "check", access: Access::default() };
        let now = asked.ask(|session| async move { Ok(session.view.backend().surroundings()) });
        if now.await.ok() != Some(before) {
            job.with(move |ledger| ledger.outdate(&root)).await?;
        }
    }
    Ok(())
}

/// Checks the first of `files`: as many as the server takes at once while a call waits, and
/// otherwise one, so that a question waits for no more than that.
pub async fn check(job: &Job, call: &Call, root: PathBuf, files: Vec<PathBuf>) -> Result<Outcome> {
    let site = site_at(job, call, &root, &files).await?;
    let (substitutes, lacks_folder) = match &job.subject {
        Subject::DryRun(texts) => {
            let lacks = |file: &PathBuf| file.parent().is_some_and(|folder| !folder.exists());
            (stand_ins(job, Texts::clone(texts)).await?, texts.keys().any(lacks))
        }
        _ => (Substitutes::new(), false),
    };
    let is_on_disk = substitutes.is_empty();
    let Batch { files, access } = Batch::of(job, files, substitutes).await?;
    let (files, own_root) = (&files, &root);
    let asked = Question { call, site: &site, operation: "check", access };
    let asked = asked.ask(|session| async move {
        let view = &session.view;
        let (root, surroundings) = (own_root.clone(), view.backend().surroundings());
        job.with(move |ledger| _ = ledger.surroundings.entry(root).or_insert(surroundings)).await?;
        if view.builds_project() && is_on_disk {
            let root = own_root.clone();
            let files = job.with(move |ledger| ledger.of_interest(&root)).await?;
            let findings = view.build(&files).await?;
            return Ok((
                Judgement { findings, refused: Vec::new() },
                Vec::new(),
                Vec::new(),
                Hiding::Everything,
            ));
        }
        let files = &files[..batch_size(job, view).min(files.len())];
        let judgement = analyse(view, files).await?;
        let faults = configuration_faults(job, view, files).await?;
        let refused = Vec::from_iter(judgement.refused.iter().map(|(file, _)| file.clone()));
        let beyond = match refused.first().cloned() {
            Some(first) => view.reach(&first, refused).await?.beyond,
            None => Vec::new(),
        };
        Ok((judgement, beyond, faults, view.hiding()))
    });
    let (Judgement { mut findings, refused }, beyond, faults, hiding) = asked.await?;
    for found in findings.values_mut().filter(|_| lacks_folder) {
        let doubt = "a folder of this change does not exist yet, so imports from it may fail only \
                     in this dry run";
        found.doubt = Some(doubt.into());
    }
    let lacks_trust = !site.trust.trusted && findings.values().any(|found| found.doubt.is_some());
    Ok(Box::new(move |ledger| {
        ledger.record(&root, findings, hiding);
        for (file, reason) in refused {
            match beyond.contains(&file) {
                true => {
                    ledger.skip("outside the server's build".into(), Place { file, line: None })
                }
                false => ledger.stall(vec![file], &format!("the server refused: {reason}")),
            }
        }
        faults.into_iter().for_each(|(file, fault)| ledger.skip(fault, Place { file, line: None }));
        if lacks_trust {
            let reason = format!("untrusted: for full results run `{}`", trust::command(&root));
            ledger.skip(reason, Place { file: root, line: None });
        }
    }))
}

/// What is wrong with the configuration of `files`, if any configuration has changed. Each fault
/// comes with a changed file, so that it is dropped when that changes again.
async fn configuration_faults(job: &Job, view: &View, files: &[PathBuf]) -> Result<Faults, Fault> {
    let mut changed = job.with(|ledger| Vec::from_iter(ledger.before.keys().cloned())).await?;
    changed.retain(|file| job.family.is_project_file(file));
    if changed.is_empty() {
        return Ok(Vec::new());
    }
    Ok(view.configuration_faults(files, &changed).await?)
}

pub fn batch_size(job: &Job, view: &View) -> usize {
    if job.activity.is_attended() { view.checks_at_once().min(view.open_budget()) } else { 1 }
}

/// What the server itself finds in the `files` of a [`Batch`]. One that it refuses does not stop the others.
pub async fn analyse(view: &View, files: &[PathBuf]) -> Result<Judgement, Fault> {
    let mut judgement = Judgement::default();
    let checks = files.iter().map(|file| view.diagnostics(std::slice::from_ref(file)));
    for (file, checked) in files.iter().zip(join_all(checks).await) {
        match checked {
            Ok(mut findings) => {
                let mut found = findings.remove(file).unwrap_or_default();
                found.build = None;
                let is_shifted =
                    |_: &&mut _| view.open(file).is_ok_and(|it| has_prelude(file, &it));
                for problem in found.analysis.iter_mut().filter(is_shifted) {
                    problem.point.line = (problem.point.line - 1).max(1);
                }
                judgement.findings.insert(file.clone(), found);
            }
            Err(backend::Error::Rejected { message, .. }) => {
                judgement.refused.push((file.clone(), message));
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(judgement)
}

/// The site that answers for `files`, which have `root`.
pub async fn site_at(job: &Job, call: &Call, root: &Path, files: &[PathBuf]) -> Result<Site> {
    if let Some(file) = files.first().filter(|it| bifrost_actors::dependencies::owner(it).is_some())
    {
        return site_of(call, file).await;
    }
    let (call, family, root) = (call.clone(), job.family.clone(), root.to_owned());
    blocking(move || Site::at(&call, family, root, "a change reaches it".into())).await?
}

/// What to give a server so that it sees `texts`. It cannot be told that a file on disk is absent,
/// so that gets a text which declares nothing.
pub async fn stand_ins(job: &Job, mut texts: Texts) -> Result<Substitutes> {
    let family = job.family.clone();
    texts.retain(|file, _| family.handles(file));
    blocking(move || {
        let blank = |file: &Path| {
            let document = sources::parse(&family, file, backend::Source::read(file).ok()?.text);
            Some(Arc::new(Text::new(document.language.blank(&document))))
        };
        let given = |(file, text): (PathBuf, Option<_>)| {
            text.or_else(|| blank(&file)).map(|text| (file, text))
        };
        texts.into_iter().filter_map(given).collect()
    })
    .await
}

/// Names those of `places` that lie in code which the server takes to be turned off.
pub async fn survey(
    call: &Call,
    mut places: BTreeMap<PathBuf, BTreeSet<usize>>,
) -> Result<Outcome> {
    let (mut skipped, mut known_on, mut room) = (Vec::new(), HashSet::new(), MAX_SURVEYS);
    places.retain(|file, _| file.is_file());
    for (file, offsets) in &places {
        let site = site_of(call, file).await?;
        let known = &known_on;
        let question =
            Question { call, site: &site, operation: "check", access: Access::default() };
        let surveyed = question.ask(|session| survey_file(session, file, offsets, known, room > 0));
        let Surveyed { is_asked, on, off } = surveyed.await?;
        room -= usize::from(is_asked);
        known_on.extend(on);
        skipped.extend(
            off.map(|(reason, line)| (reason, Place { file: file.clone(), line: Some(line) })),
        );
    }
    Ok(Box::new(|ledger| {
        ledger.unsurveyed.clear();
        skipped.into_iter().for_each(|(reason, place)| ledger.skip(reason.into(), place));
    }))
}

/// The first line of some conditional code, with the folder in which it means one thing.
type Condition = (PathBuf, String);

#[derive(Default)]
struct Surveyed {
    is_asked: bool,
    on: Vec<Condition>,
    /// The first affected line that is not checked, and why.
    off: Option<(&'static str, usize)>,
}

async fn survey_file(
    session: Session,
    file: &Path,
    offsets: &BTreeSet<usize>,
    known_on: &HashSet<Condition>,
    may_ask: bool,
) -> Result<Surveyed, Fault> {
    let document = session.document(file).await?;
    let condition = |span| {
        let line = document.at(span).lines().next().unwrap_or_default();
        document.language.condition(line).map(|it| (file.with_file_name(""), it.to_owned()))
    };
    let mut open = Vec::from_iter(&document.facts.conditionals);
    open.retain(|span| {
        offsets.range((*span).clone()).next().is_some()
            && document.language.may_be_off(document.at(span))
            && condition(span).is_none_or(|condition| !known_on.contains(&condition))
    });
    let first_in = |spans: &[&Span]| {
        let is_in = |spans: &[&Span], at| spans.iter().any(|span| span.contains(at));
        let at = offsets.iter().find(|at| is_in(spans, *at) && is_in(&open, *at))?;
        Some(document.text.point(document.source().floor_char_boundary(*at)).line)
    };
    if open.is_empty() {
        return Ok(Surveyed::default());
    }
    let inactive = if may_ask { session.view.inactive(file).await? } else { None };
    let Some(inactive) = inactive else {
        let off = first_in(&open).map(|line| ("in code that may be turned off", line));
        return Ok(Surveyed { is_asked: may_ask, on: Vec::new(), off });
    };
    let off = first_in(&Vec::from_iter(&inactive)).map(|line| ("in code that is turned off", line));
    let is_on = |span: &&&Span| {
        !inactive.iter().any(|off| off.start < span.end && span.start < off.end)
            && !document.facts.deferred.iter().any(|deferred| deferred.contains(&span.start))
    };
    let on = open.iter().filter(is_on).filter_map(|span| condition(span)).collect();
    Ok(Surveyed { is_asked: true, on, off })
}
