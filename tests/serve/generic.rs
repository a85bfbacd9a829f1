//! Habits of real servers in the catalog, played by the scripted one.

use serde_json::json;

use crate::{
    shop::{CART, HOVER, Shop, hover},
    support::{Rule, Step, assert_has, assert_lacks},
};

const OUTLINE: &str = "textDocument/documentSymbol";

#[test]
fn a_changed_file_is_read_before_another_is_asked_about() {
    let shop = Shop::new();
    shop.sandbox.write("cart.toy", CART);
    let mcp = shop.sandbox.mcp();
    hover(&mcp, "cart.toy");
    // The second outline never comes.
    shop.server.add(Rule::on(OUTLINE, [Step::Answer]).once());
    shop.server.add(Rule::on(OUTLINE, []));
    for text in ["def pay()\n", "def pay(\n"] {
        shop.sandbox.write("pay.toy", text);
        assert_has(&hover(&mcp, "cart.toy"), &["total"]);
    }
    let asked = shop.server.log().into_iter().map(|received| received.message);
    let asked = asked.filter(|message| message["method"] == OUTLINE || message["method"] == HOVER);
    let files: Vec<_> = asked
        .map(|message| {
            message["params"]["textDocument"]["uri"].as_str().unwrap().ends_with("pay.toy")
        })
        .collect();
    assert_eq!(files, [false, true, false, true, false]);
}

#[test]
fn a_project_that_did_not_load_makes_answers_incomplete() {
    let shop = Shop::new();
    shop.sandbox.write("cart.toy", CART);
    for message in ["WARNING", "OK"] {
        let status = json!({ "type": "ProjectStatus", "message": message });
        let steps = [Step::Notify("language/status".into(), status), Step::Answer];
        shop.server.add(Rule::on(HOVER, steps).once());
    }
    let mcp = shop.sandbox.mcp();
    assert_has(&hover(&mcp, "cart.toy"), &["incomplete", "did not load"]);
    assert_lacks(&hover(&mcp, "cart.toy"), &["incomplete"]);
}
