//! The account of one set of changes: every file that they reach is checked, pending or named.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    Activity, Place, Tier,
    record::{Record, Visibility},
};
use crate::{
    dialect::Hiding,
    problem::{FileFindings, Findings, Problem, hash, partition},
    text::Text,
    watcher::Generation,
};

/// The texts of some files. `None` stands for a file that does not exist.
pub type Texts = BTreeMap<PathBuf, Option<Arc<Text>>>;

/// Past these, the changes that could never be checked are forgotten.
const MAX_CHANGED_FILES: usize = 5_000;
const MAX_CHANGED_BYTES: usize = 128 << 20;
const MAX_RECORDS: usize = 50_000;
/// How many fixed problems of one file are known again if they come back.
const MAX_RETIRED: usize = 1_000;

/// The changes since a baseline, for one family of languages.
#[derive(Default)]
pub struct Ledger {
    pub activity: Activity,
    /// The changes on disk up to here are accounted for.
    pub generation: Option<Generation>,
    /// The files that the client's edits are writing, whose changes are thus not another's.
    pub expected: BTreeSet<PathBuf>,
    /// The baseline's text of each file that differs from it.
    pub before: Texts,
    /// The files that configure the projects, whatever their names.
    pub settings: BTreeSet<PathBuf>,
    /// The baseline's files that are gone and held no code.
    pub deleted_assets: Vec<PathBuf>,
    /// Where each moved file was in the baseline.
    pub moves: BTreeMap<PathBuf, PathBuf>,
    /// The old and new names of renamed symbols.
    pub renames: Vec<(String, String)>,
    /// The baseline cannot be had by giving the server old texts.
    pub needs_copy: bool,
    /// Where files stopped parsing, until a server has judged them.
    pub syntax_errors: BTreeMap<PathBuf, Problem>,
    /// Places in code that a build may turn off.
    pub unsurveyed: BTreeMap<PathBuf, BTreeSet<usize>>,
    /// The changed headers, and whether a function's body is among the changes. A server sees
    /// such a body only when it checks the header on its own.
    pub(super) changed_headers: BTreeMap<PathBuf, bool>,
    /// The client was told that work is pending, and has not been told how it ended.
    pub is_awaited: bool,
    /// For each root, its server's surroundings when the first of its files was checked.
    pub surroundings: BTreeMap<PathBuf, u64>,
    /// The text of each changed file when it was last read.
    pub(super) seen: Texts,
    /// Changed files that are yet to be read, and whether the change can reach other files.
    pub(super) unread: BTreeMap<PathBuf, bool>,
    /// The texts from which changes are yet to be followed to other files.
    pub(super) unreached: Texts,
    /// Each with its root.
    pub(super) pending: BTreeMap<PathBuf, (Tier, PathBuf)>,
    /// The tier of the latest check.
    pub(super) tier: Option<Tier>,
    pub(super) roots: BTreeMap<PathBuf, PathBuf>,
    /// What a failure held up, and which. The next call takes it up again.
    pub(super) stalled: BTreeMap<PathBuf, String>,
    /// What no server can check, by reason.
    pub(super) skipped: BTreeMap<String, BTreeSet<Place>>,
    /// The reasons among those that a change to any file of the folder can end.
    clashes: BTreeSet<&'static str>,
    /// A file that was named there has changed, so all changes are to be followed once more.
    is_skip_outdated: bool,
    pub(super) records: BTreeMap<PathBuf, Record>,
    /// The files that changed since the latest tally.
    pub(super) edited: BTreeSet<PathBuf>,
    /// The roots whose baseline a build gave, so that a file with no record had no problems.
    built_before: BTreeSet<PathBuf>,
    /// The roots that were built since.
    pub(super) built: BTreeSet<PathBuf>,
    pub(super) hiding: Hiding,
    /// The digest of each deleted file's last text, and the problems that the client had caused there.
    deleted: BTreeMap<PathBuf, (u64, Vec<Problem>)>,
}

impl Ledger {
    /// Notes that `file` may no longer be as it was in the baseline, which had `old`.
    pub fn change(&mut self, file: PathBuf, old: Option<Arc<Text>>, keeps_meaning: bool) {
        self.before.entry(file.clone()).or_insert(old);
        *self.unread.entry(file).or_default() |= !keeps_meaning;
        self.activity.outdate();
    }

    /// Takes in the `text` that a changed `file` has now. `root` is given if it can be checked.
    pub fn read(&mut self, file: PathBuf, text: Option<Arc<Text>>, root: Option<PathBuf>) {
        let (Some(reaches), Some(old)) = (self.unread.remove(&file), self.last_text(&file)) else {
            return;
        };
        if old != text {
            self.edited.insert(file.clone());
            self.unskip(&file);
            let deleted = old.as_deref().filter(|_| text.is_none());
            if let Some(old) = deleted.filter(|_| self.deleted.len() < MAX_CHANGED_FILES) {
                let carried = self.records.get(&file).map(|record| record.carried.clone());
                self.deleted
                    .insert(file.clone(), (hash(old.as_str()), carried.unwrap_or_default()));
            }
            if reaches {
                self.unreached.entry(file.clone()).or_insert(old);
            }
            match root.filter(|_| text.is_some()) {
                Some(root) => self.add(file.clone(), Tier::Changed, root),
                None => self.remove(&file),
            }
        }
        if self.before.get(&file) == Some(&text) {
            self.before.remove(&file);
            self.moves.retain(|to, from| *to != file && *from != file);
            self.needs_copy &= !self.before.is_empty();
        } else if self.before.get(&file) == Some(&None) && !self.moves.contains_key(&file) {
            self.records.entry(file.clone()).or_default().baseline = Some(Vec::new());
        }
        self.seen.insert(file, text);
    }

    /// Ends all work if every change has been taken back, as the state is then the baseline.
    pub fn settle_if_unchanged(&mut self) {
        if self.before.is_empty() {
            (self.unread, self.unreached, self.pending, self.stalled) = Default::default();
            (self.unsurveyed, self.skipped, self.syntax_errors) = Default::default();
            for record in self.records.values_mut() {
                let baseline = record.baseline.take();
                let found = Some(baseline.clone().unwrap_or_default());
                let (was_stray, is_stray) = (record.was_stray, record.was_stray);
                *record = Record { baseline, found, was_stray, is_stray, ..Record::default() };
            }
        }
    }

    /// Makes `file` pending.
    pub fn add(&mut self, file: PathBuf, tier: Tier, root: PathBuf) {
        self.stalled.remove(&file);
        self.roots.insert(file.clone(), root.clone());
        let (known, _) = self.pending.entry(file).or_insert((tier, root));
        *known = tier.min(*known);
    }

    /// Notes that the changes of the last [`super::Task::Reach`] have been followed.
    pub fn reached(&mut self) {
        self.unreached.clear();
        if std::mem::take(&mut self.is_skip_outdated) {
            let read = self.before.iter().filter(|(file, _)| self.seen.contains_key(*file));
            self.unreached.extend(read.map(|(file, old)| (file.clone(), old.clone())));
        }
    }

    /// Names a place that the changes reach and that no server checks.
    pub fn skip(&mut self, reason: String, place: Place) {
        if place.line.is_none() {
            self.pending.remove(&place.file);
        }
        self.skipped.entry(reason).or_default().insert(place);
    }

    /// Notes a change to a header. One in a body reaches few includers, but may end any one's errors.
    pub fn note_header(&mut self, header: PathBuf, is_in_body: bool) {
        if is_in_body {
            let is_failing = |record: &Record| record.found.iter().flatten().any(Problem::is_error);
            let failing =
                self.records.iter().filter(|(file, it)| **file != header && is_failing(it));
            let failing =
                failing.filter_map(|(file, _)| Some((file.clone(), self.roots.get(file)?.clone())));
            for (file, root) in Vec::from_iter(failing) {
                self.add(file, Tier::Direct, root);
            }
        }
        *self.changed_headers.entry(header).or_default() |= is_in_body;
    }

    /// [`Self::skip`], for a fault that lies between the files of one folder.
    pub fn skip_clash(&mut self, reason: &'static str, place: Place) {
        self.clashes.insert(reason);
        self.skip(reason.into(), place);
    }

    /// Takes in the problems that files of `root` have now.
    pub fn record(&mut self, root: &Path, findings: Findings, hiding: Hiding) {
        self.hiding = hiding;
        for (file, found) in findings {
            let tier = self.pending.remove(&file).map(|(tier, _)| tier);
            self.tier = tier.or(self.tier);
            let is_built = found.build.is_some();
            self.built.extend(is_built.then(|| root.to_owned()));
            self.roots.entry(file.clone()).or_insert_with(|| root.to_owned());
            let had_none = self.built_before.contains(root) && !self.moves.contains_key(&file);
            let FileFindings { analysis, build, doubt, is_stray } = found;
            let problems = build.unwrap_or(analysis);
            if doubt.is_none() || problems.iter().any(Problem::is_error) {
                self.syntax_errors.remove(&file);
            }
            let record = self.records.entry(file.clone()).or_default();
            // A build leaves out many files that have nothing to do with the change.
            let is_aside = is_built && problems.is_empty() && tier == Some(Tier::Indirect);
            if is_aside && doubt.is_some() && record.found.as_ref().is_none_or(Vec::is_empty) {
                continue;
            }
            record.baseline = record.baseline.take().or(had_none.then(Vec::new));
            (record.found, record.doubt, record.is_stray) = (Some(problems), doubt, is_stray);
            (record.is_fresh, record.incomparable) = (true, None);
            self.look_for_sources(&file);
        }
    }

    /// Takes in the problems that files had in the baseline, by the paths that they had there.
    /// With `whole_root`, its other files had none.
    pub fn record_baseline(&mut self, findings: Findings, whole_root: Option<&Path>) {
        let moved: BTreeMap<_, _> = self.moves.iter().map(|(to, from)| (from, to)).collect();
        for (file, found) in findings {
            let file = moved.get(&file).map_or(file.clone(), |to| (*to).clone());
            let record = self.records.entry(file).or_default();
            if record.baseline.is_none() {
                record.take_baseline(found);
            }
        }
        if let Some(root) = whole_root {
            self.built_before.insert(root.to_owned());
            for (_, record) in self
                .records
                .iter_mut()
                .filter(|(file, _)| self.roots.get(*file).is_some_and(|own| own == root))
            {
                record.baseline.get_or_insert_default();
            }
        }
    }

    /// Gives up on the baseline of those of `files` that have none.
    pub fn lack_baseline(&mut self, files: &[PathBuf], reason: &str) {
        for file in files {
            if let Some(record) = self.records.get_mut(file).filter(|it| it.baseline.is_none()) {
                record.incomparable = Some(reason.to_owned());
            }
        }
    }

    /// Puts off `files` until the next call, because of `failure`.
    pub fn stall(&mut self, files: Vec<PathBuf>, failure: &str) {
        for file in files {
            self.pending.remove(&file);
            self.stalled.insert(file, failure.to_owned());
        }
    }

    /// Puts off all the work in `root`, or all work.
    pub fn stall_all(&mut self, root: Option<&Path>, failure: &str) {
        let is_inside = |own: &PathBuf| root.is_none_or(|root| root == own);
        let pending = self.pending.iter().filter(|(_, (_, own))| is_inside(own));
        let mut files = Vec::from_iter(pending.map(|(file, _)| file.clone()));
        let changed = self.unreached.keys().chain(self.unread.keys());
        files.extend(changed.filter(|it| root.is_none_or(|root| it.starts_with(root))).cloned());
        self.stall(files, failure);
    }

    /// Takes up again what was put off, and what may have changed unseen. With `doubts`, that
    /// includes the files whose problems were not confirmed. Says whether there is work.
    pub fn resume(&mut self, doubts: bool) -> bool {
        let mut files = Vec::from_iter(std::mem::take(&mut self.stalled).into_keys());
        for (file, record) in &mut self.records {
            record.incomparable = None;
            let is_stale = record.found.is_none() && record.baseline.is_none();
            if doubts && record.doubt.is_some() || is_stale && !record.carried.is_empty() {
                files.push(file.clone());
            }
        }
        for file in files {
            if let Some(root) = self.roots.get(&file).cloned() {
                self.add(file, Tier::Direct, root);
            }
        }
        self.pending() > 0
    }

    /// The files that had problems caused by the changes when they were last looked at.
    pub fn troubled(&self) -> Vec<PathBuf> {
        let visibility = self.visibility();
        let troubled = self.records.iter().filter(|(file, record)| {
            !record.caused(visibility, old_text(&self.before, file), &self.renames).is_empty()
        });
        troubled.map(|(file, _)| file).chain(self.syntax_errors.keys()).cloned().collect()
    }

    /// Makes all that was checked in `root` pending again, as its surroundings have changed.
    pub fn outdate(&mut self, root: &Path) {
        self.surroundings.remove(root);
        let is_checked =
            |(file, own): &(&PathBuf, &PathBuf)| *own == root && self.records.contains_key(*file);
        let files =
            Vec::from_iter(self.roots.iter().filter(is_checked).map(|(file, _)| file.clone()));
        if !self.before.is_empty() {
            let is_gone = |file: &PathBuf| self.seen.get(file) == Some(&None);
            let files = Vec::from_iter(files.into_iter().filter(|file| !is_gone(file)));
            files.into_iter().for_each(|file| self.add(file, Tier::Direct, root.to_owned()));
            self.activity.outdate();
        }
    }

    /// Makes `files` pending again, and resumes. Says whether there is work.
    pub fn recheck(&mut self, files: Vec<PathBuf>) -> bool {
        for file in files {
            if self.syntax_errors.contains_key(&file) && self.last_text(&file).is_some() {
                self.unread.entry(file.clone()).or_default();
            }
            if let Some(root) = self.roots.get(&file).cloned() {
                self.add(file, Tier::Direct, root);
            }
        }
        self.resume(false)
    }

    /// Notes that files had `texts` until an edit, which may be on disk already. Where that is the
    /// text last read, nobody else has changed the file, and the baseline holds.
    pub fn expect_unchanged(&mut self, texts: Texts) {
        let unchanged = texts.into_iter().filter(|(file, text)| self.seen.get(file) == Some(text));
        self.expected.extend(unchanged.map(|(file, _)| file));
    }

    /// Drops what rests on the other files being as they were, after someone else changed one.
    pub fn distrust_baseline(&mut self) {
        self.built_before.clear();
        for (file, record) in &mut self.records {
            let is_created = self.before.get(file) == Some(&None) && !self.moves.contains_key(file);
            record.baseline = is_created.then(Vec::new);
            if let Some(root) = self.roots.get(file).filter(|_| record.awaits_baseline()) {
                self.pending.entry(file.clone()).or_insert((Tier::Direct, root.clone()));
            }
        }
        self.activity.outdate();
    }

    /// Makes the present state the baseline, if all is accounted for and the client knows it.
    pub fn advance(&mut self) {
        let bytes = self.before.values().flatten().map(|text| text.as_str().len());
        let is_too_large = self.before.len() > MAX_CHANGED_FILES
            || bytes.sum::<usize>() > MAX_CHANGED_BYTES
            || self.records.len() > MAX_RECORDS;
        if is_too_large && !self.activity.is_at_work() {
            let activity = self.activity.clone();
            *self = Self::default();
            return self.activity = activity;
        } else if !self.is_settled() || self.is_awaited {
            return;
        }
        let (visibility, moved) = (self.visibility(), self.moved());
        for (file, record) in &mut self.records {
            let Some(found) = &record.found else { continue };
            let caused = record.caused(visibility, old_text(&self.before, file), &self.renames);
            let caused = moved.without_arrived(file, caused);
            // An old problem that comes back, as with an undo, is still not the client's.
            let mut carried = partition(&caused, &record.retired).1;
            let text = self.seen.get(file).and_then(Option::as_deref);
            if let Some((digest, own)) = self.deleted.remove(file)
                && text.is_some_and(|text| hash(text.as_str()) == digest)
            {
                carried = partition(&carried, &own).0;
            }
            carried.extend(record.gone(&record.carried, visibility, &self.renames).1);
            let earlier = record.baseline.as_deref().unwrap_or_default();
            let (fixed, hidden) = record.gone(earlier, visibility, &self.renames);
            let mut retired = partition(&record.retired, &caused).1;
            retired.extend(partition(&fixed, &record.carried).1);
            retired.truncate(MAX_RETIRED);
            let is_known = record.doubt.is_none() || record.baseline.is_some();
            let baseline = is_known.then(|| [&**found, &hidden].concat());
            let was_stray = record.is_stray;
            *record = Record { baseline, carried, retired, was_stray, ..Record::default() };
        }
        self.built_before.append(&mut self.built);
        (self.before, self.seen, self.moves, self.renames) = Default::default();
        self.needs_copy = false;
    }

    /// Takes the problems that files were seen to have between edits for their baseline.
    pub fn observe(&mut self, findings: Findings) {
        self.advance();
        if self.is_settled() && self.before.is_empty() {
            for (file, found) in findings.into_iter().filter(|(_, found)| found.doubt.is_none()) {
                let record = self.records.entry(file).or_default();
                let problems = found.build.as_ref().unwrap_or(&found.analysis);
                record.carried = partition(problems, &record.carried).0;
                record.take_baseline(found);
            }
        }
    }

    /// Whether the server did not confirm the problems that it found in `file`.
    pub fn is_doubted(&self, file: &Path) -> bool {
        self.records.get(file).is_some_and(|record| record.doubt.is_some())
    }

    pub(super) fn visibility(&self) -> Visibility {
        let has_error = |problems: &Vec<Problem>| problems.iter().any(Problem::is_error);
        let checked = || {
            let records = self.records.values().filter(|_| self.hiding != Hiding::Nothing);
            records.filter_map(|record| Some((record.baseline.as_ref(), record.found.as_ref()?)))
        };
        Visibility {
            hiding: self.hiding,
            had_errors: checked().any(|(baseline, _)| baseline.is_some_and(has_error)),
            has_errors: checked().any(|(_, found)| has_error(found)),
            has_new_errors: checked().any(|(baseline, found)| {
                has_error(&partition(found, baseline.map_or(&[], Vec::as_slice)).1)
            }),
        }
    }

    /// The files whose problems are known in full, with those.
    pub(super) fn confirmed(&self) -> impl Iterator<Item = (&PathBuf, &Vec<Problem>)> {
        let confirmed = self.records.iter().filter(|(_, record)| record.doubt.is_none());
        confirmed.filter_map(|(file, record)| Some((file, record.found.as_ref()?)))
    }

    fn unskip(&mut self, file: &Path) {
        for (reason, places) in &mut self.skipped {
            let is_clash = self.clashes.contains(reason.as_str());
            let is_touched =
                |it: &Place| it.file == file || is_clash && it.file.parent() == file.parent();
            self.is_skip_outdated |= places.extract_if(.., is_touched).count() > 0;
        }
        self.skipped.retain(|_, places| !places.is_empty());
    }

    /// A file that is gone has no problems. Those of a moved one are at its new place.
    fn remove(&mut self, file: &Path) {
        self.pending.remove(file);
        self.stalled.remove(file);
        self.unsurveyed.remove(file);
        self.roots.remove(file);
        let Some(record) = self.records.remove(file) else { return };
        if let Some((to, _)) = self.moves.iter().find(|(_, from)| *from == file) {
            let moved = self.records.entry(to.clone()).or_default();
            (moved.baseline, moved.carried) = (record.baseline, record.carried);
            moved.was_stray = record.was_stray;
        }
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        self.activity.outdate();
    }
}

/// The baseline's text of `file`, if it has changed.
pub(super) fn old_text<'a>(before: &'a Texts, file: &Path) -> Option<&'a Text> {
    static EMPTY: std::sync::LazyLock<Text> = std::sync::LazyLock::new(Text::default);
    Some(before.get(file)?.as_deref().unwrap_or(&EMPTY))
}
