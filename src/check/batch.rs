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
        if files.iter().any(|file| prelude(file).is_some()) {
            // The server parses every text that it is given.
            files.truncate(if job.activity.is_attended() { MAX_PRELUDES } else { 1 });
            let add = move || {
                for file in &files {
                    let text = texts.get(file).cloned();
                    let text = text.or_else(|| Some(Source::read(file).ok()?.text));
                    let text = text.filter(|it| !languages::of(file).must_come_first(it.as_str()));
                    if let Some((line, text)) = prelude(file).zip(text) {
                        let text = Text::new(format!("{line}\n{}", text.as_str()));
                        texts.insert(file.clone(), text.into());
                    }
                }
                (files, texts)
            };
            (files, texts) = blocking(add).await?;
        }
        Ok(Self { files, access: Access { substitutes: texts, ..Access::default() } })
    }
}

/// Whether the `text` that a server has of `file` was given a prelude.
pub fn has_prelude(file: &Path, text: &Text) -> bool {
    prelude(file).is_some_and(|line| text.line(1) == Some(line))
}

fn prelude(file: &Path) -> Option<&'static str> {
    languages::of(file).prelude(file)
}
