//! Which tsconfigs compile a file, and which of two is the stricter.

use std::{
    cell::{LazyCell, RefCell},
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    rc::Rc,
};

use serde_json::{Map, Value};

use super::{TypeScript, tsconfig};
use crate::{
    languages::{Builds, Document, Names},
    paths,
    workspace::settings::{follow, settings_in, strings},
};

const NAME: &str = "tsconfig.json";
/// How many files one tsconfig takes settings from.
const MAX_BASES: usize = 32;

/// The checks that `strict` turns on.
const STRICT: &str = "noImplicitAny noImplicitThis strictBindCallApply strictFunctionTypes \
    strictNullChecks strictPropertyInitialization useUnknownInCatchVariables";
const OTHER_CHECKS: &str = "erasableSyntaxOnly exactOptionalPropertyTypes \
    noFallthroughCasesInSwitch noImplicitOverride noImplicitReturns noPropertyAccessFromIndexSignature \
    noUncheckedIndexedAccess noUnusedLocals noUnusedParameters verbatimModuleSyntax";
/// The usual global names that every build has.
const UNIVERSAL: &str = "Array Awaited Boolean Date Error Exclude Extract Function Infinity JSON Map \
    Math NaN NonNullable Number Object Omit Parameters Partial Pick Promise RangeError Readonly \
    ReadonlyArray Record RegExp Required ReturnType Set String Symbol TypeError WeakMap isNaN \
    parseFloat parseInt undefined";

/// Each `tsconfig.json` of a root, and those that they refer to.
pub struct Projects(BTreeMap<PathBuf, Project>);

#[derive(Default)]
struct Project {
    options: Map<String, Value>,
    files: Option<Globs>,
    include: Option<Globs>,
    exclude: Option<Globs>,
    root_dir: Option<PathBuf>,
    /// The projects that it refers to. It takes their declarations, and not their sources.
    references: Vec<PathBuf>,
}

/// With the folder that they start at.
struct Globs(PathBuf, Vec<String>);

impl Projects {
    /// `None` if there is no project. This blocks.
    pub fn among(configurations: &BTreeSet<PathBuf>) -> Option<Self> {
        let mut next =
            Vec::from_iter(configurations.iter().filter(|it| it.ends_with(NAME)).cloned());
        // Many projects share their bases.
        let known = RefCell::new(BTreeMap::new());
        let settings_of = |file: &Path| {
            let read = || settings_in(file, &[]).map(Rc::new);
            known.borrow_mut().entry(file.to_owned()).or_insert_with(read).clone()
        };
        let mut all = BTreeMap::new();
        while let Some(file) = next.pop() {
            if !all.contains_key(&file)
                && let Some(project) = Project::read(&file, settings_of)
            {
                next.extend(project.references.iter().cloned());
                all.insert(file, project);
            }
        }
        (!all.is_empty()).then_some(Self(all))
    }

    /// `project` and those that it refers to, at any depth.
    fn with_references(&self, project: &Path) -> Vec<(&PathBuf, &Project)> {
        let (mut found, mut done) = (Vec::from_iter(self.0.get_key_value(project)), 0);
        while let Some((_, project)) = found.get(done).copied() {
            let new = project.references.iter().filter(|it| found.iter().all(|own| own.0 != *it));
            found.extend(Vec::from_iter(new.filter_map(|it| self.0.get_key_value(it))));
            done += 1;
        }
        found
    }
}

impl Builds for Projects {
    fn holding(&self, file: &Path) -> Vec<&Path> {
        let holding = |folder: &Path| {
            let near = self.with_references(&folder.join(NAME)).into_iter();
            let near = near.filter(|(path, project)| project.holds(path, file));
            Vec::from_iter(near.map(|(path, _)| path.as_path()))
        };
        file.ancestors().skip(1).map(holding).find(|it| !it.is_empty()).unwrap_or_default()
    }

    fn stricter_for(&self, old: &Document, new: &Document) -> Vec<&Path> {
        let own = self.holding(&new.file).first().and_then(|own| self.0.get_key_value(*own));
        let Some((own_path, own)) = own else { return Vec::new() };
        let is_universal = |name: &&str| UNIVERSAL.split(' ').any(|it| it == *name);
        let adds_globals =
            LazyCell::new(|| !new.free_names().difference(&old.free_names()).all(is_universal));
        let stricter = self.0.iter().filter(|(path, other)| {
            (other.checks_more_than(own) || other.lacks_globals_of(own) && *adds_globals)
                && self.with_references(path).iter().all(|(path, _)| *path != own_path)
        });
        stricter.map(|(path, _)| path.as_path()).collect()
    }

    fn broken_by(&self, file: &Path, exists: bool) -> Option<(&Path, &'static str)> {
        self.0.iter().find_map(|(path, project)| {
            let fault = match exists {
                true => project.misplaces(path, file).then_some("holds it outside its `rootDir`"),
                false if project.refers_to(file) => Some("still refers to it"),
                false => has(&project.files, file).then_some("still lists it in `files`"),
            };
            Some((path.as_path(), fault?))
        })
    }
}

/// Whether `file` is TypeScript, and more than declarations.
pub fn is_typed_source(file: &Path) -> bool {
    ["ts", "tsx", "mts", "cts"].iter().any(|it| file.extension() == Some(it.as_ref()))
        && !TypeScript.is_stub(file)
}

fn has(globs: &Option<Globs>, file: &Path) -> bool {
    globs.iter().any(|Globs(base, all)| all.iter().any(|it| paths::is_under_glob(base, it, file)))
}

impl Project {
    fn read(file: &Path, settings_of: impl Fn(&Path) -> Option<Rc<Value>>) -> Option<Self> {
        let references = tsconfig::references(file, &*settings_of(file)?);
        let references = references.iter().map(|it| paths::canonical_once_created(it)).collect();
        let mut project = Self { references, ..Self::default() };
        let bases = |file: &Path| {
            let settings = settings_of(file).unwrap_or_default();
            tsconfig::bases(file, &settings).into_iter().rev().collect()
        };
        let folder = paths::shown(Path::new(""), &file.with_file_name(""));
        let expanded = |text: &str| text.replace("${configDir}", &folder);
        for base in follow(vec![file.to_owned()], bases).iter().take(MAX_BASES).rev() {
            let settings = settings_of(base).unwrap_or_default();
            project
                .options
                .extend(settings["compilerOptions"].as_object().cloned().unwrap_or_default());
            if let Some(root) = settings["compilerOptions"].get("rootDir") {
                let base = base.with_file_name("");
                project.root_dir = root.as_str().map(|it| paths::before_glob(&base, &expanded(it)));
            }
            let Self { files, include, exclude, .. } = &mut project;
            for (key, own) in [("files", files), ("include", include), ("exclude", exclude)] {
                let Some(given) = settings.get(key) else { continue };
                *own = Some(Globs(base.with_file_name(""), strings(given).map(expanded).collect()));
            }
        }
        Some(project)
    }

    /// `path` is that of its own tsconfig.
    fn holds(&self, path: &Path, file: &Path) -> bool {
        let takes_all = self.files.is_none() && self.include.is_none();
        let is_included =
            has(&self.include, file) || takes_all && file.starts_with(path.with_file_name(""));
        has(&self.files, file) || is_included && !has(&self.exclude, file)
    }

    /// A reference to a folder that is gone is taken for one to a file.
    fn refers_to(&self, file: &Path) -> bool {
        let folder = file.parent().filter(|_| file.ends_with(NAME));
        self.references.iter().any(|it| it == file || Some(&*it.with_extension("")) == folder)
    }

    /// Whether it takes in the source `file` from outside its `rootDir`. Wildcards pass over hidden
    /// names.
    fn misplaces(&self, path: &Path, file: &Path) -> bool {
        let mut inner = file.iter().skip(path.iter().count() - 1);
        self.root_dir.as_ref().is_some_and(|root| !file.starts_with(root))
            && is_typed_source(file)
            && !inner.any(|name| name.as_encoded_bytes().starts_with(b"."))
            && self.holds(path, file)
    }

    fn checks_more_than(&self, other: &Self) -> bool {
        let is_on = |project: &Self, check: &str| {
            let is_strict = STRICT.split(' ').any(|it| it == check);
            let set =
                project.options.get(check).or(project.options.get("strict").filter(|_| is_strict));
            set == Some(&Value::Bool(true))
        };
        let mut checks = STRICT.split(' ').chain(OTHER_CHECKS.split(' '));
        checks.any(|check| is_on(self, check) && !is_on(other, check))
            || self.edition().zip(other.edition()).is_some_and(|(own, other)| own < other)
    }

    fn lacks_globals_of(&self, other: &Self) -> bool {
        let has_dom = |it: &Self| it.list("lib").is_none_or(|all| all.contains("dom"));
        let lacks_types =
            |own: BTreeSet<_>| other.list("types").is_none_or(|it| !it.is_subset(&own));
        has_dom(other) && !has_dom(self) || self.list("types").is_some_and(lacks_types)
    }

    /// The edition of the language whose library it has: a year, or a number below all years.
    fn edition(&self) -> Option<u16> {
        let named = self.list("lib").or_else(|| self.list("target"))?;
        let year = |name: &String| {
            if name == "esnext" { Some(u16::MAX) } else { name.strip_prefix("es")?.parse().ok() }
        };
        named.iter().filter_map(year).max()
    }

    fn list(&self, option: &str) -> Option<BTreeSet<String>> {
        Some(strings(self.options.get(option)?).map(str::to_lowercase).collect())
    }
}
