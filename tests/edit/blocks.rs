//! `PUT 8*` and `CUT 8*`.

use crate::project::*;

/// `«` and `»` mark the lines that `operation` replaces with `rows`, with either line ending.
#[track_caller]
fn check_block(name: &str, marked: &str, operation: &str, rows: &str) {
    let (before, rest) = marked.split_once('«').unwrap();
    let (inside, after) = rest.split_once('»').unwrap();
    for ending in ["\n", "\r\n"] {
        let project =
            Project::new(&[(name, &[before, inside, after].concat().replace('\n', ending))]);
        let added: String = rows.lines().map(|row| format!("\n+{row}")).collect();
        project.edit(&format!("[{name}#]\n{operation}{added}"));
        let expected = [before, rows, after].concat().replace('\n', ending);
        assert_eq!(String::from_utf8(project.read(name)).unwrap(), expected);
    }
}

#[test]
fn a_cut_takes_what_leads_into_a_declaration_and_a_put_starts_at_its_line() {
    check_block("a.py", "x = 1\n«# Why.\n@cache\ndef f():\n    return 1\n»y = 2\n", "CUT 4*", "");
    check_block("a.py", "@cache\n«def f():\n    return 1\n»y = 2\n", "PUT 2*:", "def g(): ...\n");
    check_block("a.py", "«@cache\ndef f():\n    return 1\n»y = 2\n", "PUT 1*:", "def g(): ...\n");
    check_block("a.py", "def f():\n    return 1\n«»y = 2\n", "PUT >1*:", "x = 1\n");
    check_block(
        "a.rs",
        "«/// Why.\n#[inline]\nfn f() {\n    g(\"}\");\n} // f\n»fn g() {}\n",
        "CUT 3*",
        "",
    );
    check_block("a.md", "# A\n«## B\n```\n# no\n```\n### C\n»## D\n", "CUT 2*", "");
}

#[test]
fn a_block_ends_where_its_language_says() {
    check_block(
        "a.py",
        "def f():\n«    if a:\n        b\n    else:\n        c\n»    d\n",
        "CUT 2*",
        "",
    );
    check_block("a.py", "if a:\n    b\n«elif c:\n    d\n»else:\n    e\n", "CUT 3*", "");
    check_block("a.ts", "«it('a', () => {\n  /}/.test(`}`);\n});\n»b();\n", "CUT 1*", "");
    check_block(
        "a.rs",
        "fn f() {\n    match a {\n«        1 => {\n        }\n»        _ => {}\n    }\n}\n",
        "CUT 3*",
        "",
    );
    check_block("a.go", "package a\nfunc f() {\n«\tfor {\n\t\tg()\n\t}\n»\th()\n}\n", "CUT 3*", "");
    check_block(
        "a.c",
        "void f(void) {\n«  while (a) {\n    g('}');\n  }\n»  h();\n}\n",
        "CUT 2*",
        "",
    );
    check_block("A.java", "class A {\n«  @Test\n  void f() {\n  }\n»  int b;\n}\n", "CUT 3*", "");
    check_block(
        "A.cs",
        "class A {\n  void F() {\n«    if (a)\n    {\n    }\n»    G();\n  }\n}\n",
        "CUT 3*",
        "",
    );
}

#[test]
fn a_declaration_moves_between_files_through_a_register() {
    let project =
        Project::new(&[("a.py", "# Why.\ndef f():\n    pass\nx = 1\n"), ("b.py", "y = 2\n")]);
    project.edit("[a.py#]\nCUT 2* @f\n[b.py#]\nPUT >$ @f");
    assert_eq!(project.read("b.py"), b"y = 2\n# Why.\ndef f():\n    pass\n");
    assert_eq!(project.read("a.py"), b"x = 1\n");
}

#[test]
fn a_block_whose_end_is_not_certain_is_refused() {
    let stray = "void f(void) {\n  if (a) {\n  }\n  }\n  int b = 1;\n  int c = 2;\n}\n";
    let split = "void f(void) {\n#if A\n  if (a) {\n#endif\n    g();\n#if A\n  }\n#endif\n}\n";
    for (name, text, line, reason) in [
        ("a.py", "def f():\n    g(\ndef h():\n    pass\n", 1, "does not parse"),
        ("a.ts", "function f() {\n  if (a) {\n}\nfunction g() {}\n", 1, "does not parse"),
        ("a.c", stray, 1, "does not parse"),
        ("b.c", split, 3, "conditional branch"),
        ("b.py", "def f():\n    g()\n    h()\n", 2, "inside that of lines 1-3"),
        ("b.ts", "function f() {\n} g();\n", 1, "shares line 2"),
        ("c.ts", "/**\n * Why.\n */\nfunction f() {}\n", 2, "inside that of lines 1-4"),
        ("a.txt", "a {\n}\n", 1, "no parser"),
        ("c.py", "x = 1\n", 9, "1 line"),
    ] {
        Project::new(&[(name, text)]).refused(&format!("[{name}#]\nCUT {line}*"), &[reason]);
    }
}

#[test]
fn a_block_in_a_component_is_never_the_whole_file() {
    let text = "<script>\nlet a = 1\n</script>\n<p>hi</p>\n";
    Project::new(&[("a.svelte", text)])
        .refused("[a.svelte#]\nCUT 1*", &["no declaration or block"]);
    check_block("a.vue", "<script setup>\n«function f() {\n}\n»</script>\n", "CUT 2*", "");
}

#[test]
fn a_cut_leaves_what_holds_for_the_whole_file() {
    check_block("a.ts", "// @ts-nocheck\n«// Why.\nfunction f() {}\n»", "CUT 3*", "");
    check_block("a.ts", "/// <reference path='b.ts' />\n«function f() {}\n»", "CUT 2*", "");
    check_block("a.py", "#!/bin/sh\n# coding: latin-1\n«def f(): ...\n»", "CUT 3*", "");
    check_block("a.py", "# pyright: strict\n«# Why.\ndef f(): ...\n»", "CUT 3*", "");
}

#[test]
fn a_block_that_completes_the_code_before_it_can_be_replaced_but_not_cut() {
    for (name, text, line) in [
        ("a.rs", "fn f() {\n#[cfg(x)]\n// Why.\nlet a = g(\n1);\nc();\n}\n", 4),
        ("a.cpp", "template <class T>\nint f() {\n}\nint x;\n", 2),
        ("a.ts", "if (a)\nfoo(\n1);\nbar();\n", 2),
        ("b.ts", "const a = 1,\nb = {\nx: 1\n};\nfoo();\n", 2),
        ("a.c", "void f(void) {\nif (a) x();\nelse\n{\ny();\n}\nz();\n}\n", 4),
        ("A.java", "class A {\nvoid f() {\nwhile (a)\ng(\n1);\nh();\n}\n}\n", 4),
    ] {
        Project::new(&[(name, text)]).refused(&format!("[{name}#]\nCUT {line}*"), &["run on"]);
    }
    check_block("a.ts", "if (a)\n«foo(\n1);\n»bar();\n", "PUT 2*:", "baz();\n");
}
