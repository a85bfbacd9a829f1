//! C and C++: clangd.

use std::fs;

use bifrost_actors::{backend::Launch, dialect::DialectKind};

use super::{Builtin, Context, Server};

const DATABASE: &str = "compile_commands.json";

pub const FAMILY: Builtin = Builtin {
    name: "cpp",
    languages: &[
        (".c", "c"),
        (".h", "cpp"),
        (".cc", "cpp"),
        (".cpp", "cpp"),
        (".cxx", "cpp"),
        (".c++", "cpp"),
        (".hh", "cpp"),
        (".hpp", "cpp"),
        (".hxx", "cpp"),
        (".inl", "cpp"),
        (".ipp", "cpp"),
    ],
    root_markers: &[DATABASE, "build/compile_commands.json", "compile_flags.txt", ".clangd"],
    project_files: &[DATABASE, "compile_flags.txt", ".clangd"],
    widen_root: |_| None,
    servers: |_| vec![&CLANGD],
};

/// By default it cuts long answers short without a word.
const ARGUMENTS: &[&str] = &["--limit-results=0", "--limit-references=0", "--log=error"];

const CLANGD: Server = Server {
    name: "clangd",
    // Debian names it by version.
    programs: &[
        ("clangd", ARGUMENTS),
        ("clangd-22", ARGUMENTS),
        ("clangd-21", ARGUMENTS),
        ("clangd-20", ARGUMENTS),
        ("clangd-19", ARGUMENTS),
        ("clangd-18", ARGUMENTS),
        ("clangd-17", ARGUMENTS),
        ("clangd-16", ARGUMENTS),
    ],
    dialect: DialectKind::Clangd,
    prepare,
    ..Server::PLAIN
};

fn prepare(launch: &mut Launch, context: &Context) -> Result<(), String> {
    let root = &context.site.root;
    let database = [root.join(DATABASE), root.join("build").join(DATABASE)]
        .into_iter()
        .find(|file| file.is_file());
    // It keeps its index beside the database, so a copy keeps the index out of the project.
    if let Some(database) = database
        .filter(|_| !launch.args.iter().any(|argument| argument.contains("compile-commands-dir")))
    {
        let folder = context.build_folder()?;
        let copy = tempfile::NamedTempFile::new_in(&folder)
            .and_then(|copy| fs::copy(&database, &copy).map(|_| copy));
        copy.and_then(|copy| Ok(copy.persist(folder.join(DATABASE))?))
            .map_err(|error| format!("{}: {error}.", database.display()))?;
        launch.args.push(format!("--compile-commands-dir={}", folder.display()));
    }
    if !context.is_trusted() {
        launch.args.retain(|argument| !argument.contains("query-driver"));
        launch.args.push("--enable-config=false".into());
        launch.withheld =
            root.join(".clangd").exists().then(|| "the project's .clangd was not read".into());
    }
    Ok(())
}
