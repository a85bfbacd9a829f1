//! Servers that crash, fail to start or break the protocol.

use serde_json::{Value, json};

use crate::{
    shop::{CART, HOVER, MAX_RESULT_BYTES, REFERENCES, Shop, hold},
    support::{Rule, Step, assert_has, assert_no_defect, eventually, processes},
};

fn raw(bytes: impl Into<Vec<u8>>) -> Step {
    Step::Raw(bytes.into())
}

/// The request that meets `fault` is answered by a new server, and status gives the reason.
#[track_caller]
fn check_survived(fault: impl Into<Vec<Step>>, reason: &str) -> Shop {
    let shop = Shop::new();
    shop.server.add(Rule::on(REFERENCES, fault).once().blocking());
    shop.references("cart.py").assert_right();
    assert_has(&shop.status(), &["state=ready", "restarts=1", reason]);
    let pids = shop.pids("work");
    assert_eq!(pids.len(), 2);
    assert!(!processes::is_alive(pids[0]));
    shop
}

#[test]
fn a_crash_is_survived() {
    check_survived(
        [Step::Stderr("out of cheese\n".into(), 1), Step::Exit(3)],
        "3); its last output: out of cheese",
    );
}

#[test]
fn a_crash_is_noticed_though_children_hold_the_pipes() {
    let shop = check_survived([Step::SpawnChildren, Step::Exit(3)], "3)");
    assert!(shop.server.wait_until_children_are_gone() > 0);
}

#[test]
fn a_broken_frame_is_survived() {
    check_survived([raw("Content-Length: 99\r\n\r\n{"), Step::Exit(0)], "middle of a message");
    check_survived([raw("Content-Length: 99999999999\r\n\r\n")], "over the limit of 64 MB");
    check_survived([raw("Content-Length: 3\r\n\r\n{{{")], "not JSON");
    check_survived([raw("x".repeat(70_000))], "not LSP messages");
}

#[test]
fn a_frame_that_is_never_finished_is_survived() {
    check_survived([raw("Content-Length: 9999999\r\n\r\n{")], "froze");
}

#[cfg(unix)]
#[test]
fn a_server_that_closes_its_output_is_replaced() {
    check_survived([Step::CloseOutput], "closed its output");
}

#[cfg(unix)]
#[test]
fn a_server_that_closes_its_output_on_the_way_out_keeps_its_last_words() {
    let last_words = Step::Stderr("out of cheese\n".into(), 1);
    check_survived(
        [Step::CloseOutput, Step::Delay(20), last_words, Step::Exit(3)],
        "3); its last output: out of cheese",
    );
}

#[test]
fn a_server_that_keeps_asking_and_never_reads_is_replaced() {
    let request = json!({ "id": 1, "method": "workspace/diagnostic/refresh" });
    check_survived([Step::Flood(request, usize::MAX)], "stopped reading its input");
}

#[test]
fn floods_and_stray_output_do_no_harm() {
    let shop = Shop::new();
    let steps = [
        Step::Stderr("noise ".repeat(1000), 3000),
        raw("a stray line\n"),
        Step::Flood(json!({ "method": "telemetry/event" }), 5000),
        Step::Answer,
    ];
    shop.server.add(Rule::on(REFERENCES, steps));
    shop.references("cart.py").assert_right();
    assert_eq!(shop.pids("work").len(), 1);
}

/// Servers written in JavaScript cut long text between the halves of a character, and others quote
/// a file's bytes as they are.
#[test]
fn text_that_is_not_unicode_costs_only_its_characters() {
    let shop = Shop::new();
    let result = [br#"{"contents":"cut \ud83d whole \ud83e\udd80 \\ud83d "#, &b"\xFC\"}"[..]];
    shop.server.add(Rule::on(HOVER, [Step::RawResult(result.concat())]));
    let text = shop.lsp("hover", "cart.py", json!({ "line": 2, "symbol": "total" }));
    assert_has(&text, &["cut \u{fffd} whole 🦀 \\ud83d \u{fffd}"]);
}

#[test]
fn each_request_of_the_server_is_answered_even_under_a_pending_id() {
    let shop = Shop::new();
    shop.server.configure("python", "settings", json!({ "a": { "b": 1 } }));
    let ask = |method: &str, params| Step::Ask(method.into(), params);
    let steps = [
        ask(
            "workspace/configuration",
            json!({ "items": [{ "section": "a.b" }, { "section": "z" }] }),
        ),
        ask("client/registerCapability", json!({ "registrations": [] })),
        ask("window/workDoneProgress/create", json!({ "token": 1 })),
        Step::ApplyEdit(json!({ "changes": {} })),
        ask("toy/unheardOf", json!({})),
        Step::Answer,
    ];
    shop.server.add(Rule::on(REFERENCES, steps));
    shop.references("cart.py").assert_right();
    let log = shop.server.log().into_iter().map(|received| received.message);
    let replies: Vec<Value> = log.filter(|message| message["method"].is_null()).collect();
    let results: Value = replies[..4].iter().map(|reply| reply["result"].clone()).collect();
    assert_eq!(results, json!([[1, null], null, null, { "applied": false }]));
    assert_eq!(replies[4]["error"]["code"], -32601);
}

#[test]
fn a_request_that_kills_two_servers_is_not_sent_to_a_third() {
    let shop = Shop::new();
    shop.server.add(Rule::on(HOVER, [Step::Stderr("stack overflow\n".into(), 1), Step::Exit(3)]));
    let refusal = shop.refusal("hover", "cart.py", json!({ "symbol": "tax" }));
    assert_has(&refusal, &["failed twice", "stack overflow"]);
    shop.references("cart.py").assert_right();
    assert_eq!(shop.server.received(HOVER).len(), 2);
}

#[test]
fn a_crash_loop_ends_until_the_next_call() {
    let shop = Shop::new();
    let steps = [Step::Stderr("bad index\n".into(), 1), Step::Exit(7)];
    shop.server.add(Rule::on("initialized", steps).blocking());
    shop.references("cart.py").error();
    let status = eventually("the end of the loop", || {
        Some(shop.status()).filter(|text| text.contains("state=failed"))
    });
    assert_has(&status, &["restarts=3", "7)", "bad index"]);
    assert_eq!(shop.pids("work").len(), 4);
    shop.server.clear_rules();
    shop.references("cart.py").assert_right();
}

#[test]
fn a_failed_start_says_why_and_is_not_remembered() {
    let shop = Shop::new();
    for (rule, reason) in [
        (
            Rule::on("start", [Step::Stderr("component missing\n".into(), 1), Step::Exit(1)]),
            "component missing",
        ),
        (Rule::on("start", [raw("usage: srv --stdio\n"), Step::Exit(0)]), "usage: srv --stdio"),
        (Rule::on("initialize", [Step::Error(1, "no SDK found".into())]), "no SDK found"),
    ] {
        shop.server.add(rule.once());
        assert_has(&shop.references("cart.py").error(), &[reason, "bifrost install python"]);
        assert_has(&shop.status(), &["state=failed", reason]);
    }
    shop.references("cart.py").assert_right();
}

#[test]
fn a_handshake_that_never_ends_is_given_up() {
    let shop = Shop::new();
    shop.server.configure("toy", "startupTimeout", 300);
    shop.server.add(Rule::on("initialize", [hold("never")]));
    assert_has(&shop.references("cart.toy").error(), &["startupTimeout of 0.3 s"]);
    assert!(!shop.pids("work").into_iter().any(processes::is_alive));
}

#[test]
fn the_problems_that_a_dead_server_pushed_die_with_it() {
    let shop = Shop::new();
    shop.server.offer("diagnosticProvider", Value::Null);
    let ghost = Step::PublishErrors(vec!["ghost".into()], 0);
    shop.server.add(Rule::on("textDocument/didOpen", [ghost]).once());
    assert_has(&shop.check("cart.toy"), &["ghost"]);
    processes::signal(shop.pids("work")[0], sysinfo::Signal::Kill);
    shop.server.wait_for("start", 2);
    assert_has(&shop.check("cart.toy"), &["no problems"]);
}

/// `BIFROST_TEST_ROUNDS` makes a longer run of it.
#[test]
fn well_framed_nonsense_never_stops_an_answer() {
    let rounds = std::env::var("BIFROST_TEST_ROUNDS").map_or(15, |rounds| rounds.parse().unwrap());
    let shop = Shop::new();
    shop.sandbox.write("m.py", "class É\n    def é🦀(x)\n        missing(tax(x))\nwarn w\n");
    shop.sandbox.write("Cart.cs", CART);
    let operations = "hover definition typeDefinition implementation references incomingCalls \
        outgoingCalls documentSymbol workspaceSymbol diagnostics";
    let is_sound = |text: &str| {
        assert_no_defect(text);
        !text.contains("no answer in") && text.len() < MAX_RESULT_BYTES
    };
    for seed in 0..rounds {
        shop.server.change(|script| {
            script.rules = vec![Rule::on("*", [Step::Nonsense(seed << 32)]).blocking()]
        });
        if seed % 5 == 4 {
            shop.server.add(Rule::on("initialize", [Step::Nonsense(seed)]).blocking());
        }
        for (index, operation) in operations.split(' ').enumerate() {
            let file = ["cart.py", "m.py", "Cart.cs"][(index + seed as usize / 3) % 3];
            let line = (seed % 3 > 0).then_some(3);
            let text =
                shop.send(operation, file, json!({ "symbol": "tax", "line": line })).answer().text;
            assert!(is_sound(&text), "seed {seed}, {operation}: {text}");
        }
        let rename = json!({ "operation": "rename", "filePath": "cart.py", "line": 3, "symbol": "tax",
            "newName": "duty", "dry_run": true });
        let text = shop.mcp().call("refactor", rename).text;
        assert!(is_sound(&text), "seed {seed}, rename: {text}");
        assert_no_defect(&shop.status());
        if seed % 5 >= 3 {
            shop.mcp().ok("lsp_servers", json!({ "restart": true }));
        }
    }
    shop.server.clear_rules();
    shop.mcp().ok("lsp_servers", json!({ "restart": true }));
    shop.references("cart.py").assert_right();
}
