//! Untouched bytes never change, and text is matched as it was meant.

use serde_json::json;

use crate::{project::*, support::*};

const FIRST: &str = "PUT 1.=1:\n+Q";

#[test]
fn line_endings_and_the_final_newline_are_kept() {
    check("a\r\nb\r\n", FIRST, "Q\r\nb\r\n");
    check("a\nb\r\n", FIRST, "Q\nb\r\n");
    check("a\nb", FIRST, "Q\nb");
    check("a\nb\n\n", FIRST, "Q\nb\n\n");
    check("a\nb", "PUT >$:\n+c", "a\nb\nc");
    check("a\r\nb", "PUT 2.=2:\n+c\n+d", "a\r\nc\r\nd");
    check("a\nb", "CUT 2.=2", "a");
    check("a\n\nb", "CUT 3.=3", "a\n\n");
    check("a\r\r\nb\r\r\n", "CUT 1.=1 @x\nPUT >$ @x", "b\r\r\na\r\r\n");
    check("", "PUT <1:\n+a", "a\n");
    check("a\n", "PUT 1.=1:\n+\tcc  ", "\tcc  \n");
}

#[test]
fn marks_and_encodings_are_kept() {
    check("\u{FEFF}a\n", FIRST, "\u{FEFF}Q\n");
    check("\u{FEFF}a\n", "PUT <1:\n+Q", "\u{FEFF}Q\na\n");
    check(b"a\n\xFC\n", FIRST, b"Q\n\xFC\n");
    check(b"\xFC x \xE9", "FIND \"x\"\n+y", b"\xFC y \xE9");
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        check(
            utf16("\u{FEFF}🦀\r\nb", order),
            "PUT >$:\n+é🦀",
            utf16("\u{FEFF}🦀\r\nb\r\né🦀", order),
        );
    }
}

#[test]
fn a_file_that_stops_within_a_character_is_not_appended_to() {
    let cut_short = b"\xFE\xFF\0a\0\n\0b\0";
    check_refused(cut_short, "PUT >$:\n+c\nREGEX \"$\" EXPECT 2\n+;", &["part way through"]);
    check(cut_short, FIRST, b"\xFE\xFF\0Q\0\n\0b\0");
}

#[test]
fn text_that_the_file_cannot_hold_is_refused() {
    let project = Project::new(&[("b", "é\n")]);
    project.write("a", b"a\n\xFC\n");
    project.refused("[a#]\nPUT 1.=1:\n+é", &["not valid UTF-8", "`encoding`"]);
    project.refused("[a#]\nCUT 2.=2 @x\n[b#]\nPUT >$ @x", &["do not decode"]);
    let latin = |patch| json!({ "patch": project.tagged(patch), "encoding": "latin-1" });
    project.refused_call("edit", latin("[a#]\nPUT 1.=1:\n+🦀"), &["U+1F980", "windows-1252"]);
    project.mcp.ok("edit", latin("[a]\nFIND \"ü\"\n+üé\n[b]\nFIND \"é\"\n+ü"));
    assert_eq!((project.read("a"), project.read("b")), (b"a\n\xFC\xE9\n".into(), "ü\n".into()));

    project.write("a", b"\x83\x5C x\n");
    project.mcp.ok("edit", json!({ "patch": "[a]\nFIND \"x\"\n+ソ", "encoding": "shift_jis" }));
    assert_eq!(project.read("a"), b"\x83\x5C \x83\x5C\n");
}

#[test]
fn a_patch_may_be_saved_any_way() {
    let patch = "[a]\nFIND \"a\"\n+é\n+c\n";
    let marked = format!("\u{FEFF}{}", patch.replace('\n', "\r\n"));
    for patch in [patch.trim_end().into(), utf16(&marked, u16::to_le_bytes), marked.into_bytes()] {
        let project = Sandbox::new(&[("a", "a\n")]);
        project.run_with_input(&["edit"], patch).ok();
        assert_eq!(project.read("a"), "é\nc\n".as_bytes());
    }
    let ran = Sandbox::new(&[]).run_with_input(&["edit"], b"[a]\nFIND \"a\"\n+\xE9\n");
    assert_eq!(ran.code, Some(1));
    assert_has(&ran.stderr, &["not UTF-8"]);
}

#[test]
fn write_keeps_what_read_does_not_show() {
    let project = Project::with("\u{FEFF}a\r\nb\r\n");
    project.mcp.ok(
        "write",
        json!({ "path": "a", "content": "c\nd\n", "tag": tag_of(&project.read("a")) }),
    );
    assert_eq!(project.read("a"), "\u{FEFF}c\r\nd\r\n".as_bytes());
    let text = project.run_with_input(&["write", "new é/b"], "x\r\ny").ok();
    assert_has(&text, &[&format!("[new é/b#{}]  created", tag_of(b"x\r\ny"))]);
    assert_eq!(project.read("new é/b"), b"x\r\ny");
}

#[test]
fn dollars_are_literal_in_find_and_exact_in_regex() {
    check("cost\n", "FIND \"cost\" EXPECT 1\n+$1 $$", "$1 $$\n");
    check("a\n", "REGEX \"(a)\"\n+$1z", "az\n");
    check("\"v1\"\n", "REGEX \"\\\"v(?<n>\\d)\\\"\"\n+${n}$$ $HOME", "1$ $HOME\n");
    check_refused("a\n", "REGEX \"(a)\"\n+$2", &["no group `2`"]);
    check_refused("a\n", "REGEX \"(a\"\n+b", &["not valid"]);
}

#[test]
fn a_search_sees_crlf_as_a_newline() {
    check("a\r\nb\r\nc\r\n", "FIND \"a\\nb\"\n+x\n+y", "x\r\ny\r\nc\r\n");
    check("a\r\nb\r\n", "FIND \"a\\n\"\n+", "b\r\n");
    check("a\r\nb\r\n", "REGEX \"^(.*)$\" EXPECT 2\n+$1;", "a;\r\nb;\r\n");
    check("C:\\repo x\r\nb\r\n", "REGEX \"C:\\\\repo.*\"\n+D", "D\r\nb\r\n");
    check("a\r\nb\r\n", "REGEX \"a\\x0D\"\n+a", "a\nb\r\n");
}

#[test]
fn what_a_group_carries_over_keeps_its_line_endings() {
    check("a\r\nb\nc\r\n", "REGEX \"(?s)(a.*)c\"\n+${1}d\n+e", "a\r\nb\nd\r\ne\r\n");
    check("a\nb\r\nc\n", "REGEX \"(?s)a(.*)c\"\n+x${1}y", "x\nb\r\ny\n");
    check("a\r\n", "REGEX \"(a\\r)\\n\"\n+$1\n+b", "a\r\nb");
}

#[test]
fn lookaround_reaches_the_end_of_a_large_file() {
    let project = Project::with("hay stack\n".repeat(120_000) + "foobar\n");
    assert_has(&project.edit("[a]\nREGEX \"(?<=foo)bar\"\n+d"), &["+ 120001  food"]);
}

#[test]
fn a_miss_shows_what_is_there() {
    check_refused("x\nf(a,\tb)\n", "FIND \"f(a, b)\"\n+g", &["Line 2", r#"FIND "f(a,\tb)""#]);
    check_refused("a\u{A0}b\n", "FIND \"a b\"\n+g", &[r#"FIND "a\u00a0b""#]);
    check_refused("let total = 1;\n", "FIND \"let totals = 1;\"\n+g", &["closest is line 1"]);
    check_refused(
        "a\nb\na\na\n",
        "FIND \"a\" EXPECT 2\n+g",
        &["expected 2 matches, found 3, on lines 1, 3, 4"],
    );
    check_refused("ééé\n", "FIND \"éé\"\n+g", &["found 2"]);
}
