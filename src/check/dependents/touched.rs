//! What a change touches that other files can see.

use std::{collections::BTreeSet, ops::Range, path::PathBuf};

use bifrost_actors::text::Text;

use super::{
    MAX_NAMES, Search, signatures,
    statements::{self, span_of_lines},
};
use crate::{
    edit::{Change, Hunk},
    language::{
        Fault,
        symbols::Symbol,
        target::Target,
        words::{is_comment, occurrences, words},
    },
};

const DECLARING_WORDS: [&str; 10] =
    ["class", "def", "enum", "fn", "func", "function", "interface", "struct", "trait", "type"];
/// Outlines and export lists have these, but no user of a declaration writes them.
const NO_NAMES: [&str; 6] = ["__all__", "as", "default", "export", "from", "type"];

#[derive(Default)]
pub struct Touched {
    /// Within each file, the innermost come first.
    pub declarations: Vec<Target>,
    /// The names of what is changed, added or taken away.
    pub names: BTreeSet<String>,
    /// Those of `names` for which more changes than a function's body or a comment.
    pub outward: BTreeSet<String>,
    /// Those of `outward` that are types which values fit by their shape.
    pub shapes: BTreeSet<String>,
    /// The files whose default export changes.
    pub defaults: Vec<PathBuf>,
    /// The files that stop offering names which the change does not spell out.
    pub narrowed: Vec<PathBuf>,
}

impl Touched {
    /// Adds what the text of `change` shows by itself.
    pub fn read(&mut self, change: &Change) {
        self.add_outward(newly_declared(change));
        self.add_outward(touched_macros(change));
        let (old, new) = (&change.old_text, &change.new_text);
        let has_list = |text: &Text| text.as_str().contains("__all__");
        let mut is_default = false;
        let mut is_narrowed = change.file.old.is_some() && has_list(old) != has_list(new);
        for hunk in change.hunks.iter().take(MAX_NAMES) {
            let (removed, added) = sides(change, hunk);
            is_narrowed |= removed
                .lines()
                .any(|line| statements::is_star_export(line) && !added.contains(line));
            is_narrowed |= removed.contains("pub use ") && !added.contains("pub use ");
            // Added lines belong to the statement above them, if to any.
            let first = (hunk.old.start + usize::from(!hunk.old.is_empty())).max(1);
            for number in first..=hunk.old.end {
                let statement = statements::up_to(old, number);
                is_default |= statements::is_default_export(statement);
                if statements::is_export_list(statement) {
                    let line = old.line(number).unwrap_or_default();
                    is_default |= words(line).any(|word| word == "default");
                    let listed = words(line.split(" from ").next().unwrap_or(line));
                    let dropped = listed.filter(|name| occurrences(added, name).next().is_none());
                    self.add_outward(dropped.filter(|_| !removed.is_empty() && !is_comment(line)));
                }
            }
        }
        self.defaults.extend(is_default.then(|| change.file.path.clone()));
        self.narrowed.extend(is_narrowed.then(|| change.file.path.clone()));
    }

    /// Adds the declarations that `change` touches, and the names that it takes out of the file,
    /// as by dropping a re-export.
    pub async fn outline(&mut self, search: &Search<'_>, change: &Change) -> Result<(), Fault> {
        let (file, old) = (&change.file.path, &change.old_text);
        let Some((text, mut symbols)) = search.outline(file).await? else { return Ok(()) };
        let language = search.view.language_of(file);
        let is_moved = change.file.destination.is_some();
        let whole = || std::iter::once(0..old.as_str().len()).collect();
        let spans: Vec<_> = match is_moved {
            true => whole(),
            false => change.hunks.iter().map(|hunk| span_of_lines(old, hunk.old.clone())).collect(),
        };
        // Lines added right after a declaration's last may belong to it.
        symbols.retain(|symbol| {
            let next = spans.partition_point(|span| span.end <= symbol.span.start);
            !symbol.is_local
                && spans.get(next).is_some_and(|span| {
                    span.start < symbol.span.end + 2 * usize::from(span.is_empty()) + 1
                })
        });
        symbols.sort_by_key(|symbol| symbol.span.len());

        let bodies: Vec<_> = symbols
            .iter()
            .filter_map(|symbol| signatures::body(text.as_str(), symbol, language))
            .collect();
        let mut exposed: Vec<_> = if is_moved { whole() } else { changed_code(change).collect() };
        exposed.retain(|span| {
            !bodies.iter().any(|body| body.start <= span.start && span.end < body.end)
        });
        for symbol in &symbols {
            // In `impl Display for Cart`, the last word is the one that callers write.
            let Some(name) = words(symbol.short_name()).last().filter(is_name) else { continue };
            self.names.insert(name.to_owned());
            // A Python class has no closing line, so it grows past its end.
            let end = symbol.span.end + if language == "python" { "\r\n".len() + 1 } else { 0 };
            if exposed.iter().any(|span| span.start < end && symbol.span.start <= span.end) {
                self.outward.insert(name.to_owned());
                let is_shape = signatures::is_shape(text.as_str(), symbol, language);
                self.shapes
                    .extend(is_shape.then_some(name).or(receiver(symbol)).map(str::to_owned));
            }
        }
        if change.file.new.is_some() && !is_moved {
            self.add_outward(gone(change, &spans, &symbols));
        }
        let declarations =
            symbols.iter().map(|symbol| Target::at(file, text.clone(), symbol.name_at));
        self.declarations.extend(declarations);
        Ok(())
    }

    fn add_outward(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>) {
        for name in names.into_iter().filter(|name| is_name(&name.as_ref())) {
            self.names.insert(name.as_ref().to_owned());
            self.outward.insert(name.as_ref().to_owned());
        }
    }
}

fn is_name(word: &&str) -> bool {
    !NO_NAMES.contains(word)
}

/// The type of a Go method, whose methods decide which interfaces it fits.
fn receiver(symbol: &Symbol) -> Option<&str> {
    words(symbol.name.strip_prefix('(')?).next()
}

/// The lines that `hunk` removes, and those that it adds.
fn sides<'a>(change: &'a Change, hunk: &Hunk) -> (&'a str, &'a str) {
    let lines = |text: &'a Text, indexes| &text.as_str()[span_of_lines(text, indexes)];
    (lines(&change.old_text, hunk.old.clone()), lines(&change.new_text, hunk.new.clone()))
}

/// The bytes of the old text that differ in each hunk, unless it has only comments.
pub fn changed_code(change: &Change) -> impl Iterator<Item = Range<usize>> {
    change.hunks.iter().filter_map(|hunk| {
        let (removed, added) = sides(change, hunk);
        // `//go:build` and its kin are code.
        let is_code = |line: &str| {
            let line = line.trim_start();
            !line.is_empty() && !is_comment(line) || line.starts_with("//go:")
        };
        removed.lines().chain(added.lines()).find(|line| is_code(line))?;
        let is_same = |(old, new): &(u8, u8)| old == new;
        let start = removed.bytes().zip(added.bytes()).take_while(is_same).count();
        let ends = removed.bytes().skip(start).rev().zip(added.bytes().skip(start).rev());
        let end = removed.len() - ends.take_while(is_same).count();
        let offset = span_of_lines(&change.old_text, hunk.old.clone()).start;
        Some(offset + start..offset + end)
    })
}

/// The words in `spans` that stood outside the touched `symbols` and are now nowhere in the file.
fn gone<'a>(change: &'a Change, spans: &[Range<usize>], symbols: &[Symbol]) -> Vec<&'a str> {
    let old = change.old_text.as_str();
    let lines =
        spans.iter().flat_map(|span| old[span.clone()].lines()).filter(|line| !is_comment(line));
    let removed: BTreeSet<&str> =
        lines.flat_map(words).filter(|word| !word.starts_with(char::is_numeric)).collect();
    let is_inside = |at: usize| symbols.iter().any(|symbol| symbol.span.contains(&at));
    let is_gone = |word: &&str| {
        occurrences(change.new_text.as_str(), word).next().is_none()
            && occurrences(old, word).any(|at| !is_inside(at))
    };
    removed.into_iter().take(MAX_NAMES).filter(is_gone).collect()
}

/// The C macros whose definition `change` touches. An outline has none of them.
fn touched_macros(change: &Change) -> Vec<String> {
    let defined_by = |line: &str| {
        let mut directive = words(line.trim_start().strip_prefix('#')?);
        directive.next().filter(|word| ["define", "undef"].contains(word))?;
        directive.next().map(str::to_owned)
    };
    let mut names = Vec::new();
    for hunk in &change.hunks {
        for (text, indexes) in [(&change.old_text, &hunk.old), (&change.new_text, &hunk.new)] {
            let above = (1..=indexes.start).rev().filter_map(|number| text.line(number));
            let opening = above.take_while(|line| line.trim_end().ends_with('\\')).last();
            let within = indexes.clone().filter_map(|index| text.line(index + 1));
            names.extend(opening.into_iter().chain(within).filter_map(defined_by));
        }
    }
    names
}

/// The names that `change` declares, which can mend or clash with code that does not import them.
fn newly_declared(change: &Change) -> Vec<String> {
    let new = &change.new_text;
    let lines = change
        .hunks
        .iter()
        .flat_map(|hunk| hunk.new.clone())
        .filter_map(|index| new.line(index + 1));
    let declared = lines.filter_map(|line| {
        words(line).take(5).skip_while(|word| !DECLARING_WORDS.contains(word)).nth(1)
    });
    declared
        .take(MAX_NAMES)
        .filter(|name| occurrences(change.old_text.as_str(), name).next().is_none())
        .map(str::to_owned)
        .collect()
}
