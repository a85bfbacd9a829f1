//! Folders that only their user can open.

use std::{fs::DirBuilder, io, path::Path};

/// Creates `folder` and its missing parents, closed to other users.
///
/// On Windows a folder inherits the access list of the user's profile.
pub fn create_folder(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    builder.recursive(true);
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.create(folder)
}
