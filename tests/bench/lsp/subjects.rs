//! The pairs of a server and a project that are measured.

use std::{fmt, path::Path};

use serde_json::{Value, json};

use super::{projects::*, servers::*};
use crate::{
    measure::timed,
    support::{Mcp, Sandbox, assert_has, assert_lacks},
};

#[derive(Clone, Copy)]
pub struct Subject {
    pub server: &'static Server,
    pub project: &'static Project,
}

pub const ALL: [Subject; 18] = [
    Subject::of(&PYRIGHT, &FLASK),
    Subject::of(&PYRIGHT, &DJANGO),
    Subject::of(&PYREFLY, &FLASK),
    Subject::of(&PYREFLY, &DJANGO),
    Subject::of(&TY, &FLASK),
    Subject::of(&TY, &DJANGO),
    Subject::of(&TSSERVER, &RXJS),
    Subject::of(&TSSERVER, &EFFECT),
    Subject::of(&TSC, &RXJS),
    Subject::of(&TSC, &EFFECT),
    Subject::of(&RUST_ANALYZER, &BYTES),
    Subject::of(&RUST_ANALYZER, &TOKIO),
    Subject::of(&GOPLS, &TEMPLATES),
    Subject::of(&GOPLS, &GO_X),
    Subject::of(&CLANGD, &ZLIB),
    Subject::of(&CLANGD, &LIBGIT2),
    Subject::of(&JDTLS, &SLF4J),
    Subject::of(&VUE, &VUE_THEME),
];

/// Those of `subjects` whose name starts with `BIFROST_BENCH_SERVER`.
pub fn chosen(subjects: &[Subject]) -> Vec<Subject> {
    let prefix = std::env::var("BIFROST_BENCH_SERVER").unwrap_or_default();
    let named = subjects.iter().filter(|subject| subject.to_string().starts_with(&prefix));
    let chosen: Vec<_> = named.copied().collect();
    assert!(!chosen.is_empty(), "no server and project of this part start with `{prefix}`");
    chosen
}

impl Subject {
    pub const fn of(server: &'static Server, project: &'static Project) -> Self {
        Self { server, project }
    }

    /// A committed copy of the project, in which Bifrost will use this server.
    pub fn sandbox(self) -> Sandbox {
        let sandbox = Sandbox::new(&[]);
        (self.project.copy_to)(&sandbox.dir);
        let config = json!({
            self.server.family: { "command": self.server.command[0] },
            // The bare server and the compiler run no linter.
            "ruff": { "disabled": true },
        });
        sandbox.write(".lsp.json", config.to_string());
        if self.server.language == "vue" {
            sandbox.install_framework("vue", &sandbox.dir);
        }
        sandbox.write(".git/info/exclude", "target\nnode_modules\n");
        sandbox.git(&["add", "--all"]);
        sandbox.git(&["commit", "--quiet", "--message", "Start"]);
        sandbox
    }

    /// The arguments of an `lsp` call about the project's symbol.
    pub fn question(self, root: &Path, operation: &str) -> Value {
        let (line, symbol) = (self.project.position(root).0 + 1, self.project.symbol());
        json!({ "operation": operation, "filePath": root.join(self.project.file), "line": line, "symbol": symbol, "query": symbol })
    }

    /// What the answer to `operation` must hold, whoever gives it.
    pub fn expected(self, operation: &str) -> &'static str {
        match operation {
            "definition" | "workspaceSymbol" => self.project.declared_in,
            "hover" => self.project.symbol(),
            "references" | "incomingCalls" => self.project.file.rsplit('/').next().unwrap(),
            _ => self.project.declares,
        }
    }

    /// Times an `lsp` call, and checks what follows the lines that repeat the question.
    #[track_caller]
    pub fn ask(self, mcp: &Mcp, root: &Path, operation: &str) -> f64 {
        let question = self.question(root, operation);
        let (time, answer) = timed(|| mcp.ok("lsp", question));
        // Mentions in a macro's body or under an `#if` are rightly named as open.
        assert_lacks(&answer, &["still indexing", "not converged", "\nincomplete:"]);
        assert_has(answer.splitn(3, '\n').last().unwrap(), &[self.expected(operation)]);
        time
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} on {}", self.server.name, self.project.name)
    }
}
