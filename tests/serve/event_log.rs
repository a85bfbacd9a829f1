//! The event log.

use serde_json::Value;

use crate::{
    shop::{ASK_HOVER, HOVER, Shop},
    support::{Rule, Step, assert_lacks},
};

#[test]
fn it_tells_a_servers_life_and_quotes_nothing() {
    let shop = Shop::new();
    let crash = [Step::Stderr("panic near secret_name\n".into(), 1), Step::Exit(3)];
    shop.server.add(Rule::on(HOVER, crash).once());
    shop.sandbox.run(ASK_HOVER).ok();

    let log = shop.log();
    assert_lacks(&log, &["secret_name", "total", "cart.py"]);
    let events: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let kinds: Vec<_> = events.iter().map(|event| event["event"].as_str().unwrap()).collect();
    assert_eq!(kinds, ["spawn", "ready", "crash", "restart", "spawn", "ready", "request", "stop"]);

    let request = &events[6];
    let fields =
        ["time", "unix_ms", "process", "event", "family", "root", "pid", "detail", "duration_ms"];
    assert!(request.as_object().unwrap().keys().eq(fields));
    assert_eq!((&request["family"], &request["detail"]), (&"python".into(), &"hover".into()));
    assert_eq!(request["root"], shop.sandbox.dir.to_str().unwrap());
    assert_eq!(request["pid"], shop.server.received("start")[1].pid);
    assert!(request["duration_ms"].as_f64().unwrap() > 0.0);
}

#[test]
fn a_command_that_starts_no_server_writes_nothing() {
    let shop = Shop::new();
    shop.sandbox.run(&["grep", "total"]).ok();
    assert!(!shop.sandbox.home.exists());
}
