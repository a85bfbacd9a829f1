//! A check covers the files that a change breaks, or names them, and no others.

use serde_json::json;

use crate::{
    fixtures::{CLANGD, Fixture, GOPLS, Project, RUST_ANALYZER},
    support::{assert_has, assert_lacks},
};

#[track_caller]
fn edit(project: &Project, path: &str, old: &str, new: &str) -> String {
    let patch = format!("[{path}]\nFIND {}\n+{}\n", json!(old), new.replace('\n', "\n+"));
    project.mcp.ok("edit", json!({ "patch": patch, "check": "full", "report": "none" }))
}

#[track_caller]
fn delete(project: &Project, path: &str) -> String {
    let read = project.mcp.ok("read", json!({ "path": path }));
    let header = read.split_inclusive(']').next().unwrap();
    project.mcp.ok("edit", json!({ "patch": format!("{header}\nREM\n"), "check": "full" }))
}

mod typescript {
    use super::*;

    crate::for_each_server!(
        [tsserver: TSSERVER, tsc: TSC]
        [
            an_export_is_followed_through_barrels,
            a_barrel_adds_dependents_only_when_it_narrows,
            a_folder_is_imported_by_dots,
            an_entry_is_imported_by_its_configured_names,
            an_alias_in_a_base_of_any_name_is_followed,
            an_interface_is_followed_through_signatures
        ]
    );

    fn an_export_is_followed_through_barrels(fixture: &'static Fixture) {
        let project = fixture.start_with(&[
            ("src/b/run.ts", "export default function (\n  a: number,\n) {}\n"),
            ("src/b/index.ts", "export { default } from './run';\n"),
            ("src/c.ts", "import it from './b';\nexport { it as start };\n"),
            ("src/d.ts", "export {\n  start as begin,\n} from './c';\n"),
            ("src/near.ts", "import go from './b';\ngo(1);\n"),
            ("src/far.ts", "import { begin } from './d';\nbegin(1);\n"),
        ]);
        let check = edit(&project, "src/b/run.ts", "number", "string");
        assert_has(&check, &["2 new problems", "near.ts", "far.ts"]);
    }

    fn a_barrel_adds_dependents_only_when_it_narrows(fixture: &'static Fixture) {
        let project = fixture.start_with(&[
            ("src/tax.ts", "const rate = 1, fee = 2;\nexport {\n  rate,\n  fee,\n};\n"),
            ("src/inner.ts", "export * from './cart';\nexport * from './tax';\n"),
            ("src/outer.ts", "export * from './inner';\n"),
            ("src/fees.ts", "import { fee } from './outer';\nfee;\n"),
            ("src/rates.ts", "import { rate } from './outer';\nrate;\n"),
        ]);
        assert_has(&edit(&project, "src/cart.ts", "count;", "count + 1;"), &["and 0 dependents)"]);
        assert_has(&edit(&project, "src/tax.ts", "  fee,", ""), &["1 new problem", "fees.ts"]);
        let check = edit(&project, "src/inner.ts", "export * from './tax';", "");
        assert_has(&check, &["1 new problem", "rates.ts"]);
    }

    fn a_folder_is_imported_by_dots(fixture: &'static Fixture) {
        let project = fixture.start_with(&[
            ("src/a/index.ts", "export default (n: number) => n;\n"),
            ("src/a/one.ts", "import q from '.';\nq(1);\n"),
            ("src/a/two.ts", "import q from \"./index\";\nq(1);\n"),
            ("src/a/t/three.ts", "import q from \"..\";\nq(1);\n"),
            ("src/a/t/u/four.ts", "import q from '../../';\nq(1);\n"),
            ("src/a/t/other.ts", "import q from '.';\n"),
        ]);
        let check = edit(&project, "src/a/index.ts", "number", "string");
        assert_has(&check, &["4 new problems"]);
        assert_has(&delete(&project, "src/a/index.ts"), &["4 new problems", "Cannot find module"]);
    }

    fn an_entry_is_imported_by_its_configured_names(fixture: &'static Fixture) {
        let config = r##"{ "compilerOptions": { "module": "nodenext", "noEmit": true, "paths": { "#rates": ["./src/tax.ts"] } } }"##;
        let project = fixture.start_with(&[
            ("tsconfig.json", config),
            ("package.json", r#"{ "name": "@x/shop", "exports": "./src/index.ts" }"#),
            ("src/index.ts", "export const one = 1;\n"),
            ("src/tax.ts", "export default 1;\n"),
            ("web/page.ts", "import { one } from '@x/shop';\nexport const two = one + 1;\n"),
            ("web/bill.ts", "import rate from '#rates';\nrate.toFixed();\n"),
        ]);
        assert_has(&edit(&project, "src/tax.ts", "1", "true"), &["1 new problem", "bill.ts"]);
        assert_has(&delete(&project, "src/index.ts"), &["1 new problem", "page.ts"]);
    }

    fn an_alias_in_a_base_of_any_name_is_followed(fixture: &'static Fixture) {
        let base = r##"{ "compilerOptions": { "module": "nodenext", "paths": { "#rates": ["../src/tax.ts"] } } }"##;
        let project = fixture.start_with(&[
            ("tsconfig.json", r#"{ "extends": "./settings/shared.json" }"#),
            ("settings/shared.json", base),
            ("src/tax.ts", "export default 1;\n"),
            ("web/bill.ts", "import rate from '#rates';\nrate.toFixed();\n"),
        ]);
        assert_has(&edit(&project, "src/tax.ts", "1", "true"), &["1 new problem", "bill.ts"]);
        assert_has(&delete(&project, "web/bill.ts"), &["check: no new problems"]);
    }

    fn an_interface_is_followed_through_signatures(fixture: &'static Fixture) {
        let project = fixture.start_with(&[
            ("src/sizes.ts", "export interface Size {\n  width: number;\n}\n"),
            (
                "src/boxes.ts",
                "import { Size } from './sizes';\nexport type Box = { size: Size };\n",
            ),
            ("src/ship.ts", "import { Box } from './boxes';\nexport function send(box: Box) {}\n"),
            ("src/page.ts", "import { send } from './ship';\nsend({ size: { width: 1 } });\n"),
            ("src/mail.ts", "export function send() {}\n"),
        ]);
        let check = edit(&project, "src/sizes.ts", "}", "  height: number;\n}");
        assert_has(&check, &["1 new problem", "page.ts", "and 3 dependents)"]);
    }
}

mod python {
    use super::*;

    crate::for_each_server!([pyright: PYRIGHT] [a_package_is_followed_through_stars_and_dots]);

    fn a_package_is_followed_through_stars_and_dots(fixture: &'static Fixture) {
        let listed = "__all__ = [\n    \"eff\",\n    \"gee\",\n]\ndef eff(): ...\ndef gee(): ...\n";
        let project = fixture.start_with(&[
            ("pk/__init__.py", "from .impl import *\nfrom .more import *\n"),
            ("pk/impl.py", listed),
            ("pk/more.py", "def aitch(): ...\ndef jay(): ...\n"),
            ("pk/sub/inner.py", "from .. import eff\n"),
            ("one.py", "from pk import gee\n"),
            ("two.py", "from pk import jay\n"),
        ]);
        let check = edit(&project, "pk/impl.py", "    \"gee\",", "");
        assert_has(&check, &["1 new problem", "one.py"]);
        let check = edit(&project, "pk/more.py", "def aitch", "__all__ = ['aitch']\ndef aitch");
        assert_has(&check, &["1 new problem", "two.py"]);
        let check = edit(&project, "pk/__init__.py", "from .impl import *", "");
        assert_has(&check, &["1 new problem", "inner.py"]);
    }
}

#[test]
fn a_go_value_is_checked_where_it_meets_an_interface() {
    let main = "package main\n\nimport (\n\t\"shop/app\"\n\t\"shop/maker\"\n)\n\nfunc main() { app.Use(maker.Make()) }\n";
    let project = GOPLS.start_with(&[
        ("store/s.go", "package store\n\ntype Getter interface {\n\tGet() int\n}\n"),
        ("app/a.go", "package app\n\nimport \"shop/store\"\n\nfunc Use(store.Getter) {}\n"),
        ("fake/f.go", "package fake\n\ntype F struct{}\n\nfunc (F) Get() int { return 0 }\n"),
        (
            "maker/m.go",
            "package maker\n\nimport \"shop/fake\"\n\nfunc Make() (f fake.F) { return }\n",
        ),
        ("cmd/main.go", main),
    ]);
    let broken = ["1 new problem", "cmd/main.go"];
    assert_has(&edit(&project, "store/s.go", "Get() int", "Get() int\n\tPut()"), &broken);
    assert_has(&edit(&project, "store/s.go", "\n\tPut()", ""), &["1 fixed"]);
    assert_has(&edit(&project, "fake/f.go", "return 0", "return 1"), &["and 0 dependents)"]);
    assert_has(&edit(&project, "fake/f.go", "Get() int", "Get() uint"), &broken);
}

#[test]
fn a_go_file_of_another_build_counts_only_if_it_can_break() {
    let project = GOPLS.start_with(&[
        ("shop/a.go", "package shop\n\nfunc A() int { return 1 }\n"),
        // A tag that no file negates would be turned on.
        ("shop/plain.go", "//go:build !integration\n\npackage shop\n"),
        ("shop/idle_test.go", "//go:build integration\n\npackage shop\n"),
        ("shop/user_test.go", "//go:build integration\n\npackage shop\n\nvar _ int = A()\n"),
    ]);
    assert_has(&edit(&project, "shop/a.go", "return 1", "return 2"), &["no new problems"]);
    let check = edit(&project, "shop/a.go", "A() int", "A() uint");
    assert_has(&check, &["not converged (shop/user_test.go): `//go:build integration`"]);
    assert_lacks(&check, &["idle_test.go", "metadata"]);
    let check = edit(&project, "shop/user_test.go", "_ int", "_ uint");
    assert_has(&check, &["not converged (shop/user_test.go): `//go:build integration`"]);
    assert_lacks(&check, &["metadata"]);
    assert_has(&edit(&project, "shop/a.go", "return 2", "return 3"), &["no new problems"]);
}

#[test]
fn rust_behind_a_feature_is_named_only_if_it_can_break() {
    let library = "pub mod cart;\n#[cfg(feature = \"extra\")]\nmod gated;\n\
        #[cfg(feature = \"extra\")]\npub fn off() -> u32 {\n    cart::total(1)\n}\n\
        #[cfg(not(feature = \"extra\"))]\npub fn on() -> u32 {\n    7\n}\n";
    let project = RUST_ANALYZER.start_with(&[
        ("Cargo.toml", "[package]\nname = \"shop\"\nedition = \"2024\"\n[features]\nextra = []\n"),
        ("src/lib.rs", library),
        ("src/gated.rs", "pub fn more() -> u32 {\n    crate::cart::total(2)\n}\n"),
    ]);
    let body = edit(&project, "src/cart.rs", "    count", "    let sum = count + 1;\n    sum + 1");
    assert_has(&body, &["no new problems"]);
    assert_has(&edit(&project, "src/lib.rs", "7", "8"), &["no new problems"]);
    let named = "unchecked: in code that is turned off (src/lib.rs:6)";
    assert_has(&edit(&project, "src/lib.rs", "total(1)", "total(3)"), &[named]);
    let signature = edit(&project, "src/cart.rs", "count: u32", "count: u32, _: u32");
    assert_has(&signature, &[named, "src/gated.rs"]);
    assert_lacks(&edit(&project, "src/cart.rs", "sum + 1", "sum + 2"), &["unchecked"]);
}

#[test]
fn an_error_in_the_template_of_a_header_is_found_where_it_is_used() {
    let generic = "#pragma once\ntemplate <class T>\nint heavy(const T& t) {\n  return t.weight();\n}\n\
        template <class T> struct Box {\n  int area(T t) { return t.width(); }\n};\n";
    let project = CLANGD.start_with(&[
        ("s.hpp", "#pragma once\nstruct S {\n  int weight() const { return 2; }\n  int other();\n};\n"),
        ("generic.hpp", generic),
        ("main.cpp", "#include \"s.hpp\"\n#include \"generic.hpp\"\nstruct Own {\n  int width() { return 1; }\n};\nint main() { return heavy(S{}) + Box<Own>().area({}); }\n"),
    ]);
    assert_has(&edit(&project, "s.hpp", "return 2", "return 3"), &["no new problems"]);
    assert_has(&edit(&project, "s.hpp", "other()", "other(int)"), &["no new problems"]);
    for (file, old, new) in [
        ("s.hpp", "weight()", "weight(int)"),
        ("main.cpp", "width()", "width(int)"),
        ("generic.hpp", "weight", "mass"),
    ] {
        let check = edit(&project, file, old, new);
        assert_has(&check, &["1 new problem", "# main.cpp\n    6:", "(generic.hpp:"]);
        assert_has(&edit(&project, file, new, old), &["no new problems"]);
    }
}

#[test]
fn a_cfg_that_is_on_hides_nothing_in_any_number_of_files() {
    let modules: String = (0..10).map(|number| format!("pub mod m{number};\n")).collect();
    let library = format!("pub fn fee(_: u8) {{}}\n{modules}");
    let project = RUST_ANALYZER.start_with(&[("src/lib.rs", &library)]);
    let write = |numbers: std::ops::Range<u8>, text: &str| {
        numbers.for_each(|number| project.sandbox.write(format!("src/m{number}.rs"), text));
    };
    let (on, off) = ("#[cfg(any(unix, windows))]", "#[cfg(not(any(unix, windows)))]");
    let gated = |gate: &str| format!("{gate}\npub fn g() {{\n    crate::fee(1);\n}}\n");
    write(0..10, &gated(on));
    assert_lacks(&edit(&project, "src/lib.rs", "u8", "u16"), &["unchecked"]);

    // In none of these is the mention turned off, which says nothing of the `cfg`.
    write(
        0..1,
        &format!("macro_rules! m {{\n    () => {{\n        {off}\n        fee(1)\n    }};\n}}\n"),
    );
    write(
        1..2,
        &format!(
            "pub const F: &[fn(u32)] = &[\n    {off}\n    drop,\n    |_| crate::fee(1),\n];\n"
        ),
    );
    write(9..10, &gated(off));
    let check = edit(&project, "src/lib.rs", "u16", "u32");
    assert_has(&check, &["unchecked: in code that is turned off (src/m9.rs:3)"]);

    write(0..10, &gated(off));
    let check = edit(&project, "src/lib.rs", "u32", "u64");
    assert_has(&check, &["turned off (src/m0.rs:3, src/m1.rs:3, src/m2.rs:3 and 7 more)"]);
}

#[test]
fn any_number_of_headers_are_checked() {
    let project = CLANGD.start_with(&[("s.hpp", "#pragma once\nint weight();\n")]);
    let header = "#include \"s.hpp\"\ntemplate <class T> struct Box {};\ninline int f() { return weight(); }\n";
    (10..43).for_each(|number| project.sandbox.write(format!("h{number}.hpp"), header));
    let check = edit(&project, "s.hpp", "int weight", "long weight");
    assert_has(&check, &["no new problems", "33 dependents"]);
}
