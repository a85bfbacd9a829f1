//! The benchmark: Bifrost beside its baselines, in one run. Every timed answer is checked.
//!
//! `tests/run bench [PART...]` runs the named parts, or all but the soak.

#[path = "../support/bare.rs"]
mod bare;
mod edit;
mod hook;
mod interfaces;
mod lsp;
mod measure;
#[path = "../support/projects.rs"]
mod projects;
mod scale;
mod search;
mod soak;
#[path = "../support/mod.rs"]
mod support;

const PARTS: &[(&str, fn())] = &[
    ("lsp", lsp::run),
    ("mcpls", lsp::peer::run),
    ("search", search::run),
    ("edit", edit::run),
    ("hook", hook::run),
    ("interfaces", interfaces::run),
    ("scale", scale::run),
];

fn main() {
    let wanted: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_known = |word: &&String| *word == "soak" || PARTS.iter().any(|(name, _)| name == word);
    if let Some(word) = wanted.iter().find(|word| !is_known(word)) {
        panic!("there is no part `{word}`");
    }
    for (name, run) in
        PARTS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name))
    {
        measure::heading(name);
        run();
    }
    if wanted.iter().any(|word| word == "soak") {
        soak::run();
    }
}
