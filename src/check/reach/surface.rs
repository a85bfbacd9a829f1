//! A file's surface: the parts of it that other files can depend on.
//!
//! That is all of its code, apart from the bodies whose type is declared. The surface is cut into
//! units, each with the names by which others know it and the names that it mentions.

use std::collections::{HashMap, HashSet};

use xxhash_rust::xxh3::Xxh3;

use super::{
    order::Order,
    words::{Word, Words, is_in_word, pieces},
};
use crate::{
    languages::{Document, moves::indentation},
    syntax::{
        BindingKind, Declaration, Export, FILE_SCOPE, Identifier, Import, Item, Kind, Span,
        TextKind,
    },
};

/// In a longer chain of variables that read each other, every variable's value counts.
const MAX_NARROWINGS: usize = 8;

/// A top-level declaration, an import, an export, or the statements between those.
pub struct Unit {
    /// With none, it bears on the whole module.
    pub names: Vec<Word>,
    pub mentions: Words,
    pub digest: u64,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Declaration,
    /// It can affect files that name nothing in it.
    Ambient,
    Import,
    Export,
    Statements,
}

/// Spans that are in order and apart.
struct Cuts(Vec<Span>);

impl Cuts {
    fn new(spans: impl IntoIterator<Item = Span>) -> Self {
        let mut spans = Vec::from_iter(spans);
        spans.sort_unstable_by_key(|span| span.start);
        spans.dedup_by(|next, kept| {
            let is_joined = next.start <= kept.end;
            kept.end = if is_joined { kept.end.max(next.end) } else { kept.end };
            is_joined
        });
        Self(spans)
    }

    fn with(&self, more: impl IntoIterator<Item = Span>) -> Self {
        Self::new(self.0.iter().cloned().chain(more))
    }

    fn holds(&self, offset: usize) -> bool {
        let next = self.0.get(self.0.partition_point(|cut| cut.end <= offset));
        next.is_some_and(|cut| cut.start <= offset)
    }

    /// What is left of `span`.
    fn leave(&self, span: &Span) -> Vec<Span> {
        let (mut left, mut start) = (Vec::new(), span.start);
        let later = &self.0[self.0.partition_point(|cut| cut.end <= span.start)..];
        for cut in later.iter().take_while(|cut| cut.start < span.end) {
            left.extend((start < cut.start).then_some(start..cut.start));
            start = cut.end;
        }
        left.extend((start < span.end).then_some(start..span.end));
        left
    }
}

pub struct Surface<'a> {
    document: &'a Document,
    /// The comments, and the bodies that other files cannot depend on.
    hidden: Cuts,
}

impl<'a> Surface<'a> {
    pub fn of(document: &'a Document) -> Self {
        let facts = &document.facts;
        let comments = facts.texts.iter().filter(|text| text.kind == TextKind::Comment);
        let comments = Cuts::new(comments.map(|comment| comment.span.clone()));
        let name = |declaration: &Declaration| document.at(&declaration.name);
        // Around a parse error, what looks like a body may be the rest of the file.
        let mut closed = Vec::from_iter(facts.declarations.iter().filter(|it| {
            !it.exposes_body
                && it.body.as_ref().is_some_and(|body| document.is_parsed(body))
                && !document.language.governs_module(name(it))
        }));
        for round in 0..=MAX_NARROWINGS {
            let hidden = comments.with(closed.iter().filter_map(|it| it.body.clone()));
            let (count, is_last) = (closed.len(), round + 1 >= MAX_NARROWINGS);
            if closed.iter().any(|it| it.is_narrowed) {
                let read = names_read(document, &hidden);
                closed.retain(|it| !(it.is_narrowed && (is_last || read.contains(name(it)))));
            }
            if closed.len() == count {
                return Self { document, hidden };
            }
        }
        Self { document, hidden: comments }
    }

    /// Equal for two texts that differ only in what no other file can depend on.
    pub fn digest(&self) -> u64 {
        self.digest_of(&self.hidden.leave(&(0..self.document.source().len())))
    }

    pub fn units(&self) -> Vec<Unit> {
        let (document, facts) = (self.document, &self.document.facts);
        let declarations = self.top_level();
        let declared = self.hidden.with(declarations.iter().map(|it| it.span.clone()));
        let imports = facts.imports.iter().map(|import| (&import.item, &import.local));
        let listed = imports.chain(facts.exports.iter().map(|it| (&it.item, &it.local)));
        let names = listed.flat_map(|(item, local)| item.name().into_iter().chain(local));
        let unlisted = declared.with(names.cloned());
        let statements = facts.imports.iter().map(|import| import.span.clone());
        let statements = statements.chain(facts.exports.iter().map(|it| it.span.clone()));
        let mut rest = declared.with(statements).leave(&(0..document.source().len()));
        rest.retain(|span| self.significant(span).next().is_some());

        let (mut units, order) = (Vec::<Unit>::new(), Order::of(document));
        let globals = facts.bindings.iter().filter(|binding| binding.kind == BindingKind::Global);
        let globals = Vec::from_iter(globals.map(|binding| &binding.name));
        for declaration in &declarations {
            // A declaration's place among the statements can decide whether it counts.
            let place = rest.partition_point(|span| span.start < declaration.span.start);
            let mut unit = self.declaration(declaration, place, units.last());
            unit.digest ^= order.digest(declaration.span.start, unit.mentions.iter());
            let assigned = globals.iter().filter(|name| declaration.span.contains(&name.start));
            if !unit.names.is_empty() {
                unit.names.extend(assigned.map(|name| self.word(name)));
            }
            units.push(unit);
        }
        units.extend(facts.imports.iter().filter_map(|import| {
            let unit = self.import(import, &unlisted)?;
            let place = order.digest(import.span.start, unit.names.iter().copied());
            Some(Unit { digest: unit.digest ^ place, ..unit })
        }));
        units.extend(facts.exports.iter().map(|export| self.export(export, &unlisted)));

        // A statement can assign to any of the file's names that it mentions.
        let mentions = self.mentions(&rest);
        let bound = facts.bindings.iter().filter(|binding| binding.scope == FILE_SCOPE);
        let bound = bound.filter(|binding| binding.kind != BindingKind::Import);
        let mut names = Vec::from_iter(bound.map(|binding| self.word(&binding.name)));
        names.retain(|name| mentions.has(*name));
        let valueless =
            declarations.iter().filter(|it| it.kind == Kind::Variable && it.body.is_none());
        names.extend(valueless.map(|variable| self.word(&variable.name)));
        // It can also decide whether a declaration or an import inside it counts.
        let imported = facts.imports.iter().filter(|it| !declared.holds(it.span.start));
        let imported = imported.filter_map(|it| Some((&it.span, it.local.as_ref()?)));
        let inner = declarations.iter().map(|it| (&it.span, &it.name)).chain(imported);
        let inner = inner.filter(|(span, _)| self.depth(span) != Some(0));
        names.extend(inner.map(|(_, name)| self.word(name)));
        names.extend(self.tested(&rest));
        let mut digest = Xxh3::new();
        for piece in rest.iter().flat_map(|span| self.significant(span)) {
            let at = piece.as_ptr().addr() - document.source().as_ptr().addr();
            digest.update(&self.depth(&(at..at)).unwrap_or_default().to_le_bytes());
            digest.update(piece.as_bytes());
        }
        units.push(Unit { names, mentions, digest: digest.digest(), role: Role::Statements });
        units
    }

    /// For each declaration at any depth, the names that code would use to reach it, and a digest
    /// of what it says apart from its members.
    pub fn members(&self) -> HashSet<(Vec<Word>, u64)> {
        let all = &self.document.facts.declarations;
        let mut children = HashMap::<usize, Vec<Span>>::new();
        for child in all {
            if let Some(parent) = child.parent.filter(|_| self.is_visible(child)) {
                children.entry(parent).or_default().push(child.span.clone());
            }
        }
        let member = |(index, declaration): (usize, &Declaration)| {
            let members = Cuts::new(children.remove(&index).unwrap_or_default());
            let own = self.hidden.leave(&declaration.span);
            let own = Vec::from_iter(own.iter().flat_map(|span| members.leave(span)));
            let mut names = vec![self.word(&declaration.name)];
            // A field, or a method that an interface asks for, is needed where its type is named.
            let is_implicit = |parent: &&Declaration| {
                parent.kind.has_members()
                    && (declaration.kind != Kind::Method
                        || parent.kind == Kind::Interface
                        || parent.kind == Kind::Extension && !parent.bases.is_empty())
            };
            let parent = self.document.ancestors(declaration).next();
            names.extend(parent.filter(is_implicit).map(|parent| self.word(&parent.name)));
            let mut digest = Xxh3::new();
            parent.inspect(|parent| digest.update(self.document.at(&parent.name).as_bytes()));
            own.iter()
                .flat_map(|span| self.significant(span))
                .for_each(|it| digest.update(it.as_bytes()));
            (names, digest.digest())
        };
        all.iter().enumerate().filter(|(_, it)| self.is_visible(it)).map(member).collect()
    }

    /// The imported names that `statements` pass first to a call, which may be a type guard.
    fn tested(&self, statements: &[Span]) -> impl Iterator<Item = Word> {
        let (text, facts) = (self.document.source(), &self.document.facts);
        let is_tested = move |it: &&Identifier| {
            let binding = facts.binding_of(text, it);
            it.scope == FILE_SCOPE
                && it.call.is_none()
                && binding.is_some_and(|binding| binding.kind == BindingKind::Import)
                && !text[it.span.end..].starts_with('.')
                && text[..it.span.start].ends_with('(')
        };
        self.identifiers(statements).filter(is_tested).map(|it| self.word(&it.span))
    }

    /// How far `span` is indented, if it starts its line.
    fn depth(&self, span: &Span) -> Option<usize> {
        indentation(self.document.source(), span.start).map(str::len)
    }

    fn is_visible(&self, declaration: &Declaration) -> bool {
        !self.hidden.leave(&declaration.span).is_empty()
    }

    /// Where names need no import, a namespace is only a way to spell those inside it.
    fn top_level(&self) -> Vec<&'a Declaration> {
        let (document, all) = (self.document, &self.document.facts.declarations);
        let parents = HashSet::<usize>::from_iter(all.iter().filter_map(|it| it.parent));
        let mut opened = HashSet::new();
        let mut top = Vec::new();
        for (index, declaration) in all.iter().enumerate() {
            if declaration.parent.is_some_and(|parent| !opened.contains(&parent)) {
                continue;
            } else if declaration.kind == Kind::Module
                && document.facts.shares_globals
                && parents.contains(&index)
                && !document.language.is_ambient(document, declaration)
            {
                opened.insert(index);
            } else {
                top.push(declaration);
            }
        }
        top
    }

    fn declaration(&self, declaration: &Declaration, place: usize, last: Option<&Unit>) -> Unit {
        let (document, language) = (self.document, self.document.language);
        let parts = self.hidden.leave(&declaration.span);
        let place = place ^ self.depth(&declaration.span).unwrap_or_default() << 16;
        let mut digest = self.digest_of(&parts).wrapping_add(place as u64);
        let mut mentions = self.mentions(&parts);
        if language.has_types_in_strings()
            && !declaration.kind.is_callable()
            && !declaration.kind.has_members()
        {
            let texts = &document.facts.texts;
            let later =
                &texts[texts.partition_point(|it| it.span.start < declaration.span.start)..];
            let own = later.iter().take_while(|it| it.span.start < declaration.span.end);
            let strings =
                own.filter(|it| it.kind == TextKind::String && !self.hidden.holds(it.span.start));
            let words = strings.flat_map(|it| pieces(document.at(&it.span))).map(Word::of);
            mentions = mentions.iter().chain(words).collect();
        }
        // A constant with no value takes its type and value from the one before it.
        if let Some(last) =
            last.filter(|_| declaration.kind == Kind::Constant && declaration.body.is_none())
        {
            digest = digest.rotate_left(1) ^ last.digest;
            mentions = mentions.iter().chain(last.mentions.iter()).collect();
        }
        let own = declaration.owner.iter().chain([&declaration.name]).map(|name| document.at(name));
        let mut names = Vec::from_iter(own);
        // The members of a class that is declared elsewhere are reached through it.
        if declaration.owner.is_some() && language.is_folder_a_module() {
            names.truncate(1);
        }
        let is_exported = || {
            let holds = |export: &Export| export.span.contains(&declaration.name.start);
            document.facts.exports.iter().any(holds)
        };
        let names = match names[..] {
            [""] if is_exported() => vec![Word::default_export()],
            // Nothing can name the blank identifier.
            ["_"] if language.is_keyword(&document.file, "_") => vec![Word::of("")],
            // An operator is used without being named.
            _ if names.iter().all(|name| name.is_empty() || !name.chars().all(is_in_word)) => {
                vec![]
            }
            _ if names.iter().any(|name| language.governs_module(name)) => {
                // A list of names does not change with their meanings.
                let mentions =
                    if declaration.kind.is_callable() { mentions } else { Words::default() };
                return Unit { names: vec![], mentions, digest, role: Role::Declaration };
            }
            _ => names.into_iter().map(Word::of).collect(),
        };
        let is_ambient = language.is_ambient(document, declaration);
        Unit {
            names,
            mentions,
            digest,
            role: if is_ambient { Role::Ambient } else { Role::Declaration },
        }
    }

    /// `None` for one that only a hidden body can use.
    fn import(&self, import: &Import, unlisted: &Cuts) -> Option<Unit> {
        let (document, language) = (self.document, self.document.language);
        self.hidden.leave(&import.span).first()?;
        let local = import.local.as_ref().map(|local| document.at(local));
        let local =
            local.or(language.qualifier(document, import).filter(|_| import.item == Item::Module));
        let is_passed_on = |export: &Export| {
            export.item.name().is_some()
                && export
                    .import
                    .and_then(|at| document.facts.imports.get(at))
                    .is_some_and(|own| std::ptr::eq(own, import))
        };
        if local.is_none() && document.facts.exports.iter().any(is_passed_on) {
            return None;
        }
        let mut digest = Xxh3::new();
        self.describe(import, &mut digest);
        self.keywords(&import.span, unlisted, &mut digest);
        let has_alias = import.item.name() != import.local.as_ref();
        digest.update(&[has_alias.into(), self.depth(&import.span).unwrap_or_default() as u8]);
        // What a package's own file imports from becomes one of its members.
        let is_package = language.has_implicit_submodules()
            && language.module_name(&document.file).as_deref()
                != document.file.file_stem().and_then(|stem| stem.to_str());
        let submodules = pieces(&import.module).filter(|_| is_package && local.is_some());
        Some(Unit {
            names: Vec::from_iter(local.into_iter().chain(submodules).map(Word::of)),
            mentions: Words::default(),
            digest: digest.digest(),
            role: if language.is_ambient_import(document, import) {
                Role::Ambient
            } else {
                Role::Import
            },
        })
    }

    fn export(&self, export: &Export, unlisted: &Cuts) -> Unit {
        let document = self.document;
        let import = export.import.and_then(|index| document.facts.imports.get(index));
        let mut digest = Xxh3::new();
        import.inspect(|import| self.describe(import, &mut digest));
        let local = export.local.as_ref().map(|local| document.at(local));
        digest.update(local.unwrap_or_default().as_bytes());
        let mentions = if export.is_assigned || local.is_none() && import.is_none() {
            let parts = self.hidden.leave(&export.span);
            digest.update(&self.digest_of(&parts).to_le_bytes());
            self.mentions(&parts)
        } else {
            self.keywords(&export.span, unlisted, &mut digest);
            self.modifier(export.local.as_ref(), &mut digest);
            local.map(Word::of).into_iter().collect()
        };
        let names = Vec::from_iter(exported_name(document, export));
        Unit { names, mentions, digest: digest.digest(), role: Role::Export }
    }

    fn describe(&self, import: &Import, digest: &mut Xxh3) {
        let item = match &import.item {
            Item::Name(name) => self.document.at(name),
            Item::Default => "<default>",
            Item::Module => "<module>",
            Item::All => "*",
        };
        digest.update(format!("{}\n{item}\n", import.module).as_bytes());
        self.modifier(import.item.name(), digest);
    }

    /// Adds what makes one `name` in a list stand for a type alone.
    fn modifier(&self, name: Option<&Span>, digest: &mut Xxh3) {
        let lead = name.map_or("", |name| self.document.source()[..name.start].trim_end());
        digest.update(&[lead.ends_with("type").into()]);
    }

    /// Adds the words of a statement other than the names that it lists, each once, so that a
    /// longer list changes nothing for the names that it had.
    fn keywords(&self, statement: &Span, unlisted: &Cuts, digest: &mut Xxh3) {
        let parts = unlisted.leave(statement);
        let words = parts.iter().flat_map(|span| pieces(self.document.at(span)));
        for word in std::collections::BTreeSet::from_iter(words) {
            digest.update(word.as_bytes());
        }
    }

    /// The text of `span` without the spaces and separators that come and go with declarations.
    fn significant(&self, span: &Span) -> impl Iterator<Item = &'a str> + use<'a> {
        let is_separator = |letter: char| letter.is_whitespace() || [',', ';'].contains(&letter);
        self.document.at(span).split(is_separator).filter(|piece| !piece.is_empty())
    }

    /// Indentation counts, but not blank lines or the space before a comment.
    fn digest_of(&self, parts: &[Span]) -> u64 {
        let text = String::from_iter(parts.iter().map(|span| self.document.at(span)));
        let mut digest = Xxh3::new();
        for line in text.lines().map(str::trim_end).filter(|line| !line.is_empty()) {
            digest.update(line.as_bytes());
            digest.update(b"\n");
        }
        digest.digest()
    }

    fn identifiers(&self, parts: &[Span]) -> impl Iterator<Item = &'a Identifier> {
        let all = &self.document.facts.identifiers;
        let first_from = move |at| all.partition_point(|it| it.span.start < at);
        parts.iter().flat_map(move |span| &all[first_from(span.start)..first_from(span.end)])
    }

    fn mentions(&self, parts: &[Span]) -> Words {
        self.identifiers(parts).map(|identifier| self.word(&identifier.span)).collect()
    }

    fn word(&self, span: &Span) -> Word {
        Word::of(self.document.at(span))
    }
}

/// The names that the code outside `hidden` reads. An export by name has the declared type.
fn names_read<'a>(document: &'a Document, hidden: &Cuts) -> HashSet<&'a str> {
    let facts = &document.facts;
    let exported = facts.exports.iter().filter(|it| it.item.name().is_some() && !it.is_assigned);
    let exported = exported.filter_map(|export| export.local.as_ref());
    let variables = facts.declarations.iter().filter(|it| it.is_narrowed);
    let declared = variables.map(|it| &it.name).chain(exported);
    let declared = HashSet::<_>::from_iter(declared.map(|name| name.start));
    let names = facts.identifiers.iter().map(|identifier| &identifier.span);
    let read = names.filter(|name| !declared.contains(&name.start) && !hidden.holds(name.start));
    read.map(|name| document.at(name)).collect()
}

/// `None` if `export` is about the module as a whole.
pub fn exported_name(document: &Document, export: &Export) -> Option<Word> {
    match &export.item {
        Item::Name(name) if document.at(name) != "default" => Some(Word::of(document.at(name))),
        Item::Name(_) | Item::Default => Some(Word::default_export()),
        Item::Module | Item::All => None,
    }
}
