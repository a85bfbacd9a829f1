//! Renames a symbol, in every file that mentions it and that the server can be given.

use std::path::Path;

use bifrost_actors::{backend::View, dependencies};
use serde_json::json;

use super::{Outcome, Proposal, Refactor, ask_for_edit, leftovers::OldName, require_whole};
use crate::{
    Call, Error,
    language::{
        Fault, Feature, Scope, mentions,
        target::word_around,
        workspace_edit::{Planner, edited_files},
    },
    servers::Site,
};

const RENAME: Feature =
    Feature { name: "rename", method: "textDocument/rename", capability: "/renameProvider" };

pub async fn propose(
    call: &Call,
    site: &Site,
    request: &Refactor,
    view: &View,
    file: &Path,
) -> Result<Proposal, Fault> {
    let target = request.address().resolve(view, file).await?;
    let new_name = request.new_name()?;
    let refuse = |reason: &str| {
        Error::Refused(format!(
            "No files were changed. {}:{}: {reason}",
            call.shown(file),
            target.point()
        ))
    };
    if target.name.is_empty() {
        return Err(refuse("there is no name here.").into());
    }
    // Some servers write whatever they are given.
    if new_name.contains(char::is_whitespace)
        || new_name.starts_with(|first: char| first.is_ascii_digit())
    {
        return Err(refuse(&format!("`{new_name}` is not a name.")).into());
    }

    let (references, unexamined) = mentions::all_references(call, site, view, &target).await?;
    let mut scope = Scope::of(call, view);
    let is_partial = !unexamined.over_limit.is_empty() || unexamined.unreadable > 0;
    unexamined.note(&target.name, &mut scope);
    require_whole(view, &scope, is_partial)?;

    let mut params = target.params(view);
    params["newName"] = new_name.into();
    let edit = ask_for_edit(view, || RENAME.ask(view, params.clone())).await?;
    require_whole(view, &Scope::of(call, view), false)?;
    let mut planner = Planner::new(call, view, Some(&target.name));
    planner.add(&edit)?;
    let edited = edited_files(&edit);
    if view.blindspots().rename && !edited.is_empty() {
        for place in references.found.iter().filter(|place| {
            !edited.contains(&place.file) && dependencies::owner(&place.file).is_none()
        }) {
            let text = view.source(&place.file)?.text;
            let word =
                word_around(text.as_str(), text.offset_of_position(place.position, view.units()));
            // A use through an alias keeps its name.
            if text.as_str()[word.clone()] == target.name {
                let range =
                    lsp_types::Range::new(place.position, text.position(word.end, view.units()));
                planner
                    .add_edits(&place.file, &json!([{ "range": range, "newText": new_name }]))?;
            }
        }
    }
    let plan = planner.finish()?;
    if plan.changes.is_empty() && new_name != target.name {
        return Err(refuse(&format!(
            "the server cannot rename `{}`. It may be declared outside the project.",
            target.name
        ))
        .into());
    }
    scope.notes.extend(target.note.clone());
    let files = if unexamined.is_local {
        vec![file.to_owned()]
    } else {
        mentions::files_with(call, site, std::slice::from_ref(&target.name)).await?.files
    };
    Ok(Proposal { scope, outcome: Outcome::Plan(plan, Some(OldName { name: target.name, files })) })
}
