//! What travels over a socket: frames of a kind byte, a length and that many bytes.

use std::{borrow::Cow, ffi::OsString, io, path::PathBuf, time::Duration};

use bifrost_actors::{ancestors, client::ClientId};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use super::Profile;
use crate::{Bifrost, client::Changes, tools::Reply};

/// A larger request is carried out by its caller.
pub const MAX_REQUEST_BYTES: usize = 64 << 20;
pub const MAX_MESSAGE_BYTES: usize = 1 << 30;
/// How often a host that is at work says so.
pub const PULSE_INTERVAL: Duration = Duration::from_secs(1);

/// Enough for a shell, a package runner and a launcher between an agent and its MCP server.
const MAX_ANCESTORS: usize = 6;

/// The command that a long-lived process runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// An MCP server that shares nothing.
    Mcp,
    Serve,
    /// The process that MCP servers share.
    Host,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Mcp => "mcp",
            Self::Serve => "serve",
            Self::Host => "host",
        }
    }
}

/// The host's first message.
#[derive(Clone, Serialize, Deserialize)]
pub struct Hello {
    pub version: String,
    pub launch_dir: String,
    /// Only a host that takes work has one.
    pub profile: Option<Profile>,
    /// Bifrost 0.1.0 sends neither its id nor the MCP clients that it works for.
    #[serde(default)]
    pub pid: u32,
    #[serde(default)]
    pub clients: Vec<Joining>,
}

/// `Job` lets a caller send its work by reference, and so keep it in case the host fails.
#[derive(Serialize, Deserialize)]
pub enum Request<Job = ()> {
    /// Answered with the host's backends.
    Status,
    /// Answered with a [`ClientStatus`] for each of its MCP clients.
    Clients,
    /// Answered with how many backends were stopped.
    Stop { root: Option<PathBuf> },
    /// Answered with whether the backend was running, or with why it could not start again.
    Restart { family: String, root: PathBuf },
    /// Answered with a `Reply`, after any output.
    Work { caller: Caller, work: Job },
    /// Answered with a pulse. From then on the client sends [`Order`]s and gets [`Answer`]s.
    Join(Joining),
}

/// What an MCP client says of itself.
#[derive(Clone, Serialize, Deserialize)]
pub struct Joining {
    pub id: ClientId,
    pub dir: OsString,
    pub trusted: Vec<OsString>,
    /// Its parent process first. By these a hook finds the client of the agent that runs it.
    pub ancestors: Vec<u32>,
}

impl Joining {
    /// Describes the client whose calls begin in this process. This blocks.
    pub fn of(Bifrost(bifrost): &Bifrost) -> Self {
        Self {
            id: bifrost.client.id,
            dir: bifrost.launch_dir.clone().into(),
            trusted: bifrost.trusted.iter().map(Into::into).collect(),
            ancestors: ancestors().take(MAX_ANCESTORS).map(|(pid, _)| pid).collect(),
        }
    }
}

/// An MCP client, as its host sees it.
#[derive(Clone, Serialize, Deserialize)]
pub struct ClientStatus {
    /// It has none until its first call.
    pub name: Option<String>,
    pub dir: String,
    /// How many files its changes reach that are still to be checked.
    pub pending: usize,
}

#[derive(Serialize, Deserialize)]
pub enum Order<'a> {
    /// The state that an earlier host had for this client.
    Restore(Changes),
    Name(String),
    Call(ToolCall<'a>),
    /// Ends the call with this id early. It is still answered.
    Interrupt(u64),
}

#[derive(Serialize, Deserialize)]
pub struct ToolCall<'a> {
    pub id: u64,
    pub tool: Cow<'a, str>,
    pub arguments: Cow<'a, Map<String, Value>>,
    pub timeout: Duration,
    pub budget: Option<usize>,
    pub structured: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Answer {
    /// With the id of its call. An answer without one serves as a pulse.
    pub reply: Option<(u64, Reply)>,
    pub changes: Changes,
}

/// The parts of a `Call` that belong to whoever made it.
#[derive(Serialize, Deserialize)]
pub struct Caller {
    pub client: ClientId,
    pub dir: PathBuf,
    pub trusted: Vec<PathBuf>,
    pub timeout: Duration,
    pub structured: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// JSON: the greeting, the request or its answer.
    Message,
    Stdout,
    Stderr,
    Pulse,
    /// From the caller: nobody reads its standard output any more.
    OutputClosed,
    /// From the caller: it was told to end, and waits only to hear what became of its change.
    Interrupt,
}

pub struct Frame {
    pub kind: Kind,
    pub bytes: Vec<u8>,
}

impl Frame {
    pub fn bare(kind: Kind) -> Self {
        Self { kind, bytes: Vec::new() }
    }

    pub fn of(message: &impl Serialize) -> io::Result<Self> {
        Ok(Self { kind: Kind::Message, bytes: serde_json::to_vec(message)? })
    }

    pub fn parse<T: DeserializeOwned>(&self) -> io::Result<T> {
        Ok(serde_json::from_slice(&self.bytes)?)
    }

    pub async fn read(stream: &mut (impl AsyncRead + Unpin), limit: usize) -> io::Result<Self> {
        let mut header = [0; 5];
        stream.read_exact(&mut header).await?;
        let [code, length @ ..] = header;
        let length = u32::from_be_bytes(length) as usize;
        let kind = [
            Kind::Message,
            Kind::Stdout,
            Kind::Stderr,
            Kind::Pulse,
            Kind::OutputClosed,
            Kind::Interrupt,
        ]
        .into_iter()
        .find(|kind| *kind as u8 == code && length <= limit)
        .ok_or_else(|| io::Error::other("it sent a malformed or oversized message"))?;
        // Memory follows the bytes that arrive, not the length that was claimed.
        let mut bytes = Vec::with_capacity(length.min(1 << 20));
        match stream.take(length as u64).read_to_end(&mut bytes).await? {
            count if count == length => Ok(Self { kind, bytes }),
            _ => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }

    pub async fn write(&self, stream: &mut (impl AsyncWrite + Unpin)) -> io::Result<()> {
        let length = u32::try_from(self.bytes.len()).map_err(io::Error::other)?;
        stream
            .write_all(&[&[self.kind as u8][..], &length.to_be_bytes(), &self.bytes].concat())
            .await
    }
}
