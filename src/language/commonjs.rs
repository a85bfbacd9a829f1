//! CommonJS exports, which TypeScript takes for symbols apart from what they export.

use super::{literals, target::Target};

/// Where the file of `declared` exports it under its own name.
pub fn exports_of(declared: &Target) -> Vec<Target> {
    let (text, name) = (declared.text.as_str(), &declared.name);
    let list = text
        .rfind("module.exports = {")
        .map(|start| start..start + text[start..].find('}').unwrap_or_default());
    let is_export = |at: &usize| {
        let (before, after) = (&text[..*at], text[at + name.len()..].trim_start());
        let is_listed = list.as_ref().is_some_and(|list| list.contains(at))
            && before.trim_end().ends_with(['{', ','])
            && (after.starts_with([',', '}']) || after.starts_with(&format!(": {name}")));
        is_listed || before.ends_with("exports.") && after.starts_with(&format!("= {name}"))
    };
    let offsets = literals::outside(text, name, "javascript").filter(is_export);
    offsets.map(|at| Target::at(&declared.file, declared.text.clone(), at)).collect()
}
