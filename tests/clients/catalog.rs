//! The catalog's entries are whole, and none hides another.

use std::collections::{BTreeMap, HashSet};

use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    extension_to_language: BTreeMap<String, String>,
    install: String,
    inert: bool,
}

fn catalog() -> BTreeMap<String, Entry> {
    let whole: Value =
        serde_json::from_str(include_str!("../../src/servers/catalog.json")).unwrap();
    serde_json::from_value(whole).unwrap()
}

#[test]
fn entries_share_all_their_extensions_or_none() {
    let catalog = catalog();
    let built_in = ".py .pyi .ts .tsx .mts .cts .js .jsx .mjs .cjs .rs .cs .go .c .h .cc .cpp .hpp";
    let whole_names = ["CMakeLists.txt", "Containerfile", "Dockerfile", "Gemfile", "Rakefile"];
    let is_well_formed = |name: &&str| name.starts_with('.') || whole_names.contains(name);
    let mut claims: Vec<HashSet<&str>> = vec![built_in.split(' ').collect()];
    for (family, entry) in &catalog {
        let own: HashSet<_> = entry.extension_to_language.keys().map(String::as_str).collect();
        assert!(!own.is_empty() && own.iter().all(is_well_formed), "{family}");
        assert!(claims.iter().all(|other| other.is_disjoint(&own) || *other == own), "{family}");
        assert_eq!(entry.install.lines().count(), 1, "{family}");
        claims.push(own);
    }
}

/// An inert server starts in any repository, so the list must not grow by accident.
#[test]
fn only_plain_parsers_are_inert() {
    let inert: Vec<_> =
        catalog().into_iter().filter(|(_, entry)| entry.inert).map(|(family, _)| family).collect();
    assert_eq!(inert, ["css", "dockerfile", "json", "markdown"]);
}
