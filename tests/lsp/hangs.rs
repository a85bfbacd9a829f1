//! A frozen server is replaced, and a busy one is left alone.

use serde_json::json;

use crate::{
    shop::{HOVER, REFERENCES, Shop, begin, end, hold},
    support::{Rule, Step, assert_has, eventually},
};

/// Time is taken from the product: a server that froze after the one at `work` got busy has been
/// replaced. Then the busy one must still be there to answer.
#[track_caller]
fn check_left_alone(busy: Rule) {
    let shop = Shop::new();
    shop.server.add(busy.at("work").once());
    let patient = shop.references("cart.py");
    shop.server.wait_for(REFERENCES, 1);
    shop.server.add(
        Rule::on(REFERENCES, [Step::Delay(1500), begin("a sign"), end("a sign"), hold("never")])
            .once()
            .blocking(),
    );
    shop.references(&shop.add_root("frozen")).assert_right();
    assert_eq!(shop.pids("frozen").len(), 2);
    shop.server.release("work");
    patient.assert_right();
    assert_eq!(shop.pids("work").len(), 1);
}

#[test]
fn a_silent_server_that_uses_cpu_time_is_left_alone() {
    check_left_alone(Rule::on(REFERENCES, [Step::Spin("work".into()), Step::Answer]).blocking());
}

#[test]
fn an_idle_server_that_answers_probes_is_left_alone() {
    check_left_alone(Rule::on(REFERENCES, [hold("work"), Step::Answer]));
}

#[test]
fn a_silent_server_that_has_announced_its_work_is_left_alone() {
    let steps = [begin("Downloading"), hold("work"), end("Downloading"), Step::Answer];
    check_left_alone(Rule::on(REFERENCES, steps).blocking());
}

#[test]
fn a_server_that_stops_reading_is_replaced_and_holds_up_no_other_root() {
    let shop = Shop::new();
    shop.sandbox.write("large.py", format!("def large()\n#{}\n", "x".repeat(1 << 20)));
    shop.server.add(Rule::on("initialized", [hold("never")]).once().blocking());
    let stuck = shop.send("hover", "large.py", json!({ "symbol": "large" }));
    shop.server.wait_for("initialized", 1);
    shop.references(&shop.add_root("other")).assert_right();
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
    crate::support::processes::signal(shop.pids("work")[0], sysinfo::Signal::Stop);
    shop.references("cart.py").assert_right();
    assert_has(&shop.status(), &["restarts=1", "stopped by a signal"]);
}
