//! gopls, started with `pullDiagnostics`.

use std::path::{Path, PathBuf};

use async_trait::async_trait;

use super::{Dialect, Habits, Reach};
use crate::backend::{Error, View};

pub struct Gopls;

#[async_trait]
impl Dialect for Gopls {
    fn habits(&self) -> Habits {
        Habits { reloads_project: true, symbol_limit: 100, ..Habits::ORDERLY }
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
        files.retain(|file| {
            let has_constraint = || {
                view.source(file).is_ok_and(|source| source.text.as_str().contains("//go:build"))
            };
            !file.starts_with(root)
                || !is_workspace && module(file) != own_module
                || is_for_another_system(file)
                || has_constraint()
        });
        Ok(Reach { if_opened: Vec::new(), beyond: files })
    }
}

/// Go takes a suffix such as `_windows` or `_arm64` for a build constraint.
fn is_for_another_system(file: &Path) -> bool {
    const SYSTEMS: &str = "aix android darwin dragonfly freebsd illumos ios js linux netbsd openbsd plan9 solaris wasip1 windows \
        386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc64 ppc64le riscv64 s390x wasm";
    let here = [std::env::consts::OS, std::env::consts::ARCH].map(|name| match name {
        "macos" => "darwin",
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        name => name,
    });
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    stem.split('_')
        .skip(1)
        .any(|part| !here.contains(&part) && SYSTEMS.split(' ').any(|name| name == part))
}
