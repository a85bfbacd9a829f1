use std::{fs, path::Path};

use serde_json::{Value, json};

use crate::{
    failure, resolution, resolve, status,
    support::{Sandbox, Scripted, assert_has, assert_lacks},
};

fn with_config(config: impl AsRef<[u8]>) -> Sandbox {
    let sandbox =
        Sandbox::new(&[("a/src/m.py", "def total()\n"), ("a/pyproject.toml", ""), ("MARK", "")]);
    sandbox.write(".lsp.json", config);
    sandbox
}

#[test]
fn the_first_file_found_wins() {
    let order = [
        "work/flag.json",
        "work/variable.json",
        "work/.lsp.json",
        "user/.bifrost/lsp.json",
        "user/.claude/skills/lsp-local/.lsp.json",
    ];
    let sandbox = Sandbox::new(&[("../clone/m.py", ""), ("../clone/.lsp.json", "broken")]);
    for file in order {
        sandbox.write(sandbox.top.join(file), "{}");
    }
    for (index, file) in order.into_iter().enumerate() {
        let mut command = sandbox.command(&["resolve", "--json", "../clone/m.py"]);
        command.args((index == 0).then_some("--config=flag.json"));
        command.envs((index <= 1).then_some(("BIFROST_CONFIG", "variable.json")));
        assert_eq!(
            Path::new(resolution(&mut command)["config"].as_str().unwrap()),
            sandbox.top.join(file)
        );
        fs::remove_file(sandbox.top.join(file)).unwrap();
    }
    assert_eq!(resolve(&sandbox, "../clone/m.py")["config"], Value::Null);
    assert_has(
        &failure(sandbox.run(&["resolve", "../clone/m.py", "--config=flag.json"])),
        &["flag.json"],
    );
}

#[test]
fn a_malformed_file_is_an_error_with_its_place() {
    for (config, place) in [
        ("{\n  \"python\": {\n    \"command\" \"ty\"\n  }\n}", "line 3 column 15"),
        ("{\n  \"python\": { \"args\": \"--stdio\" }\n}", "line 2 column 23"),
        ("{\n  \"python\": {}\n  \"rust\": {}\n}", "line 2 column 15"),
        ("{\n  \"bifrost\": { \"callTimeout\": -1 }\n}", "line 2 column 31"),
        ("{\n  \"callTimeout\": 5\n}", "line 2 column 18"),
        ("{\n  \"python\": [\"ty\"]\n}", "`python` must be an object"),
        ("{\n  \"python\": {\n", "line 3 column 1"),
        ("[]", "line 1 column 1"),
    ] {
        assert_has(
            &failure(with_config(config).run(&["resolve", "a/src/m.py"])),
            &[".lsp.json", place],
        );
    }
    let huge = with_config(" ".repeat(2 << 20));
    assert_has(&failure(huge.run(&["resolve", "a/src/m.py"])), &["at most 1 MB"]);
}

#[test]
fn a_malformed_file_stops_only_language_servers_and_only_until_it_is_corrected() {
    let sandbox = with_config("{");
    let mcp = sandbox.mcp();
    assert_has(&mcp.error("lsp_servers", json!({})), &[".lsp.json", "line 1"]);
    assert_has(&mcp.ok("grep", json!({ "pattern": "total" })), &["m.py"]);
    sandbox.write(".lsp.json", "{}");
    assert_has(&mcp.ok("lsp_servers", json!({})), &["python state="]);
}

#[test]
fn a_file_is_read_however_it_was_saved() {
    let config = "// é\n{\n  \"python\": { /* kept */ \"rootMarkers\": [\"MARK\",], },\n}";
    let utf16 = format!("\u{feff}{config}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in
        [config.into(), format!("\u{feff}{}", config.replace('\n', "\r\n")).into_bytes(), utf16]
    {
        let sandbox = with_config(saved);
        assert_eq!(resolve(&sandbox, "a/src/m.py")["root"], json!(sandbox.dir));
    }
    assert_eq!(resolve(&with_config(""), "a/src/m.py")["warnings"], json!([]));
}

#[test]
fn an_unknown_field_or_a_family_with_no_server_is_a_warning() {
    let sandbox = with_config("");
    let server = Scripted::install(&sandbox);
    server.configure("python", "rootMarker", json!([]));
    server.configure("bifrost", "maxServer", 1);
    server.configure("pyhton", "command", "ty");
    let warnings = ["`python.rootMarker`", "`rootMarkers`", "`maxServers`", "`pyhton`"];
    assert_has(&status(sandbox.command(&["mcp"])), &warnings);
    assert_has(&sandbox.run(&["lsp", "documentSymbol", "a/src/m.py"]).ok(), &warnings);
}

#[test]
fn an_entry_merges_over_the_defaults_field_by_field() {
    let sandbox = with_config("");
    let server = Scripted::install(&sandbox);
    server.configure("python", "command", json!(server.link("pyrefly")));
    server.configure("python", "initializationOptions", json!({ "pyrefly": { "mine": 1 } }));
    server.configure(
        "python",
        "settings",
        json!({ "python": { "pyrefly": { "typeCheckingMode": "strict" } } }),
    );
    let found = resolve(&sandbox, "a/src/m.py");
    assert_eq!(found["root"], json!(sandbox.dir.join("a")));
    assert_eq!(found["arguments"][0], "lsp");

    let mcp = sandbox.mcp();
    let (id, _) = mcp.send("tools/call", json!({ "name": "lsp", "arguments": { "operation": "documentSymbol", "filePath": "a/src/m.py" } }));
    let options = &server.wait_for("initialize", 1).message["params"]["initializationOptions"];
    assert_eq!(options["pyrefly"], json!({ "mine": 1, "typeCheckingMode": "default" }));
    let settings =
        &server.wait_for("workspace/didChangeConfiguration", 1).message["params"]["settings"];
    assert_eq!(settings["python"]["pyrefly"]["typeCheckingMode"], "strict");
    mcp.notify("notifications/cancelled", json!({ "requestId": id }));
}

#[test]
fn a_servers_silent_limits_stay_lifted_under_the_users_arguments() {
    let sandbox = Sandbox::new(&[("m.c", "")]);
    let server = Scripted::install(&sandbox);
    server.configure("cpp", "command", json!(server.link("clangd")));
    server.configure("cpp", "args", json!(["--log=verbose"]));
    assert_eq!(
        resolve(&sandbox, "m.c")["arguments"],
        json!([
            "--log=verbose",
            "--limit-results=0",
            "--limit-references=0",
            "--use-dirty-headers"
        ])
    );
}

#[test]
fn a_disabled_family_says_so() {
    let sandbox = with_config(r#"{ "python": { "disabled": true } }"#);
    assert_has(&failure(sandbox.run(&["resolve", "a/src/m.py"])), &["disables `python`"]);
    let servers = status(sandbox.command(&["mcp"]));
    let lists = |family| servers.lines().any(|line| line.starts_with(family));
    assert!(lists("rust ") && !lists("python "), "{servers}");
}

#[test]
fn a_users_family_takes_an_extension_from_a_built_in_one() {
    let sandbox = with_config(
        r#"{ "mine": { "command": "x", "extensionToLanguage": { ".py": "python", "MARK": "mark" } } }"#,
    );
    assert_eq!(resolve(&sandbox, "a/src/m.py")["family"], "mine");
    assert_eq!(resolve(&sandbox, "MARK")["family"], "mine");
}

#[test]
fn the_sample_is_sound() {
    let sandbox = with_config(include_str!("../../examples/lsp.json"));
    let servers = status(sandbox.command(&["mcp"]));
    assert_has(&servers, &["\nlua state=", "\nfennel state="]);
    assert_lacks(&servers, &["warning", "csharp"]);
}

#[cfg(unix)]
#[test]
fn a_change_applies_from_the_next_call_and_restarts_only_its_own_family() {
    let machine =
        crate::machine::Machine::new(&[("m.one", "def total()\n"), ("m.two", "def total()\n")]);
    machine.install("bin/own");
    let entry = |extension: &str, argument: &str| json!({ "command": "own", "args": [argument], "extensionToLanguage": { extension: "own" } });
    let configure = |argument| {
        let config = json!({ "one": entry(".one", "a"), "two": entry(".two", argument) });
        machine.sandbox.write(".lsp.json", config.to_string());
    };
    let mcp = crate::Mcp::start(machine.command(&["mcp"]));
    let outline = |file| json!({ "operation": "documentSymbol", "filePath": file });
    assert_has(&mcp.error("lsp", outline("m.one")), &["No language server"]);
    let pids = |argument| {
        configure(argument);
        for file in ["m.one", "m.two"] {
            assert_has(&mcp.ok("lsp", outline(file)), &["total"]);
        }
        ["one", "two"].map(|family| mcp.server_pid(family))
    };
    let (first, second) = (pids("a"), pids("b"));
    assert!(first[0] == second[0] && first[1] != second[1], "{first:?} {second:?}");
    machine.sandbox.write(".lsp.json", "{");
    assert_has(&mcp.error("lsp", outline("m.one")), &["cannot be used"]);
    pids("b");
}
