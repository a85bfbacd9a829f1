//! Drives the real binary as users do: in a scratch folder, through the CLI or MCP.

// Each test target uses its own part of this.
#![allow(dead_code, unused_imports)]

mod mcp;
pub mod processes;
mod sandbox;
pub mod scripted;

pub use mcp::{Answer, Mcp};
pub use processes::eventually;
pub use sandbox::{Ran, Sandbox, isolate};
pub use scripted::{Rule, Scripted, Step};

/// Asserts that `text` holds each of `parts`.
#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
    }
}

/// Asserts that `text` holds none of `parts`.
#[track_caller]
pub fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "did not expect {part:?} in:\n{text}");
    }
}

/// Asserts that a result carries none of the markers of a partial answer.
#[track_caller]
pub fn assert_whole(text: &str) {
    assert_lacks(text, &["incomplete", "still indexing", "not converged"]);
}
