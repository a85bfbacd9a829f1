//! After a seeded change, the files with new errors are those that the compiler names: for an edit
//! with its check, and for `check` when another program made the change.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::{Value, json};

use crate::{
    breaks::{self, Change},
    oracles::{self, Errors},
    random, samples,
    subjects::{Checkout, Subject},
};

/// How many changes are tried for each that must break something.
const TRIES: usize = 8;

crate::for_each_subject!(audit:
    python_click CLICK, python_marshmallow MARSHMALLOW, typescript_mobx MOBX,
    typescript_query_core QUERY_CORE, rust_walkdir WALKDIR, rust_textwrap TEXTWRAP, go_chi CHI,
    go_pflag PFLAG,
    #[ignore = "only in the whole audit"] svelte_dataframe DATAFRAME
);
crate::for_each_subject!(audit_small:
    #[ignore = "only in the whole audit"] python_cachetools CACHETOOLS,
    #[ignore = "only in the whole audit"] typescript_immer IMMER,
    #[ignore = "only in the whole audit"] rust_demangle DEMANGLE,
    #[ignore = "only in the whole audit"] go_mux MUX
);

fn audit(subject: &'static Subject) {
    audit_changes(subject, samples(100, 3));
}

fn audit_small(subject: &'static Subject) {
    audit_changes(subject, samples(30, 3));
}

/// Goes on until `wanted` changes have broken something.
fn audit_changes(subject: &'static Subject, wanted: usize) {
    let checkout = subject.check_out();
    let is_go = subject.extensions == ["go"];
    let compile = || if is_go { oracles::go_compile } else { subject.compiler }(&checkout.root);
    let before = compile();
    let (kinds, mut random) = (breaks::of(subject.extensions[0]), random());
    let (mut breaking, mut harmless, mut wrong) = (0, 0, Vec::new());
    let (sources, mut seen) = (checkout.sources(), BTreeSet::new());
    for kind in kinds.iter().cycle().skip(random.usize(..kinds.len())).take(wanted * TRIES) {
        let change = kind
            .draw(&checkout.root, &sources, &mut random)
            // Without a crate's root, cargo fails before it can name a file.
            .filter(|it| it.new.is_some() || it.file != "src/lib.rs")
            .filter(|it| seen.insert(it.title.clone()));
        let Some(change) = change.filter(|_| breaking < wanted) else { continue };

        let edited = change.edit(&checkout);
        let after = compile();
        let undone =
            checkout.call("edit", json!({ "undo": edited["id"], "check": "full" })).unwrap();
        change.write(&checkout.root, change.new.as_deref());
        let checked = checkout.call("check", json!({})).unwrap();
        change.write(&checkout.root, Some(&change.old));

        let (broken, known) = (after.newly_broken(&before), wrong.len());
        for (way, report) in [("edit", &edited["check"]), ("check", &checked)] {
            let named = files_with_new_errors(report);
            let missed = Vec::from_iter(broken.difference(&named));
            let is_right = |file: &&String| {
                broken.contains(*file)
                    || is_reworded(file, &before, &after)
                    || is_go && is_never_compiled(&checkout, file, &broken)
            };
            let extra = Vec::from_iter(named.iter().filter(|file| !is_right(file)));
            if !missed.is_empty() || !extra.is_empty() || report["pending"] != 0 {
                let (title, errors) = (&change.title, after.shown_since(&before));
                let (unchecked, doubts) = (&report["unchecked"], &report["not_converged"]);
                let mut introduced = report["introduced"].as_array().unwrap().iter();
                let first =
                    json!(introduced.find(|it| extra.iter().any(|file| it["path"] == **file)));
                wrong.push(format!("{title}: {way} missed {missed:?} and added {extra:?}; {first} {unchecked} {doubts}{errors}"));
            }
        }
        // An old error that the change reworded comes back with the undo.
        let mut blamed = files_with_new_errors(&undone["check"]);
        blamed.retain(|file| !is_reworded(file, &after, &before));
        wrong.extend((!blamed.is_empty()).then(|| {
            format!(
                "{}: its undo broke {blamed:?}: {}",
                change.title, undone["check"]["introduced"][0]
            )
        }));
        *if broken.is_empty() { &mut harmless } else { &mut breaking } += 1;
        println!("{}: {}: {} broken", subject.project, change.title, broken.len());
        wrong[known..].iter().for_each(|line| println!("WRONG {line}"));
    }
    println!(
        "{}: {breaking} breaking changes, {harmless} harmless, {} wrong",
        subject.project,
        wrong.len()
    );
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert_eq!(breaking, wanted);
}

impl Change {
    fn edit(&self, checkout: &Checkout) -> Value {
        let read = checkout.call("read", json!({ "path": self.file, "limit": 1 })).unwrap();
        let (file, tag) = (&self.file, read["tag"].as_str().unwrap());
        let edited = match &self.new {
            Some(new) => checkout.call(
                "write",
                json!({ "path": file, "tag": tag, "content": new, "check": "full" }),
            ),
            None => checkout.call(
                "edit",
                json!({ "patch": format!("[{file}#{tag}]\nREM\n"), "check": "full" }),
            ),
        };
        edited.unwrap()
    }
}

fn files_with_new_errors(report: &Value) -> BTreeSet<String> {
    let errors =
        report["introduced"].as_array().unwrap().iter().filter(|it| it["severity"] == "error");
    errors.map(|problem| problem["path"].as_str().unwrap().to_owned()).collect()
}

/// Whether `file` has more errors in some words `after` than it had `before`.
fn is_reworded(file: &str, before: &Errors, after: &Errors) -> bool {
    let place = Regex::new(r"[:(]\d+[:,]\d+").unwrap();
    let words = |errors: &Errors| {
        let own = errors.0.iter().filter(|(own, _)| own == file);
        Vec::from_iter(own.map(|(_, line)| place.replace(line, "").into_owned()))
    };
    let (before, after) = (words(before), words(after));
    let count = |all: &[String], own| all.iter().filter(|it| *it == own).count();
    after.iter().any(|own| count(&after, own) > count(&before, own))
}

/// Go compiles no package that imports a broken one, and gopls checks those too.
fn is_never_compiled(checkout: &Checkout, file: &str, broken: &BTreeSet<String>) -> bool {
    let folder = |file: &str| file.rsplit_once('/').map(|(folder, _)| folder.to_owned());
    let external = Regex::new(r"(?m)^package \w+_test\b").unwrap();
    let is_external_test = |file: &str| external.is_match(&checkout.text(file));
    broken.iter().any(|other| match other.ends_with("_test.go") {
        true => folder(other) == folder(file) && is_external_test(file) && !is_external_test(other),
        false => folder(other) != folder(file) || file.ends_with("_test.go"),
    })
}
