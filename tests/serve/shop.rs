//! A small project with the scripted server, and `bifrost serve` beside it.

// Windows runs only the tests that need no socket.
#![cfg_attr(not(unix), allow(dead_code))]

use std::{fs, path::PathBuf};

use serde_json::{Value, json};

pub use crate::support::scripted::{CART, HOVER};
use crate::support::{Mcp, Running, Sandbox, Scripted};

pub const ASK_HOVER: &[&str] = &["lsp", "hover", "cart.py", "-l", "2", "-s", "total"];

pub struct Shop {
    pub server: Scripted,
    pub sandbox: Sandbox,
}

impl Shop {
    pub fn new() -> Self {
        let files =
            [(".git/HEAD", ""), ("cart.py", CART), ("sub/pay.py", "def pay()\n    total(1)\n")];
        let sandbox = Sandbox::new(&files);
        Self { server: Scripted::install(&sandbox), sandbox }
    }

    /// Adds a repository beside the launch directory, and gives its root.
    pub fn add_root(&self, name: &str) -> PathBuf {
        let root = self.sandbox.top.join(name);
        self.sandbox.write(root.join(".git/HEAD"), "");
        self.sandbox.write(root.join("cart.py"), CART);
        root
    }

    pub fn serve(&self) -> Running {
        Running::serve(self.sandbox.command(&["serve"]))
    }

    pub fn spawn(&self, arguments: &[&str]) -> Running {
        Running::spawn(self.sandbox.command(arguments))
    }

    /// How many language servers have been started.
    pub fn starts(&self) -> usize {
        self.server.received("start").len()
    }

    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.sandbox.run(&[arguments, &["--json"]].concat()).stdout).unwrap()
    }

    pub fn sockets(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.sandbox.home.join("run")).into_iter().flatten();
        entries.map(|entry| entry.unwrap().path()).collect()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.sandbox.home.join("logs/events.jsonl")).unwrap_or_default()
    }
}

pub fn hover(mcp: &Mcp, file: impl Into<PathBuf>) -> String {
    mcp.ok("lsp", hover_arguments(file))
}

pub fn hover_arguments(file: impl Into<PathBuf>) -> Value {
    json!({ "operation": "hover", "filePath": file.into(), "line": 2, "symbol": "total" })
}
