//! Moves a top-level declaration to another file, with the imports that it needs and that its
//! users need. It goes by syntax, and refuses where that cannot be sure.

mod arrival;
mod cycles;
mod effects;
mod source;
mod users;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use bifrost_actors::text::Text;
use source::Moved;

use super::{
    Outcome, Proposal,
    planner::Planner,
    require_whole,
    rewrite::Rewrite,
    workspace_edit::{Options, Step, WorkspaceEdit},
};
use crate::{
    Call, Error, Result,
    call::blocking,
    edit::files,
    gap::Gap,
    languages::{
        self, Document, Mention,
        moves::{DeclarationMover, Doubt, Part, Sources, Taken},
    },
    paths,
    render::some_of,
    search,
    servers::Site,
    session::{Scope, target::Address},
    syntax::FILE_SCOPE,
};

/// What all steps of one move share.
struct Move {
    mover: &'static dyn DeclarationMover,
    sources: Sources,
    moved: Moved,
    /// The destination, which is empty if it is new.
    destination: Arc<Document>,
}

/// Something that a file must import once the declaration has moved.
struct Need {
    taken: Taken,
    uses: Vec<Mention>,
    /// The project's own files that it leads to.
    files: Vec<PathBuf>,
}

pub async fn propose(
    call: &Call,
    file: &Path,
    address: Address<'_>,
    new_path: &str,
) -> Result<Proposal> {
    let (site, language) = (Site::of(call, file)?, languages::of(file));
    let to = files::to_be_made(&call.dir, new_path).and_then(|to| files::locate(&to));
    let to = to.map_err(|reason| files::refusal(call, file, &reason))?;
    let name = address.symbol.map(str::trim).unwrap_or_default().to_owned();
    let refuse = |doubt: &str| {
        Error::Refused(format!(
            "No files were changed. `{name}` in {} cannot be moved, as {doubt}.",
            call.shown(file)
        ))
    };
    let mover = language.mover().and_then(|mover| mover.declarations());
    let mover = mover.ok_or_else(|| refuse("its language has no such move"))?;
    if name.is_empty() {
        return Err(Error::failed("This operation needs `symbol`."));
    } else if languages::of(&to).ids() != language.ids() || language.is_stub(&to) || to == file {
        return Err(refuse("the destination must be another source file of its language"));
    } else if paths::is_too_broad(&site.tree) {
        return Err(refuse("it is in no project"));
    }
    let rivals = language.mover().filter(|_| !to.exists()).map(|mover| mover.rivals(&to));
    if let Some(rival) = rivals.iter().flatten().find(|rival| rival.is_file()) {
        return Err(refuse(&format!(
            "imports could not tell the new file from {}",
            call.shown(rival)
        )));
    }
    // A file may reach it by its name, or by taking all of its module.
    let words =
        [Some(name.clone()), language.module_name(file)].into_iter().flatten().collect::<Vec<_>>();
    let found =
        search::files_mentioning(call, &site.tree, &words, &site.family.searched_extensions())
            .await?;
    let mut scope = Scope::of_program(call, &site.family.name, &site.root);
    if found.unreadable > 0 {
        scope.add(Gap::Unreadable(found.unreadable));
    }
    require_whole(&scope, false, |_| false)?;

    let (from, tree, wanted) = (file.to_owned(), site.tree.clone(), name.clone());
    let work = move || {
        let sources = Sources::new(language, &tree, found.files);
        let source = sources.get(&from).ok_or("its file cannot be read")?;
        let destination = match to.exists() {
            true => sources.get(&to).ok_or("the destination cannot be read")?,
            false => Document::parse(&to, Arc::new(Text::new("")), language),
        };
        if source.facts.declarations.iter().any(|it| it.is_implicit) {
            return Err("its file is a component".to_owned());
        }
        let moved = Moved::of(&source, &wanted, mover)?;
        Move { mover, sources, moved, destination }.steps()
    };
    let (steps, notes) = blocking(work).await?.map_err(|doubt| refuse(&doubt))?;
    scope.notes.extend(notes);
    let plan =
        Planner::without_server(call, &site.tree).plan(vec![WorkspaceEdit { steps }]).await?;
    Ok(Proposal { scope, outcome: Outcome::Plan(plan, None) })
}

impl Move {
    /// The steps of the move and notes on it. This blocks.
    fn steps(&self) -> Result<(Vec<Step>, Vec<String>), Doubt> {
        let (source, destination, name) =
            (&self.moved.declared.document, &self.destination, self.moved.name());
        let has_twin =
            |it: &Document| it.language.twins(&it.file).iter().any(|twin| twin.is_file());
        if has_twin(source) || has_twin(destination) {
            return Err("a stub declares the same module".into());
        } else if !destination.facts.unparsed.is_empty() {
            return Err("the destination does not parse".into());
        }
        self.check_fit()?;
        self.check_set_up()?;
        if self.sources.others().any(|other| self.mover.mocks(&self.sources, &other, &source.file))
        {
            return Err("a test mocks its module, and the mock would not follow it".into());
        }
        let (mut old, mut new) = (Rewrite::of(source), Rewrite::of(destination));
        if destination.facts.imports.is_empty() {
            new.like = source.clone();
        }
        let mut users = self.users(&mut new)?;
        let needs = self.needs(&mut old, &mut new)?;
        let mut used = self.moved.free_names().into_values().map(|uses| uses[0].name().to_owned());
        if let Some(patched) = used.find(|name| self.is_patched(name)) {
            return Err(format!("it uses `{patched}`, which another file replaces in its module"));
        }
        if !users.rewrites.is_empty() && self.moved.is_completed_later(self.mover) {
            return Err("a later statement in its file may change it, and its users would no \
                        longer load that"
                .into());
        }
        let reason = match users.takes_all {
            true => "some files take that module whole",
            false => "a decorator may register it when that file is loaded",
        };
        users.takes_all |=
            self.may_be_registered() && (self.shares_imports() || self.moved.is_exported());
        let kept = self.moved.uses_left();
        let is_kept = !kept.is_empty() || users.takes_all;
        if !is_kept && users.rewrites.is_empty() && self.has_effect() {
            return Err("nothing would load it any more, and loading it calls something".into());
        }
        let own =
            Taken { is_export: users.takes_all && self.shares_imports(), ..self.taken_by(source)? };
        let own =
            is_kept.then(|| Need { taken: own, uses: kept, files: vec![destination.file.clone()] });
        let cyclic = self.import_without_cycles(own, needs, &users, &mut old, &mut new)?;
        let mut notes = Vec::from_iter((!cyclic.is_empty()).then(|| {
            format!(
                "It takes {} through a cycle of imports, in a way that loads. To end the cycle, \
                 move what it takes too.",
                some_of(cyclic.into_iter())
            )
        }));
        if users.takes_all {
            if !self.shares_imports() && self.moved.is_exported() {
                old.imports.push(Taken { is_export: true, ..self.taken_by(source)? });
                old.imports.retain(|it| {
                    it.is_export || it.local != name || !self.moved.uses_left().is_empty()
                });
            }
            notes.push(format!("Its old file passes `{name}` on, as {reason}."));
        }
        self.drop_unused_imports(&mut old);
        old.edits.extend(self.moved.removals());
        self.add_code(&mut new, is_kept || !users.rewrites.is_empty())?;

        let create = (!destination.file.exists())
            .then(|| Step::Create(destination.file.clone(), Options::default()));
        let rewrites = [old, new].into_iter().chain(users.rewrites).map(|it| it.finish(self.mover));
        Ok((create.into_iter().map(Ok).chain(rewrites).collect::<Result<_, Doubt>>()?, notes))
    }

    /// Whether a module offers every name that it binds, by an import too, and lets others assign it.
    fn shares_imports(&self) -> bool {
        self.destination.language.passes_on_imports()
    }

    /// How `importer` takes the declaration from its new file.
    fn taken_by(&self, importer: &Document) -> Result<Taken, Doubt> {
        let like = if importer.facts.imports.is_empty() {
            &self.moved.declared.document
        } else {
            importer
        };
        Ok(Taken {
            module: self.mover.specifier(
                &self.sources,
                &self.destination.file,
                &importer.file,
                like,
            )?,
            is_type: self.mover.is_type(&self.moved.declared),
            is_export: false,
            part: Part::Name(self.moved.name().into()),
            local: self.moved.name().into(),
        })
    }

    /// Whether `document` has `name` at its top level, or takes it from outside with no import.
    fn is_taken(document: &Arc<Document>, name: &str) -> bool {
        let is_free = |it: Mention| {
            it.role() == Some(&crate::syntax::Role::Variable) && it.binding().is_none()
        };
        !document.facts.bindings_in(document.source(), name, FILE_SCOPE).is_empty()
            || document.mentions(name).any(is_free)
    }
}
