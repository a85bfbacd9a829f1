//! The calling side: finding the running processes, and asking them about their backends.

use std::{
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use futures_util::future::join_all;
use serde::{Serialize, de::DeserializeOwned};
use tokio::time::timeout;

use super::{
    Address, Profile, Role,
    socket::{self, Stream},
    wire::{Frame, Hello, Kind, MAX_REPLY_BYTES, PULSE_INTERVAL, Request},
};
use crate::tools::BackendStatus;

/// What a frozen host costs each command. With less, a loaded machine would pass for one, and its
/// commands would add to the load with servers of their own.
const GREETING_TIME: Duration = Duration::from_secs(2);
const MAX_GREETING_BYTES: usize = 1 << 20;
/// A host that misses this many pulses in a row is frozen.
const MISSED_PULSES: u32 = 5;
/// Longer than the supervisor takes to stop a backend by force.
const CONTROL_TIME: Duration = Duration::from_secs(15);

/// A connection to a host that has greeted.
pub struct Peer {
    pub pid: u32,
    hello: Hello,
    stream: Stream,
}

impl Peer {
    /// `None` if nothing listens at `address`.
    async fn reach(address: &Address) -> io::Result<Option<Self>> {
        let greet = async {
            let Some(mut stream) = socket::connect(address).await? else { return Ok(None) };
            let hello = Frame::read(&mut stream, MAX_GREETING_BYTES).await?.parse()?;
            Ok(Some(Self { pid: address.pid, hello, stream }))
        };
        timeout(GREETING_TIME, greet).await.unwrap_or_else(|_| Err(silence()))
    }

    pub(super) async fn send(&mut self, frame: &Frame) -> io::Result<()> {
        unless_frozen(frame.write(&mut self.stream)).await
    }

    pub(super) async fn receive(&mut self) -> io::Result<Frame> {
        unless_frozen(Frame::read(&mut self.stream, MAX_REPLY_BYTES)).await
    }

    async fn ask<T: DeserializeOwned>(mut self, request: &Request) -> io::Result<T> {
        self.send(&Frame::of(request)?).await?;
        let answer = async {
            loop {
                let frame = self.receive().await?;
                if frame.kind == Kind::Message {
                    return frame.parse();
                }
            }
        };
        timeout(CONTROL_TIME, answer).await.unwrap_or_else(|_| Err(silence()))
    }
}

/// Counts pulses rather than time, so that a caller that was itself suspended blames nobody.
async fn unless_frozen<T>(exchange: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    let mut exchange = std::pin::pin!(exchange);
    for _ in 0..MISSED_PULSES {
        if let Ok(outcome) = timeout(PULSE_INTERVAL, &mut exchange).await {
            return outcome.map_err(|error| match error.kind() {
                io::ErrorKind::Other => error,
                kind => io::Error::new(kind, "it hung up"),
            });
        }
    }
    Err(silence())
}

fn silence() -> io::Error {
    io::Error::new(io::ErrorKind::TimedOut, "it does not answer")
}

/// The `bifrost serve` whose profile is the one that `profile` gives, if it runs. `profile` is
/// called only if any does. The error is the process id of one that is frozen.
pub async fn find_serve(
    home: &Path,
    profile: impl FnOnce() -> Option<Profile>,
) -> Result<Option<Peer>, u32> {
    let mut addresses = socket::addresses(home);
    addresses.retain(|address| address.role == Role::Serve);
    let Some(profile) = (!addresses.is_empty()).then(profile).flatten() else { return Ok(None) };
    let profile = &profile;
    let mut attempts: Vec<_> = addresses
        .iter()
        .map(|address| Box::pin(async move { (address, Peer::reach(address).await) }))
        .collect();
    let mut outcome = Ok(None);
    while !attempts.is_empty() {
        let (attempt, _, rest) = futures_util::future::select_all(attempts).await;
        attempts = rest;
        match attempt {
            (_, Ok(Some(peer))) if peer.hello.profile.as_ref() == Some(profile) => {
                return Ok(Some(peer));
            }
            (address, Err(error)) if error.kind() == io::ErrorKind::TimedOut => {
                outcome = Err(address.pid);
            }
            _ => {}
        }
    }
    outcome
}

/// One of the user's long-lived processes.
#[derive(Clone, Serialize)]
pub struct Process {
    pub pid: u32,
    pub command: Role,
    pub version: Option<String>,
    pub launch_dir: Option<String>,
    pub backends: Vec<BackendStatus>,
    /// Why its backends are unknown.
    pub unreachable: Option<String>,
    #[serde(skip)]
    pub profile: Option<Profile>,
    #[serde(skip)]
    pub address: Address,
}

impl Process {
    /// What is missing because the process cannot be reached.
    pub fn gap(&self) -> Option<String> {
        let reason = self.unreachable.as_ref()?;
        Some(format!("the servers of process {} are unknown: {reason}", self.pid))
    }
}

/// Every process that listens under `home`, with its backends.
pub async fn survey(home: &Path) -> Vec<Process> {
    let visit = async |address: Address| {
        let peer = Peer::reach(&address).await.transpose()?;
        let hello = peer.as_ref().ok().map(|peer| peer.hello.clone());
        let backends = async { peer?.ask(&Request::Status).await }.await;
        Some(Process {
            pid: address.pid,
            command: address.role,
            version: hello.as_ref().map(|hello| hello.version.clone()),
            launch_dir: hello.as_ref().map(|hello| hello.launch_dir.clone()),
            unreachable: backends.as_ref().err().map(ToString::to_string),
            backends: backends.unwrap_or_default(),
            profile: hello.and_then(|hello| hello.profile),
            address,
        })
    };
    join_all(socket::addresses(home).into_iter().map(visit)).await.into_iter().flatten().collect()
}

/// Stops every process's backends at or under `root`. Gives each process's id and count.
pub async fn stop_all(home: &Path, root: Option<PathBuf>) -> Vec<(u32, io::Result<usize>)> {
    let request = &Request::Stop { root };
    let stop = async |address: Address| {
        (address.pid, order(&address, request).await.map(Option::unwrap_or_default))
    };
    join_all(socket::addresses(home).into_iter().map(stop)).await
}

/// Replaces a backend of one process now, and says whether it was running.
pub async fn restart(address: &Address, backend: &BackendStatus) -> io::Result<bool> {
    let (family, root) = (backend.family.clone(), backend.root.clone());
    let outcome: Option<Result<_, String>> =
        order(address, &Request::Restart { family, root }).await?;
    outcome.unwrap_or(Ok(false)).map_err(io::Error::other)
}

/// `None` if the process has ended.
async fn order<T: DeserializeOwned>(address: &Address, request: &Request) -> io::Result<Option<T>> {
    match Peer::reach(address).await? {
        Some(peer) => peer.ask(request).await.map(Some),
        None => Ok(None),
    }
}
