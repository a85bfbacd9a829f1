//! Every tool through every interface, beside the same call over MCP.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Stdio},
};

use bifrost::{Bifrost, Options, tools};
use serde_json::{Value, json};

use crate::{
    lsp::{Ours, subjects},
    measure::{figure, median, resident_mb, timed},
    support::{Mcp, Ran, Sandbox, assert_has, processes},
};

const ROUNDS: usize = 21;
/// A one-off command starts its own language server.
const ONE_OFF_ROUNDS: usize = 5;
const FILE: &str = "src/flask/helpers.py";

/// A call, as MCP arguments and as a command line, and what its answer must hold.
struct Case {
    name: String,
    tool: &'static str,
    arguments: Value,
    command: Vec<String>,
    input: String,
    expected: &'static str,
}

fn case(
    name: &str,
    tool: &'static str,
    arguments: Value,
    command: &str,
    expected: &'static str,
) -> Case {
    let input = arguments["patch"].as_str().unwrap_or_default().to_owned();
    Case {
        name: name.into(),
        tool,
        arguments,
        command: command.split(' ').map(str::to_owned).collect(),
        input,
        expected,
    }
}

fn cases() -> Vec<Case> {
    let about = |operation: &str, file: &str, symbol: &str, expected| {
        let arguments = json!({ "operation": operation, "filePath": file, "symbol": symbol });
        case(
            &format!("lsp {operation}"),
            "lsp",
            arguments,
            &format!("lsp {operation} {file} -s {symbol}"),
            expected,
        )
    };
    let refactor = |operation: &str, new_name: &str, expected| {
        let arguments = json!({ "operation": operation, "filePath": FILE, "symbol": "get_debug_flag", "newName": new_name, "dry_run": true, "check": "off" });
        let command = format!(
            "refactor {operation} {FILE} -s get_debug_flag --new-name {new_name} --dry-run --check off"
        );
        case(&format!("refactor {operation}, dry run"), "refactor", arguments, &command, expected)
    };
    let patch = "[count.txt]\nREGEX \"$\"\n+x\n";
    vec![
        about("hover", FILE, "get_debug_flag", "bool"),
        about("definition", FILE, "get_debug_flag", "def get_debug_flag"),
        about(
            "typeDefinition",
            "src/flask/sessions.py",
            "session_json_serializer",
            "class TaggedJSONSerializer",
        ),
        about(
            "implementation",
            "src/flask/sessions.py",
            "SessionInterface",
            "SecureCookieSessionInterface",
        ),
        about("references", FILE, "get_debug_flag", "cli.py"),
        about("incomingCalls", FILE, "get_debug_flag", "cli.py"),
        about("outgoingCalls", FILE, "send_from_directory", "_prepare_send_file_kwargs"),
        about("documentSymbol", FILE, "-", "def url_for"),
        about("workspaceSymbol", FILE, "get_debug_flag", "helpers.py"),
        about("diagnostics", FILE, "-", "werkzeug"),
        refactor("rename", "is_debug", "is_debug()"),
        refactor("moveFile", "src/flask/aids.py", "aids"),
        case("read", "read", json!({ "path": FILE }), &format!("read {FILE}"), "def url_for"),
        case(
            "read a symbol",
            "read",
            json!({ "path": FILE, "symbol": "flash" }),
            &format!("read {FILE} -s flash"),
            "def flash",
        ),
        case("edit", "edit", json!({ "patch": patch }), "edit", "undo: "),
        case(
            "grep",
            "grep",
            json!({ "pattern": "get_debug_flag", "output_mode": "content" }),
            "grep get_debug_flag . --format grouped",
            "def get_debug_flag",
        ),
        case("glob", "glob", json!({ "pattern": "*.py" }), "glob *.py --format grouped", "helpers"),
        case("lsp_servers", "lsp_servers", json!({}), "servers", "state="),
    ]
}

pub fn run() {
    start_up();
    let ours = Ours::start(&subjects::TY);
    let (sandbox, cases) = (&ours.sandbox, cases());
    sandbox.write("count.txt", "x");
    let command = |case: &Case| {
        let mut command =
            sandbox.command(&case.command.iter().map(String::as_str).collect::<Vec<_>>());
        Ran::with_input(&mut command, case.input.as_bytes()).stdout
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let options = Options {
        launch_dir: Some(sandbox.dir.clone()),
        home: Some(sandbox.home.clone()),
        ..Options::default()
    };
    let library = runtime.block_on(Bifrost::start(options)).unwrap();
    let embedded = |case: &Case| {
        let arguments = case.arguments.as_object().unwrap().clone();
        runtime.block_on(tools::find(case.tool).unwrap().call(&library.call(), arguments)).text
    };

    let one_off: Vec<_> = cases.iter().map(|case| time(case, ONE_OFF_ROUNDS, command)).collect();
    let mut serve = serve(sandbox);
    println!(
        "\n| Call, with ty on flask | MCP | Library | CLI with `serve` | One-off CLI | `serve` within 10 ms of MCP |\n|---|---|---|---|---|---|"
    );
    for (case, one_off) in cases.iter().zip(one_off) {
        let over_mcp = time(case, ROUNDS, |case| ours.mcp.ok(case.tool, case.arguments.clone()));
        let (in_process, served) = (time(case, ROUNDS, embedded), time(case, ROUNDS, command));
        let verdict = if served <= over_mcp + 10.0 { "met" } else { "**not met**" };
        println!(
            "| {} | {over_mcp:.2} ms | {in_process:.2} ms | {served:.2} ms | {one_off:.1} ms | {verdict} |",
            case.name
        );
    }
    processes::signal(serve.id(), sysinfo::Signal::Term);
    serve.wait().unwrap();
    runtime.block_on(library.shut_down());
}

fn time(case: &Case, rounds: usize, call: impl Fn(&Case) -> String) -> f64 {
    let checked = |_| {
        let (time, answer) = timed(|| call(case));
        assert_has(&answer, &[case.expected]);
        time
    };
    median((0..rounds).map(checked).collect())
}

/// `bifrost serve`, once it has said that it listens.
fn serve(sandbox: &Sandbox) -> Child {
    let mut serve = sandbox.command(&["serve"]).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(serve.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    serve
}

fn start_up() {
    let sandbox = Sandbox::new(&[("a.txt", "one\ntwo\nthree\n")]);
    let handshake = median((0..ROUNDS).map(|_| timed(|| sandbox.mcp()).0).collect());
    figure("Start and handshake", handshake, "ms", Some(10.0));
    let mcp: Mcp = sandbox.mcp();
    let list = mcp.request("tools/list", json!({}))["result"].to_string();
    figure("Idle memory", resident_mb(mcp.pid()), "MB", Some(15.0));
    figure("Default tool list", list.len() as f64, "bytes", Some(10_000.0));
    figure(
        "Result of a one-line edit",
        mcp.ok("edit", json!({ "patch": "[a.txt]\nFIND \"two\"\n+2\n" })).len() as f64,
        "bytes",
        None,
    );
}
