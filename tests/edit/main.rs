//! `read`, `edit`, `write`, `undo` and `history`, through the real binary.

mod batches;
mod bytes;
mod examples;
mod mistakes;
mod project;
mod properties;
mod reading;
#[path = "../support/mod.rs"]
mod support;
mod tags;
#[cfg(unix)]
mod unix;
