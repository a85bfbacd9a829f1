//! Removes the imports that a file does not use.

use std::{collections::HashSet, path::Path, sync::Arc};

use super::{
    Outcome, Proposal, actions, planner::Planner, rewrite::Rewrite, tidy::through_filter,
    workspace_edit::WorkspaceEdit,
};
use crate::{
    Call, Error, Result,
    call::blocking,
    edit::Plan,
    languages::{self, Document, formatters::ImportCleaner, moves::Sources},
    render::some_of,
    search,
    servers::Site,
    session::{Question, site_of},
    syntax::Import,
};

/// `None` if there is no way to do it in the language of `file`.
pub async fn propose(call: &Call, file: &Path, dry_run: bool) -> Result<Option<Proposal>> {
    let family = call.bifrost.families()?.find(file);
    let Some(cleaner) = family.and_then(|family| family.import_cleaner()) else { return Ok(None) };
    let site = site_of(call, file).await?;
    let proposal = match cleaner {
        ImportCleaner::Program(filter) => through_filter(call, filter, &site.root, file).await,
        ImportCleaner::Action { kind, title } => {
            let question = Question::about(call, &site, "removeUnusedImports", file);
            let work = |session| async move {
                actions::for_whole_file(&session, file, kind, title, dry_run).await
            };
            question.ask(work).await
        }
    };
    narrowed(call, &site, proposal?).await.map(Some)
}

/// A cleaner sees one file, so it also removes what others take from there, and a server prints
/// the remaining imports in its own style. This removes the others by syntax, and nothing else.
async fn narrowed(call: &Call, site: &Site, mut proposal: Proposal) -> Result<Proposal> {
    let Outcome::Plan(plan, _) = &mut proposal.outcome else { return Ok(proposal) };
    let Some((old, new)) = texts_of(plan).await? else { return Ok(proposal) };
    let Some(mover) = old.language.mover().and_then(|it| it.declarations()) else {
        return Ok(proposal);
    };
    let mut unused = removed(&old, &new);
    let kept = passed_on(call, site, &old, &unused).await?;
    unused.retain(|index| !kept.contains(bound_name(&old, *index)));

    let replaced = Vec::from_iter(unused.iter().map(|index| (*index, None)));
    let step = Rewrite { replaced, ..Rewrite::of(&old) }.finish(mover).map_err(Error::Refused)?;
    let edits = vec![WorkspaceEdit { steps: vec![step] }];
    let own = Planner::without_server(call, &site.tree).plan(edits).await?;
    // An import that is all of its block is beyond a removal by syntax.
    let done = texts_of(&own).await?.map_or(0, |(old, new)| removed(&old, &new).len());
    if done == unused.len() || !kept.is_empty() {
        *plan = own;
    }
    if !kept.is_empty() {
        let mut names = Vec::from_iter(kept);
        names.sort();
        let (file, names) = (call.shown(&old.file), some_of(names.into_iter()));
        proposal.scope.notes.push(format!("{file} keeps {names}, which other files take from it."));
    }
    Ok(proposal)
}

/// The one file that `plan` changes, before and after.
async fn texts_of(plan: &Plan) -> Result<Option<(Arc<Document>, Arc<Document>)>> {
    let [change] = &plan.changes[..] else { return Ok(None) };
    let (file, texts) =
        (change.file.path.clone(), [&change.old_text, &change.new_text].map(Arc::clone));
    blocking(move || Some(texts.map(|it| Document::parse(&file, it, languages::of(&file))).into()))
        .await
}

/// The indices of the imports of `old` that `new` lacks. Of two equal ones, the later has gone.
fn removed(old: &Document, new: &Document) -> Vec<usize> {
    fn key<'a>(document: &'a Document, import: &'a Import) -> [&'a str; 3] {
        let [name, local] =
            [import.item.name(), import.local.as_ref()].map(|it| it.map(|it| document.at(it)));
        [&import.module, name.unwrap_or_default(), local.unwrap_or_default()]
    }
    let mut left = Vec::from_iter(new.facts.imports.iter().map(|import| key(new, import)));
    let is_gone = |index: &usize| {
        let same = left.iter().position(|it| *it == key(old, &old.facts.imports[*index]));
        same.map(|at| left.swap_remove(at)).is_none()
    };
    (0..old.facts.imports.len()).filter(is_gone).collect()
}

fn bound_name(document: &Document, index: usize) -> &str {
    document.facts.imports[index].local.as_ref().map_or("", |local| document.at(local))
}

/// The names, among those that the `unused` imports bind, that other files take from `document`.
async fn passed_on(
    call: &Call,
    site: &Site,
    document: &Arc<Document>,
    unused: &[usize],
) -> Result<HashSet<String>> {
    let names = unused.iter().map(|index| bound_name(document, *index).to_owned());
    let names = Vec::from_iter(names.filter(|name| !name.is_empty()));
    if names.is_empty()
        || !document.language.passes_on_imports()
        || crate::paths::is_too_broad(&site.tree)
    {
        return Ok(HashSet::new());
    }
    let extensions = site.family.searched_extensions();
    let others = search::files_mentioning(call, &site.tree, &names, &extensions).await?.files;
    let (document, tree) = (document.clone(), site.tree.clone());
    blocking(move || {
        let sources = Sources::new(document.language, &tree, others);
        names.into_iter().filter(|name| sources.is_passed_on(&document, name)).collect()
    })
    .await
}
