//! `write`: creates a file, or replaces one whose current version the caller has seen.

use std::path::Path;

use bifrost_actors::journal::{Bytes, Tags, digest};
use encoding_rs::Encoding;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ApplyOptions, Detail, EditResult, apply, read::CONTINUATION};
use crate::{
    Call, Result,
    call::blocking,
    check::CheckMode,
    edit::{self, Change, Plan, Source, Tag, files, patch, preview},
    tools::{Effect, Tool},
};

/// Creates a file and its folders, or overwrites a file whose tag is given.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub struct Write {
    /// The file
    #[cfg_attr(feature = "cli", arg(value_name = "FILE"))]
    pub path: String,
    /// Its whole text
    #[cfg_attr(feature = "cli", arg(skip))]
    pub content: String,
    /// Its current tag; needed to overwrite
    #[cfg_attr(feature = "cli", arg(long))]
    pub tag: Option<String>,
    /// For a file that is not UTF-8
    #[cfg_attr(feature = "cli", arg(long))]
    pub encoding: Option<String>,
    /// Report what the change broke (default auto)
    #[schemars(description = "")]
    #[cfg_attr(feature = "cli", arg(long))]
    pub check: Option<CheckMode>,
}

impl Tool for Write {
    const NAME: &str = "write";
    const DESCRIPTION: &str = "Create a file and its folders, or overwrite one given its tag from \
                               read. Returns the new tag. To change part of a file use edit.";
    const EFFECT: Effect = Effect::Writes;
    type Output = EditResult;

    async fn run(self, call: &Call) -> Result<EditResult> {
        let encoding = edit::encoding_named(self.encoding.as_deref())?;
        let (planning, check) = (call.clone(), self.check.unwrap_or_default());
        let plan = blocking(move || {
            let given = planning.absolute(&self.path);
            self.plan(&planning, encoding)
                .map_err(|reason| files::refusal(&planning, &given, &reason))
        });
        let options =
            ApplyOptions { label: Self::NAME, dry_run: false, detail: Detail::None, check };
        Ok(apply(call, plan.await??, options).await?)
    }
}

impl Write {
    fn plan(&self, call: &Call, encoding: Option<&'static Encoding>) -> Result<Plan, String> {
        let path = files::locate(&files::to_be_made(&call.dir, &self.path)?)?;
        self.check_not_pasted(call, &path)?;
        let old = files::load(&path)?;
        let source = Source::new(old.clone().unwrap_or_default(), encoding)?;
        self.check_tag(call, &path, old.as_ref())?;
        let new = source.rewritten(&self.content)?;

        let mut plan = Plan::default();
        if source.lossy {
            let path = call.shown(&path);
            plan.warnings.push(format!(
                "{path}: the old content had bytes that did not decode; they are gone"
            ));
        }
        plan.changes.push(Change::between(path, old, Some(new.into())));
        Ok(plan)
    }

    fn check_tag(&self, call: &Call, path: &Path, old: Option<&Bytes>) -> Result<(), String> {
        let given = self.tag.as_deref().map(|tag| tag.trim().trim_start_matches('#'));
        let (given, old) = match (given, old) {
            (None, None) => return Ok(()),
            (None, Some(_)) => {
                return Err("it exists. To overwrite it, read it and pass its `tag`; to change \
                            part of it use edit"
                    .into());
            }
            (Some(_), None) => {
                return Err(
                    "it does not exist, so no tag fits it. To create it leave out `tag`".into()
                );
            }
            (Some(given), Some(old)) => (given, digest(old)),
        };
        // A tag such as 0123 may have been sent as a number.
        let given = Tag::parse(&format!("{given:0>4}"))
            .ok_or("`tag` is the four hex digits after # in read's header")?;
        let seen = Tags::open(&call.bifrost.home).recall(path, given.0);
        if given != Tag::from(old) || seen.is_some_and(|seen| seen.digest != old) {
            // The current tag is withheld: with it the caller could overwrite what it has not seen.
            return Err(format!("the tag #{given} is stale: the file has changed. Read it again"));
        }
        Ok(())
    }

    /// Refuses the output of `read`, whose numbers would be written and whose gaps would be lost.
    fn check_not_pasted(&self, call: &Call, path: &Path) -> Result<(), String> {
        let mut lines = self.content.trim().lines();
        let names_this_file = lines.next().and_then(patch::header).is_some_and(|(named, tag)| {
            tag.is_some() && files::locate(&call.absolute(named)).is_ok_and(|named| named == path)
        });
        let is_footer = |line: &str| line.starts_with('…') && line.contains(CONTINUATION);
        let is_cut = self.tag.is_some() && self.content.contains(preview::CUT_MARK);
        if names_this_file || is_cut || lines.next_back().is_some_and(is_footer) {
            return Err("the content has read's header, footer or cut mark, so what read left \
                        out would be lost. Send only the file's text, or use edit"
                .into());
        }
        Ok(())
    }
}
