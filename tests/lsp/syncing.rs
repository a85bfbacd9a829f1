//! Giving a server the text of files, in the form that it asks for and without holding up others.

use serde_json::{Value, json};

use crate::{
    shop::{CART, REFERENCES, Shop},
    support::{Rule, Step, assert_has, assert_whole, scripted},
};

#[test]
fn a_server_that_declares_incremental_sync_sees_every_edit() {
    for sync in [json!(2), json!({ "openClose": true, "change": 2 })] {
        let shop = Shop::new();
        shop.server.offer("textDocumentSync", sync);
        let endings = ["\n", "", "\r\n", "\n# 🦀", "\n# a\r# b", "\n\n\n", "\n"];
        for (round, ending) in endings.iter().enumerate() {
            shop.sandbox.write("m.toy", format!("token{round}(){ending}"));
            assert_has(&shop.check("m.toy"), &["1 problem", &format!("`token{round}`")]);
        }
    }
}

#[test]
fn a_request_that_the_server_cancels_for_good_is_not_sent_again() {
    let shop = Shop::new();
    let error =
        json!({ "code": -32802, "message": "gave up", "data": { "retriggerRequest": false } });
    shop.server.add(Rule::on(REFERENCES, [Step::RawError(error)]).once());
    assert_has(&shop.references("cart.py").error(), &["gave up"]);
    assert_eq!(shop.server.received(REFERENCES).len(), 1);
}

#[test]
fn a_change_that_clangd_never_parses_costs_a_mark_and_not_the_answer() {
    let shop = Shop::new();
    shop.server.configure("bifrost", "callTimeout", 6000);
    shop.server.configure("cpp", "command", json!(shop.server.link("clangd")));
    shop.server.offer("diagnosticProvider", Value::Null);
    shop.server.add(Rule::on("textDocument/didChange", []).holding("stuck"));
    let outline = |text: &str| {
        shop.sandbox.write("cart.cpp", format!("{CART}{text}"));
        shop.lsp("documentSymbol", "cart.cpp", json!({}))
    };
    assert_whole(&outline(""));
    assert_has(&outline("def stuck()\n"), &["stuck", "still indexing"]);
    assert_whole(&outline("def mended()\n"));
}

#[test]
fn gopls_is_made_to_reload_each_folder_with_a_new_file() {
    let shop = Shop::new();
    shop.server.configure("go", "command", json!(shop.server.link("gopls")));
    shop.sandbox.write("cart.go", CART);
    shop.check("cart.go");
    ["a.go", "b.go", "more/c.go"].iter().for_each(|file| shop.sandbox.write(file, CART));
    shop.check("cart.go");
    let documents = |method: &str| {
        let received = shop.server.received(method).into_iter();
        Vec::from_iter(received.map(|it| it.message["params"]["textDocument"].clone()))
    };
    let mut blanks = documents("textDocument/didOpen");
    blanks.retain(|document| document["text"] == "");
    let uris = ["a.go", "more/c.go"].map(|file| scripted::uri(&shop.sandbox.dir.join(file)));
    for sent in [blanks, documents("textDocument/didClose")] {
        assert_eq!(Vec::from_iter(sent.iter().map(|it| it["uri"].as_str().unwrap())), uris);
    }
}

/// A lease makes another process's `open` wait, as a slow disk would.
#[cfg(target_os = "linux")]
#[test]
fn a_slow_read_holds_up_no_other_request() {
    use std::{fs::File, os::fd::AsRawFd};

    const F_SETSIG: i32 = 10;
    let shop = Shop::new();
    shop.check("cart.py");
    // The first file is read to be opened, and the second as it has changed.
    for (file, has_changed) in [("checkout.py", false), ("cart.py", true)] {
        if has_changed {
            shop.sandbox.write(file, format!("\n{CART}"));
        }
        let leased = File::open(shop.sandbox.dir.join(file)).unwrap();
        // SAFETY: the descriptor is open, and these commands take an integer.
        let control =
            |command, value: i32| unsafe { libc::fcntl(leased.as_raw_fd(), command, value) };
        // The default signal for a waiting reader would end this process.
        assert_eq!(control(F_SETSIG, libc::SIGURG), 0);
        crate::support::eventually("a lease", || {
            (control(libc::F_SETLEASE, libc::F_WRLCK) == 0).then_some(())
        });
        let call = shop.send("documentSymbol", file, json!({}));
        let has_reader = || control(libc::F_GETLEASE, 0) == libc::F_RDLCK;
        crate::support::eventually("a reader", || has_reader().then_some(()));
        shop.mcp().request("ping", json!({}));
        assert_has(&shop.status(), &["python"]);
        assert_eq!(control(libc::F_GETLEASE, 0), libc::F_RDLCK);
        assert!(call.is_waiting(), "the ping was answered only after the read");
        drop(leased);
        assert_whole(&call.ok());
    }
}
