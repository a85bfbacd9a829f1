//! Finding and loading the files that a call names. An error is a reason, without the path.

use std::{
    fs,
    io::{self, ErrorKind, Read},
    path::{Path, PathBuf},
};

use bifrost_actors::journal::{Bytes, check_folder_of, check_replaceable, open_regular};

use super::{Change, MAX_FILE_BYTES, MAX_PATH_BYTES, preview::brief_path, source::too_large};
use crate::{Call, Error, paths};

/// The absolute form of a file to be made. That form drops a final `/` or `/.`, which says that a
/// folder was meant.
pub fn to_be_made(base: &Path, given: &str) -> Result<PathBuf, String> {
    match given.rsplit(std::path::is_separator).next() {
        Some("" | "." | "..") => Err("the destination needs a file name".into()),
        _ => Ok(paths::absolute(base, given)),
    }
}

/// An absolute path with its links resolved, as far as it exists.
pub fn resolved(path: &Path) -> PathBuf {
    // Each missing part costs a look-up of the whole, and no system takes such a path anyway.
    match path.as_os_str().len() > MAX_PATH_BYTES {
        true => path.to_owned(),
        false => paths::canonical_once_created(path),
    }
}

/// An absolute path with its links resolved. Its last parts need not exist yet, but nothing may
/// stand in the way of creating them.
pub fn locate(path: &Path) -> Result<PathBuf, String> {
    // Windows says only that such a path is not found, and so for each folder above it.
    if path.as_os_str().len() > MAX_PATH_BYTES {
        return Err(format!("its path is too long, at over {MAX_PATH_BYTES} bytes"));
    }
    let located = resolved(path);
    for above in located.ancestors() {
        match fs::metadata(above) {
            Ok(_) => break,
            Err(error) if error.kind() != ErrorKind::NotFound || above.file_name().is_none() => {
                return Err(reason(&error));
            }
            Err(_) if above.is_symlink() => {
                return Err("it is behind a symbolic link to nothing".into());
            }
            Err(_) => {}
        }
    }
    Ok(located)
}

/// The content of a regular file, or `None` if nothing is there.
pub fn load(path: &Path) -> Result<Option<Bytes>, String> {
    let (file, metadata) = match open_regular(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        opened => opened.map_err(|error| reason(&error))?,
    };
    let limit = MAX_FILE_BYTES as u64;
    if metadata.len() > limit {
        return Err(too_large("it"));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    file.take(limit + 1).read_to_end(&mut bytes).map_err(|error| reason(&error))?;
    if bytes.len() > MAX_FILE_BYTES { Err(too_large("it")) } else { Ok(Some(bytes.into())) }
}

/// Foresees what the journal would refuse, so that a dry run refuses it too, and so that a batch
/// need not be tried again for each such file.
pub fn check_writable(change: &Change) -> Result<(), String> {
    let file = &change.file;
    let check = || {
        if file.path.to_str().and(change.final_path().to_str()).is_none() {
            return Err(io::Error::other(
                "its path is not valid UTF-8, so the journal cannot record it",
            ));
        }
        if file.old.is_some() {
            check_replaceable(file, &fs::metadata(&file.path)?)?;
        }
        check_folder_of(&file.path)?;
        file.destination.as_deref().map_or(Ok(()), check_folder_of)
    };
    if change.is_idle() { Ok(()) } else { check().map_err(|error| reason(&error)) }
}

/// Where the located file `from` lands when it is moved to the absolute path `to`.
pub fn destination(from: &Path, to: &Path) -> Result<PathBuf, String> {
    let (Some(folder), Some(name)) = (to.parent(), to.file_name()) else {
        return Err("the destination needs a file name".into());
    };
    let folder = locate(folder)?;
    let to = folder.join(name);
    // A volume that ignores case finds the file itself under the new spelling, but does not list
    // it.
    let is_respelling = || {
        let folded = |path: &Path| path.to_string_lossy().to_lowercase();
        let is_unlisted =
            |listing: fs::ReadDir| listing.flatten().all(|entry| entry.file_name() != name);
        folded(from) == folded(&to) && fs::read_dir(&folder).is_ok_and(is_unlisted)
    };
    match fs::symlink_metadata(&to) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(to),
        Err(error) => Err(reason(&error)),
        Ok(found) if found.is_dir() => {
            Err("the destination is a folder. Add the file's name".into())
        }
        Ok(_) if is_respelling() => Ok(to),
        Ok(_) => Err("the destination already exists".into()),
    }
}

/// An I/O error in words, without its number.
pub fn reason(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::NotFound => "there is no such file".into(),
        _ => without_number(&error.to_string()),
    }
}

/// The text of an I/O error, without its number.
pub fn without_number(text: &str) -> String {
    text.split_once(" (os error").map_or(text.into(), |(words, _)| words.to_lowercase())
}

/// The refusal of a call because of one file.
pub fn refusal(call: &Call, path: &Path, reason: &str) -> Error {
    Error::Refused(format!(
        "No files were changed.\nFAILED {}: {reason}",
        brief_path(&call.shown(path))
    ))
}
