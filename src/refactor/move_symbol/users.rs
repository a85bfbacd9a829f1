//! Makes the users of a moved declaration take it from its new file.

use std::{collections::BTreeSet, sync::Arc};

use rayon::prelude::*;

use super::{Move, Rewrite};
use crate::{
    languages::{
        Document, Mention,
        moves::{Doubt, Edit, Taken, way},
    },
    syntax::{Import, Item, Role, TextKind, words::is_word},
};

#[derive(Default)]
pub struct Users {
    pub rewrites: Vec<Rewrite>,
    /// Some file takes the old module whole, in a way that cannot be rewritten.
    pub takes_all: bool,
}

impl Move {
    /// The changes to the files that use the declaration. The destination's go to `new`.
    pub(super) fn users(&self, new: &mut Rewrite) -> Result<Users, Doubt> {
        let (source, name) = (&self.moved.declared.document, self.moved.name());
        let (mut users, candidates) = (Users::default(), &self.sources.candidates);
        let documents: Vec<_> = candidates.par_iter().map(|file| self.sources.get(file)).collect();
        for (file, document) in candidates.iter().zip(documents) {
            let shown = || file.strip_prefix(&self.sources.tree).unwrap_or(file).display();
            let document = document.ok_or_else(|| format!("{} cannot be read", shown()))?;
            if document.mentions(name).any(|it| !document.is_parsed(&it.span)) {
                return Err(format!("{} may use it and does not parse", shown()));
            } else if *file == self.destination.file {
                self.follow(new, &mut users.takes_all)?;
            } else if *file != source.file {
                let mut rewrite = Rewrite::of(&document);
                self.follow(&mut rewrite, &mut users.takes_all)?;
                users.rewrites.extend((!rewrite.is_empty()).then_some(rewrite));
            }
        }
        let is_imported =
            new.replaced.iter().any(|(at, _)| new.document.facts.imports[*at].local.is_some());
        if !is_imported && Self::is_taken(&self.destination, name) {
            return Err("the destination has that name already".into());
        }
        Ok(users)
    }

    fn follow(&self, user: &mut Rewrite, takes_all: &mut bool) -> Result<(), Doubt> {
        let (document, source, name) =
            (user.document.clone(), &self.moved.declared.document, self.moved.name());
        let is_destination = document.file == self.destination.file;
        for (index, import) in document.facts.imports.iter().enumerate() {
            let is_named = import.item.name().is_some_and(|it| document.at(it) == name);
            let files = self.sources.files(&document, import);
            if !files.contains(&source.file) {
                continue;
            }
            let taken = self.mover.taken(&self.sources, &document, import, &document.file);
            let is_module = import.item.name().is_none_or(|it| {
                source.language.module_name(&source.file).as_deref() == Some(document.at(it))
                    && files.len() > 1
                    || files.last() == Some(&source.file) && !self.is_declared(document.at(it))
            });
            match (&import.item, taken) {
                (_, Ok(taken)) if is_named && is_destination => {
                    match taken.local == name && !taken.is_export {
                        true => user.replaced.push((index, None)),
                        false => return Err("the destination passes it on or renames it".into()),
                    }
                }
                (_, Ok(taken)) if is_named => {
                    let module = self.taken_by(&document)?.module;
                    // An alias that repeats the name passes it on.
                    let is_export = taken.is_export
                        || taken.local == name
                            && import
                                .local
                                .as_ref()
                                .is_some_and(|it| Some(it) != import.item.name());
                    user.replaced.push((index, Some(Taken { module, is_export, ..taken })));
                }
                (Item::All, Ok(taken)) if taken.is_export && !is_destination => {
                    let own = Taken { is_export: true, ..self.taken_by(&document)? };
                    let has_destination = document.facts.imports.iter().any(|it| {
                        it.item == Item::All
                            && self.sources.files(&document, it).contains(&self.destination.file)
                    });
                    if self.moved.is_exported() && !has_destination {
                        let statement = self.mover.statement(&[&own], &document);
                        user.edits
                            .push((import.span.end..import.span.end, format!("\n{statement}")));
                    }
                }
                (Item::Default, _) => {}
                (Item::Name(_), Ok(_)) if !is_module => {}
                (Item::Name(_) | Item::Module, Ok(taken)) if !taken.is_export => {
                    let known = user.edits.len();
                    *takes_all |= !self.through_module(user, import)?;
                    // The import goes if every mention of the module has been rewritten.
                    let rewritten = user.edits.len() - known;
                    let local = import.local.as_ref().map(|local| document.at(local));
                    if let Some(local) = local.filter(|_| rewritten > 0 && !is_destination)
                        && document
                            .mentions(local)
                            .filter(|it| !import.span.contains(&it.span.start))
                            .count()
                            == rewritten
                        && !self.sources.is_passed_on(&document, local)
                    {
                        user.replaced.push((index, None));
                    }
                }
                (Item::Name(_), Err(_)) if !is_named => {}
                _ => *takes_all |= self.shares_imports() || self.moved.is_exported(),
            }
        }
        user.edits.extend(self.in_strings(&document));
        Ok(())
    }

    /// Refuses to have the old file export `name` if a file passes on all of it, and all of another
    /// that has that name.
    pub(super) fn check_new_export(&self, name: &str) -> Result<(), Doubt> {
        let source = &self.moved.declared.document;
        for barrel in self.sources.others() {
            let mut next = self.passed_on_whole(&barrel);
            let mut seen = BTreeSet::from([source.file.clone()]);
            if next.iter().all(|it| it.file != source.file) {
                continue;
            }
            while let Some(other) = next.pop() {
                let mut names = other.facts.exports.iter().filter_map(|it| it.item.name());
                if !seen.insert(other.file.clone()) {
                    continue;
                } else if names.any(|it| other.at(it) == name) {
                    let shown = way(&self.sources.tree, &barrel.file);
                    return Err(format!("it needs `{name}`, and {shown} passes on another"));
                }
                next.extend(self.passed_on_whole(&other));
            }
        }
        Ok(())
    }

    /// The modules that `document` exports every name of.
    fn passed_on_whole(&self, document: &Document) -> Vec<Arc<Document>> {
        let imports = document.facts.imports.iter();
        let whole =
            imports.filter(|it| it.item == Item::All && document.facts.exports_of(it).count() > 0);
        let files = whole.flat_map(|import| self.sources.files(document, import));
        files.filter_map(|file| self.sources.get(&file)).collect()
    }

    fn is_declared(&self, name: &str) -> bool {
        let source = &self.moved.declared.document;
        !source.facts.bindings_in(source.source(), name, crate::syntax::FILE_SCOPE).is_empty()
    }

    /// Turns each `module.name` into `name`, and says whether that covers all that `import` is used for.
    fn through_module(&self, user: &mut Rewrite, import: &Import) -> Result<bool, Doubt> {
        let (document, name) = (user.document.clone(), self.moved.name());
        let written = import.local.as_ref().map_or(&*import.module, |local| document.at(local));
        let head = written.split('.').next().unwrap_or(written);
        let is_use = |it: &Mention| it.import().is_none() && it.imported_by().is_some();
        let (mut edits, mut is_covered) = (
            Vec::new(),
            import.local.is_some() || document.at(&import.span).starts_with("import "),
        );
        for start in document.mentions(head).filter(is_use) {
            let Some(rest) = document.source()[start.span.start..].strip_prefix(written) else {
                continue;
            };
            let end = start.span.start + written.len() + 1 + name.len();
            match rest.strip_prefix('.').map(|member| member.strip_prefix(name)) {
                Some(Some(after)) if !after.starts_with(is_word) => {
                    edits.push((start.span.start..end, name.to_owned()));
                }
                Some(_) => {}
                None if rest.starts_with(is_word) => {}
                // The module is used as a value, which matters if the name is spelled at all.
                None => {
                    is_covered &= document.mentions(name).next().is_none() && self.shares_imports()
                }
            }
        }
        if !edits.is_empty() && self.is_patched(name) {
            return Err("another file replaces it in its module".into());
        }
        let is_rival = |it: Mention| {
            it.role() == Some(&Role::Variable)
                && it.imported_by().is_none_or(|it| {
                    !self.sources.files(&document, it).contains(&self.moved.declared.document.file)
                })
        };
        if edits.is_empty() || !is_covered || document.mentions(name).any(is_rival) {
            return Ok(is_covered && edits.is_empty());
        }
        let is_there = document.file == self.destination.file || Self::is_taken(&document, name);
        let is_type = self.mover.taken(&self.sources, &document, import, &document.file)?.is_type;
        if !is_there {
            let own = self.taken_by(&document)?;
            user.imports.push(Taken { is_type: is_type || own.is_type, ..own });
        }
        user.edits.extend(edits);
        Ok(true)
    }

    /// The strings that give its dotted path, unless its old file goes on using it.
    fn in_strings(&self, document: &Arc<Document>) -> Vec<Edit> {
        let declared = &self.moved.declared;
        let is_path = |it: &Mention| {
            it.text_kind() == Some(TextKind::String)
                && document.language.link(declared, it) == Some(crate::languages::Link::Sure)
        };
        let outside = self.sources.tree.join("_");
        let Ok(module) =
            self.mover.specifier(&self.sources, &self.destination.file, &outside, document)
        else {
            return Vec::new();
        };
        let paths = document
            .mentions(declared.name())
            .filter(|it| is_path(it) && self.moved.uses_left().is_empty());
        paths
            .filter_map(|it| {
                Some((
                    document.facts.text_at(it.span.start)?.span.start..it.span.start - 1,
                    module.clone(),
                ))
            })
            .collect()
    }
}
