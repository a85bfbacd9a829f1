//! Every MCP request gets an answer, however it is written.

use std::io::Write;

use serde_json::{Value, json};

use crate::support::{Ran, Running, Sandbox, assert_has, processes::wait_or_kill};

/// Shakes hands, sends `lines` and a ping, and gives the answers after the handshake's. The input
/// stays open for the first `awaited` of them, as its end leaves a call only half a second.
fn converse(sandbox: &Sandbox, lines: &[u8], awaited: usize) -> (Vec<Value>, Ran) {
    let client = json!({ "name": "tests", "version": "0" });
    let params =
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
    let hello = json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params });
    let ping = "\n\u{feff}{\"jsonrpc\":\"2.0\",\"id\":\"last\",\"method\":\"ping\"}\r\n";
    let input = [format!("{hello}\n").as_bytes(), lines, ping.as_bytes()].concat();
    let mut mcp = Running::spawn(sandbox.command(&["mcp"]));
    let mut stdin = mcp.child().stdin.take().unwrap();
    // The server may rightly stop reading early.
    let writer = std::thread::spawn(move || stdin.write_all(&input).map(|()| stdin));
    let early: String = (0..=awaited).map(|_| mcp.line()).collect();
    drop(wait_or_kill(mcp.pid(), || writer.join()));
    let ran = mcp.finish();
    let output = early + &ran.stdout;
    let answers = output.lines().skip(1).map(|line| serde_json::from_str(line).unwrap());
    (answers.collect(), ran)
}

/// The id comes last, as the TypeScript SDK writes it.
fn write_request(arguments: &[u8]) -> Vec<u8> {
    let start = br#"{"method":"tools/call","params":{"name":"write","arguments":{"path":"a.txt","#;
    [start, arguments, br#"}},"jsonrpc":"2.0","id":7}"#].concat()
}

#[test]
fn a_request_that_cannot_be_read_is_refused_under_its_id() {
    let sandbox = Sandbox::new(&[]);
    let deep = format!(r#""content":{}{}"#, "[".repeat(100_000), "]".repeat(100_000));
    for content in [br#""content":"\ud83d""#, &b"\"content\":\"\xff\""[..], deep.as_bytes()] {
        let (answers, _) = converse(&sandbox, &write_request(content), 2);
        assert_eq!([&answers[0]["id"], &answers[1]["id"]], [&json!(7), &json!("last")]);
        assert_has(answers[0]["error"]["message"].as_str().unwrap(), &["Nothing was done."]);
        assert!(!sandbox.dir.join("a.txt").exists());
    }
}

#[test]
fn what_is_no_request_gets_no_answer() {
    let notification = r#"{"jsonrpc":"2.0","method":"notifications/cancelled","params":"\ud83d"}"#;
    let (answers, _) =
        converse(&Sandbox::new(&[]), format!("{{nope\n\n{notification}").as_bytes(), 1);
    assert_eq!(answers, [json!({ "jsonrpc": "2.0", "id": "last", "result": {} })]);
}

#[test]
fn a_long_request_reaches_its_tool_and_an_endless_one_ends_the_connection() {
    let sandbox = Sandbox::new(&[]);
    let long = format!(r#""contents":"{}""#, "x".repeat(17 << 20));
    let (answers, _) = converse(&sandbox, &write_request(long.as_bytes()), 2);
    let answer = answers.iter().find(|answer| answer["id"] == 7).unwrap();
    assert_has(&answer["result"].to_string(), &["unknown parameter `contents`"]);

    let (answers, ran) = converse(&sandbox, &vec![b'x'; 129 << 20], 0);
    assert!(answers.is_empty() && ran.code == Some(2), "{ran:?}");
    assert_has(&ran.stderr, &["over 128 MiB"]);
}
