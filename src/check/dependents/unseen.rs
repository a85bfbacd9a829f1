//! Finds affected code that a server passes over, in files that it otherwise checks.

use std::{
    collections::BTreeSet,
    ops::Range,
    path::{Path, PathBuf},
};

use bifrost_actors::protocol::{document, items};
use serde::Deserialize;
use serde_json::json;

use super::{
    MAX_NAMES, MAX_OUTLINES, MAX_READ_FILES, Search,
    gates::{self, KnownOn},
    signatures,
    touched::changed_code,
};
use crate::{
    edit::Change,
    language::{Fault, modules::is_compiled_alone, symbols::Symbol, words::in_code},
};

/// For how many files rust-analyzer is asked what is turned off. It analyses each in full.
const MAX_ANALYSES: usize = 8;
/// How many places in one file are looked at.
const MAX_PLACES: usize = 200;

/// Lines that no check covers.
pub struct Unseen {
    /// The first such line of each file.
    pub places: Vec<(PathBuf, usize)>,
    pub reason: &'static str,
    /// The files that may have such lines, and that there was no room to examine.
    pub past_limit: Vec<PathBuf>,
}

/// Where `changes` themselves, or uses of `names`, lie in such code. Files `beyond` the server's
/// reach are named already.
pub async fn find(
    search: &Search<'_>,
    changes: &[&Change],
    names: &BTreeSet<String>,
    beyond: &[PathBuf],
) -> Result<Option<Unseen>, Fault> {
    let is_rust = |file: &Path| search.view.language_of(file) == "rust";
    let is_cpp = |file: &Path| ["c", "cpp"].contains(&search.view.language_of(file));
    let (reason, mark, mut room) = match changes.first().map(|change| &change.file.path) {
        Some(file) if is_rust(file) => ("in code that a `cfg` turns off", "cfg(", MAX_ANALYSES),
        Some(file) if is_cpp(file) => (
            "in a header's template, which clangd does not instantiate; run the compiler",
            "template",
            MAX_OUTLINES,
        ),
        _ => return Ok(None),
    };
    let names = Vec::from_iter(names.iter().take(MAX_NAMES).cloned());
    let mut files: BTreeSet<_> = search.files_with(&names).await?.into_iter().collect();
    files.extend(changes.iter().map(|change| change.file.path.clone()));
    files.retain(|file| {
        search.site.family.handles(file) && !is_compiled_alone(file) && !beyond.contains(file)
    });

    let (mut places, mut past_limit, mut known_on) = (Vec::new(), Vec::new(), KnownOn::default());
    let mut files = files.into_iter();
    for file in files.by_ref().take(MAX_READ_FILES) {
        let Ok(source) = search.view.source(&file) else { continue };
        let (text, language) = (&source.text, search.view.language_of(&file));
        if !text.as_str().contains(mark) {
            continue;
        }
        let change = changes.iter().find(|change| change.file.path == file);
        if change.is_some_and(|change| change.file.new.is_none()) {
            continue;
        }
        let edited = change.into_iter().flat_map(|change| changed_code(change));
        let edited = edited.map(|span| text.as_str().floor_char_boundary(span.start));
        let used = names.iter().flat_map(|name| in_code(text.as_str(), name, language));
        let mut offsets: Vec<_> = edited.chain(used).take(MAX_PLACES).collect();
        let mut open_gates = Vec::new();
        if is_rust(&file) {
            offsets.retain(|at| {
                let mut over = gates::over(text, *at);
                over.retain(|gate| !known_on.has(&file, gate));
                let is_in_doubt = !over.is_empty();
                open_gates.append(&mut over);
                is_in_doubt
            });
        }
        if offsets.is_empty() {
            continue;
        } else if room == 0 {
            past_limit.push(file);
            continue;
        }
        room -= 1;
        let skipped = if is_rust(&file) {
            let Some(off) = turned_off(search, &file).await? else { continue };
            known_on.learn(&file, &open_gates, &off);
            off
        } else {
            template_bodies(search, &file).await?
        };
        offsets.retain(|at| skipped.iter().any(|span| span.contains(at)));
        places.extend(offsets.into_iter().min().map(|at| (file, text.point(at).line)));
    }
    past_limit.extend(files);
    Ok(Some(Unseen { places, reason, past_limit }))
}

/// rust-analyzer marks such code with a hint, which is no problem and so in no findings. `None`
/// for a file of no crate, of which it knows nothing.
async fn turned_off(search: &Search<'_>, file: &Path) -> Result<Option<Vec<Range<usize>>>, Fault> {
    let view = search.view;
    let text = view.open(file)?;
    let params = json!({ "textDocument": document(file) });
    let report = view.request("textDocument/diagnostic", params).await?;
    if items(&report["items"]).iter().any(|hint| hint["code"] == "unlinked-file") {
        return Ok(None);
    }
    let hints = items(&report["items"]).iter().filter(|hint| hint["code"] == "inactive-code");
    let ranges = hints.filter_map(|hint| lsp_types::Range::deserialize(&hint["range"]).ok());
    Ok(Some(ranges.map(|range| text.span_of_range(range, view.units())).collect()))
}

/// clangd skips the function bodies of included files, and in the header itself it does not know
/// the template's arguments.
async fn template_bodies(search: &Search<'_>, file: &Path) -> Result<Vec<Range<usize>>, Fault> {
    let Some((text, symbols)) = search.outline(file).await? else { return Ok(Vec::new()) };
    let text = text.as_str();
    let is_template = |symbol: &&Symbol| {
        let lead = text[..symbol.name_at].rsplit([';', '{', '}']).next().unwrap_or_default();
        in_code(lead, "template", "cpp").next().is_some()
    };
    let templates: Vec<_> = symbols.iter().filter(is_template).collect();
    let generic = symbols
        .iter()
        .filter(|symbol| templates.iter().any(|template| template.span.contains(&symbol.name_at)));
    Ok(generic.filter_map(|symbol| signatures::body(text, symbol, "cpp")).collect())
}
