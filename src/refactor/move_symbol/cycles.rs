//! Adds the imports between a moved declaration's two files so that no cycle can fail at load time.

use std::{
    collections::{BTreeSet, HashSet},
    path::{Path, PathBuf},
};

use super::{Move, Need, Rewrite, users::Users};
use crate::{
    languages::{
        Document,
        moves::{Doubt, Timing},
    },
    syntax::{Import, Item, Kind},
};

/// Past this many files, a cycle is assumed.
const MAX_FILES: usize = 5000;

impl Move {
    /// Gives the old file its `own` import of the declaration, and the new file what that `needs`.
    /// Gives the names whose import leads back to the new file.
    pub(super) fn import_without_cycles(
        &self,
        own: Option<Need>,
        needs: Vec<Need>,
        users: &Users,
        old: &mut Rewrite,
        new: &mut Rewrite,
    ) -> Result<Vec<String>, Doubt> {
        let (source, destination) = (&self.moved.declared.document, &self.destination);
        let is_early = |need: &Need| {
            !need.taken.is_type && need.uses.iter().any(|it| self.mover.timing(it) == Timing::Load)
        };
        let cycle = |need: &Need| {
            format!("importing `{}` would close a cycle that loads it too early", need.taken.local)
        };
        let importers: HashSet<_> = users
            .rewrites
            .iter()
            .filter(|it| !it.imports.is_empty() || !it.replaced.is_empty())
            .map(|it| &*it.document.file)
            .collect();
        // What the destination must load whatever is done.
        let gone: Vec<_> = new.replaced.iter().map(|(index, _)| *index).collect();
        let kept =
            destination.facts.imports.iter().enumerate().filter(|(index, _)| !gone.contains(index));
        let mut loaded: Vec<_> =
            kept.flat_map(|(_, import)| self.loaded_at_once(destination, import)).collect();
        loaded
            .extend(needs.iter().filter(|need| is_early(need)).flat_map(|need| need.files.clone()));

        let mut is_loaded_by_source = false;
        if let Some(own) = own {
            let is_hoisted =
                self.moved.declared.declaration().is_some_and(|it| it.kind == Kind::Function);
            let is_cyclic =
                !own.taken.is_type && self.reaches(&loaded, |file| file == source.file, &importers);
            match self.mover.binds_lazily() {
                true if is_cyclic && is_early(&own) && !is_hoisted => return Err(cycle(&own)),
                false if is_cyclic => {
                    self.defer(&own, old).filter(|_| !users.takes_all).ok_or_else(|| cycle(&own))?
                }
                _ => {
                    is_loaded_by_source = !own.taken.is_type;
                    old.imports.push(own.taken);
                }
            }
        }
        let is_back =
            |file: &Path| file == destination.file || is_loaded_by_source && file == source.file;
        let mut cyclic = Vec::new();
        for need in needs {
            let is_cyclic = !need.taken.is_type && self.reaches(&need.files, is_back, &importers);
            cyclic.extend(is_cyclic.then(|| need.taken.local.clone()));
            match self.mover.binds_lazily() {
                true if is_cyclic && is_early(&need) => return Err(cycle(&need)),
                false if is_cyclic => {
                    let (edits, for_types) =
                        self.mover.deferred(&need.uses, &need.taken).ok_or_else(|| cycle(&need))?;
                    new.in_arrival.extend(edits);
                    new.imports.extend(for_types);
                }
                _ => new.imports.push(need.taken),
            }
        }
        let is_user = |file: &Path| importers.contains(file);
        if !self.mover.binds_lazily() && self.reaches(&loaded, is_user, &HashSet::new()) {
            return Err("the destination loads one of its users".into());
        }
        Ok(cyclic)
    }

    fn defer(&self, need: &Need, rewrite: &mut Rewrite) -> Option<()> {
        let (edits, for_types) = self.mover.deferred(&need.uses, &need.taken)?;
        rewrite.edits.extend(edits);
        rewrite.imports.extend(for_types);
        Some(())
    }

    /// Whether loading `files` loads one that `is_wanted`. The `importers` load the destination too.
    fn reaches(
        &self,
        files: &[PathBuf],
        is_wanted: impl Fn(&Path) -> bool,
        importers: &HashSet<&Path>,
    ) -> bool {
        let (mut seen, mut next) = (BTreeSet::new(), files.to_vec());
        while let Some(file) = next.pop() {
            if is_wanted(&file) || seen.len() > MAX_FILES {
                return true;
            } else if seen.insert(file.clone())
                && let Some(document) = self.sources.get(&file)
            {
                next.extend(
                    document.facts.imports.iter().flat_map(|it| self.loaded_at_once(&document, it)),
                );
                next.extend(importers.contains(&*file).then(|| self.destination.file.clone()));
            }
        }
        false
    }

    /// The files that `import` loads as `document` is loaded.
    fn loaded_at_once(&self, document: &Document, import: &Import) -> Vec<PathBuf> {
        let is_later = document.around(import.span.start, Kind::is_callable).is_some()
            || self
                .mover
                .taken(&self.sources, document, import, &document.file)
                .is_ok_and(|it| it.is_type);
        if is_later { Vec::new() } else { self.loaded_by(document, import) }
    }

    /// The files whose names `import` takes. For a submodule that leaves out its package.
    pub(super) fn loaded_by(&self, document: &Document, import: &Import) -> Vec<PathBuf> {
        let mut files = self.sources.files(document, import);
        let is_named = |file: &PathBuf| match &import.item {
            Item::Name(name) => {
                document.language.module_name(file).as_deref() == Some(document.at(name))
            }
            _ => false,
        };
        if files.iter().any(is_named) {
            files.retain(is_named);
        }
        files
    }
}
