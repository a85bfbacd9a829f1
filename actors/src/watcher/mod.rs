//! What changed on disk in one tree.
//!
//! Nothing happens between barriers: the kernel queues events, and a barrier reads them. When the
//! queue has overflowed, or there is none, the barrier compares the tree with what it last saw.

mod events;
mod followed;
mod ignored;
mod log;
mod roles;
mod stamp;
#[cfg(test)]
mod tests;
mod tree;

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::{Duration, SystemTime},
};

use ractor::{
    Actor, ActorCell, ActorProcessingErr, ActorRef, ActorStatus, RpcReplyPort, SpawnErr,
    rpc::CallResult,
};

use serde::{Deserialize, Serialize};

use crate::{backend::Key, lock};
pub(crate) use followed::{Depth, Followed};
pub use ignored::is_nested_worktree;
pub(crate) use ignored::walk;
use log::Log;
pub use log::{Change, ChangeKind, Changes, Generation};
use roles::Role;
pub use roles::{SEALED, holds_dependencies};
pub(crate) use roles::{is_opaque, is_skipped_name};
pub use stamp::Stamp;
pub(crate) use stamp::{backdated_by, changed_since, exact_file_clock};
use tree::Tree;

/// A watcher stops after one whole period in which nobody held it or asked for it.
const IDLE_PERIOD: Duration = Duration::from_secs(300);

/// The variable that, set to `poll`, turns the event queue off.
pub const MODE_VARIABLE: &str = "BIFROST_WATCH";

/// Why each barrier compares the tree with what it last saw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Polling {
    /// [`MODE_VARIABLE`] asks for it.
    Chosen,
    /// The system has no event queue that can be relied on, or will give no more of them.
    NoQueue,
    /// The system's limit of watches is reached.
    Limit,
    /// The file system can change without an event.
    FileSystem,
}

/// A handle to the watcher of one tree.
///
/// Version control data, ignored folders, dependencies and caches are not looked into. Such a folder
/// is reported by its own path when it comes or goes, and so is each package in `node_modules`.
pub struct Watcher {
    actor: ActorRef<Message>,
    shared: Arc<Shared>,
    /// Counts the handles.
    held: Arc<()>,
}

/// What handles read without waiting for the actor.
struct Shared {
    root: PathBuf,
    log: Mutex<Log>,
    /// The folders that only their contents mark as skipped. `None` until set-up ends.
    skipped: Mutex<Option<HashSet<PathBuf>>>,
    /// The outermost folders that git ignores, and the nested worktrees.
    ignored: Mutex<Arc<BTreeSet<PathBuf>>>,
    /// Tells those until set-up ends.
    early_rules: Mutex<ignored::Rules>,
    /// The ignored folders that a stopped server followed, for the next one to take over.
    handed_on: Mutex<HashMap<Key, Followed>>,
    /// The symbolic links among the files that are followed.
    links: Mutex<Arc<BTreeSet<PathBuf>>>,
    /// When the first generation was handed out.
    first_asked: OnceLock<SystemTime>,
    blind: AtomicBool,
    polling: OnceLock<Polling>,
    used: AtomicBool,
}

#[derive(Clone, Copy)]
struct Settings {
    use_events: bool,
    max_entries: usize,
    max_folders: usize,
    max_log: usize,
    idle_period: Duration,
}

fn uses_events() -> bool {
    std::env::var_os(MODE_VARIABLE).is_none_or(|mode| mode != "poll")
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            use_events: uses_events(),
            max_entries: 500_000,
            max_folders: 60_000,
            max_log: 100_000,
            idle_period: IDLE_PERIOD,
        }
    }
}

impl Watcher {
    pub(crate) async fn spawn(tree: PathBuf, supervisor: ActorCell) -> Result<Self, SpawnErr> {
        Self::start(tree, Some(supervisor), Settings::default()).await
    }

    async fn start(
        root: PathBuf,
        supervisor: Option<ActorCell>,
        settings: Settings,
    ) -> Result<Self, SpawnErr> {
        let shared = Arc::new(Shared {
            ignored: Mutex::default(),
            early_rules: Mutex::new(ignored::Rules::new(&root)),
            handed_on: Mutex::default(),
            root,
            log: Mutex::new(Log::new(settings.max_log)),
            skipped: Mutex::new(None),
            links: Mutex::default(),
            first_asked: OnceLock::new(),
            blind: AtomicBool::new(false),
            polling: OnceLock::new(),
            used: AtomicBool::new(true),
        });
        let held = Arc::new(());
        let state = State { tree: None, shared: shared.clone(), held: held.clone(), settings };
        let (actor, _) = match supervisor {
            Some(supervisor) => Actor::spawn_linked(None, WatcherActor, state, supervisor).await?,
            None => Actor::spawn(None, WatcherActor, state).await?,
        };
        Ok(Self { actor, shared, held })
    }

    pub(crate) fn root(&self) -> &Path {
        &self.shared.root
    }

    pub(crate) fn cell(&self) -> ActorCell {
        self.actor.get_cell()
    }

    /// The present moment, without waiting. Every later change is reported, and some earlier ones.
    ///
    /// A folder that gains or loses an entry before set-up has reached it gives [`Changes::Lost`],
    /// because nothing says what it held.
    pub fn generation(&self) -> Generation {
        self.shared.first_asked.get_or_init(stamp::exact_file_clock);
        lock(&self.shared.log).end()
    }

    /// The barrier: every change between `since` and this call, and the generation to ask from
    /// next.
    pub async fn changes_since(&self, since: Generation) -> (Generation, Changes) {
        let caught_up =
            matches!(self.actor.call(Message::CatchUp, None).await, Ok(CallResult::Success(())));
        let log = lock(&self.shared.log);
        (log.end(), if caught_up { log.since(since) } else { Changes::Lost })
    }

    /// The generation that the tree was at when [`exact_file_clock`] read `moment`, unless it is
    /// known to have changed since. This waits for the first walk.
    pub(crate) async fn generation_as_of(&self, moment: SystemTime) -> Option<Generation> {
        if !self.is_set_up() {
            self.changes_since(self.generation()).await;
        }
        let log = lock(&self.shared.log);
        (log.last_change < stamp::since_epoch(moment)).then(|| log.end())
    }

    /// The symbolic links in the tree, which are not followed. While the set is held, another takes
    /// its place whenever a link changes.
    pub fn links(&self) -> Arc<BTreeSet<PathBuf>> {
        lock(&self.shared.links).clone()
    }

    /// Whether the first walk is over. Until then a barrier waits for it.
    pub fn is_set_up(&self) -> bool {
        lock(&self.shared.skipped).is_some()
    }

    /// Whether the times of `file` show that it is as it was at every generation so far.
    pub(crate) fn is_untouched(&self, file: &Path) -> bool {
        // Elsewhere a program can set all of them back.
        let asked = self.shared.first_asked.get().filter(|_| cfg!(unix));
        asked.zip(file.metadata().ok()).is_some_and(|(at, file)| !stamp::changed_since(&file, *at))
    }

    /// Whether changes to the file at the canonical `path` are reported.
    pub fn covers(&self, path: &Path) -> bool {
        path.starts_with(&self.shared.root)
            && path.parent().is_some_and(|folder| self.covers_folder(folder))
    }

    /// Whether changes to the files directly in the canonical `folder` are reported.
    pub fn covers_folder(&self, folder: &Path) -> bool {
        let Ok(inside) = folder.strip_prefix(&self.shared.root) else { return false };
        if self.is_blind() || self.has_stopped() || inside.iter().any(roles::is_skipped_name) {
            return false;
        }
        let mut folders = folder.ancestors().take(inside.iter().count());
        match &*lock(&self.shared.skipped) {
            Some(skipped) => !folders.any(|folder| skipped.contains(folder)),
            None => {
                let mut rules = lock(&self.shared.early_rules);
                !folders
                    .any(|it| roles::marked(it).is_some_and(Role::is_skipped) || rules.ignores(it))
            }
        }
    }

    /// Whether the tree has proved too large to watch: over 500,000 entries or 60,000 folders.
    ///
    /// A generation from before that gives [`Changes::Lost`], and later ones give no changes.
    pub fn is_blind(&self) -> bool {
        self.shared.blind.load(SeqCst)
    }

    /// Whether each barrier walks the whole tree, because there are no events to rely on.
    pub fn walks(&self) -> bool {
        self.polling().is_some()
    }

    /// Why each barrier walks the whole tree, if it does.
    pub fn polling(&self) -> Option<Polling> {
        self.shared.polling.get().copied()
    }

    /// The outermost ignored folders. While the set is held, another takes its place on a change.
    pub(crate) fn ignored(&self) -> Arc<BTreeSet<PathBuf>> {
        lock(&self.shared.ignored).clone()
    }

    /// The outermost ignored folder that holds `file`. Until set-up ends, this reads the rules.
    pub(crate) fn ignored_folder<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        let depth = file.strip_prefix(&self.shared.root).ok()?.iter().count();
        let mut folders = file.ancestors().take(depth).skip(1);
        if self.is_set_up() {
            let ignored = self.ignored();
            return folders.find(|folder| ignored.contains(*folder));
        }
        let mut rules = lock(&self.shared.early_rules);
        folders.filter(|folder| rules.ignores(folder) || is_nested_worktree(folder)).last()
    }

    pub(crate) fn hand_on(&self, key: &Key, followed: Followed) {
        lock(&self.shared.handed_on).insert(key.clone(), followed);
    }

    pub(crate) fn take_over(&self, key: &Key) -> Option<Followed> {
        lock(&self.shared.handed_on).remove(key)
    }

    /// Whether this watcher has ended, so that the supervisor must be asked for another.
    pub fn has_stopped(&self) -> bool {
        self.actor.get_status() > ActorStatus::Running
    }
}

impl Clone for Watcher {
    fn clone(&self) -> Self {
        self.shared.used.store(true, SeqCst);
        Self { actor: self.actor.clone(), shared: self.shared.clone(), held: self.held.clone() }
    }
}

enum Message {
    CatchUp(RpcReplyPort<()>),
    CheckIdle,
}

struct State {
    /// `None` once the tree is gone.
    tree: Option<Tree>,
    shared: Arc<Shared>,
    held: Arc<()>,
    settings: Settings,
}

struct WatcherActor;

impl Actor for WatcherActor {
    type Msg = Message;
    type State = State;
    type Arguments = State;

    async fn pre_start(
        &self,
        _: ActorRef<Message>,
        state: State,
    ) -> Result<State, ActorProcessingErr> {
        Ok(state)
    }

    /// Barriers wait in the mailbox until the first walk is done.
    async fn post_start(
        &self,
        myself: ActorRef<Message>,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        let (shared, settings) = (state.shared.clone(), state.settings);
        state.tree = Some(tokio::task::spawn_blocking(move || Tree::new(shared, settings)).await?);
        myself.send_after(settings.idle_period, || Message::CheckIdle);
        Ok(())
    }

    async fn handle(
        &self,
        myself: ActorRef<Message>,
        message: Message,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        match message {
            Message::CatchUp(reply) if reply.is_closed() => {}
            Message::CatchUp(reply) => {
                if let Some(mut tree) = state.tree.take_if(|tree| !tree.is_quiet()) {
                    let catch_up = move || tree.catch_up().then_some(tree);
                    state.tree = tokio::task::spawn_blocking(catch_up).await?;
                }
                match state.tree {
                    Some(_) => _ = reply.send(()),
                    None => myself.stop(None),
                }
            }
            Message::CheckIdle => {
                // The actor and the supervisor have one handle each.
                let held = Arc::strong_count(&state.held) > 2;
                let used = state.shared.used.swap(held, SeqCst);
                if (held || used) && state.shared.root.is_dir() {
                    myself.send_after(state.settings.idle_period, || Message::CheckIdle);
                } else {
                    myself.stop(None);
                }
            }
        }
        Ok(())
    }
}
