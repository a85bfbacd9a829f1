//! Reads a Python file into facts.

mod annotations;
mod comments;
mod conditions;
mod definitions;
mod expressions;
mod imports;
mod names;
mod statements;
mod strings;
#[cfg(test)]
mod tests;

use std::{
    borrow::Cow,
    collections::{HashSet, VecDeque},
    sync::LazyLock,
};

use regex::Regex;
use tree_sitter::Node;

use crate::syntax::{Arguments, Builder, Facts, Input, Span, tree};

/// tree-sitter-python 0.25 overruns a buffer if about 380 blocks are open. Python allows 100.
const MAX_INDENTATIONS: usize = 300;

pub fn parse(input: &Input) -> Option<Facts> {
    read(input, false)
}

/// Leaves out what declares nothing within functions, which is most of the walk.
pub fn outline(input: &Input) -> Option<Facts> {
    read(input, true)
}

fn read(input: &Input, is_outline: bool) -> Option<Facts> {
    let text = with_line_feeds(input.text);
    let input = Input { text: &text, ..*input };
    if indentations(&text) > MAX_INDENTATIONS {
        return None;
    }
    let tree = tree::parse(tree_sitter_python::LANGUAGE, &input)?;
    let mut walk = Walk { is_outline, ..Walk::new(&input) };
    tree::add_errors(&tree, &mut walk.builder);
    let closed: &[&str] =
        if is_outline { &["class_definition", "function_definition"] } else { &[] };
    tree::add_blocks(&tree, &text, closed, &mut walk.builder);
    walk.find_comments(tree.root_node());
    walk.block(tree.root_node());
    walk.type_comments_before(text.len());
    let mut facts = walk.builder.finish(&text);
    walk.names.settle(&mut facts, &text);
    for (start, arguments) in walk.calls {
        if let Ok(index) = facts.identifiers.binary_search_by_key(&start, |name| name.span.start) {
            facts.identifiers[index].call = Some(arguments);
        }
    }
    Some(facts)
}

/// Python ends a line at a lone carriage return, and the grammar does not. Offsets stay the same.
fn with_line_feeds(text: &str) -> Cow<'_, str> {
    let is_lone = |at: usize| text.as_bytes().get(at + 1) != Some(&b'\n');
    if !memchr::memchr_iter(b'\r', text.as_bytes()).any(is_lone) {
        return text.into();
    }
    let mend = |(at, letter)| if letter == '\r' && is_lone(at) { '\n' } else { letter };
    text.char_indices().map(mend).collect()
}

/// How many different indentations `text` has, which bounds how many blocks are open at once.
fn indentations(text: &str) -> usize {
    let lines = text.lines().map(|line| &line[..line.len() - line.trim_ascii_start().len()]);
    lines.filter(|indentation| !indentation.is_empty()).collect::<HashSet<_>>().len()
}

struct Walk<'a> {
    input: &'a Input<'a>,
    builder: Builder,
    is_outline: bool,
    depth: usize,
    names: names::Names<'a>,
    typing: annotations::Typing<'a>,
    /// Set within a type that is written as text, which has a tree of its own.
    quoted: Option<annotations::Quoted>,
    comments: Vec<Span>,
    /// The `# type:` comments that the walk has yet to pass.
    type_comments: VecDeque<Span>,
    /// Where each called word starts.
    calls: Vec<(usize, Arguments)>,
    function: definitions::Function<'a>,
    /// Where the innermost block ends.
    block_end: usize,
}

impl<'a> Walk<'a> {
    fn new(input: &'a Input<'a>) -> Self {
        Self {
            input,
            builder: Builder::new(input.text),
            is_outline: false,
            depth: 0,
            names: Default::default(),
            typing: Default::default(),
            quoted: None,
            comments: Vec::new(),
            type_comments: VecDeque::new(),
            calls: Vec::new(),
            function: Default::default(),
            block_end: input.text.len(),
        }
    }

    /// Runs `visit` one level down, unless `node` lies too deep.
    fn descend(&mut self, node: Node, visit: impl FnOnce(&mut Self)) {
        if self.depth >= tree::MAX_DEPTH {
            return self.builder.facts.unparsed.push(self.span(node));
        }
        self.depth += 1;
        visit(self);
        self.depth -= 1;
    }

    fn span(&self, node: Node) -> Span {
        match &self.quoted {
            Some(quoted) => quoted.place(node),
            None => node.byte_range(),
        }
    }

    fn source(&self, span: Span) -> &'a str {
        self.input.text.get(span).unwrap_or_default()
    }

    fn text(&self, node: Node) -> &'a str {
        self.source(self.span(node))
    }
}

/// The named children of `node` with their fields, without comments and line continuations.
fn fields(node: Node<'_>) -> impl Iterator<Item = (&str, Node<'_>)> {
    tree::children(node).filter(|(_, child)| !child.is_extra() || child.is_error())
}

fn parts(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    fields(node).map(|(_, child)| child)
}

/// The word that `node` goes by: `Box` in `shop.Box[int]`.
fn last_word(mut node: Node<'_>) -> Option<Node<'_>> {
    for _ in 0..tree::MAX_DEPTH {
        node = match node.kind() {
            "identifier" => return Some(node),
            "attribute" | "member_type" => parts(node).last()?,
            // The grammar reads `*f()` as a call of `*f`.
            "subscript" | "generic_type" | "type" | "parenthesized_expression" | "list_splat" => {
                parts(node).next()?
            }
            _ => return None,
        };
    }
    None
}

/// The name of the encoding that `text` declares in its first two lines.
pub(super) fn coding(text: &str) -> Option<Span> {
    static LINE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)\A(?:[ \t]*(?u:#.*)?\r?\n)??[ \t]*#(?u:.)*?coding[:=][ \t]*([-\w.]+)")
            .expect("a valid pattern")
    });
    let head = &text.as_bytes()[..text.len().min(512)];
    memchr::memmem::find(head, b"coding")?;
    Some(LINE.captures(text)?.get(1)?.range())
}
