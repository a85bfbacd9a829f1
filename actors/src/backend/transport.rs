//! The tasks around one server process. They do all of its I/O and report to its actor by message.

use std::{io, process::ExitStatus, sync::Arc, time::Duration};

use ractor::ActorRef;
use serde_json::Value;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader},
    process::{ChildStdin, ChildStdout},
    sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot},
    time::{sleep, timeout},
};

use super::{Launch, actor::Message};
use crate::{
    platform::ProcessTree,
    protocol::{
        framing::{self, FrameError},
        json::Incoming,
    },
};

const MAX_UNWRITTEN_BYTES: usize = 256 << 20;
/// Counting a small frame as this much bounds their number too.
const MIN_FRAME_COST: usize = 8 << 10;
/// Mailboxes have no bound of their own, so a flood of messages is held back in the pipe.
const MAX_UNHANDLED_MESSAGES: usize = 16;
const STDERR_TAIL_BYTES: usize = 4096;
const STDERR_TAIL_LINES: usize = 8;
/// How long a server that has closed its output gets to exit.
const LEAVING_TIME: Duration = Duration::from_secs(1);
/// How long a killed tree, and the pipes that it holds, may take to go away.
const FORCE_TIME: Duration = Duration::from_secs(1);

/// The actor's end of a running server. Dropping it kills the process tree.
pub struct Transport {
    pub pid: Option<u32>,
    outgoing: mpsc::UnboundedSender<(Vec<u8>, OwnedSemaphorePermit)>,
    room: Arc<Semaphore>,
    _keep_alive: oneshot::Sender<()>,
}

/// How a server ended, if Bifrost was not the one to end it.
pub struct Exit {
    pub reason: String,
    /// The last lines that it wrote, other than messages.
    pub output: String,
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
        let (hung_up, output_end) = oneshot::channel();
        let mut reader = tokio::spawn(read(pipes.stdout, actor.clone(), hung_up));
        let mut stderr = tokio::spawn(tail(pipes.stderr));
        tokio::spawn(async move {
            let status = run_to_end(process, output_end, dropped).await;
            // What the server said last comes before the news of its end.
            let (fault, last_lines) =
                tokio::join!(timeout(FORCE_TIME, &mut reader), timeout(FORCE_TIME, &mut stderr));
            for task in [writer.abort_handle(), reader.abort_handle(), stderr.abort_handle()] {
                task.abort();
            }
            let fault = fault.ok().and_then(Result::ok).flatten();
            let last_lines = last_lines.ok().and_then(Result::ok).unwrap_or_default();
            _ = actor.cast(Message::Exited(Exit::new(status, fault, last_lines)));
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
        let size = u32::try_from(frame.len().max(MIN_FRAME_COST)).map_err(|_| QueueFull)?;
        let permit = self.room.clone().try_acquire_many_owned(size).map_err(|_| QueueFull)?;
        // If the writer is gone, so is the server, and the actor is about to hear of it.
        _ = self.outgoing.send((frame, permit));
        Ok(())
    }

    pub fn has_unwritten(&self) -> bool {
        self.room.available_permits() < MAX_UNWRITTEN_BYTES
    }
}

impl Exit {
    fn new(status: Option<ExitStatus>, fault: Option<FrameError>, stderr: String) -> Self {
        let reason = match (status, &fault) {
            (Some(status), None | Some(FrameError::Stray(_))) => format!("ended ({status})"),
            (Some(status), Some(fault)) => format!("{fault} and ended ({status})"),
            (None, Some(fault)) => fault.to_string(),
            (None, None) => "closed its output".into(),
        };
        let output = match fault {
            Some(FrameError::Stray(text)) => format!("{}\n{stderr}", last_lines(&text)),
            _ => stderr,
        };
        Self { reason, output }
    }
}

/// Ends the tree when the server exits, breaks the protocol or is no longer wanted. Gives the exit
/// status if the server left by itself.
async fn run_to_end(
    mut process: ProcessTree,
    output_end: oneshot::Receiver<()>,
    dropped: oneshot::Receiver<()>,
) -> Option<ExitStatus> {
    let broken = async {
        // A kill now would cost a server that is on its way out its status and its last words.
        if output_end.await.is_ok() {
            sleep(LEAVING_TIME).await;
        }
    };
    let status = tokio::select! {
        biased;
        status = process.wait() => status.ok(),
        _ = dropped => None,
        () = broken => None,
    };
    _ = timeout(FORCE_TIME, process.end()).await;
    status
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

/// Passes messages on until there can be no more. `hung_up` is sent at the end of the stream, and
/// dropped at a fault within it.
async fn read(
    stdout: ChildStdout,
    actor: ActorRef<Message>,
    hung_up: oneshot::Sender<()>,
) -> Option<FrameError> {
    let mut stdout = BufReader::with_capacity(1 << 16, stdout);
    let room = Arc::new(Semaphore::new(MAX_UNHANDLED_MESSAGES));
    let fault = loop {
        let permit = room.clone().acquire_owned().await.ok()?;
        let parsed = match framing::read_frame(&mut stdout).await {
            Ok(Some(body)) => Incoming::parse(body).await,
            end => break end.err(),
        };
        match parsed {
            Ok(message) => _ = actor.cast(Message::Received(message.into(), permit)),
            Err(error) => break Some(error.into()),
        }
    };
    if matches!(fault, None | Some(FrameError::Cut | FrameError::Stray(_))) {
        _ = hung_up.send(());
    }
    fault
}

/// Drains `stream` and gives its last lines.
pub(crate) async fn tail(mut stream: impl AsyncRead + Unpin) -> String {
    let mut kept = Vec::with_capacity(4 * STDERR_TAIL_BYTES);
    while stream.read_buf(&mut kept).await.is_ok_and(|count| count > 0) {
        kept.drain(..kept.len().saturating_sub(STDERR_TAIL_BYTES));
    }
    last_lines(&kept)
}

fn last_lines(output: &[u8]) -> String {
    let text = String::from_utf8_lossy(&output[output.len().saturating_sub(STDERR_TAIL_BYTES)..]);
    let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    lines[lines.len().saturating_sub(STDERR_TAIL_LINES)..].join("\n")
}
