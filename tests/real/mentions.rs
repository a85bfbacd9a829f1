//! Every mention of a name ends in a class, and a rename changes all uses or nothing.
//!
//! In a fixture, `use` marks what references list and a rename changes, `alias` what they only
//! list, and `open` what nothing settles. The cursor is where the question is asked.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::{
    fixtures::{CLANGD, Fixture, GOPLS, PYRIGHT, RUST_ANALYZER},
    support::{
        Mcp, Sandbox, assert_has, assert_whole,
        fixture::{Files, Mark},
        operation_on,
    },
};

const NEW_NAME: &str = "Anew";

struct Case {
    files: Files,
    mcp: Mcp,
    sandbox: Sandbox,
}

impl Case {
    fn new(server: &Fixture, fixture: &str) -> Self {
        let (files, sandbox) = (Files::parse(fixture), server.sandbox());
        files.files.iter().for_each(|(path, text)| sandbox.write(path, text));
        Self { mcp: Mcp::start(sandbox.command(&["mcp", "--structured"])), files, sandbox }
    }

    fn request(&self, operation: &str, mut more: Value) -> Value {
        let Mark { path, line, column, .. } = self.files.cursor.as_ref().unwrap();
        (more["operation"], more["filePath"]) = (operation.into(), path.as_str().into());
        (more["line"], more["character"]) = ((*line).into(), (*column).into());
        more
    }

    fn marks(&self, labels: &[&str]) -> Vec<&Mark> {
        self.files.marks.iter().filter(|mark| labels.contains(&&*mark.label)).collect()
    }

    /// The text of the answer, whose places must be those that have one of `labels`.
    #[track_caller]
    fn check_places(&self, operation: &str, labels: &[&str]) -> (String, Value) {
        let answer = self.mcp.call("lsp", self.request(operation, json!({})));
        assert!(!answer.is_error, "{}", answer.text);
        let data = answer.structured.unwrap()["answers"][0].take();
        let place = |it: &Value| {
            format!("{}:{}:{}", it["path"].as_str().unwrap(), it["line"], it["column"])
        };
        let found = data["places"]["items"].as_array().unwrap().iter().map(place);
        let marked = self.marks(labels).into_iter();
        let marked = marked.map(|mark| format!("{}:{}:{}", mark.path, mark.line, mark.column));
        assert_eq!(BTreeSet::from_iter(found), marked.collect(), "{}", answer.text);
        (answer.text, data)
    }

    #[track_caller]
    fn check_renamed(&self, labels: &[&str], result: &str) {
        for (path, text) in &self.files.files {
            let mut expected = text.clone();
            for mark in self.marks(labels).into_iter().rev().filter(|mark| mark.path == *path) {
                expected.replace_range(mark.span.clone(), NEW_NAME);
            }
            assert_eq!(String::from_utf8(self.sandbox.read(path)).unwrap(), expected, "{result}");
        }
    }

    #[track_caller]
    fn check_rename(&self) {
        let mut request = self.request("rename", json!({ "newName": NEW_NAME, "check": "off" }));
        let open = self.marks(&["open"]);
        if !open.is_empty() {
            let refusal = self.mcp.error("refactor", request.clone());
            for Mark { path, line, .. } in open {
                assert_has(&refusal, &["`unresolved`", &format!("\n  {path}:{line}:")]);
            }
            self.check_renamed(&[], &refusal);
            request["unresolved"] = "leave".into();
            self.check_renamed(&["use"], &self.mcp.ok("refactor", request.clone()));
            self.sandbox.run(&["undo"]).ok();
            request["unresolved"] = "rename".into();
        }
        self.check_renamed(&["use", "open"], &self.mcp.ok("refactor", request));
    }
}

/// Gives the text of the references.
#[track_caller]
fn check(server: &Fixture, fixture: &str) -> String {
    let case = Case::new(server, fixture);
    let (text, data) = case.check_places("references", &["use", "alias"]);
    let open = case.marks(&["open"]);
    if open.is_empty() {
        assert_whole(&text);
    }
    let possible = data["mentions"]["possible"]["items"].as_array().unwrap();
    for mark in open {
        let is_listed =
            possible.iter().any(|it| it["path"] == mark.path && it["line"] == mark.line);
        assert!(is_listed || text.contains("unresolved: ") && text.contains(&mark.path), "{text}");
    }
    let counts = &data["mentions"];
    let cursor = case.files.cursor.as_ref().unwrap();
    let name = case
        .marks(&["use"])
        .into_iter()
        .find(|it| it.path == cursor.path && it.span.start == cursor.span.start);
    let name = &case.files.text(&cursor.path)[name.unwrap().span.clone()];
    let place = if counts["local"] == true { &cursor.path } else { "." };
    let mut grep = case.sandbox.program("rg");
    let found = crate::support::Ran::of(grep.args(["-ow", name, place])).ok().lines().count();
    let classes =
        ["uses", "other", "unresolved", "text"].map(|class| counts[class].as_u64().unwrap());
    assert_eq!(classes.iter().sum::<u64>(), found as u64, "{counts}");
    case.check_rename();
    text
}

#[track_caller]
fn check_refused(server: &Fixture, fixture: &str, new_name: &str, reason: &str) {
    let case = Case::new(server, fixture);
    let refusal =
        case.mcp.error("refactor", case.request("rename", json!({ "newName": new_name })));
    assert_has(&refusal, &["No files were changed", reason]);
    case.check_renamed(&[], &refusal);
}

mod python {
    use super::*;

    crate::for_each_server!([pyright: PYRIGHT, pyrefly: PYREFLY, ty: TY] [
        conventions_and_strings_are_followed, what_nothing_settles_stops_a_rename,
        scopes_and_roles_keep_namesakes_apart, a_name_that_would_change_the_meaning_is_refused,
        an_argument_to_a_callable_object_is_not_left_behind
    ]);

    fn an_argument_to_a_callable_object_is_not_left_behind(server: &'static Fixture) {
        let project = server.start_with(&[
            ("rule.py", "class Rule:\n    def __call__(self, many: bool = False) -> None: ...\n"),
            ("run.py", "from rule import Rule\ndef run(rule: Rule):\n    rule(many=True)\n"),
        ]);
        let request = json!({ "line": 2, "symbol": "many", "newName": "several", "check": "off", "unresolved": "rename" });
        project.mcp.ok("refactor", operation_on("rename", "rule.py", request));
        assert_has(
            &String::from_utf8(project.sandbox.read("run.py")).unwrap(),
            &["rule(several=True)"],
        );
    }

    fn conventions_and_strings_are_followed(server: &'static Fixture) {
        check(
            server,
            "
            //- tests/conftest.py
            import pytest
            @pytest.fixture
            def $0«use:basket»():
                return [1]
            //- tests/test_sum.py
            def test_sum(«use:basket»):
                assert sum(«use:basket») == 1
            def helper(basket):
                return basket  # the basket
            ",
        );
        check(
            server,
            "
            //- shop/__init__.py
            //- shop/mail.py
            def $0«use:send_mail»(to): ...
            //- test_orders.py
            from unittest import mock
            from shop.mail import «use:send_mail» as «alias:post»
            @mock.patch('shop.mail.«use:send_mail»')
            def test_place(m):
                «alias:post»('send_mail is slow')
            //- README.md
            Call `send_mail` to send.
            ",
        );
    }

    fn what_nothing_settles_stops_a_rename(server: &'static Fixture) {
        check(
            server,
            r#"
            //- job.py
            class Job:
                def $0«use:finish»(self): return 1
            def show(d, job):
                return f"{d['k'] + job.«open:finish»()}"
            def late(job):
                return getattr(job, "«open:finish»")
            //- page.html
            <p>{{ job.«open:finish» }}</p>
            <p>Nearly at the finish line</p>
            "#,
        );
        check(
            server,
            "
            //- blog.py
            from django.db import models
            class Post(models.Model):
                $0«use:headline» = models.CharField(max_length=50)
            def search(p: Post):
                Post.objects.filter(«open:headline»__icontains='a')
                return p.«use:headline»
            ",
        );
        let text = check(
            server,
            "
            //- greet.py
            def $0«use:greet»(): ...
            //- main.py
            from .absent.greet_module import «open:greet»
            «open:greet»()
            ",
        );
        assert_has(&text, &["cannot find `.absent.greet_module`"]);
    }

    fn scopes_and_roles_keep_namesakes_apart(server: &'static Fixture) {
        check(
            server,
            "
            //- a.py
            class Other:
                size = 0
            class Base:
                $0«use:size» = 1
            class Kid(Base):
                def f(self, myself: Other, size):
                    myself.size = size + self.«use:size»
            ",
        );
        check(
            server,
            "
            //- a.py
            class Base:
                def put(self, $0«use:value»): return «use:value»
            class Kid(Base):
                def put(self, «use:value»): return «use:value»
                def other(self, value): return value
            Kid().put(«use:value»=1)
            //- b.py
            def elsewhere(thing, value):
                thing.set(value=value.value)
            ",
        );
        let source = "//- a.py\nclass Box:\n    def $0__init__(self): ...\nmatch «call:Box»():\n    case Box(): pass\n";
        Case::new(server, source).check_places("incomingCalls", &["call"]);
    }

    fn a_name_that_would_change_the_meaning_is_refused(server: &'static Fixture) {
        let source = "//- a.py\n$0rate = 2\ndef price(n, tax=1):\n    return max(n * rate, 0)\n";
        check_refused(server, source, "tax", "already in use at a.py:2:14");
        check_refused(server, source, "lambda", "`lambda` is a keyword");
    }
}

mod scripts {
    use super::*;

    crate::for_each_server!([tsserver: TSSERVER, tsc: TSC] [
        a_script_and_its_declarations_are_one, an_import_that_does_not_resolve_is_named,
        comments_and_regular_expressions_are_read_as_what_they_are
    ]);

    const CONFIG: &str = r#"//- web/jsconfig.json
            { "compilerOptions": { "checkJs": true, "module": "nodenext", "types": [], "lib": ["es5"] } }
            //- web/package.json
            { "type": "module" }"#;

    fn a_script_and_its_declarations_are_one(server: &'static Fixture) {
        for [script, stub, user] in [["$0", "", ""], ["", "$0", ""], ["", "", "$0"]] {
            let fixture = format!(
                "
            {CONFIG}
            //- web/hand.d.ts
            export declare function {stub}«use:area»(w: number): number;
            //- web/hand.js
            export function {script}«use:area»(w) {{ return w * w; }}
            //- web/main.js
            import {{ «use:area» }} from './hand.js';
            {user}«use:area»(2);
            "
            );
            check(server, &fixture);
        }
    }

    fn an_import_that_does_not_resolve_is_named(server: &'static Fixture) {
        let fixture = format!(
            "
            {CONFIG}
            //- web/greet.js
            export function $0«use:greet»() {{}}
            //- web/main.js
            import {{ «open:greet» }} from '@/greet.js';
            «open:greet»();
            "
        );
        assert_has(&check(server, &fixture), &["web/main.js:1,2, as it cannot find `@/greet.js`"]);
        let case = Case::new(server, &fixture.replace("$0", "").replace("»();", "$0»();"));
        assert_has(&case.mcp.ok("lsp", case.request("definition", json!({}))), &["cannot find"]);
    }

    fn comments_and_regular_expressions_are_read_as_what_they_are(server: &'static Fixture) {
        let fixture = format!(
            "
            {CONFIG}
            //- web/types.js
            /** The levels. */
            export const $0«use:levels» = {{ low: 1 }};
            /** @typedef {{keyof «use:levels»}} Level */
            "
        );
        check(server, &fixture);
        let source = "//- src/a.ts\nexport const f = (s: string) => /\\/*$/.test(s);\nconst tax = 2;\n\
            export function price($0n: number) { return n * tax; }\n";
        check_refused(server, source, "tax", "already in use at src/a.ts:3:");
    }
}

#[test]
fn an_embedded_type_and_its_field_are_one() {
    for [kind, field, user] in [["$0", "", ""], ["", "$0", ""], ["", "", "$0"]] {
        let fixture = format!(
            "
            //- store/store.go
            package store
            type {kind}«use:Base» struct{{ ID int }}
            type User struct{{ {field}«use:Base» }}
            //- other/other.go
            package other
            import \"shop/store\"
            func F(u store.User) int {{ return u.{user}«use:Base».ID }}
            var _ = store.User{{«use:Base»: store.«use:Base»{{}}}}
            "
        );
        check(&GOPLS, &fixture);
    }
}

#[test]
fn an_interfaces_method_is_renamed_with_its_implementations() {
    for [port, disk] in [["$0", ""], ["", "$0"]] {
        let fixture = format!(
            "
            //- port/port.go
            package port
            type Saver interface{{ {port}«use:Save»() error }}
            //- disk/disk.go
            package disk
            type Disk struct{{}}
            func (Disk) {disk}«use:Save»() error {{ return nil }}
            type Game struct{{}}
            func (Game) Save(slot int) {{}}
            //- app/app.go
            package app
            import (\"shop/disk\"; \"shop/port\")
            var s port.Saver = disk.Disk{{}}
            var _, _ = s.«use:Save»(), disk.Disk{{}}.«use:Save»()
            "
        );
        Case::new(&GOPLS, &fixture).check_rename();
    }
}

#[test]
fn a_go_name_is_not_given_one_that_its_package_uses() {
    let source =
        "//- a.go\npackage shop\nfunc $0count() {}\n//- b.go\npackage shop\nvar _ = len(\"\")\n";
    check_refused(&GOPLS, &source.replace("count", "size"), "len", "b.go:2:9");
}

#[test]
fn rust_that_is_turned_off_is_not_passed_over() {
    check(
        &RUST_ANALYZER,
        "
        //- tests/a.rs
        #[cfg(unix)]
        fn $0«use:separator»() -> char { '/' }
        #[cfg(not(unix))]
        fn «use:separator»() -> char { ' ' }
        fn show(separator: u8) -> String { format!(\"{separator}\") }
        fn on() { «use:separator»(); }
        #[cfg(feature = \"absent\")]
        fn off() { «use:separator»(); }
        ",
    );
}

#[test]
fn a_c_macros_body_is_not_passed_over() {
    check(
        &CLANGD,
        "
        //- twice.c
        static int $0«use:twice»(int n) { return n * 2; }
        #define FOUR() «open:twice»(2)
        int other(int twice) { return twice; }
        int one(void) { return «use:twice»(1); }
        ",
    );
    // With nothing else of its name, the word can only be the global.
    check(
        &CLANGD,
        "
        //- limit.c
        #define $0«use:LIMIT» 2
        #define FOUR() («use:LIMIT» * 2)
        #ifdef ABSENT
        int off = «use:LIMIT»;
        #endif
        int on = «use:LIMIT»;
        ",
    );
}

#[test]
fn rust_members_that_are_turned_off_follow_their_types() {
    let fixture = "
        //- tests/a.rs
        struct Cart { FIELD«FIELDS:size»: u8 }
        struct Bag { size: u8 }
        impl Cart {
            fn METHOD«METHODS:size»(&self) -> u8 { self.«FIELDS:size» }
            #[cfg(feature = \"absent\")]
            fn off(&self, bag: Bag) -> Self {
                let Bag { size: _ } = bag;
                Self { «FIELDS:size»: self.«FIELDS:size» + self.«METHODS:size»() + Cart::«METHODS:size»(self) }
            }
        }
        impl Bag {
            #[cfg(feature = \"absent\")]
            fn off(&self) -> u8 { self.size }
        }
        ";
    for (asked, other) in [("FIELD", "METHOD"), ("METHOD", "FIELD")] {
        let labelled =
            fixture.replace(&format!("{asked}S"), "use").replace(&format!("{other}S"), "no");
        check(&RUST_ANALYZER, &labelled.replace(asked, "$0").replace(other, ""));
    }
    check(
        &RUST_ANALYZER,
        "
        //- src/lib.rs
        pub mod stock;
        #[cfg(feature = \"absent\")]
        mod extra;
        //- src/stock.rs
        pub fn $0«use:left»() {}
        //- src/extra.rs
        fn more() { crate::stock::«use:left»() }
        ",
    );
}

#[test]
fn a_rust_shorthand_keeps_its_binding_mode() {
    let source = "struct Cart { size: u8 }\nfn f(cart: &mut Cart) {\n    let Cart { ref mut size } = *cart;\n    *size = 1;\n}\n";
    for (line, renamed) in [
        (1, "{ count: ref mut size } = *cart;\n    *size"),
        (4, "{ size: ref mut count } = *cart;\n    *count"),
    ] {
        let project = RUST_ANALYZER.start_with(&[("tests/a.rs", source)]);
        let request = json!({ "line": line, "symbol": "size", "newName": "count", "check": "off" });
        project.mcp.ok("refactor", operation_on("rename", "tests/a.rs", request));
        assert_has(&String::from_utf8(project.sandbox.read("tests/a.rs")).unwrap(), &[renamed]);
    }
}

crate::for_each_server!(
    [shorthand_tsserver: TSSERVER, shorthand_tsc: TSC]
    [a_shorthand_leads_through_its_import]
);

fn a_shorthand_leads_through_its_import(server: &'static Fixture) {
    let user =
        "import { spy } from './a';\nimport { own } from 'lib';\nObject.keys({ spy, own });\n";
    let project = server.start_with(&[
        ("src/a.ts", "export function spy() {}\n"),
        ("node_modules/lib/index.d.ts", "export function own(): void;\n"),
        ("src/user.ts", user),
    ]);
    let found = project.lsp("definition", "src/user.ts", json!({ "line": 3, "symbol": "spy" }));
    assert_has(&found, &["# src/a.ts"]);
    assert_whole(&found);
    for (symbol, new_name) in [("spy", "watch"), ("own", "mine")] {
        let request = json!({ "line": 3, "symbol": symbol, "newName": new_name, "check": "full" });
        let result = project.mcp.ok("refactor", operation_on("rename", "src/user.ts", request));
        assert_has(&result, &["no new problems"]);
    }
    let renamed = String::from_utf8(project.sandbox.read("src/user.ts")).unwrap();
    assert_has(&renamed, &["{ watch }", "{ own as mine }", "{ spy: watch, own: mine }"]);
}

#[test]
fn a_go_example_is_renamed_with_what_it_shows() {
    for [class, method] in [["use", "no"], ["no", "use"]] {
        let cursor = |label| if label == "use" { "$0" } else { "" };
        let (on_class, on_method) = (cursor(class), cursor(method));
        let fixture = format!(
            "
            //- bag/bag.go
            package bag
            type {on_class}«{class}:Bag» struct{{}}
            func («{class}:Bag») {on_method}«{method}:Fill»() {{}}
            //- bag/bag_test.go
            package bag_test
            func Example«{class}:Bag»() {{}}
            func Example«{class}:Bag»_«{method}:Fill»_twice() {{}}
            func ExampleBagful() {{}}
            //- other/other_test.go
            package other
            func ExampleBag_Fill() {{}}
            "
        );
        Case::new(&GOPLS, &fixture).check_rename();
    }
}

#[test]
fn a_builtin_passes_no_keyword_on_and_a_repr_names_its_class() {
    let fixture = "
        //- a.py
        def show($0«use:size»): return '{size}'.format(size=«use:size»)
        ";
    check(&PYRIGHT, fixture);
    let fixture = "
        //- a.py
        class $0«use:Bag»: ...
        assert '<«open:Bag»(size=1)>' != 'A Bag holds'
        ";
    check(&PYRIGHT, fixture);
}

#[test]
fn a_python_rename_that_would_change_what_runs_is_refused() {
    let bases = "class A:\n    def $0one(self): ...\nclass B:\n    def two(self): ...\nclass C(A, B): ...\n";
    let same = bases.replace("two", "one");
    let heir = "class A:\n    def $0one(self): ...\nclass B(A):\n    def f(self): self.one()\n";
    let dispatch =
        "class A:\n    def $0on_a(self): ...\n    def f(self, it): getattr(self, f'on_{it}')\n";
    for (text, new_name, reason) in [
        (bases, "two", "already in use at a.py:4:9"),
        (&same, "three", "also inherits the `one` at a.py:4:9"),
        (heir, "__one", "out of reach at a.py:4:23"),
        (
            "def $0one(): ...\n//- b.py\nfrom a import *\none()\n",
            "_one",
            "out of reach at b.py:2:1",
        ),
        (
            "import json\nclass A(json.JSONEncoder):\n    def default(self, $0o): ...\n",
            "it",
            "a library's base class",
        ),
        (dispatch, "at_a", "a lookup by prefix"),
        ("def f($0one): return '{one}'.format(**locals())\n", "two", "could be missed"),
        ("//- test_a.py\ndef $0test_one(): ...\n", "one", "pytest"),
    ] {
        check_refused(&crate::fixtures::TY, &format!("//- a.py\n{text}"), new_name, reason);
    }
}

#[test]
fn a_script_rename_that_would_change_what_runs_is_refused() {
    let module = "function $0helper() {}\nmodule.exports = { helper };\n//- src/b.js\n";
    for (text, reason) in [
        (
            format!("{module}function run({{ helper }}) {{ helper(); }}\nrun(require('./a'));\n"),
            "could be missed",
        ),
        (format!("{module}module.exports = (it) => it['helper']();\n"), "could be missed"),
        ("export const a = { $0size: 1 }, b = 'size' in a;\n".into(), "could be missed"),
        ("export const a = [$0function () {}];\n".into(), "is a keyword"),
        ("export class A { $0toJSON() {} }\n".into(), "JavaScript itself"),
    ] {
        check_refused(&crate::fixtures::TSC, &format!("//- src/a.js\n{text}"), "aid", reason);
    }
}

#[test]
fn a_go_field_keeps_the_key_under_which_it_is_encoded() {
    let source = |name| {
        format!(
            "//- a.go\npackage shop\ntype T struct {{\n\t{name} string `json:\"n\"`\n\tAge int\n}}\n"
        )
    };
    check_refused(&GOPLS, &source("$0Name"), "name", "an encoder");
    check_refused(&GOPLS, &source("Name").replace("Age", "$0Age"), "Years", "an encoder");
    Case::new(&GOPLS, &source("$0«use:Name»")).check_rename();
}

#[test]
fn the_members_of_a_unions_parts_are_renamed_together() {
    let script = "
        //- src/a.ts
        interface A { $0«use:kind»: 'a' }
        interface B { «use:kind»: 'b' }
        interface C { kind: 'c' }
        type Either = (Promise<1> & A) | (Promise<1> & B);
        export const f = (it: Either, b: B, c: C) => [it.«use:kind», b.«use:kind», c.kind];
        ";
    let python = "
        //- a.py
        class A:
            $0«use:kind» = 1
        class B:
            «use:kind» = 2
        class C:
            kind = 3
        def f(it: A | B, b: B, c: C): return it.«use:kind», b.«use:kind», c.kind
        ";
    use crate::fixtures::{TSC, TSSERVER, TY};
    for (server, fixture) in
        [(&TSSERVER, script), (&TSC, script), (&PYRIGHT, python), (&TY, python)]
    {
        Case::new(server, fixture).check_rename();
    }
}

#[test]
fn a_local_that_a_macro_takes_from_around_it_keeps_its_name() {
    let header =
        "//- m.h\n#define GET() (n + 1)\n#define TWICE() (GET() * 2)\n#define OWN(n) (n)\n";
    let source = |body| {
        format!("{header}//- a.c\n#include \"m.h\"\nint f(int $0«use:n») {{ return {body}; }}\n")
    };
    check_refused(&CLANGD, &source("TWICE()"), "count", "from around it, at m.h:1:16");
    let named = source("GET()").replace("int f(", "int OWN(f)(");
    check_refused(&CLANGD, &named, "count", "from around it, at m.h:1:16");
    Case::new(&CLANGD, &source("OWN(«use:n»)")).check_rename();
}

#[test]
fn an_object_that_passes_for_a_type_by_its_shape_is_not_passed_over() {
    check(
        &crate::fixtures::TSC,
        "
        //- src/a.ts
        interface Run { $0«use:depth»: number }
        export function start(): Run {
          const run = { more: {}, «open:depth»: 1 };
          const other: { depth: string } = { depth: '' };
          return other && run;
        }
        ",
    );
}

#[test]
fn a_constant_of_an_enumeration_is_followed_into_code_that_is_dropped() {
    check(
        &CLANGD,
        "
        //- a.c
        #define CHECK(test)
        typedef enum { $0«use:quick», slow } pace;
        int f(pace p) {
          CHECK(p == «use:quick»);
          return «use:quick»;
        }
        ",
    );
}

#[test]
fn a_member_is_not_parted_from_its_like_in_a_type_of_the_same_shape() {
    let source = |argument: &str| {
        format!(
            "//- src/a.ts\nexport interface Run {{ $0«use:depth»: number }}\n\
             //- src/b.ts\nimport type {{ Run }} from './a';\n\
             function deeper(of: {{ depth: number }}) {{ return of.depth + 1; }}\n\
             export const next = (run: Run) => run.«use:depth» + deeper({argument});\n"
        )
    };
    for server in [&crate::fixtures::TSC, &crate::fixtures::TSSERVER] {
        check_refused(server, &source("run"), "level", "# src/b.ts\n    3:");
        Case::new(server, &source("{ depth: 1 }")).check_rename();
    }
}

#[test]
fn a_field_that_a_subclass_declares_again_has_the_uses_of_both() {
    check(
        &PYRIGHT,
        "
        //- base.py
        from dataclasses import dataclass
        @dataclass
        class Base:
            $0«use:size»: int = 1
        //- kid.py
        from dataclasses import dataclass
        from base import Base
        @dataclass
        class Kid(Base):
            «use:size»: int = 2
        class Other:
            size = 3
        //- user.py
        from kid import Kid, Other
        print(Kid(«use:size»=4).«use:size», Other().size)
        ",
    );
}

#[test]
fn a_key_that_may_fill_an_optional_member_is_not_passed_over() {
    for server in [&crate::fixtures::TSC, &crate::fixtures::TSSERVER] {
        check(
            server,
            "
            //- src/a.ts
            export interface Options { url: string; $0«use:retries»?: number }
            export const run = (options: Options) => options.«use:retries»;
            //- src/b.ts
            import { run } from './a';
            interface Other { retries: string }
            const options = { url: '', «open:retries»: 3 };
            const defaults = () => ({ «open:retries»: 2 });
            export const other: Other = { retries: '' };
            run({ ...defaults(), ...options });
            //- src/c.ts
            export const apart = { retries: 1 };
            ",
        );
    }
}

#[test]
fn a_default_value_does_not_settle_what_a_caller_passes() {
    check(
        &PYRIGHT,
        "
        //- a.py
        class Mailer:
            def send(self): ...
        class Fake:
            def $0«use:send»(self): ...
        class Service:
            def __init__(self, mailer=None):
                self.mailer = mailer or Mailer()
                self.own = Mailer()
            def run(self, other=Mailer(), typed: Mailer = Mailer()):
                self.mailer.«open:send»()
                other.«open:send»()
                self.own.send(), typed.send()
        ",
    );
    check(
        &crate::fixtures::TSSERVER,
        "
        //- a.js
        export class Cart { $0«use:sum»() {} }
        export class Empty { sum() {} }
        export function show(cart = new Empty()) { return cart.«open:sum»(); }
        new Empty().sum();
        ",
    );
}

#[test]
fn a_go_method_is_joined_to_the_interfaces_that_it_is_in_and_to_no_other() {
    let fixture = "
        //- a.go
        package shop
        type Failure struct{}
        func (Failure) Error() string { return \"\" }
        func (Failure) $0«use:Code»() {}
        var _, _ = any(Failure{}).(interface{ «open:Code»() })
        ";
    check(&GOPLS, fixture);
    let fixture = fixture.replace("«open:Code»()", "");
    Case::new(&GOPLS, &fixture).check_places("goToImplementation", &[]);
}

#[test]
fn a_record_is_not_parted_from_the_interface_that_its_component_implements() {
    let fixture = "
        //- src/main/java/Named.java
        interface Named { default String name() { return null; } }
        //- src/main/java/User.java
        record User(String $0name) implements Named {}
        ";
    check_refused(&crate::fixtures::JDTLS, fixture, "label", "Named.java:1");
}

#[test]
fn a_name_that_is_used_without_being_spelled_stays() {
    let tsc = &crate::fixtures::TSC;
    let decoder =
        "//- b.go\npackage shop\nimport \"encoding/json\"\nvar _ = json.Unmarshal(nil, &User{})\n";
    let field = format!("//- a.go\npackage shop\ntype User struct{{ $0Name string }}\n{decoder}");
    let test = "//- a_test.go\npackage shop\nimport \"testing\"\nfunc $0TestAdd(t *testing.T) {}\n";
    let pasted = "//- a.c\nint $0run_help(void);\n#define RUN(name) run_##name()\nint f(void) { return RUN(help); }\n";
    let iterator =
        "//- src/a.ts\nexport class A { $0next() {} [Symbol.iterator]() { return this; } }\n";
    let element = "//- src/a.tsx\nconst $0Badge = () => null;\nexport const a = <Badge />;\n";
    for (server, fixture, new_name, reason) in [
        (&GOPLS, &*field, "Title", "an encoder that b.go imports"),
        (&GOPLS, test, "Testadd", "`go test`"),
        (&CLANGD, pasted, "run_usage", "together from parts, at a.c:3"),
        (
            &CLANGD,
            "//- a.cpp\nstruct Bag { int *$0begin(); int *end(); };\n",
            "first",
            "`for` loop",
        ),
        (&PYRIGHT, "//- a.py\nclass Tee:\n    def $0write(self, text): ...\n", "emit", "a file"),
        (tsc, iterator, "step", "iteration"),
        (tsc, element, "badge", "out of reach at src/a.tsx:2"),
    ] {
        check_refused(server, fixture, new_name, reason);
    }
    let spelled = "//- a.c\nint $0«use:run»(void);\n#define RUN(x) «use:run»() + a##x\nint ab;\nint f(void) { return RUN(b); }\n";
    Case::new(&CLANGD, spelled).check_rename();
}

#[test]
fn an_argument_that_a_subclass_passes_on_is_not_left_behind() {
    check(
        &PYRIGHT,
        "
        //- base.py
        class Base:
            def __new__(cls, *_, «use:delay»=0, **__): return super().__new__(cls)
            def __init__(self, $0«use:delay»=0): ...
        //- sub.py
        from base import Base
        class Sub(Base):
            def __init__(self, name, **rest): super().__init__(**rest)
        //- user.py
        from sub import Sub
        Sub('a', «open:delay»=3)
        //- apart.py
        dict(delay=3)
        ",
    );
}

#[test]
fn a_name_that_a_lookup_through_members_would_confuse_is_refused() {
    let nested = "//- a.cpp\nint $0limit;\nstruct In { int size; int get(); };\nint In::get() { return limit; }\n";
    let outer = nested.replace("$0", "").replace("int size", "int $0size");
    let java = "//- src/main/java/A.java\nclass A { int $0limit; class In { int size; int get() { return limit; } } }\n";
    let rust = "//- src/lib.rs\npub struct In;\nimpl In { pub fn size(&self) {} }\npub struct Out(In);\n\
        impl Out { pub fn $0limit(&self) {} }\npub trait Size { fn size(&self) {} }\nimpl Size for Out {}\n\
        pub fn f(out: Out) { out.size() }\n";
    for (server, fixture, new_name, place) in [
        (&CLANGD, nested, "size", "a.cpp:2:17"),
        (&CLANGD, &outer, "limit", "a.cpp:3:24"),
        (&crate::fixtures::JDTLS, java, "size", "src/main/java/A.java:1"),
        (&RUST_ANALYZER, rust, "size", "src/lib.rs:7:26"),
    ] {
        check_refused(server, fixture, new_name, &format!("already in use at {place}"));
    }
    let apart = "//- a.cpp\nint $0«use:limit»;\nstruct In { int Anew; };\nint f(In in) { return in.Anew + «use:limit»; }\n";
    Case::new(&CLANGD, apart).check_rename();
}

#[test]
fn a_rename_that_only_the_running_program_or_another_build_step_would_show_is_refused() {
    let bases = "//- a.cpp\nstruct R { virtual int $0close(); };\nstruct W { virtual int close(); };\n\
        struct F : R, W { int close(); };\n";
    let template = "//- a.cpp\nint dump(int);\ntemplate <class T> int via(T it) { return dump(it); }\n\
        namespace n { struct X {}; int $0dump(X); }\nint a = via(n::X{});\n";
    let nested = "//- a.go\npackage shop\ntype Meta struct{ $0Rev int }\ntype Part struct{ Meta }\ntype Doc struct{ Parts []Part }\n\
        //- b.go\npackage shop\nimport \"encoding/json\"\nvar _, _ = json.Marshal(Doc{})\n";
    let key = "//- src/a.ts\nconst ways = { $0home: 1 };\nexport const way: keyof typeof ways = 'home';\n";
    let derived = "//- src/lib.rs\n#[derive(serde::Serialize)]\npub struct A { pub $0size: u8 }\n";
    let reflected =
        "//- src/main/java/A.java\nenum A { $0LOW; static A low() { return valueOf(\"LOW\"); } }\n";
    for (server, fixture, reason) in [
        (&CLANGD, bases, "also inherits the `close` at a.cpp:2"),
        (&CLANGD, template, "a.cpp:2:"),
        (&GOPLS, nested, "an encoder that b.go imports"),
        (&crate::fixtures::TSC, key, "# src/a.ts\n    2:"),
        (&RUST_ANALYZER, derived, "serde relies"),
        (&crate::fixtures::JDTLS, reflected, "could be missed"),
    ] {
        check_refused(server, fixture, NEW_NAME, reason);
    }
}

#[test]
fn an_argument_to_a_decorated_function_goes_with_that_functions_parameter() {
    check(
        &PYRIGHT,
        "
        //- a.py
        from functools import lru_cache
        @lru_cache
        def price($0«use:size»=1): return «use:size»
        @lru_cache
        def weight(size=1): return size
        price(«use:size»=2), weight(size=2)
        ",
    );
}

#[test]
fn a_use_that_only_the_linker_or_the_running_script_ties_stops_a_rename() {
    let prototype = "//- src/a.js\nfunction A() {}\nA.prototype.$0grow = function () {};\nfunction B() {}\n\
        B.prototype = Object.create(A.prototype);\nB.prototype.grow = function () {};\n";
    let mixin = "//- src/a.js\nclass A { $0grow() {} }\n\
        export function mix(Base) { return class Kid extends Base { grow() {} }; }\n";
    let fragment = "//- a.c\nstatic int $0one(void);\n#include \"b.inc\"\n//- b.inc\nint two(void) { return one(); }\n";
    let alias =
        "//- a.c\nvoid $0real(void) {}\nvoid other(void) __attribute__((alias(\"real\")));\n";
    let external = "//- src/lib.rs\nunsafe extern \"C\" {\n    pub fn $0abs(n: i32) -> i32;\n}\n";
    for (server, fixture, reason) in [
        (&crate::fixtures::TSSERVER, prototype, "src/a.js:5:"),
        (&crate::fixtures::TSSERVER, mixin, "src/a.js:2:"),
        (&CLANGD, fragment, "b.inc:1:"),
        (&CLANGD, alias, "a.c:2:"),
        (&RUST_ANALYZER, external, "the linker"),
    ] {
        check_refused(server, fixture, NEW_NAME, reason);
    }
    let attribute = "//- a.c\nvoid $0«use:done»(int *it);\nvoid f(void) { int a __attribute__((cleanup(«use:done»))); }\n";
    check(&CLANGD, attribute);
}

#[test]
fn a_local_is_followed_into_arguments_that_are_dropped() {
    check(
        &CLANGD,
        "
        //- a.c
        #define CHECK(...)
        struct box { int size; };
        int f(int $0«use:size») {
          CHECK(«use:size» > 0);
          CHECK(box, «open:size»);
          return «use:size»;
        }
        ",
    );
}
