//! How far an answer reaches: to every use, however it is written, and to nothing else.

use serde_json::json;

use crate::{
    fixtures::{CLANGD, Fixture, GOPLS, PYRIGHT},
    support::{assert_has, assert_lacks, assert_whole},
};

#[test]
fn an_unexported_go_name_is_looked_for_only_in_its_folder() {
    let project = GOPLS.start_with(&[
        ("tax/tax.go", "package tax\n\nvar Rate = 1\n"),
        ("disk/use_plan9.go", "package disk\n\nimport \"shop/tax\"\n\nvar total = tax.Rate\n"),
    ]);
    assert_whole(&project.references());
    for (line, symbol) in [(1, "tax"), (3, "Rate")] {
        let found =
            project.lsp("references", "tax/tax.go", json!({ "line": line, "symbol": symbol }));
        assert_has(&found, &["incomplete", "disk/use_plan9.go"]);
    }
}

mod python {
    use super::*;

    crate::for_each_server!([pyright: PYRIGHT, pyrefly: PYREFLY, ty: TY] [comments_hide_no_alias_or_override, a_constructor_is_called_through_heirs_and_aliases]);

    fn comments_hide_no_alias_or_override(fixture: &'static Fixture) {
        let user = "from cart import (\n    total as one,  # noqa\n    total  as two, total as three,\n)\none(1)\ntwo(2)\nthree(3)\n";
        let classes = "class A:\n    def run(self): ...\nclass B(\n    A  # legacy\n):\n    def run(self): ...\nB().run()\n";
        let project = fixture.start_with(&[("user.py", user), ("classes.py", classes)]);
        assert_has(&project.references(), &["one(1)", "two(2)", "three(3)"]);
        let found = project.lsp("references", "classes.py", json!({ "symbol": "A.run" }));
        assert_has(&found, &["B().run()"]);
    }

    fn a_constructor_is_called_through_heirs_and_aliases(fixture: &'static Fixture) {
        let boxes = "from typing import Generic, TypeVar\nT = TypeVar('T')\nclass Box(Generic[T]):\n    def __init__(self, item: T): ...\n";
        let user = "from box import Box, Box as Crate\nclass Sub(Box[int]): ...\nclass Leaf(Sub): ...\nclass Own(Box[int]):\n    def __init__(self, item: int): ...\n\
            def use(typed: Box[int]):\n    Box[int](1)\n    Crate(2)\n    Sub(3)\n    Leaf(4)\n    Own(5)\n";
        let project = fixture.start_with(&[("box.py", boxes), ("user.py", user)]);
        let found = project.lsp("incomingCalls", "box.py", json!({ "symbol": "Box.__init__" }));
        // pyrefly adds `Own(5)` by itself, as a call to an override.
        let count = if fixture.program == "pyrefly" { "5 results" } else { "4 results" };
        assert_has(&found, &[count, "Box[int](1)", "Crate(2)", "Sub(3)", "Leaf(4)"]);
        assert_whole(&found);
    }
}

mod typescript {
    use super::*;

    crate::for_each_server!([tsserver: TSSERVER, tsc: TSC] [a_type_is_no_call_to_its_constructor]);

    fn a_type_is_no_call_to_its_constructor(fixture: &'static Fixture) {
        let source = "export class Box<T> {\n  constructor(public item: T) {}\n}\nclass Sub extends Box<number> {}\n\
            // Not a class\nexport function same(box: Box<number>): Box<number> {\n  return box;\n}\n\
            export function make() {\n  new Box<number>(1);\n  same(new Sub(2));\n}\n";
        let project = fixture.start_with(&[("src/box.ts", source)]);
        let found = project.lsp(
            "incomingCalls",
            "src/box.ts",
            json!({ "line": 2, "symbol": "constructor" }),
        );
        assert_has(&found, &["2 results", "new Box<number>(1)", "new Sub(2)"]);
    }
}

#[test]
fn a_wrong_line_does_not_rename_a_namesake_in_another_case() {
    let project = PYRIGHT.start_with(&[("case.py", "class Cart: ...\nx = Cart()\ncart = x\n")]);
    let rename = |symbol: &str| json!({ "operation": "rename", "filePath": "case.py", "line": 2, "symbol": symbol, "newName": "Bag" });
    assert_has(&project.mcp.error("refactor", rename("cart")), &["not on line 2", "3: cart = x"]);
    assert_has(&project.mcp.ok("refactor", rename("CART")), &["x = Bag()"]);
}

#[test]
fn a_check_covers_the_users_of_a_changed_macro() {
    let project = CLANGD.start_with(&[
        ("a.h", "#define TWICE(a) (a * 2)\n#define LONG(a) \\\n  (a + \\\n   1)\n"),
        ("b.h", "#include \"a.h\"\n"),
        ("twice.c", "#include \"b.h\"\nint twice(void) { return TWICE(1); }\n"),
        ("long.c", "#include \"b.h\"\nint lengthy(void) { return LONG(1); }\n"),
    ]);
    let check = |patch: &str| project.mcp.ok("edit", json!({ "patch": patch, "check": "full" }));
    let first = check("[a.h]\nFIND \"TWICE(a)\"\n+TWICE(a, b)\n");
    assert_has(&first, &["# twice.c"]);
    assert_lacks(&first, &["long.c"]);
    assert_has(&check("[a.h]\nFIND \"1)\"\n+missing)\n"), &["# long.c"]);
}
