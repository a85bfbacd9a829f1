//! The watcher against real folders, with events and without.

use std::fs;
#[cfg(unix)]
use std::io::Write;

use super::*;

struct Watched {
    root: PathBuf,
    watcher: Watcher,
    seen: Generation,
    _scratch: tempfile::TempDir,
}

impl Watched {
    async fn new(files: &[&str], settings: Settings) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(scratch.path()).unwrap().join("tree");
        files.iter().for_each(|name| write(&root.join(name)));
        let watcher = Watcher::start(root.clone(), None, settings).await.unwrap();
        let (seen, _) = watcher.changes_since(watcher.generation()).await;
        Self { root, watcher, seen, _scratch: scratch }
    }

    fn write(&self, name: &str) {
        write(&self.root.join(name));
    }

    fn rename(&self, from: &str, to: &str) {
        fs::rename(self.root.join(from), self.root.join(to)).unwrap();
    }

    /// Each change as `+created`, `~changed` or `-deleted`; `None` for lost ones.
    async fn changes(&mut self) -> Option<Vec<String>> {
        let (seen, changes) = self.watcher.changes_since(self.seen).await;
        self.seen = seen;
        let Changes::Known(changes) = changes else { return None };
        let describe = |Change { path, kind }| {
            let name = path.strip_prefix(&self.root).unwrap().to_str().unwrap().replace('\\', "/");
            format!("{}{name}", ["+", "~", "-"][kind as usize])
        };
        Some(changes.into_iter().map(describe).collect())
    }

    /// A walk may also report files that were written in the last few milliseconds.
    async fn expect(&mut self, expected: &[&str]) {
        let mut changes = self.changes().await.unwrap();
        changes.retain(|change| !change.starts_with('~') || expected.contains(&change.as_str()));
        assert_eq!(changes, expected);
    }
}

fn write(path: &Path) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, "text").unwrap();
}

fn both_ways() -> [Settings; 2] {
    [true, false].map(|use_events| Settings { use_events, ..Settings::default() })
}

#[tokio::test]
async fn folders_are_expanded_to_their_files() {
    for settings in both_ways() {
        let mut tree = Watched::new(&["a/one", "a/deep/two"], settings).await;
        tree.write("new/nested/three");
        tree.rename("a", "b");
        tree.expect(&["-a/deep/two", "-a/one", "+b/deep/two", "+b/one", "+new/nested/three"]).await;
        tree.write("b/deep/four");
        fs::remove_dir_all(tree.root.join("new")).unwrap();
        tree.write("new");
        tree.expect(&["+b/deep/four", "+new", "-new/nested/three"]).await;
    }
}

#[cfg(unix)]
#[tokio::test]
async fn writes_that_are_easy_to_miss_count() {
    for settings in both_ways() {
        let mut tree = Watched::new(&["linked", "open", "replaced", "same"], settings).await;
        let outside = tree.root.with_file_name("outside");
        fs::hard_link(tree.root.join("linked"), &outside).unwrap();
        fs::hard_link(&outside, tree.root.join("twin")).unwrap();
        let mut open = fs::File::options().append(true).open(tree.root.join("open")).unwrap();
        tree.expect(&["+twin"]).await;

        let mut same = fs::File::options().write(true).open(tree.root.join("same")).unwrap();
        let modified = same.metadata().unwrap().modified().unwrap();
        same.write_all(b"TEXT").unwrap();
        same.set_modified(modified).unwrap();
        open.write_all(b"more").unwrap();
        fs::write(&outside, "other").unwrap();
        write(&tree.root.with_file_name("temporary"));
        tree.rename("../temporary", "replaced");
        tree.expect(&["~linked", "~open", "~replaced", "~same", "~twin"]).await;
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn an_overflow_loses_nothing() {
    let mut tree = Watched::new(&["a", "b", "old/file"], Settings::default()).await;
    let limit = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap();
    let mut files = ["a", "b"].map(|name| fs::File::create(tree.root.join(name)).unwrap());
    for turn in 0..=limit.trim().parse().unwrap() {
        files[turn % 2].write_all(b".").unwrap();
    }
    tree.rename("old", "new");
    tree.expect(&["~a", "~b", "+new/file", "-old/file"]).await;
    tree.write("new/later");
    tree.expect(&["+new/later"]).await;
}

#[tokio::test]
async fn bulky_folders_report_only_themselves_and_their_packages() {
    for settings in both_ways() {
        let files = [
            ".git/HEAD",
            "node_modules/a/x.js",
            "env/conda-meta/history",
            "env/lib/python3.12/site-packages/a/x.py",
            "target/x",
        ];
        let mut tree = Watched::new(&files, settings).await;
        for name in [
            ".git/index",
            "node_modules/a/y.js",
            "node_modules/@s/b/x.js",
            "env/bin/x",
            "env/lib/python3.12/site-packages/b/x.py",
            "target/CACHEDIR.TAG",
        ] {
            tree.write(name);
        }
        tree.expect(&[
            "+env/lib/python3.12/site-packages/b",
            "+node_modules/@s",
            "+node_modules/@s/b",
            "+target",
            "-target/x",
        ])
        .await;
        let covers = |name| tree.watcher.covers(&tree.root.join(name));
        assert!(covers("src/new.rs") && covers("top.rs"));
        assert!(!files.into_iter().any(covers) && !tree.watcher.covers(Path::new("/elsewhere/x")));

        fs::remove_file(tree.root.join("target/CACHEDIR.TAG")).unwrap();
        tree.expect(&["-target", "+target/x"]).await;
        assert!(tree.watcher.covers(&tree.root.join("target/x")));
    }
}

#[tokio::test]
async fn an_ignored_folder_reports_only_itself_for_as_long_as_the_rules_say_so() {
    for settings in both_ways() {
        let mut tree = Watched::new(&[".git/HEAD", "a/kept/x"], settings).await;
        let rules = tree.root.join("a/.gitignore");
        fs::write(&rules, "dist").unwrap();
        tree.write("a/dist/x");
        tree.expect(&["+a/.gitignore", "+a/dist"]).await;
        tree.write("a/dist/deep/y");
        tree.expect(&[]).await;
        assert!(!tree.watcher.covers(&tree.root.join("a/dist/x")));

        fs::write(&rules, "").unwrap();
        tree.expect(&["-a/dist", "+a/dist/deep/y", "+a/dist/x"]).await;
        fs::write(&rules, "kept").unwrap();
        assert_eq!(tree.changes().await, None);
        assert_eq!(Vec::from_iter(&*tree.watcher.ignored()), [&tree.root.join("a/kept")]);
    }
}

#[tokio::test]
async fn changes_made_before_set_up_reaches_them_are_not_missed() {
    let mut tree = Watched::new(&["a/kept", "a/written"], Settings::default()).await;
    // On this runtime the actor cannot begin before the test next waits.
    tree.watcher = Watcher::start(tree.root.clone(), None, Settings::default()).await.unwrap();
    assert_eq!(tree.watcher.changes_since(tree.seen).await.1, Changes::Lost);

    for (name, sign) in [("a/written", '~'), ("a/kept", '-')] {
        tree.watcher = Watcher::start(tree.root.clone(), None, Settings::default()).await.unwrap();
        tree.seen = tree.watcher.generation();
        match sign {
            '~' => tree.write(name),
            _ => fs::remove_file(tree.root.join(name)).unwrap(),
        }
        let changes = tree.changes().await;
        assert!(
            changes.as_ref().is_none_or(|changes| changes.contains(&format!("{sign}{name}"))),
            "{changes:?}"
        );
    }
}

#[tokio::test]
async fn a_full_log_and_a_huge_tree_say_so() {
    let settings = Settings { max_log: 2, max_entries: 6, ..Settings::default() };
    let mut tree = Watched::new(&["a"], settings).await;
    ["b", "c", "d"].iter().for_each(|name| tree.write(name));
    assert_eq!(tree.changes().await, None);
    assert!(!tree.watcher.is_blind());

    ["e/1", "e/2", "e/3"].iter().for_each(|name| tree.write(name));
    assert_eq!(tree.changes().await, None);
    assert!(tree.watcher.is_blind() && !tree.watcher.covers(&tree.root.join("a")));
    tree.write("a");
    assert_eq!(tree.changes().await, Some(Vec::new()));
}

#[tokio::test]
async fn a_replaced_tree_is_followed_and_a_deleted_one_ends_the_watcher() {
    let mut tree = Watched::new(&["old"], Settings::default()).await;
    fs::remove_dir_all(&tree.root).unwrap();
    tree.write("new");
    tree.expect(&["+new", "-old"]).await;
    tree.write("later");
    tree.expect(&["+later"]).await;

    fs::remove_dir_all(&tree.root).unwrap();
    assert_eq!(tree.changes().await, None);
    tree.watcher.cell().wait(Some(Duration::from_secs(60))).await.unwrap();
}

#[tokio::test]
async fn only_a_watcher_that_nobody_holds_stops() {
    let settings = Settings { idle_period: Duration::from_secs(3600), ..Settings::default() };
    let mut tree = Watched::new(&["a"], settings).await;
    let pass_periods =
        |watcher: &Watcher| (0..3).for_each(|_| _ = watcher.actor.cast(Message::CheckIdle));
    let held = tree.watcher.clone();
    pass_periods(&held);
    tree.expect(&[]).await;

    drop(held);
    pass_periods(&tree.watcher);
    assert_eq!(tree.changes().await, None);
}

#[cfg(unix)]
#[tokio::test]
async fn only_a_file_from_before_the_first_generation_is_untouched() {
    let tree = Watched::new(&["rewritten", "removed"], Settings::default()).await;
    let rewritten = tree.root.join("rewritten");
    let modified = rewritten.metadata().unwrap().modified().unwrap();
    tree.write("rewritten");
    fs::File::options().write(true).open(&rewritten).unwrap().set_modified(modified).unwrap();
    fs::remove_file(tree.root.join("removed")).unwrap();
    assert!(!tree.watcher.is_untouched(&rewritten));
    assert!(!tree.watcher.is_untouched(&tree.root.join("removed")));
    assert!(tree.watcher.is_untouched(Path::new("/bin/sh")));
}
