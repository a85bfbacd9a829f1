//! How Python code refers to things by convention, and through strings.

use std::path::{Path, PathBuf};

use super::Python;
use crate::{
    languages::{
        Link, Mention, Names, Overrides, Rules,
        names::{is_on_callers_value, stem_or_folder, string_around},
    },
    syntax::{
        BindingKind, Declaration, Kind, Role, ScopeKind, TextKind,
        words::{is_word, occurrences, words},
    },
};

/// The prefixes by which `ast`, `cmd`, `http.server`, Django and its REST framework find methods.
const DISPATCHED: [&str; 4] = ["visit_", "do_", "clean_", "validate_"];
/// What `print`, `json`, `csv` and their kin call on any object that they are given.
const FILE_METHODS: [&str; 4] = ["fileno", "flush", "readline", "write"];

impl Names for Python {
    fn rules(&self) -> Rules {
        Rules {
            has_lexical_locals: true,
            has_unions: true,
            fits_by_shape: false,
            has_implicit_receiver: false,
            has_one_namespace: true,
            has_one_global_scope: false,
            imports_whole_names: true,
            imports_members: false,
            overrides: Overrides::Bases,
            inherits_constructors: true,
            // pyrefly 1.5 leaves out the calls in a call's arguments.
            has_unlisted_calls: true,
            holds_functions_in_values: false,
        }
    }

    fn module_name(&self, file: &Path) -> Option<String> {
        stem_or_folder(file, "__init__")
    }

    fn twins(&self, file: &Path) -> Vec<PathBuf> {
        vec![file.with_extension(if self.is_stub(file) { "py" } else { "pyi" })]
    }

    fn is_stub(&self, file: &Path) -> bool {
        file.extension().is_some_and(|extension| extension == "pyi")
    }

    /// Special methods are called by syntax, and a private name gets its class's as a prefix.
    fn is_inherited(&self, name: &str) -> bool {
        !name.starts_with("__")
    }

    fn is_receiver(&self, declared: &Mention) -> bool {
        let (Some(function), Some(binding)) =
            (declared.function_of_parameter(), declared.binding())
        else {
            return false;
        };
        let bindings = declared.document.facts.bindings.iter();
        let mut others = bindings.filter(|other| other.scope == binding.scope);
        matches!(function.kind, Kind::Method | Kind::Constructor)
            && !is_decorated(declared, function, "staticmethod")
            && others.all(|other| other.name.start >= binding.name.start)
    }

    fn link(&self, declared: &Mention, mention: &Mention) -> Option<Link> {
        match string_around(mention) {
            Some((before, after)) => through_string(declared, mention, before, after),
            None => through_fixture(declared, mention).or(through_protocol(declared, mention)),
        }
    }

    fn may_still_mean(&self, _: &Mention, mention: &Mention, _: &[Mention]) -> bool {
        is_on_callers_value(mention, is_untyped_parameter)
    }

    fn is_call_operator(&self, name: &str) -> bool {
        name == "__call__"
    }

    fn keeps_arguments(&self, file: &Path) -> bool {
        file.ends_with("builtins.pyi")
    }

    /// Django looks a model's field up as in `headline__icontains`, `author__name` and `author_id`.
    fn derived_names(&self, declared: &Mention) -> Option<String> {
        let value = declared.declaration()?.body.as_ref().filter(|_| declared.class().is_some())?;
        let (maker, _) = declared.document.at(value).split_once('(')?;
        let name = regex::escape(declared.name());
        (maker.ends_with("Field") || maker.ends_with("ForeignKey")).then(|| {
            format!(r"\b(?:\w+__({name})(?:__\w+)?|({name})(?:__\w+|_id)|get_({name})_display)\b")
        })
    }

    fn relies_on_name(&self, declared: &Mention, new_name: &str) -> Option<&'static str> {
        let name = declared.name();
        let is_local = declared.declaring_scope() == Some(ScopeKind::Local);
        if name.len() > 4 && name.starts_with("__") && name.ends_with("__") && !is_local {
            return Some("Python itself");
        }
        let is_lost_test = is_test(declared) && !new_name.starts_with("test");
        if is_lost_test || is_injected(declared) && !self.is_receiver(declared) {
            return Some("pytest");
        }
        let is_method = declared.declaration().is_some_and(|it| it.kind == Kind::Method);
        if is_method && FILE_METHODS.contains(&name) {
            return Some("code that takes its object for a file");
        }
        is_found_by_prefix(declared).then_some("a lookup by prefix")
    }

    /// `__name` is mangled with the class around it, and `import *` leaves out `_name`.
    fn hides(&self, declared: &Mention, mention: &Mention, new_name: &str) -> bool {
        let class = |it: &Mention| {
            let class = it.document.around(it.span.start, |kind| kind == Kind::Class)?;
            Some(it.document.at(&class.name).to_owned())
        };
        let is_mangled = new_name.starts_with("__") && !new_name.ends_with("__");
        let is_by_wildcard = || {
            mention.file() != declared.file()
                && mention.role() == Some(&Role::Variable)
                && mention.binding().is_none()
                && declared.document.mentions(declared.name()).all(|it| it.export().is_none())
        };
        is_mangled && mention.identifier().is_some() && class(declared) != class(mention)
            || new_name.starts_with('_') && is_by_wildcard()
    }
}

/// Whether `variable` is a parameter with no annotation, whose type its function does not test.
fn is_untyped_parameter(variable: &Mention) -> bool {
    let (Some(function), Some(binding)) = (variable.function_of_parameter(), variable.binding())
    else {
        return false;
    };
    let document = &variable.document;
    !document.source()[binding.name.end..].trim_start().starts_with(':')
        && !Python.is_receiver(variable)
        && !is_injected(variable)
        && !document.at(&function.span).contains(&format!("isinstance({},", variable.name()))
}

/// Whether the name of `method` is put together from a prefix, by its own file or by a base class.
fn is_found_by_prefix(method: &Mention) -> bool {
    let (document, name) = (&method.document, method.name());
    let is_method = method.declaration().is_some_and(|it| it.kind == Kind::Method);
    let Some((class, end)) = method.class().zip(name.find('_').filter(|at| is_method && *at > 0))
    else {
        return false;
    };
    let prefix = &name[..=end];
    let mut strings = document.facts.texts.iter().filter(|it| it.kind == TextKind::String);
    let is_pattern = |rest: &str| ["", "%s", "{}"].contains(&rest);
    strings.any(|it| document.at(&it.span).strip_prefix(prefix).is_some_and(is_pattern))
        || !class.bases.is_empty() && DISPATCHED.contains(&prefix)
}

/// Whether `function` is one that a test runner collects.
fn is_test(function: &Mention) -> bool {
    let file = function.file().file_stem().unwrap_or_default().to_string_lossy();
    function.declaration().is_some_and(|it| it.kind.is_callable())
        && function.name().starts_with("test")
        && (file.starts_with("test") || file.ends_with("_test"))
}

fn is_decorated(near: &Mention, function: &Declaration, word: &str) -> bool {
    function.attributes.iter().any(|decorator| {
        let path = near.document.at(decorator).split('(').next().unwrap_or_default();
        words(path).last() == Some(word)
    })
}

fn is_fixture(mention: &Mention) -> bool {
    mention.declaration().is_some_and(|function| is_decorated(mention, function, "fixture"))
}

/// Whether `mention` is a parameter that pytest fills by its name.
fn is_injected(mention: &Mention) -> bool {
    mention.function_of_parameter().is_some_and(|function| {
        is_test(&mention.beside(&function.name)) || is_decorated(mention, function, "fixture")
    })
}

fn through_fixture(declared: &Mention, mention: &Mention) -> Option<Link> {
    if is_fixture(mention) && (is_fixture(declared) || is_injected(declared)) {
        return Some(Link::Likely);
    } else if !is_fixture(declared) || !is_injected(mention) {
        return None;
    }
    let is_shared = declared.file().ends_with("conftest.py")
        && declared.file().parent().is_some_and(|folder| mention.file().starts_with(folder));
    let is_own_file = declared.file() == mention.file();
    // A file's own fixture of that name hides any other.
    let mut namesakes = mention.document.facts.declarations.iter().map(|found| &found.name);
    let has_rival = namesakes.any(|name| {
        let rival = mention.beside(name);
        rival.name() == declared.name() && rival != *declared && is_fixture(&rival)
    });
    let is_sure = (is_shared || is_own_file) && !has_rival && declared.class().is_none();
    Some(if is_sure { Link::Sure } else { Link::Likely })
}

/// A class fits a protocol without naming it.
fn through_protocol(declared: &Mention, mention: &Mention) -> Option<Link> {
    let is_protocol = |member: &Mention| {
        let bases = &member.class()?.bases;
        Some(bases.iter().any(|base| member.document.at(base) == "Protocol"))
    };
    let is_own_class = declared.file() == mention.file()
        && declared.declaration()?.parent == mention.declaration()?.parent;
    (!is_own_class && is_protocol(declared)? != is_protocol(mention)?).then_some(Link::Likely)
}

/// `getattr`, `mock.patch` and their kin take a name, or a dotted path that ends in one.
fn through_string(declared: &Mention, string: &Mention, before: &str, after: &str) -> Option<Link> {
    // As in `"{user}".format(**locals())`.
    let is_field = before.ends_with('{') || before.ends_with("%(");
    let reads_locals = |it: Mention| {
        it.is_call()
            && it.identifier().map(|it| it.scope) == declared.identifier().map(|it| it.scope)
    };
    if is_field
        && declared.file() == string.file()
        && declared.document.mentions("locals").any(reads_locals)
    {
        return Some(Link::Likely);
    }
    if let Some(function) = declared.function_of_parameter() {
        // As in `@app.route("/<name>")` and `@parametrize("name, other")`.
        let is_above = declared.file() == string.file()
            && function.attributes.iter().any(|found| found.contains(&string.span.start));
        // As in `options["name"] = 1` before `f(**options)`.
        let callee = declared.beside(&function.name);
        let names = [Some(&function.name), callee.class().map(|class| &class.name)];
        let is_spread_into = |name: &&std::ops::Range<usize>| {
            string.document.mentions(declared.document.at(name)).any(|call| {
                let call = call.identifier().and_then(|found| found.call);
                call == Some(crate::syntax::Arguments::Spread)
            })
        };
        let is_key = before.is_empty() && after.is_empty();
        return (is_above || is_key && names.iter().flatten().any(is_spread_into))
            .then_some(Link::Likely);
    }
    if declared.declaring_scope() == Some(ScopeKind::Local)
        || declared.binding().is_some_and(|binding| binding.kind == BindingKind::Parameter)
    {
        return None;
    }
    let is_path = |part: &str| part.chars().all(|letter| is_word(letter) || ".:".contains(letter));
    // As in `"{job.name}".format(job=job)`.
    if before.ends_with('.') && before.rsplit('}').next().is_some_and(|open| open.contains('{')) {
        return declared.class().map(|_| Link::Likely);
    } else if !is_path(before) || !is_path(after) {
        // A class's name is in the `repr` of its objects, which a test may spell out.
        let is_class = declared.declaration().is_some_and(|found| found.kind == Kind::Class);
        let is_repr = before.ends_with('<') || before.is_empty() && after.starts_with('(');
        return (is_class && is_repr).then_some(Link::Likely);
    }
    let written: Vec<_> = words(before).chain([string.name()]).collect();
    let folders = declared.file().parent()?.iter().filter_map(|folder| folder.to_str());
    let module = declared.file().file_stem()?.to_str().filter(|stem| *stem != "__init__");
    let inner = declared.declaration().map(|found| declared.document.path_of(found));
    let depth = inner.as_ref().map_or(usize::MAX, Vec::len);
    let full: Vec<_> = folders.chain(module).chain(inner.unwrap_or_default()).collect();
    let is_file_name = before.is_empty()
        && words(after).count() == 1
        && occurrences(declared.document.source(), after.trim_start_matches('.')).next().is_none();
    match written.len() > depth && full.ends_with(&written) {
        true => Some(Link::Sure),
        false => (!is_file_name).then_some(Link::Likely),
    }
}
