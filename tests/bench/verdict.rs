//! Verdicts on a warm server, beside one file's diagnostics and the project's own compiler.

use std::{fs, path::Path, time::Instant};

use serde_json::{Value, json};

use crate::{
    breaks::{self, Change},
    lsp::subjects::{self, Subject},
    measure::{median, medians, rounds, settle, timed},
    oracles::{self, Errors},
    report::{self, Column, Target, judged, number},
    support::{Mcp, Sandbox, assert_has},
};

const SECONDS: f64 = 2.0;
const SIGNATURES: usize = 20;
/// On a large project, fewer are tried.
const FEWEST_SIGNATURES: usize = 5;
const SIGNATURE_SECONDS: u64 = 60;
/// The compiler is run again until it has taken this long in all.
const COMPILER_MS: f64 = 10_000.0;
const WHOLE_PERCENT: usize = 95;
/// The share of whole checks is held to its target in projects of up to this many files.
const SMALL_PROJECT: usize = 500;
const IDLE_MS: f64 = 5.0;
const CLEAN_BYTES: usize = 100;

const COMMENT: Column = Column("A comment", Target::Within(1.2, 15.0));
const BODY: Column = Column("A body", Target::Within(1.2, 15.0));

const INTRODUCTION: &str = "\
A comment and a body under a declared signature are edited with the default check, beside `lsp` diagnostics of that file
after a like change. Signatures of seeded functions gain a parameter, with `check: full`, beside the compiler's run on its
own copy of the whole project. Times are medians in ms. The same changes with the default check give the share that is
whole, and for the others the longest wait of an outline while their work goes on, beside the slowest changed file's diagnostics.";

struct Compiler {
    run: fn(&Path) -> Errors,
    target: Target,
    /// A declaration with a signature, and `ROUND` in its body.
    function: &'static str,
}

fn compiler_of(subject: Subject) -> Option<Compiler> {
    let script = "export function spare(): number {\n  return ROUND;\n}";
    let (run, factor, function): (fn(&Path) -> Errors, _, _) = match subject.server.name {
        "pyright" => (oracles::pyright, 5.0, "def spare() -> int:\n    return ROUND"),
        "typescript-language-server" => (oracles::tsc, 5.0, script),
        "tsc 7" => (oracles::tsc_7, 2.0, script),
        "rust-analyzer" => (oracles::cargo_check, 1.0, "fn _spare() -> u32 {\n    ROUND\n}"),
        "gopls" => (oracles::go_vet, 1.0, "func Spare() int {\n\treturn ROUND\n}"),
        _ => return None,
    };
    Some(Compiler { run, target: Target::Faster(factor), function })
}

pub fn run() {
    report::section("Verdicts", INTRODUCTION);
    let titles = [
        "Server".to_owned(),
        COMMENT.title(),
        BODY.title(),
        "A signature, and its target".to_owned(),
        format!("Whole by default ({WHOLE_PERCENT}%)"),
        "A question meanwhile (1x)".to_owned(),
        format!("`check`, nothing pending ({IDLE_MS} ms)"),
        format!("Bytes when clean ({CLEAN_BYTES})"),
    ];
    report::table(&titles);
    for subject in subjects::chosen(&subjects::ALL) {
        let Some(compiler) = compiler_of(subject) else { continue };
        let (name, sandbox) = (subject.to_string(), subject.sandbox());
        let mut config: Value = serde_json::from_slice(&sandbox.read(".lsp.json")).unwrap();
        config["bifrost"] = json!({ "callTimeout": 280_000 });
        sandbox.write(".lsp.json", config.to_string());
        sandbox.git(&["commit", "--quiet", "--all", "--message", "Wait longer"]);
        let bench = Bench { mcp: sandbox.mcp(), sandbox, subject, compiler };

        let (comment, body) = bench.local_changes();
        let (idle, bytes) = bench.idle();
        let Signatures { times, tried, whole, files, meanwhile } = bench.signatures();
        let signature = Column("A signature", bench.compiler.target);
        let percent = 100 * whole / tried;
        let question = Column("A question meanwhile", Target::Within(1.0, 0.0));
        report::line(&[
            name.clone(),
            COMMENT.cell(&name, comment),
            BODY.cell(&name, body),
            format!("{}; {}", signature.cell(&name, times), signature.1),
            judged(
                &titles[4],
                &name,
                format!("{whole} of {tried}"),
                percent >= WHOLE_PERCENT || files > SMALL_PROJECT,
            ),
            meanwhile.map_or("none pending".into(), |times| question.cell(&name, times)),
            judged(&titles[6], &name, number(idle), idle <= IDLE_MS),
            judged(&titles[7], &name, bytes.to_string(), bytes < CLEAN_BYTES),
        ]);
    }
}

struct Bench {
    mcp: Mcp,
    sandbox: Sandbox,
    subject: Subject,
    compiler: Compiler,
}

struct Signatures {
    times: (f64, f64),
    tried: usize,
    whole: usize,
    files: usize,
    meanwhile: Option<(f64, f64)>,
}

impl Bench {
    fn local_changes(&self) -> ((f64, f64), (f64, f64)) {
        let (leaf, comment) = (self.subject.project.leaf, self.subject.server.comment);
        let original = fs::read_to_string(self.sandbox.dir.join(leaf)).unwrap();
        let function = self.compiler.function.replace("ROUND", "700000");
        // A verdict also names a file that is no longer formatted.
        let gap = if self.subject.server.family == "python" { "\n\n" } else { "\n" };
        self.sandbox.write(leaf, format!("{original}{gap}{comment} 800000\n{function}\n"));
        self.diagnose(leaf);
        settle();
        let series = |first: usize| {
            let edit = |step: usize, check: &str| {
                let patch = format!("[{leaf}]\nFIND \"{}\"\n+{}\n", first + step, first + step + 1);
                timed(|| self.mcp.ok("edit", json!({ "patch": patch, "check": check })))
            };
            let times = rounds(SECONDS, |round| {
                edit(2 * round, "off");
                let alone = self.diagnose(leaf);
                // A build of a large project outlasts the default check.
                let (time, result) = edit(2 * round + 1, if alone < 1e3 { "auto" } else { "full" });
                assert_has(&result, &["no new problems", "1 changed file"]);
                [time, alone]
            });
            medians(&times).into()
        };
        (series(800_000), series(700_000))
    }

    fn idle(&self) -> (f64, usize) {
        let check = || timed(|| self.mcp.ok("check", json!({})));
        let verdict = check().1;
        assert_has(&verdict, &["no new problems"]);
        settle();
        (median(rounds(0.5, |_| check().0)), verdict.len())
    }

    fn signatures(&self) -> Signatures {
        let theirs = self.subject.sandbox();
        self.build(&theirs);
        let extension = self.subject.project.leaf.rsplit('.').next().unwrap();
        let mut files = Vec::from_iter(self.sandbox.git(&["ls-files"]).lines().map(str::to_owned));
        files.retain(|file| file.ends_with(&format!(".{extension}")));
        let count = files.len();
        // Most of Go's `sys/` is for other platforms, where the compiler's run sees no change.
        let aside = ["test", "example", "bench", "docs/", "sys/"];
        let is_aside = |file: &str| aside.iter().any(|it| file.contains(it));
        files.retain(|file| !is_aside(file) && file != self.subject.project.leaf);
        let kind = breaks::of(extension).iter().find(|kind| kind.kind == "signature").unwrap();

        let (mut random, mut times, mut whole) = (fastrand::Rng::with_seed(1), Vec::new(), 0);
        let mut meanwhile = None::<(f64, f64)>;
        let (began, mut compiled) = (Instant::now(), Vec::new());
        let has_time = |done: &usize| {
            *done < FEWEST_SIGNATURES || began.elapsed().as_secs() < SIGNATURE_SECONDS
        };
        for _ in (0..SIGNATURES).take_while(has_time) {
            let change = kind.draw(&self.sandbox.dir, &files, &mut random).unwrap();
            if self.write(&change, change.new.as_deref(), "auto").1.contains(" pending; ") {
                let outline = json!({ "operation": "documentSymbol", "filePath": change.file });
                let waited = timed(|| self.mcp.ok("lsp", outline)).0;
                self.write(&change, Some(&change.old), "full");
                change.write(&self.sandbox.dir, change.new.as_deref());
                let (longest, slowest) = meanwhile.unwrap_or_default();
                meanwhile = Some((longest.max(waited), slowest.max(self.diagnose(&change.file))));
            } else {
                whole += 1;
            }
            self.write(&change, Some(&change.old), "full");
            settle();
            let (time, result) = self.write(&change, change.new.as_deref(), "full");
            assert!(!result.contains(" pending; "), "{}: {result}", change.title);
            self.write(&change, Some(&change.old), "full");
            settle();
            times.push(time);
            if compiled.iter().sum::<f64>() < COMPILER_MS {
                change.write(&theirs.dir, change.new.as_deref());
                compiled.push(timed(|| (self.compiler.run)(&theirs.dir)).0);
                change.write(&theirs.dir, Some(&change.old));
                self.build(&theirs);
            }
        }
        let (tried, times) = (times.len(), (median(times), median(compiled)));
        Signatures { times, tried, whole, files: count, meanwhile }
    }

    /// Brings a compiler that keeps what it has built up to date, as Bifrost's server is.
    fn build(&self, theirs: &Sandbox) {
        if ["rust", "go"].contains(&self.subject.server.family) {
            (self.compiler.run)(&theirs.dir);
        }
    }

    fn write(&self, change: &Change, text: Option<&str>, check: &str) -> (f64, String) {
        let read = self.mcp.ok("read", json!({ "path": change.file, "limit": 1 }));
        let tag = &read.split_once('#').unwrap().1[..4];
        let write = json!({ "path": change.file, "tag": tag, "content": text, "check": check });
        timed(|| self.mcp.ok("write", write))
    }

    fn diagnose(&self, file: &str) -> f64 {
        timed(|| self.mcp.ok("lsp", json!({ "operation": "diagnostics", "filePath": file }))).0
    }
}
