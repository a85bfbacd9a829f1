//! The subclasses through which a class's constructor is called.

use std::path::PathBuf;

use bifrost_actors::backend::View;

use super::{
    Fault, classes, literals,
    locations::Locations,
    symbols::{self, Symbol, class_around},
    target::Target,
};

/// The subclasses among `uses` of a class that have no `constructor` of their own.
pub async fn inheriting(
    view: &View,
    uses: &Locations,
    constructor: &str,
) -> Result<Vec<Target>, Fault> {
    let mut heirs = Vec::new();
    for (file, offset) in heirs_among(view, uses) {
        let (symbols, text) = (symbols::of(view, &file).await?, view.open(&file)?);
        let is_its_own = |symbol: &Symbol| {
            symbol.name == constructor
                && class_around(&symbols, symbol.name_at)
                    .is_some_and(|class| class.span.contains(&offset))
        };
        if !symbols.iter().any(is_its_own) {
            heirs.push(Target::at(&file, text, offset));
        }
    }
    Ok(heirs)
}

/// Where the classes are named that have one of `uses` for a base.
fn heirs_among(view: &View, uses: &Locations) -> Vec<(PathBuf, usize)> {
    let mut heirs = Vec::new();
    for in_file in uses.found.chunk_by(|left, right| left.file == right.file) {
        let (file, language) = (&in_file[0].file, view.language_of(&in_file[0].file));
        let Ok(source) = view.source(file) else { continue };
        let code = literals::code_of(source.text.as_str(), language);
        let offsets = in_file
            .iter()
            .map(|place| source.text.offset_of_position(place.position, view.units()));
        let names = offsets.filter_map(|offset| classes::heir(&code, offset, language));
        heirs.extend(names.map(|name_at| (file.clone(), name_at)));
    }
    heirs
}
