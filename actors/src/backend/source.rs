//! A source file as read from disk.

use std::{
    fs::{self, Metadata},
    io,
    path::Path,
    sync::Arc,
    time::{Duration, SystemTime},
};

use crate::text::Text;

/// The largest file that is given to a language server.
pub const MAX_SOURCE_BYTES: u64 = 32 << 20;
/// The coarsest timestamps in use. A file younger than this can change without its stamp changing.
const TIMESTAMP_STEP: Duration = Duration::from_secs(2);

/// The decoded text of a file.
#[derive(Clone)]
pub struct Source {
    pub text: Arc<Text>,
    /// Whether the text is the file's bytes. If not, a server that reads the file itself may count
    /// columns differently.
    pub is_plain: bool,
    stamp: Option<Stamp>,
}

impl Source {
    /// Reads a regular file.
    pub fn read(path: &Path) -> io::Result<Self> {
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("not a regular file"));
        }
        if metadata.len() > MAX_SOURCE_BYTES {
            return Err(io::Error::other(format!(
                "over the limit of {} MB for language servers",
                MAX_SOURCE_BYTES >> 20
            )));
        }
        let stamp = Stamp::of(&metadata)
            .filter(|stamp| stamp.changed.elapsed().is_ok_and(|age| age > TIMESTAMP_STEP));
        let bytes = fs::read(path)?;
        let text = Arc::new(Text::from_bytes(&bytes));
        Ok(Self { is_plain: text.as_str().as_bytes() == bytes, text, stamp })
    }

    pub(super) fn in_memory(text: Arc<Text>) -> Self {
        Self { text, is_plain: true, stamp: None }
    }

    /// Takes what is known of the file from a later read of the same text, whose line index stays.
    pub(super) fn renew(&mut self, later: Self) {
        (self.is_plain, self.stamp) = (later.is_plain, later.stamp);
    }

    /// Whether the file is certain to hold this text still.
    pub(super) fn is_current(&self, path: &Path) -> bool {
        self.stamp.is_some()
            && fs::metadata(path).is_ok_and(|metadata| Stamp::of(&metadata) == self.stamp)
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    /// The time of the last change to the inode, which no program can set back.
    changed: SystemTime,
    inode: u64,
    size: u64,
}

impl Stamp {
    #[cfg(unix)]
    fn of(metadata: &Metadata) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        let since_epoch = Duration::new(
            metadata.ctime().try_into().ok()?,
            metadata.ctime_nsec().try_into().ok()?,
        );
        Some(Self {
            changed: SystemTime::UNIX_EPOCH + since_epoch,
            inode: metadata.ino(),
            size: metadata.len(),
        })
    }

    /// Windows shows no such time, so files are read again.
    #[cfg(not(unix))]
    fn of(_: &Metadata) -> Option<Self> {
        None
    }
}
