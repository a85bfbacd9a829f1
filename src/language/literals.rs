//! Tells code from strings and comments, well enough to choose what to ask a server about.

use super::words::{line_comment, occurrences};

/// The occurrences of `name` outside strings and comments.
pub fn outside<'a>(text: &'a str, name: &'a str, language: &'a str) -> impl Iterator<Item = usize> {
    let mut read = 0;
    occurrences(text, name).filter(move |&at| {
        while read < at {
            match text[read..at].find(['"', '\'', '`', '/', '#']) {
                Some(gap) => read += gap + length_at(text, read + gap, language),
                None => read = at,
            }
        }
        read == at
    })
}

/// The length of the string or comment that starts at `at`, or else 1.
fn length_at(text: &str, at: usize, language: &str) -> usize {
    let rest = &text[at..];
    let through = |end: &str| rest.find(end).map_or(rest.len(), |length| length + end.len());
    let is_python = language == "python";
    if rest.starts_with(line_comment(language)) {
        return rest.find(['\n', '\r']).unwrap_or(rest.len());
    } else if rest.starts_with("/*") && !is_python {
        return through("*/");
    }
    let hashes = &text[text[..at].trim_end_matches('#').len()..at];
    match (language, rest.as_bytes()[0]) {
        ("rust", b'"') if text[..at - hashes.len()].ends_with('r') => {
            let end = format!("\"{hashes}");
            rest[1..].find(&end).map_or(rest.len(), |length| 1 + length + end.len())
        }
        ("rust", b'"') => string_length(rest, "\"", true),
        // A lifetime.
        ("rust", b'\'') if !rest[1..].starts_with('\\') && rest.chars().nth(2) != Some('\'') => 1,
        _ => quoted_length(rest, is_python).unwrap_or(1),
    }
}

/// The length of the string that `source` starts with, if it does.
pub fn quoted_length(source: &str, has_triple_quotes: bool) -> Option<usize> {
    let quotes = ["\"\"\"", "'''", "`", "\"", "'"];
    let quotes = &quotes[if has_triple_quotes { 0 } else { 2 }..];
    let quote = quotes.iter().find(|quote| source.starts_with(**quote))?;
    Some(string_length(source, quote, !["\"", "'"].contains(quote)))
}

fn string_length(source: &str, quote: &str, spans_lines: bool) -> usize {
    let mut characters = source.char_indices().skip(quote.len());
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' => _ = characters.next(),
            '\n' if !spans_lines => return at,
            _ if source[at..].starts_with(quote) => return at + quote.len(),
            _ => {}
        }
    }
    source.len()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_last_name_is_code() {
        for (language, text) in [
            ("python", "'n' \"it's n\" # n\n'''\nn\n''' 4 // n"),
            ("typescript", "/* n\nn */ `\nn` '\\'n' // n\nthis.#n"),
            ("typescript", "<p>it's n</p>\nn"),
            ("rust", "r#\"\" n\"# \"\nn\" r\"\\\" '\"' '\\'' 'é' &'a n"),
            ("c", "#define X \"n\" n"),
        ] {
            let found: Vec<_> = super::outside(text, "n", language).collect();
            assert_eq!(found, [text.len() - 1], "{text}");
        }
    }
}
