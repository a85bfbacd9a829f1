//! Tells a function's signature from its body, and follows a type through signatures.
//!
//! A value can fit an interface without naming it. The file that passes it then names only the
//! function that takes it.

use std::{collections::BTreeSet, ops::Range, path::PathBuf};

use super::{MAX_NAMES, MAX_OUTLINES, MAX_STEPS, Search, importers};
use crate::language::{
    Fault,
    modules::is_part_of_folder,
    symbols::Symbol,
    words::{in_code, words},
};

/// What lies between the braces of a function, or after its colon in Python.
pub fn body(text: &str, symbol: &Symbol, language: &str) -> Option<Range<usize>> {
    let declaration = text.get(symbol.name_at..symbol.span.end).filter(|_| symbol.is_callable())?;
    let mut depth = 0_usize;
    for (at, character) in declaration.char_indices() {
        let is_in_type = || {
            let before = declaration[..at].trim_end();
            [":", "|", "<", ",", "interface", "struct"].iter().any(|end| before.ends_with(end))
                // A `where` clause ends with a comma.
                && !(language == "rust" && before.ends_with(','))
        };
        let opens_body = match language {
            "python" => character == ':',
            _ => character == '{' && !is_in_type(),
        };
        match character {
            _ if opens_body && depth == 0 => {
                return Some(symbol.name_at + at + 1..symbol.span.end);
            }
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    None
}

/// Whether `symbol` is a type that values fit by their shape.
pub fn is_shape(text: &str, symbol: &Symbol, language: &str) -> bool {
    let start = text[..symbol.name_at].rfind('\n').map_or(0, |end| end + 1);
    let line = text[start..].lines().next().unwrap_or_default();
    let is_alias = words(&text[start..symbol.name_at]).last() == Some("type");
    match language {
        "rust" | "c" | "cpp" => false,
        "python" => {
            let marks = ["Protocol", "TypedDict", "TypeAlias", "Callable", "Literal", "Union"];
            let is_marked = !symbol.is_callable() && words(line).any(|word| marks.contains(&word));
            symbol.containers.is_empty() && (is_alias || is_marked)
        }
        _ => symbol.kind == "interface" || is_alias && symbol.kind != "struct",
    }
}

/// The files that import and name a declaration whose signature has one of `types`.
pub async fn users(
    search: &Search<'_>,
    types: &BTreeSet<String>,
) -> Result<BTreeSet<PathBuf>, Fault> {
    let (mut followed, mut next) = (types.clone(), Vec::from_iter(types.iter().cloned()));
    let (mut found, mut names, mut declaring) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    let mut room = MAX_OUTLINES;
    for _ in 0..MAX_STEPS {
        let types = std::mem::take(&mut next);
        for file in search.files_with(&types).await? {
            found.insert(file.clone());
            if room == 0 || !search.site.family.handles(&file) {
                continue;
            }
            room -= 1;
            let Some((text, symbols)) = search.outline(&file).await? else { continue };
            let (text, language) = (text.as_str(), search.view.language_of(&file));
            let bodies: Vec<_> =
                symbols.iter().filter_map(|symbol| body(text, symbol, language)).collect();
            let places: Vec<_> = types
                .iter()
                .flat_map(|name| in_code(text, name, language))
                .filter(|at| !bodies.iter().any(|body| body.contains(at)))
                .collect();
            let has_type = |symbol: &&Symbol| {
                places.iter().any(|at| symbol.span.contains(at) && *at != symbol.name_at)
            };
            for symbol in symbols.iter().filter(has_type) {
                let name = symbol.short_name().to_owned();
                if is_shape(text, symbol, language) && followed.insert(name.clone()) {
                    next.push(name.clone());
                }
                names.insert(name);
                declaring.push(file.clone());
            }
        }
    }
    declaring.dedup();
    // Such names, like `New` or `run`, are too common to count alone.
    let importers = importers::through_barrels(search, &declaring).await?;
    let names: Vec<_> = names.into_iter().take(MAX_NAMES).collect();
    let is_neighbour = |file: &PathBuf| {
        is_part_of_folder(file) && declaring.iter().any(|other| other.parent() == file.parent())
    };
    let mentioning = search.files_with(&names).await?.into_iter();
    found.extend(mentioning.filter(|file| importers.contains(file) || is_neighbour(file)));
    Ok(found)
}
