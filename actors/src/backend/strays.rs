//! Tells the files that a search of the repository would not list.
//!
//! A server counts every open file as part of its project. One that only some earlier call or
//! change had opened would be in the answers of a warm server, and not in those of a new one.

use std::path::Path;

use ignore::{IncrementalIgnore, WalkBuilder};

use super::Launch;

const RULE_FILES: [&str; 3] = [".rgignore", ".ignore", ".gitignore"];

#[derive(Default)]
pub struct Strays {
    /// Keeps the rules of each folder once it has read them.
    rules: Option<IncrementalIgnore>,
}

impl Strays {
    /// Whether `file` is ignored, or is named through a link.
    pub fn includes(&mut self, launch: &Launch, file: &Path) -> bool {
        self.is_ignored(launch, file) || dunce::canonicalize(file).is_ok_and(|real| real != file)
    }

    pub fn is_ignored(&mut self, launch: &Launch, file: &Path) -> bool {
        let rules = self.rules.get_or_insert_with(|| {
            let mut walk = WalkBuilder::new(&launch.tree);
            walk.hidden(false).current_dir(&launch.tree).add_custom_ignore_filename(RULE_FILES[0]);
            walk.build_matchers().swap_remove(0)
        });
        let mut is_ignored = |path: &Path, is_folder| {
            let inside = path.strip_prefix(&launch.tree).ok().filter(|path| *path != Path::new(""));
            inside.is_some_and(|path| rules.matched(path, is_folder).is_ignore())
        };
        // In a project that is ignored as a whole, the rules single out nothing.
        is_ignored(file, false) && !is_ignored(&launch.key.root, true)
    }

    pub fn holds_rules(file: &Path) -> bool {
        RULE_FILES.iter().any(|name| file.ends_with(name))
    }
}
