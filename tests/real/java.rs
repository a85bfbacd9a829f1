//! jdtls on Maven builds. Starting it is slow, so each test asks several things.

use serde_json::{Value, json};

use crate::{
    fixtures::{JDTLS, Project},
    support::{assert_has, assert_lacks, assert_whole, operation_on},
};

const CART: &str = "core/src/main/java/shop/Cart.java";
const TILL: &str = "app/src/main/java/app/Till.java";
const TILL_TEXT: &str = "package app;

import java.util.List;
import java.util.Map;
import shop.Cart;

public class Till {
  int pay(Cart cart, List<String> names) {
    int first = cart.size(1);
    int named = cart.size(\"é\") + names.size();
    return first + named + cart.size(2);
  }
}
";

fn pom(name: &str, rest: &str) -> String {
    format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId>\
         <artifactId>{name}</artifactId><version>1</version>{rest}</project>"
    )
}

fn two_modules() -> Project {
    let modules =
        "<packaging>pom</packaging><modules><module>core</module><module>app</module></modules>";
    let needs = "<dependencies><dependency><groupId>shop</groupId><artifactId>core</artifactId>\
                 <version>1</version></dependency></dependencies>";
    let cart = "package shop;\n\npublic class Cart {\n  public int size(int count) { return count; }\n  \
                public int size(String name) { return 1; }\n}\n";
    let project = JDTLS.start_with(&[
        ("pom.xml", &pom("all", modules)),
        ("core/pom.xml", &pom("core", "")),
        ("app/pom.xml", &pom("app", needs)),
        (CART, cart),
        ("core/src/main/java/shop/goods/Nut.java", "package shop.goods;\n\nclass Nut {}\n"),
        (TILL, &TILL_TEXT.replace('\n', "\r\n")),
    ]);
    std::fs::remove_dir_all(project.sandbox.dir.join("src")).unwrap();
    project
}

fn text(project: &Project, file: &str) -> String {
    String::from_utf8(project.sandbox.read(file)).unwrap()
}

#[track_caller]
fn refactor(project: &Project, operation: &str, file: &str, mut more: Value) -> String {
    more["check"] = "full".into();
    project.mcp.ok("refactor", operation_on(operation, file, more))
}

#[test]
fn overloads_renames_moves_and_checks_cross_modules() {
    let project = two_modules();
    for (file, line) in [(CART, 1), (TILL, 5)] {
        let package = json!({ "line": line, "symbol": "shop", "newName": "store" });
        let refusal = project.mcp.error("refactor", operation_on("rename", file, package));
        assert_has(&refusal, &["a package", "cannot be renamed"]);
    }
    let ambiguous = operation_on("references", CART, json!({ "symbol": "size" }));
    assert_has(&project.mcp.error("lsp", ambiguous), &["size(int count)", "size(String name)"]);
    let found = project.lsp("references", CART, json!({ "symbol": "Cart.size(int)" }));
    assert_has(&found, &["3 results", "size(1)", "size(2)"]);
    assert_whole(&found);
    assert_whole(&project.lsp("workspaceSymbol", CART, json!({ "query": "Cart" })));

    let renamed =
        refactor(&project, "rename", CART, json!({ "symbol": "size(int)", "newName": "count" }));
    assert_has(&renamed, &["no new problems"]);
    let till = TILL_TEXT.replace("size(1", "count(1").replace("size(2", "count(2");
    assert_eq!(text(&project, TILL), till.replace('\n', "\r\n"));

    let patch = format!("[{CART}]\nFIND \"int count)\" EXPECT 1\n+int count, int more)\n");
    let edit = json!({ "patch": patch, "check": "full", "dry_run": true });
    assert_has(&project.mcp.ok("edit", edit), &["Till.java", "not applicable"]);

    let bag = CART.replace("Cart", "Bag");
    let renamed = refactor(&project, "rename", CART, json!({ "symbol": "Cart", "newName": "Bag" }));
    assert_has(&renamed, &["no new problems"]);
    assert_has(&text(&project, &bag), &["class Bag"]);

    let to_new_package = json!({ "newName": bag.replace("shop/", "shop/fresh/"), "dry_run": true });
    assert_has(&refactor(&project, "moveFile", &bag, to_new_package), &["were not updated"]);
    let moved = bag.replace("shop/", "shop/goods/");
    assert_has(
        &refactor(&project, "moveFile", &bag, json!({ "newName": moved })),
        &["no new problems"],
    );
    assert_has(&text(&project, &moved), &["package shop.goods;"]);
    assert_has(&text(&project, TILL), &["import shop.goods.Bag;"]);

    refactor(&project, "removeUnusedImports", TILL, json!({}));
    assert_lacks(&text(&project, TILL), &["Map"]);
    assert_has(&project.lsp("diagnostics", ".", json!({})), &["no problems"]);

    project.sandbox.write("app/notes/Loose.java", "class Loose { Missing a; }\n");
    assert_has(&project.lsp("diagnostics", "app/notes/Loose.java", json!({})), &["not converged"]);
    let written = ignore::Walk::new(&project.sandbox.dir).flatten();
    let written = written.filter(|entry| entry.path().is_file()).count();
    assert_eq!(written, 7, "the server wrote into the project");
    assert!(!project.sandbox.dir.join("app/.project").exists());
}

#[test]
fn a_build_that_does_not_load_gives_its_cause_until_it_is_mended() {
    let needs = "<dependencies><dependency><groupId>shop</groupId><artifactId>lost</artifactId>\
                 </dependency></dependencies>";
    let project = JDTLS.start_with(&[("pom.xml", &pom("shop", needs))]);
    let checked = project.check_caller();
    assert_has(&checked, &["did not load", "dependency.version", "not converged"]);
    assert_lacks(&checked, &["no problems"]);
    project.sandbox.write("pom.xml", pom("shop", ""));
    assert_has(&project.check_caller(), &["no problems"]);
}

#[test]
fn a_fields_accessors_keep_their_names() {
    let project = two_modules();
    let class = "package shop;\nclass Fault extends Exception {\n  String message;\n  \
                 @Override public String getMessage() { return message; }\n}\n";
    let file = CART.replace("Cart", "Fault");
    project.sandbox.write(&file, class);
    let rename = json!({ "line": 3, "symbol": "message", "newName": "text" });
    assert_has(&refactor(&project, "rename", &file, rename), &["no new problems"]);
    assert_eq!(text(&project, &file), class.replace(" message", " text"));
}

#[test]
fn a_subclass_with_the_name_of_its_base_keeps_its_constructor() {
    let project = two_modules();
    let classes = |base: &str| {
        format!(
            "package shop;\npublic class Forms {{\n  static class {base} {{\n    {base}() {{}}\n  }}\n  \
             static class Wide {{\n    static class Part extends Forms.{base} {{\n      \
             Part() {{}}\n    }}\n  }}\n}}\n"
        )
    };
    let file = CART.replace("Cart", "Forms");
    project.sandbox.write(&file, classes("Part"));
    let rename = json!({ "line": 4, "symbol": "Part", "newName": "Base" });
    assert_has(&refactor(&project, "rename", &file, rename), &["no new problems"]);
    assert_eq!(text(&project, &file), classes("Base"));
}

#[test]
fn packages_are_found_without_a_build_file() {
    let sandbox = crate::support::Sandbox::new(&[
        (".git/HEAD", ""),
        ("src/com/acme/Cart.java", "// package other;\npackage com.acme;\npublic class Cart {}\n"),
        ("src/com/acme/Item.java", "package com.acme;\npublic class Item { Cart cart; }\n"),
    ]);
    let question = operation_on("diagnostics", "src/com/acme/Item.java", json!({}));
    assert_has(&sandbox.mcp().ok("lsp", question), &["no problems"]);
}
