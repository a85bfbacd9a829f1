//! Keeps module specifiers right when files move.

mod configuration;
mod declarations;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use rayon::prelude::*;

use super::TypeScript;
use crate::{
    languages::{
        Document, Language,
        moves::{
            DeclarationMover, Doubt, Edit, Mover, Relocation, Sources, joined, specifier_span, way,
            with_ending,
        },
    },
    syntax::{Import, Item, TextKind},
};

/// The calls that replace a module in a test.
const MOCKERS: [&str; 2] = [".mock(", ".doMock("];
/// The other calls, beside imports, that take a module's specifier.
const TAKERS: [&str; 6] = [
    ".unmock(",
    ".importActual(",
    ".requireActual(",
    ".importMock(",
    "require.resolve(",
    "import.meta.resolve(",
];
/// The extensions that a specifier may leave out.
const IMPLIED: [&str; 4] = ["ts", "tsx", "js", "jsx"];

impl Mover for TypeScript {
    /// An alias need not hold the name of its file.
    fn pattern(&self, name: &str) -> String {
        format!(r#"\b(import|require|from)\b|"extends"|{}"#, regex::escape(name))
    }

    fn configuration(&self) -> &'static [&'static str] {
        &["json"]
    }

    fn follow(
        &self,
        sources: &Sources,
        documents: &[Arc<Document>],
        relocation: &Relocation,
    ) -> Result<Vec<Vec<Edit>>, Doubt> {
        let followed: Vec<_> =
            documents.iter().map(|it| configuration::follow(it, relocation)).collect();
        let aliases: Vec<_> = followed.iter().flat_map(|it| it.aliases.clone()).collect();
        let edits = |(document, configuration): (&Arc<Document>, configuration::Followed)| {
            let specifiers = specifiers(document).into_iter();
            let edits = specifiers.filter_map(|import| {
                let is_kept = |alias: &String| match alias.split_once('*') {
                    Some((start, _)) => import.module.starts_with(start),
                    None => import.module == *alias,
                };
                let written = respelled(sources, document, &import, relocation)?;
                Some((specifier_span(document, &import)?, written))
                    .filter(|_| !aliases.iter().any(is_kept))
            });
            let mut edits: Vec<_> = edits.chain(configuration.edits).collect();
            edits.dedup();
            edits
        };
        Ok(documents.par_iter().zip(followed).map(edits).collect())
    }

    fn rivals(&self, file: &Path) -> Vec<PathBuf> {
        if !IMPLIED.iter().any(|own| file.extension() == Some(own.as_ref())) {
            return Vec::new();
        }
        let stem = file.with_extension("");
        let folder = stem.parent().filter(|_| stem.ends_with("index")).map(Path::to_owned);
        let stems = [Some(stem.join("index")), Some(stem.clone()), folder].into_iter().flatten();
        let files = stems.flat_map(|stem| IMPLIED.map(|own| stem.with_added_extension(own)));
        files.filter(|rival| rival != file).collect()
    }

    fn declarations(&self) -> Option<&'static dyn DeclarationMover> {
        Some(&TypeScript)
    }
}

/// The imports of `document`, and the other strings that name a module.
fn specifiers(document: &Document) -> Vec<Import> {
    let is_beside_file = |url: &Import| {
        let rest = document.source()[url.span.end..].trim_start_matches(is_around_string);
        rest.strip_prefix(',').is_some_and(|base| base.trim_start().starts_with("import.meta.url"))
    };
    let urls = arguments_of(document, &["new URL("]).filter(is_beside_file);
    let taken = arguments_of(document, &MOCKERS).chain(arguments_of(document, &TAKERS));
    document.facts.imports.iter().cloned().chain(taken).chain(urls).collect()
}

/// The strings that are the first argument of one of `calls`, as if they were imports.
fn arguments_of(document: &Document, calls: &[&str]) -> impl Iterator<Item = Import> {
    let strings = document.facts.texts.iter().filter(|text| text.kind == TextKind::String);
    let taken = strings.filter(move |text| {
        let lead = document.source()[..text.span.start].trim_end_matches(is_around_string);
        calls.iter().any(|call| lead.ends_with(call))
    });
    taken.map(|text| Import {
        span: text.span.clone(),
        module: document.at(&text.span).into(),
        item: Item::Module,
        local: None,
    })
}

fn is_around_string(letter: char) -> bool {
    letter.is_whitespace() || ['"', '\'', '`'].contains(&letter)
}

/// What `import` must say after `relocation`, if that differs.
fn respelled(
    sources: &Sources,
    document: &Document,
    import: &Import,
    relocation: &Relocation,
) -> Option<String> {
    let (written, query) =
        import.module.split_at(import.module.find('?').unwrap_or(import.module.len()));
    let (folder, importer) = (document.file.parent()?, relocation.apply(&document.file));
    let is_relative = written.starts_with('.');
    let literal = Some(joined(folder, written)).filter(|path| is_relative && path.is_file());
    let target = literal.or_else(|| sources.files(document, import).pop())?;
    let after = relocation.apply(&target);
    if after == target && (!is_relative || importer.parent() == Some(folder)) {
        return None;
    }
    let (before, after) =
        (spelled_like(written, &target, &target), spelled_like(written, &target, &after));
    let by_alias = with_ending(written, &before, &after).filter(|_| !is_relative);
    let new = by_alias.unwrap_or_else(|| relative(importer.parent().unwrap_or(folder), &after));
    (new != written.trim_end_matches('/')).then(|| new + query)
}

/// The path of `file` in the style in which `written` names `target`: with its own extension, with
/// that of its output, with none, or by its folder.
fn spelled_like(written: &str, target: &Path, file: &Path) -> PathBuf {
    let last = written.rsplit('/').next().unwrap_or(written);
    let (old_stem, stem) = (without_extension(target), without_extension(file));
    let old_name = old_stem.file_name().unwrap_or_default().to_string_lossy();
    let has_own_extension = target.file_name() == Some(last.as_ref());
    // Sources are imported by the name of their output, which a script's own name is too.
    let is_now_compiled = is_compiled(file) && !is_compiled(target);
    if let Some((old, new)) = output_extension(target).zip(output_extension(file))
        && if has_own_extension { is_now_compiled } else { old != new }
    {
        return stem.with_added_extension(new);
    }
    match last.strip_prefix(&*old_name).filter(|rest| rest.is_empty() || rest.starts_with('.')) {
        _ if has_own_extension => file.to_owned(),
        Some("") => stem,
        Some(extension) => stem.with_added_extension(&extension[1..]),
        None if stem.ends_with("index") => stem.parent().unwrap_or(&stem).to_owned(),
        None => stem,
    }
}

fn is_compiled(file: &Path) -> bool {
    ["ts", "tsx", "mts", "cts"].iter().any(|own| file.extension() == Some(own.as_ref()))
}

fn output_extension(file: &Path) -> Option<&'static str> {
    match file.extension()?.to_str()? {
        "ts" | "tsx" | "js" | "jsx" => Some("js"),
        "mts" | "mjs" => Some("mjs"),
        "cts" | "cjs" => Some("cjs"),
        _ => None,
    }
}

fn without_extension(file: &Path) -> PathBuf {
    let stem = file.with_extension("");
    let is_script =
        TypeScript.ids().iter().any(|(own, _)| file.extension() == Some(own[1..].as_ref()));
    if is_script && stem.extension() == Some("d".as_ref()) { stem.with_extension("") } else { stem }
}

fn relative(folder: &Path, target: &Path) -> String {
    match way(folder, target) {
        way if way.is_empty() => ".".into(),
        way if way == ".." || way.starts_with("../") => way,
        way => format!("./{way}"),
    }
}
