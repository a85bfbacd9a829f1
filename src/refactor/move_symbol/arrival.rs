//! The moved code in its new file: whether it fits there, and where it goes.

use super::{Move, Rewrite};
use crate::{
    languages::{
        Mention,
        moves::{Doubt, Timing},
    },
    syntax::FILE_SCOPE,
};

impl Move {
    /// Refuses a destination in which the code's text would not mean the same.
    pub(super) fn check_fit(&self) -> Result<(), Doubt> {
        let (source, destination) = (&self.moved.declared.document, &self.destination);
        let code = self.moved.code(Vec::new(), "");
        let is_lossy = |text: &str| text.contains(char::REPLACEMENT_CHARACTER);
        if is_lossy(&code) {
            Err("it holds bytes that do not decode".into())
        } else if !code.is_ascii() && is_lossy(destination.source()) {
            Err("it is not ASCII, and the destination has another encoding".into())
        } else if destination.facts.declarations.iter().any(|it| it.is_implicit) {
            Err("the destination is a component".into())
        } else {
            self.mover.mismatch(&code, source, destination).map_or(Ok(()), Err)
        }
    }

    /// Adds the moved code to the destination, with the directives that it needs.
    pub(super) fn add_code(&self, new: &mut Rewrite, is_imported: bool) -> Result<(), Doubt> {
        let (text, separator) = (self.destination.source(), self.mover.separator());
        let has_directives = self.add_directives(new)?;
        let exports =
            self.moved.names.iter().filter(|_| is_imported).filter_map(|it| self.mover.export(it));
        let code = self.moved.code(exports.chain(new.in_arrival.drain(..)).collect(), separator);
        new.arrival = Some(match self.before_first_use()? {
            Some(at) => (at..at, code + separator),
            None => {
                let is_first = text.is_empty() && new.imports.is_empty() && !has_directives;
                let end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
                let gap = if is_first { "" } else { separator };
                (text.len()..text.len(), format!("{end}{gap}{code}"))
            }
        });
        Ok(())
    }

    /// Says whether the destination lacked any.
    fn add_directives(&self, new: &mut Rewrite) -> Result<bool, Doubt> {
        let (source, destination) = (&self.moved.declared.document, &self.destination);
        let (text, facts, theirs) =
            (destination.source(), &destination.facts, self.mover.directives(destination));
        let mut missing = self.mover.directives(source);
        missing.retain(|it| !theirs.contains(it));
        let Some(first_missing) = missing.first() else { return Ok(false) };
        if !text.is_empty() && !self.mover.can_add_directives() {
            return Err(format!("the destination lacks {first_missing}"));
        }
        let code = facts.declarations.first().map_or(text.len(), |it| it.span.start);
        let first_import = facts.imports.first().map(|it| it.span.start).filter(|at| *at < code);
        let start = self.end_of_imports().min(first_import.map_or(code, |at| line_start(text, at)));
        new.imports.retain(|it| !missing.contains(&self.mover.statement(&[it], source)));
        let gap = if new.imports.is_empty() && text.is_empty() { "" } else { "\n" };
        new.edits.insert(0, (start..start, format!("{}\n{gap}", missing.join("\n"))));
        Ok(true)
    }

    /// The start of the destination's first statement that uses the declaration, if one does. Any
    /// later statement may run that while the file loads.
    fn before_first_use(&self) -> Result<Option<usize>, Doubt> {
        let (destination, facts) = (&self.destination, &self.destination.facts);
        let is_use = |it: &Mention| {
            it.identifier().is_some()
                && it.import().is_none()
                && it.export().is_none()
                && self.mover.timing(it) != Timing::Types
        };
        let uses = Vec::from_iter(destination.mentions(self.moved.name()).filter(is_use));
        let Some(first) = uses.first().map(|it| it.span.start) else { return Ok(None) };
        let statements = facts.declarations.iter().map(|it| &it.span).chain(&facts.blocks);
        let start = statements.filter(|it| it.contains(&first)).map(|it| it.start).min();
        let at =
            line_start(destination.source(), start.unwrap_or(first)).max(self.end_of_imports());

        let is_at_load = |it: &Mention| self.mover.timing(it) == Timing::Load;
        let is_bound_later = |name| {
            let bindings = facts.bindings_in(destination.source(), name, FILE_SCOPE);
            bindings.iter().any(|binding| binding.name.start >= at)
        };
        let needs = Vec::from_iter(self.moved.free_names().into_values().flatten());
        match needs.iter().find(|it| is_at_load(it) && is_bound_later(it.name())) {
            None => Ok(Some(at)),
            Some(_) if !uses.iter().any(is_at_load) => Ok(None),
            Some(need) => {
                Err(format!("the destination uses it before it declares `{}`", need.name()))
            }
        }
    }

    fn end_of_imports(&self) -> usize {
        self.mover.addition(&self.destination, &[], &self.moved.declared.document).0.start
    }
}

fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |end| end + 1)
}
