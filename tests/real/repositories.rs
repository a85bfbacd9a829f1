//! One process answers about several repositories, none of them its launch directory.

use std::{collections::BTreeSet, fs, path::Path};

use serde_json::json;

use crate::{
    fixtures::{PYRIGHT, RUST_ANALYZER, TSSERVER},
    projects::{FLASK, RXJS, SEMVER},
    support::{Mcp, Sandbox, assert_has, assert_whole},
};

type Places = BTreeSet<(String, u64)>;

/// The files and lines of the references in the first answer about `root`.
fn first_answer(mcp: &Mcp, root: &Path, file: &str, symbol: &str) -> Places {
    let question =
        json!({ "operation": "references", "filePath": root.join(file), "symbol": symbol });
    let answer = mcp.call("lsp", question);
    assert_has(&answer.text, &[&format!(" @ {}]", root.display())]);
    assert_whole(&answer.text);
    let structured = answer.structured.unwrap();
    let places = structured["answers"][0]["places"]["items"]
        .as_array()
        .unwrap_or_else(|| panic!("{structured:#}"))
        .iter();
    places
        .map(|place| (place["path"].as_str().unwrap().to_owned(), place["line"].as_u64().unwrap()))
        .collect()
}

/// The lines that hold `word` in the files with `extension`, found without a language server.
fn lines_with(root: &Path, extension: &str, word: &str) -> Places {
    let word = regex::Regex::new(&format!(r"\b{word}\b")).unwrap();
    let mut places = Places::new();
    let files = ignore::Walk::new(root).map(|entry| entry.unwrap().into_path());
    for file in files.filter(|file| file.extension().is_some_and(|own| own == extension)) {
        let name = file.display().to_string();
        let text = fs::read_to_string(&file).unwrap();
        let lines = (1..).zip(text.lines()).filter(|(_, line)| word.is_match(line));
        places.extend(lines.map(|(number, _)| (name.clone(), number)));
    }
    places
}

fn start(sandbox: &Sandbox, flags: &[&str]) -> Mcp {
    sandbox.write(".lsp.json", r#"{ "bifrost": { "callTimeout": 200000 } }"#);
    Mcp::start(sandbox.command(&[&["mcp", "--structured"], flags].concat()))
}

#[test]
fn first_answers_about_three_fixtures_are_complete() {
    let sandbox = Sandbox::new(&[]);
    let mcp = start(&sandbox, &[]);
    for (fixture, extension) in [(&PYRIGHT, "py"), (&TSSERVER, "ts"), (&RUST_ANALYZER, "rs")] {
        let root = fixture.write(&sandbox, &format!("../{extension}"));
        let expected = lines_with(&root, extension, "total");
        assert_eq!(expected.len(), 3);
        assert_eq!(first_answer(&mcp, &root, fixture.library.path, "total"), expected);
    }
}

fn check_real_projects(sandbox: &Sandbox, flags: &[&str]) {
    let mcp = start(sandbox, flags);
    // Each name is declared once and stands in no comment, so every mention is a reference.
    // Flask's test lies outside the folders that its pyright configuration includes.
    let questions = [
        (&FLASK, "src/flask/helpers.py", "get_debug_flag", 10),
        (&RXJS, "src/internal/util/arrRemove.ts", "arrRemove", 18),
        (&SEMVER, "src/eval.rs", "matches_comparator", 2),
    ];
    for (project, file, symbol, count) in questions {
        let extension = file.rsplit('.').next().unwrap();
        let root = project.copy_to(&sandbox.top.join(extension));
        let expected = lines_with(&root, extension, symbol);
        assert_eq!(expected.len(), count);
        assert_eq!(first_answer(&mcp, &root, file, symbol), expected);
    }
    // A module that is compiled out has a `matches` of its own, which the answer owns up to.
    let file = sandbox.top.join("rs/src/lib.rs");
    assert_has(
        &mcp.ok(
            "lsp",
            json!({ "operation": "references", "filePath": file, "symbol": "VersionReq.matches" }),
        ),
        &["3 results", "523:12", "24:21", "32:22", "incomplete", "tests/node/mod.rs"],
    );
}

#[test]
fn first_answers_about_three_real_projects_are_complete() {
    check_real_projects(&Sandbox::new(&[]), &[]);
}

#[test]
fn first_answers_about_three_trusted_real_projects_are_complete() {
    check_real_projects(&Sandbox::new(&[]), &["--trust", ".."]);
}
