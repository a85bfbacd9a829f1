//! Finds the paths that a move leaves stale: those to the moved files, and those in them.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
    sync::{Arc, LazyLock},
};

use bifrost_actors::backend::Source;
use rayon::prelude::*;
use regex::Regex;

use crate::{
    Call, Result,
    call::blocking,
    languages::{
        self, Document, Mention,
        moves::{Edit, Relocation, joined},
    },
    paths, search,
    syntax::{Span, words::is_word},
};

const MAX_FILES: usize = 5000;

/// The mentions of `old` as a path, in files of any kind. Imports and edits in the files that were
/// `followed` are left out, as those are dealt with.
pub async fn mentions_of_path(
    call: &Call,
    tree: &Path,
    old: &Path,
    followed: &[(Arc<Document>, Vec<Edit>)],
) -> Result<Vec<Mention>> {
    let name = old.file_name().unwrap_or_default().to_string_lossy();
    let stem = name
        .split('.')
        .find(|part| !part.is_empty())
        .filter(|_| old.is_file())
        .unwrap_or(&name)
        .to_owned();
    if paths::is_too_broad(tree) {
        return Ok(Vec::new());
    }
    let mut files =
        search::files_mentioning(call, tree, std::slice::from_ref(&stem), &[]).await?.files;
    files.truncate(MAX_FILES);
    let (followed, old, is_folder) = (Followed::of(followed), old.to_owned(), old.is_dir());
    let within = move |file: &PathBuf| {
        let Some((document, settled)) = followed.get(file) else { return Vec::new() };
        // A script with no extension may import it in any form.
        let is_script = file.extension().is_none() && document.source().starts_with("#!");
        let is_left = |it: &Mention| !settled.iter().any(|span| span.contains(&it.span.start));
        let is_text = |it: &Mention| it.identifier().is_none();
        let is_named = |it: &Mention| is_script || names_path(it, &old, is_folder);
        document.mentions(&stem).filter(|it| is_text(it) && is_left(it) && is_named(it)).collect()
    };
    blocking(move || files.par_iter().flat_map_iter(within).collect()).await
}

/// The places, as `file:line`, of the relative paths in `moved` that were not `followed`, and will
/// no longer lead where they did.
pub async fn stale_paths(
    call: &Call,
    moved: &[PathBuf],
    relocation: &Relocation,
    followed: &[(Arc<Document>, Vec<Edit>)],
) -> Result<Vec<String>> {
    static RELATIVE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"["'`(]((?:\.\.?/)+[^\s"'`()*$?#/]+)"#).expect("a valid pattern")
    });
    let (call, relocation, followed) = (call.clone(), relocation.clone(), Followed::of(followed));
    let within = move |file: &PathBuf| {
        let (after, (document, settled)) = (relocation.apply(file), followed.get(file)?);
        let (old, new) = (file.parent()?, after.parent()?);
        let paths = RELATIVE.captures_iter(document.source()).filter_map(|found| found.get(1));
        let stale = paths.filter(|path| {
            let target = joined(old, path.as_str());
            !settled.iter().any(|span| span.contains(&path.start()))
                && target.exists()
                && relocation.apply(&target) != joined(new, path.as_str())
        });
        let lines = BTreeSet::from_iter(stale.map(|path| document.text.point(path.start()).line));
        Some(Vec::from_iter(lines.iter().map(|line| format!("{}:{line}", call.shown(&after)))))
    };
    let moved = Vec::from_iter(moved.iter().take(MAX_FILES).cloned());
    blocking(move || moved.par_iter().filter_map(within).flatten().collect()).await
}

/// The files whose imports were followed, with their edits.
struct Followed(HashMap<PathBuf, (Arc<Document>, Vec<Edit>)>);

impl Followed {
    fn of(files: &[(Arc<Document>, Vec<Edit>)]) -> Self {
        Self(files.iter().map(|it| (it.0.file.clone(), it.clone())).collect())
    }

    /// Any file, with the spans in it that are dealt with. This blocks.
    fn get(&self, file: &Path) -> Option<(Arc<Document>, Vec<Span>)> {
        let Some((document, edits)) = self.0.get(file) else {
            return Some((Document::plain(file, Source::read(file).ok()?.text), Vec::new()));
        };
        let imports = document.facts.imports.iter().map(|import| &import.span);
        Some((document.clone(), imports.chain(edits.iter().map(|it| &it.0)).cloned().collect()))
    }
}

/// Whether the words around `mention` spell the end of `path`, with slashes or with dots.
fn names_path(mention: &Mention, path: &Path, is_folder: bool) -> bool {
    let (before, after) = (
        &mention.document.source()[..mention.span.start],
        &mention.document.source()[mention.span.end..],
    );
    let lead = &before[before.trim_end_matches(|it| is_word(it) || "./-@".contains(it)).len()..];
    if !lead.is_empty() && !lead.ends_with(['/', '.']) || after.starts_with('-') {
        return false;
    }
    let separator = if lead.contains('/') { '/' } else { '.' };
    let folders: Vec<_> =
        lead.split(separator).filter(|part| !["", ".", ".."].contains(part)).collect();
    let is_under = folders
        .iter()
        .rev()
        .zip(path.ancestors().skip(1))
        .all(|(part, folder)| folder.ends_with(part));
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let extension = name.split_once(mention.name()).map_or("", |(_, rest)| rest);
    let has_extension = !extension.is_empty()
        && after.strip_prefix(extension).is_some_and(|rest| !rest.starts_with(is_word));
    // A top-level module has no folder before it, as in the entry point `cli:main`.
    let is_entry = languages::find(path).is_some()
        && before.ends_with(['"', '\''])
        && after.strip_prefix(':').is_some_and(|it| it.starts_with(is_word));
    is_under
        && (!folders.is_empty()
            || lead.ends_with('/')
            || has_extension
            || is_entry
            || is_folder && after.starts_with('/'))
}
