//! What ties the moved code to its module while the program runs: set-up, registration and patches.

use super::Move;
use crate::{
    languages::{
        self, Mention,
        moves::{Doubt, Timing, is_assigned},
    },
    syntax::{
        Declaration, FILE_SCOPE, Item, Role, TextKind, TextSpan,
        words::{is_word, word_around},
    },
};

impl Move {
    /// Refuses code that may rest on what its file has done by then, as after `load_dotenv()`.
    pub(super) fn check_set_up(&self) -> Result<(), Doubt> {
        let source = &self.moved.declared.document;
        let doubt = |what: &str, at: usize| {
            Err(format!("line {} may set up what {what}", source.text.point(at).line))
        };
        let call = self.first_statement_that_calls();
        for uses in self.moved.free_names().into_values() {
            let is_later = |at: &usize| uses[0].imported_by().is_some_and(|it| it.span.start > *at);
            if let Some(at) = call.filter(|at| {
                is_later(at) && !self.mover.binds_lazily() && !self.mover.is_standard(&uses[0])
            }) {
                return doubt(&format!("the import of `{}` needs", uses[0].name()), at);
            }
        }
        let reads = |it: Mention| {
            let is_value = |declared: &Declaration| {
                !declared.kind.is_callable()
                    && !declared.kind.has_members()
                    && declared.body.as_ref().is_some_and(|body| body.contains(&it.span.start))
            };
            let is_owner = source.source()[it.span.end..].starts_with('.');
            it.role() == Some(&Role::Variable)
                && (it.is_call() || is_owner)
                && (!self.mover.is_standard(&it) || self.mover.is_environment(it.name()))
                && source.around(it.span.start, |_| true).is_some_and(is_value)
                && self.mover.timing(&it) == Timing::Load
        };
        let earlier = call.filter(|at| *at < self.moved.declared.span.start);
        match earlier.or(self.first_import_for_effect()) {
            Some(at) if self.moved.identifiers().any(reads) => doubt("it reads as it loads", at),
            _ => Ok(()),
        }
    }

    /// Where the old file first calls something outside any declaration or block.
    fn first_statement_that_calls(&self) -> Option<usize> {
        let source = &self.moved.declared.document;
        let calls = source.facts.identifiers.iter();
        let calls = calls.filter(|it| it.call.is_some() && it.scope == FILE_SCOPE);
        calls.map(|it| it.span.start).find(|at| {
            let line = source.text.line(source.text.point(*at).line).unwrap_or_default();
            !line.starts_with(char::is_whitespace) && source.around(*at, |_| true).is_none()
        })
    }

    /// Where the old file first imports code, and takes nothing from it.
    fn first_import_for_effect(&self) -> Option<usize> {
        let source = &self.moved.declared.document;
        let statements = source.facts.imports.chunk_by(|left, right| left.span == right.span);
        let mut bare = statements.filter_map(|statement| match statement {
            [import] if import.item == Item::Module && import.local.is_none() => Some(import),
            _ => None,
        });
        let found = bare.find(|import| {
            let is_asset = languages::NOT_CODE.split(' ').any(|it| import.module.ends_with(it));
            !is_asset && source.around(import.span.start, |_| true).is_none()
        });
        found.map(|import| import.span.start)
    }

    /// Whether a decorator may enter the declaration somewhere, as `@app.route` does.
    pub(super) fn may_be_registered(&self) -> bool {
        let declarations = self.moved.names.iter().filter_map(Mention::declaration);
        let source = &self.moved.declared.document;
        let mut attributes = declarations.flat_map(|it| &it.attributes);
        attributes.any(|attribute| {
            let Some(written) = source.at(attribute).strip_prefix('@') else { return false };
            let head = source.mention(&word_around(source.source(), attribute.start + 1));
            let path = written.split('(').next().unwrap_or(written).trim();
            self.is_own(&head) || !self.mover.is_inert(path)
        })
    }

    /// Whether `name` stands for something of the project's own.
    fn is_own(&self, name: &Mention) -> bool {
        name.imported_by()
            .is_none_or(|import| !self.sources.files(&name.document, import).is_empty())
    }

    /// Whether loading the code may register it, or calls some of the project's own.
    pub(super) fn has_effect(&self) -> bool {
        let mut uses = self.moved.free_names().into_values().flatten();
        self.may_be_registered()
            || uses.any(|it| {
                it.is_call() && self.is_own(&it) && self.mover.timing(&it) == Timing::Load
            })
    }

    /// Whether another file seems to replace `name` in the old module, as a test does with a mock.
    /// Code that has imported the name would go on using the original.
    pub(super) fn is_patched(&self, name: &str) -> bool {
        let source = &self.moved.declared.document;
        let module = source.language.module_name(&source.file).filter(|_| self.shares_imports());
        let Some(module) = module else { return false };
        let is_patch = |it: Mention| {
            let text = it.document.source();
            let before =
                text[..it.span.start].trim_end_matches(['"', '\'', ',', '.', ' ', '\r', '\n']);
            // In `size: cart.Size = 1` it is only a type.
            let lead = before.trim_end_matches(|it| is_word(it) || it == '.').trim_end();
            let is_type = lead.ends_with(':') && !text[lead.len()..it.span.start].contains('\n');
            let is_path = |string: &TextSpan| {
                string.kind == TextKind::String
                    && string.span.end == it.span.end
                    && it.document.at(&string.span).chars().all(|it| is_word(it) || it == '.')
                    && self.mover.patches_by_name(&it.document)
            };
            let owner = it.beside(&word_around(text, before.len()));
            let is_alias = owner
                .imported_by()
                .is_some_and(|import| self.loaded_by(&it.document, import).contains(&source.file));
            (owner.name() == module || is_alias)
                && (it.document.facts.text_at(it.span.start).is_some_and(is_path)
                    || is_assigned(&it) && !is_type && it.identifier().is_some())
        };
        self.sources.others().any(|other| other.mentions(name).any(is_patch))
    }
}
