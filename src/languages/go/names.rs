//! Which Go packages can see a name, and what refers to one without the compiler's knowledge.

use std::path::Path;

use super::{Go, unseen::package};
use crate::{
    languages::{Document, Link, Mention, Names, Overrides, Rules, names::string_around},
    syntax::{Declaration, Item, Kind, Role, TextKind, words::word_around},
};

/// Parts of the paths of packages that take a struct's keys from the names of its fields.
const ENCODERS: [&str; 5] = ["encoding/gob", "json", "toml", "xml", "yaml"];

impl Names for Go {
    fn rules(&self) -> Rules {
        Rules {
            has_implicit_receiver: false,
            imports_members: false,
            overrides: Overrides::Shape,
            ..Rules::CAUTIOUS
        }
    }

    fn module_name(&self, file: &Path) -> Option<String> {
        Some(file.parent()?.file_name()?.to_str()?.to_owned())
    }

    fn is_folder_a_module(&self) -> bool {
        true
    }

    fn is_same_module(&self, left: &Document, right: &Document) -> bool {
        left.file.parent() == right.file.parent() && package(left) == package(right)
    }

    fn can_see(&self, declared: &Mention, mention: &Mention) -> bool {
        let is_bare = mention.role() == Some(&Role::Variable)
            && mention.document.facts.imports.iter().all(|import| import.item != Item::All);
        // The name of a package has no declaration.
        !declared.is_declaration()
            || declared.file().parent() == mention.file().parent()
            || declared.name().starts_with(char::is_uppercase)
                && !is_bare
                && !is_in_example(mention)
    }

    /// gopls 0.20 says that every method of an error's type implements `error`.
    fn is_false_implementation(&self, declared: &Mention, file: &Path) -> bool {
        is_method(declared) && declared.name() != "Error" && file.ends_with("builtin/builtin.go")
    }

    /// A template names fields and methods, as in `{{.Title}}`. gopls 0.20 does not link a method to
    /// its like in an interface that has no name.
    fn link(&self, declared: &Mention, mention: &Mention) -> Option<Link> {
        let is_unnamed = |it: &Mention| {
            it.declaration().is_none_or(|own| own.owner.is_none())
                && it.class().is_none_or(|class| class.kind != Kind::Interface)
        };
        if is_in_example(mention) {
            return Some(Link::Sure);
        } else if is_method(declared) && is_method(mention) {
            return (is_unnamed(declared) || is_unnamed(mention)).then_some(Link::Likely);
        }
        let (before, _) = string_around(mention)?;
        let is_action = before.rsplit("}}").next().is_some_and(|open| open.contains("{{"));
        let is_member = declared.role() == Some(&Role::MemberDeclaration);
        (is_member && is_action && before.ends_with('.')).then_some(Link::Likely)
    }

    /// `go vet` holds the names of examples to what they show: `ExampleCart` and `ExampleCart_Total`.
    fn derived_names(&self, declared: &Mention) -> Option<String> {
        let path = declared.document.path_of(declared.declaration()?);
        let (name, owner) = match path[..] {
            [name] => (name, String::new()),
            [owner, name] => (name, regex::escape(owner) + "_"),
            _ => return None,
        };
        let pattern = format!(r"\bfunc Example{owner}({})(?:_\w+)?\(", regex::escape(name));
        name.starts_with(char::is_uppercase).then_some(pattern)
    }

    fn relies_on_name(&self, declared: &Mention, new_name: &str) -> Option<&'static str> {
        let is_function = declared.declaration()?.kind == Kind::Function;
        let is_test = declared.file().to_string_lossy().ends_with("_test.go");
        match declared.name() {
            "main" | "init" if is_function => Some("the Go runtime"),
            "TestMain" if is_function && is_test => Some("`go test`"),
            "As" | "Is" | "Unwrap"
                if is_method(declared)
                    && declared.document.mentions("Error").any(|it| is_method(&it)) =>
            {
                Some("the package `errors`")
            }
            name if is_function && is_test && is_run(name) && !is_run(new_name) => {
                Some("`go test`")
            }
            _ => (would_lose_key(declared, new_name)
                && !tags(declared.class()?, declared).is_empty())
            .then_some("an encoder such as `encoding/json`"),
        }
    }

    fn encoded_with(&self, declared: &Mention, new_name: &str) -> Option<String> {
        let owner = declared.class().filter(|_| would_lose_key(declared, new_name))?;
        Some(declared.document.at(&owner.name).to_owned())
    }

    fn encodes(&self, document: &Document) -> bool {
        let is_encoder = |module: &str| ENCODERS.iter().any(|encoder| module.contains(encoder));
        document.facts.imports.iter().any(|import| is_encoder(&import.module))
    }
}

fn is_method(mention: &Mention) -> bool {
    mention.role() == Some(&Role::MemberDeclaration)
        && mention.document.source()[mention.span.end..].starts_with('(')
}

/// Whether `go test` runs a function called `name`.
fn is_run(name: &str) -> bool {
    let mut rests =
        ["Test", "Benchmark", "Fuzz", "Example"].iter().filter_map(|it| name.strip_prefix(it));
    rests.any(|rest| !rest.starts_with(char::is_lowercase))
}

/// The tags of fields within `declaration`, which is in the file of `near`.
fn tags<'a>(declaration: &Declaration, near: &'a Mention) -> Vec<&'a str> {
    let strings = near.document.facts.texts.iter().filter(|it| it.kind == TextKind::String);
    let strings = strings.filter(|it| declaration.span.contains(&it.span.start));
    strings.map(|it| near.document.at(&it.span)).filter(|it| it.contains(":\"")).collect()
}

/// Whether an encoder would have `field` under another key, or not at all, as `new_name`.
fn would_lose_key(field: &Mention, new_name: &str) -> bool {
    let is_exported = |name: &str| name.starts_with(char::is_uppercase);
    field.declaration().is_some_and(|own| {
        let has_key = tags(own, field).iter().any(|tag| !tag.contains(":\","));
        own.kind == Kind::Field && is_exported(field.name()) && !(has_key && is_exported(new_name))
    })
}

/// Whether `mention` is a part of the name of an example.
fn is_in_example(mention: &Mention) -> bool {
    let word = mention.beside(&word_around(mention.document.source(), mention.span.start));
    word != *mention && word.name().starts_with("Example") && word.declaration().is_some()
}
