//! Makes an answer about a name complete.
//!
//! Servers skip files outside the project that they loaded, and say nothing. So the repository is
//! searched for the name, and the files that the server may not know are opened.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use bifrost_actors::backend::View;

use super::{Fault, Feature, Scope, locations::Locations, symbols, target::Target};
use crate::{
    Call,
    render::{counted, some_of},
    search,
    servers::Site,
};

const REFERENCES: Feature = Feature {
    name: "references",
    method: "textDocument/references",
    capability: "/referencesProvider",
};

/// The files that mention a name and that an answer does not cover.
#[derive(Default)]
pub struct Unexamined {
    /// There were more than the server is given at once.
    pub over_limit: Vec<PathBuf>,
    /// They are not part of the server's project, and cannot be made so.
    pub beyond: Vec<PathBuf>,
    pub unreadable: usize,
}

/// The files of the site's family, in its repository, that hold one of `words`.
pub async fn files_with(
    call: &Call,
    site: &Site,
    words: &[String],
) -> Result<search::Mentions, Fault> {
    if words.iter().all(String::is_empty) || crate::paths::is_too_broad(&site.tree) {
        return Ok(search::Mentions { files: Vec::new(), unreadable: 0 });
    }
    Ok(search::files_mentioning(call, &site.tree, words, &site.family.extensions()).await?)
}

/// The server's own list of the references to `target`, with its declaration.
pub async fn references(view: &View, target: &Target) -> Result<Locations, Fault> {
    let mut params = target.params(view);
    params["context"] = serde_json::json!({ "includeDeclaration": true });
    Ok(Locations::of(&REFERENCES.ask(view, params).await?))
}

/// Asks, brings in the files that the answer may have skipped, and asks again if there were any.
pub async fn complete<Asked: Future<Output = Result<Locations, Fault>>>(
    call: &Call,
    site: &Site,
    view: &View,
    target: &Target,
    ask: impl Fn() -> Asked,
) -> Result<(Locations, Unexamined), Fault> {
    let mentions = files_with(call, site, std::slice::from_ref(&target.name)).await?;
    // Only a file that was open before the question is certain to be in the answer.
    let mut open: Vec<_> =
        mentions.files.iter().filter(|file| view.keep_open(file)).cloned().collect();
    open.sort();
    view.absorb(&open).await?;
    let mut locations = ask().await?;

    let answered: HashSet<&Path> = locations.files().collect();
    let room = view
        .open_budget()
        .saturating_sub(open.iter().filter(|file| !answered.contains(file.as_path())).count());
    let left_out: Vec<_> = mentions
        .files
        .into_iter()
        .filter(|file| *file != target.file && !answered.contains(file.as_path()))
        .collect();
    let mut unexamined = Unexamined { unreadable: mentions.unreadable, ..Unexamined::default() };
    if left_out.is_empty() {
        return Ok((locations, unexamined));
    }

    let mut reach = view.reach(&target.file, left_out).await?;
    reach.if_opened.retain(|file| open.binary_search(file).is_err());
    if reach.if_opened.len() + reach.beyond.len() > 0 && is_local(view, target, &locations).await? {
        return Ok((locations, Unexamined::default()));
    }
    reach.if_opened.sort_by_cached_key(|file| std::cmp::Reverse(shared_depth(file, &target.file)));
    unexamined.over_limit = reach.if_opened.split_off(room.min(reach.if_opened.len()));
    let (opened, unreadable): (Vec<_>, Vec<_>) =
        reach.if_opened.into_iter().partition(|file| view.open(file).is_ok());
    unexamined.unreadable += unreadable.len();
    unexamined.beyond = reach.beyond;
    if !opened.is_empty() {
        view.absorb(&opened).await?;
        locations = ask().await?;
        let answered: HashSet<&Path> = locations.files().collect();
        unexamined.over_limit.retain(|file| !answered.contains(file.as_path()));
    }
    Ok((locations, unexamined))
}

impl Unexamined {
    /// Adds to `scope` what the answer about `name` leaves out.
    pub fn note(&self, name: &str, scope: &mut Scope) {
        let (inside, outside): (Vec<_>, Vec<_>) =
            self.beyond.iter().cloned().partition(|file| file.starts_with(&scope.root));
        let groups = [
            (
                &self.over_limit,
                "incomplete",
                "past the limit of what is examined at once; use grep there",
            ),
            (&inside, "incomplete", "in no project that the server has loaded"),
            (&outside, "not examined", "outside this root; ask from there too"),
        ];
        for (files, marker, reason) in groups.into_iter().filter(|(files, ..)| !files.is_empty()) {
            let names = some_of(files.iter().map(|file| scope.shown(file)));
            scope.notes.push(format!(
                "{marker}: `{name}` is also in {} ({names}) {reason}.",
                counted(files.len(), "file")
            ));
        }
        if self.unreadable > 0 {
            scope.notes.push(format!(
                "incomplete: {} could not be read.",
                counted(self.unreadable, "path")
            ));
        }
    }
}

/// Whether the target is a variable that no other file can name.
async fn is_local(view: &View, target: &Target, locations: &Locations) -> Result<bool, Fault> {
    if locations.files().ne([target.file.as_path()]) {
        return Ok(false);
    }
    let symbols = match symbols::of(view, &target.file).await {
        Err(Fault::Tool(_)) => return Ok(false),
        symbols => symbols?,
    };
    let first = locations
        .found
        .iter()
        .map(|location| target.text.offset_of_position(location.position, view.units()))
        .min()
        .unwrap_or_default();
    // A parameter can be named by a caller, and a property by whoever gets the object.
    let is_variable = |symbol: &symbols::Symbol| {
        symbol.is_local && symbol.kind != "property" && symbol.name_at == first
    };
    let before = target.text.as_str()[..first].trim_end_matches([' ', '\t']);
    let is_declared =
        ["let", "const", "var", "mut", "for"].iter().any(|keyword| before.ends_with(keyword));
    let is_assigned = before.ends_with('\n')
        && target.text.as_str()[first..]
            .lines()
            .next()
            .is_some_and(|line| line.starts_with(&format!("{} = ", target.name)));
    Ok(symbols.iter().any(is_variable) && (is_declared || is_assigned))
}

fn shared_depth(left: &Path, right: &Path) -> usize {
    left.components().zip(right.components()).take_while(|(left, right)| left == right).count()
}
