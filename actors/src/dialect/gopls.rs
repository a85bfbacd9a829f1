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

fn is_for_another_system(file: &Path) -> bool {
    let here = if cfg!(target_os = "macos") { "darwin" } else { std::env::consts::OS };
    let systems = [
        "android", "darwin", "freebsd", "ios", "js", "linux", "netbsd", "openbsd", "plan9",
        "solaris", "wasip1", "windows",
    ];
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    stem.split('_').skip(1).any(|part| part != here && systems.contains(&part))
}
