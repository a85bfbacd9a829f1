//! Help and completions.

use crate::support::{Sandbox, assert_has};

/// The commands that a help text lists.
fn commands(help: &str) -> Vec<&str> {
    help.lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty())
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .collect()
}

fn lacking_an_example(sandbox: &Sandbox, path: &[&str]) -> Vec<String> {
    let help = sandbox.run(&[path, &["--help"]].concat()).ok();
    let command = [&["bifrost"], path].concat().join(" ");
    let has_one = help.split_once("\nExample").is_some_and(|(_, rest)| rest.contains(&command));
    let below = commands(&help)
        .into_iter()
        .flat_map(|name| lacking_an_example(sandbox, &[path, &[name]].concat()));
    (!has_one).then_some(command).into_iter().chain(below).collect()
}

#[test]
fn every_command_has_an_example() {
    let sandbox = Sandbox::new(&[]);
    let help = sandbox.run(&["--help"]).ok();
    let names = commands(&help);
    assert!(names.contains(&"hook") && names.contains(&"setup"), "{help}");
    let lacking: Vec<_> =
        names.iter().flat_map(|name| lacking_an_example(&sandbox, &[name])).collect();
    assert_eq!(lacking, [""; 0]);
}

#[test]
fn completions_cover_every_command_in_every_shell() {
    let sandbox = Sandbox::new(&[]);
    let help = sandbox.run(&["--help"]).ok();
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = sandbox.run(&["completions", shell]).ok();
        assert_has(&script, &commands(&help));
        assert_has(&script, &["route-edits", "soft"]);
    }
}
