//! The projects under audit, and a checkout of one with Bifrost running in it.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::{
    oracles::{self, Errors},
    projects::{self, ThirdParty},
    support::{Mcp, Sandbox},
};

pub struct Subject {
    pub project: ThirdParty,
    /// Where its own code lies, apart from its tests.
    pub folder: &'static str,
    pub extensions: &'static [&'static str],
    /// Adds what a checkout has and the published package lacks.
    prepare: fn(&Path),
    pub compiler: fn(&Path) -> Errors,
    /// The tests, in a language whose compiler misses much.
    pub tests: Option<fn(&Path) -> Errors>,
}

const fn python(project: ThirdParty) -> Subject {
    let (compiler, tests) = (oracles::pyright, Some(oracles::pytest as fn(&Path) -> Errors));
    Subject {
        project,
        folder: "src",
        extensions: &["py"],
        prepare: add_environment,
        compiler,
        tests,
    }
}

const fn typescript(project: ThirdParty) -> Subject {
    let compiler = oracles::tsc;
    Subject {
        project,
        folder: "src",
        extensions: &["ts"],
        prepare: add_tsconfig,
        compiler,
        tests: None,
    }
}

const fn rust(project: ThirdParty) -> Subject {
    let (compiler, prepare) =
        (oracles::cargo_check, |root: &Path| write(root, ".gitignore", "target\n"));
    Subject { project, folder: "src", extensions: &["rs"], prepare, compiler, tests: None }
}

const fn go(project: ThirdParty) -> Subject {
    let (compiler, prepare) = (oracles::go_vet, |_: &Path| {});
    Subject { project, folder: ".", extensions: &["go"], prepare, compiler, tests: None }
}

pub const CLICK: Subject = python(projects::CLICK);
pub const MARSHMALLOW: Subject = python(projects::MARSHMALLOW);
pub const MOBX: Subject = typescript(projects::MOBX);
pub const QUERY_CORE: Subject = typescript(projects::QUERY_CORE);
pub const WALKDIR: Subject = rust(projects::WALKDIR);
pub const TEXTWRAP: Subject = rust(projects::TEXTWRAP);
pub const CHI: Subject = go(projects::CHI);
pub const PFLAG: Subject = go(projects::PFLAG);
pub const BZIP2: Subject = Subject {
    project: projects::BZIP2,
    folder: "bzip2-1.0.8",
    extensions: &["c", "h"],
    prepare: add_compile_commands,
    compiler: oracles::cc,
    tests: None,
};

pub const CACHETOOLS: Subject = python(projects::CACHETOOLS);
pub const IMMER: Subject = typescript(projects::IMMER);
pub const DEMANGLE: Subject = rust(projects::DEMANGLE);
pub const MUX: Subject = go(projects::MUX);
pub const LZ4: Subject = Subject {
    project: projects::LZ4,
    folder: "liblz4/lib",
    // Its other folders need flags that only its Makefiles know.
    prepare: |root| {
        for folder in ["examples", "ossfuzz", "programs", "tests"] {
            std::fs::remove_dir_all(root.join("liblz4").join(folder)).unwrap();
        }
        add_compile_commands(root);
    },
    ..BZIP2
};
pub const COMMONS_CLI: Subject = Subject { project: projects::COMMONS_CLI, ..SLF4J };

// Only the outlines of these two are audited.
pub const EXPRESS: Subject = Subject {
    folder: "lib",
    extensions: &["js"],
    prepare: |_| {},
    ..typescript(projects::EXPRESS)
};
pub const KIWISOLVER: Subject = Subject {
    project: projects::KIWISOLVER,
    folder: "kiwi",
    extensions: &["h"],
    prepare: |root| write(root, "compile_flags.txt", "-xc++\n-std=c++17\n"),
    compiler: oracles::cc,
    tests: None,
};
pub const SLF4J: Subject = Subject {
    project: projects::SLF4J,
    folder: ".",
    extensions: &["java"],
    prepare: |_| {},
    compiler: oracles::maven,
    tests: None,
};
pub const VUE_THEME: Subject = Subject {
    extensions: &["vue", "ts"],
    prepare: |root| add_bare_package(root, "src"),
    compiler: oracles::vue_tsc,
    ..typescript(projects::VUE_THEME)
};
pub const DATAFRAME: Subject = Subject {
    folder: "shared",
    extensions: &["svelte", "ts"],
    prepare: |root| add_bare_package(root, "."),
    compiler: oracles::svelte_check,
    ..typescript(projects::DATAFRAME)
};

pub struct Checkout {
    /// Its results have the structured form too.
    pub mcp: Mcp,
    pub sandbox: Sandbox,
    pub root: PathBuf,
    pub subject: &'static Subject,
}

impl Subject {
    /// A copy in a repository of its own, with everything committed.
    pub fn check_out(&'static self) -> Checkout {
        let sandbox = Sandbox::new(&[]);
        let root = self.project.copy_to(&sandbox.dir);
        (self.prepare)(&root);
        if let framework @ ("vue" | "svelte") = self.extensions[0] {
            sandbox.install_framework(framework, &root);
            write(&root, ".gitignore", "node_modules\n");
        }
        // The judge is the compiler, which has no word on what a linter finds.
        let config = json!({ "bifrost": { "callTimeout": 280_000 }, "ruff": { "disabled": true } });
        sandbox.write(".lsp.json", config.to_string());
        sandbox.git(&["add", "--all"]);
        sandbox.git(&["commit", "--quiet", "--message", "Start"]);
        let mcp = Mcp::start(sandbox.command(&["mcp", "--structured"]));
        Checkout { mcp, sandbox, root, subject: self }
    }
}

impl Checkout {
    /// The project's own sources without its tests, relative to the root and sorted.
    pub fn sources(&self) -> Vec<String> {
        let walk = ignore::Walk::new(self.root.join(self.subject.folder)).flatten();
        let relative = |file: &Path| Some(file.strip_prefix(&self.root).ok()?.to_str()?.to_owned());
        let mut files: Vec<_> = walk.filter_map(|entry| relative(entry.path())).collect();
        files.retain(|file| {
            let extension = file.rsplit('.').next().unwrap();
            self.subject.extensions.contains(&extension)
                && !file.contains("test")
                && !file.contains("example")
        });
        files.sort();
        files
    }

    pub fn text(&self, file: &str) -> String {
        String::from_utf8_lossy(&self.sandbox.read(file)).into_owned()
    }

    /// What the compiler and the tests find.
    pub fn errors(&self) -> Errors {
        let mut errors = (self.subject.compiler)(&self.root);
        errors.0.extend(self.subject.tests.into_iter().flat_map(|tests| tests(&self.root).0));
        errors
    }

    /// The structured form of a result, or the text of an error.
    pub fn call(&self, tool: &str, arguments: Value) -> Result<Value, String> {
        let answer = self.mcp.call(tool, arguments);
        if answer.is_error { Err(answer.text) } else { Ok(answer.structured.unwrap()) }
    }
}

fn write(root: &Path, name: &str, text: impl AsRef<[u8]>) {
    std::fs::write(root.join(name), text).unwrap();
}

fn add_environment(root: &Path) {
    write(root, ".gitignore", ".venv\n__pycache__\n");
    write(
        root,
        "pyrightconfig.json",
        r#"{ "include": ["src", "tests"], "venvPath": ".", "venv": ".venv" }"#,
    );
    projects::run(root, "python3", &["-m", "venv", ".venv"]);
    let packages = ["pytest==8.4.2", "simplejson==3.20.1", "tzdata==2025.2", "--editable", "."];
    projects::run(
        root,
        ".venv/bin/python",
        &[&["-m", "pip", "install", "--quiet"][..], &packages].concat(),
    );
}

fn add_tsconfig(root: &Path) {
    add_tsconfig_for(root, "src");
}

/// With dependencies that are listed and missing, Bifrost would sum up the errors that they cause.
fn add_bare_package(root: &Path, folder: &str) {
    add_tsconfig_for(root, folder);
    write(root, "package.json", r#"{ "type": "module" }"#);
}

fn add_tsconfig_for(root: &Path, folder: &str) {
    for built in ["build", "dist"] {
        _ = std::fs::remove_dir_all(root.join(built));
    }
    let options = json!({
        "strict": true, "noEmit": true, "target": "es2022", "module": "esnext", "types": [],
        "moduleResolution": "bundler", "lib": ["esnext", "dom", "dom.iterable"], "skipLibCheck": true,
    });
    write(
        root,
        "tsconfig.json",
        json!({ "compilerOptions": options, "include": [folder] }).to_string(),
    );
}

fn add_compile_commands(root: &Path) {
    let command =
        |file: PathBuf| json!({ "directory": root, "file": file, "arguments": ["cc", "-c", file] });
    write(
        root,
        "compile_commands.json",
        Value::from_iter(oracles::c_sources(root).into_iter().map(command)).to_string(),
    );
    write(root, ".gitignore", ".cache\n");
}
