//! csharp-ls's documented behaviour, played by the scripted server.

use serde_json::json;

use crate::{
    shop::{CART, CHECKOUT, Shop, begin, end, hold},
    support::{Rule, Step, assert_has, assert_lacks},
};

const CART_FILE: &str = "shop/Lib/Cart.cs";

fn solution() -> Shop {
    let shop = Shop::new();
    for (file, text) in [
        ("shop/Shop.slnx", ""),
        ("shop/Lib/Lib.csproj", ""),
        (CART_FILE, CART),
        ("shop/App/App.csproj", ""),
        ("shop/App/Checkout.cs", CHECKOUT),
    ] {
        shop.sandbox.write(file, text);
    }
    shop
}

#[test]
fn one_server_loads_the_solution_on_demand_and_holds_requests_meanwhile() {
    let shop = solution();
    shop.server.configure(
        "csharp",
        "settings",
        json!({ "csharp": { "solutionPathOverride": "Shop.slnx" } }),
    );
    let settings =
        Step::Ask("workspace/configuration".into(), json!({ "items": [{ "section": "csharp" }] }));
    shop.server.add(
        Rule::on("*", [settings, begin("Loading"), hold("load"), end("Loading"), Step::Answer])
            .once(),
    );
    let first = shop.references(CART_FILE);
    shop.server.wait_for("$/bifrost/probe", 1);
    shop.server.release("load");
    first.assert_right();
    assert_has(&shop.check("shop/App/Checkout.cs"), &["no problems"]);
    assert_eq!((shop.pids("shop").len(), shop.server.received("start").len()), (1, 1));
    assert!(
        shop.server
            .log()
            .iter()
            .any(|reply| reply.message["result"][0]["solutionPathOverride"] == "Shop.slnx")
    );
}

#[test]
fn a_file_in_no_project_is_neither_clean_nor_examined() {
    let shop = solution();
    shop.references(CART_FILE).assert_right();
    shop.sandbox.write("shop/Stray.cs", "def stray()\n    total(missing())\n");
    // The server takes no notice of a document that it cannot place.
    shop.server.change(|script| script.ignores = Some("Stray.cs".into()));
    let text = shop.check("shop/Stray.cs");
    assert_has(&text, &["not converged", "no project"]);
    assert_lacks(&text, &["no problems"]);
    assert_has(&shop.references(CART_FILE).ok(), &["incomplete", "Stray.cs", "no project"]);
    assert_has(&shop.references("shop/Stray.cs").ok(), &["incomplete"]);
}

/// The server would answer from the old project for five seconds.
#[test]
fn a_changed_project_file_gets_a_new_server() {
    let shop = solution();
    shop.references(CART_FILE).assert_right();
    shop.sandbox.write("shop/App/App.csproj", "<Project />");
    shop.references(CART_FILE).assert_right();
    assert_eq!(shop.pids("shop").len(), 2);
    assert_lacks(&shop.status(), &["failure"]);
}

#[test]
fn a_project_of_another_solution_is_not_examined() {
    let shop = solution();
    let listed = r#"<Project Path="Lib/Lib.csproj" /><Project Path="App\App.csproj" />"#;
    shop.sandbox.write("shop/Shop.slnx", listed);
    shop.sandbox.write("shop/Tools.sln", r#"Project("{0}") = "Tool", "Tool\Tool.csproj", "{1}""#);
    shop.sandbox.write("shop/Tool/Tool.csproj", "");
    shop.references(CART_FILE).assert_right();
    let command = shop.sandbox.run(&["resolve", CART_FILE]).ok();
    assert_has(&command, &["--solution", "Shop.slnx"]);

    shop.sandbox.write("shop/Tool/Report.cs", "def report()\n    total(3)\n");
    shop.server.change(|script| script.ignores = Some("Report.cs".into()));
    assert_has(&shop.references(CART_FILE).ok(), &["incomplete", "Report.cs"]);
    assert_has(
        &shop.check("shop/Tool/Report.cs"),
        &["not converged", "no project of", "Shop.slnx"],
    );
}

#[test]
fn an_edit_behind_a_condition_is_named() {
    let (shop, file) = (solution(), "shop/Lib/Tax.cs");
    shop.sandbox.write(file, "class Tax {\n  int low;\n#if DEBUG\n  int high;\n#endif\n}\n");
    let rename = |name: &str| {
        let patch = format!("[{file}]\nFIND \"{name}\"\n+{name}er\n");
        shop.mcp().ok("edit", json!({ "patch": patch, "check": "full" }))
    };
    assert_lacks(&rename("low"), &["turned off"]);
    assert_has(&rename("high"), &["may be turned off (shop/Lib/Tax.cs:4)"]);
}
