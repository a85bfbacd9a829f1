//! Looks at, and sends signals to, processes that a test started.

use std::time::{Duration, Instant};

use sysinfo::{
    Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System, UpdateKind,
};

fn snapshot() -> System {
    let mut system = System::new().unwrap();
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_cmd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
    system
}

/// The live descendants of `pid`, each with its command line.
pub fn descendants(pid: u32) -> Vec<(u32, String)> {
    let system = snapshot();
    let is_below = |process: &sysinfo::Process| {
        std::iter::successors(process.parent(), |parent| system.process(*parent)?.parent())
            .take(64)
            .any(|parent| parent.as_u32() == pid)
    };
    let below = system
        .processes()
        .values()
        .filter(|process| process.status() != ProcessStatus::Zombie && is_below(process));
    below
        .map(|process| {
            (
                process.pid().as_u32(),
                process.cmd().join(" ".as_ref()).to_string_lossy().into_owned(),
            )
        })
        .collect()
}

pub fn signal(pid: u32, signal: Signal) {
    assert_eq!(
        snapshot().process(Pid::from_u32(pid)).expect("the process is gone").kill_with(signal),
        Some(true)
    );
}

/// Signals `pid` and then its descendants, which may be gone by then.
pub fn signal_tree(pid: u32, signal: Signal) {
    let (system, below) = (snapshot(), descendants(pid));
    self::signal(pid, signal);
    for process in below.iter().filter_map(|(pid, _)| system.process(Pid::from_u32(*pid))) {
        process.kill_with(signal);
    }
}

/// Sends `signal` to `pid` if it is still there.
pub fn signal_if_alive(pid: u32, signal: Signal) {
    look_at(pid, |process| process.kill_with(signal));
}

pub fn is_alive(pid: u32) -> bool {
    look_at(pid, |process| process.status() != ProcessStatus::Zombie) == Some(true)
}

fn look_at<T>(pid: u32, look: impl FnOnce(&sysinfo::Process) -> T) -> Option<T> {
    let (mut system, pid) = (System::new().unwrap(), Pid::from_u32(pid));
    let wanted = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, wanted);
    system.process(pid).map(look)
}

/// Waits until all of `processes`, as [`descendants`] gave them, have ended.
#[track_caller]
pub fn wait_until_gone(processes: &[(u32, String)]) {
    for (pid, command) in processes {
        eventually(&format!("the end of {pid} ({command})"), || (!is_alive(*pid)).then_some(()));
    }
}

/// Waits for something in another process that sends no signal of it.
#[track_caller]
pub fn eventually<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(value) = check() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
