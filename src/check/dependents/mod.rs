//! Finds the files that a change can break: those that name its module or what it touches.

mod configured;
mod gates;
mod importers;
mod signatures;
mod statements;
mod touched;
mod unseen;
mod users;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use bifrost_actors::{backend::View, text::Text};
use touched::Touched;
use unseen::Unseen;

use super::{CheckMode, Terms};
use crate::{
    Call,
    edit::Change,
    language::{
        Fault, blindspots,
        features::{REFERENCES, if_supported},
        mentions,
        modules::{is_compiled_alone, is_part_of_folder},
        symbols::{self, Symbol},
        words::in_code,
    },
    servers::Site,
};

/// How many dependents `auto` checks. `full` checks as many as can be open.
const AUTO_LIMIT: usize = 40;
/// A build covers them all. A few are checked beside it, for an early word if it is slow.
const LIMIT_BESIDE_BUILD: usize = 8;
/// For how many files the declarations are looked up, in each stage.
const MAX_OUTLINES: usize = 32;
const MAX_NAMES: usize = 200;
/// For how many declarations the server is asked which of too many candidates really use them.
const MAX_REFERENCE_QUERIES: usize = 8;
/// How many of the files that one search finds are read.
const MAX_READ_FILES: usize = 500;
/// Through how many re-exports or types a change is followed.
const MAX_STEPS: usize = 5;

/// The signs that a file depends on a change, as bits of its score. The surest is the highest.
const NAMES_IT: u32 = 1;
const IMPORTS_IT: u32 = 2;
const REFERS_TO_IT: u32 = 4;

pub struct Dependents {
    /// The likeliest come first.
    pub files: Vec<PathBuf>,
    pub past_limit: Vec<PathBuf>,
    /// Neither the server nor a build looks at these.
    pub beyond: Vec<PathBuf>,
    pub unseen: Option<Unseen>,
    /// How many paths could not be searched for dependents.
    pub unreadable: usize,
}

/// Where dependents are looked for.
struct Search<'a> {
    call: &'a Call,
    site: &'a Site,
    view: &'a View,
    unreadable: AtomicUsize,
}

impl Search<'_> {
    async fn files_with(&self, words: &[String]) -> Result<Vec<PathBuf>, Fault> {
        let found = mentions::files_with(self.call, self.site, words).await?;
        self.unreadable.fetch_max(found.unreadable, Ordering::Relaxed);
        Ok(found.files)
    }

    /// `None` if `file` cannot be read.
    async fn outline(&self, file: &Path) -> Result<Option<(Arc<Text>, Vec<Symbol>)>, Fault> {
        let Ok(text) = self.view.open(file) else { return Ok(None) };
        Ok(Some((text, if_supported(symbols::of(self.view, file).await)?.unwrap_or_default())))
    }
}

struct Candidates {
    /// How likely each file is to depend on the change.
    scores: BTreeMap<PathBuf, u32>,
    /// Those that may be affected without naming what changed.
    indirect: BTreeSet<PathBuf>,
}

pub(super) async fn find(
    call: &Call,
    site: &Site,
    view: &View,
    changes: &[Change],
    Terms { mode, dry_run, keeps_meaning }: Terms,
) -> Result<Dependents, Fault> {
    let search = &Search { call, site, view, unreadable: AtomicUsize::new(0) };
    let causes: Vec<_> =
        changes.iter().filter(|change| !(keeps_meaning && stays(change))).collect();
    let (mut touched, mut private) = (Touched::default(), Touched::default());
    for (count, change) in causes.iter().enumerate() {
        let file = &change.file.path;
        // What a C++ source declares reaches other files only as the argument of a template.
        let touched = match is_compiled_alone(file) {
            true if view.language_of(file) == "cpp" => &mut private,
            true => continue,
            false => &mut touched,
        };
        touched.read(change);
        // A plain move breaks only importers, unless a file's neighbours use it without an import.
        let is_outlined = change.file.old.is_some() && (!keeps_meaning || is_part_of_folder(file));
        if is_outlined && count < MAX_OUTLINES {
            touched.outline(search, change).await?;
        }
    }
    let Candidates { mut scores, indirect } = candidates(search, &causes, &mut touched).await?;
    for change in changes {
        scores.remove(&change.file.path);
    }

    let room = view.open_budget().saturating_sub(changes.len());
    let is_built = view.builds_project() && !dry_run;
    let limit = match mode {
        _ if is_built => room.min(LIMIT_BESIDE_BUILD),
        CheckMode::Auto => room.min(AUTO_LIMIT),
        _ => room,
    };
    // The real users go first, as time may run out before the limit is reached.
    if !is_built && scores.len() > limit.min(AUTO_LIMIT) {
        for declaration in touched.declarations.iter().take(MAX_REFERENCE_QUERIES) {
            let Some(references) = if_supported(declaration.ask(view, REFERENCES).await)? else {
                break;
            };
            for file in references.files() {
                scores.entry(file.to_owned()).and_modify(|score| *score |= REFERS_TO_IT);
            }
        }
    }

    // In Go and Rust a signature says all that a caller may rely on.
    let is_safe = |file: &PathBuf| {
        let language = view.language_of(file);
        let names_none = |text: &str| {
            touched.outward.iter().all(|name| in_code(text, name, language).next().is_none())
        };
        ["go", "rust"].contains(&language)
            && causes.len() <= MAX_OUTLINES
            && !indirect.contains(file)
            && (touched.outward.is_empty()
                || view.source(file).is_ok_and(|source| names_none(source.text.as_str())))
    };
    let (own, mut beyond): (Vec<_>, Vec<_>) =
        scores.keys().cloned().partition(|file| site.family.handles(file));
    // A build does not say which of the root's files it leaves out. gopls can check some files of
    // other builds and refuses the rest, so it is given only those that may break.
    let is_doubtful = |file: &PathBuf| {
        is_built || !file.starts_with(&site.root) || is_part_of_folder(file) && is_safe(file)
    };
    let doubtful: Vec<_> = own.into_iter().filter(is_doubtful).collect();
    match changes.iter().find(|change| change.file.old.is_some()) {
        Some(origin) if !doubtful.is_empty() => {
            let reach = view.reach(&origin.file.path, doubtful).await?;
            let loadable = &reach.if_opened[..reach.if_opened.len().min(limit)];
            let names: Vec<_> = touched.names.iter().take(MAX_NAMES).cloned().collect();
            beyond.extend(blindspots::through_built_declarations(view, loadable, &names).await?);
            beyond.extend(reach.beyond);
        }
        _ => beyond.extend(doubtful.into_iter().filter(|file| !file.starts_with(&site.root))),
    }
    beyond.iter().for_each(|file| _ = scores.remove(file));
    beyond.retain(|file| !is_safe(file));

    let mut ranked: Vec<_> = scores.into_iter().collect();
    ranked.sort_by_key(|(_, score)| std::cmp::Reverse(*score));
    let mut files: Vec<_> = ranked.into_iter().map(|(file, _)| file).collect();
    let past_limit = files.split_off(files.len().min(limit));
    touched.outward.append(&mut private.outward);
    let unseen = unseen::find(search, &causes, &touched.outward, &beyond).await?;
    let unreadable = search.unreadable.load(Ordering::Relaxed);
    Ok(Dependents { files, past_limit, beyond, unseen, unreadable })
}

fn stays(change: &Change) -> bool {
    change.file.destination.is_none() && change.file.old.is_some() && change.file.new.is_some()
}

/// The files that import a changed module or use what is `touched`, which gains its aliases.
async fn candidates(
    search: &Search<'_>,
    causes: &[&Change],
    touched: &mut Touched,
) -> Result<Candidates, Fault> {
    let paths = |staying: bool| -> Vec<_> {
        let changes = causes.iter().filter(|change| stays(change) == staying);
        changes.flat_map(|change| [&change.file.path, change.final_path()]).cloned().collect()
    };
    let stranded = importers::by_any_name(search, &paths(false)).await?;
    let importing = importers::by_path(search, &paths(true)).await?;
    let users = users::of(search, &touched.names, &touched.defaults).await?;
    let mut indirect = importers::through_barrels(search, &touched.narrowed).await?;
    indirect.extend(signatures::users(search, &touched.shapes).await?);

    let mut scores: BTreeMap<_, _> = indirect.iter().map(|file| (file.clone(), 0)).collect();
    scores.extend(importing.keys().chain(stranded.keys()).map(|file| (file.clone(), IMPORTS_IT)));
    users.files.into_iter().for_each(|file| *scores.entry(file).or_default() |= NAMES_IT);
    // A Go package outlives one of its files.
    indirect.extend(stranded.into_keys().filter(|file| !is_part_of_folder(file)));
    if !touched.outward.is_empty() {
        touched.outward.extend(users.aliases.iter().cloned());
    }
    touched.names.extend(users.aliases);
    Ok(Candidates { scores, indirect })
}
