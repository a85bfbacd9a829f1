//! Rust: rust-analyzer.

use std::{
    fs,
    path::{Path, PathBuf},
};

use bifrost_actors::{backend::Launch, dialect::DialectKind};
use serde_json::json;
use toml_edit::Item;

use super::rustup;
use crate::{
    config::{fill, force},
    error::Failure,
    languages::formatters::{Engine, Evidence, Formatter},
    languages::servers::{
        Builtin, Context, Server, WiderRoot, install::Recipe, leads, set_variables, unfit,
    },
    paths,
    workspace::{outside, programs, settings::read_toml},
};

pub static FAMILY: Builtin = Builtin {
    name: "rust",
    language: &super::Rust,
    root_markers: &["Cargo.toml", "rust-project.json"],
    project_files: &["Cargo.toml", "Cargo.lock", "rust-project.json"],
    configuration_in: super::inputs::of_folder,
    widen_root,
    imports: |_, _| leads::by_name(IMPORT, Vec::new()),
    servers: |_| vec![&RUST_ANALYZER],
    recipes: &[Recipe {
        server: RUST_ANALYZER.name,
        run: |installer| {
            let arguments = ["component", "add", "rust-analyzer", "rust-src"];
            installer.run(installer.tool(&["rustup"], "rustup")?.args(arguments))
        },
    }],
    is_installed_in_place: true,
    variables: "CARGO_* RUSTC* RUSTFLAGS RUSTUP_* RUST_SRC_PATH RA_* PKG_CONFIG*",
    formatters: &[Formatter {
        name: "rustfmt",
        extensions: "rs",
        hooks: &[],
        evidence: |_| Some(Evidence::Implied),
        engine: Engine::Server,
    }],
    // No `import_cleaner`: rust-analyzer 1.95 would also remove a `pub use`.
    ..Builtin::PLAIN
};

/// A module in a file of its own, or a path in an attribute or in a macro that includes a file.
const IMPORT: &str =
    r##"mod\s+(?:r#)?([^\s;{]+)\s*;|(?:path\s*=|include[a-z_]*!\s*\()\s*"([^"]+)""##;

const RUST_ANALYZER: Server = Server {
    name: "rust-analyzer",
    programs: &[("rust-analyzer", &[])],
    dialect: DialectKind::RustAnalyzer,
    is_inert: true,
    prepare,
    ..Server::PLAIN
};

/// The parts of a Cargo configuration that run nothing once the compiler and its flags are pinned
/// and Cargo is offline. `include` and `host` are not among them, nor is whatever Cargo adds next.
const HARMLESS_TABLES: &str = "alias build cache cargo-new credential-alias doc env \
                               future-incompat-report http install net patch paths profile \
                               registries registry resolver source target term unstable";

/// Cargo's own rule: the nearest workspace at or above the package that does not exclude it.
fn widen_root<'a>(folders: &[&'a Path]) -> WiderRoot<'a> {
    let [package, above @ ..] = folders else { return None };
    let mut workspaces = above.iter().filter_map(|folder| {
        Some((*folder, read_toml(&folder.join("Cargo.toml"))?.remove("workspace")?))
    });
    let (root, _) = workspaces.find(|(root, workspace)| {
        let lists = |key| {
            workspace
                .get(key)
                .and_then(Item::as_array)
                .into_iter()
                .flatten()
                .filter_map(|path| path.as_str())
                .any(|path| package.starts_with(root.join(path)))
        };
        lists("members") || !lists("exclude")
    })?;
    let is_own_workspace = read_toml(&package.join("Cargo.toml"))
        .is_some_and(|manifest| manifest.contains_key("workspace"));
    (!is_own_workspace).then_some((root, "it is the Cargo workspace of the file's package"))
}

fn prepare(launch: &mut Launch, context: &Context) -> Result<(), Failure> {
    // A project chooses its toolchain through the folder that a tool runs in.
    let neutral = context.root.ancestors().last().unwrap_or(context.home);
    let folder = if context.is_trusted { context.root } else { neutral };
    if let Some(rustup) = rustup::behind(&launch.program) {
        let component = [folder, neutral]
            .into_iter()
            .find_map(|folder| rustup::printed_path(&rustup, &["which", "rust-analyzer"], folder));
        launch.program = component.ok_or_else(|| {
            unfit(format!(
                "{} is rustup's stub, and the component is not installed.",
                launch.program.display()
            ))
        })?;
    }
    let rustc =
        context.search_path("PATH").iter().find_map(|folder| programs::program_in(folder, "rustc"));
    // Only in an untrusted root does the sysroot decide whether the server can start.
    let rustc = rustc.filter(|_| context.will_start || !context.is_trusted);
    let sysroot =
        rustc.and_then(|rustc| rustup::printed_path(&rustc, &["--print", "sysroot"], folder));

    fill(&mut launch.initialization_options, launch.settings["rust-analyzer"].clone());
    fill(
        &mut launch.initialization_options,
        json!({
            // A build folder of its own keeps it from queueing behind the user's builds.
            "cargo": { "targetDir": context.build_folder()? },
            // The first question computes what it needs, which is far less than everything.
            "cachePriming": { "enable": false },
            "workspace": { "symbol": { "search": { "kind": "all_symbols", "limit": 1_000_000 } } },
        }),
    );
    // Bifrost runs `cargo check` itself.
    force(&mut launch.initialization_options, json!({ "checkOnSave": false }));
    // A project can name a toolchain that is not installed.
    launch.env.entry("RUSTUP_AUTO_INSTALL".into()).or_insert_with(|| "0".into());
    let sources = sysroot.as_ref().map(|sysroot| sysroot.join("lib/rustlib/src/rust/library"));
    let named = launch
        .env
        .get("RUST_SRC_PATH")
        .map(Into::into)
        .or_else(|| std::env::var_os("RUST_SRC_PATH"));
    if sources.as_ref().is_some_and(|sources| !sources.exists())
        && named.is_none_or(|named| !Path::new(&named).join("core").exists())
    {
        // Left to look for the standard library's sources, it would install them unasked.
        fill(&mut launch.initialization_options, json!({ "cargo": { "sysrootSrc": sources } }));
    }
    leave_out_clones(launch, context);
    if !context.is_trusted {
        let sysroot = sysroot.ok_or_else(|| {
            context
                .needs_trust("there is no default Rust toolchain to use in place of the project's")
        })?;
        make_inert(launch, context, &sysroot)?;
    }
    // It asks for its settings again after the handshake, and the answer replaces the options.
    launch.settings = json!({ "rust-analyzer": launch.initialization_options });
    Ok(())
}

/// With no manifest at the root, rust-analyzer 1.95 builds every package one folder down.
fn leave_out_clones(launch: &mut Launch, context: &Context) {
    if context.is_marked {
        return;
    }
    let clones = context.clones(Some(1));
    if !clones.is_empty() {
        let own = launch.initialization_options["files"]["exclude"].as_array().cloned();
        let clones = clones.iter().map(|clone| json!(clone.to_string_lossy()));
        let excluded: Vec<_> = own.into_iter().flatten().chain(clones).collect();
        force(&mut launch.initialization_options, json!({ "files": { "exclude": excluded } }));
    }
}

fn make_inert(launch: &mut Launch, context: &Context, sysroot: &Path) -> Result<(), Failure> {
    if let Some(file) = file_that_loads_code(context.root) {
        return Err(
            context.needs_trust(&format!("{} can make Cargo run other code", file.display()))
        );
    }
    force(
        &mut launch.initialization_options,
        json!({ "cargo": { "buildScripts": { "enable": false } }, "procMacro": { "enable": false } }),
    );
    let rustc =
        programs::program_in(&sysroot.join("bin"), "rustc").unwrap_or_else(|| "rustc".into());
    set_variables(
        launch,
        [
            ("RUSTUP_TOOLCHAIN", &sysroot.to_string_lossy()),
            ("RUSTC", &rustc.to_string_lossy()),
            ("RUSTC_WRAPPER", ""),
            ("RUSTC_WORKSPACE_WRAPPER", ""),
            ("CARGO_ENCODED_RUSTFLAGS", ""),
            ("CARGO_NET_OFFLINE", "true"),
        ],
    );
    // The server runs Cargo in the project's folder.
    outside::put_first_on_path(launch, &sysroot.join("bin"));
    // What was found harmless above must be looked at again when it changes.
    launch.project_files.extend(["config.toml", "config", ".rust-project.json"].map(Into::into));
    // The server writes this one itself, and it names no program.
    launch.project_files.retain(|name| name != "Cargo.lock");
    launch.withheld = Some("build scripts, proc macros and cargo check are off".into());
    Ok(())
}

/// A file that the server or Cargo would obey at `root`, and whose effect nothing can switch off.
fn file_that_loads_code(root: &Path) -> Option<PathBuf> {
    // With no manifest at the root, the server takes those one folder down.
    let mut starts = vec![root.to_owned()];
    if !root.join("Cargo.toml").exists() {
        let below = fs::read_dir(root).into_iter().flatten().flatten().map(|entry| entry.path());
        starts.extend(below.filter(|folder| folder.join("Cargo.toml").exists()));
    }
    let workspaces: Vec<_> = starts
        .iter()
        .flat_map(|start| start.ancestors())
        .filter_map(|folder| {
            let manifest = read_toml(&folder.join("Cargo.toml"))?;
            dunce::canonicalize(folder.join(manifest.get("package")?.get("workspace")?.as_str()?))
                .ok()
        })
        .collect();
    // Both look past the top of a repository. From the home folder up, the files are the user's.
    let folders = starts.iter().chain(&workspaces).flat_map(|start| start.ancestors());
    folders.filter(|folder| !paths::is_too_broad(folder)).find_map(|folder| {
        let descriptions =
            ["rust-project.json", ".rust-project.json"].map(|name| folder.join(name));
        let configurations = ["config.toml", "config"].map(|name| folder.join(".cargo").join(name));
        let description = descriptions.into_iter().find(|file| file.exists());
        description
            .or_else(|| configurations.into_iter().find(|file| file.exists() && !is_harmless(file)))
    })
}

/// Whether a Cargo configuration holds nothing that the pinned variables leave in force.
fn is_harmless(file: &Path) -> bool {
    let Some(configuration) = read_toml(file) else { return false };
    let mut variables = configuration
        .get("env")
        .and_then(Item::as_table_like)
        .into_iter()
        .flat_map(|table| table.iter());
    let steers_loading = |name: &str| {
        ["LD_", "DYLD_", "GCONV_", "GLIBC_", "RUSTC", "RUSTUP", "PATH", "BASH_ENV"]
            .iter()
            .any(|start| name.to_uppercase().starts_with(start))
    };
    configuration.iter().all(|(table, _)| HARMLESS_TABLES.split(' ').any(|known| known == table))
        && !variables.any(|(name, _)| steers_loading(name))
}
