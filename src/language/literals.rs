//! Tells code from strings and comments, well enough to choose what to ask a server about.

use std::ops::Range;

use super::words::{is_script, is_word, line_comment, occurrences};

/// The occurrences of `name` outside strings and comments.
pub fn outside(text: &str, name: &str, language: &str) -> Vec<usize> {
    occurrences(&code_of(text, language), name).collect()
}

/// `text` with a space for each byte of its strings and comments. Code within a string stays.
pub fn code_of(text: &str, language: &str) -> String {
    let mut code = text.as_bytes().to_vec();
    // For each `${` that is open, how many braces are open within it.
    let mut embedded = Vec::<usize>::new();
    let mut at = 0;
    while let Some(gap) = text[at..].find(['"', '\'', '`', '/', '#', '{', '}']) {
        at += gap;
        let length = match (text.as_bytes()[at], embedded.last_mut()) {
            (b'{', Some(depth)) => {
                *depth += 1;
                None
            }
            (b'}', Some(depth @ 1..)) => {
                *depth -= 1;
                None
            }
            (b'}', Some(_)) => embedded.pop().map(|_| template_length(&text[at..], &mut embedded)),
            (b'`', _) if is_script(language) => Some(template_length(&text[at..], &mut embedded)),
            _ => length_at(text, at, language),
        };
        let span = at..at + length.unwrap_or(0);
        at = span.end.max(at + 1);
        code[span.clone()].fill(b' ');
        if language == "python" {
            for field in format_fields(text, span) {
                code[field.clone()].copy_from_slice(text[field].as_bytes());
            }
        }
    }
    String::from_utf8(code).unwrap_or_default()
}

/// The length of the piece of a template that starts `source`, through the next `${` or its end.
fn template_length(source: &str, embedded: &mut Vec<usize>) -> usize {
    let length = length_through(source, 1, &["`", "${"], true);
    embedded.extend(source[1..length].ends_with("${").then_some(0));
    length
}

/// The code between the braces of the string at `span`, if it is an f-string.
fn format_fields(text: &str, span: Range<usize>) -> Vec<Range<usize>> {
    let prefix = &text[text[..span.start].trim_end_matches(is_word).len()..span.start];
    let is_formatted = prefix.len() <= 2 && prefix.contains(['f', 'F', 't', 'T']);
    let mut fields = Vec::new();
    let mut at = span.start;
    while is_formatted
        && text[span.start..].starts_with(['"', '\''])
        && let Some(gap) = text[at..span.end].find('{')
    {
        let rest = &text[at + gap + 1..span.end];
        let length = rest.find(['{', '}', '"', '\'', ':', '!']).unwrap_or(rest.len());
        fields.push(at + gap + 1..at + gap + 1 + length);
        at += gap + 1 + if rest.starts_with('{') { 1 } else { length };
    }
    // An open bracket would seem to hold the lines that follow.
    let count = |field: &str, brackets: [char; 2]| field.matches(brackets).count();
    for field in &mut fields {
        let code = &text[field.clone()];
        if count(code, ['(', '[']) != count(code, [')', ']']) {
            field.end = field.start + code.find(['(', '[', ')', ']']).unwrap_or_default();
        }
    }
    fields
}

/// The length of the string, pattern or comment that starts at `at`, if one does.
fn length_at(text: &str, at: usize, language: &str) -> Option<usize> {
    let (before, rest) = text.split_at(at);
    let is_python = language == "python";
    if rest.starts_with(line_comment(language)) {
        return Some(rest.find(['\n', '\r']).unwrap_or(rest.len()));
    } else if rest.starts_with("/*") && !is_python {
        return Some(rest[2..].find("*/").map_or(rest.len(), |length| length + 4));
    }
    match (language, rest.as_bytes()[0]) {
        ("rust", b'"') if before.trim_end_matches('#').ends_with('r') => {
            let end = format!("\"{}", &before[before.trim_end_matches('#').len()..]);
            Some(rest[1..].find(&end).map_or(rest.len(), |length| 1 + length + end.len()))
        }
        ("rust", b'"') => Some(length_through(rest, 1, &["\""], true)),
        // A lifetime.
        ("rust", b'\'') if !rest[1..].starts_with('\\') && rest.chars().nth(2) != Some('\'') => {
            None
        }
        (_, b'/') if is_script(language) => {
            let lead = before.trim_end();
            let is_pattern = lead.ends_with(['(', ',', '=', ':', '[', '!', '&', '|', '?'])
                || lead.ends_with("return");
            is_pattern.then(|| length_through(rest, 1, &["/"], false))
        }
        _ => quoted_length(rest, is_python),
    }
}

/// The length of the string that `source` starts with, if it does.
pub fn quoted_length(source: &str, has_triple_quotes: bool) -> Option<usize> {
    let quotes = ["\"\"\"", "'''", "`", "\"", "'"];
    let quotes = &quotes[if has_triple_quotes { 0 } else { 2 }..];
    let quote = quotes.iter().find(|quote| source.starts_with(**quote))?;
    Some(length_through(source, quote.len(), &[quote], !["\"", "'"].contains(quote)))
}

/// How far `source` runs through the first of `ends` past `start` that is not escaped.
fn length_through(source: &str, start: usize, ends: &[&str], spans_lines: bool) -> usize {
    let mut characters = source.char_indices().skip(start);
    while let Some((at, character)) = characters.next() {
        if character == '\\' {
            characters.next();
        } else if character == '\n' && !spans_lines {
            return at;
        } else if let Some(end) = ends.iter().find(|end| source[at..].starts_with(**end)) {
            return at + end.len();
        }
    }
    source.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_name_is_code() {
        for (language, text) in [
            ("python", "'n' \"it's n\" # n\n'''\nn\n''' 4 // n"),
            ("python", "f'n {{n}} {d[\"n\"]} {a:n} {b.n}'"),
            ("typescript", "/* n\nn */ `\nn` '\\'n' // n\nthis.#n"),
            ("typescript", "<p>it's n</p>\nn"),
            ("javascript", "x = /`n/; `n ${f({a: `n`})} n ${a / n}`"),
            ("rust", "r#\"\" n\"# \"\nn\" r\"\\\" '\"' '\\'' 'é' &'a n"),
            ("c", "#define X \"n\" n"),
        ] {
            assert_eq!(outside(text, "n", language), [text.rfind('n').unwrap()], "{text}");
        }
    }

    #[test]
    fn any_text_keeps_its_length() {
        let pieces =
            ["f", "r", "é", "\"", "'", "`", "${", "{", "}", "/", "*", "#", "\\", "\n", "(", "="];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let text: String = (0..12).filter_map(|_| random.choice(pieces)).collect();
            for language in ["python", "typescript", "rust", "c"] {
                assert_eq!(code_of(&text, language).len(), text.len(), "{text:?}");
            }
        }
    }
}
