//! ESLint, oxlint and Biome. Each can load a project's plugins, so none starts without trust.

use std::path::{Path, PathBuf};

use bifrost_actors::{backend::Launch, dialect::DialectKind, protocol::uri};
use serde_json::json;

use super::formatters::{BIOME_FILES, biome_settings};
use crate::{
    config::fill,
    error::{Failure, Kind},
    languages::{
        moves::Sources,
        servers::{Builtin, Context, Linter, Server, install::Recipe},
    },
    workspace::{
        checkouts::project_repository,
        roots::marker_in,
        settings::{beside, follow, settings_in, strings},
    },
};

const ESLINT_FILES: [&str; 2] = ["eslint.config.*", ".eslintrc*"];
const OXLINT_FILES: [&str; 2] = [".oxlintrc.json*", "oxlint.config.*"];

pub static ALL: [Linter; 3] = [
    Linter {
        family: Builtin {
            name: "eslint",
            language: &super::TypeScript,
            project_files: &[
                ESLINT_FILES[0],
                ESLINT_FILES[1],
                ".eslintignore",
                "package.json",
                "node_modules",
            ],
            configuration_in: |folder| configuration(folder, &ESLINT_FILES),
            servers: |_| vec![&ESLINT],
            recipes: &[Recipe {
                server: ESLINT.name,
                run: |installer| installer.npm(&["vscode-langservers-extracted@4.10.0"]),
            }],
            ..Builtin::PLAIN
        },
        is_configured_in: |folder| marker_in(folder, &ESLINT_FILES).is_some() || in_package(folder),
        spans_repository: false,
    },
    Linter {
        family: Builtin {
            name: "oxlint",
            language: &super::TypeScript,
            project_files: &[OXLINT_FILES[0], OXLINT_FILES[1], ".eslintignore", ".gitignore"],
            configuration_in: |folder| configuration(folder, &OXLINT_FILES),
            servers: |_| vec![&OXLINT],
            recipes: &[Recipe { server: OXLINT.name, run: |it| it.npm(&["oxlint@1.100.0"]) }],
            ..Builtin::PLAIN
        },
        is_configured_in: |folder| marker_in(folder, &OXLINT_FILES).is_some(),
        spans_repository: false,
    },
    Linter {
        family: Builtin {
            name: "biome",
            language: &super::TypeScript,
            project_files: &[BIOME_FILES[0], BIOME_FILES[1], ".gitignore", ".ignore"],
            configuration_in: |folder| configuration(folder, &BIOME_FILES),
            servers: |_| vec![&BIOME],
            recipes: &[Recipe { server: BIOME.name, run: |it| it.npm(&["@biomejs/biome@2.6.12"]) }],
            ..Builtin::PLAIN
        },
        is_configured_in: |folder| {
            // A nested configuration is read by the server of the one above it.
            biome_settings(folder).is_some_and(|settings| {
                let is_nested = settings["root"] == false || settings["extends"] == "//";
                settings["linter"]["enabled"] != false && !is_nested
            })
        },
        spans_repository: false,
    },
];

const ESLINT: Server = Server {
    name: "vscode-eslint-language-server",
    programs: &[("vscode-eslint-language-server", &["--stdio"])],
    dialect: DialectKind::Eslint,
    is_node: true,
    prepare: prepare_eslint,
    ..Server::PLAIN
};
const OXLINT: Server = Server {
    name: "oxlint",
    programs: &[("oxlint", &["--lsp"])],
    dialect: DialectKind::NativeLinter,
    is_node: true,
    ..Server::PLAIN
};
const BIOME: Server = Server {
    name: "biome",
    programs: &[("biome", &["lsp-proxy"])],
    dialect: DialectKind::Biome,
    is_node: true,
    prepare: prepare_biome,
    ..Server::PLAIN
};

/// The configuration in `folder` with one of `names`, and the project's files that it draws on.
fn configuration(folder: &Path, names: &[&str]) -> Vec<PathBuf> {
    let tree = project_repository(folder).unwrap_or(folder);
    let sources = Sources::new(&super::TypeScript, tree, Vec::new());
    let drawn_on = |file: &Path| {
        if let Some(settings) = settings_in(file, &[]) {
            let named = ["extends", "plugins", "jsPlugins"].map(|key| &settings[key]);
            let named = named.into_iter().flat_map(strings).map(|name| beside(file, name));
            return named.filter(|named| named.is_file()).collect();
        }
        let Some(script) = sources.get(file) else { return Vec::new() };
        script.facts.imports.iter().flat_map(|import| sources.files(&script, import)).collect()
    };
    follow(Vec::from_iter(marker_in(folder, names).map(|name| folder.join(name))), drawn_on)
}

fn in_package(folder: &Path) -> bool {
    settings_in(&folder.join("package.json"), &[]).is_some_and(|it| it["eslintConfig"].is_object())
}

fn prepare_eslint(launch: &mut Launch, context: &Context) -> Result<(), Failure> {
    if !context.root.ancestors().any(|folder| folder.join("node_modules/eslint").is_dir()) {
        let reason = "the project's node_modules holds no eslint. Install its dependencies.";
        return Err(Failure::new(Kind::Other, reason));
    }
    // The server fails on any of these that is missing.
    let settings = json!({
        "validate": "on",
        "run": "onType",
        "workingDirectory": { "directory": context.root },
        "workspaceFolder": { "uri": uri::from_path(context.root), "name": "" },
        "nodePath": null,
        "onIgnoredFiles": "off",
        "experimental": {},
        "problems": {},
        "options": {},
        "rulesCustomizations": [],
        "codeActionOnSave": { "mode": "all" },
        "codeAction": {
            "disableRuleComment": { "enable": false },
            "showDocumentation": { "enable": false },
        },
    });
    fill(&mut launch.settings, settings);
    Ok(())
}

/// The proxy joins any daemon whose socket it finds in the cache folder. One that is shared would
/// mix two clients' unsaved texts, and end with the first of them.
fn prepare_biome(launch: &mut Launch, context: &Context) -> Result<(), Failure> {
    let cache = context.build_folder()?.join(std::process::id().to_string());
    launch.env.entry("XDG_CACHE_HOME".into()).or_insert(cache.to_string_lossy().into());
    Ok(())
}
