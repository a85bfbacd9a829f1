//! typescript-language-server, a wrapper around TypeScript's tsserver.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use async_trait::async_trait;
use lsp_types::SymbolKind;
use serde_json::{Value, json};

use super::{
    Blindspots, Dialect, Faults, Habits, Reach, check_each, log_line,
    tsc::{has_error, is_tsconfig},
};
use crate::{
    backend::{Backend, Batch, Error, Launch, Signals, View, lock},
    problem::{FileFindings, Findings},
    protocol::{items, json::Answer, uri},
    text::LineEnds,
    watcher::{Change, ChangeKind},
};

const EXECUTE: &str = "workspace/executeCommand";
/// The code with which Bifrost's plugin for Svelte says why it cannot check a file.
const UNCHECKED: &str = "unchecked";
const PASS_ON: &str = "typescript.tsserverRequest";
/// The request of Bifrost's own plugin.
const RESOLVE_AGAIN: &str = "bifrost:resolveAgain";
const LOST_WORKER: &str = "lost its tsserver";

#[derive(Default)]
pub struct Tsserver {
    last_project: Mutex<Option<Project>>,
}

/// The files of the project that holds `origin`, as of `epoch`.
struct Project {
    origin: PathBuf,
    epoch: u64,
    files: Arc<HashSet<PathBuf>>,
}

#[async_trait]
impl Dialect for Tsserver {
    fn habits(&self) -> Habits {
        // Each opened file makes tsserver update its project.
        Habits {
            line_ends: LineEnds::Separators,
            forgets_late: true,
            loads_projects_on_open: true,
            checks_at_once: 4,
            // typescript-language-server 5 puts one of these on every fix.
            idle_commands: &[
                "_typescript.applyCodeActionCommand",
                "_typescript.applyFixAllCodeAction",
            ],
            open_limit: 200,
            catch_up_limit: 600,
            ..Habits::CAUTIOUS
        }
    }

    fn blindspots(&self, _: &Launch) -> Blindspots {
        Blindspots { calls: true, ..Blindspots::default() }
    }

    /// Pushed diagnostics come late and not at all for a clean file. Declining them also stops
    /// the wrapper from rechecking every open file after each change.
    fn adjust_capabilities(&self, capabilities: &mut Value) {
        if let Some(document) = capabilities["textDocument"].as_object_mut() {
            document.remove("publishDiagnostics");
        }
    }

    fn observe(&self, method: &str, params: &Value, signals: &mut Signals) {
        if let ("$/typescriptVersion", Some(version)) = (method, params["version"].as_str()) {
            signals.version = Some(format!("typescript-{version}"));
        }
    }

    /// Without its worker the wrapper lives on, and answers everything with nothing.
    fn crash_sign(&self, method: &str, params: &Value) -> Option<&'static str> {
        log_line(method, params)
            .filter(|line| line.contains("[tsserver] Exited"))
            .map(|_| LOST_WORKER)
    }

    /// Goes through to the worker, which may be frozen under a lively wrapper.
    fn probe(&self) -> (&'static str, Value) {
        (EXECUTE, command("status", json!({})))
    }

    /// tsserver 5.9 may never look again for a module that it once failed to find.
    async fn settle(&self, backend: &Backend, batch: &Batch) -> Result<(), Error> {
        let is_new_module = |Change { path, kind, .. }: &Change| {
            *kind == ChangeKind::Created
                && (backend.launch().language_of(path).is_some()
                    || path.extension().is_some_and(|extension| extension == "json"))
        };
        if !batch.on_disk.iter().any(is_new_module) && !batch.has_unsaved_file {
            return Ok(());
        }
        match backend.exchange(EXECUTE, command(RESOLVE_AGAIN, json!({}))).await {
            Err(Error::Rejected { .. }) => {
                // Before version 5.6 this has no response. Later requests wait for it all the same.
                let arguments = json!(["reloadProjects", {}, { "expectsResult": false }]);
                let reload = json!({ "command": PASS_ON, "arguments": arguments });
                match backend.exchange(EXECUTE, reload).await {
                    Err(Error::Rejected { .. }) => Ok(()),
                    reloaded => reloaded.map(drop),
                }
            }
            resolved => resolved.map(drop),
        }
    }

    async fn confirms_empty(&self, backend: &Backend) -> Result<bool, Error> {
        let (method, params) = self.probe();
        body(backend, backend.exchange(method, params).await?).await.map(|_| true)
    }

    async fn diagnose(&self, view: &View, files: &[PathBuf]) -> Result<Findings, Error> {
        check_each(files, |file| diagnose_file(view, file)).await
    }

    async fn configuration_faults(
        &self,
        view: &View,
        files: &[PathBuf],
        changed: &[PathBuf],
    ) -> Result<Faults, Error> {
        let (mut faults, mut seen) = (Vec::new(), HashSet::new());
        let Some(base) = changed.iter().find(|file| is_tsconfig(file)) else { return Ok(faults) };
        for file in files {
            let project = project_of(view, file).await?;
            let Some(project) = project.filter(|it| seen.insert(it.clone())) else { continue };
            let own = json!({ "projectFileName": project });
            let mut found = ask(view, "compilerOptionsDiagnostics-full", own).await?;
            if items(&found).is_empty() {
                let own = json!({ "file": project, "projectFileName": project });
                found = ask(view, "semanticDiagnosticsSync", own).await?;
            }
            let first = items(&found).iter().find(|found| found["category"] == "error");
            let text = first.and_then(|it| it["message"].as_str().or(it["text"].as_str()));
            let file = if changed.contains(&project) { project } else { base.clone() };
            faults.extend(text.map(|text| (file, has_error(text))));
        }
        Ok(faults)
    }

    /// typescript-language-server 5 searches only the project of the file that was used last.
    async fn symbols_of_all_projects(
        &self,
        view: &View,
        query: &str,
    ) -> Result<Option<Answer>, Error> {
        let found = ask(view, "navto", json!({ "searchValue": query })).await?;
        let symbols: Value = items(&found).iter().map(to_symbol).collect();
        Ok(Some(serde_json::from_str(&symbols.to_string())?))
    }

    /// tsserver finds the project of any opened file, inside the root or not.
    async fn reach(
        &self,
        view: &View,
        origin: &Path,
        mut files: Vec<PathBuf>,
    ) -> Result<Reach, Error> {
        let project = self.project_files(view, origin).await?;
        files.retain(|file| !project.contains(file));
        Ok(Reach { if_opened: files, beyond: Vec::new() })
    }
}

impl Tsserver {
    async fn project_files(
        &self,
        view: &View,
        origin: &Path,
    ) -> Result<Arc<HashSet<PathBuf>>, Error> {
        let is_current =
            |project: &&Project| project.origin == origin && project.epoch == view.epoch();
        if let Some(project) = lock(&self.last_project).as_ref().filter(is_current) {
            return Ok(project.files.clone());
        }
        let info = ask(
            view,
            "projectInfo",
            json!({ "file": uri::from_path(origin), "needFileNameList": true }),
        )
        .await?;
        let files: Arc<HashSet<_>> = Arc::new(
            items(&info["fileNames"]).iter().filter_map(Value::as_str).map(PathBuf::from).collect(),
        );
        *lock(&self.last_project) =
            Some(Project { origin: origin.to_owned(), epoch: view.epoch(), files: files.clone() });
        Ok(files)
    }
}

async fn diagnose_file(view: &View, file: &Path) -> Result<FileFindings, Error> {
    let arguments = json!({ "file": uri::from_path(file) });
    let (syntax, semantics) = tokio::try_join!(
        ask(view, "syntacticDiagnosticsSync", arguments.clone()),
        ask(view, "semanticDiagnosticsSync", arguments)
    )?;
    let found = items(&syntax).iter().chain(items(&semantics));
    if let Some(doubt) = found.clone().find(|found| found["code"] == UNCHECKED) {
        return Ok(FileFindings::doubted(doubt["text"].as_str().unwrap_or_default()));
    }
    let found = view.findings(file, &found.map(to_diagnostic).collect())?;
    let is_stray = !found.analysis.is_empty() && project_of(view, file).await?.is_none();
    Ok(FileFindings { is_stray, ..found })
}

/// The configuration that the open `file` is checked with.
async fn project_of(view: &View, file: &Path) -> Result<Option<PathBuf>, Error> {
    let arguments = json!({ "file": uri::from_path(file), "needFileNameList": false });
    let info = ask(view, "projectInfo", arguments).await?;
    // A project that tsserver has made up has a name such as `inferredProject1*`.
    Ok(info["configFileName"].as_str().filter(|name| name.ends_with(".json")).map(PathBuf::from))
}

fn range_of(found: &Value) -> Value {
    let from_zero = |number: &Value| number.as_u64().unwrap_or(1).saturating_sub(1);
    let position = |at: &Value| json!({ "line": from_zero(&at["line"]), "character": from_zero(&at["offset"]) });
    json!({ "start": position(&found["start"]), "end": position(&found["end"]) })
}

fn to_symbol(found: &Value) -> Value {
    let kind = match found["kind"].as_str().unwrap_or_default() {
        "module" => SymbolKind::MODULE,
        "class" | "local class" => SymbolKind::CLASS,
        "method" | "getter" | "setter" => SymbolKind::METHOD,
        "property" => SymbolKind::PROPERTY,
        "constructor" => SymbolKind::CONSTRUCTOR,
        "enum" => SymbolKind::ENUM,
        "interface" => SymbolKind::INTERFACE,
        "function" | "local function" => SymbolKind::FUNCTION,
        "const" | "enum member" => SymbolKind::CONSTANT,
        _ => SymbolKind::VARIABLE,
    };
    let file = uri::from_path(Path::new(found["file"].as_str().unwrap_or_default()));
    json!({ "name": found["name"], "kind": kind, "location": { "uri": file, "range": range_of(found) } })
}

fn to_diagnostic(found: &Value) -> Value {
    let severity = match found["category"].as_str() {
        Some("warning") => 2,
        Some("message") => 3,
        Some("suggestion") => 4,
        _ => 1,
    };
    json!({
        "range": range_of(found),
        "severity": severity,
        "code": found["code"],
        "source": found["source"].as_str().unwrap_or("typescript"),
        "message": found["text"],
    })
}

fn command(name: &str, arguments: Value) -> Value {
    json!({ "command": PASS_ON, "arguments": [name, arguments] })
}

async fn ask(view: &View, name: &str, arguments: Value) -> Result<Value, Error> {
    loop {
        let response = view.request(EXECUTE, command(name, arguments.clone())).await?;
        if response["type"] != "cancelled" {
            return body(view.backend(), response).await;
        }
        // A worker that has died cancels its requests too.
        let probe = view.backend().exchange(EXECUTE, command("status", json!({}))).await?;
        body(view.backend(), probe).await?;
    }
}

async fn body(backend: &Backend, mut response: Value) -> Result<Value, Error> {
    match response.get_mut("body") {
        Some(body) => Ok(body.take()),
        None => Err(backend.condemn(LOST_WORKER).await),
    }
}
