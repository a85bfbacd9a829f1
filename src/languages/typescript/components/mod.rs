//! Vue's and Svelte's components, which tsserver serves through a plugin for each.

mod expressions;
mod markup;
pub mod plugins;
pub mod renames;

use std::path::Path;

use super::syntax;
use crate::syntax::{
    Declaration, Export, FILE_SCOPE, Facts, Identifier, Input, Item, Parser, Role, TextSpan,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framework {
    Vue,
    Svelte,
}

impl Framework {
    const ALL: [Self; 2] = [Self::Vue, Self::Svelte];

    pub fn of(file: &Path) -> Option<Self> {
        let extension = file.extension()?;
        Self::ALL.into_iter().find(|framework| extension.eq_ignore_ascii_case(framework.id()))
    }

    /// The name of its package, its language and its extension.
    fn id(self) -> &'static str {
        match self {
            Self::Vue => "vue",
            Self::Svelte => "svelte",
        }
    }

    pub fn parser(self) -> Parser {
        match self {
            Self::Vue => Parser { name: self.id(), parse: |input| parse(input, Self::Vue) },
            Self::Svelte => Parser { name: self.id(), parse: |input| parse(input, Self::Svelte) },
        }
    }
}

/// The facts of a component's scripts, with the names and texts of its markup.
fn parse(input: &Input, framework: Framework) -> Option<Facts> {
    let markup = markup::read(input.text, framework);
    // Blanks keep each offset as it is in the file.
    let mut code = vec![b' '; input.text.len()];
    for span in &markup.scripts {
        code[span.clone()].copy_from_slice(&input.text.as_bytes()[span.clone()]);
        code.get_mut(span.end).into_iter().for_each(|after| *after = b'\n');
    }
    let text = String::from_utf8(code).ok()?;
    let mut facts =
        syntax::parse(&Input { extension: markup.extension, text: &text, ..*input }, false)?;

    // Markup has scopes of its own, so only the server can tell what a name there means.
    let name = |(span, _)| Identifier { span, role: Role::Unknown, scope: FILE_SCOPE, call: None };
    facts.identifiers.extend(markup.names.into_iter().map(name));
    facts.identifiers.sort_by_key(|identifier| identifier.span.start);
    facts.texts.extend(markup.texts.into_iter().map(|(span, kind)| TextSpan { span, kind }));
    facts.texts.sort_by_key(|text| text.span.start);
    (facts.shares_globals, facts.is_script) = (false, false);

    // The component is the default export, and any part of the file can bear on its type.
    facts.declarations.iter_mut().flat_map(|it| &mut it.parent).for_each(|parent| *parent += 1);
    let component = Declaration {
        span: 0..text.len(),
        exposes_body: true,
        is_implicit: true,
        ..Declaration::default()
    };
    facts.declarations.insert(0, component);
    let span = 0..input.text.chars().next().map_or(0, char::len_utf8);
    let export =
        Export { span, item: Item::Default, local: None, import: None, is_assigned: false };
    facts.exports.insert(0, export);
    Some(facts)
}
