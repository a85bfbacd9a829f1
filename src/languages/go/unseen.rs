//! The changes that break `go build` and that gopls calls clean.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use bifrost_actors::backend::Source;

use super::{
    Go,
    tags::{constraint, constraint_in, is_additive},
};
use crate::{languages::Document, syntax::Kind};

/// Whether the change leaves a program with no `main`, which only the linker misses. This blocks.
pub fn loses_main(old: &Document, new: &Document) -> bool {
    let has_main = |document: &Document| {
        let mut functions =
            document.facts.declarations.iter().filter(|it| it.kind == Kind::Function);
        functions.any(|it| document.at(&it.name) == "main")
    };
    if !has_main(old) || has_main(new) {
        return false;
    }
    let is_program = |it: &Document| package(it) == Some("main");
    let others =
        siblings(&new.file).filter(|it| constraint(it).is_none_or(|tags| tags != "ignore"));
    let others = Vec::from_iter(others.filter_map(|it| read(&it)));
    !others.iter().any(|it| has_main(it))
        && (is_program(new) || others.iter().any(|it| is_program(it)))
}

/// Whether the change gives a folder two packages. gopls 0.20 may blame only the other files. This
/// blocks.
pub fn splits_package(old: &Document, new: &Document) -> bool {
    let Some(own) = package(new).filter(|own| package(old) != Some(own)) else { return false };
    let is_test = new.file.to_string_lossy().ends_with("_test.go");
    is_always_built(&new.file, constraint_in(new.source().as_bytes()))
        && package_beside(&new.file)
            .is_some_and(|other| own != other && !(is_test && own == format!("{other}_test")))
}

/// The package that every build has in the folder of `file`, by its other files. This blocks.
pub fn package_beside(file: &Path) -> Option<String> {
    let others = siblings(file).filter(|it| !it.to_string_lossy().ends_with("_test.go"));
    let mut others = others.filter(|it| is_always_built(it, constraint(it)));
    others.find_map(|it| package(&*read(&it)?).map(str::to_owned))
}

fn is_always_built(file: &Path, constraint: Option<String>) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    constraint.is_none()
        && !name.starts_with(['.', '_'])
        && !file.iter().any(|part| part == "testdata")
}

/// The package's clause has the first name.
pub fn package(document: &Document) -> Option<&str> {
    Some(document.at(&document.facts.identifiers.first()?.span))
}

/// Whether the change from `old` to `new` has a file with no tag use a name that only a tagged file
/// of its package declares. The server has the tags on, and the default build does not. This blocks.
pub fn lacks_tag(old: &Document, new: &Document) -> bool {
    let side = |document: &Document| constraint_in(document.source().as_bytes());
    let (was, is) = (side(old), side(new));
    let tagged = |file: &PathBuf| constraint(file).is_some_and(|it| is_additive(&it));
    let untagged =
        || siblings(&new.file).filter(|it| constraint(it).is_none()).filter_map(|it| read(&it));
    let (mut declared, used) = match &is {
        None => {
            let used =
                if was.is_none() { &free_names(new) - &free_names(old) } else { free_names(new) };
            let others = siblings(&new.file).filter(|it| !used.is_empty() && tagged(it));
            (others.filter_map(|it| read(&it)).flat_map(|it| top_names(&it)).collect(), used)
        }
        Some(tags) if is_additive(tags) => {
            let is_newly_tagged = was.is_none() && !old.source().is_empty();
            let names =
                if is_newly_tagged { top_names(new) } else { &top_names(new) - &top_names(old) };
            // Other packages may use these, unless they are a test's.
            let is_test = new.file.to_string_lossy().ends_with("_test.go");
            if is_newly_tagged
                && !is_test
                && names.iter().any(|it| it.starts_with(char::is_uppercase))
            {
                return true;
            }
            let users = untagged().filter(|_| !names.is_empty());
            let used = users.flat_map(|it| free_names(&it)).collect();
            (names, used)
        }
        Some(_) => return false,
    };
    declared.retain(|name| used.contains(name));
    // A file for the other side of the tag may declare it too.
    let others = siblings(&new.file).filter(|it| !declared.is_empty() && !tagged(it));
    let there: HashSet<_> =
        others.filter_map(|it| read(&it)).flat_map(|it| top_names(&it)).collect();
    !declared.is_subset(&there)
}

/// The other Go files in the folder of `file`.
fn siblings(file: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = file.parent().into_iter().flat_map(fs::read_dir).flatten().flatten();
    let files = entries.map(|entry| entry.path());
    files.filter(move |other| other != file && other.extension().is_some_and(|it| it == "go"))
}

fn read(file: &Path) -> Option<Arc<Document>> {
    Some(Document::parse(file, Source::read(file).ok()?.text, &Go))
}

fn top_names(document: &Document) -> HashSet<String> {
    let top =
        document.facts.declarations.iter().filter(|it| it.parent.is_none() && it.owner.is_none());
    top.map(|it| document.at(&it.name).to_owned()).collect()
}

fn free_names(document: &Document) -> HashSet<String> {
    let free = document.free_names().into_iter();
    free.filter(|it| !["init", "_"].contains(it)).map(str::to_owned).collect()
}
