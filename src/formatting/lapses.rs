//! Finds the files that were formatted before a change, and no longer are.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use bifrost_actors::{
    backend::{Source, Substitutes},
    journal::Bytes,
    lock,
    protocol::items,
    text::Text,
    watcher::{Generation, Watcher},
};
use futures_util::{StreamExt, stream};
use tokio::time::{Instant, timeout_at};

use super::{choose, filter::rewritten, server};
use crate::{
    Call, Error, Result,
    call::blocking,
    languages::formatters::Engine,
    render::{counted, some_of},
    session::{Question, site_of},
};

const FILES_AT_ONCE: usize = 4;

/// A client's latest notes, which hold until a file in their checkout changes.
#[derive(Default)]
pub struct LastNotes(Mutex<Option<(Generation, Substitutes, Vec<String>)>>);

/// The lines that name those files, given each one's old text. A file that the formatter cannot
/// judge is passed over: `format` says why.
pub async fn notes(
    call: &Call,
    checkout: &Path,
    old_texts: Substitutes,
    until: Instant,
) -> Vec<String> {
    let now = if old_texts.is_empty() { None } else { generation(call, checkout).await };
    let last = &call.client.last_lapses.0;
    if let Some((then, texts, notes)) = &*lock(last)
        && (Some(*then), texts) == (now, &old_texts)
    {
        return notes.clone();
    }
    let notes = find(call, old_texts.clone(), until).await;
    *lock(last) = now.filter(|_| Instant::now() < until).map(|now| (now, old_texts, notes.clone()));
    notes
}

/// The present moment of `checkout`, if it is known at once.
async fn generation(call: &Call, checkout: &Path) -> Option<Generation> {
    (!call.bifrost.one_off).then_some(())?;
    let watcher = call.supervisor().watcher(checkout).await.ok().filter(Watcher::is_set_up)?;
    let (now, _) = watcher.changes_since(watcher.generation()).await;
    (!watcher.is_blind()).then_some(now)
}

async fn find(call: &Call, old_texts: Substitutes, until: Instant) -> Vec<String> {
    let mut unjudged = old_texts.len();
    let asked = old_texts.into_iter().map(|(file, old)| lapse(call, file, old));
    let mut answers = stream::iter(Vec::from_iter(asked)).buffer_unordered(FILES_AT_ONCE);
    let mut lapsed = Vec::new();
    while let Ok(Some(answer)) = timeout_at(until, answers.next()).await {
        unjudged -= 1;
        lapsed.extend(answer.ok().flatten().map(|file| call.shown(&file)));
    }
    lapsed.sort();
    let lapsed = (!lapsed.is_empty()).then(|| {
        format!("no longer formatted: {}. refactor format mends that.", some_of(lapsed.into_iter()))
    });
    let late = (unjudged > 0).then(|| {
        format!("Time ran out before the formatting of {} was checked.", counted(unjudged, "file"))
    });
    lapsed.into_iter().chain(late).collect()
}

async fn lapse(call: &Call, file: PathBuf, old: Arc<Text>) -> Result<Option<PathBuf>> {
    let Some((formatter, folder)) = choose(&file, None).await? else { return Ok(None) };
    let (engine, folder, path) = (formatter.engine, &folder, &file);
    let has_lapsed = !is_formatted(call, engine, folder, path, None).await?
        && is_formatted(call, engine, folder, path, Some(old)).await?;
    Ok(has_lapsed.then_some(file))
}

/// Whether the formatter would leave `text`, or else the file on disk, as it is.
async fn is_formatted(
    call: &Call,
    engine: Engine,
    folder: &Path,
    file: &Path,
    text: Option<Arc<Text>>,
) -> Result<bool> {
    match engine {
        Engine::Program(filter) => {
            let path = file.to_owned();
            let read = move || text.map_or_else(|| Source::read(&path).map(|it| it.text), Ok);
            let text = blocking(read).await?.map_err(|error| Error::io(file, &error))?;
            let bytes = Bytes::from(text.as_str().as_bytes().to_vec());
            let new = Text::from_bytes(&rewritten(call, filter, folder, file, &bytes).await?);
            // Git may have changed the line endings on checkout.
            Ok(new.as_str().replace("\r\n", "\n") == text.as_str().replace("\r\n", "\n"))
        }
        Engine::Server => {
            let site = site_of(call, file).await?;
            let mut question = Question::about(call, &site, "format", file);
            question.access.substitutes.extend(text.map(|text| (file.to_owned(), text)));
            let edits = question.ask(|session| async move { server::edits(&session, file).await });
            Ok(items(&edits.await?).is_empty())
        }
        Engine::Unsupported => Ok(true),
    }
}
