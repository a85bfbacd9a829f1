//! What the hook flags, and how it says so.

use std::sync::RwLock;

use serde_json::{Value, json};

use crate::support::{Ran, Sandbox, assert_has};

/// The hook passes whatever it has not judged in a second. A test that keeps the processors busy
/// holds this alone, and each run whose judgement counts shares it.
pub static PROCESSORS: RwLock<()> = RwLock::new(());

/// A repository in which everything but `build.log` is tracked.
pub fn project() -> Sandbox {
    let sandbox = Sandbox::new(&[("a.txt", "a\n"), ("src/m.c", "a\n"), ("my café/[id].ts", "a\n")]);
    sandbox.git(&["init", "-q"]);
    sandbox.git(&["add", "."]);
    sandbox.write("build.log", "old\n");
    sandbox
}

pub fn run(sandbox: &Sandbox, arguments: &[&str], input: impl AsRef<[u8]>) -> Ran {
    let _shared = PROCESSORS.read();
    sandbox.run_with_input(arguments, input)
}

pub fn event(sandbox: &Sandbox, tool: &str, input: Value) -> String {
    json!({"hook_event_name": "PreToolUse", "cwd": sandbox.dir, "tool_name": tool, "tool_input": input})
        .to_string()
}

/// Whether the hook denies `input`. Either way it must succeed and keep stderr clean.
#[track_caller]
pub fn denies(sandbox: &Sandbox, input: impl AsRef<[u8]>) -> bool {
    let _shared = PROCESSORS.read();
    denies_under_load(sandbox, input)
}

/// [`denies`], for the holder of [`PROCESSORS`].
#[track_caller]
pub fn denies_under_load(sandbox: &Sandbox, input: impl AsRef<[u8]>) -> bool {
    let ran = sandbox.run_with_input(&["hook", "route-edits"], &input);
    let shown = String::from_utf8_lossy(input.as_ref());
    assert_eq!((ran.code, ran.stderr.as_str()), (Some(0), ""), "{shown:.500}");
    if ran.stdout.is_empty() {
        return false;
    }
    let answer: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "deny");
    true
}

#[track_caller]
fn check(tool: &str, flagged: bool, commands: &[&str]) {
    let sandbox = project();
    let wrong = |command: &&&str| {
        denies(&sandbox, event(&sandbox, tool, json!({"command": command}))) != flagged
    };
    assert_eq!(commands.iter().filter(wrong).collect::<Vec<_>>(), [&""; 0]);
}

/// The hook also passes what it cannot parse in time, so each command is tried again with an edit
/// after it, which must be found.
#[track_caller]
fn check_understood_and_passed(tool: &str, commands: &[&str]) {
    check(tool, false, commands);
    let controls = commands.iter().map(|command| format!("{command}\nsed -i s/a/b/ a.txt"));
    let controls: Vec<_> = controls.collect();
    check(tool, true, &Vec::from_iter(controls.iter().map(String::as_str)));
}

pub const BASH_EDITS: &[&str] = &[
    "cd src && sed -i s/a/b/ m.c",
    "sed -Ei.bak 's/a/b/' a.txt",
    "sed -e s/a/b/ --in-place a.txt",
    "LC_ALL=C /usr/bin/sed -i '' s/a/b/ a.txt",
    "sudo -u me env A=1 timeout 5 \\sed -i s/a/b/ a.txt",
    "grep -rl a . | xargs -n 1 sed -i s/a/b/",
    "find . -name '*.c' -exec sed -i s/a/b/ {} +",
    "for f in *.txt; do sed -i \"s/a/$f/\" \"$f\"; done",
    "if [[ -f a ]]; then :; elif true; then :; else sed -i s/a/b/ a.txt; fi",
    "case $1 in a) sed -i s/a/b/ a.txt;; esac",
    "bash -lc 'sed -i s/a/b/ a.txt'",
    "perl -0777 -pi -e 's/a/b/' a.txt",
    "perl -pe 's/a/b/' -i a.txt",
    "gawk -i inplace '{print}' a.txt",
    "cat > a.txt <<'EOF'\nit's (new)\nEOF",
    "cat <<EOF >> src/m.c\n$(date)\nEOF\n",
    "cd src; echo x > m.c",
    "(cd src && true); echo x >| a.txt",
    "{ echo x; echo y; } &> a.txt",
    "echo x > \"my café/[id].ts\"",
    "echo x > my\\ café/\\[id\\].ts",
    "echo x | tee -a a.txt",
];

#[test]
fn bash_edits_are_flagged() {
    check("Bash", true, BASH_EDITS);
}

#[test]
fn other_bash_commands_pass() {
    let commands = [
        "echo \"sed -i x\"",
        "echo sed -i x # sed -i",
        "git commit -m 'stop using sed -i > a.txt'",
        "sed -n '/-i/p' a.txt | grep -i a",
        "sed -es/i/j/ a.txt",
        "perl -Mstrict -Ilib -ne print a.txt",
        "perl script.pl -i a.txt",
        "find . -exec sed -n p {} + -iname x",
        "cat > new.sh <<'EOF'\nsed -i s/a/b/ a.txt\necho x > a.txt\nEOF",
        "make > build.log 2>&1",
        "make 2>/dev/null | tee build.log",
        "sort < a.txt > \"$OUT\"",
        "cd src && echo x > a.txt",
        "cd \"$TMP\" && echo x > a.txt",
        "echo x > src",
        "[[ b > a.txt ]]",
        "ssh host sed -i s/a/b/ a.txt",
        "",
    ];
    check_understood_and_passed("Bash", &commands);
    check("Bash", false, &["sed -i s/a/b/ a.txt # shell-edit", "sed -i 'unclosed a.txt"]);
}

pub const POWERSHELL_EDITS: &[&str] = &[
    "(Get-Content a.txt) -replace 'a','b' | Set-Content a.txt",
    "set-content -Value x -Path .\\src\\m.c",
    "Add-Content -Encoding utf8 -NoNewline 'my café\\[id].ts' x",
    "@'\nit's\n'@ | Out-File -FilePath a.txt",
    "cd src; \"a `\" b\" >> m.c",
    "if ($x) { sed.exe -i s/a/b/ a.txt }",
];

#[test]
fn powershell_edits_are_flagged() {
    check("PowerShell", true, POWERSHELL_EDITS);
}

#[test]
fn other_powershell_commands_pass() {
    let commands = [
        "Write-Output 'x; Set-Content a.txt y'",
        "Set-Content new.txt a.txt",
        "Set-Content -Value a.txt new.txt",
        "Get-Content a.txt > build.log # > a.txt",
        "<# Set-Content a.txt x #> Get-Help Set-Content",
        "@\"\nSet-Content a.txt x\n\"@ | Out-File new.ps1",
    ];
    check_understood_and_passed("PowerShell", &commands);
    check("PowerShell", false, &["Set-Content a.txt x # shell-edit"]);
}

#[test]
fn only_a_read_of_text_is_flagged() {
    let sandbox = project();
    sandbox.write("wide.txt", b"\xff\xfea\0\n\0");
    sandbox.write("latin.txt", b"caf\xe9\r\n");
    sandbox.write("blob", b"a\0b");
    sandbox.write("shot.PNG", "not even binary");
    sandbox.write("book.ipynb", "{}");
    let names =
        ["a.txt", "wide.txt", "latin.txt", "blob", "shot.PNG", "book.ipynb", "src", "missing"];
    let flagged = |name: &&str| {
        denies(&sandbox, event(&sandbox, "Read", json!({"file_path": sandbox.dir.join(name)})))
    };
    assert_eq!(names.into_iter().filter(flagged).collect::<Vec<_>>(), names[..3]);
}

#[test]
fn soft_mode_advises_and_decides_nothing() {
    let sandbox = project();
    let input = event(&sandbox, "Bash", json!({"command": "sed -i s/a/b/ a.txt"}));
    let answer = |arguments: &[&str]| -> Value {
        serde_json::from_str(&run(&sandbox, arguments, &input).ok()).unwrap()
    };
    let hard = answer(&["hook", "route-edits"]);
    let advice = hard["hookSpecificOutput"]["permissionDecisionReason"].as_str().unwrap();
    assert_has(advice, &["`read`", "`edit`", "# shell-edit"]);
    assert_eq!(
        answer(&["hook", "route-edits", "--soft"]),
        json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": advice}})
    );
    assert!(!sandbox.home.exists(), "the hook keeps no state");
}

#[test]
fn wrong_arguments_neither_block_nor_deny() {
    let sandbox = project();
    let input = event(&sandbox, "Read", json!({"file_path": "a.txt"}));
    for arguments in ["hook", "hook other", "hook route-edits --sfot", "--bad hook route-edits x"] {
        let ran = sandbox.run_with_input(&arguments.split(' ').collect::<Vec<_>>(), &input);
        assert_eq!((ran.code, ran.stdout.as_str()), (Some(1), ""), "{arguments}");
        assert_has(&ran.stderr, &["bifrost hook"]);
    }
}

#[cfg(unix)]
#[test]
fn a_repository_cannot_make_the_hook_run_its_program() {
    let sandbox = project();
    sandbox.git(&["config", "core.fsmonitor", "touch marker; false"]);
    assert!(denies(&sandbox, event(&sandbox, "Bash", json!({"command": "echo > a.txt"}))));
    assert!(!sandbox.dir.join("marker").exists());
    sandbox.git(&["ls-files"]);
    assert!(sandbox.dir.join("marker").exists(), "plain git runs it");
}
