//! Identifiers and comments in source text, found without a parser.

use std::ops::Range;

fn is_word(character: char) -> bool {
    // The range is the combining accents, which decomposed names hold.
    character.is_alphanumeric() || matches!(character, '_' | '$' | '\u{300}'..='\u{36f}')
}

/// Whether `line` looks like a comment, in the languages that are built in.
pub fn is_comment(line: &str) -> bool {
    ["//", "/*", "* ", "# "].iter().any(|start| line.trim_start().starts_with(start))
}

/// The identifiers in `text`.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_word(character)).filter(|word| !word.is_empty())
}

/// Where `symbol` stands in `text` without being part of a longer word.
pub fn occurrences<'a>(text: &'a str, symbol: &'a str) -> impl Iterator<Item = usize> + 'a {
    text.match_indices(symbol).map(|(at, _)| at).filter(move |&at| {
        let joins_before = symbol.starts_with(is_word) && text[..at].ends_with(is_word);
        let joins_after =
            symbol.ends_with(is_word) && text[at + symbol.len()..].starts_with(is_word);
        !symbol.is_empty() && !joins_before && !joins_after
    })
}

/// The occurrences of `symbol` that are not on a comment line.
pub fn in_code<'a>(text: &'a str, symbol: &'a str) -> impl Iterator<Item = usize> + 'a {
    let line_start = |at: usize| text[..at].rfind('\n').map_or(0, |end| end + 1);
    occurrences(text, symbol).filter(move |&at| !is_comment(&text[line_start(at)..at]))
}

/// The identifier that holds or ends at `offset`.
pub fn word_around(text: &str, offset: usize) -> Range<usize> {
    let start = text[..offset].trim_end_matches(is_word).len();
    start..text.len() - text[offset..].trim_start_matches(is_word).len()
}

/// What starts a comment that runs to the end of the line.
pub fn line_comment(language: &str) -> &'static str {
    match language {
        "python" | "shellscript" | "ruby" | "elixir" => "#",
        "lua" | "haskell" | "sql" => "--",
        _ => "//",
    }
}
