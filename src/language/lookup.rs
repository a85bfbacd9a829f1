//! Finds a declaration in a file by its name, as in `total` or `Cart.total`.

use std::{fmt::Write, path::Path};

use bifrost_actors::{
    backend::{Gap, View},
    protocol::uri,
    text::Text,
};
use futures_util::future::try_join_all;

use super::{
    Fault,
    features::{self, DEFINITION},
    locations::Link,
    symbols::{self, Symbol},
    target::{Target, in_file, suggestions},
    words::{in_code, occurrences, words},
};
use crate::render::{clipped, counted, some_of};

const MAX_LISTED_MATCHES: usize = 20;
/// How many mentions of a name that the outline lacks are looked up.
const MAX_LOOKUPS: usize = 100;

pub struct Declaration {
    pub symbol: Symbol,
    /// Set if the name could also be short for others.
    pub note: Option<String>,
}

/// The one declaration that `wanted` names. With `joins_overloads`, several of one name that follow
/// each other count as one.
pub async fn declaration(
    view: &View,
    file: &Path,
    wanted: &str,
    joins_overloads: bool,
) -> Result<Declaration, Fault> {
    let text = view.open(file)?;
    let outline = symbols::of(view, file).await?;
    let path: Vec<&str> = words(wanted).collect();
    let (name, qualifiers) =
        path.split_last().map_or((wanted, &[][..]), |(name, qualifiers)| (*name, qualifiers));
    let mut found = in_outline(&outline, &text, wanted, name, qualifiers);
    if found.is_empty() {
        found = beyond_outline(view, file, name).await?;
        found.retain(|symbol| symbol.is_within(qualifiers));
    }

    // `~Cart` and `#total` are not `Cart` and `total`.
    let is_marked =
        |symbol: &Symbol| wanted.starts_with(['~', '#']) && symbol.name.starts_with(wanted);
    if found.iter().any(is_marked) {
        found.retain(is_marked);
    }
    // A name that is whole cannot be qualified any further.
    let is_whole = |symbol: &Symbol| symbol.depth() == qualifiers.len();
    let mut note = None;
    if found.iter().any(is_whole) {
        let others: Vec<_> = found.extract_if(.., |symbol| !is_whole(symbol)).collect();
        let others = some_of(others.iter().map(|other| clipped(&other.qualified_name(), 200)));
        note = (!others.is_empty()).then(|| format!("This is `{wanted}` itself, not {others}."));
    }

    let reason = match found.as_slice() {
        [symbol] => return Ok(Declaration { symbol: symbol.clone(), note }),
        [first, .., last] if joins_overloads && are_overloads(&found, &outline) => {
            let symbol = Symbol { span: first.span.start..last.span.end, ..first.clone() };
            return Ok(Declaration { symbol, note });
        }
        [_, _, ..] => choices(&found, &text, wanted),
        [] if view.gaps().contains(&Gap::StillIndexing) => {
            format!("still indexing, so `{wanted}` could not be looked up. Ask again.")
        }
        [] => format!("`{wanted}` is not declared here. {}", suggestions(&text, name, 1)),
    };
    Err(in_file(file, reason).into())
}

/// The best kind of match that there is: exact, then a local variable, then in another case.
fn in_outline(
    outline: &[Symbol],
    text: &Text,
    wanted: &str,
    name: &str,
    qualifiers: &[&str],
) -> Vec<Symbol> {
    let matching = |same: fn(&str, &str) -> bool, with_locals: bool| -> Vec<Symbol> {
        let fits = |symbol: &&Symbol| {
            same(&symbol.name, wanted)
                || same(symbol.short_name().trim_start_matches('#'), name)
                    && symbol.is_within(qualifiers)
        };
        let candidates = outline.iter().filter(|symbol| with_locals || !symbol.is_local);
        candidates.filter(fits).cloned().collect()
    };
    let exactly: fn(&str, &str) -> bool = |left, right| left == right;
    let is_in_text = occurrences(text.as_str(), name).next().is_some();
    let tiers = [(exactly, false), (exactly, true), (str::eq_ignore_ascii_case, false)];
    // A name that is in the file as written is not a misspelling of another.
    let tiers = tiers.into_iter().take(if is_in_text { 2 } else { 3 });
    let mut found = tiers.map(|(same, with_locals)| matching(same, with_locals));
    found.find(|found| !found.is_empty()).unwrap_or_default()
}

/// The mentions of `name` that are their own definition. An outline leaves out C's macros, and what
/// is declared inside a macro call, as whole Rust modules are.
async fn beyond_outline(view: &View, file: &Path, name: &str) -> Result<Vec<Symbol>, Fault> {
    let has_macros = matches!(view.language_of(file), "c" | "cpp" | "rust");
    if !has_macros || !DEFINITION.is_offered(view) {
        return Ok(Vec::new());
    }
    let text = view.open(file)?;
    let mentions = in_code(text.as_str(), name, view.language_of(file)).take(MAX_LOOKUPS);
    let asked: Vec<_> =
        mentions.map(|at| declared_at(view, Target::at(file, text.clone(), at))).collect();
    Ok(try_join_all(asked).await?.into_iter().flatten().collect())
}

async fn declared_at(view: &View, mention: Target) -> Result<Option<Symbol>, Fault> {
    let answer = DEFINITION.ask_unread(view, mention.params(view)).await?;
    let span_of = |range| mention.text.span_of_range(range, view.units());
    let is_itself = |link: &Link| {
        uri::to_path(&link.uri).as_ref() == Some(&mention.file)
            && link.range.map(span_of).is_some_and(|name| name.start == mention.offset)
    };
    let link = answer.list::<Link>()?.into_iter().find(is_itself);
    let Some(span) = link.and_then(|link| link.whole.or(link.range)).map(span_of) else {
        return Ok(None);
    };
    Ok(Some(Symbol {
        containers: containers_of(view, &mention).await?,
        name: mention.name,
        kind: "symbol",
        name_at: mention.offset,
        span,
        is_local: false,
    }))
}

/// rust-analyzer starts a hover with the path of whatever holds the declaration, if anything does.
async fn containers_of(view: &View, declared: &Target) -> Result<Vec<String>, Fault> {
    let markdown = features::hover_text(view, declared.params(view)).await?;
    let first =
        markdown.trim_start().strip_prefix("```rust\n").and_then(|code| code.lines().next());
    let path = first.filter(|line| !line.contains(' '));
    Ok(words(path.unwrap_or_default()).map(str::to_owned).collect())
}

fn choices(several: &[Symbol], text: &Text, wanted: &str) -> String {
    let count = counted(several.len(), "declaration");
    let mut choices = format!("{count} match `{wanted}`. Qualify the name, or go by line:");
    for symbol in several.iter().take(MAX_LISTED_MATCHES) {
        let name = clipped(&symbol.qualified_name(), 200);
        _ = write!(choices, "\n  {} {} {name}", text.point(symbol.name_at), symbol.kind);
    }
    choices
}

fn are_overloads(several: &[Symbol], all: &[Symbol]) -> bool {
    let (first, last) = (&several[0], &several[several.len() - 1]);
    let is_between = |other: &&Symbol| {
        other.containers == first.containers
            && (first.name_at..=last.name_at).contains(&other.name_at)
    };
    several.iter().all(|symbol| symbol.containers == first.containers)
        && all.iter().filter(is_between).count() == several.len()
}
