//! All that is known about each language, behind one trait.

mod blocks;
mod cpp;
mod csharp;
mod document;
mod file_index;
pub mod formatters;
mod go;
mod impact;
mod java;
pub mod layout;
#[cfg(test)]
mod limit_tests;
mod markdown;
pub mod moves;
mod names;
mod outline;
pub mod prose;
mod python;
mod rust;
pub mod servers;
#[cfg(test)]
pub mod testing;
mod typescript;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use bifrost_actors::text::Text;
pub use blocks::{Block, NoBlock};
pub use document::{Document, Mention};
pub use impact::{Asset, Audience, Builds, Impact};
pub use names::{Link, Names, Overrides, Referent, Rules};
pub use outline::{Lines, OutlineEntry};

use crate::syntax::{Facts, Import, Parser};

pub const ALL: [&dyn Language; 7] = [
    &python::Python,
    &typescript::TypeScript,
    &rust::Rust,
    &csharp::CSharp,
    &go::Go,
    &cpp::Cpp,
    &java::Java,
];

/// Examples of the kinds of file in ripgrep's list.
pub const COMMON_TYPES: &str = "rust, py, ts, js, go, c, cpp and java";
/// The extension of notebooks, which hold the code of any language in cells.
pub const NOTEBOOK: &str = "ipynb";
/// The extensions of prose, markup and data, which the catalog has servers for.
pub const NOT_CODE: &str = ".md .markdown .mdx .rst .txt .tex .bib .json .jsonc .json5 .yaml .yml \
                            .toml .xml .xsd .xsl .xslt .svg .html .htm .css .scss .sass .less .cmake";
/// The variables that choose a toolchain or an environment, for a client that passes on only those
/// that are named.
pub const TOOLCHAIN_VARIABLES: &str = "\
    VIRTUAL_ENV CONDA_PREFIX PYTHONPATH PYENV_ROOT NODE_PATH CARGO_HOME CARGO_TARGET_DIR \
    RUSTUP_HOME RUSTUP_TOOLCHAIN RUSTFLAGS GOPATH GOROOT GOFLAGS GOPROXY GOPRIVATE JAVA_HOME \
    DOTNET_ROOT";
/// Names that people use for a kind of file, and the name in ripgrep's list.
pub const TYPE_ALIASES: [(&str, &str); 8] = [
    ("rs", "rust"),
    ("javascript", "js"),
    ("jsx", "js"),
    ("tsx", "ts"),
    ("golang", "go"),
    ("c++", "cpp"),
    ("yml", "yaml"),
    ("bash", "sh"),
];

pub trait Language: Names + Impact {
    /// The protocol's language ids by extension, which is written with its dot.
    fn ids(&self) -> &'static [(&'static str, &'static str)];

    fn parser(&self) -> Parser;

    /// Its family of servers, with their environments and installers, if one is built in.
    fn servers(&self) -> Option<&'static servers::Builtin> {
        None
    }

    /// The parser for `file`, where more than its extension can choose one.
    fn parser_for(&self, _file: &Path) -> Parser {
        self.parser()
    }

    /// A parser that may be quicker, as its facts are good only for outlines.
    fn outliner(&self, file: &Path) -> Parser {
        self.parser_for(file)
    }

    /// Whether `name` is reserved, so that nothing in `file` can be given it.
    fn is_keyword(&self, _file: &Path, _name: &str) -> bool {
        false
    }

    /// Whether its server can format `file`, and does not just answer with no edits.
    fn has_server_style(&self, _file: &Path) -> bool {
        true
    }

    /// Whether a type's bases are written among its members.
    fn embeds_bases(&self) -> bool {
        false
    }

    /// Whether a word with this text `before` and `after` it could be the name of a declaration.
    /// A search by name does not parse the files in which none could, so in doubt this is true.
    fn may_declare(&self, _before: &str, _after: &str) -> bool {
        true
    }

    /// A shorter text that has the same declarations around `lines`, on the same lines, if one can
    /// be made far sooner than `text` is parsed. The lines are sorted, and count from 1.
    fn abridged(&self, _text: &str, _lines: &[usize]) -> Option<String> {
        None
    }

    /// Follows the imports of the files under `tree`. It remembers what it has read, so each call
    /// makes its own.
    fn resolver(&self, _tree: &Path) -> Box<dyn Resolver> {
        Box::new(Plain)
    }

    /// What keeps its imports right in a move, unless that is left to its server.
    fn mover(&self) -> Option<&'static dyn moves::Mover> {
        None
    }

    /// The facts of `text`, which `file` holds or will hold. This blocks.
    fn facts(&self, file: &Path, text: &Arc<Text>) -> Arc<Facts> {
        self.parser_for(file).facts(file, text)
    }
}

pub trait Resolver: Send + Sync {
    /// Where `import`, in the `text` of `file`, leads. This blocks.
    fn resolve(&self, file: &Path, text: &str, import: &Import) -> Resolution;

    /// The manifests of the local packages whose names `file` can reach with no import. This blocks.
    fn packages_in_sight(&self, _file: &Path) -> Vec<PathBuf> {
        Vec::new()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Resolution {
    /// The project's own files that make up the module, with their stubs.
    Files(Vec<PathBuf>),
    /// The standard library, or a package that is not the project's own.
    Dependency,
    /// It could be any file.
    Unknown,
}

/// The language of `file` by its extension, if Bifrost can parse it.
pub fn find(file: &Path) -> Option<&'static dyn Language> {
    ALL.into_iter().find(|language| is_of(*language, file))
}

/// Like [`find`], and also for documents, which have an outline but no code.
pub fn outlined(file: &Path) -> Option<&'static dyn Language> {
    find(file).or(is_of(&markdown::Markdown, file).then_some(&markdown::Markdown))
}

fn is_of(language: &dyn Language, file: &Path) -> bool {
    let Some(extension) = file.extension() else { return false };
    language.ids().iter().any(|(own, _)| extension.eq_ignore_ascii_case(&own[1..]))
}

/// The language of `file` by its extension.
pub fn of(file: &Path) -> &'static dyn Language {
    find(file).unwrap_or(&Plain)
}

/// The language that has the protocol's language `id`.
pub fn with_id(id: &str) -> Option<&'static dyn Language> {
    ALL.into_iter().find(|language| language.ids().iter().any(|(_, own)| *own == id))
}

/// A language with no grammar, of which nothing is assumed.
struct Plain;

impl Language for Plain {
    fn ids(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    fn parser(&self) -> Parser {
        Parser { name: "plain", parse: |_| None }
    }
}

impl Names for Plain {}

impl Impact for Plain {}

impl Resolver for Plain {
    fn resolve(&self, _: &Path, _: &str, _: &Import) -> Resolution {
        Resolution::Unknown
    }
}
