//! Bifrost with a real csharp-ls, which needs the .NET SDK. Without them these tests fail.

#[allow(dead_code, reason = "the other fixtures are for the other servers")]
#[path = "../real/fixtures.rs"]
mod fixtures;
#[path = "../support/mod.rs"]
mod support;

use fixtures::{Fixture, Project, Source};
use serde_json::json;
use support::{assert_has, assert_whole, processes};

const PROJECT: &str = r#"<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup><TargetFramework>net10.0</TargetFramework></PropertyGroup>
</Project>
"#;

const CSHARP_LS: Fixture = Fixture {
    family: "csharp",
    program: "csharp-ls",
    project: &[("Shop.csproj", PROJECT)],
    library: Source {
        path: "Cart.cs",
        sound: "public static class Cart\n{\n    public static int total(int count) => count;\n}\n",
        broken: "public class TOKEN { }\npublic static class Cart\n{\n    public static TOKEN total(int count) => new TOKEN();\n}\n",
    },
    caller: Source {
        path: "Checkout.cs",
        sound: "public static class Checkout\n{\n    public static int Pay() =>\n        Cart.total(1);\n}\n",
        broken: "public static class Checkout\n{\n    public static int Pay() =>\n        Cart.total(TOKEN);\n}\n",
    },
    extra: (
        "Extra.cs",
        "public static class Extra\n{\n    public static int More() => Cart.total(2);\n}\n",
    ),
    ..fixtures::PYRIGHT
};

fn start() -> Project {
    let project = CSHARP_LS.start();
    let restored = std::process::Command::new("dotnet")
        .arg("restore")
        .current_dir(&project.sandbox.dir)
        .status();
    assert!(restored.expect("these tests need the .NET SDK").success());
    project
}

#[test]
fn the_first_answer_is_complete_and_so_is_the_first_after_a_crash() {
    let project = start();
    let first = project.references();
    assert_has(&first, &["Checkout.cs", "total(1)"]);
    assert_whole(&first);
    let call = json!({ "line": 4, "symbol": "total" });
    assert_has(&project.lsp("definition", "Checkout.cs", call.clone()), &["1 result", "Cart.cs"]);
    assert_has(&project.lsp("hover", "Checkout.cs", call), &["count"]);

    processes::signal_tree(project.mcp.server_pid("csharp"), sysinfo::Signal::Kill);
    assert_eq!(project.references(), first);
}

#[test]
fn a_broken_and_fixed_file_or_dependency_is_seen_at_once() {
    let project = start();
    for (round, source) in [&CSHARP_LS.caller, &CSHARP_LS.library].repeat(20).iter().enumerate() {
        let token = format!("Token{round}x");
        project.sandbox.write(source.path, source.broken.replace("TOKEN", &token));
        assert_has(&project.check_caller(), &[" error ", &token]);
        project.sandbox.write(source.path, source.sound);
        assert_has(&project.check_caller(), &["no problems"]);
    }
}

#[test]
fn a_new_and_deleted_file_is_seen_at_once() {
    let project = start();
    let (before, (path, text)) = (project.references(), CSHARP_LS.extra);
    project.sandbox.write(path, text);
    assert_has(&project.references(), &["total(1)", "total(2)"]);
    std::fs::remove_file(project.sandbox.dir.join(path)).unwrap();
    assert_eq!(project.references(), before);
}
