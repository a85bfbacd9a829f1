//! C and C++: clangd.

use std::fs;

use bifrost_actors::{backend::Launch, dialect::DialectKind};

use super::database::{self, NAME as DATABASE};
use crate::{
    Error,
    error::Failure,
    languages::formatters::{Engine, Formatter, configured_by},
    languages::servers::{Builtin, Context, Server, add_options, install::Recipe},
    paths,
    workspace::outside,
};

pub static FAMILY: Builtin = Builtin {
    name: "cpp",
    language: &super::Cpp,
    embedded_in: &["inc", "def"],
    root_markers: &[DATABASE, "build/compile_commands.json", "compile_flags.txt", ".clangd"],
    project_files: &[DATABASE, "compile_flags.txt", ".clangd"],
    build_scripts: &[
        "CMakeLists.txt",
        "*.cmake",
        "meson.build",
        "Makefile",
        "Makefile.am",
        "makefile",
        "GNUmakefile",
        "*.mk",
        "configure.ac",
    ],
    nearest_root: Some(database::nearest_root),
    widen_root: database::widen_root,
    environment: Some(database::choose),
    describe_default: |_| Some(format!("no {DATABASE} was found")),
    imports: database::imports,
    prerequisite: database::prerequisite,
    servers: |_| vec![&CLANGD],
    recipes: &[Recipe {
        server: CLANGD.name,
        run: |installer| {
            installer.advise(
                "`apt-get install clangd` on Debian and Ubuntu, `xcode-select --install` on \
                 macOS, `winget install LLVM.LLVM` on Windows",
            )
        },
    }],
    variables: "CC CXX CFLAGS CXXFLAGS CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH CLANGD_FLAGS \
                SDKROOT DEVELOPER_DIR",
    formatters: &[Formatter {
        name: "clang-format",
        extensions: "c h cc cpp cxx hh hpp hxx",
        hooks: &["clang-format"],
        evidence: |folder| configured_by(folder, &[".clang-format", "_clang-format"]),
        engine: Engine::Server,
    }],
    ..Builtin::PLAIN
};

const CLANGD: Server = Server {
    name: "clangd",
    // Debian names it by version.
    programs: &[
        ("clangd", &[]),
        ("clangd-22", &[]),
        ("clangd-21", &[]),
        ("clangd-20", &[]),
        ("clangd-19", &[]),
        ("clangd-18", &[]),
        ("clangd-17", &[]),
        ("clangd-16", &[]),
    ],
    dialect: DialectKind::Clangd,
    is_inert: true,
    prepare,
    ..Server::PLAIN
};

fn prepare(launch: &mut Launch, context: &Context) -> Result<(), Failure> {
    // By default it cuts long answers short without a word.
    add_options(launch, &["--limit-results=0", "--limit-references=0", "--log=error"]);
    // It refuses a rename in over 50 files. Before version 16 it exits at the option that lifts this.
    let help = || outside::printed(launch, &launch.program, &["--help"]);
    if context.will_start && help().is_some_and(|help| help.contains("--rename-file-limit")) {
        add_options(launch, &["--rename-file-limit=0"]);
    }
    // Without this, a dry run would check sources against the headers on disk.
    add_options(launch, &["--use-dirty-headers"]);
    // It keeps its index beside the database, so a copy keeps the index out of the project.
    if let Some(database) = (launch.environment.clone())
        .filter(|_| !launch.args.iter().any(|argument| argument.contains("compile-commands-dir")))
    {
        let unread = |error| Error::io(&database, &error);
        let folder = match context.original {
            Some((_, original)) => {
                let commands = fs::read(&database).map_err(unread)?;
                context.build_file(DATABASE, &*paths::redirected(&commands, original, context.tree))
            }
            None => context.build_file(DATABASE, fs::File::open(&database).map_err(unread)?),
        }?;
        launch.args.push(format!("--compile-commands-dir={}", folder.display()));
        launch.base_files.push(database);
    }
    if !context.is_trusted {
        launch.args.retain(|argument| {
            !argument.contains("query-driver") && !argument.contains("enable-config")
        });
        launch.args.push("--enable-config=false".into());
        let is_configured = context.folders().any(|folder| folder.join(".clangd").exists());
        launch.withheld = is_configured.then(|| "the project's .clangd was not read".into());
    }
    Ok(())
}
