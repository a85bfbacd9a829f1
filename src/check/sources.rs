//! Which files a family's checks are about, and how they are read.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use bifrost_actors::{backend::language_of, lock, text::Text};

use crate::{
    Call, Result,
    languages::{self, Document, Resolution, Resolver},
    paths, search,
    servers::{Family, Site},
    session::folder::files_in,
    syntax::Import,
};

/// Whether `file` holds code in one of the family's languages.
pub fn is_code(family: &Family, file: &Path) -> bool {
    family.handles(file) || family.embeds(file)
}

/// Whether `file` is no code or setting, and may bear on a check all the same.
pub fn may_be_input(family: &Family, file: &Path) -> bool {
    family.is_build_script(file) || family.importers_of(file).is_some()
}

/// Whether `checkout` has code for which `file`, which [`may_be_input`], seems to be one.
pub async fn is_input(call: &Call, family: &Family, checkout: &Path, file: &Path) -> Result<bool> {
    if !paths::can_be_a_project(checkout) {
        return Ok(false);
    }
    let Some(pattern) = family.importers_of(file) else {
        return Ok(files_in(call, checkout).await?.0.iter().any(|file| family.handles(file)));
    };
    let mut extensions = family.searched_extensions();
    extensions.extend(file.extension().map(|own| own.to_string_lossy().into_owned()));
    Ok(!search::files_matching(call, checkout, &pattern, &extensions).await?.files.is_empty())
}

/// This blocks.
pub fn parse(family: &Family, file: &Path, text: Arc<Text>) -> Arc<Document> {
    let configured = language_of(&family.languages, file).and_then(languages::with_id);
    Document::parse(file, text, configured.unwrap_or_else(|| languages::of(file)))
}

/// The files that the configuration of the family's running servers extends.
pub async fn bases(call: &Call, family: &Family) -> Result<BTreeSet<PathBuf>> {
    bases_where(call, family, |_| true).await
}

/// Those of [`bases`] that serve a root outside `checkout`.
pub async fn bases_of_others(
    call: &Call,
    family: &Family,
    checkout: &Path,
) -> Result<BTreeSet<PathBuf>> {
    bases_where(call, family, |root| !root.starts_with(checkout)).await
}

async fn bases_where(
    call: &Call,
    family: &Family,
    is_wanted: impl Fn(&Path) -> bool,
) -> Result<BTreeSet<PathBuf>> {
    let running = call.supervisor().backends().await?;
    let launches = running.iter().map(|backend| backend.launch());
    let own = launches.filter(|it| it.key.family == family.name && is_wanted(&it.key.root));
    Ok(own.flat_map(|launch| launch.base_files.iter().cloned()).collect())
}

/// The resolver of each language, made on first use.
pub struct Resolvers<'a> {
    checkout: &'a Path,
    /// By the first extension of the language.
    made: Mutex<HashMap<Option<&'static str>, Arc<dyn Resolver>>>,
}

impl<'a> Resolvers<'a> {
    pub fn new(checkout: &'a Path) -> Self {
        Self { checkout, made: Mutex::default() }
    }

    pub fn of(&self, document: &Document) -> Arc<dyn Resolver> {
        let key = document.language.ids().first().map(|(extension, _)| *extension);
        let make = || {
            let inner = document.language.resolver(self.checkout);
            Arc::new(ThroughLinks { inner, real: Mutex::default() }) as Arc<dyn Resolver>
        };
        lock(&self.made).entry(key).or_insert_with(make).clone()
    }
}

/// Gives the real path of each file, which is the one that a change is known by.
struct ThroughLinks {
    inner: Box<dyn Resolver>,
    real: Mutex<HashMap<PathBuf, PathBuf>>,
}

impl Resolver for ThroughLinks {
    fn resolve(&self, file: &Path, text: &str, import: &Import) -> Resolution {
        let real = |file: PathBuf| {
            let find = |file: &PathBuf| dunce::canonicalize(file).unwrap_or_else(|_| file.clone());
            lock(&self.real).entry(file).or_insert_with_key(find).clone()
        };
        match self.inner.resolve(file, text, import) {
            Resolution::Files(files) => Resolution::Files(files.into_iter().map(real).collect()),
            other => other,
        }
    }

    fn packages_in_sight(&self, file: &Path) -> Vec<PathBuf> {
        self.inner.packages_in_sight(file)
    }
}

/// The root of each folder, found on first use.
pub struct Roots<'a> {
    call: &'a Call,
    family: &'a Arc<Family>,
    found: Mutex<HashMap<PathBuf, Option<PathBuf>>>,
}

impl<'a> Roots<'a> {
    pub fn new(call: &'a Call, family: &'a Arc<Family>) -> Self {
        Self { call, family, found: Mutex::default() }
    }

    /// This blocks.
    pub fn of(&self, file: &Path) -> Option<PathBuf> {
        let folder = file.parent()?;
        let find = || Some(Site::within(self.call, self.family.clone(), folder).ok()?.root);
        lock(&self.found).entry(folder.to_owned()).or_insert_with(find).clone()
    }
}
