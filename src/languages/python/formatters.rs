//! ruff and Black.

use std::path::Path;

use serde_json::Value;

use crate::{
    languages::{
        formatters::{Engine, Evidence, Filter, Formatter, ImportCleaner, configured_by},
        moves::way,
    },
    workspace::settings::{read_small, settings_in},
};

const RUFF_FILES: [&str; 3] = [".ruff.toml", "ruff.toml", "pyproject.toml"];

pub const ALL: &[Formatter] = &[
    Formatter {
        name: "ruff",
        extensions: "py pyi",
        hooks: &["ruff-format"],
        evidence: |folder| {
            let has_section = ruff_settings(folder)?.get("format").is_some();
            Some(if has_section { Evidence::Configured } else { Evidence::Implied })
        },
        engine: Engine::Program(&RUFF),
    },
    Formatter {
        name: "black",
        extensions: "py pyi",
        hooks: &["black", "black-jupyter"],
        evidence: |folder| evidence_of("black", folder),
        engine: Engine::Program(&Filter {
            program: "black",
            arguments: &["--quiet", "--stdin-filename=", "-"],
            local_files: &[],
            leaves_out: black_excludes,
            is_inert: true,
            install: "pip install black",
        }),
    },
    Formatter {
        name: "yapf",
        extensions: "py pyi",
        hooks: &["yapf"],
        evidence: |folder| configured_by(folder, &[".style.yapf"]).or(evidence_of("yapf", folder)),
        engine: Engine::Unsupported,
    },
    Formatter {
        name: "autopep8",
        extensions: "py pyi",
        hooks: &["autopep8"],
        evidence: |folder| evidence_of("autopep8", folder),
        engine: Engine::Unsupported,
    },
];

const RUFF: Filter = Filter {
    program: "ruff",
    arguments: &["format", "--no-cache", "--force-exclude", "--stdin-filename="],
    local_files: &[],
    leaves_out: |_, _| false,
    is_inert: true,
    install: "pip install ruff",
};

pub const IMPORT_CLEANER: ImportCleaner = ImportCleaner::Program(&Filter {
    arguments: &[
        "check",
        "--select=F401",
        "--fix-only",
        "--no-unsafe-fixes",
        "--quiet",
        "--no-cache",
        "--force-exclude",
        "--stdin-filename=",
    ],
    ..RUFF
});

pub fn ruff_settings(folder: &Path) -> Option<Value> {
    RUFF_FILES.iter().find_map(|name| settings_in(&folder.join(name), &["ruff"]))
}

/// Black matches these against the path from its project's folder, led by a slash.
fn black_excludes(folder: &Path, file: &Path) -> bool {
    let settings = settings_in(&folder.join("pyproject.toml"), &["black"]).unwrap_or_default();
    let path = format!("/{}", way(folder, file));
    let keys = ["exclude", "extend-exclude", "extend_exclude", "force-exclude", "force_exclude"];
    keys.iter().filter_map(|key| settings[key].as_str()).any(|pattern| {
        let flags = if pattern.contains('\n') { "(?x)" } else { "" };
        let pattern = fancy_regex::Regex::new(&format!("{flags}{pattern}"));
        let found = pattern.ok().and_then(|pattern| Some(pattern.find(&path).ok()??.range()));
        found.is_some_and(|found| !found.is_empty())
    })
}

fn evidence_of(tool: &str, folder: &Path) -> Option<Evidence> {
    let project = folder.join("pyproject.toml");
    if settings_in(&project, &[tool]).is_some() {
        return Some(Evidence::Configured);
    }
    // A requirement can stand in any of a dozen tables, as a string or as a key.
    let requirement = format!(r#"(?m)(^{tool}|["']{tool})\s*([<>=~\[]|$)|[\[,]\s*"{tool}""#);
    let requirement = regex::Regex::new(&requirement).ok()?;
    let lists = ["pyproject.toml", "requirements.txt", "requirements-dev.txt"];
    let texts = lists.iter().filter_map(|name| read_small(&folder.join(name)));
    texts.into_iter().any(|text| requirement.is_match(&text)).then_some(Evidence::Required)
}
