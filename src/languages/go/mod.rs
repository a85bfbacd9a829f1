//! Go.

mod declarations;
mod impact;
mod imports;
mod keys;
mod moves;
mod names;
mod servers;
mod syntax;
mod tags;
#[cfg(test)]
mod tests;
mod unseen;

use std::path::Path;

use super::{Language, Resolver, servers::Builtin};
use crate::syntax::Parser;

/// With the blank identifier, which nothing can refer to.
const KEYWORDS: &str = "_ break case chan const continue default defer else fallthrough for func \
    go goto if import interface map package range return select struct switch type var";

pub struct Go;

impl Language for Go {
    fn ids(&self) -> &'static [(&'static str, &'static str)] {
        &[(".go", "go")]
    }

    fn parser(&self) -> Parser {
        Parser { name: "go", parse: syntax::parse }
    }

    fn servers(&self) -> Option<&'static Builtin> {
        Some(&servers::FAMILY)
    }

    fn is_keyword(&self, _: &Path, name: &str) -> bool {
        KEYWORDS.split(' ').any(|keyword| keyword == name)
    }

    fn mover(&self) -> Option<&'static dyn super::moves::Mover> {
        Some(&Go)
    }

    fn embeds_bases(&self) -> bool {
        true
    }

    fn resolver(&self, tree: &Path) -> Box<dyn Resolver> {
        Box::new(imports::Modules::new(tree))
    }
}
