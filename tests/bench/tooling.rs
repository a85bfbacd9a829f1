//! What a linter adds to an edit's check, and verdicts beside ESLint's and Maven's own commands.

use serde_json::{Value, json};

use crate::{
    measure::{paired, settle, timed},
    oracles,
    projects::{self, ThirdParty},
    report::{self, Target},
    support::{Mcp, Ran, Sandbox, assert_has, assert_lacks},
};

const SECONDS: f64 = 3.0;
const INTRODUCTION: &str = "\
One file is edited on a warm server, with `check: full`. Times are medians. ruff's baseline is the same edit with ruff
disabled. ESLint's is its command on that file, and Java's is `mvn test-compile` after that edit.";

struct Editor {
    mcp: Mcp,
    sandbox: Sandbox,
    file: &'static str,
    text: String,
}

impl Editor {
    fn new(project: &ThirdParty, file: &'static str, mut config: Value) -> Self {
        let sandbox = Sandbox::new(&[]);
        project.copy_to(&sandbox.dir);
        projects::link_packages(&sandbox.dir, &["eslint"]);
        config["bifrost"] = json!({ "callTimeout": 280_000, "linterWait": 200_000 });
        sandbox.write(".lsp.json", config.to_string());
        let text = String::from_utf8(sandbox.read(file)).unwrap();
        Self { mcp: sandbox.mcp(), sandbox, file, text }
    }

    /// The time of an edit whose result has `expected`. The edit before it takes the change back.
    fn time(&self, new: &str, expected: &str) -> f64 {
        let write = |content: &str| {
            let read = self.mcp.ok("read", json!({ "path": self.file, "limit": 1 }));
            let tag = read.split(['#', ']']).nth(1).unwrap();
            let request =
                json!({ "path": self.file, "tag": tag, "content": content, "check": "full" });
            timed(|| self.mcp.ok("write", request))
        };
        write(&self.text);
        let (time, result) = write(new);
        assert_has(&result, &[expected]);
        assert_lacks(&result, &["not linted", "unchecked"]);
        time
    }
}

pub fn run() {
    report::section("Linters and Java", INTRODUCTION);
    report::case_table();

    let click = |config| Editor::new(&projects::CLICK, "src/click/formatting.py", config);
    let (with, without) = (click(json!({})), click(json!({ "ruff": { "disabled": true } })));
    let new = format!("{}\n\ndef _spare() -> str:\n    return f\"a\"\n", with.text);
    let (ours, baseline) =
        (|_| with.time(&new, "[ruff F541]"), |_| without.time(&new, "no new problems"));
    _ = (ours(0), baseline(0), settle());
    report::row("An edit with ruff", paired(SECONDS, ours, baseline), Target::Within(1.0, 10.0));
    drop((with, without));

    let on_tsc = json!({ "typescript": { "command": "tsc" } });
    let express = Editor::new(&projects::EXPRESS, "lib/view.js", on_tsc);
    express.sandbox.write(projects::ESLINT_SETTINGS.0, projects::ESLINT_SETTINGS.1);
    let new = express.text.replacen("var ext = this.ext;", "var ext = this.ext; debugger;", 1);
    let ours = |_| express.time(&new, "[eslint no-debugger]");
    let command = |_| {
        let (time, ran) = timed(|| Ran::of(express.sandbox.program("eslint").arg(express.file)));
        assert_has(&ran.stdout, &["no-debugger"]);
        time
    };
    _ = (ours(0), settle());
    report::row("A verdict with ESLint", paired(SECONDS, ours, command), Target::Faster(10.0));
    drop(express);

    let slf4j = Editor::new(
        &projects::SLF4J,
        "slf4j-api/src/main/java/org/slf4j/helpers/Util.java",
        json!({}),
    );
    let new = slf4j.text.replacen(
        "safeGetBooleanSystemProperty(String key",
        "safeGetBooleanSystemProperty(int more, String key",
        1,
    );
    let ours = |_| slf4j.time(&new, "not applicable");
    let command = |_| {
        let (time, errors) = timed(|| oracles::maven(&slf4j.sandbox.dir));
        assert!(!errors.0.is_empty());
        time
    };
    _ = (ours(0), command(0), settle());
    report::row("A Java verdict", paired(SECONDS, ours, command), Target::Faster(10.0));
}
