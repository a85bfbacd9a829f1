//! Who uses a name. One pipeline serves references, callers, implementations and renames: ask the
//! server, follow related symbols, settle what syntax can, open what was skipped, look up the rest.

mod account;
mod aliases;
pub mod ancestry;
mod arguments;
mod built;
pub mod calls;
mod lookups;
mod reach;
mod related;
mod search;
mod survey;
mod symbol;
mod verdicts;

pub use account::{Account, Class, Tally};
use account::{Cause, Entry};
use futures_util::future::OptionFuture;
pub use lookups::unresolved_import;
use search::{Search, Sweep};
pub use symbol::{Nature, Symbol};

use crate::{
    gap::Gap,
    session::{Fault, Session, locations::Locations, target::Target},
    syntax::{Kind, Role},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    /// Every use, under any name.
    Uses,
    /// What must change its name together with the symbol.
    Renamed,
    Calls,
    Implementations,
}

pub struct Found {
    pub symbol: Symbol,
    pub places: Locations,
    /// What became of each mention of the symbol's own name.
    pub account: Account,
    /// A server cannot be expected to rename it: it takes it for several symbols, or does not see
    /// it, or it is a macro.
    pub is_beyond_server: bool,
}

/// The places that are `wanted` of the symbol at `target`. What they may lack is noted in `session`.
pub async fn find(session: &Session, target: &Target, wanted: Wanted) -> Result<Found, Fault> {
    let origin = session.document(&target.file).await?.mention(&target.word());
    let symbol =
        async { built::at_source(session, Symbol::of(session, origin.clone()).await?).await };
    // The sweep need not wait while the server finds the declaration.
    let is_far = origin.declaring_scope().is_none()
        && !origin.is_declaration()
        && origin.role() != Some(&Role::Label);
    let sweep = OptionFuture::from(is_far.then(|| Sweep::of(session, &origin, wanted)));
    let (symbol, sweep) = tokio::join!(symbol, sweep);
    let symbol = symbol?;
    let sweep = sweep.filter(|_| symbol.origin == origin).transpose()?;
    let mut found = Search::run(session, symbol, wanted, sweep).await?;
    let (declared, name) = (&found.symbol.declared, found.symbol.name());
    if wanted == Wanted::Calls
        && declared.declaration().is_some_and(|it| it.kind == Kind::Method)
        && let Some(user) = declared.document.language.relies_on_name(declared, name)
    {
        session.note(Gap::ImplicitCalls { name: name.to_owned(), user });
    }
    if matches!(wanted, Wanted::Uses | Wanted::Calls) {
        let more = aliases::uses(session, &found, wanted).await?;
        found.places.append(more);
    }
    Ok(found)
}
