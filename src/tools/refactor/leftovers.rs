//! The lines that still hold a name after a plan has done away with it.

use std::{collections::HashMap, path::PathBuf, sync::Arc};

use bifrost_actors::{
    backend::Source,
    text::{Point, Text},
};
use serde::Serialize;

use crate::{
    Call, Result,
    call::blocking,
    edit::Plan,
    language::words::{first_on_each_line, is_comment},
    paths,
    render::{
        excerpt,
        page::{Page, Window},
    },
    search,
    servers::Site,
};

/// A name, and the files that hold it before the plan is applied.
pub struct OldName {
    pub name: String,
    /// Sources come first.
    pub files: Vec<PathBuf>,
}

/// A line that still holds the old name.
#[derive(Debug, Serialize)]
pub struct Mention {
    /// The file, where it is after the change.
    pub path: String,
    /// The line and column, from 1.
    #[serde(flatten)]
    pub point: Point,
    /// The line.
    pub text: String,
}

impl OldName {
    /// `name` in files of every kind, as templates, scripts and docs name code too.
    pub async fn anywhere(call: &Call, site: &Site, name: String) -> Result<Self> {
        let folder = if paths::is_too_broad(&site.tree) {
            return Ok(Self { name, files: Vec::new() });
        } else {
            &site.tree
        };
        let mut files =
            search::files_mentioning(call, folder, std::slice::from_ref(&name), &[]).await?.files;
        files.sort_by_key(|file| !site.family.handles(file));
        Ok(Self { name, files })
    }

    pub async fn remaining(
        self,
        call: &Call,
        plan: &Plan,
        mut window: Window,
    ) -> Result<Page<Mention>> {
        let changed = plan.changes.iter().map(|change| {
            (change.file.path.clone(), (change.final_path().clone(), change.new_text.clone()))
        });
        let (mut changed, call): (HashMap<PathBuf, (PathBuf, Arc<Text>)>, _) =
            (changed.collect(), call.clone());
        blocking(move || {
            let mut found = Vec::new();
            for file in &self.files {
                let Some((path, text)) = changed
                    .remove(file)
                    .or_else(|| Some((file.clone(), Source::read(file).ok()?.text)))
                else {
                    continue;
                };
                let points = first_on_each_line(text.as_str(), &self.name).map(|at| text.point(at));
                let path = call.shown(&path);
                found.extend(points.map(|point| Mention {
                    path: path.clone(),
                    point,
                    text: excerpt(text.line(point.line).unwrap_or_default(), point.column),
                }));
            }
            // Code that was missed matters more than comments, so it gets the room first.
            let is_use =
                |line: &str| line.contains(&format!("{}(", self.name)) || line.contains("import ");
            found.sort_by_key(|mention| (is_comment(&mention.text), !is_use(&mention.text)));
            let mut page = window.take(found.into_iter(), |mention| {
                let size = mention.text.len() + mention.path.len();
                (mention, size)
            });
            page.items
                .sort_by(|left, right| (&left.path, left.point).cmp(&(&right.path, right.point)));
            page
        })
        .await
    }
}
