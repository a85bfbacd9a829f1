//! gopls, started with `pullDiagnostics`.

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use serde_json::Value;

use super::{Dialect, Habits, LoneReturn, Reach};
use crate::backend::{Error, View};

pub struct Gopls;

#[async_trait]
impl Dialect for Gopls {
    fn habits(&self) -> Habits {
        Habits {
            lone_return: LoneReturn::Ignored,
            reloads_project: true,
            symbol_limit: 100,
            viewing_actions: &[
                "gopls.doc.features",
                "source.assembly",
                "source.doc",
                "source.freesymbols",
                "source.splitPackage",
                "source.toggleCompilerOptDetails",
            ],
            ..Habits::ORDERLY
        }
    }

    /// It gives all that it knows of its build, as JSON.
    fn version_in(&self, given: String) -> String {
        let build: Value = serde_json::from_str(&given).unwrap_or_default();
        build["Version"].as_str().map_or(given, str::to_owned)
    }

    /// It loads the whole module, but answers from one build of it, whatever else is opened.
    async fn reach(
        &self,
        view: &View,
        origin: &Path,
        mut files: Vec<PathBuf>,
    ) -> Result<Reach, Error> {
        let root = &view.backend().launch().key.root;
        let is_workspace = root.join("go.work").exists();
        let module = |file: &Path| {
            file.ancestors().find(|folder| folder.join("go.mod").exists()).map(Path::to_owned)
        };
        let own_module = module(origin);
        let has_constraint = |file: &Path| {
            view.source(file).is_ok_and(|source| has_build_line(source.text.as_str()))
        };
        // For such a file it may choose a build for another system, which leaves out this one's.
        let is_other_build = is_for_another_system(origin) || has_constraint(origin);
        files.retain(|file| {
            !file.starts_with(root)
                || !is_workspace && module(file) != own_module
                || is_for_another_system(file)
                || is_other_build && systems_in_name(file).next().is_some()
                || has_constraint(file)
        });
        Ok(Reach { if_opened: Vec::new(), beyond: files })
    }
}

fn has_build_line(source: &str) -> bool {
    let mut header = source.lines().take_while(|line| !line.starts_with("package "));
    header.any(|line| line.trim_start().starts_with("//go:build"))
}

fn is_for_another_system(file: &Path) -> bool {
    let here = [std::env::consts::OS, std::env::consts::ARCH].map(|name| match name {
        "macos" => "darwin",
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        name => name,
    });
    systems_in_name(file).any(|system| !here.contains(&system))
}

/// Go takes a suffix such as `_windows` or `_arm64` for a build constraint.
fn systems_in_name(file: &Path) -> impl Iterator<Item = &str> {
    const SYSTEMS: &str = "\
        aix android darwin dragonfly freebsd illumos ios js linux netbsd openbsd plan9 solaris \
        wasip1 windows zos 386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc64 ppc64le \
        riscv64 s390x wasm";
    let stem = file.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
    stem.split('_').skip(1).filter(|part| SYSTEMS.split(' ').any(|name| name == *part))
}
