//! How a change to Java code reaches other files.

use std::path::Path;

/// A qualified name needs no import, so the other defaults hold.
impl crate::languages::Impact for super::Java {
    fn governs_project(&self, file: &Path) -> bool {
        file.ends_with("module-info.java")
    }
}
