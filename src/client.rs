//! What the calls of one client share.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    path::{Path, PathBuf},
    sync::{Mutex, OnceLock},
};

use bifrost_actors::{client::ClientId, lock};
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;

use crate::{
    edit::checkout::LastWorktree,
    formatting::lapses::LastNotes,
    session::overlays::{self, Overlays},
};

pub const MAX_OPEN_CALLS: usize = 1024;
const MAX_ORIGINS: usize = 256;

/// The commit at which a client found each checkout, or `None` if a snapshot was taken instead.
type Origins = BTreeMap<PathBuf, Option<String>>;

/// One MCP connection, one command, or the program that embeds the library. Many can share a
/// supervisor, so an actor keeps what it knows of each under its `id`.
pub struct Client {
    pub id: ClientId,
    /// Who it is, in words for the history of edits.
    pub name: OnceLock<String>,
    pub overlays: Overlays,
    pub last_worktree: LastWorktree,
    pub origins: Mutex<Origins>,
    pub last_lapses: LastNotes,
    /// Room for the calls that come by name, as MCP's do.
    pub open_calls: Semaphore,
}

impl Client {
    pub fn new(id: ClientId) -> Self {
        Self {
            id,
            name: OnceLock::new(),
            overlays: Overlays::default(),
            last_worktree: LastWorktree::default(),
            origins: Mutex::default(),
            last_lapses: LastNotes::default(),
            open_calls: Semaphore::new(MAX_OPEN_CALLS),
        }
    }

    pub fn note_origin(&self, checkout: &Path, commit: Option<String>) {
        let mut origins = lock(&self.origins);
        if origins.len() < MAX_ORIGINS {
            origins.entry(checkout.to_owned()).or_insert(commit);
        }
    }

    /// Takes over what has changed in another process's copy of this client.
    pub fn apply(&self, changes: Changes) {
        self.overlays.apply(changes.overlays);
        for (checkout, commit) in changes.origins {
            self.note_origin(checkout.as_ref(), commit);
        }
        if let Some(worktree) = changes.last_worktree {
            *lock(&self.last_worktree.0) = Some(worktree.into());
        }
    }

    /// One run of a command. Only what the actors keep passes from one to the next.
    pub fn command() -> Self {
        Self { name: String::from("the command line").into(), ..Self::new(ClientId::COMMANDS) }
    }
}

impl Default for Client {
    fn default() -> Self {
        Self::new(ClientId::random())
    }
}

/// What another process has been told of a client's state. An MCP client keeps a copy of the state
/// that its host has, and gives that to a successor.
#[derive(Default)]
pub struct Mirror {
    overlays: overlays::Mirror,
    last_worktree: Option<PathBuf>,
    /// How many there were. None is ever changed or removed.
    origins: usize,
}

/// Paths are `OsString`s, which JSON can hold even if they are not Unicode.
#[derive(Serialize, Deserialize)]
pub struct Changes {
    overlays: overlays::Changes,
    last_worktree: Option<OsString>,
    origins: Vec<(OsString, Option<String>)>,
}

impl Mirror {
    /// What has changed in `client` since the last time.
    pub fn catch_up(&mut self, client: &Client) -> Changes {
        let worktree = lock(&client.last_worktree.0).clone();
        let is_new = std::mem::replace(&mut self.last_worktree, worktree.clone()) != worktree;
        let origins = lock(&client.origins);
        let has_more = std::mem::replace(&mut self.origins, origins.len()) < origins.len();
        let origins = origins.iter().filter(|_| has_more);
        Changes {
            origins: origins.map(|(checkout, commit)| (checkout.into(), commit.clone())).collect(),
            overlays: self.overlays.catch_up(&client.overlays),
            last_worktree: worktree.filter(|_| is_new).map(Into::into),
        }
    }
}
