//! The server's call hierarchy.

use bifrost_actors::{
    backend::View,
    protocol::{document, items},
};
use serde_json::{Value, json};

use super::{
    Fault, Feature,
    features::{CALL_HIERARCHY, DEFINITION},
    locations::Locations,
    target::Target,
};
use crate::{Error, render::clipped};

/// The function itself.
pub async fn declared(view: &View, target: &Target) -> Result<Locations, Fault> {
    let mut found = Locations::default();
    for function in items(&functions_at(view, target).await?) {
        found.add(&function["uri"], &function["selectionRange"], Some(name_of(function)));
    }
    Ok(found)
}

/// Each call to it.
pub async fn incoming(view: &View, target: &Target) -> Result<Locations, Fault> {
    let mut found = Locations::default();
    for call in ask(view, target, "callHierarchy/incomingCalls").await? {
        for range in items(&call["fromRanges"]) {
            found.add(&call["from"]["uri"], range, Some(format!("in {}", name_of(&call["from"]))));
        }
    }
    Ok(found)
}

/// The declaration of each function that it calls.
pub async fn outgoing(view: &View, target: &Target) -> Result<Locations, Fault> {
    let mut found = Locations::default();
    for call in ask(view, target, "callHierarchy/outgoingCalls").await? {
        found.add(&call["to"]["uri"], &call["to"]["selectionRange"], Some(name_of(&call["to"])));
    }
    Ok(found)
}

async fn ask(view: &View, target: &Target, method: &'static str) -> Result<Vec<Value>, Fault> {
    let mut calls = Vec::new();
    for function in items(&functions_at(view, target).await?) {
        if let Value::Array(more) =
            (Feature { method, ..CALL_HIERARCHY }).send(view, json!({ "item": function })).await?
        {
            calls.extend(more);
        }
    }
    Ok(calls)
}

async fn functions_at(view: &View, target: &Target) -> Result<Value, Fault> {
    let mut functions = CALL_HIERARCHY.ask(view, target.params(view)).await?;
    // pyrefly knows a function only where it is declared.
    if items(&functions).is_empty()
        && DEFINITION.is_offered(view)
        && let [declaration] = &target.ask(view, DEFINITION).await?.found[..]
        && view.open(&declaration.file).is_ok()
    {
        functions = CALL_HIERARCHY.ask(view, json!({ "textDocument": document(&declaration.file), "position": declaration.position })).await?;
    }
    if items(&functions).is_empty() && view.gaps().is_empty() {
        let place = format!("{}:{}", target.file.display(), target.point());
        return Err(Error::Failed(format!(
            "{place}: the server finds no function at `{}`. For other symbols, ask for references.",
            target.name
        ))
        .into());
    }
    Ok(functions)
}

fn name_of(function: &Value) -> String {
    clipped(function["name"].as_str().unwrap_or_default(), 120)
}
