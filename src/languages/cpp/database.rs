//! The compilation database, which says how each file of a C or C++ project is built.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use bifrost_actors::backend::{Imports, Launch, Lead};
use serde_json::Value;

use crate::{
    languages::servers::{Context, Environment, Prerequisite, WiderRoot, has_code, leads},
    paths,
    workspace::{
        roots::{self, Marked, subfolders},
        settings::{read_small, settings_in, strings},
    },
};

pub const NAME: &str = "compile_commands.json";
/// The file of each build system, and the command that makes a database from it.
const GENERATORS: [(&str, &str); 3] = [
    ("CMakeLists.txt", "cmake -S . -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON"),
    ("meson.build", "meson setup build"),
    ("Makefile", "bear -- make"),
];
const MAX_BYTES: u64 = 256 << 20;

pub fn choose(context: &Context) -> Option<Environment> {
    find(context.root)
}

/// The database of the project in `folder`. Among several build folders, the last configured wins.
fn find(folder: &Path) -> Option<Environment> {
    let newest = |builds: Vec<PathBuf>, reason: &str| {
        let dated = |file: PathBuf| Some((file.metadata().ok()?.modified().ok()?, file));
        let (_, path) = builds.into_iter().filter_map(|build| dated(build.join(NAME))).max()?;
        Some(Environment { path, reason: reason.into() })
    };
    newest(vec![folder.to_owned()], "it lies in the root")
        .or_else(|| newest(vec![folder.join("build")], "it lies in the usual build folder"))
        .or_else(|| {
            // Each call comes by here for every folder above its file, and the rest takes a listing.
            is_project(folder).then_some(())?;
            newest(preset_folders(folder), "it lies in a CMake preset's build folder")
                .or_else(|| newest(build_folders(folder), "it is the newest in a build folder"))
        })
}

/// The script of a mere subfolder of a CMake or Meson project calls no `project`.
fn is_project(folder: &Path) -> bool {
    let calls_project = |line: &str| {
        let callee = line.split_once('(').map(|(callee, _)| callee.trim());
        callee.is_some_and(|callee| callee.eq_ignore_ascii_case("project"))
    };
    let mut scripts = ["CMakeLists.txt", "meson.build"].iter();
    [".git", "Makefile", "CMakePresets.json"].iter().any(|name| folder.join(name).exists())
        || scripts
            .any(|it| read_small(&folder.join(it)).is_some_and(|it| it.lines().any(calls_project)))
}

fn preset_folders(folder: &Path) -> Vec<PathBuf> {
    let files = ["CMakeUserPresets.json", "CMakePresets.json"].map(|name| folder.join(name));
    let files: Vec<_> = files.iter().filter_map(|file| settings_in(file, &[])).collect();
    let presets: Vec<_> =
        files.iter().filter_map(|it| it["configurePresets"].as_array()).flatten().collect();
    let folder_of = |preset: &Value| {
        let base = |own: &&Value| {
            strings(&own["inherits"])
                .find_map(|name| presets.iter().find(|it| it["name"] == name))
                .copied()
        };
        let mut lineage = std::iter::successors(Some(preset), base).take(presets.len());
        let path = lineage.find_map(|own| own["binaryDir"].as_str())?;
        let path = path
            .replace("${sourceDir}", folder.to_str()?)
            .replace("${sourceParentDir}", folder.parent()?.to_str()?)
            .replace("${sourceDirName}", folder.file_name()?.to_str()?)
            .replace("${presetName}", preset["name"].as_str()?);
        Some(paths::before_glob(folder, &path))
    };
    presets.iter().filter_map(|preset| folder_of(preset)).collect()
}

/// Such as `cmake-build-debug`, `build/debug` and `out/build/debug`.
fn build_folders(folder: &Path) -> Vec<PathBuf> {
    let is_build = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.contains("build") || name == "out"
    };
    let mut builds = subfolders(folder);
    builds.retain(is_build);
    builds.extend(builds.contains(&folder.join("out")).then(|| folder.join("out/build")));
    let below: Vec<_> = builds.iter().flat_map(|build| subfolders(build)).collect();
    [builds, below].concat()
}

pub fn nearest_root(folders: &[&Path]) -> Marked {
    roots::nearest(folders, |folder| {
        let database = find(folder).map(|found| paths::shown(folder, &found.path));
        database.or_else(|| roots::marker_in(folder, &["compile_flags.txt", ".clangd"]))
    })
}

/// A `.clangd` only adjusts the commands of a database above it.
pub fn widen_root<'a>(folders: &[&'a Path]) -> WiderRoot<'a> {
    let is_described =
        |folder: &&Path| find(folder).is_some() || folder.join("compile_flags.txt").exists();
    let index = folders.iter().position(is_described).filter(|index| *index > 0)?;
    Some((folders[index], "it holds the compilation database above the file's .clangd"))
}

pub fn prerequisite(context: &Context, _: &Path) -> Option<Prerequisite> {
    if choose(context).is_some() || context.root.join("compile_flags.txt").exists() {
        return None;
    }
    let (_, command) = GENERATORS.iter().find(|(file, _)| context.root.join(file).exists())?;
    Some(Prerequisite {
        cause: format!("no {NAME} was found, so the include paths are unknown"),
        is_certain: true,
        command: command.to_string(),
        folder: context.root.to_owned(),
        is_sign: Box::new(|problem, _| {
            has_code(problem, "pp_file_not_found pp_file_not_found_angled_include_not_fatal")
        }),
        // Without a header, even the syntax of what follows is in doubt.
        follows: |_| true,
    })
}

pub fn imports(_: &Context, launch: &Launch) -> Option<Arc<dyn Imports>> {
    let database = launch.environment.as_ref();
    let database = database.filter(|file| file.metadata().is_ok_and(|it| it.len() <= MAX_BYTES));
    let commands: Vec<Value> = serde_json::from_slice(&fs::read(database?).ok()?).ok()?;
    let folders: BTreeSet<_> = commands.iter().flat_map(folders_in).collect();
    let pattern = r#"#\s*(?:include|import)\s*["<]([^">\n]+)[">]"#;
    leads::by_name(pattern, folders.into_iter().map(Lead::Folder).collect())
}

/// The folders that one command of a database reads from.
fn folders_in(command: &Value) -> Vec<PathBuf> {
    let base = Path::new(command["directory"].as_str().unwrap_or_default());
    let line = command["command"].as_str().unwrap_or_default();
    // A path with spaces is in quotes.
    let split = line.split('"').enumerate().flat_map(|(index, part)| match index % 2 {
        0 => part.split_whitespace().collect(),
        _ => vec![part],
    });
    let mut words = strings(&command["arguments"]).chain(split);
    let file = paths::before_glob(base, command["file"].as_str().unwrap_or_default());
    let mut folders = Vec::from_iter(file.parent().map(Path::to_owned));
    while let Some(word) = words.next() {
        let options = ["-I", "-isystem", "-iquote", "-idirafter", "/I"];
        let Some(rest) = options.iter().find_map(|option| word.strip_prefix(option)) else {
            continue;
        };
        let folder = if rest.is_empty() { words.next() } else { Some(rest) };
        folders.extend(folder.map(|folder| paths::before_glob(base, folder)));
    }
    folders
}
