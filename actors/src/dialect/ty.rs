//! ty, which holds each request until its answer is complete.

use std::{
    fs,
    path::{Path, PathBuf},
};

use async_trait::async_trait;

use super::{Blindspots, Dialect, Reach};
use crate::backend::{Error, Launch, View};

pub struct Ty;

#[async_trait]
impl Dialect for Ty {
    /// It searches only the files that its configuration includes, whatever else is open.
    fn blindspots(&self, launch: &Launch) -> Blindspots {
        let narrows = |name: &str| {
            let configuration = fs::read_to_string(launch.key.root.join(name)).unwrap_or_default();
            configuration.contains("src")
                && (configuration.contains("include") || configuration.contains("exclude"))
                && (name == "ty.toml" || configuration.contains("tool.ty"))
        };
        let is_narrowed = narrows("ty.toml") || narrows("pyproject.toml");
        Blindspots {
            references: is_narrowed,
            calls: is_narrowed,
            rename: is_narrowed,
            broken_code: false,
        }
    }

    /// It leaves out folders such as `dist` unasked.
    async fn reach(&self, view: &View, _: &Path, files: Vec<PathBuf>) -> Result<Reach, Error> {
        let (launch, mut reach) = (view.backend().launch(), Reach::within_root(view, files));
        if let Some(exclusions) = &launch.exclusions
            && !self.blindspots(launch).references
        {
            let is_excluded = |file: &mut PathBuf| exclusions.reason_for(file).is_some();
            reach.beyond.extend(reach.if_opened.extract_if(.., is_excluded));
        }
        Ok(reach)
    }
}
