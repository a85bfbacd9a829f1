//! An MCP client's side of its connection to one shared host.

use std::{
    collections::HashMap,
    io,
    sync::{Arc, Mutex, Once},
    time::Duration,
};

use bifrost_actors::{lock, usage_of};
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader},
    sync::{SetOnce, mpsc, oneshot},
    time::timeout,
};

use super::{
    Peer, socket,
    wire::{Answer, Frame, MAX_MESSAGE_BYTES, Order, PULSE_INTERVAL, ToolCall},
};
use crate::{
    Call,
    call::blocking,
    client::{Client, Mirror},
    tools::Reply,
};

/// A host that a signal has stopped is frozen after this many pulses.
const PULSES_IF_STOPPED: u32 = 2;
/// Any other gets this many, as killing one that is only short of time would add to the load.
const PULSES_IF_RUNNING: u32 = 15;
/// How long a killed host gets to be gone.
const DYING_TIME: Duration = Duration::from_secs(5);
/// The last client waits for the host to stop its servers, which it does within ten seconds.
const LEAVING_TIME: Duration = Duration::from_secs(12);

/// How a connection ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loss {
    /// None of its calls can write any more.
    Final,
    /// The host was killed, and is still there.
    Lingering,
}

pub struct Connection {
    /// It holds at most two frames for each call that rmcp has under way.
    orders: mpsc::UnboundedSender<Frame>,
    waiting: Mutex<HashMap<u64, oneshot::Sender<Reply>>>,
    introduction: Once,
    loss: SetOnce<Loss>,
}

impl Connection {
    /// The future carries the traffic, until the host is lost or has let go after `leave`.
    pub fn open(
        Peer { pid, stream, .. }: Peer,
        client: Arc<Client>,
        leave: impl Future,
    ) -> (Arc<Self>, impl Future<Output = ()>) {
        let (orders, queue) = mpsc::unbounded_channel();
        let connection = Arc::new(Self {
            orders,
            waiting: Mutex::default(),
            introduction: Once::new(),
            loss: SetOnce::new(),
        });
        connection.send(&Order::Restore(Mirror::default().catch_up(&client)));
        let this = connection.clone();
        let traffic = async move {
            let (reader, mut writer) = tokio::io::split(stream);
            let sending = async {
                tokio::select! {
                    () = send_all(queue, &mut writer) => {}
                    _ = leave => {}
                }
                _ = writer.shutdown().await;
                tokio::time::sleep(LEAVING_TIME).await;
            };
            let loss = tokio::select! {
                loss = this.receive_all(pid, reader, &client) => loss,
                () = sending => Loss::Lingering,
            };
            _ = this.loss.set(loss);
        };
        (connection, traffic)
    }

    pub fn is_lost(&self) -> bool {
        self.loss.initialized()
    }

    /// Has the host run a tool. Dropping the future ends the call there.
    pub async fn call(&self, call: &Call, order: ToolCall<'_>) -> Result<Reply, Loss> {
        if let Some(name) = call.client.name.get() {
            self.introduction.call_once(|| self.send(&Order::Name(name.clone())));
        }
        let (sender, mut reply) = oneshot::channel();
        lock(&self.waiting).insert(call.id, sender);
        let _withdrawal = Withdrawal(self, call.id);
        self.send(&Order::Call(order));
        let interrupt = async {
            call.interruption.requested().await;
            self.send(&Order::Interrupt(call.id));
            std::future::pending().await
        };
        tokio::select! {
            biased;
            Ok(reply) = &mut reply => Ok(reply),
            loss = self.loss.wait() => Err(*loss),
            never = interrupt => never,
        }
    }

    fn send(&self, order: &Order) {
        // An order holds nothing that JSON cannot, and a lost host is found by the reader.
        if let Ok(frame) = Frame::of(order) {
            _ = self.orders.send(frame);
        }
    }

    async fn receive_all(&self, pid: u32, reader: impl AsyncRead + Unpin, client: &Client) -> Loss {
        let mut reader = BufReader::with_capacity(64 << 10, reader);
        loop {
            let frame = unless_frozen(pid, Frame::read(&mut reader, MAX_MESSAGE_BYTES)).await;
            match frame.and_then(|frame| frame.parse().map_err(io::Error::other)) {
                Ok(Answer { reply, changes }) => {
                    client.apply(changes);
                    if let Some((id, reply)) = reply {
                        lock(&self.waiting).remove(&id).map(|waiting| waiting.send(reply));
                    }
                }
                Err(error) if is_hang_up(&error) => return Loss::Final,
                Err(_) => return put_down(pid, reader).await,
            }
        }
    }
}

/// Ends the host's work on a call that is dropped before its answer.
struct Withdrawal<'a>(&'a Connection, u64);

impl Drop for Withdrawal<'_> {
    fn drop(&mut self) {
        if lock(&self.0.waiting).remove(&self.1).is_some() {
            self.0.send(&Order::Interrupt(self.1));
        }
    }
}

async fn send_all(
    mut queue: mpsc::UnboundedReceiver<Frame>,
    writer: &mut (impl AsyncWrite + Unpin),
) {
    while let Some(frame) = queue.recv().await
        && frame.write(writer).await.is_ok()
    {}
}

fn is_hang_up(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::UnexpectedEof | io::ErrorKind::ConnectionReset)
}

/// Awaits an exchange with the host `pid`, and fails with `TimedOut` if that is frozen. It counts
/// pulses rather than time, so that a client that was itself suspended blames nobody.
pub async fn unless_frozen<T>(
    pid: u32,
    exchange: impl Future<Output = io::Result<T>>,
) -> io::Result<T> {
    let mut exchange = std::pin::pin!(exchange);
    let is_stopped = move || usage_of(&[pid]).get(&pid).is_some_and(|usage| usage.is_stopped);
    for missed in 1..=PULSES_IF_RUNNING {
        if let Ok(outcome) = timeout(PULSE_INTERVAL, &mut exchange).await {
            return outcome;
        }
        if missed >= PULSES_IF_STOPPED && blocking(is_stopped).await.unwrap_or(false) {
            break;
        }
    }
    Err(io::ErrorKind::TimedOut.into())
}

/// Kills the host at the other end of `stream`, and with it its servers. While the stream is open,
/// no other process can have its id.
pub async fn put_down(pid: u32, mut stream: impl AsyncRead + Unpin) -> Loss {
    socket::kill(pid);
    let gone = timeout(DYING_TIME, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
    gone.map_or(Loss::Lingering, |_| Loss::Final)
}
