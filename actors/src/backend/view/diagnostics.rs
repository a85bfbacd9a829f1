//! The problems that a server finds in the files of a view.

use std::{
    ops::Range,
    path::{Path, PathBuf},
    sync::atomic::Ordering,
};

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Gap, View};
use crate::{
    backend::{Error, documents::Sent},
    dialect::{Faults, Hiding},
    problem::{FileFindings, Findings, Problem},
    protocol::{document, items},
};

impl View {
    /// The problems in `files`, which are opened for it.
    pub async fn diagnostics(&self, files: &[PathBuf]) -> Result<Findings, Error> {
        let mut unreadable = Findings::new();
        for (file, opened) in files.iter().zip(self.open_all(files).await) {
            if let Err(Error::File { source, .. }) = opened {
                unreadable.entry(file.clone()).or_default().doubt =
                    Some(format!("it cannot be checked: {source}"));
            }
        }
        let files: Vec<_> =
            files.iter().filter(|file| !unreadable.contains_key(*file)).cloned().collect();
        let mut findings = self.backend.dialect().diagnose(self, &files).await?;
        if let Some(exclusions) = &self.backend.launch().exclusions {
            // A file with a problem has been checked, whatever the configuration seems to say.
            for (file, found) in findings.iter_mut().filter(|(_, found)| found.analysis.is_empty())
            {
                found.doubt = exclusions.reason_for(file).or(found.doubt.take());
            }
        }
        findings.append(&mut unreadable);
        if let Some(doubt) = self.gaps().iter().find_map(Gap::doubt) {
            findings.values_mut().for_each(|found| _ = found.doubt.get_or_insert(doubt.clone()));
        }
        self.backend.0.has_answered.store(true, Ordering::Relaxed);
        Ok(findings)
    }

    /// The problems that the server itself finds in an open `file`, without waiting for a build.
    pub async fn analysis(&self, file: &Path) -> Result<Vec<Problem>, Error> {
        Ok(self.backend.dialect().analyse(self, file).await?.analysis)
    }

    /// The problems that a build of the project finds in any file, and its doubts about `files`.
    pub async fn build(&self, files: &[PathBuf]) -> Result<Findings, Error> {
        self.backend.dialect().build(self, files).await
    }

    /// The problems that a build finds in a copy of the project at `root`, or why it failed.
    pub async fn build_copy(&self, root: &Path) -> Result<Findings, String> {
        self.backend.dialect().build_copy(self, root).await
    }

    /// Why each of the `changed` configurations that `files` are checked with may be unsound.
    pub async fn configuration_faults(
        &self,
        files: &[PathBuf],
        changed: &[PathBuf],
    ) -> Result<Faults, Error> {
        self.backend.dialect().configuration_faults(self, files, changed).await
    }

    /// What a compile error keeps the server from reporting.
    pub fn hiding(&self) -> Hiding {
        self.backend.dialect().habits().hiding
    }

    /// Whether an import finds a substitute for a file that is not on disk.
    pub fn resolves_unsaved_files(&self) -> bool {
        self.backend.dialect().habits().resolves_unsaved_files
    }

    /// The code in `file` that the server takes to be turned off, if it is one that tells.
    pub async fn inactive(&self, file: &Path) -> Result<Option<Vec<Range<usize>>>, Error> {
        let text = self.open(file)?;
        let span = |range| text.span_of_range(range, self.units());
        let ranges = self.backend.dialect().inactive(self, file).await?;
        Ok(ranges.map(|ranges| ranges.into_iter().map(span).collect()))
    }

    /// The places of the hints that are wanted, among the diagnostics of the open `file`.
    pub(crate) async fn hinted(
        &self,
        file: &Path,
        is_wanted: fn(&Value) -> bool,
    ) -> Result<Vec<lsp_types::Range>, Error> {
        let params = json!({ "textDocument": document(file) });
        let report = self.request("textDocument/diagnostic", params).await?;
        let hints = items(&report["items"]).iter().filter(|hint| is_wanted(hint));
        Ok(hints.filter_map(|hint| lsp_types::Range::deserialize(&hint["range"]).ok()).collect())
    }

    /// Makes sure that the text of `file` has gone to the server since the last change to any file.
    pub(crate) fn refresh(&self, file: &Path, with_save: bool) -> Option<Sent> {
        let mut documents = self.backend.documents();
        if documents.get(file)?.sent.epoch < self.epoch {
            documents.resend(&self.backend, file);
        }
        if with_save {
            documents.save_once(&self.backend, file);
        }
        Some(documents.get(file)?.sent)
    }

    /// Sends the text of `file` again if it last went to the server before `time`.
    pub(crate) fn resend_if_older(&self, file: &Path, time: tokio::time::Instant) {
        let mut documents = self.backend.documents();
        if documents.get(file).is_some_and(|open| open.sent.text_at <= time) {
            documents.resend(&self.backend, file);
        }
    }

    /// Reads protocol diagnostics against the text of `file`.
    pub(crate) fn findings(&self, file: &Path, diagnostics: &Value) -> Result<FileFindings, Error> {
        let (text, units) = (self.open(file)?, self.units());
        let problems = items(diagnostics)
            .iter()
            .filter_map(|diagnostic| Problem::from_diagnostic(diagnostic, &text, units));
        Ok(FileFindings { analysis: problems.collect(), ..FileFindings::default() })
    }
}

impl Gap {
    fn doubt(&self) -> Option<String> {
        match self {
            Self::StillIndexing => Some("the server is still indexing".into()),
            Self::Complaint(complaint) => Some(format!("the server reports: {complaint}")),
            Self::Unwatched(_) | Self::Lagging | Self::Unconfirmed => None,
        }
    }
}
