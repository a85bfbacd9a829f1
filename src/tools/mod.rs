//! The tools: a typed request in, a typed result out. MCP, the CLI and hosts all come through here.

mod arguments;
mod bridge;
mod check;
pub(crate) mod files;
mod lsp;
mod refactor;
mod registry;
mod schema;
pub(crate) mod search;
pub(crate) mod status;
mod subjects;

use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};

pub use crate::check::{CheckMode, CheckReport};
pub use crate::{
    refactor::{Mention, rename::Unresolved},
    references::Tally,
    render::{page::Page, places::FileProblem},
    session::Scope,
    status::Status,
};
pub(crate) use arguments::PATH_NAMES;
pub use bifrost_actors::{
    problem::{Problem, Severity},
    supervisor::{BackendState, BackendStatus},
    text::Point,
};
pub use bridge::{CheckFile, EditFile, Hover, HoverReport, OverlayReport};
pub use check::Check;
pub use files::*;
pub use lsp::{
    Answer, Listing, Lsp, LspOperation, LspReport, Mentions, Place, Problems, SymbolContext,
};
pub use refactor::{Refactor, RefactorOperation, RefactorReport};
pub use registry::{Entry, Reply, find, select};
pub use search::*;
pub use status::{FamilyStatus, LspServers, LspStatus, ServersReport};

use crate::{
    Call, Result,
    check::{checkouts_of, note_use},
    edit,
};

/// A request to one tool. Its fields are the tool's parameters, and their comments describe them.
pub trait Tool:
    Serialize + DeserializeOwned + JsonSchema + subjects::HasSubject + Send + 'static
{
    /// The name that MCP clients call.
    const NAME: &str;
    /// What the agent is told about the tool.
    const DESCRIPTION: &str;
    /// What the tool may change.
    const EFFECT: Effect;
    /// The result.
    type Output: Report;

    /// Does the work. Hosts go through [`Call::run`], which first admits the request.
    #[doc(hidden)]
    fn run(self, call: &Call) -> impl Future<Output = Result<Self::Output>> + Send;
}

impl Call {
    /// Carries out `request`.
    pub async fn run<T: Tool>(&self, request: T) -> Result<T::Output> {
        let Some(subject) = request.subject() else { return request.run(self).await };
        // Only a change could spoil the baseline, so it is taken once a server has its question.
        if T::NAME == Lsp::NAME {
            edit::admit(self, subject.clone()).await?;
            let call = self.clone();
            let noted = tokio::spawn(async move {
                tokio::task::yield_now().await;
                note_use(&call, checkouts_of(&call, &subject)).await;
            });
            return tokio::join!(noted, request.run(self)).1;
        }
        let checkouts = edit::admit_and(self, subject, checkouts_of).await?;
        // `check` must know if the baseline is no older than itself.
        if T::NAME != Check::NAME {
            note_use(self, checkouts).await;
        }
        request.run(self).await
    }
}

/// A result: data that serialises to the structured form and renders to text.
pub trait Report: Serialize + Send {
    /// The text that an agent or a terminal gets.
    fn text(&self) -> String;

    /// How the result counts as an exit status.
    fn status(&self) -> Status {
        Status::Success
    }
}

/// What a tool may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing.
    ReadOnly,
    /// Bifrost's own state, but no file of the user's.
    Internal,
    /// The user's files.
    Writes,
}

/// Reads a word of the command line as MCP would read it, so that both take the same spellings.
#[cfg(feature = "cli")]
fn word<T: DeserializeOwned>(word: &str) -> Result<T, serde_json::Error> {
    serde_json::from_value(word.into())
}

/// The word that names `choice` in a request.
fn word_of(choice: impl Serialize) -> String {
    serde_json::to_value(choice)
        .ok()
        .and_then(|word| word.as_str().map(str::to_owned))
        .unwrap_or_default()
}
