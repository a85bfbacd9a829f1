//! What `Cargo.toml` says of a package's crates and dependencies.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    path::{Path, PathBuf},
};

use toml_edit::{DocumentMut, Item};

/// Each kind of target that a package can have many of, and the folder in which Cargo finds them.
const TARGETS: [(&str, &str); 4] =
    [("bin", "src/bin"), ("test", "tests"), ("example", "examples"), ("bench", "benches")];
const DEPENDENCIES: [&str; 3] = ["dependencies", "dev-dependencies", "build-dependencies"];

#[derive(Default)]
pub struct Package {
    /// The root file of its library.
    pub library: Option<PathBuf>,
    /// The root files of all its crates.
    pub roots: BTreeSet<PathBuf>,
    /// By the name that code uses: the package's folder, or `None` if Cargo fetches it.
    pub crates: HashMap<String, Vec<Option<PathBuf>>>,
    /// The canonical manifests of those folders.
    pub manifests: Vec<PathBuf>,
    /// In the 2015 edition, the path of a `use` starts at the crate's root.
    pub is_2015: bool,
}

struct Manifest {
    folder: PathBuf,
    document: DocumentMut,
}

impl Package {
    pub fn read(folder: &Path) -> Option<Self> {
        let manifest = Manifest::read(folder)?;
        manifest.get(&["package"])?;
        let library = folder.join(manifest.text(&["lib", "path"]).unwrap_or("src/lib.rs"));
        let edition = manifest.get(&["package", "edition"]);
        let mut package = Self {
            library: dunce::canonicalize(&library).ok(),
            roots: manifest.roots(library),
            crates: HashMap::new(),
            manifests: Vec::new(),
            is_2015: edition.is_none_or(|edition| edition.as_str() == Some("2015")),
        };
        if let Some(name) = manifest.library_name().filter(|_| package.library.is_some()) {
            package.add(name, Some(folder.to_owned()));
        }
        let named = manifest.text(&["package", "workspace"]).map(|own| folder.join(own));
        let mut above = named.as_deref().unwrap_or(folder).ancestors().filter_map(Manifest::read);
        let workspace = above.find(|own| own.get(&["workspace"]).is_some());
        let platforms = entries(manifest.get(&["target"])).map(|(_, platform)| platform);
        for table in platforms.chain([manifest.document.as_item()]) {
            for (key, entry) in DEPENDENCIES.iter().flat_map(|kind| entries(table.get(kind))) {
                package.depend(key, entry, &manifest, workspace.as_ref().unwrap_or(&manifest));
            }
        }
        Some(package)
    }

    fn depend(&mut self, key: &str, entry: &Item, manifest: &Manifest, workspace: &Manifest) {
        let (entry, home) = match entry.get("workspace") {
            Some(_) => (workspace.get(&["workspace", "dependencies", key]), workspace),
            None => (Some(entry), manifest),
        };
        let Some(entry) = entry else { return };
        let renamed = entry.get("package").and_then(Item::as_str);
        let folder = home.folder_of(entry).or_else(|| workspace.patch(renamed.unwrap_or(key)));
        let other = folder.as_deref().filter(|_| renamed.is_none()).and_then(Manifest::read);
        self.add(other.as_ref().and_then(Manifest::library_name).unwrap_or(key), folder);
    }

    fn add(&mut self, name: &str, folder: Option<PathBuf>) {
        let manifest = folder.as_ref().map(|folder| folder.join("Cargo.toml"));
        self.manifests.extend(manifest.and_then(|file| dunce::canonicalize(file).ok()));
        self.crates.entry(name.replace('-', "_")).or_default().push(folder);
    }
}

impl Manifest {
    fn read(folder: &Path) -> Option<Self> {
        let document = super::read(&folder.join("Cargo.toml"))?.parse().ok()?;
        Some(Self { folder: folder.to_owned(), document })
    }

    fn get(&self, keys: &[&str]) -> Option<&Item> {
        keys.iter().try_fold(self.document.as_item(), |table, key| table.get(key))
    }

    fn text(&self, keys: &[&str]) -> Option<&str> {
        self.get(keys)?.as_str()
    }

    fn library_name(&self) -> Option<&str> {
        self.text(&["lib", "name"]).or(self.text(&["package", "name"]))
    }

    fn folder_of(&self, entry: &Item) -> Option<PathBuf> {
        Some(self.folder.join(entry.get("path")?.as_str()?))
    }

    /// The folder that `[patch]` puts in the place of the package `name`.
    fn patch(&self, name: &str) -> Option<PathBuf> {
        let patches = entries(self.get(&["patch"])).flat_map(|(_, source)| entries(Some(source)));
        let mut own = patches
            .filter(|(key, own)| own.get("package").and_then(Item::as_str).unwrap_or(key) == name);
        own.find_map(|(_, entry)| self.folder_of(entry))
    }

    fn roots(&self, library: PathBuf) -> BTreeSet<PathBuf> {
        let build = self.text(&["package", "build"]).unwrap_or("build.rs");
        let mut roots = vec![library, self.folder.join("src/main.rs"), self.folder.join(build)];
        for (kind, folder) in TARGETS {
            let listed = (0..).map_while(|index: usize| self.get(&[kind])?.get(index));
            roots.extend(listed.filter_map(|target| self.folder_of(target)));
            let found = fs::read_dir(self.folder.join(folder)).into_iter().flatten().flatten();
            roots.extend(found.map(|entry| entry.path()).map(|path| {
                let is_source = path.extension().is_some_and(|extension| extension == "rs");
                if is_source { path } else { path.join("main.rs") }
            }));
        }
        roots.into_iter().filter_map(|root| dunce::canonicalize(root).ok()).collect()
    }
}

fn entries(table: Option<&Item>) -> impl Iterator<Item = (&str, &Item)> {
    table.and_then(Item::as_table_like).into_iter().flat_map(|table| table.iter())
}
