//! Works through a ledger in the background, until nothing is pending.

use std::{path::Path, sync::Arc, time::Duration};

use bifrost_actors::{
    backend::Source,
    memory::{Ledger, Place, Presence, Task, Texts},
    problem::Problem,
    text::Text,
};

use super::{
    baseline,
    job::{Job, Subject},
    judge, reach,
    sources::{self, Roots},
};
use crate::{Call, Result, call::blocking, servers::Family, workspace::settings};

/// The longest that one task may take, which includes a server's indexing and a first build.
const TASK_TIME: Duration = Duration::from_secs(15 * 60);
const MAX_FILES_AT_ONCE: usize = 32;
/// With nobody waiting, work stops after this many tasks in a row that changes made worthless.
const MAX_RESTARTS: usize = 16;

/// What a task found. It is entered only if no file has changed meanwhile.
pub type Outcome = Box<dyn FnOnce(&mut Ledger) + Send>;

pub async fn work(job: Job, presence: Presence) {
    // It ends early only if the ledger or the supervisor is gone.
    _ = work_through(&job, presence).await;
}

async fn work_through(job: &Job, mut presence: Presence) -> Result<()> {
    let (mut done, mut restarts) = (None::<(u64, Outcome)>, 0);
    loop {
        job.activity.written().await;
        let mut failure = job.sync(None).await.err().map(|error| error.to_string());
        if restarts > MAX_RESTARTS && !job.activity.is_attended() {
            failure = Some("the files keep changing".into());
        }
        let finished = done.take();
        let next = job.with(move |ledger| {
            let revision = ledger.activity.revision();
            let finished = finished.filter(|(at, _)| *at == revision && failure.is_none());
            let has_advanced = finished.map(|(_, enter)| enter(ledger)).is_some();
            if let Some(failure) = failure {
                ledger.stall_all(None, &failure);
                return None;
            }
            let task = match ledger.activity.is_being_written() {
                true => None,
                // The right to work ends here, so no change can come after the last look.
                false => Some(ledger.next(MAX_FILES_AT_ONCE)?),
            };
            Some((presence, ledger.activity.revision(), has_advanced, task))
        });
        let Some((kept, revision, has_advanced, task)) = next.await? else { return Ok(()) };
        (presence, restarts) = (kept, if has_advanced { 0 } else { restarts + 1 });
        let Some(task) = task else { continue };
        tokio::select! {
            biased;
            () = job.activity.outdated(revision) => {}
            outcome = carry_out(job, task) => done = Some((revision, outcome)),
        }
    }
}

async fn carry_out(job: &Job, task: Task) -> Outcome {
    let call = &Call { interruption: Arc::default(), ..job.call.clone() }.with_timeout(TASK_TIME);
    if !call.starts_servers && !matches!(task, Task::Read(_)) {
        let failure = format!("no {} server is running; check: full starts it", job.family.name);
        return Box::new(move |ledger| ledger.stall_all(None, &failure));
    }
    let (root, outcome) = match task {
        Task::Read(last) => (None, read(job, last).await),
        Task::Reach(old, new) => (None, follow(job, call, old, new).await),
        Task::Check(root, files) => {
            (Some(root.clone()), judge::check(job, call, root, files).await)
        }
        Task::Compare(root, files) => {
            (Some(root.clone()), baseline::find(job, call, root, files).await)
        }
        Task::Survey(places) => (None, judge::survey(call, places).await),
    };
    outcome.unwrap_or_else(|error| {
        Box::new(move |ledger| ledger.stall_all(root.as_deref(), &error.to_string()))
    })
}

async fn follow(job: &Job, call: &Call, old: Texts, new: Texts) -> Result<Outcome> {
    let reach = reach::follow(job, call, old, new).await?;
    Ok(Box::new(|ledger| reach.enter_in(ledger)))
}

/// Reads the changed files, whose texts were `last`.
pub async fn read(job: &Job, last: Texts) -> Result<Outcome> {
    let job = job.clone();
    blocking(move || {
        let (family, roots) = (&job.family, Roots::new(&job.call, &job.family));
        let entries = last.into_iter().map(|(file, last)| -> Outcome {
            let text = match &job.subject {
                Subject::DryRun(texts) => Ok(texts.get(&file).cloned().flatten()),
                _ if !file.is_file() => Ok(None),
                _ => Source::read(&file).map(|source| Some(source.text)),
            };
            let unchecked = match &text {
                Err(error) => Some(format!("cannot be read: {error}")),
                Ok(Some(_)) if family.embeds(&file) && !family.handles(&file) => {
                    Some("no language server checks this kind of file".into())
                }
                Ok(_) if family.is_build_script(&file) => {
                    Some("no language server reads a build script".into())
                }
                Ok(_) => None,
            };
            let text = text.unwrap_or_else(|_| last.clone());
            let error = |text: &Option<Arc<Text>>| syntax_error(family, &file, text.clone()?);
            let (now, was_parsed) = (error(&text), error(&last).is_none());
            let root = roots.of(&file).filter(|_| family.handles(&file));
            let needs_copy = (text.is_none() || !sources::is_code(family, &file))
                && !family.is_build_script(&file);
            Box::new(move |ledger| {
                match now {
                    Some(error) if was_parsed => {
                        _ = ledger.syntax_errors.insert(file.clone(), error)
                    }
                    Some(_) => {}
                    None => _ = ledger.syntax_errors.remove(&file),
                }
                ledger.read(file.clone(), text, root);
                ledger.needs_copy |= needs_copy && ledger.before.contains_key(&file);
                if let Some(reason) = unchecked {
                    ledger.skip(reason, Place { file, line: None });
                }
            })
        });
        let entries = Vec::from_iter(entries);
        // An edit that takes back another is checked all the same, to tell what it fixed.
        let is_cumulative = matches!(job.subject, Subject::Since(_));
        Box::new(move |ledger: &mut Ledger| {
            entries.into_iter().for_each(|enter| enter(ledger));
            if is_cumulative {
                ledger.settle_if_unchanged();
            }
        }) as Outcome
    })
    .await
}

/// Where `text` stops parsing. This blocks.
fn syntax_error(family: &Family, file: &Path, text: Arc<Text>) -> Option<Problem> {
    if family.importers_of(file).is_some() {
        return Some(Problem::of_syntax(&text, settings::error_in_json(text.as_str())?));
    }
    let document = family.handles(file).then(|| sources::parse(family, file, text))?;
    let facts = &document.facts;
    // A parser that is missing, or that gave up at a limit, has found no error.
    let is_untried =
        facts.identifiers.is_empty() && facts.unparsed.contains(&(0..document.source().len()));
    let first = facts.unparsed.first().filter(|_| !is_untried).map(|span| span.start);
    let offset = facts.fatal_error.or(first).filter(|_| document.language.has_strict_parser())?;
    Some(Problem::of_syntax(&document.text, offset))
}
