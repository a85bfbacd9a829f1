//! The build tags to load a Go project with, so that files such as integration tests take part.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    fs::{self, File},
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
    sync::Arc,
};

use bifrost_actors::{backend::Source, dialect::gopls::is_system};
use rayon::prelude::*;

use super::Go;
use crate::{
    languages::Document,
    syntax::{Role, words::words},
};

const MAX_ENTRIES: usize = 200_000;
const MAX_HEADER_BYTES: u64 = 16 << 10;
/// The toolchain sets these, or by custom they mark files that are never built with the rest.
const RESERVED: &str =
    "cgo gc gccgo unix race msan asan ignore tools generate gofuzz mage wireinject";

/// The tags under `root` that only add files. One that some file negates chooses between builds, and
/// so do two whose files declare the same name.
pub fn additive(root: &Path) -> BTreeSet<String> {
    let mut walk = ignore::WalkBuilder::new(root);
    walk.filter_entry(|entry| entry.file_name() != "vendor" && entry.file_name() != "testdata");
    let files = walk.build().flatten().take(MAX_ENTRIES).map(ignore::DirEntry::into_path);
    let files: Vec<_> =
        files.filter(|file| file.extension().is_some_and(|it| it == "go")).collect();
    let constrained: BTreeMap<_, _> =
        files.par_iter().filter_map(|file| Some((file, constraint(file)?))).collect();

    let (mut tags, mut spoiled) = (BTreeSet::new(), BTreeSet::new());
    for expression in constrained.values() {
        let is_plain = !expression.contains(['!', '.']);
        let list = if is_plain { &mut tags } else { &mut spoiled };
        list.extend(words(expression).filter(is_custom));
    }
    tags.retain(|tag| !spoiled.contains(tag));

    let own_tags = |file: &PathBuf| {
        let all = constrained.get(file).into_iter().flat_map(|expression| words(expression));
        all.filter(|tag| tags.contains(tag)).collect::<Vec<_>>()
    };
    let tagged = files.par_iter().filter(|file| !own_tags(file).is_empty());
    let tagged: Vec<_> = tagged.map(|file| (file, declared(file, |_| true))).collect();
    let mut wanted = HashMap::<_, HashSet<&str>>::new();
    for (file, names) in &tagged {
        let last_words = names.iter().filter_map(|name| words(name).last());
        wanted.entry(file.parent()).or_default().extend(last_words);
    }
    // The server waits for this, so a file is parsed only if it has one of those words.
    let sibling = |file| {
        let wanted = wanted.get(&PathBuf::as_path(file).parent())?;
        Some((file, declared(file, |text| words(text).any(|word| wanted.contains(word)))))
    };
    let siblings = files.par_iter().filter(|file| own_tags(file).is_empty());
    let siblings: Vec<_> = siblings.filter_map(sibling).collect();
    let mut declaring = HashMap::<_, Vec<&PathBuf>>::new();
    for (file, names) in tagged.into_iter().chain(siblings) {
        names
            .into_iter()
            .for_each(|name| declaring.entry((file.parent(), name)).or_default().push(file));
    }
    for files in declaring.values() {
        if files.iter().any(|file| own_tags(file) != own_tags(files[0])) {
            spoiled.extend(files.iter().flat_map(|file| own_tags(file)));
        }
    }
    tags.difference(&spoiled).map(ToString::to_string).collect()
}

/// Whether the change from `old` to `new` has a file with no tag use a name that only a tagged file
/// of its package declares. The server has the tags on, and the default build does not. This blocks.
pub fn is_needed_across(old: &Document, new: &Document) -> bool {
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
pub fn siblings(file: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = file.parent().into_iter().flat_map(fs::read_dir).flatten().flatten();
    let files = entries.map(|entry| entry.path());
    files.filter(move |other| other != file && other.extension().is_some_and(|it| it == "go"))
}

pub fn read(file: &Path) -> Option<Arc<Document>> {
    Some(Document::parse(file, Source::read(file).ok()?.text, &Go))
}

fn top_names(document: &Document) -> HashSet<String> {
    let top =
        document.facts.declarations.iter().filter(|it| it.parent.is_none() && it.owner.is_none());
    top.map(|it| document.at(&it.name).to_owned()).collect()
}

/// The names that `document` takes from its package or from the language.
fn free_names(document: &Document) -> HashSet<String> {
    let (facts, text) = (&document.facts, document.source());
    let variables = facts.identifiers.iter().filter(|it| it.role == Role::Variable);
    let free = variables.filter(|it| facts.binding_of(text, it).is_none());
    free.map(|it| document.at(&it.span).to_owned()).filter(|it| it != "init" && it != "_").collect()
}

fn is_custom(tag: &&str) -> bool {
    let is_version = tag.starts_with("go1") || tag.starts_with(|first: char| first.is_numeric());
    !is_system(tag) && !is_version && !RESERVED.split(' ').any(|own| own == *tag)
}

/// Whether a constraint needs some tag of the project's own to be on.
fn is_additive(expression: &str) -> bool {
    !expression.contains(['!', '.', '|']) && words(expression).any(|tag| is_custom(&tag))
}

fn constraint(file: &Path) -> Option<String> {
    constraint_in(File::open(file).ok()?)
}

fn constraint_in(source: impl Read) -> Option<String> {
    let lines = BufReader::new(source.take(MAX_HEADER_BYTES)).lines();
    let mut header = lines.map_while(Result::ok).take_while(|line| !line.starts_with("package "));
    header.find_map(|line| {
        Some(line.trim_start_matches('\u{feff}').strip_prefix("//go:build ")?.into())
    })
}

/// The names that `file` adds to its package, with their types for methods, if its text
/// `matters`.
fn declared(file: &Path, matters: impl Fn(&str) -> bool) -> Vec<String> {
    let source = Source::read(file).ok().filter(|source| matters(source.text.as_str()));
    let Some(source) = source else { return Vec::new() };
    let document = Document::parse(file, source.text, &Go);
    let is_tests = document
        .source()
        .lines()
        .any(|it| it.starts_with("package ") && it.trim_end().ends_with("_test"));
    let declarations = document.facts.declarations.iter();
    let names = declarations.map(|it| document.path_of(it).join("."));
    let names = names.filter(|name| !matches!(name.split('.').next(), Some("init" | "_")));
    names.map(|name| format!("{is_tests} {name}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_system_with_no_port_is_no_tag_of_the_project() {
        let root = tempfile::tempdir().unwrap();
        for tag in ["hurd", "sparc64", "slow"] {
            let text = format!("//go:build {tag}\n\npackage a\n\nconst {tag} = 1\n");
            std::fs::write(root.path().join(format!("{tag}.go")), text).unwrap();
        }
        assert_eq!(Vec::from_iter(additive(root.path())), ["slow"]);
    }
}
