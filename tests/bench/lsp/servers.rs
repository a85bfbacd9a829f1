//! Each server, and the quickest right way for a bare client to drive it. Its arguments and options
//! are those that Bifrost gives it, where they change the work that it does.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::{Value, json};

use crate::{
    bare::{Bare, uri},
    support::{Sandbox, on_path},
};

pub struct Server {
    pub name: &'static str,
    pub family: &'static str,
    /// The program and its arguments.
    pub command: &'static [&'static str],
    pub language: &'static str,
    /// A declaration that fails with an error quoting `TOKEN`, and the start of a comment.
    pub broken: &'static str,
    pub comment: &'static str,
    pub options: fn() -> Value,
    /// Adds to the command and the options what depends on the bare client's folders.
    pub configure: fn(&Sandbox, &mut Command, &mut Value),
    pub wait_until_ready: fn(&mut Bare),
    /// Asks about `files` after the first has changed, and says whether `token` is in a problem.
    pub diagnose: fn(&mut Bare, &[PathBuf], i64, Option<&str>) -> bool,
}

impl Server {
    /// `original` with a new last line of code, and the token in it if that line is broken.
    pub fn variant(&self, original: &str, round: usize, is_broken: bool) -> Variant {
        let token = is_broken.then(|| format!("token_{round}_"));
        let line = match &token {
            Some(token) => self.broken.replace("TOKEN", token),
            None => format!("{} round {round}", self.comment),
        };
        let (code, markup) =
            original.split_at(original.find("</script>").unwrap_or(original.len()));
        Variant { text: format!("{code}\n\n\n{line}\n{markup}"), token }
    }
}

pub struct Variant {
    pub text: String,
    pub token: Option<String>,
}

impl Variant {
    /// Whether `diagnostics` quote this text's token, or none if it has none.
    pub fn agrees_with(&self, diagnostics: &str) -> bool {
        diagnostics.contains(self.token.as_deref().unwrap_or("token_")) == self.token.is_some()
    }
}

pub const PYRIGHT: Server = Server {
    name: "pyright",
    family: "python",
    command: &["pyright-langserver", "--stdio"],
    language: "python",
    broken: "print(TOKEN)",
    comment: "#",
    options: || Value::Null,
    configure: |_, _, _| {},
    wait_until_ready: |bare| {
        _ = bare.wait_for("window/logMessage", |log| {
            log["message"].as_str().unwrap().starts_with("Found ")
        })
    },
    diagnose: pull,
};

pub const PYREFLY: Server = Server {
    name: "pyrefly",
    command: &[
        "pyrefly",
        "lsp",
        "--indexing-mode=lazy-blocking",
        "--workspace-indexing-limit=1000000",
    ],
    options: || json!({ "pyrefly": { "typeCheckingMode": "default" } }),
    wait_until_ready: |bare| _ = bare.wait_for("textDocument/publishDiagnostics", |_| true),
    diagnose: |bare, files, version, token| {
        bare.forget_unread();
        bare.notify("textDocument/didSave", json!({ "textDocument": { "uri": uri(&files[0]) } }));
        bare.wait_for("$/progress", |progress| progress["value"]["kind"] == "end");
        pull(bare, files, version, token)
    },
    ..PYRIGHT
};

pub const TY: Server =
    Server { name: "ty", command: &["ty", "server"], wait_until_ready: |_| {}, ..PYRIGHT };

pub const TSSERVER: Server = Server {
    name: "typescript-language-server",
    family: "typescript",
    command: &["typescript-language-server", "--stdio"],
    language: "typescript",
    broken: "console.log(TOKEN);",
    comment: "//",
    options: || json!({ "disableAutomaticTypingAcquisition": true, "tsserver": { "useSyntaxServer": "never" } }),
    wait_until_ready: |_| {},
    diagnose: |bare, files, _, token| {
        let questions = files.iter().flat_map(|file| {
            ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"]
                .map(|name| json!([name, { "file": uri(file) }]))
        });
        let answers = questions.map(|arguments| {
            bare.request(
                "workspace/executeCommand",
                json!({ "command": "typescript.tsserverRequest", "arguments": arguments }),
            )
        });
        quotes(answers, token)
    },
    ..PYRIGHT
};

pub const VUE: Server = Server {
    name: "Vue's plugin",
    language: "vue",
    configure: |sandbox, _, options| {
        let location = sandbox.home.join("servers/vue");
        let plugin =
            json!({ "name": "@vue/typescript-plugin", "location": location, "languages": ["vue"] });
        options["plugins"] = json!([plugin]);
    },
    ..TSSERVER
};

pub const TSC: Server = Server {
    name: "tsc 7",
    command: &["tsc", "--lsp", "--stdio"],
    options: || Value::Null,
    diagnose: pull,
    ..TSSERVER
};

pub const RUST_ANALYZER: Server = Server {
    name: "rust-analyzer",
    family: "rust",
    command: &["rust-analyzer"],
    language: "rust",
    broken: "const _: u8 = TOKEN;",
    comment: "//",
    options: || {
        let search = json!({ "kind": "all_symbols", "limit": 1_000_000 });
        json!({ "checkOnSave": false, "cachePriming": { "enable": false }, "workspace": { "symbol": { "search": search } } })
    },
    wait_until_ready: |bare| {
        _ = bare.wait_for("experimental/serverStatus", |status| status["quiescent"] == true)
    },
    diagnose: |bare, files, version, token| {
        bare.forget_unread();
        bare.notify("rust-analyzer/runFlycheck", json!({ "textDocument": null }));
        pull(bare, files, version, None);
        // Only `cargo check` knows an unknown name, and its results come before the end of its run.
        let published = token.map(|token| {
            bare.wait_for("textDocument/publishDiagnostics", |published| {
                published.to_string().contains(token)
            })
        });
        bare.wait_for("$/progress", |progress| {
            progress["token"].to_string().contains("flycheck") && progress["value"]["kind"] == "end"
        });
        published.is_some()
    },
    ..PYRIGHT
};

pub const GOPLS: Server = Server {
    name: "gopls",
    family: "go",
    command: &["gopls"],
    language: "go",
    broken: "var _ = TOKEN",
    comment: "//",
    options: || json!({ "pullDiagnostics": true, "symbolScope": "workspace" }),
    wait_until_ready: |_| {},
    ..PYRIGHT
};

pub const CLANGD: Server = Server {
    name: "clangd",
    family: "cpp",
    command: &[
        "clangd",
        "--limit-results=0",
        "--limit-references=0",
        "--log=error",
        "--use-dirty-headers",
    ],
    language: "c",
    broken: "int broken(void) { return TOKEN; }",
    comment: "//",
    options: || Value::Null,
    wait_until_ready: |bare| {
        _ = bare.wait_for("$/progress", |progress| progress["value"]["kind"] == "end")
    },
    diagnose: |bare, _, version, token| {
        quotes(
            [bare.wait_for("textDocument/publishDiagnostics", |published| {
                published["version"] == version
            })],
            token,
        )
    },
    ..PYRIGHT
};

pub const JDTLS: Server = Server {
    name: "jdtls",
    family: "java",
    command: &["jdtls"],
    language: "java",
    broken: "class Broken { int value = TOKEN; }",
    comment: "//",
    options: || {
        let settings = json!({
            "autobuild": { "enabled": false },
            "edit": { "validateAllOpenBuffersOnChanges": false },
            "references": { "includeAccessors": false, "includeDecompiledSources": false },
            "symbols": { "includeSourceMethodDeclarations": true },
        });
        json!({ "settings": { "java": settings } })
    },
    configure: configure_jdtls,
    wait_until_ready: |bare| {
        _ = bare.wait_for("language/status", |status| status["type"] == "ServiceReady")
    },
    diagnose: |bare, files, _, token| {
        bare.forget_unread();
        // Without this event, jdtls 1.57 takes the file to be out of sync, and refuses renames.
        let event = json!({ "uri": uri(&files[0]), "type": 2 });
        bare.notify("workspace/didChangeWatchedFiles", json!({ "changes": [event] }));
        for file in files {
            let arguments = json!([uri(file), "thisFile", false]);
            let command =
                json!({ "command": "java.project.refreshDiagnostics", "arguments": arguments });
            bare.request("workspace/executeCommand", command);
        }
        // A delayed report on an earlier text can come first.
        let current = bare.wait_for("textDocument/publishDiagnostics", |published| {
            published["uri"] == uri(&files[0])
                && quotes([published.clone()], token) == token.is_some()
        });
        quotes([current], token)
    },
};

/// Like Bifrost's, it has a new workspace at each start, and keeps its index of the JDK.
fn configure_jdtls(sandbox: &Sandbox, command: &mut Command, _: &mut Value) {
    let program = dunce::canonicalize(on_path("jdtls")).unwrap();
    let (prefix, state) = (program.ancestors().nth(2).unwrap(), sandbox.top.join("jdtls"));
    let defaults = state.join("defaults.ini");
    sandbox.write(&defaults, "org.eclipse.jdt.core/enableParallelJavaIndexSearch=false\n");
    sandbox.write(state.join("tooling/gradle/versions.json"), "[]");
    let options = [
        "-Xms128m",
        "-XX:+UseSerialGC",
        "-XX:TieredStopAtLevel=1",
        "-Djava.import.generatesMetadataFilesAtProjectRoot=false",
        &format!("-Djdt.core.sharedIndexLocation={}", state.join("index").display()),
        &format!("-Declipse.pluginCustomization={}", defaults.display()),
    ];
    command.env("CONDA_PREFIX", prefix).env("XDG_CACHE_HOME", &state);
    command.arg("--java-executable").arg(prefix.join("bin/java"));
    command.arg("-data").arg(state.join(fastrand::u32(..).to_string()));
    command.args(options.map(|option| format!("--jvm-arg={option}")));
    // A download that fails here would be remembered in the Maven repository of both sides.
    let store = Some("/etc/ssl/certs/java/cacerts").filter(|store| Path::new(store).exists());
    command.args(store.map(|store| format!("--jvm-arg=-Djavax.net.ssl.trustStore={store}")));
}

fn pull(bare: &mut Bare, files: &[PathBuf], _: i64, token: Option<&str>) -> bool {
    quotes(
        files.iter().map(|file| {
            bare.request("textDocument/diagnostic", json!({ "textDocument": { "uri": uri(file) } }))
        }),
        token,
    )
}

/// With no token, whether any token is quoted.
fn quotes(answers: impl IntoIterator<Item = Value>, token: Option<&str>) -> bool {
    answers
        .into_iter()
        .filter(|answer| answer.to_string().contains(token.unwrap_or("token_")))
        .count()
        > 0
}
