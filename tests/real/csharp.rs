//! Bifrost with the real csharp-ls. It needs the .NET SDK, which `tests/run` does not install, so
//! it is a target of its own: `cargo test --test csharp`.

#[path = "../support/mod.rs"]
mod support;

use std::process::Command;

use serde_json::json;
use support::{Ran, Sandbox, assert_has, assert_whole};

const PROJECT: &str = r#"<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup><TargetFramework>net10.0</TargetFramework></PropertyGroup>
</Project>"#;
const CALLER: &str =
    "public static class Checkout {\n  public static int Pay() => Cart.Total(1);\n}\n";

#[test]
fn an_installed_server_answers_completely_and_sees_changes() {
    let sandbox = Sandbox::new(&[
        ("Shop.csproj", PROJECT),
        (
            "Cart.cs",
            "public static class Cart {\n  public static int Total(int count) => count;\n}\n",
        ),
        ("Checkout.cs", CALLER),
        (".lsp.json", r#"{ "bifrost": { "callTimeout": 280000 } }"#),
        ("../user/.profile", ""),
    ]);
    Ran::of(Command::new("dotnet").arg("restore").current_dir(&sandbox.dir)).ok();
    sandbox.run(&["install", "csharp"]).ok();

    let mcp = sandbox.mcp();
    let first = mcp.ok(
        "lsp",
        json!({ "operation": "references", "filePath": "Cart.cs", "line": 2, "symbol": "Total" }),
    );
    assert_has(&first, &["Checkout.cs", "Cart.Total(1)"]);
    assert_whole(&first);

    let check = || mcp.ok("lsp", json!({ "operation": "diagnostics", "filePath": "Checkout.cs" }));
    for round in 0..20 {
        let token = format!("Token{round}x");
        sandbox.write("Checkout.cs", CALLER.replace('1', &token));
        assert_has(&check(), &[" error ", &token]);
        sandbox.write("Checkout.cs", CALLER);
        assert_has(&check(), &["no problems"]);
    }
}
