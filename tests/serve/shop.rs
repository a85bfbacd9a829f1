//! A small project with the scripted server, and `bifrost serve` beside it.

// Windows runs only the tests that need no socket.
#![cfg_attr(not(unix), allow(dead_code))]

use std::{
    fs,
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Child, Command, Stdio},
};

use serde_json::{Value, json};

use crate::support::{Mcp, Ran, Sandbox, Scripted, assert_has};

pub const CART: &str = "class Cart\n    def total(count)\n        tax(count)\ndef tax(count)\n";
pub const HOVER: &str = "textDocument/hover";
pub const ASK_HOVER: &[&str] = &["lsp", "hover", "cart.py", "-l", "2", "-s", "total"];

pub struct Shop {
    pub server: Scripted,
    pub sandbox: Sandbox,
}

/// A process that is killed when the test ends.
pub struct Running(Option<Child>);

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

impl Running {
    pub fn spawn(mut command: Command) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Self(Some(command.spawn().unwrap()))
    }

    /// Returns once it listens.
    pub fn serve(command: Command) -> Self {
        let mut running = Self::spawn(command);
        assert_has(&running.line(), &["Serving as process"]);
        running
    }

    pub fn child(&mut self) -> &mut Child {
        self.0.as_mut().unwrap()
    }

    pub fn line(&mut self) -> String {
        let mut line = String::new();
        BufReader::with_capacity(1, self.child().stdout.as_mut().unwrap())
            .read_line(&mut line)
            .unwrap();
        line
    }

    pub fn pid(&self) -> u32 {
        self.0.as_ref().unwrap().id()
    }

    pub fn finish(mut self) -> Ran {
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            _ = child.kill();
            _ = child.wait();
        }
    }
}

/// A shell that runs `script` where and as `bifrost` would run, with that program as `$0`.
pub fn shell(bifrost: &Command, script: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", script]).arg(bifrost.get_program());
    shell.current_dir(bifrost.get_current_dir().unwrap());
    for (name, value) in bifrost.get_envs() {
        match value {
            Some(value) => shell.env(name, value),
            None => shell.env_remove(name),
        };
    }
    shell
}
