//! Lists of places, grouped by folder and file.
//!
//! A heading starts with one `#` for each level, and its path continues the heading above it.
//! Files are indented under their folder, and details under their file.

use std::{collections::HashMap, fmt::Write};

/// About how wide a line of file names may grow.
const LINE_WIDTH: usize = 120;
/// Under this many headings the rest of a path is spelled out, which bounds the recursion.
const MAX_LEVELS: usize = 100;

/// A file, and the lines to show under it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    /// Relative or absolute, with `/` between its parts.
    pub path: String,
    pub details: Vec<String>,
}

/// The entries as lines, each ending in a newline.
///
/// The order is kept, except that a folder's own files come before its subfolders.
pub fn render(entries: &[Entry]) -> String {
    let mut text = String::new();
    write_folder(&mut text, entries.iter().collect(), 0, 1);
    text
}

/// Writes entries whose paths share their first `shown` bytes, which headings have spelled out.
fn write_folder(text: &mut String, entries: Vec<&Entry>, shown: usize, level: usize) {
    let mut files = Vec::new();
    let mut subfolders: Vec<Vec<&Entry>> = Vec::new();
    let mut positions = HashMap::new();
    for entry in entries {
        match entry.path[shown..].trim_end_matches('/').split_once('/') {
            Some((name, _)) if level <= MAX_LEVELS => {
                let position = *positions.entry(name).or_insert(subfolders.len());
                subfolders.resize_with(subfolders.len().max(position + 1), Vec::new);
                subfolders[position].push(entry);
            }
            _ => files.push(entry),
        }
    }

    let marks = "#".repeat(level);
    for run in files.chunk_by(|left, right| left.details.is_empty() && right.details.is_empty()) {
        if run[0].details.is_empty() {
            write_names(text, &run.iter().map(|entry| &entry.path[shown..]).collect::<Vec<_>>());
        } else {
            write_file(text, if level == 1 { "#" } else { " " }, run[0], shown);
        }
    }
    for entries in subfolders {
        if let [only] = entries[..] {
            write_file(text, &marks, only, shown);
        } else {
            let paths = entries.iter().map(|entry| entry.path.trim_end_matches('/'));
            let end = common_start(paths).rfind('/').map_or(shown, |slash| slash + 1);
            _ = writeln!(text, "{marks} {}", &entries[0].path[shown..end]);
            write_folder(text, entries, end, level + 1);
        }
    }
}

fn write_file(text: &mut String, lead: &str, entry: &Entry, shown: usize) {
    _ = writeln!(text, "{lead} {}", &entry.path[shown..]);
    for line in entry.details.iter().flat_map(|detail| detail.split('\n')) {
        _ = writeln!(text, "    {line}");
    }
}

/// Writes names side by side, in brace form where that is shorter.
fn write_names(text: &mut String, mut names: &[&str]) {
    let mut width = 0;
    while !names.is_empty() {
        let (word, count) = best_word(names);
        if width > 0 && width + word.len() > LINE_WIDTH {
            text.push('\n');
            width = 0;
        }
        text.push_str(if width == 0 { "  " } else { " " });
        text.push_str(&word);
        width += word.len() + 1;
        names = &names[count..];
    }
    text.push('\n');
}

/// The word for the first names that saves most, and how many names it stands for.
fn best_word(names: &[&str]) -> (String, usize) {
    let is_plain = |name: &str| {
        !name.contains(|letter: char| {
            letter.is_whitespace() || letter.is_control() || "{},\"".contains(letter)
        })
    };
    if !is_plain(names[0]) {
        return (format!("{:?}", names[0]), 1);
    }
    let (mut best, mut best_saving) = ((0, 0, 1), 0);
    for count in 2..=names.len().min(24) {
        let run = &names[..count];
        let (start, end) = shared_ends(run);
        if start == 0 || !is_plain(run[count - 1]) {
            break;
        }
        let saving = ((start + end) * (count - 1)).saturating_sub(2);
        if saving > best_saving {
            (best, best_saving) = ((start, end, count), saving);
        }
    }
    let ((start, end, count), first) = (best, names[0]);
    if count == 1 {
        return (first.to_owned(), 1);
    }
    let middles: Vec<_> =
        names[..count].iter().map(|name| &name[start..name.len() - end]).collect();
    (format!("{}{{{}}}{}", &first[..start], middles.join(","), &first[first.len() - end..]), count)
}

/// The lengths of the start and end that all `names` share. Both stop at a separator, so that
/// words stay whole.
fn shared_ends(names: &[&str]) -> (usize, usize) {
    const SEPARATORS: [char; 3] = ['-', '_', '.'];
    let start = common_start(names.iter().copied()).rfind(SEPARATORS).map_or(0, |at| at + 1);
    let rest = &names[0][start..];
    let mut endings = rest.match_indices(SEPARATORS).map(|(at, _)| &rest[at..]);
    let ending = endings.find(|ending| names.iter().all(|name| name[start..].ends_with(ending)));
    (start, ending.map_or(0, str::len))
}

fn common_start<'a>(texts: impl Iterator<Item = &'a str>) -> &'a str {
    let shorten = |common: &'a str, text: &str| {
        let length =
            common.bytes().zip(text.bytes()).take_while(|(left, right)| left == right).count();
        &common[..common.floor_char_boundary(length)]
    };
    texts.reduce(shorten).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(entries: &[(&str, &[&str])], expected: &str) {
        let entries = entries.iter().map(|(path, details)| Entry {
            path: path.to_string(),
            details: details.iter().map(|detail| detail.to_string()).collect(),
        });
        assert_eq!(render(&entries.collect::<Vec<_>>()), expected);
    }

    #[test]
    fn a_folder_with_one_file_is_written_with_it() {
        check(
            &[
                ("shop/cart.py", &["12:9 a"]),
                ("shop/pay.py", &["30:20 b"]),
                ("tests/t.py", &["8:17 c"]),
            ],
            "# shop/\n  cart.py\n    12:9 a\n  pay.py\n    30:20 b\n# tests/t.py\n    8:17 c\n",
        );
    }

    #[test]
    fn a_shared_start_and_a_chain_of_folders_are_written_once() {
        check(
            &[("a/b/c/d/x", &[]), ("a/b/c/d/y", &[]), ("a/b/e/z", &[]), ("a/b/top", &[])],
            "# a/b/\n  top\n## c/d/\n  x y\n## e/z\n",
        );
    }

    #[test]
    fn no_depth_overflows_the_stack_or_loses_a_file() {
        let stair = |depth| Entry { path: "a/".repeat(depth) + "f", details: Vec::new() };
        let entries: Vec<_> = (0..1000).map(stair).collect();
        let thread = std::thread::Builder::new().stack_size(256 << 10);
        let text = thread.spawn(move || render(&entries)).unwrap().join().unwrap();
        assert_eq!(text.matches('f').count(), 1000);
    }

    #[test]
    fn absolute_and_relative_paths_mix() {
        check(
            &[("main.rs", &["1"]), ("/usr/lib/a.rs", &["2"]), ("/usr/lib/b.rs", &["3"])],
            "# main.rs\n    1\n# /usr/lib/\n  a.rs\n    2\n  b.rs\n    3\n",
        );
    }

    #[test]
    fn names_fold_into_braces_and_odd_ones_are_quoted() {
        check(
            &[
                ("t/api-get.test.ts", &[]),
                ("t/api-put.test.ts", &[]),
                ("t/my notes", &[]),
                ("t/é", &[]),
            ],
            "# t/\n  api-{get,put}.test.ts \"my notes\" é\n",
        );
    }
}
