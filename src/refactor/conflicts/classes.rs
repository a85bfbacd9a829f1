//! What a renamed member would come to override, or cease to.

use super::Conflict;
use crate::{
    languages::{Mention, Overrides},
    references::{
        Nature, Symbol,
        ancestry::{Ancestry, class_of},
    },
    session::{Fault, Session},
    syntax::Span,
};

/// For how many classes the ancestors are looked at.
const MAX_CLASSES: usize = 300;

/// A member of an ancestor or a descendant that a renamed member would join, or would leave.
pub async fn in_hierarchy(
    session: &Session,
    renamed: &[Mention],
    existing: &[Mention],
    new_name: &str,
) -> Result<Option<Conflict>, Fault> {
    let (own, mut ancestry) = (members(renamed), Ancestry::new(session, true));
    let is_static = |member: &Mention| member.declaration().is_some_and(|it| it.is_static);
    let is_callable =
        |member: &Mention| member.declaration().is_some_and(|it| it.kind.is_callable());
    for (class, member) in own.iter().take(MAX_CLASSES) {
        let language = member.document.language;
        for ancestor in
            ancestry.of(class).await?.into_iter().filter(|it| it != class).collect::<Vec<_>>()
        {
            let find = |name: &str| {
                let is_its = |it: &Mention| {
                    class_of(it).as_ref() == Some(&ancestor) && is_static(it) == is_static(member)
                };
                ancestor
                    .document
                    .mentions(name)
                    .find(is_its)
                    .filter(|_| language.is_inherited(name))
            };
            // With one base, a namesake that the server leaves is an overload.
            let is_parted = |other: &Mention| {
                is_callable(other)
                    && class.declaration().is_some_and(|it| it.bases.len() > 1)
                    && own.len() > 1
                    && own.iter().all(|(class, _)| *class != ancestor)
            };
            if let Some(other) = find(member.name()).filter(|it| !session.is_own(it.file())) {
                return Ok(Some(Conflict::Inherited(other)));
            } else if let Some(other) = find(member.name()).filter(is_parted) {
                return Ok(Some(Conflict::Parted(other)));
            } else if let Some(other) = find(new_name) {
                return Ok(Some(Conflict::Taken(other)));
            }
        }
    }
    let mut others = members(existing);
    others.retain(|(class, other)| {
        let has_bases = class.declaration().is_some_and(|it| !it.bases.is_empty());
        !own.is_empty() && has_bases && other.document.language.is_inherited(new_name)
    });
    for (class, other) in others.into_iter().take(MAX_CLASSES) {
        let ancestors = ancestry.of(&class).await?;
        if own
            .iter()
            .any(|(own, member)| ancestors.contains(own) && is_static(member) == is_static(&other))
        {
            return Ok(Some(Conflict::Taken(other)));
        }
    }
    in_mixins(session, &mut ancestry, renamed, existing).await
}

/// For a method's parameter, its namesake in a library's method that is overridden.
pub async fn in_library_method(
    session: &Session,
    symbol: &Symbol,
) -> Result<Option<Mention>, Fault> {
    let method_of = |it: &Mention| Some(it.beside(&it.function_of_parameter()?.name));
    let method = method_of(&symbol.declared).filter(|it| {
        let language = it.document.language;
        symbol.nature == Nature::Parameter
            && language.rules().overrides == Overrides::Bases
            && language.is_inherited(it.name())
            && !language.is_receiver(&symbol.declared)
    });
    let Some((class, method)) = method.as_ref().and_then(class_of).zip(method) else {
        return Ok(None);
    };
    let ancestors = Ancestry::new(session, true).of(&class).await?;
    Ok(ancestors.iter().filter(|it| !session.is_own(it.file())).find_map(|ancestor| {
        let is_it =
            |own: Mention| own.name() == method.name() && class_of(&own).as_ref() == Some(ancestor);
        ancestor.document.mentions(symbol.name()).find(|it| method_of(it).is_some_and(is_it))
    }))
}

/// A member that has the old name or the new, in another base of a class that inherits a renamed one.
async fn in_mixins(
    session: &Session,
    ancestry: &mut Ancestry<'_>,
    renamed: &[Mention],
    existing: &[Mention],
) -> Result<Option<Conflict>, Fault> {
    let own = members(renamed);
    // Elsewhere the compiler tells, and a namesake may be an overload.
    let is_silent =
        |member: &Mention| member.document.language.rules().overrides == Overrides::Bases;
    let Some((_, member)) = own.first().filter(|(_, it)| is_silent(it)) else { return Ok(None) };
    let names = Vec::from_iter(own.iter().map(|(class, _)| class.name().to_owned()));
    let users = session.documents(session.sources_with(&names).await?.files).await?;
    let heirs = Vec::from_iter(users.iter().flat_map(|user| {
        let classes = user.facts.declarations.iter().filter(|it| it.bases.len() > 1);
        let named = |base: &Span| names.iter().any(|name| name == user.at(base));
        classes.filter(move |it| it.bases.iter().any(named)).map(|it| user.mention(&it.name))
    }));
    let rivals = members(existing);
    for heir in heirs.iter().take(MAX_CLASSES) {
        let ancestors = Vec::from_iter(ancestry.of(heir).await?.iter().cloned());
        if !own.iter().any(|(class, _)| ancestors.contains(class)) {
            continue;
        } else if let Some((_, rival)) = rivals.iter().find(|(it, _)| ancestors.contains(it)) {
            return Ok(Some(Conflict::Taken(rival.clone())));
        }
        let mut others = ancestors.iter().filter(|it| own.iter().all(|(class, _)| class != *it));
        let namesake = others.find_map(|other| {
            other.document.mentions(member.name()).find(|it| class_of(it).as_ref() == Some(other))
        });
        if let Some(namesake) = namesake.filter(|it| it.document.language.is_inherited(it.name())) {
            return Ok(Some(Conflict::Parted(namesake)));
        }
    }
    Ok(None)
}

/// Those of `mentions` that declare a member, each with its class.
fn members(mentions: &[Mention]) -> Vec<(Mention, Mention)> {
    let members = mentions.iter().filter_map(|it| Some((class_of(it)?, it.clone())));
    let mut members: Vec<_> = members.collect();
    members.dedup_by(|later, earlier| later.0 == earlier.0);
    members
}
