//! Renames a symbol, in every file that mentions it and that the server can be given.

use bifrost_actors::backend::View;
use serde_json::Value;

use super::{
    Job, Outcome, Proposal, ask_for_edit, clashes,
    follow_up::Renaming,
    inherited::{self, Conflict},
    leftovers::OldName,
};
use crate::{
    Error,
    edit::Plan,
    language::{
        Fault, Scope, features::RENAME, locations::Location, target::Target, usages::Usages,
        words::is_script, workspace_edit::Planner,
    },
};

pub(super) async fn propose(
    Job { call, site, request, view, file }: Job<'_>,
) -> Result<Proposal, Fault> {
    let target = request.address().resolve(view, file).await?;
    let new_name = request.new_name()?;
    let refuse = |reason: &str| {
        Fault::from(Error::Refused(format!(
            "No files were changed. {}:{}: {reason}",
            call.shown(file),
            target.point()
        )))
    };
    if target.name.is_empty() {
        return Err(refuse("there is no name here."));
    }
    // Some servers write whatever they are given.
    if new_name.contains(char::is_whitespace)
        || new_name.starts_with(|first: char| first.is_ascii_digit())
    {
        return Err(refuse(&format!("`{new_name}` is not a name.")));
    }

    let usages = Usages { call, site, view };
    let (references, unexamined) = usages.references(&target).await?;
    let mut scope = Scope::of(call, view);
    unexamined.note(&target.name, &mut scope);
    request.require_whole(view, &scope, !unexamined.is_empty())?;
    let references = references.sorted().without_deleted(&site.tree).found;
    if !request.force && new_name != target.name {
        let mut renamed = references.clone();
        if is_script(view.language_of(file)) {
            // The users of a CommonJS export keep their own names for it.
            renamed.retain(|place| !unexamined.recovered.contains(place));
        }
        if let Some(objection) = objection(usages, &renamed, &target.name, new_name).await? {
            return Err(refuse(&objection));
        }
    }

    let renaming = Renaming { view, old_name: &target.name, new_name };
    let mut edit = ask_for_edit(view, || RENAME.ask(view, renaming.params(&target))).await?;
    request.require_whole(view, &Scope::of(call, view), false)?;
    keep_named_file(view, &references, &mut edit);
    let mut planner = Planner::new(call, view, Some(&target.name));
    if let Some(rest) = renaming.rest(&target, &mut edit, references, &unexamined.recovered).await?
    {
        for (file, edits) in renaming.follow_up(&mut edit, &rest).await? {
            planner.add_edits(&file, &edits.into_values().flatten().collect())?;
        }
    }
    planner.add(&edit)?;
    let plan =
        Plan { renamed: Some((target.name.clone(), new_name.to_owned())), ..planner.finish()? };
    if plan.changes.is_empty() && new_name != target.name {
        return Err(refuse(&format!(
            "the server cannot rename `{}`. It may be declared outside the project.",
            target.name
        )));
    }
    scope.notes.extend(target.note.clone());
    let old_name = match unexamined.is_local {
        true => OldName { name: target.name, files: vec![file.to_owned()] },
        false => OldName::anywhere(call, site, target.name).await?,
    };
    Ok(Proposal { scope, outcome: Outcome::Plan(plan, Some(old_name)) })
}

/// Why the rename could change what the code means.
async fn objection(
    usages: Usages<'_>,
    references: &[Location],
    old_name: &str,
    new_name: &str,
) -> Result<Option<String>, Fault> {
    let conflict = match clashes::find(usages.view, references, new_name).await? {
        Some(clash) => Some(Conflict::Joins(clash)),
        None => inherited::find(usages, references, old_name, new_name).await?,
    };
    let place = |other: Target| format!("{}:{}", usages.call.shown(&other.file), other.point());
    Ok(conflict.map(|conflict| match conflict {
        Conflict::Joins(other) => format!(
            "`{new_name}` is already in use at {}, where the two could be confused. Choose \
             another name, or pass `force`.",
            place(other)
        ),
        Conflict::Leaves(other) => format!(
            "`{old_name}` is also a member of a library's base class, at {}, which would no \
             longer use it. To go ahead all the same, pass `force`.",
            place(other)
        ),
    }))
}

/// rust-analyzer moves a module's file even where `#[path]` names it.
fn keep_named_file(view: &View, references: &[Location], edit: &mut Value) {
    let has_path = |place: &Location| {
        Target::of(view, &place.file, place.position).is_some_and(|name| {
            let lead = name.text.as_str()[..name.offset].strip_suffix("mod ");
            lead.and_then(|lead| lead.rsplit([';', '{', '}']).next())
                .is_some_and(|attributes| attributes.contains("#[path"))
        })
    };
    if let Some(Value::Array(steps)) = edit.get_mut("documentChanges") {
        steps.retain(|step| step["kind"] != "rename" || !references.iter().any(has_path));
    }
}
