//! Sets up the scripted language server (`tests/scripted`) in a sandbox.
//!
//! ```text
//! let sandbox = Sandbox::new(&[("cart.py", "def total()\n")]);
//! let server = Scripted::install(&sandbox);
//! server.add(Rule::on("textDocument/hover", [Step::Exit(3)]).once());
//! ```

#[path = "../scripted/script.rs"]
mod script;

use std::{
    env::consts::EXE_SUFFIX,
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::{LazyLock, Mutex},
};

use script::{CHILD_FLAG, LOG_FILE, SCRIPT_FILE};
pub use script::{Received, Rule, Script, Step};
use serde_json::{Value, json};

use super::{Sandbox, eventually, processes};

/// A source file in the server's language.
pub const CART: &str = "class Cart\n    def total(count)\n        tax(count)\ndef tax(count)\n";
pub const HOVER: &str = "textDocument/hover";

/// The server's script and log, which all its processes in one sandbox share.
pub struct Scripted {
    folder: PathBuf,
    config_file: PathBuf,
    script: Mutex<Script>,
}

impl Scripted {
    /// Writes a `.lsp.json` that gives the server three families: `.py` files get ty's dialect,
    /// which waits for nothing; `.cs` files get csharp-ls's; `.toy` files get the generic one.
    pub fn install(sandbox: &Sandbox) -> Self {
        let folder = sandbox.top.join("scripted");
        fs::create_dir(&folder).unwrap();
        let server =
            Self { folder, config_file: sandbox.dir.join(".lsp.json"), script: Mutex::default() };
        server.change(|_| {});
        let config = json!({
            "python": { "command": server.link("ty") },
            "csharp": { "command": server.link("csharp-ls") },
            "toy": { "command": server.link("toy-ls"), "extensionToLanguage": { ".toy": "toy" }, "inert": true },
            "bifrost": { "callTimeout": 120_000 },
        });
        fs::write(&server.config_file, config.to_string()).unwrap();
        server
    }

    /// Makes the server available under a program's name, which picks its dialect.
    pub fn link(&self, name: &str) -> PathBuf {
        let link = self.folder.join(format!("{name}{EXE_SUFFIX}"));
        #[cfg(unix)]
        std::os::unix::fs::symlink(&*PROGRAM, &link).unwrap();
        #[cfg(not(unix))]
        fs::copy(&*PROGRAM, &link).unwrap();
        link
    }

    /// Sets one field of `.lsp.json`, before Bifrost starts.
    pub fn configure(&self, entry: &str, field: &str, value: impl Into<Value>) {
        let mut config: Value =
            serde_json::from_slice(&fs::read(&self.config_file).unwrap()).unwrap();
        config[entry][field] = value.into();
        fs::write(&self.config_file, config.to_string()).unwrap();
    }

    /// Changes the script, with effect from the next message.
    pub fn change(&self, change: impl FnOnce(&mut Script)) {
        let mut script = self.script.lock().unwrap();
        change(&mut script);
        let draft = self.folder.join("draft.json");
        fs::write(&draft, json!(*script).to_string()).unwrap();
        fs::rename(draft, self.folder.join(SCRIPT_FILE)).unwrap();
    }

    pub fn add(&self, rule: Rule) {
        self.change(|script| script.rules.push(rule));
    }

    /// Gives a canned result to every request for `method`.
    pub fn can(&self, method: &str, result: Value) {
        self.change(|script| script.rules.insert(0, Rule::on(method, [Step::Result(result)])));
    }

    /// Replaces a capability, in servers that start from now on. `null` withdraws it.
    pub fn offer(&self, capability: &str, value: impl Into<Value>) {
        self.change(|script| script.capabilities[capability] = value.into());
    }

    pub fn clear_rules(&self) {
        self.change(|script| script.rules.clear());
    }

    /// Whether a server has begun to follow `rule`, which applies a limited number of times.
    pub fn has_applied(&self, rule: &Rule) -> bool {
        self.folder.join(format!("used-{}-0", rule.id)).exists()
    }

    /// Ends every `Hold` and `Spin` of this name, now and later.
    pub fn release(&self, name: &str) {
        fs::write(self.folder.join(format!("released-{name}")), "").unwrap();
    }

    /// All that the servers have received, in order.
    pub fn log(&self) -> Vec<Received> {
        let log = fs::read(self.folder.join(LOG_FILE)).unwrap_or_default();
        // The last line may be half written.
        log.split(|byte| *byte == b'\n')
            .filter_map(|line| serde_json::from_slice(line).ok())
            .collect()
    }

    /// The messages received for `method`. Each process logs a `start` first.
    pub fn received(&self, method: &str) -> Vec<Received> {
        self.log().into_iter().filter(|received| received.message["method"] == method).collect()
    }

    /// Waits until `count` messages for `method` have been received, and gives the last of those.
    #[track_caller]
    pub fn wait_for(&self, method: &str, count: usize) -> Received {
        eventually(method, || self.received(method).into_iter().nth(count - 1))
    }

    /// Waits for the end of all that `SpawnChildren` started, whoever their parent is by now, and
    /// gives their number.
    #[track_caller]
    pub fn wait_until_children_are_gone(&self) -> usize {
        let children = self.received("child");
        let is_left = |child: &Received| processes::runs_with(child.pid, CHILD_FLAG);
        eventually("the end of the servers' children", || {
            (!children.iter().any(is_left)).then_some(children.len())
        })
    }
}

/// The URI of a file, for canned results.
pub fn uri(file: &Path) -> String {
    bifrost_actors::protocol::uri::from_path(file)
}

/// Plain `cargo test` builds the server, but a run of one test target does not.
static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let built = Path::new(env!("CARGO_BIN_EXE_bifrost")).parent().unwrap();
    let program = built.join(format!("examples/scripted-server{EXE_SUFFIX}"));
    let modified = |file: &Path| fs::metadata(file).and_then(|metadata| metadata.modified()).ok();
    let mut sources = fs::read_dir(package.join("tests/scripted")).unwrap().flatten();
    if sources.any(|source| modified(&source.path()) > modified(&program)) {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(package).args(["build", "--quiet", "--example", "scripted-server"]);
        cargo.args(built.ends_with("release").then_some("--release"));
        assert!(cargo.status().unwrap().success(), "the scripted server did not build");
    }
    program
});
