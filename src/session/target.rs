//! Turns a line, a symbol or a column into one exact position, or says why it cannot.

use std::{
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use bifrost_actors::{
    backend::View,
    protocol::document,
    text::{Point, Text},
};
use serde_json::{Value, json};

use super::{
    Fault, Feature, Session,
    features::{DEFINITION, REFERENCES, if_supported},
    locations::Locations,
    lookup, overloads,
};
use crate::{
    Error,
    languages::{Document, Mention},
    render::{counted, excerpt},
    syntax::words::{occurrences, word_around, words},
};

const MAX_SUGGESTIONS: usize = 5;
const MAX_LISTED_COLUMNS: usize = 20;
/// Results repeat a name several times. A longer word is data, not an identifier.
const MAX_NAME_BYTES: usize = 1000;

/// Where a caller points.
#[derive(Clone, Copy, Default)]
pub struct Address<'a> {
    pub line: Option<usize>,
    pub symbol: Option<&'a str>,
    pub character: Option<usize>,
}

/// One position in one file.
#[derive(Clone)]
pub struct Target {
    pub file: PathBuf,
    pub text: Arc<Text>,
    pub offset: usize,
    /// The identifier there, which is empty between words.
    pub name: String,
    /// Set if the address could also have meant another place.
    pub note: Option<String>,
}

/// Why a line does not hold what a caller named.
enum Miss {
    Position(String),
    Symbol(String),
}

impl Address<'_> {
    /// Refuses an address that cannot be enough, before any server is started for it.
    pub fn check(self) -> Result<(), Error> {
        check_length("symbol", self.symbol.unwrap_or_default())?;
        match (self.line, self.symbol.filter(|symbol| !symbol.trim().is_empty()), self.character) {
            (None, None, _) => Err(Error::failed(
                "Say what to look at: give `symbol`, with its `line` if you know it.",
            )),
            (Some(_), None, None) => Err(Error::failed(
                "A line alone is not enough: add `symbol`, or `character` for its column.",
            )),
            _ => Ok(()),
        }
    }

    pub async fn resolve(self, session: &Session, file: &Path) -> Result<Target, Fault> {
        self.check()?;
        let text = session.view.open(file)?;
        let symbol = self.symbol.map(str::trim).unwrap_or_default();
        let (offset, note) = match self.line {
            Some(line) => match on_line(&text, line, overloads::split(symbol).0, self.character) {
                Ok(found) => found,
                Err(Miss::Position(reason)) => return Err(in_file(file, reason).into()),
                Err(Miss::Symbol(reason)) => {
                    let name = words(symbol).last().unwrap_or(symbol);
                    let others = suggestions(&*session.document(file).await?, name, line);
                    return Err(in_file(file, format!("{reason}\n{others}")).into());
                }
            },
            None => {
                let found = lookup::declaration(session, file, symbol, false).await?;
                (found.symbol.name_at, found.note)
            }
        };
        Ok(Target { note, ..Target::at(file, text, offset) })
    }
}

impl Target {
    pub fn at(file: &Path, text: Arc<Text>, offset: usize) -> Self {
        let word =
            Some(word_around(text.as_str(), offset)).filter(|word| word.len() <= MAX_NAME_BYTES);
        let name = text.as_str()[word.unwrap_or_default()].to_owned();
        Self { file: file.to_owned(), text, offset, name, note: None }
    }

    pub fn of(mention: &Mention) -> Self {
        let (file, text) = (mention.file().to_owned(), mention.document.text.clone());
        Self { file, text, offset: mention.span.start, name: mention.name().into(), note: None }
    }

    /// The places that the server gives for this position, with the declaration among references.
    pub async fn ask(&self, view: &View, feature: Feature) -> Result<Locations, Fault> {
        let mut params = self.params(view);
        if feature.method == REFERENCES.method {
            params["context"] = json!({ "includeDeclaration": true });
        }
        Ok(feature.ask_unread(view, params).await?.read(Locations::of).await?)
    }

    /// Where it leads, or `None` if the server gave no usable answer.
    pub async fn definition(&self, view: &View) -> Result<Option<Locations>, Fault> {
        if_supported(self.ask(view, DEFINITION).await)
    }

    /// The span of the name.
    pub fn word(&self) -> Range<usize> {
        word_around(self.text.as_str(), self.offset)
    }

    pub fn point(&self) -> Point {
        self.text.point(self.offset)
    }

    /// The parameters of a request about this position.
    pub fn params(&self, view: &View) -> Value {
        json!({ "textDocument": document(&self.file), "position": self.text.position(self.offset, view.units()) })
    }
}

/// Refuses a `parameter` that is too long to be a name.
pub fn check_length(parameter: &str, name: &str) -> Result<(), Error> {
    match name.len() {
        ..=MAX_NAME_BYTES => Ok(()),
        _ => Err(Error::Failed(format!(
            "`{parameter}` is over the limit of {MAX_NAME_BYTES} bytes."
        ))),
    }
}

fn on_line(
    text: &Text,
    line: usize,
    symbol: &str,
    character: Option<usize>,
) -> Result<(usize, Option<String>), Miss> {
    let start =
        text.offset_of_point(Point { line, column: 1 }).filter(|_| line <= text.line_count());
    let (Some(start), Some(source)) = (start, text.line(line)) else {
        return Err(Miss::Position(format!(
            "there is no line {line}. Lines count from 1, and the file has {}.",
            counted(text.line_count(), "line")
        )));
    };
    let shown = format!("  {line}: {}", excerpt(source, 1));
    let pointed = character.map(|column| {
        text.offset_of_point(Point { line, column }).ok_or_else(|| {
            format!("line {line} has no column {column}. Columns count from 1:\n{shown}")
        })
    });
    let pointed = pointed.transpose().map_err(Miss::Position)?;
    if let (Some(offset), "") = (pointed, symbol) {
        return Ok((offset, None));
    }

    // In `cart.total` the last name is the one meant.
    let name = words(symbol).last().unwrap_or(symbol);
    let name_in_symbol = symbol.rfind(name).unwrap_or(0);
    // A name that is in the file as written is not a misspelling of another.
    let is_misspelt = || occurrences(text.as_str(), name).next().is_none();
    let lowered = source.to_ascii_lowercase();
    let tiers: [Vec<usize>; 3] = [
        occurrences(source, symbol).map(|at| at + name_in_symbol).collect(),
        occurrences(source, name).collect(),
        occurrences(&lowered, &name.to_ascii_lowercase()).collect(),
    ];
    let is_exact = !tiers[1].is_empty();
    let found = tiers.into_iter().find(|found| !found.is_empty());
    let Some(found) = found.filter(|_| is_exact || is_misspelt()) else {
        return Err(Miss::Symbol(format!("`{symbol}` is not on line {line}:\n{shown}")));
    };
    let offsets: Vec<usize> = found.into_iter().map(|at| start + at).collect();
    if let Some(pointed) = pointed {
        let nearest = offsets
            .iter()
            .min_by_key(|&&offset| pointed.abs_diff(pointed.clamp(offset, offset + name.len())));
        return Ok((*nearest.unwrap_or(&pointed), None));
    }
    let others: Vec<String> = offsets[1..]
        .iter()
        .take(MAX_LISTED_COLUMNS)
        .map(|&offset| text.point(offset).column.to_string())
        .collect();
    let note = (!others.is_empty()).then(|| {
        format!(
            "`{name}` is also at column {} of line {line}; pass `character` to choose.",
            others.join(", ")
        )
    });
    Ok((offsets[0], note))
}

/// The lines that hold `name`: code before comments, then those nearest to line `near`.
pub(super) fn suggestions(document: &Document, name: &str, near: usize) -> String {
    let text = &document.text;
    let mut found: Vec<_> = occurrences(text.as_str(), name)
        .map(|at| (text.point(at).line, document.facts.text_at(at).is_some()))
        .collect();
    found.sort_unstable();
    found.dedup_by_key(|(line, _)| *line);
    found.sort_by_key(|(line, is_text)| (*is_text, line.abs_diff(near)));
    let mut lines: Vec<_> = found.into_iter().take(MAX_SUGGESTIONS).map(|(line, _)| line).collect();
    lines.sort_unstable();
    if lines.is_empty() {
        return format!("No line of the file holds `{name}`; try workspaceSymbol or grep.");
    }
    let shown = lines
        .into_iter()
        .map(|line| format!("\n  {line}: {}", excerpt(text.line(line).unwrap_or_default(), 1)));
    format!("Give the `line` of one of these:{}", shown.collect::<String>())
}

pub(super) fn in_file(file: &Path, reason: String) -> Error {
    Error::Failed(format!("{}: {reason}", file.display()))
}
