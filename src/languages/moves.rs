//! What it takes to keep a language's imports right when files and declarations move.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Component, Path, PathBuf},
    sync::{Arc, Mutex, OnceLock},
};

use bifrost_actors::{backend::Source, lock, text::Text};

use super::{Document, Mention, Resolution, Resolver};
use crate::syntax::{Facts, Import, Item, Role, Span, TextKind};

/// A span of a text, and what takes its place.
pub type Edit = (Span, String);
/// Why a move cannot be made with certainty.
pub type Doubt = String;

/// Rewrites imports from syntax, where servers do it poorly or not at all.
pub trait Mover: Sync {
    /// A regular expression that each file matches which may refer to the file or folder `name`.
    fn pattern(&self, name: &str) -> String {
        regex::escape(name)
    }

    /// The extensions, without their dots, of the files that say where imports lead.
    fn configuration(&self) -> &'static [&'static str] {
        &[]
    }

    /// The edits to each of `documents` that keep it right after `relocation`. This blocks.
    fn follow(
        &self,
        sources: &Sources,
        documents: &[Arc<Document>],
        relocation: &Relocation,
    ) -> Result<Vec<Vec<Edit>>, Doubt>;

    /// The other files that an import of `file` could lead to, if they existed.
    fn rivals(&self, _file: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    fn declarations(&self) -> Option<&'static dyn DeclarationMover> {
        None
    }
}

/// What moving a top-level declaration to another file needs of a language.
pub trait DeclarationMover: Sync {
    /// How `importer` names the module `target`, in the style of the file `like`.
    fn specifier(
        &self,
        sources: &Sources,
        target: &Path,
        importer: &Path,
        like: &Document,
    ) -> Result<String, Doubt>;

    /// What `import` of `document` takes, as the file `importer` would have to write it.
    fn taken(
        &self,
        sources: &Sources,
        document: &Document,
        import: &Import,
        importer: &Path,
    ) -> Result<Taken, Doubt>;

    /// A statement that takes all of `taken`, which differ only in their names.
    fn statement(&self, taken: &[&Taken], like: &Document) -> String;

    /// The edit that adds `taken` to the imports at the top of `document`, in the style of `like`.
    fn addition(&self, document: &Document, taken: &[Taken], like: &Document) -> Edit;

    /// When `mention` is evaluated.
    fn timing(&self, mention: &Mention) -> Timing;

    /// Whether the top-level name `declared` is gone when the code runs.
    fn is_type(&self, declared: &Mention) -> bool;

    /// Whether a directive can be added to a file that has code, and leave that code as it was.
    fn can_add_directives(&self) -> bool;

    /// Whether a cycle of imports is harmless as long as no name in it is used at load time.
    fn binds_lazily(&self) -> bool;

    /// Edits that give `uses` of `taken` their meaning with no import at load time, and the
    /// import for types that this needs.
    fn deferred(&self, _uses: &[Mention], _taken: &Taken) -> Option<(Vec<Edit>, Option<Taken>)> {
        None
    }

    /// The edit that lets other files import `declared`, if it needs one.
    fn export(&self, _declared: &Mention) -> Option<Edit> {
        None
    }

    /// What ties `moved`, the code that declares `declared`, to its file.
    fn obstacle(&self, declared: &Mention, moved: &[Span], needs: &[Mention]) -> Option<Doubt>;

    /// Why `code` of the file `source` would be read otherwise in `destination`.
    fn mismatch(&self, code: &str, source: &Document, destination: &Document) -> Option<Doubt>;

    /// Whether `other` has the whole module `file` replaced by a mock.
    fn mocks(&self, _sources: &Sources, _other: &Document, _file: &Path) -> bool {
        false
    }

    /// Whether `document` may replace a member of a module that a string names.
    fn patches_by_name(&self, _document: &Document) -> bool {
        false
    }

    /// The statements that set how all of `document` is read, and that code must take along.
    fn directives(&self, _document: &Document) -> Vec<String> {
        Vec::new()
    }

    /// Whether the decorator with this dotted `path` does no more than wrap or describe its target.
    fn is_inert(&self, path: &str) -> bool;

    /// Whether the variable `name` comes with the language.
    fn is_standard(&self, name: &Mention) -> bool;

    /// Whether this name of the language's leads to state that a program sets up.
    fn is_environment(&self, name: &str) -> bool;

    /// The imported names that the code at `span` uses without spelling them.
    fn implied(&self, _document: &Arc<Document>, _span: &Span) -> Vec<Mention> {
        Vec::new()
    }

    /// What keeps a file a module once it imports and exports nothing.
    fn empty_module(&self) -> &'static str {
        ""
    }

    /// What stands between two top-level declarations.
    fn separator(&self) -> &'static str;
}

/// One thing that a statement takes from a module.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Taken {
    pub module: String,
    /// It is taken only for the type checker.
    pub is_type: bool,
    /// It is passed on, and `local` is its name outside.
    pub is_export: bool,
    pub part: Part,
    pub local: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Name(String),
    Default,
    Module,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    /// When its module is loaded.
    Load,
    /// When a function is called.
    Call,
    /// Never, as only a type checker reads it.
    Types,
}

/// Files and folders, and where they go.
#[derive(Clone)]
pub struct Relocation(pub Vec<(PathBuf, PathBuf)>);

impl Relocation {
    /// Where `path` is afterwards.
    pub fn apply(&self, path: &Path) -> PathBuf {
        let moved = |(from, to): &(PathBuf, PathBuf)| Some(to.join(path.strip_prefix(from).ok()?));
        self.0.iter().find_map(moved).unwrap_or_else(|| path.to_owned()).components().collect()
    }
}

/// The sources of one language as they are on disk, read on demand.
pub struct Sources {
    pub tree: PathBuf,
    /// The files that may refer to what is changed.
    pub candidates: Vec<PathBuf>,
    resolver: Box<dyn Resolver>,
    documents: Mutex<HashMap<PathBuf, Arc<Document>>>,
    imported: OnceLock<BTreeSet<String>>,
}

impl Sources {
    pub fn new(language: &dyn super::Language, tree: &Path, candidates: Vec<PathBuf>) -> Self {
        Self {
            tree: tree.to_owned(),
            candidates,
            resolver: language.resolver(tree),
            documents: Mutex::default(),
            imported: OnceLock::new(),
        }
    }

    /// The candidates that can be read. This blocks.
    pub fn others(&self) -> impl Iterator<Item = Arc<Document>> {
        self.candidates.iter().filter_map(|file| self.get(file))
    }

    /// What the candidates import: each module as it is written, a dot, and any name taken from it.
    pub fn imported(&self) -> &BTreeSet<String> {
        let written = |document: Arc<Document>| {
            Vec::from_iter(document.facts.imports.iter().map(|import| {
                let name = import.item.name().map_or("", |name| document.at(name));
                format!("{}.{name}", import.module)
            }))
        };
        self.imported.get_or_init(|| self.others().flat_map(written).collect())
    }

    /// This blocks.
    pub fn get(&self, file: &Path) -> Option<Arc<Document>> {
        if let Some(known) = lock(&self.documents).get(file) {
            return Some(known.clone());
        }
        let document = Document::parse(file, Source::read(file).ok()?.text, super::of(file));
        Some(lock(&self.documents).entry(file.to_owned()).or_insert(document).clone())
    }

    pub fn resolve(&self, document: &Document, import: &Import) -> Resolution {
        self.resolver.resolve(&document.file, document.source(), import)
    }

    /// The project's own files that `import` leads to.
    pub fn files(&self, document: &Document, import: &Import) -> Vec<PathBuf> {
        if let Resolution::Files(files) = self.resolve(document, import) {
            files
        } else {
            Vec::new()
        }
    }

    /// Whether a candidate may take from `document` the `name` that it only imports.
    pub fn is_passed_on(&self, document: &Document, name: &str) -> bool {
        let module = document.language.module_name(&document.file);
        let others = self.candidates.iter().filter(|_| document.language.passes_on_imports());
        let others = others.filter(|other| **other != document.file);
        others.filter_map(|file| self.get(file)).any(|other| {
            let leads_here = |import: &Import| self.files(&other, import).contains(&document.file);
            let mut stars = other.facts.imports.iter().filter(|import| import.item == Item::All);
            let takes_all = stars.any(leads_here);
            other.mentions(name).any(|it| match (it.import(), it.role()) {
                (Some(import), _) => leads_here(import),
                (None, Some(Role::Member { owner })) => module.as_deref() == Some(other.at(owner)),
                (None, Some(Role::Variable)) => takes_all && it.binding().is_none(),
                _ => false,
            })
        })
    }
}

/// Whether `document` parses, and would not after `edits`. This blocks.
pub fn is_broken_by(document: &Document, edits: &[Edit]) -> bool {
    !edits.is_empty()
        && document.facts.unparsed.is_empty()
        && !facts_after(document, edits).unparsed.is_empty()
}

/// The facts that `document` has once `edits` are made. This blocks.
pub fn facts_after(document: &Document, edits: &[Edit]) -> Arc<Facts> {
    let mut edits = Vec::from_iter(edits);
    edits.sort_by_key(|(span, _)| (span.start, span.end));
    let (mut text, mut at) = (String::new(), 0);
    for (span, new) in edits {
        text.extend([document.at(&(at..span.start)), new]);
        at = span.end;
    }
    text.push_str(document.at(&(at..document.source().len())));
    document.language.facts(&document.file, &Arc::new(Text::new(text)))
}

/// Whether an operator such as `=`, `+=` or `++` gives `target` a value.
pub fn is_assigned(target: &Mention) -> bool {
    let text = target.document.source();
    let (before, after) =
        (text[..target.span.start].trim_end(), text[target.span.end..].trim_start());
    let rest = after.trim_start_matches(['+', '-', '*', '/', '%', '|', '&', '^', '?', '<', '>']);
    let is_comparison = ["==", "=>", "<=", ">="].iter().any(|sign| after.starts_with(sign));
    rest.starts_with('=') && !is_comparison
        || ["++", "--"].iter().any(|step| before.ends_with(step) || after.starts_with(step))
}

/// The statements that take all of `taken`, which is sorted.
pub fn statements<'a>(
    mover: &dyn DeclarationMover,
    taken: impl IntoIterator<Item = &'a Taken>,
    like: &Document,
) -> Vec<String> {
    let key = |it: &'a Taken| {
        matches!(it.part, Part::Name(_)).then_some((&it.module, it.is_type, it.is_export))
    };
    let taken = Vec::from_iter(taken);
    let lists = taken.chunk_by(|left, right| key(left).is_some() && key(left) == key(right));
    lists.map(|list| mover.statement(list, like)).collect()
}

/// Where `import` spells its module, in a language that writes it as a string.
pub(super) fn specifier_span(document: &Document, import: &Import) -> Option<Span> {
    let texts = &document.facts.texts;
    let within = texts[texts.partition_point(|text| text.span.start < import.span.start)..].iter();
    let mut within = within.take_while(|text| text.span.start < import.span.end);
    let found =
        within.find(|it| it.kind == TextKind::String && document.at(&it.span) == import.module);
    let in_statement = || {
        let start = import.span.start + document.at(&import.span).rfind(&import.module)?;
        Some(start..start + import.module.len())
    };
    found.map(|text| text.span.clone()).or_else(in_statement)
}

/// `written`, a path with slashes, as seen from `folder`.
pub fn joined(folder: &Path, written: &str) -> PathBuf {
    let mut path = folder.to_owned();
    for part in Path::new(written).components() {
        match part {
            Component::ParentDir => _ = path.pop(),
            Component::CurDir => {}
            part => path.push(part),
        }
    }
    path
}

/// The way from `folder` to `target`, with slashes and with no leading `./`.
pub fn way(folder: &Path, target: &Path) -> String {
    let shared = folder.iter().zip(target).take_while(|(left, right)| left == right).count();
    let down = target.iter().skip(shared).map(|part| part.to_string_lossy());
    Vec::from_iter(folder.iter().skip(shared).map(|_| "..".into()).chain(down)).join("/")
}

/// `written` stands for `before` by ending as it does. This is what stands for `after` likewise,
/// if that still lies in the folder where the two part.
pub(super) fn with_ending(written: &str, before: &Path, after: &Path) -> Option<String> {
    let parts: Vec<_> = written.split('/').collect();
    let shared =
        parts.iter().rev().zip(before.iter().rev()).take_while(|(left, right)| **left == *right);
    let shared = Some(shared.count()).filter(|count| *count > 0)?;
    let base = before.ancestors().nth(shared).filter(|base| after.starts_with(base))?;
    let ending = way(base, after);
    Some([&parts[..parts.len() - shared], &[&*ending]].concat().join("/"))
}

/// The text of the import `statement` without the `items` of its list.
pub fn without_items(document: &Document, statement: &Span, items: &[Span]) -> String {
    let mut text = document.at(statement).to_owned();
    let mut items = items.to_vec();
    items.sort_by_key(|item| std::cmp::Reverse(item.start));
    for item in items {
        let (mut start, mut end) = (item.start - statement.start, item.end - statement.start);
        if let Some(rest) = text[end..].trim_start().strip_prefix(',') {
            end = text.len() - rest.trim_start_matches([' ', '\t']).len();
        } else if let Some(lead) = text[..start].trim_end().strip_suffix(',') {
            start = lead.len();
        }
        let lead = text[..start].trim_end_matches([' ', '\t']);
        if text[end..].starts_with(['\r', '\n']) {
            start = lead.strip_suffix('\n').map_or(lead, |lead| lead.trim_end_matches('\r')).len();
        }
        text.replace_range(start..end, "");
    }
    text
}

/// The spaces before `offset`, if nothing else stands before it on its line.
pub fn indentation(text: &str, offset: usize) -> Option<&str> {
    let lead = text[..offset].trim_end_matches([' ', '\t']);
    (lead.is_empty() || lead.ends_with(['\n', '\r'])).then(|| &text[lead.len()..offset])
}

/// What joins another statement to the one at `offset`.
pub fn statement_break(text: &str, offset: usize) -> String {
    indentation(text, offset).map_or("; ".into(), |indentation| format!("\n{indentation}"))
}

/// The start of the line after the one that `offset` is on.
pub fn next_line(text: &str, offset: usize) -> usize {
    memchr::memchr(b'\n', &text.as_bytes()[offset..]).map_or(text.len(), |at| offset + at + 1)
}
