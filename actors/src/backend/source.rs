//! A source file as read from disk.

use std::{fs, io, path::Path, sync::Arc};

use crate::{text::Text, watcher::Stamp};

/// The largest file that is given to a language server.
pub const MAX_SOURCE_BYTES: u64 = 32 << 20;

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
        // Windows shows no time of change that a program cannot set back, so files are read again.
        let stamp = cfg!(unix).then(|| Stamp::at(path));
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
        self.stamp.is_some_and(|stamp| stamp.still_holds(Stamp::at(path)))
    }
}
