//! Real third-party projects at pinned versions. Each is fetched once, through its ecosystem's own
//! client, and copied for each use.

// Each test target uses its own part of this.
#![allow(dead_code)]

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use crate::support::{Ran, git};

pub struct ThirdParty {
    name: &'static str,
    version: &'static str,
    /// Downloads and unpacks it in an empty folder, and gives its root.
    fetch: fn(&Self, &Path) -> PathBuf,
}

/// Python, with its tests and without its dependencies.
pub const FLASK: ThirdParty = ThirdParty { name: "flask", version: "3.1.3", fetch: from_pypi };
/// A large Python project, of 2,800 source files.
pub const DJANGO: ThirdParty = ThirdParty { name: "django", version: "5.2.7", fetch: from_pypi };
/// TypeScript, with a tsconfig.
pub const RXJS: ThirdParty = ThirdParty { name: "rxjs", version: "7.8.2", fetch: from_npm };
/// A large TypeScript project, of 230,000 lines, without its dependencies.
pub const EFFECT: ThirdParty = ThirdParty { name: "effect", version: "3.17.7", fetch: from_npm };
/// Rust, with a build script and integration tests that pass offline.
pub const SEMVER: ThirdParty = ThirdParty { name: "semver", version: "1.0.26", fetch: from_cargo };

/// Rust, with types that a dozen of its test crates use.
pub const BYTES: ThirdParty = ThirdParty { name: "bytes", version: "1.10.1", fetch: from_cargo };
/// A large Rust project, much of it inside macro calls.
pub const TOKIO: ThirdParty = ThirdParty { name: "tokio", version: "1.47.1", fetch: from_cargo };

/// Holds libgit2's C sources, of 100,000 lines.
pub const LIBGIT2: ThirdParty =
    ThirdParty { name: "libgit2-sys", version: "0.18.2", fetch: from_cargo };
/// Holds zlib's C sources.
pub const ZLIB: ThirdParty = ThirdParty { name: "libz-sys", version: "1.1.22", fetch: from_cargo };

// The audit's projects, on which nothing is tuned.
pub const CLICK: ThirdParty = ThirdParty { name: "click", version: "8.2.1", fetch: from_pypi };
pub const MARSHMALLOW: ThirdParty =
    ThirdParty { name: "marshmallow", version: "4.0.1", fetch: from_pypi };
pub const MOBX: ThirdParty = ThirdParty { name: "mobx", version: "6.13.7", fetch: from_npm };
pub const QUERY_CORE: ThirdParty =
    ThirdParty { name: "@tanstack/query-core", version: "5.90.2", fetch: from_npm };
pub const WALKDIR: ThirdParty = ThirdParty { name: "walkdir", version: "2.5.0", fetch: from_cargo };
pub const TEXTWRAP: ThirdParty =
    ThirdParty { name: "textwrap", version: "0.16.2", fetch: from_cargo };
pub const CHI: ThirdParty =
    ThirdParty { name: "github.com/go-chi/chi/v5", version: "v5.2.3", fetch: from_go };
pub const PFLAG: ThirdParty =
    ThirdParty { name: "github.com/spf13/pflag", version: "v1.0.10", fetch: from_go };
/// Holds bzip2's C sources.
pub const BZIP2: ThirdParty =
    ThirdParty { name: "bzip2-sys", version: "0.1.13", fetch: from_cargo };

pub const CACHETOOLS: ThirdParty =
    ThirdParty { name: "cachetools", version: "6.2.0", fetch: from_pypi };
pub const IMMER: ThirdParty = ThirdParty { name: "immer", version: "10.1.3", fetch: from_npm };
pub const DEMANGLE: ThirdParty =
    ThirdParty { name: "rustc-demangle", version: "0.1.26", fetch: from_cargo };
pub const MUX: ThirdParty =
    ThirdParty { name: "github.com/gorilla/mux", version: "v1.8.1", fetch: from_go };
/// Holds LZ4's C sources.
pub const LZ4: ThirdParty = ThirdParty { name: "lz4-sys", version: "1.11.1", fetch: from_cargo };
pub const COMMONS_CLI: ThirdParty =
    ThirdParty { name: "commons-cli", version: "1.10.0", fetch: from_maven };

pub const EXPRESS: ThirdParty = ThirdParty { name: "express", version: "5.1.0", fetch: from_npm };
/// Holds a constraint solver's C++ sources.
pub const KIWISOLVER: ThirdParty =
    ThirdParty { name: "kiwisolver", version: "1.4.9", fetch: from_pypi };
/// Vue's components with TypeScript, without their dependencies.
pub const VUE_THEME: ThirdParty =
    ThirdParty { name: "@vue/theme", version: "2.3.0", fetch: from_npm };
/// Svelte's components with TypeScript, without their dependencies.
pub const DATAFRAME: ThirdParty =
    ThirdParty { name: "@gradio/dataframe", version: "0.20.1", fetch: from_npm };
/// Three Maven modules, of which one depends on a jar.
pub const SLF4J: ThirdParty =
    ThirdParty { name: "slf4j", version: "2.0.17", fetch: slf4j_from_maven };

/// For a project whose package lacks its own.
pub const ESLINT_SETTINGS: (&str, &str) = (
    "eslint.config.cjs",
    "module.exports = [{ rules: { 'no-var': 1, eqeqeq: 2, curly: 1, 'no-debugger': 2 } }];\n",
);

/// Puts packages that `tests/run` has installed into the `node_modules` of `root`.
pub fn link_packages(root: &Path, packages: &[&str]) {
    let eslint = dunce::canonicalize(crate::support::on_path("eslint")).unwrap();
    let installed = eslint.ancestors().find(|folder| folder.ends_with("node_modules")).unwrap();
    for package in packages {
        let link = root.join("node_modules").join(package);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        run(root, "ln", &["-s", installed.join(package).to_str().unwrap(), link.to_str().unwrap()]);
    }
    fs::write(root.join("node_modules/.gitignore"), "*\n").unwrap();
}

impl std::fmt::Display for ThirdParty {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} {}", self.name, self.version)
    }
}

impl ThirdParty {
    /// Copies the project to `folder` as a git repository of its own, and gives its root.
    pub fn copy_to(&self, folder: &Path) -> PathBuf {
        let root = repository_from(&self.cached(), folder);
        // The dependencies lie in Cargo's home, which may be newer than the cache.
        if root.join("Cargo.lock").exists() {
            run(&root, "cargo", &["fetch"]);
        }
        root
    }

    fn cached(&self) -> PathBuf {
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("projects");
        fs::create_dir_all(&cache).unwrap();
        let lock = fs::File::create(cache.join(format!("{}.lock", self.release()))).unwrap();
        lock.lock().unwrap();
        let folder = cache.join(self.release());
        if !folder.exists() {
            // The cache lies inside this workspace, where Cargo would take a crate for a member.
            let scratch = tempfile::tempdir().unwrap();
            let staged = tempfile::tempdir_in(&cache).unwrap();
            copy_tree(&(self.fetch)(self, scratch.path()), staged.path());
            fs::rename(staged.keep(), &folder).unwrap();
        }
        folder
    }

    fn release(&self) -> String {
        format!("{}-{}", self.name.replace('@', "").replace('/', "-"), self.version)
    }
}

/// Copies `source` to `folder` as a git repository of its own, and gives its root.
pub fn repository_from(source: &Path, folder: &Path) -> PathBuf {
    copy_tree(source, folder);
    Ran::of(git(folder).args(["init", "--quiet"])).ok();
    dunce::canonicalize(folder).unwrap()
}

fn from_pypi(project: &ThirdParty, folder: &Path) -> PathBuf {
    let pin = format!("{}=={}", project.name, project.version);
    run(
        folder,
        "python3",
        &["-m", "pip", "download", "--no-deps", "--no-binary", project.name, &pin],
    );
    run(folder, "tar", &["-xzf", &format!("{}.tar.gz", project.release())]);
    folder.join(project.release())
}

fn from_npm(project: &ThirdParty, folder: &Path) -> PathBuf {
    run(folder, "npm", &["pack", &format!("{}@{}", project.name, project.version)]);
    // A checkout has no build output.
    run(folder, "tar", &["--exclude=package/dist", "-xzf", &format!("{}.tgz", project.release())]);
    folder.join("package")
}

fn from_cargo(project: &ThirdParty, folder: &Path) -> PathBuf {
    run(folder, "cargo", &["new", "--vcs=none", "user"]);
    let user = folder.join("user");
    run(&user, "cargo", &["add", &format!("{}@={}", project.name, project.version)]);
    run(&user, "cargo", &["vendor", "../vendor"]);
    let root = folder.join("vendor").join(project.name);
    fs::remove_file(root.join(".cargo-checksum.json")).unwrap();
    run(&root, "cargo", &["fetch"]);
    root
}

fn from_go(project: &ThirdParty, folder: &Path) -> PathBuf {
    let (cache, module) = (folder.join("modules"), format!("{}@{}", project.name, project.version));
    let mut download = Command::new("go");
    download.args(["mod", "download", "-modcacherw", &module]).env("GOMODCACHE", &cache);
    Ran::of(download.current_dir(folder)).ok();
    run(folder, "chmod", &["-R", "u+w", "modules"]);
    cache.join(module)
}

/// For a project whose group has the name of its one artifact.
fn from_maven(project: &ThirdParty, folder: &Path) -> PathBuf {
    let root = folder.join(project.name);
    unpack_module(folder, &root, &format!("{0}:{0}:{1}", project.name, project.version), "");
    fs::write(root.join(".gitignore"), "target\n").unwrap();
    root
}

fn slf4j_from_maven(project: &ThirdParty, folder: &Path) -> PathBuf {
    let root = folder.join("slf4j");
    let api = format!("<dependency>{}</dependency>", coordinates("audit", "slf4j-api", "1"));
    let jar = format!(
        "{api}<dependency>{}</dependency>",
        coordinates("ch.qos.reload4j", "reload4j", "1.2.22")
    );
    let mut modules = String::new();
    for (name, needs) in [("slf4j-api", ""), ("slf4j-simple", &api), ("slf4j-reload4j", &jar)] {
        let artifact = format!("org.slf4j:{name}:{}", project.version);
        unpack_module(folder, &root.join(name), &artifact, needs);
        modules += &format!("<module>{name}</module>");
    }
    write_pom(&root, &format!("<packaging>pom</packaging><modules>{modules}</modules>"));
    fs::write(root.join(".gitignore"), "target\n").unwrap();
    root
}

/// A jar of sources lacks the build around it, so the module gets a plain one.
fn unpack_module(scratch: &Path, module: &Path, artifact: &str, needs: &str) {
    let sources = module.join("src/main/java");
    let artifact = format!("-Dartifact={artifact}:jar:sources");
    let into = format!("-DoutputDirectory={}", sources.display());
    let unpack = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:unpack";
    run(scratch, "mvn", &["--batch-mode", "--quiet", unpack, &artifact, &into]);
    fs::remove_dir_all(sources.join("META-INF")).unwrap();
    write_pom(module, &format!("<dependencies>{needs}</dependencies>"));
}

fn write_pom(module: &Path, rest: &str) {
    let pom = format!(
        "<project><modelVersion>4.0.0</modelVersion>{}{rest}<properties>\
         <maven.compiler.source>11</maven.compiler.source>\
         <maven.compiler.target>11</maven.compiler.target></properties></project>",
        coordinates("audit", module.file_name().unwrap().to_str().unwrap(), "1")
    );
    fs::write(module.join("pom.xml"), pom).unwrap();
}

fn coordinates(group: &str, name: &str, version: &str) -> String {
    format!("<groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version>")
}

pub fn run(folder: &Path, program: &str, arguments: &[&str]) {
    let program = if program.contains('/') { folder.join(program) } else { program.into() };
    let ran = Ran::of(Command::new(&program).args(arguments).current_dir(folder));
    assert_eq!(ran.code, Some(0), "{program:?} {arguments:?} failed:\n{}", ran.stderr);
}

fn copy_tree(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        match entry.file_type().unwrap().is_dir() {
            true => copy_tree(&entry.path(), &target),
            false => _ = fs::copy(entry.path(), target).unwrap(),
        }
    }
}
