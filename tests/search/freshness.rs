//! The index never differs from a scan.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::{
    indexed::{self, structured},
    support::{Mcp, Sandbox},
};

/// All of one length, so that swapping them keeps a file's size.
const WORDS: [&str; 6] = [
    "alder_branch",
    "birch_forest",
    "cedar_needle",
    "maple_syrups",
    "olive_groves",
    "rowan_fruits",
];
const FOLDERS: [&str; 7] = ["a", "b", "c", "gen", "node_modules", "__pycache__", ".hidden"];
const FILES: [&str; 5] = ["x.rs", "y.py", "z.log", "a", "gen"];
const RULES: [&str; 8] = ["*.log", "gen/", "/a", "!z.log", "b/*.rs", "node_modules", "!gen", "c"];

struct World {
    sandbox: Sandbox,
    rng: Rng,
}

impl World {
    fn pick<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        self.rng.choice(items).cloned()
    }

    fn existing(&mut self, folder: bool) -> Option<PathBuf> {
        let (mut found, mut pending) = (Vec::new(), vec![self.sandbox.dir.clone()]);
        while let Some(path) = pending.pop() {
            for entry in fs::read_dir(path)
                .unwrap()
                .map(Result::unwrap)
                .filter(|entry| entry.file_name() != ".git")
            {
                let kind = entry.file_type().unwrap();
                pending.extend(kind.is_dir().then(|| entry.path()));
                found.extend(
                    (if folder { kind.is_dir() } else { kind.is_file() }).then(|| entry.path()),
                );
            }
        }
        found.sort();
        self.pick(&found)
    }

    fn some_folder(&mut self) -> PathBuf {
        (0..self.rng.usize(..4))
            .fold(self.sandbox.dir.clone(), |path, _| path.join(self.pick(&FOLDERS).unwrap()))
    }

    fn lines(&mut self, choices: &[&str]) -> String {
        (0..self.rng.usize(1..3)).map(|_| format!("{}\n", self.pick(choices).unwrap())).collect()
    }

    /// A step may fail, as when a file stands where a folder is wanted. The disk is then the truth.
    fn put(&mut self, name: &str, text: &str) -> Option<()> {
        let folder = self.some_folder();
        fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(name), text)).ok()
    }

    fn change(&mut self) -> Option<()> {
        let (text, name) = (self.lines(&WORDS), self.pick(&FILES)?);
        match self.rng.usize(..16) {
            0..5 => self.put(name, &text),
            5 | 6 => {
                let mut file = fs::File::options().write(true).open(self.existing(false)?).ok()?;
                let modified = file.metadata().ok()?.modified().ok()?;
                file.write_all(self.pick(&WORDS)?.as_bytes()).ok()?;
                if cfg!(unix) { file.set_modified(modified).ok() } else { None }
            }
            7 => fs::rename(self.existing(false)?, self.some_folder().join(name)).ok(),
            8 => {
                fs::rename(self.existing(true)?, self.some_folder().join(self.pick(&FOLDERS)?)).ok()
            }
            9 => fs::remove_file(self.existing(false)?).ok(),
            10 => fs::remove_dir_all(self.existing(true)?).ok(),
            11 | 12 => {
                let (name, rules) = (
                    self.pick(&[".gitignore", ".gitignore", ".ignore", ".rgignore"])?,
                    self.lines(&RULES),
                );
                self.put(name, &rules)
            }
            13 => {
                let place =
                    self.pick(&["work/.git/info/exclude", ".ignore", "user/.config/git/ignore"])?;
                let rules = self.lines(&RULES);
                self.sandbox.write(self.sandbox.top.join(place), rules);
                None
            }
            14 => {
                let marker = self.pick(&["CACHEDIR.TAG", "pyvenv.cfg"])?;
                self.put(marker, "")
            }
            _ => self.put(name, &format!("{text}\0")),
        }
    }

    fn switch_branch(&mut self, round: usize) {
        self.sandbox.git(&["add", "-A"]);
        self.sandbox.git(&["commit", "-q", "--allow-empty", "-m", "step"]);
        self.sandbox.git(&["checkout", "-q", "-f", "-b", &format!("branch-{round}"), "HEAD~1"]);
    }

    /// Makes more events than the kernel queues, so that those of the next changes are dropped.
    fn overflow(&self) {
        let limit = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events");
        let limit: usize = limit.map_or(0, |limit| limit.trim().parse().unwrap());
        let mut files = ["noise-0", "noise-1"]
            .map(|name| fs::File::create(self.sandbox.dir.join(name)).unwrap());
        (0..=limit).for_each(|turn| files[turn % 2].write_all(b".").unwrap());
    }

    /// Returns whether the index ruled a file out.
    fn compare(&mut self, mcp: &Mcp, context: &str) -> bool {
        let word = self.pick(&WORDS).unwrap();
        let folder = self.existing(true).filter(|_| self.rng.usize(..4) == 0).unwrap_or_default();
        let folder =
            folder.strip_prefix(&self.sandbox.dir).unwrap_or(Path::new("")).to_str().unwrap();
        let warm = structured(
            mcp,
            "grep",
            json!({ "pattern": word, "path": folder, "output_mode": "content", "head_limit": 0 }),
        );
        let arguments = ["--json", "grep", word, folder];
        let cold = self.sandbox.run(&arguments[..if folder.is_empty() { 3 } else { 4 }]);
        let cold: Value = serde_json::from_str(&cold.stdout).unwrap();
        for key in ["files", "total_matches", "selected_files"] {
            assert_eq!(warm[key], cold[key], "{key} of {word} in {folder:?}, {context}");
        }
        assert_eq!(warm["skipped"]["binary"], cold["skipped"]["binary"], "{context}");
        warm["effort"]["files_read"].as_u64() < warm["selected_files"].as_u64()
    }
}

#[test]
fn the_index_agrees_with_a_scan_whatever_happens_to_the_tree() {
    let seeds = std::env::var("BIFROST_TEST_ROUNDS").map_or(3, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let mut world = World { sandbox: Sandbox::new(&[]), rng: Rng::with_seed(seed) };
        world.sandbox.git(&["init", "-q"]);
        (0..30).for_each(|_| _ = world.change());
        world.sandbox.git(&["add", "-A"]);
        world.sandbox.git(&["commit", "-q", "--allow-empty", "-m", "start"]);
        let mcp = crate::warm_server(&world.sandbox, "");
        let mut helped = 0;
        for round in 0..80 {
            match round % 25 {
                10 => world.overflow(),
                20 => world.switch_branch(round),
                _ => {}
            }
            (0..world.rng.usize(1..5)).for_each(|_| _ = world.change());
            helped += usize::from(world.compare(&mcp, &format!("seed {seed}, round {round}")));
            if round % 4 == 0 {
                indexed::wait(&mcp, "");
            }
        }
        assert!(helped >= 20, "the index helped in only {helped} searches");
    }
}

#[test]
fn a_write_that_has_finished_is_found_at_once() {
    let sandbox = Sandbox::new(&[("a.txt", "first"), ("b.txt", "other")]);
    let mcp = crate::warm_server(&sandbox, "");
    for turn in 100..300 {
        let word = format!("written_{turn}");
        sandbox.write("a.txt", &word);
        let found = structured(&mcp, "grep", json!({ "pattern": word }));
        assert_eq!(found["files"], json!([{ "path": "a.txt" }]));
        assert_eq!(found["effort"]["files_read"], 1);
    }
}

#[test]
fn a_tree_that_is_deleted_and_made_again_is_searched_afresh() {
    let sandbox = Sandbox::new(&[("tree/old.txt", "needle")]);
    let mcp = crate::warm_server(&sandbox, "tree");
    fs::remove_dir_all(sandbox.dir.join("tree")).unwrap();
    mcp.error("grep", json!({ "pattern": "needle", "path": "tree" }));
    sandbox.write("tree/new.txt", "needle");
    assert_eq!(
        mcp.ok("grep", json!({ "pattern": "needle", "path": "tree" })),
        "1 file\n# tree/new.txt\n"
    );
}

#[test]
fn the_index_never_rules_out_a_file_that_matches() {
    const PIECES: [&str; 14] =
        ["foo", "Bar_", "bazqux", "K", "\u{212A}", "ſ", "s", "é", "É", " ", "-", "0123", "_", "\n"];
    const FORMS: [&str; 12] = [
        "#", "#", "#", "(#)?", "(#|#)", "(#)+", "(#){2}", "(#|#.)", r"\b#", r"#\b", "#[a-c ]",
        "(?=#)",
    ];
    let mut rng = Rng::with_seed(7);
    let sandbox = Sandbox::new(&[]);
    let texts: Vec<String> = (0..150)
        .map(|_| (0..rng.usize(1..25)).map(|_| rng.choice(PIECES).unwrap()).collect())
        .collect();
    texts.iter().enumerate().for_each(|(number, text)| sandbox.write(number.to_string(), text));
    let mcp = crate::warm_server(&sandbox, "");
    let (mut read, mut matched) = (0, 0);
    for _ in 0..400 {
        let forms: String = (0..rng.usize(1..4)).map(|_| rng.choice(FORMS).unwrap()).collect();
        let pattern: String = forms
            .chars()
            .map(|letter| {
                if letter == '#' {
                    rng.choice(&PIECES[..13]).unwrap().to_string()
                } else {
                    letter.into()
                }
            })
            .collect();
        let ignore_case = rng.bool();
        let oracle =
            fancy_regex::RegexBuilder::new(&pattern).case_insensitive(ignore_case).build().unwrap();
        let expected = texts
            .iter()
            .filter(|text| text.lines().any(|line| oracle.is_match(line).unwrap()))
            .count();
        let found = structured(&mcp, "grep", json!({ "pattern": pattern, "-i": ignore_case }));
        assert_eq!(found["total_files"], expected, "{pattern}, -i: {ignore_case}");
        read += found["effort"]["files_read"].as_u64().unwrap();
        matched += expected;
    }
    assert!(matched > 1000 && read < 400 * 150 * 3 / 4, "{matched} matched, {read} read");
}
