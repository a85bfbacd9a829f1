//! What is kept for one client in one checkout.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use super::{Ledger, Tally};
use crate::{
    backend::Key,
    client::ClientId,
    journal::Bytes,
    problem::{Fingerprint, Problem, matched, unmatched},
    text::Text,
};

const MAX_ACCOUNTS: usize = 256;
const MAX_BASELINES: usize = 3;
/// For how many files an account remembers what `lsp` diagnostics listed.
const MAX_LISTED_FILES: usize = 20_000;

/// How much an account keeps of the files that its client edited with its own tools.
const MAX_EDITED_FILES: usize = 256;
const MAX_EDITED_BYTES: usize = 8 << 20;

/// The accounts of all clients.
#[derive(Default)]
pub struct Accounts(HashMap<(ClientId, PathBuf), (Account, Instant)>);

/// One client's work in one checkout.
#[derive(Default)]
pub struct Account {
    /// The state of the checkout when the client first used it.
    pub origin: Option<Origin>,
    pub ledgers: BTreeMap<LedgerKey, Ledger>,
    /// The servers that were started ahead of need.
    pub warmed: BTreeSet<Key>,
    /// The problems that checks have shown as new, and that are still there.
    shown: HashMap<PathBuf, Vec<Fingerprint>>,
    /// The same for the findings of linters.
    linted: HashMap<PathBuf, Vec<Fingerprint>>,
    listed: HashMap<PathBuf, Listed>,
    /// What the client's own tools last left in each file, the latest coming last.
    edited: Vec<(PathBuf, Option<Bytes>)>,
    /// The errors that the client was told of when it was about to stop, by family.
    left: HashMap<String, HashMap<PathBuf, Vec<Fingerprint>>>,
}

/// A state of a checkout whose texts can be had.
#[derive(Clone)]
pub enum Origin {
    /// The id of a git commit or tree.
    Commit(String),
    /// The source and project files.
    Snapshot(Arc<BTreeMap<PathBuf, Arc<Text>>>),
    /// Why there is none.
    Unknown(String),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LedgerKey {
    pub period: Period,
    pub family: String,
}

/// Which changes a ledger is about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Period {
    /// The client's own edits. The baseline moves up whenever nothing is pending.
    Edits,
    /// All changes since this commit, or since the snapshot.
    Since(Option<String>),
    /// The texts of one dry run.
    DryRun(u64),
}

#[derive(Default)]
struct Listed {
    /// The problems that were listed and are still there.
    shown: Option<Vec<Fingerprint>>,
    /// What `shown` was before the first page of the latest list.
    previous: Option<Vec<Fingerprint>>,
}

impl Accounts {
    /// The account of `client` in `checkout`. A new one may displace the one used longest ago.
    pub fn of(&mut self, client: ClientId, checkout: &Path) -> &mut Account {
        let key = (client, checkout.to_owned());
        if self.0.len() >= MAX_ACCOUNTS && !self.0.contains_key(&key) {
            let oldest = self.0.iter().min_by_key(|(_, (_, used))| *used);
            oldest.map(|(key, _)| key.clone()).inspect(|key| _ = self.0.remove(key));
        }
        let (account, used) = self.0.entry(key).or_insert((Account::default(), Instant::now()));
        *used = Instant::now();
        account
    }

    /// Drops the accounts of a client that has left.
    pub fn forget(&mut self, client: ClientId) {
        self.0.retain(|(owner, _), _| *owner != client);
    }

    /// The accounts of `client`, each with its checkout.
    pub fn all_of(&mut self, client: ClientId) -> impl Iterator<Item = (&PathBuf, &mut Account)> {
        let own = self.0.iter_mut().filter(move |((owner, _), _)| *owner == client);
        own.map(|((_, checkout), (account, _))| (checkout, account))
    }
}

impl Account {
    /// The ledger at `key`. One for a new baseline may displace the idle ones of other baselines.
    pub fn open(&mut self, key: LedgerKey) -> &mut Ledger {
        let is_other = |own: &Period| matches!(own, Period::Since(_)) && *own != key.period;
        let others = self.ledgers.keys().map(|own| &own.period).filter(|own| is_other(own));
        if matches!(key.period, Period::Since(_))
            && BTreeSet::from_iter(others).len() >= MAX_BASELINES
        {
            self.ledgers.retain(|own, it| !is_other(&own.period) || it.activity.is_attended());
        }
        self.ledgers.entry(key).or_default()
    }

    /// How many files are waiting for a check, in the ledger that has the most for each family.
    pub fn pending(&self) -> usize {
        let mut by_family = BTreeMap::<_, usize>::new();
        for (key, ledger) in &self.ledgers {
            let most = by_family.entry(&key.family).or_default();
            *most = ledger.pending().max(*most);
        }
        by_family.values().sum()
    }

    /// The ledgers whose outcome the client has been promised, and that no call is waiting for.
    pub fn awaited(&self) -> Vec<LedgerKey> {
        let is_free = |it: &Ledger| !it.activity.is_attended() && !it.activity.is_being_written();
        let awaited =
            self.ledgers.iter().filter(|(_, ledger)| ledger.is_awaited && is_free(ledger));
        awaited.map(|(key, _)| key.clone()).collect()
    }

    /// Where the ledger at `key` stands. With `is_repeated`, problems count as new even if they
    /// have been shown.
    pub fn tally(&mut self, key: &LedgerKey, is_repeated: bool) -> Option<Tally> {
        let ledger = self.ledgers.get(key)?;
        if !matches!(key.period, Period::DryRun(_)) {
            for (file, present) in ledger.confirmed() {
                let told = self.left.get_mut(&key.family).and_then(|told| told.get_mut(file));
                for shown in self.shown.get_mut(file).into_iter().chain(told) {
                    *shown = matched(shown, &Vec::from_iter(present.iter().map(Into::into)));
                }
            }
            self.shown.retain(|_, shown| !shown.is_empty());
        }
        let shown = (!is_repeated).then_some(&self.shown);
        Some(ledger.tally(shown, key.period == Period::Edits))
    }

    /// Notes what the client's own tool has left in `file`, and gives what the one before left.
    pub fn exchange_text(&mut self, file: PathBuf, text: Option<Bytes>) -> Option<Option<Bytes>> {
        let last = self.edited.extract_if(.., |(own, _)| *own == file).next();
        self.edited.push((file, text));
        let size = |(_, text): &(PathBuf, Option<Bytes>)| text.as_ref().map_or(0, |it| it.len());
        while self.edited.len() > MAX_EDITED_FILES
            || self.edited.iter().map(size).sum::<usize>() > MAX_EDITED_BYTES
        {
            self.edited.remove(0);
        }
        last.map(|(_, text)| text)
    }

    /// The errors that the changes of a ledger caused, without those that this has given before.
    pub fn take_errors_left(&mut self, key: &LedgerKey) -> Vec<(PathBuf, Problem)> {
        let Some(mut tally) = self.tally(key, true) else { return Vec::new() };
        tally.new.retain(|(_, problem)| problem.is_error());
        let told = self.left.entry(key.family.clone()).or_default();
        let mut untold = Vec::new();
        for errors in tally.new.chunk_by(|one, other| one.0 == other.0) {
            let present = Vec::from_iter(errors.iter().map(|(_, problem)| problem.into()));
            let earlier = told.entry(errors[0].0.clone()).or_default();
            let is_new = errors.iter().zip(unmatched(&present, earlier));
            untold.extend(is_new.filter(|(_, is_new)| *is_new).map(|(error, _)| error.clone()));
            *earlier = present;
        }
        // An error that was fixed and comes back is told of again.
        if tally.pending == 0 {
            told.retain(|file, _| tally.new.iter().any(|(own, _)| own == file));
        }
        untold
    }

    /// Notes that a check has shown `problems` of `file`. With `is_repeated`, they may include
    /// those shown before.
    pub fn note_shown(&mut self, file: PathBuf, mut problems: Vec<Fingerprint>, is_repeated: bool) {
        let shown = self.shown.entry(file).or_default();
        if is_repeated {
            let mut is_new = unmatched(&problems, shown).into_iter();
            problems.retain(|_| is_new.next().unwrap_or(true));
        }
        shown.extend(problems);
    }

    /// Notes that a linter's `problems` of `file` are shown, and says of each whether it is for the
    /// first time. With `is_all`, any others are gone.
    pub fn note_linted(
        &mut self,
        file: &Path,
        problems: Vec<Fingerprint>,
        is_all: bool,
    ) -> Vec<bool> {
        let mut shown = self.linted.remove(file).unwrap_or_default();
        let unseen = crate::problem::unmatched(&problems, &shown);
        shown.retain(|old| !is_all && !problems.contains(old));
        shown.extend(problems);
        if self.linted.len() < MAX_LISTED_FILES && !shown.is_empty() {
            self.linted.insert(file.to_owned(), shown);
        }
        unseen
    }

    /// The problems of `file` that were listed before this list. `present`, on a first page,
    /// ends the memory of those that are gone.
    pub fn listed(
        &mut self,
        file: PathBuf,
        is_first_page: bool,
        present: Option<&[Fingerprint]>,
    ) -> Option<Vec<Fingerprint>> {
        if self.listed.len() >= MAX_LISTED_FILES && !self.listed.contains_key(&file) {
            self.listed.clear();
        }
        let listed = self.listed.entry(file).or_default();
        if is_first_page {
            listed.previous.clone_from(&listed.shown);
            if let Some(present) = present {
                listed.shown = Some(matched(listed.shown.as_deref().unwrap_or_default(), present));
            }
        }
        listed.previous.clone()
    }

    /// Notes that a page listed `problems`, of those `present` in `file`, for the first time.
    pub fn note_listed(&mut self, file: &Path, problems: &[Fingerprint], present: &[Fingerprint]) {
        if let Some(shown) = self.listed.get_mut(file).and_then(|listed| listed.shown.as_mut()) {
            *shown = matched(&[shown, problems].concat(), present);
        }
    }
}
