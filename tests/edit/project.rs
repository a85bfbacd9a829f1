//! A scratch project with a server, and the two checks that most cases go through.

use std::{collections::BTreeMap, fs, ops::Deref, path::PathBuf};

use serde_json::{Value, json};

use crate::support::{Mcp, Sandbox, assert_has};

pub struct Project {
    pub mcp: Mcp,
    sandbox: Sandbox,
}

impl Deref for Project {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let sandbox = Sandbox::new(files);
        Self { mcp: sandbox.mcp(), sandbox }
    }

    /// A project with the one file `a`.
    pub fn with(content: impl AsRef<[u8]>) -> Self {
        let project = Self::new(&[]);
        project.write("a", content);
        project
    }

    /// `patch` with the current tag in each `[path#]` header.
    pub fn tagged(&self, patch: &str) -> String {
        let line =
            |line: &str| match line.strip_prefix('[').and_then(|rest| rest.strip_suffix("#]")) {
                Some(path) => format!("[{path}#{}]\n", tag_of(&self.read(path))),
                None => format!("{line}\n"),
            };
        patch.lines().map(line).collect()
    }

    /// A check would start whichever language servers are on `PATH`.
    #[track_caller]
    pub fn edit(&self, patch: &str) -> String {
        self.mcp.ok("edit", json!({ "patch": self.tagged(patch), "check": "off" }))
    }

    /// Asserts that the patch is refused with each of `parts`, and changes nothing.
    #[track_caller]
    pub fn refused(&self, patch: &str, parts: &[&str]) -> String {
        self.refused_call("edit", json!({ "patch": self.tagged(patch) }), parts)
    }

    #[track_caller]
    pub fn refused_call(&self, tool: &str, arguments: Value, parts: &[&str]) -> String {
        let before = self.snapshot();
        let text = self.mcp.error(tool, arguments);
        assert!(text.starts_with("No files were changed."), "{text}");
        assert_has(&text, parts);
        assert_eq!(self.snapshot(), before);
        text
    }

    /// The record of a commit that is under way or unsettled.
    pub fn pending(&self) -> Option<PathBuf> {
        let walk =
            ignore::WalkBuilder::new(self.home.join("journal")).standard_filters(false).build();
        walk.flatten().map(ignore::DirEntry::into_path).find(|path| path.ends_with("pending"))
    }

    /// Every entry under the launch directory, with its permissions and content.
    pub fn snapshot(&self) -> BTreeMap<String, (fs::Permissions, Vec<u8>)> {
        let walk = ignore::WalkBuilder::new(&self.dir).standard_filters(false).build();
        let entry = |entry: ignore::DirEntry| {
            let metadata = entry.metadata().unwrap();
            let content =
                if metadata.is_file() { fs::read(entry.path()).unwrap() } else { Vec::new() };
            (entry.path().display().to_string(), (metadata.permissions(), content))
        };
        walk.map(|found| entry(found.unwrap())).collect()
    }
}

/// Asserts that `operations` turn the file `before` into `after`, and gives the result's text.
#[track_caller]
pub fn check(before: impl AsRef<[u8]>, operations: &str, after: impl AsRef<[u8]>) -> String {
    let project = Project::with(before);
    let text = project.edit(&format!("[a#]\n{operations}"));
    assert_eq!(
        project.read("a").escape_ascii().to_string(),
        after.as_ref().escape_ascii().to_string()
    );
    text
}

#[track_caller]
pub fn check_refused(before: impl AsRef<[u8]>, operations: &str, parts: &[&str]) -> String {
    Project::with(before).refused(&format!("[a#]\n{operations}"), parts)
}

pub fn tag_of(bytes: &[u8]) -> String {
    format!("{:04X}", xxhash_rust::xxh3::xxh3_128(bytes) as u16)
}

/// The value on the `name: value` line of a result.
#[track_caller]
pub fn field<'a>(text: &'a str, name: &str) -> &'a str {
    let value = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
    value.unwrap_or_else(|| panic!("no {name} in:\n{text}"))
}

pub fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(order).collect()
}
