//! A scratch project with a home folder of its own.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use super::Mcp;

pub struct Sandbox {
    /// The launch directory.
    pub dir: PathBuf,
    /// `BIFROST_HOME`.
    pub home: PathBuf,
    /// The folder that holds both, for what must lie outside the launch directory.
    pub top: PathBuf,
    _scratch: tempfile::TempDir,
}

/// What a finished command left.
#[derive(Debug)]
pub struct Ran {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let scratch = tempfile::Builder::new().prefix("bf").tempdir().unwrap();
        let top = dunce::canonicalize(scratch.path()).unwrap();
        let sandbox =
            Self { dir: top.join("work"), home: top.join("state"), top, _scratch: scratch };
        fs::create_dir(&sandbox.dir).unwrap();
        for (name, content) in files {
            sandbox.write(name, content);
        }
        sandbox
    }

    /// Writes a file, and its folders, relative to the launch directory.
    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.dir.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        fs::read(self.dir.join(name)).unwrap()
    }

    /// `bifrost` with `arguments`, cut off from the user's own state and configuration.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bifrost"));
        command.args(arguments).current_dir(&self.dir).env("BIFROST_HOME", &self.home);
        isolate(&mut command, &self.top.join("user"));
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        Ran::of(self.command(arguments).stdin(Stdio::null()))
    }

    pub fn run_with_input(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Ran {
        Ran::with_input(&mut self.command(arguments), input.as_ref())
    }

    /// Starts `bifrost mcp` and shakes hands with it.
    pub fn mcp(&self) -> Mcp {
        Mcp::start(self.command(&["mcp"]))
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    pub fn with_input(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stdin = child.stdin.take().unwrap();
        std::thread::scope(|scope| {
            // The command may rightly stop reading early.
            scope.spawn(move || _ = stdin.write_all(input));
            child.wait_with_output().unwrap().into()
        })
    }

    /// The standard output of a command that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self.stdout
    }
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

/// Gives `command` the home folder `home`, and none of the user's settings but for the Rust toolchain.
pub fn isolate(command: &mut Command, home: &Path) {
    for (variable, folder) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
        if let (None, Some(home)) = (std::env::var_os(variable), std::env::home_dir()) {
            command.env(variable, home.join(folder));
        }
    }
    command.env("HOME", home).env("USERPROFILE", home);
    for variable in [
        "BIFROST_CONFIG",
        "BIFROST_CATALOG",
        "BIFROST_STRUCTURED",
        "CODE_REALITY_NODE_BIN_DIR",
        "VIRTUAL_ENV",
    ] {
        command.env_remove(variable);
    }
}
