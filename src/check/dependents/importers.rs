//! Finds the files that import a module, however they spell it.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use bifrost_actors::text::Text;

use super::{MAX_READ_FILES, MAX_STEPS, Search, configured, statements};
use crate::{
    language::{
        Fault,
        modules::{RELATIVE_ENDINGS, imports_relatively, is_folder_entry, module_name},
        words::{first_on_each_line, is_comment, words},
    },
    search,
};

/// How many of one file's imports of a module are kept.
const MAX_IMPORTS: usize = 16;
const IMPORTING_WORDS: [&str; 8] =
    ["export", "from", "import", "include", "mod", "require", "use", "using"];

/// Each importer with its import statements, which are none if there was no room to read it.
pub type Importers = BTreeMap<PathBuf, Vec<String>>;

/// The files that import one of `files` by its path.
pub async fn by_path(search: &Search<'_>, files: &[PathBuf]) -> Result<Importers, Fault> {
    let modules: BTreeSet<_> = files.iter().filter_map(|file| module_name(file)).collect();
    let mut importers = by_name(search, &Vec::from_iter(modules)).await?;
    for entry in files.iter().filter(|file| is_folder_entry(file)).collect::<BTreeSet<_>>() {
        add(&mut importers, from_within(search, entry).await?);
    }
    Ok(importers)
}

/// Also those that import one by the name of its package, or by a configured alias.
pub async fn by_any_name(search: &Search<'_>, files: &[PathBuf]) -> Result<Importers, Fault> {
    let names = configured::names(search, files).await?;
    let mut importers = by_path(search, files).await?;
    add(&mut importers, by_name(search, &Vec::from_iter(names)).await?);
    Ok(importers)
}

/// Also those that import a file which passes on what one of `files` offers.
pub async fn through_barrels(
    search: &Search<'_>,
    files: &[PathBuf],
) -> Result<BTreeSet<PathBuf>, Fault> {
    let passes_on = |statement: &String| {
        statement.starts_with("export") || statements::is_star_export(statement)
    };
    let (mut found, mut barrels) = (BTreeSet::new(), files.to_vec());
    for _ in 0..MAX_STEPS {
        for (file, imports) in by_any_name(search, &std::mem::take(&mut barrels)).await? {
            if found.insert(file.clone())
                && (is_folder_entry(&file) || imports.iter().any(passes_on))
            {
                barrels.push(file);
            }
        }
    }
    Ok(found)
}

fn add(importers: &mut Importers, more: Importers) {
    more.into_iter().for_each(|(file, imports)| importers.entry(file).or_default().extend(imports));
}

async fn by_name(search: &Search<'_>, modules: &[String]) -> Result<Importers, Fault> {
    // In a list of imports, a line holds just one.
    let is_import = |_: &Path, line: &str| {
        words(line).any(|word| IMPORTING_WORDS.contains(&word))
            || !line.contains(['(', '=', ':']) && line.split_whitespace().count() <= 3
            || modules.iter().any(|module| line.contains(&format!("{module}::")))
    };
    Ok(read(search, search.files_with(modules).await?, modules, is_import))
}

/// The files in the folder of `entry` and below that import it as `.` or `..`.
async fn from_within(search: &Search<'_>, entry: &Path) -> Result<Importers, Fault> {
    let Search { call, site, .. } = search;
    let is_searchable = |folder: &&Path| folder.is_dir() && !crate::paths::is_too_broad(folder);
    let Some(folder) = entry.parent().filter(is_searchable) else { return Ok(Importers::new()) };
    let endings = RELATIVE_ENDINGS.map(str::to_owned);
    let extensions = site.family.searched_extensions();
    let files = search::files_mentioning(call, folder, &endings, &extensions).await?.files;
    Ok(read(search, files, &endings, |file, line| imports_relatively(file, line, folder)))
}

/// Keeps those of `files` in which one of `phrases` stands in an import.
fn read(
    search: &Search<'_>,
    files: Vec<PathBuf>,
    phrases: &[String],
    is_import: impl Fn(&Path, &str) -> bool,
) -> Importers {
    let imports_in = |file: &Path, text: &Text| -> Vec<String> {
        let places = phrases.iter().flat_map(|phrase| first_on_each_line(text.as_str(), phrase));
        let numbers: BTreeSet<_> = places.map(|at| text.point(at).line).collect();
        let imports = numbers.into_iter().filter(|number| {
            text.line(*number).is_some_and(|line| !is_comment(line) && is_import(file, line))
        });
        imports.take(MAX_IMPORTS).map(|number| statements::up_to(text, number).to_owned()).collect()
    };
    let importers = files.into_iter().enumerate().filter_map(|(count, file)| {
        // A module's name is often a common word. Past the limit, a mention counts unread.
        match (count < MAX_READ_FILES).then(|| search.view.source(&file).ok()).flatten() {
            Some(source) => {
                let imports = imports_in(&file, &source.text);
                (!imports.is_empty()).then_some((file, imports))
            }
            None => Some((file, Vec::new())),
        }
    });
    importers.collect()
}
