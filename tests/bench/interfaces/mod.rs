//! Every tool and operation through every interface.

mod cases;
mod doors;

use std::fs;

use cases::{Case, Suite};
use doors::{Cli, Door, Library};
use serde_json::json;

use crate::{
    measure::{median, rounds, settle, timed},
    report::{self, number},
    support::{Mcp, Sandbox, assert_has, assert_whole},
};

const SECONDS: f64 = 0.5;
const DOORS: [&str; 4] = ["MCP", "Library", "`serve`", "One-off"];
/// What a command may take through `bifrost serve`, beyond the same call over MCP.
const SERVE_MS: f64 = 10.0;

const INTRODUCTION: &str = "\
Times are in ms, with ty on Flask and on Django. The rows for operations that ty lacks use gopls, on text/template/parse
and on golang.org/x. `serve` is a command with `bifrost serve` running, and its target is 10 ms more than MCP. A one-off
command includes the start of its own server. Refactorings are timed without their check. An empty cell is a call that
the interface does not have.";

pub fn run() {
    report::section("Interfaces", INTRODUCTION);
    let titles = ["Small", "Large"].map(|size| DOORS.map(|door| format!("{size}: {door}")));
    report::table(&[&["Call".to_owned()], titles.as_flattened()].concat());
    let [small, large] = [cases::SMALL, cases::LARGE].map(|suites| suites.map(measure).concat());
    for ((name, small), (_, large)) in small.into_iter().zip(large) {
        report::line(&[&[name.to_owned()][..], &small, &large].concat());
    }
}

/// The name of each case, and its cell for each door.
fn measure((subject, cases): Suite) -> Vec<(&'static str, [String; 4])> {
    let sandbox = subject.sandbox();
    let cases = cases(&sandbox);
    // These come first, as they would use `serve` if it ran.
    let one_off: Vec<_> =
        cases.iter().map(|case| in_turns(&sandbox, case, [&Cli::one_off(&sandbox)])).collect();
    let mcp = Mcp::start(sandbox.command(&["mcp", "--tools", "all"]));
    let (library, served) = (Library::start(&sandbox), Cli::served(&sandbox));
    let warm: [&dyn Door; 3] = [&mcp, &library, &served];
    warm.iter().for_each(|door| _ = sample(&sandbox, &cases[0], *door));
    settle();
    let row = |(case, [one_off]): (&Case, [Option<f64>; 1])| {
        let [mcp, library, served] = in_turns(&sandbox, case, warm);
        let mut cells =
            [mcp, library, served, one_off].map(|ms| ms.map(number).unwrap_or_default());
        if let Some((mcp, served)) = mcp.zip(served) {
            let place =
                format!("{} on {} ({} over MCP)", case.name, subject.project.name, number(mcp));
            let target = format!("A command through `serve` (+{SERVE_MS} ms)");
            cells[2] = report::judged(&target, &place, number(served), served <= mcp + SERVE_MS);
        }
        (case.name, cells)
    };
    cases.iter().zip(one_off).map(row).collect()
}

/// The median time through each door that offers the call, after a round that warms them.
fn in_turns<const N: usize>(
    sandbox: &Sandbox,
    case: &Case,
    doors: [&dyn Door; N],
) -> [Option<f64>; N] {
    let round = |_| doors.map(|door| door.offers(case.tool).then(|| sample(sandbox, case, door)));
    round(0);
    let samples = rounds(SECONDS, round);
    std::array::from_fn(|door| {
        samples.iter().map(|round| round[door]).collect::<Option<_>>().map(median)
    })
}

fn sample(sandbox: &Sandbox, case: &Case, door: &dyn Door) -> f64 {
    let (time, answer) = timed(|| door.call(case.tool, &case.arguments));
    assert_has(&answer, &[case.expected]);
    assert_whole(&answer);
    let Some((file, text)) = &case.writes else { return time };
    let is_written =
        || fs::read_to_string(sandbox.dir.join(file)).is_ok_and(|now| now.contains(text));
    assert!(is_written(), "{answer}");
    let batch = answer.lines().find_map(|line| line.strip_prefix("undo: ")).unwrap();
    let (undo_time, undone) =
        timed(|| door.call("edit", &json!({ "undo": batch, "check": "off" })));
    assert!(!is_written(), "{undone}");
    if case.times_undo { undo_time } else { time }
}
