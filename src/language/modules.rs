//! How files name one another.

use std::path::Path;

/// The word by which other files import `file`.
pub fn module_name(file: &Path) -> Option<String> {
    if is_compiled_alone(file) {
        return Some(file.file_name()?.to_str()?.to_owned());
    }
    let stem = file.file_name()?.to_str()?.split('.').find(|part| !part.is_empty())?;
    let is_named_by_folder =
        ["__init__", "index", "mod"].contains(&stem) || is_part_of_folder(file);
    Some(if is_named_by_folder { file.parent()?.file_name()?.to_str()? } else { stem }.to_owned())
}

/// Whether the files in the folder of `file` make up one module.
pub fn is_part_of_folder(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "go")
}

/// Whether `file` is a C or C++ source, which others see only if they include it by its whole name.
pub fn is_compiled_alone(file: &Path) -> bool {
    file.extension().is_some_and(|own| ["c", "cc", "cpp", "cxx"].iter().any(|known| own == *known))
}
