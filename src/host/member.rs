//! The host's side of an MCP client's connection.

use std::{collections::HashMap, io, path::PathBuf, sync::Arc};

use tokio::{
    io::{AsyncRead, AsyncWrite, BufReader},
    sync::{mpsc, oneshot, watch},
    task::JoinSet,
    time::timeout,
};

use super::{
    socket::Stream,
    wire::{Answer, Frame, Joining, MAX_MESSAGE_BYTES, Order, PULSE_INTERVAL, ToolCall},
};
use crate::{
    Bifrost, Call, Error,
    client::{Client, Mirror},
    tools::{self, Reply},
};

/// Further answers wait in their calls, which hold nothing that another client needs by then.
const QUEUED_ANSWERS: usize = 16;

/// An MCP client that has joined.
pub struct Member {
    pub client: Arc<Client>,
    dir: PathBuf,
    trusted: Arc<[PathBuf]>,
}

impl Member {
    pub fn new(Joining { id, dir, trusted, .. }: Joining) -> Self {
        let trusted = trusted.into_iter().map(PathBuf::from).collect();
        Self { client: Client::new(id).into(), dir: dir.into(), trusted }
    }

    /// A call with this client's folder, trust and state.
    fn call(&self, bifrost: &Bifrost) -> Call {
        let (client, dir, trusted) = (self.client.clone(), self.dir.clone(), self.trusted.clone());
        Call { client, dir, trusted, ..bifrost.call() }
    }

    /// Answers calls until the client leaves or the host closes. It returns only when none of them
    /// can still write, as the client takes a hang-up to mean that.
    pub async fn attend(
        &self,
        bifrost: &Bifrost,
        stream: &mut Stream,
        is_closing: &watch::Receiver<bool>,
    ) {
        let (reader, writer) = tokio::io::split(stream);
        let (answers, queue) = mpsc::channel(QUEUED_ANSWERS);
        let mut calls = Calls { tasks: JoinSet::new(), interrupts: HashMap::new(), answers };
        let work = async move {
            let mut closing = is_closing.clone();
            tokio::select! {
                _ = closing.wait_for(|is_closing| *is_closing) => {}
                _ = self.take_orders(bifrost, reader, &mut calls) => {}
            }
            calls.interrupts.clear();
            while calls.tasks.join_next().await.is_some() {}
        };
        _ = tokio::join!(work, self.deliver(queue, writer));
        bifrost.0.supervisor.forget(self.client.id);
    }

    async fn take_orders(
        &self,
        bifrost: &Bifrost,
        reader: impl AsyncRead + Unpin,
        calls: &mut Calls,
    ) -> io::Result<()> {
        let mut reader = BufReader::new(reader);
        loop {
            match Frame::read(&mut reader, MAX_MESSAGE_BYTES).await?.parse()? {
                Order::Restore(changes) => self.client.apply(changes),
                Order::Name(name) => _ = self.client.name.set(name),
                Order::Call(order) => calls.start(self.call(bifrost), order),
                Order::Interrupt(id) => _ = calls.interrupts.remove(&id).map(|stop| stop.send(())),
            }
        }
    }

    /// Sends what has changed in the client's state, with each reply and else as a pulse.
    async fn deliver(
        &self,
        mut queue: mpsc::Receiver<(u64, Reply)>,
        mut writer: impl AsyncWrite + Unpin,
    ) -> io::Result<()> {
        let mut mirror = Mirror::default();
        loop {
            let reply = match timeout(PULSE_INTERVAL, queue.recv()).await {
                Ok(None) => return Ok(()),
                next => next.unwrap_or_default(),
            };
            let answer = Answer { reply, changes: mirror.catch_up(&self.client) };
            Frame::of(&answer)?.write(&mut writer).await?;
        }
    }
}

/// The calls of one client that are under way.
struct Calls {
    tasks: JoinSet<()>,
    /// Sending ends a call at its client's request. Dropping ends it with the connection.
    interrupts: HashMap<u64, oneshot::Sender<()>>,
    answers: mpsc::Sender<(u64, Reply)>,
}

impl Calls {
    fn start(&mut self, call: Call, order: ToolCall<'static>) {
        while self.tasks.try_join_next().is_some() {}
        self.interrupts.retain(|_, stop| !stop.is_closed());

        let ToolCall { id, tool, arguments, timeout, budget, structured } = order;
        let call = Call { id, budget, structured, ..call.with_timeout(timeout) };
        let (stop, stopped) = oneshot::channel();
        self.interrupts.insert(id, stop);
        let answers = self.answers.clone();
        self.tasks.spawn(async move {
            let work = async {
                match tools::find(&tool) {
                    Some(entry) => entry.call(&call, arguments.into_owned()).await,
                    None => Error::Failed(format!("There is no tool `{tool}`.")).into(),
                }
            };
            let mut is_hanging_up = false;
            let stop = async { is_hanging_up = stopped.await.is_err() };
            let reply = call.interruption.run(work, stop).await;
            // With no answer, the client asks a successor.
            if reply.is_ok() || !is_hanging_up || call.interruption.may_have_written() {
                _ = answers.send((id, reply.unwrap_or_else(Reply::from))).await;
            }
        });
    }
}
