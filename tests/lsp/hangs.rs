//! A frozen server is replaced, and a busy one is left alone.

use serde_json::json;

use crate::{
    shop::{HOVER, REFERENCES, Shop, begin, end, hold},
    support::{Rule, Step, assert_has, eventually, processes},
};

/// Time is taken from the product: a server that froze later has been replaced, and the busy ones
/// must still be there to answer.
#[test]
fn a_server_that_uses_cpu_time_answers_probes_or_has_announced_work_is_left_alone() {
    let shop = Shop::new();
    let announced = [begin("Downloading"), hold("work"), end("Downloading"), Step::Answer];
    let busy = [
        ("spinning", Rule::on(REFERENCES, [Step::Spin("work".into()), Step::Answer]).blocking()),
        ("responsive", Rule::on(REFERENCES, [hold("work"), Step::Answer])),
        ("announced", Rule::on(REFERENCES, announced).blocking()),
    ];
    let calls = busy.map(|(root, rule)| {
        shop.server.add(rule.at(root).once());
        (root, shop.references(&shop.add_root(root)))
    });
    shop.server.wait_for(REFERENCES, calls.len());

    let freeze = [Step::Delay(1000), begin("Last words"), end("Last words"), hold("never")];
    shop.server.add(Rule::on(REFERENCES, freeze).once().blocking());
    shop.references("cart.py").assert_right();
    assert_has(&shop.status(), &["froze"]);
    shop.server.release("work");
    for (root, call) in calls {
        call.assert_right();
        assert_eq!(shop.pids(root).len(), 1, "{root}");
    }
}

#[test]
fn a_server_that_stops_reading_is_replaced_and_holds_up_no_other_root() {
    let shop = Shop::new();
    shop.sandbox.write("large.py", format!("def large()\n#{}\n", "x".repeat(1 << 20)));
    shop.server.add(Rule::on("initialized", [hold("never")]).once().blocking());
    let stuck = shop.send("hover", "large.py", json!({ "symbol": "large" }));
    shop.server.wait_for("initialized", 1);
    shop.references(&shop.add_root("other")).assert_right();
    assert!(processes::is_alive(shop.pids("work")[0]), "the other root waited for the replacement");
    assert_has(&stuck.ok(), &["def large()"]);
    assert_eq!((shop.pids("work").len(), shop.pids("other").len()), (2, 1));
}

#[test]
fn a_frozen_server_is_replaced_even_if_its_caller_has_left() {
    let shop = Shop::new();
    shop.server.add(Rule::on(HOVER, [hold("never")]).blocking());
    let call = shop.send("hover", "cart.py", json!({ "symbol": "tax" }));
    shop.server.wait_for(HOVER, 1);
    shop.mcp().notify("notifications/cancelled", json!({ "requestId": call.id }));
    shop.server.wait_for("start", 2);
    assert_has(&shop.status(), &["froze"]);
}

#[test]
fn a_request_that_is_never_answered_ends_at_the_deadline() {
    let shop = Shop::new();
    shop.server.configure("bifrost", "callTimeout", 1500);
    shop.server.add(Rule::on(HOVER, []));
    eventually("a request in time", || {
        assert_has(
            &shop.refusal("hover", "cart.py", json!({ "symbol": "tax" })),
            &["still indexing", "ask again"],
        );
        shop.server.received(HOVER).pop()
    });
    shop.server.wait_for("$/cancelRequest", 1);
    assert_eq!(shop.pids("work").len(), 1);
}

#[cfg(unix)]
#[test]
fn a_server_stopped_by_a_signal_is_replaced() {
    let shop = Shop::new();
    shop.references("cart.py").assert_right();
    processes::signal(shop.pids("work")[0], sysinfo::Signal::Stop);
    shop.references("cart.py").assert_right();
    assert_has(&shop.status(), &["restarts=1", "stopped by a signal"]);
}
