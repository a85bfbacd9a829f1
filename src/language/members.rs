//! Where classes declare a member.

use std::path::Path;

use bifrost_actors::backend::View;

use super::{
    Fault,
    ancestry::Class,
    features::if_supported,
    literals, symbols,
    target::Target,
    words::{is_word, occurrences, words},
};

/// One declaration of a method or an attribute.
pub struct Member {
    pub name: Target,
    pub class: Class,
    pub class_name: String,
}

/// The members called `name` of the classes in `file`.
pub async fn of(view: &View, file: &Path, name: &str) -> Result<Vec<Member>, Fault> {
    let (Ok(source), language) = (view.source(file), view.language_of(file)) else {
        return Ok(Vec::new());
    };
    let text = source.text;
    let member = |class_at: usize, name_at: usize| Member {
        name: Target::at(file, text.clone(), name_at),
        class: (file.to_owned(), text.point(class_at).line),
        class_name: words(&text.as_str()[class_at..]).next().unwrap_or_default().to_owned(),
    };
    // Not every Python server's outline has what methods assign to `self`.
    if language == "python" {
        let found = in_python(text.as_str(), name).into_iter();
        return Ok(found.map(|(class_at, name_at)| member(class_at, name_at)).collect());
    }
    let code = literals::code_of(text.as_str(), language);
    let has = |word: &str| occurrences(&code, word).next().is_some();
    if matches!(language, "c" | "go" | "rust") || !has(name) || !has("class") && !has("struct") {
        return Ok(Vec::new());
    }
    let outline = if_supported(symbols::of(view, file).await)?.unwrap_or_default();
    let named = outline.iter().filter(|symbol| symbol.short_name() == name && !symbol.is_local);
    let members = named.filter_map(|symbol| {
        let class = symbols::class_around(&outline, symbol.name_at)?;
        (symbol.containers.last() == Some(&class.name))
            .then(|| member(class.name_at, symbol.name_at))
    });
    Ok(members.collect())
}

/// A `class` or a `def` that is open.
struct Block {
    indentation: usize,
    class_at: Option<usize>,
}

/// Each `def name`, `name = …` and `self.name = …` in a class: where the class is named, and where
/// the member is.
fn in_python(text: &str, name: &str) -> Vec<(usize, usize)> {
    let code = literals::code_of(text, "python");
    let (mut members, mut blocks) = (Vec::new(), Vec::<Block>::new());
    let (mut start, mut depth, mut is_continued) = (0, 0_usize, false);
    for line in code.split_inclusive(['\n', '\r']) {
        let (statement, line_at) = (line.trim_start(), start);
        let indentation = line.len() - statement.len();
        start += line.len();
        let is_statement = depth == 0 && !is_continued && !statement.is_empty();
        if is_statement {
            blocks.retain(|block| block.indentation < indentation);
        }
        for at in occurrences(line, name) {
            let (before, after) = (&line[indentation..at], line[at + name.len()..].trim_start());
            // As in `a, name = …` and `a = name = …`.
            let is_among_targets = || {
                before.chars().all(|part| is_word(part) || ",.= ".contains(part))
                    && !before.contains("lambda")
            };
            let is_assigned = after.starts_with([':', '=']) && !after.starts_with("==")
                || after.starts_with(',')
                    && after.split('(').next().is_some_and(|rest| rest.contains(" = "));
            let is_bare = before.is_empty()
                || before.ends_with(' ') && !after.starts_with(':') && is_among_targets();
            let is_direct = matches!(before, "def " | "async def ") || is_bare && is_assigned;
            let class_at = if is_statement && is_direct {
                blocks.last().and_then(|block| block.class_at)
            } else if is_assigned && before.ends_with("self.") {
                blocks.iter().rev().find_map(|block| block.class_at)
            } else {
                None
            };
            members.extend(class_at.map(|class_at| (class_at, line_at + at)));
        }
        let starts_with = |word: &str| is_statement && statement.starts_with(word);
        if starts_with("class ") || starts_with("def ") || starts_with("async def ") {
            let class_at = starts_with("class ")
                .then(|| start - statement["class".len()..].trim_start().len());
            blocks.push(Block { indentation, class_at });
        }
        depth += line.matches(['(', '[', '{']).count();
        depth = depth.saturating_sub(line.matches([')', ']', '}']).count());
        is_continued = line.trim_end().ends_with('\\') || is_continued && line == "\n";
    }
    members
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_member_is_told_from_an_argument_a_local_and_a_global() {
        let count = |body: &str| super::in_python(&format!("class A:\n{body}"), "size").len();
        for body in [
            "  def size(self): ...",
            "  a = size = 1",
            "  a = 1\r  size = 1",
            "  def f(self):\n    self.size, self.a = 1, 2",
            "  a = f(\n    b,\n  )\n  size: int",
            "  '''(\nmargin'''\n# margin\n  if a:\r\n    size = 1",
            "  def f(self):\n    if a:\n      self.size=1",
        ] {
            assert_eq!(count(body), 1, "{body}");
        }
        for body in [
            "  a = f(  # b\n  size=1)",
            "  def f(self):\n    size = 1",
            "  def f(self):\n    self.size == 1",
            "  pass\ntry:\n    size = 5",
            "  a = size",
            "  def f(self):\r\n    a = \\\r\n  size = 1",
            "  if size: a = 1",
            "  a = f(b, size=1)",
        ] {
            assert_eq!(count(body), 0, "{body}");
        }
    }
}
