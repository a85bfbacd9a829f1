//! Waiting for the index of an MCP server.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use crate::support::{Mcp, Sandbox};

/// Starts `bifrost mcp` in `folder`, with structured results, which say whether an index was used.
pub fn start(sandbox: &Sandbox, folder: &Path) -> Mcp {
    let mut command = sandbox.command(&["mcp", "--structured"]);
    command.current_dir(folder);
    Mcp::start(command)
}

/// Nothing announces an index, so this asks again and again, with a search that reads no file.
pub fn wait(mcp: &Mcp, path: &str) {
    let started = Instant::now();
    let probe = json!({ "pattern": "probe", "path": path, "glob": "no-folder/no-file" });
    while structured(mcp, "grep", probe.clone())["effort"]["indexed"] != true {
        assert!(started.elapsed() < Duration::from_secs(600), "no index was built");
        // The index is built at the lowest priority, so asking without a pause would starve it.
        std::thread::park_timeout((started.elapsed() / 20).min(Duration::from_millis(50)));
    }
}

#[track_caller]
pub fn structured(mcp: &Mcp, tool: &str, arguments: Value) -> Value {
    let answer = mcp.call(tool, arguments);
    assert!(!answer.is_error, "{}", answer.text);
    answer.structured.unwrap()
}
