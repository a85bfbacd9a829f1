//! A file's text with its facts, and the names in it.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use bifrost_actors::text::{Point, Text};

use super::{Language, Plain};
use crate::syntax::{
    Binding, BindingKind, Declaration, Export, Facts, Identifier, Import, Item, Kind, Role,
    ScopeKind, Span, TextKind,
    words::{whole_words, word_around},
};

pub struct Document {
    pub file: PathBuf,
    pub text: Arc<Text>,
    pub facts: Arc<Facts>,
    pub language: &'static dyn Language,
    index: OnceLock<HashMap<(Part, usize), usize>>,
}

/// The part that a name plays in a declaration, an import or an export.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    Declared,
    Base,
    Imported,
    Exported,
}

/// One occurrence of a name.
#[derive(Clone)]
pub struct Mention {
    pub document: Arc<Document>,
    pub span: Span,
}

impl Document {
    /// This blocks.
    pub fn parse(file: &Path, text: Arc<Text>, language: &'static dyn Language) -> Arc<Self> {
        Arc::new(Self::new(file, language.facts(file, &text), text, language))
    }

    /// Like [`Self::parse`], for a document that is asked only for its declarations.
    pub fn outlined(file: &Path, text: Arc<Text>, language: &'static dyn Language) -> Self {
        Self::new(file, language.outliner(file).facts(file, &text), text, language)
    }

    /// Like [`Self::outlined`], for a document that will not be needed again.
    pub fn outlined_once(file: &Path, text: Arc<Text>, language: &'static dyn Language) -> Self {
        Self::new(file, language.outliner(file).facts_once(file, &text).into(), text, language)
    }

    fn new(
        file: &Path,
        facts: Arc<Facts>,
        text: Arc<Text>,
        language: &'static dyn Language,
    ) -> Self {
        Self { file: file.to_owned(), text, facts, language, index: OnceLock::new() }
    }

    /// A file that is looked at as text alone.
    pub fn plain(file: &Path, text: Arc<Text>) -> Arc<Self> {
        Arc::new(Self::new(file, Facts::unknown(text.as_str().len()).into(), text, &Plain))
    }

    pub fn source(&self) -> &str {
        self.text.as_str()
    }

    /// The text of `span`.
    pub fn at(&self, span: &Span) -> &str {
        self.source().get(span.clone()).unwrap_or_default()
    }

    /// The names that it uses and does not bind.
    pub fn free_names(&self) -> HashSet<&str> {
        let variables = self.facts.identifiers.iter().filter(|it| it.role == Role::Variable);
        let free = variables.filter(|it| self.facts.binding_of(self.source(), it).is_none());
        free.map(|it| self.at(&it.span)).collect()
    }

    pub fn mention(self: &Arc<Self>, span: &Span) -> Mention {
        Mention { document: self.clone(), span: span.clone() }
    }

    /// Each whole-word occurrence of `name`.
    pub fn mentions<'a>(self: &'a Arc<Self>, name: &'a str) -> impl Iterator<Item = Mention> {
        whole_words(self.source(), name).map(|at| self.mention(&(at..at + name.len())))
    }

    /// The mentions of `name` that `span` holds or borders on.
    pub fn mentions_touching(self: &Arc<Self>, span: &Span, name: &str) -> Vec<Mention> {
        let text = self.source();
        let (start, end) = (word_around(text, span.start).start, word_around(text, span.end).end);
        let found = whole_words(&text[start..end], name).map(|at| start + at);
        found.map(|at| self.mention(&(at..at + name.len()))).collect()
    }

    /// Whether the parser made sense of all of `span`.
    pub fn is_parsed(&self, span: &Span) -> bool {
        !self.facts.unparsed.iter().any(|lost| lost.start <= span.end && span.start <= lost.end)
    }

    /// The declarations around `declaration`, innermost first.
    pub fn ancestors<'a>(
        &'a self,
        declaration: &'a Declaration,
    ) -> impl Iterator<Item = &'a Declaration> {
        let parent = |child: &&Declaration| self.facts.declarations.get(child.parent?);
        std::iter::successors(parent(&declaration), parent)
    }

    /// The names that lead to `declaration`, as in `Cart` and `total`.
    pub fn path_of(&self, declaration: &Declaration) -> Vec<&str> {
        let mut path = vec![self.at(&declaration.name)];
        let parent = self.ancestors(declaration).next();
        if parent.is_none_or(|parent| parent.kind != Kind::Extension) {
            path.extend(declaration.owner.as_ref().map(|owner| self.at(owner)));
        }
        path.extend(self.ancestors(declaration).map(|outer| self.at(&outer.name)));
        path.retain(|name| !name.is_empty());
        path.reverse();
        path
    }

    /// The innermost declaration that holds `offset` and is `wanted`.
    pub fn around(&self, offset: usize, wanted: fn(Kind) -> bool) -> Option<&Declaration> {
        let holds = |found: &&Declaration| found.span.contains(&offset) && wanted(found.kind);
        self.facts.declarations.iter().rfind(holds)
    }

    fn find(&self, part: Part, offset: usize) -> Option<usize> {
        self.index.get_or_init(|| index_of(&self.facts)).get(&(part, offset)).copied()
    }
}

fn index_of(facts: &Facts) -> HashMap<(Part, usize), usize> {
    let mut index = HashMap::new();
    let mut add = |part, span: &Span, position| _ = index.insert((part, span.start), position);
    for (position, declaration) in facts.declarations.iter().enumerate() {
        if declaration.kind != Kind::Extension && !declaration.name.is_empty() {
            add(Part::Declared, &declaration.name, position);
        }
        declaration.bases.iter().for_each(|base| add(Part::Base, base, position));
    }
    let imports = facts.imports.iter().map(|import| (Part::Imported, &import.item, &import.local));
    let exports = facts.exports.iter().map(|export| (Part::Exported, &export.item, &export.local));
    for (position, (part, item, local)) in imports.enumerate().chain(exports.enumerate()) {
        item.name().into_iter().chain(local).for_each(|name| add(part, name, position));
    }
    index
}

impl Item {
    pub fn name(&self) -> Option<&Span> {
        if let Self::Name(name) = self { Some(name) } else { None }
    }
}

impl Kind {
    pub fn is_callable(self) -> bool {
        matches!(self, Self::Function | Self::Method | Self::Constructor)
    }

    pub fn has_members(self) -> bool {
        matches!(self, Self::Class | Self::Struct | Self::Enum | Self::Interface | Self::Extension)
    }
}

impl Mention {
    pub fn name(&self) -> &str {
        self.document.at(&self.span)
    }

    pub fn file(&self) -> &Path {
        &self.document.file
    }

    pub fn point(&self) -> Point {
        self.document.text.point(self.span.start)
    }

    /// Another name in the same file.
    pub fn beside(&self, span: &Span) -> Self {
        self.document.mention(span)
    }

    /// `None` in a string, a comment or a keyword, and in a file that has no facts.
    pub fn identifier(&self) -> Option<&Identifier> {
        let facts = &self.document.facts;
        facts.identifier_at(self.span.start).filter(|found| found.span == self.span)
    }

    pub fn role(&self) -> Option<&Role> {
        self.identifier().map(|identifier| &identifier.role)
    }

    /// The kind of string or comment that it is a word of, unless it is code within that.
    pub fn text_kind(&self) -> Option<TextKind> {
        let text = self.document.facts.text_at(self.span.start);
        text.filter(|_| self.identifier().is_none()).map(|text| text.kind)
    }

    /// Whether it is all that a string holds.
    pub fn is_whole_string(&self) -> bool {
        let text = self.document.facts.text_at(self.span.start);
        text.is_some_and(|text| text.kind == TextKind::String && text.span == self.span)
    }

    pub fn binding(&self) -> Option<&Binding> {
        self.document.facts.binding_of(self.document.source(), self.identifier()?)
    }

    /// The kind of scope in which this file itself declares the variable.
    pub fn declaring_scope(&self) -> Option<ScopeKind> {
        let binding = self.binding().filter(|binding| binding.kind != BindingKind::Import)?;
        Some(self.document.facts.scopes.get(binding.scope)?.kind)
    }

    /// The declaration that it is the name of.
    pub fn declaration(&self) -> Option<&Declaration> {
        self.document.facts.declarations.get(self.document.find(Part::Declared, self.span.start)?)
    }

    /// The names that lead to the declaration that it is the name of.
    pub fn path(&self) -> Option<Vec<&str>> {
        Some(self.document.path_of(self.declaration()?))
    }

    /// Whether it declares something here, even if an outline would not list that.
    pub fn is_declaration(&self) -> bool {
        let is_binding = || self.binding().is_some_and(|binding| binding.name == self.span);
        self.declaration().is_some()
            || self.role() == Some(&Role::MemberDeclaration)
            || self.declaring_scope().is_some() && is_binding()
    }

    /// The type whose member it declares.
    pub fn class(&self) -> Option<&Declaration> {
        let parent = self.document.ancestors(self.declaration()?).next();
        parent.filter(|parent| parent.kind.has_members())
    }

    /// The function whose parameter it is, if a caller can name that.
    pub fn function_of_parameter(&self) -> Option<&Declaration> {
        let binding = self.binding().filter(|binding| binding.kind == BindingKind::Parameter)?;
        let function = self.document.around(binding.name.start, Kind::is_callable)?;
        let is_inside = |body: &Span| body.contains(&binding.name.start);
        // Within the body it is a lambda's.
        (!function.body.as_ref().is_some_and(is_inside)).then_some(function)
    }

    /// The declaration that has it for a base.
    pub fn subtype(&self) -> Option<&Declaration> {
        self.document.facts.declarations.get(self.document.find(Part::Base, self.span.start)?)
    }

    /// The import that it is one of the names of.
    pub fn import(&self) -> Option<&Import> {
        self.document.facts.imports.get(self.document.find(Part::Imported, self.span.start)?)
    }

    /// The import that brings it into this file.
    pub fn imported_by(&self) -> Option<&Import> {
        let at = self.binding().map_or(self.span.start, |binding| binding.name.start);
        let bound = || self.document.facts.imports.get(self.document.find(Part::Imported, at)?);
        self.import().or_else(bound)
    }

    /// The export that it is one of the names of.
    pub fn export(&self) -> Option<&Export> {
        self.document.facts.exports.get(self.document.find(Part::Exported, self.span.start)?)
    }

    /// For a shorthand whose value is imported, the name in that import. tsserver 5.9 follows such a
    /// shorthand no further, and a rename from it leaves the import without its old name.
    pub fn import_of_shorthand(&self) -> Option<Self> {
        let is_shorthand = self.role() == Some(&Role::Shorthand) && self.import().is_none();
        let has_one_meaning = self.document.language.rules().imports_whole_names;
        let import = self.imported_by().filter(|_| is_shorthand && has_one_meaning)?;
        Some(self.beside(import.local.as_ref()?))
    }

    /// The words before a shorthand that belong to its variable, and not to its key.
    pub fn lead(&self) -> &str {
        let whole = self.document.language.renamed_span(self);
        let is_led = self.role() == Some(&Role::Shorthand) && whole.end == self.span.end;
        if is_led { self.document.at(&(whole.start..self.span.start)) } else { "" }
    }

    /// Whether it is called here. Where syntax cannot tell, an opening bracket counts.
    pub fn is_call(&self) -> bool {
        let is_unknown = self.role().is_none_or(|role| *role == Role::Unknown);
        self.identifier().is_some_and(|identifier| identifier.call.is_some())
            || is_unknown && self.document.source()[self.span.end..].trim_start().starts_with('(')
    }

    /// Whether the parser made sense of all that decides what the name is bound to.
    pub fn is_parsed(&self) -> bool {
        let facts = &self.document.facts;
        let scope = self.binding().and_then(|binding| facts.scopes.get(binding.scope));
        self.document.is_parsed(scope.map_or(&self.span, |scope| &scope.span))
    }
}

impl PartialEq for Mention {
    fn eq(&self, other: &Self) -> bool {
        self.span == other.span && self.file().as_os_str() == other.file().as_os_str()
    }
}

impl Eq for Mention {}

impl std::hash::Hash for Mention {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.span.start, self.file().as_os_str()).hash(state);
    }
}
