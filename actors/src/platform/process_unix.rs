//! A child process whose whole tree ends with its owner, however the owner ends.
//!
//! A guard process leads the child's group and reads a pipe that only the owner holds. When that
//! pipe closes, even by SIGKILL, the guard kills the group. On Linux it first kills descendants
//! that left the group, which it knows by a mark in the environment that they inherit. It looks
//! again after each round, as a build may have started another process meanwhile.

use std::{
    io,
    process::{ExitStatus, Stdio},
};

use rustix::process::{Pid, Signal, kill_process};
use tokio::process::{Child, Command};

use super::Pipes;

const GUARD: &str = r#"trap '' HUP INT TERM
read -r _
for _ in 1 2 3 4 5; do
    marked=$(grep -lsF "$1" /proc/[0-9]*/environ)
    [ "$marked" ] || break
    for found in $marked; do
        found=${found#/proc/}
        kill -KILL "${found%/environ}"
    done
done
kill -KILL 0"#;

pub struct ProcessTree {
    child: Child,
    guard: Child,
}

impl ProcessTree {
    pub fn spawn(mut command: Command) -> io::Result<(Self, Pipes)> {
        let mark = format!("BIFROST_TREE_{:032X}", fastrand::u128(..));
        let guard = Command::new("/bin/sh")
            .args(["-c", GUARD, "bifrost-guard", &mark])
            .env("PATH", "/usr/bin:/bin:/run/current-system/sw/bin")
            .env("LC_ALL", "C")
            .current_dir("/")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let group = guard.id().ok_or(io::ErrorKind::NotFound)?;
        Pipes::request(&mut command);
        let mut child =
            command.env(mark, "1").process_group(group as i32).kill_on_drop(true).spawn()?;
        let pipes = Pipes::new(child.stdin.take(), child.stdout.take(), child.stderr.take())?;
        Ok((Self { child, guard }, pipes))
    }

    pub fn id(&self) -> Option<u32> {
        self.child.id()
    }

    /// Waits for the child itself to exit.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.wait().await
    }

    /// Kills what is left of the tree, and gives the child's exit status.
    pub async fn end(mut self) -> io::Result<ExitStatus> {
        _ = self.child.start_kill();
        self.release_guard();
        _ = self.guard.wait().await;
        self.child.wait().await
    }

    fn release_guard(&mut self) {
        drop(self.guard.stdin.take());
        // Whoever froze the group froze the guard too.
        if let Some(guard) = self.guard.id().and_then(|id| Pid::from_raw(id as i32)) {
            _ = kill_process(guard, Signal::CONT);
        }
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        self.release_guard();
    }
}
