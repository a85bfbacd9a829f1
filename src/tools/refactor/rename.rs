//! Renames a symbol, in every file that mentions it and that the server can be given.

use std::{collections::BTreeMap, path::PathBuf};

use bifrost_actors::{
    backend::{self, View},
    dependencies,
    protocol::items,
};
use lsp_types::{Position, Range};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Job, Outcome, Proposal, ask_for_edit, clashes,
    inherited::{self, Conflict},
    leftovers::OldName,
};
use crate::{
    Error,
    edit::{Plan, files},
    language::{
        Fault, Scope, commonjs,
        features::{DEFINITION, RENAME},
        locations::Location,
        target::Target,
        usages::Usages,
        words::is_script,
        workspace_edit::{Planner, text_edits},
    },
};

/// How many further renames are asked for, at references that the first one left.
const MAX_FOLLOW_UPS: usize = 300;
const LAST_POSITION: Position = Position { line: u32::MAX, character: u32::MAX };

/// `TextEdit`s by file and range.
type Edits = BTreeMap<PathBuf, BTreeMap<(Position, Position), Vec<Value>>>;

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

/// The references that a rename must reach, if the server's edit leaves them.
struct Rest {
    /// The server is asked to rename at each of these.
    asked: Vec<Location>,
    /// At those of these that are still left, the new name takes the old one's place.
    replaced: Vec<Location>,
    /// The name is a CommonJS export's, which its users' own names for it do not share.
    is_export: bool,
}

struct Renaming<'a> {
    view: &'a View,
    old_name: &'a str,
    new_name: &'a str,
}

impl Renaming<'_> {
    fn params(&self, target: &Target) -> Value {
        let mut params = target.params(self.view);
        params["newName"] = self.new_name.into();
        params
    }

    /// What to follow up, if the server's edit may leave references that should have the new name.
    async fn rest(
        &self,
        target: &Target,
        edit: &mut Value,
        mut references: Vec<Location>,
        recovered: &[Location],
    ) -> Result<Option<Rest>, Fault> {
        let (lists, language) = (text_edits(edit), self.view.language_of(&target.file));
        let is_aliased =
            lists.iter().flat_map(|(_, edits)| items(edits)).any(|edit| self.makes_alias(edit));
        let (is_python, is_blind) = (language == "python", self.view.blindspots().rename);
        if lists.is_empty() || !is_aliased && !is_python && !is_blind && recovered.is_empty() {
            return Ok(None);
        }
        // For another package's symbol, an alias is all that can be had.
        let declared = target.ask(self.view, DEFINITION).await?.found;
        let tree = &self.view.backend().launch().tree;
        let is_own = |place: &Location| {
            place.file.starts_with(tree) && dependencies::owner(&place.file).is_none()
        };
        if !declared.iter().all(is_own) {
            return Ok(None);
        }
        if is_script(language) && !recovered.is_empty() {
            let is_exported = |place: &Location| {
                Target::of(self.view, &place.file, place.position)
                    .is_some_and(|name| commonjs::is_exported(&name))
            };
            // The server's edit reaches only some of an export's users.
            if commonjs::is_member(target) && declared.iter().any(is_exported) {
                *edit = Value::Null;
                return Ok(Some(Rest { asked: Vec::new(), replaced: references, is_export: true }));
            }
            // After `module.exports = { a: b }` they rightly stay.
            references.retain(|place| is_aliased && !recovered.contains(place));
        }
        let mut replaced = references.clone();
        replaced.retain(|place| is_blind || is_python && recovered.contains(place));
        Ok(Some(Rest { asked: references, replaced, is_export: false }))
    }

    /// The edits for the references that `edit` leaves. Aliases that it would make at the border
    /// become plain names, as both sides now change.
    async fn follow_up(&self, edit: &mut Value, rest: &Rest) -> Result<Edits, Fault> {
        let mut all = Edits::new();
        self.gather(edit, &mut all)?;
        let mut room = MAX_FOLLOW_UPS;
        for place in &rest.asked {
            let Some(reference) = self.left_at(place, &all).filter(|_| room > 0) else { continue };
            room -= 1;
            self.view.open(&place.file)?;
            // A Rust shorthand is a field and a variable at once, and the variable would be renamed.
            if self.view.language_of(&place.file) == "rust"
                && reference.ask(self.view, DEFINITION).await?.found.len() > 1
            {
                continue;
            }
            match RENAME.ask(self.view, self.params(&reference)).await {
                Err(Fault::Backend(backend::Error::Rejected { .. })) => {}
                further => self.gather(&mut further?, &mut all)?,
            }
        }
        for place in &rest.replaced {
            let Some(reference) = self.left_at(place, &all) else { continue };
            let end = reference.text.position(reference.word().end, self.view.units());
            let new_text = match rest.is_export {
                true => commonjs::renamed(&reference, self.new_name),
                false => Some(self.new_name.into()),
            };
            let Some(new_text) = new_text else { continue };
            let edit = json!({ "range": Range::new(place.position, end), "newText": new_text });
            all.entry(files::resolved(&place.file))
                .or_default()
                .insert((place.position, end), vec![edit]);
        }
        Ok(all)
    }

    /// The old name at `place`, unless `all` changes it. A use through an alias keeps its name.
    fn left_at(&self, Location { file, position, .. }: &Location, all: &Edits) -> Option<Target> {
        let before = all
            .get(&files::resolved(file))
            .and_then(|edits| edits.range(..=(*position, LAST_POSITION)).next_back());
        if before.is_some_and(|((_, end), _)| position <= end)
            || dependencies::owner(file).is_some()
        {
            return None;
        }
        Target::of(self.view, file, *position).filter(|reference| reference.name == self.old_name)
    }

    /// Moves the text edits of `edit` that are not yet in `all` there.
    fn gather(&self, edit: &mut Value, all: &mut Edits) -> Result<(), Fault> {
        for (file, edits) in text_edits(edit) {
            let mut new = BTreeMap::<_, Vec<Value>>::new();
            for mut edit in edits.as_array_mut().map(std::mem::take).unwrap_or_default() {
                if self.makes_alias(&edit) {
                    edit["newText"] = self.new_name.into();
                }
                let Range { start, end } = Range::deserialize(&edit["range"])?;
                new.entry((start, end)).or_default().push(edit);
            }
            let known = all.entry(files::resolved(&file)).or_default();
            new.into_iter().for_each(|(range, edits)| _ = known.entry(range).or_insert(edits));
        }
        Ok(())
    }

    fn makes_alias(&self, edit: &Value) -> bool {
        let names = edit["newText"].as_str().and_then(|text| text.split_once(" as "));
        names == Some((self.old_name, self.new_name))
            || names == Some((self.new_name, self.old_name))
    }
}
