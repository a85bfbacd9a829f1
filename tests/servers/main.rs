//! Which server a file gets, at which root, with which settings, and whether it is trusted.

#[cfg(unix)]
mod catalog;
mod config;
#[cfg(unix)]
mod install;
#[cfg(unix)]
mod machine;
#[cfg(unix)]
mod resolver;
mod roots;
#[path = "../support/mod.rs"]
mod support;
mod trust;

use std::process::Command;

use serde_json::{Value, json};
use support::{Mcp, Ran, Sandbox};

/// What `bifrost resolve` says about `file`, whether or not it has a server.
#[track_caller]
fn resolve(sandbox: &Sandbox, file: &str) -> Value {
    resolution(&mut sandbox.command(&["resolve", "--json", file]))
}

#[track_caller]
fn resolution(command: &mut Command) -> Value {
    let ran = Ran::of(command);
    serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:#?}"))
}

/// What `lsp_servers` says in a fresh process. `command` starts one.
#[track_caller]
fn status(command: Command) -> String {
    Mcp::start(command).ok("lsp_servers", json!({}))
}

/// The message of a command that must have failed.
#[track_caller]
fn failure(ran: Ran) -> String {
    assert_eq!(ran.code, Some(2), "{ran:#?}");
    ran.stderr
}
