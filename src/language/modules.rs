//! How files name one another.

use std::{fs, path::Path};

use serde_json::Value;

use super::words::words;

/// A line that imports its own folder, or one above, has one of these.
pub const RELATIVE_ENDINGS: [&str; 6] = [".\"", ".'", "./\"", "./'", "index", ". import"];
const SCRIPT_EXTENSIONS: [&str; 8] = ["cjs", "cts", "js", "jsx", "mjs", "mts", "ts", "tsx"];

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

fn stem(file: &Path) -> Option<&str> {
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

/// The names by which the configuration within `tree` lets others import a script: that of a package
/// whose entry it is, and the aliases in `imports` and `paths`.
pub fn configured_names(file: &Path, tree: &Path) -> Vec<String> {
    let is_script =
        file.extension().is_some_and(|own| SCRIPT_EXTENSIONS.iter().any(|known| own == *known));
    let Some(module) = module_name(file).filter(|_| is_script) else { return Vec::new() };
    // An entry is often named as it is built, in another folder and with another extension.
    let is_entry = |targets: &Value| has_path(targets, &|path| stem(path) == stem(file));
    let is_aliased =
        |targets: &Value| has_path(targets, &|path| module_name(path).as_ref() == Some(&module));
    let mut names = Vec::new();
    let mut is_in_package = false;
    for (depth, folder) in
        file.ancestors().skip(1).take_while(|folder| folder.starts_with(tree)).enumerate()
    {
        for name in ["package.json", "tsconfig.json", "tsconfig.base.json", "jsconfig.json"] {
            let Some(config) = read_json(&folder.join(name)) else { continue };
            if name == "package.json" && !std::mem::replace(&mut is_in_package, true) {
                let fields = ["exports", "main", "module", "types", "typings"];
                let is_offered = match is_folder_entry(file) {
                    true if depth <= 1 => true,
                    true => is_aliased(&config["exports"]) || is_aliased(&config["main"]),
                    false => fields.iter().any(|field| is_entry(&config[field])),
                };
                names.extend(config["name"].as_str().filter(|_| is_offered).map(str::to_owned));
            }
            let tables = [&config["imports"], &config["compilerOptions"]["paths"]];
            let aliases = tables.into_iter().filter_map(Value::as_object).flatten();
            names.extend(
                aliases.filter(|(_, targets)| is_aliased(targets)).map(|(alias, _)| alias.clone()),
            );
        }
    }
    names
}

fn read_json(file: &Path) -> Option<Value> {
    let bytes = fs::read(file).ok()?;
    jsonc_parser::parse_to_serde_value(&bifrost_actors::text::decode(&bytes), &Default::default())
        .ok()
}

/// Whether a string anywhere in `targets` is a path that `fits`.
fn has_path(targets: &Value, fits: &dyn Fn(&Path) -> bool) -> bool {
    match targets {
        Value::String(path) => fits(Path::new(path)),
        Value::Array(list) => list.iter().any(|target| has_path(target, fits)),
        Value::Object(table) => table.values().any(|target| has_path(target, fits)),
        _ => false,
    }
}
