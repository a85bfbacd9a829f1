//! How JavaScript and TypeScript modules and their declaration files refer to things.

use std::{
    path::{Path, PathBuf},
    sync::LazyLock,
};

use regex::Regex;

use super::{TypeScript, components::renames};
use crate::{
    languages::{
        Document, Link, Mention, Names, Rules,
        names::{is_on_callers_value, spelled_out, stem, stem_or_folder},
    },
    syntax::{
        BindingKind, Kind, Role, ScopeKind, Span,
        words::{is_word, occurrences},
    },
};

/// The extension of a script, and that of the file that declares it.
const TWINS: [(&str, &str); 4] =
    [(".js", ".d.ts"), (".jsx", ".d.ts"), (".mjs", ".d.mts"), (".cjs", ".d.cts")];

impl Names for TypeScript {
    fn rules(&self) -> Rules {
        Rules {
            has_lexical_locals: true,
            has_unions: true,
            fits_by_shape: true,
            has_implicit_receiver: false,
            imports_whole_names: true,
            imports_members: false,
            inherits_constructors: true,
            // tsserver 5.9 leaves out the functions that are values.
            has_unlisted_calls: true,
            holds_functions_in_values: true,
            ..Rules::CAUTIOUS
        }
    }

    fn module_name(&self, file: &Path) -> Option<String> {
        stem_or_folder(file, "index")
    }

    fn twins(&self, file: &Path) -> Vec<PathBuf> {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let pairs = TWINS.into_iter().flat_map(|(script, stub)| [(script, stub), (stub, script)]);
        let twins =
            pairs.filter_map(|(own, other)| Some([name.strip_suffix(own)?, other].concat()));
        twins.map(|twin| file.with_file_name(twin)).collect()
    }

    fn sources_of(&self, built: &Path) -> Vec<PathBuf> {
        super::built::sources_of(built)
    }

    fn built_from(&self, source: &Path) -> Vec<PathBuf> {
        super::built::built_from(source)
    }

    fn without_sigil<'a>(&self, name: &'a str) -> &'a str {
        name.strip_prefix('#').unwrap_or(name)
    }

    fn is_inherited(&self, name: &str) -> bool {
        name != "constructor"
    }

    fn is_stub(&self, file: &Path) -> bool {
        TWINS.iter().any(|(_, stub)| file.to_string_lossy().ends_with(stub))
    }

    /// As in `cart["total"]` on a value of no known type, and `spyOn(cart, "total")`.
    fn link(&self, declared: &Mention, mention: &Mention) -> Option<Link> {
        if may_fit_by_shape(declared, mention) || may_override(declared, mention) {
            return Some(Link::Likely);
        }
        let is_property = || {
            declared.role() == Some(&Role::Key)
                || declared.document.mentions(declared.name()).any(|it| it.export().is_some())
        };
        let is_member = || {
            declared.class().is_some() || is_looked_up(declared) || is_key(mention) && is_property()
        };
        (mention.is_whole_string() && is_member()).then_some(Link::Likely)
    }

    /// An object that lacks an optional member still fits its type, so no compiler would tell.
    fn may_still_mean(&self, declared: &Mention, mention: &Mention, ends: &[Mention]) -> bool {
        let is_key = |it: &Mention| matches!(it.role(), Some(Role::Key | Role::Shorthand));
        let has_no_type = ends.iter().all(|end| end == mention || end.binding().is_some());
        let may_fill = is_optional(declared) && is_key(mention) && has_no_type
            || is_key(declared) && is_optional(mention);
        let (own, other) = (&declared.document, &mention.document);
        may_fill && (own.file == other.file || takes_from(own, other) || takes_from(other, own))
            || is_on_callers_value(mention, is_untyped_parameter)
    }

    /// An element whose name starts with a small letter is one of HTML's.
    fn hides(&self, _: &Mention, mention: &Mention, new_name: &str) -> bool {
        let (before, after) = mention.document.source().split_at(mention.span.start);
        new_name.starts_with(char::is_lowercase)
            && mention.is_call()
            && before.ends_with('<')
            && !after[mention.span.len()..].starts_with(['(', '.'])
    }

    fn relies_on_name(&self, declared: &Mention, _: &str) -> Option<&'static str> {
        match declared.name() {
            _ if declared.class().is_none() && declared.role() != Some(&Role::Key) => None,
            "then" | "toJSON" | "toString" | "valueOf" => Some("JavaScript itself"),
            "next" | "return" | "throw" => {
                let mut words = ["iterator", "asyncIterator"].into_iter();
                let text = declared.document.source();
                words.any(|it| text.contains(&format!("Symbol.{it}"))).then_some("iteration")
            }
            "adoptedCallback"
            | "attributeChangedCallback"
            | "connectedCallback"
            | "disconnectedCallback"
            | "observedAttributes" => Some("the browser"),
            "_destroy" | "_final" | "_flush" | "_read" | "_transform" | "_write" | "_writev" => {
                Some("Node's stream class")
                    .filter(|_| declared.class().is_some_and(|it| !it.bases.is_empty()))
            }
            _ => None,
        }
    }

    /// TypeScript's references run on through a shorthand, from a variable to a property or back.
    /// Only one side of it is renamed, unless it imports or exports the name.
    fn renamed(&self, mention: &Mention, new_name: &str, is_member: bool) -> Option<String> {
        if !is_member && (mention.import().is_some() || mention.export().is_some()) {
            return Some(new_name.to_owned());
        }
        if let Some(name) = renames::Name::in_markup(mention) {
            return name.renamed(new_name, is_member);
        }
        let is_renamed = match mention.role() {
            Some(Role::Variable) => !is_member,
            Some(Role::Key | Role::MemberDeclaration) => is_member,
            Some(Role::Member { owner }) => is_member || is_module(mention, owner),
            _ => true,
        };
        is_renamed.then(|| spelled_out(mention, new_name, is_member))
    }

    fn renamed_span(&self, mention: &Mention) -> Span {
        renames::Name::in_markup(mention).map_or(mention.span.clone(), |name| name.span())
    }
}

/// Whether `key` is in the object of a variable with no declared type, in code that names the type
/// of `member`. TypeScript lets that pass for the type, and does not link their names.
fn may_fit_by_shape(member: &Mention, key: &Mention) -> bool {
    static UNTYPED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b(const|let|var) [\w$]+ =\s*$").expect("a valid pattern"));
    let is_type = |kind| matches!(kind, Kind::Class | Kind::Interface | Kind::TypeAlias);
    let (document, text) = (&key.document, key.document.source());
    let names_type = || {
        let owner = member.document.around(member.span.start, is_type)?;
        let code = document.around(key.span.start, Kind::is_callable)?;
        occurrences(document.at(&code.span), member.document.at(&owner.name)).next().map(|_| code)
    };
    let is_key = matches!(key.role(), Some(Role::Key | Role::Shorthand));
    let Some(code) = (is_key && member.class().is_some()).then(names_type).flatten() else {
        return false;
    };
    let mut depth = 0;
    let mut braces = text[code.span.start..key.span.start].rmatch_indices(['{', '}']);
    let opening = braces.find(|(at, brace)| {
        let is_code = document.facts.text_at(code.span.start + at).is_none();
        depth += if *brace == "}" { i32::from(is_code) } else { -i32::from(is_code) };
        depth < 0
    });
    opening.is_some_and(|(at, _)| UNTYPED.is_match(&text[code.span.start..code.span.start + at]))
}

/// Whether two members are declared where inheritance is set up as the code runs, which no server
/// follows: on a prototype, or in a class that extends a parameter.
fn may_override(declared: &Mention, other: &Mention) -> bool {
    let is_on_prototype = |it: &Mention| {
        matches!(it.role(), Some(Role::Member { owner }) if it.document.at(owner).ends_with(".prototype"))
            && it.document.source()[it.span.end..].trim_start().starts_with("= ")
    };
    let is_member =
        |it: &Mention| is_on_prototype(it) || it.role() == Some(&Role::MemberDeclaration);
    let has_open_base = |it: &Mention| {
        let is_called = |name: &&str| it.document.mentions(name).any(|it| it.is_call());
        let is_parameter = |base: &Span| {
            let base = it.beside(base);
            base.declaring_scope() == Some(ScopeKind::Local)
                && base.binding().is_some_and(|it| it.kind != BindingKind::Item)
        };
        is_on_prototype(it) && ["create", "inherits", "setPrototypeOf"].iter().any(is_called)
            || it.class().is_some_and(|class| class.bases.iter().any(is_parameter))
    };
    declared != other
        && is_member(declared)
        && is_member(other)
        && (has_open_base(declared) || has_open_base(other))
}

/// Whether `importer` imports a name that `other` exports, by whatever way, or imports its file.
fn takes_from(importer: &Document, other: &Document) -> bool {
    let exported = other.facts.exports.iter().filter_map(|export| export.item.name());
    let (exported, module) =
        (Vec::from_iter(exported.map(|it| other.at(it))), TypeScript.module_name(&other.file));
    importer.facts.imports.iter().any(|import| {
        import.item.name().is_some_and(|name| exported.contains(&importer.at(name)))
            || stem(import.module.as_ref()) == module.as_deref()
    })
}

fn is_optional(member: &Mention) -> bool {
    member.role() == Some(&Role::MemberDeclaration)
        && member.document.source()[member.span.end..].starts_with('?')
}

/// Whether `variable` is a parameter of a declared function in JavaScript, with no type in JSDoc.
fn is_untyped_parameter(variable: &Mention) -> bool {
    let document = &variable.document;
    let is_script = |(script, _): &(&str, _)| document.file.to_string_lossy().ends_with(script);
    let Some(at) = variable.binding().map(|binding| binding.name.start) else { return false };
    TWINS.iter().any(is_script)
        && document.around(at, Kind::is_callable).is_some_and(|function| {
            let head = function.span.start..function.body.as_ref().map_or(0, |body| body.start);
            head.contains(&at)
                && at != function.name.start
                && !document.at(&head).contains("@param {")
        })
}

/// Whether `string` is written as the key of some object: `a["b"]`, `"b" in a` or `spyOn(a, "b")`.
fn is_key(string: &Mention) -> bool {
    let (text, quotes) = (string.document.source(), ['"', '\'', '`']);
    let before = text[..string.span.start].trim_end_matches(quotes).trim_end();
    let call = before.strip_suffix(',').and_then(|lead| lead.rsplit_once('('));
    before
        .strip_suffix('[')
        .is_some_and(|lead| lead.ends_with(|it| is_word(it) || ".)]".contains(it)))
        || text[string.span.end..].trim_start_matches(quotes).starts_with(" in ")
        || call.is_some_and(|(callee, _)| callee.ends_with("spyOn") || callee.ends_with("stub"))
}

/// Whether `key` is in an object that its file indexes, as in `prices[size]`.
fn is_looked_up(key: &Mention) -> bool {
    let document = &key.document;
    let mut around = document.facts.declarations.iter().filter(|it| {
        it.span.contains(&key.span.start) && it.name != key.span && !it.name.is_empty()
    });
    key.role() == Some(&Role::Key)
        && around.any(|it| document.source().contains(&format!("{}[", document.at(&it.name))))
}

/// Whether `owner` stands for a module or a namespace. Another object's key only holds the value.
fn is_module(member: &Mention, owner: &Span) -> bool {
    let owner = member.beside(owner);
    let is_required = || {
        let mut imports = owner.document.facts.imports.iter();
        imports
            .any(|import| import.span.start < owner.span.end && owner.span.start < import.span.end)
    };
    match owner.binding() {
        Some(binding) => matches!(binding.kind, BindingKind::Import | BindingKind::Item),
        None => owner.name().ends_with("exports") || is_required(),
    }
}
