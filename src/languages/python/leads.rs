//! The ignored folders and installed packages that Python code may read.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, LazyLock, OnceLock},
};

use bifrost_actors::backend::{Imports, Launch, Lead};
use regex::Regex;
use serde_json::Value;

use super::{environment, exclusions, standard_library};
use crate::{
    languages::servers::Context,
    paths,
    syntax::words::words,
    workspace::{
        outside, roots,
        settings::{settings_in, strings},
    },
};

/// Every source is looked at, so statements are found by a pattern. A false match only makes a
/// folder watched.
static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
    let names = r"(?:\([^)]*\)|(?:\\\r?\n|[^\n#;])*)";
    let pattern = format!(r"(?m)(?:^|[:;])[ \t]*(?:from[ \t]+[^\s]+[ \t]+)?import[ \t]*{names}");
    Regex::new(&pattern).expect("a valid pattern")
});
/// The settings, of any server, that list folders to import from.
const PATH_SETTINGS: &str = "extraPaths stubPath include root extra-paths search-path search_path \
                             site-package-path project-includes";
const ASK_FOR_PACKAGES: &str =
    "import site; print(*site.getsitepackages(), site.getusersitepackages(), sep='\\n')";

#[derive(Debug)]
struct Modules {
    launch: Launch,
    installed: OnceLock<Installed>,
}

#[derive(Debug)]
struct Installed {
    /// The interpreter's search path.
    folders: Vec<PathBuf>,
    /// The packages there, by the name of their module.
    packages: HashMap<String, Vec<PathBuf>>,
}

pub fn imports(_: &Context, launch: &Launch) -> Option<Arc<dyn Imports>> {
    Some(Arc::new(Modules { launch: launch.clone(), installed: OnceLock::new() }))
}

impl Modules {
    fn search_path(&self) -> Vec<PathBuf> {
        if let Some(environment) = &self.launch.environment {
            return environment::import_paths(environment);
        }
        let ask = |name| outside::printed_by(&self.launch, name, &["-I", "-c", ASK_FOR_PACKAGES]);
        let printed = ["python3", "python"].into_iter().find_map(ask).unwrap_or_default();
        printed.lines().map(PathBuf::from).collect()
    }

    fn installed(&self) -> &Installed {
        self.installed.get_or_init(|| {
            let (folders, mut packages) = (self.search_path(), HashMap::<_, Vec<_>>::new());
            let holders = folders.iter().filter(|folder| !self.is_own(folder));
            for package in holders.flat_map(|folder| roots::subfolders(folder)) {
                let name = package.file_name().unwrap_or_default().to_string_lossy();
                packages.entry(name.trim_end_matches("-stubs").into()).or_default().push(package);
            }
            Installed { folders, packages }
        })
    }

    /// Whether `path` is among the project's sources, as the target of an editable install can be.
    fn is_own(&self, path: &Path) -> bool {
        path.starts_with(&self.launch.tree) && bifrost_actors::dependencies::owner(path).is_none()
    }
}

impl Imports for Modules {
    fn configured(&self) -> Vec<Lead> {
        let root = &self.launch.key.root;
        let mut files = exclusions::pyright_chain(root);
        files.extend(["pyproject.toml", "ty.toml", "pyrefly.toml"].map(|name| root.join(name)));
        let mut folders = vec![root.join("typings")];
        for file in &files {
            for tool in ["pyright", "basedpyright", "ty", "pyrefly"] {
                let settings = settings_in(file, &[tool]).unwrap_or_default();
                add_named_folders(&settings, file.parent().unwrap_or(root), &mut folders);
            }
        }
        add_named_folders(&self.launch.settings, root, &mut folders);
        let listed = std::env::var_os("PYTHONPATH").unwrap_or_default();
        folders.extend(std::env::split_paths(&listed).map(|folder| root.join(folder)));
        let installed =
            self.installed().folders.iter().cloned().map(|folder| match self.is_own(&folder) {
                true => Lead::Folder(folder),
                false => Lead::Packages(folder),
            });
        folders.into_iter().map(Lead::Folder).chain(installed).collect()
    }

    fn leads(&self, file: &Path, text: &str) -> Vec<Lead> {
        let (mut leads, is_own) = (Vec::new(), self.is_own(file));
        for statement in statements(text) {
            let modules: Vec<_> = match statement.strip_prefix("from") {
                Some(rest) => vec![rest.trim_start()],
                None => statement["import".len()..].split(',').map(str::trim_start).collect(),
            };
            for module in modules {
                let top = words(module).next().filter(|_| !module.starts_with('.'));
                let packages = top.and_then(|top| self.installed().packages.get(top));
                leads.extend(packages.into_iter().flatten().cloned().map(Lead::Package));
                if is_own && packages.is_none() && !top.is_some_and(standard_library::has) {
                    leads.extend(words(module).map(|word| Lead::Name(word.into())));
                }
            }
        }
        leads
    }

    fn is_read(&self, name: &str) -> bool {
        [".py", ".pyi", ".pth", "py.typed"].iter().any(|ending| name.ends_with(ending))
    }
}

/// The pattern is slow, so it starts at the next line that holds the keyword.
fn statements(text: &str) -> impl Iterator<Item = &str> {
    let (keyword, mut done) = (memchr::memmem::Finder::new("import"), 0);
    std::iter::from_fn(move || {
        let at = done + keyword.find(&text.as_bytes()[done..])?;
        let line = text[done..at].rfind('\n').map_or(done, |end| done + end + 1);
        let found = STATEMENT.find_at(text, line)?;
        done = found.end();
        Some(found.as_str().trim_start_matches([':', ';', ' ', '\t']))
    })
}

fn add_named_folders(settings: &Value, base: &Path, folders: &mut Vec<PathBuf>) {
    for (key, value) in settings.as_object().into_iter().flatten() {
        if PATH_SETTINGS.split_whitespace().any(|setting| setting == key) {
            folders.extend(strings(value).map(|glob| paths::before_glob(base, glob)));
        }
        let nested = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        nested.iter().for_each(|nested| add_named_folders(nested, base, folders));
    }
}
