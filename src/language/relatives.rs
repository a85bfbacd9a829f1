//! The other declarations through which a symbol is used, and which servers keep apart from it.

use std::path::PathBuf;

use bifrost_actors::dependencies;

use super::{
    Fault, aliases,
    features::DEFINITION,
    locations::Location,
    overrides, stubs,
    symbols::{self, class_around},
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
