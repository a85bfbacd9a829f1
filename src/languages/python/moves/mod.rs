//! Keeps imports, dotted names and the strings that hold them right when modules move.

mod declarations;
mod modules;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use modules::{Module, dotted};
use rayon::prelude::*;

use super::Python;
use crate::{
    languages::{
        Document, Mention,
        moves::{
            DeclarationMover, Doubt, Edit, Mover, Relocation, Sources, statement_break,
            without_items,
        },
    },
    syntax::{FILE_SCOPE, Import, Item, Role, Span, TextKind, words::is_word},
};

impl Mover for Python {
    fn follow(
        &self,
        sources: &Sources,
        documents: &[Arc<Document>],
        relocation: &Relocation,
    ) -> Result<Vec<Vec<Edit>>, Doubt> {
        let (from, to) = &relocation.0[0];
        if from.is_file() || from.join("__init__.py").is_file() {
            Module::of(to, sources).check_name(sources)?;
        }
        let follow = |document: &Arc<Document>| {
            let importer = relocation.apply(&document.file);
            Follower { sources, document, relocation, importer, edits: Vec::new() }.follow()
        };
        documents.par_iter().map(follow).collect()
    }

    fn rivals(&self, file: &Path) -> Vec<PathBuf> {
        match (file.file_name().and_then(|name| name.to_str()), file.parent()) {
            (Some("__init__.py"), Some(folder)) => vec![folder.with_added_extension("py")],
            (Some(name), _) if name.ends_with(".py") => {
                vec![file.with_extension("").join("__init__.py")]
            }
            _ => Vec::new(),
        }
    }

    fn declarations(&self) -> Option<&'static dyn DeclarationMover> {
        Some(&Python)
    }
}

struct Follower<'a> {
    sources: &'a Sources,
    document: &'a Arc<Document>,
    relocation: &'a Relocation,
    /// Where the document is afterwards.
    importer: PathBuf,
    edits: Vec<Edit>,
}

impl Follower<'_> {
    fn follow(mut self) -> Result<Vec<Edit>, Doubt> {
        let document = self.document;
        for statement in document.facts.imports.chunk_by(|left, right| left.span == right.span) {
            match document.at(&statement[0].span).split(|letter| !is_word(letter)).next() {
                Some("from") => self.import_from(statement)?,
                Some("import") => self.import(statement)?,
                _ => {}
            }
        }
        self.strings()?;
        self.edits.sort_by_key(|(span, _)| (span.start, span.end));
        self.edits.dedup();
        Ok(self.edits)
    }

    fn named(&self, written: &str) -> Option<Module> {
        Module::named(self.sources, self.document, written, &self.relocation.0[0].0)
    }

    fn after(&self, module: &Module) -> Module {
        module.after(self.relocation, self.sources)
    }

    fn replace(&mut self, span: Span, text: String) {
        if self.document.at(&span) != text {
            self.edits.push((span, text));
        }
    }

    /// The mentions, beside itself, of the name that an import binds at `local`.
    fn uses(&self, local: &Span) -> Vec<Mention> {
        let local = self.document.mention(local);
        let own = local.binding().map(|binding| binding.name.start);
        let is_use =
            |it: &Mention| it.import().is_none() && it.binding().map(|it| it.name.start) == own;
        self.document.mentions(local.name()).filter(is_use).collect()
    }

    fn import_from(&mut self, imports: &[Import]) -> Result<(), Doubt> {
        let (document, Import { span, module: written, .. }) = (self.document, &imports[0]);
        let Some(module) = self.named(written) else { return Ok(()) };
        let (after, is_relative) = (self.after(&module), written.starts_with('.'));
        let (mut left, mut statements, mut renamed) = (Vec::new(), Vec::new(), Vec::new());
        for Import { item, local, .. } in imports {
            let (Item::Name(name), Some(local)) = (item, local) else { continue };
            let member = module.member(document.at(name));
            if !member.exists() || self.is_shadowed(&module, document.at(name)) {
                continue;
            }
            let moved = self.after(&member);
            let added = self.chains(local, &member, false)?;
            statements.extend(added);
            if moved.path == after.member(document.at(name)).path {
                continue;
            }
            let is_free = document
                .mentions(&moved.name())
                .all(|it| matches!(it.role(), None | Some(Role::Member { .. } | Role::Foreign)));
            let mut entry = moved.name();
            if name == local && is_free {
                self.uses(local).into_iter().for_each(|it| self.replace(it.span, entry.clone()));
            } else if entry != document.at(local) {
                entry = format!("{entry} as {}", document.at(local));
            }
            match moved.parent() {
                Some(parent) if parent.path == after.path => {
                    renamed.push((name.start..local.end, entry));
                    continue;
                }
                Some(parent) => statements.push(format!(
                    "from {} import {entry}",
                    parent.spelled(&self.importer, is_relative)?
                )),
                None => statements.push(format!("import {entry}")),
            }
            left.push(name.start..local.end);
        }
        if left.len() == imports.len() {
            self.replace(
                span.clone(),
                statements.join(&statement_break(document.source(), span.start)),
            );
            return Ok(());
        }
        let mut text = without_items(document, span, &left);
        let has_moved = after.path != module.path || self.importer != document.file;
        if has_moved {
            let spelled = after.spelled(&self.importer, is_relative)?;
            text = format!("from{}", text["from".len()..].replacen(&**written, &spelled, 1));
        }
        if left.is_empty() && !has_moved {
            renamed.into_iter().for_each(|(span, entry)| self.replace(span, entry));
        } else {
            let list = text.rfind("import").unwrap_or_default();
            for (old, entry) in renamed {
                let at = crate::syntax::words::occurrences(&text[list..], document.at(&old)).next();
                at.into_iter()
                    .for_each(|at| text.replace_range(list + at..list + at + old.len(), &entry));
            }
            self.replace(span.clone(), text);
        }
        self.add_after(span, statements);
        Ok(())
    }

    fn add_after(&mut self, statement: &Span, statements: Vec<String>) {
        let gap = statement_break(self.document.source(), statement.start);
        let text =
            statements.into_iter().collect::<BTreeSet<_>>().into_iter().map(|it| gap.clone() + &it);
        self.replace(statement.end..statement.end, text.collect());
    }

    /// Whether `package` binds `name` to something other than its submodule.
    fn is_shadowed(&self, package: &Module, name: &str) -> bool {
        self.sources.get(&package.path.join("__init__.py")).is_some_and(|file| {
            file.facts.bindings_in(file.source(), name, FILE_SCOPE).iter().any(|binding| {
                let import = file.mention(&binding.name).import().cloned();
                let module = import
                    .and_then(|it| Module::named(self.sources, &file, &it.module, &package.path));
                module.is_none_or(|module| module.path != package.path)
            })
        })
    }

    /// `import a.b` has an import for each of its words, and `import a.b as c` only one.
    fn import(&mut self, imports: &[Import]) -> Result<(), Doubt> {
        let (document, statement) = (self.document, &imports[0].span);
        let (mut added, mut spelled) = (Vec::new(), BTreeMap::new());
        for entry in imports.chunk_by(|_, next| next.local.is_none()) {
            let (Some(local), written) = (&entry[0].local, &entry[entry.len() - 1].module) else {
                continue;
            };
            let (Some(head), Some(module)) = (self.named(&entry[0].module), self.named(written))
            else {
                continue;
            };
            let has_alias = document.source()[..local.start].trim_end().ends_with(" as");
            added.extend(self.chains(local, &head, !has_alias)?);
            let after = self.after(&module);
            if after.path == module.path {
                continue;
            }
            let start = match has_alias {
                true => document
                    .at(&(statement.start..local.start))
                    .rfind(&**written)
                    .map(|at| statement.start + at),
                false => Some(local.start),
            };
            let new = after.absolute()?;
            // Other names may still be reached through the package that it leaves.
            let is_left =
                |it: &Mention| !self.edits.iter().any(|(span, _)| span.contains(&it.span.start));
            if !has_alias
                && new.split('.').next() != Some(document.at(local))
                && self.uses(local).iter().any(is_left)
            {
                added.push(format!("import {}", document.at(local)));
            }
            spelled.extend(
                start.map(|start| (format!("import {new}"), (start..start + written.len(), new))),
            );
        }
        added.retain(|it| {
            !spelled.keys().any(|own| own == it || own.starts_with(&format!("{it}.")))
        });
        spelled.into_values().for_each(|(span, new)| self.replace(span, new));
        self.add_after(statement, added);
        Ok(())
    }

    /// Rewrites each `a.b.c` that starts with the name bound at `local`, which is the module `head`,
    /// and leads to a moved module. With `is_spelled_out` that name is the module's whole name.
    /// Gives the imports that the new names need.
    fn chains(
        &mut self,
        local: &Span,
        head: &Module,
        is_spelled_out: bool,
    ) -> Result<Vec<String>, Doubt> {
        let (document, mut imports) = (self.document, Vec::new());
        for start in self.uses(local) {
            let (mut module, mut end) = (head.clone(), start.span.end);
            let has_moved = |module: &Module| {
                self.relocation
                    .0
                    .iter()
                    .any(|(from, _)| Module::of(from, self.sources).path == module.path)
            };
            while !has_moved(&module) && document.source()[end..].starts_with('.') {
                let Some(next) = document.facts.identifier_at(end + 1) else { break };
                if self.is_shadowed(&module, document.at(&next.span)) {
                    break;
                }
                (module, end) = (module.member(document.at(&next.span)), next.span.end);
            }
            let after = self.after(&module);
            if !has_moved(&module)
                || after.path == module.path
                || module == *head && !is_spelled_out
            {
                continue;
            } else if module != *head
                && after.path.starts_with(&head.path)
                && after.path != head.path
            {
                self.replace(start.span.end + 1..end, dotted(&head.path, &after.path)?);
                // A package has a submodule as its member only once that has been imported.
                if after.parent() != module.parent() {
                    imports.push(format!("import {}", after.absolute()?));
                }
            } else {
                self.check_free(&start, &after.absolute()?)?;
                self.replace(start.span.start..end, after.absolute()?);
                imports.push(format!("import {}", after.absolute()?));
            }
        }
        Ok(imports)
    }

    /// Refuses to write the dotted `name` in the place of `old` if its first word is taken there.
    fn check_free(&self, old: &Mention, name: &str) -> Result<(), Doubt> {
        let (document, head) = (self.document, name.split('.').next().unwrap_or(name));
        let scope = old.identifier().map_or(FILE_SCOPE, |identifier| identifier.scope);
        let bound = document.facts.lookup(document.source(), head, scope, old.span.start);
        let is_package = |import: &Import| import.item == Item::Module && import.module == head;
        match bound.is_none_or(|it| document.mention(&it.name).import().is_some_and(is_package)) {
            true => Ok(()),
            false => {
                let file = document.file.file_name().unwrap_or_default().display();
                Err(format!("`{head}` means something else in {file}"))
            }
        }
    }

    /// As in `mock.patch("shop.mail.send")`. A single word could as well be a file's name.
    fn strings(&mut self) -> Result<(), Doubt> {
        let document = self.document;
        let old = Module::of(&self.relocation.0[0].0, self.sources);
        let (Ok(name), after) = (old.absolute(), self.after(&old)) else { return Ok(()) };
        for text in document.facts.texts.iter().filter(|text| text.kind == TextKind::String) {
            let Some(rest) = document.at(&text.span).strip_prefix(&name) else { continue };
            let is_path = rest.is_empty()
                || rest.starts_with(['.', ':'])
                    && rest.chars().all(|it| is_word(it) || ".:".contains(it));
            let is_import =
                document.facts.imports.iter().any(|it| it.span.contains(&text.span.start));
            let is_member = || {
                let member = rest.split(['.', ':']).nth(1).unwrap_or_default();
                let file = self.sources.get(&self.relocation.0[0].0);
                !member.is_empty() && old.member(member).exists()
                    || file.is_some_and(|it| {
                        !it.facts.bindings_in(it.source(), member, FILE_SCOPE).is_empty()
                    })
            };
            let is_code = document.facts.identifier_at(text.span.start).is_some();
            if is_path
                && !is_code
                && (name.contains('.') || is_import || is_member())
                && after.path != old.path
            {
                self.replace(text.span.start..text.span.start + name.len(), after.absolute()?);
            }
        }
        Ok(())
    }
}
