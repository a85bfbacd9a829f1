//! The wire format of the Language Server Protocol.

pub mod framing;
#[cfg(test)]
mod fuzz;
pub(crate) mod handshake;
pub mod json;
pub mod uri;

use std::path::Path;

use serde_json::{Value, json};

/// The `textDocument` parameter that names `file`.
pub fn document(file: &Path) -> Value {
    json!({ "uri": uri::from_path(file) })
}

/// The items of a list, where `null` or anything else counts as an empty one.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
