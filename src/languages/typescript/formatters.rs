//! Prettier and Biome.

use std::path::Path;

use serde_json::Value;

use crate::{
    languages::formatters::{Engine, Evidence, Filter, Formatter, configured_by},
    workspace::settings::settings_in,
};

pub const BIOME_FILES: [&str; 2] = ["biome.json", "biome.jsonc"];
const SCRIPTS: &str = "js jsx mjs cjs ts tsx mts cts";

pub const ALL: &[Formatter] = &[
    Formatter {
        name: "prettier",
        extensions: "js jsx mjs cjs ts tsx mts cts vue svelte css scss less html json jsonc json5 \
                     md mdx yaml yml graphql",
        hooks: &["prettier"],
        evidence: prettier,
        engine: Engine::Program(&Filter {
            program: "prettier",
            arguments: &["--no-color", "--stdin-filepath="],
            local_files: &[".prettierignore"],
            leaves_out: |_, _| false,
            is_inert: false,
            install: "npm install",
        }),
    },
    Formatter { extensions: SCRIPTS, evidence: |folder| biome(folder, "javascript"), ..BIOME },
    Formatter { extensions: "json jsonc", evidence: |folder| biome(folder, "json"), ..BIOME },
    Formatter { extensions: "css", evidence: |folder| biome(folder, "css"), ..BIOME },
    Formatter {
        name: "dprint",
        extensions: SCRIPTS,
        hooks: &["dprint"],
        evidence: |folder| configured_by(folder, &["dprint.json*", ".dprint.json*"]),
        engine: Engine::Unsupported,
    },
    Formatter {
        name: "oxfmt",
        extensions: SCRIPTS,
        hooks: &["oxfmt"],
        evidence: |folder| configured_by(folder, &[".oxfmtrc.json*", "oxfmt.config.*"]),
        engine: Engine::Unsupported,
    },
    Formatter {
        name: "deno fmt",
        extensions: SCRIPTS,
        hooks: &[],
        evidence: |folder| configured_by(folder, &["deno.json*"]).map(|_| Evidence::Implied),
        engine: Engine::Unsupported,
    },
];

const BIOME: Formatter = Formatter {
    name: "biome",
    extensions: "",
    hooks: &["biome-format"],
    evidence: |_| None,
    engine: Engine::Program(&Filter {
        program: "biome",
        arguments: &["format", "--stdin-file-path="],
        local_files: &BIOME_FILES,
        leaves_out: |_, _| false,
        is_inert: false,
        install: "npm install",
    }),
};

pub fn biome_settings(folder: &Path) -> Option<Value> {
    let file = BIOME_FILES.iter().map(|name| folder.join(name)).find(|file| file.exists())?;
    // Biome itself says best what is wrong with a file that does not parse.
    Some(settings_in(&file, &[]).unwrap_or_default())
}

fn biome(folder: &Path, language: &str) -> Option<Evidence> {
    let settings = biome_settings(folder)?;
    let is_enabled = |settings: &Value| settings["formatter"]["enabled"].as_bool();
    let is_on = is_enabled(&settings[language]).or(is_enabled(&settings)).unwrap_or(true);
    is_on.then_some(Evidence::Configured)
}

fn prettier(folder: &Path) -> Option<Evidence> {
    let package = settings_in(&folder.join("package.json"), &[]).unwrap_or_default();
    let is_required = ["dependencies", "devDependencies"]
        .iter()
        .any(|list| package[list].get("prettier").is_some());
    configured_by(folder, &[".prettierrc*", "prettier.config.*"])
        .or(package.get("prettier").map(|_| Evidence::Configured))
        .or(is_required.then_some(Evidence::Required))
}
