//! The parts of Bifrost that live longer than one call, under one supervisor.
//!
//! This crate knows nothing of MCP, of the command line or of how results are worded.

pub mod journal;
pub mod private;
pub mod supervisor;
pub mod text;
pub mod watcher;
