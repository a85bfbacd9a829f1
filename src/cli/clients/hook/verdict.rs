//! The hooks that bring an agent the verdict on edits that it made with its own tools.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use bifrost_actors::{ancestors, client::ClientId};
use serde_json::Value;
use tokio::time::Instant;

use super::event::Event;
use crate::{
    Bifrost, Call, Options,
    cli::{forward::hand_over, session::reply_to, work::Work},
    client::Client,
    host::{self, wire::Joining},
    paths,
    render::shortened,
};

/// An event can hold a file's text several times over.
const MAX_EVENT_BYTES: u64 = 32 << 20;
/// Codex takes about 2,500 tokens, and Claude Code 10,000 characters.
const MAX_REPLY_BYTES: usize = 7_000;
/// What is kept of a hook's time for the answer to come back.
const RESERVE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
pub enum Moment {
    AfterEdit,
    BeforeStop,
}

impl Moment {
    /// How long the hook may take, whatever happens.
    pub fn deadline(self) -> Duration {
        RESERVE
            + match self {
                Self::AfterEdit => crate::check::AUTO_BUDGET,
                Self::BeforeStop => Duration::from_secs(10),
            }
    }
}

/// Answers the event on standard input, if there is something new to say.
pub fn answer(moment: Moment) -> Option<Value> {
    let until = Instant::now() + moment.deadline() - RESERVE;
    let event = Event::new(moment, super::read_event(MAX_EVENT_BYTES)?)?;
    let work = match moment {
        Moment::AfterEdit => Work::AfterEdit(event.edits()?),
        Moment::BeforeStop => event.is_first_stop().then_some(Work::BeforeStop)?,
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().ok()?;
    let text = runtime.block_on(ask(&event, work, until));
    runtime.shutdown_background();
    Some(event.reply(shortened(&text?, MAX_REPLY_BYTES).trim_end()))
}

/// Asks the process that works for the agent's MCP client, as that client. Failing that, the hook
/// is a command in the agent's project.
async fn ask(event: &Event, work: Work, until: Instant) -> Option<String> {
    let project = event.project().and_then(|folder| paths::canonical(&folder).ok());
    // Nothing is trusted for lying under the top of the file system.
    let launch_dir = Some(project.clone().unwrap_or_else(|| "/".into()));
    let bifrost = Bifrost::start(Options { launch_dir, one_off: true, ..Options::default() });
    let call = Call { deadline: until, ..bifrost.await.ok()?.call() };
    let as_client = |id, call| Call { client: Client::new(id).into(), ..call };

    let reply = match host::find_clients_of(&call.bifrost.home, agent()).await {
        Some((peer, clients)) => {
            let (id, Joining { dir, trusted, .. }) = choose(clients, project.as_deref(), event)?;
            let trusted = trusted.into_iter().map(PathBuf::from).collect();
            hand_over(&as_client(id, Call { dir: dir.into(), trusted, ..call }), &work, peer)
                .await?
        }
        None => reply_to(&as_client(event.session(), call), work, true).await,
    };
    (!reply.status.is_error() && !reply.text.is_empty()).then_some(reply.text)
}

/// The process that ran this hook, past any shell or launcher that only passes its command on.
fn agent() -> u32 {
    let is_wrapper = |command: &str| {
        ["hook after-edit", "hook before-stop"].iter().any(|own| command.contains(own))
    };
    ancestors().take(8).find(|(_, command)| !is_wrapper(command)).map_or(0, |(pid, _)| pid)
}

/// The id to ask under, and the client whose folder and trust to take. One process can run several
/// agents, and then only the session tells them apart.
fn choose(
    mut clients: Vec<Joining>,
    project: Option<&Path>,
    event: &Event,
) -> Option<(ClientId, Joining)> {
    let is_alone = clients.len() == 1;
    clients.retain(|Joining { dir, .. }| match project {
        Some(project) if is_alone => {
            project.starts_with(dir) || Path::new(dir).starts_with(project)
        }
        Some(project) => project == Path::new(dir),
        None => is_alone,
    });
    match clients.len() {
        1 => clients.pop().map(|client| (client.id, client)),
        _ => {
            let (id, dir) = (event.session(), project?.into());
            Some((id, Joining { id, dir, trusted: Vec::new(), ancestors: Vec::new() }))
        }
    }
}
