//! Which classes a class inherits from.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
};

use bifrost_actors::{backend::View, dependencies, text::Point};

use super::{Fault, classes::base_name_ends, features::DEFINITION, target::Target};

/// A class, by its file and the line of its name.
pub type Class = (PathBuf, usize);

/// Remembers the bases that it has asked about. By default it keeps to the project's classes.
#[derive(Default)]
pub struct Ancestry {
    known: HashMap<Class, Vec<Class>>,
    has_libraries: bool,
}

impl Ancestry {
    pub fn with_libraries() -> Self {
        Self { has_libraries: true, ..Self::default() }
    }

    /// `class` and its ancestors.
    pub async fn of(&mut self, view: &View, class: Class) -> Result<HashSet<Class>, Fault> {
        let (mut found, mut next) = (HashSet::new(), vec![class]);
        while let Some(class) = next.pop() {
            if !self.known.contains_key(&class) {
                let mut bases = bases(view, &class).await?;
                bases.retain(|(file, _)| self.has_libraries || dependencies::owner(file).is_none());
                self.known.insert(class.clone(), bases);
            }
            if found.insert(class.clone()) {
                next.extend(self.known[&class].iter().cloned());
            }
        }
        Ok(found)
    }
}

async fn bases(view: &View, (file, line): &Class) -> Result<Vec<Class>, Fault> {
    let Ok(text) = view.open(file) else { return Ok(Vec::new()) };
    let start = text.offset_of_point(Point { line: *line, column: 1 }).unwrap_or_default();
    let mut bases = Vec::new();
    for end in base_name_ends(&text.as_str()[start..], view.language_of(file)) {
        let base =
            Target::at(file, text.clone(), text.as_str().floor_char_boundary(start + end - 1));
        for place in base.ask(view, DEFINITION).await?.found {
            let declared = Target::of(view, &place.file, place.position);
            bases.extend(declared.map(|declared| (place.file, declared.point().line)));
        }
    }
    Ok(bases)
}
