//! clangd.

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use lsp_types::{Position, Range};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{Blindspots, Dialect, Habits, Hiding, check_each};
use crate::{
    backend::{Backend, Batch, Error, Launch, Signals, View},
    problem::{FileFindings, Findings},
    protocol::{document, items, uri},
};

pub struct Clangd;

#[async_trait]
impl Dialect for Clangd {
    fn habits(&self) -> Habits {
        // Each open file holds a parse of everything that it includes.
        Habits {
            replaces_lone_returns: true,
            forgets_late: true,
            remembers_closed: true,
            keeps_imports_parsed: true,
            hiding: Hiding::Warnings,
            resolves_unsaved_files: true,
            open_limit: 48,
            catch_up_limit: 24,
            ..Habits::CAUTIOUS
        }
    }

    fn blindspots(&self, _: &Launch) -> Blindspots {
        Blindspots { broken_code: true, ..Blindspots::default() }
    }

    /// Without this it pastes every note into its error, and also gives each as a problem.
    fn adjust_capabilities(&self, capabilities: &mut Value) {
        capabilities["textDocument"]["publishDiagnostics"]["relatedInformation"] = true.into();
    }

    /// Without this it publishes only after a delay.
    fn adjust_change(&self, params: &mut Value) {
        params["wantDiagnostics"] = true.into();
    }

    /// By its first publication it has found the compilation database, and begun to index it.
    fn ready_at(&self, signals: &Signals) -> Option<Instant> {
        signals.idle_since_published()
    }

    /// A changed file is in the index once it has been parsed.
    async fn settle(&self, backend: &Backend, batch: &Batch) -> Result<(), Error> {
        for file in &batch.edited {
            let Some(version) = backend.version_of(file) else { continue };
            let published_at = |signals: &Signals| Some(signals.published.get(file)?.at);
            loop {
                let last = published_at(&backend.signals());
                let is_parsed = backend.signals().published_from(file, version).is_some();
                // A file that is closed meanwhile gets one more publication, with no version.
                if is_parsed || backend.version_of(file).is_none() {
                    break;
                }
                backend.wait_for(|signals| (published_at(signals) != last).then_some(())).await?;
            }
        }
        Ok(())
    }

    async fn diagnose(&self, view: &View, files: &[PathBuf]) -> Result<Findings, Error> {
        check_each(files, |file| published(view, file)).await
    }

    /// clangd 22 gives each such line a token of the type `comment`, which it uses for nothing else.
    async fn inactive(&self, view: &View, file: &Path) -> Result<Option<Vec<Range>>, Error> {
        let comment = {
            let capabilities = &view.backend().signals().capabilities;
            let types = items(&capabilities["semanticTokensProvider"]["legend"]["tokenTypes"]);
            types.iter().position(|name| name == "comment")
        };
        let Some(comment) = comment else { return Ok(None) };
        published(view, file).await?;
        let params = json!({ "textDocument": document(file) });
        let tokens = view.request("textDocument/semanticTokens/full", params).await?;
        let (mut line, mut ranges) = (0_u32, Vec::new());
        for [step, _, _, kind, _] in items(&tokens["data"]).as_chunks().0 {
            line = line.saturating_add(step.as_u64().unwrap_or(0) as u32);
            let whole =
                Range::new(Position::new(line, 0), Position::new(line.saturating_add(1), 0));
            ranges.extend((*kind == comment).then_some(whole));
        }
        Ok(Some(ranges))
    }

    async fn absorb(&self, view: &View, opened: &[PathBuf]) -> Result<(), Error> {
        self.diagnose(view, opened).await.map(drop)
    }
}

/// What it publishes for the current text of `file` and of the headers that it includes.
async fn published(view: &View, file: &Path) -> Result<FileFindings, Error> {
    let version = view.refresh(file, false).map_or(0, |sent| sent.version);
    let current = |signals: &Signals| signals.published_from(file, version);
    match view.patiently(view.backend().wait_for(current)).await.transpose()? {
        Some(diagnostics) => {
            let is_cut = items(&diagnostics).iter().any(|it| it["code"] == "fatal_too_many_errors");
            let doubt = is_cut.then(|| "the compiler stopped at its limit of errors".into());
            let diagnostics = items(&diagnostics).iter().map(with_origin).collect();
            Ok(FileFindings { doubt, ..view.findings(file, &diagnostics)? })
        }
        None => Ok(FileFindings::doubted("the server has not finished parsing it")),
    }
}

/// An error in a header stands at the line that leads to it. This adds where it really is.
fn with_origin(diagnostic: &Value) -> Value {
    let mut notes = items(&diagnostic["relatedInformation"]).iter();
    let origin = notes.find(|note| note["message"] == "Error occurred here").and_then(|note| {
        let (place, message) = (&note["location"], diagnostic["message"].as_str()?);
        let (file, line) =
            (uri::to_path(place["uri"].as_str()?)?, place["range"]["start"]["line"].as_u64()?);
        Some(format!("{message} ({}:{})", file.file_name()?.display(), line.saturating_add(1)))
    });
    let mut diagnostic = diagnostic.clone();
    origin.into_iter().for_each(|message| diagnostic["message"] = message.into());
    diagnostic
}
