//! Runs one question on a backend: within the deadline, and again if the backend fails under it.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use bifrost_actors::{
    backend::{self, Access, Backend, Ending, EndingKind, Lease},
    dependencies, events,
};
use tokio::time::{Instant, timeout_at};

use super::Session;
use crate::{
    Call, Error, Result,
    call::blocking,
    error::{Failure, Kind},
    paths,
    render::clipped,
    servers::{self, Site},
};

/// The part of a call's time that is kept for asking a server that is not ready.
const MAX_RESERVE: Duration = Duration::from_secs(3);
/// How often a question starts over because its files or its backend were replaced under it.
const MAX_FRESH_STARTS: u32 = 8;

/// Why one attempt gave no answer.
pub enum Fault {
    Backend(backend::Error),
    Tool(Error),
}

impl From<backend::Error> for Fault {
    fn from(error: backend::Error) -> Self {
        Self::Backend(error)
    }
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        Self::Backend(error.into())
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Tool(error)
    }
}

/// Why a question has no answer.
pub enum Unanswered {
    Server(Failure),
    Tool(Error),
}

impl From<Unanswered> for Failure {
    fn from(unanswered: Unanswered) -> Self {
        match unanswered {
            Unanswered::Server(failure) => failure,
            Unanswered::Tool(error) => error.into(),
        }
    }
}

impl From<Error> for Unanswered {
    fn from(error: Error) -> Self {
        Self::Tool(error)
    }
}

/// A read-only question to the backend of one site.
pub struct Question<'a> {
    pub call: &'a Call,
    pub site: &'a Site,
    /// Names the question in the event log.
    pub operation: &'a str,
    pub access: Access,
}

impl<'a> Question<'a> {
    /// A question about `file` as it is on disk.
    pub fn about(call: &'a Call, site: &'a Site, operation: &'a str, file: &Path) -> Self {
        Self {
            call,
            site,
            operation,
            access: Access { files: vec![file.to_owned()], ..Access::default() },
        }
    }

    /// Gives `work` a session on the backend, which is started if need be. It starts over if a file
    /// that it used has changed meanwhile.
    pub async fn ask<T, Work: Future<Output = Result<T, Fault>>>(
        &self,
        work: impl Fn(Session) -> Work,
    ) -> Result<T> {
        self.try_ask(work).await.map_err(|unanswered| match unanswered {
            Unanswered::Server(failure) => failure.into(),
            Unanswered::Tool(error) => error,
        })
    }

    /// [`Self::ask`], for a caller that acts on the kind of failure.
    pub async fn try_ask<T, Work: Future<Output = Result<T, Fault>>>(
        &self,
        work: impl Fn(Session) -> Work,
    ) -> Result<T, Unanswered> {
        let began = Instant::now();
        let mut backend = None;
        let answer = timeout_at(self.call.deadline, self.attempts(&mut backend, work)).await;
        if let Some(backend) = &backend {
            log_request(backend, self.operation, began.elapsed());
        }
        answer.unwrap_or_else(|_| {
            let state = if backend.is_some_and(|backend| backend.is_ready()) {
                "still indexing, or busy"
            } else {
                "still indexing"
            };
            Err(self.error(Kind::Indexing, format!(
                "{state}: no answer in {:.1} s. The server keeps working, so ask again. If this \
                 goes on, restart it with lsp_servers.",
                began.elapsed().as_secs_f64()
            )))
        })
    }

    async fn attempts<T, Work: Future<Output = Result<T, Fault>>>(
        &self,
        last: &mut Option<Backend>,
        work: impl Fn(Session) -> Work,
    ) -> Result<T, Unanswered> {
        let began = Instant::now();
        let left = self.call.deadline.saturating_duration_since(began);
        let patience = self.call.deadline - (left / 8).min(MAX_RESERVE);
        let mut has_crashed = false;
        for _ in 0..=MAX_FRESH_STARTS {
            let lease = self.lease().await?;
            let backend = &*last.insert(Backend::clone(&lease));
            let mut may_retry = true;
            let attempt = async {
                let view = lease.view(self.access.clone(), began, patience).await?;
                let session = Session::new(self.call, self.site, view);
                let answer = work(session.clone()).await;
                may_retry = session.may_retry();
                let answer = answer?;
                Ok((!may_retry || !session.view.is_outdated().await?).then_some(answer))
            };
            let fault = match tokio::join!(attempt, self.keeps_environment(backend)) {
                (Ok(None), _) | (_, false) => continue,
                (Ok(Some(answer)), _) => return Ok(answer),
                (Err(fault), _) => fault,
            };
            match fault {
                Fault::Tool(error) => return Err(error.into()),
                Fault::Backend(backend::Error::Ended(ending)) => match ending.kind {
                    _ if !may_retry => {
                        return Err(self.error(Kind::Ended, format!(
                            "{} {ending}\nIt was running the action's command, which is not sent \
                             again.",
                            backend.launch().server
                        )));
                    }
                    EndingKind::Stopped => {}
                    EndingKind::Crashed | EndingKind::Hung if !has_crashed => has_crashed = true,
                    _ => return Err(self.failure(backend, &ending)),
                },
                Fault::Backend(backend::Error::Rejected { message, .. }) => {
                    return Err(self.error(
                        Kind::Other,
                        format!("{} refused the request: {message}", backend.launch().server),
                    ));
                }
                Fault::Backend(error @ backend::Error::Malformed(_)) => {
                    // The reason quotes what the server sent, whatever its length.
                    return Err(self.error(Kind::Other, clipped(&error.to_string(), 300)));
                }
                Fault::Backend(error) => return Err(Error::failed(error).into()),
            }
        }
        Err(self.error(
            Kind::Other,
            "the files kept changing while the server answered. Ask again when they are at rest."
                .into(),
        ))
    }

    async fn lease(&self) -> Result<Lease, Unanswered> {
        let (bifrost, supervisor) = (&self.call.bifrost, self.call.supervisor());
        let running = supervisor.running(&self.site.key(), self.site.trust.trusted).await;
        if let Some(lease) = running.map_err(Error::from)? {
            return Ok(lease);
        }
        if !self.call.starts_servers {
            return Err(self.error(Kind::NotRunning, "the server is not running.".into()));
        }
        let (call, site) = (self.call.clone(), self.site.clone());
        let resolved = blocking(move || servers::resolve(&call, &site)).await?;
        let launch = resolved.map_err(Unanswered::Server)?.launch;
        let limits = bifrost.families()?.config.limits();
        Ok(supervisor.backend(launch, limits).await.map_err(Error::from)?)
    }

    /// Stops `backend` unless its environment is still the project's. The look takes dozens of
    /// system calls, so it waits for the runtime to have sent the attempt's first request.
    async fn keeps_environment(&self, backend: &Backend) -> bool {
        let (call, site, backend) = (self.call.clone(), self.site.clone(), backend.clone());
        let look = tokio::spawn(async move {
            tokio::task::yield_now().await;
            let is_kept = backend.launch().environment == servers::environment(&call, &site);
            if !is_kept {
                backend.stop("was started before the project's environment changed");
            }
            is_kept
        });
        look.await.unwrap_or(false)
    }

    fn failure(&self, backend: &Backend, ending: &Ending) -> Unanswered {
        let launch = backend.launch();
        self.error(
            Kind::Ended,
            match ending.kind {
                EndingKind::FailedToStart => format!(
                    "failed: {} {ending}\nThe next call tries again. If the server is missing or \
                     broken: {}.",
                    launch.program.display(),
                    self.site.family.guidance()
                ),
                _ => format!(
                    "failed twice on this request: {} {ending}\nThe next call gets a new server.",
                    launch.server
                ),
            },
        )
    }

    fn error(&self, kind: Kind, message: String) -> Unanswered {
        Unanswered::Server(Failure { kind, message, backend: Some(self.site.key()) })
    }
}

/// Waking the log's thread takes as long as a quick answer, which therefore goes first.
fn log_request(backend: &Backend, operation: &str, took: Duration) {
    let (launch, pid, operation) = (backend.launch().clone(), backend.pid(), operation.to_owned());
    tokio::spawn(async move {
        tokio::task::yield_now().await;
        events::emit(events::Kind::Request, &launch.key, pid, &operation, Some(took));
    });
}

/// The canonical path of the source file that a caller named, and its site.
pub async fn locate(call: &Call, given: &str) -> Result<(Site, PathBuf)> {
    let file = paths::canonical(&call.absolute(given))?;
    Ok((site_of(call, &file).await?, file))
}

/// The site that answers for `file`. A dependency goes to a project that uses it.
pub async fn site_of(call: &Call, file: &Path) -> Result<Site> {
    if file.is_dir() {
        return Err(Error::Failed(format!(
            "{} is a folder, and this operation needs a file.",
            file.display()
        )));
    }
    let site = Site::of(call, file)?;
    let Some(owner) = dependencies::owner(file) else { return Ok(site) };
    let mut backends = call.supervisor().backends().await?;
    backends.retain(|backend| backend.launch().key.family == site.family.name);
    let user = backends
        .iter()
        .find(|backend| backend.has_shown(file))
        .or_else(|| backends.iter().find(|backend| file.starts_with(&backend.launch().key.root)));
    if let Some(user) = user {
        return Site::at(
            call,
            site.family,
            user.launch().key.root.clone(),
            "its server already serves this dependency".into(),
        );
    }
    // `node_modules` and virtual environments lie inside the project that uses them.
    let project = Site::within(call, site.family.clone(), &owner)?;
    Ok(if project.root.join(".git").exists() || project.is_marked() { project } else { site })
}
