//! A tag vouches only for the text that it was shown with.

use serde_json::json;

use crate::{project::*, support::*};

#[test]
fn a_stale_or_missing_tag_is_refused_with_the_current_lines() {
    let project = Project::with("a\nb\n");
    let patch = project.tagged("[a#]\nPUT 2.=2:\n+x");
    project.write("a", "new\na\nb\n");
    let header = format!("[a#{}]", tag_of(b"new\na\nb\n"));
    project.refused(&patch, &["stale", &header, "1:new\n2:a\n3:b"]);
    project.refused("[a]\nPUT 2.=2:\n+x", &["need the file's tag", &header]);
    project.refused(&format!("[a#{}]\nFIND \"b\"\n+x", tag_of(b"a\nb\n")), &["stale"]);
}

#[test]
fn a_collision_is_refused_between_separate_runs() {
    let project = Project::with("first\n");
    let tag = tag_of(b"first\n");
    let twin = (0..).map(|n| format!("{n}\n")).find(|text| tag_of(text.as_bytes()) == tag).unwrap();
    project.run(&["read", "a"]).ok();
    project.write("a", &twin);
    project.refused_call("write", json!({ "path": "a", "tag": tag, "content": "x" }), &["stale"]);
    let patch = format!("[a#{tag}]\nPUT 1.=1:\n+x\n");
    let ran = project.run_with_input(&["edit"], &patch);
    assert_eq!((ran.code, project.read("a")), (Some(1), twin.clone().into()));
    assert_has(&ran.stderr, &["stale", &format!("1:{twin}")]);
    // The refusal has now shown the new text under that tag.
    project.run_with_input(&["edit"], &patch).ok();
}

#[test]
fn replacing_a_line_that_was_never_shown_earns_a_warning() {
    let project = Project::with((1..=90).map(|n| format!("row {n}\n")).collect::<String>());
    project.mcp.ok("read", json!({ "path": "a", "limit": 10 }));
    assert_lacks(&project.edit("[a#]\nPUT 1.=1:\n+x\n+y"), &["warning"]);
    assert_lacks(&project.edit("[a#]\nPUT 11.=11:\n+z"), &["warning"]);
    assert_has(&project.edit("[a#]\nPUT 71.=71:\n+z"), &["never shown", "`row 70`"]);
}

#[test]
fn the_warning_names_the_first_and_last_line_that_were_never_shown() {
    let project = Project::with("row\n".repeat(40));
    for offset in [1, 11] {
        project.mcp.ok("read", json!({ "path": "a", "offset": offset, "limit": 5 }));
    }
    for (lines, unseen) in [("3.=13", "6-10"), ("5.=20", "6-20"), ("8.=11", "8-10"), ("11.=15", "")]
    {
        let patch = project.tagged(&format!("[a#]\nCUT {lines}"));
        let text = project.mcp.ok("edit", json!({ "patch": patch, "dry_run": true }));
        match unseen {
            "" => assert_lacks(&text, &["warning"]),
            _ => assert_has(&text, &[&format!("lines {unseen} were never shown")]),
        }
    }
}

#[test]
fn the_header_of_a_result_starts_the_next_patch() {
    let project = Project::with("a\n");
    let text = project.edit("[a#]\nPUT >$:\n+b\nMV b");
    project.edit(&format!("{}\nPUT 2.=2:\n+c", text.lines().next().unwrap()));
    assert_eq!(project.read("b"), b"a\nc\n");
}

#[test]
fn write_overwrites_only_with_the_current_tag() {
    let project = Project::with("a\n");
    project.refused_call("write", json!({ "path": "a", "content": "x" }), &["it exists"]);
    project.refused_call(
        "write",
        json!({ "path": "a", "content": "x", "tag": tag_of(b"old") }),
        &["stale"],
    );
    project.refused_call(
        "write",
        json!({ "path": "b", "content": "x", "tag": "AB12" }),
        &["does not exist"],
    );
}
