//! Finds the files that use a declaration, under any name that it is passed on by.

use std::{collections::BTreeSet, mem::take, path::PathBuf, sync::Arc};

use super::{MAX_NAMES, MAX_READ_FILES, MAX_STEPS, Search, importers, statements};
use crate::language::Fault;

#[derive(Default)]
pub struct Users {
    pub files: BTreeSet<PathBuf>,
    /// The names that were found on the way.
    pub aliases: BTreeSet<String>,
}

/// The users of `names`, and of the default exports of the files in `defaults`.
pub async fn of(
    search: &Search<'_>,
    names: &BTreeSet<String>,
    defaults: &[PathBuf],
) -> Result<Users, Fault> {
    let mut users = Users::default();
    let mut followed: BTreeSet<_> = defaults.iter().cloned().collect();
    let mut next_names: Vec<_> = names.iter().take(MAX_NAMES).cloned().collect();
    let mut next_defaults = defaults.to_vec();
    for _ in 0..MAX_STEPS {
        // Each file with the names by which it may know a declaration.
        let mut found = Vec::new();
        for (file, imports) in importers::by_any_name(search, &take(&mut next_defaults)).await? {
            let bindings = imports.iter().filter_map(|import| statements::default_binding(import));
            let bindings: Vec<_> = bindings.map(str::to_owned).collect();
            if imports.is_empty() || !bindings.is_empty() {
                found.push((file, bindings.into()));
            }
        }
        let sought: Arc<[String]> = take(&mut next_names).into();
        let mentioning = search.files_with(&sought).await?;
        found.extend(mentioning.into_iter().map(|file| (file, sought.clone())));

        for (file, known_as) in found.iter().take(MAX_READ_FILES) {
            let Ok(source) = search.view.source(file) else { continue };
            for alias in
                known_as.iter().flat_map(|name| statements::exported_as(&source.text, name))
            {
                if alias == "default" {
                    next_defaults.extend(followed.insert(file.clone()).then(|| file.clone()));
                } else if !names.contains(alias)
                    && users.aliases.len() < MAX_NAMES
                    && users.aliases.insert(alias.to_owned())
                {
                    next_names.push(alias.to_owned());
                }
            }
        }
        users.files.extend(found.into_iter().map(|(file, _)| file));
    }
    Ok(users)
}
