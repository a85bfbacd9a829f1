//! Whether a use of a function or a class is a call, by the text around it.

use super::words::{is_word, word_around};

pub fn is_called(text: &str, offset: usize, language: &str) -> bool {
    let name = word_around(text, offset);
    let is_path = |character: char| is_word(character) || character == '.';
    let before = text[..name.start].trim_end_matches(is_path);
    let after = text[name.end..].trim_start_matches(['?', '!', ':', '.']);
    let is_decorator = before.ends_with('@') && !text[name.end..].starts_with('.');
    let is_element = has_elements(language)
        && before.strip_suffix('<').is_some_and(|lead| !lead.ends_with(is_path));
    let is_annotated = text[name.end..].starts_with(':') && !text[name.end..].starts_with("::");
    let has_arguments = !is_annotated
        && after_type_arguments(after).trim_start_matches(' ').starts_with(['(', '`']);
    let is_new = before.ends_with("new ") && !text[name.end..].starts_with('.');
    has_arguments || is_new || is_decorator || is_element
}

/// Whether the language has JSX.
pub fn has_elements(language: &str) -> bool {
    matches!(language, "javascript" | "javascriptreact" | "typescriptreact")
}

/// `text` without the `<…>` or `[…]` that it starts with.
fn after_type_arguments(text: &str) -> &str {
    if !text.starts_with(['<', '[']) {
        return text;
    }
    let mut depth = 0_usize;
    for (at, character) in text.char_indices() {
        match character {
            '<' | '[' => depth += 1,
            '>' if text[..at].ends_with(['=', '-']) => {}
            '>' | ']' if depth == 1 => return &text[at + 1..],
            '>' | ']' => depth -= 1,
            _ => {}
        }
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn type_arguments_alone_make_no_call() {
        let is_called =
            |text: &str| super::is_called(text, text.find("Box").unwrap(), "typescriptreact");
        for call in [
            "Box(1)",
            "Box (1)",
            "Box?.(1)",
            "Box`a`",
            "Box<A<() => B>>(1)",
            "Box[int](1)",
            "Box::<u8>(1)",
            "new m.Box;",
            "@Box\ndef f(): ...",
            "return <Box size={1} />",
        ] {
            assert!(is_called(call), "{call}");
        }
        for other in [
            "f(b: Box<number>)",
            "f(): Box<A> {",
            "b: Box[int] = f()",
            "Array<Box>",
            "Box.make()",
            "new Box.Lid()",
            "@Box.register",
            "except Box: (a)",
            "Box<",
        ] {
            assert!(!is_called(other), "{other}");
        }
    }
}
