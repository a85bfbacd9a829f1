//! The server's call hierarchy.

use std::collections::HashSet;

use bifrost_actors::{
    backend::View,
    protocol::{document, json::Answer},
};
use lsp_types::Range;
use serde::Deserialize;
use serde_json::json;

use super::{
    Fault,
    features::{CALL_HIERARCHY, DEFINITION, if_supported},
    literals,
    locations::{Location, Locations, MAX_LABEL_WIDTH},
    symbols::{self, Symbol},
    target::Target,
    words::{word_around, words},
};
use crate::{Error, render::clipped};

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

/// The declaration of each function that it calls.
pub async fn outgoing(view: &View, target: &Target) -> Result<Locations, Fault> {
    let calls = ask(view, target, "callHierarchy/outgoingCalls").await?;
    let mut found = declarations(calls.into_iter().map(|call| call.other));
    if matches!(view.language_of(&target.file), "python" | "rust") {
        add_unlisted_callees(view, target, &mut found).await?;
    }
    Ok(found)
}

/// rust-analyzer leaves out the calls in a macro's arguments, and pyrefly those in a call's.
async fn add_unlisted_callees(
    view: &View,
    target: &Target,
    found: &mut Locations,
) -> Result<(), Fault> {
    let places = declared(view, target).await?.found;
    let Some(own) = places.first().and_then(|place| Target::of(view, &place.file, place.position))
    else {
        return Ok(());
    };
    let outline = if_supported(symbols::of(view, &own.file).await)?.unwrap_or_default();
    let is_own = |symbol: &&Symbol| symbol.is_callable() && symbol.span.contains(&own.offset);
    let Some(function) = outline.iter().rfind(is_own) else { return Ok(()) };
    let (start, language) = (function.name_at, view.language_of(&own.file));
    let body = &own.text.as_str()[start..function.span.end.max(start)];

    let mut known: HashSet<_> = found
        .found
        .iter()
        .flat_map(|callee| callee.label.as_deref().and_then(|label| words(label).last()))
        .collect();
    let code = literals::code_of(body, language);
    let called = code.match_indices('(').map(|(at, _)| word_around(&code[..at], at));
    // The first word is the function's own name.
    let callees: Vec<_> = called
        .filter(|word| word.start > 0 && !word.is_empty() && known.insert(&code[word.clone()]))
        .map(|word| Target::at(&own.file, own.text.clone(), start + word.start))
        .collect();
    for callee in callees {
        for place in if_supported(callee.ask(view, DEFINITION).await)?.unwrap_or_default().found {
            // A parameter or a variable that is called is no function of its own.
            let is_function = Target::of(view, &place.file, place.position).is_some_and(|name| {
                ["def ", "fn "].iter().any(|word| name.text.as_str()[..name.offset].ends_with(word))
            });
            found.found.extend(
                is_function.then(|| Location { label: Some(callee.name.clone()), ..place }),
            );
        }
    }
    Ok(())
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
