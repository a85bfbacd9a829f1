//! Language servers, code search and tagged batch edits for coding agents.

mod call;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod edit;
mod error;
mod instance;
#[cfg(feature = "mcp")]
pub mod mcp;
mod paths;
mod render;
mod search;
pub mod tools;

pub use call::Call;
pub use error::{Error, Result};
pub use instance::{Bifrost, Options};
