//! A document's declarations by line, and the places where its parser may have missed some.

use std::{collections::HashSet, ops::RangeInclusive};

use bifrost_actors::text::line_starts;
use serde::Serialize;

use super::Document;
use crate::syntax::{Declaration, Kind, Span};

/// A longer line is not a declaration's own.
const MAX_SIGNATURE_BYTES: usize = 300;
/// Enough for a group of tests and the tests in it.
const MAX_BLOCK_DEPTH: usize = 2;

/// One declaration in an outline, or a statement of several lines that lies in none.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct OutlineEntry {
    /// Empty if it has none.
    pub name: String,
    /// Such as `class`, `method`, `heading` or `block`.
    pub kind: &'static str,
    /// From 1, with the comments and attributes above it.
    pub first_line: usize,
    /// Included.
    pub last_line: usize,
    /// How many declarations lie around it. It belongs to the nearest earlier entry that has fewer.
    pub depth: usize,
    /// The line that holds its name, unless that is very long or is another entry's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
}

impl OutlineEntry {
    pub(crate) const BLOCK: &str = "block";
}

/// Turns the spans of one text into line numbers.
pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, starts: line_starts(text.as_bytes()) }
    }

    /// The number of the line that holds `offset`.
    pub fn at(&self, offset: usize) -> usize {
        self.starts.partition_point(|start| *start <= offset)
    }

    /// The lines of `span`, without the white space that ends it.
    pub fn of(&self, span: &Span) -> RangeInclusive<usize> {
        let length = self.text.get(span.clone()).unwrap_or_default().trim_end().len();
        self.at(span.start)..=self.at(span.start + length)
    }

    /// The text of line `number`, without its ending.
    pub fn span(&self, number: usize) -> Span {
        let start = |index: usize| self.starts.get(index).copied();
        let end = start(number).map_or(self.text.len(), |next| next - 1);
        start(number.saturating_sub(1)).unwrap_or(end)..end
    }

    /// The entry that follows `earlier` for the declaration in `span`, whose name is at `name_at`.
    pub fn entry(
        &self,
        (name, kind): (String, &'static str),
        (span, name_at): (&Span, usize),
        depth: usize,
        earlier: &mut usize,
    ) -> OutlineEntry {
        let (number, lines) = (self.at(name_at), self.of(span));
        let line = &self.text[self.span(number)];
        let is_own =
            std::mem::replace(earlier, number) != number && line.len() <= MAX_SIGNATURE_BYTES;
        let signature = is_own.then(|| line.trim().to_owned());
        let (first_line, last_line) = lines.into_inner();
        OutlineEntry { name, kind, first_line, last_line, depth, signature }
    }
}

impl Document {
    /// The declarations, each followed by those that belong to it.
    pub fn outline(&self) -> Vec<OutlineEntry> {
        let all = &self.facts.declarations;
        let mut members = vec![Vec::new(); all.len() + 1];
        let (is_one, mut seen) = (self.language.rules().has_one_namespace, HashSet::new());
        for (index, own) in all.iter().enumerate() {
            // What is assigned several times is one variable.
            let is_value = matches!(own.kind, Kind::Field | Kind::Variable);
            let is_new = seen.insert((own.parent, self.at(&own.name))) || !(is_one && is_value);
            if is_new && !own.is_implicit {
                let parent = own.parent.filter(|parent| !all[*parent].is_implicit);
                members[parent.unwrap_or(all.len())].push(index);
            }
        }
        members.iter_mut().for_each(|list| list.sort_by_key(|index| all[*index].span.start));
        let (lines, mut entries, mut earlier) = (Lines::new(self.source()), Vec::new(), 0);
        let tops = members[all.len()].iter().map(|index| (&all[*index].span, Some(*index)));
        let mut tops: Vec<_> =
            tops.chain(self.loose_blocks(&lines).map(|span| (span, None))).collect();
        tops.sort_by_key(|(span, _)| (span.start, std::cmp::Reverse(span.end)));
        // The ends of the blocks around the next entry.
        let mut around = Vec::new();
        for (span, index) in tops {
            while around.pop_if(|end| *end <= span.start).is_some() {}
            let mut next = Vec::from_iter(index.map(|index| (index, around.len())));
            if index.is_none() && around.len() < MAX_BLOCK_DEPTH {
                let named = (String::new(), OutlineEntry::BLOCK);
                entries.push(lines.entry(named, (span, span.start), around.len(), &mut earlier));
                around.push(span.end);
            }
            while let Some((index, depth)) = next.pop() {
                let own = &all[index];
                let owner = own.owner.as_ref().filter(|_| own.parent.is_none());
                let owner = owner.map(|owner| format!("{}.", self.at(owner))).unwrap_or_default();
                let arguments = self.naming_arguments(own).map_or("", |span| self.at(span));
                let named = (owner + self.name_of(own) + arguments, own.kind.word());
                entries.push(lines.entry(named, (&own.span, own.name.start), depth, &mut earlier));
                let is_member =
                    |base: &Span| members[index].iter().any(|it| all[*it].name == *base);
                for base in
                    own.bases.iter().filter(|it| self.language.embeds_bases() && !is_member(it))
                {
                    let named = (self.at(base).to_owned(), Kind::Field.word());
                    entries.push(lines.entry(named, (base, base.start), depth + 1, &mut earlier));
                }
                next.extend(members[index].iter().rev().map(|member| (*member, depth + 1)));
            }
        }
        entries
    }

    /// The blocks that are no declaration, import or docstring, and lie in none. A file of tests or
    /// a script may have little else.
    fn loose_blocks(&self, lines: &Lines) -> impl Iterator<Item = &Span> {
        let facts = &self.facts;
        let declared =
            facts.declarations.iter().filter(|own| !own.is_implicit).map(|own| &own.span);
        let taken: Vec<_> = declared.chain(facts.imports.iter().map(|own| &own.span)).collect();
        let first_lines: HashSet<_> = taken.iter().map(|span| lines.at(span.start)).collect();
        outside(&facts.blocks, taken).filter(move |block| {
            !first_lines.contains(&lines.at(block.start))
                && !self.at(block).trim_start_matches(char::is_alphabetic).starts_with(['"', '\''])
        })
    }

    /// The arguments of the macro that stands in place of the name, as in `TEST(Cart, Adds) {}`.
    pub fn naming_arguments(&self, declaration: &Declaration) -> Option<&Span> {
        let (deferred, end) = (&self.facts.deferred, declaration.name.end);
        let next = deferred.get(deferred.partition_point(|span| span.start < end))?;
        let is_next = declaration.kind != Kind::Macro
            && self.at(&(end..next.start)).chars().all(char::is_whitespace);
        (is_next && self.at(next).starts_with('(')).then_some(next)
    }

    /// The name of `declaration`, with the sign that tells a destructor or a private member.
    pub fn name_of(&self, declaration: &Declaration) -> &str {
        let Span { start, end } = declaration.name;
        let before = self.at(&(0..start));
        self.at(&(start - usize::from(start < end && before.ends_with(['~', '#']))..end))
    }

    /// The parse errors, and the heads of the functions that hold one. To get past an error, a
    /// parser may take the declarations that follow for part of a head.
    pub fn misread(&self) -> Vec<Span> {
        let unparsed = &self.facts.unparsed;
        let functions = self.facts.declarations.iter().filter(|own| own.kind.is_callable());
        let heads = functions
            .map(|own| own.span.start..own.body.as_ref().map_or(own.span.end, |it| it.start));
        let holds_error = |head: &Span| {
            let next = unparsed.get(unparsed.partition_point(|lost| lost.start < head.start));
            next.is_some_and(|lost| lost.start < head.end)
        };
        let mut spans: Vec<_> = heads.filter(holds_error).chain(unparsed.iter().cloned()).collect();
        spans.sort_by_key(|span| span.start);
        spans
    }

    /// The macro calls that stand where a declaration could, and so may make some.
    pub fn declaring_macros(&self) -> Vec<Span> {
        let declarations = self.facts.declarations.iter();
        let closed = declarations.clone().flat_map(|own| {
            let is_open = own.kind.has_members() || own.kind == Kind::Module;
            own.attributes.iter().chain((!is_open).then_some(&own.span))
        });
        let naming = declarations.filter_map(|own| self.naming_arguments(own));
        let calls = outside(&self.facts.deferred, closed.collect()).chain(naming);
        let mut calls: Vec<_> = calls.cloned().collect();
        calls.sort_by_key(|span| span.start);
        calls
    }
}

/// Those of the sorted `spans` that start in none of `others`.
fn outside<'a>(spans: &'a [Span], mut others: Vec<&'a Span>) -> impl Iterator<Item = &'a Span> {
    others.sort_by_key(|other| other.start);
    let (mut others, mut covered_until) = (others.into_iter().peekable(), 0);
    spans.iter().filter(move |span| {
        while let Some(other) = others.next_if(|other| other.start <= span.start) {
            covered_until = covered_until.max(other.end);
        }
        covered_until <= span.start
    })
}

impl Kind {
    pub fn word(self) -> &'static str {
        match self {
            Self::Module => "module",
            Self::Class => "class",
            Self::Extension => "extension",
            Self::Struct => "struct",
            Self::Enum => "enum",
            Self::Interface => "interface",
            Self::TypeAlias => "type",
            Self::Function => "function",
            Self::Method => "method",
            Self::Constructor => "constructor",
            Self::Field => "field",
            Self::Variant => "variant",
            Self::Constant => "constant",
            Self::Variable => "variable",
            Self::Macro => "macro",
            Self::Heading => "heading",
        }
    }
}
