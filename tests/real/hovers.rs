//! Hovers through Bifrost equal those that a bare client recorded from rust-analyzer.

use std::{fs, process::Command};

use serde_json::{Value, json};

use crate::{
    bare::{self, Bare},
    support::{Mcp, Ran, Sandbox},
};

const SOURCE: &str = include_str!("hovers/declarations.rs");
const RECORDING: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/real/hovers/recording.json");
const HOW_TO_RECORD: &str =
    "To record again, run `RECORD_HOVERS=1 tests/run real hovers` and review the change.";

/// Text that occurs once in the source. The hover is taken at the `^`.
const ANCHORS: &[&str] = &[
    "const ^LIMIT",
    "static ^GREETING",
    "type ^Prices",
    "struct ^Money",
    "struct ^Cart",
    "pub ^items",
    "enum ^Payment",
    "^Card {",
    "union ^Bits",
    "trait ^Priced",
    "type ^Currency:",
    "fn ^price(&self) -> Money;",
    "fn ^total",
    "let ^cents",
    "item.^price",
    "async fn ^name",
    "^fallback:",
    "mod ^tax",
    "fn ^rate",
    "const ^PERCENT",
    "macro_rules! ^twice",
    "🦀\", ^größe",
];

/// The line and UTF-16 column of an anchor, from 0.
fn position(anchor: &str) -> (usize, usize) {
    let text = anchor.replace('^', "");
    assert_eq!(SOURCE.matches(&text).count(), 1, "{anchor}");
    let before = &SOURCE[..SOURCE.find(&text).unwrap() + anchor.find('^').unwrap()];
    (before.matches('\n').count(), before.rsplit('\n').next().unwrap().encode_utf16().count())
}

fn project() -> Sandbox {
    Sandbox::new(&[
        ("Cargo.toml", "[package]\nname = \"battery\"\nedition = \"2024\"\n"),
        ("src/lib.rs", SOURCE),
        (".lsp.json", r#"{ "bifrost": { "callTimeout": 200000 } }"#),
    ])
}

fn ask_bare(sandbox: &Sandbox, program: &str) -> Value {
    let capabilities = json!({
        "experimental": { "serverStatusNotification": true },
        "textDocument": { "hover": { "contentFormat": ["markdown"] } },
    });
    let options = json!({ "checkOnSave": false, "cachePriming": { "enable": false } });
    let mut server =
        Bare::start(Command::new(program), &sandbox.dir, capabilities, options, Value::Null);
    server.wait_for("experimental/serverStatus", |status| status["quiescent"] == true);
    let file = sandbox.dir.join("src/lib.rs");
    server.open(&file, "rust");
    let hovers = ANCHORS.iter().map(|anchor| {
        let (line, character) = position(anchor);
        let params = json!({ "textDocument": { "uri": bare::uri(&file) }, "position": { "line": line, "character": character } });
        let hover = server.request("textDocument/hover", params);
        (*anchor, hover["contents"]["value"].as_str().expect(anchor).to_owned())
    });
    hovers.collect()
}

#[test]
fn hovers_equal_the_recording() {
    let sandbox = project();
    let resolved: Value =
        serde_json::from_str(&sandbox.run(&["resolve", "--json", "src/lib.rs"]).ok()).unwrap();
    let program = resolved["executable"].as_str().unwrap();
    let version = Ran::of(Command::new(program).arg("--version")).ok().trim().to_owned();
    if std::env::var_os("RECORD_HOVERS").is_some() {
        let recording = json!({ "version": version, "hovers": ask_bare(&sandbox, program) });
        fs::write(RECORDING, format!("{recording:#}\n")).unwrap();
        panic!("Recorded {version}, which checks nothing. Run again without RECORD_HOVERS.");
    }
    let recording: Value = serde_json::from_slice(&fs::read(RECORDING).unwrap()).unwrap();
    assert_eq!(
        ask_bare(&sandbox, program),
        recording["hovers"],
        "{version} differs from the recording of {}. {HOW_TO_RECORD}",
        recording["version"]
    );

    let mcp = Mcp::start(sandbox.command(&["mcp", "--tools", "bridge"]));
    for anchor in ANCHORS {
        let (line, character) = position(anchor);
        let hover =
            mcp.ok("hover", json!({ "file": "src/lib.rs", "line": line, "character": character }));
        assert_eq!(hover, recording["hovers"][anchor].as_str().unwrap(), "{anchor}");
    }
}
