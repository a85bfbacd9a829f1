//! How files name one another.

use std::path::Path;

use super::words::words;

/// A line that imports its own folder, or one above, has one of these.
pub const RELATIVE_ENDINGS: [&str; 6] = [".\"", ".'", "./\"", "./'", "index", ". import"];

/// The word by which other files import `file`.
pub fn module_name(file: &Path) -> Option<String> {
    if is_compiled_alone(file) {
        return Some(file.file_name()?.to_str()?.to_owned());
    }
    let stem = stem(file)?;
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

/// The name of `file` without any of its extensions.
pub fn stem(file: &Path) -> Option<&str> {
    file.file_name()?.to_str()?.split('.').find(|part| !part.is_empty())
}

/// Whether an import of the folder of `file` leads to it.
pub fn is_folder_entry(file: &Path) -> bool {
    matches!(stem(file), Some("__init__" | "index"))
}

/// Whether `line` of `file` imports `folder` by dots alone, as in `from ".."` or `from . import x`.
pub fn imports_relatively(file: &Path, line: &str, folder: &Path) -> bool {
    let leads_there = |steps_up: usize| file.ancestors().nth(steps_up + 1) == Some(folder);
    if let Some(rest) = line.trim_start().strip_prefix("from .") {
        let after_dots = rest.trim_start_matches('.');
        return after_dots.starts_with(" import") && leads_there(rest.len() - after_dots.len());
    }
    let is_path_there = |path: &str| {
        let is_step =
            |part: &str| ["", ".", "..", "index"].contains(&part) || part.starts_with("index.");
        path.starts_with('.')
            && path.split('/').all(is_step)
            && leads_there(path.split('/').filter(|part| *part == "..").count())
    };
    words(line).any(|word| ["from", "import", "require"].contains(&word))
        && line.split(['"', '\'']).skip(1).step_by(2).any(is_path_there)
}
