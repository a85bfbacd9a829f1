//! The changes to one file: edits, imports to add and imports to drop.

use std::sync::Arc;

use super::workspace_edit::Step;
use crate::{
    languages::{
        Document,
        moves::{
            DeclarationMover, Doubt, Edit, Taken, facts_after, indentation, is_broken_by,
            next_line, statement_break, statements, without_items,
        },
    },
    syntax::{Import, Item, Span},
};

pub struct Rewrite {
    pub document: Arc<Document>,
    /// The file whose style new imports take.
    pub like: Arc<Document>,
    pub edits: Vec<Edit>,
    /// These join the imports at the top.
    pub imports: Vec<Taken>,
    /// The indices of the imports that go, each with what takes its place.
    pub replaced: Vec<(usize, Option<Taken>)>,
    /// Code from another file, which goes after any imports that are added at its place.
    pub arrival: Option<Edit>,
    /// Edits to that code, by its place in its old file.
    pub in_arrival: Vec<Edit>,
}

impl Rewrite {
    pub fn of(document: &Arc<Document>) -> Self {
        Self {
            document: document.clone(),
            like: document.clone(),
            edits: Vec::new(),
            imports: Vec::new(),
            replaced: Vec::new(),
            arrival: None,
            in_arrival: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.edits.is_empty() && self.imports.is_empty() && self.replaced.is_empty()
    }

    pub fn finish(mut self, mover: &dyn DeclarationMover) -> Result<Step, Doubt> {
        let (document, imports) = (&self.document, &self.document.facts.imports);
        self.replaced.sort_by_key(|(index, _)| *index);
        for gone in
            self.replaced.chunk_by(|left, right| imports[left.0].span == imports[right.0].span)
        {
            let (text, statement) = (document.source(), &imports[gone[0].0].span);
            let instead: Vec<_> = gone.iter().filter_map(|(_, taken)| taken.clone()).collect();
            let mut lines = statements(mover, &instead, document);
            let is_entry = |it: &&Import| {
                it.span == *statement && (it.local.is_some() || it.item != Item::Module)
            };
            if gone.len() < imports.iter().filter(is_entry).count() {
                let items: Option<Vec<_>> =
                    gone.iter().map(|(index, _)| item_span(document, &imports[*index])).collect();
                lines.insert(
                    0,
                    items.map_or(document.at(statement).to_owned(), |it| {
                        without_items(document, statement, &it)
                    }),
                );
            }
            let end = next_line(text, statement.end);
            let has_own_lines = indentation(text, statement.start) == Some("")
                && !text[statement.end..end].contains(';');
            match lines.is_empty() {
                true if has_own_lines => {
                    self.edits.push((start_of_directives(document, statement)..end, String::new()))
                }
                // Its block may hold nothing else, so it stays unless the file gains its name.
                true if self.arrival.is_none() => {}
                true => return Err("one of its imports lies in a block".into()),
                false => self
                    .edits
                    .push((statement.clone(), lines.join(&statement_break(text, statement.start)))),
            }
        }
        self.imports.sort();
        self.imports.dedup();
        if !self.imports.is_empty() {
            self.edits.push(mover.addition(document, &self.imports, &self.like));
        }
        self.edits.extend(self.arrival);
        if is_broken_by(document, &self.edits) {
            let name = document.file.file_name().unwrap_or_default().display();
            return Err(format!("{name} would no longer parse"));
        }
        if !document.facts.is_script && facts_after(document, &self.edits).is_script {
            let (end, mark) = (document.source().len(), mover.empty_module());
            let gap = if document.source().ends_with('\n') { "" } else { "\n" };
            self.edits.push((end..end, format!("{gap}{mark}")));
        }
        Ok(Step::Rewrite(self.document, self.edits))
    }
}

/// Where the lines above `statement` start that silence a tool for it, and would then for the next.
fn start_of_directives(document: &Document, statement: &Span) -> usize {
    let (text, mut start) = (document.source(), statement.start);
    while let Some(end) = text[..start].strip_suffix('\n').map(|it| it.trim_end_matches('\r').len())
        && let Some(comment) = document.facts.text_at(end.saturating_sub(1))
        && document.facts.line_directives.contains(&comment.span)
        && indentation(text, comment.span.start) == Some("")
    {
        start = comment.span.start;
    }
    start
}

/// One name in a list of imports, with its modifier and its alias.
fn item_span(document: &Document, import: &Import) -> Option<Span> {
    let (text, name) = (document.source(), import.item.name()?);
    let marked = text[..name.start]
        .trim_end()
        .strip_suffix("type")
        .filter(|lead| lead.trim_end().ends_with(['{', ',']));
    let mut given = document.facts.exports_of(import).filter(|export| export.span == import.span);
    let last = import.local.as_ref().or_else(|| given.next()?.item.name()).unwrap_or(name);
    Some(marked.map_or(name.start, str::len)..last.end.max(name.end))
}
