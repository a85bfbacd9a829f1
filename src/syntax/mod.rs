//! Text in, [`Facts`] out. Nothing here knows a language, a server or the runtime.

mod allocations;
mod builder;
mod cache;
mod facts;
mod runner;
mod scopes;
pub mod tree;
pub mod walker;
pub mod words;

use std::{
    path::Path,
    sync::{Arc, LazyLock},
    time::{Duration, Instant},
};

use bifrost_actors::text::Text;
pub use builder::Builder;
pub use facts::*;
use runner::Runner;

const TIME_LIMIT: Duration = Duration::from_secs(5);
const CACHE_BYTES: usize = 48 << 20;

static RUNNER: LazyLock<Runner> = LazyLock::new(|| Runner::new(TIME_LIMIT, CACHE_BYTES));

/// What a parser is given.
pub struct Input<'a> {
    /// The file's extension, which can choose a dialect.
    pub extension: &'a str,
    pub text: &'a str,
    /// When to give up.
    pub deadline: Instant,
}

/// One language's parser.
#[derive(Clone, Copy)]
pub struct Parser {
    /// Tells its facts from those of other parsers in the cache.
    pub name: &'static str,
    /// Gives `None` if it gave up.
    pub parse: fn(&Input) -> Option<Facts>,
}

impl Parser {
    /// The facts of `text`, which are [`Facts::unknown`] past a limit. This blocks.
    pub fn facts(self, file: &Path, text: &Arc<Text>) -> Arc<Facts> {
        RUNNER.facts(self, extension_of(file), text)
    }

    /// Whether [`Self::facts`] would answer from the cache.
    pub fn has_facts(self, file: &Path, text: &Text) -> bool {
        RUNNER.has_facts(self, extension_of(file), text)
    }

    /// [`Self::facts`] for a caller that keeps what it needs, and would only crowd the cache.
    pub fn facts_once(self, file: &Path, text: &Arc<Text>) -> Facts {
        RUNNER.facts_once(self, extension_of(file), text)
    }
}

fn extension_of(file: &Path) -> &str {
    file.extension().and_then(|found| found.to_str()).unwrap_or_default()
}
