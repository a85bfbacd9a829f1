//! jdtls, Eclipse's server for Java.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};

use async_trait::async_trait;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{Dialect, Habits, log_line};
use crate::{
    backend::{Backend, Batch, Error, Signals, View, lock},
    problem::{FileFindings, Findings},
    protocol::{document, items, uri},
};

const EXECUTE: &str = "workspace/executeCommand";
/// The codes with which it says that a file belongs to no project, or is not on its class path.
const OUTSIDE_PROJECT: [&str; 2] = ["16", "32"];
/// It publishes the errors of a build file only after it has said that it is ready.
const CAUSE_GRACE: Duration = Duration::from_secs(10);
const MAX_CAUSE_BYTES: usize = 400;
const MAX_CAUSES: usize = 16;

#[derive(Default)]
pub struct Jdtls {
    load: Mutex<Load>,
    entered: Mutex<Entered>,
}

/// What the latest change showed as it entered the model, which saves a check of its own.
#[derive(Default)]
struct Entered {
    batches: u64,
    /// If it was to one file: that, with its diagnostics.
    found: Option<(PathBuf, Arc<Value>)>,
}

/// What is known of why the project did not load.
#[derive(Default)]
struct Load {
    has_failed: bool,
    logged: Option<String>,
    /// The first error in each build file.
    causes: BTreeMap<PathBuf, String>,
}

#[async_trait]
impl Dialect for Jdtls {
    fn habits(&self) -> Habits {
        // It takes in file events on a thread of its own, and gives no sign when it is done.
        Habits {
            forgets_late: true,
            checks_at_once: 4,
            lists_library_symbols: true,
            open_limit: 200,
            catch_up_limit: 150,
            ..Habits::CAUTIOUS
        }
    }

    fn version_in(&self, given: String) -> String {
        given.trim_end_matches("-SNAPSHOT").into()
    }

    fn observe(&self, method: &str, params: &Value, signals: &mut Signals) {
        let mut load = lock(&self.load);
        match (method, params["type"].as_str()) {
            ("language/status", Some("ServiceReady")) => signals.loaded_at = Some(Instant::now()),
            ("language/status", Some("Error")) => load.has_failed = true,
            ("language/status", Some("ProjectStatus")) => {
                load.has_failed = params["message"] != "OK"
            }
            ("textDocument/publishDiagnostics", _) => load.note_published(params),
            _ => match log_line(method, params) {
                Some(line) if line.contains("Failed to import projects") => {
                    let cause = line.split_once("Exception: ").map_or(line, |(_, cause)| cause);
                    load.logged.get_or_insert_with(|| brief(cause));
                }
                _ => return,
            },
        }
        signals.complaint = load.complaint();
    }

    /// Searches wait for the index by themselves.
    fn ready_at(&self, signals: &Signals) -> Option<Instant> {
        let load = lock(&self.load);
        let awaits_cause = load.has_failed && load.causes.is_empty() && load.logged.is_none();
        signals.loaded_at.map(|at| if awaits_cause { at + CAUSE_GRACE } else { at })
    }

    /// A changed text enters its model in a delayed job, which the next change can cancel for good
    /// (1.57). A check of that very file enters it at once.
    async fn settle(&self, backend: &Backend, batch: &Batch) -> Result<(), Error> {
        let number = {
            let mut entered = lock(&self.entered);
            *entered = Entered { batches: entered.batches + 1, found: None };
            entered.batches
        };
        backend.wait_for(|signals| signals.loaded_at).await?;
        let asked_at = Instant::now();
        for file in batch.edited.iter().filter(|file| backend.version_of(file).is_some()) {
            answered(backend.exchange(EXECUTE, refresh(file)).await)?;
        }
        match &batch.edited[..] {
            [] => Ok(()),
            [file] if !batch.is_structural && backend.version_of(file).is_some() => {
                let (published, mut entered) =
                    (published_since(backend, file, asked_at), lock(&self.entered));
                if entered.batches == number {
                    entered.found = published.map(|published| (file.clone(), published));
                }
                Ok(())
            }
            [.., last] => wait_for_model(backend, last).await,
        }
    }

    async fn diagnose(&self, view: &View, files: &[PathBuf]) -> Result<Findings, Error> {
        let entered =
            lock(&self.entered).found.take_if(|(file, _)| files == std::slice::from_ref(file));
        if let Some((file, published)) = entered {
            let findings = findings_of(view, &file, &published)?;
            return Ok([(file, findings)].into());
        }
        self.absorb(view, files).await?;
        let mut findings = Findings::new();
        for file in files {
            findings.insert(file.clone(), refreshed(view, file).await?);
        }
        Ok(findings)
    }

    async fn absorb(&self, view: &View, opened: &[PathBuf]) -> Result<(), Error> {
        match opened.last() {
            Some(file) if view.ready().await? => wait_for_model(view.backend(), file).await,
            _ => Ok(()),
        }
    }
}

impl Load {
    fn note_published(&mut self, params: &Value) {
        let Some(file) = params["uri"].as_str().and_then(uri::to_path) else { return };
        let is_build_file = [".xml", ".gradle", ".kts"].iter().any(|ending| {
            file.file_name().is_some_and(|name| name.to_string_lossy().ends_with(ending))
        });
        let error = items(&params["diagnostics"]).iter().find(|found| found["severity"] == 1);
        match error.and_then(|error| error["message"].as_str()) {
            Some(message) if is_build_file && self.causes.len() < MAX_CAUSES => {
                self.causes.insert(file, brief(message));
            }
            Some(_) => {}
            None => _ = self.causes.remove(&file),
        }
    }

    fn complaint(&self) -> Option<String> {
        let in_file = self.causes.first_key_value();
        let in_file = in_file.map(|(file, cause)| format!("{}: {cause}", file.display()));
        let unknown = || self.has_failed.then(|| "see whether it builds".to_owned());
        let cause = in_file.or(self.logged.clone()).or_else(unknown)?;
        Some(format!("the project did not load cleanly: {cause}"))
    }
}

/// A message on one line, without its stack trace.
fn brief(message: &str) -> String {
    let lines = message.lines().map(str::trim).take_while(|line| !line.starts_with("at "));
    let line = Vec::from_iter(lines).join(" ");
    line[..line.floor_char_boundary(MAX_CAUSE_BYTES)].trim_end().into()
}

/// An outline waits for the delayed jobs, which a check or a search does not.
async fn wait_for_model(backend: &Backend, file: &Path) -> Result<(), Error> {
    let params = json!({ "textDocument": document(file) });
    answered(backend.exchange("textDocument/documentSymbol", params).await)
}

fn answered(answer: Result<Value, Error>) -> Result<(), Error> {
    match answer {
        Ok(_) | Err(Error::Rejected { .. }) => Ok(()),
        Err(error) => Err(error),
    }
}

/// It has no pull, and publishes late and with no version. This command publishes before it replies.
fn refresh(file: &Path) -> Value {
    let is_syntax_only = false;
    let arguments = json!([uri::from_path(file), "thisFile", is_syntax_only]);
    json!({ "command": "java.project.refreshDiagnostics", "arguments": arguments })
}

async fn refreshed(view: &View, file: &Path) -> Result<FileFindings, Error> {
    let asked_at = Instant::now();
    view.request(EXECUTE, refresh(file)).await?;
    match published_since(view.backend(), file, asked_at) {
        Some(published) => findings_of(view, file, &published),
        None => Ok(FileFindings::doubted("the server has not loaded it")),
    }
}

fn published_since(backend: &Backend, file: &Path, time: Instant) -> Option<Arc<Value>> {
    let signals = backend.signals();
    Some(signals.published.get(file).filter(|it| it.at >= time)?.diagnostics.clone())
}

fn findings_of(view: &View, file: &Path, published: &Value) -> Result<FileFindings, Error> {
    let mut findings = view.findings(file, published)?;
    let outside = findings.analysis.extract_if(.., |problem| {
        problem.code.as_deref().is_some_and(|code| OUTSIDE_PROJECT.contains(&code))
    });
    if outside.count() > 0 {
        findings.doubt = Some("it is in no source folder of the project's build".into());
    }
    Ok(findings)
}
