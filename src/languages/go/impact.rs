//! How a change to Go code reaches other files.

use super::{Go, unseen};
use crate::{
    languages::{Asset, Audience, Document, Impact},
    syntax::Import,
};

const EMBED: &str = "//go:embed ";

impl Impact for Go {
    fn audience(&self, _: &Document) -> Audience {
        Audience::Folder
    }

    /// Only the package itself says what it is called. By custom that is a word near its path's end.
    fn qualifier<'a>(&self, document: &Document, import: &'a Import) -> Option<&'a str> {
        let is_used = |word: &&str| {
            let mut names = document.facts.identifiers.iter().map(|it| &it.span);
            names.any(|it| document.at(it) == *word && document.source()[it.end..].starts_with('.'))
        };
        let parts = import.module.rsplit('/').take(2);
        parts.flat_map(|part| part.split(['.', '-'])).find(is_used)
    }

    fn forbids_cycles(&self) -> bool {
        true
    }

    fn unseen_break(&self, old: &Document, new: &Document) -> Option<&'static str> {
        if unseen::loses_main(old, new) {
            return Some("its package has no `main` any more");
        } else if unseen::splits_package(old, new) {
            return Some("its package is not that of the other files in its folder");
        }
        unseen::lacks_tag(old, new).then_some("a name is used without its build tag")
    }

    fn asset_sign(&self) -> Option<&'static str> {
        Some(EMBED)
    }

    fn assets(&self, document: &Document) -> Vec<Asset> {
        let mut assets = Vec::new();
        for span in document.facts.texts.iter().map(|text| &text.span) {
            let Some(patterns) = document.at(span).strip_prefix(EMBED) else { continue };
            // Every second piece is in quotes, and may have spaces.
            let pieces = patterns.split(['"', '`']).enumerate();
            let globs =
                pieces.flat_map(|(at, it)| it.split(move |sign| sign == ' ' && at % 2 == 0));
            assets.extend(globs.map(str::trim).filter(|glob| !glob.is_empty()).map(|glob| Asset {
                offset: span.start,
                base: document.file.with_file_name(""),
                glob: glob.trim_start_matches("all:").to_owned(),
            }));
        }
        assets
    }

    /// A file with no package clause, or with another, would break its whole package.
    fn blank(&self, document: &Document) -> String {
        if let Some(package) = unseen::package_beside(&document.file) {
            return format!("package {package}\n");
        }
        let package = document.facts.identifiers.first().map_or(0, |name| name.span.end);
        format!("{}\n", document.at(&(0..package)))
    }
}
