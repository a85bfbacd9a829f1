//! Leads from the stubs that a package builds, which other packages import, to its source and back.

use std::path::{Path, PathBuf};

use super::Symbol;
use crate::{
    languages::Mention,
    session::{Fault, Session},
};

/// `symbol` as its source declares it, if the server knows it from a built stub.
pub async fn at_source(session: &Session, symbol: Symbol) -> Result<Symbol, Fault> {
    let declared = symbol.declared.clone();
    let language = declared.document.language;
    if !language.is_stub(declared.file()) {
        return Ok(symbol);
    }
    let find = move |session: &Session| same_in(session, &declared, |it| language.sources_of(it));
    let Some(source) = session.unblock(find).await?.into_iter().next() else { return Ok(symbol) };
    session.view.open(source.file())?;
    Symbol::of(session, source).await
}

/// What has been built from the declaration `declared`. This blocks.
pub fn stubs(session: &Session, declared: &Mention) -> Vec<Mention> {
    same_in(session, declared, |file| declared.document.language.built_from(file))
}

/// The declarations, in the `counterparts` of its file, that have the same path as `declared`.
fn same_in(
    session: &Session,
    declared: &Mention,
    counterparts: impl Fn(&Path) -> Vec<PathBuf>,
) -> Vec<Mention> {
    let Some(own) = declared.path() else { return Vec::new() };
    let mut found = Vec::new();
    for document in counterparts(declared.file()).iter().filter_map(|it| session.parse(it).ok()) {
        found.extend(
            document.mentions(declared.name()).filter(|it| it.path().as_ref() == Some(&own)),
        );
    }
    found
}
