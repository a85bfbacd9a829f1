//! A child process whose whole tree ends with its owner, however the owner ends.
//!
//! The tree runs in a job object, which Windows ends when its last handle closes.

use std::{io, process::ExitStatus};

use process_wrap::tokio::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};
use tokio::process::Command;

use super::Pipes;

pub struct ProcessTree(Box<dyn ChildWrapper>);

impl ProcessTree {
    pub fn spawn(mut command: Command) -> io::Result<(Self, Pipes)> {
        Pipes::request(&mut command);
        // Only with `KillOnDrop` does closing the job's handle end it.
        let mut child = CommandWrap::from(command).wrap(KillOnDrop).wrap(JobObject).spawn()?;
        let pipes = Pipes::new(child.stdin().take(), child.stdout().take(), child.stderr().take())?;
        Ok((Self(child), pipes))
    }

    pub fn id(&self) -> Option<u32> {
        self.0.id()
    }

    /// Waits for the child itself to exit.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.0.inner_mut().wait().await
    }

    /// Kills what is left of the tree, and gives the child's exit status.
    pub async fn end(mut self) -> io::Result<ExitStatus> {
        _ = self.0.start_kill();
        self.wait().await
    }
}
