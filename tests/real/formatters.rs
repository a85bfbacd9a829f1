//! The project's own formatter, and removing unused imports.

use std::path::Path;

use serde_json::json;

use crate::{
    fixtures::{Fixture, PYRIGHT, TSC, TSSERVER},
    support::{Mcp, Ran, Sandbox, assert_has, assert_lacks, operation_on},
};

const PYTHON: &str = "def f( a,b ):\n  return {'é':a,\n   'k':b}\n";
const SCRIPT: &str = "export const f = ( a,b ) => {return {\"é\":a,'k':b}}\n";

fn format(file: &str) -> serde_json::Value {
    operation_on("format", file, json!({ "check": "off" }))
}

/// Formats `text` in each form that a file can have, and compares with the formatter's `command`.
fn check(settings: &[(&str, &str)], extension: &str, text: &str, command: &[&str], style: &str) {
    let sandbox = Sandbox::new(settings);
    let mcp = sandbox.mcp();
    let forms = [text.into(), text.replace('\n', "\r\n"), format!("\u{feff}{}", text.trim_end())];
    let name = |owner: &str, index: usize| format!("src/{owner} é{index}.{extension}");
    let mut own = sandbox.program(command[0]);
    own.args(&command[1..]);
    for (index, form) in forms.iter().enumerate() {
        sandbox.write(name("ours", index), form);
        sandbox.write(name("theirs", index), form);
        own.arg(name("theirs", index));
    }
    Ran::of(&mut own).ok();
    for index in 0..forms.len() {
        assert_has(&mcp.ok("refactor", format(&name("ours", index))), &[command[0], "undo: "]);
        let ours = String::from_utf8(sandbox.read(name("ours", index))).unwrap();
        assert_eq!(ours.as_bytes(), sandbox.read(name("theirs", index)));
        assert_has(&ours, &[style]);
    }

    let (ignored, broken) = (format!("gen/a.{extension}"), format!("broken.{extension}"));
    sandbox.write(&ignored, text);
    mcp.call("refactor", format(&ignored));
    assert_eq!(sandbox.read(&ignored), text.as_bytes());
    sandbox.write(&broken, "f((\n");
    assert_has(&mcp.error("refactor", format(&broken)), &["No files were changed", "failed"]);
    assert_eq!(sandbox.read(&broken), b"f((\n");
}

#[test]
fn ruff_gives_its_own_bytes() {
    let settings = [("ruff.toml", "exclude = [\"gen\"]\n[format]\nquote-style = \"single\"\n")];
    check(&settings, "py", PYTHON, &["ruff", "format"], "{'é': a");
}

#[test]
fn black_gives_its_own_bytes() {
    let settings =
        "[tool.ruff]\n[tool.black]\nline-length = 20\nextend-exclude = '''\n^/gen/ # Made\n'''\n";
    check(&[("pyproject.toml", settings)], "py", PYTHON, &["black"], "        \"k\": b,");
}

#[test]
fn prettier_gives_its_own_bytes() {
    let settings =
        [(".prettierrc", "semi: false\nsingleQuote: true\n"), (".prettierignore", "gen")];
    check(&settings, "ts", SCRIPT, &["prettier", "--write"], "b }\n}");
}

#[test]
fn biome_gives_its_own_bytes() {
    let settings = [("biome.json", r#"{ "files": { "includes": ["**", "!gen"] } }"#)];
    check(&settings, "ts", SCRIPT, &["biome", "format", "--write"], "\treturn");
}

#[test]
fn a_formatter_that_succeeds_in_silence_empties_no_file() {
    let sandbox = Sandbox::new(&[("pyproject.toml", "[tool.black]\n"), ("a.py", PYTHON)]);
    sandbox.script("bin/black", "while read -r _; do :; done");
    let mut command = sandbox.command(&["mcp"]);
    command.env("PATH", sandbox.dir.join("bin"));
    let refusal = Mcp::start(command).error("refactor", format("a.py"));
    assert_has(&refusal, &["No files were changed", "black gave no text"]);
    assert_eq!(sandbox.read("a.py"), PYTHON.as_bytes());
}

#[test]
fn no_other_formatter_stands_in() {
    let sandbox = Sandbox::new(&[(".prettierrc", ""), ("a.ts", SCRIPT), ("a.py", PYTHON)]);
    let mut without_programs = sandbox.command(&["mcp"]);
    without_programs.env("PATH", Path::new("/nowhere"));
    let refusal = Mcp::start(without_programs).error("refactor", format("a.ts"));
    assert_has(&refusal, &["prettier, which is not installed"]);

    let mcp = sandbox.mcp();
    sandbox.write("pyproject.toml", "[tool.ruff]\n[tool.yapf]\n");
    assert_has(&mcp.error("refactor", format("a.py")), &["yapf, which Bifrost cannot run"]);
    sandbox.write("latin.ts", b"let  a = '\xe9'\n");
    assert_has(&mcp.error("refactor", format("latin.ts")), &["not UTF-8"]);
    sandbox.write("biome.json", "{}");
    assert_has(&mcp.error("refactor", format("a.ts")), &["both prettier and biome"]);
    assert_eq!(sandbox.read("a.ts"), SCRIPT.as_bytes());
    let chosen = operation_on("format", "a.ts", json!({ "action": "biome", "check": "off" }));
    assert_has(&mcp.ok("refactor", chosen), &["[biome @", "undo: "]);
}

#[test]
fn the_changed_files_are_one_batch_and_a_failure_spares_the_rest() {
    let files = [("ruff.toml", ""), (".prettierrc", ""), ("old.py", PYTHON), ("a.py", "")];
    let sandbox = Sandbox::new(&files);
    for arguments in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "First"]] {
        sandbox.git(arguments);
    }
    let mcp = sandbox.mcp();
    assert_has(&mcp.ok("refactor", format(".")), &["No file here differs"]);
    let changed = [("a.py", PYTHON), ("web/b.ts", SCRIPT), ("bad.py", "f((\n"), ("n.txt", " x")];
    changed.iter().for_each(|(path, text)| sandbox.write(path, text));

    let result = mcp.error("refactor", format("."));
    assert_has(&result, &["[prettier, ruff @", "FAILED bad.py", "no formatter for them: n.txt"]);
    assert_lacks(&result, &["No files were changed"]);
    let is_same = |(path, text): (&str, &str)| sandbox.read(path) == text.as_bytes();
    assert_eq!(changed.map(is_same), [false, false, true, true]);
    assert!(is_same(("old.py", PYTHON)));
    let id = result.lines().find_map(|line| line.strip_prefix("undo: ")).unwrap();
    mcp.ok("edit", json!({ "undo": id }));
    assert_eq!(changed.map(is_same), [true; 4]);
}

crate::for_each_server!(
    [pyright: PYRIGHT, tsserver: TSSERVER, tsc: TSC, gopls: GOPLS]
    [unused_imports_are_removed_and_used_ones_stay]
);

fn unused_imports_are_removed_and_used_ones_stay(fixture: &'static Fixture) {
    let (path, sound) = (fixture.caller.path, fixture.caller.sound);
    let cluttered = match fixture.family {
        "python" => format!("import os\n{sound}"),
        "typescript" => format!("import * as all from \"./cart\";\n{sound}"),
        _ => sound.replace("\nfunc", "\nimport \"os\"\n\nfunc"),
    };
    let project = fixture.start_with(&[(path, &cluttered)]);
    let request = operation_on("removeUnusedImports", path, json!({ "check": "off" }));
    for _ in 0..2 {
        project.mcp.ok("refactor", request.clone());
        assert_eq!(String::from_utf8(project.sandbox.read(path)).unwrap(), sound);
    }
}

#[test]
fn an_import_that_other_files_take_is_not_unused() {
    let project = PYRIGHT.start_with(&[
        ("tools.py", "\u{feff}import os\nfrom math import e, pi, tau\n"),
        ("user.py", "import tools\nfrom tools import pi\nprint(tools.tau, pi)\n"),
    ]);
    let request = operation_on("removeUnusedImports", "tools.py", json!({ "check": "off" }));
    assert_has(&project.mcp.ok("refactor", request), &["tools.py keeps pi, tau, which"]);
    assert_eq!(project.sandbox.read("tools.py"), "\u{feff}from math import pi, tau\n".as_bytes());
}

#[test]
fn the_imports_that_stay_keep_their_style() {
    let tidy = "import {\n  a,\n  b,\n} from './lib'\nimport {c} from './more'\nexport default [a, b, c]\n";
    let silenced = "// @ts-ignore\nimport d from 'none'\nimport {c}";
    let cluttered = tidy.replace("  b,\n", "  b,\n  spare,\n").replace("import {c}", silenced);
    let files = [
        ("src/lib.ts", "export const a = 1, b = 2, spare = 3\n"),
        ("src/more.ts", "export const c = 4\n"),
        ("src/user.ts", &cluttered),
    ];
    for fixture in [&TSC, &TSSERVER] {
        let project = fixture.start_with(&files);
        for _ in 0..2 {
            let check = json!({ "check": "off" });
            project.mcp.ok("refactor", operation_on("removeUnusedImports", "src/user.ts", check));
            assert_eq!(String::from_utf8(project.sandbox.read("src/user.ts")).unwrap(), tidy);
        }
    }
}

#[test]
fn check_names_the_files_that_were_formatted_and_no_longer_are() {
    let project = crate::fixtures::GOPLS.start();
    let sandbox = &project.sandbox;
    sandbox.write(
        ".lsp.json",
        json!({ "bifrost": { "callTimeout": 200_000, "linterWait": 100_000 } }).to_string(),
    );
    let before =
        [("pyproject.toml", "[tool.black]"), ("neat.py", "a = 1\n"), ("untidy.py", "a  = 1\n")];
    before.iter().for_each(|(path, text)| sandbox.write(path, text));
    for arguments in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "First"]] {
        sandbox.git(arguments);
    }
    sandbox.write("neat.py", "a  = 2\n");
    sandbox.write("untidy.py", "a  = 2\n");
    sandbox.write("cart.go", project.fixture.library.sound.replace("return ", "return  "));
    sandbox.write("checkout.go", project.fixture.caller.sound.replace('1', "2"));
    let mcp = sandbox.mcp();
    assert_has(&mcp.ok("check", json!({})), &["no longer formatted: cart.go, neat.py. "]);
    mcp.ok("refactor", format("."));
    assert_lacks(&mcp.ok("check", json!({})), &["formatted"]);
}
