//! How a change to Go code reaches other files.

use super::{Go, unseen};
use crate::{
    languages::{Audience, Document, Impact},
    syntax::Import,
};

impl Impact for Go {
    fn audience(&self, _: &Document) -> Audience {
        Audience::Folder
    }

    /// Only the package itself says what it is called. By custom that is a word near its path's end.
    fn qualifier<'a>(&self, document: &Document, import: &'a Import) -> Option<&'a str> {
        let is_used = |word: &&str| {
            let mut names = document.facts.identifiers.iter().map(|it| &it.span);
            names.any(|it| document.at(it) == *word && document.source()[it.end..].starts_with('.'))
        };
        let parts = import.module.rsplit('/').take(2);
        parts.flat_map(|part| part.split(['.', '-'])).find(is_used)
    }

    fn forbids_cycles(&self) -> bool {
        true
    }

    fn unseen_break(&self, old: &Document, new: &Document) -> Option<&'static str> {
        if unseen::loses_main(old, new) {
            return Some("its package has no `main` any more");
        }
        unseen::lacks_tag(old, new).then_some("a name is used without its build tag")
    }

    /// A file with no package clause would break its whole package. The clause has the first name.
    fn blank(&self, document: &Document) -> String {
        let package = document.facts.identifiers.first().map_or(0, |name| name.span.end);
        format!("{}\n", document.at(&(0..package)))
    }
}
