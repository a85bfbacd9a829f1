//! File URIs, written apart from Bifrost's own so that each checks the other.

use std::path::{Path, PathBuf};

use serde_json::Value;

pub fn encode(path: &Path, escapes_little: bool) -> String {
    let path = path.to_string_lossy();
    let path = if cfg!(windows) { format!("/{}", path.replace('\\', "/")) } else { path.into() };
    let mut uri = String::from("file://");
    for character in path.chars() {
        let is_plain = character.is_ascii_alphanumeric() || "/.".contains(character);
        if is_plain || escapes_little && !"%#?".contains(character) {
            uri.push(character);
        } else {
            uri.extend(character.to_string().bytes().map(|byte| format!("%{byte:02x}")));
        }
    }
    uri
}

/// The path of a URI, or an empty one if there is none.
pub fn decode(uri: &Value) -> PathBuf {
    let scheme = if cfg!(windows) { "file:///" } else { "file://" };
    let mut parts = uri.as_str().unwrap_or_default().trim_start_matches(scheme).split('%');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        bytes.push(u8::from_str_radix(&part[..2], 16).unwrap());
        bytes.extend(&part.as_bytes()[2..]);
    }
    String::from_utf8_lossy(&bytes).into_owned().into()
}
