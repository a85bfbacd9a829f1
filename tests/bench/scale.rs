//! Sizes far above the usual, each beside a tenth of that size. Ten times the job should take at
//! most about ten times as long. The server is ty, which is quick enough to show Bifrost's share.

use serde_json::{Value, json};

use crate::{
    measure::{Target, figure, median, paired, resident_mb, row, timed},
    support::{Mcp, Sandbox, assert_has, assert_whole},
};

const LINEAR: Target = Target::Within { factor: 12.0, ms: 0.0 };

pub fn run() {
    compare("First references in a repository of 100,000 files", 100_000, |count| {
        first_call(count, "assets")
    });
    compare("First references beside 100,000 files in node_modules", 100_000, |count| {
        first_call(count, "node_modules")
    });
    compare("References after 5,000 files change at once", 5_000, branch_switch);
    compare("10,000 references", 10_000, many_references);
    compare("Outline, edit and check in a file of 50,000 lines", 50_000, long_file);
    compare("Rename across 500 files, with its check", 500, wide_rename);
}

fn compare(case: &str, size: usize, measure: impl Fn(usize) -> (f64, Project)) {
    let mut project = None;
    let whole = |_| {
        let (time, used) = measure(size);
        project = Some(used);
        time
    };
    let (whole, tenth) = paired(3, whole, |_| measure(size / 10).0);
    row(&format!("{case}, beside a tenth"), (whole, tenth), LINEAR);
    figure("… Bifrost's memory after it", resident_mb(project.unwrap().mcp.pid()), "MB", None);
}

struct Project {
    mcp: Mcp,
    sandbox: Sandbox,
}

impl Project {
    /// `total`, and so many files that call it so many times.
    fn new(files: usize, calls: usize) -> Self {
        let sandbox = Sandbox::new(&[
            (".git/HEAD", ""),
            (".lsp.json", r#"{ "python": { "command": "ty" } }"#),
            ("cart.py", "def total() -> int:\n    return 1\n"),
        ]);
        write_callers(&sandbox, files, calls);
        Self { mcp: sandbox.mcp(), sandbox }
    }

    #[track_caller]
    fn time(&self, tool: &str, arguments: Value, expected: &str) -> f64 {
        let (time, answer) = timed(|| self.mcp.ok(tool, arguments));
        assert_has(&answer, &[expected]);
        assert_whole(&answer);
        time
    }

    #[track_caller]
    fn references(&self, count: usize) -> f64 {
        self.time(
            "lsp",
            json!({ "operation": "references", "filePath": "cart.py", "symbol": "total" }),
            &format!("\n{count} results"),
        )
    }
}

fn write_callers(sandbox: &Sandbox, files: usize, calls: usize) {
    for file in 0..files {
        sandbox.write(
            format!("p{}/m{file}.py", file / 100),
            format!("import cart\n{}", "cart.total()\n".repeat(calls)),
        );
    }
}

fn first_call(count: usize, folder: &str) -> (f64, Project) {
    let project = Project::new(10, 1);
    (0..count).for_each(|file| {
        project.sandbox.write(format!("{folder}/d{}/f{file}.txt", file / 50), "text\n")
    });
    (project.references(11), project)
}

fn branch_switch(files: usize) -> (f64, Project) {
    let project = Project::new(files, 1);
    project.references(files + 1);
    write_callers(&project.sandbox, files, 2);
    (project.references(2 * files + 1), project)
}

fn many_references(count: usize) -> (f64, Project) {
    let project = Project::new(count / 20, 20);
    project.references(count + 1);
    (median((0..5).map(|_| project.references(count + 1)).collect()), project)
}

fn long_file(lines: usize) -> (f64, Project) {
    let project = Project::new(0, 0);
    project.sandbox.write(
        "long.py",
        (0..lines / 2)
            .map(|number| format!("def f{number}() -> int:\n    return {number}\n"))
            .collect::<String>(),
    );
    let outline = project.time(
        "lsp",
        json!({ "operation": "documentSymbol", "filePath": "long.py" }),
        &format!("{} results", lines / 2),
    );
    let edit = project.time(
        "edit",
        json!({ "patch": "[long.py]\nFIND \"return 7\\n\"\n+return ''\n+\n", "check": "full" }),
        "1 new problem",
    );
    (outline + edit, project)
}

fn wide_rename(files: usize) -> (f64, Project) {
    let project = Project::new(files, 1);
    project.references(files + 1);
    let rename = json!({ "operation": "rename", "filePath": "cart.py", "symbol": "total", "newName": "amount", "check": "full" });
    let time = project.time("refactor", rename, "undo: ");
    assert_eq!(
        project.sandbox.read(format!("p{}/m{}.py", (files - 1) / 100, files - 1)),
        b"import cart\ncart.amount()\n"
    );
    (time, project)
}
