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
use lsp_types::Position;
use serde_json::{Value, json};

use super::{
    Fault, Feature,
    features::REFERENCES,
    locations::{Location, Locations},
    lookup,
    words::{is_comment, occurrences, word_around, words},
};
use crate::{
    Error,
    render::{counted, excerpt},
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

    pub async fn resolve(self, view: &View, file: &Path) -> Result<Target, Fault> {
        self.check()?;
        let text = view.open(file)?;
        let symbol = self.symbol.map(str::trim).unwrap_or_default();
        let (offset, note) = match self.line {
            Some(line) => on_line(&text, line, symbol, self.character)
                .map_err(|reason| in_file(file, reason))?,
            None => {
                let found = lookup::declaration(view, file, symbol, false).await?;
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

    /// The position that a server named. `None` if its file cannot be read.
    pub fn of(view: &View, file: &Path, position: Position) -> Option<Self> {
        let text = view.source(file).ok()?.text;
        Some(Self::at(file, text.clone(), text.offset_of_position(position, view.units())))
    }

    /// The places that the server gives for this position, with the declaration among references.
    pub async fn ask(&self, view: &View, feature: Feature) -> Result<Locations, Fault> {
        let mut params = self.params(view);
        if feature.method == REFERENCES.method {
            params["context"] = json!({ "includeDeclaration": true });
        }
        Ok(feature.ask_unread(view, params).await?.read(Locations::of).await?)
    }

    /// The span of the name.
    pub fn word(&self) -> Range<usize> {
        word_around(self.text.as_str(), self.offset)
    }

    pub fn is_at(&self, other: &Self) -> bool {
        self.word() == other.word() && self.file == other.file
    }

    /// The start of the name, as the server counts.
    pub fn location(&self, view: &View) -> Location {
        let position = self.text.position(self.word().start, view.units());
        Location { file: self.file.clone(), position, label: None }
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
) -> Result<(usize, Option<String>), String> {
    let start =
        text.offset_of_point(Point { line, column: 1 }).filter(|_| line <= text.line_count());
    let (Some(start), Some(source)) = (start, text.line(line)) else {
        return Err(format!(
            "there is no line {line}. Lines count from 1, and the file has {}.",
            counted(text.line_count(), "line")
        ));
    };
    let shown = format!("  {line}: {}", excerpt(source, 1));
    let pointed = character.map(|column| {
        text.offset_of_point(Point { line, column }).ok_or_else(|| {
            format!("line {line} has no column {column}. Columns count from 1:\n{shown}")
        })
    });
    let pointed = pointed.transpose()?;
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
        return Err(format!(
            "`{symbol}` is not on line {line}:\n{shown}\n{}",
            suggestions(text, name, line)
        ));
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
pub(super) fn suggestions(text: &Text, name: &str, near: usize) -> String {
    let holds = |line: &usize| {
        text.line(*line).is_some_and(|source| occurrences(source, name).next().is_some())
    };
    let mut lines: Vec<usize> = (1..=text.line_count()).filter(holds).collect();
    lines.sort_by_key(|line| (text.line(*line).is_some_and(is_comment), line.abs_diff(near)));
    lines.truncate(MAX_SUGGESTIONS);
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
