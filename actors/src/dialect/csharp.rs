//! csharp-ls, whose handlers wait for the solution to load.

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use serde_json::json;

use super::{Dialect, Habits, for_each_file, pull};
use crate::{
    backend::{Error, View},
    problem::{FileFindings, Findings},
    protocol::{document, items},
};

pub struct CsharpLs;

#[async_trait]
impl Dialect for CsharpLs {
    /// It reloads a changed project only five seconds later, and answers from the old one until then.
    fn habits(&self) -> Habits {
        Habits { forgets_late: true, ..Habits::CAUTIOUS }
    }

    async fn diagnose(&self, view: &View, files: &[PathBuf]) -> Result<Findings, Error> {
        for_each_file(files, |file| diagnose_file(view, file)).await
    }
}

/// A file that is in no project gets the same empty report as a clean one, but has no symbols.
async fn diagnose_file(view: &View, file: &Path) -> Result<FileFindings, Error> {
    let mut findings = pull(view, file).await?;
    if findings.analysis.is_empty() {
        let symbols = view
            .request("textDocument/documentSymbol", json!({ "textDocument": document(file) }))
            .await?;
        if items(&symbols).is_empty() {
            findings.doubt =
                Some("the server finds no symbols in it, so it may be in no project".into());
        }
    }
    Ok(findings)
}
