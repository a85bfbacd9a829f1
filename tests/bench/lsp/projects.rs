//! A small and a large real project for each language, and what is asked about each.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::{Value, json};

use crate::{
    projects::{self, ThirdParty, repository_from},
    support::Ran,
};

pub struct Project {
    pub name: &'static str,
    /// Copies it to a folder, and gives its root.
    pub copy_to: fn(&Path) -> PathBuf,
    /// The file that is asked about, and the text that starts with the symbol there.
    pub file: &'static str,
    pub anchor: &'static str,
    /// The name of the file that declares the symbol.
    pub declared_in: &'static str,
    /// A name in the outline of `file`.
    pub declares: &'static str,
    /// A file with a handful of dependents.
    pub leaf: &'static str,
}

pub const FLASK: Project = Project {
    name: "Flask",
    copy_to: |folder| without_dependencies(&projects::FLASK, folder),
    file: "src/flask/app.py",
    anchor: "get_debug_flag()",
    declared_in: "helpers.py",
    declares: "make_response",
    leaf: "src/flask/debughelpers.py",
};

pub const DJANGO: Project = Project {
    name: "Django",
    copy_to: |folder| without_dependencies(&projects::DJANGO, folder),
    file: "django/contrib/auth/hashers.py",
    anchor: "get_random_string(UNUSABLE",
    declared_in: "crypto.py",
    declares: "make_password",
    leaf: "django/utils/termcolors.py",
};

pub const RXJS: Project = Project {
    name: "RxJS",
    copy_to: |folder| with_tsconfig(&projects::RXJS, folder),
    file: "src/internal/operators/map.ts",
    anchor: "operate((source",
    declared_in: "lift.ts",
    declares: "map",
    leaf: "src/internal/operators/pairwise.ts",
};

pub const EFFECT: Project = Project {
    name: "Effect",
    copy_to: |folder| with_tsconfig(&projects::EFFECT, folder),
    file: "src/internal/clock.ts",
    anchor: "toMillis(duration",
    declared_in: "Duration.ts",
    declares: "ClockImpl",
    leaf: "src/internal/stm/tRandom.ts",
};

pub const BYTES: Project = Project {
    name: "bytes",
    copy_to: bytes_on_stable,
    file: "src/bytes_mut.rs",
    anchor: "panic_advance(&",
    declared_in: "lib.rs",
    declares: "BytesMut",
    leaf: "src/buf/reader.rs",
};

pub const TOKIO: Project = Project {
    name: "Tokio",
    copy_to: tokio_library,
    file: "src/sync/notify.rs",
    anchor: "can_push()",
    declared_in: "wake_list.rs",
    declares: "notify_waiters",
    leaf: "src/sync/once_cell.rs",
};

pub const TEMPLATES: Project = Project {
    name: "text/template/parse",
    copy_to: |folder| go_module("text/template/parse", "example.com/templates", folder),
    file: "parse.go",
    anchor: "lex(t.Name",
    declared_in: "lex.go",
    declares: "startParse",
    leaf: "lex.go",
};

/// The `golang.org/x` packages that the toolchain carries, as one module of 420,000 lines.
pub const GO_X: Project = Project {
    name: "golang.org/x",
    copy_to: |folder| {
        let root = go_module("cmd/vendor/golang.org/x", "golang.org/x", folder);
        // It imports another module, without which `go vet` would stop before it compiles.
        fs::remove_dir_all(root.join("build")).unwrap();
        root
    },
    file: "tools/go/analysis/passes/copylock/copylock.go",
    anchor: "Reportf(",
    declared_in: "analysis.go",
    declares: "lockPath",
    leaf: "mod/modfile/work.go",
};

pub const ZLIB: Project = Project {
    name: "zlib",
    copy_to: |folder| c_library(&projects::ZLIB, "src/zlib", &["."], &[], folder),
    file: "deflate.c",
    anchor: "_tr_init(s)",
    declared_in: "trees.c",
    declares: "deflateReset",
    leaf: "uncompr.c",
};

pub const LIBGIT2: Project = Project {
    name: "libgit2",
    copy_to: |folder| {
        let (sources, headers) =
            (["src/libgit2", "src/util"], ["include", "deps/xdiff", "deps/zlib", "deps/llhttp"]);
        let root = c_library(&projects::LIBGIT2, "libgit2", &sources, &headers, folder);
        // Its build would write this header.
        let features = "THREADS ARCH_64 IO_POLL REGEX_REGCOMP SHA1_COLLISIONDETECT SHA256_BUILTIN";
        let defines = features.split(' ').map(|feature| format!("#define GIT_{feature} 1\n"));
        fs::write(root.join("src/util/git2_features.h"), defines.collect::<String>()).unwrap();
        root
    },
    file: "src/libgit2/commit.c",
    anchor: "git_signature__writebuf(",
    declared_in: "signature.c",
    declares: "git_commit_amend",
    leaf: "src/libgit2/cherrypick.c",
};

pub const SLF4J: Project = Project {
    name: "slf4j",
    copy_to: |folder| projects::SLF4J.copy_to(folder),
    file: "slf4j-api/src/main/java/org/slf4j/LoggerFactory.java",
    anchor: "getCallingClass()",
    declared_in: "Util.java",
    declares: "getLogger",
    leaf: "slf4j-api/src/main/java/org/slf4j/helpers/NOPLogger.java",
};

pub const VUE_THEME: Project = Project {
    name: "@vue/theme",
    copy_to: |folder| with_tsconfig(&projects::VUE_THEME, folder),
    file: "src/vitepress/components/VPSidebarLink.vue",
    anchor: "isActive(page",
    declared_in: "utils.ts",
    declares: "updateActive",
    leaf: "src/core/components/VTLink.vue",
};

impl Project {
    pub fn symbol(&self) -> &'static str {
        self.anchor.split(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap()
    }

    /// The line and column of the anchor, from 0. The files are ASCII there.
    pub fn position(&self, root: &Path) -> (usize, usize) {
        let text = fs::read_to_string(root.join(self.file)).unwrap();
        text.lines()
            .enumerate()
            .find_map(|(line, text)| Some((line, text.find(self.anchor)?)))
            .unwrap()
    }

    pub fn declaring_files(&self, root: &Path) -> Vec<PathBuf> {
        self.sources(root).filter(|file| file.ends_with(self.declared_in)).collect()
    }

    /// The leaf, and then the files that import it or share its Go package.
    pub fn leaf_and_importers(&self, root: &Path) -> Vec<PathBuf> {
        let leaf = root.join(self.leaf);
        let name = |path: &Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
        let pattern = match (leaf.extension().unwrap().to_str().unwrap(), name(&leaf)) {
            ("go", _) => format!(r#"(?m)^package {0}$|/{0}"$"#, name(leaf.parent().unwrap())),
            (_, module) => format!(
                r"(?m)^\s*(import|from|export|use|pub use|mod|#include) .*\b{module}\b|\b{module}::"
            ),
        };
        let import = regex::bytes::Regex::new(&pattern).unwrap();
        let importers = self
            .sources(root)
            .filter(|file| *file != leaf && import.is_match(&fs::read(file).unwrap()));
        std::iter::once(leaf.clone()).chain(importers).collect()
    }

    fn sources(&self, root: &Path) -> impl Iterator<Item = PathBuf> {
        let files = ignore::Walk::new(root).flatten().map(ignore::DirEntry::into_path);
        files.filter(|file| file.extension() == Path::new(self.file).extension())
    }
}

fn edit_toml(path: &Path, change: impl FnOnce(&mut toml_edit::DocumentMut)) {
    let mut document = fs::read_to_string(path).unwrap().parse().unwrap();
    change(&mut document);
    fs::write(path, document.to_string()).unwrap();
}

/// Bifrost would name the dependencies that are not installed, in place of the server's problems.
fn without_dependencies(package: &ThirdParty, folder: &Path) -> PathBuf {
    let root = package.copy_to(folder);
    edit_toml(&root.join("pyproject.toml"), |manifest| {
        manifest["project"].as_table_mut().unwrap().remove("dependencies");
        manifest.remove("dependency-groups");
    });
    root
}

fn with_tsconfig(package: &ThirdParty, folder: &Path) -> PathBuf {
    let root = package.copy_to(folder);
    let options = json!({ "strict": true, "lib": ["esnext", "dom"], "target": "esnext", "module": "preserve", "types": [] });
    let config = json!({ "compilerOptions": options, "include": ["src/**/*.ts", "src/**/*.vue"] });
    fs::write(root.join("tsconfig.json"), config.to_string()).unwrap();
    // Dependencies that are declared and not installed would mark every check.
    let manifest = root.join("package.json");
    let mut package: serde_json::Value =
        serde_json::from_slice(&fs::read(&manifest).unwrap()).unwrap();
    package
        .as_object_mut()
        .unwrap()
        .retain(|key, _| !["dependencies", "devDependencies"].contains(&key.as_str()));
    fs::write(manifest, package.to_string()).unwrap();
    root
}

/// bytes without its benchmarks, which need a nightly compiler and would stop each build.
fn bytes_on_stable(folder: &Path) -> PathBuf {
    let root = projects::BYTES.copy_to(folder);
    edit_toml(&root.join("Cargo.toml"), |manifest| {
        manifest.remove("bench");
    });
    fs::remove_dir_all(root.join("benches")).unwrap();
    root
}

/// Tokio with all its features, and without its 150 test crates, which each check would compile.
fn tokio_library(folder: &Path) -> PathBuf {
    let root = projects::TOKIO.copy_to(folder);
    edit_toml(&root.join("Cargo.toml"), |manifest| {
        manifest["features"]["default"].as_array_mut().unwrap().push("full");
        manifest["lib"]["test"] = toml_edit::value(false);
        manifest["lib"]["bench"] = toml_edit::value(false);
        manifest.remove("test");
        manifest.remove("dev-dependencies");
        for (_, platform) in manifest["target"].as_table_mut().unwrap().iter_mut() {
            platform.as_table_mut().unwrap().remove("dev-dependencies");
        }
    });
    fs::remove_dir_all(root.join("tests")).unwrap();
    fs::write(root.join(".gitignore"), "/target\n").unwrap();
    // This prunes the lock file, which would otherwise change under the server.
    Ran::of(Command::new("cargo").args(["fetch", "--offline"]).current_dir(&root)).ok();
    root
}

/// A folder of the Go toolchain's sources, as the module `name`.
fn go_module(sources: &str, name: &str, folder: &Path) -> PathBuf {
    let toolchain = Ran::of(Command::new("go").args(["env", "GOROOT"])).ok();
    let root = repository_from(&Path::new(toolchain.trim()).join("src").join(sources), folder);
    fs::write(root.join("go.mod"), format!("module {name}\n\ngo 1.26\n")).unwrap();
    root
}

/// The folder `library` of a crate, with a compilation database for the C files in `sources`.
fn c_library(
    package: &ThirdParty,
    library: &str,
    sources: &[&str],
    headers: &[&str],
    folder: &Path,
) -> PathBuf {
    let unpacked = tempfile::tempdir().unwrap();
    let root = repository_from(&package.copy_to(unpacked.path()).join(library), folder);
    // A clangd that is installed without its compiler lacks headers such as `stddef.h`.
    let builtin = Ran::of(Command::new("cc").arg("-print-file-name=include")).ok();
    let headers = sources.iter().chain(headers).copied().chain([builtin.trim()]);
    let includes: String = headers.map(|path| format!(" -I{path}")).collect();
    let commands: Value = sources
        .iter()
        .flat_map(|sources| fs::read_dir(root.join(sources)).unwrap())
        .map(|entry| entry.unwrap().path().components().collect::<PathBuf>())
        .filter(|file| file.extension().is_some_and(|extension| extension == "c"))
        .map(|file| json!({ "directory": root, "file": file, "command": format!("cc{includes} -c {}", json!(file)) }))
        .collect();
    fs::write(root.join("compile_commands.json"), commands.to_string()).unwrap();
    root
}
