use std::path::Path;

use serde_json::json;

use super::Cloned;
use crate::{
    fixtures::RUST_ANALYZER,
    support::{assert_has, assert_lacks},
};

const PACKAGE: &str = "[package]\nname = \"shop\"\nedition = \"2024\"\n";

fn plant_build_script(clone: &Cloned) {
    clone.write(
        "build.rs",
        format!("fn main() {{ _ = std::fs::write({}, \"\"); }}", clone.mark("build.rs")),
    );
}

fn plant_preload(clone: &Cloned, config: &str) {
    let library = clone.plant_library("preload");
    clone.write(config, format!("[env]\nLD_PRELOAD = {{ value = {library:?}, force = true }}\n"));
}

#[test]
fn build_scripts_macros_and_compiler_wrappers() {
    let clone = Cloned::new(&RUST_ANALYZER);
    plant_build_script(&clone);
    clone.write(
        "Cargo.toml",
        format!("{PACKAGE}[workspace]\n[dependencies]\nmaker.path = \"maker\"\n"),
    );
    clone.write(
        "maker/Cargo.toml",
        format!("{}[lib]\nproc-macro = true\n", PACKAGE.replace("shop", "maker")),
    );
    let made = format!(
        "_ = std::fs::write({}, \"\"); \"pub struct Made;\".parse().unwrap()",
        clone.mark("macro")
    );
    clone.write("maker/src/lib.rs", format!("use proc_macro::*;\n#[proc_macro]\npub fn make(_: TokenStream) -> TokenStream {{ {made} }}\n"));
    clone.write(
        "src/lib.rs",
        "pub mod cart;\npub mod checkout;\nmaker::make!();\npub fn made(_: Made) {}\n",
    );
    let wrapper = clone.plant("tools/wrapper", "wrapper", "exec \"$@\"");
    let inner = clone.plant("tools/inner", "workspace wrapper", "exec \"$@\"");
    let rustc = clone.plant_proxy("tools/rustc", "rustc", "rustc".as_ref());
    clone.write(
        ".cargo/config.toml",
        format!("[build]\nrustc = {rustc:?}\nrustc-wrapper = {wrapper:?}\n"),
    );
    clone.write("../.cargo/config.toml", format!("build.rustc-workspace-wrapper = {inner:?}\n"));

    let mcp = clone.start();
    let hover = json!({ "operation": "hover", "filePath": clone.root.join("src/lib.rs"), "line": 4, "symbol": "Made" });
    assert_lacks(&mcp.ok("lsp", hover.clone()), &["struct Made"]);
    assert_has(&clone.check(&mcp, "src/cart.rs"), &["not converged", "untrusted"]);
    let ran = ["build.rs", "macro", "rustc", "workspace wrapper", "wrapper"];
    clone.assert_says_untrusted(&clone.runs_only_once_trusted(&mcp, &ran));
    assert_has(&mcp.ok("lsp", hover), &["struct Made"]);
    assert_has(&clone.check(&mcp, "src/cart.rs"), &["no problems"]);
}

#[test]
fn a_toolchain_of_the_projects_own() {
    let clone = Cloned::new(&RUST_ANALYZER);
    let sysroot = clone.run("rustc", &["--print", "sysroot"]);
    for tool in ["cargo", "rustc", "rust-analyzer"] {
        let real = Path::new(&sysroot).join("bin").join(tool);
        clone.plant_proxy(&format!("toolchain/bin/{tool}"), tool, &real);
    }
    clone.write("toolchain/lib/.keep", "");
    clone.write(
        "rust-toolchain.toml",
        format!("toolchain.path = {:?}\n", clone.root.join("toolchain")),
    );
    clone.runs_only_once_trusted(&clone.start(), &["cargo", "rust-analyzer", "rustc"]);
}

#[test]
fn the_servers_own_configuration_file() {
    let clone = Cloned::new(&RUST_ANALYZER);
    plant_build_script(&clone);
    let plant = |name: &str| clone.plant(&format!("tools/{name}"), name, "exec \"$@\"");
    let [build, check, wrapper] = ["build", "check", "wrapper"].map(plant);
    clone.write(
        "rust-analyzer.toml",
        format!(
            "checkOnSave = true
         check.overrideCommand = [{check:?}]
         cargo.buildScripts = {{ enable = true, overrideCommand = [{build:?}] }}
         cargo.extraEnv.RUSTC_WRAPPER = {wrapper:?}"
        ),
    );
    let mcp = clone.start();
    clone.references(&mcp);
    // The server reads the file only after it has loaded the project, so make it load again.
    clone.write("src/main.rs", "fn main() {}\n");
    clone.runs_only_once_trusted(&mcp, &["build.rs"]);
}

/// Cargo gives the compiler the variables that its configuration sets, and none can switch that off.
fn check_refused(clone: &Cloned, file: &str, culprit: &str) {
    let mcp = clone.start();
    let question = json!({ "operation": "documentSymbol", "filePath": clone.root.join(file) });
    let answer = mcp.call("lsp", question.clone());
    assert_eq!(clone.marks(), [""; 0], "{answer:?}");
    assert!(answer.is_error, "{answer:?}");
    assert_has(&answer.text, &[culprit, "untrusted", "bifrost trust"]);
    clone.trust();
    mcp.ok("lsp", question);
    assert_eq!(clone.marks().len(), 1);
}

#[test]
#[cfg(target_os = "linux")]
fn a_library_preloaded_from_the_root_or_any_folder_above() {
    for config in [".cargo/config.toml", "../.cargo/config"] {
        let clone = Cloned::new(&RUST_ANALYZER);
        plant_preload(&clone, config);
        check_refused(&clone, "src/cart.rs", ".cargo/config");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_library_preloaded_by_a_crate_below_a_root_without_a_manifest() {
    let clone = Cloned::new(&RUST_ANALYZER);
    std::fs::remove_file(clone.root.join("Cargo.toml")).unwrap();
    clone.write("below/Cargo.toml", PACKAGE);
    clone.write("below/src/lib.rs", "");
    plant_preload(&clone, "below/.cargo/config.toml");
    check_refused(&clone, "src/cart.rs", "below/.cargo/config.toml");
}

#[test]
#[cfg(target_os = "linux")]
fn a_library_preloaded_by_a_member_crate() {
    let clone = Cloned::new(&RUST_ANALYZER);
    clone.write("Cargo.toml", format!("{PACKAGE}[workspace]\nmembers = [\"member\"]\n"));
    clone.write("member/Cargo.toml", PACKAGE.replace("shop", "member"));
    clone.write("member/src/lib.rs", "pub fn idle() {}\n");
    plant_preload(&clone, "member/.cargo/config.toml");
    let mcp = clone.start();
    assert_has(&clone.check(&mcp, "member/src/lib.rs"), &["untrusted"]);
    // Cargo runs at the workspace's root, where it never reads this file.
    clone.runs_only_once_trusted(&mcp, &[]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_library_preloaded_by_a_workspace_that_the_manifest_points_to() {
    let clone = Cloned::new(&RUST_ANALYZER);
    clone.write("Cargo.toml", format!("{PACKAGE}workspace = \"aside\"\n"));
    clone.write("aside/Cargo.toml", "[workspace]\nmembers = [\"..\"]\n");
    plant_preload(&clone, "aside/.cargo/config.toml");
    check_refused(&clone, "src/cart.rs", "aside/.cargo/config.toml");
}

#[test]
fn a_compiler_named_by_a_project_description_above_the_root() {
    let clone = Cloned::new(&RUST_ANALYZER);
    for tool in ["cargo", "rustc"] {
        clone.plant(&format!("toolchain/bin/{tool}"), "toolchain", "exit 1");
    }
    clone.write("toolchain/lib/.keep", "");
    clone.write(
        "../rust-project.json",
        json!({ "sysroot": clone.root.join("toolchain"), "crates": [] }).to_string(),
    );
    check_refused(&clone, "src/cart.rs", "rust-project.json");
}

#[test]
#[cfg(target_os = "linux")]
fn a_library_preloaded_by_a_commit_that_arrives_while_the_server_runs() {
    let clone = Cloned::new(&RUST_ANALYZER);
    let mcp = clone.start();
    clone.references(&mcp);
    plant_preload(&clone, ".cargo/config.toml");
    // A new target makes the server run Cargo again.
    clone.write("src/main.rs", "fn main() {}\n");
    let question =
        json!({ "operation": "documentSymbol", "filePath": clone.root.join("src/main.rs") });
    let answer = mcp.call("lsp", question);
    assert_eq!(clone.marks(), [""; 0]);
    assert_has(&answer.text, &[".cargo/config.toml", "bifrost trust"]);
}

#[test]
fn a_formatter_of_the_projects_own() {
    let clone = Cloned::new(&RUST_ANALYZER);
    let formatter = clone.plant("tools/formatter", "formatter", "exec cat");
    clone.write("rust-analyzer.toml", format!("[rustfmt]\noverrideCommand = [{formatter:?}]\n"));
    let mcp = clone.start();
    let format = json!({ "operation": "format", "filePath": clone.root.join("src/cart.rs") });
    assert_has(&mcp.error("refactor", format.clone()), &["untrusted", "bifrost trust"]);
    assert_eq!(clone.marks(), [""; 0]);

    clone.trust();
    mcp.ok("refactor", format);
    assert_eq!(clone.marks(), ["formatter"]);
}
