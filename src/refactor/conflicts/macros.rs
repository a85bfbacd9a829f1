//! A preprocessor's macros, whose bodies can name the variables around their use, or make up names.

use std::{collections::HashSet, iter::repeat};

use super::in_code;
use crate::{
    languages::Mention,
    references::Symbol,
    session::{Fault, Session, locations::Locations},
    syntax::{Kind, ScopeKind, words::words as words_in},
};

const MAX_MACRO_DEPTH: usize = 8;

/// A mention of the local `symbol` in a macro that its function expands, directly or through others.
pub async fn in_macros(
    session: &Session,
    symbol: &Symbol,
    renamed: &[Mention],
) -> Result<Option<Mention>, Fault> {
    let (declared, document) = (&symbol.declared, &symbol.declared.document);
    let own = declared.binding().map(|binding| &document.facts.scopes[binding.scope]);
    let own = own.filter(|scope| scope.kind == ScopeKind::Local).map(|scope| &scope.span);
    // A function that a macro names may have no scope for its parameters.
    let function = document.around(declared.span.start, Kind::is_callable);
    let function = function.filter(|_| declared.declaration().is_none()).map(|it| &it.span);
    let is_exposed = document.language.rules().has_one_global_scope;
    let Some(scope) = function.or(own).filter(|_| is_exposed) else { return Ok(None) };
    let is_free = |it: &Mention| {
        let before = it.document.source()[..it.span.start].trim_end();
        it.binding().is_none() && !before.ends_with('.') && !before.ends_with("->")
    };
    // Each word that leads to the name, with the mention that it leads to.
    let mut leads = vec![(symbol.name().to_owned(), None::<Mention>)];
    for _ in 0..MAX_MACRO_DEPTH {
        let words = Vec::from_iter(leads.iter().map(|(word, _)| word.clone()));
        let holders = session.documents(session.sources_with(&words).await?.files).await?;
        let mut macros = Vec::new();
        for (holder, (word, end)) in holders.iter().flat_map(|it| repeat(it).zip(&leads)) {
            for mention in in_code(holder, word).into_iter().filter(|it| !renamed.contains(it)) {
                let around = holder.around(mention.span.start, |kind| kind == Kind::Macro);
                let around = around.filter(|it| it.name != mention.span && is_free(&mention));
                let name = around.map(|it| holder.at(&it.name).to_owned());
                macros.extend(name.map(|name| (name, end.clone().or(Some(mention)))));
            }
        }
        let is_expanded =
            |name: &str| in_code(document, name).iter().any(|it| scope.contains(&it.span.start));
        if let Some((_, end)) = macros.iter().find(|(name, _)| is_expanded(name)) {
            return Ok(end.clone());
        } else if macros.is_empty() {
            break;
        }
        macros.sort_by(|left, right| left.0.cmp(&right.0));
        macros.dedup_by(|later, earlier| later.0 == earlier.0);
        leads = macros;
    }
    Ok(None)
}

/// Where the server has a use of `symbol` at a macro that leads to none of the `renamed` mentions.
pub async fn pasted_use(
    session: &Session,
    symbol: &Symbol,
    places: &Locations,
    renamed: &[Mention],
) -> Result<Option<Mention>, Fault> {
    if !symbol.declared.document.language.rules().has_one_global_scope {
        return Ok(None);
    }
    let mut own = Locations::default();
    own.found.clone_from(&places.found);
    let mut calls = session.mentions_at(own, symbol.name()).await?;
    let mut seen = HashSet::from([symbol.name().to_owned()]);
    calls.retain(|it| it.is_call() && seen.insert(it.name().to_owned()));
    for call in calls {
        if !may_spell(session, call.name(), symbol.name(), renamed).await? {
            return Ok(Some(call));
        }
    }
    Ok(None)
}

/// False if `callee` is a macro that pastes words together, directly or through others, and has no
/// body on the way with one of the `renamed` mentions of `name`.
async fn may_spell(
    session: &Session,
    callee: &str,
    name: &str,
    renamed: &[Mention],
) -> Result<bool, Fault> {
    let (mut words, mut pastes) = (vec![callee.to_owned()], false);
    for _ in 0..MAX_MACRO_DEPTH {
        let holders = session.documents(session.sources_with(&words).await?.files).await?;
        let mut next = Vec::new();
        for holder in &holders {
            let macros = holder.facts.declarations.iter().filter(|it| it.kind == Kind::Macro);
            for own in macros.filter(|it| words.iter().any(|word| word == holder.at(&it.name))) {
                let is_in_body = |it: &Mention| own.span.contains(&it.span.start);
                if holder.mentions(name).any(|it| is_in_body(&it) && renamed.contains(&it)) {
                    return Ok(true);
                }
                let body = holder.at(&(own.name.end..own.span.end));
                pastes |= body.contains("##");
                next.extend(words_in(body).map(str::to_owned));
            }
        }
        if next.is_empty() {
            break;
        }
        words = next;
    }
    Ok(!pastes)
}
