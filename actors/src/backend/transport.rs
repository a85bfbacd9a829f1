//! The tasks around one server process. They do all of its I/O and report to its actor by message.

use std::{io, process::ExitStatus, sync::Arc, time::Duration};

use ractor::ActorRef;
use serde_json::Value;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader},
    process::{ChildStdin, ChildStdout},
    sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot},
    time::timeout,
};

use super::{Launch, actor::Message};
use crate::{platform::ProcessTree, protocol::framing};

const MAX_UNWRITTEN_BYTES: usize = 256 << 20;
/// Mailboxes have no bound of their own, so a flood of messages is held back in the pipe.
const MAX_UNHANDLED_MESSAGES: usize = 16;
const STDERR_TAIL_BYTES: usize = 4096;
const STDERR_TAIL_LINES: usize = 8;
/// How long a killed tree, and the pipes that it holds, may take to go away.
const FORCE_TIME: Duration = Duration::from_secs(1);

/// The actor's end of a running server. Dropping it kills the process tree.
pub struct Transport {
    pub pid: Option<u32>,
    outgoing: mpsc::UnboundedSender<(Vec<u8>, OwnedSemaphorePermit)>,
    room: Arc<Semaphore>,
    _keep_alive: oneshot::Sender<()>,
}

/// The server has left too much of its input unread.
pub struct QueueFull;

impl Transport {
    pub fn start(launch: &Launch, actor: ActorRef<Message>) -> io::Result<Self> {
        let mut command = launch.command(&launch.program);
        command.args(&launch.args);
        let (process, pipes) = ProcessTree::spawn(command)?;
        let (outgoing, queue) = mpsc::unbounded_channel();
        let (keep_alive, dropped) = oneshot::channel();
        let pid = process.id();

        let writer = tokio::spawn(write(pipes.stdin, queue));
        let mut reader = tokio::spawn(read(pipes.stdout, actor.clone()));
        let mut stderr = tokio::spawn(tail(pipes.stderr));
        tokio::spawn(async move {
            let status = run_to_end(process, dropped).await;
            // What the server said last comes before the news of its end.
            let drained =
                timeout(FORCE_TIME, async { (&mut reader).await.and((&mut stderr).await) }).await;
            for task in [writer.abort_handle(), reader.abort_handle(), stderr.abort_handle()] {
                task.abort();
            }
            _ = actor.cast(Message::Exited {
                status,
                stderr: drained.ok().and_then(Result::ok).unwrap_or_default(),
            });
        });
        Ok(Self {
            pid,
            outgoing,
            room: Arc::new(Semaphore::new(MAX_UNWRITTEN_BYTES)),
            _keep_alive: keep_alive,
        })
    }

    pub fn send(&self, message: &Value) -> Result<(), QueueFull> {
        let frame = framing::frame(&serde_json::to_vec(message).unwrap_or_default());
        let size = u32::try_from(frame.len()).map_err(|_| QueueFull)?;
        let permit = self.room.clone().try_acquire_many_owned(size).map_err(|_| QueueFull)?;
        // If the writer is gone, so is the server, and the actor is about to hear of it.
        _ = self.outgoing.send((frame, permit));
        Ok(())
    }

    pub fn has_unwritten(&self) -> bool {
        self.room.available_permits() < MAX_UNWRITTEN_BYTES
    }
}

async fn run_to_end(
    mut process: ProcessTree,
    dropped: oneshot::Receiver<()>,
) -> Option<ExitStatus> {
    tokio::select! {
        _ = process.wait() => {}
        _ = dropped => {}
    }
    timeout(FORCE_TIME, process.end()).await.ok()?.ok()
}

async fn write(
    mut stdin: ChildStdin,
    mut queue: mpsc::UnboundedReceiver<(Vec<u8>, OwnedSemaphorePermit)>,
) {
    while let Some((frame, _room)) = queue.recv().await {
        if stdin.write_all(&frame).await.is_err() {
            return;
        }
    }
}

async fn read(stdout: ChildStdout, actor: ActorRef<Message>) {
    let mut stdout = BufReader::with_capacity(1 << 16, stdout);
    let room = Arc::new(Semaphore::new(MAX_UNHANDLED_MESSAGES));
    let fault = loop {
        let Ok(permit) = room.clone().acquire_owned().await else { return };
        match framing::read_frame(&mut stdout).await {
            Ok(Some(body)) => match serde_json::from_slice(&body) {
                Ok(message) => _ = actor.cast(Message::Received(message, permit)),
                Err(error) => break Some(format!("sent a message that is not JSON ({error})")),
            },
            Ok(None) => break None,
            Err(error) => break Some(error.to_string()),
        }
    };
    _ = actor.cast(Message::OutputEnded(fault));
}

/// Drains `stream` and gives its last lines.
pub(crate) async fn tail(mut stream: impl AsyncRead + Unpin) -> String {
    let mut kept = Vec::with_capacity(4 * STDERR_TAIL_BYTES);
    while stream.read_buf(&mut kept).await.is_ok_and(|count| count > 0) {
        kept.drain(..kept.len().saturating_sub(STDERR_TAIL_BYTES));
    }
    let text = String::from_utf8_lossy(&kept);
    let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    lines[lines.len().saturating_sub(STDERR_TAIL_LINES)..].join("\n")
}
