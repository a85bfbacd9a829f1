//! A machine on which only the programs that a test puts there are installed.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;

use crate::{
    resolution,
    support::{Sandbox, Scripted},
};

pub struct Machine {
    pub sandbox: Sandbox,
    pub server: Scripted,
    scripted: PathBuf,
}

impl Machine {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let sandbox = Sandbox::new(files);
        let server = Scripted::install(&sandbox);
        fs::remove_file(sandbox.dir.join(".lsp.json")).unwrap();
        Self { scripted: server.link("any"), server, sandbox }
    }

    /// Installs the scripted server at `path`, below the sandbox's top. `bin` is on `PATH`.
    pub fn install(&self, path: &str) -> PathBuf {
        self.script(path, &format!("exec {:?}", self.scripted))
    }

    /// Installs a script that logs its command line and goes on with `body`.
    pub fn script(&self, path: &str, body: &str) -> PathBuf {
        let (file, log) = (self.sandbox.top.join(path), self.sandbox.top.join("log"));
        self.sandbox.script(file, &format!("echo \"$0\" \"$@\" >> {log:?}\n{body}"))
    }

    /// The command lines run since the last look.
    pub fn take_log(&self) -> Vec<String> {
        let log = self.sandbox.top.join("log");
        let lines = fs::read_to_string(&log).unwrap_or_default();
        _ = fs::remove_file(log);
        lines.lines().map(str::to_owned).collect()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.sandbox.command(arguments);
        command.env("PATH", self.sandbox.top.join("bin"));
        command.env("CODE_REALITY_NODE_BIN_DIR", self.sandbox.top.join("node"));
        command
    }

    pub fn resolve(&self, arguments: &[&str]) -> Value {
        resolution(self.command(&["resolve", "--json"]).args(arguments))
    }

    /// The program that `file` gets, relative to the sandbox's top.
    #[track_caller]
    pub fn program_for(&self, file: &str) -> String {
        let found = self.resolve(&[file]);
        let program = found["executable"].as_str().unwrap_or_else(|| panic!("{found:#}"));
        Path::new(program).strip_prefix(&self.sandbox.top).unwrap().display().to_string()
    }
}
