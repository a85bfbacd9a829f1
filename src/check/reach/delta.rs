//! How one file's surface differs between two texts.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use similar::{Algorithm, DiffTag};

use super::{
    spread::Seed,
    surface::{Role, Surface, Unit},
    words::{Word, WordSet, pieces},
};
use crate::{
    languages::Document,
    syntax::{Span, TextKind},
};

const DIFF_TIME: Duration = Duration::from_millis(200);

pub struct Delta {
    /// An empty text stands in for a file that does not exist.
    pub old: Arc<Document>,
    pub new: Arc<Document>,
    /// The file was created or deleted.
    pub has_moved: bool,
}

impl Delta {
    /// `None` if no other file can be affected.
    pub fn seed(&self) -> Option<Seed> {
        let (old, new) = (Surface::of(&self.old), Surface::of(&self.new));
        if !self.has_moved && old.digest() == new.digest() {
            return None;
        }
        let mut seed = Seed { has_moved: self.has_moved, ..Seed::default() };
        seed.is_ambient = self.changes_globals()
            || self.new.language.governs_project(&self.new.file)
            || self.displaces_another();
        let (old, new) = (old.units(), new.units());
        let (before, after) = (by_name(&old), by_name(&new));
        for unit in old.iter().chain(&new) {
            if before.get(&key(unit)) == after.get(&key(unit)) {
                continue;
            }
            seed.is_ambient |= unit.role == Role::Ambient;
            let is_unnamed = unit.names.is_empty() || unit.role == Role::Statements;
            // The importers of a file that came or went are found by its name.
            seed.marks.is_whole |= is_unnamed && !self.has_moved;
            // Even a new name can clash with one that an includer has from elsewhere.
            seed.marks.is_whole |= self.new.language.pastes_imports();
            match unit.role == Role::Import && !self.new.language.passes_on_imports() {
                true => seed.imports.extend(&unit.names),
                false => seed.marks.names.extend(&unit.names),
            }
        }
        let lost = WordSet::from_iter(self.unparsed_words());
        seed.marks.is_whole |=
            !self.old.facts.unparsed.is_empty() || !self.new.facts.unparsed.is_empty();
        seed.marks.names.extend(lost);
        Some(seed)
    }

    /// Whether the file came or went, and a build leaves another out while it is there. This blocks.
    pub fn displaces_another(&self) -> bool {
        self.has_moved
            && self.new.language.displaced_by(&self.new.file).is_some_and(|it| it.is_file())
    }

    /// Whether a script has become a module or the reverse, or loads other global names.
    fn changes_globals(&self) -> bool {
        fn directives(document: &Document) -> Vec<&str> {
            let texts = document.facts.texts.iter().filter(|it| it.kind == TextKind::Directive);
            let texts = texts.map(|it| document.at(&it.span));
            texts.filter(|it| document.language.is_ambient_directive(it)).collect()
        }
        let [before, after] =
            [&self.old, &self.new].map(|it| (it.language.audience(it), it.facts.is_script));
        let has_names = [&self.old, &self.new].iter().all(|it| !it.facts.declarations.is_empty());
        before != after && has_names || directives(&self.old) != directives(&self.new)
    }

    /// The names that code must use to depend on the changed declarations themselves.
    pub fn changed_names(&self) -> WordSet {
        let (old, new) = (Surface::of(&self.old).members(), Surface::of(&self.new).members());
        let changed = old.symmetric_difference(&new).flat_map(|(names, _)| names.iter().copied());
        let module = self.new.language.module_name(&self.new.file).filter(|_| self.has_moved);
        changed.chain(module.as_deref().map(Word::of)).chain(self.unparsed_words()).collect()
    }

    /// The lines of the new text that differ. Where lines were only removed, it is the next one.
    pub fn changed_lines(&self) -> Vec<Span> {
        let [old, new] =
            [&self.old, &self.new].map(|it| Vec::from_iter(it.source().split_inclusive('\n')));
        let deadline = Some(Instant::now() + DIFF_TIME);
        let steps = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline);
        let mut starts = vec![0];
        new.iter().for_each(|line| starts.push(starts[starts.len() - 1] + line.len()));
        let changed = steps.iter().filter(|step| step.tag() != DiffTag::Equal);
        let lines = changed.flat_map(|step| {
            let lines = step.new_range();
            lines.start..lines.end.max(lines.start + 1).min(new.len())
        });
        lines.map(|line| starts[line]..starts[line + 1]).collect()
    }

    /// Whether a changed line lies in the body of a function.
    pub fn changes_a_body(&self) -> bool {
        let lines = self.changed_lines();
        let functions = self.new.facts.declarations.iter().filter(|it| it.kind.is_callable());
        functions.filter_map(|it| it.body.as_ref()).any(|body| {
            let next = lines.get(lines.partition_point(|line| line.end <= body.start));
            next.is_some_and(|line| line.start < body.end)
        })
    }

    fn unparsed_words(&self) -> impl Iterator<Item = Word> {
        [&self.old, &self.new].into_iter().flat_map(|document| {
            let spans = document.facts.unparsed.iter();
            spans.flat_map(|span| pieces(document.at(span))).map(Word::of)
        })
    }
}

fn key(unit: &Unit) -> (Role, Option<Word>) {
    (unit.role, unit.names.first().copied().filter(|_| unit.role != Role::Statements))
}

fn by_name(units: &[Unit]) -> HashMap<(Role, Option<Word>), Vec<u64>> {
    let mut digests = HashMap::<_, Vec<_>>::new();
    units.iter().for_each(|unit| digests.entry(key(unit)).or_default().push(unit.digest));
    digests
}
