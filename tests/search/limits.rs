//! Large results, long lines and what cannot be read.

use serde_json::{Value, json};

use crate::{
    indexed::{self, structured},
    support::{MAX_RESULT_BYTES, Sandbox, assert_has},
};

#[test]
fn pages_are_small_and_together_hold_every_match_once() {
    let sandbox = Sandbox::new(&[]);
    for file in 0..40 {
        sandbox.write(
            format!("f{file:02}.txt"),
            format!("needle {}\nhay\n", "x".repeat(file)).repeat(100),
        );
    }
    let mcp = indexed::start(&sandbox, &sandbox.dir);
    for (context, multiline) in [(0, false), (2, false), (0, true)] {
        let (mut seen, mut offset) = (Vec::new(), json!(0));
        while !offset.is_null() {
            let pattern = if multiline { r"needle x*\nhay\n" } else { "needle" };
            let answer = mcp.call("grep", json!({ "pattern": pattern, "output_mode": "content", "head_limit": 0, "-C": context, "multiline": multiline, "offset": offset }));
            assert!(
                answer.text.starts_with("4000 matches in 40 files\n")
                    && answer.text.len() < MAX_RESULT_BYTES
            );
            let page = answer.structured.unwrap();
            for file in page["files"].as_array().unwrap() {
                let lines =
                    file["lines"].as_array().unwrap().iter().filter(|line| line["text"] != "hay");
                seen.extend(
                    lines.map(|line| {
                        format!("{} {:03}", file["path"], line["line"].as_u64().unwrap())
                    }),
                );
            }
            offset = page["next_offset"].clone();
        }
        assert!(
            seen.len() == 4000 && seen.is_sorted_by(|left, right| left < right),
            "{}",
            seen.len()
        );
    }
}

#[test]
fn forty_thousand_matches_are_counted_and_capped() {
    let sandbox = Sandbox::new(&[("log", &"needle\n".repeat(40_000))]);
    let text = sandbox.mcp().ok("grep", json!({ "pattern": "needle", "output_mode": "content" }));
    assert_has(
        &text,
        &["40000 matches in 1 file\n", "39750 matches not shown. Continue with offset=250."],
    );
}

#[test]
fn a_match_deep_in_a_long_line_is_shown_in_a_marked_window() {
    let sandbox = Sandbox::new(&[("min.js", &format!("{0}needle{0}\n", "é".repeat(750_000)))]);
    let text = sandbox.mcp().ok("grep", json!({ "pattern": "needle", "output_mode": "content" }));
    assert_has(&text, &["1:[…1499900 bytes]éé", "éneedleé", "éé[…1499706 bytes]\n"]);
    assert!(text.len() < 1000);
}

#[test]
fn a_huge_context_or_match_still_shows_the_match_and_moves_on() {
    let hay = "hay hay hay hay\n".repeat(50_000);
    let sandbox = Sandbox::new(&[("log", &format!("{hay}needle\n{hay}needle\n{hay}"))]);
    let mcp = sandbox.mcp();
    let text =
        mcp.ok("grep", json!({ "pattern": "needle", "output_mode": "content", "-C": 1_000_000 }));
    assert_has(&text, &["50001:needle", "did not fit", "Continue with offset=1."]);
    assert!(text.len() < MAX_RESULT_BYTES);
    let text = mcp.ok(
        "grep",
        json!({ "pattern": "needle.*needle", "output_mode": "content", "multiline": true }),
    );
    assert_has(&text, &["1 match in 1 file", "50001:needle", "did not fit"]);
    assert!(text.len() < MAX_RESULT_BYTES);
}

#[test]
fn a_late_nul_does_not_hide_the_rest_of_a_log() {
    let sandbox = Sandbox::new(&[("log", &format!("{}\0\nneedle\n", "hay\n".repeat(20_000)))]);
    assert_eq!(sandbox.run(&["grep", "needle"]).ok(), "log:20002:needle\n");
}

#[test]
fn a_folder_that_cannot_be_read_is_disclosed() {
    // Permissions do not stop root, but depth stops everyone.
    let deep = format!("{}deep.txt", "d/".repeat(201));
    let sandbox = Sandbox::new(&[(&deep, "needle\n"), ("top.txt", "hay\n")]);
    let mcp = indexed::start(&sandbox, &sandbox.dir);
    let text = mcp.ok("grep", json!({ "pattern": "needle" }));
    assert_has(
        &text,
        &["No matches in the files that were read.", "incomplete: skipped 1 unreadable path"],
    );
    let listed: Value = structured(&mcp, "glob", json!({}));
    assert_has(listed["skipped"]["unreadable"]["examples"][0].as_str().unwrap(), &["folders deep"]);
    let ran = sandbox.run(&["grep", "hay"]);
    assert_eq!((ran.code, &*ran.stdout), (Some(2), "top.txt:1:hay\n"));
    assert_has(&ran.stderr, &["incomplete"]);
}

#[test]
fn lookaround_reaches_the_end_of_a_long_line_or_file() {
    let sandbox = Sandbox::new(&[("min.js", &("hay stack ".repeat(120_000) + "foobar\n"))]);
    let mcp = sandbox.mcp();
    for multiline in [false, true] {
        let text = mcp.ok("grep", json!({ "pattern": "(?<=foo)bar", "multiline": multiline }));
        assert_eq!(text, "1 file\n  min.js\n");
    }
}

/// Ample for a small file on a loaded machine.
const SHORT_TIMEOUT: (&str, &str) = (".lsp.json", r#"{ "bifrost": { "callTimeout": 3000 } }"#);

#[test]
fn at_the_deadline_a_search_gives_what_it_has_and_says_so() {
    // Each line takes a moment and stays under the backtracking limit. All of them take hours.
    let slow = format!("{}c\n", "a".repeat(20)).repeat(300_000);
    let sandbox = Sandbox::new(&[SHORT_TIMEOUT, ("early", "needle\n"), ("slow", &slow)]);
    let (mcp, pattern) = (sandbox.mcp(), r"needle|^(a|aa|(?=b)a)+\1(?=d)");
    for mode in ["files_with_matches", "content"] {
        let text = mcp.ok("grep", json!({ "pattern": pattern, "output_mode": mode }));
        assert_has(&text, &["early", "incomplete: the search timed out"]);
    }
    let text = mcp.error("grep", json!({ "pattern": pattern, "path": "slow" }));
    assert_has(&text, &["No matches in the files that were read.", "timed out"]);
}

#[test]
fn one_endless_match_does_not_hold_a_call_past_its_deadline() {
    let mut rng = fastrand::Rng::with_seed(1);
    let line: String = (0..4_000_000).map(|_| if rng.bool() { 'a' } else { 'b' }).collect();
    let sandbox = Sandbox::new(&[SHORT_TIMEOUT, ("slow", &line)]);
    let mcp = sandbox.mcp();
    let text = mcp.error("grep", json!({ "pattern": "[ab]*a[ab]{5000}[^ab]", "path": "slow" }));
    assert_has(&text, &["timed out"]);
    std::fs::remove_file(sandbox.dir.join("slow")).unwrap();
    assert_has(&mcp.ok("grep", json!({ "pattern": "callTimeout" })), &[".lsp.json"]);
}

#[test]
fn what_would_exhaust_time_or_memory_is_refused_or_made_small() {
    let sandbox = Sandbox::new(&[("a.cpp", "a\n")]);
    let mcp = sandbox.mcp();
    for (tool, arguments, cause) in [
        ("glob", json!({ "pattern": "*a".repeat(40_000) }), "64 KiB limit"),
        ("glob", json!({ "pattern": "a/".repeat(500_000) + "*" }), "64 KiB limit"),
        ("grep", json!({ "pattern": "a", "glob": "*a,".repeat(40_000) }), "64 KiB limit"),
        ("grep", json!({ "pattern": r"(?=a)(E?\g<0>*a)\s\g<0>*b" }), "only one call of a group"),
    ] {
        assert_has(&mcp.error(tool, arguments), &[cause]);
    }
    assert_has(&mcp.ok("glob", json!({ "type": "cpp,".repeat(20_000) })), &["a.cpp"]);
}

#[test]
fn a_line_past_the_limit_is_named_as_such() {
    let sandbox = Sandbox::new(&[]);
    let file = std::fs::File::create(sandbox.dir.join("zeros")).unwrap();
    file.set_len((256 << 20) + 1).unwrap();
    let ran = sandbox.run(&["grep", "needle", "zeros"]);
    assert_has(&ran.stderr, &["incomplete", "zeros: over the 256 MB limit for a line"]);
    assert_eq!(ran.code, Some(2));
}
