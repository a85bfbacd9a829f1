//! Reads a project's configuration files.

use std::{
    fs,
    path::{Path, PathBuf},
};

use bifrost_actors::text;
use serde_json::Value;

use crate::paths;

/// How many files a chain of configurations is followed through.
const MAX_FILES: usize = 1000;

/// The text of one of a project's small configuration files.
pub fn read_small(file: &Path) -> Option<String> {
    fs::metadata(file).ok().filter(|metadata| metadata.is_file() && metadata.len() <= 4 << 20)?;
    Some(text::decode(&fs::read(file).ok()?).into_owned())
}

pub fn read_toml(file: &Path) -> Option<toml_edit::DocumentMut> {
    read_small(file)?.parse().ok()
}

/// The settings in a JSON or TOML configuration. Those of a `pyproject.toml`, or of any TOML file
/// that has a `tool` table, are in its part for the first of `tools`.
pub fn settings_in(file: &Path, tools: &[&str]) -> Option<Value> {
    if file.extension().is_none_or(|extension| extension != "toml") {
        return jsonc_parser::parse_to_serde_value(&read_small(file)?, &Default::default()).ok();
    }
    let mut all = to_json(read_toml(file)?.as_item());
    if !file.ends_with("pyproject.toml") && all.get("tool").is_none() {
        return Some(all);
    }
    tools.iter().find_map(|tool| Some(all.get_mut("tool")?.get_mut(tool)?.take()))
}

/// Where `text` stops being JSON with comments and trailing commas.
pub fn error_in_json(text: &str) -> Option<usize> {
    let options = jsonc_parser::ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..Default::default()
    };
    Some(jsonc_parser::parse_to_value(text, &options).err()?.range().start)
}

/// Numbers and dates become null.
fn to_json(item: &toml_edit::Item) -> Value {
    if let Some(table) = item.as_table_like() {
        table.iter().map(|(key, item)| (key, to_json(item))).collect()
    } else if let Some(list) = item.as_array() {
        list.iter().map(|value| to_json(&value.clone().into())).collect()
    } else if let Some(tables) = item.as_array_of_tables() {
        tables.iter().map(|table| to_json(&toml_edit::Item::Table(table.clone()))).collect()
    } else {
        item.as_bool().map_or_else(|| item.as_str().into(), Value::Bool)
    }
}

/// A string, or those in a list.
pub fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
        .iter()
        .flat_map(Value::as_str)
}

/// The path that `name` means when `file` holds it.
pub fn beside(file: &Path, name: &str) -> PathBuf {
    paths::absolute(file.parent().unwrap_or(file), name)
}

/// `files`, and all that `next` leads to from them.
pub fn follow(mut files: Vec<PathBuf>, next: impl Fn(&Path) -> Vec<PathBuf>) -> Vec<PathBuf> {
    let mut done = 0;
    while let Some(file) = files.get(done).filter(|_| done < MAX_FILES) {
        for found in next(file).iter().map(|file| paths::canonical_once_created(file)) {
            if !files.contains(&found) {
                files.push(found);
            }
        }
        done += 1;
    }
    files
}
