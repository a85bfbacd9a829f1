//! The declaration or block that opens on a line.

use std::ops::RangeInclusive;

use super::{Document, Lines};
use crate::syntax::{Declaration, Kind, Span, TextKind};

pub struct Block {
    /// The first line of the comments and attributes that lead into it.
    pub lead: usize,
    pub last: usize,
    /// Without it, the code before it would run on into what follows.
    pub is_attached: bool,
}

pub enum NoBlock {
    /// The line lies within the declaration that has these lines, if any.
    NoneOpens(Option<RangeInclusive<usize>>),
    /// Other code shares this line with it.
    SharesLine(usize),
    /// A parse error on this line may have moved its end.
    ParseError(usize),
    /// A branch of conditional compilation has only one end in it.
    SplitsBranch,
}

impl Document {
    /// The largest declaration or block that opens on line `number`. A declaration opens on each
    /// line from its leading comments to its first line of code.
    pub fn block_at(&self, number: usize) -> Result<Block, NoBlock> {
        let (facts, lines) = (&self.facts, Lines::new(self.source()));
        let line = lines.span(number);
        let touching = facts
            .declarations
            .iter()
            .filter(|it| !it.is_implicit && it.span.start <= line.end && line.start < it.span.end);
        // From the middle of a comment or an attribute, half of it would be left.
        let is_cut = |lead: &Span| lead.start < line.start && line.start < lead.end;
        let opens = |own: &&Declaration| {
            line.start <= self.code_start(own)
                && !own.attributes.iter().chain(self.comment_at(line.start)).any(is_cut)
        };
        let declared = touching.filter(opens).map(|it| &it.span);
        let blocks = facts.blocks.iter().filter(|block| line.contains(&block.start));
        let joined = |all: Span, one: Span| all.start.min(one.start)..all.end.max(one.end);
        let found = declared.chain(blocks).cloned().reduce(joined);
        let stretch = self.stretch_around(found.as_ref().unwrap_or(&line));
        let is_near = |lost: &&Span| lost.start <= stretch.end && stretch.start <= lost.end;
        if let Some(lost) = facts.unparsed.iter().find(is_near) {
            return Err(NoBlock::ParseError(lines.at(lost.start)));
        }
        let Some(span) = found else {
            let around = self.around(line.end, |_| true).filter(|it| !it.is_implicit);
            return Err(NoBlock::NoneOpens(around.map(|it| lines.of(&it.span))));
        };
        let (lead, last) = lines.of(&span).into_inner();
        let whole = lines.span(lead).start..lines.span(last).end;
        for (number, rest) in [(lead, whole.start..span.start), (last, span.end..whole.end)] {
            if !self.is_filler(rest) {
                return Err(NoBlock::SharesLine(number));
            }
        }
        // A stray closing bracket ends a block early, and the error may show much further on.
        let indentation = |line: &str| line.len() - line.trim_start().len();
        let next =
            self.at(&(whole.end..self.source().len())).lines().find(|it| !it.trim().is_empty());
        if let Some(lost) = facts.unparsed.iter().find(|lost| lost.start >= span.end)
            && next.is_some_and(|next| indentation(next) > indentation(self.at(&line)))
        {
            return Err(NoBlock::ParseError(lines.at(lost.start)));
        }
        let is_split = |branch: &Span| {
            let (first, end) = lines.of(branch).into_inner();
            first < lead && (lead..last).contains(&end)
                || (lead + 1..=last).contains(&first) && end > last
        };
        let ends_list = self.at(&(0..span.start)).trim_end().ends_with(',')
            && self.at(&(span.start..whole.end)).trim_end().ends_with(';');
        let is_attached = ends_list || facts.attached.contains(&span);
        match facts.conditionals.iter().any(is_split) {
            true => Err(NoBlock::SplitsBranch),
            false => Ok(Block { lead, last, is_attached }),
        }
    }

    /// Where `declaration` starts, after its comments and attributes.
    fn code_start(&self, declaration: &Declaration) -> usize {
        let mut at = declaration.span.start;
        loop {
            let rest = self.at(&(at..declaration.span.end));
            at += rest.len() - rest.trim_start().len();
            let attribute = declaration.attributes.iter().find(|own| own.contains(&at));
            match attribute.or_else(|| self.comment_at(at)) {
                Some(lead) => at = lead.end,
                None => return at,
            }
        }
    }

    fn comment_at(&self, offset: usize) -> Option<&Span> {
        self.facts.text_at(offset).filter(|it| it.kind != TextKind::String).map(|it| &it.span)
    }

    /// Whether `span` holds only separators and whole comments.
    pub fn is_filler(&self, span: Span) -> bool {
        self.at(&span).char_indices().all(|(at, letter)| {
            let is_inside = |it: &Span| span.start <= it.start && it.end <= span.end + 1;
            letter.is_whitespace()
                || ",;".contains(letter)
                || self.comment_at(span.start + at).is_some_and(is_inside)
        })
    }

    /// The text in which an error could change where `span` ends: from the top-level declaration
    /// before it to the one after.
    fn stretch_around(&self, span: &Span) -> Span {
        let is_open = |own: &Declaration| own.kind == Kind::Module || own.is_implicit;
        let is_top = |own: &&Declaration| !is_open(own) && self.ancestors(own).all(is_open);
        let tops = || self.facts.declarations.iter().filter(is_top).map(|own| &own.span);
        let start = tops().map(|top| top.end).filter(|end| *end <= span.start).max();
        let end = tops().map(|top| top.start).filter(|start| *start >= span.end).min();
        start.unwrap_or(0)..end.unwrap_or(self.source().len())
    }
}
