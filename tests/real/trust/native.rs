//! gopls and clangd.

use serde_json::json;

use super::{Cloned, on_path};
use crate::{
    fixtures::{CLANGD, GOPLS},
    support::{Mcp, assert_has},
};

#[test]
fn a_go_toolchain_that_the_module_names() {
    let clone = Cloned::new(&GOPLS);
    clone.write("go.mod", "module shop\n\ngo 1.22\n\ntoolchain go1.99.0\n");
    // Go looks on PATH before it downloads a toolchain.
    let go = format!(
        "unset GOTOOLCHAIN_INTERNAL_SWITCH_VERSION; GOTOOLCHAIN=local exec {:?} \"$@\"",
        on_path("go")
    );
    clone.plant("../../bin/go1.99.0", "toolchain", &go);
    let mut command = clone.command();
    let path = format!("{}/bin:{}", clone.sandbox.top.display(), std::env::var("PATH").unwrap());
    command.env("PATH", path).env("GOTOOLCHAIN", "path");
    clone
        .assert_says_untrusted(&clone.runs_only_once_trusted(&Mcp::start(command), &["toolchain"]));
}

#[test]
fn the_c_compiler_behind_cgo() {
    let clone = Cloned::new(&GOPLS);
    clone.write(
        "native/main.go",
        "package main\n\n// #include <stdlib.h>\nimport \"C\"\n\nfunc main() { C.free(nil) }\n",
    );
    let mut command = clone.command();
    command.env("CGO_ENABLED", "1").env("CC", clone.plant_proxy("tools/cc", "cc", &on_path("cc")));
    clone.assert_says_untrusted(&clone.runs_only_once_trusted(&Mcp::start(command), &["cc"]));
}

#[test]
fn a_compiler_and_plugin_in_clangds_database() {
    let clone = Cloned::new(&CLANGD);
    let compiler = clone.plant("tools/c++", "compiler", "exit 1");
    let plugin = clone.plant_library("plugin");
    let arguments = [
        &compiler,
        &format!("-fplugin={plugin}"),
        "-Xclang",
        "-load",
        "-Xclang",
        &plugin,
        "-c",
        "checkout.cpp",
    ];
    let entry = json!({ "directory": clone.root, "file": "checkout.cpp", "arguments": arguments });
    clone.write("compile_commands.json", json!([entry]).to_string());
    clone.write(".clangd", "CompileFlags:\n  Add: [-DCONFIGURED]\n");
    clone.write("flagged.cpp", "int flag = CONFIGURED;\n");
    // clangd runs a compiler only if the user lets it.
    clone
        .sandbox
        .write(".lsp.json", json!({ "cpp": { "args": ["--query-driver=/**"] } }).to_string());

    let mcp = clone.start();
    assert_has(&clone.check(&mcp, "flagged.cpp"), &["CONFIGURED", "untrusted"]);
    clone.assert_says_untrusted(&clone.runs_only_once_trusted(&mcp, &["compiler"]));
    assert_has(&clone.check(&mcp, "flagged.cpp"), &["no problems"]);
}
