//! Reads import and export statements by their look, which serves for a guess at dependents.

use std::ops::Range;

use bifrost_actors::text::{Point, Text};

use crate::language::words::{is_comment, occurrences, words};

/// How far above a line the start of its statement is looked for.
const MAX_STATEMENT_LINES: usize = 1000;
/// A longer line is generated, and reading it again for each name on it would take long.
const MAX_LINE_BYTES: usize = 4000;

/// The lines of the import, export or top-level statement that holds line `number`, up to that one.
pub fn up_to(text: &Text, number: usize) -> &str {
    let opens = |line: &str| {
        let starts = ["export ", "from ", "import ", "pub use ", "__all__"];
        line.starts_with(|first: char| first.is_alphabetic() || first == '_')
            || starts.iter().any(|start| line.trim_start().starts_with(start))
    };
    let mut above = (1..=number).rev().take(MAX_STATEMENT_LINES);
    let first = above.find(|number| text.line(*number).is_some_and(opens)).unwrap_or(number);
    text.as_str()[span_of_lines(text, first - 1..number)].trim()
}

/// The bytes of the lines with these `indexes`, which count from 0.
pub fn span_of_lines(text: &Text, indexes: Range<usize>) -> Range<usize> {
    let start = |index: usize| {
        text.offset_of_point(Point { line: index + 1, column: 1 }).unwrap_or(text.as_str().len())
    };
    start(indexes.start)..start(indexes.end)
}

/// Whether `statement` lists names that its module offers.
pub fn is_export_list(statement: &str) -> bool {
    ["export {", "export{", "export type {", "__all__"]
        .iter()
        .any(|start| statement.starts_with(start))
}

/// Whether `statement` gives the value that importers name as they like.
pub fn is_default_export(statement: &str) -> bool {
    ["export default", "export =", "module.exports ="]
        .iter()
        .any(|start| statement.starts_with(start))
}

/// Whether `line` passes on all the names of another module.
pub fn is_star_export(line: &str) -> bool {
    let line = line.trim_start();
    ["export *", "export type *"].iter().any(|start| line.starts_with(start))
        || line.starts_with("from ") && line.contains("import *")
        || line.starts_with("pub") && line.contains("::*")
}

/// What an import `statement` calls the default export: `default` itself where it stands in braces.
pub fn default_binding(statement: &str) -> Option<&str> {
    let (before, list) = statement.split_once('{').unwrap_or((statement, ""));
    let name = words(before).skip(1).find(|word| !["type", "as"].contains(word));
    let name = name.filter(|_| !before.starts_with("export *"));
    name.or_else(|| words(list).find(|word| *word == "default"))
}

/// The names under which `text` offers what it knows as `name`. One may be `default`.
pub fn exported_as<'a>(text: &'a Text, name: &'a str) -> Vec<&'a str> {
    let (mut offered, imported) = renamings(text, name);
    offered.extend(imported.into_iter().flat_map(|local| renamings(text, local).0));
    offered
}

/// What the statements of `text` call `name`: those that offer it, and those that only import it.
fn renamings<'a>(text: &'a Text, name: &'a str) -> (Vec<&'a str>, Vec<&'a str>) {
    let (mut offered, mut imported) = (Vec::new(), Vec::new());
    let mut skipped_to = 0;
    for at in occurrences(text.as_str(), name) {
        if at < skipped_to {
            continue;
        }
        let number = text.point(at).line;
        let line = text.line(number).unwrap_or_default();
        if line.len() > MAX_LINE_BYTES {
            skipped_to = span_of_lines(text, number - 1..number).end;
            continue;
        }
        let rest = text.as_str()[at + name.len()..].trim_start_matches([' ', '\t']);
        let alias = rest.trim_start().strip_prefix("as");
        let alias = alias.filter(|rest| rest.starts_with(char::is_whitespace));
        let alias = alias.and_then(|rest| words(rest).next());
        if is_comment(line) {
            continue;
        } else if is_default_export(line) && words(line).last() == Some(name) {
            offered.push("default");
        } else if alias.is_some() || rest.starts_with([',', '}', '\r', '\n']) {
            let statement = up_to(text, number);
            let is_passed_on =
                ["from ", "pub use "].iter().any(|start| statement.starts_with(start));
            match alias {
                _ if is_export_list(statement) => offered.push(alias.unwrap_or(name)),
                Some(alias) if is_passed_on => offered.push(alias),
                Some(alias) if statement.starts_with("import ") => imported.push(alias),
                _ => {}
            }
        }
    }
    (offered, imported)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_followed_through_each_form_of_export() {
        for (source, expected) in [
            ("export {\n  one,\n  run as go,\n} from './a';", &["go"][..]),
            ("import { run as mine } from './a';\nexport { mine as go };", &["go"]),
            ("import { run } from './a';\nexport default memo(run);", &["default"]),
            ("try:\n    from a import (\n        run as go,\n    )", &["go"]),
            ("import { run as mine } from './a';\nmine();", &[]),
            ("export { run\tas\tgo, run\n  as start };", &["go", "start"]),
            (&format!("{}\nexport {{ run as go }};", "run();".repeat(1000)), &["go"]),
            ("pub fn f() {\n    run as u32\n}", &[]),
        ] {
            assert_eq!(exported_as(&Text::new(source), "run"), expected, "{source}");
        }
    }

    #[test]
    fn only_some_imports_take_the_default() {
        for (statement, expected) in [
            ("import go, { one } from './a'", Some("go")),
            ("const go = require('./a')", Some("go")),
            ("export {\n  default,\n} from './a'", Some("default")),
            ("import type { One } from './a'", None),
            ("export * from './a'", None),
        ] {
            let text = Text::new(statement);
            assert_eq!(default_binding(up_to(&text, text.line_count())), expected);
        }
    }
}
