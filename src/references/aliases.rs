//! The uses of a symbol under other names: aliases, and the classes that call a constructor.

use std::collections::HashSet;

use super::{
    Found, Nature, Symbol, Wanted, ancestry::class_of, calls, related::MAX_RELATIVES,
    search::Search,
};
use crate::{
    gap::{Gap, Obstacle},
    languages::{Mention, Resolution},
    session::{Fault, Session, locations::Locations},
    syntax::{Item, Kind},
};

/// The places beyond `found` that use its symbol, or that call it.
pub(super) async fn uses(
    session: &Session,
    found: &Found,
    wanted: Wanted,
) -> Result<Locations, Fault> {
    let mut places = Locations::default();
    if found.account.is_local {
        return Ok(places);
    }
    let declared = &found.symbol.declared;
    let is_constructor = declared.document.language.rules().inherits_constructors
        && declared.declaration().is_some_and(|found| found.kind == Kind::Constructor);
    let mut next = match class_of(declared).filter(|_| is_constructor) {
        Some(class) => vec![Symbol::of(session, class).await?],
        None => aliases(session, found).await?,
    };
    let (mut seen, mut searches) = (HashSet::from([declared.clone()]), 0..MAX_RELATIVES);
    while let Some(symbol) = next.pop() {
        if !seen.insert(symbol.origin.clone()) {
            continue;
        } else if searches.next().is_none() || session.view.open(symbol.origin.file()).is_err() {
            let (name, files) =
                (symbol.name().into(), vec![session.call.shown(symbol.origin.file())]);
            session.note(Gap::Unexamined { name, files, obstacle: Obstacle::OverLimit });
            break;
        }
        // A call hierarchy may not take an alias for a function.
        let more = Search::run(session, symbol, Wanted::Uses, None).await?;
        next.extend(aliases(session, &more).await?);
        // One search covers all the aliases of one name.
        seen.extend(more.account.uses().filter(|it| it.import().is_some()).cloned());
        if is_constructor {
            for heir in more
                .account
                .uses()
                .filter_map(|base| heir(base, declared.name()))
                .collect::<Vec<_>>()
            {
                next.push(Symbol::of(session, heir).await?);
            }
        }
        match wanted == Wanted::Calls || is_constructor {
            true => places.found.extend(calls::among(session, more.account.uses())),
            false => places.append(more.places),
        }
    }
    Ok(places)
}

/// The class that has `base` for a base, unless it has a `constructor` of its own.
fn heir(base: &Mention, constructor: &str) -> Option<Mention> {
    let heir = base.beside(&base.subtype()?.name);
    let mut namesakes = base.document.mentions(constructor);
    (!heir.span.is_empty() && !namesakes.any(|member| class_of(&member).as_ref() == Some(&heir)))
        .then_some(heir)
}

/// The symbol under each other name that an import or an export among the uses gives it.
async fn aliases(session: &Session, found: &Found) -> Result<Vec<Symbol>, Fault> {
    let mut names = Vec::new();
    if found.symbol.nature == Nature::Parameter {
        return Ok(Vec::new());
    }
    for mention in found.account.uses().collect::<Vec<_>>() {
        let facts = &mention.document.facts;
        if let Some(import) = mention.import() {
            let given = facts.exports_of(import).filter_map(|export| export.item.name());
            names.extend(import.local.iter().chain(given).map(|name| mention.beside(name)));
        }
        match mention.export().map(|export| &export.item) {
            Some(Item::Name(name)) => names.push(mention.beside(name)),
            Some(Item::Default) => names.extend(default_imports(session, mention).await?),
            _ => {}
        }
    }
    names.retain(|alias| alias.name() != found.symbol.name() && alias.name() != "_");
    Ok(names.into_iter().map(|alias| found.symbol.renamed_by(alias)).collect())
}

/// The names that other files give to the default export of the file of `exported`.
async fn default_imports(session: &Session, exported: &Mention) -> Result<Vec<Mention>, Fault> {
    let (file, language) = (exported.file().to_owned(), exported.document.language);
    let words = Vec::from_iter(language.module_name(&file));
    let users = session.documents(session.sources_with(&words).await?.files).await?;
    let find = move |session: &Session| {
        let (resolver, mut names) = (language.resolver(&session.site.tree), Vec::new());
        for user in &users {
            for import in user.facts.imports.iter().filter(|import| import.item == Item::Default) {
                let resolution = resolver.resolve(&user.file, user.source(), import);
                if matches!(resolution, Resolution::Files(files) if files.contains(&file)) {
                    let given =
                        user.facts.exports_of(import).filter_map(|export| export.item.name());
                    names.extend(import.local.iter().chain(given).map(|name| user.mention(name)));
                }
            }
        }
        names
    };
    session.unblock(find).await
}
