//! The kinds of breaking change that are seeded in each language.

use std::{fs, path::Path};

use regex::Regex;

/// A regular expression over a file's text, and what one of its matches becomes.
pub struct Break {
    pub kind: &'static str,
    /// `None` for any source file.
    pub file: Option<&'static str>,
    pub pattern: &'static str,
    /// `None` deletes the file.
    pub replacement: Option<&'static str>,
}

pub struct Change {
    pub title: String,
    pub file: String,
    pub old: String,
    /// `None` deletes the file.
    pub new: Option<String>,
}

impl Break {
    /// A change of this kind at a random place in `sources`, if they have one.
    pub fn draw(
        &self,
        root: &Path,
        sources: &[String],
        random: &mut fastrand::Rng,
    ) -> Option<Change> {
        let pattern = Regex::new(self.pattern).unwrap();
        let text = |file: &str| fs::read_to_string(root.join(file)).unwrap();
        let files = self.file.map_or(sources.to_vec(), |file| vec![file.to_owned()]);
        let places = files.iter().flat_map(|file| {
            let starts = Vec::from_iter(pattern.find_iter(&text(file)).map(|it| it.start()));
            starts.into_iter().map(move |start| (file, start))
        });
        let (file, start) = random.choice(Vec::from_iter(places))?;
        let old = text(file);
        let found = pattern.captures_at(&old, start)?;
        let new = self.replacement.map(|replacement| {
            let mut new = old[..start].to_owned();
            found.expand(replacement, &mut new);
            new + &old[found.get_match().end()..]
        });
        let title = format!("{} at {file}:{}", self.kind, old[..start].split('\n').count());
        Some(Change { title, file: file.clone(), new, old })
    }
}

impl Change {
    /// Puts `text` in the file, as another program would.
    pub fn write(&self, root: &Path, text: Option<&str>) {
        let file = root.join(&self.file);
        text.map_or_else(|| fs::remove_file(&file), |text| fs::write(&file, text)).unwrap();
    }
}

const fn rewrite(kind: &'static str, pattern: &'static str, replacement: &'static str) -> Break {
    Break { kind, file: None, pattern, replacement: Some(replacement) }
}

const fn configure(file: &'static str, pattern: &'static str, replacement: &'static str) -> Break {
    Break { file: Some(file), ..rewrite("configuration", pattern, replacement) }
}

const DELETION: Break =
    Break { kind: "deleted file", file: None, pattern: r"\A", replacement: None };

pub fn of(extension: &str) -> &'static [Break] {
    match extension {
        "py" => PYTHON,
        "ts" => TYPESCRIPT,
        "svelte" => SVELTE,
        "rs" => RUST,
        _ => GO,
    }
}

const PYTHON: &[Break] = &[
    rewrite("base class", r"(?m)^class (\w+)\([^)\n]+\):", "class $1:"),
    rewrite("inferred type", r"(?m)^( +self\.\w+|\w+) = [\w.]+$", "$1 = object()"),
    rewrite(
        "implicit method",
        r"def __(enter|exit|iter|next|call|getitem|len|init)__\(",
        "def no_${1}(",
    ),
    rewrite("re-export", r"(?m)^from (\.|marshmallow)[\w.]* import \w.*\n", ""),
    rewrite("return type", r"\) -> (str|bool|int|[A-Z]\w+):", ") -> bytes:"),
    rewrite("signature", r"(?m)^def (\w+)\((\w)", "def $1(extra: bytes, $2"),
    rewrite(
        "narrowed interface",
        r"(?m)^    def ([a-z]\w+)\(self([,)])",
        "    def $1(self, extra: bytes$2",
    ),
    rewrite("name", r"(?m)^(def|class) (\w+)", "$1 ${2}_gone"),
    DELETION,
    configure("pyrightconfig.json", r"\{", r#"{ "reportPrivateUsage": "error","#),
];

const TYPESCRIPT: &[Break] = &[
    rewrite(
        "base class",
        r"(?s)(class \w+(?:<[^{;]*?\n?>)?)\s+extends \w+(?:<[^{;]*>)? \{",
        "$1 {",
    ),
    rewrite("inferred type", r"export const (\w+) = ", "export const $1 = Symbol(), old_$1 = "),
    rewrite(
        "inferred type",
        r"(export function \w+\([^()]*\) \{)",
        "$1 if (Date.now()) return Symbol();",
    ),
    rewrite("implicit method", r"(?m)^( +)(\[Symbol\.\w+\]|constructor)\(", "${1}gone("),
    rewrite("narrowed interface", r"(export interface \w+[^{;]*\{)\n", "$1 extra: symbol\n"),
    rewrite("narrowed interface", r"(?m)^( +\w+)\?: ", "$1: "),
    rewrite("re-export", r"(?m)^export (\*|\{[^}\n]*\}) from .*\n", ""),
    rewrite("signature", r"export function (\w+)\(", "export function $1(extra: symbol, "),
    rewrite(
        "name",
        r"export (type|interface|class|const enum|const|function) (\w+)",
        "export $1 ${2}Gone",
    ),
    rewrite("method", r"(?m)^( {2}| {4})([a-z]\w{5,})\((.*)\): (\w+) \{", "$1${2}Gone($3): $4 {"),
    DELETION,
    configure("tsconfig.json", r#""strict""#, r#""noUncheckedIndexedAccess":true,"strict""#),
];

const SVELTE: &[Break] = &[
    rewrite("new prop", r"export let ", "export let extra: symbol; export let "),
    rewrite("prop's type", r"export let (\w+): \w+;", "export let $1: symbol;"),
    rewrite("signature", r"export function (\w+)\(", "export function $1(extra: symbol, "),
    rewrite("name", r"export (type|interface|let|function) (\w+)", "export $1 ${2}Gone"),
    DELETION,
];

const RUST: &[Break] = &[
    rewrite("derived trait", r"(?m)^#\[derive\([^)]*\)\]\n", ""),
    rewrite("implicit method", r"(?m)^(impl\b.* for .*\{)$", "#[cfg(any())]\n$1"),
    rewrite("return type", r"(?m)^( *pub.* fn .*\)) -> .* \{$", "$1 -> impl Sized {"),
    rewrite("narrowed interface", r"(?m)^( *)pub(\(crate\))? (fn|struct|enum) ", "$1$3 "),
    rewrite("field", r"(?m)^(pub(\(crate\))? struct .* \{)$", "$1\n    extra: u8,"),
    rewrite("re-export", r"(?m)^pub use .*;\n", ""),
    rewrite("signature", r"(?m)^( *pub.* fn \w+(<.*>)?\([^)\n]+)\)", "$1, _extra: u8)"),
    rewrite("name", r"(?m)^( *pub (fn|struct|enum|const|trait) \w+)", "${1}Gone"),
    DELETION,
    configure(
        "Cargo.toml",
        r"(?m)^\[package\]",
        "[lints.rust]\nunreachable_pub = \"deny\"\nmissing_copy_implementations = \"deny\"\n[package]",
    ),
];

const GO: &[Break] = &[
    rewrite("embedded type", r"(?m)^\t\*?(\w+\.)?[A-Za-z]\w+\n(\}|\t\w+ +\S+\n)", "$2"),
    rewrite("inferred type", r"(?m)^var (\w+) = ", "var $1, _ = struct{}{}, "),
    rewrite("implicit method", r"(?m)^(func \(\w+ \*?\w+\) [A-Z]\w*)\(", "${1}Gone("),
    rewrite("narrowed interface", r"(?m)^(type \w+ interface \{)$", "$1\n\tExtra()"),
    rewrite("signature", r"(?m)^func (\w+)\((\w+ [^()\n]*)\)", "func $1(extra chan int, $2)"),
    rewrite("return type", r"(?m)^(func .*\)) (string|bool|int|error) \{", "$1 chan int {"),
    rewrite("field", r"(?m)^\t(\w+)( +(string|bool|int))$", "\t${1}Gone$2"),
    rewrite("name", r"(?m)^(type|func) (\w+)", "$1 ${2}Gone"),
    DELETION,
    configure("go.mod", r"(?m)^go 1\.\d+.*", "go 1.8"),
];
