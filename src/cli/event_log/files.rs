//! The log on disk: two files that all processes share, so its size does not grow with their
//! number.

use std::{
    fs::{self, File, OpenOptions},
    io::{self, BufRead, BufReader, Read, Seek, Write},
    path::{Path, PathBuf},
};

use bifrost_actors::private;

use super::Event;

const FOLDER: &str = "logs";
const CURRENT: &str = "events.jsonl";
const PREVIOUS: &str = "events.1.jsonl";
const LOCK: &str = "rotation.lock";
/// At this size the current file replaces the previous one.
const ROTATION_BYTES: u64 = 4 << 20;
/// At this size lines are dropped, which takes a rotation that is stuck or fails.
const MAX_BYTES: u64 = 5 << 20;
const BATCH_BYTES: usize = 64 << 10;

/// Takes whole lines, and appends each batch of them in one write, so processes never interleave.
pub struct Appender {
    folder: PathBuf,
    batch: Vec<u8>,
}

impl Appender {
    pub fn new(home: &Path) -> Self {
        Self { folder: home.join(FOLDER), batch: Vec::new() }
    }

    /// The file is opened for each batch, as another process may have rotated it.
    fn append(&self) -> io::Result<()> {
        if self.size() >= ROTATION_BYTES && self.rotate().is_err() && self.size() >= MAX_BYTES {
            return Ok(());
        }
        let file = self.open(CURRENT).or_else(|_| {
            private::create_folder(&self.folder)?;
            self.open(CURRENT)
        });
        file?.write_all(&self.batch)
    }

    fn rotate(&self) -> io::Result<()> {
        let lock = self.open(LOCK)?;
        lock.try_lock()?;
        if self.size() >= ROTATION_BYTES {
            fs::rename(self.folder.join(CURRENT), self.folder.join(PREVIOUS))?;
        }
        Ok(())
    }

    fn size(&self) -> u64 {
        fs::metadata(self.folder.join(CURRENT)).map_or(0, |file| file.len())
    }

    fn open(&self, name: &str) -> io::Result<File> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.create(true).read(true).append(true).open(self.folder.join(name))
    }
}

impl Write for Appender {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.batch.extend(line);
        if self.batch.len() >= BATCH_BYTES {
            self.flush()?;
        }
        Ok(line.len())
    }

    /// Never fails: a log that cannot be written must not disturb the work that it describes.
    fn flush(&mut self) -> io::Result<()> {
        if !self.batch.is_empty() {
            _ = self.append();
            self.batch.clear();
        }
        Ok(())
    }
}

/// Follows the log from its oldest line, across rotations.
pub struct Reader {
    current: PathBuf,
    file: Option<File>,
    /// Where the first line that has not been read starts.
    offset: u64,
    is_at_previous: bool,
}

impl Reader {
    pub fn new(home: &Path) -> Self {
        let folder = home.join(FOLDER);
        let file = File::open(folder.join(PREVIOUS)).ok();
        Self { current: folder.join(CURRENT), file, offset: 0, is_at_previous: true }
    }

    /// The events written since the last call. Lines that are not events are passed over.
    pub fn read(&mut self) -> io::Result<Vec<Event>> {
        let mut events = Vec::new();
        self.drain(&mut events)?;
        let size = fs::metadata(&self.current).map_or(0, |file| file.len());
        if std::mem::take(&mut self.is_at_previous) || self.offset == 0 || size < self.offset {
            // What was added just before a rotation is still in the open file.
            self.drain(&mut events)?;
            self.offset = 0;
            self.file = match File::open(&self.current) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => None,
                opened => Some(opened?),
            };
            self.drain(&mut events)?;
        }
        Ok(events)
    }

    fn drain(&mut self, events: &mut Vec<Event>) -> io::Result<()> {
        let Some(file) = &mut self.file else { return Ok(()) };
        file.seek(io::SeekFrom::Start(self.offset))?;
        let (mut lines, mut line) = (BufReader::new(file.take(2 * MAX_BYTES)), Vec::new());
        while lines.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            self.offset += line.len() as u64;
            events.extend(serde_json::from_slice::<Event>(&line));
            line.clear();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(process: u32, number: u64) -> Vec<u8> {
        let event = serde_json::json!({
            "time": "", "unix_ms": number, "process": process, "event": "request",
            "family": "f", "root": "r".repeat(2000), "detail": "hover",
        });
        format!("{event}\n").into_bytes()
    }

    fn stored_bytes(home: &Path) -> u64 {
        let files = fs::read_dir(home.join(FOLDER)).unwrap();
        files.map(|file| file.unwrap().metadata().unwrap().len()).sum()
    }

    #[test]
    fn many_writers_keep_the_log_bounded_and_its_lines_whole() {
        let home = tempfile::tempdir().unwrap();
        std::thread::scope(|scope| {
            for process in 0..8 {
                let mut appender = Appender::new(home.path());
                scope.spawn(move || {
                    (0..2000).for_each(|number| appender.write_all(&line(process, number)).unwrap())
                });
            }
        });
        assert!((ROTATION_BYTES..11 << 20).contains(&stored_bytes(home.path())));
        let text = fs::read_to_string(home.path().join(FOLDER).join(PREVIOUS)).unwrap();
        assert!(text.lines().all(|line| serde_json::from_str::<Event>(line).is_ok()));
    }

    #[test]
    fn a_reader_sees_each_event_once_across_rotations() {
        let home = tempfile::tempdir().unwrap();
        let (mut appender, mut reader) = (Appender::new(home.path()), Reader::new(home.path()));
        let mut seen = reader.read().unwrap();
        for number in 0..5000 {
            appender.write_all(&line(1, number)).unwrap();
            if number % 100 == 99 {
                appender.flush().unwrap();
                seen.extend(reader.read().unwrap());
            }
        }
        assert!(seen.iter().map(|event| event.unix_ms).eq(0..5000));
    }

    #[test]
    fn a_stuck_rotation_drops_lines() {
        let home = tempfile::tempdir().unwrap();
        let mut appender = Appender::new(home.path());
        private::create_folder(&appender.folder).unwrap();
        let lock = appender.open(LOCK).unwrap();
        lock.lock().unwrap();
        (0..4000).for_each(|number| appender.write_all(&line(1, number)).unwrap());
        assert!((MAX_BYTES..6 << 20).contains(&stored_bytes(home.path())));
    }
}
