//! Fills in what a server leaves out of an answer even for files that it has open.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use bifrost_actors::{backend::View, protocol::document};
use futures_util::future::try_join_all;
use serde_json::json;

use super::{
    Fault,
    features::DEFINITION,
    locations::{Location, Locations},
    symbols,
    target::{Target, occurrences, word_around},
};

/// How many mentions are looked up one by one.
const MAX_LOOKUPS: usize = 2000;

/// The mentions of the target's name in `files` that lead to its declaration, and the files that
/// there was no room to look at.
pub async fn references(
    view: &View,
    target: &Target,
    files: &[PathBuf],
) -> Result<(Vec<Location>, Vec<PathBuf>), Fault> {
    let declared = Locations::of(&DEFINITION.ask(view, target.params(view)).await?).found;
    let (mut found, mut left, mut room) = (Vec::new(), Vec::new(), MAX_LOOKUPS);
    for file in files {
        let text = view.open(file)?;
        let positions: Vec<_> = occurrences(text.as_str(), &target.name)
            .map(|at| text.position(at, view.units()))
            .collect();
        let Some(rest) = room.checked_sub(positions.len()) else {
            left.push(file.clone());
            continue;
        };
        room = rest;
        let ask = |position| {
            DEFINITION.ask(view, json!({ "textDocument": document(file), "position": position }))
        };
        let answers = try_join_all(positions.iter().map(ask).collect::<Vec<_>>()).await?;
        for (position, answer) in positions.into_iter().zip(answers) {
            if Locations::of(&answer).found.iter().any(|place| declared.contains(place)) {
                found.push(Location { file: file.clone(), position, label: None });
            }
        }
    }
    Ok((found, left))
}

/// Those of `references` that are calls, in the files of which `known` has none.
pub async fn calls(
    view: &View,
    known: &Locations,
    references: Locations,
) -> Result<Vec<Location>, Fault> {
    let known: HashSet<&Path> = known.files().collect();
    let mut calls = Vec::new();
    for in_file in references
        .sorted()
        .found
        .chunk_by(|left, right| left.file == right.file)
        .collect::<Vec<_>>()
    {
        let file = &in_file[0].file;
        let Some(source) = view.source(file).ok().filter(|_| !known.contains(file.as_path()))
        else {
            continue;
        };
        let text = source.text.as_str();
        let offsets = in_file
            .iter()
            .map(|place| (place, source.text.offset_of_position(place.position, view.units())));
        let is_called = |offset: usize| {
            text[word_around(text, offset).end..]
                .trim_start_matches(['?', '.', '!'])
                .starts_with(['(', '<', '`'])
        };
        let called: Vec<_> = offsets.filter(|(_, offset)| is_called(*offset)).collect();
        if called.is_empty() {
            continue;
        }
        let symbols = symbols::of(view, file).await?;
        for (place, offset) in called
            .into_iter()
            .filter(|(_, offset)| symbols.iter().all(|symbol| symbol.name_at != *offset))
        {
            let caller =
                symbols.iter().rfind(|symbol| !symbol.is_local && symbol.span.contains(&offset));
            calls.push(Location {
                label: caller.map(|caller| format!("in {}", caller.name)),
                ..place.clone()
            });
        }
    }
    Ok(calls)
}
