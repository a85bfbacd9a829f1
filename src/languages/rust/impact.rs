//! How a change to Rust code reaches other files.

use super::Rust;
use crate::{
    languages::{Asset, Document, Impact},
    syntax::Identifier,
};

const INCLUDES: [&str; 3] = ["include", "include_bytes", "include_str"];

impl Impact for Rust {
    /// A check builds with `test` and without it, and `cfg_attr` turns off only an attribute.
    fn may_be_off(&self, conditional: &str) -> bool {
        let always = ["#[cfg(test)]", "#[cfg(not(test))]", "#![cfg(test)]", "#[cfg_attr"];
        !always.iter().any(|start| conditional.starts_with(start))
    }

    fn condition<'a>(&self, line: &'a str) -> Option<&'a str> {
        (line.starts_with("#[cfg(") && line.ends_with(")]")).then_some(line)
    }

    fn asset_sign(&self) -> Option<&'static str> {
        Some(r"\binclude(_bytes|_str)?!")
    }

    fn assets(&self, document: &Document) -> Vec<Asset> {
        let names = document.facts.identifiers.iter();
        let calls = names.filter(|it| INCLUDES.contains(&document.at(&it.span)));
        calls.filter_map(|call| included(document, call)).collect()
    }
}

/// The file that a macro names with a literal, alone or after the folder of its package.
fn included(document: &Document, name: &Identifier) -> Option<Asset> {
    let texts = &document.facts.texts;
    let next = &texts[texts.partition_point(|text| text.span.start < name.span.end)..];
    let first = &next.first()?.span;
    let mut lead = document.at(&(name.span.end..first.start)).to_owned();
    lead.retain(|sign| !sign.is_whitespace());
    let (base, path) = match (lead.trim_end_matches(['r', '#', '"']), document.at(first)) {
        ("!(", path) => (document.file.parent()?, path),
        ("!(concat!(env!(", "CARGO_MANIFEST_DIR") => {
            let package = document.file.ancestors().find(|it| it.join("Cargo.toml").is_file())?;
            (package, document.at(&next.get(1)?.span).trim_start_matches('/'))
        }
        _ => return None,
    };
    Some(Asset { offset: name.span.start, base: base.to_owned(), glob: path.to_owned() })
}
