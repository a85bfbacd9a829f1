//! Comments: which ones tools obey, and which lead into a declaration.

use super::{Reader, span};
use crate::syntax::{Item, Span, TextKind};

/// How the comments start that the compiler or a linter obeys.
const DIRECTIVES: [&str; 5] = ["@ts-", "@jsx", "eslint", "oxlint-", "biome-ignore"];
/// Those among them that hold for a whole file, and so belong to no declaration.
const FILE_WIDE: [&str; 11] = [
    "<reference",
    "<amd-module",
    "@ts-nocheck",
    "@ts-check",
    "@jsx",
    "@jsxRuntime",
    "@jsxImportSource",
    "eslint-disable",
    "eslint-env",
    "oxlint-disable",
    "biome-ignore-all",
];
const FOR_NEXT_LINE: [&str; 5] = [
    "@ts-ignore",
    "@ts-expect-error",
    "eslint-disable-next-line",
    "oxlint-disable-next-line",
    "biome-ignore",
];

impl Reader<'_> {
    /// Comments are read along with the code, so that the names in them get the scope around them.
    pub fn read_comments_before(&mut self, offset: usize) {
        let next = |this: &Self| this.comments.get(this.comments_read).map(|it| span(&it.span));
        while let Some(comment) = next(self).filter(|comment| comment.end <= offset) {
            self.comments_read += 1;
            let text = &self.text[comment.clone()];
            let is_read = if text.starts_with("/**") {
                self.jsdoc(comment.clone())
            } else {
                text.starts_with("///") && self.triple_slash(comment.clone())
            };
            let mut lines = text.lines().map(|line| line.trim_start_matches(['/', '*', ' ', '\t']));
            let is_directive =
                is_read || lines.any(|line| DIRECTIVES.iter().any(|start| line.starts_with(start)));
            if FOR_NEXT_LINE.contains(&first_word(text)) {
                self.builder.facts.line_directives.push(comment.clone());
            }
            self.builder
                .text(comment, if is_directive { TextKind::Directive } else { TextKind::Comment });
        }
    }

    /// Whether `comment` is a directive such as `/// <reference path="a.ts" />`.
    fn triple_slash(&mut self, comment: Span) -> bool {
        let tag = self.text[comment.start + 3..comment.end].trim_start();
        let Some(attributes) = tag.strip_prefix("<reference") else {
            return tag.starts_with("<amd-");
        };
        let mut parts = attributes.split(['"', '\'']);
        while let (Some(name), Some(value)) = (parts.next(), parts.next()) {
            // Unlike a specifier, a path is relative without a leading dot.
            let module = match name.trim_matches([' ', '\t', '=']) {
                "path" if !value.starts_with(['.', '/']) => format!("./{value}"),
                "path" | "types" => value.to_owned(),
                _ => continue,
            };
            self.import(comment.clone(), &module, Item::Module, None);
        }
        true
    }

    /// Where the comments start that lead into the code at `start`.
    pub fn start_of_comments(&self, mut start: usize) -> usize {
        let before =
            &self.comments[..self.comments.partition_point(|it| it.span.end as usize <= start)];
        let code = start;
        for comment in before.iter().rev() {
            let extent = span(&comment.span);
            let gap = &self.text[extent.end..start];
            if !gap.chars().rev().all(char::is_whitespace) {
                break;
            }
            let line_ends = gap.matches('\n').count();
            let earlier = self.text[..extent.start].trim_end_matches([' ', '\t']);
            let starts_line = earlier.is_empty() || earlier.ends_with(['\n', '\r']);
            // The compiler gives a declaration the JSDoc before it, even across empty lines.
            let is_doc = start == code && self.text[extent.clone()].starts_with("/**");
            let leads = line_ends == 0 || starts_line && (line_ends == 1 || is_doc);
            if !leads || FILE_WIDE.contains(&first_word(&self.text[extent.clone()])) {
                break;
            }
            start = extent.start;
        }
        start
    }
}

fn first_word(comment: &str) -> &str {
    let words = comment.trim_matches(['/', '*']).trim_start();
    words.split(|it: char| it.is_whitespace() || it == ':').next().unwrap_or_default()
}
