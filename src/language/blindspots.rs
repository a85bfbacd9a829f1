//! Fills in what a server leaves out of an answer even for files that it has open.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use bifrost_actors::{backend::View, problem::Problem};
use futures_util::future::try_join_all;

use super::{
    Fault,
    call_syntax::is_called,
    features::DEFINITION,
    locations::{Location, Locations},
    recheck::MAX_LOOKUPS,
    symbols,
    target::Target,
    unexamined::Unexamined,
    usages::Usages,
    words::{in_code, occurrences},
};

/// The mentions of the target's name in `files` that lead to its declaration, and the files that
/// there was no room to look at.
pub async fn references(
    view: &View,
    target: &Target,
    files: &[PathBuf],
) -> Result<(Vec<Location>, Vec<PathBuf>), Fault> {
    let declared = target.ask(view, DEFINITION).await?.found;
    let (mut found, mut left, mut room) = (Vec::new(), Vec::new(), MAX_LOOKUPS);
    for file in files {
        let text = view.open(file)?;
        let mentions: Vec<_> = occurrences(text.as_str(), &target.name)
            .map(|at| Target::at(file, text.clone(), at))
            .collect();
        let Some(rest) = room.checked_sub(mentions.len()) else {
            left.push(file.clone());
            continue;
        };
        room = rest;
        let asked: Vec<_> = mentions.iter().map(|mention| mention.ask(view, DEFINITION)).collect();
        for (mention, answer) in mentions.iter().zip(try_join_all(asked).await?) {
            if answer.found.iter().any(|place| declared.contains(place)) {
                found.push(mention.location(view));
            }
        }
    }
    Ok((found, left))
}

/// Notes the files that mention the target more often than `found` says, and do not compile.
pub async fn note_broken_files(
    Usages { site, view, .. }: Usages<'_>,
    target: &Target,
    found: &Locations,
    unexamined: &mut Unexamined,
) -> Result<(), Fault> {
    let mut files = unexamined.candidates.clone();
    let mut hits = HashMap::<&Path, usize>::new();
    found.found.iter().for_each(|place| *hits.entry(&place.file).or_default() += 1);
    let has_more = |file: &Path| {
        let count = hits.get(file).copied().unwrap_or_default();
        view.source(file).is_ok_and(|source| {
            in_code(source.text.as_str(), &target.name, view.language_of(file)).nth(count).is_some()
        })
    };
    let noted: HashSet<_> = unexamined.over_limit.iter().chain(&unexamined.beyond).collect();
    files.retain(|file| site.family.handles(file) && !noted.contains(file) && has_more(file));

    let (mut open, mut closed): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|file| view.keep_open(file));
    unexamined.over_limit.extend(closed.split_off(closed.len().min(view.open_budget())));
    open.append(&mut closed);
    let findings = view.recent_diagnostics(&open).await?;
    let broken = findings
        .into_iter()
        .filter(|(_, found)| found.doubt.is_some() || found.analysis.iter().any(Problem::is_error));
    unexamined.broken.extend(broken.map(|(file, _)| file));
    Ok(())
}

/// Those of `references` that are calls, each with its caller.
pub async fn calls(view: &View, references: Locations) -> Result<Locations, Fault> {
    let mut calls = Locations::default();
    for in_file in references
        .sorted()
        .found
        .chunk_by(|left, right| left.file == right.file)
        .collect::<Vec<_>>()
    {
        let file = &in_file[0].file;
        let Ok(source) = view.source(file) else {
            continue;
        };
        let text = source.text.as_str();
        let offsets = in_file
            .iter()
            .map(|place| (place, source.text.offset_of_position(place.position, view.units())));
        let language = view.language_of(file);
        let called: Vec<_> = offsets.filter(|(_, at)| is_called(text, *at, language)).collect();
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
            calls.found.push(Location {
                label: caller.map(|caller| format!("in {}", caller.name)),
                ..place.clone()
            });
        }
    }
    Ok(calls)
}

/// Those of `files` outside the root in which one of `names` leads to a declaration file inside it.
/// They see the package as it was last built, so to the server they have nothing to do with its
/// source.
pub async fn through_built_declarations(
    view: &View,
    files: &[PathBuf],
    names: &[String],
) -> Result<Vec<PathBuf>, Fault> {
    const MENTIONS_PER_FILE: usize = 8;
    let root = &view.backend().launch().key.root;
    let mut found = Vec::new();
    for file in files.iter().filter(|file| !file.starts_with(root)).collect::<Vec<_>>() {
        let Ok(text) = view.open(file) else { continue };
        let offsets: Vec<_> = names
            .iter()
            .flat_map(|name| occurrences(text.as_str(), name))
            .take(MENTIONS_PER_FILE)
            .collect();
        for offset in offsets {
            let declared = Target::at(file, text.clone(), offset).ask(view, DEFINITION).await?;
            if declared
                .files()
                .any(|file| file.starts_with(root) && file.to_string_lossy().contains(".d."))
            {
                found.push(file.clone());
                break;
            }
        }
    }
    Ok(found)
}
