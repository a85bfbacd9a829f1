//! Tells a variable that no other file can name, for which no other file need be examined.

use bifrost_actors::backend::View;

use super::{Fault, features::DEFINITION, locations::Locations, symbols, target::Target};

/// `locations` are the target's references.
pub async fn is_local(view: &View, target: &Target, locations: &Locations) -> Result<bool, Fault> {
    if locations.files().ne([target.file.as_path()]) {
        return Ok(false);
    }
    let symbols = match symbols::of(view, &target.file).await {
        Err(Fault::Tool(_)) => return Ok(false),
        symbols => symbols?,
    };
    let first = locations
        .found
        .iter()
        .map(|location| target.text.offset_of_position(location.position, view.units()))
        .min()
        .unwrap_or_default();
    // In these, all that is declared within a function stays there.
    if matches!(
        view.backend().launch().language_of(&target.file),
        Some("c" | "cpp" | "go" | "rust")
    ) {
        let is_around = |symbol: &symbols::Symbol| {
            symbol.is_callable() && (symbol.name_at + 1..symbol.span.end).contains(&first)
        };
        return Ok(symbols.iter().any(is_around) && declares(view, target, first).await?);
    }
    // A parameter can be named by a caller, and a property by whoever gets the object.
    let is_variable = |symbol: &symbols::Symbol| {
        symbol.is_local && symbol.kind != "property" && symbol.name_at == first
    };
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

async fn declares(view: &View, target: &Target, offset: usize) -> Result<bool, Fault> {
    let position = target.text.position(offset, view.units());
    let declared = target.ask(view, DEFINITION).await?.found;
    Ok(declared.iter().any(|place| place.file == target.file && place.position == position))
}
