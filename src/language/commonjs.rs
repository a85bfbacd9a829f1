//! CommonJS exports, which TypeScript takes for symbols apart from what they export.

use super::{
    literals,
    target::Target,
    words::{occurrences, word_around, words},
};

/// Where the file of `declared` exports it under its own name.
pub fn exports_of(declared: &Target) -> Vec<Target> {
    let (text, name) = (declared.text.as_str(), &declared.name);
    let is_export = |mention: &Target| {
        let after = text[mention.word().end..].trim_start();
        // `is_key_of_list` reads the file up to the mention, so it comes last.
        (after.starts_with([',', '}']) || is_followed_by(after, ':', name))
            && is_key_of_list(mention)
            || is_assigned(mention) && is_followed_by(after, '=', name)
    };
    let offsets = literals::outside(text, name, "javascript").into_iter();
    offsets
        .map(|at| Target::at(&declared.file, declared.text.clone(), at))
        .filter(is_export)
        .collect()
}

/// Whether `declared` is an export, or is exported under its own name.
pub fn is_exported(declared: &Target) -> bool {
    is_assigned(declared) || is_key_of_list(declared) || !exports_of(declared).is_empty()
}

/// Whether `mention` is reached through its owner, as in `exports.total` or `cart.total`.
pub fn is_member(mention: &Target) -> bool {
    let before = &mention.text.as_str()[..mention.word().start];
    before.ends_with('.') && !before.ends_with("...")
}

/// What takes the place of `mention` when the export is renamed. Local names stay as they are.
pub fn renamed(mention: &Target, new_name: &str) -> Option<String> {
    let (text, word) = (mention.text.as_str(), mention.word());
    let after = text[word.end..].trim_start();
    let is_item = text[..word.start].trim_end().ends_with(['{', ',']);
    let after_list =
        after.split_once(['}', '(', ')', ';']).map_or("", |(_, rest)| rest.trim_start());
    let source = after_list.strip_prefix('=').and_then(|source| words(source).next());
    let is_unpacked =
        is_item && source.is_some_and(|source| source == "require" || is_module(text, source));
    let is_imported = is_item && after_list.starts_with("from");
    let is_short = after.starts_with([',', '}', '=']);
    match () {
        () if is_member(mention) => {
            let owner = text[..word.start - 1].trim_end_matches('?').trim_end();
            let is_required = owner.ends_with(')')
                && owner.rsplit_once('(').is_some_and(|(callee, _)| callee.ends_with("require"));
            (is_required || is_module(text, &owner[word_around(owner, owner.len())]))
                .then(|| new_name.into())
        }
        () if is_imported && is_short => Some(format!("{new_name} as {}", mention.name)),
        () if !is_imported && !is_unpacked && !is_key_of_list(mention) => None,
        () if is_short => Some(format!("{new_name}: {}", mention.name)),
        () => Some(new_name.into()),
    }
}

/// Whether `name` stands for a module in `text`. Another object's key only holds the same value.
fn is_module(text: &str, name: &str) -> bool {
    let is_bound = |at: usize| {
        let (before, after) = (text[..at].trim_end(), &text[at + name.len()..]);
        is_followed_by(after, '=', "require")
            || after.starts_with(" from")
            || before.strip_suffix('=').is_some_and(|lead| lead.trim_end().ends_with("exports"))
    };
    name == "exports" || occurrences(text, name).any(is_bound)
}

/// Whether `text` starts with `sign` and then `word`, however they are spaced.
fn is_followed_by(text: &str, sign: char, word: &str) -> bool {
    let rest = text.trim_start().strip_prefix(sign).map(str::trim_start);
    rest.is_some_and(|rest| &rest[word_around(rest, 0)] == word)
}

fn is_assigned(mention: &Target) -> bool {
    mention.text.as_str()[..mention.word().start].ends_with("exports.")
}

/// As in `module.exports = { total }`.
fn is_key_of_list(mention: &Target) -> bool {
    let before = &mention.text.as_str()[..mention.word().start];
    let list = before.rmatch_indices("module.exports").find_map(|(at, start)| {
        before[at + start.len()..].trim_start().strip_prefix('=')?.trim_start().strip_prefix('{')
    });
    list.map(|list| literals::code_of(list, "javascript")).is_some_and(|list| {
        let mut depths = list.chars().scan(0, |depth, character| {
            *depth += i32::from("{([".contains(character)) - i32::from("})]".contains(character));
            Some(*depth)
        });
        let last = depths.try_fold(0, |_, depth| (depth >= 0).then_some(depth));
        last == Some(0) && (list.trim().is_empty() || list.trim_end().ends_with(','))
    })
}
