//! Commands that a test waits for, never without end.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, Command, Output, Stdio},
};

use super::{assert_has, assert_no_defect, processes::wait_or_kill};

/// A process with all three streams piped, which is killed when the test ends.
pub struct Running(Option<Child>);

/// What a finished command left.
#[derive(Debug)]
pub struct Ran {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Running {
    pub fn spawn(mut command: Command) -> Self {
        Self::with_stdin(&mut command, Stdio::piped())
    }

    /// Returns once it listens.
    #[track_caller]
    pub fn serve(command: Command) -> Self {
        let mut running = Self::spawn(command);
        assert_has(&running.line(), &["Serving as process"]);
        running
    }

    fn with_stdin(command: &mut Command, stdin: Stdio) -> Self {
        let child = command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        Self(Some(child.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"))))
    }

    pub fn child(&mut self) -> &mut Child {
        self.0.as_mut().unwrap()
    }

    pub fn pid(&self) -> u32 {
        self.0.as_ref().unwrap().id()
    }

    /// The next line of its output, and not a byte more.
    pub fn line(&mut self) -> String {
        let (pid, mut line) = (self.pid(), String::new());
        let mut stdout = BufReader::with_capacity(1, self.child().stdout.as_mut().unwrap());
        wait_or_kill(pid, || stdout.read_line(&mut line)).unwrap();
        line
    }

    /// Closes its input, and waits for its end.
    pub fn output(mut self) -> Output {
        let child = self.0.take().unwrap();
        wait_or_kill(child.id(), || child.wait_with_output()).unwrap()
    }

    pub fn finish(self) -> Ran {
        self.output().into()
    }
}

/// For a process whose streams the test has set itself.
impl From<Child> for Running {
    fn from(child: Child) -> Self {
        Self(Some(child))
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

impl Ran {
    /// Runs `command` with no input, and takes both its outputs wherever they were set to go.
    pub fn of(command: &mut Command) -> Self {
        Running::with_stdin(command, Stdio::null()).finish()
    }

    pub fn with_input(command: &mut Command, input: &[u8]) -> Self {
        let mut running = Running::with_stdin(command, Stdio::piped());
        let mut stdin = running.child().stdin.take().unwrap();
        std::thread::scope(|scope| {
            // The command may rightly stop reading early.
            scope.spawn(move || _ = stdin.write_all(input));
            running.finish()
        })
    }

    /// The standard output of a command that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self.stdout
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        assert_no_defect(&stderr);
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr,
        }
    }
}
