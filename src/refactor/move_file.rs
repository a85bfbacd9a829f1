//! Moves a file or a folder, and makes imports follow: from syntax, or else through the server.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use bifrost_actors::protocol::uri;
use rayon::prelude::*;
use serde_json::json;

use super::{
    Leftovers, Outcome, Proposal, ask_for_edit,
    old_paths::{mentions_of_path, stale_paths},
    planner::Planner,
    require_whole,
    workspace_edit::{Options, Step, WorkspaceEdit},
};
use crate::{
    Call, Error, Result,
    call::blocking,
    edit::{Plan, files},
    gap::{Gap, Limit, Obstacle},
    languages::{
        self, Document, Language,
        moves::{Relocation, Sources, is_broken_by},
    },
    render::some_of,
    search,
    servers::Site,
    session::{Fault, Feature, Question, Scope, Session, folder::files_in},
    workspace::checkouts,
};

const WILL_RENAME: Feature = Feature {
    name: "updating imports",
    method: "workspace/willRenameFiles",
    capability: "/workspace/fileOperations/willRename",
};

/// A move, with the edits that syntax gives for it.
struct Move {
    relocation: Relocation,
    tree: PathBuf,
    edits: Vec<(Arc<Document>, Vec<languages::moves::Edit>)>,
    gaps: Vec<Gap>,
}

pub async fn propose(call: &Call, from: &Path, new_path: &str, force: bool) -> Result<Proposal> {
    // A folder's destination may well be written with a final slash.
    let new_path = if from.is_dir() { new_path.trim_end_matches('/') } else { new_path };
    let to = files::to_be_made(&call.dir, new_path)
        .and_then(|to| files::destination(from, &to))
        .map_err(|reason| files::refusal(call, from, &reason))?;
    if to.starts_with(from) {
        return Err(files::refusal(call, from, "it cannot be moved into itself"));
    }
    let moved = if from.is_dir() { files_in(call, from).await?.0 } else { vec![from.to_owned()] };
    let families = call.bifrost.families()?;
    let sources: Vec<_> = moved.iter().filter(|file| families.find(file).is_some()).collect();
    let for_server = sources.iter().find(|file| languages::of(file).mover().is_none());
    let site = for_server.or(sources.first()).map(|file| Site::of(call, file)).transpose()?;
    let folder = from.parent().unwrap_or(from);
    let tree = site.as_ref().map(|site| &*site.tree).filter(|tree| folder.starts_with(tree));
    let tree = tree.or(checkouts::project_repository(folder)).unwrap_or(folder).to_owned();

    let mut it =
        Move { relocation: with_twins(from, &to), tree, edits: Vec::new(), gaps: Vec::new() };
    if let Some(rival) = it.rival(&moved) {
        let reason = format!("imports could not tell its new name from {}", call.shown(&rival));
        return Err(files::refusal(call, from, &reason));
    }
    for language in languages::ALL {
        // Any kind of file may be imported, as a style sheet is.
        let is_concerned =
            |file: &PathBuf| languages::find(file).is_none_or(|own| own.ids() == language.ids());
        if moved.iter().any(is_concerned) {
            it.follow(call, language, &moved).await?;
        }
    }
    let (mut scope, plan) = match (for_server, &site) {
        (Some(file), Some(site)) => {
            Question::about(call, site, "moveFile", file)
                .ask(|session| it.with_server(session, file))
                .await?
        }
        _ => {
            let (name, root) =
                site.as_ref().map_or(("files", &it.tree), |it| (&it.family.name, &it.root));
            let plan = Planner::without_server(call, &it.tree)
                .plan(it.steps(WorkspaceEdit::default()))
                .await?;
            (Scope::of_program(call, name, root), plan)
        }
    };
    it.gaps.iter().for_each(|gap| scope.add(gap.clone()));
    require_whole(&scope, force, |_| false)?;
    let changes_module = languages::of(from).is_folder_a_module() && from.parent() != to.parent();
    if changes_module {
        scope.notes.push("imports were not updated: the file is now in another package.".into());
    }
    let stale = stale_paths(call, &moved, &it.relocation, &it.edits).await?;
    if !stale.is_empty() {
        let places = some_of(stale.into_iter());
        scope
            .notes
            .push(format!("relative paths were not updated, and now lead elsewhere: {places}."));
    }
    let leftovers = Leftovers::listed(mentions_of_path(call, &it.tree, from, &it.edits).await?);
    let plan = Plan { keeps_meaning: true, ..plan };
    Ok(Proposal { scope, outcome: Outcome::Plan(plan, Some(leftovers)) })
}

/// A stub moves with its module.
fn with_twins(from: &Path, to: &Path) -> Relocation {
    let language = languages::of(from);
    let twins = language.twins(from).into_iter().zip(language.twins(to));
    let twins = twins.filter(|(twin, _)| twin.is_file() && from.extension() == to.extension());
    Relocation([(from.to_owned(), to.to_owned())].into_iter().chain(twins).collect())
}

impl Move {
    /// A file that stays, and has the module's name that one of `moved` will have.
    fn rival(&self, moved: &[PathBuf]) -> Option<PathBuf> {
        let places = moved.iter().map(|file| self.relocation.apply(file));
        let mut rivals = places.flat_map(|to| {
            languages::of(&to).mover().map(|mover| mover.rivals(&to)).unwrap_or_default()
        });
        rivals.find(|rival| rival.is_file() && self.relocation.apply(rival) == *rival)
    }

    /// Adds the edits to the files of `language`. The files in `moved` are among those that move.
    async fn follow(
        &mut self,
        call: &Call,
        language: &'static dyn Language,
        moved: &[PathBuf],
    ) -> Result<()> {
        let Some(mover) = language.mover() else { return Ok(()) };
        let (relocation, tree) = (self.relocation.clone(), self.tree.clone());
        let from = &relocation.0[0].0;
        let name = language.module_name(from).filter(|_| from.is_file());
        let name =
            name.unwrap_or_else(|| from.file_name().unwrap_or_default().to_string_lossy().into());
        let own = language.ids().iter().map(|(extension, _)| &extension[1..]);
        let extensions: Vec<_> =
            own.chain(mover.configuration().iter().copied()).map(str::to_owned).collect();
        let mut found = search::Mentions::default();
        if !crate::paths::is_too_broad(&tree) {
            found = search::files_matching(call, &tree, &mover.pattern(&name), &extensions).await?;
        }
        let has_extension =
            |file: &&PathBuf| extensions.iter().any(|it| file.extension() == Some(it.as_ref()));
        found.files.extend(
            moved
                .iter()
                .chain(relocation.0.iter().map(|(from, _)| from))
                .filter(has_extension)
                .cloned(),
        );
        found.files.sort();
        found.files.dedup();

        let (word, count) = (name.clone(), found.files.len());
        let follow = move || {
            let sources = Sources::new(language, &tree, found.files);
            let documents: Vec<_> =
                sources.candidates.par_iter().filter_map(|file| sources.get(file)).collect();
            let is_unread = |it: &&Arc<Document>| {
                languages::find(&it.file).is_some()
                    && it.mentions(&word).any(|mention| !it.is_parsed(&mention.span))
                    && it.facts.imports.iter().all(|import| !it.at(&import.span).contains(&word))
                    && it.facts.declarations.is_empty()
            };
            let unparsed: Vec<_> =
                documents.iter().filter(is_unread).map(|it| it.file.clone()).collect();
            let edits = mover.follow(&sources, &documents, &relocation).and_then(|edits| {
                match documents.par_iter().zip(&edits).any(|(it, edits)| is_broken_by(it, edits)) {
                    true => Err("an import of the new name would not parse".into()),
                    false => Ok(edits),
                }
            });
            (edits, documents, unparsed)
        };
        let (edits, documents, unparsed) = blocking(follow).await?;
        let edits =
            edits.map_err(|doubt| Error::Refused(format!("No files were changed, as {doubt}.")))?;
        let unreadable = found.unreadable + count - documents.len();
        self.gaps.extend(
            Some(Gap::Unreadable(unreadable))
                .filter(|gap| unreadable > 0 && !self.gaps.contains(gap)),
        );
        if !unparsed.is_empty() {
            let files = unparsed.iter().map(|file| call.shown(file)).collect();
            self.gaps.push(Gap::Unexamined { name, files, obstacle: Obstacle::Unparsed });
        }
        self.edits.extend(documents.into_iter().zip(edits));
        Ok(())
    }

    fn steps(&self, mut by_server: WorkspaceEdit) -> Vec<WorkspaceEdit> {
        let edits = self
            .edits
            .iter()
            .map(|(document, edits)| Step::Rewrite(document.clone(), edits.clone()));
        by_server.steps.splice(..0, edits);
        let moves = self.relocation.0.iter().cloned();
        let moves = moves.map(|(from, to)| Step::Move { from, to, options: Options::default() });
        vec![by_server, WorkspaceEdit { steps: moves.collect() }]
    }

    /// The plan with the edits that the server of `file`, which is among the moved, offers.
    async fn with_server(&self, session: Session, file: &Path) -> Result<(Scope, Plan), Fault> {
        let (view, (from, to)) = (&session.view, &self.relocation.0[0]);
        view.ready().await?;
        let mut imports = WorkspaceEdit::default();
        if WILL_RENAME.is_offered(view) {
            open_importers(&session, file, from).await?;
            let moved = json!({ "oldUri": uri::from_path(from), "newUri": uri::from_path(to) });
            imports = ask_for_edit(&session, || WILL_RENAME.ask(view, json!({ "files": [moved] })))
                .await?;
        }
        let mut scope = session.scope();
        if imports.edited_files().next().is_none() {
            let reason = match WILL_RENAME.is_offered(view) {
                true => "offered no change for this move",
                false => "cannot do that",
            };
            scope.notes.push(format!(
                "imports were not updated: {} {reason}.",
                view.backend().launch().server
            ));
        }
        Ok((scope, Planner::new(&session, None).plan(self.steps(imports)).await?))
    }
}

/// Gives the server of `file` the files that mention `moved` and that it may not have loaded.
async fn open_importers(session: &Session, file: &Path, moved: &Path) -> Result<(), Fault> {
    let (view, module) =
        (&session.view, session.language_of(file).module_name(moved).unwrap_or_default());
    let mut found = session.sources_with(std::slice::from_ref(&module)).await?;
    found.files.retain(|importer| importer != file && session.site.family.handles(importer));
    let mut unloaded = view.reach(file, found.files).await?.if_opened;
    if unloaded.len() > view.open_budget() {
        session.note(Gap::OverLimit(Limit::Importers { module }));
        unloaded.truncate(view.open_budget());
    }
    let failed = view.open_all(&unloaded).await.iter().filter(|text| text.is_err()).count();
    if found.unreadable + failed > 0 {
        session.note(Gap::Unreadable(found.unreadable + failed));
    }
    Ok(view.absorb(&unloaded).await?)
}
