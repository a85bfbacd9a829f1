//! The whole lines of one declaration, with its comments, attributes and overloads.

use std::ops::Range;

use bifrost_actors::text::Text;

use super::{
    Question,
    literals::quoted_length,
    locate, lookup,
    words::{line_comment, occurrences, words},
};
use crate::{Call, Result};

/// The numbers of the lines that declare `symbol` in the file that the caller named, and a note if
/// the name could also have meant others.
pub async fn lines_of(
    call: &Call,
    given: &str,
    symbol: &str,
) -> Result<(Range<usize>, Option<String>)> {
    let (site, file) = locate(call, given).await?;
    let file = &file;
    Question::about(call, &site, "read", file)
        .ask(|view| async move {
            let lookup::Declaration { symbol: declaration, note } =
                lookup::declaration(&view, file, symbol, true).await?;
            let text = view.open(file)?;
            let layout = Layout { text: &text, language: view.language_of(file) };
            // A range that ends with a line break does not include the next line.
            let source = text.as_str()[declaration.span.clone()].trim_end();
            // Some servers give a variable the range of its name alone.
            let is_name_only = words(source).eq([source]);
            let end = declaration.span.start
                + if is_name_only {
                    statement_length(&text.as_str()[declaration.span.start..])
                } else {
                    source.len()
                };
            let mut first = layout.lead_in_start(text.point(declaration.span.start).line);
            while let Some(earlier) = layout.namesake_above(first, declaration.short_name()) {
                first = layout.lead_in_start(earlier);
            }
            Ok((first..text.point(end).line + 1, note))
        })
        .await
}

struct Layout<'a> {
    text: &'a Text,
    language: &'a str,
}

impl Layout<'_> {
    fn line(&self, number: usize) -> &str {
        self.text.line(number).unwrap_or_default()
    }

    /// The first of the comments and attributes above line `first`. Not every server counts them
    /// in.
    fn lead_in_start(&self, mut first: usize) -> usize {
        let comment = line_comment(self.language);
        let attribute = match self.language {
            "rust" => "#[",
            "csharp" => "[",
            "c" | "cpp" => "template",
            "shellscript" | "ruby" | "elixir" | "lua" | "haskell" | "sql" => comment,
            _ => "@",
        };
        loop {
            let above = self.line(first - 1).trim();
            let is_comment = above.starts_with(comment) && !above[comment.len()..].starts_with('!');
            if is_comment || above.starts_with(attribute) && !above.ends_with(['{', '}', ';']) {
                first -= 1;
                continue;
            }
            let opening = above
                .ends_with("*/")
                .then(|| (1..first).rfind(|number| self.line(*number).contains("/*")))
                .flatten();
            match opening.filter(|number| self.line(*number).trim_start().starts_with("/*")) {
                Some(opening) => first = opening,
                None => return first,
            }
        }
    }

    /// The Python `def` of the same name just above line `first`: an overload, or a property's
    /// getter. pyright lists only the last of them.
    fn namesake_above(&self, first: usize, name: &str) -> Option<usize> {
        let indentation = |line: &str| line.len() - line.trim_start().len();
        let own = indentation(self.line(first));
        let begins_statement = |number: &usize| {
            let line = self.line(*number);
            indentation(line) <= own
                && !line.trim().is_empty()
                && !line.trim_start().starts_with(')')
        };
        let above = (1..first).rfind(begins_statement).filter(|_| self.language == "python")?;
        let line = self.line(above);
        (indentation(line) == own && occurrences(line, &format!("def {name}")).next().is_some())
            .then_some(above)
    }
}

/// How far the statement that starts `source` runs: to a line's end outside brackets and strings.
fn statement_length(source: &str) -> usize {
    let (mut depth, mut at) = (0_usize, 0);
    while let Some(character) = source[at..].chars().next() {
        let rest = &source[at..];
        at += match (character, quoted_length(rest, true)) {
            (_, Some(length)) => length,
            ('\n', _) if depth == 0 && !source[..at].trim_end_matches('\r').ends_with('\\') => {
                return at;
            }
            ('#', _) => rest.find('\n').unwrap_or(rest.len()),
            ('(' | '[' | '{', _) => {
                depth += 1;
                1
            }
            (')' | ']' | '}', _) => {
                depth = depth.saturating_sub(1);
                1
            }
            _ => character.len_utf8(),
        };
    }
    source.trim_end().len()
}
