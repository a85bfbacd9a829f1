//! TypeScript and JavaScript: typescript-language-server up to TypeScript 6, and `tsc` itself from
//! 7.

use std::path::{Path, PathBuf};

use bifrost_actors::{backend::Launch, dialect::DialectKind};
use serde_json::{Value, json};

use super::{components::plugins, leads, plugin, pnp, prerequisite, roots, tsconfig};
use crate::{
    config::{fill, force},
    error::Failure,
    languages::formatters::ImportCleaner,
    languages::servers::{Builtin, Context, Environment, Server, install::Recipe, unfit},
    workspace::settings::read_small,
};

pub static FAMILY: Builtin = Builtin {
    name: "typescript",
    language: &super::TypeScript,
    embedded_in: &["vue", "svelte", "astro"],
    root_markers: &["tsconfig.json", "jsconfig.json", "package.json", "deno.json", "deno.jsonc"],
    project_files: &[
        "tsconfig*.json",
        "jsconfig*.json",
        "package.json",
        "node_modules",
        "pnpm-workspace.yaml",
        "deno.json*",
        "deno.lock",
        pnp::MAP,
    ],
    importers_of: |file| {
        let name = file.file_name()?.to_str().filter(|name| name.ends_with(".json"))?;
        let import = r#"\b(from|import|require)[ (]*["'][^"']*/"#;
        // As in a package's `imports`, and in a tsconfig's `paths`.
        let alias = r##"("(#[^"]*|default)":\s*|":\s*\[\s*)"([^"]*/)?"##;
        Some(format!(r#"({import}|{alias}){}["']"#, regex::escape(name)))
    },
    configuration_in: tsconfig::of_folder,
    widen_root: roots::widen,
    environment: Some(|context| {
        let deno = roots::deno_file(context.root);
        let deno =
            deno.map(|path| Environment { path, reason: "it makes this a Deno project".into() });
        deno.or_else(|| pnp::choose(context))
    }),
    imports: leads::imports,
    prerequisite: prerequisite::find,
    servers,
    recipes: &[
        Recipe {
            server: WRAPPER.name,
            // Version 6 of the wrapper needs Node 22.
            run: |installer| {
                installer.npm(&["typescript-language-server@5.1.3", "typescript@5.9.3"])
            },
        },
        Recipe { server: TSC.name, run: |installer| installer.npm(&["typescript@7.1.2"]) },
        Recipe { server: DENO.name, run: |installer| installer.npm(&["deno@2.9.6"]) },
        plugins::VUE,
        plugins::SVELTE,
    ],
    program_folders: |context| {
        let folders = context.folders().map(|folder| folder.join("node_modules").join(".bin"));
        folders.map(|folder| (folder, "the project's node_modules")).collect()
    },
    variables: "NODE_* TSS_* DENO_*",
    search_paths: &["NODE_PATH"],
    linters: &super::linters::ALL,
    formatters: super::formatters::ALL,
    import_cleaner: Some(ImportCleaner::Action { kind: "source.removeUnusedImports", title: "" }),
    ..Builtin::PLAIN
};

/// The first version that is its own language server, and has no tsserver.
const NATIVE_MAJOR: u32 = 7;

const WRAPPER: Server = Server {
    name: "typescript-language-server",
    programs: &[("typescript-language-server", &["--stdio"])],
    dialect: DialectKind::Tsserver,
    is_node: true,
    is_inert: true,
    prepare: prepare_wrapper,
    ..Server::PLAIN
};
const TSC: Server = Server {
    name: "tsc",
    programs: &[("tsc", &["--lsp", "--stdio"])],
    dialect: DialectKind::Tsc,
    is_node: true,
    is_inert: true,
    prepare: prepare_tsc,
    ..Server::PLAIN
};

const DENO: Server = Server {
    name: "deno",
    programs: &[("deno", &["lsp"])],
    dialect: DialectKind::Deno,
    is_node: true,
    // A project's lint plugins are code.
    is_inert: false,
    is_installed_by_name: true,
    prepare: |launch, _| {
        plugins::leave_out(launch, |_| "Deno does not read components".into());
        fill(&mut launch.initialization_options, json!({ "enable": true, "lint": false }));
        fill(&mut launch.settings, json!({ "deno": launch.initialization_options }));
        Ok(())
    },
    ..Server::PLAIN
};

/// An installed `typescript` package.
struct Package {
    folder: PathBuf,
    major: u32,
}

impl Package {
    fn in_any<'a>(mut folders: impl Iterator<Item = &'a Path>) -> Option<Self> {
        folders.find_map(|folder| {
            let folder = folder.join("node_modules").join("typescript");
            let manifest: Value =
                serde_json::from_str(&read_small(&folder.join("package.json"))?).ok()?;
            Some(Self {
                folder,
                major: manifest["version"].as_str()?.split('.').next()?.parse().ok()?,
            })
        })
    }

    fn of_project(context: &Context) -> Option<Self> {
        Self::in_any(context.folders())
    }

    /// The one that Node would find from `program`.
    fn beside(program: &Path) -> Option<Self> {
        Self::in_any(dunce::canonicalize(program).ok()?.ancestors())
    }
}

fn servers(context: &Context) -> Vec<&'static Server> {
    match Package::of_project(context) {
        _ if roots::deno_file(context.root).is_some() && !context.is_chosen => vec![&DENO],
        Some(package) if package.major >= NATIVE_MAJOR && !plugins::is_any_usable(context) => {
            vec![&TSC, &WRAPPER]
        }
        _ if context.is_chosen => vec![&WRAPPER, &TSC, &DENO],
        _ => vec![&WRAPPER, &TSC],
    }
}

fn prepare_wrapper(launch: &mut Launch, context: &Context) -> Result<(), Failure> {
    let has_tsserver = |package: &Package| package.major < NATIVE_MAJOR;
    let own = Package::of_project(context).filter(|_| context.is_trusted).filter(has_tsserver);
    let tsserver = own
        .or_else(|| Package::beside(&launch.program).filter(has_tsserver))
        .or_else(|| {
            // Some package managers keep each global package apart from the others.
            context
                .candidates("tsserver", WRAPPER.name, true)
                .find_map(|(program, _)| Package::beside(&program).filter(has_tsserver))
        })
        .map(|package| package.folder.join("lib").join("tsserver.js"));
    let map = pnp::choose(context).filter(|_| context.is_trusted).map(|chosen| chosen.path);
    let tsserver = match map.and_then(|map| Some((pnp::typescript_version(&map)?, map))) {
        Some((version, map)) => Some(pnp::tsserver(context, &map, &version)?),
        None => tsserver,
    };
    // The syntax server answers while the project loads, from the one file that it knows.
    fill(
        &mut launch.initialization_options,
        json!({ "disableAutomaticTypingAcquisition": true, "tsserver": { "useSyntaxServer": "never", "path": tsserver } }),
    );
    // Left to look for one, the wrapper would run the project's.
    let may_look = context.is_trusted && context.is_chosen;
    if launch.initialization_options["tsserver"]["path"].is_null() && !may_look {
        return Err(unfit(format!(
            "{} has no TypeScript below version {NATIVE_MAJOR} beside it.",
            launch.program.display()
        )));
    }
    plugins::load(launch, context)?;
    plugin::load_own(launch, context);
    note_bases(launch, context);
    note_withheld(launch, context);
    Ok(())
}

fn prepare_tsc(launch: &mut Launch, context: &Context) -> Result<(), Failure> {
    let is_chosen = context.is_chosen;
    if !is_chosen
        && Package::beside(&launch.program).is_none_or(|package| package.major < NATIVE_MAJOR)
    {
        return Err(unfit(format!(
            "found no typescript-language-server, and {} is below version {NATIVE_MAJOR}.",
            launch.program.display()
        )));
    }
    // Acquiring types runs npm, and installs packages unasked.
    let no_downloads = json!({ "disableAutomaticTypeAcquisition": true, "tsserver": { "automaticTypeAcquisition": { "enabled": false } } });
    let settings = json!({ "typescript": no_downloads, "js/ts": no_downloads });
    if context.is_trusted {
        fill(&mut launch.settings, settings)
    } else {
        force(&mut launch.settings, settings)
    }
    let lacks_wrapper = || "tsc loads no plugins. Run `bifrost install typescript`".into();
    plugins::leave_out(launch, |it| {
        plugins::location(it, context).err().unwrap_or_else(lacks_wrapper)
    });
    note_bases(launch, context);
    note_withheld(launch, context);
    Ok(())
}

fn note_bases(launch: &mut Launch, context: &Context) {
    // Finding them takes a walk, which a preview can do without.
    if !context.will_start {
        return;
    }
    // A package without a tsconfig is part of the project above it.
    let above = context.folders().flat_map(tsconfig::of_folder);
    launch.base_files = above.chain(tsconfig::of_root(context.root)).collect();
}

fn note_withheld(launch: &mut Launch, context: &Context) {
    if !context.is_trusted
        && (Package::of_project(context).is_some() || launch.environment.is_some())
    {
        launch.withheld = Some("the project's own TypeScript and its plugins were not run".into());
    }
}
