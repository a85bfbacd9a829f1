//! ty, which holds each request until its answer is complete.

use std::fs;

use async_trait::async_trait;

use super::{Blindspots, Dialect};
use crate::backend::Launch;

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
}
