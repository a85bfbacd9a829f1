//! The files that a list of workspace symbols may have missed, as the server has not loaded them.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use bifrost_actors::backend::{Source, View};
use rayon::prelude::*;
use regex::Regex;

use crate::{
    Call,
    call::blocking,
    language::{Fault, Scope, locations::Locations, mentions, words::occurrences},
    render::{counted, some_of, unreadable_note},
    search::Mentions,
    servers::Site,
};

/// A longer line is generated code.
const MAX_LINE_BYTES: usize = 1000;

// How a line that declares a name starts, with `@` for the name. Variables count only when they
// are not indented, since servers do not list local ones.
static PYTHON: LazyLock<Regex> =
    LazyLock::new(|| shapes(&[r" *(async +)?(def|class) +@", r"@ *(:|=[^=])"]));
static GO: LazyLock<Regex> = LazyLock::new(|| shapes(&[r"(func( \([^()]*\))?|type|var|const) @"]));
static RUST: LazyLock<Regex> = LazyLock::new(|| {
    shapes(&[
        r#" *(pub\([^()]*\) |\w+ |"C" )*(fn|struct|enum|trait|type|const|static|macro_rules!) @"#,
    ])
});
static OTHERS: LazyLock<Regex> = LazyLock::new(|| {
    shapes(&[
        r" *(\w+ )*(def|function\*?|class|interface|enum|struct|record) @ *([{(<:]|$|extends|implements)",
        r"(export |declare )*(const|let|var|type) @",
        r"#define @",
        // A function without a keyword, with its brace on this line or, in C's family, on the next.
        r" *(\w[\w<>\[\],:?]*[ *&]+)*(\w+::)*@\([^()]*\)[^;=()]*\{",
        r"( *(public|private|protected|internal) )?(\w[\w<>\[\],:?]*[ *&]+)+(\w+::)*@\([^();]*\)$",
    ])
});

/// Where a workspace symbol request was made.
pub struct Unloaded<'a> {
    pub call: &'a Call,
    pub site: &'a Site,
    pub view: &'a View,
    /// The file that was opened for it.
    pub origin: &'a Path,
}

impl Unloaded<'_> {
    /// Adds to `scope` the files that may declare `name` beyond those `found`. With none found,
    /// any file that holds the name may. Otherwise most of them only use it.
    pub async fn note(
        &self,
        name: &str,
        found: &Locations,
        scope: &mut Scope,
    ) -> Result<(), Fault> {
        let Mentions { mut files, unreadable } =
            mentions::files_with(self.call, self.site, &[name.to_owned()]).await?;
        scope.notes.extend(unreadable_note(unreadable));
        let answered: HashSet<_> = found.files().collect();
        files.retain(|file| self.site.family.handles(file) && !answered.contains(&**file));
        let mut claim = "is";
        if !answered.is_empty() && !files.is_empty() {
            (files, claim) = (self.declaring(name, files).await?, "seems to be declared");
        }
        if files.is_empty() {
            return Ok(());
        }
        let reach = self.view.reach(self.origin, files).await?;
        let files = [reach.if_opened, reach.beyond].concat();
        if !files.is_empty() {
            let names = some_of(files.iter().map(|file| scope.shown(file)));
            scope.notes.push(format!(
                "may be incomplete: `{name}` {claim} in {} ({names}) that the server may not have \
                 loaded.",
                counted(files.len(), "file")
            ));
        }
        Ok(())
    }

    /// Those of `files` that belong to this project and seem to declare `name`.
    async fn declaring(&self, name: &str, files: Vec<PathBuf>) -> crate::Result<Vec<PathBuf>> {
        let (call, key, name) = (self.call.clone(), self.site.key(), name.to_owned());
        let language = self.view.language_of(self.origin).to_owned();
        let is_declaring = move |file: &PathBuf| {
            Source::read(file).is_ok_and(|source| declares(source.text.as_str(), &name, &language))
                && Site::of(&call, file).is_ok_and(|site| site.key() == key)
        };
        blocking(move || files.into_par_iter().filter(is_declaring).collect()).await
    }
}

fn shapes(shapes: &[&str]) -> Regex {
    // `@` is common in code, so NUL stands for the name. ASCII classes are quicker to compile.
    let pattern = shapes.join("|").replace('@', r"\x00").replace(r"\w", "[0-9A-Za-z_]");
    Regex::new(&format!("^(?:{pattern})")).expect("a valid pattern")
}

fn declares(text: &str, name: &str, language: &str) -> bool {
    let shapes = match language {
        "python" => &PYTHON,
        "go" => &GO,
        "rust" => &RUST,
        _ => &OTHERS,
    };
    text.lines().filter(|line| line.len() <= MAX_LINE_BYTES && line.contains(name)).any(|line| {
        let line = line.trim_end().replace('\t', " ");
        occurrences(&line, name)
            .any(|at| shapes.is_match(&format!("{}\0{}", &line[..at], &line[at + name.len()..])))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_declaration_is_told_from_a_use() {
        let cases = [
            (
                "python",
                "def n():|\tasync def n(|class n:|n = 1|n: int",
                "n()|    n = 1|from a import n|# def n|n == 1|@n",
            ),
            (
                "go",
                "func n() {|func (c *C) n(|type n struct {",
                "\tif n(1) {|func f(a n) {|\tvar n int",
            ),
            (
                "rust",
                "pub(crate) async fn n<T>(|struct n;|    const n: u8 = 1;",
                "use a::n;|// fn n|impl n {|let a: *const n;",
            ),
            (
                "typescript",
                "export default function n(|export const n = 1|class n extends A {|  async n(a: A): B {",
                "n(1)|  return n(1)|import { type n } from 'a'|n('a', () => {|  const n = 1|if (n(1)) {|class A extends n {",
            ),
            (
                "c",
                "static int *n(void) {|int n(int a)|void A::n()|struct n {|#define n 1|    public void n()",
                "int n(void);|int n(int a,|struct n;|struct n *a;|  return n(a,|  : n(a) {",
            ),
        ];
        for (language, declarations, uses) in cases {
            for (lines, expected) in [(declarations, true), (uses, false)] {
                for line in lines.split('|') {
                    assert_eq!(super::declares(line, "n", language), expected, "{line}");
                }
            }
        }
    }
}
