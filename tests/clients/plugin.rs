//! The Claude Code plugin and the ready hook definitions name commands that work.

use serde_json::{Value, json};

use crate::{
    hook::{event, project, run},
    support::assert_has,
};

#[test]
fn the_plugins_hook_advises_and_the_other_denies() {
    let sandbox = project();
    for (definition, field) in [
        (include_str!("../../hooks/hooks.json"), "additionalContext"),
        (include_str!("../../hooks/deny.json"), "permissionDecision"),
    ] {
        let definition: Value = serde_json::from_str(definition).unwrap();
        let rule = &definition["hooks"]["PreToolUse"][0];
        let command = rule["hooks"][0]["command"].as_str().unwrap();
        let arguments: Vec<_> = command.strip_prefix("bifrost ").unwrap().split(' ').collect();
        for tool in rule["matcher"].as_str().unwrap().split('|') {
            let input = json!({"file_path": "a.txt", "command": "echo x > a.txt"});
            let answer = run(&sandbox, &arguments, event(&sandbox, tool, input)).ok();
            assert_has(&answer, &[field]);
        }
    }
}

#[test]
fn the_manifest_has_the_crates_version() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/.claude-plugin/plugin.json");
    let manifest: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
}
