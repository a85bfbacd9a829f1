//! The listening side.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use bifrost_actors::{
    backend::{Backend, Key},
    events::{self, Kind as Event},
    lock,
};
use serde::de::DeserializeOwned;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    sync::{Notify, Semaphore, mpsc, watch},
    time::{sleep, timeout, timeout_at},
};

use super::{
    Profile, Role,
    member::Member,
    socket::{self, Listener, Stream},
    wire::{
        Caller, ClientStatus, Frame, Hello, Joining, Kind, MAX_REQUEST_BYTES, PULSE_INTERVAL,
        Request,
    },
};
use crate::{
    Bifrost, Call, Error, Result, call::blocking, client::Client, interruption::COMMIT_TIME,
    servers, tools::Reply,
};

/// Further callers get no greeting, and do their own work.
const MAX_CONNECTIONS: usize = 512;
/// Further commands wait their turn, as each would otherwise start a server of its own.
const MAX_AT_WORK: usize = 128;
const REQUEST_TIME: Duration = Duration::from_secs(10);
/// Accepting fails again at once while the process is out of descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);
const MAX_PIECE_BYTES: usize = 256 << 10;
const QUEUED_PIECES: usize = 8;

/// What a command asks a host to do.
pub trait Work: DeserializeOwned + Send + 'static {
    /// Whether it may change the user's files, and so must never be run twice.
    fn writes(&self) -> bool;

    fn run(self, call: &Call, out: Output, err: Output) -> impl Future<Output = Reply> + Send;
}

/// Answers on this process's socket.
pub struct Host {
    bifrost: Bifrost,
    /// Every task holds a receiver, so this also tells when they have all ended.
    closing: watch::Sender<bool>,
}

/// Each client of a shared host holds this, and the host closes when the last lets go.
struct Presence(watch::Sender<bool>);

impl Drop for Presence {
    fn drop(&mut self) {
        self.0.send_replace(true);
    }
}

impl Host {
    /// With a `profile`, the host also does the work of commands that share it.
    pub fn start<W: Work>(
        bifrost: &Bifrost,
        role: Role,
        profile: Option<Profile>,
    ) -> io::Result<Self> {
        let listener = Listener::bind(&bifrost.0.home, role, fastrand::u32(..).into())?;
        let (host, context) = Self::new(bifrost, profile);
        lock(&context.clients)
            .extend((role == Role::Mcp).then(|| (Joining::of(bifrost), bifrost.0.client.clone())));
        tokio::spawn(context.listen::<W>(listener));
        Ok(host)
    }

    /// A host that MCP clients can join, of which `founder` is the first.
    pub fn start_shared<W: Work>(
        bifrost: &Bifrost,
        profile: Profile,
        founder: Stream,
    ) -> io::Result<Self> {
        let listener = Listener::bind(&bifrost.0.home, Role::Host, profile.digest())?;
        let (host, context) = Self::new(bifrost, Some(profile));
        let presence = Arc::new(Presence(host.closing.clone()));
        let context = Context { presence: Arc::downgrade(&presence), ..context };
        tokio::spawn(context.clone().listen::<W>(listener));
        tokio::spawn(async move { context.converse::<W>(founder, Some(presence)).await });
        Ok(host)
    }

    fn new(bifrost: &Bifrost, profile: Option<Profile>) -> (Self, Context) {
        let home = bifrost.0.home.clone();
        bifrost.0.supervisor.share_budget_with(move || {
            let pids = socket::addresses(&home).into_iter().map(|address| address.pid);
            pids.filter(|pid| *pid != std::process::id()).collect()
        });
        let (closing, is_closing) = watch::channel(false);
        let context = Context {
            bifrost: bifrost.clone(),
            profile: profile.map(Arc::new),
            turns: Arc::new(Semaphore::new(MAX_AT_WORK)),
            presence: Weak::new(),
            clients: Arc::default(),
            is_closing,
        };
        (Self { bifrost: bifrost.clone(), closing }, context)
    }

    /// Ends when the last client of a shared host has left.
    pub async fn deserted(&self) {
        _ = self.closing.subscribe().wait_for(|is_closing| *is_closing).await;
    }

    /// Stops listening, lets changes report their outcome, then stops the supervisor. Callers that
    /// only read start over on their own.
    pub async fn close(self) {
        self.closing.send_replace(true);
        _ = timeout(COMMIT_TIME, self.closing.closed()).await;
        self.bifrost.shut_down().await;
    }
}

type Joined = (Joining, Arc<Client>);

#[derive(Clone)]
struct Context {
    bifrost: Bifrost,
    profile: Option<Arc<Profile>>,
    presence: Weak<Presence>,
    clients: Arc<Mutex<Vec<Joined>>>,
    turns: Arc<Semaphore>,
    is_closing: watch::Receiver<bool>,
}

impl Context {
    async fn closing(&self) {
        _ = self.is_closing.clone().wait_for(|is_closing| *is_closing).await;
    }

    async fn listen<W: Work>(self, listener: Listener) {
        // Connecting clears away the socket of a process that was killed.
        let mut others = socket::addresses(&self.bifrost.0.home);
        others.retain(|address| !listener.is_at(address) && socket::may_be_stale(address));
        for address in others {
            _ = socket::connect(&address).await;
        }
        tokio::select! {
            () = self.closing() => {}
            () = self.accept::<W>(&listener) => {}
        }
    }

    async fn accept<W: Work>(&self, listener: &Listener) {
        let room = Arc::new(Semaphore::new(MAX_CONNECTIONS.min(socket::spare_descriptors())));
        while let Ok(place) = room.clone().acquire_owned().await {
            let Ok(stream) = listener.accept().await else {
                sleep(ACCEPT_PAUSE).await;
                continue;
            };
            let context = self.clone();
            tokio::spawn(async move {
                _ = context.converse::<W>(stream, None).await;
                drop(place);
            });
        }
    }

    /// The founder's connection brings the `presence` that keeps the host open until it has joined.
    async fn converse<W: Work>(
        &self,
        mut stream: Stream,
        presence: Option<Arc<Presence>>,
    ) -> io::Result<()> {
        let hello = Hello {
            version: env!("CARGO_PKG_VERSION").into(),
            launch_dir: self.bifrost.0.launch_dir.display().to_string(),
            profile: self.profile.as_deref().cloned(),
            pid: std::process::id(),
            clients: lock(&self.clients).iter().map(|(joining, _)| joining.clone()).collect(),
        };
        Frame::of(&hello)?.write(&mut stream).await?;
        let request: Request<W> = tokio::select! {
            () = self.closing() => return Ok(()),
            frame = timeout(REQUEST_TIME, Frame::read(&mut stream, MAX_REQUEST_BYTES)) => frame??.parse()?,
        };
        if let Request::Join(joining) = request {
            let presence = presence.or_else(|| self.presence.upgrade());
            return self
                .welcome(joining, stream, presence.ok_or(io::ErrorKind::Unsupported)?)
                .await;
        }
        let writes = matches!(&request, Request::Work { work, .. } if work.writes());
        let (mut reader, mut writer) = tokio::io::split(stream);
        let (frames, queue) = mpsc::channel(QUEUED_PIECES);
        let stdout = Output::new(Kind::Stdout, &frames);
        let (is_unread, stderr) = (stdout.is_closed.clone(), Output::new(Kind::Stderr, &frames));
        let interrupt = Notify::new();
        let stop = async {
            tokio::select! {
                () = interrupt.notified() => {}
                () = self.closing() => {}
            }
        };
        let answer = async {
            let answer = self.answer(request, stdout, stderr, stop).await?;
            _ = frames.send(answer).await;
            std::future::pending().await
        };
        // In this order, the request of a caller that has already left is never begun.
        tokio::select! {
            biased;
            () = departure(&mut reader, &is_unread, &interrupt) => Ok(()),
            () = self.closing(), if !writes => Ok(()),
            failed = answer => failed,
            sent = deliver(queue, &mut writer) => sent,
        }
    }

    async fn welcome(
        &self,
        joining: Joining,
        mut stream: Stream,
        presence: Arc<Presence>,
    ) -> io::Result<()> {
        Frame::bare(Kind::Pulse).write(&mut stream).await?;
        let member = Member::new(joining.clone());
        lock(&self.clients).push((joining, member.client.clone()));
        member.attend(&self.bifrost, &mut stream, &self.is_closing).await;
        lock(&self.clients).retain(|(_, client)| !Arc::ptr_eq(client, &member.client));
        let was_closing = *self.is_closing.borrow();
        if Arc::into_inner(presence).is_some() && !was_closing {
            // The last client waits for the hang-up, which thus comes when no server is left.
            std::mem::forget(stream);
        }
        Ok(())
    }

    async fn answer<W: Work>(
        &self,
        request: Request<W>,
        stdout: Output,
        stderr: Output,
        stop: impl Future,
    ) -> io::Result<Frame> {
        let supervisor = &self.bifrost.0.supervisor;
        match request {
            Request::Status => {
                let mut backends = supervisor.status().await.map_err(io::Error::other)?;
                for backend in &mut backends {
                    backend.root = sendable(&backend.root);
                }
                Frame::of(&backends)
            }
            Request::Clients => Frame::of(&self.client_statuses().await.map_err(io::Error::other)?),
            Request::Stop { root } => {
                Frame::of(&supervisor.stop_backends_under(root).await.map_err(io::Error::other)?)
            }
            Request::Restart { family, root } => {
                Frame::of(&self.restart(family, root).await.map_err(|error| error.to_string()))
            }
            Request::Join(_) => Err(io::ErrorKind::Unsupported.into()),
            Request::Work { caller, work } => {
                let call = self.call_of(caller);
                let reply = async {
                    match timeout_at(call.deadline, self.turns.acquire()).await {
                        Ok(_turn) => work.run(&call, stdout, stderr).await,
                        Err(_) => Reply::from(Error::Failed(format!(
                            "Bifrost stayed busy with {MAX_AT_WORK} other commands. \
                             Nothing was done."
                        ))),
                    }
                };
                Frame::of(&call.interruption.run(reply, stop).await.unwrap_or_else(Reply::from))
            }
        }
    }

    async fn client_statuses(&self) -> Result<Vec<ClientStatus>> {
        let (clients, memory) = (lock(&self.clients).clone(), self.bifrost.0.supervisor.memory());
        let statuses = memory
            .await?
            .ask(move |accounts| {
                let status = |(joining, client): Joined| ClientStatus {
                    name: client.name.get().cloned(),
                    dir: joining.dir.display().to_string(),
                    pending: accounts.all_of(client.id).map(|(_, account)| account.pending()).sum(),
                };
                clients.into_iter().map(status).collect()
            })
            .await;
        Ok(statuses?)
    }

    fn call_of(&self, Caller { client, dir, trusted, timeout, structured }: Caller) -> Call {
        // What a hook learns for an MCP client must reach that client's own copy of its state.
        let joined = lock(&self.clients).iter().find(|it| it.1.id == client).map(|it| it.1.clone());
        Call {
            dir,
            trusted: trusted.into(),
            structured,
            // No command inherits a worktree from another, as its folder follows its shell.
            client: joined.unwrap_or_else(|| Arc::new(Client { id: client, ..Client::command() })),
            ..self.bifrost.call().with_timeout(timeout)
        }
    }

    /// Replaces the backends of one family and root, each with the trust that it had. Says whether
    /// any was running.
    async fn restart(&self, family: String, root: PathBuf) -> Result<bool> {
        let Bifrost(bifrost) = &self.bifrost;
        let is_chosen = move |key: &Key| key.family == family && sendable(&key.root) == root;
        let running = bifrost.supervisor.backends().await?;
        let launches = running.iter().map(Backend::launch).filter(|launch| is_chosen(&launch.key));
        let launches = Vec::from_iter(launches.cloned());
        bifrost.supervisor.stop_backends(is_chosen).await?;
        for launch in launches.iter().cloned() {
            events::emit(Event::Restart, &launch.key, None, "was restarted on request", None);
            let call = self.bifrost.call();
            let launch = blocking(move || servers::resolve_again(call, &launch)).await??;
            bifrost.supervisor.backend(launch, bifrost.families()?.config.limits()).await?;
        }
        Ok(!launches.is_empty())
    }
}

/// JSON cannot hold a path that is not Unicode.
fn sendable(root: &Path) -> PathBuf {
    root.display().to_string().into()
}

/// Ends when the caller has gone.
async fn departure(
    reader: &mut (impl AsyncRead + Unpin),
    is_unread: &AtomicBool,
    interrupt: &Notify,
) {
    loop {
        match Frame::read(reader, 0).await.map(|frame| frame.kind) {
            Ok(Kind::OutputClosed) => is_unread.store(true, Relaxed),
            Ok(Kind::Interrupt) => interrupt.notify_one(),
            _ => return,
        }
    }
}

/// Sends frames up to the answer, and a pulse whenever there is nothing else.
async fn deliver(
    mut queue: mpsc::Receiver<Frame>,
    writer: &mut (impl AsyncWrite + Unpin),
) -> io::Result<()> {
    loop {
        let next = timeout(PULSE_INTERVAL, queue.recv()).await;
        let Some(frame) = next.unwrap_or(Some(Frame::bare(Kind::Pulse))) else { return Ok(()) };
        frame.write(writer).await?;
        if frame.kind == Kind::Message {
            return Ok(());
        }
    }
}

/// One of the caller's standard streams. Like them, it blocks while its reader is behind.
pub struct Output {
    kind: Kind,
    frames: mpsc::Sender<Frame>,
    is_closed: Arc<AtomicBool>,
}

impl Output {
    fn new(kind: Kind, frames: &mpsc::Sender<Frame>) -> Self {
        Self { kind, frames: frames.clone(), is_closed: Arc::default() }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let piece = &bytes[..bytes.len().min(MAX_PIECE_BYTES)];
        let frame = Frame { kind: self.kind, bytes: piece.to_vec() };
        if self.is_closed.load(Relaxed) || self.frames.blocking_send(frame).is_err() {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
