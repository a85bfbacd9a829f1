//! The four ways to make one call.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Stdio},
};

use bifrost::{Bifrost, Options, tools};
use serde_json::Value;
use tokio::runtime::Runtime;

use crate::support::{Mcp, Sandbox, processes};

const BRIDGE_TOOLS: [&str; 4] = ["hover", "check_file", "edit_file", "lsp_status"];

pub trait Door {
    fn offers(&self, tool: &str) -> bool;
    /// The text of a call that must not fail.
    fn call(&self, tool: &str, arguments: &Value) -> String;
}

impl Door for Mcp {
    fn offers(&self, tool: &str) -> bool {
        tool != "history"
    }

    fn call(&self, tool: &str, arguments: &Value) -> String {
        self.ok(tool, arguments.clone())
    }
}

pub struct Library {
    bifrost: Bifrost,
    runtime: Runtime,
}

impl Library {
    pub fn start(sandbox: &Sandbox) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let options = Options {
            launch_dir: Some(sandbox.dir.clone()),
            home: Some(sandbox.home.clone()),
            ..Options::default()
        };
        Self { bifrost: runtime.block_on(Bifrost::start(options)).unwrap(), runtime }
    }
}

impl Door for Library {
    fn offers(&self, _: &str) -> bool {
        true
    }

    fn call(&self, tool: &str, arguments: &Value) -> String {
        let (tool, arguments) =
            (tools::find(tool).unwrap(), arguments.as_object().unwrap().clone());
        let reply = self.runtime.block_on(tool.call(&self.bifrost.call(), arguments));
        assert!(!reply.status.is_error(), "{}", reply.text);
        reply.text
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        self.runtime.block_on(self.bifrost.shut_down());
    }
}

pub struct Cli<'a> {
    sandbox: &'a Sandbox,
    serve: Option<Child>,
}

impl<'a> Cli<'a> {
    pub fn one_off(sandbox: &'a Sandbox) -> Self {
        Self { sandbox, serve: None }
    }

    /// With `bifrost serve`, once it has said that it listens.
    pub fn served(sandbox: &'a Sandbox) -> Self {
        let mut serve = sandbox.command(&["serve"]).stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(serve.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        Self { sandbox, serve: Some(serve) }
    }
}

impl Door for Cli<'_> {
    fn offers(&self, tool: &str) -> bool {
        !BRIDGE_TOOLS.contains(&tool)
    }

    fn call(&self, tool: &str, arguments: &Value) -> String {
        let (words, input) = command_line(tool, arguments);
        let ran = self.sandbox.run_with_input(&words, input);
        // 1 is the status of diagnostics that find errors.
        assert!(ran.code == Some(0) || (ran.code == Some(1) && tool == "lsp"), "{ran:#?}");
        ran.stdout
    }
}

impl Drop for Cli<'_> {
    fn drop(&mut self) {
        if let Some(serve) = &mut self.serve {
            processes::signal(serve.id(), sysinfo::Signal::Term);
            serve.wait().unwrap();
        }
    }
}

/// The words and the standard input of the command that makes this call.
fn command_line<'a>(tool: &'a str, arguments: &'a Value) -> (Vec<&'a str>, &'a str) {
    let mut words = match tool {
        "lsp_servers" => vec!["servers"],
        "edit" if arguments["undo"].is_string() => vec!["undo"],
        "grep" | "glob" => vec![tool, "--format", "grouped", "-p", "."],
        _ => vec![tool],
    };
    let mut input = "";
    for (name, value) in arguments.as_object().unwrap() {
        let value = value.as_str().unwrap_or_default();
        match name.as_str() {
            "operation" | "filePath" | "pattern" | "undo" => words.push(value),
            "content" if tool == "lsp" => words.extend(["--content", value]),
            "patch" | "content" => input = value,
            "symbol" => words.extend(["--symbol", value]),
            "query" => words.extend(["--query", value]),
            "newName" => words.extend(["--new-name", value]),
            "action" => words.extend(["--action", value]),
            "check" => words.extend(["--check", value]),
            "dry_run" => words.push("--dry-run"),
            // The command prints lines by default.
            "output_mode" => {}
            _ => panic!("no flag is known for {name}"),
        }
    }
    (words, input)
}
