//! Moves a file, with the changes to imports that the server offers.

use bifrost_actors::protocol::uri;
use serde_json::json;

use super::{Job, Outcome, Proposal, ask_for_edit, leftovers::OldName};
use crate::{
    edit::{Plan, files},
    language::{
        Fault, Feature, Scope, mentions,
        modules::{is_part_of_folder, module_name},
        workspace_edit::Planner,
    },
    render::unreadable_note,
    search::Mentions,
};

const WILL_RENAME: Feature = Feature {
    name: "updating imports",
    method: "workspace/willRenameFiles",
    capability: "/workspace/fileOperations/willRename",
};

pub(super) async fn propose(
    Job { call, site, request, view, file }: Job<'_>,
) -> Result<Proposal, Fault> {
    let destination = files::to_be_made(&call.dir, request.new_name()?)
        .and_then(|to| files::destination(file, &to))
        .map_err(|reason| files::refusal(call, file, &reason))?;
    let name = module_name(file).unwrap_or_default();
    let Mentions { files: mut importers, mut unreadable } =
        mentions::files_with(call, site, std::slice::from_ref(&name)).await?;
    importers.retain(|importer| importer != file && site.family.handles(importer));

    let mut planner = Planner::new(call, view, None);
    view.ready().await?;
    let mut is_partial = false;
    if WILL_RENAME.is_offered(view) {
        let mut unloaded = view.reach(file, importers.clone()).await?.if_opened;
        is_partial = unloaded.len() > view.open_budget();
        unloaded.truncate(view.open_budget());
        unreadable += unloaded.extract_if(.., |importer| view.open(importer).is_err()).count();
        view.absorb(&unloaded).await?;
        let params = json!({ "files": [{ "oldUri": uri::from_path(file), "newUri": uri::from_path(&destination) }] });
        planner.add(&ask_for_edit(view, || WILL_RENAME.ask(view, params.clone())).await?)?;
    }
    planner.add_move(file, &destination)?;
    let plan = Plan { keeps_meaning: true, ..planner.finish()? };

    let mut scope = Scope::of(call, view);
    if is_partial {
        scope.notes.push(format!(
            "incomplete: too many files mention `{name}` to give them all to the server."
        ));
    }
    scope.notes.extend(unreadable_note(unreadable));
    let may_miss_imports = is_partial || unreadable > 0 && WILL_RENAME.is_offered(view);
    request.require_whole(view, &scope, may_miss_imports)?;
    if is_part_of_folder(file) && file.parent() == destination.parent() {
        return Ok(Proposal { scope, outcome: Outcome::Plan(plan, None) });
    }
    if plan.changes.iter().all(|change| change.hunks.is_empty()) {
        let server = &view.backend().launch().server;
        let reason = if WILL_RENAME.is_offered(view) {
            "offered no change for this move"
        } else {
            "cannot do that"
        };
        scope.notes.push(format!("imports were not updated: {server} {reason}."));
    }
    // The name can stay the same, so a file that the server has dealt with is taken to be right.
    let mut old_name = OldName::anywhere(call, site, name.clone()).await?;
    old_name.files.retain(|importer| {
        *importer != file
            && (module_name(&destination).as_ref() != Some(&name)
                || plan.changes.iter().all(|change| change.file.path != *importer))
    });
    Ok(Proposal { scope, outcome: Outcome::Plan(plan, Some(old_name)) })
}
