//! Where Python classes declare a member, read without a parser.

use super::{literals, words::occurrences};

/// One declaration of a method or an attribute. Both are byte offsets.
#[derive(Debug, PartialEq)]
pub struct Member {
    /// Where the class's statement starts.
    pub class_at: usize,
    pub name_at: usize,
}

/// A `class` or a `def` that is open.
struct Block {
    indentation: usize,
    class_at: Option<usize>,
}

/// Each `def name`, `name = …` and `self.name = …` that belongs to a class.
pub fn declared(text: &str, name: &str) -> Vec<Member> {
    let code = literals::code_of(text, "python");
    let (mut members, mut blocks) = (Vec::new(), Vec::<Block>::new());
    let (mut start, mut depth, mut is_continued) = (0, 0_usize, false);
    for line in code.split_inclusive('\n') {
        let (statement, line_at) = (line.trim_start(), start);
        let indentation = line.len() - statement.len();
        start += line.len();
        let is_statement = depth == 0 && !is_continued && !statement.is_empty();
        if is_statement {
            blocks.retain(|block| block.indentation < indentation);
        }
        for at in occurrences(line, name) {
            let (before, after) = (&line[indentation..at], line[at + name.len()..].trim_start());
            let is_assigned = after.starts_with([':', '=']) && !after.starts_with("==");
            let is_direct =
                matches!(before, "def " | "async def ") || before.is_empty() && is_assigned;
            let class_at = if is_statement && is_direct {
                blocks.last().and_then(|block| block.class_at)
            } else if is_assigned && before.ends_with("self.") {
                blocks.iter().rev().find_map(|block| block.class_at)
            } else {
                None
            };
            members.extend(class_at.map(|class_at| Member { class_at, name_at: line_at + at }));
        }
        let starts_with = |word: &str| is_statement && statement.starts_with(word);
        if starts_with("class ") || starts_with("def ") || starts_with("async def ") {
            let class_at = starts_with("class ").then_some(line_at + indentation);
            blocks.push(Block { indentation, class_at });
        }
        depth += line.matches(['(', '[', '{']).count();
        depth = depth.saturating_sub(line.matches([')', ']', '}']).count());
        is_continued = line.trim_end().ends_with('\\');
    }
    members
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_member_is_told_from_an_argument_a_local_and_a_global() {
        let count = |body: &str| super::declared(&format!("class A:\n{body}"), "size").len();
        for body in [
            "  def size(self): ...",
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
        ] {
            assert_eq!(count(body), 0, "{body}");
        }
    }
}
