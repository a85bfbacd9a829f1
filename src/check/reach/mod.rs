//! Which files a change can reach. Every other file is proved unaffected.

mod delta;
mod graph;
mod loading;
mod node;
mod order;
mod spread;
mod surface;
#[cfg(test)]
mod tests;
mod words;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use bifrost_actors::{
    backend::Source,
    dependencies,
    memory::{Ledger, Place, Texts, Tier},
};
use delta::Delta;
use graph::Graph;
pub use graph::Graphs;
use loading::Loading;
use node::Node;
use spread::{Marks, Seed, Spread};
use words::{FileId, Word, WordSet};

use super::{
    job::Job,
    sources::{self, Resolvers, Roots},
};
use crate::{
    Call, Result,
    call::blocking,
    languages::{Audience, Builds, Document},
    paths,
    servers::Family,
    syntax::Span,
};

/// How many dependents one change makes pending, and in how many roots.
const MAX_DEPENDENTS: usize = 10_000;
const MAX_ROOTS: usize = 8;

/// What some changes reach.
#[derive(Default)]
pub struct Reach {
    dependents: Vec<(Tier, PathBuf, PathBuf)>,
    skipped: Vec<(String, Place)>,
    /// Affected places in code that a build may turn off.
    optional: BTreeMap<PathBuf, BTreeSet<usize>>,
    /// What the files of a folder are at fault in together.
    clashes: Vec<(&'static str, Place)>,
    /// The folders in which such a fault has begun or ended.
    clashing: HashSet<PathBuf>,
    /// The changed headers, and whether a function's body is among the changes.
    headers: Vec<(PathBuf, bool)>,
    /// A file that is as it was depends on whether one that came or went is there.
    has_stranded: bool,
}

/// The changes of one family, sorted by kind.
#[derive(Default)]
struct Changes {
    deltas: Vec<Delta>,
    seeds: HashMap<FileId, Seed>,
    settings: Vec<PathBuf>,
    builds: Option<Box<dyn Builds>>,
    /// The builds that a server does not check some changed files in, and that may reject them.
    stricter: BTreeMap<PathBuf, Vec<Place>>,
}

/// Follows the changes from the texts `old` to the texts `new`.
pub async fn follow(job: &Job, call: &Call, old: Texts, new: Texts) -> Result<Reach> {
    let (family, mut known) = (job.family.clone(), sources::bases(call, &job.family).await?);
    known.append(&mut job.with(|ledger| ledger.settings.clone()).await?);
    let checkout = job.checkout.clone();
    let (changes, mut reach) = blocking(move || {
        let (changes, mut reach) =
            (Changes::between(&family, &known, &old, &new), Reach::default());
        changes.deltas.iter().for_each(|delta| reach.note_own_faults(delta));
        for ((file, old), new) in old.iter().zip(new.values()) {
            let builds = changes.builds.as_ref().filter(|_| old.is_some() != new.is_some());
            if let Some((build, fault)) = builds.and_then(|it| it.broken_by(file, new.is_some())) {
                let reason = format!("{} {fault}", paths::shown(&checkout, build));
                reach.skip(&reason, file, new.is_some().then_some(1));
            }
        }
        (changes, reach)
    })
    .await?;
    let has_pasted_body = reach.headers.iter().any(|(_, is_in_body)| *is_in_body);
    let is_contained =
        changes.seeds.is_empty() && changes.settings.is_empty() && changes.stricter.is_empty();
    if is_contained && !(has_pasted_body && paths::can_be_a_project(&job.checkout)) {
        return Ok(reach);
    }
    let foreign = sources::bases_of_others(call, &job.family, &job.checkout).await?;
    for file in changes.settings.iter().filter(|file| foreign.contains(*file)) {
        reach.skip("it also configures a project in another checkout", file, None);
    }
    let is_outside = |file: &Path| {
        !paths::can_be_a_project(&job.checkout) || dependencies::owner(file).is_some()
    };
    let files = changes.deltas.iter().map(|delta| &delta.new.file).chain(&changes.settings);
    for file in files.filter(|file| is_outside(file)) {
        reach.skip("outside any project, so its dependents are unknown", file, None);
    }
    if !paths::can_be_a_project(&job.checkout) {
        return Ok(reach);
    }
    let graph = Graphs::current(call, &job.checkout, &job.family).await?;
    let (job, call) = (job.clone(), call.clone());
    blocking(move || {
        let roots = Roots::new(&call, &job.family);
        reach.add_dependents(&job.family, &job.checkout, &graph, &changes, &|file| roots.of(file));
        reach
    })
    .await
}

impl Changes {
    /// The `known` files are settings, whatever their names. This blocks.
    fn between(family: &Family, known: &BTreeSet<PathBuf>, old: &Texts, new: &Texts) -> Self {
        let builds = family.builtin().and_then(|builtin| builtin.language.builds(known));
        let mut changes = Self { builds, ..Self::default() };
        let data = old.keys().filter(|file| family.importers_of(file).is_some());
        let mut settings = family.configuration_over(&Vec::from_iter(data.cloned()));
        settings.extend(known.iter().cloned());
        for ((file, old), new) in old.iter().zip(new.values()).filter(|((_, old), new)| old != new)
        {
            let has_moved = old.is_none() || new.is_none();
            if family.is_build_script(file) {
                continue;
            } else if family.importers_of(file).is_some() && !settings.contains(file) {
                let data = || Document::plain(file, Arc::default());
                let marks = Marks { is_whole: true, ..Marks::default() };
                changes
                    .seeds
                    .insert(FileId::of(file), Seed { marks, has_moved, ..Seed::default() });
                changes.deltas.push(Delta { old: data(), new: data(), has_moved });
                continue;
            } else if !sources::is_code(family, file) {
                changes.settings.push(file.clone());
                continue;
            }
            let [old, new] = [old, new]
                .map(|text| sources::parse(family, file, text.clone().unwrap_or_default()));
            let delta = Delta { old, new, has_moved };
            changes.seeds.extend(delta.seed().map(|seed| (FileId::of(file), seed)));
            changes.note_stricter_builds(&delta);
            changes.deltas.push(delta);
        }
        changes
    }

    fn note_stricter_builds(&mut self, delta: &Delta) {
        let stricter = self.builds.as_ref().map(|it| it.stricter_for(&delta.old, &delta.new));
        let Some(stricter) = stricter.filter(|it| !it.is_empty()) else { return };
        let Some(first) = names_in(&delta.new, delta.changed_lines()).next() else { return };
        let line = Some(delta.new.text.point(first).line);
        for build in stricter {
            let place = Place { file: delta.new.file.clone(), line };
            self.stricter.entry(build.to_owned()).or_default().push(place);
        }
    }
}

impl Reach {
    pub fn enter_in(self, ledger: &mut Ledger) {
        ledger.reached();
        ledger.needs_copy |= self.has_stranded;
        self.headers
            .into_iter()
            .for_each(|(file, is_in_body)| ledger.note_header(file, is_in_body));
        self.clashes.into_iter().for_each(|(reason, place)| ledger.skip_clash(reason, place));
        self.dependents.into_iter().for_each(|(tier, file, root)| ledger.add(file, tier, root));
        self.skipped.into_iter().for_each(|(reason, place)| ledger.skip(reason, place));
        for (file, offsets) in self.optional {
            ledger.unsurveyed.entry(file).or_default().extend(offsets);
        }
    }

    /// Notes what a server may not see in the changed file itself. This blocks.
    fn note_own_faults(&mut self, delta: &Delta) {
        let (new, language) = (&delta.new, delta.new.language);
        self.note_blind_spots(new, || delta.changed_lines());
        self.has_stranded |= delta.displaces_another();
        if language.is_header(&new.file) {
            self.headers.push((new.file.clone(), delta.changes_a_body()));
        }
        let clash = language.unseen_break(&delta.old, new);
        if clash.is_some() || language.unseen_break(new, &delta.old).is_some() {
            self.clashing.extend(new.file.parent().map(Path::to_owned));
        }
        if let Some(reason) = clash {
            // With a line, the file is checked all the same.
            let line = (!new.source().is_empty()).then_some(1);
            self.clashes.push((reason, Place { file: new.file.clone(), line }));
        }
    }

    /// This blocks.
    fn add_dependents(
        &mut self,
        family: &Family,
        checkout: &Path,
        graph: &Graph,
        changes: &Changes,
        root_of: &dyn Fn(&Path) -> Option<PathBuf>,
    ) {
        // The graph lacks deleted and ignored files, and the texts of a dry run.
        let resolvers = Resolvers::new(checkout);
        let changed = Vec::from_iter(
            changes.deltas.iter().map(|delta| Node::of(&delta.new, &*resolvers.of(&delta.new))),
        );
        let changed_ids = HashSet::<_>::from_iter(changed.iter().map(|node| node.id));
        let others = graph.nodes.values().map(Arc::as_ref);
        let others = Vec::from_iter(others.filter(|node| !changed_ids.contains(&node.id)));
        let names = WordSet::from_iter(changes.deltas.iter().flat_map(Delta::changed_names));
        let mut seeds = changes.seeds.clone();
        for node in changed.iter().filter(|node| node.audience == Audience::Project) {
            // With no imports, a member or a module can be reached by its own name alone.
            seeds.entry(node.id).and_modify(|seed| seed.marks.names.extend(&names));
        }
        let all = Vec::from_iter(changed.iter().chain(others.iter().copied()));
        let (loading, mut loaded) = (Loading::new(&all, root_of), HashSet::new());
        self.note_stricter_builds(changes, &loading, checkout);
        for (delta, new) in changes.deltas.iter().zip(&changed) {
            // The templates that a header's body uses are instantiated only below a prelude.
            if self.headers.iter().any(|(file, is_in_body)| *is_in_body && *file == new.file) {
                let has_prelude = |file: &Path| delta.new.language.prelude(file).is_some();
                loaded.extend(loading.nearest_loader(new, has_prelude));
            }
            let Some(seed) = seeds.get_mut(&new.id) else { continue };
            let old = Node::of(&delta.old, &*resolvers.of(&delta.old));
            // A file that does not parse has not lost its imports for good.
            let is_parsed =
                [&delta.old, &delta.new].iter().all(|it| it.facts.fatal_error.is_none());
            seed.is_ambient |= is_parsed && loading.changes_globals(&old, new, &changed_ids);
            // The build may force it into every file.
            seed.is_ambient |= delta.new.language.is_header(&delta.new.file)
                && !delta.has_moved
                && !loading.is_loaded(new);
            if delta.new.language.forbids_cycles() {
                loaded.extend(loading.in_cycles(&old, new));
            }
            loaded.extend(changes.builds.iter().flat_map(|it| loading.joined(&**it, &old, new)));
        }
        let mut spread = Spread::over(&all, &seeds, root_of);
        spread.affected.extend(loaded);
        self.has_stranded |= spread.stranded.iter().any(|id| !changed_ids.contains(id));

        for delta in &changes.deltas {
            self.note_blind_spots(&delta.new, || uses(&delta.new, &names));
        }
        let governed = Vec::from_iter(changes.settings.iter().flat_map(|file| {
            let folder = file.parent().filter(|_| family.is_project_file(file)).unwrap_or(checkout);
            [Some(folder.to_owned()), root_of(file)].into_iter().flatten()
        }));
        let governed =
            all.iter().filter(|node| governed.iter().any(|it| node.file.starts_with(it)));
        let governed = HashSet::<_>::from_iter(governed.map(|node| node.id));
        let known = HashSet::<_>::from_iter(all.iter().map(|node| node.id));
        // A root's own build covers its packages. Another root's must be asked for.
        let changed_roots = HashSet::<_>::from_iter(changed.iter().map(|it| root_of(&it.file)));
        let sees_changed_root = |node: &Node| {
            let mut roots = node.packages.iter().map(|manifest| root_of(manifest));
            roots.any(|root| changed_roots.contains(&root) && root != root_of(&node.file))
        };
        let mut found = Vec::new();
        for node in others.into_iter().filter(|node| !family.is_fragment(&node.file)) {
            let is_direct = node.words.meets(&names);
            let is_affected = spread.affected.contains(&node.id)
                || node.file.parent().is_some_and(|folder| self.clashing.contains(folder))
                || !node.packages.is_empty()
                    && spread.names_marked(node)
                    && sees_changed_root(node);
            // A project that imports another takes on what that requires.
            let is_governed = || governed.contains(&node.id) || node.imports_any(&governed);
            if is_direct
                && is_affected
                && node.has_blind_spots
                && let Ok(source) = Source::read(&node.file)
            {
                let document = sources::parse(family, &node.file, source.text);
                self.note_blind_spots(&document, || uses(&document, &names));
            }
            let is_through_build = |link: &node::Link| {
                link.stubs.iter().any(|stub| !known.contains(stub))
                    && spread.may_take_marked(node, link)
            };
            if node.links.iter().any(is_through_build) {
                self.skip(
                    "sees the change only through declarations that a build makes",
                    &node.file,
                    None,
                );
            } else if is_affected && !family.handles(&node.file) {
                self.skip("no language server checks this kind of file", &node.file, None);
            } else if is_affected || is_governed() && family.handles(&node.file) {
                found.push((if is_direct { Tier::Direct } else { Tier::Indirect }, &node.file));
            }
        }
        found.sort();
        let mut roots = HashSet::new();
        for (tier, file) in found {
            let root = root_of(file).filter(|root| roots.len() < MAX_ROOTS || roots.contains(root));
            match root.filter(|_| self.dependents.len() < MAX_DEPENDENTS) {
                Some(root) => {
                    roots.insert(root.clone());
                    self.dependents.push((tier, file.clone(), root));
                }
                None => self.skip("may be affected, past the limit of one check", file, None),
            }
        }
        graph.unreadable.iter().for_each(|file| self.skip("cannot be read", file, None));
        if graph.is_partial {
            self.skip("some of its folders could not be listed", checkout, None);
        }
    }

    fn note_stricter_builds(&mut self, changes: &Changes, loading: &Loading, checkout: &Path) {
        let builds = changes.builds.as_deref().filter(|_| !changes.stricter.is_empty());
        let Some(held) = builds.map(|builds| loading.by_build(builds)) else { return };
        let mut named = HashSet::new();
        for (build, places) in &changes.stricter {
            let Some(own) = held.get(build.as_path()) else { continue };
            let (compiled, build) = (loading.with_imports(own), paths::shown(checkout, build));
            for Place { file, line } in places {
                if compiled.contains(&FileId::of(file)) && named.insert(file) {
                    let reason = format!("{build} also compiles it, with stricter options");
                    self.skip(&reason, file, *line);
                }
            }
        }
    }

    /// Notes those of the affected `places` that a server may pass over.
    fn note_blind_spots(&mut self, document: &Document, places: impl FnOnce() -> Vec<Span>) {
        let (facts, language) = (&document.facts, document.language);
        let mut optional = facts.conditionals.clone();
        optional.retain(|span| language.may_be_off(document.at(span)));
        if optional.is_empty() {
            return;
        }
        let offsets = names_in(document, places());
        for at in offsets.filter(|at| optional.iter().any(|span| span.contains(at))) {
            self.optional.entry(document.file.clone()).or_default().insert(at);
        }
    }

    fn skip(&mut self, reason: &str, file: &Path, line: Option<usize>) {
        self.skipped.push((reason.to_owned(), Place { file: file.to_owned(), line }));
    }
}

/// Where the names in `places` start. A place counts by those, so that a comment does not.
fn names_in(document: &Document, places: Vec<Span>) -> impl Iterator<Item = usize> {
    let names = &document.facts.identifiers;
    places.into_iter().flat_map(|place| {
        let from = names.partition_point(|name| name.span.start < place.start);
        let within = names[from..].iter().map(|name| name.span.start);
        within.take_while(move |start| *start < place.end)
    })
}

fn uses(document: &Document, names: &WordSet) -> Vec<Span> {
    let spans = document.facts.identifiers.iter().map(|identifier| identifier.span.clone());
    spans.filter(|span| names.contains(&Word::of(document.at(span)))).collect()
}
