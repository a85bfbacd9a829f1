//! The language server benchmark: Bifrost over MCP beside a bare client of the same server.
//!
//! Each side has its own copy of the project, so that neither sees the other's changes.

mod baseline;
pub mod names;
pub mod peer;
pub mod projects;
pub mod servers;
pub mod siblings;
pub mod subjects;

use std::fs;

use baseline::Baseline;
use serde_json::json;
use servers::Variant;
use subjects::Subject;

use crate::{
    measure::{median_interval, medians, paired, rounds, settle, timed},
    report::{self, Column, Target},
    support::{Mcp, Sandbox, assert_has, assert_whole, processes},
};

const QUESTION_SECONDS: f64 = 0.7;
const WARMING_SECONDS: f64 = 3.0;
const CHANGE_SECONDS: f64 = 2.0;
const START_SECONDS: f64 = 12.0;

const QUESTIONS: [Column; 6] = [
    Column("hover", Target::Within(1.0, 0.5)),
    Column("definition", Target::Within(1.0, 0.5)),
    Column("documentSymbol", Target::None),
    Column("workspaceSymbol", Target::None),
    Column("references", Target::Within(1.0, 10.0)),
    Column("incomingCalls", Target::Within(1.0, 10.0)),
];
const BYTES_EACH: usize = 130;
const BROKEN: Column = Column("Diagnostics, broken", Target::Within(1.2, 5.0));
const CLEAN: Column = Column("Diagnostics, clean", Target::Within(1.2, 5.0));
const EDIT: Column = Column("Edit with its check", Target::Within(1.2, 15.0));
const COLD: Column = Column("Cold start", Target::Within(1.1, 0.0));
const CRASH: Column = Column("After a crash", Target::Within(1.1, 100.0));

const INTRODUCTION: &str = "\
A cell is Bifrost's time and the baseline's, in ms, and their ratio. The baseline is a bare LSP client with its own copy
of the project and its own instance of the server, which waits on the same signals. For rust-analyzer it uses the
server's own `cargo check`. Bifrost's references and calls include the search that makes them complete.";

const ABOUT_CHANGES: &str = "\
Diagnostics are asked for straight after a change on disk. An edit's check covers the changed file and its dependents.";

const ABOUT_STARTS: &str = "\
A start runs until the first definition, with new processes on both sides, in a project that each has opened before:
build output and the server's own caches are on disk. A crash is SIGKILL, and its baseline is the bare cold start. The
range is the 95% confidence interval for the median of the rounds' ratios, or with under 9 rounds all of them.";

pub fn run() {
    report::section("Language servers", INTRODUCTION);
    let titles = ["Server".to_owned()].into_iter().chain(QUESTIONS.iter().map(Column::title));
    report::table(&titles.chain([size_title()]).collect::<Vec<_>>());
    let (mut changes, mut starts) = (Vec::new(), Vec::new());
    for subject in subjects::chosen(&subjects::ALL) {
        let sides = Sides { subject, ours: subject.sandbox(), theirs: subject.sandbox() };
        let (time, ()) = timed(|| {
            let (mcp, mut bare) = (sides.ours.mcp(), Baseline::start(subject, &sides.theirs).1);
            report::line(&sides.questions(&mcp, &mut bare));
            changes.push(sides.changes(&mcp, &mut bare));
            drop((mcp, bare));
            starts.push(sides.starts());
        });
        eprintln!("{subject} took {:.0} s", time / 1e3);
    }
    println!("\n{ABOUT_CHANGES}");
    report::table(&["Server", &BROKEN.title(), &CLEAN.title(), &EDIT.title(), "Files checked"]);
    changes.iter().for_each(|cells| report::line(cells));
    println!("\n{ABOUT_STARTS}");
    report::table(&["Server", &COLD.title(), "Range", &CRASH.title(), "Rounds"]);
    starts.iter().for_each(|cells| report::line(cells));
}

fn size_title() -> String {
    format!("Bytes a reference ({BYTES_EACH})")
}

/// Writes `variant` to the project's file, and times its diagnostics.
fn diagnose(subject: Subject, sandbox: &Sandbox, mcp: &Mcp, variant: &Variant) -> f64 {
    sandbox.write(subject.project.file, &variant.text);
    let question = json!({ "operation": "diagnostics", "filePath": subject.project.file });
    let (time, answer) = timed(|| mcp.ok("lsp", question));
    assert!(variant.agrees_with(&answer), "{answer}");
    assert_whole(&answer);
    time
}

/// A subject, with Bifrost's copy of its project and the bare client's.
struct Sides {
    subject: Subject,
    ours: Sandbox,
    theirs: Sandbox,
}

impl Sides {
    fn questions(&self, mcp: &Mcp, bare: &mut Baseline) -> Vec<String> {
        let (subject, name) = (self.subject, self.subject.to_string());
        bare.open(&subject.project.declaring_files(&self.theirs.dir));
        let mut cells = vec![name.clone()];
        for column in &QUESTIONS {
            if (subject.server.language, column.0) == ("vue", "documentSymbol") {
                cells.push("The bare server has none".into());
                continue;
            }
            let mut round = |_| [subject.ask(mcp, &self.ours.dir, column.0), bare.ask(column.0)];
            // Node and Java compile what they run often, on the same cores.
            if matches!(column.0, "hover" | "definition") {
                rounds(WARMING_SECONDS, &mut round);
            }
            round(0);
            settle();
            cells.push(column.cell(&name, medians(&rounds(QUESTION_SECONDS, round)).into()));
        }

        let answer = mcp.ok("lsp", subject.question(&self.ours.dir, "references"));
        assert_has(&answer, &[subject.project.declared_in]);
        let hits = regex::Regex::new(r"(?m)^ +\d+:\d+ ").unwrap().find_iter(&answer).count();
        let size = answer.len() / hits;
        let text = format!("{size}, of {hits}");
        cells.push(report::judged(&size_title(), &name, text, size <= BYTES_EACH));
        cells
    }

    fn changes(&self, mcp: &Mcp, bare: &mut Baseline) -> [String; 5] {
        let (subject, name) = (self.subject, self.subject.to_string());
        let files = [self.theirs.dir.join(subject.project.file)];
        let original = fs::read_to_string(&files[0]).unwrap();
        let mut both = |round, is_broken| {
            let variant = subject.server.variant(&original, round, is_broken);
            (diagnose(subject, &self.ours, mcp, &variant), bare.change(&files, &variant))
        };
        // The first check builds the dependencies.
        both(usize::MAX, false);
        settle();
        let times = medians(&rounds(2.0 * CHANGE_SECONDS, |round| {
            let (broken, clean) = (both(round, true), both(round, false));
            [broken.0, broken.1, clean.0, clean.1]
        }));
        let (edit, checked) = self.checked_edit(mcp, bare);
        [
            name.clone(),
            BROKEN.cell(&name, (times[0], times[1])),
            CLEAN.cell(&name, (times[2], times[3])),
            EDIT.cell(&name, edit),
            checked.to_string(),
        ]
    }

    /// The times, and how many files Bifrost checks. The bare client checks no more than that.
    fn checked_edit(&self, mcp: &Mcp, bare: &mut Baseline) -> ((f64, f64), usize) {
        let Subject { server, project } = self.subject;
        let mut files = project.leaf_and_importers(&self.theirs.dir);
        let original = fs::read_to_string(&files[0]).unwrap();
        let variant = |round| server.variant(&original, round, false);
        let edit = |round: usize| {
            let patch =
                format!("[{}]\nFIND \" round {round}\"\n+ round {}\n", project.leaf, round + 1);
            let (time, result) =
                timed(|| mcp.ok("edit", json!({ "patch": patch, "check": "full" })));
            assert_has(&result, &["no new problems", "1 changed file"]);
            assert_whole(&result);
            (time, result)
        };
        self.ours.write(project.leaf, variant(0).text);
        let first = edit(0).1;
        let dependents = regex::Regex::new(r"(\d+) dependent").unwrap().captures(&first);
        let checked = 1 + dependents.map_or(0, |found| found[1].parse().unwrap());
        files.truncate(checked);
        bare.open(&files);
        bare.change(&files, &variant(1));
        settle();
        let theirs = |round| bare.change(&files, &variant(round + 2));
        (paired(CHANGE_SECONDS, |round| edit(round + 1).0, theirs), checked)
    }

    /// Each side has ended before the other starts.
    fn starts(&self) -> [String; 5] {
        let (subject, name) = (self.subject, self.subject.to_string());
        let samples = rounds(START_SECONDS, |_| {
            let mcp = self.ours.mcp_at_once();
            let cold = subject.ask(&mcp, &self.ours.dir, "definition");
            processes::signal_tree(mcp.server_pid(subject.server.family), sysinfo::Signal::Kill);
            let recovered = subject.ask(&mcp, &self.ours.dir, "definition");
            drop(mcp);
            let (ready, mut bare) = Baseline::start(subject, &self.theirs);
            [cold, recovered, ready + bare.ask("definition")]
        });
        let [cold, recovered, bare] = medians(&samples);
        let (low, high) =
            median_interval(samples.iter().map(|[cold, _, bare]| cold / bare).collect());
        [
            name.clone(),
            COLD.cell(&name, (cold, bare)),
            format!("{low:.2}x to {high:.2}x"),
            CRASH.cell(&name, (recovered, bare)),
            samples.len().to_string(),
        ]
    }
}
