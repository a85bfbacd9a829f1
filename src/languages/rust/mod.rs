//! Rust.

mod impact;
mod inputs;
mod members;
mod names;
mod resolver;
mod rustup;
mod servers;
mod syntax;

use std::path::Path;

use super::{Language, Resolver, servers::Builtin};
use crate::syntax::Parser;

/// Those of every edition, and those that are reserved. `union` and its like can be names.
const KEYWORDS: &str = "_ Self abstract as async await become box break const continue crate do \
    dyn else enum extern false final fn for gen if impl in let loop macro match mod move mut \
    override priv pub ref return self static struct super trait true try type typeof unsafe \
    unsized use virtual where while yield";

pub struct Rust;

impl Language for Rust {
    fn ids(&self) -> &'static [(&'static str, &'static str)] {
        &[(".rs", "rust")]
    }

    fn parser(&self) -> Parser {
        Parser { name: "rust", parse: syntax::parse }
    }

    fn servers(&self) -> Option<&'static Builtin> {
        Some(&servers::FAMILY)
    }

    fn is_keyword(&self, _: &Path, name: &str) -> bool {
        is_among(KEYWORDS, name)
    }

    fn resolver(&self, tree: &Path) -> Box<dyn Resolver> {
        Box::new(resolver::Crates::new(tree))
    }
}

/// Whether `word` is in a `list` that has spaces between its words.
fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|own| own == word)
}
