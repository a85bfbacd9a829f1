//! How a change to one file can reach others, where that goes beyond the file's facts.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::Document;
use crate::syntax::{Declaration, Import};

/// What checks need to know of a language. The defaults assume the worst.
pub trait Impact: Sync {
    /// Which files see the top-level names of `document` without importing them.
    fn audience(&self, document: &Document) -> Audience {
        if document.facts.shares_globals { Audience::Project } else { Audience::Importers }
    }

    /// Whether other files can import from a file the names that it only imports.
    fn passes_on_imports(&self) -> bool {
        false
    }

    /// Whether an import pastes text, so that a file can depend on what it never spells.
    fn pastes_imports(&self) -> bool {
        false
    }

    /// Whether `file` exists to be pasted, which a compiler's option can also do.
    fn is_header(&self, _file: &Path) -> bool {
        false
    }

    /// Whether a module becomes a member of its package for everyone, once any file loads it.
    fn has_implicit_submodules(&self) -> bool {
        false
    }

    /// Whether a string in a variable's value can stand for a type.
    fn has_types_in_strings(&self) -> bool {
        false
    }

    /// The word that qualifies the names of a module that `import` gives no name.
    fn qualifier<'a>(&self, _document: &Document, _import: &'a Import) -> Option<&'a str> {
        None
    }

    /// Whether a cycle of imports is an error, which a server may report in any of its files.
    fn forbids_cycles(&self) -> bool {
        false
    }

    /// Whether the whole project sees the global names of what `import` loads, as long as any file
    /// loads that.
    fn may_load_globals(&self, _import: &Import) -> bool {
        false
    }

    /// Whether the directive `comment` holds for every file of the project.
    fn is_ambient_directive(&self, _comment: &str) -> bool {
        false
    }

    /// Whether the top-level `name` decides what else its module offers.
    fn governs_module(&self, _name: &str) -> bool {
        false
    }

    /// Whether other files of the project depend on `file` with no import and no name in common.
    fn governs_project(&self, _file: &Path) -> bool {
        false
    }

    /// The file that a build leaves out if `file` exists.
    fn displaced_by(&self, _file: &Path) -> Option<PathBuf> {
        None
    }

    /// Whether `declaration` can affect files that name nothing in it.
    fn is_ambient(&self, _document: &Document, _declaration: &Declaration) -> bool {
        false
    }

    /// Whether `import` holds for every file of the project.
    fn is_ambient_import(&self, _document: &Document, _import: &Import) -> bool {
        false
    }

    /// A text that declares nothing, to stand in for `document` where that does not exist. This
    /// blocks.
    fn blank(&self, _document: &Document) -> String {
        String::new()
    }

    /// Whether what the parser cannot make sense of is, as a rule, a syntax error.
    fn has_strict_parser(&self) -> bool {
        true
    }

    /// Whether a server may skip the `conditional` code, which starts with its condition.
    fn may_be_off(&self, _conditional: &str) -> bool {
        false
    }

    /// `line`, if it is a whole condition and has one value in all the files of a folder.
    fn condition<'a>(&self, _line: &'a str) -> Option<&'a str> {
        None
    }

    /// Why the change from `old` to `new` may break a build that its server calls clean. An empty
    /// text stands for a file that does not exist. This blocks.
    fn unseen_break(&self, _old: &Document, _new: &Document) -> Option<&'static str> {
        None
    }

    /// The builds that `configurations` define, where a build takes in all that its files import
    /// and a server checks each file in only one. This blocks.
    fn builds(&self, _configurations: &BTreeSet<PathBuf>) -> Option<Box<dyn Builds>> {
        None
    }

    /// A regular expression that matches in every file with [`Self::assets`].
    fn asset_sign(&self) -> Option<&'static str> {
        None
    }

    /// The files that the compiler puts into the program for `document`. This blocks.
    fn assets(&self, _document: &Document) -> Vec<Asset> {
        Vec::new()
    }

    /// A line to put above the text of `file`, without which a server checks only part of it.
    fn prelude(&self, _file: &Path) -> Option<&'static str> {
        None
    }

    /// Whether no code may stand above `text`.
    fn must_come_first(&self, _text: &str) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    Importers,
    Folder,
    /// The files that have the same root.
    Project,
}

/// The builds of a root, each known by its configuration.
pub trait Builds: Send + Sync {
    /// Those that hold `file` even if nothing imports it. A server checks it in the first.
    fn holding(&self, file: &Path) -> Vec<&Path>;

    /// Those that may reject the change from `old` to `new` where the file's own accepts it.
    fn stricter_for(&self, old: &Document, new: &Document) -> Vec<&Path>;

    /// One that fails because `file` now `exists`, or no longer does, and what it says of the file.
    fn broken_by(&self, file: &Path, exists: bool) -> Option<(&Path, &'static str)>;
}

/// Files that a source embeds. It does not compile without at least one.
pub struct Asset {
    /// Where the source names them.
    pub offset: usize,
    /// The folder that `glob` starts at.
    pub base: PathBuf,
    pub glob: String,
}
