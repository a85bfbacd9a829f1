//! The language server benchmark: Bifrost over MCP beside a bare client of the same server.
//!
//! Each side has its own copy of the project, so that neither sees the other's changes.

pub mod peer;
pub mod subjects;

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use subjects::Subject;

use crate::{
    bare::{Bare, uri},
    measure::{Target, figure, median, paired, row, timed},
    support::{Mcp, Sandbox, assert_has, assert_lacks, processes},
};

const COLD_ROUNDS: usize = 5;
const WARM_ROUNDS: usize = 101;
const CHANGE_ROUNDS: usize = 15;

pub fn run() {
    let only = std::env::var("BIFROST_BENCH_SERVER").unwrap_or_default();
    for subject in subjects::ALL.iter().filter(|subject| subject.name.starts_with(&only)) {
        cold(subject);
        let (ours, mut bare) = (Ours::start(subject), Baseline::start(subject));
        navigation(&ours, &mut bare);
        diagnostics(&ours, &mut bare);
        checked_edit(&ours, &mut bare);
        drop(bare);
        recovery(&ours);
    }
}

/// Bifrost, launched in a copy of a subject's project.
pub struct Ours {
    pub mcp: Mcp,
    pub sandbox: Sandbox,
    pub subject: &'static Subject,
    /// The line of the anchor, from 1.
    line: usize,
}

impl Ours {
    pub fn start(subject: &'static Subject) -> Self {
        let sandbox = Sandbox::new(&[]);
        let line = subject.position(&(subject.project)(&sandbox.dir)).0 + 1;
        sandbox.write(
            ".lsp.json",
            json!({ subject.family: { "command": subject.command[0] } }).to_string(),
        );
        Self { mcp: sandbox.mcp(), sandbox, subject, line }
    }

    /// The arguments of an `lsp` call about the subject's symbol.
    pub fn question(&self, operation: &str) -> Value {
        let Subject { file, .. } = self.subject;
        json!({ "operation": operation, "filePath": file, "line": self.line, "symbol": self.subject.symbol(), "query": self.subject.symbol() })
    }

    /// Times a call whose answer must hold `expected`.
    #[track_caller]
    pub fn ask(&self, operation: &str, expected: &str) -> f64 {
        let question = self.question(operation);
        let (time, answer) = timed(|| self.mcp.ok("lsp", question));
        assert_has(answer.split_once('\n').unwrap().1, &[expected]);
        assert_lacks(&answer, &["still indexing", "not converged", "\n0 results", "no hover"]);
        time
    }

    /// Appends a broken or a harmless line to the file, and times its diagnostics.
    pub fn diagnose(&self, original: &str, round: usize, is_broken: bool) -> f64 {
        let (text, token) = variant(self.subject, original, round, is_broken);
        self.sandbox.write(self.subject.file, text);
        let (time, answer) = timed(|| {
            self.mcp.ok("lsp", json!({ "operation": "diagnostics", "filePath": self.subject.file }))
        });
        assert_eq!(answer.contains(token.as_deref().unwrap_or("token_")), is_broken, "{answer}");
        assert_lacks(&answer, &["not converged"]);
        time
    }
}

struct Baseline {
    bare: Bare,
    root: PathBuf,
    subject: &'static Subject,
    position: Value,
    open: Vec<PathBuf>,
    version: i64,
    _scratch: Sandbox,
}

impl Baseline {
    fn start(subject: &'static Subject) -> Self {
        Self::timed_start(subject).1
    }

    fn timed_start(subject: &'static Subject) -> (f64, Self) {
        let scratch = Sandbox::new(&[]);
        let root = (subject.project)(&scratch.dir);
        let (line, character) = subject.position(&root);
        let position = json!({ "textDocument": { "uri": uri(&root.join(subject.file)) }, "position": { "line": line, "character": character } });
        let (time, bare) = timed(|| subject.start_bare(&root));
        (
            time,
            Self {
                bare,
                open: vec![root.join(subject.file)],
                root,
                subject,
                position,
                version: 1,
                _scratch: scratch,
            },
        )
    }

    #[track_caller]
    fn ask(&mut self, operation: &str) -> f64 {
        let (mut params, bare) = (self.position.clone(), &mut self.bare);
        let (time, answer) = timed(|| match operation {
            "workspaceSymbol" => {
                bare.request("workspace/symbol", json!({ "query": self.subject.symbol() }))
            }
            "incomingCalls" => {
                let mut prepared =
                    bare.request("textDocument/prepareCallHierarchy", params.clone());
                // pyrefly knows a function only where it is declared.
                if prepared[0].is_null() {
                    let declared = bare.request("textDocument/definition", params);
                    let declared = declared.get(0).unwrap_or(&declared);
                    let position = json!({ "textDocument": { "uri": declared["uri"] }, "position": declared["range"]["start"] });
                    prepared = bare.request("textDocument/prepareCallHierarchy", position);
                }
                bare.request("callHierarchy/incomingCalls", json!({ "item": prepared[0] }))
            }
            _ => {
                params["context"] = json!({ "includeDeclaration": true });
                bare.request(&format!("textDocument/{operation}"), params)
            }
        });
        assert!(!answer.is_null() && answer != json!([]), "the bare server gave no {operation}");
        time
    }

    fn open(&mut self, files: &[PathBuf]) {
        for file in files {
            if !self.open.contains(file) {
                self.bare.open(file, self.subject.language);
                self.open.push(file.clone());
            }
        }
    }

    /// Gives the first of `files` a new text, and times the diagnostics of them all.
    fn change(&mut self, files: &[PathBuf], (text, token): (String, Option<String>)) -> f64 {
        fs::write(&files[0], &text).unwrap();
        self.version += 1;
        let (time, is_quoted) = timed(|| {
            let document = json!({ "uri": uri(&files[0]), "version": self.version });
            self.bare.notify("textDocument/didChange", json!({ "textDocument": document, "contentChanges": [{ "text": text }], "wantDiagnostics": true }));
            (self.subject.diagnose)(&mut self.bare, files, self.version, token.as_deref())
        });
        assert_eq!(is_quoted, token.is_some());
        time
    }
}

/// `original` with a new last line, and the token in it if that line is broken.
pub fn variant(
    subject: &Subject,
    original: &str,
    round: usize,
    is_broken: bool,
) -> (String, Option<String>) {
    let token = format!("token_{round}_");
    match is_broken {
        true => {
            (format!("{original}\n\n\n{}\n", subject.broken.replace("TOKEN", &token)), Some(token))
        }
        false => (format!("{original}\n\n\n{} round {round}\n", subject.comment), None),
    }
}

fn within(factor: f64, ms: f64) -> Target {
    Target::Within { factor, ms }
}

fn cold(subject: &'static Subject) {
    let bare = |_| {
        let (start, mut baseline) = Baseline::timed_start(subject);
        start + baseline.ask("definition")
    };
    let times =
        paired(COLD_ROUNDS, |_| Ours::start(subject).ask("definition", subject.declared_in), bare);
    row(&format!("{}: cold start to the first definition", subject.name), times, within(1.1, 0.0));
}

fn navigation(ours: &Ours, bare: &mut Baseline) {
    let subject = ours.subject;
    let symbol = subject.symbol();
    let measure = |bare: &mut Baseline, operation: &str, expected: &str, target| {
        let mut rounds =
            |count| paired(count, |_| ours.ask(operation, expected), |_| bare.ask(operation));
        let (slowest, _) = rounds(3);
        row(
            &format!("{}: {operation}", subject.name),
            rounds(if slowest > 20.0 { CHANGE_ROUNDS } else { WARM_ROUNDS }),
            target,
        );
    };
    measure(bare, "hover", "```", within(1.0, 0.5));
    measure(bare, "definition", subject.declared_in, within(1.0, 0.5));
    measure(bare, "documentSymbol", "results", Target::None);
    measure(bare, "workspaceSymbol", symbol, Target::None);
    bare.open(&subject.files_named(&bare.root, subject.declared_in));
    measure(bare, "references", symbol, within(1.0, 10.0));
    measure(bare, "incomingCalls", symbol, within(1.0, 10.0));

    let answer = ours.mcp.ok("lsp", ours.question("references"));
    let hits = answer
        .lines()
        .filter(|line| {
            line.trim_start().starts_with(|first: char| first.is_ascii_digit())
                && line.starts_with(' ')
        })
        .count();
    figure(
        &format!("{}: size of {hits} references", subject.name),
        answer.len() as f64 / hits as f64,
        "bytes each",
        Some(130.0),
    );
}

fn diagnostics(ours: &Ours, bare: &mut Baseline) {
    let subject = ours.subject;
    let files = [bare.root.join(subject.file)];
    let original = fs::read_to_string(&files[0]).unwrap();
    let mut times = [(Vec::new(), Vec::new()), (Vec::new(), Vec::new())];
    for round in 0..2 * (CHANGE_ROUNDS + 1) {
        let is_broken = round % 2 == 0;
        times[round % 2].0.push(ours.diagnose(&original, round, is_broken));
        times[round % 2].1.push(bare.change(&files, variant(subject, &original, round, is_broken)));
    }
    for (state, (ours, bare)) in ["broken", "clean"].into_iter().zip(times) {
        row(
            &format!("{}: diagnostics after a change, {state}", subject.name),
            (median(ours), median(bare)),
            within(1.2, 5.0),
        );
    }
}

fn checked_edit(ours: &Ours, bare: &mut Baseline) {
    let subject = ours.subject;
    let leaf = bare.root.join(subject.leaf);
    let module = Path::new(subject.leaf).file_stem().unwrap().to_str().unwrap();
    let mut files = vec![leaf.clone()];
    files.extend(subject.files_with(&bare.root, module).into_iter().filter(|file| *file != leaf));
    bare.open(&files);

    let original = fs::read_to_string(&leaf).unwrap();
    ours.sandbox.write(subject.leaf, variant(subject, &original, 0, false).0);
    let edit = |round: usize| {
        let patch = format!("[{}]\nFIND \" round {round}\"\n+ round {}\n", subject.leaf, round + 1);
        let (time, result) =
            timed(|| ours.mcp.ok("edit", json!({ "patch": patch, "check": "full" })));
        assert_has(
            &result,
            &["no new problems", &format!("1 changed file and {} dependent", files.len() - 1)],
        );
        time
    };
    let times = paired(CHANGE_ROUNDS, edit, |round| {
        bare.change(&files, variant(subject, &original, round + 1, false))
    });
    row(
        &format!("{}: edit with a check of {} file(s)", subject.name, files.len()),
        times,
        within(1.2, 15.0),
    );
}

fn recovery(ours: &Ours) {
    let ask = || ours.ask("definition", ours.subject.declared_in);
    let after_crash = |_| {
        processes::signal_tree(ours.mcp.server_pid(ours.subject.family), sysinfo::Signal::Kill);
        ask()
    };
    let from_cold = |_| {
        ours.mcp.ok("lsp_servers", json!({ "restart": true }));
        ask()
    };
    row(
        &format!("{}: after a crash, beside a cold start", ours.subject.name),
        paired(3, after_crash, from_cold),
        within(1.1, 100.0),
    );
}
