//! Comments: directives, types, and those that lead into a declaration.

use tree_sitter::Node;

use super::Walk;
use crate::syntax::{Span, TextKind};

const DIRECTIVES: [&str; 11] = [
    "type:", "pyright:", "mypy:", "ty:", "pyrefly:", "pyre-", "noqa", "ruff:", "flake8:",
    "pylint:", "-*-",
];

impl Walk<'_> {
    /// A comment can lie under any node, so the tree is asked about each `#`.
    pub(super) fn find_comments(&mut self, root: Node) {
        let (text, mut next) = (self.input.text, 0);
        while let Some(found) =
            text.as_bytes().get(next..).and_then(|rest| memchr::memchr(b'#', rest))
        {
            let start = next + found;
            let node = root.descendant_for_byte_range(start, start + 1).unwrap_or(root);
            next = start + 1;
            if node.kind() == "comment" {
                self.comment(start..start + self.source(start..node.end_byte()).trim_end().len());
            }
            if matches!(node.kind(), "comment" | "string_content") || node.is_error() {
                next = next.max(node.end_byte());
            }
        }
    }

    fn comment(&mut self, span: Span) {
        let text = self.source(span.clone());
        let is_directive = |part: &str| DIRECTIVES.iter().any(|own| part.starts_with(own));
        let kind = match text.split('#').map(str::trim_start).any(is_directive) {
            true => TextKind::Directive,
            false => TextKind::Comment,
        };
        self.builder.text(span.clone(), kind);
        if written_type(text).is_some() {
            self.type_comments.push_back(span.clone());
        }
        self.comments.push(span);
    }

    /// Reads the type comments before `offset`. Those of a signature belong to another scope than
    /// the one that they lie in.
    pub(super) fn type_comments_before(&mut self, offset: usize) {
        while let Some(comment) = self.type_comments.pop_front_if(|next| next.start < offset) {
            self.type_comment(comment, false);
        }
    }

    /// Reads the type comment that follows the assignment that ends at `end`, and gives the end of
    /// both.
    pub(super) fn type_comment_after(&mut self, end: usize) -> usize {
        self.type_comments_before(end);
        let start = self.input.text.len()
            - self.source(end..self.input.text.len()).trim_start_matches([' ', '\t']).len();
        let Some(comment) = self.type_comments.pop_front_if(|next| next.start == start) else {
            return end;
        };
        self.type_comment(comment.clone(), true);
        comment.end
    }

    fn type_comment(&mut self, comment: Span, is_sure: bool) {
        if let Some(written) = written_type(self.source(comment.clone())) {
            self.quoted_type(comment.end - written.len()..comment.end, is_sure);
        }
    }

    /// `span` with the comments that have the lines directly above it to themselves.
    pub(super) fn with_comments_above(&self, mut span: Span) -> Span {
        let above = &self.comments[..self.comments.partition_point(|own| own.start < span.start)];
        let before = |at| self.source(0..at).trim_end_matches([' ', '\t']);
        for comment in above.iter().rev() {
            let gap = self.source(comment.end..before(span.start).len());
            let has_own_line = comment.start == 0 || before(comment.start).ends_with('\n');
            if gap.trim_start_matches([' ', '\t', '\r']) != "\n"
                || !has_own_line
                || is_file_wide(self.input.text, comment)
            {
                break;
            }
            span.start = comment.start;
        }
        span
    }
}

/// Whether `comment`, which has a line to itself, holds for the whole of `text`.
fn is_file_wide(text: &str, comment: &Span) -> bool {
    let own = text.get(comment.clone()).unwrap_or_default();
    let words = own.trim_start_matches(['#', ' ']);
    comment.start == 0 && own.starts_with("#!")
        || super::coding(text).is_some_and(|name| comment.contains(&name.start))
        || ["pyright:", "mypy:", "ruff:", "flake8:"].iter().any(|tool| words.starts_with(tool))
        || comment.start == 0 && words.starts_with("type: ignore")
}

/// All that follows `# type:`, unless that is `ignore`.
fn written_type(comment: &str) -> Option<&str> {
    let written = comment.strip_prefix('#')?.trim_start().strip_prefix("type:")?.trim_start();
    let first = written.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next();
    (first != Some("ignore")).then_some(written)
}
