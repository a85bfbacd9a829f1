//! Bifrost with real language servers and other real programs, which `tests/run` installs.
//! A missing one fails its tests.

mod conformance;
mod fixtures;
#[path = "../support/mod.rs"]
mod support;
