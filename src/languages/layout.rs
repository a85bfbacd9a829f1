//! What a path tells of a file or a folder, by the conventions of many languages.

use std::path::Path;

/// The extensions of programming languages that have no parser here.
const UNPARSED: [&str; 32] = [
    "astro", "bash", "clj", "cr", "cu", "dart", "elm", "erl", "ex", "exs", "fs", "groovy", "hs",
    "jl", "kt", "kts", "lua", "m", "ml", "mm", "nim", "php", "pl", "ps1", "pyx", "r", "rb",
    "scala", "sh", "svelte", "swift", "vue",
];
/// Folders that hold dependencies, caches or what a build makes from the source.
const DERIVED: [&str; 16] = [
    "__pycache__",
    "_build",
    "bin",
    "build",
    "coverage",
    "dist",
    "env",
    "htmlcov",
    "logs",
    "node_modules",
    "obj",
    "out",
    "site-packages",
    "target",
    "tmp",
    "venv",
];
/// Globs for the hidden names under which tools and agents keep their own code, or copies of the project's.
pub const HIDDEN_CLUTTER: [&str; 19] = [
    "._*",
    ".agents",
    ".claude",
    ".codex",
    ".cursor",
    ".gemini",
    ".angular",
    ".cache",
    ".direnv",
    ".eggs",
    ".history",
    ".ipynb_checkpoints",
    ".next",
    ".nuxt",
    ".output",
    ".pixi",
    ".pnp.*",
    ".svelte-kit",
    ".yarn",
];
const TESTS: [&str; 8] =
    ["__tests__", "e2e", "spec", "specs", "test", "testdata", "testing", "tests"];
/// Folders whose code is about the project, or is not its own.
const ASIDE: [&str; 13] = [
    "bench",
    "benches",
    "benchmarks",
    "doc",
    "docs",
    "example",
    "examples",
    "fixtures",
    "node_modules",
    "samples",
    "scripts",
    "third_party",
    "vendor",
];

/// The extensions of source code, without their dot.
pub fn source_extensions() -> impl Iterator<Item = &'static str> {
    let parsed = super::ALL.into_iter().flat_map(|language| language.ids());
    parsed.map(|(extension, _)| &extension[1..]).chain(UNPARSED)
}

pub fn is_source(file: &Path) -> bool {
    file.extension().is_some_and(|own| source_extensions().any(|it| own.eq_ignore_ascii_case(it)))
}

/// Whether an ignored `folder` may hold code that is found nowhere else, as generated code is.
pub fn may_hold_source(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    !name.starts_with('.') && !name.ends_with(".egg-info") && !DERIVED.contains(&&*name)
}

/// Whether `path`, which starts at the project's root, is that of tests.
pub fn is_test(path: &Path) -> bool {
    path.iter().filter_map(|part| part.to_str()).any(|part| {
        let stem = if is_source(Path::new(part)) {
            part.rsplit_once('.').map_or(part, |it| it.0)
        } else {
            part
        };
        TESTS.contains(&stem)
            || stem.starts_with("test_")
            || ["_test", "_tests", ".test", ".spec", "Test", "Tests"]
                .iter()
                .any(|it| stem.ends_with(it))
    })
}

/// Whether `path`, which starts at the project's root, lies apart from the project's main code.
pub fn is_aside(path: &Path) -> bool {
    let mut parts = path.iter().filter_map(|part| part.to_str());
    is_test(path) || parts.any(|part| part.starts_with('.') || ASIDE.contains(&part))
}

/// Whether an attribute or an annotation with these `words` makes a test of what it is on.
pub fn marks_a_test<'a>(words: impl Iterator<Item = &'a str>) -> bool {
    const MARKS: [&str; 7] =
        ["Fact", "ParameterizedTest", "Test", "TestCase", "TestMethod", "Theory", "test"];
    words
        .take(3)
        .take_while(|word| !["cfg_attr", "not"].contains(word))
        .any(|word| MARKS.contains(&word))
}
