//! How Rust's modules and files refer to one another.

use std::path::Path;

use super::{Rust, members};
use crate::{
    languages::{Mention, Names, Referent, Resolution, Resolver, Rules, names::stem_or_folder},
    syntax::{
        Declaration, FILE_SCOPE, Import, Item, Kind, Role, ScopeKind, Span,
        words::{is_word, words},
    },
};

/// The methods that run for an operator, a conversion, a loop or the end of a scope.
const OPERATORS: &str = "\
    Add::add BitAnd::bitand BitOr::bitor BitXor::bitxor Deref::deref DerefMut::deref_mut Div::div \
    Drop::drop From::from Index::index IndexMut::index_mut IntoIterator::into_iter \
    Mul::mul Neg::neg Not::not PartialEq::eq PartialOrd::partial_cmp Rem::rem Shl::shl Shr::shr \
    Sub::sub";

impl Names for Rust {
    fn rules(&self) -> Rules {
        // rust-analyzer 1.95 leaves out the calls in a macro's arguments.
        Rules { has_implicit_receiver: false, has_unlisted_calls: true, ..Rules::CAUTIOUS }
    }

    fn module_name(&self, file: &Path) -> Option<String> {
        stem_or_folder(file, "mod")
    }

    fn without_sigil<'a>(&self, name: &'a str) -> &'a str {
        name.strip_prefix("r#").or(name.strip_prefix('\'')).unwrap_or(name)
    }

    /// rust-analyzer 1.95 counts a variable among the uses of a module that has its name.
    fn is_false_use(&self, declared: &Mention, mention: &Mention) -> bool {
        declared.declaration().is_some_and(|module| module.kind == Kind::Module)
            && mention.declaring_scope() == Some(ScopeKind::Local)
            && mention.declaration().is_none()
            && !mention.document.source()[mention.span.end..].trim_start().starts_with("::")
    }

    fn can_see(&self, declared: &Mention, mention: &Mention) -> bool {
        let is_field = match declared.declaration().map(|found| found.kind) {
            Some(Kind::Field) => true,
            Some(Kind::Method) => false,
            Some(Kind::Module) => return !is_local_in_macro(mention),
            _ => return true,
        };
        members::is_field(mention) != Some(!is_field)
    }

    fn referent(&self, mention: &Mention) -> Option<Referent> {
        members::referent(mention)
    }

    fn is_path_to(&self, declared: &Mention, mention: &Mention, resolver: &dyn Resolver) -> bool {
        let (Some(Role::Member { owner }), home) = (mention.role(), &declared.document) else {
            return false;
        };
        let path = Vec::from_iter(mention.document.at(owner).split("::"));
        let namesakes = home.facts.bindings_in(home.source(), declared.name(), FILE_SCOPE);
        let is_plain = path[0] == "crate"
            && path.iter().all(|word| word.chars().all(is_word))
            && (path.len() == 1 || path.last().copied() == self.module_name(&home.file).as_deref())
            && matches!(namesakes, [only] if only.name == declared.span)
            && mention.document.source()[owner.end..].starts_with("::")
            && !mention.document.source()[mention.span.end..].starts_with('!');
        let module = Import {
            span: owner.clone(),
            module: path.join("::"),
            item: Item::Module,
            local: None,
        };
        is_plain
            && resolver.resolve(mention.file(), mention.document.source(), &module)
                == Resolution::Files(vec![home.file.clone()])
    }

    /// As in the pattern `Cart { ref mut total }`.
    fn renamed_span(&self, mention: &Mention) -> Span {
        let before = &mention.document.source()[..mention.span.start];
        let rest = ["mut", "ref"]
            .iter()
            .fold(before, |text, word| text.trim_end().strip_suffix(word).unwrap_or(text));
        let is_mode = mention.role() == Some(&Role::Shorthand)
            && mention.document.facts.text_at(rest.len()).is_none();
        if is_mode { rest.len()..mention.span.end } else { mention.span.clone() }
    }

    fn relies_on_name(&self, declared: &Mention, _: &str) -> Option<&'static str> {
        let is_top_level = declared.declaration()?.parent.is_none();
        if is_serialized(declared) {
            return Some("serde");
        }
        let is_operator = |base: &Span| {
            let pair = format!("{}::{}", declared.document.at(base), declared.name());
            OPERATORS
                .split(' ')
                .any(|it| it == pair.replace("Assign", "").trim_end_matches("_assign"))
        };
        if declared.class().is_some_and(|block| block.bases.iter().any(is_operator)) {
            return Some("Rust itself");
        }
        // Only in an `extern` block does a free function have no body.
        let is_imported = declared.declaration().is_some_and(|it| {
            it.kind == Kind::Function && it.body.is_none() && declared.class().is_none()
        });
        let is_linked = has_attribute(declared, "no_mangle")
            || is_imported && !has_attribute(declared, "link_name");
        (is_linked || is_top_level && declared.name() == "main").then_some("the linker")
    }

    /// rust-analyzer 1.95 moves a module's file even where `#[path]` names it.
    fn names_its_file(&self, declared: &Mention) -> bool {
        !has_attribute(declared, "path")
    }
}

/// Whether `mention` is among a macro's arguments, where a variable has its name and it leads no path.
fn is_local_in_macro(mention: &Mention) -> bool {
    let (source, facts, at) =
        (mention.document.source(), &mention.document.facts, mention.span.start);
    let unknown = mention.identifier().filter(|found| found.role == Role::Unknown);
    let binding = unknown.and_then(|found| facts.lookup(source, mention.name(), found.scope, at));
    binding.is_some_and(|found| found.kind == crate::syntax::BindingKind::Variable)
        && !source[mention.span.end..].trim_start().starts_with("::")
        && !source[..at].trim_end().ends_with("::")
}

/// Whether `member` is a field or a variant whose name serde puts into data.
fn is_serialized(member: &Mention) -> bool {
    let has_word = |declaration: &Declaration, wanted: &[&str]| {
        let attributes = declaration.attributes.iter().map(|it| member.document.at(it));
        attributes.flat_map(words).any(|it| wanted.contains(&it))
    };
    member.declaration().is_some_and(|own| {
        let owners = || member.document.ancestors(own);
        matches!(own.kind, Kind::Field | Kind::Variant)
            && owners().any(|it| has_word(it, &["Deserialize", "Serialize"]))
            && !has_word(own, &["flatten", "rename", "skip"])
            && !owners().any(|it| has_word(it, &["transparent"]))
            && !(own.kind == Kind::Variant && owners().any(|it| has_word(it, &["untagged"])))
    })
}

fn has_attribute(declared: &Mention, name: &str) -> bool {
    let mut attributes = declared.declaration().into_iter().flat_map(|found| &found.attributes);
    attributes.any(|found| {
        words(declared.document.at(found)).find(|word| *word != "unsafe") == Some(name)
    })
}
