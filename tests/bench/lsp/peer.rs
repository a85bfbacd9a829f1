//! Bifrost beside mcpls, another MCP bridge, on the same servers and projects.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::{Value, json};

use super::{
    Ours,
    subjects::{self, Subject},
    variant,
};
use crate::{
    measure::{self, Target, median, paired, row, timed},
    support::{Mcp, Sandbox},
};

const ROUNDS: usize = 31;
const CHANGE_ROUNDS: usize = 10;

pub fn run() {
    let program = install();
    for subject in [&subjects::PYRIGHT, &subjects::TSSERVER, &subjects::RUST_ANALYZER] {
        let (ours, sandbox) = (Ours::start(subject), Sandbox::new(&[]));
        let our_first = ours.ask("definition", subject.declared_in);
        let peer = Peer::start(&program, subject, &sandbox);
        // It answers before its server is ready, so its time runs until it is right.
        let until_right =
            || (0..100_000).any(|_| peer.ask("get_definition").1.contains(subject.declared_in));
        let (first, is_right) = timed(until_right);
        assert!(is_right, "mcpls never found the definition");
        row(
            &format!("{}: cold start to a right definition", subject.name),
            (our_first, first),
            Target::None,
        );

        for (operation, tool, expected) in [
            ("hover", "get_hover", "```"),
            ("definition", "get_definition", subject.declared_in),
            ("references", "get_references", subject.declared_in),
        ] {
            let checked = |_| {
                let (time, answer) = peer.ask(tool);
                assert!(answer.contains(expected), "{answer}");
                time
            };
            row(
                &format!("{}: {operation}", subject.name),
                paired(ROUNDS, |_| ours.ask(operation, expected), checked),
                Target::None,
            );
        }

        let original = fs::read_to_string(&peer.file).unwrap();
        let (mut our_times, mut peer_times, mut wrong) = (Vec::new(), Vec::new(), 0);
        for round in 0..2 * CHANGE_ROUNDS {
            let (text, token) = variant(subject, &original, round, round % 2 == 0);
            our_times.push(ours.diagnose(&original, round, token.is_some()));
            fs::write(&peer.file, text).unwrap();
            let (time, answer) = peer.ask("get_diagnostics");
            wrong += usize::from(
                answer.contains(token.as_deref().unwrap_or("token_")) != token.is_some(),
            );
            peer_times.push(time);
        }
        let case = format!(
            "{}: diagnostics after a change (mcpls wrong in {wrong} of {})",
            subject.name,
            2 * CHANGE_ROUNDS
        );
        row(&case, (median(our_times), median(peer_times)), Target::None);
    }
}

struct Peer {
    mcp: Mcp,
    file: PathBuf,
    position: (usize, usize),
}

impl Peer {
    fn start(program: &Path, subject: &Subject, sandbox: &Sandbox) -> Self {
        let root = (subject.project)(&sandbox.dir);
        let extension = subject.file.rsplit('.').next().unwrap();
        let (language, server, arguments) =
            (subject.language, subject.command[0], json!(subject.command[1..]));
        let config = format!(
            "[workspace]\nroots = [{}]\n\n[[lsp_servers]]\nlanguage_id = \"{language}\"\ncommand = \"{server}\"\nargs = {arguments}\nfile_patterns = [\"**/*.{extension}\"]\n",
            json!(root)
        );
        sandbox.write("../mcpls.toml", config);
        let mut command = Command::new(program);
        command
            .arg("--config")
            .arg(sandbox.top.join("mcpls.toml"))
            .args(["--log-level", "error"])
            .current_dir(&root)
            .stderr(Stdio::null());
        Self {
            mcp: Mcp::start(command),
            file: root.join(subject.file),
            position: subject.position(&root),
        }
    }

    /// The whole response, as it reports some failures as protocol errors.
    fn ask(&self, tool: &str) -> (f64, String) {
        let (line, character) = self.position;
        let arguments = json!({ "file_path": self.file, "line": line + 1, "character": character + 1, "include_declaration": true });
        let (time, response): (f64, Value) = timed(|| {
            self.mcp.request("tools/call", json!({ "name": tool, "arguments": arguments }))
        });
        (time, response.to_string())
    }
}

fn install() -> PathBuf {
    let root = measure::cache().join("mcpls");
    let program = root.join("bin/mcpls");
    if !program.exists() {
        let mut cargo = Command::new(env!("CARGO"));
        assert!(
            cargo
                .args(["install", "--quiet", "--locked", "mcpls@0.6.0", "--root"])
                .arg(&root)
                .status()
                .unwrap()
                .success()
        );
    }
    program
}
