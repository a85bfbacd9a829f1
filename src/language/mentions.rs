//! Makes an answer about a name complete.
//!
//! Servers skip files outside the project that they loaded, and say nothing. So the repository is
//! searched for the name, and the files that the server may not know are opened.

use std::{
    collections::HashSet,
    ffi::OsStr,
    path::{Path, PathBuf},
    sync::Arc,
};

use bifrost_actors::{backend::View, text::Text};

use super::{
    Fault, blindspots,
    locality::{is_local, is_private_from},
    locations::Locations,
    target::Target,
    unexamined::Unexamined,
    usages::Usages,
    words::in_code,
};
use crate::{Call, search, servers::Site};

/// How many files beyond a server's reach are read to see whether their mentions are code.
const MAX_READ_FILES: usize = 100;

/// The files in the site's repository that hold one of `words`: those of its family, and those
/// that embed its language.
pub async fn files_with(
    call: &Call,
    site: &Site,
    words: &[String],
) -> Result<search::Mentions, Fault> {
    if words.iter().all(String::is_empty) || crate::paths::is_too_broad(&site.tree) {
        return Ok(search::Mentions { files: Vec::new(), unreadable: 0 });
    }
    Ok(search::files_mentioning(call, &site.tree, words, &site.family.searched_extensions())
        .await?)
}

/// The root's own sources that hold one of `phrases`.
pub async fn texts_with(
    Usages { call, site, view }: Usages<'_>,
    phrases: &[String],
) -> Result<Vec<(PathBuf, Arc<Text>)>, Fault> {
    let mut files = files_with(call, site, phrases).await?.files;
    files.retain(|file| file.starts_with(&site.root) && site.family.handles(file));
    let with_text = |file: PathBuf| view.source(&file).ok().map(|source| (file, source.text));
    Ok(files.into_iter().filter_map(with_text).collect())
}

/// Asks, brings in the files that the answer may have skipped, and asks again if there were any.
pub(super) async fn complete<Asked: Future<Output = Result<Locations, Fault>>>(
    Usages { call, site, view }: Usages<'_>,
    target: &Target,
    ask: impl Fn() -> Asked,
) -> Result<(Locations, Unexamined), Fault> {
    let mut mentions = files_with(call, site, std::slice::from_ref(&target.name)).await?;
    mentions.files.retain(|file| !is_private_from(view, target, file));
    // Only a file that was open before the question is certain to be in the answer.
    let open: Vec<_> = mentions.files.iter().filter(|file| view.keep_open(file)).cloned().collect();
    view.absorb(&open).await?;
    let mut locations = ask().await?;

    let mut left_out = mentions.files.clone();
    let mut unexamined = Unexamined {
        unreadable: mentions.unreadable,
        candidates: mentions.files,
        ..Unexamined::default()
    };
    left_out.retain(|file| *file != target.file);
    drop_answered(&mut left_out, &locations);
    if left_out.is_empty() {
        return Ok((locations, unexamined));
    }
    if is_local(view, target, &locations).await? {
        let candidates = vec![target.file.clone()];
        return Ok((locations, Unexamined { is_local: true, candidates, ..Unexamined::default() }));
    }

    let (own, embedding): (Vec<_>, Vec<_>) =
        left_out.into_iter().partition(|file| site.family.handles(file));
    let reach = view.reach(&target.file, own).await?;
    let mut beyond = [reach.beyond, embedding].concat();
    if beyond.len() <= MAX_READ_FILES {
        beyond.retain(|file| !is_only_in_comments(view, file, &target.name));
    }
    let open: HashSet<PathBuf> = open.into_iter().collect();
    let (silent, mut closed): (Vec<_>, Vec<_>) =
        reach.if_opened.into_iter().partition(|file| open.contains(file));
    closed.sort_by_cached_key(|file| std::cmp::Reverse(shared_depth(file, &target.file)));
    let over_limit =
        closed.split_off(view.open_budget().saturating_sub(silent.len()).min(closed.len()));
    let (opened, unreadable): (Vec<_>, Vec<_>) =
        closed.into_iter().partition(|file| view.open(file).is_ok());
    unexamined = Unexamined {
        over_limit,
        beyond,
        silent,
        unreadable: unexamined.unreadable + unreadable.len(),
        ..unexamined
    };
    if !opened.is_empty() {
        view.absorb(&opened).await?;
        locations = ask().await?;
        unexamined.silent.extend(opened);
        drop_answered(&mut unexamined.silent, &locations);
        drop_answered(&mut unexamined.over_limit, &locations);
    }
    unexamined.through_build = blindspots::through_built_declarations(
        view,
        &unexamined.silent,
        std::slice::from_ref(&target.name),
    )
    .await?;
    Ok((locations, unexamined))
}

fn is_only_in_comments(view: &View, file: &Path, name: &str) -> bool {
    let language = view.backend().launch().language_of(file);
    let (Some(language), Ok(source)) = (language, view.source(file)) else { return false };
    in_code(source.text.as_str(), name, language).next().is_none()
}

fn drop_answered(files: &mut Vec<PathBuf>, locations: &Locations) {
    let answered: HashSet<&OsStr> = locations.files().map(Path::as_os_str).collect();
    files.retain(|file| !answered.contains(file.as_os_str()));
}

pub(super) fn shared_depth(left: &Path, right: &Path) -> usize {
    left.components().zip(right.components()).take_while(|(left, right)| left == right).count()
}
