//! The other declarations through which a symbol is used, and which servers keep apart from it.

use std::path::PathBuf;

use bifrost_actors::{backend::View, dependencies};

use super::{
    Fault, aliases, classes,
    features::DEFINITION,
    literals,
    locations::{Location, Locations},
    overrides, stubs,
    symbols::{self, Symbol, class_around},
    target::Target,
    usages::Usages,
};

const CONSTRUCTORS: [&str; 3] = ["__init__", "__new__", "constructor"];
/// How many possible aliases, overrides or subclasses are looked up.
pub(super) const MAX_CANDIDATES: usize = 300;

#[derive(Default)]
pub struct Relatives {
    /// Its aliases, and in Python its overrides, what it overrides, and its twin in a stub.
    pub other_names: Vec<Target>,
    /// For a constructor, the class by whose name it is called.
    pub class: Option<Target>,
    /// The files with further candidates, past the limit.
    pub unexamined: Vec<PathBuf>,
}

impl Relatives {
    /// Leaves in `candidates` those that there is room for, and notes the files of the others.
    pub(super) fn cut_short<T>(&mut self, candidates: &mut Vec<T>, file: impl Fn(T) -> PathBuf) {
        self.unexamined.extend(candidates.drain(candidates.len().min(MAX_CANDIDATES)..).map(file));
    }
}

pub async fn of(usages: Usages<'_>, target: &Target) -> Result<Relatives, Fault> {
    let mut relatives = Relatives::default();
    if target.name.is_empty() || !DEFINITION.is_offered(usages.view) {
        return Ok(relatives);
    }
    if CONSTRUCTORS.contains(&target.name.as_str()) {
        let symbols = symbols::of(usages.view, &target.file).await?;
        let class = class_around(&symbols, target.offset);
        let is_declaration =
            symbols.iter().any(|symbol| symbol.name_at.abs_diff(target.offset) < target.name.len());
        relatives.class = class
            .filter(|_| is_declaration)
            .map(|class| Target::at(&target.file, target.text.clone(), class.name_at));
        return Ok(relatives);
    }
    aliases::add(usages, target, &mut relatives).await?;
    if usages.view.language_of(&target.file) == "python" {
        let places = target.ask(usages.view, DEFINITION).await?.found;
        let named = |place: &Location| {
            let found = Target::of(usages.view, &place.file, place.position)?;
            // ty points at the `self` of `self.name = …`.
            let skipped = if found.name == "self" { "self.".len() } else { 0 };
            let at = found.text.as_str().ceil_char_boundary(found.offset + skipped);
            let found = Target::at(&found.file, found.text, at);
            (found.name == target.name && dependencies::owner(&found.file).is_none())
                .then_some(found)
        };
        let Some(declared) = &places.iter().find_map(named) else { return Ok(relatives) };
        overrides::add(usages, declared, &mut relatives).await?;
        relatives.other_names.extend(stubs::twins(usages.view, declared).await?);
    }
    Ok(relatives)
}

/// The subclasses among `uses` of a class that have no `constructor` of their own.
pub async fn heirs(view: &View, uses: &Locations, constructor: &str) -> Result<Vec<Target>, Fault> {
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
