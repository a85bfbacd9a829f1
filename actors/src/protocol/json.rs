//! The JSON in a message.

use serde_json::Value;

/// Parses a message's body. Invalid UTF-8 becomes U+FFFD, and so does half a surrogate pair, which
/// a server written in JavaScript sends when it shortens a string.
pub fn parse(mut body: Vec<u8>) -> serde_json::Result<Value> {
    let mut at = 0;
    while let Some(ahead) = body.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += ahead;
        match (escaped_unit(&body[at..]), body.get(at + 6..).and_then(escaped_unit)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => at += 6,
            (Some(0xD800..0xE000), _) => body[at..at + 6].copy_from_slice(br"\ufffd"),
            _ => {}
        }
        at += 2;
    }
    serde_json::from_str(&String::from_utf8_lossy(&body))
}

fn escaped_unit(bytes: &[u8]) -> Option<u16> {
    u16::from_str_radix(str::from_utf8(bytes.strip_prefix(br"\u")?.get(..4)?).ok()?, 16).ok()
}
