//! Finds a use of a rename's new name that the renamed symbol could capture, or be captured by.
//!
//! Servers do not check this, and the result often compiles and means something else.

use bifrost_actors::backend::View;

use crate::language::{
    Fault,
    features::if_supported,
    literals,
    locations::Location,
    symbols::{self, Symbol},
    target::Target,
    words::is_keyword_argument,
};

/// A place where `new_name` already stands in the same scope as one of the sorted `references`.
pub async fn find(
    view: &View,
    references: &[Location],
    new_name: &str,
) -> Result<Option<Target>, Fault> {
    for in_file in references.chunk_by(|left, right| left.file == right.file).collect::<Vec<_>>() {
        let file = &in_file[0].file;
        let Ok(source) = view.source(file) else { continue };
        let text = &source.text;
        let existing = literals::outside(text.as_str(), new_name, view.language_of(file));
        if existing.is_empty() {
            continue;
        }
        let symbols = if_supported(symbols::of(view, file).await)?.unwrap_or_default();
        let renamed =
            in_file.iter().map(|place| text.offset_of_position(place.position, view.units()));
        let renamed: Vec<_> =
            renamed.filter_map(|at| scope_at(text.as_str(), &symbols, at)).collect();
        let is_clash = |at: &usize| {
            // In `f(name=1)` the name belongs to the callee.
            let is_keyword = is_keyword_argument(text.as_str(), *at);
            let shares = |(path, is_function): &(Vec<&str>, bool),
                          (other, _): &(Vec<&str>, bool)| {
                path == other || *is_function && other.starts_with(path)
            };
            !is_keyword
                && scope_at(text.as_str(), &symbols, *at).is_some_and(|scope| {
                    renamed.iter().any(|renamed| shares(renamed, &scope) || shares(&scope, renamed))
                })
        };
        if let Some(at) = existing.into_iter().find(is_clash) {
            return Ok(Some(Target::at(file, text.clone(), at)));
        }
    }
    Ok(None)
}

/// The names of the declarations around `offset`, and whether the innermost is a function. A member
/// that is reached through its owner has no scope to clash in.
fn scope_at<'a>(text: &str, symbols: &'a [Symbol], offset: usize) -> Option<(Vec<&'a str>, bool)> {
    let declared = symbols.iter().find(|symbol| symbol.name_at == offset && !symbol.is_local);
    if let Some(symbol) = declared {
        return Some((symbol.containers.iter().map(String::as_str).collect(), false));
    }
    let before = &text[..offset];
    if before.ends_with('.') && !before.ends_with("..")
        || before.ends_with("::")
        || before.ends_with("->")
    {
        return None;
    }
    let is_scope = |symbol: &&Symbol| {
        symbol.span.contains(&offset)
            && !matches!(symbol.kind, "variable" | "constant" | "property")
    };
    let around = symbols.iter().rfind(is_scope);
    let path = around.into_iter().flat_map(|symbol| symbol.containers.iter().chain([&symbol.name]));
    Some((path.map(String::as_str).collect(), around.is_some_and(Symbol::is_callable)))
}
