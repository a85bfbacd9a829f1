//! The `cfg` attributes that stand over Rust code, and which of them are known to be on.

use std::{
    collections::HashSet,
    ops::Range,
    path::{Path, PathBuf},
};

use bifrost_actors::text::Text;

use super::statements::span_of_lines;
use crate::language::words::words;

/// A condition of only these and `target_*` is the same in every package.
const PLATFORM_WORDS: [&str; 7] =
    ["all", "any", "cfg", "debug_assertions", "not", "unix", "windows"];

pub struct Gate<'a> {
    line: &'a str,
    /// Where its condition starts.
    at: usize,
    /// The server says nothing of these, on or off.
    is_in_macro: bool,
}

/// The gates that, by indentation, stand over the code at `offset`. A build has `test` both ways.
pub fn over(text: &Text, offset: usize) -> Vec<Gate<'_>> {
    let mut gates = Vec::<Gate>::new();
    let (mut depth, mut is_sibling) = (usize::MAX, false);
    for number in (1..=text.point(offset).line).rev() {
        let Some(line) = text.line(number).filter(|line| !line.trim().is_empty()) else { continue };
        let (indent, code) = (line.len() - line.trim_start().len(), line.trim());
        if indent < depth {
            (depth, is_sibling) = (indent, false);
            if ["macro_rules!", "! {", "!{", "!(", "!["].iter().any(|call| code.contains(call)) {
                gates.iter_mut().for_each(|gate| gate.is_in_macro = true);
            }
        } else if indent == depth && code.ends_with([';', '}']) {
            is_sibling = true;
        }
        if indent == depth
            && (!is_sibling || code.starts_with("#!"))
            && let Some(column) = line.find("[cfg(")
            && !["[cfg(test)]", "[cfg(not(test))]"].iter().any(|gate| code.contains(gate))
        {
            let at = span_of_lines(text, number - 1..number).start + column;
            gates.push(Gate { line: code, at, is_in_macro: false });
        }
    }
    gates
}

/// The gates that were found to be on, each with its package if that can matter.
#[derive(Default)]
pub struct KnownOn(HashSet<(String, Option<PathBuf>)>);

impl KnownOn {
    pub fn has(&self, file: &Path, gate: &Gate) -> bool {
        self.0.contains(&key(file, gate))
    }

    /// Notes those of the `gates` in `file` that lie outside all that is turned `off`.
    pub fn learn(&mut self, file: &Path, gates: &[Gate], off: &[Range<usize>]) {
        let is_on = |gate: &&Gate| {
            let is_whole = gate.line.starts_with("#[cfg(") && gate.line.ends_with(")]");
            is_whole && !gate.is_in_macro && !off.iter().any(|span| span.contains(&gate.at))
        };
        self.0.extend(gates.iter().filter(is_on).map(|gate| key(file, gate)));
    }
}

fn key(file: &Path, gate: &Gate) -> (String, Option<PathBuf>) {
    let mut names = gate.line.split('"').step_by(2).flat_map(words);
    let package =
        match names.all(|name| PLATFORM_WORDS.contains(&name) || name.starts_with("target_")) {
            true => None,
            false => file.ancestors().skip(1).find(|folder| folder.join("Cargo.toml").exists()),
        };
    (gate.line.to_owned(), package.map(Path::to_owned))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cfg_covers_its_own_item_alone() {
        let text = Text::new(
            "#[cfg(a)]\n#[inline]\nfn f(\n    x: u8,\n) {\n    one();\n    yes();\n}\n\nfn g() {\n    \
             #[cfg(a)]\n    yes();\n    no();\n}\n#[cfg(test)]\nfn h() { no() }\n",
        );
        for (word, expected) in [("yes", 1), ("no()", 0)] {
            let mut places = text.as_str().match_indices(word);
            assert!(places.all(|(at, _)| over(&text, at).len() == expected), "{word}");
        }
    }

    #[test]
    fn a_feature_is_known_only_within_its_package() {
        let package = Path::new(env!("CARGO_MANIFEST_DIR"));
        let text =
            Text::new("#[cfg(feature = \"unix\")]\n#[cfg(target_os = \"linux\")]\nfn f() {}");
        let (gates, mut known) = (over(&text, text.as_str().len() - 1), KnownOn::default());
        known.learn(&package.join("src/a.rs"), &gates, &[]);
        let known_in =
            |file| gates.iter().filter(|gate| known.has(&package.join(file), gate)).count();
        assert_eq!(["src/b.rs", "actors/src/b.rs"].map(known_in), [2, 1]);
    }
}
