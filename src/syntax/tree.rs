//! What the parsers that are built on tree-sitter share.

use std::{cell::Cell, ops::ControlFlow, time::Instant};

use tree_sitter::{Language, Node, ParseOptions, ParseState, Tree};

use super::{Builder, Input, Span, allocations};

/// How deep a walk goes. Whatever lies deeper counts as unparsed.
pub const MAX_DEPTH: usize = 500;
/// How much one parse may allocate.
const MAX_ALLOCATED: usize = 256 << 20;

const MIN_KEPT_BYTES: usize = 16 << 10;

thread_local! {
    /// Freeing a tree takes a tenth of a parse. This one goes with its thread, after the answer.
    static KEPT: Cell<Option<Tree>> = const { Cell::new(None) };
}

const BLOCK_ENDINGS: [&str; 10] = [
    "arm",
    "case",
    "clause",
    "declaration",
    "definition",
    "group",
    "item",
    "rule",
    "section",
    "statement",
];

/// The fields in which a statement holds another.
const BODIES: [&str; 3] = ["alternative", "body", "consequence"];
/// The nodes that only lead into their last child.
const LEADS: [&str; 3] = ["attributed_statement", "else_clause", "template_declaration"];

/// The tree of `input`, unless time or memory runs out first.
pub fn parse(grammar: impl Into<Language>, input: &Input) -> Option<Tree> {
    allocations::start();
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&grammar.into()).ok()?;
    let has_room = || Instant::now() < input.deadline && allocations::bytes() < MAX_ALLOCATED;
    let mut go_on = |_: &ParseState| match has_room() {
        true => ControlFlow::Continue(()),
        false => ControlFlow::Break(()),
    };
    let mut read = |offset: usize, _| input.text.as_bytes().get(offset..).unwrap_or_default();
    let options = ParseOptions::new().progress_callback(&mut go_on);
    let tree = parser.parse_with_options(&mut read, None, Some(options))?;
    if input.text.len() >= MIN_KEPT_BYTES {
        KEPT.set(Some(tree.clone()));
    }
    Some(tree)
}

/// The named children of `node`, each with the name of its field, which is empty if it has none.
pub fn children(node: Node<'_>) -> impl Iterator<Item = (&str, Node<'_>)> {
    let mut cursor = node.walk();
    let mut has_more = cursor.goto_first_child();
    let all = std::iter::from_fn(move || {
        let child = has_more.then(|| (cursor.field_name().unwrap_or_default(), cursor.node()))?;
        has_more = cursor.goto_next_sibling();
        Some(child)
    });
    all.filter(|(_, child)| child.is_named())
}

/// Adds the errors in `tree` to the unparsed spans.
pub fn add_errors(tree: &Tree, builder: &mut Builder) {
    let mut next = vec![tree.root_node()];
    while let Some(node) = next.pop() {
        if node.is_error() || node.is_missing() {
            builder.facts.unparsed.push(node.byte_range());
        } else if node.has_error() {
            let known = next.len();
            next.extend(node.children(&mut node.walk()).filter(Node::has_error));
            // A missing token that the grammar hides has no node of its own.
            builder.facts.unparsed.extend((next.len() == known).then(|| node.byte_range()));
        }
    }
}

/// Adds the statements and clauses in `tree` that take several lines, except within nodes of the
/// `closed` kinds. Grammars name them alike.
pub fn add_blocks(tree: &Tree, text: &str, closed: &[&str], builder: &mut Builder) {
    let is_block = |kind: &str| match kind.rsplit_once('_') {
        // A label takes only the first of the statements that it seems to lead.
        Some(("labeled", _)) => false,
        Some((lead, "expression")) => matches!(lead, "for" | "if" | "loop" | "match" | "while"),
        Some((_, end)) => BLOCK_ENDINGS.contains(&end),
        None => false,
    };
    let mut cursor = tree.walk();
    // The kind of each node above the cursor, and of the one before it.
    let (mut above, mut previous) = (Vec::new(), "");
    loop {
        let node = cursor.node();
        // The tree may be of a copy of `text` that has lost its line breaks.
        let is_long = text.get(node.byte_range()).is_some_and(|own| own.contains('\n'));
        if is_long && !node.is_error() {
            if is_block(node.kind()) {
                let is_body = cursor.field_name().is_some_and(|field| BODIES.contains(&field));
                let is_attached = is_body && !node.kind().ends_with("_clause")
                    || above.last().is_some_and(|parent| LEADS.contains(parent))
                    || previous == "attribute_item";
                builder.facts.blocks.push(node.byte_range());
                builder.facts.attached.extend(is_attached.then(|| node.byte_range()));
            }
            if !closed.contains(&node.kind()) && cursor.goto_first_child() {
                above.push(node.kind());
                previous = "";
                continue;
            }
        }
        previous = if node.is_extra() { previous } else { node.kind() };
        while !cursor.goto_next_sibling() {
            let Some(parent) = above.pop().filter(|_| cursor.goto_parent()) else { return };
            previous = parent;
        }
    }
}

/// The words within `span` of `text` that could be names, for code that the grammar leaves whole.
pub fn words(text: &str, span: Span) -> impl Iterator<Item = Span> {
    let is_gap = |letter: char| !letter.is_alphanumeric() && letter != '_';
    let words = text.get(span).unwrap_or_default().split(is_gap);
    words.filter(|word| word.starts_with(|first: char| !first.is_numeric())).map(move |word| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        start..start + word.len()
    })
}
