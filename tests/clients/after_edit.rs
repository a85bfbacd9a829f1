//! `hook after-edit` and `hook before-stop`, on events with the fields that each client documents.

use std::process::Command;

use serde_json::{Value, json};
use sysinfo::Signal;

use crate::support::{
    Mcp, Ran, Rule, Running, Sandbox, Scripted, Step, assert_has, assert_lacks, eventually,
    processes,
};

const SOUND: &str = "def total(count)\nold_error()\n";
const BROKEN: &str = "def sum(count)\nold_error()\n";
const CAUSED: [&str; 2] = ["checkout.py", "`total` is not defined"];

struct Project {
    server: Scripted,
    sandbox: Sandbox,
}

impl Project {
    fn new() -> Self {
        let sandbox = Sandbox::new(&[
            ("cart.py", SOUND),
            ("checkout.py", "from cart import total\ntotal(1)\n"),
            ("sub/notes.txt", ""),
        ]);
        let server = Scripted::install(&sandbox);
        for arguments in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "first"]] {
            sandbox.git(arguments);
        }
        Self { server, sandbox }
    }

    /// An MCP client that is a child of this process, as the hooks are, with its server running.
    fn agent(&self, flags: &[&str]) -> Mcp {
        let mcp = Mcp::start(self.sandbox.command(&[&["mcp"], flags].concat()));
        mcp.ok("lsp", json!({ "operation": "documentSymbol", "filePath": "cart.py" }));
        mcp
    }

    /// Run by a shell, in a folder that the agent has changed into.
    fn command(&self, hook: &str) -> Command {
        let mut command = self.sandbox.shell(&format!("\"$0\" hook {hook}; exit $?"));
        command.current_dir(self.sandbox.dir.join("sub"));
        command.envs(
            ["CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR"].map(|name| (name, &self.sandbox.dir)),
        );
        command
    }

    /// The reply, or null if there is none.
    #[track_caller]
    fn hook(&self, hook: &str, event: &Value) -> Value {
        let ran = Ran::with_input(&mut self.command(hook), event.to_string().as_bytes());
        assert_eq!(ran.stderr, "");
        match ran.ok().as_str() {
            "" => Value::Null,
            reply => serde_json::from_str(reply).unwrap(),
        }
    }

    /// The reply that must come. On a busy machine a hook's time can run out first, and then the
    /// next brings it.
    #[track_caller]
    fn reply(&self, hook: &str, event: &Value) -> Value {
        eventually("a reply", || Some(self.hook(hook, event)).filter(|reply| !reply.is_null()))
    }

    #[track_caller]
    fn write_silently(&self, session: &str, file: &str, text: &str) {
        assert_eq!(self.hook("after-edit", &self.written(session, file, text)), Value::Null);
    }

    /// What the hook says of a write that breaks something.
    #[track_caller]
    fn write(&self, session: &str, file: &str, text: &str) -> String {
        let reply = self.reply("after-edit", &self.written(session, file, text));
        reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap().into()
    }

    /// Writes a file, and gives the event of Claude Code's Write for that.
    fn written(&self, session: &str, file: &str, text: &str) -> Value {
        let path = self.sandbox.dir.join(file);
        let original = std::fs::read_to_string(&path).ok();
        self.sandbox.write(file, text);
        let kind = if original.is_some() { "update" } else { "create" };
        json!({
            "session_id": session, "hook_event_name": "PostToolUse", "cwd": path.parent(),
            "tool_name": "Write", "tool_input": { "file_path": path, "content": text },
            "tool_response": { "type": kind, "filePath": path, "originalFile": original },
        })
    }

    #[track_caller]
    fn stop(&self, session: &str) -> String {
        let event =
            json!({ "session_id": session, "hook_event_name": "Stop", "stop_hook_active": false });
        self.hook("before-stop", &event)["reason"].as_str().unwrap_or_default().into()
    }
}

/// Checks both hooks of one client. `events` gives its events for the change from [`SOUND`] to
/// [`BROKEN`], and `replies` are whole, with `TEXT` in place of the verdict.
#[track_caller]
fn check(events: impl Fn(&str) -> [Value; 2], replies: [Value; 2]) {
    let project = Project::new();
    let _agent = project.agent(&[]);
    project.sandbox.write("cart.py", BROKEN);
    let events = events(project.sandbox.dir.to_str().unwrap());
    for ((hook, event), expected) in ["after-edit", "before-stop"].iter().zip(&events).zip(replies)
    {
        let mut reply = project.reply(hook, event);
        let places = [
            "/hookSpecificOutput/additionalContext",
            "/additional_context",
            "/reason",
            "/followup_message",
        ];
        let place = places.iter().find(|place| expected.pointer(place).is_some()).unwrap();
        let text = std::mem::replace(reply.pointer_mut(place).expect(hook), "TEXT".into());
        assert_eq!(reply, expected);
        assert_has(text.as_str().unwrap(), &CAUSED);
        assert_lacks(text.as_str().unwrap(), &["old_error"]);
    }
    assert_eq!(project.hook("before-stop", &events[1]), Value::Null);
    assert_eq!(project.server.received("start").len(), 1);
}

fn context(event: &str) -> Value {
    json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": "TEXT" } })
}

fn with(mut common: Value, own: Value) -> Value {
    common.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
    common
}

#[test]
fn claude_code() {
    let events = |dir: &str| {
        let common = json!({ "session_id": "s", "transcript_path": "/t.jsonl", "cwd": format!("{dir}/sub"), "permission_mode": "default" });
        let file = format!("{dir}/cart.py");
        let after = json!({
            "hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_use_id": "t",
            "tool_input": { "file_path": file, "old_string": "total", "new_string": "sum", "replace_all": false },
            "tool_response": { "filePath": file, "originalFile": SOUND, "structuredPatch": [] },
        });
        [after, json!({ "hook_event_name": "Stop", "stop_hook_active": false })]
            .map(|own| with(common.clone(), own))
    };
    check(events, [context("PostToolUse"), json!({ "decision": "block", "reason": "TEXT" })]);
}

#[test]
fn codex() {
    let events = |dir: &str| {
        let common = json!({ "session_id": "s", "turn_id": "1", "transcript_path": null, "cwd": dir, "model": "m", "permission_mode": "default" });
        let patch = "*** Begin Patch\n*** Update File: cart.py\n@@\n-def total(count)\n+def sum(count)\n old_error()\n*** End Patch\n";
        let after = json!({
            "hook_event_name": "PostToolUse", "tool_name": "apply_patch", "tool_use_id": "t",
            "tool_input": { "command": patch }, "tool_response": "Success.",
        });
        let stop = json!({ "hook_event_name": "Stop", "stop_hook_active": false, "last_assistant_message": null });
        [after, stop].map(|own| with(common.clone(), own))
    };
    check(events, [context("PostToolUse"), json!({ "decision": "block", "reason": "TEXT" })]);
}

#[test]
fn gemini_cli() {
    let events = |dir: &str| {
        let common = json!({ "session_id": "s", "transcript_path": "/t.json", "cwd": dir, "timestamp": "2026-01-01T00:00:00Z" });
        let after = json!({
            "hook_event_name": "AfterTool", "tool_name": "replace",
            "tool_input": { "file_path": "cart.py", "old_string": "total", "new_string": "sum" },
            "tool_response": { "llmContent": "Done.", "returnDisplay": "Done." },
        });
        let stop = json!({ "hook_event_name": "AfterAgent", "prompt": "p", "prompt_response": "r", "stop_hook_active": false });
        [after, stop].map(|own| with(common.clone(), own))
    };
    check(events, [context("AfterTool"), json!({ "decision": "deny", "reason": "TEXT" })]);
}

#[test]
fn cursor() {
    let events = |dir: &str| {
        let common = json!({ "conversation_id": "c", "generation_id": "g", "model": "m", "workspace_roots": [dir] });
        let after = json!({
            "hook_event_name": "postToolUse", "tool_name": "Write", "tool_output": "{}", "duration": 5,
            "tool_input": { "file_path": format!("{dir}/cart.py"), "content": BROKEN },
        });
        let stop = json!({ "hook_event_name": "stop", "status": "completed", "loop_count": 0 });
        [after, stop].map(|own| with(common.clone(), own))
    };
    check(events, [json!({ "additional_context": "TEXT" }), json!({ "followup_message": "TEXT" })]);
}

#[test]
fn a_patch_that_deletes_moves_and_adds_is_followed() {
    let project = Project::new();
    let _agent = project.agent(&[]);
    let apply = |patch: &str| {
        let event = json!({
            "hook_event_name": "PostToolUse", "tool_name": "apply_patch", "cwd": project.sandbox.dir,
            "tool_input": { "command": format!("*** Begin Patch\n{patch}*** End Patch\n") },
        });
        project.reply("after-edit", &event).to_string()
    };
    project.sandbox.git(&["mv", "checkout.py", "pay é.py"]);
    project.sandbox.write("new.py", "fresh_error()\n");
    let said = apply(
        "*** Update File: checkout.py\n*** Move to: pay é.py\n*** Add File: new.py\n+fresh_error()\n",
    );
    assert_has(&said, &["1 new problem", "`fresh_error`"]);
    project.sandbox.git(&["rm", "-q", "cart.py"]);
    assert_has(&apply("*** Delete File: cart.py\n"), &["pay é.py", CAUSED[1]]);
}

#[test]
fn the_hooks_and_the_tools_keep_one_account_and_say_nothing_twice() {
    for flags in [&[][..], &["--no-share"]] {
        let project = Project::new();
        let agent = project.agent(flags);
        project.write_silently("s", "cart.py", &format!("{SOUND}# fine\n"));
        project.write_silently("s", "sub/notes.txt", "text");
        assert_eq!(project.stop("s"), "");
        assert_has(&project.write("s", "cart.py", BROKEN), &CAUSED);
        project.write_silently("s", "cart.py", &format!("{BROKEN}# more\n"));

        let own = json!({ "path": "own.py", "content": "own_error()\n", "check": "full" });
        assert_has(&agent.ok("write", own), &["1 new problem", "1 of yours still"]);
        // A fix by any other means counts.
        project.sandbox.write("cart.py", SOUND);
        let said = project.stop("s");
        assert_has(&said, &["1 new problem", "`own_error`"]);
        assert_eq!(project.stop("s"), "");
    }
}

#[test]
fn a_further_edit_of_a_file_needs_no_new_baseline_unless_another_has_changed_it() {
    let project = Project::new();
    let _agent = project.agent(&[]);
    let text = |names: &[&str]| String::from_iter(names.iter().map(|name| format!("{name}()\n")));
    let baselines = || {
        let changes = project.server.received("textDocument/didChange");
        changes
            .iter()
            .filter(|it| it.message["params"]["contentChanges"][0]["text"] == text(&["one"]))
            .count()
    };
    project.write("s", "own.py", &text(&["one"]));
    let before = baselines();
    project.hook("after-edit", &project.written("s", "own.py", &text(&["one", "two"])));
    assert_has(&project.stop("s"), &["`two`"]);
    assert_eq!(baselines(), before);

    project.sandbox.write("own.py", text(&["one", "two", "foreign"]));
    let said = project.write("s", "own.py", &text(&["one", "two", "foreign", "three"]));
    assert_has(&said, &["1 new problem", "`three`"]);
}

#[test]
fn an_agent_is_not_told_of_anothers_errors() {
    let project = Project::new();
    // With two clients under one process, only the session tells whose a hook is.
    let _agents = [project.agent(&[]), project.agent(&[])];
    assert_has(&project.write("one", "cart.py", BROKEN), &CAUSED);
    project.write_silently("other", "checkout.py", "from cart import total\ntotal(1)\n# note\n");
    assert_eq!(project.stop("other"), "");
    let again = json!({ "session_id": "one", "hook_event_name": "Stop", "stop_hook_active": true });
    assert_eq!(project.hook("before-stop", &again), Value::Null);
    assert_has(&project.stop("one"), &CAUSED);
}

#[test]
fn a_folder_that_the_agent_has_changed_into_is_not_trusted() {
    for has_client in [true, false] {
        let project = Project::new();
        project.server.configure("toy", "inert", false);
        let _agent = has_client.then(|| project.agent(&[]));
        let _serve = (!has_client).then(|| Running::serve(project.sandbox.command(&["serve"])));
        project.sandbox.write("../clone/.git/HEAD", "");
        project.write_silently("s", "../clone/a.toy", "missing()\n");
        assert_eq!(project.stop("s"), "");
        assert!(project.server.received("start").iter().all(|start| start.root != "clone"));
        project.hook("after-edit", &project.written("s", "a.toy", "missing()\n"));
        assert_has(&project.stop("s"), &["`missing`"]);
    }
}

#[test]
fn a_stuck_server_or_a_frozen_host_gives_silence_and_the_verdict_comes_later() {
    let project = Project::new();
    let agent = project.agent(&[]);
    project
        .server
        .add(Rule::on("textDocument/diagnostic", [Step::Hold("held".into()), Step::Answer]));
    project.write_silently("s", "cart.py", BROKEN);
    project.server.release("held");
    assert_has(&project.stop("s"), &CAUSED);

    processes::signal(agent.pid(), Signal::Stop);
    processes::signal(agent.host_pid(), Signal::Stop);
    let said = project.hook("after-edit", &project.written("s", "new.toy", "missing()\n"));
    processes::signal(agent.pid(), Signal::Continue);
    assert_eq!(said, Value::Null);
}

#[test]
fn what_is_not_understood_passes_silently() {
    let project = Project::new();
    let edit = |input: Value| {
        json!({ "hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_input": input })
            .to_string()
    };
    for hook in ["after-edit", "before-stop"] {
        for input in [
            String::new(),
            "[".repeat(100_000),
            "[1]".into(),
            r#"{"hook_event_name": "SessionStart"}"#.into(),
            edit(json!(7)),
            edit(json!({ "file_path": "/dev/zero" })),
            edit(json!({ "file_path": "absent\0.py", "old_string": "", "new_string": "" })),
        ] {
            let ran = Ran::with_input(&mut project.command(hook), input.as_bytes());
            assert_eq!((ran.code, ran.stdout + &ran.stderr), (Some(0), String::new()));
        }
    }
    assert!(project.server.received("start").is_empty());
}

#[test]
fn a_first_edit_outside_git_is_no_part_of_the_baseline() {
    let project = Project::new();
    std::fs::remove_dir_all(project.sandbox.dir.join(".git")).unwrap();
    let agent = project.sandbox.mcp();
    assert_has(&project.write("s", "cart.py", BROKEN), &CAUSED);
    assert_has(&agent.ok("check", json!({})), &CAUSED);
    let late = project.sandbox.mcp().ok("check", json!({}));
    assert_has(&late, &["unchecked: any change until now"]);
    assert_lacks(&late, &["no new problems"]);
}

#[test]
fn an_edit_that_is_made_again_is_told_of_again() {
    let project = Project::new();
    let _agent = project.agent(&[]);
    for _ in 0..2 {
        let mut event = project.written("s", "cart.py", BROKEN);
        event["tool_response"].take();
        project.hook("after-edit", &event);
        let said = eventually("the errors", || Some(project.stop("s")).filter(|it| !it.is_empty()));
        assert_has(&said, &CAUSED);
        project.sandbox.git(&["checkout", "-q", "."]);
        assert_eq!(project.stop("s"), "");
    }
}

#[test]
fn an_error_that_was_fixed_and_comes_back_is_told_of_again() {
    let project = Project::new();
    let agent = project.agent(&[]);
    let edit = |patch: &str| agent.ok("edit", json!({ "patch": patch, "check": "full" }));
    for _ in 0..2 {
        edit("[cart.py]\nFIND \"total\"\n+sum\n");
        assert_has(&project.stop("s"), &CAUSED);
        edit("[cart.py]\nFIND \"sum\"\n+total\n");
    }
}
