//! The code that moves: where it lies, what it needs and what it leaves unused.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use super::{Move, Need, Rewrite};
use crate::{
    languages::{
        Document, Mention,
        moves::{DeclarationMover, Doubt, Edit, Part, Taken, Timing, indentation, next_line},
    },
    syntax::{Binding, FILE_SCOPE, Item, Role, Span, TextKind},
};

pub struct Moved {
    pub declared: Mention,
    /// The name of each declaration, as overloads have several.
    pub names: Vec<Mention>,
    /// The whole lines of each.
    spans: Vec<Span>,
    /// The imported names that it uses without spelling them.
    implied: Vec<Mention>,
}

impl Moved {
    pub fn of(
        document: &Arc<Document>,
        name: &str,
        mover: &dyn DeclarationMover,
    ) -> Result<Self, Doubt> {
        let (text, facts) = (document.source(), &document.facts);
        if !facts.unparsed.is_empty() {
            return Err("its file does not parse".into());
        }
        let top_level = || facts.declarations.iter().filter(|it| it.parent.is_none());
        let own: Vec<_> = top_level().filter(|it| document.at(&it.name) == name).collect();
        let names: Vec<_> = own.iter().map(|it| document.mention(&it.name)).collect();
        let declared = names
            .first()
            .ok_or("no top-level declaration there has that name, and one moves at a time")?
            .clone();
        let spans: Vec<_> =
            own.iter().map(|it| it.span.start..next_line(text, it.span.end.max(1) - 1)).collect();
        let implied = spans.iter().flat_map(|span| mover.implied(document, span)).collect();
        let moved = Self { declared, names, spans, implied };
        let is_other = |it: &&crate::syntax::Declaration| document.at(&it.name) != name;
        if own.iter().any(|it| indentation(text, it.span.start) != Some("")) {
            Err("it is declared inside another statement".into())
        } else if top_level().filter(is_other).any(|it| moved.holds(it.name.start))
            || (own.iter().zip(&moved.spans))
                .any(|(it, lines)| !document.is_filler(it.span.end.min(lines.end)..lines.end))
        {
            Err("its lines hold another statement too".into())
        } else if facts
            .bindings_in(text, name, FILE_SCOPE)
            .iter()
            .any(|it| !moved.holds(it.name.start))
        {
            Err("its file binds that name elsewhere too".into())
        } else {
            Ok(moved)
        }
    }

    pub fn name(&self) -> &str {
        self.declared.name()
    }

    pub fn holds(&self, offset: usize) -> bool {
        self.spans.iter().any(|span| span.contains(&offset))
    }

    pub fn is_exported(&self) -> bool {
        self.declared.export().is_some()
    }

    /// The mentions of the declaration in what stays behind.
    pub fn uses_left(&self) -> Vec<Mention> {
        let mentions = self.declared.document.mentions(self.name());
        mentions.filter(|it| !self.holds(it.span.start) && top_binding(it).is_some()).collect()
    }

    /// Whether a statement that stays behind may complete the declaration as its file loads, as
    /// `names.append(1)` or `register(handler)` does.
    pub fn is_completed_later(&self, mover: &dyn DeclarationMover) -> bool {
        self.uses_left().iter().any(|it| {
            it.document.around(it.span.start, |_| true).is_none()
                && it.export().is_none()
                && !it.is_call()
                && mover.timing(it) == Timing::Load
        })
    }

    /// The edits that take the code out, with the blank lines on one side of it.
    pub fn removals(&self) -> Vec<Edit> {
        let text = self.declared.document.source();
        let mut spans = Vec::<Span>::new();
        for span in &self.spans {
            let next = text.len() - text[span.end..].trim_start().len();
            let end = if next == text.len() {
                next
            } else {
                text[..next].rfind('\n').map_or(next, |at| at + 1)
            };
            match spans.last_mut().filter(|last| last.end >= span.start) {
                Some(last) => last.end = end,
                None => spans.push(span.start..end),
            }
        }
        for span in &mut spans {
            let before = next_line(text, text[..span.start].trim_end().len()).min(span.start);
            let after = next_line(text, text[..span.end].trim_end().len()).min(span.end);
            // The wider gap stays, and none at the end of the file.
            if span.end == text.len() || span.start > 0 && span.start - before < span.end - after {
                *span = before..if span.end == text.len() { span.end } else { after };
            }
        }
        spans.into_iter().map(|span| (span, String::new())).collect()
    }

    /// The code with `edits` made in it.
    pub fn code(&self, mut edits: Vec<Edit>, separator: &str) -> String {
        edits.sort_by_key(|(span, _)| std::cmp::Reverse(span.start));
        let parts = self.spans.iter().map(|span| {
            let mut code = self.declared.document.at(span).to_owned();
            for (edit, text) in edits.iter().filter(|(edit, _)| span.contains(&edit.start)) {
                code.replace_range(edit.start - span.start..edit.end - span.start, text);
            }
            code.replace("\r\n", "\n").trim_end().to_owned() + "\n"
        });
        parts.collect::<Vec<_>>().join(separator)
    }

    pub fn identifiers(&self) -> impl Iterator<Item = Mention> {
        let document = &self.declared.document;
        let inside = document.facts.identifiers.iter().filter(|it| self.holds(it.span.start));
        inside.map(|identifier| document.mention(&identifier.span))
    }

    /// The parts of its file that stay.
    fn rest(&self) -> impl Iterator<Item = Span> {
        let starts = [0].into_iter().chain(self.spans.iter().map(|span| span.end));
        let ends = self.spans.iter().map(|span| span.start);
        starts
            .zip(ends.chain([self.declared.document.source().len()]))
            .map(|(start, end)| start..end)
    }

    /// The names in the code that mean something at the top of its file, by where that is bound.
    pub fn free_names(&self) -> BTreeMap<usize, Vec<Mention>> {
        let mut free = BTreeMap::<_, Vec<_>>::new();
        for mention in self.identifiers().chain(self.implied.clone()) {
            let outside =
                top_binding(&mention).map(|it| it.name.start).filter(|at| !self.holds(*at));
            outside.into_iter().for_each(|at| free.entry(at).or_default().push(mention.clone()));
        }
        free
    }
}

/// What `mention` may stand for at the top of its file.
pub fn top_binding(mention: &Mention) -> Option<&Binding> {
    let (document, identifier) = (&mention.document, mention.identifier()?);
    let guess = || {
        document.facts.lookup(
            document.source(),
            mention.name(),
            identifier.scope,
            mention.span.start,
        )
    };
    let binding = if identifier.role == Role::Unknown { guess() } else { mention.binding() };
    binding.filter(|binding| binding.scope == FILE_SCOPE)
}

impl Move {
    /// What the moved code must import in its new file. `old` gains the exports for that.
    pub(super) fn needs(&self, old: &mut Rewrite, new: &mut Rewrite) -> Result<Vec<Need>, Doubt> {
        let (source, destination) = (&self.moved.declared.document, &self.destination);
        let (text, facts, free) = (source.source(), &source.facts, self.moved.free_names());
        let bound: Vec<_> = free
            .values()
            .filter_map(|uses| Some(source.mention(&top_binding(&uses[0])?.name)))
            .collect();
        if let Some(doubt) = self.mover.obstacle(&self.moved.declared, &self.moved.spans, &bound) {
            return Err(doubt);
        }
        let is_relative = |it: &crate::syntax::Import| {
            self.moved.holds(it.span.start) && it.module.starts_with('.')
        };
        let leads_to_either =
            |it: &crate::syntax::Import| self.sources.files(source, it).contains(&destination.file);
        if facts.imports.iter().filter(|it| self.moved.holds(it.span.start)).any(|it| {
            leads_to_either(it)
                || is_relative(it) && source.file.parent() != destination.file.parent()
        }) {
            return Err("it holds an import that would lead elsewhere".into());
        }
        let mut needs = Vec::new();
        for import in facts
            .imports
            .iter()
            .filter(|it| it.item == Item::All && it.local.is_none() && self.shares_imports())
        {
            let taken = self.mover.taken(&self.sources, source, import, &destination.file)?;
            needs.push(Need { taken, uses: Vec::new(), files: self.loaded_by(source, import) });
        }
        for (declared, uses) in bound.into_iter().zip(free.into_values()) {
            let all = facts.bindings_in(text, declared.name(), FILE_SCOPE);
            let copied = self.copied_imports(declared.name());
            let is_copied = copied.is_some();
            let need = |(taken, files)| Need { taken, uses: uses.clone(), files };
            let mut own: Vec<_> = copied.into_iter().flatten().map(need).collect();
            if !is_copied && !self.shares_imports() && declared.import().is_some() {
                return Err(format!("the import of `{}` cannot be copied", declared.name()));
            } else if !is_copied {
                let (module, name) = (
                    self.mover.specifier(&self.sources, &source.file, &destination.file, source)?,
                    declared.name().to_owned(),
                );
                let is_type = self.mover.is_type(&declared);
                let taken = Taken {
                    module,
                    is_type,
                    is_export: false,
                    part: Part::Name(name.clone()),
                    local: name,
                };
                own.push(Need { taken, uses, files: vec![source.file.clone()] });
                let is_listed = facts
                    .exports
                    .iter()
                    .any(|it| it.item.name().is_some_and(|it| source.at(it) == declared.name()));
                let unlisted = all.iter().filter(|_| !is_listed);
                for export in unlisted.filter_map(|it| self.mover.export(&source.mention(&it.name)))
                {
                    self.check_new_export(declared.name())?;
                    old.edits.push(export);
                }
            }
            for need in own {
                needs.extend(self.unless_there(need, new)?);
            }
        }
        // A name that nothing binds must not come to mean something of the destination's.
        let unbound = facts
            .identifiers
            .iter()
            .filter(|it| it.role == Role::Variable && self.moved.holds(it.span.start));
        let is_bound = |name: &&str| {
            !destination.facts.bindings_in(destination.source(), name, FILE_SCOPE).is_empty()
        };
        match unbound
            .filter(|it| facts.binding_of(text, it).is_none())
            .map(|it| source.at(&it.span))
            .find(is_bound)
        {
            Some(name) => Err(format!("`{name}` means something else in the destination")),
            None => Ok(needs),
        }
    }

    /// The imports that bind `name` in the old file, as the destination would write them, each with
    /// the files that it loads. `None` if the name must be taken from the old file itself.
    fn copied_imports(&self, name: &str) -> Option<Vec<(Taken, Vec<PathBuf>)>> {
        let source = &self.moved.declared.document;
        let copy = |binding: &Binding| {
            let bound = source.mention(&binding.name);
            let import = bound.import()?;
            let taken =
                self.mover.taken(&self.sources, source, import, &self.destination.file).ok()?;
            Some((taken, self.loaded_by(source, import)))
        };
        source.facts.bindings_in(source.source(), name, FILE_SCOPE).iter().map(copy).collect()
    }

    /// `need`, unless the destination has it already.
    fn unless_there(&self, need: Need, new: &mut Rewrite) -> Result<Option<Need>, Doubt> {
        let (destination, name) = (&self.destination, &need.taken.local);
        let is_its_own = need.files.contains(&destination.file);
        let binding = destination.facts.bindings_in(destination.source(), name, FILE_SCOPE).first();
        let Some(bound) = binding.map(|binding| destination.mention(&binding.name)) else {
            return match is_its_own || Self::is_taken(destination, name) {
                true => Err(format!("`{name}` would mean something else in the destination")),
                false => Ok(Some(need)),
            };
        };
        let Some(import) = bound.import().filter(|_| !is_its_own) else {
            let is_same = is_its_own && need.taken.part == Part::Name(name.clone());
            return if is_same {
                Ok(None)
            } else {
                Err(format!("the destination has another `{name}`"))
            };
        };
        let there = self.mover.taken(&self.sources, destination, import, &destination.file)?;
        let is_same_module = there.module == need.taken.module
            || !need.files.is_empty() && self.loaded_by(destination, import) == need.files;
        if !is_same_module || there.part != need.taken.part {
            return Err(format!("the destination has another `{name}`"));
        }
        let is_type = |it: &Mention| self.mover.timing(it) == Timing::Types;
        if !there.is_type
            || need.taken.is_type
            || need.uses.iter().all(is_type) && !self.mover.binds_lazily()
        {
            return Ok(None);
        }
        // It was imported for types alone, and is now needed as a value.
        let index = destination.facts.imports.iter().position(|it| std::ptr::eq(it, import));
        new.replaced.extend(index.filter(|_| self.mover.binds_lazily()).map(|index| (index, None)));
        Ok(Some(need))
    }

    /// Drops the imports that only the moved code used, unless others may take them from its file.
    pub(super) fn drop_unused_imports(&self, old: &mut Rewrite) {
        let source = &self.moved.declared.document;
        let implied =
            Vec::from_iter(self.moved.rest().flat_map(|it| self.mover.implied(source, &it)));
        for uses in self.moved.free_names().into_values() {
            let name = uses[0].name();
            let is_used = |it: Mention| {
                it.import().is_none()
                    && !self.moved.holds(it.span.start)
                    && (top_binding(&it).is_some()
                        || it.identifier().is_none() && it.text_kind() == Some(TextKind::Directive))
            };
            let bindings = source.facts.bindings_in(source.source(), name, FILE_SCOPE);
            if self.copied_imports(name).is_some()
                && !source.mentions(name).any(is_used)
                && implied.iter().all(|it| it.name() != name)
                && !self.sources.is_passed_on(source, name)
            {
                let is_it = |it: &crate::syntax::Import| {
                    bindings.iter().any(|binding| it.local.as_ref() == Some(&binding.name))
                };
                let indices =
                    source.facts.imports.iter().enumerate().filter(|(_, import)| is_it(import));
                old.replaced.extend(indices.map(|(index, _)| (index, None)));
            }
        }
    }
}
