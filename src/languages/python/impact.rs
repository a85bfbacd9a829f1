//! How a change to Python code reaches other files.

use super::Python;
use crate::languages::{Audience, Document, Impact};

impl Impact for Python {
    fn passes_on_imports(&self) -> bool {
        true
    }

    fn audience(&self, document: &Document) -> Audience {
        match document.facts.shares_globals || document.file.ends_with("__builtins__.pyi") {
            true => Audience::Project,
            false => Audience::Importers,
        }
    }

    fn has_implicit_submodules(&self) -> bool {
        true
    }

    fn has_types_in_strings(&self) -> bool {
        true
    }

    fn governs_module(&self, name: &str) -> bool {
        ["__all__", "__getattr__", "__path__"].contains(&name)
    }

    /// Code for other versions of Python, or only for run time, is meant to go unchecked.
    fn may_be_off(&self, conditional: &str) -> bool {
        let condition = conditional.lines().next().unwrap_or_default();
        !["version_info", "TYPE_CHECKING"].iter().any(|word| condition.contains(word))
    }
}
