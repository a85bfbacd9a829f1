//! The build tags to load a Go project with, so that files such as integration tests take part.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    fs::File,
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use bifrost_actors::{backend::Source, dialect::gopls::is_system};
use rayon::prelude::*;

use super::Go;
use crate::{languages::Document, syntax::words::words};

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

fn is_custom(tag: &&str) -> bool {
    let is_version = tag.starts_with("go1") || tag.starts_with(|first: char| first.is_numeric());
    !is_system(tag) && !is_version && !RESERVED.split(' ').any(|own| own == *tag)
}

/// Whether a constraint needs some tag of the project's own to be on.
pub(super) fn is_additive(expression: &str) -> bool {
    !expression.contains(['!', '.', '|']) && words(expression).any(|tag| is_custom(&tag))
}

pub(super) fn constraint(file: &Path) -> Option<String> {
    constraint_in(File::open(file).ok()?)
}

pub(super) fn constraint_in(source: impl Read) -> Option<String> {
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
