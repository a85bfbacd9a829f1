//! Finding a declaration by its name alone.

use serde_json::json;

use crate::{
    fixtures::{CLANGD, GOPLS, RUST_ANALYZER, TSC},
    support::{assert_has, assert_lacks},
};

#[test]
fn a_declaration_inside_a_macro_call_is_found() {
    let spawn = "    /// Starts.\n    pub fn spawn<'a, T>(task: &'a T) -> &'a T\n    where\n        T: Sync,\n    {\n        task\n    }\n";
    let library = format!(
        "macro_rules! gated {{ ($($item:item)*) => {{ $($item)* }} }}\n\
         pub struct Tcp;\npub struct Udp;\n\
         gated! {{\n{spawn}\
             impl Tcp {{ pub fn open() -> u8 {{ *spawn(&1) }} }}\n\
             impl Udp {{ pub fn open() -> u16 {{ 2 }} }}\n\
         }}\n"
    );
    let project = RUST_ANALYZER.start_with(&[("src/lib.rs", &library)]);
    let read = project.mcp.ok("read", json!({ "path": "src/lib.rs", "symbol": "spawn" }));
    assert_has(&read, &["lines 5-11 "]);
    assert_has(&project.lsp("hover", "src/lib.rs", json!({ "symbol": "Udp.open" })), &["u16"]);
    let hover =
        |symbol| json!({ "operation": "hover", "filePath": "src/lib.rs", "symbol": symbol });
    assert_has(&project.mcp.error("lsp", hover("open")), &["2 declarations", "Tcp.open"]);
    assert_has(&project.mcp.error("lsp", hover("Udp.spawn")), &["not declared"]);
}

#[test]
fn a_callback_is_not_named_by_the_function_that_it_is_passed_to() {
    let source =
        "export const dual = (work: () => void) => work;\nexport const both = dual(() => {});\n";
    let project = TSC.start_with(&[("src/dual.ts", source)]);
    let found = project.lsp("references", "src/dual.ts", json!({ "symbol": "dual" }));
    assert_has(&found, &["2 results for dual (src/dual.ts:1:14)"]);
    assert_lacks(&found, &["callback"]);
}

#[test]
fn a_whole_name_is_taken_before_a_short_one_and_the_other_is_named() {
    let source = "package shop\n\ntype Box struct{ Fact Fact }\n\ntype Fact interface{}\n";
    let project = GOPLS.start_with(&[("fact.go", source)]);
    let ask = |symbol| project.lsp("definition", "fact.go", json!({ "symbol": symbol }));
    assert_has(&ask("Fact"), &["(fact.go:5:6)", "not Box.Fact"]);
    assert_has(&ask("Box.Fact"), &["(fact.go:3:18)"]);
    let read = project.mcp.ok("read", json!({ "path": "fact.go", "symbol": "Fact" }));
    assert_has(&read, &["lines 5-5 ", "not Box.Fact"]);
}

#[test]
fn a_field_and_a_method_of_one_name_are_listed_and_a_destructor_is_not_its_class() {
    let source = "pub struct Cart { pub total: u32 }\nimpl Cart { pub fn total(&self) {} }\n";
    let project = RUST_ANALYZER.start_with(&[("src/lib.rs", source)]);
    let request = json!({ "path": "src/lib.rs", "symbol": "Cart.total" });
    assert_has(&project.mcp.error("read", request), &["2 declarations"]);

    let project = CLANGD.start_with(&[("box.cpp", "struct Box {\n  Box();\n  ~Box();\n};\n")]);
    let read = |symbol| project.mcp.ok("read", json!({ "path": "box.cpp", "symbol": symbol }));
    assert_has(&read("~Box"), &["lines 3-3 "]);
    assert_has(&read("Box"), &["lines 1-4 "]);
}

#[test]
fn scattered_letters_match_only_if_nothing_better_does() {
    let source = "package shop\n\nfunc Report() {}\nfunc Reporter() {}\nfunc RenderPort() {}\n";
    let project = GOPLS.start_with(&[("report.go", source)]);
    let ask = |query| project.lsp("workspaceSymbol", "report.go", json!({ "query": query }));
    let found = ask("Report");
    assert_has(&found, &["2 results", "Reporter", "1 loose match"]);
    assert_lacks(&found, &["RenderPort"]);
    assert_has(&ask("RenPort"), &["RenderPort"]);
}

#[test]
fn a_c_macro_is_found() {
    let source = "#define TWICE(x) \\\n  ((x) * 2)\nint four(void) { return TWICE(2); }\n";
    let project = CLANGD.start_with(&[("macro.c", source)]);
    let read = project.mcp.ok("read", json!({ "path": "macro.c", "symbol": "TWICE" }));
    assert_has(&read, &["lines 1-2 "]);
}

#[test]
fn a_folder_starts_only_the_servers_whose_files_hold_the_word() {
    let project = GOPLS.start_with(&[("script.py", "print(1)\n")]);
    let found = project.lsp("workspaceSymbol", ".", json!({ "query": "total" }));
    assert_has(&found, &["func total", "Not asked", "python"]);
    assert_lacks(&found, &["[python"]);
}
