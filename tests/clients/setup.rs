//! `bifrost setup`.

use std::{fs, path::PathBuf};

use serde_json::{Value, json};

use crate::support::{Ran, Sandbox, assert_has};

const VSCODE: (&str, &str) = ("vscode", ".vscode/mcp.json");
const CODEX: (&str, &str) = ("codex", ".codex/config.toml");

/// A build for Windows on another system knows its path without a drive.
fn program() -> PathBuf {
    std::path::absolute(env!("CARGO_BIN_EXE_bifrost")).unwrap()
}

/// `bifrost setup`, with this binary on `PATH`.
fn command(sandbox: &Sandbox, arguments: &[&str]) -> std::process::Command {
    let mut command = sandbox.command(&[&["setup"], arguments].concat());
    command.env("PATH", program().parent().unwrap());
    command
}

fn setup(sandbox: &Sandbox, arguments: &[&str]) -> Ran {
    Ran::of(&mut command(sandbox, arguments))
}

/// Checks the file after one run, and that a second changes nothing.
#[track_caller]
fn check((client, file): (&str, &str), before: &str, after: &str) {
    let sandbox = Sandbox::new(&[(file, before)]);
    for changes in [before != after, false] {
        let said = setup(&sandbox, &[client, "--project", "--write"]).ok();
        assert_eq!(String::from_utf8(sandbox.read(file)).unwrap(), after);
        assert_eq!(said.starts_with("Registered"), changes, "{said}");
    }
}

#[test]
fn each_client_gets_its_own_file_and_format() {
    let typed = json!({"bifrost": {"type": "stdio", "command": "bifrost", "args": ["mcp"]}});
    let mut in_workspace = typed.clone();
    in_workspace["bifrost"]["args"] = json!(["mcp", "--dir", "${workspaceFolder}"]);
    let plain = json!({"bifrost": {"command": "bifrost", "args": ["mcp"]}});
    for (client, file, expected) in [
        ("claude-code", ".mcp.json", json!({"mcpServers": typed})),
        ("cursor", ".cursor/mcp.json", json!({"mcpServers": in_workspace})),
        ("gemini", ".gemini/settings.json", json!({"mcpServers": plain})),
        ("vscode", ".vscode/mcp.json", json!({"servers": in_workspace})),
    ] {
        let sandbox = Sandbox::new(&[]);
        let printed = setup(&sandbox, &[client, "--project"]).ok();
        assert_eq!(fs::read_dir(&sandbox.dir).unwrap().count(), 0);
        setup(&sandbox, &[client, "--project", "--write"]).ok();
        let written = String::from_utf8(sandbox.read(file)).unwrap();
        assert_eq!(serde_json::from_str::<Value>(&written).unwrap(), expected);
        assert!(printed.ends_with(&written), "{printed}");
    }
}

#[test]
fn the_users_own_file_names_the_program_in_full() {
    for (client, usual, variable, redirected) in [
        ("claude-code", "user/.claude.json", "CLAUDE_CONFIG_DIR", ".claude.json"),
        ("codex", "user/.codex/config.toml", "CODEX_HOME", "config.toml"),
        ("gemini", "user/.gemini/settings.json", "GEMINI_CLI_HOME", ".gemini/settings.json"),
    ] {
        let sandbox = Sandbox::new(&[]);
        setup(&sandbox, &[client, "--write"]).ok();
        let written = fs::read_to_string(sandbox.top.join(usual)).unwrap();
        assert_has(&written.replace("\\\\", "\\"), &[program().to_str().unwrap()]);
        Ran::of(command(&sandbox, &[client, "--write"]).env(variable, &sandbox.dir)).ok();
        assert_eq!(sandbox.read(redirected), written.as_bytes());
    }
}

#[test]
fn json_keeps_its_comments_indentation_line_endings_and_mark() {
    let before = "// mine\n{\n\t\"servers\": {\n\t\t\"é\": { \"n\": 1.50 } // keep\n\t}\n}";
    let after = "// mine\n{\n\t\"servers\": {\n\t\t\"é\": { \"n\": 1.50 }, // keep\n\t\t\"bifrost\": {\n\
        \t\t\t\"type\": \"stdio\",\n\t\t\t\"command\": \"bifrost\",\n\t\t\t\"args\": [\"mcp\", \"--dir\", \"${workspaceFolder}\"]\n\t\t}\n\t}\n}";
    check(VSCODE, before, after);
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    check(VSCODE, &windows(before), &windows(after));
}

#[test]
fn toml_keeps_every_byte() {
    let printed = setup(&Sandbox::new(&[]), &["codex"]).ok();
    let variables = printed.lines().last().unwrap();
    assert_has(variables, &["env_vars = [\"BIFROST_HOME\", ", "\"RUSTUP_HOME\"", "\"JAVA_HOME\""]);
    let table =
        &format!("[mcp_servers.bifrost]\ncommand = \"bifrost\"\nargs = [\"mcp\"]\n{variables}\n");
    check(CODEX, "", table);
    check(CODEX, "a=1 # mine", &format!("a=1 # mine\n\n{table}"));
    let before = "\u{feff}mcp_servers.x.command = 'y'\r\n[z]\r\n# end\r\n";
    check(CODEX, before, &format!("{before}\r\n{}", table.replace('\n', "\r\n")));
    let inline = format!("bifrost = {{ command = \"bifrost\", args = [\"mcp\"], {variables} }}");
    check(CODEX, "mcp_servers = {}", &format!("mcp_servers = {{ {inline} }}"));
    check(CODEX, "mcp_servers = { x = {} }", &format!("mcp_servers = {{ {inline}, x = {{}} }}"));
}

#[test]
fn an_existing_entry_changes_only_if_its_program_has_gone() {
    let gone = json!(std::env::temp_dir().join("no such folder").join("bifrost")).to_string();
    for (client, template) in [
        (VSCODE, r#"{"servers": {"bifrost": {"command": @, "args": ["mcp", "--catalog"]}}}"#),
        (CODEX, "[mcp_servers.bifrost]\ncommand = @ # mine\nargs = ['mcp', '--catalog']\n"),
    ] {
        let wrapped = template.replace('@', "\"wrapper\"");
        check(client, &wrapped, &wrapped);
        check(client, &template.replace('@', &gone), &template.replace('@', "\"bifrost\""));
    }
}

#[test]
fn a_malformed_file_is_named_and_left_alone() {
    let cases: [(_, &[u8], _); 8] = [
        (VSCODE, b"{\n\"a\": 1\n\"b\": 2}", "line 2"),
        (VSCODE, b"[]", "not an object"),
        (VSCODE, br#"{"servers": 1}"#, "not an object"),
        (VSCODE, br#"{"servers": {}, "servers": {}}"#, "twice"),
        (VSCODE, b"\xff\xfe{\0}\0", "UTF-8"),
        (VSCODE, &[b'['; 100_000], "depth"),
        (CODEX, b"a = 1\nb =", "line 2"),
        (CODEX, b"[[mcp_servers]]", "not a table"),
    ];
    for ((client, file), content, cause) in cases {
        let sandbox = Sandbox::new(&[]);
        sandbox.write(file, content);
        let ran = setup(&sandbox, &[client, "--project", "--write"]);
        assert_eq!(ran.code, Some(2));
        assert_has(&ran.stderr.replace('\\', "/"), &[file, cause, "not changed"]);
        assert_eq!(sandbox.read(file), content);
    }
}

#[cfg(unix)]
#[test]
fn links_and_modes_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let sandbox = Sandbox::new(&[]);
    let (link, target) = (sandbox.dir.join(".mcp.json"), sandbox.top.join("dotfiles/mcp.json"));
    symlink("../dotfiles/mcp.json", &link).unwrap();
    let write = || setup(&sandbox, &["claude-code", "--project", "--write"]);
    let mode = || fs::metadata(&target).unwrap().permissions().mode() & 0o777;
    let reset = |mode| {
        fs::write(&target, "{}").unwrap();
        fs::set_permissions(&target, fs::Permissions::from_mode(mode)).unwrap();
    };
    write().ok();
    assert_eq!(mode(), 0o600);
    reset(0o640);
    write().ok();
    assert!(link.is_symlink());
    assert_eq!(mode(), 0o640);
    assert_has(&fs::read_to_string(&target).unwrap(), &["bifrost"]);
    reset(0o444);
    assert_has(&write().stderr, &["read-only"]);
    assert_eq!(fs::read(&target).unwrap(), b"{}");
    assert_eq!(fs::read_dir(target.parent().unwrap()).unwrap().count(), 1);
}

#[test]
fn each_client_gets_its_hooks_once() {
    for (client, file, after, stop, timeout) in [
        ("claude-code", ".claude/settings.json", "PostToolUse/0/hooks/0", "Stop/0/hooks/0", 10),
        ("codex", ".codex/hooks.json", "PostToolUse/0/hooks/0", "Stop/0/hooks/0", 10),
        ("gemini", ".gemini/settings.json", "AfterTool/0/hooks/0", "AfterAgent/0/hooks/0", 10_000),
        ("cursor", ".cursor/hooks.json", "postToolUse/0", "stop/0", 10),
    ] {
        let sandbox = Sandbox::new(&[]);
        assert_has(&setup(&sandbox, &[client, "--project", "--hooks"]).ok(), &["hook after-edit"]);
        assert_eq!(fs::read_dir(&sandbox.dir).unwrap().count(), 0);
        let write = || setup(&sandbox, &[client, "--project", "--hooks", "--write"]).ok();
        assert_has(&write(), &["Registered", "Added the hooks"]);
        let first = sandbox.read(file);
        assert_has(&write(), &["already has the hooks"]);
        assert_eq!(sandbox.read(file), first);

        let written: Value = serde_json::from_slice(&first).unwrap();
        let handler = |place| written.pointer(&format!("/hooks/{place}")).unwrap();
        assert_eq!(handler(after)["command"], "bifrost hook after-edit");
        assert_eq!(handler(after)["timeout"], timeout);
        assert_eq!(handler(stop)["command"], "bifrost hook before-stop");
        assert_eq!(written["version"] == 1, client == "cursor");
    }
    let sandbox = Sandbox::new(&[]);
    setup(&sandbox, &["claude-code", "--hooks", "--write"]).ok();
    assert!(sandbox.top.join("user/.claude/settings.json").exists());
    assert_has(&setup(&sandbox, &["vscode", "--hooks", "--write"]).stderr, &["no hooks"]);
    assert_eq!(fs::read_dir(&sandbox.dir).unwrap().count(), 0);
}

#[test]
fn hooks_join_the_users_own_and_a_fault_in_their_file_changes_neither() {
    const FILE: &str = ".claude/settings.json";
    let arguments = ["claude-code", "--project", "--hooks", "--write"];
    for broken in [r#"{"hooks": []}"#, r#"{"hooks": {"Stop": {}}}"#, "{"] {
        let sandbox = Sandbox::new(&[(FILE, broken)]);
        assert_eq!(setup(&sandbox, &arguments).code, Some(2));
        assert!(sandbox.read(FILE) == broken.as_bytes() && !sandbox.dir.join(".mcp.json").exists());
    }

    let gone = std::env::temp_dir().join("no such folder").join("bifrost");
    let stale = json!(format!("'{}' hook before-stop", gone.display()));
    let before = format!(
        "{{\r\n\t// mine\r\n\t\"hooks\": {{\r\n\t\t\"PostToolUse\": [{{ \"hooks\": [{{ \"command\": \"lint\" }}] }}],\r\n\
         \t\t\"Stop\": [{{ \"hooks\": [{{ \"command\": {stale} }}] }}]\r\n\t}}\r\n}}"
    );
    let sandbox = Sandbox::new(&[(FILE, &before)]);
    setup(&sandbox, &arguments).ok();
    let after = String::from_utf8(sandbox.read(FILE)).unwrap();
    assert_has(&after, &["\t// mine\r\n", "\"lint\"", "bifrost hook after-edit"]);
    assert_has(&after, &[r#""Stop": [{ "hooks": [{ "command": "bifrost hook before-stop" }] }]"#]);
    assert_eq!(after.matches('\n').count(), after.matches("\r\n").count());
}
