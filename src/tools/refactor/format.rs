//! Formats a file.

use bifrost_actors::protocol::document;
use serde_json::json;

use super::{Job, Outcome, Proposal};
use crate::{
    Error,
    edit::Plan,
    language::{Fault, Feature, Scope, workspace_edit::Planner},
    trust,
};

const FORMAT: Feature = Feature {
    name: "formatting",
    method: "textDocument/formatting",
    capability: "/documentFormattingProvider",
};

pub(super) async fn propose(Job { call, view, file, .. }: Job<'_>) -> Result<Proposal, Fault> {
    if view.needs_trust_to_format() {
        let command = trust::command(&view.backend().launch().key.root);
        return Err(Error::Refused(format!(
            "No files were changed. The root is untrusted, and it can name its own formatter. To \
             allow that, run `{command}`."
        ))
        .into());
    }
    let text = view.open(file)?;
    // For formatters with no configuration of their own, the file's indentation is the style.
    let lines = || {
        text.as_str()
            .lines()
            .filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('*'))
    };
    let indents = || {
        lines()
            .map(|line| line.len() - line.trim_start_matches(' ').len())
            .filter(|width| *width > 1)
    };
    let uses_spaces = lines().filter(|line| line.starts_with('\t')).count() <= indents().count();
    let options =
        json!({ "tabSize": indents().min().unwrap_or(4).min(8), "insertSpaces": uses_spaces });
    let edits =
        FORMAT.ask(view, json!({ "textDocument": document(file), "options": options })).await?;

    let mut planner = Planner::new(call, view, None);
    planner.add_edits(file, &edits)?;
    let mut scope = Scope::of(call, view);
    if edits.is_null() {
        scope.notes.push(
            "The formatter gave no edits: the file is formatted already, or has a syntax error."
                .into(),
        );
    }
    let plan = Plan { keeps_meaning: true, ..planner.finish()? };
    Ok(Proposal { scope, outcome: Outcome::Plan(plan, None) })
}
