//! Why an answer may be partial. Markers and exit status come from here alone.

use std::{ops::RangeInclusive, path::PathBuf};

/// Paths in a gap are as the result shows them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Gap {
    Unprepared(Lack),
    /// The server was asked before it was ready.
    Indexing,
    /// The server's own word on what it lacks.
    Complaint {
        server: String,
        complaint: String,
    },
    /// This folder is past the limit of what is watched.
    Unwatched(PathBuf),
    /// The server has not shown that it read the latest change.
    Lagging {
        server: String,
    },
    /// An empty answer came from a server that gives no sign of being ready.
    Unconfirmed {
        server: String,
    },
    /// Something was switched off, which `command` would allow.
    Untrusted {
        withheld: String,
        command: String,
    },
    /// This many files or folders could not be read.
    Unreadable(usize),
    /// This many of the server's results have no place in a file.
    Placeless(usize),
    /// The mentions of `name` in `files` were not judged.
    Unexamined {
        name: String,
        files: Vec<String>,
        obstacle: Obstacle,
    },
    /// The server cannot tell what `name` means on these lines. With `module`, that is because the
    /// name comes from an import that does not resolve.
    Unresolved {
        name: String,
        lines: Vec<(String, usize)>,
        module: Option<String>,
    },
    /// `user` may call `name` where no code spells it.
    ImplicitCalls {
        name: String,
        user: &'static str,
    },
    /// `files` may declare `name`, and the server may not have loaded them.
    MaybeNotLoaded {
        name: String,
        files: Vec<String>,
        is_declared: bool,
    },
    /// A parse error on these lines may hide declarations.
    Unparsed(Vec<RangeInclusive<usize>>),
    /// Macros on these lines may declare names.
    Macros(Vec<RangeInclusive<usize>>),
    /// `files` hold `name` where syntax cannot tell whether it is declared.
    MaybeDeclared {
        name: String,
        files: Vec<String>,
    },
    /// `files` hold `name`, and were left out because they are ignored.
    Ignored {
        name: String,
        files: Vec<String>,
    },
    OverLimit(Limit),
    /// The files from `next` on were not checked, for lack of room or for the `failure`.
    Unchecked {
        count: usize,
        next: String,
        failure: Option<String>,
    },
}

/// The project lacks a step, which `command` in `folder` takes. So many problems are `folded` into
/// this, as they may follow from it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lack {
    pub cause: String,
    pub command: String,
    pub folder: String,
    pub folded: usize,
}

/// What kept a server from judging the mentions in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    OverLimit,
    NotLoaded,
    /// The file reaches the symbol through the stubs that its package builds.
    BuiltStubs,
    CompileErrors,
    OtherRoot,
    Unparsed,
}

/// What there was too much of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Limit {
    /// The server cut its list of workspace symbols.
    Symbols,
    /// This many code actions are left out.
    Actions(usize),
    /// Fixes were looked for at only some problems.
    Problems { examined: usize, total: usize },
    /// Only some ways to import `name` are offered.
    Imports { name: String, offered: usize, total: usize },
    /// The files that mention a moved module.
    Importers { module: String },
}

impl Gap {
    /// Whether something may be missing from the answer, as opposed to its being weaker.
    pub fn is_partial(&self) -> bool {
        !matches!(self, Self::Untrusted { .. })
    }

    /// Whether a change to many files that rests on the answer could miss one.
    pub fn endangers_edits(&self) -> bool {
        !matches!(self, Self::Untrusted { .. } | Self::Unconfirmed { .. } | Self::Unprepared(_))
    }
}
