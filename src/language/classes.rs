//! Class headers in Python and TypeScript, read without a parser.

use super::words::{occurrences, word_around, words};

/// How far a base's name may lie from the start of its header.
const MAX_HEADER_BYTES: usize = 10_000;

/// Where each base's name ends in a Python header, as after `Base` in `class C(m.Base[T]):`.
pub fn base_name_ends(header: &str) -> Vec<usize> {
    let (mut ends, mut open) = (Vec::new(), Vec::new());
    let (mut is_comment, mut name_end) = (false, None);
    for (at, character) in
        header.char_indices().take_while(|_| header.trim_start().starts_with("class "))
    {
        is_comment = character == '#' || is_comment && !matches!(character, '\n' | '\r');
        if is_comment || character.is_whitespace() {
            continue;
        }
        if open == ['('] && matches!(character, ',' | '[' | ')') {
            ends.extend(name_end);
        }
        let is_name = character.is_alphanumeric() || character == '_';
        name_end = is_name.then_some(at + character.len_utf8());
        match character {
            '(' | '[' => open.push(character),
            ')' | ']' => _ = open.pop(),
            ':' if open.is_empty() => break,
            _ => {}
        }
    }
    ends
}

/// The offset of the class's name, if the word at `offset` is a base in its header.
pub fn heir(text: &str, offset: usize, language: &str) -> Option<usize> {
    let base = word_around(text, offset);
    let from = text.floor_char_boundary(base.start.saturating_sub(MAX_HEADER_BYTES));
    let start = from + occurrences(&text[from..base.start], "class").last()?;
    let name_at = text.len() - text[start + "class".len()..].trim_start().len();
    let is_base = if language == "python" {
        base_name_ends(&text[start..]).contains(&(base.end - start))
    } else {
        // In `class A<T extends B> extends m.C`, only `C` is a base.
        let lead = &text[name_at..base.start];
        let qualified = lead.trim_end_matches(|last: char| !last.is_whitespace() && last != '<');
        qualified.trim_end().ends_with("extends")
            && !lead.contains('{')
            && lead.matches('<').count() + lead.matches("=>").count() == lead.matches('>').count()
            && words(lead).next() != Some("extends")
    };
    is_base.then_some(name_at)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_heir(text: &str, language: &str) -> bool {
        heir(text, text.rfind("Box").unwrap(), language) == text.find("Sub")
    }

    #[test]
    fn only_a_base_makes_an_heir() {
        for header in
            ["class Sub(Box):", "class Sub(m.Box[T]):", "class Sub(  # a)\n  Box  # b\n):"]
        {
            assert!(is_heir(header, "python"), "{header}");
        }
        for other in
            ["class Sub(list[Box]):", "class Sub:\n  x = f(Box)", "class Sub(A,  # Box,\n):"]
        {
            assert!(!is_heir(other, "python"), "{other}");
        }
        for header in ["class Sub extends Box {", "class Sub<T extends () => U> extends m.Box<T> {"]
        {
            assert!(is_heir(header, "typescript"), "{header}");
        }
        for other in [
            "class Sub<T extends Box> {",
            "class Sub extends A<Box> {",
            "class Sub implements Box {",
            "class Sub {}\ninterface I extends Box {",
        ] {
            assert!(!is_heir(other, "typescript"), "{other}");
        }
    }
}
