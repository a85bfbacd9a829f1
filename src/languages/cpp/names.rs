//! How C and C++ files refer to one another.

use std::path::Path;

use super::Cpp;
use crate::languages::{Mention, Names, Rules, names::stem};

impl Names for Cpp {
    fn rules(&self) -> Rules {
        Rules { has_one_global_scope: true, ..Rules::CAUTIOUS }
    }

    /// Other files see a source only if they include it by its whole name.
    fn module_name(&self, file: &Path) -> Option<String> {
        let is_source =
            ["c", "cc", "cpp", "cxx"].iter().any(|own| file.extension() == Some(own.as_ref()));
        if is_source { file.file_name()?.to_str() } else { stem(file) }.map(str::to_owned)
    }

    fn relies_on_name(&self, declared: &Mention, _: &str) -> Option<&'static str> {
        let is_top_level = declared.declaration()?.parent.is_none();
        (is_top_level && declared.name() == "main").then_some("the linker")
    }
}
