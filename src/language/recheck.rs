//! A second opinion on the mentions that a server's answer leaves out: where does each lead?
//!
//! Servers lose uses behind `module.exports`, in a module that several crates share, in branches
//! that they take for dead, and wherever they know no type.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use bifrost_actors::backend::View;
use futures_util::future::try_join_all;
use lsp_types::Position;

use super::{
    Fault,
    call_syntax::{has_elements, is_called},
    commonjs,
    features::{DEFINITION, if_supported},
    literals,
    locations::{Location, Locations},
    mentions::shared_depth,
    target::Target,
    usages::{Found, Usages},
    words::{is_keyword_argument, is_script, occurrences, word_around},
};
use crate::paths;

/// How many mentions are looked up at once. If none of them is a use, the server is believed.
const SAMPLE: usize = 50;
pub(super) const MAX_LOOKUPS: usize = 2000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Uses,
    Calls,
}

/// The mentions beyond `found` that lead to the declaration of one of `targets`, which share a
/// name. Those that lead nowhere are noted in `found`.
pub async fn missed(
    Usages { site, view, .. }: Usages<'_>,
    targets: &[&Target],
    (found, unexamined): &mut Found,
    wanted: Wanted,
) -> Result<Vec<Location>, Fault> {
    let (target, mut missed) = (targets[0], Vec::new());
    let language = view.language_of(&target.file);
    let is_rechecked = matches!(language, "c" | "cpp" | "python" | "rust") || is_script(language);
    if !is_rechecked || unexamined.is_local || !DEFINITION.is_offered(view) {
        return Ok(missed);
    }
    let mut answered = HashMap::<&Path, HashSet<Position>>::new();
    for place in &found.found {
        answered.entry(&place.file).or_default().insert(place.position);
    }
    let mut files = std::mem::take(&mut unexamined.candidates);
    let noted: HashSet<_> = unexamined.files().collect();
    files.retain(|file| site.family.handles(file) && !noted.contains(file));
    files.sort_by_cached_key(|file| std::cmp::Reverse(shared_depth(file, &target.file)));
    let is_function = target.text.as_str()[..target.word().start].ends_with("def ");
    let mut mentions = files
        .into_iter()
        .flat_map(|file| unanswered(view, &file, &target.name, answered.get(&*file), wanted))
        .filter(|mention| {
            wanted == Wanted::Uses || targets.iter().all(|target| !target.is_at(mention))
        })
        .filter(|mention| !(is_function && is_keyword(view, mention)))
        .peekable();
    if mentions.peek().is_none() {
        return Ok(missed);
    }

    let declared = declarations(view, targets, found).await?;
    let mut opened = HashSet::new();
    for _ in 0..MAX_LOOKUPS / SAMPLE {
        let mut sample: Vec<_> = mentions.by_ref().take(SAMPLE).collect();
        sample.retain(|mention| {
            let has_room = opened.len() < view.open_budget() || view.keep_open(&mention.file);
            opened.insert(mention.file.clone());
            if !has_room && !missed.is_empty() {
                unexamined.over_limit.push(mention.file.clone());
            }
            has_room && view.open(&mention.file).is_ok()
        });
        let asked: Vec<_> = sample.iter().map(|mention| mention.ask(view, DEFINITION)).collect();
        let Some(answers) = if_supported(try_join_all(asked).await)? else { break };
        for (mention, answer) in sample.into_iter().zip(answers) {
            let place = mention.location(view);
            let is_use =
                answer.found.iter().any(|place| declared.iter().any(|own| is_same(own, place)));
            if wanted == Wanted::Calls && answer.found.contains(&place) {
                // A declaration looks like a call.
            } else if is_use && !may_be_guessed(view, &mention) {
                missed.push(place);
            } else if is_use || leads_nowhere(view, &mention, &answer) && !is_prose(view, &mention)
            {
                unexamined.unresolved.push((mention.file.clone(), mention.point().line));
            }
        }
        if missed.is_empty() || mentions.peek().is_none() {
            break;
        }
    }
    unexamined.is_sampled |= mentions.peek().is_some();
    if !missed.is_empty() {
        unexamined.over_limit.extend(mentions.map(|mention| mention.file));
        unexamined.over_limit.dedup();
    }
    Ok(missed)
}

/// A file that is also imported through a symbolic link is two modules to a server.
fn is_same(left: &Location, right: &Location) -> bool {
    let real = |place: &Location| paths::canonical_once_created(&place.file);
    left.position == right.position && (left.file == right.file || real(left) == real(right))
}

/// clangd goes by the name alone in code that it has not parsed, and pyrefly takes a keyword
/// argument for a dataclass's field whatever its `__init__` is.
fn may_be_guessed(view: &View, mention: &Target) -> bool {
    matches!(view.language_of(&mention.file), "c" | "cpp") || is_keyword(view, mention)
}

fn leads_nowhere(view: &View, mention: &Target, answer: &Locations) -> bool {
    // For a keyword argument that it cannot place, pyrefly gives the callee.
    let is_callee = |place: &Location| {
        Target::of(view, &place.file, place.position)
            .is_some_and(|found| ![&*mention.name, "self"].contains(&&*found.name))
    };
    answer.skipped == 0
        && answer.found.iter().all(|place| is_keyword(view, mention) && is_callee(place))
}

fn is_keyword(view: &View, mention: &Target) -> bool {
    view.language_of(&mention.file) == "python"
        && is_keyword_argument(mention.text.as_str(), mention.offset)
}

/// Whether `mention` is among the words of a JSX element's text.
fn is_prose(view: &View, mention: &Target) -> bool {
    const KEYWORDS: &str = "as await case default delete else export extends in instanceof new of \
                            return satisfies throw typeof void yield";
    let (text, word) = (mention.text.as_str(), mention.word());
    let (before, after) = (&text[..word.start], &text[word.end..]);
    let neighbours = [
        before.strip_suffix(' ').map(|lead| &lead[word_around(lead, lead.len())]),
        after.strip_prefix(' ').map(|rest| &rest[word_around(rest, 0)]),
    ];
    let is_plain =
        |word: &str| !word.is_empty() && KEYWORDS.split(' ').all(|keyword| keyword != word);
    has_elements(view.language_of(&mention.file))
        && (neighbours.into_iter().flatten().any(is_plain) || after.trim_start().starts_with("</"))
}

/// The mentions of `name` in the code of `file`, other than those `answered`.
fn unanswered(
    view: &View,
    file: &Path,
    name: &str,
    answered: Option<&HashSet<Position>>,
    wanted: Wanted,
) -> Vec<Target> {
    let Ok(source) = view.source(file) else { return Vec::new() };
    let (text, language) = (source.text.as_str(), view.language_of(file));
    if occurrences(text, name).nth(answered.map_or(0, HashSet::len)).is_none() {
        return Vec::new();
    }
    // An answer may point at the start of an expression. It then stands for the next mention.
    let answered: HashSet<_> = (answered.into_iter().flatten())
        .map(|position| source.text.offset_of_position(*position, view.units()))
        .filter_map(|from| match wanted {
            Wanted::Uses => Some(from),
            Wanted::Calls => Some(from + occurrences(&text[from..], name).next()?),
        })
        .collect();
    literals::outside(text, name, language)
        .into_iter()
        .filter(|at| !answered.contains(at))
        .filter(|at| wanted == Wanted::Uses || is_called(text, *at, language))
        .take(MAX_LOOKUPS + 1)
        .map(|at| Target::at(file, source.text.clone(), at))
        .collect()
}

/// Where `targets` are declared.
async fn declarations(
    view: &View,
    targets: &[&Target],
    found: &Locations,
) -> Result<Vec<Location>, Fault> {
    let mut declared = Vec::new();
    for target in targets {
        let own = target.location(view);
        let mut places =
            if_supported(target.ask(view, DEFINITION).await)?.unwrap_or_default().found;
        // A definition can lead on to another symbol: from a shorthand's variable to its field, or
        // from a member of an `impl` to the trait's. The answer has only the one that was meant.
        let is_answered = |place: &Location| found.found.contains(place);
        let lead = &target.text.as_str()[..target.word().start];
        let is_item = ["fn ", "const ", "type "].iter().any(|keyword| lead.ends_with(keyword));
        if places.iter().any(is_answered) || is_item && view.language_of(&target.file) == "rust" {
            places.retain(is_answered);
        }
        declared.extend(places.into_iter().chain([own]));
    }
    let scripts = declared.iter().filter(|place| view.language_of(&place.file) == "javascript");
    let exports = scripts
        .filter_map(|place| Target::of(view, &place.file, place.position))
        .flat_map(|declared| commonjs::exports_of(&declared));
    let exports: Vec<_> = exports.map(|export| export.location(view)).collect();
    Ok([declared, exports].concat())
}
