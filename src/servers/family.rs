//! The language families: built in, configured, and from the catalog.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use bifrost_actors::backend::{language_of, name_matches};

use crate::{
    Error, Result,
    config::{Config, Entry},
    languages::{
        NOT_CODE,
        formatters::ImportCleaner,
        servers::{Builtin, builtins, is_installed, linters},
    },
    workspace::{checkouts, roots},
};

/// A set of languages that one server handles.
pub struct Family {
    pub name: String,
    /// Language ids by extension, which is written with its dot.
    pub languages: BTreeMap<String, String>,
    pub root_markers: Vec<String>,
    pub(super) entry: Entry,
    pub(super) builtin: Option<&'static Builtin>,
    /// Where `entry.command` comes from.
    pub(super) command_source: &'static str,
}

impl Family {
    fn new(name: &str, entry: Entry, command_source: &'static str) -> Self {
        let mut known = builtins().chain(linters().map(|linter| &linter.family));
        let builtin = known.find(|builtin| builtin.name == name);
        let own = builtin.iter().flat_map(|builtin| builtin.language.ids());
        let own = own.map(|(extension, id)| (extension.to_string(), id.to_string()));
        let given = entry.extension_to_language.clone().unwrap_or_default();
        let mut languages = BTreeMap::from_iter(own.chain(given));
        languages.retain(|_, id| !id.is_empty());
        let own_markers = || {
            builtin
                .iter()
                .flat_map(|builtin| builtin.root_markers)
                .map(ToString::to_string)
                .collect()
        };
        Self {
            name: name.to_owned(),
            languages,
            root_markers: entry.root_markers.clone().unwrap_or_else(own_markers),
            entry,
            builtin,
            command_source,
        }
    }

    pub fn builtin(&self) -> Option<&'static Builtin> {
        self.builtin
    }

    pub fn handles(&self, file: &Path) -> bool {
        language_of(&self.languages, file).is_some()
    }

    /// Whether `file` is a fragment, which a server reads from disk as part of those that include it.
    pub fn is_fragment(&self, file: &Path) -> bool {
        self.builtin.is_some_and(|builtin| builtin.language.pastes_imports())
            && self.embeds(file)
            && !self.handles(file)
    }

    /// Whether `file` is of another kind that holds code in its language.
    pub fn embeds(&self, file: &Path) -> bool {
        let mut extensions = self.builtin.iter().flat_map(|builtin| builtin.embedded_in);
        extensions.any(|extension| file.extension() == Some(extension.as_ref()))
    }

    /// Its own extensions and those of the files that embed its code, without their dots.
    pub fn searched_extensions(&self) -> Vec<String> {
        let own = self.languages.keys().filter_map(|extension| extension.strip_prefix('.'));
        own.chain(self.builtin.iter().flat_map(|builtin| builtin.embedded_in).copied())
            .map(str::to_owned)
            .collect()
    }

    /// Whether `file` has the name of one that defines a project.
    pub fn is_project_file(&self, file: &Path) -> bool {
        self.builtin.is_some_and(|builtin| has_name_in(builtin.project_files, file))
    }

    /// Whether `file` says how a project is built, and no server reads it.
    pub fn is_build_script(&self, file: &Path) -> bool {
        self.builtin.is_some_and(|builtin| has_name_in(builtin.build_scripts, file))
    }

    /// If `file` is data that code can import: a regular expression for such an import.
    pub fn importers_of(&self, file: &Path) -> Option<String> {
        (self.builtin?.importers_of)(file).filter(|_| !self.is_project_file(file))
    }

    /// If its sources can embed other files: a regular expression that finds those that do.
    pub fn asset_sign(&self) -> Option<&'static str> {
        self.builtin?.language.asset_sign()
    }

    /// The configuration beside and above `files`, and all that it extends. This blocks.
    pub fn configuration_over(&self, files: &[PathBuf]) -> BTreeSet<PathBuf> {
        let Some(builtin) = self.builtin else { return BTreeSet::new() };
        let parents: BTreeSet<_> = files.iter().filter_map(|file| file.parent()).collect();
        let folders: BTreeSet<_> = parents.into_iter().flat_map(roots::project_folders).collect();
        folders.into_iter().flat_map(builtin.configuration_in).collect()
    }

    /// For a linter: its root for the files in `folder`, if the project sets it up there. This
    /// blocks.
    pub fn linted_root(&self, folder: &Path) -> Option<PathBuf> {
        let folders = roots::project_folders(folder);
        let known = linters().find(|linter| linter.family.name == self.name);
        let is_set_up = |above: &&&Path| match known.filter(|_| self.root_markers.is_empty()) {
            Some(linter) => (linter.is_configured_in)(above),
            None if self.root_markers.is_empty() => Some(*above) == folders.last(),
            None => roots::marker_in(above, &self.root_markers).is_some(),
        };
        let nearest = *folders.iter().find(is_set_up)?;
        let spans = known.is_some_and(|linter| linter.spans_repository);
        Some(checkouts::project_repository(nearest).filter(|_| spans).unwrap_or(nearest).to_owned())
    }

    pub fn import_cleaner(&self) -> Option<ImportCleaner> {
        self.builtin?.import_cleaner
    }

    fn is_installed(&self) -> bool {
        self.entry.command.as_deref().is_some_and(is_installed)
    }

    /// Whether installing mends the program that is found on `PATH`.
    pub fn is_installed_in_place(&self) -> bool {
        self.builtin.is_some_and(|builtin| builtin.is_installed_in_place)
    }

    /// The command, or else the advice, that gets a server for the family.
    pub fn remedy(&self) -> String {
        match (&self.entry.install, self.builtin) {
            (None, Some(_)) => format!("bifrost install {}", self.name),
            _ => self.guidance(),
        }
    }

    /// How to get a server for the family.
    pub fn guidance(&self) -> String {
        match (&self.entry.install, self.builtin) {
            (Some(install), _) => install.clone(),
            (None, Some(_)) => format!("Run `{}`", self.remedy()),
            (None, None) => {
                format!("Install it, or correct `{}.command` in the configuration", self.name)
            }
        }
    }
}

/// The configuration, and the families that it gives.
pub struct Families {
    pub config: Config,
    /// In the order that they are listed. For a file, those that the user added come first.
    list: Vec<Arc<Family>>,
    linters: Vec<Arc<Family>>,
    disabled: Vec<Family>,
    with_catalog: bool,
    /// The catalog's entries that overlap no family, installed or not.
    latent: OnceLock<Vec<Arc<Family>>>,
}

impl Families {
    /// `overrides` are programs by family, from the command line.
    pub fn new(
        mut config: Config,
        overrides: &BTreeMap<String, String>,
        with_catalog: bool,
    ) -> Self {
        let configured = |name: &str| config.entry(name).cloned();
        // An entry with a built-in linter's name and its own extensions is a family, as in 0.1.0.
        let is_linter = |name: &str| {
            let is_family = |entry: Entry| {
                !entry.linter && entry.command.is_some() && entry.extension_to_language.is_some()
            };
            linters().any(|linter| linter.family.name == name)
                && !configured(name).is_some_and(is_family)
        };
        let is_builtin = |name: &str| builtins().any(|it| it.name == name) || is_linter(name);
        let catalog = if with_catalog || config.families.iter().any(|(name, _)| !is_builtin(name)) {
            catalog()
        } else {
            Vec::new()
        };

        let mut list = Vec::new();
        for builtin in builtins() {
            let entry = configured(builtin.name).unwrap_or_default();
            list.push(match overrides.get(builtin.name) {
                Some(command) => {
                    Family::new(builtin.name, entry.with_command(command), "the command line")
                }
                None => Family::new(builtin.name, entry, "the configuration"),
            });
        }
        for name in linters().map(|linter| linter.family.name).filter(|name| is_linter(name)) {
            let entry = configured(name).unwrap_or_default().for_linter();
            list.push(Family::new(name, entry, "the configuration"));
        }
        let mut warnings = Vec::new();
        for (name, entry) in config.families.iter().filter(|(name, _)| !is_builtin(name)) {
            let defaults =
                catalog.iter().find(|(key, _)| key == name).map(|(_, entry)| entry.clone());
            let family = Family::new(
                name,
                entry.clone().over(defaults.unwrap_or_default()),
                "the configuration",
            );
            if family.entry.command.is_some() && !family.languages.is_empty() {
                list.push(family);
            } else if !entry.disabled {
                warnings.push(format!(
                    "the family `{name}` is ignored: it needs `command` and `extensionToLanguage`"
                ));
            }
        }
        let linters = list.extract_if(.., |family| family.entry.linter);
        let linters = linters.filter(|linter| !linter.entry.disabled).map(Arc::new).collect();
        let disabled = list.extract_if(.., |family| family.entry.disabled).collect();
        for (name, entry) in
            catalog.into_iter().filter(|(name, _)| with_catalog && configured(name).is_none())
        {
            let family = Family::new(&name, entry, "the catalog");
            let is_claimed =
                |extension| list.iter().any(|earlier| earlier.languages.contains_key(extension));
            if !family.languages.keys().any(is_claimed) && family.is_installed() {
                list.push(family);
            }
        }
        config.warnings.extend(warnings);
        Self {
            config,
            list: list.into_iter().map(Arc::new).collect(),
            linters,
            disabled,
            with_catalog,
            latent: OnceLock::new(),
        }
    }

    pub fn all(&self) -> &[Arc<Family>] {
        &self.list
    }

    pub fn linters(&self) -> &[Arc<Family>] {
        &self.linters
    }

    /// The linters, and the catalog's families that serve a file only when it is named.
    pub fn occasional(&self) -> impl Iterator<Item = &Arc<Family>> {
        self.linters.iter().chain(self.latent())
    }

    /// The catalog's family for a `file` that has no other, if its server is installed by now.
    pub fn on_demand(&self, file: &Path) -> Option<Arc<Family>> {
        self.latent().iter().find(|family| family.handles(file) && family.is_installed()).cloned()
    }

    fn latent(&self) -> &[Arc<Family>] {
        self.latent.get_or_init(|| {
            let is_free = |family: &Family| {
                self.list.iter().map(Arc::as_ref).chain(&self.disabled).all(|other| {
                    let mut extensions = family.languages.keys();
                    other.name != family.name
                        && !extensions.any(|it| other.languages.contains_key(it))
                })
            };
            let all = catalog().into_iter().map(|(name, it)| Family::new(&name, it, "the catalog"));
            all.filter(is_free).map(Arc::new).collect()
        })
    }

    pub fn find(&self, file: &Path) -> Option<Arc<Family>> {
        self.list
            .iter()
            .filter(|family| family.handles(file))
            .min_by_key(|family| family.builtin.is_some())
            .cloned()
    }

    /// The family of `file`, or an error that says how to get one.
    pub fn of(&self, file: &Path) -> Result<Arc<Family>> {
        self.find(file).ok_or_else(|| {
            let kind = match file.extension() {
                Some(extension) => format!("`.{}` files", extension.display()),
                None => "files without an extension".into(),
            };
            let (file, advice) = (file.display(), self.advice_for(file));
            Error::Failed(format!("No language server is set up for {kind} ({file}). {advice}"))
        })
    }

    /// Whether `file`, which has no family, would get one from the catalog.
    pub fn awaits_catalog(&self, file: &Path) -> bool {
        let is_disabled = self.disabled.iter().any(|family| family.handles(file));
        let is_left_out = |family: Family| !(self.with_catalog && family.is_installed());
        !is_disabled && catalog_family(file).is_some_and(is_left_out)
    }

    /// The extensions among `files` that are code and have no family, each with its files.
    pub fn unserved(&self, files: Vec<PathBuf>) -> BTreeMap<String, Vec<PathBuf>> {
        let mut kinds = BTreeMap::<String, Vec<PathBuf>>::new();
        for file in files {
            let Some(extension) = file.extension() else { continue };
            kinds.entry(format!(".{}", extension.display())).or_default().push(file);
        }
        let known: Vec<_> =
            catalog().into_iter().map(|(name, entry)| Family::new(&name, entry, "")).collect();
        kinds.retain(|extension, files| {
            let is_code = !NOT_CODE.split_whitespace().any(|other| other == extension);
            is_code && known.iter().chain(&self.disabled).any(|family| family.handles(&files[0]))
        });
        kinds
    }

    fn advice_for(&self, file: &Path) -> String {
        if let Some(family) = self.disabled.iter().find(|family| family.handles(file)) {
            return format!("The configuration disables `{}`.", family.name);
        }
        let Some(family) = catalog_family(file) else {
            return "Add one in the configuration; grep and read work on any file.".into();
        };
        let (name, command) = (&family.name, family.entry.command.as_deref().unwrap_or_default());
        let next = match family.is_installed() {
            true if self.on_demand(file).is_some() => {
                "It starts by itself only in a trusted root. Run `bifrost trust` there.".into()
            }
            true => format!("To use it, add `\"{name}\": {{}}` to the configuration."),
            false => format!("To install: {}", family.guidance()),
        };
        format!("The catalog has `{command}` for {name}. {next}")
    }
}

fn has_name_in(patterns: &[&str], file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    patterns.iter().any(|pattern| name_matches(pattern, &name))
}

fn catalog_family(file: &Path) -> Option<Family> {
    let mut known = catalog().into_iter().map(|(name, entry)| Family::new(&name, entry, ""));
    known.find(|family| family.handles(file))
}

fn catalog() -> Vec<(String, Entry)> {
    Config::parse(include_str!("catalog.json")).map(|catalog| catalog.families).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_catalog_entry_is_whole() {
        let parsed = Config::parse(include_str!("catalog.json")).unwrap();
        assert_eq!(parsed.warnings, Vec::<String>::new());
        assert!(parsed.families.len() >= 50);
        for (name, entry) in catalog() {
            let family = Family::new(&name, entry, "");
            assert!(family.builtin.is_none() && !family.languages.is_empty(), "{name}");
            assert!(
                family.entry.command.is_some()
                    && family.entry.install.is_some()
                    && family.entry.inert.is_some(),
                "{name}"
            );
        }
    }
}
