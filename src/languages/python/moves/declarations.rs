//! The import syntax that moving a declaration writes, and how a cycle of imports is avoided.

use std::path::Path;

use super::{Module, Python};
use crate::{
    languages::{
        Document, Mention,
        moves::{
            DeclarationMover, Doubt, Edit, Part, Sources, Taken, Timing, indentation, next_line,
            statements,
        },
        python::standard_library,
    },
    syntax::{
        BindingKind, Declaration, FILE_SCOPE, Identifier, Import, Item, Kind, Role, Span, TextKind,
    },
};

const POSTPONED: &str = "from __future__ import annotations";
const GUARD_IMPORT: &str = "from typing import TYPE_CHECKING";
/// The names, or modules, of decorators that register nothing.
const INERT_DECORATORS: &str = "\
    asynccontextmanager attr attrs cache contextmanager dataclass define deprecated final frozen \
    lru_cache mark no_type_check overload patch runtime_checkable singledispatch total_ordering \
    unique wraps";
/// Words in the names of what replaces an attribute, such as `monkeypatch` or `mocker.spy`.
const PATCHERS: [&str; 6] = ["delattr", "mock", "patch", "setattr", "spy", "stub"];

impl DeclarationMover for Python {
    fn specifier(
        &self,
        sources: &Sources,
        target: &Path,
        importer: &Path,
        like: &Document,
    ) -> Result<String, Doubt> {
        let is_relative = like.facts.imports.iter().any(|import| import.module.starts_with('.'));
        let module = Module::of(target, sources);
        module.check_name(sources)?;
        module.spelled(importer, is_relative)
    }

    fn taken(
        &self,
        sources: &Sources,
        document: &Document,
        import: &Import,
        importer: &Path,
    ) -> Result<Taken, Doubt> {
        let (text, span) = (document.source(), &import.span);
        let is_in_function = document.around(span.start, Kind::is_callable).is_some();
        let is_type = !is_in_function && is_guarded(text, span.start);
        if !is_type && importer != document.file && indentation(text, span.start) != Some("") {
            return Err(format!("`{}` is imported under a condition", import.module));
        }
        // `import a.b` binds `a`, and also loads `a.b`.
        let rest =
            document.facts.imports.iter().skip_while(|other| !std::ptr::eq(*other, import)).skip(1);
        let deepest = rest
            .take_while(|it| it.span == *span && it.local.is_none() && it.item == Item::Module)
            .last();
        let written = &deepest.unwrap_or(import).module;
        let own = Module::named(sources, document, written, &document.file)
            .filter(|_| written.starts_with('.'));
        Ok(Taken {
            module: own.map_or(Ok(written.clone()), |module| module.spelled(importer, true))?,
            is_type,
            is_export: false,
            part: match &import.item {
                Item::Name(name) => Part::Name(document.at(name).to_owned()),
                Item::All => Part::All,
                _ => Part::Module,
            },
            local: import.local.as_ref().map_or("", |local| document.at(local)).to_owned(),
        })
    }

    fn statement(&self, taken: &[&Taken], _: &Document) -> String {
        let item = |taken: &&Taken| match &taken.part {
            // A name that is its own alias is passed on.
            Part::Name(name) if *name == taken.local && !taken.is_export => name.clone(),
            Part::Name(name) => format!("{name} as {}", taken.local),
            _ => "*".into(),
        };
        let Taken { module, part, local, .. } = taken[0];
        match part {
            Part::Module if module.split('.').next() == Some(local) => format!("import {module}"),
            Part::Module => format!("import {module} as {local}"),
            _ => format!(
                "from {module} import {}",
                Vec::from_iter(taken.iter().map(item)).join(", ")
            ),
        }
    }

    fn addition(&self, document: &Document, taken: &[Taken], _: &Document) -> Edit {
        let (text, facts) = (document.source(), &document.facts);
        let code = facts.declarations.first().map_or(text.len(), |first| first.span.start);
        let is_top =
            |it: &&Import| it.span.end <= code && indentation(text, it.span.start) == Some("");
        let first =
            facts.identifiers.first().map_or(text.len(), |first| first.span.start).min(code);
        let docstring = facts.texts.iter().filter(|it| it.span.end <= first).map(|it| it.span.end);
        let end = facts.imports.iter().filter(is_top).map(|it| it.span.end).max();
        let end = end.max(platform_assertion(document).map(|line| line.start));
        let end = end.max(first_import_after_search_path(document));
        let at = end.or(docstring.max()).map_or(0, |end| next_line(text, end));
        let guarded = statements(self, taken.iter().filter(|it| it.is_type), document);
        let mut lines = statements(self, taken.iter().filter(|it| !it.is_type), document);
        if !guarded.is_empty() {
            let has_guard = facts
                .bindings_in(text, "TYPE_CHECKING", FILE_SCOPE)
                .iter()
                .any(|it| it.name.start < at);
            lines.extend((!has_guard).then(|| GUARD_IMPORT.into()));
            lines.push("\nif TYPE_CHECKING:".into());
            lines.extend(guarded.into_iter().map(|it| format!("    {it}")));
        }
        let lead = if at > 0 && !text[..at].ends_with('\n') { "\n" } else { "" };
        let gap = if at == 0 && !text.is_empty() { "\n\n" } else { "" };
        (at..at, format!("{lead}{}\n{gap}", lines.join("\n")))
    }

    fn timing(&self, mention: &Mention) -> Timing {
        let (document, at) = (&mention.document, mention.span.start);
        let is_quoted = document.facts.text_at(at).is_some() && mention.export().is_none();
        let is_postponed = postpones_annotations(document) && is_in_annotation(document, at);
        match () {
            () if is_quoted || is_postponed => Timing::Types,
            () if function_around(document, at).is_some() => Timing::Call,
            () if is_guarded(document.source(), at) => Timing::Types,
            () => Timing::Load,
        }
    }

    fn is_type(&self, declared: &Mention) -> bool {
        let (text, facts) = (declared.document.source(), &declared.document.facts);
        let mut bindings = facts.bindings_in(text, declared.name(), FILE_SCOPE).iter();
        bindings.all(|binding| is_guarded(text, binding.name.start))
    }

    fn can_add_directives(&self) -> bool {
        true
    }

    fn binds_lazily(&self) -> bool {
        false
    }

    /// A function imports what it needs when it is called, and annotations get a guarded import.
    fn deferred(&self, uses: &[Mention], taken: &Taken) -> Option<(Vec<Edit>, Option<Taken>)> {
        let document = &uses.first().filter(|_| taken.part != Part::All)?.document;
        let statement = self.statement(&[taken], document);
        let (mut edits, mut for_types) = (Vec::new(), None);
        for mention in uses {
            match if taken.is_type { Timing::Types } else { self.timing(mention) } {
                Timing::Load => return None,
                Timing::Types => for_types = Some(Taken { is_type: true, ..taken.clone() }),
                Timing::Call => {
                    let at = first_statement(
                        document,
                        function_around(document, mention.span.start)?.body.as_ref()?,
                    );
                    edits.push((
                        at..at,
                        format!("{statement}\n{}", indentation(document.source(), at)?),
                    ));
                }
            }
        }
        edits.dedup();
        Some((edits, for_types))
    }

    fn obstacle(&self, declared: &Mention, moved: &[Span], needs: &[Mention]) -> Option<Doubt> {
        let (document, facts) = (&declared.document, &declared.document.facts);
        let is_moved = |at: usize| moved.iter().any(|span| span.contains(&at));
        let holds = |word| {
            document
                .mentions(word)
                .any(|it| is_moved(it.span.start) && it.role() == Some(&Role::Variable))
        };
        let is_involved = |name: &str| needs.iter().chain([declared]).any(|it| it.name() == name);
        // Importing it would fail wherever the condition does not hold.
        let is_optional = |it: &&Mention| {
            let (text, at) = (document.source(), it.span.start);
            it.import().is_none()
                && facts.bindings_in(text, it.name(), FILE_SCOPE).len() == 1
                && guard_of(text, at).is_some_and(|guard| {
                    ["if ", "elif ", "else:"].iter().any(|it| guard.starts_with(it))
                })
                && !is_guarded(text, at)
        };
        if let Some(optional) = needs.iter().find(is_optional) {
            return Some(format!(
                "it uses `{}`, which is declared under a condition",
                optional.name()
            ));
        }
        let mut globals =
            facts.bindings.iter().filter(|binding| binding.kind == BindingKind::Global);
        match globals.find(|it| is_involved(document.at(&it.name))) {
            Some(global) => {
                Some(format!("`{}` is assigned through `global`", document.at(&global.name)))
            }
            None if ["__name__", "__file__", "__package__", "globals"].into_iter().any(holds)
                || declared.name().starts_with("__") =>
            {
                Some("it depends on the module that it is in".into())
            }
            None => None,
        }
    }

    fn mismatch(&self, code: &str, source: &Document, destination: &Document) -> Option<Doubt> {
        let encoding = |it: &Document| {
            let name =
                super::super::syntax::coding(it.source()).map_or("utf8", |name| it.at(&name));
            name.to_ascii_lowercase().replace(['-', '_'], "")
        };
        let platform = |it: &Document| platform_assertion(it).map(|line| it.at(&line).to_owned());
        if !destination.source().is_empty() && platform(source) != platform(destination) {
            return Some("only one of the two files asserts a platform".into());
        }
        (!code.is_ascii() && encoding(source) != encoding(destination))
            .then(|| "it is not ASCII, and the two files declare different encodings".into())
    }

    fn directives(&self, document: &Document) -> Vec<String> {
        let assertion = platform_assertion(document).map(|line| ["import sys", document.at(&line)]);
        let postponed = postpones_annotations(document).then_some(POSTPONED);
        postponed.into_iter().chain(assertion.into_iter().flatten()).map(Into::into).collect()
    }

    fn patches_by_name(&self, document: &Document) -> bool {
        let names = document.facts.identifiers.iter().map(|it| document.at(&it.span));
        names.map(str::to_lowercase).any(|name| PATCHERS.iter().any(|word| name.contains(word)))
    }

    fn is_inert(&self, path: &str) -> bool {
        let is_known = |word| INERT_DECORATORS.split(' ').any(|known| known == word);
        path.split('.').any(is_known)
    }

    fn is_standard(&self, name: &Mention) -> bool {
        match name.imported_by() {
            Some(import) => import.module.split('.').next().is_some_and(standard_library::has),
            None => name.binding().is_none(),
        }
    }

    fn is_environment(&self, name: &str) -> bool {
        ["environ", "getenv", "open", "os", "sys"].contains(&name)
    }

    fn separator(&self) -> &'static str {
        "\n\n"
    }
}

fn postpones_annotations(document: &Document) -> bool {
    document.facts.imports.iter().any(|it| {
        it.module == "__future__"
            && it.item.name().is_some_and(|it| document.at(it) == "annotations")
    })
}

/// The end of the first import that the file's own changes to `sys.path` hold for.
fn first_import_after_search_path(document: &Document) -> Option<usize> {
    let (text, facts) = (document.source(), &document.facts);
    let is_change = |it: &&Identifier| {
        it.scope == FILE_SCOPE
            && matches!(&it.role, Role::Member { owner } if document.at(owner) == "sys.path")
    };
    let changed_at = facts.identifiers.iter().rfind(is_change)?.span.end;
    let mut later = facts.imports.iter().filter(|it| it.span.start > changed_at);
    later.find(|it| indentation(text, it.span.start) == Some("")).map(|it| it.span.end)
}

/// The line, such as `assert sys.platform == "win32"`, that makes the rest of a file conditional.
fn platform_assertion(document: &Document) -> Option<Span> {
    let text = document.source();
    let mut starts = document.facts.conditionals.iter().map(|conditional| conditional.start);
    let start = starts
        .find(|at| text[*at..].starts_with("assert sys.") && indentation(text, *at) == Some(""))?;
    Some(start..text[..next_line(text, start)].trim_end().len())
}

/// Whether `offset` lies under `if TYPE_CHECKING:`.
fn is_guarded(text: &str, offset: usize) -> bool {
    guard_of(text, offset).is_some_and(|guard| guard.trim_end().ends_with("TYPE_CHECKING:"))
}

/// The unindented line that opens the block in which `offset` lies.
fn guard_of(text: &str, offset: usize) -> Option<&str> {
    let mut lines = text[..next_line(text, offset)].lines().rev();
    lines.next().filter(|own| own.starts_with([' ', '\t']))?;
    lines.find(|line| line.starts_with(char::is_alphabetic))?.split('#').next()
}

/// The outermost function whose body holds `offset`.
fn function_around(document: &Document, offset: usize) -> Option<&Declaration> {
    let holds = |it: &&Declaration| {
        it.kind.is_callable() && it.body.as_ref().is_some_and(|body| body.contains(&offset))
    };
    document.facts.declarations.iter().find(holds)
}

/// Where the code of `body` starts, after its docstring.
fn first_statement(document: &Document, body: &Span) -> usize {
    let (text, mut at) = (document.source(), body.start);
    let is_docstring = |at: usize| {
        let quotes = text[at..].len()
            - text[at..].trim_start_matches(['r', 'u']).trim_start_matches(['"', '\'']).len();
        document
            .facts
            .text_at(at + quotes)
            .filter(|it| it.kind == TextKind::Comment && it.span.start <= at + quotes)
    };
    while let Some(comment) = is_docstring(at).filter(|_| at < body.end) {
        at = text.len() - text[next_line(text, comment.span.end)..].trim_start().len();
    }
    at
}

/// Whether `offset` is in the type of a parameter or a result, or of a field that nothing inspects.
fn is_in_annotation(document: &Document, offset: usize) -> bool {
    let Some(declared) = document.around(offset, |_| true) else { return false };
    let is_head = declared.name.end <= offset
        && declared.body.as_ref().is_none_or(|body| offset < body.start);
    if !declared.kind.is_callable() {
        let is_plain = document.ancestors(declared).all(|class| class.bases.is_empty());
        return is_head
            && is_plain
            && !declared.kind.has_members()
            && document.at(&(declared.name.end..offset)).starts_with(':');
    }
    let (mut depth, mut is_type) = (0, false);
    for (at, sign) in document.at(&(declared.name.end..offset)).char_indices() {
        match sign {
            _ if document.facts.text_at(declared.name.end + at).is_some() => {}
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            ':' | '=' | ','
                if depth == 1
                    && !document
                        .at(&(declared.name.end..declared.name.end + at))
                        .contains("->") =>
            {
                is_type = sign == ':'
            }
            '>' if depth == 0 => is_type = true,
            _ => {}
        }
    }
    is_head && is_type
}
