//! Lists the code actions at a place, or works out the edits of one.

use std::{
    collections::HashSet,
    fs,
    ops::Range,
    path::{Path, PathBuf},
};

use bifrost_actors::{
    backend::View,
    protocol::{document, items},
    text::{Point, Text},
};
use serde_json::{Value, json};

use super::{Job, Outcome, Proposal, imports};
use crate::{
    Error,
    language::{
        Fault, Feature, Scope,
        target::Address,
        words::word_around,
        workspace_edit::{Planner, text_edits},
    },
    render::clipped,
    trust,
};

const CODE_ACTION: Feature = Feature {
    name: "code actions",
    method: "textDocument/codeAction",
    capability: "/codeActionProvider",
};
const MAX_LISTED: usize = 100;
/// At how many of the problems of a line or a file fixes are looked for.
const MAX_PROBLEMS: usize = 20;
/// typescript-language-server puts one of these on every fix, whose edit is all that it does.
const IDLE_COMMANDS: [&str; 2] =
    ["_typescript.applyCodeActionCommand", "_typescript.applyFixAllCodeAction"];

pub(super) async fn propose(
    Job { call, request, view, file, .. }: Job<'_>,
) -> Result<Proposal, Fault> {
    let mut notes = Vec::new();
    let actions = available(request.address(), view, file, &mut notes).await?;
    let scope_with = |notes: Vec<String>| {
        let mut scope = Scope::of(call, view);
        scope.notes.extend(notes);
        scope
    };
    let titles = |actions: &[&Value]| {
        actions.iter().take(MAX_LISTED).map(|action| title(action)).collect::<Vec<_>>()
    };
    let all: Vec<_> = actions.iter().collect();
    let Some(wanted) = request.action.as_deref().map(str::trim) else {
        if all.len() > MAX_LISTED {
            notes.push(format!(
                "incomplete: {} more are left out. Name a line or a symbol.",
                all.len() - MAX_LISTED
            ));
        }
        return Ok(Proposal { scope: scope_with(notes), outcome: Outcome::Actions(titles(&all)) });
    };

    let exact: Vec<_> = actions.iter().filter(|action| title(action) == wanted).collect();
    let loose: Vec<_> = actions
        .iter()
        .filter(|action| title(action).to_lowercase().contains(&wanted.to_lowercase()))
        .collect();
    let action = match (exact.as_slice(), loose.as_slice()) {
        ([action], _) | (_, [action]) => *action,
        (_, several) => {
            let (problem, choices) = if several.is_empty() {
                ("No code action here matches", &all)
            } else {
                ("Several code actions match", &loose)
            };
            let choices: String =
                titles(choices).iter().map(|title| format!("\n  {title}")).collect();
            let notes: String = notes.iter().map(|note| format!("\n{note}")).collect();
            return Err(Error::Refused(format!(
                "No files were changed. {problem} `{wanted}`.{choices}{notes}"
            ))
            .into());
        }
    };
    let mut planner = Planner::new(call, view, None);
    let known = folder_listing(file);
    let (edits, note) = edits_of(action, view, request.dry_run).await?;
    for mut edit in edits {
        // typescript-language-server itself creates the empty file that it is about to fill.
        // Creating it again within the batch lets undo remove it.
        for made in text_edits(&mut edit)
            .into_iter()
            .map(|(file, _)| file)
            .filter(|made| made.parent() == file.parent() && !known.contains(made))
        {
            if made.metadata().is_ok_and(|metadata| metadata.len() == 0)
                && fs::remove_file(&made).is_ok()
            {
                planner.add_file(made, &Value::Null)?;
            }
        }
        planner.add(&edit)?;
    }
    let plan = planner.finish()?;
    if plan.changes.is_empty() {
        return Err(Error::Refused(format!(
            "No files were changed: the server gave no edits for `{}`.",
            title(action)
        ))
        .into());
    }
    Ok(Proposal { scope: scope_with(Vec::from_iter(note)), outcome: Outcome::Plan(plan, None) })
}

/// The actions at a symbol; or on a line, with those at its problems; or for the whole file.
/// What was passed over goes to `notes`.
async fn available(
    address: Address<'_>,
    view: &View,
    file: &Path,
    notes: &mut Vec<String>,
) -> Result<Vec<Value>, Fault> {
    let text = view.open(file)?;
    let is_exact = address.symbol.is_some() || address.character.is_some();
    let span = match address.line {
        None if !is_exact => 0..text.as_str().len(),
        Some(_) if !is_exact => line_from(
            &text,
            Address { character: Some(1), ..address }.resolve(view, file).await?.offset,
        ),
        _ => word_around(text.as_str(), address.resolve(view, file).await?.offset),
    };
    let lines = text.point(span.start).line..=text.point(span.end).line;
    let mut problems = view.analysis(file).await?;
    problems.retain(|problem| lines.contains(&problem.point.line));
    let diagnostics: Vec<_> =
        problems.iter().filter_map(|problem| problem.diagnostic.as_deref()).collect();
    let mut context = json!({ "diagnostics": diagnostics });

    let word_at =
        |point: Point| text.offset_of_point(point).map(|offset| word_around(text.as_str(), offset));
    let mut troubled: Vec<_> = if is_exact {
        vec![span.clone()]
    } else {
        problems.iter().filter_map(|problem| word_at(problem.point)).collect()
    };
    troubled.dedup();
    if troubled.len() > MAX_PROBLEMS {
        notes.push(format!(
            "incomplete: fixes were looked for at only {MAX_PROBLEMS} of {} problems. Name a line \
             or a symbol.",
            troubled.len()
        ));
        troubled.truncate(MAX_PROBLEMS);
    }
    let mut actions = Vec::new();
    // Some servers look only at the start of the range, and some only at an empty one.
    let spans = troubled.iter().map(|word| word.start..word.start).chain([span.clone()]);
    let mut requests: Vec<_> = spans.map(|span| (span, context.clone())).collect();
    // TypeScript's servers keep the actions for a whole file back until they are asked for by kind.
    if address.line.is_none() && !is_exact {
        context["only"] = json!(["source"]);
        requests.push((span, context));
    }
    for (span, context) in requests {
        let range = lsp_types::Range::new(
            text.position(span.start, view.units()),
            text.position(span.end, view.units()),
        );
        let found = CODE_ACTION
            .ask(
                view,
                json!({ "textDocument": document(file), "range": range, "context": context }),
            )
            .await?;
        let is_usable = |action: &&Value| {
            action["disabled"].is_null()
                && !view.is_viewing_action(action["kind"].as_str().unwrap_or_default())
        };
        actions.extend(items(&found).iter().filter(is_usable).cloned());
    }
    if !problems.is_empty()
        && !actions.iter().any(|action| {
            action["kind"] == "quickfix" && title(action).to_lowercase().contains("import")
        })
    {
        for word in troubled {
            actions.extend(imports::actions(view, file, word, notes).await?);
        }
    }
    let mut seen = HashSet::new();
    actions.retain(|action| seen.insert(title(action)));
    Ok(actions)
}

/// The `WorkspaceEdit`s that an action comes to, and a note if it would do more.
async fn edits_of(
    action: &Value,
    view: &View,
    dry_run: bool,
) -> Result<(Vec<Value>, Option<String>), Fault> {
    let is_bare_command = action["command"].is_string();
    let can_resolve = view.offers("/codeActionProvider/resolveProvider", "codeAction/resolve");
    let mut action = match !is_bare_command && action["edit"].is_null() && can_resolve {
        true => CODE_ACTION.send(view, "codeAction/resolve", action.clone()).await?.value().await?,
        false => action.clone(),
    };
    if let Some(edit) = action.get_mut("edit").filter(|edit| !edit.is_null()).map(Value::take) {
        // Such a command expects the edit to be in place, so its own edits cannot join the batch.
        let name =
            action["command"]["command"].as_str().filter(|name| !IDLE_COMMANDS.contains(name));
        let note = name.map(|name| {
            format!(
                "Not run: the command `{}`, which follows this action's edit.",
                clipped(name, 200)
            )
        });
        return Ok((vec![edit], note));
    }
    let command = if is_bare_command { &action } else { &action["command"] };
    let launch = view.backend().launch();
    let refuse = |reason: String| {
        Err(Error::Refused(format!(
            "No files were changed. `{}` runs a command in the server, {reason}.",
            title(&action)
        ))
        .into())
    };
    match () {
        () if command.is_null() => Ok((Vec::new(), None)),
        () if dry_run => {
            refuse("which a dry run cannot preview. Apply it, and undo it if need be".into())
        }
        () if !launch.trusted => refuse(format!(
            "and the root is untrusted. To allow it, run `{}`",
            trust::command(&launch.key.root)
        )),
        () => Ok((view.execute(command).await?, None)),
    }
}

fn folder_listing(file: &Path) -> HashSet<PathBuf> {
    let entries = file.parent().and_then(|folder| fs::read_dir(folder).ok());
    entries.into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

fn title(action: &Value) -> String {
    clipped(action["title"].as_str().unwrap_or_default(), 200)
}

/// The line that starts at `start`, without its indentation.
fn line_from(text: &Text, start: usize) -> Range<usize> {
    let line = text.line(text.point(start).line).unwrap_or_default();
    start + line.len() - line.trim_start().len()..start + line.len()
}
