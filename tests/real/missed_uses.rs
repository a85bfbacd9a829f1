//! Uses that a server loses in files that it knows.

use serde_json::{Value, json};

use crate::{
    fixtures::{CLANGD, Fixture, Project, RUST_ANALYZER, TSSERVER},
    support::{assert_has, assert_lacks, assert_whole},
};

fn rename(file: &str, line: usize, symbol: &str, new_name: &str) -> Value {
    json!({ "operation": "rename", "filePath": file, "line": line, "symbol": symbol, "newName": new_name, "check": "off" })
}

#[track_caller]
fn assert_file(project: &Project, path: &str, text: &str) {
    assert_eq!(String::from_utf8(project.sandbox.read(path)).unwrap(), text);
}

/// Renaming `extra`, on line 2, would join it with a member above or below it.
#[track_caller]
fn check_no_override_is_made(project: &Project, file: &str) {
    for (name, line) in [("above", 1), ("below", 3)] {
        let refusal = project.mcp.error("refactor", rename(file, 2, "extra", name));
        assert_has(&refusal, &[&format!("already in use at {file}:{line}:")]);
    }
    project.mcp.ok("refactor", rename(file, 2, "extra", "apart"));
}

mod python {
    use super::*;

    crate::for_each_server!([pyright: PYRIGHT, pyrefly: PYREFLY, ty: TY] [a_use_on_an_unknown_type_is_listed, a_stub_and_its_module_are_renamed_together, an_attribute_is_followed_into_a_subclass, nested_calls_and_decorators_count, a_use_through_a_linked_folder_is_renamed, a_rename_keeps_members_with_their_own_kind]);

    fn a_use_on_an_unknown_type_is_listed(fixture: &'static Fixture) {
        let source = "class Job:\n    def finish(self): ...\ndef stop(job):\n    'finish it'\n    print(finish=1)  # finish\n    job.finish()\n";
        let project = fixture.start_with(&[("job.py", source)]);
        for operation in ["references", "incomingCalls"] {
            let found = project.lsp(operation, "job.py", json!({ "symbol": "Job.finish" }));
            assert_has(&found, &["unresolved", "`finish` means at job.py:6.", "so far"]);
        }
        assert_lacks(&project.references(), &["unresolved"]);
    }

    fn a_stub_and_its_module_are_renamed_together(fixture: &'static Fixture) {
        let files = [
            ("util.py", "def helper(n): return n\n"),
            ("util.pyi", "def helper(n: int) -> int: ...\n"),
            ("main.py", "from util import helper\nhelper(1)\n"),
        ];
        let project = fixture.start_with(&files);
        for (start, old, new) in [("util.py", "helper", "aid"), ("util.pyi", "aid", "lift")] {
            project.mcp.ok("refactor", rename(start, 1, old, new));
            for (path, text) in files {
                assert_file(&project, path, &text.replace("helper", new));
            }
        }
    }

    fn an_attribute_is_followed_into_a_subclass(fixture: &'static Fixture) {
        let family = "class Base:\n    limit = 1\n    def __init__(self):\n        self.label = 'a'\n\
            class Kid(Base):\n    limit = 2\n    def again(self):\n        self.label = 'b'\n";
        let stranger = "if True:\n    limit = 4\nclass Other:\n    limit = 3\n    label = 'c'\n";
        let project = fixture.start_with(&[("family.py", &[family, stranger].concat())]);
        project.mcp.ok("refactor", rename("family.py", 2, "limit", "most"));
        project.mcp.ok("refactor", rename("family.py", 4, "label", "tag"));
        let renamed = family.replace("limit", "most").replace("label", "tag");
        assert_file(&project, "family.py", &(renamed + stranger));
    }

    fn a_use_through_a_linked_folder_is_renamed(fixture: &'static Fixture) {
        let files = [
            ("common/rates.py", "def levy(): ...\ndef twice():\n    levy()\n"),
            ("direct.py", "from common.rates import levy\nlevy()\n"),
            ("linked.py", "from shared.rates import levy\nlevy()\n"),
        ];
        let project = fixture.start_with(&files);
        std::os::unix::fs::symlink("common", project.sandbox.dir.join("shared")).unwrap();
        let found = project.lsp("references", "common/rates.py", json!({ "symbol": "levy" }));
        assert_has(&found, &["6 results", "linked.py"]);
        project.mcp.ok("refactor", rename("common/rates.py", 1, "levy", "duty"));
        for (path, text) in files {
            assert_file(&project, path, &text.replace("levy", "duty"));
        }
    }

    fn a_rename_keeps_members_with_their_own_kind(fixture: &'static Fixture) {
        let source = "import json\nclass Coder(json.JSONEncoder):\n    def default(self, o): return 5\n\
            class Registry(type):\n    label = 'a'\nclass User(metaclass=Registry):\n    def __init__(self):\n        self.label = 'b'\n\
            class Admin(User):\n    def promote(self):\n        self.rank = 1\n";
        let project = fixture.start_with(&[("kinds.py", source)]);
        let refusal =
            |line, old, new| project.mcp.error("refactor", rename("kinds.py", line, old, new));
        assert_has(&refusal(3, "default", "fallback"), &["a library's base class"]);
        assert_has(&refusal(8, "label", "rank"), &["already in use at kinds.py:11:"]);
        project.mcp.ok("refactor", rename("kinds.py", 5, "label", "tag"));
        assert_file(&project, "kinds.py", &source.replacen("label", "tag", 1));
    }

    fn nested_calls_and_decorators_count(fixture: &'static Fixture) {
        let source = "def inner(): ...\ndef wrap(f): return f\n@wrap\ndef outer(given):\n    print(inner(), given())\n";
        let project = fixture.start_with(&[("calls.py", source)]);
        let callees = project.lsp("outgoingCalls", "calls.py", json!({ "symbol": "outer" }));
        assert_has(&callees, &["[inner]"]);
        assert_lacks(&callees, &["[given]"]);
        let callers = project.lsp("incomingCalls", "calls.py", json!({ "symbol": "wrap" }));
        assert_has(&callers, &["1 result ", "@wrap"]);
    }
}

mod scripts {
    use super::*;

    crate::for_each_server!([tsserver: TSSERVER, tsc: TSC] [commonjs_exports_keep_their_users, a_rename_makes_no_override, an_elements_text_is_no_mention]);

    fn commonjs_exports_keep_their_users(fixture: &'static Fixture) {
        let user = "const { one } = require('./listed');\nconst { two } = require('./assigned');\none();\ntwo();\n\
            const kept = { two };\nkept.two([...[two]], `${require('./assigned').two()}`);\n";
        let project = fixture.start_with(&[
            ("old/package.json", "{}"),
            ("old/listed.js", "function one() {}\nmodule.exports = { one };\n"),
            ("old/assigned.js", "exports.two = function () {};\n"),
            ("old/user.js", user),
        ]);
        for operation in ["references", "incomingCalls"] {
            let found =
                project.lsp(operation, "old/listed.js", json!({ "line": 1, "symbol": "one" }));
            assert_has(&found, &["3:1 one();"]);
            assert_whole(&found);
        }
        project.mcp.ok("refactor", rename("old/listed.js", 1, "one", "first"));
        project.mcp.ok("refactor", rename("old/assigned.js", 1, "two", "second"));
        assert_has(
            &String::from_utf8(project.sandbox.read("old/assigned.js")).unwrap(),
            &["exports.second"],
        );
        let ran = project.sandbox.program("node").arg("old/user.js").output().unwrap();
        assert!(ran.status.success(), "{ran:?}");
    }

    fn an_elements_text_is_no_mention(fixture: &'static Fixture) {
        let source =
            "function save() {}\nexport const a = <b onClick={save}>Click to save now</b>;\n";
        let project = fixture.start_with(&[("src/page.tsx", source)]);
        let found = project.lsp("references", "src/page.tsx", json!({ "symbol": "save" }));
        assert_has(&found, &["2 results for"]);
    }

    fn a_rename_makes_no_override(fixture: &'static Fixture) {
        let source = "export class A { above() {} }\nexport class B extends A { extra() {} }\n\
            export class C extends B { below() {} }\nexport class D extends A { apart() {} }\n";
        check_no_override_is_made(&fixture.start_with(&[("src/kinds.ts", source)]), "src/kinds.ts");
    }
}

#[test]
fn a_cpp_rename_makes_no_override() {
    let source = "struct A { virtual void above(); };\nstruct B : public A { virtual void extra(); };\n\
        struct C : B { void below(); };\nstruct D : A { void apart(); };\n";
    check_no_override_is_made(&CLANGD.start_with(&[("kinds.cpp", source)]), "kinds.cpp");
}

#[test]
fn rust_is_followed_through_shared_modules_and_macros() {
    let user = "mod common;\n#[test]\nfn works() { common::set_up(); }\n\
        fn port(port: u8) -> u8 { common::Config { port }.port }\n";
    let project = RUST_ANALYZER.start_with(&[
        ("tests/common/mod.rs", "pub fn set_up() {}\npub struct Config { pub port: u8 }\n"),
        ("tests/a.rs", user),
        ("tests/b.rs", user),
        ("tests/odd.rs", "#[path = \"other/file.rs\"]\nmod odd;\nfn user() { odd::far(); }\n"),
        ("tests/other/file.rs", "pub fn far() {}\n"),
        ("tests/macros.rs", "fn inner() {}\nfn given() -> u8 { 1 }\nmacro_rules! call { () => { inner() }; }\nfn outer() { call!(); assert_eq!(given(), 1); }\n"),
    ]);
    let callers =
        project.lsp("incomingCalls", "tests/common/mod.rs", json!({ "symbol": "set_up" }));
    assert_has(&callers, &["2 results for"]);
    project.mcp.ok("refactor", rename("tests/common/mod.rs", 1, "set_up", "prepare"));
    project.mcp.ok("refactor", rename("tests/common/mod.rs", 2, "port", "door"));
    let renamed = user.replace("set_up", "prepare").replace("{ port }.port", "{ door: port }.door");
    for file in ["tests/a.rs", "tests/b.rs"] {
        assert_file(&project, file, &renamed);
    }

    project.mcp.ok("refactor", rename("tests/odd.rs", 3, "odd", "even"));
    assert_file(&project, "tests/other/file.rs", "pub fn far() {}\n");

    let uses = project.lsp("references", "tests/macros.rs", json!({ "symbol": "inner" }));
    assert_has(&uses, &["unresolved", "tests/macros.rs:3."]);
    let callees = project.lsp("outgoingCalls", "tests/macros.rs", json!({ "symbol": "outer" }));
    assert_has(&callees, &["[given]"]);
}

#[test]
fn a_line_separator_costs_tsserver_no_code() {
    let source =
        "export const s = \"a\u{2028}b\";\nexport const x   =   1;\nexport const y = 12345;\n";
    let project = TSSERVER.start_with(&[("src/odd.ts", source)]);
    project.mcp.ok("refactor", json!({ "operation": "format", "filePath": "src/odd.ts" }));
    assert_file(&project, "src/odd.ts", &source.replace("   ", " "));
    project.sandbox.write("src/odd.ts", "export const y = 1;\n");
    assert_has(&project.lsp("diagnostics", "src/odd.ts", json!({})), &["no problems"]);
}

#[test]
fn a_rust_symbol_is_not_joined_with_the_one_that_its_definition_leads_on_to() {
    let source = "struct S { size: u8 }\nfn f(s: S) -> u8 {\n    let S { size } = s;\n    size + s.size\n}\n\
        trait T { const MOST: u8; }\nimpl T for S { const MOST: u8 = 1; }\nimpl T for u8 { const MOST: u8 = 2; }\n";
    let project = RUST_ANALYZER.start_with(&[("tests/near.rs", source)]);
    let found = project.lsp("references", "tests/near.rs", json!({ "line": 7, "symbol": "MOST" }));
    assert_lacks(&found, &["impl T for u8"]);
    project.mcp.ok("refactor", rename("tests/near.rs", 3, "size", "n"));
    let renamed = source.replace("{ size } = s;\n    size", "{ size: n } = s;\n    n");
    assert_file(&project, "tests/near.rs", &renamed);
}

#[test]
fn functions_that_are_values_are_among_calls() {
    let source = "const api = { get: () => 1 }, other = { get() {} };\n\
        const wrapped = ((it: () => void) => it)(() => {});\nfunction bare() {}\n\
        export function top(given: () => void) { api.get(); wrapped(); bare.call(null); given(); }\n\
        class K { m() {} held = () => 1 }\nclass J { m = () => 2 }\n\
        export function both(k: K, j: J) { k.m(); k.held(); j.m(); }\n";
    for fixture in [&TSSERVER, &crate::fixtures::TSC] {
        let project = fixture.start_with(&[("src/calls.ts", source)]);
        let ask =
            |operation, symbol| project.lsp(operation, "src/calls.ts", json!({ "symbol": symbol }));
        let callees = ask("outgoingCalls", "top");
        assert_has(&callees, &["1:15 ", "[wrapped]", "[bare]"]);
        assert_lacks(&callees, &["[given]", "1:41 "]);
        assert_has(&ask("outgoingCalls", "both"), &["3 results", "5:11 ", "5:18 ", "6:11 "]);
        assert_has(&ask("incomingCalls", "bare"), &["1 result ", "[in top]"]);
    }
}

#[test]
fn a_method_that_the_language_calls_does_not_pass_for_unused() {
    let python = "class Lock:\n    def __enter__(self): ...\n";
    let rust = "pub struct A;\nimpl std::ops::Neg for A {\n    type Output = A;\n    fn neg(self) -> A { A }\n}\n";
    for (fixture, file, symbol) in [
        (&crate::fixtures::PYRIGHT, ("lock.py", python), "__enter__"),
        (&RUST_ANALYZER, ("src/lib.rs", rust), "neg"),
    ] {
        let callers =
            fixture.start_with(&[file]).lsp("incomingCalls", file.0, json!({ "symbol": symbol }));
        assert_has(&callers, &["incomplete: ", "without naming it"]);
    }
}
