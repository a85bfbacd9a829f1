//! Which formatter a project uses for a file, and how unused imports are removed.

use std::path::Path;

use super::servers::builtins;
use crate::workspace::{roots, settings::read_small};

pub struct Formatter {
    pub name: &'static str,
    /// The extensions that it formats, with spaces between.
    pub extensions: &'static str,
    /// The ids of the pre-commit hooks that run it.
    pub hooks: &'static [&'static str],
    /// What the files in a folder say of it.
    pub evidence: fn(&Path) -> Option<Evidence>,
    pub engine: Engine,
}

/// How surely a project uses a formatter, from the weakest sign to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// It is the language's own, or the project has the program for some other purpose.
    Implied,
    /// The project depends on it.
    Required,
    Configured,
    /// A hook runs it on every commit.
    Enforced,
}

#[derive(Clone, Copy)]
pub enum Engine {
    Program(&'static Filter),
    /// The language server runs this very formatter.
    Server,
    /// Bifrost cannot run it, and must not undo its work with another.
    Unsupported,
}

/// A program that rewrites one file, from standard input to standard output.
pub struct Filter {
    pub program: &'static str,
    /// An argument that ends in `=` is given the file's path.
    pub arguments: &'static [&'static str],
    /// The files that it reads only from the folder where it runs.
    pub local_files: &'static [&'static str],
    /// Whether the settings in a folder leave out a file, where the program would not say so of
    /// its standard input.
    pub leaves_out: fn(&Path, &Path) -> bool,
    /// Whether it runs none of a project's code. `tests/real/trust` must show that.
    pub is_inert: bool,
    pub install: &'static str,
}

/// How a language's unused imports are removed.
#[derive(Clone, Copy)]
pub enum ImportCleaner {
    Program(&'static Filter),
    /// The code action whose kind and title start so.
    Action {
        kind: &'static str,
        title: &'static str,
    },
}

/// The formatters that the project of `file` has the best evidence for, and the folder of that
/// evidence. This blocks.
pub fn of(file: &Path) -> Option<(Vec<&'static Formatter>, &Path)> {
    let extension = file.extension()?.to_str()?;
    let all = builtins().flat_map(|builtin| builtin.formatters);
    let fitting: Vec<_> =
        all.filter(|it| it.extensions.split_whitespace().any(|own| own == extension)).collect();
    let folders = roots::project_folders(file.parent()?);
    let found = folders.into_iter().enumerate().filter_map(|(distance, folder)| {
        let hooks = hooks_in(folder);
        let evidence = |formatter: &Formatter| {
            let is_enforced = hooks.iter().any(|hook| formatter.hooks.contains(&hook.as_str()));
            is_enforced.then_some(Evidence::Enforced).or_else(|| (formatter.evidence)(folder))
        };
        let best = fitting.iter().filter_map(|formatter| evidence(formatter)).max()?;
        let leaders = fitting.iter().copied().filter(|it| evidence(it) == Some(best)).collect();
        // The nearest configuration decides. Weaker signs count only if there is none at all.
        let rank = (best.min(Evidence::Configured), std::cmp::Reverse(distance));
        Some((rank, leaders, folder))
    });
    found.max_by_key(|(rank, ..)| *rank).map(|(_, leaders, folder)| (leaders, folder))
}

/// [`Evidence::Configured`] if `folder` holds one of `names`, in which `*` is any text.
pub fn configured_by(folder: &Path, names: &[&str]) -> Option<Evidence> {
    roots::marker_in(folder, names).map(|_| Evidence::Configured)
}

fn hooks_in(folder: &Path) -> Vec<String> {
    let text = read_small(&folder.join(".pre-commit-config.yaml")).unwrap_or_default();
    let ids = text.lines().filter_map(|line| {
        let id = line.trim_start_matches([' ', '-']).strip_prefix("id:")?;
        Some(id.split_whitespace().next()?.trim_matches(['"', '\'']).to_owned())
    });
    ids.collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    #[track_caller]
    fn check(files: &[(&str, &str)], file: &str, expected: &[&str]) {
        let top = tempfile::tempdir().unwrap();
        for (name, text) in [(".git/HEAD", "")].iter().chain(files) {
            fs::create_dir_all(top.path().join(name).parent().unwrap()).unwrap();
            fs::write(top.path().join(name), text).unwrap();
        }
        let found = super::of(&top.path().join(file)).map(|(found, _)| found).unwrap_or_default();
        assert_eq!(Vec::from_iter(found.iter().map(|it| it.name)), expected);
    }

    #[test]
    fn a_linters_settings_do_not_outweigh_a_formatters() {
        let lint = "[tool.ruff]\nline-length = 90\n";
        check(&[("pyproject.toml", lint)], "a.py", &["ruff"]);
        check(&[("pyproject.toml", &format!("{lint}[tool.black]\n"))], "a.py", &["black"]);
        check(&[("pyproject.toml", "[tool.black]"), ("p/ruff.toml", "")], "p/a.py", &["black"]);
        let needs = "[dependency-groups]\ndev = [\"black>=24\", \"blacken-docs\"]\n";
        check(&[("pyproject.toml", &format!("{lint}{needs}"))], "a.py", &["black"]);
        let off = r#"{ "formatter": { "enabled": false } }"#;
        check(&[("biome.json", off), (".prettierrc", "")], "a.ts", &["prettier"]);
        let off = r#"{ "css": { "formatter": { "enabled": false } } }"#;
        check(&[("biome.json", off)], "a.css", &[]);
        check(&[("biome.json", off)], "a.ts", &["biome"]);
    }

    #[test]
    fn a_hook_outweighs_settings_that_were_left_behind() {
        let hooks = (".pre-commit-config.yaml", "  hooks:\n  - id: ruff-format # x\n# - id: black");
        check(&[("pyproject.toml", "[tool.black]"), hooks], "a.py", &["ruff"]);
    }

    #[test]
    fn the_nearest_configuration_decides_and_a_tie_is_told() {
        let files = [(".prettierrc.yml", ""), ("p/biome.json", "{}")];
        check(&files, "p/a.ts", &["biome"]);
        check(&files, "p/a.md", &["prettier"]);
        check(&files, "a.ts", &["prettier"]);
        check(&files, "a.py", &[]);
        let both = [("package.json", r#"{ "prettier": {} }"#), ("biome.json", "{}")];
        check(&both, "a.ts", &["prettier", "biome"]);
    }
}
