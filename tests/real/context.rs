//! `lsp context`, and what a list of workspace symbols says of ignored code.

use serde_json::json;

use crate::{
    fixtures::{Fixture, PYRIGHT, RUST_ANALYZER, TSC, file_name},
    support::{assert_has, assert_lacks, assert_whole},
};

crate::for_each_server!(
    [pyright: PYRIGHT, tsserver: TSSERVER, tsc: TSC, rust_analyzer: RUST_ANALYZER, gopls: GOPLS, clangd: CLANGD]
    [a_function_has_its_source_callers_and_callees]
);

fn a_function_has_its_source_callers_and_callees(fixture: &'static Fixture) {
    let project = fixture.start();
    let text = project.lsp("context", fixture.caller.path, json!({ "line": 4, "symbol": "total" }));
    let caller = file_name(fixture.caller.path);
    assert_has(&text, &["] lines ", "\n1 caller\n", caller, "total(1)", "0 callees", "0 tests"]);
    assert_whole(&text);
    let pay = if fixture.family == "go" { "Pay" } else { "pay" };
    let text = project.lsp("context", fixture.caller.path, json!({ "symbol": pay }));
    assert_has(&text, &["total(1)", "0 callers", "\n1 callee\n"]);
}

#[test]
fn tests_are_listed_once_each_and_long_lists_are_cut_with_their_totals() {
    let tests = "from cart import total\n\ndef test_total():\n    total(1)\n    total(2)\n";
    let callers = format!("from cart import total\nalias = total\n{}", "total(3)\n".repeat(500));
    let project = PYRIGHT.start_with(&[("test_cart.py", tests), ("many.py", &callers)]);
    let text = project.lsp("context", "cart.py", json!({ "symbol": "total" }));
    assert_has(&text, &["501 callers, the first 15 shown", "[in pay]", "1 other use\n"]);
    assert_has(&text, &["1 test\n# test_cart.py\n    4:5 total(1)  [in test_total, also at 5]"]);
    assert_lacks(&text, &["import", "total(2)", "offset="]);
}

#[test]
fn a_test_beside_the_code_is_known_by_its_attribute() {
    let source = "pub fn total(count: u32) -> u32 {\n    count\n}\n#[test]\nfn adds() {\n    assert_eq!(total(1), 1);\n}\n";
    let project = RUST_ANALYZER.start_with(&[("src/cart.rs", source)]);
    let text = project.lsp("context", "src/cart.rs", json!({ "symbol": "total" }));
    assert_has(&text, &["\n1 caller\n", "\n1 test\n", "[in adds]"]);
}

#[test]
fn a_name_that_only_ignored_code_declares_is_not_silently_absent() {
    let project = TSC.start_with(&[
        (".ignore", "generated/\n"),
        ("generated/api.js", "globalThis.x = 1;\nfunction chargeCard() {}\n"),
        ("src/pay.ts", "chargeCard();\n"),
    ]);
    let text = project.lsp("workspaceSymbol", ".", json!({ "query": "chargeCard" }));
    assert_has(&text, &["(generated/api.js) that ignore rules leave out"]);
}
