//! The language server tools, through the real binary, on the scripted server.

mod answers;
mod shop;
#[path = "../support/mod.rs"]
mod support;
