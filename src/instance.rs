//! A running Bifrost.

use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::{Arc, Mutex, atomic::AtomicBool},
};

use bifrost_actors::{lock, supervisor::Supervisor};

use crate::{
    Call, Error, Result,
    check::Graphs,
    client::Client,
    config::{self, Config},
    lint, paths, search,
    servers::Families,
};

/// How to start a [`Bifrost`].
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Where relative paths start, and what is trusted. By default, the current folder.
    pub launch_dir: Option<PathBuf>,
    /// The private state folder. By default `$BIFROST_HOME`, else `~/.bifrost`.
    pub home: Option<PathBuf>,
    /// The configuration file. By default, the first found in the usual places.
    pub config: Option<PathBuf>,
    /// Whether to add the catalog's servers to the built-in ones.
    pub catalog: bool,
    /// Programs to run in place of the servers that would be found, by family.
    pub backends: BTreeMap<String, String>,
    /// Further folders whose code language servers may run.
    pub trust: Vec<PathBuf>,
    /// Whether only one call will be made, so that nothing is worth preparing for later ones.
    pub one_off: bool,
}

/// A running Bifrost. Clones share its language servers, journal and search index.
#[derive(Clone)]
pub struct Bifrost(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub launch_dir: PathBuf,
    pub home: PathBuf,
    pub trusted: Arc<[PathBuf]>,
    pub one_off: bool,
    pub supervisor: Supervisor,
    pub indexes: search::Indexes,
    pub graphs: Graphs,
    pub linted: lint::Recent,
    /// The client whose calls begin in this process.
    pub client: Arc<Client>,
    options: Options,
    families: Mutex<Option<Arc<Families>>>,
    #[cfg_attr(not(feature = "mcp"), allow(dead_code))]
    is_reconfigured: AtomicBool,
}

impl Bifrost {
    /// Starts the supervisor on the current Tokio runtime. Language servers start on first use.
    pub async fn start(options: Options) -> Result<Self> {
        let launch_dir = options.launch_dir.clone().map_or_else(std::env::current_dir, Ok);
        let launch_dir = paths::canonical(&launch_dir.map_err(|error| {
            Error::Failed(format!("The current folder cannot be used: {error}. Change to another."))
        })?)?;
        if !launch_dir.is_dir() {
            return Err(Error::Failed(format!("{} is not a folder.", launch_dir.display())));
        }
        let home = options
            .home
            .clone()
            .map_or_else(paths::default_home, |home| Ok(paths::absolute(&launch_dir, home)))?;
        let trusted = options
            .trust
            .iter()
            .map(|folder| paths::canonical(&paths::absolute(&launch_dir, folder)))
            .collect::<Result<_>>()?;
        Ok(Self(Arc::new(Shared {
            supervisor: Supervisor::start(home.clone()).await?,
            launch_dir,
            home,
            trusted,
            one_off: options.one_off,
            indexes: search::Indexes::default(),
            graphs: Graphs::default(),
            linted: lint::Recent::default(),
            client: Arc::default(),
            options,
            families: Mutex::default(),
            is_reconfigured: AtomicBool::new(false),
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

impl Shared {
    /// The configured families. A broken file fails only the calls that need it, and is read again
    /// by the next one.
    pub fn families(&self) -> Result<Arc<Families>> {
        let mut known = lock(&self.families);
        if let Some(families) = &*known {
            return Ok(families.clone());
        }
        let families = Families::new(self.read_config()?, &self.overrides(), self.options.catalog);
        Ok(known.insert(Arc::new(families)).clone())
    }

    /// Takes in a change to the configuration, and stops the servers whose entry it changed. Says
    /// whether there has ever been one. A process that serves others must not call this, as its
    /// file is not theirs.
    #[cfg(feature = "mcp")]
    pub async fn reconfigure(&self) -> bool {
        use std::sync::atomic::Ordering;

        let known = lock(&self.families).clone();
        if let Some(known) = known {
            let config = self.read_config().ok();
            if !config.as_ref().is_some_and(|config| config.has_entries_of(&known.config)) {
                *lock(&self.families) = None;
                self.is_reconfigured.store(true, Ordering::Relaxed);
                let is_outdated = move |key: &bifrost_actors::backend::Key| {
                    let old = known.config.entry(&key.family);
                    config.as_ref().is_none_or(|config| config.entry(&key.family) != old)
                };
                _ = self.supervisor.stop_backends(is_outdated).await;
            }
        }
        self.is_reconfigured.load(Ordering::Relaxed)
    }

    fn read_config(&self) -> Result<Config> {
        Config::load(self.options.config.as_deref(), &self.launch_dir)
    }

    /// The programs to run in place of the servers that would be found, by family.
    pub fn overrides(&self) -> BTreeMap<String, String> {
        let anchored = |program| config::anchored(&self.launch_dir, program);
        self.options
            .backends
            .iter()
            .map(|(family, program)| (family.clone(), anchored(program)))
            .collect()
    }
}
