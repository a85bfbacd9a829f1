//! The bare client's side of each case.

use std::{fs, path::PathBuf, process::Command};

use serde_json::{Value, json};

use super::{servers::Variant, subjects::Subject};
use crate::{
    bare::{Bare, uri},
    measure::timed,
    support::{Sandbox, assert_has, isolate},
};

pub struct Baseline {
    bare: Bare,
    subject: Subject,
    position: Value,
    open: Vec<PathBuf>,
    version: i64,
}

impl Baseline {
    /// Starts the server and opens the project's file. The time runs until the server is ready.
    pub fn start(subject: Subject, sandbox: &Sandbox) -> (f64, Self) {
        let (server, file) = (subject.server, sandbox.dir.join(subject.project.file));
        let (line, character) = subject.project.position(&sandbox.dir);
        let mut command = Command::new(server.command[0]);
        isolate(command.args(&server.command[1..]), &sandbox.top.join("user"));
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
        let mut options = (server.options)();
        (server.configure)(sandbox, &mut command, &mut options);
        let settings = json!({ "python": options, "rust-analyzer": options, "gopls": options });
        let (time, bare) = timed(|| {
            let mut bare = Bare::start(command, &sandbox.dir, capabilities, options, settings);
            bare.notify("workspace/didChangeConfiguration", json!({ "settings": {} }));
            bare.open(&file, server.language);
            (server.wait_until_ready)(&mut bare);
            bare
        });
        let position = json!({ "textDocument": { "uri": uri(&file) }, "position": { "line": line, "character": character } });
        (time, Self { bare, subject, position, open: vec![file], version: 1 })
    }

    #[track_caller]
    pub fn ask(&mut self, operation: &str) -> f64 {
        let (mut params, bare) = (self.position.clone(), &mut self.bare);
        let (time, answer) = timed(|| match operation {
            "workspaceSymbol" => {
                bare.request("workspace/symbol", json!({ "query": self.subject.project.symbol() }))
            }
            "incomingCalls" => incoming_calls(bare, params),
            _ => {
                params["context"] = json!({ "includeDeclaration": true });
                bare.request(&format!("textDocument/{operation}"), params)
            }
        });
        assert_has(&answer.to_string(), &[self.subject.expected(operation)]);
        time
    }

    pub fn open(&mut self, files: &[PathBuf]) {
        for file in files {
            if !self.open.contains(file) {
                self.bare.open(file, self.subject.server.language);
                self.open.push(file.clone());
            }
        }
    }

    /// Gives the first of `files` a new text, and times the diagnostics of them all.
    pub fn change(&mut self, files: &[PathBuf], Variant { text, token }: &Variant) -> f64 {
        fs::write(&files[0], text).unwrap();
        self.version += 1;
        let (time, is_quoted) = timed(|| {
            let document = json!({ "uri": uri(&files[0]), "version": self.version });
            self.bare.notify("textDocument/didChange", json!({ "textDocument": document, "contentChanges": [{ "text": text }], "wantDiagnostics": true }));
            (self.subject.server.diagnose)(&mut self.bare, files, self.version, token.as_deref())
        });
        assert_eq!(is_quoted, token.is_some());
        time
    }
}

fn incoming_calls(bare: &mut Bare, position: Value) -> Value {
    let mut prepared = bare.request("textDocument/prepareCallHierarchy", position.clone());
    // pyrefly knows a function only where it is declared.
    if prepared[0].is_null() {
        let declared = bare.request("textDocument/definition", position);
        let declared = declared.get(0).unwrap_or(&declared);
        let position = json!({ "textDocument": { "uri": declared["uri"] }, "position": declared["range"]["start"] });
        prepared = bare.request("textDocument/prepareCallHierarchy", position);
    }
    bare.request("callHierarchy/incomingCalls", json!({ "item": prepared[0] }))
}
