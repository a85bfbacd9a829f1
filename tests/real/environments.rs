//! What real servers need from outside the project, and what they leave in it.

use std::path::Path;

use serde_json::{Value, json};

use crate::{
    fixtures::{CLANGD, Fixture, GOPLS, PYREFLY, PYRIGHT, RUST_ANALYZER, TSC, TSSERVER, TY},
    support::{Mcp, assert_has},
};

/// Follows `symbol`, on the last line of `source`, into the standard library and asks there.
fn check_standard_library(fixture: &Fixture, source: &str, symbol: &str) {
    let sandbox = fixture.sandbox();
    sandbox.write(fixture.caller.path, source);
    let mcp = Mcp::start(sandbox.command(&["mcp", "--structured"]));
    let question = json!({ "operation": "definition", "filePath": fixture.caller.path, "line": source.lines().count(), "symbol": symbol });
    let answer = mcp.call("lsp", question);
    let place: &Value =
        &answer.structured.as_ref().expect(&answer.text)["answers"][0]["places"]["items"][0];
    assert!(Path::new(place["path"].as_str().expect(&answer.text)).is_absolute());

    let hover = mcp.ok("lsp", json!({ "operation": "hover", "filePath": place["path"], "line": place["line"], "symbol": symbol }));
    assert_has(&hover, &[&format!(" @ {}]", sandbox.dir.display()), "```"]);
    assert_eq!(mcp.ok("lsp_servers", json!({})).matches(" pid=").count(), 1);
}

#[test]
fn pythons_standard_library_stays_with_the_projects_server() {
    for fixture in [&PYRIGHT, &PYREFLY, &TY] {
        check_standard_library(fixture, "print(len([]))\n", "len");
    }
    check_standard_library(&PYRIGHT, "import json\njson.dumps(1)\n", "dumps");
}

#[test]
fn the_other_standard_libraries_stay_with_the_projects_server() {
    for fixture in [&TSSERVER, &TSC] {
        check_standard_library(fixture, "parseInt(\"1\");\n", "parseInt");
    }
    check_standard_library(&RUST_ANALYZER, "pub fn pay(_: String) {}\n", "String");
    check_standard_library(
        &GOPLS,
        "package shop\nimport \"strings\"\nvar _ = strings.ToUpper\n",
        "ToUpper",
    );
    check_standard_library(
        &CLANGD,
        "#include <stdio.h>\nint pay() { return puts(\"\"); }\n",
        "puts",
    );
}

#[test]
fn clangd_follows_its_database_and_keeps_its_index_out_of_the_project() {
    let project = CLANGD.start();
    project.sandbox.write(CLANGD.caller.path, CLANGD.caller.broken);
    assert_has(&project.check_caller(), &["TOKEN"]);
    let database = String::from_utf8(project.sandbox.read("compile_commands.json")).unwrap();
    project.sandbox.write("compile_commands.json", database.replace("-c ", "-DTOKEN=1 -c "));
    assert_has(&project.check_caller(), &["no problems"]);
    assert!(!project.sandbox.dir.join(".cache").exists());
}

#[test]
#[cfg(unix)]
fn without_the_standard_librarys_sources_the_answer_says_so_and_nothing_is_installed() {
    use std::{fs, os::unix::fs::symlink, process::Command};

    use crate::support::{Ran, assert_lacks};

    // A toolchain made of links to all of the real one but its sources.
    let sandbox = RUST_ANALYZER.sandbox();
    let real = Ran::of(Command::new("rustc").args(["--print", "sysroot"])).ok();
    let toolchain = sandbox.top.join("toolchain");
    for folder in ["bin", "lib/rustlib"] {
        fs::create_dir_all(toolchain.join(folder)).unwrap();
        for entry in fs::read_dir(Path::new(real.trim()).join(folder)).unwrap().flatten() {
            if entry.file_name() != "src" {
                symlink(entry.path(), toolchain.join(folder).join(entry.file_name())).unwrap();
            }
        }
    }
    // rustc would follow the links to the real toolchain.
    let log = sandbox.top.join("rustup.log");
    let scripts = [
        ("rustup", format!("echo \"$@\" >> {log:?}; exit 1")),
        ("rustc", format!("exec {:?} --sysroot {toolchain:?} \"$@\"", toolchain.join("bin/rustc"))),
    ];
    for (name, body) in scripts {
        sandbox.script(sandbox.top.join("cargo/bin").join(name), &body);
    }
    let ask = |sources: Option<&str>| {
        let mut command = sandbox.command(&["lsp", "references", "src/cart.rs", "-s", "total"]);
        let path = format!("{0}/cargo/bin:{0}/toolchain/bin:/usr/bin:/bin", sandbox.top.display());
        command.env("PATH", path).env("CARGO_HOME", sandbox.top.join("cargo"));
        for variable in ["CARGO", "RUSTC", "RUSTUP_TOOLCHAIN", "RUST_SRC_PATH"] {
            command.env_remove(variable);
        }
        Ran::of(command.envs(sources.map(|sources| ("RUST_SRC_PATH", sources)))).ok()
    };
    for (sources, fix) in [(None, "rust-src"), (Some("/absent"), "RUST_SRC_PATH")] {
        assert_has(&ask(sources), &["total(1)", "incomplete", fix]);
    }
    assert_lacks(&fs::read_to_string(&log).unwrap_or_default(), &["component"]);

    // The control: given a path that it cannot use, the server looks for itself and tries to install.
    let options = json!({ "cargo": { "sysrootSrc": false } });
    sandbox.write(".lsp.json", json!({ "rust": { "initializationOptions": options } }).to_string());
    ask(None);
    assert_has(&fs::read_to_string(&log).unwrap(), &["component add rust-src"]);
}
