//! The linters that a project configures. They work beside the type checker, and one that fails or
//! is slow costs a line of the result.

mod recent;
pub mod sites;

use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::{Arc, Mutex},
    time::Duration,
};

use bifrost_actors::{
    backend::{Access, Substitutes},
    journal::is_staged,
    lock,
    problem::{Findings, Fingerprint, Problem, unmatched},
    watcher::{Change, Changes, Generation, Watcher},
};
use recent::Found;
pub use recent::Recent;
use tokio::{
    task::JoinHandle,
    time::{Instant, timeout_at},
};

use crate::{
    Call, Error, Result,
    call::blocking,
    render::{clipped, some_of},
    servers::Site,
    session::Question,
};

/// How long a result waits for linters once it is otherwise ready.
const WAIT: Duration = Duration::from_secs(5);
/// The same for a one-off command, whose linters start from cold and get no second chance.
const ONE_OFF_WAIT: Duration = Duration::from_secs(30);
const MAX_SITES: usize = 6;
const MAX_FILES: usize = 1000;
const FILES_AT_ONCE: usize = 32;

/// What is to be linted.
#[derive(Default)]
pub struct Subject {
    pub files: Vec<PathBuf>,
    /// Texts to lint in place of those on disk.
    pub texts: Substitutes,
    /// Earlier texts, whose problems are left out.
    pub old_texts: Substitutes,
}

/// What the linters found.
#[derive(Default)]
pub struct Linted {
    pub problems: BTreeMap<PathBuf, Vec<Problem>>,
    /// A line for each linter that left files out.
    pub notes: Vec<String>,
}

/// Linters at work. One that is not waited for goes on, so that the next call finds it warm.
pub struct Linting {
    call: Call,
    runs: Vec<Run>,
    notes: Vec<String>,
}

struct Run {
    linter: String,
    files: Vec<PathBuf>,
    /// The files that are done so far.
    findings: Arc<Mutex<Findings>>,
    task: JoinHandle<Result<()>>,
}

/// How long a result that is otherwise ready waits for linters. `usual` may shorten the default.
pub fn patience(call: &Call, usual: Option<Duration>) -> Instant {
    let configured = call.bifrost.families().ok().and_then(|all| all.config.linter_wait());
    let default = usual.unwrap_or(if call.bifrost.one_off { ONE_OFF_WAIT } else { WAIT });
    let left = call.deadline.saturating_duration_since(Instant::now());
    Instant::now() + configured.unwrap_or(default).min(left / 8 * 7)
}

/// The line that says why `linter` left `what` out.
pub fn note(linter: &str, what: &str, reason: &str) -> String {
    let reason = Vec::from_iter(reason.split_whitespace()).join(" ");
    format!("not linted by {linter} ({what}): {}.", clipped(reason.trim_end_matches('.'), 400))
}

impl Linting {
    pub async fn start(call: &Call, subject: Subject) -> Self {
        let (looking, subject) = (call.clone(), Arc::new(subject));
        let asked = subject.clone();
        let found = blocking(move || sites::of(&looking, &asked.files)).await.flatten();
        let mut linting = Self { call: call.clone(), runs: Vec::new(), notes: Vec::new() };
        let sites = found.unwrap_or_else(|error| {
            linting.notes.push(note("any linter", "all files", &error.to_string()));
            Vec::new()
        });
        for (index, (site, files)) in sites.into_iter().enumerate() {
            let (linter, findings) = (site.family.name.clone(), Arc::<Mutex<Findings>>::default());
            let (call, subject, asked, found) =
                (call.clone(), subject.clone(), files.clone(), findings.clone());
            let task = tokio::spawn(async move {
                if index >= MAX_SITES {
                    let reason = format!("only {MAX_SITES} linters run for one call");
                    return Err(Error::Failed(reason));
                }
                for files in asked[..asked.len().min(MAX_FILES)].chunks(FILES_AT_ONCE) {
                    let mut new = new_problems(&call, &site, &subject, files).await?;
                    lock(&found).append(&mut new);
                }
                Ok(())
            });
            linting.runs.push(Run { linter, files, findings, task });
        }
        linting
    }

    /// What has been found by `until`.
    pub async fn finish(self, until: Instant) -> Linted {
        let Self { call, runs, notes } = self;
        let mut linted = Linted { notes, ..Linted::default() };
        for Run { linter, files, findings, task } in runs {
            let ended = call.interruption.unless_requested(timeout_at(until, task)).await;
            let failure = match ended {
                Some(Ok(Ok(Ok(())))) => format!("only {MAX_FILES} files are linted for one call"),
                Some(Ok(Ok(Err(error)))) => error.to_string(),
                Some(Ok(Err(error))) => error.to_string(),
                _ => "it gave no answer in time, and keeps working. Ask again".into(),
            };
            let (mut findings, mut left_out) = (lock(&findings), BTreeMap::<_, Vec<_>>::new());
            for file in files {
                let found = findings.remove(&file);
                let doubt = found.as_ref().map_or(Some(failure.clone()), |it| it.doubt.clone());
                doubt
                    .into_iter()
                    .for_each(|it| left_out.entry(it).or_default().push(call.shown(&file)));
                let known = linted.problems.entry(file).or_default();
                for mut problem in found.into_iter().flat_map(|found| found.analysis) {
                    problem.linter = Some(linter.clone());
                    if !known.iter().any(|other| is_same_rule(other, &problem)) {
                        known.push(problem);
                    }
                }
            }
            let lines = left_out.into_iter().take(2);
            let lines = lines.map(|(why, files)| note(&linter, &some_of(files.into_iter()), &why));
            linted.notes.extend(lines);
        }
        linted
    }
}

/// Whether the linter's `problem` says again what the type checker says in `checked`.
pub fn is_repeat(problem: &Problem, checked: &Problem) -> bool {
    let width = |problem: &Problem| {
        let range = &problem.diagnostic.as_ref()?["range"];
        let [start, end] = ["start", "end"].map(|side| range[side]["character"].as_i64());
        Some(end? - start?)
    };
    problem.point == checked.point
        && width(problem) == width(checked)
        && checked.severity <= problem.severity
}

/// oxlint calls ESLint's `no-var` by the name `eslint(no-var)`.
fn is_same_rule(left: &Problem, right: &Problem) -> bool {
    fn rule(problem: &Problem) -> Option<&str> {
        problem.code.as_deref()?.trim_end_matches(')').rsplit(['(', '/']).next()
    }
    left.linter != right.linter && left.point.line == right.point.line && rule(left) == rule(right)
}

/// The problems of `files` that their old texts did not have.
async fn new_problems(
    call: &Call,
    site: &Site,
    subject: &Subject,
    files: &[PathBuf],
) -> Result<Findings> {
    let watcher = call.supervisor().watcher(&site.tree).await?;
    let as_of = watcher.generation();
    let (mut findings, linter) = problems(call, site, &subject.texts, files).await?;
    let mut troubled = Vec::new();
    for (file, found) in &mut findings {
        if found.doubt.is_some() {
            found.analysis.clear();
            continue;
        }
        let (recent, old) = (&call.bifrost.linted, subject.old_texts.get(file));
        let earlier = linter.zip(old).and_then(|(linter, old)| recent.found_in(linter, file, old));
        if let Some((linter, text)) = linter.zip(subject.texts.get(file)) {
            recent.note(linter, file, text, Found { problems: prints(&found.analysis), as_of });
        }
        match earlier {
            _ if found.analysis.is_empty() || old.is_none() => {}
            Some(earlier) if has_only_changed(&watcher, earlier.as_of, &subject.files).await => {
                found.analysis = added(&found.analysis, &earlier.problems);
            }
            _ => troubled.push(file.clone()),
        }
    }
    if troubled.is_empty() {
        return Ok(findings);
    }
    for (file, old) in problems(call, site, &subject.old_texts, &troubled).await?.0 {
        let Some(found) = findings.get_mut(&file) else { continue };
        found.analysis = added(&found.analysis, &prints(&old.analysis));
        found.analysis.retain(|_| old.doubt.is_none());
        found.doubt = old.doubt;
    }
    Ok(findings)
}

/// Whether no file but `files` has changed `since`.
async fn has_only_changed(watcher: &Watcher, since: Generation, files: &[PathBuf]) -> bool {
    let is_own = |change: &Change| files.contains(&change.path) || is_staged(&change.path);
    matches!(watcher.changes_since(since).await.1, Changes::Known(all) if all.iter().all(is_own))
}

fn added(found: &[Problem], old: &[Fingerprint]) -> Vec<Problem> {
    let marked = found.iter().zip(unmatched(&prints(found), old));
    marked.filter(|(_, is_new)| *is_new).map(|(problem, _)| problem.clone()).collect()
}

fn prints(problems: &[Problem]) -> Vec<Fingerprint> {
    problems.iter().map(Problem::fingerprint).collect()
}

/// Also gives the id of the process that found them.
async fn problems(
    call: &Call,
    site: &Site,
    texts: &Substitutes,
    files: &[PathBuf],
) -> Result<(Findings, Option<u32>)> {
    let given = files.iter().filter_map(|file| Some((file.clone(), texts.get(file)?.clone())));
    let access = Access { substitutes: given.collect(), ..Access::default() };
    let question = Question { call, site, operation: "lint", access };
    let asked = question.ask(|session| async move {
        Ok((session.view.diagnostics(files).await?, session.view.backend().pid()))
    });
    asked.await
}
