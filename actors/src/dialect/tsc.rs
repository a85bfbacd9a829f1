//! tsc 7, which holds each request until its answer is complete.

use std::{
    io,
    path::{Path, PathBuf},
};

use async_trait::async_trait;
use serde_json::json;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    sync::Mutex,
};

use super::{Blocking, Dialect, Faults, Habits, check_each, pull};
use crate::{
    backend::{Error, Launch, View},
    platform::ProcessTree,
    problem::{FileFindings, Findings},
    protocol::document,
};

/// A configuration that others extend need not have sources of its own.
const NO_SOURCES: [&str; 2] = ["TS18002", "TS18003"];

#[derive(Default)]
pub struct Tsc {
    /// The faults as of an epoch, as a check asks with each batch of files.
    known: Mutex<Option<(u64, Faults)>>,
}

#[async_trait]
impl Dialect for Tsc {
    fn habits(&self) -> Habits {
        Blocking.habits()
    }

    async fn diagnose(&self, view: &View, files: &[PathBuf]) -> Result<Findings, Error> {
        let check = |file| async move {
            let found = pull(view, file).await?;
            let is_stray = !found.analysis.is_empty() && is_stray(view, file).await?;
            Ok(FileFindings { is_stray, ..found })
        };
        check_each(files, check).await
    }

    /// tsc 7.1 publishes these some time after its answer, and nothing if there are none. Its
    /// command gives them with the list of a project's files.
    async fn configuration_faults(
        &self,
        view: &View,
        _: &[PathBuf],
        changed: &[PathBuf],
    ) -> Result<Faults, Error> {
        let (launch, mut known) = (view.backend().launch(), self.known.lock().await);
        if let Some((_, faults)) = known.as_ref().filter(|(epoch, _)| *epoch == view.epoch()) {
            return Ok(faults.clone());
        }
        let mut faults = Vec::new();
        for file in changed.iter().filter(|file| is_tsconfig(file) && file.is_file()) {
            let fault = match launch.trusted {
                true => first_error(launch, file)
                    .await
                    .unwrap_or_else(|it| Some(it.to_string()))
                    .map(|error| has_error(&error)),
                // A configuration can have the command write files.
                false => Some("tsc 7 checks a configuration only in a trusted root".into()),
            };
            faults.extend(fault.map(|fault| (file.clone(), fault)));
        }
        Ok(known.insert((view.epoch(), faults)).1.clone())
    }
}

async fn is_stray(view: &View, file: &Path) -> Result<bool, Error> {
    match view.request("custom/projectInfo", json!({ "textDocument": document(file) })).await {
        Ok(info) => Ok(info["configFilePath"] == ""),
        // The request is no part of the protocol, so another version may lack it.
        Err(Error::Rejected { .. }) => Ok(false),
        Err(error) => Err(error),
    }
}

pub(super) fn is_tsconfig(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("tsconfig") || name.starts_with("jsconfig")
}

pub(super) fn has_error(message: &str) -> String {
    format!("the configuration has an error: {}", message.lines().next().unwrap_or_default())
}

async fn first_error(launch: &Launch, configuration: &Path) -> io::Result<Option<String>> {
    let mut command = launch.command(&launch.program);
    command.args(launch.args.iter().filter(|it| !["--lsp", "--stdio"].contains(&it.as_str())));
    command.args(["--listFilesOnly", "--pretty", "false", "--project"]).arg(configuration);
    let (_process, pipes) = ProcessTree::spawn(command)?;
    let mut lines = BufReader::new(pipes.stdout).lines();
    while let Some(line) = lines.next_line().await? {
        if let Some((place, error)) = line.split_once("error ")
            && let Some((code, message)) = error.split_once(": ")
            && (place.is_empty() || place.contains(".json("))
            && !NO_SOURCES.contains(&code)
        {
            return Ok(Some(message.to_owned()));
        }
    }
    Ok(None)
}
