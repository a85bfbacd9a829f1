//! How a change to a script reaches other files.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::{
    TypeScript,
    builds::{Projects, is_typed_source},
};
use crate::{
    languages::{Audience, Builds, Document, Impact, Names},
    syntax::{Declaration, Import, Kind},
};

impl Impact for TypeScript {
    /// A syntax error leaves no facts, and must not turn a module into a script for all to see.
    fn audience(&self, document: &Document) -> Audience {
        let has = |start| document.source().lines().any(|line| line.starts_with(start));
        let is_broken_module = document.facts.fatal_error.is_some()
            && (has("import ") || has("export "))
            && !has("declare ");
        match document.facts.shares_globals && !is_broken_module {
            true => Audience::Project,
            false => Audience::Importers,
        }
    }

    fn may_load_globals(&self, import: &Import) -> bool {
        !import.module.starts_with("node:")
    }

    fn builds(&self, configurations: &BTreeSet<PathBuf>) -> Option<Box<dyn Builds>> {
        Some(Box::new(Projects::among(configurations)?))
    }

    /// Each element imports this from its `jsxImportSource`.
    fn governs_project(&self, file: &Path) -> bool {
        matches!(self.module_name(file).as_deref(), Some("jsx-runtime" | "jsx-dev-runtime"))
    }

    /// TypeScript takes a `.d.ts` beside a source for that source's output.
    fn displaced_by(&self, file: &Path) -> Option<PathBuf> {
        let extension = file.extension()?.to_str().filter(|_| is_typed_source(file))?;
        Some(file.with_extension(format!("d.{}", extension.trim_end_matches('x'))))
    }

    fn is_ambient_directive(&self, comment: &str) -> bool {
        comment.starts_with("///") && comment.contains("<reference")
    }

    /// These merge with types that code uses without naming them, such as `Array`.
    fn is_ambient(&self, document: &Document, declaration: &Declaration) -> bool {
        let facts = &document.facts;
        facts.shares_globals
            && (declaration.kind == Kind::Module
                || facts.is_script && declaration.kind == Kind::Interface)
    }
}
