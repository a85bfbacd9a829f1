//! What is kept of each file to follow a change through it.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use super::{
    surface::{Surface, Unit, exported_name},
    words::{FileId, Word, Words, pieces},
};
use crate::{
    languages::{Audience, Document, Resolution, Resolver},
    syntax::{Identifier, Import, Item, Role},
};

pub struct Node {
    pub file: PathBuf,
    pub id: FileId,
    /// The word by which others import it.
    pub module: Option<Word>,
    pub audience: Audience,
    pub passes_on_imports: bool,
    pub units: Vec<Unit>,
    pub links: Vec<Link>,
    /// The manifests of the packages whose names it can reach with no import.
    pub packages: Vec<PathBuf>,
    /// Every name in it.
    pub words: Words,
    /// Each `owner.member` in it, where an owner can be a module that the file does not import.
    pub qualified: Words,
    /// The words in the parts that did not parse, any of which could be an import or a declaration.
    pub unparsed: Words,
    /// It has code that a server may pass over.
    pub has_blind_spots: bool,
}

/// An import, and where it leads.
pub struct Link {
    /// `None` if it could be any file.
    pub targets: Option<Vec<(FileId, Option<Word>)>>,
    /// It leads to declarations that a build may have made from other files.
    pub stubs: Vec<FileId>,
    pub taken: Taken,
    pub local: Option<Word>,
    /// The module's object is used in other ways than to qualify a name.
    pub is_used_whole: bool,
    /// The names by which it is passed on. `None` stands for all that the module has.
    pub exported_as: Vec<Option<Word>>,
    /// What it loads, if that may declare names for the whole project.
    pub loads: Option<Word>,
    /// The words of the module's path.
    pub path: Words,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Taken {
    Name(Word),
    Module,
    All,
}

impl Node {
    /// This blocks.
    pub fn of(document: &Document, resolver: &dyn Resolver) -> Self {
        let (facts, language) = (&document.facts, document.language);
        let lost = facts.unparsed.iter().flat_map(|span| pieces(document.at(span)));
        let unparsed: Words = lost.map(Word::of).collect();
        let names = facts.identifiers.iter().map(|it| Word::of(document.at(&it.span)));
        let imports = facts.imports.iter().enumerate();
        let is_optional = |span| language.may_be_off(document.at(span));
        Self {
            file: document.file.clone(),
            id: FileId::of(&document.file),
            module: module_word(&document.file),
            audience: language.audience(document),
            passes_on_imports: language.passes_on_imports(),
            units: Surface::of(document).units(),
            links: imports.map(|(at, import)| Link::of(document, at, import, resolver)).collect(),
            packages: resolver.packages_in_sight(&document.file),
            words: names.chain(unparsed.iter()).collect(),
            qualified: qualified_names(document),
            unparsed,
            has_blind_spots: facts.conditionals.iter().any(is_optional),
        }
    }

    /// The files that its imports are known to lead to.
    pub fn imported(&self) -> impl Iterator<Item = FileId> {
        self.links.iter().flat_map(Link::files)
    }

    pub fn imports_any(&self, files: &HashSet<FileId>) -> bool {
        !files.is_empty() && self.imported().any(|it| files.contains(&it))
    }
}

impl Link {
    /// The files that it is known to lead to.
    pub fn files(&self) -> impl Iterator<Item = FileId> {
        self.targets.iter().flatten().map(|(id, _)| *id)
    }

    fn of(document: &Document, index: usize, import: &Import, resolver: &dyn Resolver) -> Self {
        let files = match resolver.resolve(&document.file, document.source(), import) {
            Resolution::Files(files) => Some(files),
            Resolution::Dependency => Some(Vec::new()),
            Resolution::Unknown => None,
        };
        let taken = match &import.item {
            Item::Name(name) if document.at(name) != "default" => {
                Taken::Name(Word::of(document.at(name)))
            }
            Item::Name(_) | Item::Default => Taken::Name(Word::default_export()),
            Item::Module => Taken::Module,
            Item::All => Taken::All,
        };
        let exports = document.facts.exports.iter().filter(|export| export.import == Some(index));
        let stubs = files.iter().flatten().filter(|file| document.language.is_stub(file));
        let local = import.local.as_ref().map(|local| document.at(local));
        let module_name =
            document.language.qualifier(document, import).filter(|_| taken == Taken::Module);
        // In a named import, only a submodule could be used whole.
        let may_be_module = taken == Taken::Module || files.as_ref().is_some_and(|it| it.len() > 1);
        // `import a.b` names `b` only as a member.
        let is_member = taken == Taken::Module && document.language.has_implicit_submodules();
        let member = import.module.rsplit('.').next().filter(|_| is_member);
        let last_part = import.module.rsplit('/').next().unwrap_or_default();
        let stem = last_part.split('.').find(|part| !part.is_empty());
        Self {
            loads: document.language.may_load_globals(import).then(|| Word::of(&import.module)),
            stubs: stubs.map(|file| FileId::of(file)).collect(),
            targets: files
                .map(|files| files.iter().map(|it| (FileId::of(it), module_word(it))).collect()),
            taken,
            local: local.or(module_name).or(member).map(Word::of),
            is_used_whole: module_name.is_none()
                && (!may_be_module || is_used_whole(document, import, local)),
            exported_as: exports.map(|export| exported_name(document, export)).collect(),
            path: pieces(&import.module)
                .chain(stem)
                .chain(import.module.split('/'))
                .map(Word::of)
                .collect(),
        }
    }
}

fn qualified_names(document: &Document) -> Words {
    if !document.language.has_implicit_submodules() {
        return Words::default();
    }
    let qualified = |it: &Identifier| {
        let Role::Member { owner } = &it.role else { return None };
        let owner = document.at(owner).rsplit('.').next()?;
        Some(Word::of(owner.trim()).with(Word::of(document.at(&it.span))))
    };
    document.facts.identifiers.iter().filter_map(qualified).collect()
}

/// An import with no name is an expression, unless it only loads the module.
fn is_used_whole(document: &Document, import: &Import, local: Option<&str>) -> bool {
    let Some(local) = local else { return true };
    let uses = document.facts.identifiers.iter().filter(|it| document.at(&it.span) == local);
    let is_variable =
        |role: &Role| matches!(role, Role::Variable | Role::Shorthand | Role::Unknown);
    let mut uses = uses.filter(|it| is_variable(&it.role) && !import.span.contains(&it.span.start));
    uses.any(|it| {
        ![".", "::"].iter().any(|sign| document.source()[it.span.end..].starts_with(sign))
    })
}

pub fn module_word(file: &Path) -> Option<Word> {
    crate::languages::of(file).module_name(file).as_deref().map(Word::of)
}
