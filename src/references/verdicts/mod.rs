//! What syntax alone proves about the mentions that the server's answer leaves out.

use std::collections::{HashMap, HashSet};

use super::{Account, Cause, Class, Entry, Nature, Symbol, Wanted, search::Search};
use crate::{
    languages::{Link, Mention, Overrides, Resolution, Resolver, prose},
    syntax::{BindingKind, Declaration, FILE_SCOPE, Import, Kind, Role, ScopeKind, Span},
};

impl Search {
    /// Settles each mention that needs no request. This blocks.
    pub fn settle(&mut self) {
        settle(&self.symbol, self.wanted, &*self.resolver, &mut self.account);
    }

    /// Counts as uses the mentions that syntax ties to a use. This blocks.
    pub fn spread(&mut self) {
        spread(&self.symbol, &mut self.account);
    }

    /// Settles what the server could not, as far as syntax can once all else is known. This blocks.
    pub fn conclude(&mut self) {
        self.spread();
        if self.wanted != Wanted::Implementations {
            bind_to_local(&self.symbol, &mut self.account);
            bind_to_sole_global(&self.symbol, &mut self.account);
            follow_paths(&self.symbol, &*self.resolver, &mut self.account);
        }
        // Otherwise a mention may be set aside only because it is of no interest.
        if matches!(self.wanted, Wanted::Uses | Wanted::Renamed) {
            follow_referents(&mut self.account);
        }
    }
}

fn settle(symbol: &Symbol, wanted: Wanted, resolver: &dyn Resolver, account: &mut Account) {
    for declared in &symbol.declarations {
        account.add_use(declared);
    }
    let mut judge = Judge { symbol, wanted, resolver, dependencies: HashMap::new() };
    for entry in &mut account.entries {
        let verdict = match entry.class {
            Class::Text(None) => judge.text(&entry.mention),
            Class::Unresolved(Cause::Unasked) => judge.code(&entry.mention),
            _ => None,
        };
        if let Some(class) = verdict {
            entry.class = class;
        }
    }
    spread(symbol, account);
}

/// A variable is one symbol wherever its file names it, and so is a name on both sides of an import
/// or an export.
fn spread(symbol: &Symbol, account: &mut Account) {
    loop {
        let mut tied = Vec::new();
        for in_file in account.by_file().filter(|all| all.iter().any(|it| it.class != Class::Use)) {
            let uses = in_file.iter().filter(|entry| entry.class == Class::Use);
            let uses: Vec<_> = uses.map(|entry| &entry.mention).collect();
            let variables: HashSet<_> =
                uses.iter().filter_map(|mention| variable(symbol, mention)).collect();
            tied.extend(uses.into_iter().flat_map(|mention| other_side(symbol, mention)));
            let others = in_file.iter().filter(|entry| entry.class != Class::Use);
            let is_same = |mention: &&Mention| {
                // An import that shares a variable with a use may bring in something else.
                mention.import().is_none()
                    && binding_start(mention).is_some_and(|at| variables.contains(&at))
            };
            if !variables.is_empty() {
                tied.extend(others.map(|entry| &entry.mention).filter(is_same).cloned());
            }
        }
        if tied.iter().filter(|mention| account.add_use(mention)).count() == 0 {
            return;
        }
    }
}

fn follow_paths(symbol: &Symbol, resolver: &dyn Resolver, account: &mut Account) {
    for Entry { mention, class } in &mut account.entries {
        if matches!(class, Class::Unresolved(_))
            && mention.document.language.is_path_to(&symbol.declared, mention, resolver)
        {
            *class = Class::Use;
        }
    }
}

/// An unresolved mention takes the class that all the settled ones with its referent have.
fn follow_referents(account: &mut Account) {
    let is_open = |entry: &Entry| matches!(entry.class, Class::Unresolved(_));
    let files =
        account.entries.chunk_by_mut(|left, right| left.mention.file() == right.mention.file());
    for entries in files.filter(|entries| entries.iter().any(is_open)) {
        let mut groups = HashMap::<_, Vec<&mut Entry>>::new();
        for entry in entries {
            if let Some(referent) = entry.mention.document.language.referent(&entry.mention) {
                groups.entry(referent).or_default().push(entry);
            }
        }
        for group in groups.into_values() {
            let (open, settled): (Vec<_>, Vec<_>) = group.into_iter().partition(|it| is_open(it));
            if let [first, rest @ ..] = &settled[..]
                && rest.iter().all(|other| other.class == first.class)
            {
                open.into_iter().for_each(|entry| entry.class = first.class.clone());
            }
        }
    }
}

fn is_bare(mention: &Mention) -> bool {
    let before = mention.document.source()[..mention.span.start].trim_end();
    matches!(mention.role(), Some(Role::Variable | Role::Unknown))
        && ![".", "->", "::", "##"].iter().any(|sign| before.ends_with(sign))
}

/// Where there is a preprocessor, a bare name in code that it drops stands for the local variable in
/// scope. A macro can make a member of a whole argument, so then no member may have that name.
fn bind_to_local(symbol: &Symbol, account: &mut Account) {
    let (declared, document) = (&symbol.declared, &symbol.declared.document);
    if !account.is_local || !document.language.rules().has_one_global_scope {
        return;
    }
    let has_member = account.mentions().any(|it| it.identifier().is_some() && !is_bare(it));
    let is_variable = |mention: &Mention| {
        let (text, Span { start, end }) = (document.source(), mention.span.clone());
        let is_whole = text[..start].trim_end().ends_with(['(', ','])
            && text[end..].trim_start().starts_with([')', ',', '.']);
        let scope = mention.identifier().map(|it| it.scope);
        let bound = scope.and_then(|it| document.facts.lookup(text, mention.name(), it, start));
        is_bare(mention)
            && !(is_whole && has_member)
            && bound.is_some_and(|it| it.name == declared.span)
            && document.around(start, |kind| kind == Kind::Macro).is_none()
    };
    for entry in &mut account.entries {
        if entry.class == Class::Unresolved(Cause::Unknown) && is_variable(&entry.mention) {
            entry.class = Class::Use;
        }
    }
}

/// In a language with one global scope, a bare name in a macro's body or in code that is turned off
/// stands for the global of that name, if nothing else in the project has it.
fn bind_to_sole_global(symbol: &Symbol, account: &mut Account) {
    let declared = &symbol.declared;
    let is_rival = |entry: &Entry| match entry.class {
        Class::Use | Class::Text(_) => false,
        Class::Other => entry
            .mention
            .role()
            .is_some_and(|_| is_bare(&entry.mention) || entry.mention.is_declaration()),
        Class::Unresolved(_) => entry.mention.is_declaration(),
    };
    // The constants of a plain enumeration belong to the scope around it.
    let is_at_top = |found: &Declaration| match found.kind {
        Kind::Variant => declared.binding().is_some_and(|it| it.scope == FILE_SCOPE),
        _ => found.parent.is_none() && found.owner.is_none(),
    };
    let is_global = declared.document.language.rules().has_one_global_scope
        && declared.declaration().is_some_and(is_at_top);
    if is_global && symbol.is_own && account.is_listed() && !account.entries.iter().any(is_rival) {
        for entry in account.entries.iter_mut().filter(|entry| is_bare(&entry.mention)) {
            entry.class = Class::Use;
        }
    }
}

/// Where the variable is bound that the use `mention` is, if all of its mentions are one symbol.
fn variable(symbol: &Symbol, mention: &Mention) -> Option<usize> {
    let (binding, rules) = (mention.binding()?, mention.document.language.rules());
    let is_border = mention.import().is_some() || mention.export().is_some();
    // A shorthand that is a use of a member binds another symbol.
    let is_itself = mention.role() == Some(&Role::Variable)
        || is_border && symbol.nature != Nature::Member
        || matches!(symbol.nature, Nature::Local | Nature::Parameter);
    let is_one = rules.has_one_namespace
        || mention.declaring_scope() == Some(ScopeKind::Local)
        || mention.export().is_some_and(|export| export.is_assigned)
        || rules.imports_whole_names && binding.kind == BindingKind::Import
        || rules.imports_whole_names && *mention == symbol.declared;
    (is_itself && is_one && mention.is_parsed()).then_some(binding.name.start)
}

fn binding_start(mention: &Mention) -> Option<usize> {
    let (document, identifier) = (&mention.document, mention.identifier()?);
    // A name in a type comment has no role, but its scope still decides.
    let in_comment = || {
        document.facts.text_at(mention.span.start).filter(|_| identifier.role == Role::Unknown)?;
        let is_member = document.source()[..mention.span.start].ends_with('.');
        let (text, at) = (document.source(), mention.span.start);
        document.facts.lookup(text, mention.name(), identifier.scope, at).filter(|_| !is_member)
    };
    mention.binding().or_else(in_comment).map(|binding| binding.name.start)
}

/// The same name on the other side of the import or export that `mention` is in.
fn other_side(symbol: &Symbol, mention: &Mention) -> Vec<Mention> {
    let import = mention.import().map(|import| (&import.item, &import.local));
    let export = mention.export().map(|export| (&export.item, &export.local));
    let sides = import.into_iter().chain(export).filter(|_| symbol.nature != Nature::Member);
    let names = sides.flat_map(|(item, local)| item.name().into_iter().chain(local));
    names.map(|span| mention.beside(span)).filter(|other| other.name() == mention.name()).collect()
}

struct Judge<'a> {
    symbol: &'a Symbol,
    wanted: Wanted,
    resolver: &'a dyn Resolver,
    /// Whether the import at a place leads to a dependency.
    dependencies: HashMap<Mention, bool>,
}

impl Judge<'_> {
    fn link(&self, mention: &Mention) -> Option<Link> {
        let is_linked = self.symbol.is_own && self.wanted != Wanted::Implementations;
        is_linked.then(|| mention.document.language.link(&self.symbol.declared, mention))?
    }

    fn text(&self, mention: &Mention) -> Option<Class> {
        let is_private = matches!(self.symbol.nature, Nature::Local | Nature::Parameter);
        let by_shape = || prose::link(&self.symbol.declared, mention).filter(|_| !is_private);
        self.link(mention).or_else(by_shape).map(|link| match link {
            Link::Sure => Class::Use,
            link => Class::Text(Some(link)),
        })
    }

    /// `None` if it takes the server to tell.
    fn code(&mut self, mention: &Mention) -> Option<Class> {
        if !mention.document.is_parsed(&mention.span) {
            return (self.wanted == Wanted::Calls && !mention.is_call()).then_some(Class::Other);
        }
        // With no identifier it is a keyword, or part of a longer name.
        let is_other = mention.identifier().is_none() || !self.is_wanted(mention);
        match self.link(mention).filter(|_| !is_other) {
            Some(Link::Sure) => Some(Class::Use),
            Some(_) => Some(Class::Unresolved(Cause::Unknown)),
            None => (is_other || self.is_other(mention)).then_some(Class::Other),
        }
    }

    fn is_wanted(&self, mention: &Mention) -> bool {
        match self.wanted {
            Wanted::Uses | Wanted::Renamed => true,
            Wanted::Calls => {
                let is_alias =
                    mention.import().is_some_and(|it| it.local != Some(mention.span.clone()));
                mention.is_call() && !mention.is_declaration()
                    || is_alias
                    || mention.export().is_some()
            }
            Wanted::Implementations => {
                mention.subtype().is_some() || self.symbol.is_callable() && mention.is_declaration()
            }
        }
    }

    fn is_other(&mut self, mention: &Mention) -> bool {
        let Symbol { declared, nature, .. } = self.symbol;
        let (language, facts) = (mention.document.language, &mention.document.facts);
        let (rules, Some(role)) = (language.rules(), mention.role()) else { return true };
        if self.symbol.is_own && !language.can_see(declared, mention) || self.is_foreign(mention) {
            return true;
        }
        // A preprocessor replaces a word whatever its part in the code.
        if declared.declaration().is_some_and(|found| found.kind == Kind::Macro) {
            return false;
        }
        let scope = mention.declaring_scope().filter(|_| mention.is_parsed());
        let is_same_variable =
            mention.file() == declared.file() && binding_start(mention) == binding_start(declared);
        let is_apart = !is_same_variable && mention.export().is_none_or(|it| !it.is_assigned);
        match (nature, role) {
            (Nature::Local, Role::Label) => declared.role() != Some(&Role::Label),
            (_, Role::Label) => true,
            (_, Role::Unknown) => match nature {
                Nature::Local | Nature::Parameter => !is_within_scope_of(declared, mention),
                _ => false,
            },
            (Nature::Local | Nature::Parameter, Role::Variable | Role::Shorthand) => {
                !is_same_variable && (mention.is_parsed() || !is_within_scope_of(declared, mention))
            }
            (Nature::Parameter, role) => !matches!(role, Role::Argument { .. }),
            // A local class or module has members, and a constructor's parameter may be one.
            (Nature::Local, _) => true,
            (Nature::Item, Role::Argument { .. } | Role::MemberDeclaration) => {
                mention.export().is_none()
            }
            (Nature::Member, Role::Argument { .. }) => self.symbol.is_callable(),
            (Nature::Member, Role::Foreign) => rules.overrides == Overrides::Bases,
            (Nature::Member, Role::Shorthand) | (Nature::Unknown, Role::Shorthand) => false,
            // A pattern may take it out of its module's object.
            (Nature::Item, Role::Shorthand)
                if binding_start(mention) == Some(mention.span.start)
                    && declared.document.facts.exports.iter().any(|it| it.is_assigned) =>
            {
                false
            }
            (_, Role::Variable | Role::Shorthand) if scope == Some(ScopeKind::Local) => {
                // A constructor's parameter can declare a field.
                is_apart && mention.class().is_none()
            }
            (Nature::Member, Role::Variable) if scope != Some(ScopeKind::Class) => {
                let may_be_imported =
                    mention.binding().is_none_or(|it| it.kind == BindingKind::Import);
                !rules.has_implicit_receiver
                    && mention.class().is_none()
                    && !(rules.imports_members && may_be_imported)
            }
            (Nature::Member, _) if rules.overrides == Overrides::Bases => {
                is_apart && (scope.is_some() || mention.class().is_some())
            }
            (Nature::Item, Role::Variable | Role::Shorthand) => {
                is_apart && scope.is_some() && !facts.shares_globals && !is_imported_too(mention)
            }
            (Nature::Item, Role::Member { owner }) => language.is_receiver(&mention.beside(owner)),
            _ => false,
        }
    }

    /// Whether `mention`, or the module that it is a member of, is imported from a dependency.
    fn is_foreign(&mut self, mention: &Mention) -> bool {
        let taken = match mention.role() {
            // An object from a library may well hold the project's own types.
            Some(Role::Member { owner }) if self.symbol.nature == Nature::Item => {
                mention.beside(owner)
            }
            _ => mention.clone(),
        };
        let import =
            taken.imported_by().filter(|_| self.symbol.is_own && !is_imported_twice(&taken));
        import.is_some_and(|import| self.is_dependency(&taken, import))
    }

    fn is_dependency(&mut self, near: &Mention, import: &Import) -> bool {
        let place =
            near.beside(import.local.as_ref().or(import.item.name()).unwrap_or(&import.span));
        *self.dependencies.entry(place).or_insert_with(|| {
            let resolution = self.resolver.resolve(near.file(), near.document.source(), import);
            resolution == Resolution::Dependency
        })
    }
}

pub(super) fn is_within_scope_of(declared: &Mention, mention: &Mention) -> bool {
    let scope = declared.binding().and_then(|it| declared.document.facts.scopes.get(it.scope));
    // The comment that documents a parameter stands before its function.
    let is_comment = mention.document.facts.text_at(mention.span.start).is_some();
    declared.file() == mention.file()
        && (is_comment || scope.is_none_or(|scope| scope.span.contains(&mention.span.start)))
}

/// The kinds of all bindings of the variable that `mention` stands for.
fn kinds_of(mention: &Mention) -> impl Iterator<Item = BindingKind> {
    let (document, scope) = (&mention.document, mention.binding().map(|binding| binding.scope));
    let all =
        scope.map(|scope| document.facts.bindings_in(document.source(), mention.name(), scope));
    all.into_iter().flatten().map(|binding| binding.kind)
}

fn is_imported_too(mention: &Mention) -> bool {
    kinds_of(mention).any(|kind| kind == BindingKind::Import)
}

/// As in a fallback for an import that may fail.
pub(super) fn is_imported_twice(mention: &Mention) -> bool {
    kinds_of(mention).nth(1).is_some()
}

#[cfg(test)]
mod tests;
