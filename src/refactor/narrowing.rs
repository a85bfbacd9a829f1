//! Splits a rename's wide edit into the words that it changes.
//!
//! jdtls 1.57 sends one edit from a file's first use to its last. The mentions between, such as
//! the calls of an overload, would pass for renamed.

use bifrost_actors::text::{Text, Units};

use super::workspace_edit::TextEdit;
use crate::syntax::words::is_word;

/// The edits of `name` that `edit` comes to, or `edit` itself if it changes anything else. With
/// `is_alone`, other words that it swaps stay as they are.
pub fn narrowed(
    edit: TextEdit,
    text: &Text,
    units: Units,
    name: &str,
    is_alone: bool,
) -> Vec<TextEdit> {
    let span = text.span_of_range(edit.range, units);
    let old = text.as_str().get(span.clone()).unwrap_or_default();
    let Some(changes) = changed_words(old, &edit.new_text, name, is_alone) else {
        return vec![edit];
    };
    let position = |at: usize| text.position(span.start + at, units);
    let edits = changes.into_iter().map(|(at, new_text)| TextEdit {
        range: lsp_types::Range::new(position(at), position(at + name.len())),
        new_text: new_text.into(),
    });
    edits.collect()
}

/// Where in `old` the word `name` became another in `new`, if nothing else differs.
fn changed_words<'a>(
    old: &str,
    new: &'a str,
    name: &str,
    is_alone: bool,
) -> Option<Vec<(usize, &'a str)>> {
    let (old, new) = (runs(old), runs(new));
    let differing = old.iter().zip(&new).filter(|((_, old), (_, new))| old != new);
    let is_kept = |word: &str| is_alone && word != name && word.starts_with(is_word);
    let differing = differing.filter(|((_, old), _)| !is_kept(old));
    let changes = differing.map(|((at, old), (_, new))| (*old == name).then_some((*at, *new)));
    let changes = changes.collect::<Option<Vec<_>>>()?;
    (old.len() == new.len() && (is_alone || !changes.is_empty())).then_some(changes)
}

/// The words of `text` and the stretches between them, each with its offset.
fn runs(text: &str) -> Vec<(usize, &str)> {
    let (mut runs, mut start) = (Vec::new(), 0);
    while let Some(first) = text[start..].chars().next() {
        let length = text[start..].find(|letter| is_word(letter) != is_word(first));
        let end = length.map_or(text.len(), |length| start + length);
        runs.push((start, &text[start..end]));
        start = end;
    }
    runs
}

#[test]
fn only_an_edit_that_swaps_the_name_is_split() {
    let changed = |new| changed_words("a(1); a(\"é\"); ab; a", new, "a", false);
    assert_eq!(changed("ab(1); a(\"é\"); ab; ab"), Some(vec![(0, "ab"), (19, "ab")]));
    assert_eq!(changed("b(2); a(\"é\"); ab; b"), None);
    assert_eq!(changed("b(1); a(\"é\"); ab; a: b"), None);
}
