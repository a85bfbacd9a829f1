//! Problems: pushed and pulled, new ones only, in folders and in given text.

use serde_json::{Value, json};

use crate::{
    shop::{CHECKOUT, MAX_RESULT_BYTES, Shop, begin, end},
    support::{Rule, Step, assert_has, assert_lacks, scripted::uri},
};

const OPENED: &str = "textDocument/didOpen";

fn pushing() -> Shop {
    let shop = Shop::new();
    shop.server.offer("diagnosticProvider", Value::Null);
    shop
}

fn errors(message: &str, versions_ago: i64) -> Step {
    Step::PublishErrors(vec![message.into()], versions_ago)
}

fn new_problems(shop: &Shop, file: &str) -> String {
    shop.lsp("diagnostics", file, json!({ "newOnly": true }))
}

#[test]
fn problems_pushed_for_an_older_version_are_discarded() {
    let shop = pushing();
    assert_has(&shop.check("checkout.toy"), &["no problems"]);
    let steps = [errors("stale", 1), Step::Delay(500), Step::Publish, errors("stale", 1)];
    shop.server.add(Rule::on("textDocument/didChange", steps).blocking());
    shop.sandbox.write("checkout.toy", "fresh()\n");
    let text = shop.check("checkout.toy");
    assert_has(&text, &["1 problem", "`fresh`"]);
    assert_lacks(&text, &["stale"]);
}

#[test]
fn silence_or_a_malformed_report_is_not_a_clean_file() {
    let shop = pushing();
    let report = json!({ "uri": uri(&shop.sandbox.dir.join("cart.toy")), "diagnostics": "many" });
    shop.server
        .add(Rule::on(OPENED, [Step::Notify("textDocument/publishDiagnostics".into(), report)]));
    shop.server.can("textDocument/diagnostic", Value::Null);
    for file in ["cart.toy", "cart.py"] {
        let ran = shop.sandbox.run(&["lsp", "diagnostics", file]);
        assert_has(&ran.stdout, &["not converged", "not confirmed"]);
        assert_lacks(&ran.stdout, &["no problems"]);
        assert_eq!(ran.code, Some(2));
    }
}

#[test]
fn an_empty_list_is_not_final_while_work_is_in_progress() {
    let shop = pushing();
    let steps =
        [begin("Checking"), Step::Publish, Step::Delay(1600), errors("late", 0), end("Checking")];
    shop.server.add(Rule::on(OPENED, steps));
    assert_has(&shop.check("cart.toy"), &["1 problem", "late"]);
}

#[test]
fn what_a_save_sets_off_is_merged_with_what_is_pulled() {
    let shop = Shop::new();
    shop.sandbox.write("m.toy", "missing()\n");
    shop.server.add(Rule::on("textDocument/didSave", [errors("on save", 0)]).blocking());
    assert_has(&shop.check("m.toy"), &["2 problems", "`missing`", "on save"]);
}

#[test]
fn new_problems_are_counted_wherever_the_old_ones_move() {
    let shop = Shop::new();
    shop.sandbox.write("m.py", "warn unused x\ngone()\n");
    assert_has(&new_problems(&shop, "m.py"), &["no earlier check", "2 new problems"]);
    assert_has(&new_problems(&shop, "m.py"), &["no new problems", "2 suppressed, 0 fixed"]);

    shop.mcp().ok("lsp_servers", json!({ "restart": true }));
    shop.lsp("diagnostics", "m.py", json!({ "content": "# clean" }));
    shop.sandbox.write("m.py", "\n\nwarn unused x\nwarn unused x\n");
    assert_has(
        &new_problems(&shop, "m.py"),
        &["1 new problem", "1 suppressed, 1 fixed", "4:1 warning"],
    );
}

#[test]
fn the_next_page_of_new_problems_goes_on_from_the_first() {
    let shop = Shop::new();
    shop.sandbox.write("m.py", "old()\n");
    shop.check("m.py");
    shop.sandbox.write("m.py", "old()\none()\ntwo()\nthree()\n");
    for (offset, name) in ["`one`", "`two`", "`three`"].into_iter().enumerate() {
        let page = json!({ "newOnly": true, "maxResults": 1, "offset": offset });
        assert_has(&shop.lsp("diagnostics", "m.py", page), &["3 new problems", name]);
    }
    assert_has(&new_problems(&shop, "m.py"), &["no new problems", "4 suppressed"]);
}

#[test]
fn given_content_is_seen_by_no_other_call() {
    let shop = Shop::new();
    assert_has(
        &shop.lsp("diagnostics", "checkout.py", json!({ "content": "draft()\n" })),
        &["`draft`"],
    );
    shop.references("cart.py").assert_right();
    assert_has(
        &shop.lsp("diagnostics", "unsaved.py", json!({ "content": "total(9)\n" })),
        &["no problems"],
    );
    shop.references("cart.py").assert_right();
    assert_eq!(shop.sandbox.read("checkout.py"), CHECKOUT.as_bytes());
    assert!(!shop.sandbox.dir.join("unsaved.py").exists());
}

#[test]
fn a_folder_is_checked_by_each_of_its_servers() {
    let shop = Shop::new();
    shop.sandbox.write(".gitignore", "ignored.py\n");
    for file in ["sub/a.py", "sub/b.toy", "ignored.py", "node_modules/c/c.py"] {
        shop.sandbox.write(file, "missing()\n");
    }
    let text = shop.check(".");
    assert_has(&text, &["[python @", "[toy @", "1 problem in 3 files", "sub/a.py", "sub/b.toy"]);
    assert_lacks(&text, &["ignored.py", "c.py"]);

    shop.mcp().ok("lsp_servers", json!({ "restart": true }));
    shop.server.add(Rule::on(OPENED, [Step::Exit(3)]).holding(".toy").blocking());
    assert_has(&shop.check("."), &["sub/a.py", "incomplete: no answer for 3 toy files"]);
}

#[test]
fn a_large_folder_is_checked_within_bounds_and_the_rest_is_named() {
    let shop = Shop::new();
    for number in 0..1010 {
        shop.sandbox.write(format!("many/{number:04}{}.py", "n".repeat(150)), "warn w\n");
    }
    let text = shop.lsp("diagnostics", "many", json!({ "maxResults": 0 }));
    assert_has(
        &text,
        &["1000 problems in 1000 files", "incomplete: 10 more files, from many/1000n"],
    );
    assert!(text.len() < MAX_RESULT_BYTES, "{} bytes", text.len());
    assert_has(&shop.status(), &["open=600"]);

    // Status 0 would tell a script that the folder has no errors.
    shop.server
        .add(Rule::on("textDocument/diagnostic", [Step::Exit(3)]).holding("/0300n").blocking());
    let ran = shop.sandbox.run(&["lsp", "diagnostics", "many", "--max", "1"]);
    assert_has(&ran.stdout, &["incomplete: 710 more files", "failed twice"]);
    assert_eq!(ran.code, Some(2));
}

#[test]
fn a_file_that_the_server_refuses_does_not_cost_its_folder_the_answer() {
    let shop = Shop::new();
    shop.sandbox.write("part/odd.py", "def odd()\n");
    shop.sandbox.write("part/wrong.py", "def wrong()\n    missing(1)\n");
    let refusal = Step::Error(0, "no package metadata".into());
    let rule = Rule::on("textDocument/diagnostic", [refusal]).holding("odd.py");
    shop.server.change(|script| script.rules = vec![rule]);
    assert_has(
        &shop.check("part"),
        &["not converged (part/odd.py)", "no package metadata", "1 problem", "missing"],
    );
}
