//! How a command ends when its surroundings fail it.

use std::{io::Write, os::unix::process::ExitStatusExt};

use sysinfo::Signal;

use crate::support::{Ran, Running, Sandbox, assert_has, processes};

#[test]
fn an_interrupted_edit_finishes_its_commit_and_dies_of_the_signal() {
    let names: Vec<_> = (1000..1400).map(|number| format!("{number}.txt")).collect();
    let patch: String =
        names.iter().map(|name| format!("[{name}]\nFIND \"old\"\n+new\n")).collect();
    // A signal that comes after the commit shows nothing.
    for _ in 0..30 {
        let files = names.iter().map(|name| (name.as_str(), "old\n"));
        let sandbox = Sandbox::new(&Vec::from_iter(files));
        let is_new = |name: &String| sandbox.read(name) == b"new\n";
        let mut edit = Running::spawn(sandbox.command(&["edit", "--report", "none"]));
        edit.child().stdin.take().unwrap().write_all(patch.as_bytes()).unwrap();
        let pid = edit.pid();
        processes::wait_or_kill(pid, || {
            while !is_new(&names[0]) && edit.child().try_wait().unwrap().is_none() {
                std::thread::yield_now();
            }
        });
        processes::signal_if_alive(pid, Signal::Interrupt);
        let was_in_time = !names.iter().rev().all(is_new);
        let status = edit.output().status;
        assert!(names.iter().all(is_new));
        assert_eq!(sandbox.dir.read_dir().unwrap().count(), names.len());
        if was_in_time && status.signal() == Some(2) {
            return;
        }
        assert!(status.signal() == Some(2) || status.success(), "{status}");
    }
    panic!("no edit died of a signal that came within its commit");
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_is_a_failure() {
    let sandbox = Sandbox::new(&[("a.txt", "text\n")]);
    for words in ["read a.txt", "read a.txt --json", "history", "setup codex", "completions bash"] {
        let ran = Ran::of(&mut sandbox.shell(&format!("\"$0\" {words} > /dev/full")));
        assert_eq!(ran.code, Some(2), "{words}");
        assert_has(&ran.stderr, &["Cannot write the output"]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn json_stays_json_where_a_path_is_not_unicode() {
    use std::os::unix::ffi::OsStrExt;

    let sandbox = Sandbox::new(&[]);
    let folder = sandbox.dir.join(std::ffi::OsStr::from_bytes(b"caf\xe9"));
    sandbox.write(folder.join("a.py"), "");
    let ran = Ran::of(sandbox.command(&["resolve", "a.py", "--json"]).current_dir(folder));
    let printed: serde_json::Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_has(printed["incomplete"].as_str().unwrap(), &["no structured form"]);
    assert_has(printed["text"].as_str().unwrap(), &["family: python"]);
}

#[test]
fn a_deleted_current_folder_is_named_as_the_cause() {
    let sandbox = Sandbox::new(&[]);
    let script = "mkdir gone && cd gone && rmdir ../gone && \"$0\" history";
    assert_has(&Ran::of(&mut sandbox.shell(script)).stderr, &["The current folder"]);
}
