//! gopls, started with `pullDiagnostics`.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use async_trait::async_trait;
use serde_json::Value;

use super::{Dialect, Habits, Hiding, Reach, check_each, pull};
use crate::backend::{Error, Launch, Source, Sources, View};
use crate::problem::{FileFindings, Findings};
use crate::protocol::items;
use crate::text::LineEnds;
use crate::watcher::{self, Change, ChangeKind};

pub(super) struct Gopls;

#[async_trait]
impl Dialect for Gopls {
    fn habits(&self) -> Habits {
        Habits {
            line_ends: LineEnds::Newline,
            // gopls 0.20 looks for a deleted file again a second later, and it may be back by then.
            reads_ahead: true,
            reloads_project: true,
            hiding: Hiding::Warnings,
            resolves_unsaved_files: true,
            symbol_limit: 100,
            viewing_actions: &[
                "gopls.doc.features",
                "source.assembly",
                "source.doc",
                "source.freesymbols",
                "source.splitPackage",
                "source.toggleCompilerOptDetails",
            ],
            ..Habits::ORDERLY
        }
    }

    /// gopls 0.20 keeps a file's text by its inode and time, once that time is 2 s old. Neither a
    /// file event nor closing the file makes it read one whose time was set back, as by `cp -p`.
    fn is_outdated_by(&self, change: &Change) -> bool {
        change.kind == ChangeKind::Changed
            && watcher::backdated_by(&change.path) >= Duration::from_secs(2)
    }

    /// It gives all that it knows of its build, as JSON.
    fn version_in(&self, given: String) -> String {
        let build: Value = serde_json::from_str(&given).unwrap_or_default();
        build["Version"].as_str().map_or(given, str::to_owned)
    }

    /// gopls 0.20 refuses a file that no build takes, with "no package metadata".
    async fn diagnose(&self, view: &View, files: &[PathBuf]) -> Result<Findings, Error> {
        let check = |file| async move {
            let found = pull(view, file).await;
            let Err(Error::Rejected { .. }) = found else { return found };
            let source = view.source(file)?;
            let Some(unmet) = unmet_constraint(view.backend().launch(), source.text.as_str())
            else {
                return found;
            };
            Ok(FileFindings::doubted(format!(
                "`//go:build {unmet}` keeps it out of the build. To check it, set GOFLAGS=-tags=…"
            )))
        };
        check_each(files, check).await
    }

    /// It loads the whole module, or all that `go.work` uses, but answers from one build of that,
    /// whatever else is opened.
    async fn reach(&self, view: &View, origin: &Path, files: Vec<PathBuf>) -> Result<Reach, Error> {
        let (launch, origin) = (view.backend().launch().clone(), origin.to_owned());
        let beyond =
            view.with_sources(move |sources| beyond(&launch, sources, &origin, files)).await;
        Ok(Reach { if_opened: Vec::new(), beyond })
    }
}

/// Those of `files` that lie outside the build that holds `origin`. This blocks.
fn beyond(
    launch: &Launch,
    sources: &Sources,
    origin: &Path,
    mut files: Vec<PathBuf>,
) -> Vec<PathBuf> {
    let root = &launch.key.root;
    let module = |file: &Path| {
        file.ancestors().find(|folder| folder.join("go.mod").exists()).map(Path::to_owned)
    };
    let own_module = module(origin);
    let mut loaded = workspace_modules(launch);
    if !own_module.as_ref().is_some_and(|own| loaded.contains(own)) {
        loaded = Vec::from_iter(own_module.clone());
    }
    let own_name = own_module.and_then(|own| directives(&own.join("go.mod"), "module").pop());
    let imports_own = |file: &Path| {
        let (Some(name), Ok(source)) = (&own_name, sources.get(file)) else { return false };
        ['"', '/'].iter().any(|end| source.text.as_str().contains(&format!("\"{name}{end}")))
    };
    let is_loaded = |file: &Path| match module(file) {
        Some(module) => {
            loaded.contains(&module)
                && !(is_passed_over(file, &module)
                    && file.parent() != origin.parent()
                    && imports_own(file))
        }
        None => loaded.is_empty(),
    };
    let has_constraint = |file: &Path| {
        sources
            .get(file)
            .is_ok_and(|source| unmet_constraint(launch, source.text.as_str()).is_some())
    };
    // For such a file it may choose a build for another system, which leaves out this one's.
    let is_other_build = is_for_another_system(origin) || has_constraint(origin);
    files.retain(|file| {
        !file.starts_with(root)
            || !is_loaded(file)
            || is_for_another_system(file)
            || is_other_build && systems_in_name(file).next().is_some()
            || has_constraint(file)
    });
    files
}

/// The folders of the modules that the root's `go.work` uses.
fn workspace_modules(launch: &Launch) -> Vec<PathBuf> {
    let chosen = launch.env.get("GOWORK").cloned().or_else(|| std::env::var("GOWORK").ok());
    let file = match chosen.as_deref() {
        Some("off") => return Vec::new(),
        None | Some("" | "auto") => launch.key.root.join("go.work"),
        Some(file) => file.into(),
    };
    let used = directives(&file, "use").into_iter();
    used.filter_map(|folder| dunce::canonicalize(file.parent()?.join(folder)).ok()).collect()
}

/// The argument of each directive called `name` in a `go.work` or `go.mod`, alone or in a block.
fn directives(file: &Path, name: &str) -> Vec<String> {
    let Ok(source) = Source::read(file) else { return Vec::new() };
    let (mut found, mut is_in_block) = (Vec::new(), false);
    for line in source.text.as_str().lines() {
        let line = line.split("//").next().unwrap_or_default().trim();
        let alone = || line.strip_prefix(name).filter(|rest| rest.starts_with([' ', '\t', '(']));
        match if is_in_block { Some(line) } else { alone().map(str::trim) } {
            Some("(") => is_in_block = true,
            Some(")") => is_in_block = false,
            Some("") | None => {}
            Some(argument) => found.push(argument.trim_matches(['"', '`']).to_owned()),
        }
    }
    found
}

/// Whether `./...` leaves out the folder that holds `file`.
fn is_passed_over(file: &Path, module: &Path) -> bool {
    let folder = file.parent().and_then(|folder| folder.strip_prefix(module).ok());
    let mut names = folder.into_iter().flatten().map(|name| name.to_string_lossy());
    names.any(|name| name == "testdata" || name.starts_with(['_', '.']))
}

/// The build constraint of `source`, unless it names only tags that the server was given.
fn unmet_constraint<'a>(launch: &Launch, source: &'a str) -> Option<&'a str> {
    let mut header = source.lines().take_while(|line| !line.starts_with("package "));
    let constraint = header.find_map(|line| line.trim_start().strip_prefix("//go:build"))?.trim();
    let variable = launch.env.get("GOFLAGS").cloned().or_else(|| std::env::var("GOFLAGS").ok());
    let options =
        items(&launch.initialization_options["buildFlags"]).iter().filter_map(Value::as_str);
    let mut flags = options.chain(variable.iter().flat_map(|flags| flags.split(' ')));
    let given = flags.find_map(|flag| flag.strip_prefix("-tags=")).unwrap_or_default();
    let mut named = constraint.split([' ', '&', '|', '(', ')']).filter(|tag| !tag.is_empty());
    (!named.all(|tag| given.split(',').any(|own| own == tag))).then_some(constraint)
}

fn is_for_another_system(file: &Path) -> bool {
    let here = [std::env::consts::OS, std::env::consts::ARCH].map(|name| match name {
        "macos" => "darwin",
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        name => name,
    });
    systems_in_name(file).any(|system| !here.contains(&system))
}

/// Go takes a suffix such as `_windows` or `_arm64` for a build constraint.
fn systems_in_name(file: &Path) -> impl Iterator<Item = &str> {
    let stem = file.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
    stem.split('_').skip(1).filter(|part| is_system(part))
}

/// Whether Go reserves `name` for an operating system or a processor, even one with no port.
pub fn is_system(name: &str) -> bool {
    const SYSTEMS: &str = "\
        aix android darwin dragonfly freebsd hurd illumos ios js linux nacl netbsd openbsd plan9 \
        solaris wasip1 windows zos 386 amd64 amd64p32 arm arm64 arm64be armbe loong64 mips mips64 \
        mips64le mips64p32 mips64p32le mipsle ppc ppc64 ppc64le riscv riscv64 s390 s390x sparc \
        sparc64 wasm";
    SYSTEMS.split(' ').any(|system| system == name)
}
