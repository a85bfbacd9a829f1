//! What a language says of its servers: how each is found, installed, set up, and kept from running
//! a project's code.

mod builds;
pub mod install;
pub mod leads;
mod modules;
mod programs;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use bifrost_actors::{
    backend::{Imports, Launch},
    dialect::DialectKind,
    problem::Problem,
};
use install::Recipe;
pub use modules::whole_build;
pub use programs::{INSTALLED, is_installed};

use super::formatters::{Formatter, ImportCleaner};
use crate::{
    Call,
    error::{Failure, Kind},
    workspace::{roots, trust},
};

/// The variables that steer the catalog's servers.
const CATALOG_VARIABLES: &str = "JAVA_* CLASSPATH GEM_* BUNDLE_*";

/// A root, and the reason for it.
pub type WiderRoot<'a> = Option<(&'a Path, &'static str)>;

/// The family of servers that is built in for a language.
pub struct Builtin {
    pub name: &'static str,
    pub language: &'static dyn super::Language,
    /// The extensions of files that hold its code among other things, and that its servers skip.
    pub embedded_in: &'static [&'static str],
    pub root_markers: &'static [&'static str],
    /// The names of the files, and of the package folders, that define a project.
    pub project_files: &'static [&'static str],
    /// The names of the files that say how a project is built, and that its servers do not read.
    pub build_scripts: &'static [&'static str],
    /// If code can import a file that is no code: a regular expression for such an import.
    pub importers_of: fn(&Path) -> Option<String>,
    /// The configuration in a folder, and the files that it extends.
    pub configuration_in: fn(&Path) -> Vec<PathBuf>,
    /// Finds the nearest root among a folder and those above it, where names alone do not tell.
    pub nearest_root: Option<fn(&[&Path]) -> roots::Marked>,
    /// Given the nearest marked folder and those above it, the root that its project shares.
    pub widen_root: for<'a> fn(&[&'a Path]) -> WiderRoot<'a>,
    /// The servers to try, in order.
    pub servers: fn(&Context) -> Vec<&'static Server>,
    /// Chooses the environment. It runs before each question, and a new choice restarts the server.
    pub environment: Option<fn(&Context) -> Option<Environment>>,
    /// What is used in the absence of an environment, and why.
    pub describe_default: fn(&Context) -> Option<String>,
    /// Tells which ignored folders and installed packages its server reads. Without that, it is
    /// taken to read every ignored folder.
    pub imports: fn(&Context, &Launch) -> Option<Arc<dyn Imports>>,
    /// What the project of a file has yet to install or generate, if anything.
    pub prerequisite: fn(&Context, &Path) -> Option<Prerequisite>,
    /// The server that the bridge tools try first.
    pub bridge_server: Option<&'static str>,
    /// What `bifrost install` offers. The first is what the family's name stands for.
    pub recipes: &'static [Recipe],
    /// Whether its recipe mends the program on `PATH`, and leaves none in Bifrost's folder.
    pub is_installed_in_place: bool,
    /// Where the language's package manager has put a trusted project's programs, and what to call
    /// each folder. The servers of any language are looked for there.
    pub program_folders: fn(&Context) -> Vec<(PathBuf, &'static str)>,
    /// The environment variables that steer its servers, with spaces between. `*` is any text.
    pub variables: &'static str,
    /// The variables that list folders to load its code from.
    pub search_paths: &'static [&'static str],
    pub linters: &'static [Linter],
    pub formatters: &'static [Formatter],
    pub import_cleaner: Option<ImportCleaner>,
}

/// What a project's code is built with or run in.
pub struct Environment {
    pub path: PathBuf,
    pub reason: String,
}

/// A step that a project needs before its code can be understood.
pub struct Prerequisite {
    /// What is lacking.
    pub cause: String,
    /// What mends it, when run in `folder`.
    pub command: String,
    pub folder: PathBuf,
    /// Otherwise only a problem that is a sign of it shows the lack.
    pub is_certain: bool,
    /// Whether a problem, on the given line of source, shows the lack.
    pub is_sign: Box<SignTest>,
    /// Whether a problem may follow from the lack, in a file that shows it.
    pub follows: fn(&Problem) -> bool,
}

pub type SignTest = dyn Fn(&Problem, &str) -> bool + Send + Sync;

/// Whether the code of `problem` is in `codes`, which have spaces between them.
pub fn has_code(problem: &Problem, codes: &str) -> bool {
    codes.split_whitespace().any(|code| problem.code.as_deref() == Some(code))
}

impl Builtin {
    /// The defaults for what a language leaves unsaid.
    pub const PLAIN: Self = Self {
        name: "",
        language: &super::Plain,
        embedded_in: &[],
        root_markers: &[],
        project_files: &[],
        build_scripts: &[],
        importers_of: |_| None,
        configuration_in: |_| Vec::new(),
        widen_root: |_| None,
        servers: |_| Vec::new(),
        nearest_root: None,
        environment: None,
        describe_default: |_| None,
        imports: |_, _| None,
        prerequisite: |_, _| None,
        bridge_server: None,
        recipes: &[],
        is_installed_in_place: false,
        program_folders: |_| Vec::new(),
        variables: "",
        search_paths: &[],
        linters: &[],
        formatters: &[],
        import_cleaner: None,
    };
}

/// A linter that speaks the protocol.
pub struct Linter {
    pub family: Builtin,
    pub is_configured_in: fn(&Path) -> bool,
    /// One server finds every configuration in a repository by itself.
    pub spans_repository: bool,
}

pub fn linters() -> impl Iterator<Item = &'static Linter> {
    builtins().flat_map(|builtin| builtin.linters)
}

/// The built-in families, in the order that they are listed.
pub fn builtins() -> impl DoubleEndedIterator<Item = &'static Builtin> {
    super::ALL.into_iter().filter_map(|language| language.servers())
}

/// Patterns for the names of the environment variables that steer any language's servers.
pub fn variables() -> impl Iterator<Item = &'static str> {
    let lists = builtins().map(|builtin| builtin.variables).chain([CATALOG_VARIABLES]);
    lists.flat_map(str::split_whitespace)
}

pub struct Server {
    pub name: &'static str,
    /// The names of its program, each with its arguments.
    pub programs: &'static [(&'static str, &'static [&'static str])],
    pub dialect: DialectKind,
    pub is_node: bool,
    /// Whether `prepare` can keep it from running a project's code. Set this only for a server
    /// that `tests/real/trust` plants programs for and really runs.
    pub is_inert: bool,
    /// Whether it needs its own recipe, as the family's first one does not stand in for it.
    pub is_installed_by_name: bool,
    pub startup_timeout: Option<Duration>,
    /// Adds the server's own settings to the user's, or says why this program will not do.
    pub prepare: fn(&mut Launch, &Context) -> Result<(), Failure>,
}

/// The root that a server is being set up for.
pub struct Context<'a> {
    pub call: &'a Call,
    pub family: &'a str,
    pub root: &'a Path,
    /// Nothing above this folder is the project's.
    pub tree: &'a Path,
    pub is_trusted: bool,
    /// Whether the root holds one of its family's markers.
    pub is_marked: bool,
    /// Whether the user named the server's program.
    pub is_chosen: bool,
    pub home: &'a Path,
    /// Otherwise the launch is only shown, and nothing is to be written for it.
    pub will_start: bool,
    /// The root and the tree that these are copies of.
    pub original: Option<(&'a Path, &'a Path)>,
}

impl Server {
    pub const PLAIN: Self = Self {
        name: "",
        programs: &[],
        dialect: DialectKind::Blocking,
        is_node: false,
        is_inert: false,
        is_installed_by_name: false,
        startup_timeout: None,
        prepare: |_, _| Ok(()),
    };

    /// Whether `program` is one of the server's, perhaps with a version or platform after it.
    pub fn is_called(&self, program: &str) -> bool {
        self.programs.iter().any(|(name, _)| {
            program.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
        })
    }

    pub fn arguments_for(&self, program: &str) -> Vec<String> {
        let own = self.programs.iter().find(|(name, _)| *name == program).or(self.programs.first());
        own.into_iter().flat_map(|(_, arguments)| *arguments).map(ToString::to_string).collect()
    }
}

impl Context<'_> {
    /// The root and the folders above it that are still the project's.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        roots::workspace_folders(self.call, self.root).into_iter()
    }

    /// The context that this one is a copy of.
    pub fn of_original(&self) -> Option<Context<'_>> {
        let (root, tree) = self.original?;
        Some(Context { root, tree, original: None, ..*self })
    }

    /// Why a server may not start in this untrusted root, and what to do.
    pub fn needs_trust(&self, danger: &str) -> Failure {
        let (root, command) = (self.root.display(), trust::command(self.root));
        let message =
            format!("{root} is untrusted, and {danger}. If you trust it, run `{command}`.");
        Failure::new(Kind::Untrusted, message)
    }

    /// The untrusted repositories inside a trusted root, whose projects a server must not load.
    pub fn clones(&self, depth: Option<usize>) -> Vec<PathBuf> {
        match self.will_start && self.is_trusted {
            true => trust::untrusted_within(self.call, self.root, depth),
            false => Vec::new(),
        }
    }
}

/// Adds each `--name=value` that the user's own arguments do not set.
pub fn add_options(launch: &mut Launch, options: &[&str]) {
    for option in options {
        let name = option.split('=').next().unwrap_or(option).trim_start_matches('-');
        if !launch.args.iter().any(|argument| argument.trim_start_matches('-').starts_with(name)) {
            launch.args.push(option.to_string());
        }
    }
}

pub fn set_variables<const N: usize>(launch: &mut Launch, variables: [(&str, &str); N]) {
    launch.env.extend(variables.map(|(name, value)| (name.to_owned(), value.to_owned())));
}

/// Says that a program will not do as the server, so that installing another would help.
pub fn unfit(reason: impl Into<String>) -> Failure {
    Failure::new(Kind::NotInstalled, reason)
}
