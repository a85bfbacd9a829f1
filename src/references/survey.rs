//! Finds every mention of a name, in files of every kind.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use bifrost_actors::backend::Source;
use rayon::prelude::*;
use regex::Regex;

use super::{Account, Cause, Class, Entry};
use crate::{
    languages::{Document, Mention},
    search::Mentions,
    session::{Fault, Session},
};

const MAX_MENTIONS: usize = 200_000;
const MAX_BYTES: usize = 256 << 20;
/// How many files are read before the limits are looked at again.
const FILES_AT_ONCE: usize = 64;
const SMALL_BYTES: usize = 128 << 10;
const SMALL_MENTIONS: usize = 300;

/// Each mention of `name` in `near` and in the files found. Those in code are unresolved, and the
/// others text. The files nearest to `near` get room first.
pub(super) async fn read(
    session: &Session,
    name: &str,
    near: &Path,
    Mentions { mut files, unreadable, .. }: Mentions,
) -> Result<Account, Fault> {
    let mut account = Account { name: name.to_owned(), unreadable, ..Account::default() };
    let near = near.to_owned();
    let work = move |session: &Session| {
        // The file may be ignored, or a dependency's.
        if !files.contains(&near) {
            files.push(near.clone());
        }
        let family = &session.site.family;
        files.sort_by_cached_key(|file| (!family.handles(file), distance(file, &near)));
        let mut bytes = 0;
        for files in files.chunks(FILES_AT_ONCE) {
            let has_room = bytes < MAX_BYTES && account.entries.len() < MAX_MENTIONS;
            let load = |file: &PathBuf| match has_room && family.handles(file) {
                true => session.parse(file).ok(),
                false => Source::read(file).ok().map(|source| Document::plain(file, source.text)),
            };
            for (file, document) in files.iter().zip(in_parallel(files, load)) {
                let is_source = family.handles(file) || family.embeds(file);
                match document {
                    Some(document) => {
                        bytes += document.source().len();
                        account.add(&document, is_source, has_room);
                    }
                    None => account.unreadable += usize::from(is_source),
                }
            }
        }
        account.sort();
        account
    };
    session.unblock(work).await
}

fn in_parallel<T: Send>(files: &[PathBuf], work: impl Fn(&PathBuf) -> T + Send + Sync) -> Vec<T> {
    // Waking the pool takes longer than one file that has been parsed before.
    if files.len() == 1 {
        files.iter().map(work).collect()
    } else {
        files.par_iter().map(work).collect()
    }
}

/// Whether the file of `origin` is short, and has few mentions of its name.
pub(super) fn is_small(origin: &Mention) -> bool {
    let document = &origin.document;
    document.source().len() <= SMALL_BYTES
        && document.mentions(origin.name()).nth(SMALL_MENTIONS).is_none()
}

impl Account {
    /// The mentions of a name that only the file of `origin` can use.
    pub(super) fn of_file(origin: &Mention) -> Self {
        let mut account = Self { name: origin.name().into(), is_local: true, ..Self::default() };
        account.add(&origin.document, true, true);
        account
    }

    pub(super) fn add(&mut self, document: &Arc<Document>, is_source: bool, has_room: bool) {
        let count = document.mentions(&self.name).count();
        match (has_room && self.entries.len() + count <= MAX_MENTIONS, is_source) {
            (true, _) => self.entries.extend(document.mentions(&self.name).map(|mention| {
                let is_code = is_source && mention.text_kind().is_none();
                let class =
                    if is_code { Class::Unresolved(Cause::Unasked) } else { Class::Text(None) };
                Entry { mention, class }
            })),
            (false, true) => self.overflow.push((document.file.clone(), count)),
            (false, false) => self.unlisted_text += count,
        }
    }
}

/// Where the name of `declared` is part of a word that its language's conventions make from it.
pub(super) async fn derived(session: &Session, declared: &Mention) -> Result<Vec<Mention>, Fault> {
    let pattern = declared.document.language.derived_names(declared);
    let Some(pattern) = pattern.and_then(|pattern| Regex::new(&pattern).ok()) else {
        return Ok(Vec::new());
    };
    let documents = session.documents(session.sources_matching(&pattern).await?.files).await?;
    let (name, declared) = (declared.name().to_owned(), declared.clone());
    let within = move |document: &Arc<Document>| {
        let starts = pattern.captures_iter(document.source()).filter_map(|found| {
            let part = found.iter().skip(1).flatten().find(|part| part.as_str() == name)?;
            Some(document.mention(&part.range()))
        });
        let starts = starts.filter(|it| it.document.language.can_see(&declared, it));
        starts.collect::<Vec<_>>()
    };
    session.unblock(move |_| documents.iter().flat_map(within).take(MAX_MENTIONS).collect()).await
}

/// How many folders lie between `near` and the last one that it shares with `file`.
pub(super) fn distance(file: &Path, near: &Path) -> usize {
    let shared = file.components().zip(near.components()).take_while(|(left, right)| left == right);
    near.components().count() - shared.count()
}
