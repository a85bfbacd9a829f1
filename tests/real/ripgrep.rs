//! The same matches as ripgrep, scanned and indexed, for generated searches of real trees.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::Sandbox;

#[path = "../search/indexed.rs"]
mod indexed;

/// `@` is a word from the tree and `%` a part of one.
const FORMS: [&str; 22] = [
    "@",
    "@",
    "%",
    "@|@",
    "@|%|@",
    "(@)?%",
    "%(_%)?",
    r"\b@\b",
    r"^\s*@",
    r"@\W*$",
    "^@$",
    r"@\s+\w+",
    "@.*@",
    "%[a-m_]+",
    "[A-Z]%",
    r"(%|%)\w{2,4}\(",
    r"\w{31}",
    r"^\d+$",
    r"[^\x00-\x7F]{6}",
    "(?:%){2}",
    r"@[;,]$",
    r"%\B",
];
const MULTILINE_FORMS: [&str; 3] = [r"@\W{1,20}\w+", "@.{0,80}?@", r"@[^a-z]*?^\s*%"];

#[test]
fn the_standard_library() {
    let sysroot = Command::new("rustc").args(["--print", "sysroot"]).output().unwrap().stdout;
    compare(
        &Path::new(String::from_utf8(sysroot).unwrap().trim())
            .join("lib/rustlib/src/rust/library/core"),
        1,
    );
}

#[test]
fn a_crate_from_the_registry() {
    compare(&registry_crate("regex-syntax"), 2);
}

#[test]
fn a_repository_with_ignore_rules_and_files_saved_in_many_ways() {
    let sandbox = Sandbox::new(&[
        (".git/info/exclude", "*.toml\n"),
        (".gitignore", "/1\n*.md\n!README.md\nlib.rs\n"),
        (".ignore", "2/src/*\n!2/src/lib.rs\n"),
        ("3/.rgignore", "!*.md\nwalk.rs\n"),
        ("4/.git/HEAD", ""),
    ]);
    let source = registry_crate("ignore");
    let foreign =
        "ÉCOLE école Straße STRASSE ΣΊΣΥΦΟΣ σίσυφος \u{212A}elvin kelvin ſtate Привет ПРИВЕТ\n";
    for file in rg(&source, &["--files"]) {
        let text = format!("{foreign}{}", fs::read_to_string(source.join(&file)).unwrap());
        let crlf = format!("\u{FEFF}{text}").replace('\n', "\r\n");
        let utf16 = |unit: fn(u16) -> [u8; 2]| crlf.encode_utf16().flat_map(unit).collect();
        let ways: [Vec<u8>; 6] = [
            text.clone().into(),
            text.clone().into(),
            text.trim_end().into(),
            crlf.clone().into(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
        ];
        for (way, bytes) in ways.iter().enumerate() {
            sandbox.write(Path::new(&way.to_string()).join(&file), bytes);
        }
    }
    compare(&sandbox.dir, 3);
}

fn registry_crate(name: &str) -> PathBuf {
    let host = String::from_utf8(
        Command::new("rustc").args(["--print", "host-tuple"]).output().unwrap().stdout,
    )
    .unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    let metadata = cargo
        .args(["metadata", "--format-version=1", "--offline", "--filter-platform", host.trim()])
        .output()
        .unwrap();
    let metadata: Value = serde_json::from_slice(&metadata.stdout).unwrap();
    let package = metadata["packages"]
        .as_array()
        .unwrap()
        .iter()
        .find(|package| package["name"] == name)
        .unwrap();
    Path::new(package["manifest_path"].as_str().unwrap()).parent().unwrap().to_owned()
}

fn sorted_lines(command: &mut Command, tree: &Path) -> Vec<String> {
    let output = command
        .current_dir(tree)
        .stdin(Stdio::null())
        .output()
        .expect("rg must be on PATH, and rust-src installed");
    assert!(
        matches!(output.status.code(), Some(0 | 1)),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    let text = String::from_utf8_lossy(&output.stdout);
    let mut lines: Vec<String> =
        text.lines().map(|line| line.trim_end_matches('\r').to_owned()).collect();
    lines.sort_unstable();
    lines
}

fn rg(tree: &Path, arguments: &[&str]) -> Vec<String> {
    let fixed = [
        "--no-config",
        "--no-ignore-global",
        "--hidden",
        "-g",
        "!.git",
        "--crlf",
        "--multiline-dotall",
        "--path-separator=/",
        "-n",
    ];
    sorted_lines(Command::new("rg").args(fixed).args(arguments), tree)
}

fn compare(tree: &Path, seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let sandbox = Sandbox::new(&[]);
    let mcp = indexed::start(&sandbox, tree);
    indexed::wait(&mcp, "");
    assert_eq!(sorted_lines(&mut sandbox.command(&["glob"]), tree), rg(tree, &["--files"]));

    let words = |pattern| rg(tree, &["-oIN", "-m40", pattern]);
    let (ascii, foreign) = (words("[A-Za-z_]{3,}"), words(r"\w*[\pL--\p{ascii}]\w*"));
    let (mut with_matches, mut helped) = (0, 0);
    for _ in 0..150 {
        let multiline = rng.usize(..8) == 0;
        let form = if multiline { rng.choice(MULTILINE_FORMS) } else { rng.choice(FORMS) }.unwrap();
        let pattern: String = form
            .chars()
            .map(|letter| {
                let pool =
                    if rng.usize(..8) == 0 && !foreign.is_empty() { &foreign } else { &ascii };
                let word = rng.choice(pool).unwrap();
                match letter {
                    '@' => word.clone(),
                    '%' => word
                        .chars()
                        .skip(rng.usize(..word.chars().count().min(3)))
                        .take(rng.usize(3..9))
                        .collect(),
                    _ => letter.into(),
                }
            })
            .collect();
        let ignore_case = rng.usize(..3) == 0;
        let extra = if multiline {
            &["-n", "-l"][..]
        } else {
            &["-n", "-n", "-w", "-w", "-vc", "-o", "-c", "-l", "-C2", "-m2", "-trust"]
        };
        let extra = *rng.choice(extra).unwrap();
        let mut arguments = vec!["-e", &pattern];
        arguments
            .extend([ignore_case.then_some("-i"), multiline.then_some("-U")].into_iter().flatten());

        let with_extra = [&arguments[..], &[extra]].concat();
        let (scanned, expected) = (
            sorted_lines(sandbox.command(&["grep"]).args(&with_extra), tree),
            rg(tree, &with_extra),
        );
        let difference = scanned.iter().zip(&expected).find(|(ours, theirs)| ours != theirs);
        assert!(
            scanned == expected,
            "{with_extra:?}: {} lines for {}; {difference:?}",
            scanned.len(),
            expected.len()
        );

        // The tool has no -w, so it gets the regex that -w stands for.
        let word = extra == "-w";
        let pattern_for_tool = if word {
            format!(r"\b{{start-half}}(?:{pattern})\b{{end-half}}")
        } else {
            pattern.clone()
        };
        let (mut counts, mut offset) = (Vec::new(), json!(0));
        while !offset.is_null() {
            let request = json!({ "pattern": pattern_for_tool, "-i": ignore_case, "multiline": multiline, "output_mode": "count", "offset": offset });
            let page = indexed::structured(&mcp, "grep", request);
            counts.extend(
                page["files"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|file| format!("{}:{}", file["path"].as_str().unwrap(), file["count"])),
            );
            helped += usize::from(
                page["effort"]["files_read"].as_u64() < page["selected_files"].as_u64(),
            );
            offset = page["next_offset"].clone();
        }
        counts.sort_unstable();
        arguments.push(if word { "-cw" } else { "-c" });
        assert_eq!(counts, rg(tree, &arguments), "indexed {arguments:?}");
        with_matches += usize::from(!counts.is_empty());
    }
    assert!(
        with_matches >= 60 && helped >= 60,
        "{with_matches} searches matched and the index helped {helped}"
    );
}
