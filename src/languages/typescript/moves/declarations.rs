//! The import and export syntax that moving a declaration writes.

use std::{fs, path::Path, sync::Arc};

use super::{
    MOCKERS, TypeScript, arguments_of, relative, respelled, specifier_span, without_extension,
};
use crate::{
    languages::{
        Document, Mention,
        moves::{
            DeclarationMover, Doubt, Edit, Part, Relocation, Sources, Taken, Timing, is_assigned,
            next_line, statements,
        },
    },
    syntax::{
        FILE_SCOPE, Import, Item, Kind, ScopeKind, Span, TextKind,
        words::{occurrences, words},
    },
    workspace::settings::read_small,
};

/// The names that elements are compiled to calls of, with React and with Preact.
const JSX_FACTORIES: [&str; 2] = ["React", "h"];
/// The decorators of Angular and NestJS, which only describe their class.
const INERT_DECORATORS: [&str; 7] =
    ["Component", "Controller", "Directive", "Injectable", "Module", "NgModule", "Pipe"];

impl DeclarationMover for TypeScript {
    fn specifier(
        &self,
        sources: &Sources,
        target: &Path,
        importer: &Path,
        like: &Document,
    ) -> Result<String, Doubt> {
        let stem = relative(importer.parent().unwrap_or(importer), &without_extension(target));
        let own = target.extension().unwrap_or_default().to_string_lossy();
        let mut relatives =
            like.facts.imports.iter().filter(|import| import.module.starts_with('.'));
        let sample = relatives.find(|it| {
            sources.files(like, it).iter().any(|file| crate::languages::find(file).is_some())
        });
        let written =
            sample.map(|import| Path::new(&import.module).extension().unwrap_or_default());
        let output = own.replace("tsx", "js").replace("ts", "js");
        Ok(match written.and_then(|it| it.to_str()) {
            Some("ts" | "tsx" | "mts" | "cts") => format!("{stem}.{own}"),
            Some("js" | "jsx" | "mjs" | "cjs") => format!("{stem}.{output}"),
            // Node takes no specifier without one, and every other resolver takes both.
            None if output == own || own.starts_with('m') || is_in_module_package(target) => {
                format!("{stem}.{output}")
            }
            _ => stem,
        })
    }

    fn taken(
        &self,
        sources: &Sources,
        document: &Document,
        import: &Import,
        importer: &Path,
    ) -> Result<Taken, Doubt> {
        let statement = document.at(&import.span);
        let mut lead = words(statement);
        let (keyword, is_type_statement) = (lead.next(), lead.next() == Some("type"));
        let after_module = specifier_span(document, import)
            .map_or("", |it| document.at(&(it.end..import.span.end)));
        if !matches!(keyword, Some("import" | "export")) || after_module.contains(['{', ')']) {
            return Err(format!("`{}` is not taken by a plain `import`", import.module));
        }
        let relocation = Relocation(vec![(document.file.clone(), importer.to_owned())]);
        let is_elsewhere =
            importer.parent() != document.file.parent() && import.module.starts_with('.');
        let module = respelled(sources, document, import, &relocation).filter(|_| is_elsewhere);
        if is_elsewhere && sources.files(document, import).is_empty() && module.is_none() {
            return Err(format!("`{}` does not resolve", import.module));
        }
        let mut own = document.facts.exports_of(import).filter(|it| it.span == import.span);
        let given = own.next().map(|it| it.item.name().map_or("default", |name| document.at(name)));
        let is_marked = |name: &Span| document.source()[..name.start].trim_end().ends_with("type");
        Ok(Taken {
            module: module.unwrap_or_else(|| import.module.clone()),
            is_type: is_type_statement || import.item.name().is_some_and(is_marked),
            is_export: keyword == Some("export"),
            part: match &import.item {
                Item::Name(name) => Part::Name(document.at(name).to_owned()),
                Item::Default => Part::Default,
                Item::Module => Part::Module,
                Item::All => Part::All,
            },
            local: given
                .or(import.local.as_ref().map(|it| document.at(it)))
                .unwrap_or_default()
                .to_owned(),
        })
    }

    fn statement(&self, taken: &[&Taken], like: &Document) -> String {
        let item = |taken: &&Taken| match &taken.part {
            Part::Name(name) if *name == taken.local => name.clone(),
            Part::Name(name) => format!("{name} as {}", taken.local),
            _ => String::new(),
        };
        let Taken { module, is_type, is_export, part, local } = taken[0];
        let clause = match part {
            Part::Name(_) => format!("{{ {} }}", Vec::from_iter(taken.iter().map(item)).join(", ")),
            Part::Default => local.clone(),
            Part::Module => format!("* as {local}"),
            Part::All => "*".into(),
        };
        let sample = like.facts.imports.first().map_or("\";", |import| like.at(&import.span));
        let (quote, end) = (
            if sample.contains('\'') { '\'' } else { '"' },
            if sample.ends_with(';') { ";" } else { "" },
        );
        let (keyword, kind) =
            (if *is_export { "export" } else { "import" }, if *is_type { "type " } else { "" });
        format!("{keyword} {kind}{clause} from {quote}{module}{quote}{end}")
    }

    fn addition(&self, document: &Document, taken: &[Taken], like: &Document) -> Edit {
        let (text, facts) = (document.source(), &document.facts);
        let code = facts.declarations.first().map_or(text.len(), |first| first.span.start);
        let imports = facts
            .imports
            .iter()
            .filter(|it| it.span.end <= code && text[it.span.clone()].starts_with("import"));
        // A shebang, `"use client"` and `/// <reference>` must stay first.
        let is_prologue = |it: &&crate::syntax::TextSpan| {
            it.span.end <= code
                && (it.kind == TextKind::Directive
                    || document.at(&it.span).starts_with("#!")
                    || is_directive(document, it))
        };
        let prologue = facts.texts.iter().filter(is_prologue).map(|it| it.span.end);
        let end = imports.map(|import| import.span.end).max().or(prologue.max());
        let at = end.map_or(0, |end| next_line(text, end));
        let lead = if at > 0 && !text[..at].ends_with('\n') { "\n" } else { "" };
        let gap = if end.is_none() && !text.is_empty() { "\n" } else { "" };
        (at..at, format!("{lead}{}\n{gap}", statements(self, taken, like).join("\n")))
    }

    fn timing(&self, mention: &Mention) -> Timing {
        let (document, facts) = (&mention.document, &mention.document.facts);
        let is_type = |kind| matches!(kind, Kind::Interface | Kind::TypeAlias);
        let scope = mention.identifier().map_or(FILE_SCOPE, |identifier| identifier.scope);
        let declared = mention.binding().map(|binding| mention.beside(&binding.name));
        let lead = document.source()[..mention.span.start].trim_end();
        let field = document.around(mention.span.start, |kind| kind == Kind::Field);
        match () {
            () if document.around(mention.span.start, is_type).is_some()
                || lead.ends_with("implements") =>
            {
                Timing::Types
            }
            () if declared
                .is_some_and(|it| it.declaration().is_some_and(|it| is_type(it.kind))) =>
            {
                Timing::Types
            }
            () if lead.ends_with("extends") => Timing::Load,
            () if field.is_some_and(|field| !field.is_static) || mention.export().is_some() => {
                Timing::Call
            }
            () if facts.scope_chain(scope).any(|it| facts.scopes[it].kind == ScopeKind::Local) => {
                Timing::Call
            }
            () => Timing::Load,
        }
    }

    fn is_type(&self, declared: &Mention) -> bool {
        let namesakes = declared.document.facts.declarations.iter();
        let mut own = namesakes
            .filter(|it| it.parent.is_none() && declared.document.at(&it.name) == declared.name());
        own.all(|it| matches!(it.kind, Kind::Interface | Kind::TypeAlias))
    }

    fn can_add_directives(&self) -> bool {
        false
    }

    fn binds_lazily(&self) -> bool {
        true
    }

    fn export(&self, declared: &Mention) -> Option<Edit> {
        let (document, span) = (&declared.document, &declared.declaration()?.span);
        let is_own = |it: &&crate::syntax::Export| it.local == Some(declared.span.clone());
        let mut at = span.start;
        while let Some(comment) = document.facts.text_at(at) {
            at = document.source().len() - document.source()[comment.span.end..].trim_start().len();
        }
        document.facts.exports.iter().find(is_own).is_none().then(|| (at..at, "export ".into()))
    }

    fn obstacle(&self, declared: &Mention, moved: &[Span], needs: &[Mention]) -> Option<Doubt> {
        let (document, facts) = (&declared.document, &declared.document.facts);
        let is_moved = |at: usize| moved.iter().any(|span| span.contains(&at));
        let holds = |word| {
            occurrences(document.source(), word)
                .any(|at| is_moved(at) && facts.text_at(at).is_none())
        };
        let is_mutable =
            |it: &Mention| it.declaration().is_some_and(|it| it.kind == Kind::Variable);
        let is_target = |it: Mention| {
            let may_be_in_pattern =
                document.source()[it.span.end..].trim_start().starts_with([']', '}']);
            !it.is_declaration() && (is_assigned(&it) || may_be_in_pattern)
        };
        let crosses = |variable: &Mention| {
            let is_across = |it: &Mention| is_moved(it.span.start) != is_moved(variable.span.start);
            is_mutable(variable)
                && document.mentions(variable.name()).filter(is_across).any(is_target)
        };
        let is_default = |it: &Mention| {
            facts
                .exports
                .iter()
                .any(|export| export.item == Item::Default && export.local == Some(it.span.clone()))
        };
        match () {
            () if facts.shares_globals || facts.exports.iter().any(|it| it.is_assigned) => {
                Some("its file is not an ES module".into())
            }
            () if is_default(declared) || needs.iter().any(is_default) => {
                Some("it is or uses its file's default export".into())
            }
            () if ["import.meta", "__dirname", "__filename"].into_iter().any(holds) => {
                Some("it depends on the place of its file".into())
            }
            () => needs
                .iter()
                .chain([declared])
                .find(|it| crosses(it))
                .map(|it| format!("`{}` would be assigned through an import", it.name())),
        }
    }

    fn mismatch(&self, _: &str, _: &Document, destination: &Document) -> Option<Doubt> {
        let is_commonjs = destination.file.extension() == Some("cjs".as_ref())
            || destination.facts.exports.iter().any(|it| it.is_assigned);
        is_commonjs.then(|| "the destination is not an ES module".into())
    }

    fn mocks(&self, sources: &Sources, other: &Document, file: &Path) -> bool {
        arguments_of(other, &MOCKERS)
            .any(|it| sources.files(other, &it).iter().any(|it| it == file))
    }

    fn directives(&self, document: &Document) -> Vec<String> {
        let first = document.facts.identifiers.first().map_or(0, |first| first.span.start);
        let found = document
            .facts
            .texts
            .iter()
            .filter(|it| it.span.end < first && is_directive(document, it));
        found.map(|it| format!("\"{}\";", document.at(&it.span))).collect()
    }

    fn is_inert(&self, path: &str) -> bool {
        INERT_DECORATORS.contains(&path)
    }

    fn is_standard(&self, name: &Mention) -> bool {
        name.binding().is_none()
    }

    fn is_environment(&self, name: &str) -> bool {
        ["global", "globalThis", "process", "window"].contains(&name)
    }

    fn implied(&self, document: &Arc<Document>, span: &Span) -> Vec<Mention> {
        let (code, facts) = (document.at(span), &document.facts);
        let mut tags = code.match_indices("</").chain(code.match_indices("/>"));
        let locals = facts.imports.iter().filter_map(|import| import.local.as_ref());
        let factories = locals.filter(|local| JSX_FACTORIES.contains(&document.at(local)));
        let factories = Vec::from_iter(factories.map(|local| document.mention(local)));
        let is_needed = !factories.is_empty()
            && tags.any(|(at, _)| facts.text_at(span.start + at).is_none())
            && !has_automatic_runtime(&document.file);
        if is_needed { factories } else { Vec::new() }
    }

    fn empty_module(&self) -> &'static str {
        "export {};\n"
    }

    fn separator(&self) -> &'static str {
        "\n"
    }
}

fn is_directive(document: &Document, text: &crate::syntax::TextSpan) -> bool {
    text.kind == TextKind::String
        && ["use client", "use server", "use strict"].contains(&document.at(&text.span))
}

fn is_in_module_package(file: &Path) -> bool {
    let manifest =
        file.ancestors().skip(1).find_map(|folder| fs::read(folder.join("package.json")).ok());
    let manifest =
        manifest.and_then(|bytes| serde_json::from_slice::<serde_json::Value>(&bytes).ok());
    manifest.is_some_and(|manifest| manifest["type"] == "module")
}

/// Whether a tsconfig at or above `file` has the compiler import what elements need.
fn has_automatic_runtime(file: &Path) -> bool {
    let entries = file.ancestors().skip(1).flat_map(fs::read_dir).flatten().flatten();
    let configs = entries.filter(|it| it.file_name().to_string_lossy().starts_with("tsconfig"));
    configs.filter_map(|it| read_small(&it.path())).any(|text| text.contains("\"react-jsx"))
}
