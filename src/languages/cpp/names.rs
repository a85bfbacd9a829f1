//! How C and C++ files refer to one another.

use std::path::Path;

use super::Cpp;
use crate::{
    languages::{
        Link, Mention, Names, Rules,
        names::{is_string_after, stem},
    },
    syntax::{Kind, Role, ScopeKind},
};

/// The members that templates for locks, iterators, comparisons and coroutines look for.
const PROTOCOLS: &str = "\
    await_ready await_resume await_suspend difference_type is_transparent iterator_category lock \
    promise_type try_lock unlock value_type";

impl Names for Cpp {
    fn rules(&self) -> Rules {
        Rules { has_one_global_scope: true, ..Rules::CAUTIOUS }
    }

    /// Other files see a source only if they include it by its whole name.
    fn module_name(&self, file: &Path) -> Option<String> {
        let is_source =
            ["c", "cc", "cpp", "cxx"].iter().any(|own| file.extension() == Some(own.as_ref()));
        if is_source { file.file_name()?.to_str() } else { stem(file) }.map(str::to_owned)
    }

    /// A bare call in a template also finds the functions beside its arguments' types. clangd 22
    /// gives only those that are in sight.
    fn link(&self, declared: &Mention, mention: &Mention) -> Option<Link> {
        if is_string_after(mention, "alias ifunc weakref") {
            return Some(Link::Likely);
        }
        let (document, at) = (&mention.document, mention.span.start);
        let is_dependent =
            declared.declaration()?.kind == Kind::Function
                && mention.role() == Some(&Role::Variable)
                && mention.is_call()
                && mention.declaring_scope() != Some(ScopeKind::Local)
                && document.around(at, Kind::is_callable)?.body.as_ref().is_some_and(|body| {
                    body.contains(&at) && document.facts.deferred.contains(body)
                });
        is_dependent.then_some(Link::Likely)
    }

    fn relies_on_name(&self, declared: &Mention, _: &str) -> Option<&'static str> {
        let own = declared.declaration()?;
        let (is_top_level, is_member) =
            (own.parent.is_none(), declared.class().is_some() || own.owner.is_some());
        let is_method = |it: Mention| it.declaration().is_some_and(|it| it.kind.is_callable());
        let has_range =
            || ["begin", "end"].iter().all(|it| declared.document.mentions(it).any(is_method));
        match declared.name() {
            "main" if is_top_level => Some("the linker"),
            "begin" | "end" if own.kind.is_callable() && is_member && has_range() => {
                Some("a `for` loop over a range")
            }
            name if is_member
                && own.kind != Kind::Field
                && PROTOCOLS.split(' ').any(|own| own == name) =>
            {
                Some("the standard library")
            }
            _ => None,
        }
    }
}
