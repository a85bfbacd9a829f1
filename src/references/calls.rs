//! The server's call hierarchy, and the calls that it leaves out.

use std::collections::HashSet;

use bifrost_actors::{
    backend::View,
    protocol::{document, json::Answer},
};
use futures_util::future::try_join_all;
use lsp_types::Range;
use serde::Deserialize;
use serde_json::json;

use super::lookups::BATCH;
use crate::{
    Error,
    languages::Mention,
    render::clipped,
    session::{
        Fault, Session,
        features::{CALL_HIERARCHY, DEFINITION},
        locations::{Location, Locations, MAX_LABEL_WIDTH},
        target::Target,
    },
    syntax::{Kind, Role, ScopeKind},
};

/// The protocol's `CallHierarchyItem`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Function {
    name: String,
    uri: String,
    selection_range: Option<Range>,
}

/// An incoming or an outgoing call.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Call {
    /// The caller or the callee.
    #[serde(rename = "from", alias = "to")]
    other: Function,
    from_ranges: Option<Vec<Range>>,
}

/// The function itself.
pub async fn declared(view: &View, target: &Target) -> Result<Locations, Fault> {
    let functions = functions_at(view, target).await?;
    Ok(declarations(functions.iter().map(Answer::parse).collect::<Result<Vec<_>, _>>()?))
}

/// Each call to it.
pub async fn incoming(view: &View, target: &Target) -> Result<Locations, Fault> {
    let mut found = Locations::default();
    for Call { other, from_ranges } in ask(view, target, "callHierarchy/incomingCalls").await? {
        let label = format!("in {}", clipped(&other.name, MAX_LABEL_WIDTH));
        for range in from_ranges.unwrap_or_default() {
            found.add(&other.uri, Some(range), Some(label.clone()));
        }
    }
    Ok(found)
}

/// Those of `uses` that are calls, each with its caller.
pub(super) fn among<'a>(
    session: &Session,
    uses: impl Iterator<Item = &'a Mention>,
) -> impl Iterator<Item = Location> {
    uses.filter(|mention| mention.is_call() && !mention.is_declaration()).map(|call| {
        let around = |wanted| call.document.around(call.span.start, wanted);
        let caller = around(Kind::is_callable).or_else(|| around(|_| true));
        let name = caller.map(|caller| call.document.at(&caller.name)).filter(|it| !it.is_empty());
        let label = name.map(|name| format!("in {}", clipped(name, MAX_LABEL_WIDTH)));
        Location { label, ..Location::of(session, call) }
    })
}

/// The declaration of each function that it calls.
pub async fn outgoing(session: &Session, target: &Target) -> Result<Locations, Fault> {
    let calls = ask(&session.view, target, "callHierarchy/outgoingCalls").await?;
    let mut found = declarations(calls.into_iter().map(|call| call.other));
    if session.language_of(&target.file).rules().has_unlisted_calls {
        add_unlisted_callees(session, target, &mut found).await?;
    }
    Ok(found)
}

async fn add_unlisted_callees(
    session: &Session,
    target: &Target,
    found: &mut Locations,
) -> Result<(), Fault> {
    let own = session.mentions_at(declared(&session.view, target).await?, &target.name).await?;
    let Some(own) = own.first().filter(|own| session.view.open(own.file()).is_ok()) else {
        return Ok(());
    };
    let function = own.document.around(own.span.start, Kind::is_callable);
    let Some(body) = function.and_then(|function| function.body.as_ref()) else { return Ok(()) };
    let (mut asked, mut added) = (HashSet::new(), Vec::new());
    let inside = own.document.facts.identifiers.iter().filter(|it| body.contains(&it.span.start));
    let mut callees: Vec<_> = inside.map(|identifier| own.beside(&identifier.span)).collect();
    callees.retain(|callee| {
        let start = match callee.role() {
            Some(Role::Member { owner }) => owner.start,
            _ => callee.span.start,
        };
        callee.is_call() && asked.insert(own.document.at(&(start..callee.span.end)))
    });
    for batch in callees.chunks(BATCH) {
        let ask = async |it: &Mention| Target::of(it).definition(&session.view).await;
        let answers = try_join_all(batch.iter().map(ask).collect::<Vec<_>>()).await?;
        for (callee, mut places) in batch.iter().zip(answers).filter_map(|(it, at)| Some((it, at?)))
        {
            let is_listed = |at: &Location| {
                found.found.iter().any(|it| (&it.file, it.position) == (&at.file, at.position))
            };
            places.found.retain(|at| !is_listed(at));
            let ends = session.mentions_at(places, callee.name()).await?;
            let ends = ends.into_iter().map(|end| named(end, callee.name()));
            added.extend(ends.filter(|end| is_function(end, callee.name())));
        }
    }
    // A definition may be another overload of a callee that is listed.
    let mut near = Locations::default();
    let has_added = |it: &&Location| added.iter().any(|end| end.file() == it.file);
    near.found.extend(found.found.iter().filter(has_added).cloned());
    let near = session.mentions_at(near, &target.name).await?;
    added.retain(|end| !near.iter().any(|listed| is_overload(listed, end)));
    found.found.extend(
        added
            .iter()
            .map(|end| Location { label: Some(end.name().into()), ..Location::of(session, end) }),
    );
    Ok(())
}

/// For a member that holds a function, tsserver 5.9 gives the function and not the `name`.
fn named(end: Mention, name: &str) -> Mention {
    let around = end.document.around(end.span.start, |_| true).map(|it| end.beside(&it.name));
    around.filter(|it| it.name() == name && end.name() != name).unwrap_or(end)
}

fn is_overload(left: &Mention, right: &Mention) -> bool {
    (left.file(), left.name(), left.path()) == (right.file(), right.name(), right.path())
}

/// A parameter or a local variable that is called is no function of its own.
fn is_function(end: &Mention, called: &str) -> bool {
    end.declaration().is_some_and(|declaration| declaration.kind.is_callable())
        || end.document.language.rules().holds_functions_in_values
            && end.name() == called
            && end.import().is_none()
            && end.declaring_scope() != Some(ScopeKind::Local)
}

fn declarations(functions: impl IntoIterator<Item = Function>) -> Locations {
    let mut found = Locations::default();
    for Function { name, uri, selection_range } in functions {
        found.add(&uri, selection_range, Some(clipped(&name, MAX_LABEL_WIDTH)));
    }
    found
}

async fn ask(view: &View, target: &Target, method: &'static str) -> Result<Vec<Call>, Fault> {
    let mut calls = Vec::new();
    for function in functions_at(view, target).await? {
        let params = json!({ "item": function.value().await? });
        let answer = CALL_HIERARCHY.send(view, method, params).await?;
        calls.extend(answer.read(|answer| answer.list::<Call>()).await?);
    }
    Ok(calls)
}

async fn functions_at(view: &View, target: &Target) -> Result<Vec<Answer>, Fault> {
    let mut functions = CALL_HIERARCHY.ask_unread(view, target.params(view)).await?.list()?;
    // pyrefly knows a function only where it is declared.
    if functions.is_empty()
        && DEFINITION.is_offered(view)
        && let [declaration] = &target.ask(view, DEFINITION).await?.found[..]
        && view.open(&declaration.file).is_ok()
    {
        let (file, position) = (document(&declaration.file), declaration.position);
        let params = json!({ "textDocument": file, "position": position });
        functions = CALL_HIERARCHY.ask_unread(view, params).await?.list()?;
    }
    if functions.is_empty() && view.gaps().is_empty() {
        let place = format!("{}:{}", target.file.display(), target.point());
        return Err(Error::Failed(format!(
            "{place}: the server finds no function at `{}`. For other symbols, ask for references.",
            target.name
        ))
        .into());
    }
    Ok(functions)
}
