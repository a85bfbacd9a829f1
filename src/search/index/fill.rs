//! Making filters in the background.

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
    sync::{Weak, mpsc},
};

use super::{Content, Index, filters::Passed, grams::Collector, tree::Tree};
use crate::search::{
    listing::Folder,
    parallel::{self, CORES},
    reader::{self, HEAD_BYTES},
};

/// A larger file gets no filter, and is always read.
const MAX_FILE_BYTES: u64 = 64 << 20;
/// A tree with fewer files can afford filters that pass fewer by mistake.
const SMALL_TREE: usize = 15_000;

enum Summary {
    Hashes(Vec<u32>),
    Binary,
    Nothing,
}

/// Gives every file that lacks one a filter. Ends early if the index is dropped.
pub fn run(index: &Weak<Index>) -> Option<()> {
    let with_tree = |work: &mut dyn FnMut(&mut Tree)| {
        index.upgrade()?.tree.lock().ok().map(|mut tree| work(&mut tree))
    };
    let root = index.upgrade()?.tree.lock().ok()?.root.clone();
    loop {
        let mut claim = Claim::default();
        with_tree(&mut |tree| claim = Claim::of(tree))?;
        if claim.paths.is_empty() {
            return Some(());
        }
        let bits_per_hash = if claim.files < SMALL_TREE { 5.0 } else { 2.0 };
        let (sender, receiver) = mpsc::sync_channel(4);
        let (paths, root) = (&claim.paths, &root);
        // Only this thread takes the lock. One with a low priority might hold it while calls wait.
        std::thread::scope(|scope| {
            std::thread::Builder::new()
                .spawn_scoped(scope, move || summarise_all(root, paths, &sender))
                .ok()?;
            receiver.into_iter().flatten().try_for_each(|(path, summary)| {
                with_tree(&mut |tree| install(tree, path, &summary, bits_per_hash))
            })
        })?;
    }
}

/// The files that a round is to read.
#[derive(Default)]
struct Claim {
    paths: Vec<PathBuf>,
    files: usize,
}

impl Claim {
    /// Also frees the filters of files that have changed or gone.
    fn of(tree: &mut Tree) -> Self {
        let (mut claim, mut used) = (Self::default(), tree.filters.no_slots());
        claim.visit(&mut tree.top, &mut PathBuf::new(), &mut used);
        tree.filters.keep(used);
        (tree.has_unknown, tree.filling) = (false, !claim.paths.is_empty());
        claim
    }

    fn visit(&mut self, folder: &mut Folder, path: &mut PathBuf, used: &mut Passed) {
        self.files += folder.files.len();
        for file in &mut folder.files {
            match file.content {
                Content::Filtered(slot) => used.add(slot),
                Content::Unknown => {
                    file.content = Content::Claimed;
                    self.paths.push(path.join(&*file.name).into_boxed_path().into());
                }
                _ => {}
            }
        }
        for below in &mut folder.folders {
            path.push(&*below.name);
            self.visit(below, path, used);
            path.pop();
        }
    }
}

/// A file that changed while it was being read is no longer claimed, and stays unknown.
fn install(tree: &mut Tree, path: &Path, summary: &Summary, bits_per_hash: f32) {
    let file = path
        .parent()
        .zip(path.file_name())
        .and_then(|(folder, name)| tree.top.find(folder)?.file_mut(name));
    if let Some(file) = file.filter(|file| file.content == Content::Claimed) {
        file.content = match summary {
            Summary::Hashes(hashes) => tree
                .filters
                .insert(hashes, bits_per_hash)
                .map_or(Content::Unfiltered, Content::Filtered),
            Summary::Binary => Content::Binary,
            Summary::Nothing => Content::Unfiltered,
        };
    }
}

fn summarise_all<'a>(
    root: &Path,
    paths: &'a [PathBuf],
    sender: &mpsc::SyncSender<Vec<(&'a Path, Summary)>>,
) {
    // On Linux this applies to one thread and those it starts. Elsewhere it would slow the process.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(19);
    let threads = if cfg!(target_os = "linux") { *CORES } else { CORES.div_ceil(2) };
    parallel::share(paths.len(), threads, |batches| {
        let (mut collector, mut buffer) = (Collector::new(), vec![0; HEAD_BYTES]);
        while let Some(batch) = batches.take() {
            let summaries = paths[batch]
                .iter()
                .map(|path| (&**path, summarise(&root.join(path), &mut collector, &mut buffer)));
            if sender.send(summaries.collect()).is_err() {
                return;
            }
        }
    });
}

fn summarise(path: &Path, collector: &mut Collector, buffer: &mut [u8]) -> Summary {
    let mut read = || -> io::Result<Option<Summary>> {
        let mut file = File::open(path)?;
        let mut piece = reader::fill(&mut file, buffer)?;
        if reader::is_binary(piece) {
            return Ok(Some(Summary::Binary));
        }
        if reader::is_utf16(piece)
            || piece.len() == HEAD_BYTES && file.metadata()?.len() > MAX_FILE_BYTES
        {
            return Ok(Some(Summary::Nothing));
        }
        collector.add(piece);
        while piece.len() == HEAD_BYTES {
            piece = reader::fill(&mut file, buffer)?;
            collector.add(piece);
        }
        Ok(None)
    };
    let other = read().unwrap_or(Some(Summary::Nothing));
    let hashes = collector.finish();
    other.unwrap_or(Summary::Hashes(hashes))
}
