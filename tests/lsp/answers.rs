//! What each operation answers.

use serde_json::json;

use crate::{
    shop::Shop,
    support::{assert_has, assert_whole},
};

#[test]
fn each_operation_gives_its_places() {
    let shop = Shop::new();
    let (call, total) = (json!({ "line": 2, "symbol": "total" }), json!({ "symbol": "total" }));
    let declaration = "2:9 def total(count)";
    for (operation, file, arguments, expected) in [
        (
            "hover",
            "checkout.py",
            &call,
            &["total (checkout.py:2:5)\n```toy\ndef total(count)\n```"][..],
        ),
        ("definition", "checkout.py", &call, &["1 result", "cart.py", declaration]),
        ("goToDefinition", "checkout.py", &call, &[declaration]),
        ("typeDefinition", "checkout.py", &call, &[declaration]),
        ("goToImplementation", "checkout.py", &call, &[declaration]),
        ("findReferences", "cart.py", &total, &["2 results", declaration, "2:5 total(1)"]),
        ("prepareCallHierarchy", "checkout.py", &call, &[declaration]),
        ("incomingCalls", "cart.py", &total, &["1 result", "2:5 total(1)  [in pay]"]),
        ("outgoingCalls", "cart.py", &total, &["1 result", "4:5 def tax(count)  [tax]"]),
        ("documentSymbol", "cart.py", &json!({}), &["3 results", "1:7 class Cart  [class to 3]"]),
        (
            "workspaceSymbol",
            "cart.py",
            &json!({ "query": "pay" }),
            &["1:5 def pay()  [function pay]"],
        ),
        ("diagnostics", "cart.py", &json!({}), &["no problems in cart.py"]),
    ] {
        let text = shop.lsp(operation, file, arguments.clone());
        assert!(
            text.starts_with(&format!("[python @ {}]\n", shop.sandbox.dir.display())),
            "{text}"
        );
        assert_has(&text, expected);
        assert_whole(&text);
    }
    assert_eq!(shop.pids("work").len(), 1);
}
