//! A real project for each server, and the quickest right way for a bare client to drive it.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::{Value, json};

use crate::{
    bare::{Bare, uri},
    projects,
    support::{Ran, isolate},
};

pub struct Subject {
    pub name: &'static str,
    pub family: &'static str,
    /// The program and its arguments.
    pub command: &'static [&'static str],
    pub language: &'static str,
    pub project: fn(&Path) -> PathBuf,
    /// The file that is asked about, and the text that starts with the symbol there.
    pub file: &'static str,
    pub anchor: &'static str,
    /// The file that declares the symbol.
    pub declared_in: &'static str,
    /// A file with a handful of dependents.
    pub leaf: &'static str,
    /// A declaration that fails with an error quoting `TOKEN`, and the start of a comment.
    pub broken: &'static str,
    pub comment: &'static str,
    pub options: fn(&Path) -> Value,
    pub wait_until_ready: fn(&mut Bare),
    /// Asks about `files` after the first has changed, and says whether `token` is in a problem.
    pub diagnose: fn(&mut Bare, &[PathBuf], i64, Option<&str>) -> bool,
}

pub const ALL: &[&Subject] = &[
    &PYRIGHT,
    &PYREFLY,
    &TY,
    &TSSERVER,
    &TSC,
    &RUST_ANALYZER,
    &GOPLS,
    &CLANGD,
    &LARGE_PYRIGHT,
    &LARGE_TY,
];

pub const PYRIGHT: Subject = Subject {
    name: "pyright",
    family: "python",
    command: &["pyright-langserver", "--stdio"],
    language: "python",
    project: |folder| projects::FLASK.copy_to(folder),
    file: "src/flask/app.py",
    anchor: "get_debug_flag()",
    declared_in: "helpers.py",
    leaf: "src/flask/debughelpers.py",
    broken: "print(TOKEN)",
    comment: "#",
    options: |_| Value::Null,
    wait_until_ready: |bare| {
        _ = bare.wait_for("window/logMessage", |log| {
            log["message"].as_str().unwrap().starts_with("Found ")
        })
    },
    diagnose: pull,
};

const PYREFLY: Subject = Subject {
    name: "pyrefly",
    command: &["pyrefly", "lsp", "--indexing-mode", "lazy-blocking"],
    options: |_| json!({ "pyrefly": { "typeCheckingMode": "default" } }),
    wait_until_ready: |bare| _ = bare.wait_for("textDocument/publishDiagnostics", |_| true),
    diagnose: |bare, files, version, token| {
        bare.forget_unread();
        bare.notify("textDocument/didSave", json!({ "textDocument": { "uri": uri(&files[0]) } }));
        bare.wait_for("$/progress", |progress| progress["value"]["kind"] == "end");
        pull(bare, files, version, token)
    },
    ..PYRIGHT
};

pub const TY: Subject =
    Subject { name: "ty", command: &["ty", "server"], wait_until_ready: |_| {}, ..PYRIGHT };

const LARGE_PYRIGHT: Subject = Subject {
    name: "Django, pyright",
    project: |folder| projects::DJANGO.copy_to(folder),
    file: "django/contrib/auth/hashers.py",
    anchor: "get_random_string(UNUSABLE",
    declared_in: "crypto.py",
    leaf: "django/utils/termcolors.py",
    ..PYRIGHT
};

const LARGE_TY: Subject = Subject {
    name: "Django, ty",
    command: TY.command,
    wait_until_ready: TY.wait_until_ready,
    ..LARGE_PYRIGHT
};

pub const TSSERVER: Subject = Subject {
    name: "typescript-language-server",
    family: "typescript",
    command: &["typescript-language-server", "--stdio"],
    language: "typescript",
    project: |folder| {
        let root = projects::RXJS.copy_to(folder);
        let options = json!({ "strict": true, "lib": ["esnext", "dom"], "target": "esnext", "module": "preserve", "types": [] });
        fs::write(
            root.join("tsconfig.json"),
            json!({ "compilerOptions": options, "include": ["src/**/*.ts"] }).to_string(),
        )
        .unwrap();
        root
    },
    file: "src/internal/operators/map.ts",
    anchor: "operate((source",
    declared_in: "lift.ts",
    leaf: "src/internal/operators/pairwise.ts",
    broken: "console.log(TOKEN);",
    comment: "//",
    options: |_| json!({ "disableAutomaticTypingAcquisition": true, "tsserver": { "useSyntaxServer": "never" } }),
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
};

pub const TSC: Subject = Subject {
    name: "tsc 7",
    command: &["tsc", "--lsp", "--stdio"],
    options: |_| Value::Null,
    diagnose: pull,
    ..TSSERVER
};

pub const RUST_ANALYZER: Subject = Subject {
    name: "rust-analyzer",
    family: "rust",
    command: &["rust-analyzer"],
    language: "rust",
    project: |folder| projects::BYTES.copy_to(folder),
    file: "src/bytes_mut.rs",
    anchor: "panic_advance(&",
    declared_in: "lib.rs",
    leaf: "src/buf/reader.rs",
    broken: "const _: u8 = TOKEN;",
    comment: "//",
    options: |_| json!({ "checkOnSave": false, "cachePriming": { "enable": false } }),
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
};

const GOPLS: Subject = Subject {
    name: "gopls",
    family: "go",
    command: &["gopls"],
    language: "go",
    project: |folder| {
        let toolchain = Ran::of(Command::new("go").args(["env", "GOROOT"])).ok();
        let root = projects::repository_from(
            &Path::new(toolchain.trim()).join("src/text/template/parse"),
            folder,
        );
        fs::write(root.join("go.mod"), "module example.com/templates\n\ngo 1.26\n").unwrap();
        root
    },
    file: "parse.go",
    anchor: "lex(t.Name",
    declared_in: "lex.go",
    leaf: "lex.go",
    broken: "var _ = TOKEN",
    comment: "//",
    options: |_| json!({ "pullDiagnostics": true }),
    wait_until_ready: |_| {},
    diagnose: pull,
};

const CLANGD: Subject = Subject {
    name: "clangd",
    family: "cpp",
    command: &["clangd"],
    language: "c",
    project: |folder| {
        let package = tempfile::tempdir().unwrap();
        let root = projects::repository_from(
            &projects::ZLIB.copy_to(package.path()).join("src/zlib"),
            folder,
        );
        let sources = fs::read_dir(&root)
            .unwrap()
            .flatten()
            .map(|entry| entry.path())
            .filter(|file| file.extension().is_some_and(|extension| extension == "c"));
        let commands: Value = sources
            .map(|file| json!({ "directory": root, "file": file, "arguments": ["cc", "-c", file] }))
            .collect();
        fs::write(root.join("compile_commands.json"), commands.to_string()).unwrap();
        root
    },
    file: "deflate.c",
    anchor: "_tr_init(s)",
    declared_in: "_tr_init",
    leaf: "uncompr.c",
    broken: "int broken(void) { return TOKEN; }",
    comment: "//",
    options: |_| Value::Null,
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
};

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

impl Subject {
    pub fn symbol(&self) -> &str {
        self.anchor.split('(').next().unwrap()
    }

    /// The line and column of the anchor, from 0. The files are ASCII there.
    pub fn position(&self, root: &Path) -> (usize, usize) {
        let text = fs::read_to_string(root.join(self.file)).unwrap();
        text.lines()
            .enumerate()
            .find_map(|(line, text)| Some((line, text.find(self.anchor)?)))
            .unwrap()
    }

    /// A bare client that has the file open, once the server is ready.
    pub fn start_bare(&self, root: &Path) -> Bare {
        let mut command = Command::new(self.command[0]);
        // Both sides start with an empty home folder, and so with empty caches.
        command.args(&self.command[1..]);
        isolate(&mut command, &root.with_file_name("user"));
        let capabilities = json!({
            "window": { "workDoneProgress": true },
            "workspace": { "configuration": true, "workspaceFolders": true },
            "textDocument": {
                "hover": { "contentFormat": ["markdown"] },
                "diagnostic": { "dynamicRegistration": true },
                "documentSymbol": { "hierarchicalDocumentSymbolSupport": true },
                "callHierarchy": {},
            },
            "experimental": { "serverStatusNotification": true },
        });
        let options = (self.options)(root);
        let settings = json!({ "python": options, "rust-analyzer": options, "gopls": options });
        let mut bare = Bare::start(command, root, capabilities, options, settings);
        bare.notify("workspace/didChangeConfiguration", json!({ "settings": {} }));
        bare.open(&root.join(self.file), self.language);
        (self.wait_until_ready)(&mut bare);
        bare
    }

    pub fn files_named(&self, root: &Path, name: &str) -> Vec<PathBuf> {
        ignore::Walk::new(root)
            .flatten()
            .map(ignore::DirEntry::into_path)
            .filter(|file| file.ends_with(name))
            .collect()
    }

    /// The files of the language that import the module `word`.
    pub fn files_with(&self, root: &Path, word: &str) -> Vec<PathBuf> {
        let pattern = regex::Regex::new(&format!(
            r"(?m)^\s*(import|from|export|use|pub use|mod|#include) .*\b{word}\b|\b{word}::"
        ))
        .unwrap();
        let extension = Path::new(self.file).extension();
        let files = ignore::Walk::new(root)
            .flatten()
            .map(ignore::DirEntry::into_path)
            .filter(|file| file.extension() == extension);
        files.filter(|file| pattern.is_match(&fs::read_to_string(file).unwrap())).collect()
    }
}
