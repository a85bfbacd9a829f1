//! Language servers, code search and tagged batch edits for coding agents.

mod call;
mod check;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod config;
mod edit;
mod error;
mod instance;
mod language;
#[cfg(feature = "mcp")]
pub mod mcp;
mod paths;
mod render;
mod search;
mod servers;
pub mod tools;
mod trust;

pub use call::Call;
pub use error::{Error, Result};
pub use instance::{Bifrost, Options};
