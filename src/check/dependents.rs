//! Finds the files that a change can break: those that name its module or what it touches.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use bifrost_actors::{
    backend::View,
    text::{Point, Text},
};

use super::{CheckMode, Terms};
use crate::{
    Call,
    edit::Change,
    language::{
        Fault, blindspots,
        features::{REFERENCES, if_supported},
        mentions,
        modules::{is_compiled_alone, is_part_of_folder, module_name},
        symbols,
        target::Target,
        words::{first_on_each_line, is_comment, occurrences, words},
    },
    servers::Site,
};

/// How many dependents `auto` checks. `full` checks as many as can be open.
const AUTO_LIMIT: usize = 40;
/// A build covers them all. A few are checked beside it, for an early word if it is slow.
const LIMIT_BESIDE_BUILD: usize = 8;
/// For how many changed files the touched declarations are looked up.
const MAX_OUTLINES: usize = 32;
const MAX_NAMES: usize = 200;
/// For how many declarations the server is asked which of too many candidates really use them.
const MAX_REFERENCE_QUERIES: usize = 8;

/// How many files that mention a module are read to see whether they import it.
const MAX_READ_FILES: usize = 500;

const IMPORTING_WORDS: [&str; 8] =
    ["export", "from", "import", "include", "mod", "require", "use", "using"];
const DECLARING_WORDS: [&str; 10] =
    ["class", "def", "enum", "fn", "func", "function", "interface", "struct", "trait", "type"];

pub struct Dependents {
    /// The likeliest come first.
    pub files: Vec<PathBuf>,
    pub past_limit: Vec<PathBuf>,
    /// Neither the server nor a build looks at these.
    pub beyond: Vec<PathBuf>,
    /// How many paths could not be searched for dependents.
    pub unreadable: usize,
}

struct Candidates {
    /// How likely each file is to depend on the change.
    scores: BTreeMap<PathBuf, u32>,
    /// The names that were looked for, with those that they are re-exported by.
    names: Vec<String>,
    unreadable: usize,
}

pub(super) async fn find(
    call: &Call,
    site: &Site,
    view: &View,
    changes: &[Change],
    Terms { mode, dry_run, keeps_meaning }: Terms,
) -> Result<Dependents, Fault> {
    let stays = |change: &Change| {
        change.file.destination.is_none() && change.file.old.is_some() && change.file.new.is_some()
    };
    let causes: Vec<_> =
        changes.iter().filter(|change| !(keeps_meaning && stays(change))).collect();
    let mut names = BTreeSet::new();
    let mut declarations = Vec::new();
    // A plain move breaks only importers, unless a file's neighbours use it without an import.
    let is_outlined = |change: &&&Change| {
        change.file.old.is_some() && (!keeps_meaning || is_part_of_folder(&change.file.path))
    };
    let shared = causes.iter().filter(|change| !is_compiled_alone(&change.file.path));
    for change in shared.clone().filter(is_outlined).take(MAX_OUTLINES) {
        declarations.extend(touched(view, change, &mut names).await?);
    }
    names.extend(shared.clone().copied().flat_map(newly_declared));
    names.extend(shared.copied().flat_map(touched_macros));
    let paths = causes.iter().flat_map(|change| [&change.file.path, change.final_path()]);
    let modules: Vec<_> =
        paths.filter_map(|file| module_name(file)).collect::<BTreeSet<_>>().into_iter().collect();

    let Candidates { mut scores, names, unreadable } =
        candidates(call, site, view, &modules, names).await?;
    let room = view.open_budget().saturating_sub(changes.len());
    let is_built = view.builds_project() && !dry_run;
    let limit = match mode {
        _ if is_built => room.min(LIMIT_BESIDE_BUILD),
        CheckMode::Auto => room.min(AUTO_LIMIT),
        _ => room,
    };
    // The real users go first, as time may run out before the limit is reached.
    if !is_built && scores.len() > limit.min(AUTO_LIMIT) {
        for declaration in declarations.iter().take(MAX_REFERENCE_QUERIES) {
            let Some(references) = if_supported(declaration.ask(view, REFERENCES).await)? else {
                break;
            };
            references
                .files()
                .for_each(|file| _ = scores.entry(file.to_owned()).and_modify(|score| *score |= 4));
        }
    }
    for change in changes {
        scores.remove(&change.file.path);
    }

    let (own, mut beyond): (Vec<_>, Vec<_>) =
        scores.keys().cloned().partition(|file| site.family.handles(file));
    // A build does not say which of the root's files it leaves out.
    let doubtful: Vec<_> =
        own.into_iter().filter(|file| is_built || !file.starts_with(&site.root)).collect();
    match changes.iter().find(|change| change.file.old.is_some()) {
        Some(origin) if !doubtful.is_empty() => {
            let reach = view.reach(&origin.file.path, doubtful).await?;
            let loadable = &reach.if_opened[..reach.if_opened.len().min(limit)];
            beyond.extend(blindspots::through_built_declarations(view, loadable, &names).await?);
            beyond.extend(reach.beyond);
        }
        _ => beyond.extend(doubtful.into_iter().filter(|file| !file.starts_with(&site.root))),
    }
    beyond.iter().for_each(|file| _ = scores.remove(file));
    let mut ranked: Vec<_> = scores.into_iter().collect();
    ranked.sort_by_key(|(_, score)| std::cmp::Reverse(*score));
    let mut files: Vec<_> = ranked.into_iter().map(|(file, _)| file).collect();
    let past_limit = files.split_off(files.len().min(limit));
    Ok(Dependents { files, past_limit, beyond, unreadable })
}

/// The files that import one of `modules` or mention one of `names`.
async fn candidates(
    call: &Call,
    site: &Site,
    view: &View,
    modules: &[String],
    names: BTreeSet<String>,
) -> Result<Candidates, Fault> {
    let mut scores = BTreeMap::<PathBuf, u32>::new();
    let mut aliases = BTreeSet::new();
    let importers = mentions::files_with(call, site, modules).await?;
    for (count, file) in importers.files.into_iter().enumerate() {
        // A module's name is often a common word. Past the limit, a mention counts unread.
        let source = (count < MAX_READ_FILES).then(|| view.source(&file).ok()).flatten();
        let imports = source.as_ref().map(|source| import_lines(&source.text, modules));
        aliases.extend(
            imports.iter().flatten().flat_map(|line| re_exported_as(line)).map(str::to_owned),
        );
        if imports.is_none_or(|imports| !imports.is_empty()) {
            scores.insert(file, 2);
        }
    }
    let names: Vec<_> = names.into_iter().chain(aliases).take(MAX_NAMES).collect();
    let users = mentions::files_with(call, site, &names).await?;
    for file in users.files {
        *scores.entry(file).or_default() += 1;
    }
    Ok(Candidates { scores, names, unreadable: importers.unreadable.max(users.unreadable) })
}

/// The lines of `text` that import one of `modules`. In a list of imports, a line holds just one.
fn import_lines<'a>(text: &'a Text, modules: &[String]) -> Vec<&'a str> {
    let numbers: BTreeSet<_> = modules
        .iter()
        .flat_map(|module| first_on_each_line(text.as_str(), module))
        .map(|at| text.point(at).line)
        .collect();
    let is_import = |line: &&str| {
        words(line).any(|word| IMPORTING_WORDS.contains(&word))
            || !line.contains(['(', '=', ':']) && line.split_whitespace().count() <= 3
            || modules.iter().any(|module| line.contains(&format!("{module}::")))
    };
    numbers
        .into_iter()
        .filter_map(|number| text.line(number))
        .filter(|line| !is_comment(line))
        .filter(is_import)
        .collect()
}

/// The names under which an import line passes things on, as in `export { default as Button }`.
fn re_exported_as(line: &str) -> impl Iterator<Item = &str> {
    let is_passed_on =
        words(line).next().is_some_and(|first| ["export", "pub", "from"].contains(&first));
    line.split(" as ").skip(1).filter(move |_| is_passed_on).filter_map(|rest| words(rest).next())
}

/// The declarations that `change` touches, innermost first. Their names, and the names that it
/// takes out of the file, as by dropping a re-export, go into `names`.
async fn touched(
    view: &View,
    change: &Change,
    names: &mut BTreeSet<String>,
) -> Result<Vec<Target>, Fault> {
    let (file, old) = (&change.file.path, &change.old_text);
    let Ok(text) = view.open(file) else { return Ok(Vec::new()) };
    let line_start = |index: usize| {
        old.offset_of_point(Point { line: index + 1, column: 1 }).unwrap_or(old.as_str().len())
    };
    let spans: Vec<_> = match change.file.destination {
        Some(_) => std::iter::once(0..old.as_str().len()).collect(),
        None => change
            .hunks
            .iter()
            .map(|hunk| line_start(hunk.old.start)..line_start(hunk.old.end))
            .collect(),
    };

    let mut symbols = if_supported(symbols::of(view, file).await)?.unwrap_or_default();
    // Lines added right after a declaration's last may belong to it.
    symbols.retain(|symbol| {
        let next = spans.partition_point(|span| span.end <= symbol.span.start);
        !symbol.is_local
            && spans.get(next).is_some_and(|span| {
                span.start < symbol.span.end + 2 * usize::from(span.is_empty()) + 1
            })
    });
    symbols.sort_by_key(|symbol| symbol.span.len());
    for symbol in &symbols {
        // In `impl Display for Cart`, the last word is the one that callers write.
        names.extend(words(symbol.short_name()).last().map(str::to_owned));
    }
    if change.file.new.is_some() && change.file.destination.is_none() {
        let lines = spans
            .iter()
            .flat_map(|span| old.as_str()[span.clone()].lines())
            .filter(|line| !is_comment(line));
        let removed: BTreeSet<&str> =
            lines.flat_map(words).filter(|word| !word.starts_with(char::is_numeric)).collect();
        let is_at_top_level = |word: &str| {
            let is_inside = |at: usize| symbols.iter().any(|symbol| symbol.span.contains(&at));
            occurrences(old.as_str(), word).any(|at| !is_inside(at))
        };
        let is_gone = |word: &&str| {
            occurrences(change.new_text.as_str(), word).next().is_none() && is_at_top_level(word)
        };
        names.extend(removed.into_iter().take(MAX_NAMES).filter(is_gone).map(str::to_owned));
    }
    Ok(symbols.into_iter().map(|symbol| Target::at(file, text.clone(), symbol.name_at)).collect())
}

/// The C macros whose definition `change` touches. An outline has none of them.
fn touched_macros(change: &Change) -> Vec<String> {
    let defined_by = |line: &str| {
        let mut directive = words(line.trim_start().strip_prefix('#')?);
        directive.next().filter(|word| ["define", "undef"].contains(word))?;
        directive.next().map(str::to_owned)
    };
    let mut names = Vec::new();
    for hunk in &change.hunks {
        for (text, indexes) in [(&change.old_text, &hunk.old), (&change.new_text, &hunk.new)] {
            let above = (1..=indexes.start).rev().filter_map(|number| text.line(number));
            let opening = above.take_while(|line| line.trim_end().ends_with('\\')).last();
            let within = indexes.clone().filter_map(|index| text.line(index + 1));
            names.extend(opening.into_iter().chain(within).filter_map(defined_by));
        }
    }
    names
}

/// The names that `change` declares, which can mend or clash with code that does not import them.
fn newly_declared(change: &Change) -> Vec<String> {
    let new = &change.new_text;
    let lines = change
        .hunks
        .iter()
        .flat_map(|hunk| hunk.new.clone())
        .filter_map(|index| new.line(index + 1));
    let declared = lines.filter_map(|line| {
        words(line).take(5).skip_while(|word| !DECLARING_WORDS.contains(word)).nth(1)
    });
    declared
        .take(MAX_NAMES)
        .filter(|name| occurrences(change.old_text.as_str(), name).next().is_none())
        .map(str::to_owned)
        .collect()
}
