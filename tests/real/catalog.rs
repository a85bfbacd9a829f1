//! Servers of which Bifrost knows only the catalog's entry: an answer is right, or says that it
//! may not be.

use serde_json::{Value, json};

use crate::support::{Mcp, Sandbox, assert_has, assert_lacks, operation_on};

/// In this order Bifrost ends before its folder goes, and does not make it again.
fn start(files: &[(&str, &str)]) -> (Sandbox, Mcp) {
    let sandbox = Sandbox::new(files);
    sandbox.write(".git/HEAD", "");
    let mcp = Mcp::start(sandbox.command(&["mcp", "--catalog"]));
    (sandbox, mcp)
}

fn ask(mcp: &Mcp, operation: &str, file: &str, more: Value) -> String {
    mcp.ok("lsp", operation_on(operation, file, more))
}

/// A marker excuses a missing result, but a server that is never right proves nothing.
fn break_and_fix(
    mcp: &Mcp,
    sandbox: &Sandbox,
    file: &str,
    broken: impl Fn(usize) -> (String, String),
) {
    let sound = sandbox.read(file);
    let mut right = [0, 0];
    for round in 0..4 {
        let (text, problem) = broken(round);
        for (index, (text, expected)) in
            [(text.as_bytes(), &*problem), (&sound, "no problems")].into_iter().enumerate()
        {
            sandbox.write(file, text);
            let answer = ask(mcp, "diagnostics", file, json!({}));
            if !answer.contains("not converged") {
                assert_has(&answer, &[expected]);
                right[index] += 1;
            }
        }
    }
    assert!(right.iter().all(|count| *count >= 2), "right answers, broken and fixed: {right:?}");
}

#[test]
fn lua() {
    let caller = "local cart = require(\"cart\")\nreturn cart.total(1)\n";
    let library = "local cart = {}\nfunction cart.total(count)\n  return count\nend\nreturn cart\n";
    let (sandbox, mcp) = start(&[("cart.lua", library), ("checkout.lua", caller)]);
    let references =
        || ask(&mcp, "references", "cart.lua", json!({ "line": 2, "symbol": "total" }));
    assert_has(&references(), &["[lua @", "checkout.lua", "cart.total(1)"]);
    let definition =
        ask(&mcp, "definition", "checkout.lua", json!({ "line": 2, "symbol": "total" }));
    assert_has(&definition, &["cart.lua", "2:15"]);

    sandbox.write("extra.lua", caller.replace('1', "2"));
    assert_has(&references(), &["extra.lua", "cart.total(2)"]);
    std::fs::remove_file(sandbox.dir.join("extra.lua")).unwrap();
    assert_lacks(&references(), &["extra.lua"]);

    break_and_fix(&mcp, &sandbox, "checkout.lua", |round| {
        (format!("return Token{round}x\n"), format!("Token{round}x"))
    });
}

#[test]
fn json() {
    let (sandbox, mcp) = start(&[("a.json", "{ \"total\": 1 }\n")]);
    assert_has(&ask(&mcp, "documentSymbol", "a.json", json!({})), &["[json @", "total"]);
    let references =
        json!({ "operation": "references", "filePath": "a.json", "line": 1, "symbol": "total" });
    assert_has(&mcp.error("lsp", references), &["does not support references"]);
    break_and_fix(&mcp, &sandbox, "a.json", |round| {
        (format!("{}{{ \"total\" 1 }}\n", "\n".repeat(round)), format!("{}:11 error", round + 1))
    });
}

#[test]
fn bash() {
    let caller = "#!/bin/bash\nsource ./cart.sh\ntotal 1\n";
    let (sandbox, mcp) = start(&[
        ("cart.sh", "#!/bin/bash\ntotal() {\n  echo \"$1\"\n}\n"),
        ("checkout.sh", caller),
    ]);
    let references = ask(&mcp, "references", "cart.sh", json!({ "line": 2, "symbol": "total" }));
    assert_has(&references, &["[bash @", "checkout.sh", "total 1"]);
    break_and_fix(&mcp, &sandbox, "cart.sh", |round| {
        (format!("#!/bin/bash\ntoken{round}x=1\n"), format!("token{round}x"))
    });
}

#[test]
fn dockerfile() {
    let (sandbox, mcp) = start(&[("Dockerfile", "FROM scratch AS total\nFROM total\n")]);
    let definition = ask(&mcp, "definition", "Dockerfile", json!({ "line": 2, "symbol": "total" }));
    assert_has(&definition, &["[dockerfile @", "1:17"]);
    break_and_fix(&mcp, &sandbox, "Dockerfile", |round| {
        (format!("FROM scratch\nTOKEN{round}X a\n"), format!("TOKEN{round}X"))
    });
}

#[test]
fn html() {
    let (sandbox, mcp) = start(&[("a.html", "<style>a { color: red; }</style>\n")]);
    break_and_fix(&mcp, &sandbox, "a.html", |round| {
        (format!("<style>a {{ token{round}x: 1; }}</style>\n"), format!("token{round}x"))
    });
}

#[test]
fn css() {
    let (sandbox, mcp) =
        start(&[("a.css", ":root { --total: red; }\na { color: var(--total); }\n")]);
    let references = ask(&mcp, "references", "a.css", json!({ "line": 1, "symbol": "total" }));
    assert_has(&references, &["[css @", "2 results", "2:16"]);
    break_and_fix(&mcp, &sandbox, "a.css", |round| {
        (format!("a {{ token{round}x: 1; }}\n"), format!("token{round}x"))
    });
}
