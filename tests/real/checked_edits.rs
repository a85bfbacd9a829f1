//! An edit's result names what it broke and what it fixed.

use serde_json::json;

use crate::{
    fixtures::{Fixture, Project, file_name},
    support::{assert_has, assert_lacks, assert_whole},
};

const ROUNDS: usize = 20;

crate::for_each_server!(
    all
    [
        a_changed_signature_names_each_broken_caller_and_then_its_fix,
        a_harmless_first_edit_of_a_broken_file_reports_nothing_new,
        a_dry_run_is_checked_and_leaves_no_trace,
        a_declaration_is_read_ready_for_a_put
    ]
);

fn replacement(path: &str, old: &str, new: &str) -> String {
    format!("[{path}]\nFIND {}\n+{new}\n", json!(old))
}

/// The parameter list of `total`, as in `count: int`.
fn parameters(fixture: &Fixture) -> &str {
    fixture.library.sound.split_once("total(").unwrap().1.split_once(')').unwrap().0
}

/// Adds a second caller, and gives its path.
fn add_caller(project: &Project) -> String {
    let path = project.fixture.extra.0.replace("TOKEN", "refund");
    project.sandbox.write(&path, project.fixture.extra.1);
    if let Some((index, line)) = project.fixture.index {
        project.sandbox.write(
            index,
            [project.sandbox.read(index), line.replace("TOKEN", "refund").into()].concat(),
        );
    }
    path
}

fn a_changed_signature_names_each_broken_caller_and_then_its_fix(fixture: &'static Fixture) {
    let project = fixture.start();
    let callers = [fixture.caller.path.to_owned(), add_caller(&project)];
    let edit = |patch: String| project.mcp.ok("edit", json!({ "patch": patch, "check": "full" }));
    let (mut parameters, first) = (parameters(fixture).to_owned(), parameters(fixture));
    let mut arguments = String::new();
    for round in 0..ROUNDS {
        // The list grows and shrinks in turns, and the callers always lag one step behind.
        let (wider, more) = (
            format!("{first}, {}", first.replace("count", &format!("_more{round}"))),
            ", 0".to_owned(),
        );
        let (next, next_arguments) =
            if round % 2 == 0 { (wider, more) } else { (first.to_owned(), String::new()) };
        let broken = edit(replacement(
            fixture.library.path,
            &format!("({parameters})"),
            &format!("({next})"),
        ));
        let (_, check) = broken.split_once("check: ").unwrap();
        assert_has(check, &["2 new problems", file_name(&callers[0]), file_name(&callers[1])]);

        let fix = |(path, first): (&String, u8)| {
            replacement(
                path,
                &format!("total({first}{arguments})"),
                &format!("total({first}{next_arguments})"),
            )
        };
        let fixed = edit(callers.iter().zip(1..).map(fix).collect());
        assert_has(&fixed, &["no new problems; 2 fixed"]);
        assert_whole(&fixed);
        (parameters, arguments) = (next, next_arguments);
    }
}

fn a_harmless_first_edit_of_a_broken_file_reports_nothing_new(fixture: &'static Fixture) {
    let project = fixture.start();
    project.sandbox.write(fixture.caller.path, fixture.caller.broken);
    let patch = format!("[{}]\nFIND \"\\n\\n\" EXPECT 1\n+\n+\n+\n+\n", fixture.caller.path);
    let result = project.mcp.ok("edit", json!({ "patch": patch, "check": "full" }));
    assert_has(&result, &["; 1 there before"]);
    assert_lacks(&result, &["new problem ", "new problem;", " error ", "fixed", "unchecked"]);
}

fn a_dry_run_is_checked_and_leaves_no_trace(fixture: &'static Fixture) {
    let project = fixture.start();
    let one = parameters(fixture);
    let widen = replacement(
        fixture.library.path,
        one,
        &format!("{one}, {}", one.replace("count", "_more")),
    );
    let dry_run = |patch: &str| {
        project.mcp.ok("edit", json!({ "patch": patch, "check": "full", "dry_run": true }))
    };
    let sees_imports = fixture.program != "pyrefly";
    std::thread::scope(|scope| {
        scope.spawn(|| {
            (0..ROUNDS).for_each(|_| assert_has(&project.check_caller(), &["no problems"]))
        });
        for _ in 0..3 {
            assert_has(
                &dry_run(&widen),
                &[
                    if sees_imports { "1 new problem" } else { "not converged" },
                    file_name(fixture.caller.path),
                ],
            );
        }
    });
    let with_caller =
        dry_run(&(widen + &replacement(fixture.caller.path, "total(1)", "total(1, 2)")));
    match fixture.program {
        "pyrefly" => assert_has(&with_caller, &["not converged"]),
        "rust-analyzer" => {
            assert_has(&with_caller, &["nothing new so far", "only text that is on disk"])
        }
        program => {
            let verdict: &[_] = match program {
                "gopls" => &["1 new problem", "unused parameter"],
                _ => &["no new problems"],
            };
            assert_has(&with_caller, verdict);
            assert_lacks(&with_caller, &[" error ", "unchecked"]);
            assert_whole(&with_caller);
        }
    }
    assert_eq!(project.sandbox.read(fixture.library.path), fixture.library.sound.as_bytes());
    assert_has(&project.check_caller(), &["no problems"]);
}

fn a_declaration_is_read_ready_for_a_put(fixture: &'static Fixture) {
    let project = fixture.start();
    let source = fixture.library.sound;
    let start = source[..source.find("total(").unwrap()].rfind('\n').map_or(0, |end| end + 1);
    let comment = match fixture.family {
        "python" => "# Adds up.\n@staticmethod\n",
        "typescript" => "/**\n * Adds up.\n */\n",
        "rust" => "/// Adds up.\n#[inline]\n",
        _ => "// Adds up.\n",
    };
    let (before, declaration) =
        (format!("{}\n", &source[..start]), format!("{comment}{}", &source[start..]));
    project.sandbox.write(fixture.library.path, format!("{before}{declaration}\n\n"));

    let read = project.mcp.ok("read", json!({ "path": fixture.library.path, "symbol": "total" }));
    let first = before.lines().count() + 1;
    let expected: Vec<_> =
        declaration.lines().zip(first..).map(|(line, number)| format!("{number}:{line}")).collect();
    assert_eq!(read.lines().skip(1).collect::<Vec<_>>(), expected);

    let header = read.split_inclusive(']').next().unwrap();
    project.mcp.ok("edit", json!({ "patch": format!("{header}\nCUT {first}.={}\n", first + expected.len() - 1), "check": "off" }));
    assert_eq!(project.sandbox.read(fixture.library.path), format!("{before}\n\n").as_bytes());
}
