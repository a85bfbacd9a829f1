//! Some clients fill every parameter that they do not use with "".

use serde_json::json;

use crate::{shop::Shop, support::assert_has};

#[test]
fn an_empty_optional_parameter_is_absent() {
    let shop = Shop::new();
    shop.sandbox.write("broken.py", "missing()\n");
    let blanks = json!({ "content": "", "symbol": "", "query": "", "line": "", "newOnly": "" });
    assert_has(&shop.lsp("diagnostics", "broken.py", blanks.clone()), &["1 problem in broken.py"]);
    assert_has(&shop.lsp("documentSymbol", "cart.py", blanks), &["class Cart"]);
    let search = json!({ "pattern": "missing", "type": "", "glob": "", "output_mode": "" });
    assert_has(&shop.mcp().ok("grep", search), &["broken.py"]);
}

#[test]
fn an_empty_required_parameter_is_meant() {
    let shop = Shop::new();
    shop.mcp().ok("write", json!({ "path": "empty.txt", "content": "", "tag": "", "check": "" }));
    assert_eq!(shop.sandbox.run(&["undo", ""]).code, Some(2));
    assert_eq!(shop.sandbox.read("empty.txt"), b"");

    shop.sandbox.write("broken.py", "missing()\n");
    shop.mcp().ok("edit_file", json!({ "file": "broken.py", "content": "" }));
    assert_has(&shop.mcp().ok("check_file", json!({ "file": "broken.py" })), &["no problems"]);
}

#[test]
fn content_of_white_space_alone_is_checked_in_place_of_the_file() {
    let shop = Shop::new();
    shop.sandbox.write("broken.py", "missing()\n");
    assert_has(&shop.lsp("diagnostics", "broken.py", json!({ "content": "\n" })), &["no problems"]);
}
