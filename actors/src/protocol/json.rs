//! The JSON in a message.
//!
//! An answer stays text until its caller reads it. As a tree of values, a long list of places would
//! take ten times the time and memory.

use std::collections::HashMap;

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Result, Value, value::RawValue};

/// Parsing more than this would hold up the calls to other servers.
const MAX_INLINE_BYTES: usize = 256 << 10;

/// A request, a notification or a response. What it lacks is `null`.
pub(crate) struct Incoming {
    pub method: Value,
    pub id: Value,
    pub params: Value,
    pub result: Answer,
    pub error: Value,
}

/// The result of a request, as the server wrote it.
#[derive(Debug, Default, Deserialize)]
pub struct Answer(Box<RawValue>);

impl Incoming {
    pub async fn parse(body: Vec<u8>) -> Result<Self> {
        aside_if_large(body.len(), move || {
            let mut fields: HashMap<String, Answer> = match parse(body) {
                // JSON that is no object means nothing, and harms nothing.
                Err(error) if error.is_data() => HashMap::new(),
                fields => fields?,
            };
            let mut take = |key| fields.remove(key).unwrap_or_default();
            Ok(Self {
                method: take("method").parse()?,
                id: take("id").parse()?,
                params: take("params").parse()?,
                result: take("result"),
                error: take("error").parse()?,
            })
        })
        .await
    }
}

impl Answer {
    /// Gives the answer to `reader`, on another thread if it is large.
    pub async fn read<T: Send + 'static>(
        self,
        reader: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        aside_if_large(self.0.get().len(), move || reader(&self)).await
    }

    /// The items of a list. `null` and Lua's `{}` have none, and an object is a list of one.
    pub fn list<'a, T: Deserialize<'a>>(&'a self) -> Result<Vec<T>> {
        match self.0.get().starts_with('{') {
            _ if self.is_empty() => Ok(Vec::new()),
            true => Ok(vec![self.parse()?]),
            false => self.parse(),
        }
    }

    /// The answer as a tree of values.
    pub async fn value(self) -> Result<Value> {
        self.read(|answer| answer.parse()).await
    }

    /// The answer as a `T`.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        serde_json::from_str(self.0.get())
    }

    /// Whether it is `null`, or an empty list or object.
    pub(crate) fn is_empty(&self) -> bool {
        let inside = self.0.get().strip_prefix(['[', '{']);
        self.0.get() == "null" || inside.is_some_and(|inside| inside.trim_start().len() == 1)
    }
}

impl PartialEq for Answer {
    fn eq(&self, other: &Self) -> bool {
        self.0.get() == other.0.get()
    }
}

async fn aside_if_large<T: Send + 'static>(
    size: usize,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    if size <= MAX_INLINE_BYTES {
        return work();
    }
    tokio::task::spawn_blocking(work).await.map_err(serde::de::Error::custom)?
}

/// Invalid UTF-8 becomes U+FFFD, and so does half a surrogate pair, which a server written in
/// JavaScript sends when it shortens a string.
pub(super) fn parse<T: DeserializeOwned>(mut body: Vec<u8>) -> Result<T> {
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
