//! A batch that is under way or unsettled: a folder that names its files, locked by whoever is
//! working on it. Commits that share no file never wait for one another.
//!
//! | File | Holds |
//! |---|---|
//! | `lock` | Nothing. If it is free, the commit's process has died or given up. |
//! | `manifest` | A checksum and the batch's description: the claim, and a second copy for recovery |
//! | `draft` | The record while it is written. No file of the batch has changed yet. |
//! | `pending` | The same, once it is whole and durable, until the batch lands |
//! | `holder` | The id of the process that took over to roll back |
//! | `left` | The files that a rollback did not restore. The others are never touched again. |
//! | `told` | Nothing. A call has failed because of those files. |

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use super::{
    Cause, Error, Left, Record, at, digest,
    disk::{self, Lock, is_absent},
    record::Condition,
    shelf::{now_in_micros, random_id},
    store::Store,
    transition::transitions,
};

/// A folder with no manifest is being set up or removed, unless it has been so for this long.
const ABANDONED_AFTER: Duration = Duration::from_secs(60 * 60);

/// A batch that is under way, interrupted or unsettled.
#[derive(Debug)]
pub struct Claim {
    /// The batch's id.
    pub id: String,
    pub record: Record,
    /// Whether `record` has all of the batch's files.
    pub is_whole: bool,
    /// What the last rollback left, if there has been one.
    pub left: Option<Vec<Left>>,
    pub(super) folder: PathBuf,
    is_unmigrated: bool,
}

/// Who has the lock of a claim.
#[derive(Clone, Debug)]
pub struct Holder {
    /// Bifrost 0.1.0 did not record it.
    pub pid: Option<u32>,
    pub since: SystemTime,
    pub(super) lock: PathBuf,
}

/// Every claim in the private folder `home`. It blocks briefly, and waits for no lock.
pub fn claims(home: &Path) -> Result<Vec<Claim>, Error> {
    Claim::all(&Store::new(home), None)
}

/// Whether [`claims`] is sure to find none. It reads no record.
pub fn has_no_claim(home: &Path) -> bool {
    let store = Store::new(home);
    let is_empty = |mut listing: fs::ReadDir| listing.next().is_none();
    !store.folder.join("pending").exists()
        && fs::read_dir(store.claims()).map_or_else(|error| is_absent(&error), is_empty)
}

impl Claim {
    fn new(record: Record, folder: PathBuf) -> Self {
        let id = record.id.clone();
        Self { id, record, is_whole: true, left: None, folder, is_unmigrated: false }
    }

    pub(super) fn all(store: &Store, except: Option<&Self>) -> Result<Vec<Self>, Error> {
        let mut claims = Vec::from_iter(migrate(store).map_err(at(&store.folder))?);
        let listing = match fs::read_dir(store.claims()) {
            Err(error) if is_absent(&error) => return Ok(claims),
            listing => listing.map_err(at(&store.claims()))?,
        };
        let folders = listing.flatten().map(|entry| entry.path());
        let others = folders.filter(|folder| except.is_none_or(|own| own.folder != *folder));
        claims.extend(others.filter_map(Self::read));
        Ok(claims)
    }

    /// Makes the claim known to every process, with its lock taken.
    pub(super) fn publish(store: &Store, record: Record) -> io::Result<(Self, Lock)> {
        let folder = new_folder(store, std::process::id(), &record.id)?;
        let claim = Self::new(record, folder);
        let publish = || {
            let lock = Lock::try_take(disk::open_private(&claim.folder.join("lock"))?)?;
            let lock = lock.ok_or(io::ErrorKind::WouldBlock)?;
            let json = serde_json::to_vec(&claim.record)?;
            let manifest = [&digest(&json).to_le_bytes()[..], &json].concat();
            disk::open_private(&claim.folder.join("manifest"))?.write_all(&manifest)?;
            Ok(lock)
        };
        publish().inspect_err(|_| claim.remove()).map(|lock| (claim, lock))
    }

    fn read(folder: PathBuf) -> Option<Self> {
        let manifest = fs::read(folder.join("manifest")).ok().and_then(|manifest| {
            let (checksum, json) = manifest.split_first_chunk()?;
            (digest(json).to_le_bytes() == *checksum).then(|| serde_json::from_slice(json).ok())?
        });
        let salvage = |name| match Record::salvage(&folder.join(name)) {
            Err(error) if is_absent(&error) => None,
            Err(_) => Some((Record::default(), Condition::Damaged)),
            Ok(salvaged) => Some(salvaged),
        };
        let described = manifest.map(|record| (record, Condition::Whole));
        let Some((record, condition)) =
            described.or_else(|| salvage("pending")).or_else(|| salvage("draft"))
        else {
            if age(&folder) > Some(ABANDONED_AFTER) {
                _ = fs::remove_dir_all(&folder);
            }
            return None;
        };
        let id = folder.file_name()?.to_string_lossy().rsplit('-').next()?.to_owned();
        let is_whole = condition == Condition::Whole;
        let mut claim = Self { id, is_whole, ..Self::new(record, folder) };
        claim.left = claim.read_left();
        Some(claim)
    }

    pub(super) fn read_left(&self) -> Option<Vec<Left>> {
        serde_json::from_slice(&fs::read(self.folder.join("left")).ok()?).ok()
    }

    pub(super) fn write_left(&self, left: &[Left]) -> io::Result<()> {
        disk::write_private(&self.folder.join("left"), &serde_json::to_vec(left)?)
    }

    /// The paths that the batch or its rollback may still write.
    pub fn paths(&self) -> Vec<&Path> {
        match &self.left {
            Some(left) => {
                let retried = left.iter().filter(|left| matches!(left.cause, Cause::Failed(_)));
                retried.map(|left| left.path.as_path()).collect()
            }
            None => self.record.paths().collect(),
        }
    }

    /// Notes that a caller is told of the claim, and says whether that is the first.
    pub fn mark_told(&self) -> bool {
        let told = self.folder.join("told");
        !told.exists() && disk::open_private(&told).is_ok()
    }

    pub(super) fn draft(&self) -> PathBuf {
        self.folder.join("draft")
    }

    pub(super) fn pending(&self) -> PathBuf {
        self.folder.join("pending")
    }

    /// Durably declares the draft whole. From now on the batch's files may change.
    pub(super) fn promote_draft(&self) -> io::Result<()> {
        fs::rename(self.draft(), self.pending())?;
        self.folder.ancestors().take(2).try_for_each(disk::sync_folder)
    }

    /// Takes the lock from a process that has died or given up, and gives the claim as that process
    /// left it. `None` if the claim has ended.
    pub(super) fn take_over(&self, store: &Store) -> Result<Option<(Self, Lock)>, Error> {
        let path = self.folder.join("lock");
        if self.is_unmigrated {
            // Listing migrates the record, once Bifrost 0.1.0 has let go of it.
            return match Self::all(store, None)?.into_iter().find(|claim| claim.id == self.id) {
                Some(claim) if claim.is_unmigrated => Err(Error::Busy(claim.holder(path))),
                Some(claim) => claim.take_over(store),
                None => Ok(None),
            };
        }
        // A power cut can lose the lock's file, but an ended claim must not get a new one.
        let is_there = self.folder.join("manifest").exists()
            || self.pending().exists()
            || self.draft().exists();
        let file = match File::options().write(true).create(is_there).open(&path) {
            Err(error) if is_absent(&error) => return Ok(None),
            opened => opened.map_err(at(&path))?,
        };
        let Some(lock) = Lock::try_take(file).map_err(at(&path))? else {
            return Err(Error::Busy(self.holder(path)));
        };
        if self.pending().exists() {
            let holder = disk::open_private(&self.folder.join("holder"));
            _ = holder.and_then(|mut file| write!(file, "{:10}", std::process::id()));
        }
        // Without the lock, `self` may have been read while its files were being written.
        Ok(Self::read(self.folder.clone()).map(|claim| (claim, lock)))
    }

    fn holder(&self, lock: PathBuf) -> Holder {
        let successor = self.folder.join("holder");
        let pid = fs::read_to_string(&successor)
            .ok()
            .or_else(|| Some(self.folder.file_name()?.to_str()?.split('-').nth(1)?.to_owned()));
        let files = [successor, self.folder.join("manifest"), self.pending()];
        let since = files.iter().find_map(|file| file.metadata().ok()?.modified().ok());
        Holder {
            pid: pid.and_then(|pid| pid.trim().parse().ok()).filter(|pid| *pid != 0),
            since: since.unwrap_or_else(SystemTime::now),
            lock,
        }
    }

    /// Ends the claim. The caller holds its lock.
    pub(super) fn remove(&self) {
        for name in ["pending", "draft", "manifest"] {
            _ = fs::remove_file(self.folder.join(name));
        }
        _ = fs::remove_dir_all(&self.folder);
    }
}

impl Holder {
    /// Blocks until the holder lets go or dies.
    pub(super) fn wait(&self) {
        if let Ok(file) = File::open(&self.lock)
            && file.lock_shared().is_ok()
        {
            drop(Lock(file));
        }
    }
}

fn new_folder(store: &Store, pid: u32, id: &str) -> io::Result<PathBuf> {
    let folder = store.claims().join(format!("{}-{pid}-{id}", now_in_micros()));
    crate::private::create_folder(&folder).map(|()| folder)
}

fn age(path: &Path) -> Option<Duration> {
    path.metadata().ok()?.modified().ok()?.elapsed().ok()
}

/// Bifrost 0.1.0 kept one `pending` record under one `lock`, both in the journal's own folder.
/// Makes a claim's folder for such a record, or gives a claim on it while 0.1.0 is still at work.
fn migrate(store: &Store) -> io::Result<Option<Claim>> {
    let pending = store.folder.join("pending");
    if !pending.exists() {
        return Ok(None);
    }
    let lock = Lock::try_take(disk::open_private(&store.folder.join("lock"))?)?;
    let (record, condition) = match Record::salvage(&pending) {
        Err(error) if is_absent(&error) => return Ok(None),
        salvaged => salvaged?,
    };
    if lock.is_none() {
        return Ok(Some(Claim { is_unmigrated: true, ..Claim::new(record, store.folder.clone()) }));
    }
    // 0.1.0 wrote the record in place, so a kill before any file had changed could cut it short.
    let has_changed = || transitions(&record).iter().any(|one| one.holds(one.new).unwrap_or(true));
    let name = if condition == Condition::CutShort && !has_changed() { "draft" } else { "pending" };
    let is_sound = record.id.len() == 6 && record.id.bytes().all(|byte| byte.is_ascii_lowercase());
    let folder = new_folder(store, 0, &if is_sound { record.id } else { random_id() })?;
    disk::open_private(&folder.join("lock"))?;
    fs::rename(&pending, folder.join(name))?;
    folder.ancestors().take(3).try_for_each(disk::sync_folder).map(|()| None)
}
