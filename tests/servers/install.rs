use crate::{
    failure,
    machine::Machine,
    support::{Ran, assert_has, assert_lacks},
};

#[test]
fn a_pinned_version_goes_into_the_state_folder_and_runs_no_script() {
    let machine = Machine::new(&[]);
    machine.script("bin/npm", "");
    assert_has(&Ran::of(&mut machine.command(&["install", "python"])).ok(), &["Installed pyright"]);
    let prefix = format!("--prefix {} ", machine.sandbox.home.join("servers/pyright").display());
    assert_has(&machine.take_log()[0], &["--ignore-scripts", &prefix, " pyright@1."]);
}

#[test]
fn an_installation_that_cannot_be_made_says_why() {
    let machine = Machine::new(&[]);
    machine.script("bin/go", "echo 'no network' >&2; exit 3");
    for (names, parts) in [
        (&["typescript"][..], ["Node.js", "`npm` is not on PATH"]),
        (&["go"], ["no network", "failed"]),
        (&["cpp"], ["system's packages", "apt-get install clangd"]),
        (&["go", "cobol"], ["`cobol`", "python, pyrefly"]),
    ] {
        let ran = Ran::of(machine.command(&["install"]).args(names));
        assert_lacks(&ran.stdout, &["Installed"]);
        assert_has(&failure(ran), &parts);
    }
    assert_eq!(machine.take_log().len(), 1);
}
