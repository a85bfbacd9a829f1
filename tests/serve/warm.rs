//! Commands that go through `bifrost serve`.

use std::{
    io::{Read, Write},
    os::unix::{
        ffi::OsStrExt,
        fs::PermissionsExt,
        net::{UnixListener, UnixStream},
    },
    process::{Command, Stdio},
};

use sysinfo::Signal;

use crate::{
    shop::{ASK_HOVER, HOVER, Shop},
    support::{
        PATIENCE, Ran, Rule, Running, Step, assert_has, assert_lacks, eventually, processes,
    },
};

/// The frame by which `serve` says that it is at work.
const PULSE: [u8; 5] = [3, 0, 0, 0, 0];

fn read_frame(stream: &mut UnixStream) -> Vec<u8> {
    let mut frame = vec![0; 5];
    stream.read_exact(&mut frame).unwrap();
    let length = u32::from_be_bytes(frame[1..].try_into().unwrap());
    stream.take(length.into()).read_to_end(&mut frame).unwrap();
    frame
}

fn connect(shop: &Shop) -> UnixStream {
    let stream = UnixStream::connect(&shop.sockets()[0]).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream
}

/// Stands between a command and `serve`, and passes on the greeting and the request. Gives the
/// command, the connection to it, and the one to `serve`.
fn intercept(shop: &Shop, arguments: &[&str], input: &str) -> (Running, UnixStream, UnixStream) {
    let (socket, mut to_serve) = (shop.sockets().remove(0), connect(shop));
    let greeting = read_frame(&mut to_serve);
    std::fs::remove_file(&socket).unwrap();
    let listener = UnixListener::bind(&socket).unwrap();
    listener.set_nonblocking(true).unwrap();

    let mut caller = shop.spawn(arguments);
    caller.child().stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let (mut to_caller, _) = eventually("the command's connection", || listener.accept().ok());
    // On macOS it has the listener's mode.
    to_caller.set_nonblocking(false).unwrap();
    to_caller.set_read_timeout(Some(PATIENCE)).unwrap();
    to_caller.write_all(&greeting).unwrap();
    to_serve.write_all(&read_frame(&mut to_caller)).unwrap();
    (caller, to_caller, to_serve)
}

fn hold(shop: &Shop, method: &str) {
    shop.server.add(Rule::on(method, [Step::Hold("held".into()), Step::Answer]).once());
}

/// A search with far more output than the pipes and queues on its way can hold.
fn long_search(shop: &Shop) -> (Running, usize) {
    let text = "needle in a line of some length, to fill the pipes\n".repeat(200_000);
    shop.sandbox.write("big.txt", &text);
    let mut search = shop.spawn(&["grep", "--no-filename", "needle", "big.txt"]);
    let first = search.line();
    (search, text.len() - first.len())
}

#[test]
fn output_and_status_are_the_same_either_way() {
    let shop = Shop::new();
    shop.sandbox.write("bytes é.txt", b"total \xff\r\n");
    shop.sandbox.write("broken.py", "def f()\n    missing(1)\n");
    let commands: &[&[&str]] = &[
        ASK_HOVER,
        &["lsp", "references", "cart.py", "-s", "total", "--json"],
        &["lsp", "diagnostics", "broken.py"],
        &["lsp", "hover", "absent.py", "-s", "total"],
        &["read", "cart.py"],
        &["write", "cart.py"],
        &["grep", "total"],
        &["grep", "total", "--format", "grouped", "--color", "always"],
        &["grep", "total", "--json"],
        &["grep", "nowhere"],
        &["grep", "("],
        &["glob", "*.py"],
        &["glob", "*.none"],
    ];
    let run = |arguments: &&[&str]| {
        // Input from a pipe would be searched instead of the folder.
        let mut command = shop.sandbox.command(arguments);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Running::from(command.spawn().unwrap()).output()
    };
    let alone: Vec<_> = commands.iter().map(run).collect();
    assert!((0..=2).all(|code| alone.iter().any(|output| output.status.code() == Some(code))));

    let (_serve, starts) = (shop.serve(), shop.starts());
    // Later rounds meet the search index.
    for _ in 0..3 {
        assert_eq!(commands.iter().map(run).collect::<Vec<_>>(), alone);
    }
    assert_eq!(shop.starts(), starts + 1);
}

#[test]
fn what_only_the_command_can_read_stays_with_it() {
    let shop = Shop::new();
    let _serve = shop.serve();
    assert_eq!(shop.sandbox.run_with_input(&["grep", "b"], "a\nb\n").ok(), "b\n");
    let name = std::ffi::OsStr::from_bytes(b"caf\xe9");
    // macOS refuses such a name.
    if cfg!(target_os = "linux") {
        shop.sandbox.write(std::path::Path::new(name).join("a.txt"), "here\n");
        let mut command = shop.sandbox.command(&["read", "a.txt"]);
        assert_has(&Ran::of(command.current_dir(shop.sandbox.dir.join(name))).ok(), &["1:here"]);
    }
}

#[test]
fn a_command_that_is_set_up_otherwise_runs_its_own_server() {
    let shop = Shop::new();
    let _serve = shop.serve();
    shop.sandbox.run(ASK_HOVER).ok();
    let differences = |change: &dyn Fn(&mut Command) -> &mut Command| {
        let starts = shop.starts();
        Ran::of(change(&mut shop.sandbox.command(ASK_HOVER))).ok();
        let listing = Ran::of(change(&mut shop.sandbox.command(&["servers"]))).ok();
        let named = listing.lines().find_map(|line| Some(line.split_once("differs in: ")?.1));
        assert_eq!(shop.starts() - starts, usize::from(named.is_some()), "{listing}");
        named.unwrap_or_default().to_owned()
    };
    assert_eq!(differences(&|command| command.env("TERM_SESSION_ID", "7")), "");
    assert_eq!(differences(&|command| command.env("PATH", "/elsewhere")), "PATH.");
    assert_eq!(differences(&|command| command.env("PYTHONPATH", "/lib")), "PYTHONPATH.");
    assert_eq!(differences(&|command| command.args(["--rust-backend", "x"])), "--*-backend flags.");
    shop.server.configure("python", "startupTimeout", 99_000);
    assert_eq!(differences(&|command| command), "configuration.");
}

#[test]
fn a_new_file_gets_the_callers_umask() {
    let shop = Shop::new();
    let _serve = shop.serve();
    let script = "umask 027; echo text | \"$0\" write new.txt";
    Ran::of(&mut shop.sandbox.shell(script)).ok();
    let mode = shop.sandbox.dir.join("new.txt").metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o640);
}

#[test]
fn the_folder_and_the_trust_are_the_callers() {
    let shop = Shop::new();
    shop.server.configure("toy", "inert", false);
    let (other, config) = (shop.add_root("other"), shop.sandbox.dir.join(".lsp.json"));
    shop.sandbox.write(other.join("a.toy"), "def elsewhere()\n");
    shop.sandbox.write("a.toy", "def here()\n");
    let _serve = Running::serve(shop.sandbox.command(&["serve", "--trust", "../other"]));
    let outline = |from: &std::path::Path, arguments: &[&str]| {
        let mut command = shop.sandbox.command(&[&["lsp", "documentSymbol"], arguments].concat());
        Ran::of(command.current_dir(from).env("BIFROST_CONFIG", &config))
    };

    assert_has(&outline(&other, &["a.toy"]).ok(), &["elsewhere"]);
    assert_has(&outline(&shop.sandbox.dir, &["a.toy"]).ok(), &["here"]);
    assert_has(&outline(&other, &["../work/a.toy"]).stderr, &["untrusted"]);
    assert_has(&outline(&shop.sandbox.dir, &["../other/a.toy"]).stderr, &["untrusted"]);
    assert_has(&outline(&other, &["../work/a.toy", "--trust", "../work"]).ok(), &["here"]);
    assert_eq!(shop.starts(), 2);
}

#[test]
fn a_call_may_take_longer_than_a_frozen_server_is_given() {
    let shop = Shop::new();
    shop.server.add(Rule::on(HOVER, [Step::Delay(6500), Step::Answer]));
    let _serve = shop.serve();
    shop.sandbox.run(ASK_HOVER).ok();
    assert_eq!(shop.starts(), 1);
}

#[test]
fn commands_past_the_limit_wait_their_turn() {
    let shop = Shop::new();
    shop.server.add(Rule::on(HOVER, [Step::Hold("held".into()), Step::Answer]));
    // macOS allows a process only 256 descriptors by default.
    let _serve = Running::serve(shop.sandbox.shell("ulimit -n 1024; exec \"$0\" serve"));
    let start = |count| {
        let mut command = shop.sandbox.command(ASK_HOVER);
        let caller = Running::from(command.stdout(Stdio::null()).spawn().unwrap());
        shop.server.wait_for(HOVER, count);
        caller
    };
    let at_work: Vec<_> = (1..=128).map(start).collect();
    assert_has(&shop.sandbox.run(&["servers"]).ok(), &["state=ready"]);
    // With a turn, this would be answered long before the first pulse.
    let (waiting, mut to_caller, mut to_serve) = intercept(&shop, &["read", "cart.py"], "");
    assert_eq!(read_frame(&mut to_serve), PULSE);
    shop.server.release("held");
    std::io::copy(&mut to_serve, &mut to_caller).unwrap();
    assert_has(&waiting.finish().ok(), &["1:class Cart"]);
    at_work.into_iter().for_each(|caller| _ = caller.finish().ok());
    assert_eq!(shop.starts(), 1);
}

#[test]
fn a_caller_that_goes_away_cancels_its_call() {
    let shop = Shop::new();
    hold(&shop, HOVER);
    let _serve = shop.serve();
    let caller = shop.spawn(ASK_HOVER);
    let request = shop.server.wait_for(HOVER, 1);
    drop(caller);
    let cancel = shop.server.wait_for("$/cancelRequest", 1);
    assert_eq!(cancel.message["params"]["id"], request.message["id"]);
}

#[test]
fn a_question_is_answered_though_serve_dies_or_freezes_under_it() {
    for signal in [Signal::Kill, Signal::Term, Signal::Stop] {
        let shop = Shop::new();
        hold(&shop, HOVER);
        let serve = shop.serve();
        let caller = shop.spawn(ASK_HOVER);
        shop.server.wait_for(HOVER, 1);
        processes::signal(serve.pid(), signal);
        assert_has(&caller.finish().ok(), &["total"]);
        assert_has(&shop.sandbox.run(ASK_HOVER).ok(), &["total"]);
        assert_eq!(shop.starts(), 3);
    }
}

#[test]
fn a_change_whose_answer_is_lost_is_not_run_again() {
    let shop = Shop::new();
    let _serve = shop.serve();
    let patch = "[cart.py]\nFIND \"class Cart\"\n+class CartX\n";
    let (edit, to_caller, mut to_serve) = intercept(&shop, &["edit"], patch);
    to_serve.read_to_end(&mut Vec::new()).unwrap();
    drop(to_caller);

    let ran = edit.finish();
    assert_eq!(ran.code, Some(2));
    assert_has(&ran.stderr, &["not tried again", "bifrost history"]);
    assert!(shop.sandbox.read("cart.py").starts_with(b"class CartX\n"));
}

#[test]
fn output_that_breaks_off_is_an_error() {
    let shop = Shop::new();
    let serve = shop.serve();
    let (search, rest) = long_search(&shop);
    drop(serve);
    let ran = search.finish();
    assert_has(&ran.stderr, &["was lost", "incomplete"]);
    assert!(ran.code == Some(2) && ran.stdout.len() < rest);
}

#[test]
fn a_slow_reader_holds_up_nobody_and_loses_nothing() {
    let shop = Shop::new();
    let _serve = shop.serve();
    let (search, rest) = long_search(&shop);
    assert_has(&shop.sandbox.run(&["grep", "def pay"]).ok(), &["sub/pay.py:1:"]);
    assert_eq!(search.finish().ok().len(), rest);
}

#[test]
fn a_reader_that_has_enough_is_no_failure() {
    let shop = Shop::new();
    let _serve = shop.serve();
    let (mut search, _) = long_search(&shop);
    search.child().stdout.take();
    let ran = search.finish();
    assert_eq!((ran.code, ran.stderr.as_str()), (Some(0), ""));
}

#[test]
fn bad_messages_cost_only_their_connection() {
    let shop = Shop::new();
    let _serve = shop.serve();
    let _silent = connect(&shop);
    for message in [&b"\0\xff\xff\xff\xff"[..], b"\0\0\0\0\x02{}", b"hello"] {
        let mut stream = connect(&shop);
        stream.write_all(message).unwrap();
        stream.read_to_end(&mut Vec::new()).unwrap();
    }
    for _ in 0..2 {
        assert_lacks(&shop.sandbox.run(ASK_HOVER).ok(), &["incomplete"]);
    }
    assert_eq!(shop.starts(), 1);
}

#[test]
fn a_second_serve_with_one_configuration_is_refused() {
    let shop = Shop::new();
    let serve = shop.serve();
    let mut second = shop.spawn(&["serve"]);
    assert_eq!(second.line(), "");
    let second = second.finish();
    assert_eq!(second.code, Some(2));
    assert_has(&second.stderr, &["already running", &serve.pid().to_string()]);
    Running::serve(shop.sandbox.command(&["serve", "--rust-backend", "other"]));
}

#[test]
fn a_serve_beside_a_frozen_one_names_it_and_takes_the_work() {
    let shop = Shop::new();
    let frozen = shop.serve();
    processes::signal(frozen.pid(), Signal::Stop);
    let mut second = shop.serve();
    assert_has(&second.line(), &[&format!("(process {}) does not answer", frozen.pid())]);
    for _ in 0..2 {
        shop.sandbox.run(ASK_HOVER).ok();
    }
    assert_eq!(shop.starts(), 1);
}
