//! The whole lines of one declaration, with its comments and attributes.

use std::ops::Range;

use bifrost_actors::text::Text;

use super::{Fault, Question, locate, target};
use crate::{Call, Result};

/// What can stand on the lines before a declaration and belong to it. Not every server counts them in.
const LEAD_INS: [&str; 7] = ["//", "#[", "# ", "@", "[", "template", "--"];

/// The numbers of the lines that declare `symbol` in the file that the caller named.
pub async fn lines_of(call: &Call, given: &str, symbol: &str) -> Result<Range<usize>> {
    let (site, file) = locate(call, given).await?;
    let file = &file;
    Question::about(call, &site, "read", file)
        .ask(|view| async move {
            let span = target::declaration(&view, file, symbol).await?.span;
            let text = view.open(file)?;
            // A range that ends with a line break does not include the next line.
            let end = span.start + text.as_str()[span.clone()].trim_end().len();
            let (first, last) = (text.point(span.start).line, text.point(end).line);
            let last = if first == last { statement_end(&text, first) } else { last };
            if view.is_outdated().await? {
                Err(Fault::Outdated)
            } else {
                Ok(lead_in_start(&text, first)..last + 1)
            }
        })
        .await
}

fn lead_in_start(text: &Text, mut first: usize) -> usize {
    let line = |number: usize| text.line(number).unwrap_or_default().trim();
    loop {
        let above = line(first - 1);
        if above.ends_with("*/") {
            match (1..first)
                .rfind(|number| line(*number).contains("/*"))
                .filter(|number| line(*number).starts_with("/*"))
            {
                Some(opening) => first = opening,
                None => return first,
            }
        } else if (above == "#" || LEAD_INS.iter().any(|start| above.starts_with(start)))
            && !above.starts_with("//!")
            && !above.ends_with(['{', ';'])
            || above.starts_with("///")
        {
            first -= 1;
        } else {
            return first;
        }
    }
}

/// Servers give a variable the range of its name alone, while its value can run over many lines.
fn statement_end(text: &Text, first: usize) -> usize {
    let (mut depth, mut quotes) = (0, 0);
    let is_last = |number: &usize| {
        let line = text.line(*number).unwrap_or_default();
        depth += line.matches(['(', '[', '{']).count() as isize
            - line.matches([')', ']', '}']).count() as isize;
        quotes += line.matches("\"\"\"").count() + line.matches("'''").count();
        depth <= 0 && quotes % 2 == 0 && !line.ends_with('\\')
    };
    (first..=text.line_count()).find(is_last).unwrap_or(first)
}
