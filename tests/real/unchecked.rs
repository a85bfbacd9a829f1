//! What a server leaves out without a word is marked.

use serde_json::{Value, json};

use crate::{
    fixtures::{Fixture, GOPLS, PYREFLY, PYRIGHT, TY},
    support::{Rule, Sandbox, Scripted, Step, assert_has, assert_lacks, assert_whole, scripted},
};

const FILES: [&str; 7] =
    ["a.py", "a_pb2.py", "gen/a.py", "src/a.py", "src/gen/a_pb2.py", "dist/a.py", "ignored/a.py"];

/// The server itself shows which files it checks. Exactly the others must be in doubt when clean.
fn check_doubts(fixture: &'static Fixture, configuration: &[(&str, &str)]) {
    let project = fixture.start_with(configuration);
    project.sandbox.write(".gitignore", "ignored\n");
    let reports = |text: &str| {
        FILES.iter().for_each(|file| project.sandbox.write(file, text));
        FILES.map(|file| project.lsp("diagnostics", file, json!({})))
    };
    let is_skipped = reports("x: int = \"a\"\n").map(|report| !report.contains("1 problem"));
    assert!(is_skipped.contains(&true), "{configuration:?}");
    let is_doubted = reports("x = 1\n").map(|report| report.contains("does not check this file"));
    assert_eq!(is_doubted, is_skipped, "{configuration:?}");
}

#[test]
fn a_file_that_ty_excludes_is_not_called_clean() {
    check_doubts(&TY, &[]);
    for files in [
        r#"exclude = ["./gen/", "*_pb2.py"]"#,
        r#"exclude = ["**/gen", "!dist"]"#,
        r#"include = ["src/*.py", "gen"]"#,
    ] {
        check_doubts(&TY, &[("ty.toml", &format!("[src]\n{files}\n"))]);
        check_doubts(&TY, &[("pyproject.toml", &format!("[tool.ty.src]\n{files}\n"))]);
    }
}

#[test]
fn a_file_that_pyrefly_excludes_is_not_called_clean() {
    for files in [
        r#"project-excludes = ["gen", "*_pb2.py"]"#,
        r#"project_includes = ["src/*.py"]"#,
        "disable-type-errors-in-ide = true",
    ] {
        check_doubts(&PYREFLY, &[("pyrefly.toml", files)]);
        check_doubts(&PYREFLY, &[("pyproject.toml", &format!("[tool.pyrefly]\n{files}\n"))]);
    }
}

#[test]
fn a_file_that_pyright_ignores_is_not_called_clean() {
    let own = r#"{ "ignore": ["gen", "*_pb2.py"], "exclude": ["src"] }"#;
    check_doubts(&PYRIGHT, &[("pyrightconfig.json", own)]);
    check_doubts(
        &PYRIGHT,
        &[
            ("pyproject.toml", "[tool.pyright]\nextends = \"settings/base.toml\"\n"),
            ("settings/base.toml", "[tool.pyright]\nignore = [\"../**/gen\"]\n"),
        ],
    );
}

#[test]
fn uses_in_a_folder_that_ty_excludes_by_default_are_not_dropped() {
    let found = TY.start_with(&[("dist/more.py", TY.extra.1)]).references();
    assert_has(&found, &["incomplete", "dist/more.py"]);
}

#[test]
fn go_files_that_the_workspace_does_not_load_are_named() {
    const USER: &str = "package user\n\nimport \"shop\"\n\nvar _ = shop.Pay()\n";
    const NAMESAKE: &str = "package other\n\nfunc Pay() {}\n";
    let project = GOPLS.start_with(&[
        ("go.work", "go 1.22\n\nuse .\nuse (\n\t\"./used\" // A remark.\n)\n"),
        ("used/go.mod", "module used\n\ngo 1.22\n"),
        ("used/user.go", USER),
        ("used/other/other.go", NAMESAKE),
        ("testdata/other.go", NAMESAKE),
    ]);
    let references = || project.lsp("references", "checkout.go", json!({ "symbol": "Pay" }));
    assert_has(&references(), &["used/user.go"]);
    assert_whole(&references());

    let module = "module tool\n\ngo 1.22\n\nrequire shop v0.0.0\n\nreplace shop => ../\n";
    project.sandbox.write("tool/go.mod", module);
    project.sandbox.write("tool/user.go", USER);
    project.sandbox.write("_examples/user.go", USER);
    assert_has(&references(), &["incomplete", "(_examples/user.go, tool/user.go)"]);
}

#[test]
#[cfg(unix)]
fn a_build_with_too_much_output_confirms_nothing() {
    use std::{fs, os::unix::fs::PermissionsExt};

    use crate::{fixtures::RUST_ANALYZER, support::Ran};

    let sandbox = RUST_ANALYZER.sandbox();
    let cargo = sandbox.top.join("bin/cargo");
    let flood = "case \"$*\" in *json-diagnostic-short*) head -c 270000000 /dev/zero;; esac";
    sandbox
        .write(&cargo, format!("#!/bin/sh\n{:?} \"$@\" || exit\n{flood}\nexit 0\n", env!("CARGO")));
    fs::set_permissions(&cargo, fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}/bin:{}", sandbox.top.display(), std::env::var("PATH").unwrap());
    let ran = Ran::of(sandbox.command(&["lsp", "diagnostics", "src/cart.rs"]).env("PATH", path));
    assert_has(&ran.stdout, &["not converged", "limit of 256 MB"]);
    assert_lacks(&ran.stdout, &["no problems"]);
}

/// No real server can be made to ask for so many.
#[test]
fn a_command_with_too_many_edits_changes_nothing() {
    let sandbox = Sandbox::new(&[("a.py", "n\n")]);
    let server = Scripted::install(&sandbox);
    let start = json!({ "line": 0, "character": 0 });
    let edit = json!({ "range": { "start": start, "end": start }, "newText": "x" });
    let edit = json!({ "changes": { scripted::uri(&sandbox.dir.join("a.py")): [edit] } });
    let request = json!({ "jsonrpc": "2.0", "id": "e", "method": "workspace/applyEdit", "params": { "edit": edit } });
    server.add(Rule::on(
        "workspace/executeCommand",
        [Step::Flood(request, 1001), Step::Result(Value::Null)],
    ));
    server.can("textDocument/codeAction", json!([{ "title": "Pad", "command": "pad" }]));
    let action =
        json!({ "operation": "codeAction", "filePath": "a.py", "line": 1, "action": "Pad" });
    assert_has(&sandbox.mcp().error("refactor", action), &["limit of 1000 edits"]);
    assert_eq!(sandbox.read("a.py"), b"n\n");
}
