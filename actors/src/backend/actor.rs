//! The actor that owns one server process. No handler waits: replies are parked until they arrive.

use std::{collections::HashMap, sync::Arc, time::Duration};

use ractor::{Actor, ActorProcessingErr, ActorRef, RpcReplyPort};
use serde_json::{Value, json};
use tokio::{sync::OwnedSemaphorePermit, time::Instant};

use super::{
    Common, Ending, EndingKind, Error,
    liveness::{LOOK_INTERVAL, Liveness},
    transport::{Exit, QueueFull, Transport},
};
use crate::{
    events::{self, Kind},
    platform::{self, Usage},
    protocol::{
        handshake,
        json::{Answer, Incoming},
    },
};

/// How long a server gets to leave by itself. None keeps anything that a kill would lose.
const GOODBYE_TIME: Duration = Duration::from_secs(1);

pub enum Message {
    Start,
    StartupExpired,
    Request {
        id: i64,
        method: &'static str,
        params: Value,
        waiter: Waiter,
    },
    Cancel(i64),
    Notify(&'static str, Value),
    /// A caller has begun to wait for the server.
    Attend,
    Look,
    Sampled(Option<Usage>),
    Received(Box<Incoming>, OwnedSemaphorePermit),
    Exited(Exit),
    /// Asks the server to leave.
    Stop(&'static str),
    Kill(Ending),
    #[cfg(all(test, unix))]
    Panic,
}

pub struct Waiter {
    pub reply: RpcReplyPort<Result<Response, Error>>,
    /// Collects the edits that the server asks for meanwhile. Without it they are declined.
    pub edits: Option<Vec<Value>>,
}

pub struct Response {
    pub result: Answer,
    pub edits: Vec<Value>,
}

/// Who awaits the response to a request.
pub enum Pending {
    Caller(Waiter),
    Initialize,
    Shutdown,
}

pub(super) struct State {
    pub common: Arc<Common>,
    pub pending: HashMap<i64, Pending>,
    pub liveness: Liveness,
    pub spawned_at: Instant,
    pub was_ready: bool,
    myself: ActorRef<Message>,
    transport: Option<Transport>,
    /// Why the process is being ended, if Bifrost is the one to end it.
    ending: Option<Ending>,
    is_spawned: bool,
}

pub(super) struct BackendActor;

impl Actor for BackendActor {
    type Msg = Message;
    type State = State;
    type Arguments = Arc<Common>;

    async fn pre_start(
        &self,
        myself: ActorRef<Message>,
        common: Self::Arguments,
    ) -> Result<State, ActorProcessingErr> {
        Ok(State {
            common,
            pending: HashMap::new(),
            liveness: Liveness::default(),
            spawned_at: Instant::now(),
            was_ready: false,
            myself,
            transport: None,
            ending: None,
            is_spawned: false,
        })
    }

    async fn handle(
        &self,
        _: ActorRef<Message>,
        message: Message,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        match message {
            Message::Start => return state.start(),
            Message::Exited(exit) => return state.exited(exit),
            Message::Stop(reason) if !state.is_spawned => {
                return state.finish(Ending::new(EndingKind::Stopped, reason));
            }
            Message::Stop(reason) => state.say_goodbye(reason),
            Message::Kill(ending) => state.kill(ending),
            Message::StartupExpired if state.is_initialized() => {}
            Message::StartupExpired => {
                let seconds = state.common.launch.startup_timeout.as_secs_f64();
                state.fail(format!(
                    "did not answer `initialize` within its startupTimeout of {seconds} s"
                ));
            }
            Message::Request { id, method, params, waiter } => {
                state.request(id, method, params, Pending::Caller(waiter))
            }
            Message::Cancel(id) => {
                if state.pending.remove(&id).is_some() {
                    state.notify("$/cancelRequest", json!({ "id": id }));
                    state.liveness.note_debt();
                    state.arm();
                }
            }
            Message::Notify(method, params) => state.notify(method, params),
            Message::Attend => state.arm(),
            Message::Look => state.look(),
            Message::Sampled(usage) => state.judge(usage),
            // Once the end is decided, nothing that the server still says is believed.
            Message::Received(..) if state.transport.is_none() => {}
            Message::Received(message, _room) => state.receive(*message),
            #[cfg(all(test, unix))]
            Message::Panic => panic!("a test asked for this"),
        }
        Ok(())
    }
}

impl State {
    pub fn send(&mut self, message: &Value) {
        if let Some(Err(QueueFull)) =
            self.transport.as_ref().map(|transport| transport.send(message))
        {
            self.kill(Ending::new(EndingKind::Hung, "stopped reading its input"));
        }
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(&envelope(method, params));
    }

    /// Ends the process for a fault of its own.
    pub fn fail(&mut self, reason: String) {
        self.kill(Ending::new(self.fault_kind(), reason));
    }

    pub fn kill(&mut self, ending: Ending) {
        self.ending.get_or_insert(ending);
        self.transport = None;
    }

    /// The server's reason goes with its standard error, which stays out of the event log.
    pub fn refuse_start(&mut self, reason: String) {
        self.kill(Ending {
            stderr: reason,
            ..Ending::new(EndingKind::FailedToStart, "refused `initialize`")
        });
    }

    pub fn emit(&self, kind: Kind, detail: &str, took: Option<Duration>) {
        events::emit(kind, &self.common.launch.key, self.common.signals.borrow().pid, detail, took);
    }

    fn request(&mut self, id: i64, method: &str, params: Value, pending: Pending) {
        self.pending.insert(id, pending);
        self.send_request(id, method, params);
    }

    fn send_request(&mut self, id: i64, method: &str, params: Value) {
        let mut message = envelope(method, params);
        message["id"] = id.into();
        self.send(&message);
    }

    fn is_initialized(&self) -> bool {
        self.common.signals.borrow().initialized_at.is_some()
    }

    fn fault_kind(&self) -> EndingKind {
        if self.is_initialized() { EndingKind::Crashed } else { EndingKind::FailedToStart }
    }

    fn start(&mut self) -> Result<(), ActorProcessingErr> {
        let common = self.common.clone();
        let transport = match Transport::start(&common.launch, self.myself.clone()) {
            Ok(transport) => transport,
            Err(error) => {
                return self.finish(Ending::new(
                    EndingKind::FailedToStart,
                    format!("could not be run: {error}"),
                ));
            }
        };
        common.signals.send_modify(|signals| signals.pid = transport.pid);
        (self.transport, self.is_spawned, self.spawned_at) =
            (Some(transport), true, Instant::now());
        self.emit(Kind::Spawn, &common.launch.server, None);

        let mut params = handshake::initialize_params(&common.launch);
        common.dialect.adjust_capabilities(&mut params["capabilities"]);
        self.request(common.next_id(), "initialize", params, Pending::Initialize);
        common.after(common.launch.startup_timeout, &self.myself, Message::StartupExpired);
        self.arm();
        Ok(())
    }

    fn say_goodbye(&mut self, reason: &'static str) {
        let ending = Ending::new(EndingKind::Stopped, reason);
        // Callers move on now. An answer given while shutting down may be an empty one.
        self.common.announce(ending.clone());
        let is_busy = !self.pending.is_empty()
            || self.common.dialect.ready_at(&self.common.signals.borrow()).is_none();
        self.pending.clear();
        if is_busy {
            return self.kill(ending);
        }
        self.request(self.common.next_id(), "shutdown", Value::Null, Pending::Shutdown);
        self.ending.get_or_insert(ending.clone());
        let myself = self.myself.clone();
        tokio::spawn(async move {
            if myself.wait(Some(GOODBYE_TIME)).await.is_err() {
                _ = myself.cast(Message::Kill(ending));
            }
        });
    }

    fn exited(&mut self, Exit { reason, output }: Exit) -> Result<(), ActorProcessingErr> {
        let ending = self.ending.take().unwrap_or_else(|| Ending::new(self.fault_kind(), reason));
        let stderr = format!("{output}\n{}", ending.stderr).trim().to_owned();
        self.finish(Ending { stderr, ..ending })
    }

    /// Ends the actor. A fault ends it with an error, which is what the supervisor acts on.
    fn finish(&mut self, ending: Ending) -> Result<(), ActorProcessingErr> {
        let kind = match ending.kind {
            EndingKind::Stopped => Kind::Stop,
            EndingKind::Hung => Kind::Hang,
            EndingKind::Crashed | EndingKind::FailedToStart => Kind::Crash,
        };
        self.emit(kind, &ending.reason, None);
        self.common.announce(ending.clone());
        if kind == Kind::Stop {
            self.myself.stop(None);
            Ok(())
        } else {
            Err(ending.reason.into())
        }
    }

    fn arm(&mut self) {
        if !std::mem::replace(&mut self.liveness.is_armed, true) {
            self.common.after(LOOK_INTERVAL, &self.myself, Message::Look);
        }
    }

    fn look(&mut self) {
        let is_initialized = self.is_initialized();
        let Some(transport) = &self.transport else { return self.judge(None) };
        let pid = transport.pid.unwrap_or_default();
        // The handshake has a time limit of its own.
        let has_work = is_initialized && (!self.pending.is_empty() || transport.has_unwritten());
        if !self.liveness.look(has_work) {
            return self.judge(None);
        }
        if is_initialized && self.liveness.probe.is_none() {
            let id = *self.liveness.probe.insert(self.common.next_id());
            let (method, params) = self.common.dialect.probe();
            self.send_request(id, method, params);
        }
        let myself = self.myself.clone();
        tokio::task::spawn_blocking(move || {
            _ = myself.cast(Message::Sampled(platform::usage_of(&[pid]).remove(&pid)))
        });
    }

    fn judge(&mut self, usage: Option<Usage>) {
        self.liveness.is_armed = false;
        let has_progress = !self.common.signals.borrow().progress.is_empty();
        if let Some(reason) = usage.and_then(|usage| self.liveness.judge(usage, has_progress)) {
            self.kill(Ending::new(EndingKind::Hung, reason));
        } else if self.common.is_busy() || self.liveness.is_suspect() {
            self.arm();
        }
    }
}

fn envelope(method: &str, params: Value) -> Value {
    let mut message = json!({ "jsonrpc": "2.0", "method": method });
    if !params.is_null() {
        message["params"] = params;
    }
    message
}
