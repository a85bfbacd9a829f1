//! How a change to C# code reaches other files.

use super::CSharp;
use crate::{
    languages::{Document, Impact},
    syntax::Import,
};

impl Impact for CSharp {
    fn is_ambient_import(&self, document: &Document, import: &Import) -> bool {
        document.at(&import.span).starts_with("global")
    }

    fn may_be_off(&self, _: &str) -> bool {
        true
    }
}
