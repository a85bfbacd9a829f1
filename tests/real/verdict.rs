//! A verdict names the files that a change breaks, whoever made it and however it reaches them.

use serde_json::json;

use crate::{
    fixtures::{
        CLANGD, Fixture, GOPLS, PYRIGHT, Project, RUST_ANALYZER, TSC, TSSERVER, TY, file_name,
    },
    support::{Ran, Sandbox, assert_has, assert_lacks, assert_whole, operation_on},
};

fn patch(path: &str, old: &str, new: &str) -> String {
    format!("[{path}]\nFIND {}\n+{}\n", json!(old), new.replace('\n', "\n+"))
}

fn commit(sandbox: &Sandbox) {
    sandbox.write(".gitignore", "target\nCargo.lock\n");
    for command in [&["init", "-q"][..], &["add", "-A"], &["commit", "-qm", "Start"]] {
        sandbox.git(command);
    }
}

fn committed(fixture: &'static Fixture, files: &[(&str, &str)]) -> Project {
    let project = fixture.start_with(files);
    commit(&project.sandbox);
    project
}

/// Changes the first file. The edit, the tool and the command must each find one problem, in
/// `broken`.
#[track_caller]
fn check_break(
    fixture: &'static Fixture,
    files: &[(&str, &str)],
    [old, new]: [&str; 2],
    broken: &str,
) {
    let project = committed(fixture, files);
    let edit = json!({ "patch": patch(files[0].0, old, new), "check": "full" });
    let (edited, checked) = (project.mcp.ok("edit", edit), project.mcp.ok("check", json!({})));
    let ran = project.sandbox.run(&["check"]);
    for verdict in [&edited, &checked, &ran.stdout] {
        assert_has(verdict, &["check: 1 new problem", &format!("# {broken}")]);
        assert_lacks(verdict, &["unchecked"]);
    }
    assert_eq!(ran.code, Some(1));
}

#[test]
fn a_change_reaches_the_users_of_a_subclass() {
    let files = [
        ("errors.py", "class Usage(Exception):\n    pass\n"),
        ("kinds.py", "from errors import Usage\nclass Bad(Usage):\n    pass\n"),
        ("app.py", "from kinds import Bad\nraise Bad()\n"),
    ];
    check_break(&PYRIGHT, &files, ["(Exception):", ":"], "app.py");
}

#[test]
fn a_change_reaches_hidden_files() {
    let files = [
        ("src/theme.ts", "export function tint(n: number) {}\n"),
        ("tsconfig.json", r#"{ "include": ["src", ".storybook/*.ts"] }"#),
        (".storybook/preview.ts", "import { tint } from '../src/theme';\ntint(1);\n"),
    ];
    check_break(&TSC, &files, ["number", "string"], ".storybook/preview.ts");
    let files = [
        ("release.py", "def tag(): ...\n"),
        (".github/publish.py", "from release import tag\ntag()\n"),
    ];
    check_break(&PYRIGHT, &files, ["tag()", "tag(name)"], ".github/publish.py");
}

#[test]
fn a_body_in_a_header_that_needs_its_includer_is_not_called_clean() {
    let body = "static inline int left(struct point *at) { return at->x; }\n";
    let point = "struct point { int x; };\n";
    for (header, is_alone) in [(body.to_owned(), false), ([point, body].concat(), true)] {
        let user = [if is_alone { "" } else { point }, "#include \"left.h\"\n"].concat();
        let project = committed(&CLANGD, &[("left.h", &header), ("left.c", &user)]);
        let edit = json!({ "patch": patch("left.h", "at->x", "at->z"), "check": "full" });
        for verdict in [project.mcp.ok("edit", edit), project.mcp.ok("check", json!({}))] {
            assert_eq!(verdict.contains("does not compile on its own"), !is_alone, "{verdict}");
            assert_eq!(verdict.contains("1 new problem"), is_alone, "{verdict}");
        }
    }
}

#[test]
fn a_trailing_comment_hides_no_default_export() {
    let files = [
        ("src/impl.ts", "function run(n: number) {}\nexport default run; // entry point\n"),
        ("src/index.ts", "export { default as go } from './impl';\n"),
        ("src/page.ts", "import { go } from './index';\ngo(1);\n"),
    ];
    check_break(&TSSERVER, &files, ["number", "string"], "src/page.ts");
}

#[test]
fn an_inferred_type_carries_a_change_to_a_file_that_never_names_it() {
    let files = [
        ("src/a.ts", "export function price() { return 1; }\n"),
        ("src/b.ts", "import { price } from './a';\nexport const total = () => price();\n"),
        ("src/c.ts", "import { total } from './b';\nexport const n: number = total();\n"),
    ];
    check_break(&TSC, &files, ["return 1", "return \"1\""], "src/c.ts");
}

#[test]
fn a_stricter_configuration_is_told_from_the_problems_before_it() {
    let files = [
        ("tsconfig.json", r#"{ "compilerOptions": { "types": [], "strict": false } }"#),
        ("src/lax.ts", "export const x: number = null;\n"),
        ("src/old.ts", "export const y: number = '';\n"),
    ];
    check_break(&TSC, &files, ["false", "true"], "src/lax.ts");
}

#[test]
fn the_first_edit_of_a_process_is_checked() {
    let files = [("lib.py", "def f(): return 1\n"), ("user.py", "from lib import f\n")];
    let project = PYRIGHT.start_with(&files);
    let first = project.mcp.ok("edit", json!({ "patch": patch("lib.py", "def f", "def g") }));
    let second = json!({ "patch": patch("lib.py", "return 1", "return 2"), "check": "full" });
    let both = first + &project.mcp.ok("edit", second);
    assert_eq!(both.matches("# user.py").count(), 1, "{both}");
    assert_lacks(&both, &["there before"]);
}

crate::for_each_server!(all[a_deleted_file_breaks_its_user, an_old_problem_is_not_called_new]);

fn a_deleted_file_breaks_its_user(fixture: &'static Fixture) {
    let project = committed(fixture, &[]);
    let (deleted, broken) = match fixture.family {
        "rust" => (fixture.library.path, "lib.rs"),
        _ => (fixture.library.path, file_name(fixture.caller.path)),
    };
    std::fs::remove_file(project.sandbox.dir.join(deleted)).unwrap();
    let ran = project.sandbox.run(&["check"]);
    assert_has(&ran.stdout, &["new problem", broken]);
    assert_eq!(ran.code, Some(1), "{}", ran.stdout);
}

fn an_old_problem_is_not_called_new(fixture: &'static Fixture) {
    let caller = &fixture.caller;
    let project = committed(fixture, &[(caller.path, caller.broken)]);
    project.sandbox.write(caller.path, format!("\n\n{}", caller.broken));
    let verdict = project.sandbox.run(&["check"]).stdout;
    assert_has(&verdict, &["; 1 there before"]);
    assert_lacks(&verdict, &[" error ", "unchecked"]);
}

#[test]
fn a_build_tells_old_warnings_from_new_ones_and_leaves_the_real_build_alone() {
    let library = "pub fn total(count: u32) -> u32 {\n    let spare = 1;\n    count\n}\n";
    let project = committed(&RUST_ANALYZER, &[("src/cart.rs", library)]);
    project
        .sandbox
        .write("src/cart.rs", library.replace("    count", "    let more = 2;\n    count"));
    let verdict = project.mcp.ok("check", json!({}));
    assert_has(&verdict, &["1 new problem; 1 there before", "`more`"]);
    assert_whole(&verdict);
    assert_has(&project.sandbox.run(&["lsp", "diagnostics", "src/cart.rs"]).stdout, &["`more`"]);
}

#[test]
fn warnings_that_a_compile_error_hides_are_neither_fixed_nor_new() {
    let noisy = "package shop\n\nimport \"fmt\"\n\nfunc Noisy() { fmt.Printf(\"%d\", \"a\") }\n\nvar N int = 1\n";
    let project = GOPLS.start_with(&[("noisy.go", noisy)]);
    let edit = |old, new| {
        project.mcp.ok("edit", json!({ "patch": patch("noisy.go", old, new), "check": "full" }))
    };
    assert_has(&edit("= 1", "= 2"), &["no new problems; 1 there before"]);
    let broken = edit("= 2", "= \"2\"");
    assert_has(&broken, &["1 new problem"]);
    assert_lacks(&broken, &["fixed"]);
    assert_has(&edit("= \"2\"", "= 3"), &["no new problems; 1 fixed", "1 there before"]);
}

#[test]
fn python_for_another_platform_is_named() {
    let user = "import sys\nfrom lib import f\nif sys.platform == \"sunos5\":\n    f(1)\nelse:\n    print(f)\n";
    let project =
        PYRIGHT.start_with(&[("lib.py", "def f(n: int) -> None: ...\n"), ("user.py", user)]);
    let edit = json!({ "patch": patch("lib.py", "int", "str"), "check": "full" });
    assert_has(&project.mcp.ok("edit", edit), &["nothing new so far", "is turned off (user.py:4)"]);
}

#[test]
fn a_new_go_file_is_absent_from_the_baseline() {
    let old = "package shop\n\nvar Old int = \"\"\n\nvar Later = later\n";
    let project = committed(&GOPLS, &[("old.go", old)]);
    project.sandbox.write("new.go", "// Package shop sells.\npackage shop\n\nvar later = 1\n");
    let ran = project.sandbox.run(&["check"]);
    assert_has(&ran.ok(), &["no new problems; 1 fixed in old.go; 1 there before"]);
}

#[test]
fn a_verdict_follows_the_generated_code_that_a_changed_file_imports() {
    let project =
        committed(&PYRIGHT, &[("main.py", "from target import api\n"), ("target/api.py", "")]);
    project.sandbox.write("main.py", "from target import api\napi.fetch()\n");
    for (generated, verdict) in
        [("", "1 new problem"), ("def fetch(): ...\n", "no new problems"), ("\n", "1 new problem")]
    {
        project.sandbox.write("target/api.py", generated);
        assert_has(&project.mcp.ok("check", json!({})), &[verdict]);
    }
}

#[test]
fn c_behind_a_condition_is_named_only_if_it_is_off() {
    let user = "#include \"cart.h\"\n#ifdef ELSEWHERE\nint more() { return total(1); }\n#endif\n";
    let edit = json!({ "patch": patch("cart.h", "int count", "long count"), "check": "full" });
    let off = CLANGD.start_with(&[("checkout.cpp", user)]).mcp.ok("edit", edit.clone());
    assert_has(&off, &["nothing new so far", "is turned off (checkout.cpp:3)"]);
    let on = CLANGD.start_with(&[("checkout.cpp", &user.replace("ifdef", "ifndef"))]);
    assert_has(&on.mcp.ok("edit", edit), &["no new problems"]);
}

crate::for_each_server!(
    [editable_pyright: PYRIGHT, editable_pyrefly: PYREFLY, editable_ty: TY]
    [an_editable_install_leads_the_baseline_to_its_own_sources]
);

fn an_editable_install_leads_the_baseline_to_its_own_sources(fixture: &'static Fixture) {
    let files = [
        ("libs/core/store/__init__.py", ""),
        ("libs/core/store/stock.py", "COUNT = 1\n"),
        ("app.py", "from store.stock import COUNT\nprint(COUNT)\n"),
    ];
    let Project { mcp, sandbox, .. } = committed(fixture, &files);
    Ran::of(sandbox.program("python3").args(["-m", "venv", "--without-pip", ".venv"])).ok();
    let question = ["-c", "import site; print(site.getsitepackages()[0])"];
    let packages =
        Ran::of(sandbox.program(sandbox.dir.join(".venv/bin/python")).args(question)).ok();
    let sources = sandbox.dir.join("libs/core");
    sandbox.write(format!("{}/store.pth", packages.trim()), sources.to_str().unwrap());
    sandbox.write(".git/info/exclude", ".venv\n");
    std::fs::remove_file(sources.join("store/stock.py")).unwrap();
    assert_has(&mcp.ok("check", json!({})), &["check: 1 new problem", "# app.py"]);
}

#[test]
fn a_full_path_in_the_configuration_leads_the_baseline_to_its_own_sources() {
    let typescript = TSSERVER.start_with(&[
        ("lib/stock.ts", "export const count = 1;\n"),
        ("src/app.ts", "export { count } from 'lib/stock';\n"),
    ]);
    let paths = json!({ "lib/*": [typescript.sandbox.dir.join("lib/*")] });
    let config = json!({ "compilerOptions": { "module": "preserve", "paths": paths } });
    typescript.sandbox.write("tsconfig.json", config.to_string());

    let c =
        CLANGD.start_with(&[("lib/stock.h", "int count;\n"), ("app.c", "#include <stock.h>\n")]);
    let (root, headers) = (&c.sandbox.dir, c.sandbox.dir.join("lib"));
    let command =
        json!({ "directory": root, "file": "app.c", "arguments": ["cc", "-I", headers, "app.c"] });
    c.sandbox.write("build/compile_commands.json", json!([command]).to_string());
    c.sandbox.write("build/.gitignore", "*\n");
    std::fs::remove_file(root.join("compile_commands.json")).unwrap();

    for (project, deleted, broken) in
        [(typescript, "lib/stock.ts", "# src/app.ts"), (c, "lib/stock.h", "# app.c")]
    {
        commit(&project.sandbox);
        std::fs::remove_file(project.sandbox.dir.join(deleted)).unwrap();
        assert_has(&project.mcp.ok("check", json!({})), &["check: 1 new problem", broken]);
    }
}

#[test]
fn a_verdict_names_missing_dependencies_in_place_of_their_errors() {
    let manifest = "[project]\nname = \"shop\"\ndependencies = [\"absent\"]\n";
    let project = PYRIGHT.start_with(&[("pyproject.toml", manifest)]);
    let content = "import absent\nimport absent.more\nprint(unknown)\n";
    let verdict =
        project.mcp.ok("write", json!({ "path": "new.py", "content": content, "check": "full" }));
    assert_has(
        &verdict,
        &["1 new problem", "\"unknown\"", "pip install -e .", "Left out: 2 problems"],
    );
}

#[test]
fn an_old_problem_moves_with_its_code() {
    let flawed = "def size() -> int:\n    return ''\n";
    let (source, other) = (format!("A = 1\n{flawed}"), "B = 2\n");
    let project = committed(&TY, &[("a.py", &source), ("b.py", other)]);
    let moved = json!({ "symbol": "size", "newName": "c.py", "check": "full" });
    let edited = project.mcp.ok("refactor", operation_on("moveSymbol", "a.py", moved));
    for verdict in [edited, project.sandbox.run(&["check"]).ok()] {
        assert_has(&verdict, &["check: no new problems; 1 there before"]);
    }
    project.sandbox.write("b.py", format!("{other}{flawed}"));
    assert_has(&project.mcp.ok("check", json!({})), &["check: 1 new problem; 1 there before"]);
}

#[test]
fn a_cycle_of_packages_is_found_wherever_it_is_reported() {
    let files = [
        ("b/b.go", "package b\n\nfunc B() {}\n"),
        ("a/a.go", "package a\n\nimport _ \"shop/b\"\n"),
        ("go.mod", "module shop\n\ngo 1.22\n"),
    ];
    let project = committed(&GOPLS, &files);
    project.sandbox.write("b/b.go", files[0].1.replace("func", "import _ \"shop/a\"\n\nfunc"));
    let ran = project.sandbox.run(&["check"]);
    assert_has(&ran.stdout, &["import cycle"]);
    assert_eq!(ran.code, Some(1));
}

#[test]
fn a_restored_files_old_problem_is_not_the_clients() {
    let project = committed(&TY, &[("a.py", "size: int = ''\n"), ("b.py", "B = 2\n")]);
    let edit = |patch: String| project.mcp.ok("edit", json!({ "patch": patch, "check": "full" }));
    let read = project.mcp.ok("read", json!({ "path": "a.py" }));
    let deleted = edit(format!("{}\nREM\n", read.split_inclusive(']').next().unwrap()));
    let id = deleted.lines().find_map(|line| line.strip_prefix("undo: ")).unwrap();
    project.mcp.ok("edit", json!({ "undo": id, "check": "full" }));
    let verdict = edit(patch("b.py", "2", "3"));
    assert_has(&verdict, &["check: no new problems"]);
    assert_lacks(&verdict, &["of yours"]);
}

#[test]
fn an_edit_lists_a_problem_whose_like_was_shown_and_has_gone_since() {
    let library = "def total(n: int) -> int:\n    return n\n";
    let project = committed(&TY, &[("a.py", library), ("b.py", "from a import total\ntotal(1)\n")]);
    project.sandbox.write("a.py", library.replace("n: int", "n: int, m: int"));
    assert_has(&project.mcp.ok("check", json!({})), &["1 new problem"]);
    project.sandbox.write("a.py", library);
    let edit = json!({ "patch": patch("a.py", "n: int", "n: int, k: int"), "check": "full" });
    assert_has(&project.mcp.ok("edit", edit), &["1 new problem", "# b.py", "`k`"]);
}

/// Like [`check_break`], where each verdict must name the change as unchecked for `reason`.
#[track_caller]
fn check_named(
    fixture: &'static Fixture,
    files: &[(&str, &str)],
    [old, new]: [&str; 2],
    reason: &str,
) {
    let project = committed(fixture, files);
    let edit = json!({ "patch": patch(files[0].0, old, new), "check": "full" });
    let edited = project.mcp.ok("edit", edit);
    let ran = project.sandbox.run(&["check"]);
    for verdict in [&edited, &ran.stdout] {
        assert_has(verdict, &[reason, files[0].0]);
        assert_lacks(verdict, &["no new problems"]);
    }
    assert_ne!(ran.code, Some(0));
    let undone =
        project.mcp.ok("edit", json!({ "patch": patch(files[0].0, new, old), "check": "off" }));
    assert!(project.mcp.ok("check", json!({})).contains("no "), "{undone}");
}

#[test]
fn a_template_of_the_standard_library_is_checked_with_the_changed_type() {
    let files = [
        ("w.h", "#pragma once\nstruct W { int x; };\n"),
        (
            "m.cpp",
            "#include <map>\n#include \"w.h\"\nint f(std::map<int, W> m) { return m[1].x; }\n",
        ),
    ];
    check_break(&CLANGD, &files, ["int x;", "int x; W(int);"], "m.cpp\n    3:");
}

#[test]
fn a_new_name_in_a_header_reaches_an_includer_that_never_spells_it() {
    let files = [
        ("a.h", "#pragma once\nint a(void);\n"),
        ("b.h", "#pragma once\nenum level { ERROR };\n"),
        ("m.c", "#include \"a.h\"\n#include \"b.h\"\nenum level f(void) { return a(); }\n"),
    ];
    check_break(&CLANGD, &files, ["int a(void);", "int a(void);\nenum { ERROR };"], "m.c");
}

#[test]
fn a_change_to_imported_data_reaches_its_importers() {
    let files = [
        ("src/en.json", r#"{ "title": "" }"#),
        ("tsconfig.json", r#"{ "compilerOptions": { "types": [], "module": "preserve" } }"#),
        ("src/page.ts", "import words from './en.json';\nexport const title = words.title;\n"),
        ("src/other.json", "{}"),
    ];
    for server in [&TSC, &TSSERVER] {
        check_break(server, &files, ["title", "heading"], "src/page.ts");
    }
    let project = committed(&TSC, &files);
    let edit = json!({ "patch": patch("src/other.json", "{}", "[]"), "check": "full" });
    assert_lacks(&project.mcp.ok("edit", edit), &["check:"]);
}

#[test]
fn a_submodule_goes_with_the_import_that_loaded_it() {
    let files = [
        ("pkg/__init__.py", "from .core import run\n"),
        ("pkg/core.py", "def run(): ...\ndef other(): ...\n"),
        ("pkg/cli.py", "def run(): ...\n"),
        ("user.py", "import pkg\npkg.core.other()\n"),
    ];
    check_break(&PYRIGHT, &files, [".core", ".cli"], "user.py");
}

#[test]
fn a_cycle_through_a_test_is_found() {
    let files = [
        ("util/util.go", "package util\n\nfunc Setup() {}\n"),
        ("a/a.go", "package a\n\nfunc F() {}\n"),
        ("a/a_test.go", "package a\n\nimport \"shop/util\"\n\nvar _ = util.Setup\n"),
    ];
    let cyclic = "import \"shop/a\"\n\nfunc Setup() { a.F() }";
    check_break(&GOPLS, &files, ["func Setup() {}", cyclic], "a/a_test.go");
}

#[test]
#[cfg(unix)]
fn a_source_behind_a_link_breaks_its_users() {
    for (fixture, extension, source, user, [old, new]) in [
        (&PYRIGHT, "py", "def f(x: int): ...\n", "from u import f\nf(1)\n", ["int", "str"]),
        (
            &TSSERVER,
            "ts",
            "export function f(x: number) {}\n",
            "import { f } from './u';\nf(1);\n",
            ["number", "string"],
        ),
    ] {
        let sandbox = fixture.sandbox();
        let [real, link, importer] =
            ["shared/u", "src/u", "src/k"].map(|it| format!("{it}.{extension}"));
        sandbox.write(&real, source);
        sandbox.write(&importer, user);
        std::os::unix::fs::symlink(format!("../{real}"), sandbox.dir.join(link)).unwrap();
        commit(&sandbox);
        sandbox.write(&real, source.replace(old, new));
        assert_has(&sandbox.run(&["check"]).stdout, &["1 new problem", &importer]);
    }
}

#[test]
fn an_error_in_a_changed_configuration_is_named() {
    let files =
        [("tsconfig.json", r#"{ "compilerOptions": { "types": [], "module": "preserve" } }"#)];
    for server in [&TSC, &TSSERVER] {
        for change in [["preserve", "prserve"], ["[]", "[\"absent\"]"], [", \"module", " \"module"]]
        {
            check_named(server, &files, change, "the configuration has an error");
        }
    }
}

#[test]
fn a_break_that_the_servers_build_hides_is_named() {
    let files = [
        ("a.go", "package shop\n\nfunc A() {}\n"),
        ("b.go", "//go:build slow\n\npackage shop\n\nfunc helper() {}\n"),
    ];
    check_named(&GOPLS, &files, ["A() {}", "A() { helper() }"], "without its build tag");
    let files = [
        ("b.go", "package shop\n\nfunc helper() {}\n"),
        ("a.go", "package shop\n\nvar _ = helper\n"),
    ];
    check_named(&GOPLS, &files, ["package", "//go:build slow\n\npackage"], "without its build tag");
    let files = [("cmd/main.go", "package main\n\nfunc main() {}\n")];
    check_named(&GOPLS, &files, ["func main", "func Main"], "no `main` any more");
    let files = [("CMakeLists.txt", "add_library(shop checkout.cpp)\n")];
    check_named(&CLANGD, &files, ["checkout", "other"], "reads a build script");
    let broken =
        String::from_iter((0..22).map(|at| format!("int f{at}(void) {{ return no{at}; }}\n")));
    let source = broken + "int g(void) { return -1; }\n";
    check_named(&CLANGD, &[("m.c", &source)], ["-1", "absent"], "limit of errors");
}

#[test]
fn the_unit_of_a_module_is_checked_as_it_is() {
    let files = [
        ("unit/m.cpp", "export module m;\nexport int f() { return 1; }\n"),
        ("unit/compile_flags.txt", "-std=c++20\n"),
    ];
    let project = committed(&CLANGD, &files);
    let edit = json!({ "patch": patch(files[0].0, "1", "absent"), "check": "full" });
    let verdict = project.mcp.ok("edit", edit);
    assert_has(&verdict, &["1 new problem", "\n    2:25 error"]);
    assert_lacks(&verdict, &["there before"]);
}

#[test]
fn a_place_stays_named_when_its_file_changes_again() {
    let user = "import sys\nfrom lib import f\nif sys.platform == \"sunos5\":\n    f(1)\n";
    let project = committed(&PYRIGHT, &[("lib.py", "def f(n: int): ...\n"), ("user.py", user)]);
    let verdict_after = |path: &str, text: &str| {
        project.sandbox.write(path, text);
        project.mcp.ok("check", json!({}))
    };
    let named = ["is turned off (user.py:4)"];
    assert_has(&verdict_after("lib.py", "def f(n: str): ...\n"), &named);
    assert_has(&verdict_after("user.py", &format!("{user}# More.\n")), &named);
    assert_has(&verdict_after("user.py", "import sys\n"), &["no new problems"]);
}

#[test]
fn a_file_that_joins_a_build_brings_its_problems() {
    let config =
        r#"{ "compilerOptions": { "types": [], "module": "preserve" }, "include": ["src"] }"#;
    let mut files = [
        ("src/page.ts", "export const page = 1;\n"),
        ("tsconfig.json", config),
        ("tools/run.ts", "export { size } from './size';\n"),
        ("tools/size.ts", "export const size: number = '';\n"),
    ];
    for server in [&TSC, &TSSERVER] {
        let import = "export { size } from '../tools/run';\nexport";
        check_break(server, &files, ["export", import], "tools/size.ts");
        files.swap(0, 1);
        check_break(server, &files, ["\"src\"", "\"src\", \"tools\""], "tools/size.ts");
        files.swap(0, 1);
        let edit = json!({ "patch": patch("tools/size.ts", "const", "let"), "check": "full" });
        let project = committed(server, &files);
        assert_has(&project.mcp.ok("edit", edit), &["no new problems; 1 there before"]);
    }
}

#[test]
fn a_stricter_build_that_also_compiles_a_file_is_named() {
    let node = r#"{ "extends": "./base", "compilerOptions": { "lib": ["es2022"] }, "include": ["server"] }"#;
    let strict = r#"{ "extends": "../base.json", "compilerOptions": { "noUnusedLocals": true } }"#;
    let solution = r#"{ "files": [], "references": [{ "path": "./tsconfig.app.json" }, { "path": "./tsconfig.node.json" }] }"#;
    let source = "export function f(): number {\n  return 1;\n}\n";
    let mut files = [
        ("app/shared.ts", source),
        ("app/checked.ts", source),
        ("app/own.ts", source),
        ("server/main.ts", "export { f } from '../app/shared';\n"),
        ("strict/main.ts", "export { f } from '../app/checked';\n"),
        ("base.json", r#"{ "compilerOptions": { "types": [], "module": "preserve" } }"#),
        ("tsconfig.json", solution),
        ("tsconfig.app.json", r#"{ "extends": "./base", "include": ["app/**/*"] }"#),
        ("tsconfig.node.json", node),
        ("strict/tsconfig.json", strict),
        ("package.json", "{}"),
    ];
    let global = ["return 1", "return window.length"];
    check_named(&TSC, &files, global, "tsconfig.node.json also compiles it");
    let project = committed(&TSC, &files);
    for (file, [old, new]) in [
        ("app/shared.ts", ["return 1", "return Math.PI"]),
        ("app/checked.ts", ["  return", "  // One.\n  return"]),
        ("app/own.ts", global),
    ] {
        let edit = json!({ "patch": patch(file, old, new), "check": "full" });
        assert_has(&project.mcp.ok("edit", edit), &["no new problems"]);
    }
    files.swap(0, 1);
    let spare = ["return", "const spare = 2; return"];
    check_named(&TSSERVER, &files, spare, "strict/tsconfig.json also compiles it");
}

#[test]
fn a_deleted_file_that_code_embeds_is_named() {
    let go = "package shop\n\nimport \"embed\"\n\n//go:embed \"data/a b.txt\" all:data/*.sql\nvar Data embed.FS\n";
    let rust = "pub const A: &str = include_str!(\"../data/a b.txt\");\n\
        pub const B: &[u8] = include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/data/2.sql\"));\n";
    for (fixture, source) in [(&GOPLS, ("data.go", go)), (&RUST_ANALYZER, ("src/lib.rs", rust))] {
        let data = ["data/a b.txt", "data/1.sql", "data/2.sql"].map(|file| (file, "\n"));
        let project = committed(fixture, &[&data[..], &[source]].concat());
        let delete = |file: &str| {
            let read = project.mcp.ok("read", json!({ "path": file }));
            let patch = format!("{}\nREM\n", read.split_inclusive(']').next().unwrap());
            project.mcp.ok("edit", json!({ "patch": patch }))
        };
        let (check, gone) =
            (|| project.mcp.ok("check", json!({})), format!("is gone ({}:", source.0));
        assert_lacks(&(delete("data/1.sql") + &check()), &["unchecked"]);
        for file in ["data/a b.txt", "data/2.sql"] {
            for verdict in [delete(file), check(), project.sandbox.run(&["check"]).stdout] {
                assert_has(&verdict, &[&gone]);
            }
            project.sandbox.write(file, "\n");
            assert_has(&check(), &["no new problems"]);
        }
    }
}

#[test]
fn a_makefile_counts_only_beside_c() {
    let files = [("Makefile", "all: checkout.o\n")];
    check_named(&CLANGD, &files, ["checkout", "other"], "reads a build script");
    let project = committed(&TY, &files);
    let edit = json!({ "patch": patch("Makefile", "checkout", "other"), "check": "full" });
    assert_lacks(
        &(project.mcp.ok("edit", edit) + &project.mcp.ok("check", json!({}))),
        &["unchecked"],
    );
}

#[test]
fn a_modules_requirements_reach_a_module_that_replaces_it() {
    let tool = "module tool\n\ngo 1.22\n\nrequire shop v0.0.0\n\nreplace shop => ../shop\n";
    let files = [
        ("shop/go.mod", "module shop\n\ngo 1.22\n"),
        ("shop/shop.go", "package shop\n\nfunc Pay() {}\n"),
        ("tool/go.mod", tool),
        ("tool/tool.go", "package tool\n\nimport \"shop\"\n\nvar _ = shop.Pay\n"),
    ];
    let project = committed(&GOPLS, &files);
    let edit = json!({ "patch": patch("shop/go.mod", "1.22", "1.24"), "check": "full" });
    for verdict in [project.mcp.ok("edit", edit), project.sandbox.run(&["check"]).stdout] {
        assert_has(&verdict, &["tool/tool.go"]);
    }
}

/// Commits `files`, and writes or deletes one more. Gives the verdicts of the tool and the command.
fn after_change(
    fixture: &'static Fixture,
    files: &[(&str, &str)],
    (path, text): (&str, Option<&str>),
) -> [String; 2] {
    let project = committed(fixture, files);
    project.mcp.ok("check", json!({}));
    match text {
        Some(text) => project.sandbox.write(path, text),
        None => std::fs::remove_file(project.sandbox.dir.join(path)).unwrap(),
    }
    [project.mcp.ok("check", json!({})), project.sandbox.run(&["check"]).stdout]
}

#[test]
fn a_file_that_others_depend_on_without_an_import_reaches_them() {
    let files = [
        ("src/legacy.d.ts", "declare module 'legacy' { export const n: number }\n"),
        ("src/page.ts", "export { n } from 'legacy';\n"),
    ];
    check_break(&TSC, &files, ["declare", "import './page';\ndeclare"], "src/page.ts");
    let options = r#"{ "compilerOptions": { "types": [], "module": "preserve", "jsx": "react-jsx",
        "jsxImportSource": "ui", "paths": { "ui/*": ["./src/*"] } } }"#;
    let files = [
        (
            "src/jsx-runtime.ts",
            "export namespace JSX { export interface IntrinsicElements { box: { w: number } } }\n",
        ),
        ("tsconfig.json", options),
        ("src/page.tsx", "export const page = <box w={1} />;\n"),
    ];
    check_break(&TSC, &files, ["number", "string"], "src/page.tsx");
}

#[test]
fn a_new_file_that_hides_another_is_absent_from_the_baseline() {
    let script =
        [("src/env.d.ts", "declare const MODE: 1;\n"), ("src/page.ts", "export const a = MODE;\n")];
    let native = [("a.c", "#include \"stddef.h\"\nsize_t length;\n")];
    for (fixture, files, created, broken) in [
        (&TSC, &script[..], ("src/env.ts", Some("export {};\n")), "# src/page.ts"),
        (&CLANGD, &native, ("stddef.h", Some("extern int other;\n")), "# a.c"),
    ] {
        for verdict in after_change(fixture, files, created) {
            assert_has(&verdict, &["new problem", broken]);
            assert_lacks(&verdict, &["there before"]);
        }
    }
}

#[test]
fn a_file_that_its_configuration_cannot_have_or_do_without_is_named() {
    let options = r#"{ "compilerOptions": { "types": [], "rootDir": "src" },
        "files": ["src/setup.ts"], "include": ["**/*"] }"#;
    let files = [("tsconfig.json", options), ("src/setup.ts", "export {};\n")];
    for (change, expected) in [
        (("vite.config.ts", Some("export {};\n")), "holds it outside its `rootDir`"),
        (("src/setup.ts", None), "still lists it in `files`"),
        (("src/more.ts", Some("export {};\n")), "check: no new problems"),
    ] {
        after_change(&TSC, &files, change).iter().for_each(|it| assert_has(it, &[expected]));
    }
}

#[test]
fn data_behind_an_alias_reaches_its_importers_and_must_parse() {
    let options = r#"{ "compilerOptions": { "types": [], "module": "preserve",
        "resolveJsonModule": true, "paths": { "@port": ["./src/data.json"] } } }"#;
    let files = [
        ("src/data.json", "{ \"port\": 1, \"host\": 2 }\n"),
        ("tsconfig.json", options),
        ("src/page.ts", "import data from '@port';\nexport const port: number = data.port;\n"),
    ];
    check_break(&TSC, &files, ["1", "\"1\""], "src/page.ts");
    check_break(&TSC, &files, [",", " "], "src/data.json");
}

#[test]
fn a_second_package_in_a_folder_is_named_until_the_files_agree() {
    let project = committed(&GOPLS, &[("store/store.go", "package store\n")]);
    project.sandbox.write("store/cache.go", "package storage\n");
    let check = || project.mcp.ok("check", json!({}));
    assert_has(&check(), &["not that of the other files", "store/cache.go"]);
    project.sandbox.write("store/store.go", "package storage\n");
    assert_has(&check(), &["check: no new problems"]);
}

#[test]
fn a_body_in_a_header_is_checked_with_the_templates_that_it_uses() {
    let files = [
        (
            "use.h",
            "#include \"twice.h\"\nclass Tag {};\ninline int use() { twice(1); return 0; }\n",
        ),
        ("twice.h", "template <class T> void twice(T it) { it += it; }\n"),
        ("use.cpp", "#include \"use.h\"\nint a = use();\n"),
    ];
    let project = committed(&CLANGD, &files);
    let edit = |file, old, new| {
        project.mcp.ok("edit", json!({ "patch": patch(file, old, new), "check": "full" }))
    };
    assert_has(&edit("use.h", "twice(1)", "twice(Tag())"), &["1 new problem", "# use.cpp"]);
    project.sandbox.write("apart.cpp", "#include \"use.h\"\nint b = use();\n");
    assert_has(&project.mcp.ok("check", json!({})), &["# use.cpp", "apart.cpp"]);
    edit("use.h", "twice(Tag())", "twice(2)");
    assert_has(&project.mcp.ok("check", json!({})), &["no new problems"]);
}

#[test]
fn a_change_reaches_a_crate_of_another_workspace_that_imports_nothing() {
    let manifest = "[package]\nname = 'user'\nedition = '2021'\n[workspace]\n\
        [dependencies]\nbase = { path = '../base' }\n";
    let files = [
        ("base/src/lib.rs", "pub fn size() -> i32 {\n    1\n}\n"),
        ("base/Cargo.toml", "[package]\nname = 'base'\nedition = '2021'\n[workspace]\n"),
        ("user/Cargo.toml", manifest),
        ("user/src/lib.rs", "pub fn size() -> i32 {\n    base::size()\n}\n"),
    ];
    check_break(&RUST_ANALYZER, &files, ["i32", "u8"], "user/src/lib.rs");
}

#[test]
fn what_a_build_script_or_cargo_reads_counts_as_configuration() {
    let script = "fn main() {\n    println!(\"cargo:rerun-if-changed=spec\");\n    \
        let name = std::fs::read_to_string(\"spec/name.txt\").unwrap();\n    \
        println!(\"cargo:rustc-env={name}=1\");\n}\n";
    let user = ("src/lib.rs", "pub const SET: &str = env!(\"SIZE\");\n");
    for files in [
        &[("spec/name.txt", "SIZE"), ("build.rs", script), user][..],
        &[(".cargo/config.toml", "[env]\nSIZE = '1'\n"), user],
    ] {
        check_break(&RUST_ANALYZER, files, ["SIZE", "OTHER"], "src/lib.rs");
    }
}

#[test]
fn a_project_that_is_gone_and_still_referred_to_is_named() {
    let files = [
        ("tsconfig.json", r#"{ "files": [], "references": [{ "path": "app" }] }"#),
        ("app/tsconfig.json", r#"{ "compilerOptions": { "composite": true, "types": [] } }"#),
    ];
    let project = committed(&TSC, &files);
    std::fs::remove_dir_all(project.sandbox.dir.join("app")).unwrap();
    assert_has(&project.sandbox.run(&["check"]).stdout, &["tsconfig.json still refers to it"]);
}
