//! What a question is about: where it is declared, and who could name it.

use std::path::Path;

use super::verdicts::is_within_scope_of;
use crate::{
    languages::Mention,
    session::{
        Fault, Session,
        features::{DEFINITION, if_supported},
        locations::Locations,
        target::Target,
    },
    syntax::{BindingKind, Kind, Role, ScopeKind, TextKind},
};

#[derive(Clone)]
pub struct Symbol {
    /// Where the question was asked.
    pub origin: Mention,
    /// Its first declaration under that name, or else the origin.
    pub declared: Mention,
    /// A mention whose definition is one of these is a use.
    pub declarations: Vec<Mention>,
    pub nature: Nature,
    /// The project declares it, and under this name.
    pub is_own: bool,
    /// The member of a library's type that it overrides or implements, if the server has said so.
    pub library_member: Option<Mention>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nature {
    /// Nothing outside its function can name it.
    Local,
    /// A parameter that a caller can name.
    Parameter,
    Member,
    /// Something at the top of a module.
    Item,
    Unknown,
}

impl Symbol {
    pub async fn of(session: &Session, origin: Mention) -> Result<Self, Fault> {
        let is_local = origin.is_parsed() && origin.declaring_scope() == Some(ScopeKind::Local);
        let mut declarations = match origin.binding().filter(|_| is_local) {
            Some(binding) => vec![origin.beside(&binding.name)],
            None => Vec::from_iter(origin.is_declaration().then(|| origin.clone())),
        };
        // Where files share their globals, one symbol may be declared in several.
        if declarations.is_empty() || !is_local && origin.document.facts.shares_globals {
            declarations.extend(definitions(session, &origin).await?);
        }
        Ok(Self::declared_at(origin, declarations, |file| session.is_own(file)))
    }

    pub(super) fn declared_at(
        origin: Mention,
        declarations: Vec<Mention>,
        is_own: impl Fn(&Path) -> bool,
    ) -> Self {
        let named = declarations.iter().find(|declared| declared.name() == origin.name());
        let is_own = named.is_some_and(|declared| declared.import().is_none())
            && declarations.iter().all(|declared| is_own(declared.file()));
        let nature = named.map_or(Nature::Unknown, Nature::of);
        let declared = named.unwrap_or(&origin).clone();
        Self { origin, declared, declarations, nature, is_own, library_member: None }
    }

    /// Whether it is a variable that a pattern's shorthand binds, and that only its file can name.
    pub(super) fn is_destructured(&self) -> bool {
        let (declared, document) = (&self.declared, &self.declared.document);
        let mut exported = document.facts.exports.iter().filter_map(|export| export.local.as_ref());
        let is_shared = declared.declaring_scope() != Some(ScopeKind::Local)
            && (document.facts.shares_globals
                || exported.any(|local| document.at(local) == declared.name()));
        declared.role() == Some(&Role::Shorthand)
            && declared.binding().is_some_and(|binding| binding.name == declared.span)
            && declared.import().is_none()
            && !is_shared
    }

    /// Whether it is a local variable whose uses its scope shows, so that no server need be asked.
    pub(super) fn is_lexical(&self) -> bool {
        let (document, rules) = (&self.declared.document, self.declared.document.language.rules());
        let Some(binding) = self.declared.binding() else { return false };
        let is_plain = |mention: Mention| match mention.role() {
            _ if !is_within_scope_of(&self.declared, &mention) => true,
            // A type that has its name does not hide it.
            Some(Role::Variable) => {
                rules.has_one_namespace
                    || mention.binding().is_some_and(|it| it.name == binding.name)
            }
            Some(Role::Member { .. } | Role::MemberDeclaration | Role::Key) => true,
            Some(Role::Argument { .. }) => binding.kind != BindingKind::Parameter,
            Some(_) => false,
            None => mention.text_kind() != Some(TextKind::Directive),
        };
        // Outside strict mode, JavaScript lifts a function out of its block.
        rules.has_lexical_locals
            && (rules.has_one_namespace || binding.kind != BindingKind::Item)
            && self.nature == Nature::Local
            && document.mentions(self.name()).all(is_plain)
    }

    /// The same symbol under the name that `alias` gives it.
    pub(super) fn renamed_by(&self, alias: Mention) -> Self {
        let mut declarations = self.declarations.clone();
        declarations.push(alias.clone());
        let (origin, nature) = (alias.clone(), Nature::Item);
        Self { origin, declared: alias, declarations, nature, ..self.clone() }
    }

    /// The definition of a module is its file, so the statement that declares it is known only once
    /// its `uses` are.
    pub(super) fn find_module_among<'a>(&mut self, mut uses: impl Iterator<Item = &'a Mention>) {
        let is_module = |it: &&Mention| it.declaration().is_some_and(|it| it.kind == Kind::Module);
        if !self.declared.is_declaration()
            && let Some(declared) = uses.find(is_module)
        {
            self.declared = declared.clone();
        }
    }

    pub(super) fn drop_false_implementations(&self, places: &mut Locations) {
        let language = self.declared.document.language;
        places.found.retain(|place| !language.is_false_implementation(&self.declared, &place.file));
    }

    /// Whether `mention` may stand for it as the code runs, though the server leads to `ends`.
    pub(super) fn may_be_meant_by(&self, mention: &Mention, ends: &[Mention]) -> bool {
        self.is_own
            && self.nature == Nature::Member
            && mention.document.language.may_still_mean(&self.declared, mention, ends)
    }

    pub fn name(&self) -> &str {
        self.origin.name()
    }

    pub fn is_callable(&self) -> bool {
        self.declared.declaration().is_some_and(|declaration| declaration.kind.is_callable())
    }
}

impl Nature {
    fn of(declared: &Mention) -> Self {
        let is_parameter =
            declared.binding().is_some_and(|binding| binding.kind == BindingKind::Parameter);
        match (declared.role(), declared.declaring_scope()) {
            _ if !declared.is_parsed() => Self::Unknown,
            _ if declared.export().is_some() => Self::Item,
            // A name of two kinds at once, such as an embedded type or a parameter that is a field.
            _ if declared.subtype().is_some() => Self::Unknown,
            (_, Some(ScopeKind::Local)) if declared.class().is_some() => Self::Unknown,
            _ if is_parameter && !declared.document.language.is_receiver(declared) => {
                Self::Parameter
            }
            (Some(Role::Shorthand), Some(ScopeKind::Module)) => Self::Unknown,
            (Some(Role::Label), _) | (_, Some(ScopeKind::Local)) => Self::Local,
            (Some(Role::MemberDeclaration | Role::Key), _) | (_, Some(ScopeKind::Class)) => {
                Self::Member
            }
            (_, Some(ScopeKind::Module)) => Self::Item,
            _ if declared.class().is_some() => Self::Member,
            _ => Self::Unknown,
        }
    }
}

/// The names that the server gives as the definition of `mention`.
pub(super) async fn definitions(
    session: &Session,
    mention: &Mention,
) -> Result<Vec<Mention>, Fault> {
    let target = Target::of(mention.import_of_shorthand().as_ref().unwrap_or(mention));
    if session.view.open(mention.file()).is_err() {
        return Ok(Vec::new());
    }
    let places = if_supported(session.exactly(|| target.ask(&session.view, DEFINITION)).await)?;
    session.mentions_at(places.unwrap_or_default(), mention.name()).await
}
