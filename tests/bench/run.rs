//! The benchmark: Bifrost beside its baselines, in one run. Every timed answer is checked.
//!
//! `cargo bench -- [PART...]` runs the named parts, or all of them.

mod edit;
mod hook;
mod measure;
mod search;
#[path = "../support/mod.rs"]
mod support;

const PARTS: &[(&str, fn())] = &[("edit", edit::run), ("search", search::run), ("hook", hook::run)];

fn main() {
    let wanted: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for (name, run) in PARTS {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            measure::heading(name);
            run();
        }
    }
}
