//! The methods that stand for one another in a family of Python classes.
//!
//! pyright and ty take a method and its override for unrelated symbols, so a call on a subclass
//! is no reference to the base's method, and a rename would cut the two apart.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
};

use bifrost_actors::{
    backend::View,
    dependencies,
    text::{Point, Text},
};

use super::{
    Fault,
    classes::base_name_ends,
    features::DEFINITION,
    mentions::texts_with,
    relatives::Relatives,
    target::Target,
    usages::Usages,
    words::{is_comment, occurrences},
};

/// A class, by its file and the line of its header.
type Class = (PathBuf, usize);

/// Adds the methods that share an ancestor's method with `target`, if it is a method.
pub async fn add(
    usages: Usages<'_>,
    target: &Target,
    relatives: &mut Relatives,
) -> Result<(), Fault> {
    let view = usages.view;
    let mut methods = Vec::new();
    let phrase = format!("def {}", target.name);
    for (file, text) in texts_with(usages, std::slice::from_ref(&phrase)).await? {
        for at in occurrences(text.as_str(), &phrase) {
            let method = Target::at(&file, text.clone(), at + "def ".len());
            let class = class_around(&text, method.point().line);
            methods.extend(class.map(|line| ((file.clone(), line), method)));
        }
    }
    // Special methods are called by syntax, not by name.
    if methods.len() < 2 || target.name.starts_with("__") {
        return Ok(());
    }
    let declared = target.ask(view, DEFINITION).await?.found;
    let is_own = |method: &Target| {
        declared.iter().any(|place| {
            place.file == method.file && place.position.line as usize + 1 == method.point().line
        })
    };
    let Some(own) = methods.iter().position(|(_, method)| is_own(method)) else { return Ok(()) };
    methods.swap(0, own);
    relatives.cut_short(&mut methods, |(_, method)| method.file);

    let declaring: HashSet<Class> = methods.iter().map(|(class, _)| class.clone()).collect();
    let mut known_bases = HashMap::new();
    let mut lineages = Vec::new();
    for (class, method) in methods {
        let lineage = ancestors(view, class, &mut known_bases).await?;
        lineages.push((lineage.intersection(&declaring).cloned().collect::<HashSet<_>>(), method));
    }
    // A class with two bases joins their families, so the family grows until it stops.
    let mut family = lineages[0].0.clone();
    while let Some(next) = lineages.iter().position(|(lineage, _)| !lineage.is_disjoint(&family)) {
        let (lineage, method) = lineages.swap_remove(next);
        family.extend(lineage);
        view.open(&method.file)?;
        relatives.other_names.push(method);
    }
    Ok(())
}

/// `class` and the project's classes that it inherits from.
async fn ancestors(
    view: &View,
    class: Class,
    known_bases: &mut HashMap<Class, Vec<Class>>,
) -> Result<HashSet<Class>, Fault> {
    let (mut found, mut next) = (HashSet::new(), vec![class]);
    while let Some(class) = next.pop() {
        if !known_bases.contains_key(&class) {
            known_bases.insert(class.clone(), bases(view, &class).await?);
        }
        if found.insert(class.clone()) {
            next.extend(known_bases[&class].iter().cloned());
        }
    }
    Ok(found)
}

async fn bases(view: &View, (file, line): &Class) -> Result<Vec<Class>, Fault> {
    let Ok(text) = view.open(file) else { return Ok(Vec::new()) };
    let start = text.offset_of_point(Point { line: *line, column: 1 }).unwrap_or_default();
    let mut bases = Vec::new();
    for end in base_name_ends(&text.as_str()[start..]) {
        let base =
            Target::at(file, text.clone(), text.as_str().floor_char_boundary(start + end - 1));
        let places = base
            .ask(view, DEFINITION)
            .await?
            .found
            .into_iter()
            .filter(|place| dependencies::owner(&place.file).is_none());
        bases.extend(places.map(|place| (place.file, place.position.line as usize + 1)));
    }
    Ok(bases)
}

/// The line of the class that directly holds the `def` on `line`.
fn class_around(text: &Text, line: usize) -> Option<usize> {
    let indentation = |source: &str| source.len() - source.trim_start().len();
    let own = indentation(text.line(line)?);
    let opens_block = |source: &str| {
        ["class ", "def ", "async def "].iter().any(|start| source.trim_start().starts_with(start))
    };
    let is_outer = |number: &usize| {
        text.line(*number).is_some_and(|source| {
            indentation(source) < own && !is_comment(source) && opens_block(source)
        })
    };
    (1..line).rfind(is_outer).filter(|number| {
        text.line(*number).is_some_and(|source| source.trim_start().starts_with("class "))
    })
}
