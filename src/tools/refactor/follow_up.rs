//! Takes a rename on to the references that the server's edit leaves.

use std::{collections::BTreeMap, path::PathBuf};

use bifrost_actors::{
    backend::{self, View},
    dependencies,
    protocol::items,
};
use lsp_types::{Position, Range};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    edit::files,
    language::{
        Fault, commonjs,
        features::{DEFINITION, RENAME},
        locations::Location,
        target::Target,
        words::is_script,
        workspace_edit::text_edits,
    },
};

/// How many further renames are asked for, at references that the first one left.
const MAX_FOLLOW_UPS: usize = 300;
const LAST_POSITION: Position = Position { line: u32::MAX, character: u32::MAX };

/// `TextEdit`s by file and range.
type Edits = BTreeMap<PathBuf, BTreeMap<(Position, Position), Vec<Value>>>;

/// The references that a rename must reach, if the server's edit leaves them.
pub struct Rest {
    /// The server is asked to rename at each of these.
    asked: Vec<Location>,
    /// At those of these that are still left, the new name takes the old one's place.
    replaced: Vec<Location>,
    /// The name is a CommonJS export's, which its users' own names for it do not share.
    is_export: bool,
}

pub struct Renaming<'a> {
    pub view: &'a View,
    pub old_name: &'a str,
    pub new_name: &'a str,
}

impl Renaming<'_> {
    pub fn params(&self, target: &Target) -> Value {
        let mut params = target.params(self.view);
        params["newName"] = self.new_name.into();
        params
    }

    /// What to follow up, if the server's edit may leave references that should have the new name.
    pub async fn rest(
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
    pub async fn follow_up(&self, edit: &mut Value, rest: &Rest) -> Result<Edits, Fault> {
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
