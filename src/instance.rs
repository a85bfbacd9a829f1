//! A running Bifrost.

use std::{path::PathBuf, sync::Arc};

use bifrost_actors::supervisor::Supervisor;

use crate::{Call, Error, Result, paths, search};

/// How to start a [`Bifrost`].
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Where relative paths start. By default, the current folder.
    pub launch_dir: Option<PathBuf>,
    /// The private state folder. By default `$BIFROST_HOME`, else `~/.bifrost`.
    pub home: Option<PathBuf>,
    /// Whether only one call will be made, so that nothing is worth preparing for later ones.
    pub one_off: bool,
}

/// A running Bifrost. Clones share its language servers, journal and search index.
#[derive(Clone)]
pub struct Bifrost(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub launch_dir: PathBuf,
    pub home: PathBuf,
    pub one_off: bool,
    pub supervisor: Supervisor,
    pub indexes: search::Indexes,
}

impl Bifrost {
    /// Starts the supervisor on the current Tokio runtime. Language servers start on first use.
    pub async fn start(options: Options) -> Result<Self> {
        let launch_dir = match options.launch_dir {
            Some(folder) => paths::canonical(&folder)?,
            None => std::env::current_dir().map_err(Error::failed)?,
        };
        let home = options.home.map_or_else(paths::default_home, Ok)?;
        let supervisor = Supervisor::start(home.clone()).await?;
        let indexes = search::Indexes::default();
        Ok(Self(Arc::new(Shared {
            launch_dir,
            home,
            one_off: options.one_off,
            supervisor,
            indexes,
        })))
    }

    /// Begins a call. Its deadline runs from now.
    pub fn call(&self) -> Call {
        Call::new(self.clone())
    }

    /// Stops every language server.
    pub async fn shut_down(&self) {
        self.0.supervisor.shut_down().await;
    }
}
