//! The state that a client found a checkout in, and how the working tree differs from such a state.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use bifrost_actors::{
    backend::Source,
    client::ClientId,
    journal::Bytes,
    lock,
    memory::{Ledger, Origin, Texts},
    text::Text,
    watcher::holds_dependencies,
};
use tokio::sync::OnceCell;

use super::{
    git::Git,
    job::Job,
    sources::{self, is_code},
};
use crate::{
    Call, Error, Result,
    call::blocking,
    edit::{Subject, checkout::checkout_of},
    paths,
    servers::Family,
    session::folder::{clutter, files_in},
    workspace::checkouts,
};

/// Outside git, a larger folder has no snapshot.
const MAX_SNAPSHOT_ENTRIES: usize = 10_000;
const MAX_SNAPSHOT_BYTES: u64 = 32 << 20;
/// Among how many deleted files, and as many created ones, moves are looked for.
const MAX_MOVES: usize = 200;
/// For how many changed data files the importers are looked for.
const MAX_DATA_FILES: usize = 32;
/// How many of a request's paths say which checkouts it uses.
const MAX_PATHS: usize = 8;

/// The checkouts that a request is about, unless it is a command's, which names its baseline. This
/// blocks.
pub fn checkouts_of(call: &Call, subject: &Subject) -> BTreeSet<PathBuf> {
    if call.bifrost.one_off || call.client.id == ClientId::COMMANDS {
        return BTreeSet::new();
    }
    let mut given = Vec::from_iter(subject.paths.iter().take(MAX_PATHS).cloned());
    given.extend(given.is_empty().then(PathBuf::new));
    let path = |given| paths::canonical_once_created(&call.absolute(given));
    let checkouts = given.iter().map(|given| checkout_of(call, &path(given)));
    // A stray file that is only read is no reason to take a snapshot of its folder.
    let is_used = |it: &PathBuf| subject.changes || *it == call.dir || it.join(".git").exists();
    checkouts.filter(is_used).collect()
}

/// Notes the state of those of `checkouts` that the client is new to.
pub async fn note_use(call: &Call, checkouts: BTreeSet<PathBuf>) {
    for checkout in checkouts {
        _ = of(call, &checkout).await;
    }
}

/// The state of `checkout` when the client first used it, which may be now, and whether that is a
/// snapshot of this very moment.
pub async fn of(call: &Call, checkout: &Path) -> Result<(Origin, bool)> {
    // The client's own note outlives a host, which the memory does not.
    let noted = lock(&call.client.origins).get(checkout).cloned();
    if let Some(Some(commit)) = noted {
        return Ok((Origin::Commit(commit), false));
    }
    let (origin, is_new) = remembered(call, checkout, noted.is_some()).await?;
    match &origin {
        Origin::Commit(commit) => call.client.note_origin(checkout, Some(commit.clone())),
        Origin::Snapshot(_) => call.client.note_origin(checkout, None),
        Origin::Unknown(_) => {}
    }
    let is_new_snapshot = is_new && matches!(origin, Origin::Snapshot(_));
    Ok((origin, is_new_snapshot))
}

/// What `file` held in `origin`. This blocks.
pub fn content(origin: &Origin, checkout: &Path, file: &Path) -> Option<Bytes> {
    let content = match origin {
        Origin::Commit(commit) => {
            let name = format!("{commit}:{}", paths::shown(checkout, file));
            Git(checkout).contents(&[&name]).ok()?.pop()?
        }
        Origin::Snapshot(texts) => texts.get(file)?.as_str().into(),
        Origin::Unknown(_) => return None,
    };
    Some(content.into())
}

/// Also says whether it had to be found.
async fn remembered(call: &Call, checkout: &Path, had_snapshot: bool) -> Result<(Origin, bool)> {
    let memory = call.supervisor().memory().await?;
    let (client, own) = (call.client.id, checkout.to_owned());
    if let Some(origin) = memory.ask(move |all| all.of(client, &own).origin.clone()).await? {
        return Ok((origin, false));
    }
    if had_snapshot {
        let reason = "Its snapshot was lost with the process that held it. Pass `since`, or use \
                      `lsp` diagnostics on the folder.";
        return Ok((Origin::Unknown(reason.into()), false));
    }
    let origin = present(call, checkout).await.unwrap_or_else(|it| Origin::Unknown(it.to_string()));
    let own = checkout.to_owned();
    let kept = memory.ask(move |all| all.of(client, &own).origin.get_or_insert(origin).clone());
    Ok((kept.await?, true))
}

async fn present(call: &Call, checkout: &Path) -> Result<Origin> {
    if !paths::can_be_a_project(checkout) {
        return Err(Error::Failed(format!("{} is not a project.", checkout.display())));
    }
    let top = checkout.to_owned();
    let head = blocking(move || top.join(".git").exists().then(|| Git(&top).commit("HEAD")));
    if let Some(Ok(Some(commit))) = head.await? {
        return Ok(Origin::Commit(commit));
    }
    let too_large = || {
        Error::Failed(format!(
            "It has no commit, and is over the limit of {MAX_SNAPSHOT_ENTRIES} files or {} MB of \
             source for a snapshot. Commit it to git.",
            MAX_SNAPSHOT_BYTES >> 20
        ))
    };
    let (top, families) = (checkout.to_owned(), call.bifrost.families()?.all().to_vec());
    blocking(move || {
        let files = snapshot_files(&top).ok_or_else(too_large)?;
        let kept = BTreeSet::from_iter(families.iter().flat_map(|it| select(it, files.iter()).0));
        let sizes = kept.iter().filter_map(|file| Some(file.metadata().ok()?.len()));
        if sizes.sum::<u64>() > MAX_SNAPSHOT_BYTES {
            return Err(too_large());
        }
        let read = |file: PathBuf| Source::read(&file).ok().map(|source| (file, source.text));
        Ok(Origin::Snapshot(Arc::new(kept.into_iter().filter_map(read).collect())))
    })
    .await?
}

/// The files that are neither ignored, installed nor clutter, unless there are too many.
fn snapshot_files(checkout: &Path) -> Option<Vec<PathBuf>> {
    let mut walk = ignore::WalkBuilder::new(checkout);
    walk.require_git(false).hidden(false).filter_entry(|entry| {
        let holds = |name: &str| entry.path().join(name).exists();
        let is_installed = entry.file_type().is_some_and(|kind| kind.is_dir())
            && (holds("CACHEDIR.TAG") || holds_dependencies(entry.path(), holds));
        let name = entry.file_name().as_encoded_bytes();
        !is_installed && !clutter().any(|glob| fast_glob::glob_match(glob, name))
    });
    let entries = Vec::from_iter(walk.build().flatten().take(MAX_SNAPSHOT_ENTRIES + 1));
    let files = entries.iter().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    (entries.len() <= MAX_SNAPSHOT_ENTRIES).then(|| files.map(|it| it.path().to_owned()).collect())
}

/// Those of `files` that the family's checks depend on, and the settings among them. This blocks.
fn select<'a>(
    family: &Family,
    files: impl Iterator<Item = &'a PathBuf> + Clone,
) -> (BTreeSet<PathBuf>, BTreeSet<PathBuf>) {
    let own = Vec::from_iter(files.clone().filter(|file| family.is_project_file(file)).cloned());
    let mut settings = family.configuration_over(&own);
    settings.extend(own);
    let chosen = files.filter(|file| is_code(family, file) || settings.contains(*file));
    (chosen.cloned().collect(), settings)
}

/// One look at a checkout, which the ledgers of all families share.
#[derive(Default)]
pub struct Comparison(OnceCell<Arc<Listing>>);

struct Listing {
    /// The files of the origin, with their ids in git.
    old: BTreeMap<PathBuf, String>,
    present: Vec<PathBuf>,
}

/// How the files of one family differ from the origin.
pub struct Differences {
    /// The origin's text of each file that differs.
    old: Texts,
    /// The files that were compared.
    compared: BTreeSet<PathBuf>,
    /// Where each moved file was.
    moves: Vec<(PathBuf, PathBuf)>,
    settings: BTreeSet<PathBuf>,
    deleted_assets: Vec<PathBuf>,
}

impl Comparison {
    /// Compares the files in `only`, or all.
    pub async fn differences(
        &self,
        job: &Job,
        origin: &Origin,
        only: Option<Vec<PathBuf>>,
    ) -> Result<Differences> {
        let listing = self.0.get_or_try_init(|| Listing::of(job, origin)).await?.clone();
        let (own_job, origin) = (job.clone(), origin.clone());
        let compare = move || {
            let (job, all) = (own_job, listing.old.keys().chain(&listing.present));
            let (mut compared, settings) = select(&job.family, all.clone());
            let may_embed = job.family.asset_sign().is_some() && !compared.is_empty();
            let mut deleted_assets = if may_embed { listing.deleted() } else { Vec::new() };
            deleted_assets.retain(|file| !is_code(&job.family, file));
            // A snapshot does not keep these.
            if matches!(origin, Origin::Commit(_)) && !compared.is_empty() {
                compared.extend(all.filter(|it| sources::may_be_input(&job.family, it)).cloned());
            }
            if let Some(only) = only.map(BTreeSet::from_iter) {
                compared.retain(|file| only.contains(file));
            }
            let (known, others): (Vec<_>, Vec<_>) =
                compared.iter().partition(|file| listing.old.contains_key(*file));
            let mut old = listing.old_texts(&job.checkout, &origin, known)?;
            // A nested clone is a checkout of its own.
            let is_own = |file: &&PathBuf| {
                let own = checkouts::project_repository(file);
                let mut tops = std::iter::successors(own, |inner| checkouts::superproject(inner));
                own.is_none() || tops.any(|top| top == job.checkout)
            };
            old.extend(others.into_iter().filter(is_own).map(|file| (file.clone(), None)));
            Ok::<_, Error>(Differences {
                moves: moves(&old),
                old,
                compared,
                settings,
                deleted_assets,
            })
        };
        let mut found = blocking(compare).await??;
        let data = found.old.keys().filter(|file| {
            job.family.importers_of(file).is_some() && !found.settings.contains(*file)
        });
        let data = Vec::from_iter(data.cloned());
        // Each takes a search, so with more of them all count.
        for file in data.iter().filter(|_| data.len() <= MAX_DATA_FILES) {
            if !sources::is_input(&job.call, &job.family, &job.checkout, file).await? {
                found.old.remove(file);
            }
        }
        Ok(found)
    }
}

impl Listing {
    async fn of(job: &Job, origin: &Origin) -> Result<Arc<Self>> {
        let (top, origin) = (job.checkout.clone(), origin.clone());
        let partial =
            || Error::Failed(format!("{} cannot be listed in full.", job.checkout.display()));
        let (old, present) = match origin {
            Origin::Commit(id) => {
                let call = job.call.clone().with_timeout(std::time::Duration::from_secs(60));
                let old = blocking(move || Git(&top).files(&id));
                let (old, (present, is_partial)) =
                    tokio::try_join!(old, files_in(&call, &job.checkout))?;
                (old?, (!is_partial).then_some(present))
            }
            Origin::Snapshot(texts) => {
                let old = texts.keys().map(|file| (file.clone(), String::new())).collect();
                (old, blocking(move || snapshot_files(&top)).await?)
            }
            Origin::Unknown(reason) => return Err(Error::Failed(reason)),
        };
        Ok(Arc::new(Self { old, present: present.ok_or_else(partial)? }))
    }

    /// This blocks.
    fn deleted(&self) -> Vec<PathBuf> {
        let present = HashSet::<_>::from_iter(&self.present);
        self.old.keys().filter(|file| !present.contains(file) && !file.exists()).cloned().collect()
    }

    /// The origin's text of those of its `files` that differ. This blocks.
    fn old_texts(&self, checkout: &Path, origin: &Origin, files: Vec<&PathBuf>) -> Result<Texts> {
        let texts: Vec<(&PathBuf, Arc<Text>)> = match origin {
            _ if files.is_empty() => Vec::new(),
            Origin::Snapshot(texts) => {
                files.into_iter().map(|it| (it, texts[it].clone())).collect()
            }
            _ => {
                let git = Git(checkout);
                let (present, mut changed): (Vec<_>, Vec<_>) =
                    files.into_iter().partition(|it| it.is_file());
                let ids = present.iter().zip(git.ids(&present)?);
                changed.extend(
                    ids.filter(|(file, id)| self.old[**file] != *id).map(|(file, _)| *file),
                );
                let repository =
                    |file: &PathBuf| checkouts::repository(file).unwrap_or(checkout).to_owned();
                changed.sort_by_cached_key(|file| repository(file));
                let mut contents = Vec::new();
                for files in changed.chunk_by(|left, right| repository(left) == repository(right)) {
                    let ids = Vec::from_iter(files.iter().map(|file| self.old[*file].as_str()));
                    contents.extend(Git(&repository(files[0])).contents(&ids)?);
                }
                let texts = contents.iter().map(|bytes| Arc::new(Text::from_bytes(bytes)));
                changed.into_iter().zip(texts).collect()
            }
        };
        // Git may have changed the line endings on checkout.
        let differs = |(file, old): &(&PathBuf, Arc<Text>)| {
            !Source::read(file).is_ok_and(|now| now.text.as_str().lines().eq(old.as_str().lines()))
        };
        Ok(texts.into_iter().filter(differs).map(|(file, old)| (file.clone(), Some(old))).collect())
    }
}

impl Differences {
    /// `changed` has the files that changed on disk since the last look, if those are known.
    pub fn enter_in(mut self, ledger: &mut Ledger, changed: Option<Vec<PathBuf>>) {
        // Ignored files and installed packages are the same in both states.
        let is_compared =
            |file: &PathBuf| self.compared.contains(file) || ledger.before.contains_key(file);
        if !changed.as_ref().is_some_and(|files| files.iter().all(is_compared)) {
            ledger.distrust_baseline();
        }
        for file in changed.unwrap_or_else(|| ledger.before.keys().cloned().collect()) {
            self.old.extend(ledger.before.get(&file).map(|old| (file.clone(), old.clone())));
        }
        self.old.into_iter().for_each(|(file, old)| ledger.change(file, old, false));
        ledger.moves.extend(self.moves);
        ledger.settings = self.settings;
        ledger.deleted_assets = self.deleted_assets;
    }
}

/// Pairs each created file with a deleted one that had most of its lines. This blocks.
fn moves(old: &Texts) -> Vec<(PathBuf, PathBuf)> {
    fn lines(text: &Text) -> HashSet<&str> {
        text.as_str().lines().map(str::trim).filter(|line| !line.is_empty()).collect()
    }
    let deleted = old.iter().filter(|(file, _)| !file.exists());
    let deleted = deleted.filter_map(|(file, text)| Some((file, lines(text.as_ref()?))));
    let mut deleted = Vec::from_iter(deleted.take(MAX_MOVES));
    let created = old.iter().filter(|(_, text)| text.is_none()).take(MAX_MOVES);
    let pair = |(file, _): (&PathBuf, _)| {
        deleted.first()?;
        let text = Source::read(file).ok()?.text;
        let own = lines(&text);
        let shared =
            deleted.iter().map(|(_, other)| own.iter().filter(|it| other.contains(**it)).count());
        let (index, shared) = shared.enumerate().max_by_key(|(_, shared)| *shared)?;
        let is_alike = shared > 0 && shared * 2 >= own.len().max(deleted[index].1.len());
        is_alike.then(|| (file.clone(), deleted.swap_remove(index).0.clone()))
    };
    created.filter_map(pair).collect()
}
