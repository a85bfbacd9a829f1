//! What a regex says about line ends.

use std::{convert::Infallible, ops::Range};

use regex_syntax::ast::{self, Ast, ClassSetItem};

/// Syntax that only the backtracking engine has, and plain syntax of the same length and shape.
const STAND_INS: [(&str, &str); 8] = [
    ("(?<=", "(?i:"),
    ("(?<!", "(?i:"),
    ("(?P=", "(?i:"),
    ("(?=", "(?:"),
    ("(?!", "(?:"),
    ("(?>", "(?:"),
    (r"\k", r"\d"),
    (r"\K", r"\d"),
];

/// Whether `pattern` spells out a carriage return. If not, CRLF counts as one line end.
pub fn names_carriage_return(pattern: &str) -> bool {
    let escapes = pattern.replace(r"\\", "").to_ascii_lowercase();
    ["\r", r"\r", r"\x0d", r"\x{d}", r"\x{0d}", r"\u000d"].iter().any(|form| escapes.contains(form))
}

/// Whether `pattern` has a `\n` outside a class.
pub fn names_newline(pattern: &str) -> bool {
    Newlines::of(pattern).has_literal
}

/// Lets each `\n` in the pattern match CRLF too. The regex must be built in CRLF mode.
pub fn accepting_crlf(pattern: &str) -> String {
    let mut accepting = pattern.to_owned();
    for place in Newlines::of(pattern).places.into_iter().rev() {
        // `$` does not match within a CRLF, so its second half is never taken for a line end.
        let others = match &pattern[place.clone()] {
            class if class.starts_with('[') => format!(r"|[{class}&&[^\n]]"),
            _ => String::new(),
        };
        accepting.replace_range(place, &format!(r"(?:\r\n|(?m:$)\n{others})"));
    }
    accepting
}

#[derive(Default)]
struct Newlines {
    /// Each `\n`, or the class that lists it, in order.
    places: Vec<Range<usize>>,
    has_literal: bool,
    /// The class being read, unless it is negated or already among the places.
    class: Option<Range<usize>>,
}

impl Newlines {
    fn of(pattern: &str) -> Self {
        let plain =
            STAND_INS.iter().fold(pattern.to_owned(), |text, (from, to)| text.replace(from, to));
        let plain = (1..=9).fold(plain, |text, group| text.replace(&format!(r"\{group}"), r"\d"));
        let tree = ast::parse::Parser::new().parse(&plain).ok();
        tree.and_then(|tree| ast::visit(&tree, Self::default()).ok()).unwrap_or_default()
    }
}

impl ast::Visitor for Newlines {
    type Output = Self;
    type Err = Infallible;

    fn visit_pre(&mut self, node: &Ast) -> Result<(), Infallible> {
        let place = node.span().start.offset..node.span().end.offset;
        self.class = None;
        match node {
            Ast::Literal(literal) if literal.c == '\n' => {
                self.places.push(place);
                self.has_literal = true;
            }
            Ast::ClassBracketed(class) if !class.negated => self.class = Some(place),
            _ => {}
        }
        Ok(())
    }

    fn visit_class_set_item_pre(&mut self, item: &ClassSetItem) -> Result<(), Infallible> {
        match item {
            ClassSetItem::Literal(literal) if literal.c == '\n' => {
                self.places.extend(self.class.take());
            }
            ClassSetItem::Bracketed(inner) if inner.negated => self.class = None,
            _ => {}
        }
        Ok(())
    }

    fn visit_class_set_binary_op_pre(
        &mut self,
        _: &ast::ClassSetBinaryOp,
    ) -> Result<(), Infallible> {
        // As in `[\s--\n]`, it may be listed to leave it out.
        self.class = None;
        Ok(())
    }

    fn finish(self) -> Result<Self, Infallible> {
        Ok(self)
    }
}
