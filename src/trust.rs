//! Which roots may have their code run by a language server.

use std::{
    collections::BTreeSet,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use bifrost_actors::{private, text};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Call, Error, Result, paths};

const FORMAT_VERSION: u64 = 1;

/// Whether a root is trusted, and why.
#[derive(Clone, Debug, Serialize)]
pub struct Trust {
    pub trusted: bool,
    pub reason: String,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u64,
    folders: BTreeSet<PathBuf>,
}

pub fn judge(call: &Call, root: &Path) -> Result<Trust> {
    let trusted = |reason: String| Ok(Trust { trusted: true, reason });
    let repository = paths::project_repository(&call.dir);
    if paths::can_be_a_project(&call.dir) && root.starts_with(repository.unwrap_or(&call.dir)) {
        return trusted("it is in the launch directory or its repository".into());
    }
    if repository.is_some_and(|repository| {
        worktrees(repository).iter().any(|worktree| root.starts_with(worktree))
    }) {
        return trusted("it is in a worktree of the launch directory's repository".into());
    }
    if let Some(folder) = call.trusted.iter().find(|folder| root.starts_with(folder)) {
        return trusted(format!("--trust {}", folder.display()));
    }
    let why_not = match root.starts_with(&call.dir) {
        true => "a home, root or shared folder is not trusted for being the launch directory",
        false => "it is outside the launch directory and the trust list",
    };
    match list(&call.bifrost.home)?.iter().find(|folder| root.starts_with(folder)) {
        Some(folder) => trusted(format!("{} is on the trust list", folder.display())),
        None => Ok(Trust {
            trusted: false,
            reason: format!("{why_not}; to trust it, run `{}`", command(root)),
        }),
    }
}

/// The command that trusts `root`.
pub fn command(root: &Path) -> String {
    format!("bifrost trust {}", paths::quoted(root))
}

/// The remembered folders.
pub fn list(home: &Path) -> Result<BTreeSet<PathBuf>> {
    let file = home.join("trust.json");
    let bytes = match fs::read(&file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(BTreeSet::new()),
        read => read.map_err(|error| Error::io(&file, &error))?,
    };
    let refuse = |reason: String| {
        Error::Failed(format!("The trust list {} cannot be used: {reason}.", file.display()))
    };
    let damaged = |error| refuse(format!("{error}. Correct or delete it"));
    let written: Value = serde_json::from_str(&text::decode(&bytes)).map_err(damaged)?;
    // A later format may have any shape.
    if written["version"].as_u64() > Some(FORMAT_VERSION) {
        return Err(refuse("a later Bifrost wrote it. Upgrade to use it".into()));
    }
    let mut folders = Stored::deserialize(written).map_err(damaged)?.folders;
    // Every path starts with the empty one.
    folders.retain(|folder| folder.is_absolute());
    Ok(folders)
}

/// Changes the remembered folders, safely against another process that does the same.
pub fn update<T>(home: &Path, change: impl FnOnce(&mut BTreeSet<PathBuf>) -> T) -> Result<T> {
    let in_home = |error: io::Error| Error::io(home, &error);
    private::create_folder(home).map_err(in_home)?;
    let lock = fs::File::create(home.join("trust.lock")).map_err(in_home)?;
    lock.lock().map_err(in_home)?;

    let mut folders = list(home)?;
    let outcome = change(&mut folders);
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(home)?;
        file.write_all(&serde_json::to_vec_pretty(&Stored { version: FORMAT_VERSION, folders })?)?;
        file.as_file().sync_all()?;
        file.persist(home.join("trust.json"))?;
        Ok(outcome)
    };
    write().map_err(in_home)
}

/// The checkouts of a repository, by its own records. A folder's claim to be one proves nothing.
fn worktrees(repository: &Path) -> Vec<PathBuf> {
    let common = paths::git_folder(repository);
    let records = fs::read_dir(common.join("worktrees"))
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    // Git keeps the record of a deleted worktree, and something else may lie in its place by now.
    let linked = records.filter_map(|record| {
        let entry = paths::follow_git_link(&record.join("gitdir"))?;
        (paths::follow_git_link(&entry)? == dunce::canonicalize(record).ok()?).then_some(entry)
    });
    let git_entries = linked.chain(common.ends_with(".git").then(|| common.clone()));
    git_entries
        .filter_map(|entry| Some(entry.parent()?.to_owned()))
        .filter(|folder| paths::can_be_a_project(folder))
        .collect()
}
