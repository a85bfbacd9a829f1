//! Every example that an agent or a reader is shown parses.

use serde_json::json;

use crate::{project::*, support::*};

const WORDS: [&str; 6] = ["PUT ", "CUT ", "FIND ", "REGEX ", "REM", "MV "];

/// The whole patches in `text`, and one made for each operation that it quotes.
fn patches_in(text: &str) -> Vec<String> {
    let is_operation = |line: &str| WORDS.iter().any(|word| line.starts_with(word));
    let in_patch = |line: &&str| line.starts_with(['[', '+']) || is_operation(line);
    let lines: Vec<_> = text.lines().filter(|line| !line.is_empty()).collect();
    let runs = lines.chunk_by(|one, next| in_patch(one) && in_patch(next));
    let runs =
        runs.filter(|run| run[0].starts_with('[') && run.iter().any(|line| is_operation(line)));
    let quoted = text.lines().flat_map(|line| line.split('`').skip(1).step_by(2));
    let quoted = quoted.filter(|quote| is_operation(quote) && !quote.contains('…')).map(|quote| {
        let takes_rows = quote.ends_with(':') || quote.contains('"');
        let register = quote.split_once('@').filter(|_| quote.starts_with("PUT"));
        let cut = register.map(|(_, name)| format!("CUT 1 @{name}\n")).unwrap_or_default();
        format!("[a]\n{cut}{quote}\n{}", if takes_rows { "+row" } else { "" })
    });
    runs.map(|run| run.join("\n")).chain(quoted).collect()
}

#[test]
fn every_example_parses() {
    let project = Project::new(&[]);
    let tools = project.mcp.request("tools/list", json!({}))["result"]["tools"].take();
    let edit = tools.as_array().unwrap().iter().find(|tool| tool["name"] == "edit").unwrap();
    let mut texts = vec![
        edit["description"].as_str().unwrap().to_owned(),
        project.run(&["edit", "--help"]).ok(),
        include_str!("../../docs/editing.md").into(),
        include_str!("../../examples/move-function.patch").into(),
        project.refused("--- a", &[]),
    ];
    for slip in [
        "PUT 2,3:",
        "CUT 2..3",
        "PUT 2:",
        "PUT x",
        "CUT x",
        "PUT 0.=1:",
        "CUT 1 @",
        "REM 2",
        "MV",
        "FIND x",
        "REGEX x",
        "+x",
    ] {
        let refusal = project.refused(&format!("[a]\n{slip}"), &["patch line 2"]);
        texts.push(refusal.split_once("`: ").unwrap().1.into());
    }
    for text in texts {
        let patches = patches_in(&text);
        assert!(!patches.is_empty(), "no example in:\n{text}");
        for patch in patches {
            // The project is empty, so a patch that parses has no other kind of failure.
            let refusal = project.mcp.error("edit", json!({ "patch": patch, "dry_run": true }));
            assert!(
                refusal.lines().skip(1).all(|line| line.contains(": there is no such file")),
                "{patch}\n{refusal}"
            );
            assert_has(&refusal, &["FAILED"]);
            assert_lacks(&refusal, &["patch line"]);
        }
    }
}
