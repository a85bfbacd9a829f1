//! Tells which files cannot name a symbol, and so need not be examined.

use std::{ops::Range, path::Path};

use bifrost_actors::backend::View;

use super::{
    Fault,
    features::{DEFINITION, if_supported},
    locations::Locations,
    symbols::{self, Symbol},
    target::Target,
    words::{word_around, words},
};

/// In Go, a name that starts with no capital stays in its folder, unless it is a package's.
pub fn is_private_from(view: &View, target: &Target, file: &Path) -> bool {
    let text = target.text.as_str();
    let word = word_around(text, target.offset);
    let may_be_package = text[..word.start].ends_with("package ")
        || text[word.end..].starts_with(['.', '"', '/'])
        || text[word.end..].starts_with(" \"");
    view.language_of(&target.file) == "go"
        && file.parent() != target.file.parent()
        && !target.name.starts_with(char::is_uppercase)
        && !may_be_package
}

/// Whether no other file can name the target, whose references are `locations`.
pub async fn is_local(view: &View, target: &Target, locations: &Locations) -> Result<bool, Fault> {
    if locations.files().ne([target.file.as_path()]) {
        return Ok(false);
    }
    let Some(symbols) = if_supported(symbols::of(view, &target.file).await)? else {
        return Ok(false);
    };
    let first = locations
        .found
        .iter()
        .map(|location| target.text.offset_of_position(location.position, view.units()))
        .min()
        .unwrap_or_default();
    if let language @ ("c" | "cpp" | "go" | "rust") = view.language_of(&target.file) {
        let stays_in = |function: &Symbol| {
            function.is_callable()
                && (function.name_at + 1..function.span.end).contains(&first)
                && !may_escape(target, function.name_at..first, language)
        };
        return Ok(symbols.iter().any(stays_in) && declares(view, target, first).await?);
    }
    // A parameter can be named by a caller, and a property by whoever gets the object.
    let is_variable =
        |symbol: &Symbol| symbol.is_local && symbol.kind != "property" && symbol.name_at == first;
    let before = target.text.as_str()[..first].trim_end_matches([' ', '\t']);
    let is_declared =
        ["let", "const", "var", "mut", "for"].iter().any(|keyword| before.ends_with(keyword));
    let is_assigned = before.ends_with('\n')
        && target.text.as_str()[first..]
            .lines()
            .next()
            .is_some_and(|line| line.starts_with(&format!("{} = ", target.name)));
    Ok(symbols.iter().any(is_variable) && (is_declared || is_assigned))
}

/// Whether a declaration within a function may be seen outside it. `lead` runs from the function's
/// name to the declared one.
fn may_escape(target: &Target, lead: Range<usize>, language: &str) -> bool {
    let text = target.text.as_str();
    let line = target.text.line(target.text.point(lead.end).line).unwrap_or_default();
    let is_item = text[word_around(text, lead.end).end..].trim_start().starts_with('(');
    let openers: &[&str] = match language {
        "go" => &["struct", "interface"],
        "rust" => &["impl", "macro_rules"],
        "cpp" => &["extern", "struct", "class"],
        _ => &["extern"],
    };
    is_item
        || line.trim_start().starts_with('#')
        || words(&text[lead]).any(|word| openers.contains(&word))
}

async fn declares(view: &View, target: &Target, offset: usize) -> Result<bool, Fault> {
    let position = target.text.position(offset, view.units());
    let declared = target.ask(view, DEFINITION).await?.found;
    Ok(declared.iter().any(|place| place.file == target.file && place.position == position))
}
