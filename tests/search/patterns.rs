//! Random patterns against the regex engine used directly, on files with either line ending.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::{
    indexed::{self, structured},
    support::Sandbox,
};

/// None of these can match a line end.
const WITHIN_LINES: [&str; 16] = [
    "a",
    "b",
    ";",
    " ?",
    "[ab]+",
    "^",
    "$",
    r"\b",
    "(a|$)",
    "(?=a)",
    "(?!a)",
    "(?<=a)",
    "(?<!;)",
    "(?![ab ]*;)",
    r"(?:(a|b)\1)",
    "(?<=^a)",
];
const LINE_EDGES: [&str; 8] = [r"\B", r"\s", r"\W", r"(?=\s)", r"(?!\W)", r"\A", r"\z", "."];
const ACROSS_LINES: [&str; 5] = [r"\n", r"\n", r"(?<=a\n)", r"(?=\nb)", r"[;\n]"];

/// The same texts under `lf` and `crlf`.
fn texts(rng: &mut Rng, sandbox: &Sandbox) -> Vec<String> {
    let text = |number| {
        let text: String = (0..rng.usize(1..14))
            .map(|_| rng.choice("aab; \n\n".chars().collect::<Vec<_>>()).unwrap())
            .collect();
        sandbox.write(format!("lf/{number:02}"), &text);
        sandbox.write(format!("crlf/{number:02}"), text.replace('\n', "\r\n"));
        text
    };
    (0..40).map(text).collect()
}

fn pattern(rng: &mut Rng, others: &[&str]) -> String {
    let pieces = [&WITHIN_LINES, others].concat();
    (0..rng.usize(1..4)).map(|_| *rng.choice(&pieces).unwrap()).collect()
}

fn counts(found: &Value) -> Vec<u64> {
    let mut counts = vec![0; 40];
    for file in found["files"].as_array().unwrap() {
        let (_, name) = file["path"].as_str().unwrap().split_once('/').unwrap();
        counts[name.parse::<usize>().unwrap()] = file["count"].as_u64().unwrap();
    }
    counts
}

#[test]
fn each_line_is_matched_without_its_ending() {
    let (rng, sandbox) = (&mut Rng::with_seed(1), Sandbox::new(&[]));
    let (texts, mcp) = (texts(rng, &sandbox), indexed::start(&sandbox, &sandbox.dir));
    for _ in 0..400 {
        let pattern = pattern(rng, &LINE_EDGES);
        let oracle = fancy_regex::Regex::new(&pattern).unwrap();
        let count =
            |text: &String| text.lines().filter(|line| oracle.is_match(*line).unwrap()).count();
        let expected: Vec<_> = texts.iter().map(|text| count(text) as u64).collect();
        for path in ["lf", "crlf"] {
            let arguments = json!({ "pattern": pattern, "path": path, "output_mode": "count" });
            assert_eq!(
                counts(&structured(&mcp, "grep", arguments)),
                expected,
                "{pattern} in {path}"
            );
        }
    }
}

#[test]
fn a_match_across_lines_sees_the_text_before_it() {
    let (rng, sandbox) = (&mut Rng::with_seed(2), Sandbox::new(&[]));
    let (texts, mcp) = (texts(rng, &sandbox), indexed::start(&sandbox, &sandbox.dir));
    for _ in 0..400 {
        // The middle keeps every match from being empty, and lets it span lines.
        let pattern =
            pattern(rng, &ACROSS_LINES) + r"(?:[ab]|;\n)" + rng.choice(["", r"\n"]).unwrap();
        let oracle = fancy_regex::Regex::new(&format!("(?m){pattern}")).unwrap();
        let expected: Vec<_> =
            texts.iter().map(|text| oracle.find_iter(text.as_str()).count() as u64).collect();
        for path in ["lf", "crlf"] {
            let arguments = json!({ "pattern": pattern, "path": path, "output_mode": "count", "multiline": true });
            assert_eq!(
                counts(&structured(&mcp, "grep", arguments)),
                expected,
                "{pattern} in {path}"
            );
        }
    }
}
