//! The built-in families, and how each of their servers is set up and kept from running a
//! project's code.

mod cpp;
mod csharp;
mod go;
pub mod python;
mod rust;
mod typescript;

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use bifrost_actors::{backend::Launch, dialect::DialectKind, private, text};

use super::Site;

pub const ALL: &[&Builtin] = &[
    &python::FAMILY,
    &typescript::FAMILY,
    &rust::FAMILY,
    &csharp::FAMILY,
    &go::FAMILY,
    &cpp::FAMILY,
];

/// How many roots keep their build output and indexes.
const MAX_BUILD_FOLDERS: usize = 24;
/// How long a further one is kept, as a server in any process may still be using it.
const BUILD_FOLDER_GRACE: Duration = Duration::from_secs(24 * 60 * 60);

/// A root, and the reason for it.
type WiderRoot<'a> = Option<(&'a Path, &'static str)>;

pub struct Builtin {
    pub name: &'static str,
    pub languages: &'static [(&'static str, &'static str)],
    /// The extensions of files that hold its code among other things, and that its servers skip.
    pub embedded_in: &'static [&'static str],
    pub root_markers: &'static [&'static str],
    /// The names of the files, and of the package folders, that define a project.
    pub project_files: &'static [&'static str],
    /// Given the nearest marked folder and those above it, the root that its project shares.
    pub widen_root: for<'a> fn(&[&'a Path]) -> WiderRoot<'a>,
    /// The servers to try, in order.
    pub servers: fn(&Context) -> Vec<&'static Server>,
}

pub struct Server {
    pub name: &'static str,
    /// The names of its program, each with its arguments.
    pub programs: &'static [(&'static str, &'static [&'static str])],
    pub dialect: DialectKind,
    pub is_node: bool,
    /// Whether `prepare` can keep it from running a project's code.
    pub is_inert: bool,
    pub startup_timeout: Option<Duration>,
    /// Adds the server's own settings to the user's, or says why this program will not do.
    pub prepare: fn(&mut Launch, &Context) -> Result<(), String>,
}

pub struct Context<'a> {
    pub site: &'a Site,
    pub home: &'a Path,
    pub for_bridge: bool,
}

impl Server {
    const PLAIN: Self = Self {
        name: "",
        programs: &[],
        dialect: DialectKind::Blocking,
        is_node: false,
        is_inert: true,
        startup_timeout: None,
        prepare: |_, _| Ok(()),
    };

    /// Whether `program` is one of the server's, perhaps with a version or platform after it.
    pub fn is_called(&self, program: &str) -> bool {
        self.programs.iter().any(|(name, _)| {
            program.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
        })
    }

    pub fn arguments_for(&self, program: &str) -> Vec<String> {
        let own = self.programs.iter().find(|(name, _)| *name == program).or(self.programs.first());
        own.into_iter().flat_map(|(_, arguments)| *arguments).map(ToString::to_string).collect()
    }
}

impl Context<'_> {
    fn is_trusted(&self) -> bool {
        self.site.trust.trusted
    }

    /// A private folder for what a server would otherwise write into the project.
    fn build_folder(&self) -> Result<PathBuf, String> {
        let builds = self.home.join("builds");
        let root = xxhash_rust::xxh3::xxh3_64(self.site.root.as_os_str().as_encoded_bytes());
        let folder = builds.join(format!("{}-{root:016x}", self.site.family.name));
        private::create_folder(&folder)
            .and_then(|()| fs::write(folder.join("used"), "x"))
            .map_err(|error| format!("{}: {error}.", folder.display()))?;

        let unused = unused_folders(&builds, SystemTime::now());
        if !unused.is_empty() {
            std::thread::spawn(|| {
                unused.into_iter().for_each(|folder| _ = fs::remove_dir_all(folder))
            });
        }
        Ok(folder)
    }

    /// Puts a file in the build folder, whole even if a server reads it meanwhile, and gives the folder.
    fn build_file(&self, name: &str, mut content: impl io::Read) -> Result<PathBuf, String> {
        let folder = self.build_folder()?;
        let mut write = || {
            let mut draft = tempfile::NamedTempFile::new_in(&folder)?;
            io::copy(&mut content, &mut draft)?;
            io::Result::Ok(draft.persist(folder.join(name))?)
        };
        write().map_err(|error| format!("{}: {error}.", folder.join(name).display()))?;
        Ok(folder)
    }
}

/// The build folders to delete. Those that only a status call made are the first to go.
fn unused_folders(builds: &Path, now: SystemTime) -> Vec<PathBuf> {
    let age = |folder: &Path| {
        let used = fs::metadata(folder.join("used")).or_else(|_| fs::metadata(folder)).ok()?;
        now.duration_since(used.modified().ok()?).ok()
    };
    let is_empty = |folder: &Path| fs::read_dir(folder).is_ok_and(|entries| entries.count() <= 1);
    let folders = fs::read_dir(builds).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut folders: Vec<_> =
        folders.map(|folder| (is_empty(&folder), age(&folder), folder)).collect();
    folders.sort();
    let surplus = folders.into_iter().skip(MAX_BUILD_FOLDERS);
    surplus
        .filter(|(_, age, _)| *age > Some(BUILD_FOLDER_GRACE))
        .map(|(.., folder)| folder)
        .collect()
}

/// The text of one of a project's small configuration files.
pub fn read_small(file: &Path) -> Option<String> {
    fs::metadata(file).ok().filter(|metadata| metadata.is_file() && metadata.len() <= 4 << 20)?;
    Some(text::decode(&fs::read(file).ok()?).into_owned())
}

fn read_toml(file: &Path) -> Option<toml_edit::DocumentMut> {
    read_small(file)?.parse().ok()
}

/// Adds each `--name=value` that the user's own arguments do not set.
fn add_options(launch: &mut Launch, options: &[&str]) {
    for option in options {
        let name = option.split('=').next().unwrap_or(option).trim_start_matches('-');
        if !launch.args.iter().any(|argument| argument.trim_start_matches('-').starts_with(name)) {
            launch.args.push(option.to_string());
        }
    }
}

fn set_variables<const N: usize>(launch: &mut Launch, variables: [(&str, &str); N]) {
    launch.env.extend(variables.map(|(name, value)| (name.to_owned(), value.to_owned())));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn build_folders_that_are_recent_or_hold_a_build_are_kept() {
        let builds = tempfile::tempdir().unwrap();
        let built = builds.path().join("built");
        let others = (0..MAX_BUILD_FOLDERS + 2).map(|index| builds.path().join(index.to_string()));
        for folder in [built.clone()].into_iter().chain(others) {
            fs::create_dir(&folder).unwrap();
            fs::write(folder.join("used"), "").unwrap();
        }
        fs::create_dir(built.join("debug")).unwrap();
        assert!(unused_folders(builds.path(), SystemTime::now()).is_empty());
        let unused = unused_folders(builds.path(), SystemTime::now() + 2 * BUILD_FOLDER_GRACE);
        assert!(unused.len() == 3 && !unused.contains(&built), "{unused:?}");
    }
}
