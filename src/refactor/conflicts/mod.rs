//! Finds what a new name would capture, be captured by, override or cease to override.
//!
//! Servers check little of this, and the result often compiles and means something else.

mod classes;
mod macros;
mod rebinding;

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

use classes::{in_hierarchy, in_library_method};
use macros::{in_macros, pasted_use};
pub use rebinding::Trial;

use crate::{
    Call,
    languages::{Document, Mention},
    references::{Found, Nature},
    session::{Fault, Session},
    syntax::{Binding, FILE_SCOPE, Item, Role, words::words},
};

pub enum Conflict {
    /// The new name already stands here.
    Taken(Mention),
    /// This use could no longer see the symbol.
    Hidden(Mention),
    /// A class inherits both this member and the renamed one, of which one overrides the other.
    Parted(Mention),
    /// The body of a macro that is used in the symbol's scope takes it from there.
    Expanded(Mention),
    /// A macro that is used here puts the name together from parts.
    Pasted(Mention),
    /// A library's type has this member too, and keeps its name.
    Inherited(Mention),
}

impl Conflict {
    /// Why the rename is refused, and how to go on.
    pub fn reason(&self, call: &Call, old_name: &str, new_name: &str) -> String {
        const RENAME: &str = "Choose another name, or pass `force`.";
        const FORCE: &str = "To go ahead all the same, pass `force`.";
        let place = |at: &Mention| format!("{}:{}", call.shown(at.file()), at.point());
        match self {
            Self::Taken(other) => format!(
                "`{new_name}` is already in use at {}, where the two could be confused. {RENAME}",
                place(other)
            ),
            Self::Hidden(user) => format!(
                "`{new_name}` would be out of reach at {}, as it is spelled. {RENAME}",
                place(user)
            ),
            Self::Expanded(user) => format!(
                "a macro that is used here takes `{old_name}` from around it, at {}. {FORCE}",
                place(user)
            ),
            Self::Pasted(user) => {
                format!(
                    "a macro puts `{old_name}` together from parts, at {}. {FORCE}",
                    place(user)
                )
            }
            Self::Parted(other) => format!(
                "a class also inherits the `{old_name}` at {}, and one overrides the other there. \
                 {FORCE}",
                place(other)
            ),
            Self::Inherited(other) => format!(
                "`{old_name}` is also a member of a library's base class or interface, at {}, \
                 which would no longer use it. {FORCE}",
                place(other)
            ),
        }
    }
}

/// Why giving `new_name` to the `renamed` mentions of a symbol could change what the code means.
pub async fn find(
    session: &Session,
    Found { symbol, places, .. }: &Found,
    renamed: &[Mention],
    new_name: &str,
) -> Result<Option<Conflict>, Fault> {
    if let Some(member) = &symbol.library_member {
        return Ok(Some(Conflict::Inherited(member.clone())));
    }
    let (declared, language) = (&symbol.declared, symbol.declared.document.language);
    if let Some(user) = renamed.iter().find(|it| language.hides(declared, it, new_name)) {
        return Ok(Some(Conflict::Hidden(user.clone())));
    }
    if let Some(parameter) = in_library_method(session, symbol).await? {
        return Ok(Some(Conflict::Inherited(parameter)));
    }
    if let Some(user) = in_macros(session, symbol, renamed).await? {
        return Ok(Some(Conflict::Expanded(user)));
    }
    if let Some(user) = pasted_use(session, symbol, places, renamed).await? {
        return Ok(Some(Conflict::Pasted(user)));
    }
    let new_name = language.without_sigil(new_name).to_owned();
    let mut holders = Vec::new();
    if !matches!(symbol.nature, Nature::Local | Nature::Parameter) {
        let files = session.sources_with(std::slice::from_ref(&new_name)).await?.files;
        holders = session.documents(files).await?;
    }
    let (mentions, nature, name) = (renamed.to_vec(), symbol.nature, new_name.clone());
    let by_syntax = move |_: &Session| {
        let existing: Vec<_> = holders.iter().flat_map(|it| in_code(it, &name)).collect();
        let taken =
            in_scopes(&mentions, nature, &name).or_else(|| in_modules(&mentions, &existing));
        (taken, existing)
    };
    match session.unblock(by_syntax).await? {
        (Some(taken), _) => Ok(Some(Conflict::Taken(taken))),
        (None, existing) => in_hierarchy(session, renamed, &existing, &new_name).await,
    }
}

fn in_code(document: &Arc<Document>, name: &str) -> Vec<Mention> {
    document.mentions(name).filter(|mention| mention.text_kind().is_none()).collect()
}

/// A mention of `new_name` that meets one of the `renamed` in a scope of their file.
fn in_scopes(renamed: &[Mention], nature: Nature, new_name: &str) -> Option<Mention> {
    let mut by_file = BTreeMap::<_, Vec<&Mention>>::new();
    for mention in renamed.iter().filter(|mention| mention.text_kind().is_none()) {
        by_file.entry(mention.file()).or_default().push(mention);
    }
    by_file.into_values().find_map(|renamed| {
        let existing = in_code(&renamed[0].document, new_name);
        if existing.is_empty() {
            return None;
        } else if !renamed.iter().copied().chain(&existing).all(Mention::is_parsed) {
            return existing.into_iter().next();
        }
        let is_variable =
            |it: &&&Mention| is_lexical(it) && !(nature == Nature::Member && is_shorthand(it));
        let variables: Vec<_> = renamed.iter().filter(is_variable).copied().collect();
        (variables.iter().find_map(|mention| captor(mention, new_name)))
            .or_else(|| captive(&variables, &existing))
            .or_else(|| sibling_key(&renamed, &existing, nature))
    })
}

fn is_shorthand(mention: &Mention) -> bool {
    mention.role() == Some(&Role::Shorthand)
}

fn is_lexical(mention: &Mention) -> bool {
    matches!(mention.role(), Some(Role::Variable | Role::Shorthand | Role::Unknown))
}

/// The binding that `name` would have in the place of `mention`.
fn binding_as<'a>(mention: &'a Mention, name: &str) -> Option<&'a Binding> {
    let (document, scope) = (&mention.document, mention.identifier()?.scope);
    document.facts.lookup(document.source(), name, scope, mention.span.start)
}

/// Whether a lookup from `mention` comes to the scope of `rival` no later than to that of `own`.
fn wins(mention: &Mention, rival: &Binding, own: Option<&Binding>) -> bool {
    let start = mention.identifier().map_or(FILE_SCOPE, |identifier| identifier.scope);
    let mut chain = mention.document.facts.scope_chain(start);
    own.is_none_or(|own| {
        chain.find(|scope| [rival.scope, own.scope].contains(scope)) == Some(rival.scope)
    })
}

/// The binding of `new_name` that the renamed `mention` would come to stand for, or collide with.
fn captor(mention: &Mention, new_name: &str) -> Option<Mention> {
    let (document, own) = (&mention.document, binding_as(mention, mention.name()));
    let beside = own
        .and_then(|own| document.facts.bindings_in(document.source(), new_name, own.scope).first());
    let rival = binding_as(mention, new_name).filter(|rival| wins(mention, rival, own));
    Some(mention.beside(&rival.or(beside)?.name))
}

/// One of the `existing` mentions of the new name that would come to stand for the renamed symbol.
fn captive(renamed: &[&Mention], existing: &[Mention]) -> Option<Mention> {
    let old_name = renamed.first()?.name();
    let start =
        |mention: &&Mention| binding_as(mention, old_name).map(|binding| binding.name.start);
    let bindings: HashSet<_> = renamed.iter().map(start).collect();
    let is_captured = |mention: &&Mention| {
        let own = binding_as(mention, mention.name());
        match binding_as(mention, old_name) {
            Some(rival) if bindings.contains(&Some(rival.name.start)) => wins(mention, rival, own),
            // Both come from elsewhere, as from a header or another file of the package.
            _ => own.is_none() && bindings.contains(&None),
        }
    };
    existing.iter().filter(|mention| is_lexical(mention)).find(is_captured).cloned()
}

/// A key or a label of the new name that may lie in the same literal or function as a renamed one.
fn sibling_key(renamed: &[&Mention], existing: &[Mention], nature: Nature) -> Option<Mention> {
    let place = |mention: &Mention| {
        let identifier = mention.identifier().filter(|_| mention.class().is_none())?;
        let outer = mention.document.around(mention.span.start, |_| true).map(|it| it.span.start);
        match identifier.role {
            Role::Key | Role::MemberDeclaration | Role::Shorthand if nature == Nature::Member => {
                Some((identifier.scope, outer))
            }
            Role::Label => Some((FILE_SCOPE, outer)),
            _ => None,
        }
    };
    let places: HashSet<_> = renamed.iter().filter_map(|mention| place(mention)).collect();
    existing.iter().find(|mention| place(mention).is_some_and(|it| places.contains(&it))).cloned()
}

/// One of the `existing` mentions that has the same owner as a renamed declaration, or that takes
/// the name from outside the module that will now declare it.
fn in_modules(renamed: &[Mention], existing: &[Mention]) -> Option<Mention> {
    fn owner(mention: &Mention) -> Option<(Vec<&str>, bool)> {
        let declaration = mention.declaration()?;
        let mut path = mention.document.path_of(declaration);
        path.pop();
        Some((path, declaration.is_static))
    }
    let declared: Vec<_> = renamed.iter().filter_map(|it| Some((it, owner(it)?))).collect();
    let collides = |other: &&Mention| {
        let (theirs, language) = (owner(other), other.document.language);
        let is_outside = |it: &Mention| it.declaration().is_some_and(|it| it.owner.is_some());
        declared.iter().any(|(own, ours)| {
            let is_same_module = language.is_same_module(&own.document, &other.document);
            let is_global = [own, other].iter().all(|it| it.document.facts.shares_globals)
                && !language.is_folder_a_module();
            match &theirs {
                Some(theirs) if own.file() == other.file() => theirs == ours && !ours.0.is_empty(),
                Some(theirs) => {
                    let is_added =
                        !language.is_folder_a_module() && (is_outside(own) || is_outside(other));
                    theirs == ours && (is_same_module || is_global || is_added)
                }
                None => {
                    (is_same_module || takes_all_of(&other.document, &own.document))
                        && ours.0.is_empty()
                        && is_lexical(other)
                        && other.binding().is_none()
                }
            }
        })
    };
    existing.iter().find(collides).cloned()
}

/// Whether `user` seems to import every name of `module`.
fn takes_all_of(user: &Document, module: &Document) -> bool {
    let name = module.language.module_name(&module.file);
    let mut wildcards = user.facts.imports.iter().filter(|import| import.item == Item::All);
    wildcards.any(|import| words(&import.module).last() == name.as_deref())
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use bifrost_actors::text::Text;

    use super::*;
    use crate::languages::{self, testing::Files};

    /// Giving the name `new` to the marks `old` must collide with the mark `taken`, if there is one.
    #[track_caller]
    fn check(nature: Nature, fixture: &str) {
        let files = Files::parse(fixture);
        let document = |path: &String| {
            let (file, text) = (Path::new(path), Arc::new(Text::new(files.text(path))));
            Document::parse(file, text, languages::of(file))
        };
        let marked = |label| files.marked(label).map(|it| document(&it.path).mention(&it.span));
        let renamed: Vec<_> = marked("old").collect();
        let existing: Vec<_> =
            files.files.iter().flat_map(|(path, _)| in_code(&document(path), "n")).collect();
        let found = in_scopes(&renamed, nature, "n").or_else(|| in_modules(&renamed, &existing));
        let place = |mention: Mention| (mention.file().to_owned(), mention.point());
        assert_eq!(found.map(place), marked("taken").next().map(place), "{fixture}");
    }

    #[test]
    fn a_name_may_neither_be_captured_nor_capture() {
        for fixture in [
            "//- a.py\n«old:x» = 1\ndef f(«taken:n»=1): return «old:x»",
            "//- a.py\nn = 1\ndef f(«old:x»): return «old:x» + «taken:n»",
            "//- a.py\nn = 1\ndef f(«old:x»): return «old:x».n(n=1)",
            "//- a.py\n«old:x» = 1\ndef f(n): return n",
            "//- a.py\n«old:x» = 1\n«taken:n» = 2",
            "//- a.py\n«old:x» = 1\nprint(«taken:n»)",
            "//- a.ts\nlet «old:x» = 1; { let «taken:n» = 2; { «old:x»; } }",
            "//- a.ts\n{ let «old:x» = 1; } { let n = 2; } // n",
            "//- a.rs\nfn f() { let «old:x» = 1; println!(\"{«taken:n»}\"); }",
            "//- a.c\nint f(int «taken:n») { return «old:x»(); }",
            "//- a.go\npackage a\nfunc «old:x»() {}\n//- b.go\npackage a\nvar «taken:n» = 1\n",
            "//- a/a.go\npackage a\nfunc «old:x»() {}\n//- b/b.go\npackage b\nvar n = 1\n",
            "//- a.py\n«old:x» = 1\n//- m.py\nfrom b import *\nfrom a import *\n«taken:n»()",
            "//- a.lua\nlocal «old:x» = «taken:n»",
        ] {
            check(Nature::Item, fixture);
        }
    }

    #[test]
    fn a_member_collides_within_its_own_type_alone() {
        for fixture in [
            "//- a.ts\nclass A { «old:x» = 1; «taken:n»() {} }",
            "//- a.ts\nclass A { «old:x» = 1; static n = 1; f(n) { this.«old:x» } } class B { n }",
            "//- a.ts\nconst a = { «old:x»: 1, «taken:n»: 2 };",
            "//- a.py\nclass A:\n    def f(self):\n        self.«old:x», self.«taken:n» = 1, 2",
            "//- a.rs\nimpl A { fn «old:x»() {} }\n//- b.rs\nimpl A { fn «taken:n»() {} }",
        ] {
            check(Nature::Member, fixture);
        }
    }
}
