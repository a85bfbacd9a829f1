//! Drops the variables that rust-analyzer takes for uses of a module with the same name.
//!
//! Its references and renames can include them, while its definitions tell them apart.

use std::path::{Path, PathBuf};

use bifrost_actors::backend::View;
use lsp_types::{Position, Range};
use serde::Deserialize;
use serde_json::Value;

use super::{
    Fault, features::DEFINITION, locations::Locations, target::Target, words::word_around,
    workspace_edit::text_edits,
};

type Place = (PathBuf, Position);

pub async fn drop_from_places(view: &View, places: &mut Locations) -> Result<(), Fault> {
    let all = places.found.iter().map(|place| (&*place.file, place.position));
    let variables = variables(view, all.collect()).await?;
    places.found.retain(|place| !holds(&variables, &place.file, place.position));
    Ok(())
}

pub async fn drop_from_edit(view: &View, edit: &mut Value) -> Result<(), Fault> {
    let start = |edit: &Value| Range::deserialize(&edit["range"]).unwrap_or_default().start;
    let mut lists: Vec<_> = (text_edits(edit).into_iter())
        .filter_map(|(file, edits)| Some((file, edits.as_array_mut()?)))
        .collect();
    let all =
        lists.iter().flat_map(|(file, edits)| edits.iter().map(|edit| (&**file, start(edit))));
    let variables = variables(view, all.collect()).await?;
    for (file, edits) in &mut lists {
        edits.retain(|edit| !holds(&variables, file, start(edit)));
    }
    Ok(())
}

fn holds(places: &[Place], file: &Path, position: Position) -> bool {
    places.iter().any(|place| place.1 == position && place.0 == file)
}

/// If `places` are those of a module, the ones that lead to a declaration of another kind.
async fn variables(view: &View, places: Vec<(&Path, Position)>) -> Result<Vec<Place>, Fault> {
    if places.first().is_none_or(|(file, _)| view.language_of(file) != "rust") {
        return Ok(Vec::new());
    }
    let is_module = |name: &Target| name.text.as_str()[..name.offset].ends_with("mod ");
    let is_path = |name: &Target| {
        let text = name.text.as_str();
        text[word_around(text, name.offset).end..].starts_with("::")
    };
    let mut uses: Vec<_> = places
        .into_iter()
        .filter_map(|(file, at)| Some((Target::of(view, file, at)?, at)))
        .collect();
    if !uses.iter().any(|(name, _)| is_module(name)) {
        return Ok(Vec::new());
    }
    uses.retain(|(name, _)| !is_module(name) && !is_path(name));
    let mut variables = Vec::new();
    for (name, position) in uses {
        if let [declared] = &name.ask(view, DEFINITION).await?.found[..]
            && declared.file == name.file
            && Target::of(view, &declared.file, declared.position)
                .is_some_and(|found| found.name == name.name && !is_module(&found))
        {
            variables.push((name.file, position));
        }
    }
    Ok(variables)
}
