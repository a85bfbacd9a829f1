//! Class headers in Python, TypeScript and C++, read without a parser.

use super::words::{is_script, is_word, occurrences, word_around};

/// How far a base's name may lie from the start of its header.
const MAX_HEADER_BYTES: usize = 10_000;

/// Where each base's name ends in the header that starts `source`.
pub fn base_name_ends(source: &str, language: &str) -> Vec<usize> {
    if language == "python" { parenthesised_bases(source) } else { listed_bases(source, language) }
}

/// As after `Base` in `class C<T extends U> extends m.Base<T> {` or `struct C : public m::Base {`.
fn listed_bases(source: &str, language: &str) -> Vec<usize> {
    let (mut ends, mut depth, mut is_listing) = (Vec::new(), 0_usize, false);
    for (at, character) in source.char_indices() {
        let (before, rest) = source.split_at(at);
        match character {
            '{' | ';' if depth == 0 => break,
            '<' => depth += 1,
            '>' if !before.ends_with('=') => depth = depth.saturating_sub(1),
            _ if depth > 0 => {}
            ':' => {
                is_listing |=
                    !is_script(language) && !before.ends_with(':') && !rest.starts_with("::")
            }
            _ if before.ends_with(is_word) => {}
            _ => match &rest[word_around(rest, 0)] {
                "" | "private" | "protected" | "public" | "virtual" => {}
                "extends" => is_listing = true,
                "implements" => break,
                name if rest[name.len()..].starts_with(['.', ':']) => {}
                name => ends.extend(is_listing.then_some(at + name.len())),
            },
        }
    }
    ends
}

/// As after `Base` in `class C(m.Base[T]):`.
fn parenthesised_bases(header: &str) -> Vec<usize> {
    let (mut ends, mut open) = (Vec::new(), Vec::new());
    let (mut is_comment, mut is_keyword, mut name_end) = (false, false, None);
    for (at, character) in
        header.char_indices().take_while(|_| header.trim_start().starts_with("class "))
    {
        is_comment = character == '#' || is_comment && !matches!(character, '\n' | '\r');
        if is_comment || character.is_whitespace() {
            continue;
        }
        if open == ['('] && matches!(character, ',' | '[' | ')') {
            ends.extend(name_end.filter(|_| !is_keyword));
        }
        // From `metaclass=` on there are no bases.
        is_keyword |= open == ['('] && character == '=';
        name_end = is_word(character).then_some(at + character.len_utf8());
        match character {
            '(' | '[' => open.push(character),
            ')' | ']' => _ = open.pop(),
            ':' if open.is_empty() => break,
            _ => {}
        }
    }
    ends
}

/// The offset of the class's name, if the word at `offset` is a base in its header. `text` has no
/// comments.
pub fn heir(text: &str, offset: usize, language: &str) -> Option<usize> {
    let base = word_around(text, offset);
    let from = text.floor_char_boundary(base.start.saturating_sub(MAX_HEADER_BYTES));
    let keywords =
        ["class", "struct"].map(|word| occurrences(&text[from..base.start], word).last());
    let start = from + keywords.into_iter().max()??;
    let name_at = text.len() - text[word_around(text, start).end..].trim_start().len();
    // An anonymous class has no name to be called by.
    let is_base = !text[name_at..].starts_with("extends ")
        && base_name_ends(&text[start..], language).contains(&(base.end - start));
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
        for other in [
            "class Sub(list[Box]):",
            "class Sub(metaclass=Box):",
            "class Sub:\n  x = f(Box)",
            "class Sub(A,  # Box,\n):",
        ] {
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
        assert!(is_heir("class Sub final : private A, public m::Box<T> {", "cpp"));
    }
}
