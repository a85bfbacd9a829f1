//! Linters beside the type checker.

use std::path::Path;

use serde_json::{Value, json};

use crate::{
    fixtures::{Fixture, PYRIGHT, Project, TSSERVER},
    support::{Mcp, assert_has, assert_lacks, on_path, operation_on},
};

pub struct Linter {
    pub name: &'static str,
    pub fixture: &'static Fixture,
    pub settings: (&'static str, &'static str),
    broken_settings: &'static str,
    /// Two lines, each of which breaks the rule with that code.
    pub lines: [(&'static str, &'static str); 2],
    /// Part of the title of the fix for the second line.
    fix: &'static str,
}

pub const RUFF: Linter = Linter {
    name: "ruff",
    fixture: &PYRIGHT,
    settings: ("ruff.toml", "lint.select = [\"F\", \"E711\"]\n"),
    broken_settings: "selec = 1\n",
    lines: [("print(pay() == None)\n", "E711"), ("print(f\"a\")\n", "F541")],
    fix: "Remove extraneous",
};
pub const ESLINT: Linter = Linter {
    name: "eslint",
    fixture: &TSSERVER,
    settings: (
        "eslint.config.cjs",
        "module.exports = [{ files: ['**/*.ts'], rules: { 'no-debugger': 2, 'no-var': 1 } }];\n",
    ),
    broken_settings: "throw new Error('broken');\n",
    lines: [
        ("debugger;\n", "no-debugger"),
        ("export function f() { var a = 1; return a; }\n", "no-var"),
    ],
    fix: "Fix this no-var",
};
pub const OXLINT: Linter = Linter {
    name: "oxlint",
    settings: (".oxlintrc.json", r#"{ "rules": { "no-var": "warn" } }"#),
    broken_settings: "{",
    fix: "Replace `var",
    ..ESLINT
};
pub const BIOME: Linter = Linter {
    name: "biome",
    fixture: &TSSERVER,
    settings: ("biome.json", "{}"),
    broken_settings: r#"{ "linter": { "rulez": 1 } }"#,
    lines: [
        ("debugger;\n", "noDebugger"),
        ("export function f() { let a = 1; return a; }\n", "useConst"),
    ],
    fix: "fix for useConst",
};

impl Linter {
    /// Gives the project at `root` its settings and, for ESLint, the library.
    pub fn set_up(&self, root: &Path) {
        std::fs::write(root.join(self.settings.0), self.settings.1).unwrap();
        let library = dunce::canonicalize(on_path("eslint")).unwrap();
        let link = root.join("node_modules/eslint");
        std::fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(library.ancestors().nth(2).unwrap(), link).unwrap();
    }

    /// The caller, which breaks the first rule. With no types in it, ESLint needs no other parser.
    pub fn text(&self) -> String {
        self.fixture.caller.sound.replace(": number", "") + self.lines[0].0
    }

    fn start(&self, more: Value) -> Project {
        let sandbox = self.fixture.sandbox();
        let mut config = json!({ "bifrost": { "callTimeout": 200_000, "linterWait": 100_000 } });
        config.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        config[self.fixture.family] = json!({ "command": self.fixture.program });
        sandbox.write(".lsp.json", config.to_string());
        sandbox.write(self.fixture.caller.path, self.text());
        self.set_up(&sandbox.dir);
        Project { mcp: sandbox.mcp(), sandbox, fixture: self.fixture }
    }
}

fn joins_diagnostics_checks_and_actions(linter: &Linter) {
    let (project, path) = (linter.start(json!({})), linter.fixture.caller.path);
    let [(_, old_code), (line, code)] = linter.lines;
    let lines = linter.text().lines().count();
    let label = format!("[{} ", linter.name);
    let found = project.check_caller();
    assert_has(&found, &["1 problem", &format!("{lines}:"), &label, old_code]);
    assert_lacks(&found, &["not linted"]);
    assert_has(&project.mcp.ok("lsp_servers", json!({})), &[&format!("\n{} /", linter.name)]);

    let content = linter.text() + line;
    let unsaved = project.lsp("diagnostics", path, json!({ "content": content }));
    assert_has(&unsaved, &["2 problems", old_code, code]);
    let patch = format!(
        "[{path}]\nFIND {:?} EXPECT 1\n+{}\n+{line}",
        linter.lines[0].0.trim(),
        linter.lines[0].0.trim()
    );
    for dry_run in [true, false] {
        let edit = json!({ "patch": patch, "check": "full", "dry_run": dry_run });
        let edited = project.mcp.ok("edit", edit);
        assert_has(&edited, &["1 new problem", &label, code]);
        assert_lacks(&edited, &[old_code, "not linted"]);
    }
    let checked = project.mcp.call("check", json!({})).text;
    assert_has(&checked, &["1 new problem", &label, code]);
    assert_lacks(&project.mcp.call("check", json!({ "newOnly": true })).text, &[code]);

    let listed =
        project.mcp.ok("refactor", operation_on("codeAction", path, json!({ "line": lines + 1 })));
    let title =
        listed.lines().find(|it| it.contains(linter.fix)).unwrap_or_else(|| panic!("{listed}"));
    assert_has(title, &[&format!("{}: ", linter.name)]);
    let fix = json!({ "line": lines + 1, "action": title.trim(), "check": "off" });
    project.mcp.ok("refactor", operation_on("codeAction", path, fix));
    assert_lacks(&project.check_caller(), &[code, "not linted"]);

    project.sandbox.write(linter.settings.0, linter.broken_settings);
    let found = project.check_caller();
    assert_has(&found, &["no problems", &format!("not linted by {}", linter.name)]);
}

#[test]
fn ruff() {
    joins_diagnostics_checks_and_actions(&RUFF);
}

#[test]
fn eslint() {
    joins_diagnostics_checks_and_actions(&ESLINT);
}

#[test]
fn oxlint() {
    joins_diagnostics_checks_and_actions(&OXLINT);
}

#[test]
fn biome() {
    joins_diagnostics_checks_and_actions(&BIOME);
}

#[test]
fn a_problem_that_two_report_is_listed_once() {
    let project = RUFF.start(json!({}));
    project.sandbox.write("checkout.py", "print(\"é\", missing)\n");
    assert_has(&project.check_caller(), &["1 problem", "reportUndefinedVariable"]);

    let project = ESLINT.start(json!({}));
    project.sandbox.write(OXLINT.settings.0, OXLINT.settings.1);
    assert_has(&project.check_caller(), &["1 problem", "[eslint no-debugger]"]);
}

#[test]
fn a_missing_or_silent_linter_costs_one_line() {
    let project = RUFF.start(json!({ "ruff": { "command": "/nowhere/ruff" } }));
    project.sandbox.write("checkout.py", "a: int = ''\n");
    assert_has(&project.check_caller(), &["1 problem", "not linted by ruff", "/nowhere/ruff"]);

    let silent = project.sandbox.script("../ruff", "exec cat 3>&1 > /dev/null");
    let config = json!({
        "ruff": { "command": silent, "startupTimeout": 900_000 },
        "bifrost": { "callTimeout": 900_000, "linterWait": 50 },
    });
    project.sandbox.write(".lsp.json", config.to_string());
    let project = Project { mcp: Mcp::start(project.sandbox.command(&["mcp"])), ..project };
    assert_has(&project.check_caller(), &["1 problem", "not linted by ruff"]);
}

#[test]
fn the_configuration_turns_a_linter_off_and_adds_another() {
    let own = json!({
        "linter": true, "command": "ruff", "args": ["server"],
        "extensionToLanguage": { ".py": "python" }, "rootMarkers": ["ruff.toml"],
    });
    let project = RUFF.start(json!({ "ruff": { "disabled": true }, "own": own }));
    let found = project.check_caller();
    assert_has(&found, &["[python @", "1 problem", "[own E711]"]);
}

#[test]
fn a_change_to_an_extended_configuration_is_seen() {
    let rules = |level| format!(r#"{{ "rules": {{ "no-debugger": "{level}" }} }}"#);
    let suspicious = |level| {
        format!(
            r#"{{ "linter": {{ "rules": {{ "suspicious": {{ "noDebugger": "{level}" }} }} }} }}"#
        )
    };
    let module = |level| format!("module.exports = {};", rules(level));
    let extends = r#"{ "extends": ["./cfg/base.json"] }"#;
    let required = "module.exports = [{ files: ['**/*.ts'], ...require('./cfg/base.cjs') }];";
    let selections = ["F", "E711"].map(|code| format!("lint.select = ['{code}']"));
    for (linter, settings, base, [off, on]) in [
        (RUFF, "extend = 'cfg/base.toml'", "cfg/base.toml", selections),
        (ESLINT, required, "cfg/base.cjs", ["off", "error"].map(module)),
        (OXLINT, extends, "cfg/base.json", ["off", "error"].map(rules)),
        (BIOME, extends, "cfg/base.json", ["off", "error"].map(suspicious)),
    ] {
        let project = linter.start(json!({}));
        project.sandbox.write(linter.settings.0, settings);
        project.sandbox.write(base, off);
        assert_lacks(&project.check_caller(), &[linter.lines[0].1, "not linted"]);
        project.sandbox.write(base, on);
        assert_has(&project.check_caller(), &[linter.lines[0].1]);
    }
}

#[test]
fn a_finding_that_rests_on_another_file_is_not_remembered_past_its_change() {
    let (project, path) = (ESLINT.start(json!({})), ESLINT.fixture.caller.path);
    let settings = "const create = (context) => ({ DebuggerStatement(node) {
          if (!require('fs').existsSync(__dirname + '/allowed')) context.report({ node, message: 'no' });
        } });
        module.exports = [{
          files: ['**/*.ts'], plugins: { own: { rules: { it: { create } } } }, rules: { 'own/it': 2 },
        }];";
    project.sandbox.write(ESLINT.settings.0, settings);
    project.sandbox.write("allowed", "");
    let add_comment = || {
        let patch = format!("[{path}]\nFIND \"debugger;\"\n+debugger; // More\n");
        project.mcp.ok("edit", json!({ "patch": patch, "check": "full" }))
    };
    assert_has(&add_comment(), &["no new problems"]);
    std::fs::remove_file(project.sandbox.dir.join("allowed")).unwrap();
    assert_has(&add_comment(), &["no new problems"]);
    assert_has(&project.check_caller(), &["own/it"]);
}
