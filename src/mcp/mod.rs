//! The MCP front: the tools over standard input and output.

mod stdio;

use std::{sync::Arc, time::Duration};

use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
        ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities,
        ServerConfig, Tool, ToolAnnotations,
    },
    service::RequestContext,
};
use tokio::time::{Instant, interval_at};

use crate::{
    Bifrost, Call, Error, Result,
    render::shortened,
    tools::{Effect, Entry, Reply},
};

/// Clients warn about a result of 10,000 tokens, which is about this much code.
const RESULT_BUDGET: usize = 38_000;
const MAX_RESULT_BYTES: usize = 48_000;
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

const INSTRUCTIONS: &str = "\
    Bifrost works on any repository on disk; a relative path starts at its launch directory.\n\
    Find text with grep and files with glob. For meaning (definition, references, types, errors) \
    use lsp: name a symbol, and add its line if you know it.\n\
    To change code, read for the file's tag and line numbers, then send one edit for all the \
    files; use FIND when you know the text but not the lines. The result has the new tags and the \
    problems that the edit introduced, so do not read again. Rename and move with refactor.\n\
    Results are complete and current unless they say `incomplete`, `still indexing`, `not \
    converged`, `unchecked`, `unresolved` or `untrusted`.";

/// An MCP server over a [`Bifrost`].
pub struct Server {
    /// What answers the calls.
    pub bifrost: Bifrost,
    /// The tools on offer, from [`crate::tools::select`].
    pub tools: Vec<&'static Entry>,
    /// Whether results also carry `structuredContent`, which some clients show in place of the
    /// text.
    pub structured: bool,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let info = ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("bifrost", env!("CARGO_PKG_VERSION")));
        // The instructions name the default tools, so they would mislead without them.
        let offers = |name| self.tools.iter().any(|entry| entry.name == name);
        if offers("lsp") && offers("edit") { info.with_instructions(INSTRUCTIONS) } else { info }
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            self.tools.iter().map(|entry| describe(entry)).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(entry) = self.tools.iter().find(|entry| entry.name == request.name) else {
            return Err(ErrorData::invalid_params(
                format!("There is no tool `{}`.", request.name),
                None,
            ));
        };
        let call = Call {
            budget: Some(RESULT_BUDGET),
            structured: self.structured,
            ..self.bifrost.call()
        };
        let reply = tokio::select! {
            biased;
            reply = entry.call(&call, request.arguments.unwrap_or_default()) => reply,
            () = context.ct.cancelled() => Error::failed("The call was cancelled.").into(),
            never = send_progress(&context) => match never {},
        };
        Ok(tool_result(reply).into())
    }
}

fn describe(entry: &Entry) -> Tool {
    let annotations =
        ToolAnnotations::new().read_only(entry.effect == Effect::ReadOnly).open_world(false);
    let annotations = match entry.effect {
        Effect::ReadOnly => annotations,
        effect => annotations.destructive(effect == Effect::Writes),
    };
    Tool::new(entry.name, entry.description, Arc::new(entry.schema().clone()))
        .with_annotations(annotations)
}

fn tool_result(reply: Reply) -> CallToolResult {
    // Each tool keeps to the budget by itself. This is for an error that quotes something huge.
    let content = vec![ContentBlock::text(shortened(&reply.text, MAX_RESULT_BYTES))];
    let mut result = if reply.status.is_error() {
        CallToolResult::error(content)
    } else {
        CallToolResult::success(content)
    };
    result.structured_content = reply.structured;
    result
}

async fn send_progress(context: &RequestContext<RoleServer>) -> std::convert::Infallible {
    let Some(token) = context.meta.get_progress_token() else {
        return std::future::pending().await;
    };
    let started = Instant::now();
    let mut ticks = interval_at(started + PROGRESS_INTERVAL, PROGRESS_INTERVAL);
    loop {
        let waited = ticks.tick().await - started;
        let progress = ProgressNotificationParam::new(token.clone(), waited.as_secs_f64().round());
        _ = context.peer.notify_progress(progress).await;
    }
}
