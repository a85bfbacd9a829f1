//! A warm server answers as a new one would, wherever the project's files lie.

use std::{
    fs,
    time::{Duration, SystemTime},
};

use serde_json::json;

use crate::{
    fixtures::{CLANGD, Fixture, PYREFLY, PYRIGHT, Project, TSC, TSSERVER, TY, file_name},
    support::{assert_has, assert_lacks, assert_whole},
};

impl Project {
    /// Breaks and mends the library, which really lies at `real`, and checks its caller each time.
    #[track_caller]
    fn follows(&self, real: &str, caller: &str) {
        let library = &self.fixture.library;
        for round in 0..4 {
            let text = [library.sound, library.broken][round % 2];
            if round > 0 {
                self.sandbox.write(real, text.replace("TOKEN", "Mark"));
            }
            let report = self.lsp("diagnostics", caller, json!({}));
            assert_eq!(
                [" error ", "Mark"].map(|sign| report.contains(sign)),
                [round % 2 == 1; 2],
                "{report}"
            );
            assert_whole(&report);
        }
    }

    fn moved(&self, from: &str, to: &str) {
        self.sandbox.write(to, self.sandbox.read(from));
        fs::remove_file(self.sandbox.dir.join(from)).unwrap();
    }

    fn restart(&self) {
        self.mcp.ok("lsp_servers", json!({ "restart": true }));
    }
}

/// As `cp -p`, `rsync -t` and unpacking an archive do. The library is never asked about.
fn a_rewrite_that_keeps_the_files_time_is_seen(fixture: &'static Fixture) {
    let project = fixture.start();
    let (library, long_ago) = (&fixture.library, SystemTime::now() - Duration::from_secs(3600));
    for round in 0..4 {
        let text = [library.sound, library.broken][round % 2];
        project.sandbox.write(library.path, text.replace("TOKEN", "Mark"));
        let file = fs::File::options().write(true).open(project.sandbox.dir.join(library.path));
        file.unwrap().set_modified(long_ago).unwrap();
        let report = project.check_caller();
        assert_eq!(report.contains(" error "), round % 2 == 1, "round {round}: {report}");
        assert_whole(&report);
    }
}

mod kept_times {
    use super::a_rewrite_that_keeps_the_files_time_is_seen;

    crate::for_each_server!(all[a_rewrite_that_keeps_the_files_time_is_seen]);
}

/// tsserver 5.9 misses a file that is opened before its own watcher has seen it.
#[test]
fn an_import_that_failed_is_resolved_once_its_file_appears() {
    for fixture in [&TSSERVER, &TSC] {
        let (project, caller) = (fixture.start(), fixture.caller.path);
        for module in ["a", "b", "c", "d", "new/deep/e", "new/deep/f", "other/index"] {
            let import =
                format!("import {{ n }} from './{module}';\nexport const s: string = n;\n");
            project.sandbox.write(caller, import.replace("/index", ""));
            assert_has(&project.check_caller(), &["2307"]);
            let file = caller.replace(file_name(caller), &format!("{module}.ts"));
            let content = "export const n = 1;\n";
            if module == "d" {
                let patch = format!("[{file}]\nNEW\n+{content}");
                let arguments = json!({ "patch": patch, "dry_run": true, "check": "full" });
                assert_has(&project.mcp.ok("edit", arguments), &["2322"]);
            }
            project.sandbox.write(&file, content);
            let report = project.check_caller();
            assert_has(&report, &["2322"]);
            assert_whole(&report);
        }
    }
}

#[cfg(unix)]
mod links {
    use std::os::unix::fs::symlink;

    use super::*;
    use crate::fixtures::{GOPLS, RUST_ANALYZER};

    impl Project {
        fn link(&self, link: &str, target: &str) {
            let link = self.sandbox.dir.join(link);
            _ = fs::remove_file(&link);
            symlink(self.sandbox.dir.join(target), link).unwrap();
        }
    }

    /// The library is imported from the folder `shared`, which is a link to `real`.
    fn behind_folder(fixture: &'static Fixture, real: &str) -> Project {
        let project = fixture.start();
        let (library, caller) = (fixture.library.path, &fixture.caller);
        let name = file_name(library);
        project.moved(library, &format!("{real}/{name}"));
        project.link(&library.replace(name, "shared"), real);
        let import = |old: &str, new: &str| caller.sound.replace(old, new);
        project.sandbox.write(
            caller.path,
            match fixture.family {
                "python" => import("from cart", "from shared.cart"),
                "typescript" => import("./cart", "./shared/cart"),
                _ => import("cart.h", "shared/cart.h"),
            },
        );
        project
    }

    #[test]
    fn a_change_behind_a_linked_folder_is_seen() {
        for fixture in [&PYRIGHT, &PYREFLY, &TY, &TSC, &CLANGD] {
            for real in ["common", "../outside"] {
                let library = format!("{real}/{}", file_name(fixture.library.path));
                behind_folder(fixture, real).follows(&library, fixture.caller.path);
            }
        }
    }

    #[test]
    fn a_change_behind_a_linked_file_is_seen() {
        for fixture in [&PYRIGHT, &TY, &TSSERVER, &GOPLS] {
            for real in ["common/cart.txt", "../outside/cart.txt"] {
                let project = fixture.start();
                project.moved(fixture.library.path, real);
                project.link(fixture.library.path, real);
                project.follows(real, fixture.caller.path);
            }
        }
    }

    #[test]
    fn rust_analyzer_and_cargo_see_a_module_that_is_linked_from_outside() {
        let project = RUST_ANALYZER.start();
        project.moved("src/cart.rs", "../outside/mod.rs");
        project.link("src/cart", "../outside");
        project.follows("../outside/mod.rs", "src/checkout.rs");
        let hover =
            project.lsp("hover", "src/checkout.rs", json!({ "line": 4, "symbol": "total" }));
        assert_has(&hover, &["-> Mark"]);
    }

    #[test]
    fn cycles_and_chains_of_links_are_followed_without_a_mark() {
        let project = behind_folder(&TY, "../outside");
        project.moved("../outside/cart.py", "../further/cart.py");
        project.link("../outside/cart.py", "../further/cart.py");
        for (link, target) in [("here", "."), ("../outside/back", "."), ("itself", "itself")] {
            project.link(link, target);
        }
        project.follows("../further/cart.py", "checkout.py");
    }

    #[test]
    fn a_link_that_comes_goes_or_is_redirected_is_seen() {
        let project = behind_folder(&TY, "../outside");
        project.sandbox.write("../other/cart.py", TY.library.broken);
        assert_has(&project.check_caller(), &["no problems"]);
        project.link("shared", "../other");
        assert_has(&project.check_caller(), &["TOKEN"]);
        project.link("shared", "../later");
        assert_has(&project.check_caller(), &["Cannot resolve"]);
        project.sandbox.write("../later/cart.py", TY.library.sound);
        project.follows("../later/cart.py", "checkout.py");
    }

    #[test]
    fn links_to_data_and_to_builds_take_no_room() {
        let project = TY.start();
        for number in 0..70 {
            for (link, file) in [("data", "rows.csv"), ("bazel-", "made.py")] {
                project.sandbox.write(format!("../{link}{number}/{file}"), "");
                project.link(&format!("{link}{number}"), &format!("../{link}{number}"));
            }
        }
        project.follows("cart.py", "checkout.py");

        for number in 0..70 {
            project.link(&format!("code{number}"), &format!("../bazel-{number}"));
        }
        // The call that starts a server does not wait for the watchers.
        project.check_caller();
        assert_has(&project.check_caller(), &["past the limit of what is watched"]);
    }

    #[test]
    fn a_link_to_a_broad_folder_is_not_followed() {
        use std::os::unix::fs::PermissionsExt;

        for target in ["..", "../public"] {
            let project = TY.start_with(&[(".gitignore", "wide\n"), ("../public/a.py", "")]);
            let public = project.sandbox.dir.join("../public");
            fs::set_permissions(public, fs::Permissions::from_mode(0o1777)).unwrap();
            project.link("wide", target);
            // These would use up the room, if they were come upon.
            for number in 0..300 {
                project.link(&format!("../public/{number}.py"), &format!("../gone/{number}.py"));
            }
            project.follows("cart.py", "checkout.py");
        }
    }

    #[test]
    fn a_tsconfig_base_in_a_workspace_package_is_followed() {
        let project = TSSERVER.start_with(&[
            ("tsconfig.json", r#"{ "extends": "settings/base" }"#),
            ("node_modules/.keep", ""),
        ]);
        project.link("node_modules/settings", "packages/settings");
        check_base(&project, "packages/settings/base.json", TSCONFIG_BASE);
    }
}

/// A base configuration, the change that makes it strict, and a source that then fails.
type Base = (&'static str, [&'static str; 2], &'static str);

const PYRIGHT_BASE: Base =
    ("{ \"typeCheckingMode\": \"off\" }\n", ["off", "standard"], "x: int = \"a\"\n");
const TSCONFIG_BASE: Base = (
    "{ \"compilerOptions\": { \"types\": [], \"strict\": false } }\n",
    ["false", "true"],
    "export const x: number = null;\n",
);

fn check_base(project: &Project, file: &str, (settings, [lax, strict], source): Base) {
    project.sandbox.write(file, settings);
    project.sandbox.write(project.fixture.caller.path, source);
    assert_has(&project.check_caller(), &["no problems"]);
    let patch = format!("[{file}]\nFIND \"{lax}\"\n+{strict}\n");
    let edited = project.mcp.ok("edit", json!({ "patch": patch, "check": "full" }));
    let is_in_checkout = !file.starts_with("..");
    assert_has(&edited, &[if is_in_checkout { "1 new problem" } else { "unchecked" }]);
    assert_has(&project.check_caller(), &["1 problem"]);
}

#[test]
fn a_base_configuration_counts_as_the_projects_own() {
    for base in ["base.json", "../outside/base.json"] {
        let project = PYRIGHT.start_with(&[
            ("pyrightconfig.json", "{ \"extends\": \"settings/middle.json\" } // Two steps."),
            ("settings/middle.json", &json!({ "extends": format!("../{base}") }).to_string()),
        ]);
        check_base(&project, base, PYRIGHT_BASE);
    }
    for fixture in [&TSSERVER, &TSC] {
        let project = fixture.start_with(&[
            ("package.json", "{}"),
            ("src/tsconfig.json", r#"{ "extends": ["../settings/base"] }"#),
        ]);
        check_base(&project, "settings/base.json", TSCONFIG_BASE);
    }
}

#[test]
fn with_no_server_running_an_edit_tells_a_base_from_data() {
    let sandbox = PYRIGHT.sandbox();
    sandbox.write("pyproject.toml", "[tool.pyright]\nextends = \"base.json\"\n");
    sandbox.write("base.json", PYRIGHT_BASE.0);
    sandbox.write("data.json", PYRIGHT_BASE.0);
    let edit = |file: &str| {
        let patch = format!("[{file}]\nFIND \"off\"\n+strict\n");
        sandbox.run_with_input(&["edit"], patch).ok()
    };
    assert_has(&edit("base.json"), &["unchecked"]);
    assert_lacks(&edit("data.json"), &["unchecked"]);
}

#[test]
fn an_ignored_file_outside_the_project_is_in_no_answer() {
    let settings = [
        (".gitignore", "build\n"),
        ("pyrightconfig.json", r#"{ "exclude": ["build"] }"#),
        ("pyrefly.toml", "project-excludes = [\"build\"]\n"),
    ];
    for (fixture, file, text) in [
        (&PYRIGHT, "build/made.py", PYRIGHT.extra.1),
        (&PYREFLY, "build/made.py", PYRIGHT.extra.1),
        (&TSSERVER, "build/made.ts", &TSSERVER.extra.1.replace("./", "../src/")),
        (&TSC, "build/made.ts", &TSSERVER.extra.1.replace("./", "../src/")),
        (&CLANGD, "build/made.cpp", &CLANGD.extra.1.replace("cart", "../cart")),
    ] {
        let project = fixture.start_with(&settings);
        let cold = project.references();
        project.sandbox.write(file, text);
        assert_eq!(project.references(), cold);
        // clangd keeps in its index whatever it has been asked about.
        if fixture.family != "cpp" {
            assert_has(&project.lsp("diagnostics", file, json!({})), &["made"]);
            assert_eq!(project.references(), cold);
        }
        project.restart();
        assert_eq!(project.references(), cold);
    }
}

#[test]
fn an_ignored_file_inside_the_project_stays_in_its_answers() {
    for fixture in [&PYRIGHT, &TSSERVER, &CLANGD] {
        let ignored = format!("TOKEN.*\n{}\n", file_name(fixture.library.path));
        let project = fixture.start_with(&[(".gitignore", &ignored)]);
        project.follows(fixture.library.path, fixture.caller.path);
        if fixture.family != "cpp" {
            project.sandbox.write(fixture.extra.0, fixture.extra.1);
            assert_has(&project.references(), &["total(2)"]);
        }
    }
}

#[test]
fn pyright_follows_an_import_from_beyond_its_included_folders() {
    for ignored in ["", "made\n"] {
        let project = PYRIGHT.start_with(&[
            (".gitignore", ignored),
            ("pyrightconfig.json", r#"{ "include": ["checkout.py"], "extraPaths": ["made"] }"#),
        ]);
        project.moved("cart.py", "made/cart.py");
        project.follows("made/cart.py", "checkout.py");
        project.moved("made/cart.py", "cart.txt");
        assert_has(&project.check_caller(), &["could not be resolved"]);
        project.moved("cart.txt", "made/cart.py");
        assert_has(&project.check_caller(), &["Mark"]);
    }
}

#[test]
fn a_project_in_a_folder_that_looks_like_an_environment_or_a_cache_is_watched() {
    for (marker, root_marker) in [
        ("p/pyvenv.cfg", "p/pyproject.toml"),
        ("p/pyvenv.cfg", "p/notes.txt"),
        ("p/CACHEDIR.TAG", "p/pyproject.toml"),
        ("p/conda-meta/history", "p/pyproject.toml"),
    ] {
        for is_marked_later in [false, true] {
            let project = PYRIGHT.start_with(&[(root_marker, "")]);
            project.moved("cart.py", "p/cart.py");
            project.moved("checkout.py", "p/checkout.py");
            if is_marked_later {
                project.lsp("diagnostics", "p/checkout.py", json!({}));
            }
            project.sandbox.write(marker, "");
            project.follows("p/cart.py", "p/checkout.py");
        }
    }
}

#[test]
#[cfg(unix)]
fn a_package_installed_in_an_environment_above_the_root_is_seen() {
    let project = PYRIGHT.start_with(&[("p/pyproject.toml", ""), ("p/a.py", "import fresh\n")]);
    let mut venv = std::process::Command::new("python3");
    venv.args(["-m", "venv", "--without-pip", ".venv"]).current_dir(&project.sandbox.dir);
    assert!(venv.status().unwrap().success());
    let check = || project.lsp("diagnostics", "p/a.py", json!({}));
    assert_has(&check(), &["could not be resolved"]);
    let version = fs::read_dir(project.sandbox.dir.join(".venv/lib")).unwrap().next().unwrap();
    project.sandbox.write(version.unwrap().path().join("site-packages/fresh/__init__.py"), "");
    assert_has(&check(), &["no problems"]);
}
