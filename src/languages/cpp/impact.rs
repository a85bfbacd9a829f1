//! How a change to C or C++ code reaches other files.

use super::Cpp;
use crate::{
    languages::{Audience, Document, Impact},
    syntax::Span,
};

const SOURCE_EXTENSIONS: [&str; 5] = ["c", "cc", "cpp", "cxx", "c++"];

impl Impact for Cpp {
    /// Only the linker joins files that do not include each other.
    fn audience(&self, _: &Document) -> Audience {
        Audience::Importers
    }

    fn pastes_imports(&self) -> bool {
        true
    }

    fn is_header(&self, document: &Document) -> bool {
        let extension = document.file.extension().unwrap_or_default();
        !SOURCE_EXTENSIONS.iter().any(|own| extension.eq_ignore_ascii_case(own))
    }

    fn has_strict_parser(&self) -> bool {
        false
    }

    fn may_be_off(&self, _: &str) -> bool {
        true
    }

    /// clangd skips the function bodies of included files, and in the header itself it does not
    /// know the template's arguments.
    fn unchecked_code(&self, document: &Document) -> Option<(Vec<Span>, &'static str)> {
        if !self.is_header(document) {
            return None;
        }
        let functions = document.facts.declarations.iter().filter(|it| it.kind.is_callable());
        let bodies = functions.filter_map(|function| function.body.clone());
        let templates = bodies.filter(|body| document.facts.deferred.contains(body)).collect();
        Some((templates, "in a header's template, which clangd does not instantiate"))
    }
}
