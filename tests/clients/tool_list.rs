//! What every client is told about the tools.

use std::{fs, path::Path};

use serde_json::json;

use crate::support::{Mcp, Sandbox};

#[test]
fn the_list_is_the_recorded_one() {
    let sandbox = Sandbox::new(&[]);
    let listed =
        Mcp::start(sandbox.command(&["mcp", "--tools", "all"])).request("tools/list", json!({}));
    let current = format!("{:#}\n", listed["result"]["tools"]);
    let snapshot = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/clients/tool_list.json");
    let is_same =
        fs::read_to_string(&snapshot).is_ok_and(|recorded| recorded.replace('\r', "") == current);
    if !is_same {
        let new = Path::new(env!("CARGO_TARGET_TMPDIR")).join("tool_list.json");
        fs::write(&new, current).unwrap();
        panic!(
            "The tool list has changed. If that is meant, copy {} over {}.",
            new.display(),
            snapshot.display()
        );
    }
}

#[test]
fn the_default_list_and_the_instructions_fit_what_clients_allow() {
    let sandbox = Sandbox::new(&[]);
    let mcp = Mcp::spawn(sandbox.command(&[]));
    let client = json!({ "name": "tests", "version": "0" });
    let greeting = mcp.request(
        "initialize",
        json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client }),
    );
    assert!(greeting["result"]["instructions"].as_str().unwrap().len() < 2000);

    mcp.notify("notifications/initialized", json!({}));
    let tools = mcp.request("tools/list", json!({}))["result"]["tools"].take();
    let names: Vec<_> =
        tools.as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap()).collect();
    assert_eq!(names, ["lsp", "refactor", "grep", "glob", "read", "edit", "write", "lsp_servers"]);
    assert!(tools.to_string().len() < 10_000);
}
