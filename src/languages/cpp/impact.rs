//! How a change to C or C++ code reaches other files.

use std::path::Path;

use super::Cpp;
use crate::languages::{Audience, Document, Impact};

const SOURCE_EXTENSIONS: [&str; 5] = ["c", "cc", "cpp", "cxx", "c++"];

impl Impact for Cpp {
    /// Only the linker joins files that do not include each other.
    fn audience(&self, _: &Document) -> Audience {
        Audience::Importers
    }

    fn pastes_imports(&self) -> bool {
        true
    }

    fn is_header(&self, file: &Path) -> bool {
        !is_source(file)
    }

    fn has_strict_parser(&self) -> bool {
        false
    }

    fn may_be_off(&self, _: &str) -> bool {
        true
    }

    /// clangd 22 skips the function bodies of the headers that a file starts by including, and so
    /// instantiates none of their templates. Below a declaration it reads them as a compiler does.
    fn prelude(&self, file: &Path) -> Option<&'static str> {
        let is_cpp = is_source(file) && file.extension() != Some("c".as_ref());
        is_cpp.then_some("extern \"C++\" {}")
    }

    /// The unit of a module starts with that word.
    fn must_come_first(&self, text: &str) -> bool {
        let starts = ["module;", "module ", "export module "];
        text.lines().any(|line| starts.iter().any(|start| line.starts_with(start)))
    }
}

fn is_source(file: &Path) -> bool {
    let extension = file.extension().unwrap_or_default();
    SOURCE_EXTENSIONS.iter().any(|own| extension.eq_ignore_ascii_case(own))
}
