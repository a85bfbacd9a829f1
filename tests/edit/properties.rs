//! Random patches against a naive model that keeps a list of lines.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::{project::*, support::*};

/// A file as its lines, each with its own ending.
struct Model {
    mark: &'static str,
    lines: Vec<(String, &'static str)>,
    terminated: bool,
}

impl Model {
    fn random(random: &mut Rng) -> Self {
        let endings = [["\n", "\n"], ["\r\n", "\r\n"], ["\n", "\r\n"]][random.usize(..3)];
        let mut lines: Vec<_> = (0..random.usize(1..12))
            .map(|n| {
                (
                    if random.u8(..5) == 0 { String::new() } else { format!("é <{n}> x") },
                    endings[random.usize(..2)],
                )
            })
            .collect();
        let last = lines.len() - 1;
        let terminated = random.bool() || lines[last].0.is_empty();
        if !terminated {
            lines[last].1 = last.checked_sub(1).map_or("\n", |before| lines[before].1);
        }
        Self { mark: ["", "", "\u{FEFF}"][random.usize(..3)], lines, terminated }
    }

    fn text(&self) -> String {
        let mut text: String =
            self.lines.iter().flat_map(|(line, ending)| [line, *ending]).collect();
        if let Some((_, ending)) =
            self.lines.last().filter(|last| !self.terminated && !last.0.is_empty())
        {
            text.truncate(text.len() - ending.len());
        }
        format!("{}{text}", self.mark)
    }

    /// Random operations and their outcome. A CUT may fill `register`, and a PUT may use it.
    fn edited(&self, random: &mut Rng, register: &mut Option<Vec<String>>) -> (String, Self) {
        let (mut operations, mut lines, mut at) = (Vec::new(), Vec::new(), 0);
        while at < self.lines.len() {
            let (line, ending) = self.lines[at].clone();
            let (first, last) = (at + 1, random.usize(at + 1..=(at + 3).min(self.lines.len())));
            let (body, rows) = match register.clone().filter(|_| random.u8(..3) == 0) {
                Some(rows) => (" @r\n".to_owned(), rows),
                None => {
                    let rows: Vec<String> = (0..random.usize(1..4))
                        .map(|_| ["", "+ü", "[a]", "\t}"][random.usize(..4)].into())
                        .collect();
                    (rows.iter().fold(":\n".to_owned(), |body, row| body + "+" + row + "\n"), rows)
                }
            };
            let rows = rows.into_iter().map(|row| (row, ending));
            at += 1;
            match random.u8(..9) {
                0 => {
                    operations.push(format!("PUT {first}.={last}{body}"));
                    lines.extend(rows);
                    at = last;
                }
                1 => {
                    let name = if register.is_none() { " @r" } else { "" };
                    register.get_or_insert_with(|| {
                        self.lines[first - 1..last].iter().map(|line| line.0.clone()).collect()
                    });
                    operations.push(format!("CUT {first}.={last}{name}\n"));
                    at = last;
                }
                2 => {
                    operations.push(format!("PUT <{first}{body}"));
                    lines.extend(rows.chain([(line, ending)]));
                }
                3 => {
                    operations.push(format!("PUT >{first}{body}"));
                    lines.extend([(line, ending)].into_iter().chain(rows));
                }
                kind @ (4 | 5) if !line.is_empty() => {
                    let (word, n) = (if kind == 4 { "FIND" } else { "REGEX" }, first - 1);
                    operations.push(format!("{word} \"<{n}>\"\n+p\n+q\n"));
                    lines.extend([("é p".into(), ending), ("q x".into(), ending)]);
                }
                _ => lines.push((line, ending)),
            }
        }
        random.shuffle(&mut operations);
        (operations.concat(), Self { lines, ..*self })
    }
}

/// Applies the reported hunks to the old lines, taking new text only from inside them.
fn assert_hunks_explain(file: &Value, old: &Model, new: &Model) {
    let [mut rebuilt, new] =
        [old, new].map(|model| model.lines.iter().map(|line| &line.0).collect::<Vec<_>>());
    for hunk in file["hunks"].as_array().unwrap().iter().rev() {
        let span = |start: &str, length: &str| {
            let start = hunk[start].as_u64().unwrap() as usize - 1;
            start..start + hunk[length].as_u64().unwrap() as usize
        };
        rebuilt
            .splice(span("old_start", "old_lines"), new[span("new_start", "new_lines")].to_vec());
    }
    assert_eq!(rebuilt, new);
}

fn assert_echo_matches_read(mcp: &Mcp, text: &str) {
    let mut read = String::new();
    for row in text.lines() {
        if let Some((path, tagged)) =
            row.strip_prefix('[').and_then(|header| header.split_once('#'))
        {
            read = mcp.ok("read", json!({ "path": path })) + "\n";
            assert!(read.starts_with(&format!("[{path}#{}]", &tagged[..4])), "{text}\n{read}");
        } else if let Some(row) = row.strip_prefix("+ ").or(row.strip_prefix("  ")) {
            let (number, line) = row.split_once("  ").unwrap_or((row, ""));
            assert!(
                row.starts_with('…') || read.contains(&format!("\n{number}:{line}\n")),
                "{text}\n{read}"
            );
        }
    }
}

#[test]
fn random_patches_agree_with_the_model_with_git_and_with_undo() {
    let project = Project::new(&[]);
    let mcp = Mcp::start(project.command(&["mcp", "--structured"]));
    for seed in 0..150 {
        let random = &mut Rng::with_seed(seed);
        let (mut patch, mut expected, mut register) = (String::new(), Vec::new(), None);
        for name in ["a", "b c", "é"] {
            let old = Model::random(random);
            _ = std::fs::remove_file(project.dir.join(name));
            project.write(name, old.text());
            #[cfg(unix)]
            {
                let mode = std::os::unix::fs::PermissionsExt::from_mode(
                    [0o644, 0o600, 0o750][random.usize(..3)],
                );
                std::fs::set_permissions(project.dir.join(name), mode).unwrap();
            }
            let (operations, new) = old.edited(random, &mut register);
            let (operations, path) = match random.u8(..5) {
                _ if operations.is_empty() => ("REM\n".into(), None),
                0 => (format!("{operations}MV to/{name}\n"), Some(format!("to/{name}"))),
                _ => (operations, Some(name.to_owned())),
            };
            patch += &project.tagged(&format!("[{name}#]\n{operations}"));
            expected.push((name, path, old, new));
        }
        let assert_applied = || {
            for (name, path, _, new) in &expected {
                assert_eq!(
                    project.dir.join(name).exists(),
                    path.as_deref() == Some(name),
                    "{patch}"
                );
                if let Some(path) = path {
                    assert_eq!(
                        String::from_utf8(project.read(path)).unwrap(),
                        new.text(),
                        "seed {seed}:\n{patch}"
                    );
                }
            }
        };
        let before = project.snapshot();
        let spoiler = ["CUT 99.=99", "FIND \"absent\"\n+x", "-row", "PUT >$ @none", "MV a"]
            [random.usize(..5)];
        project.refused(&format!("{patch}{spoiler}"), &["FAILED é"]);

        let answer = mcp.call("edit", json!({ "patch": patch }));
        assert!(!answer.is_error, "{patch}\n{}", answer.text);
        assert_applied();
        assert_echo_matches_read(&mcp, &answer.text);
        let structured = answer.structured.unwrap();
        let files = structured["files"].as_array().unwrap();
        for (file, (_, _, old, new)) in
            files.iter().zip(&expected).filter(|(_, one)| one.1.is_some())
        {
            assert_hunks_explain(file, old, new);
        }
        mcp.ok("edit", json!({ "undo": structured["id"] }));
        assert_eq!(project.snapshot(), before, "seed {seed}");

        let diff: String = files.iter().map(|file| file["diff"].as_str().unwrap()).collect();
        let mut git = git(&project.dir);
        git.args(["apply", "--whitespace=nowarn"]);
        let ran =
            Ran::with_input(git.env("GIT_CEILING_DIRECTORIES", &project.top), diff.as_bytes());
        assert_eq!(ran.code, Some(0), "seed {seed}: {}\n{diff}", ran.stderr);
        assert_applied();
        _ = std::fs::remove_dir_all(project.dir.join("to"));
    }
}
