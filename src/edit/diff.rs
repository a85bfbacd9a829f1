//! A change as a unified diff that `git apply` takes.

use std::{borrow::Cow, fmt::Write, time::Instant};

use bifrost_actors::{journal::Bytes, text::Text};
use similar::{Algorithm, DiffTag};

use super::change::{Change, DIFF_PATIENCE};

const CONTEXT: usize = 3;

/// The diff of `change`, whose file goes from the name `from` to the name `to`.
pub fn unified(change: &Change, from: &str, to: &str) -> String {
    let file = &change.file;
    if change.is_idle() {
        return String::new();
    }
    let (a, b) = (quoted("a/", from), quoted("b/", to));
    let mut diff = format!("diff --git {a} {b}\n");
    match (&file.old, &file.new) {
        (None, _) => diff.push_str("new file mode 100644\n"),
        (_, None) => diff.push_str("deleted file mode 100644\n"),
        _ if from == to => {}
        _ => _ = writeln!(diff, "rename from {}\nrename to {}", quoted("", from), quoted("", to)),
    }

    let (old, new) = (marked(&file.old, &change.old_text), marked(&file.new, &change.new_text));
    let rows = rows(change, &old, &new);
    if old != new {
        let name = |name: String, bytes: &Option<Bytes>| match bytes {
            None => "/dev/null".into(),
            Some(_) if name.contains(' ') => name + "\t",
            Some(_) => name,
        };
        _ = writeln!(diff, "--- {}\n+++ {}", name(a, &file.old), name(b, &file.new));
        write_hunks(&mut diff, &rows);
    }
    diff
}

/// The text with its UTF-8 byte order mark, which git sees as part of the first line.
fn marked<'a>(bytes: &Option<Bytes>, text: &'a Text) -> Cow<'a, str> {
    match bytes {
        Some(bytes) if bytes.starts_with(b"\xEF\xBB\xBF") => {
            format!("\u{FEFF}{}", text.as_str()).into()
        }
        _ => text.as_str().into(),
    }
}

/// Every line of both texts with its sign. Only the lines of each hunk are diffed, which keeps the
/// time linear in the number of hunks.
fn rows<'a>(change: &Change, old: &'a str, new: &'a str) -> Vec<(char, &'a str)> {
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let deadline = Some(Instant::now() + DIFF_PATIENCE);
    let mut rows = Vec::new();
    let mut add = |old: &[&'a str], new: &[&'a str]| {
        if old == new {
            return rows.extend(old.iter().map(|line| (' ', *line)));
        }
        for step in similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, deadline) {
            let sign = if step.tag() == DiffTag::Equal { ' ' } else { '-' };
            rows.extend(step.old_range().map(|line| (sign, old[line])));
            rows.extend(step.new_range().filter(|_| sign == '-').map(|line| ('+', new[line])));
        }
    };
    // The stretches between hunks differ only where a mark or a final newline has moved.
    let cuts = change.hunks.iter();
    let cuts =
        cuts.flat_map(|hunk| [(hunk.old.start, hunk.new.start), (hunk.old.end, hunk.new.end)]);
    let (mut was, mut is) = (0, 0);
    for (old_cut, new_cut) in cuts.chain([(old.len(), new.len())]) {
        add(&old[was..old_cut], &new[is..new_cut]);
        (was, is) = (old_cut, new_cut);
    }
    rows
}

fn write_hunks(diff: &mut String, rows: &[(char, &str)]) {
    let changed: Vec<usize> = (0..rows.len()).filter(|&row| rows[row].0 != ' ').collect();
    let sizes = |rows: &[(char, &str)]| {
        ['+', '-'].map(|other| rows.iter().filter(|(sign, _)| *sign != other).count())
    };
    let (mut counted, mut old_line, mut new_line) = (0, 0, 0);
    for group in changed.chunk_by(|row, next| next - row <= 2 * CONTEXT + 1) {
        let start = group[0].saturating_sub(CONTEXT);
        let end = (group[group.len() - 1] + CONTEXT + 1).min(rows.len());
        let ([old_skipped, new_skipped], [old, new]) =
            (sizes(&rows[counted..start]), sizes(&rows[start..end]));
        (counted, old_line, new_line) = (start, old_line + old_skipped, new_line + new_skipped);
        _ = writeln!(
            diff,
            "@@ -{},{old} +{},{new} @@",
            old_line + old.min(1),
            new_line + new.min(1)
        );
        for (sign, line) in &rows[start..end] {
            diff.push(*sign);
            diff.push_str(line);
            if !line.ends_with('\n') {
                diff.push_str("\n\\ No newline at end of file\n");
            }
        }
    }
}

fn quoted(prefix: &str, name: &str) -> String {
    let is_special = |character: char| character.is_ascii_control() || "\"\\".contains(character);
    if !name.contains(is_special) {
        return format!("{prefix}{name}");
    }
    let escaped = name.chars().map(|character| match is_special(character) {
        true => format!("\\{:03o}", u32::from(character)),
        false => character.into(),
    });
    format!("\"{prefix}{}\"", escaped.collect::<String>())
}
