//! Commits under kills, failures and interference, at every step.

use std::{collections::BTreeMap, fs, process::Command, sync::atomic::AtomicUsize, time::Duration};

use super::{commit::commit, rollback::recover, shelf::Shelf, *};

type Tree = BTreeMap<String, Option<String>>;

const BEFORE: [(&str, Option<&str>); 4] =
    [("a", Some("a1")), ("b", Some("b1")), ("gone", Some("g1")), ("moved", Some("m1"))];
const AFTER: [(&str, Option<&str>); 6] = [
    ("a", Some("a2")),
    ("b", Some("b2")),
    ("new", Some("n2")),
    ("x", None),
    ("x/y", None),
    ("x/y/z", Some("m2")),
];

fn tree_of(entries: &[(&str, Option<&str>)]) -> Tree {
    entries.iter().map(|(name, content)| (name.to_string(), content.map(String::from))).collect()
}

/// Every file and folder of the project, stray temporary ones too.
fn tree(top: &Path) -> Tree {
    let work = top.join("work");
    let walk = ignore::WalkBuilder::new(&work).standard_filters(false).build().skip(1);
    let entry = |path: PathBuf| {
        let name = path.strip_prefix(&work).unwrap().to_str().unwrap().replace('\\', "/");
        (name, fs::read_to_string(path).ok())
    };
    walk.map(|found| entry(found.unwrap().into_path())).collect()
}

fn project() -> (tempfile::TempDir, Store) {
    let top = tempfile::tempdir().unwrap();
    fs::create_dir(top.path().join("work")).unwrap();
    for (name, content) in BEFORE {
        fs::write(top.path().join("work").join(name), content.unwrap()).unwrap();
    }
    let store = Store::new(top.path());
    (top, store)
}

fn batch(top: &Path) -> Batch {
    let bytes = |text: &str| (!text.is_empty()).then(|| text.as_bytes().to_vec().into());
    let change = |name, old, new, to: Option<&str>| FileChange {
        path: top.join("work").join(name),
        destination: to.map(|to| top.join("work").join(to)),
        old: bytes(old),
        new: bytes(new),
        access: None,
    };
    let files = vec![
        change("a", "a1", "a2", None),
        change("gone", "g1", "", None),
        change("moved", "m1", "m2", Some("x/y/z")),
        change("new", "", "n2", None),
        change("b", "b1", "b2", None),
    ];
    Batch { files, ..Batch::default() }
}

#[test]
fn spent_folders_are_removed_in_whatever_order_they_are_listed() {
    for names in [["p", "p/q"], ["p/q", "p"]] {
        let (top, store) = project();
        fs::create_dir_all(top.path().join("work/p/q")).unwrap();
        let spent_folders = names.map(|name| top.path().join("work").join(name)).into();
        commit(&store, &Batch { spent_folders, ..batch(top.path()) }, &|| Ok(())).unwrap();
        assert_eq!(tree(top.path()), tree_of(&AFTER));
    }
}

/// A checkpoint that does `act` at its `step`th call.
fn at_step(
    step: usize,
    act: impl Fn() -> io::Result<()> + Sync,
) -> impl Fn() -> io::Result<()> + Sync {
    let calls = AtomicUsize::new(0);
    move || if calls.fetch_add(1, Ordering::SeqCst) == step { act() } else { Ok(()) }
}

fn steps_of_a_commit() -> usize {
    let ((top, store), calls) = (project(), AtomicUsize::new(0));
    let count = || {
        calls.fetch_add(1, Ordering::SeqCst);
        Ok(())
    };
    commit(&store, &batch(top.path()), &count).unwrap();
    assert_eq!(tree(top.path()), tree_of(&AFTER));
    calls.into_inner()
}

#[test]
fn a_kill_at_any_step_of_a_commit_or_its_recovery_leaves_all_or_none() {
    const DIED: i32 = 77;
    // The test runs itself again as the process that dies, with no unwinding and no clean-up.
    if let Ok(order) = std::env::var("JOURNAL_TEST_VICTIM") {
        let (step, top): (usize, PathBuf) = serde_json::from_str(&order).unwrap();
        let (store, die) = (Store::new(&top), at_step(step, || std::process::exit(DIED)));
        let _lock = store.lock().unwrap();
        return match has_pending(&top) {
            true => recover(&store, &die).unwrap(),
            false => drop(commit(&store, &batch(&top), &die).unwrap()),
        };
    }
    let dies_at = |step: usize, top: &Path| {
        let mut victim = Command::new(std::env::current_exe().unwrap());
        victim
            .arg("a_kill_at_any_step")
            .env("JOURNAL_TEST_VICTIM", serde_json::json!([step, top]).to_string());
        let code = victim.output().unwrap().status.code();
        assert!(matches!(code, Some(0 | DIED)), "{code:?}");
        code == Some(DIED)
    };
    let (steps, mut half_done) = (steps_of_a_commit(), 0);
    for step in 0..steps {
        let (top, store) = project();
        assert!(dies_at(step, top.path()));
        let left = tree(top.path());
        half_done += usize::from(left["a"] == Some("a2".into()) && left.contains_key("moved"));
        // Recovery is killed too, a step later each time, until one gets through.
        let mut recovery_step = 0;
        while has_pending(top.path()) && dies_at(recovery_step, top.path()) {
            recovery_step += 1;
        }
        let finished = step == steps - 1;
        assert_eq!(
            tree(top.path()),
            tree_of(if finished { &AFTER } else { &BEFORE }),
            "step {step}"
        );
        assert_eq!(store.history().unwrap().len(), usize::from(finished));
        assert!(!has_pending(top.path()));
    }
    assert!(half_done >= 4, "only {half_done} kills fell between two files");
}

#[test]
fn a_full_disk_at_any_step_changes_nothing() {
    for step in 0..steps_of_a_commit() - 1 {
        let (top, store) = project();
        let full = at_step(step, || Err(io::ErrorKind::StorageFull.into()));
        let outcome = commit(&store, &batch(top.path()), &full);
        assert!(matches!(outcome, Err(Error::Io { .. })), "step {step}: {outcome:?}");
        assert_eq!(tree(top.path()), tree_of(&BEFORE), "step {step}");
        assert!(!has_pending(top.path()));
    }
}

#[test]
fn a_rollback_that_fails_too_is_finished_by_the_next_recovery() {
    let (top, store) = project();
    let a = top.path().join("work/a");
    let broken = || match fs::read(&a).unwrap() == b"a2" {
        true => Err(io::ErrorKind::StorageFull.into()),
        false => Ok(()),
    };
    assert!(matches!(commit(&store, &batch(top.path()), &broken), Err(Error::Stuck(_))));
    recover(&store, &|| Ok(())).unwrap();
    assert_eq!(tree(top.path()), tree_of(&BEFORE));
}

#[test]
fn another_writer_at_any_step_is_never_overwritten() {
    let mut refused = 0;
    for (step, name) in
        (0..steps_of_a_commit()).flat_map(|step| ["b", "gone", "new"].map(|name| (step, name)))
    {
        let (top, store) = project();
        let intrude = at_step(step, || fs::write(top.path().join("work").join(name), "theirs"));
        let mut expected = match commit(&store, &batch(top.path()), &intrude) {
            Ok(_) => tree_of(&AFTER),
            Err(Error::Changed(_)) => {
                refused += 1;
                tree_of(&BEFORE)
            }
            Err(error) => panic!("{error}"),
        };
        expected.insert(name.into(), Some("theirs".into()));
        assert_eq!(tree(top.path()), expected, "step {step}");
    }
    assert!(refused > 20);
}

#[test]
fn recovery_leaves_and_reports_a_file_that_changed_since() {
    let (top, store) = project();
    let id = commit(&store, &batch(top.path()), &|| Ok(())).unwrap();
    fs::rename(store.batches().find(&id).unwrap().unwrap(), store.pending()).unwrap();
    fs::write(top.path().join("work/a"), "theirs").unwrap();

    let Err(Error::Unsettled(left)) = recover(&store, &|| Ok(())) else { panic!("no report") };
    assert_eq!(left.len(), 1);
    assert_eq!(fs::read(left[0].copy.as_ref().unwrap()).unwrap(), b"a1");
    let mut expected = tree_of(&BEFORE);
    expected.insert("a".into(), Some("theirs".into()));
    assert_eq!(tree(top.path()), expected);
    assert!(!has_pending(top.path()));
}

#[test]
fn a_record_of_another_version_is_left_alone() {
    let (top, store) = project();
    drop(store.lock().unwrap());
    fs::write(store.pending(), "bifrost journal 2\n{}\n").unwrap();
    let error = commit(&store, &batch(top.path()), &|| Ok(())).unwrap_err();
    assert!(error.to_string().contains("another version"), "{error}");
    assert!(has_pending(top.path()));
    assert_eq!(tree(top.path()), tree_of(&BEFORE));
}

#[test]
fn a_shelf_is_bounded_in_count_size_and_age() {
    let top = tempfile::tempdir().unwrap();
    let shelf = Shelf {
        folder: top.path().into(),
        max_count: 3,
        max_bytes: 100,
        max_age: Duration::from_secs(60),
    };
    let add = |size| {
        fs::write(shelf.reserve(size).unwrap().path, "").unwrap();
        fs::read_dir(top.path()).unwrap().count()
    };
    fs::write(top.path().join("1000-1-ancient"), "").unwrap();
    assert_eq!([1, 1, 1, 1, 99, 500].map(add), [1, 2, 3, 3, 2, 1]);
}

#[tokio::test]
async fn a_commit_that_timed_out_on_the_lock_never_happens() {
    let (top, store) = project();
    let supervisor = crate::supervisor::Supervisor::start(top.path().into()).await.unwrap();
    let (journal, lock) = (supervisor.journal().await.unwrap(), store.lock().unwrap());
    let outcome = journal.commit(batch(top.path()), Instant::now()).await;
    assert!(matches!(outcome, Err(Error::Busy)), "{outcome:?}");
    drop(lock);
    assert!(journal.history(Instant::now() + Duration::from_secs(60)).await.unwrap().is_empty());
    assert_eq!(tree(top.path()), tree_of(&BEFORE));
}
