//! Which of the project's classes a class inherits from.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
};

use bifrost_actors::{backend::View, dependencies, text::Point};

use super::{Fault, classes::base_name_ends, features::DEFINITION, target::Target};

/// A class, by its file and the line of its name.
pub type Class = (PathBuf, usize);

/// Remembers the bases that it has asked about.
#[derive(Default)]
pub struct Ancestry(HashMap<Class, Vec<Class>>);

impl Ancestry {
    /// `class` and its ancestors.
    pub async fn of(&mut self, view: &View, class: Class) -> Result<HashSet<Class>, Fault> {
        let (mut found, mut next) = (HashSet::new(), vec![class]);
        while let Some(class) = next.pop() {
            if !self.0.contains_key(&class) {
                self.0.insert(class.clone(), bases(view, &class).await?);
            }
            if found.insert(class.clone()) {
                next.extend(self.0[&class].iter().cloned());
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
            let is_own = dependencies::owner(&place.file).is_none();
            let declared = Target::of(view, &place.file, place.position).filter(|_| is_own);
            bases.extend(declared.map(|declared| (place.file, declared.point().line)));
        }
    }
    Ok(bases)
}
