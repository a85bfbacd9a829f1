//! Looks at, and sends signals to, processes that a test started.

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
