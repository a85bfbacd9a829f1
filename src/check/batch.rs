//! The files that a server is asked about at once, and the texts that it sees meanwhile.

use std::path::{Path, PathBuf};

use bifrost_actors::{
    backend::{Access, Source, Substitutes},
    text::Text,
};

use super::job::Job;
use crate::{Result, call::blocking, languages};

const MAX_PRELUDES: usize = 4;

pub struct Batch {
    pub files: Vec<PathBuf>,
    pub access: Access,
}

impl Batch {
    /// Each file gets its language's prelude, which [`super::judge::analyse`] allows for.
    pub async fn of(job: &Job, mut files: Vec<PathBuf>, mut texts: Substitutes) -> Result<Self> {
        if files.iter().any(|file| languages::of(file).pastes_imports()) {
            // The server parses every text that it is given.
            let limit = if job.activity.is_attended() { MAX_PRELUDES } else { 1 };
            let add = move || {
                add_preludes(&mut files, &mut texts, limit);
                (files, texts)
            };
            (files, texts) = blocking(add).await?;
        }
        Ok(Self { files, access: Access { substitutes: texts, ..Access::default() } })
    }
}

/// Keeps the files up to the `limit` for those that get a prelude. A header that gets one goes
/// alone, as its includers would see its lines shifted. This blocks.
fn add_preludes(files: &mut Vec<PathBuf>, texts: &mut Substitutes, limit: usize) {
    for (index, file) in files.clone().into_iter().enumerate() {
        let text = texts.get(&file).cloned().or_else(|| Some(Source::read(&file).ok()?.text));
        let language = languages::of(&file);
        let Some((line, text)) =
            text.and_then(|it| Some((language.prelude(&file, it.as_str())?, it)))
        else {
            continue;
        };
        let is_header = language.is_header(&file);
        if index >= limit || is_header && index > 0 {
            return files.truncate(index);
        }
        texts.insert(file, Text::new(format!("{line}\n{}", text.as_str())).into());
        if is_header {
            return files.truncate(1);
        }
    }
}

/// Whether the `text` that a server has of `file` was given a prelude.
pub fn has_prelude(file: &Path, text: &Text) -> bool {
    languages::of(file).prelude(file, text.as_str()).is_some_and(|line| text.line(1) == Some(line))
}
