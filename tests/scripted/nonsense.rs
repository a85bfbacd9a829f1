//! Messages that are JSON, and nearly what the protocol asks for.

use fastrand::Rng;
use serde_json::{Value, json};

/// `value` with some of its parts replaced or dropped.
pub fn distort(value: &Value, rng: &mut Rng) -> Value {
    match value {
        _ if rng.u8(..12) == 0 => junk(rng),
        Value::Array(items) => items.iter().map(|item| distort(item, rng)).collect(),
        Value::Object(fields) => {
            let kept: Vec<_> = fields.iter().filter(|_| rng.u8(..20) > 0).collect();
            kept.into_iter().map(|(key, field)| (key.clone(), distort(field, rng))).collect()
        }
        Value::Number(_) if rng.u8(..4) == 0 => json!(rng.u8(..12)),
        _ => value.clone(),
    }
}

/// A distorted message of a kind that a server may send at any time.
pub fn aside(uri: &str, rng: &mut Rng) -> Value {
    let range =
        json!({ "start": { "line": 0, "character": 1 }, "end": { "line": 1, "character": 2 } });
    let diagnostic = json!({ "range": range, "severity": 1, "code": 7, "message": "odd" });
    let watchers = json!({ "watchers": [{ "globPattern": { "baseUri": uri, "pattern": "*" } }] });
    let registration = json!({ "id": "r", "method": "workspace/didChangeWatchedFiles", "registerOptions": watchers });
    let messages = [
        json!({ "method": "textDocument/publishDiagnostics", "params": { "uri": uri, "version": 1, "diagnostics": [diagnostic] } }),
        json!({ "method": "$/progress", "params": { "token": 1, "value": { "kind": "end" } } }),
        json!({ "method": "window/logMessage", "params": { "type": 1, "message": "odd" } }),
        json!({ "id": "a", "method": "workspace/configuration", "params": { "items": [{ "section": "a.b" }] } }),
        json!({ "id": "b", "method": "client/registerCapability", "params": { "registrations": [registration] } }),
        json!({ "id": "c", "method": "client/unregisterCapability", "params": { "unregisterations": [registration] } }),
        json!({ "id": "d", "method": "workspace/applyEdit", "params": { "edit": { "changes": {} } } }),
        json!({ "id": -5, "error": { "code": 1, "message": "odd" } }),
    ];
    distort(&messages[rng.usize(..messages.len())], rng)
}

fn junk(rng: &mut Rng) -> Value {
    match rng.u8(..14) {
        0 => Value::Null,
        1 => json!(true),
        2 => json!(-1),
        3 => json!(u32::MAX),
        4 => json!(u64::MAX),
        5 => json!(0.5),
        6 => json!(""),
        7 => json!("é🦀(<.:\n\0"),
        8 => json!("🦀".repeat(20_000)),
        9 => json!(format!("file:///{}", "long/".repeat(20_000))),
        10 => json!("file:///"),
        11 => json!([]),
        12 => json!([[null], {}]),
        _ => json!({}),
    }
}
