//! More calls at once than are taken.

use serde_json::json;

use crate::{
    shop::{REFERENCES, Shop, hold},
    support::{Rule, Step, assert_has},
};

#[test]
fn a_call_past_the_limit_is_refused_and_the_others_are_answered() {
    let shop = Shop::new();
    shop.server.add(Rule::on("initialize", [hold("start"), Step::Answer]).blocking());
    let open: Vec<_> = (0..1024).map(|_| shop.references("cart.py")).collect();
    let refused = shop.mcp().error("glob", json!({ "pattern": "*.py" }));
    assert_has(&refused, &["1024 calls are under way"]);
    assert!(shop.server.received(REFERENCES).is_empty());

    shop.server.release("start");
    open.into_iter().for_each(|call| call.assert_right());
    assert_has(&shop.mcp().ok("glob", json!({ "pattern": "*.py" })), &["cart.py"]);
}
