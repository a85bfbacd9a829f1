//! Statements, and the targets and patterns that they bind.

use tree_sitter::Node;

use super::{Walk, annotations::Mode, fields, parts};
use crate::syntax::{
    Arguments, BindingKind, Declaration, FILE_SCOPE, Kind, Role, ScopeId, ScopeKind, Span,
};

/// The code that gives a target its value.
pub struct Site {
    span: Span,
    value: Option<Span>,
    exposes_value: bool,
    /// It only declares a type, as `size: int` does.
    is_bare: bool,
}

impl Site {
    /// A site with no annotation.
    pub fn inferred(span: Span, value: Option<Span>) -> Self {
        Self { span, value, exposes_value: true, is_bare: false }
    }

    fn declaration(&self, name: Span, kind: Kind) -> Declaration {
        let (span, body) = (self.span.clone(), self.value.clone());
        Declaration {
            name,
            kind,
            span,
            body,
            exposes_body: self.exposes_value,
            is_narrowed: true,
            ..Default::default()
        }
    }
}

impl Walk<'_> {
    pub(super) fn block(&mut self, node: Node) {
        let outer = std::mem::replace(&mut self.block_end, node.end_byte());
        for statement in parts(node) {
            self.type_comments_before(statement.start_byte());
            self.statement(statement);
        }
        self.block_end = outer;
    }

    pub(super) fn statement(&mut self, node: Node) {
        self.descend(node, |walk| match node.kind() {
            "expression_statement" => {
                if !walk.docstring(node) {
                    parts(node).for_each(|part| walk.value(part));
                }
            }
            "block" => walk.block(node),
            "function_definition" | "class_definition" | "decorated_definition" => {
                walk.definition(node)
            }
            "if_statement" => walk.if_statement(node),
            "assert_statement" => walk.assert_statement(node),
            "for_statement" => walk.for_statement(node),
            "import_statement" => walk.import(node),
            "import_from_statement" | "future_import_statement" => walk.import_from(node),
            "global_statement" => parts(node).for_each(|name| walk.global(name.byte_range())),
            "nonlocal_statement" => parts(node).for_each(|name| walk.nonlocal(name.byte_range())),
            "delete_statement" => parts(node).for_each(|target| walk.deleted(target)),
            "type_alias_statement" => walk.type_alias(node),
            "case_pattern" => walk.pattern(node),
            // `print >> file, text` is an expression in Python 3.
            "print_statement" | "exec_statement" => {
                node.child(0).into_iter().for_each(|word| walk.read(word.byte_range()));
                parts(node).for_each(|part| walk.value(part));
            }
            "while_statement" | "try_statement" | "with_statement" | "match_statement"
            | "else_clause" | "finally_clause" | "case_clause" | "except_clause" => {
                for (field, part) in fields(node) {
                    match field {
                        "alias" => walk.target(part, &Site::inferred(part.byte_range(), None)),
                        _ => walk.statement(part),
                    }
                }
            }
            _ => walk.value(node),
        });
    }

    fn for_statement(&mut self, node: Node) {
        let iterable = node.child_by_field_name("right").unwrap_or(node).byte_range();
        let site = Site::inferred(node.start_byte()..iterable.end, Some(iterable));
        fields(node).filter(|(field, _)| *field == "right").for_each(|(_, part)| self.value(part));
        for (field, part) in fields(node) {
            match field {
                "left" => self.target(part, &site),
                "right" => {}
                _ => self.statement(part),
            }
        }
    }

    pub(super) fn assignment(&mut self, node: Node) {
        let (mut targets, mut annotation, mut value) = (Vec::new(), None, None);
        // `a = b = 1` nests to the right.
        let mut next = Some(node);
        while let Some(link) = next.take() {
            for (field, part) in fields(link) {
                match field {
                    "left" => targets.push(part),
                    "type" => annotation = Some(part),
                    "right" if part.kind() == "assignment" => next = Some(part),
                    "right" => value = Some(part),
                    _ => self.value(part),
                }
            }
        }
        let written = annotation.map(|annotation| self.original_name(annotation));
        if let Some(value) = value {
            self.expression(
                value,
                if written == Some("TypeAlias") { Mode::Type } else { Mode::Value },
            );
        }
        if self.quoted.is_some() {
            return;
        }
        annotation.into_iter().for_each(|annotation| self.expression(annotation, Mode::Type));
        let end = self.type_comment_after(node.end_byte());
        if self.builder.scope == FILE_SCOPE
            && targets.iter().any(|own| self.text(*own) == "__all__")
        {
            value.into_iter().for_each(|list| self.export_all(node.byte_range(), list));
        }
        if node.kind() == "augmented_assignment" {
            return targets.into_iter().for_each(|target| self.updated(target));
        }
        let exposes_value = match (annotation, written) {
            (None, _) | (_, Some("TypeAlias")) => true,
            (Some(own), Some("Final" | "ClassVar")) if !self.text(own).contains('[') => true,
            // A call such as `field(init=False)` shapes the constructor of a dataclass.
            _ => {
                self.scope_kind() == ScopeKind::Class
                    && value.is_some_and(|own| own.kind() == "call")
            }
        };
        let site = Site {
            span: self.with_comments_above(node.start_byte()..end),
            value: value.map(|value| value.byte_range()),
            exposes_value,
            is_bare: value.is_none(),
        };
        targets.into_iter().for_each(|target| self.target(target, &site));
    }

    pub(super) fn target(&mut self, node: Node, site: &Site) {
        self.descend(node, |walk| match node.kind() {
            "identifier" => {
                let (name, scope) = (walk.span(node), walk.builder.scope);
                let bound = match site.is_bare {
                    true => walk.bind(name.clone(), BindingKind::Variable, scope),
                    false => walk.assign(name.clone(), BindingKind::Variable),
                };
                walk.declare_variable(name, bound.filter(|own| *own == scope), site);
            }
            "attribute" => {
                walk.attribute(node);
                if let Some((class, name)) = walk.own_attribute(node) {
                    let field = site.declaration(name, Kind::Field);
                    walk.builder.declare(Declaration { parent: Some(class), ..field });
                }
            }
            kind if is_group(kind) => parts(node).for_each(|part| walk.target(part, site)),
            _ => walk.value(node),
        });
    }

    /// The target of `+=` and its kin.
    fn updated(&mut self, node: Node) {
        self.value(node);
        if node.kind() == "identifier" {
            self.assign(node.byte_range(), BindingKind::Variable);
        } else if node.kind() == "attribute" {
            self.own_attribute(node);
        }
    }

    fn deleted(&mut self, node: Node) {
        self.descend(node, |walk| match node.kind() {
            "identifier" => walk.delete(node.byte_range()),
            kind if is_group(kind) => parts(node).for_each(|part| walk.deleted(part)),
            _ => walk.value(node),
        });
    }

    pub(super) fn declare_variable(&mut self, name: Span, scope: Option<ScopeId>, site: &Site) {
        let kind = match scope.map(|scope| self.builder.facts.scopes[scope].kind) {
            Some(ScopeKind::Module) => Kind::Variable,
            Some(ScopeKind::Class) => Kind::Field,
            _ => return,
        };
        self.builder.declare(site.declaration(name, kind));
    }

    fn type_alias(&mut self, node: Node) {
        let head = node.child_by_field_name("left").and_then(|left| parts(left).next());
        match head {
            Some(name) if name.kind() == "identifier" => self.alias_definition(node, name, None),
            Some(head) if head.kind() == "generic_type" => {
                let name = head.child(0).unwrap_or(head);
                self.alias_definition(node, name, parts(head).nth(1));
            }
            // The grammar takes `type(cart).size = 1` for an alias.
            _ => {
                let word = node.child(0).unwrap_or(node).byte_range();
                if self.source(word.end..node.end_byte()).trim_start().starts_with('(') {
                    self.calls.push((word.start, Arguments::Listed));
                }
                self.read(word.clone());
                let known = self.builder.facts.identifiers.len();
                parts(node).for_each(|part| self.value(part));
                let start = head.map(|head| head.start_byte());
                for name in &mut self.builder.facts.identifiers[known..] {
                    if let Role::Member { owner } = &mut name.role
                        && Some(owner.start) == start
                    {
                        owner.start = word.start;
                    }
                }
            }
        }
    }

    /// A pattern of `match`.
    fn pattern(&mut self, node: Node) {
        self.descend(node, |walk| match node.kind() {
            "identifier" if walk.text(node) == "_" => {}
            "identifier" => walk.target(node, &Site::inferred(node.byte_range(), None)),
            "dotted_name" if node.named_child_count() > 1 => walk.dotted_name(node),
            "string" | "concatenated_string" => walk.value(node),
            kind => {
                for (index, part) in parts(node).enumerate() {
                    match (kind, index) {
                        ("class_pattern", 0) => walk.dotted_name(part),
                        ("keyword_pattern", 0) => {
                            _ = walk.builder.identifier(part.byte_range(), Role::Key)
                        }
                        _ => walk.pattern(part),
                    }
                }
            }
        });
    }

    fn dotted_name(&mut self, node: Node) {
        let mut end = None;
        for word in parts(node) {
            match end.replace(word.end_byte()) {
                Some(end) => {
                    let owner = node.start_byte()..end;
                    self.builder.identifier(word.byte_range(), Role::Member { owner });
                }
                None => self.read(word.byte_range()),
            }
        }
    }
}

/// Whether a node of `kind` holds further targets.
fn is_group(kind: &str) -> bool {
    matches!(
        kind,
        "pattern_list"
            | "tuple_pattern"
            | "list_pattern"
            | "list_splat_pattern"
            | "as_pattern_target"
            | "expression_list"
            | "tuple"
            | "list"
            | "list_splat"
            | "parenthesized_expression"
    )
}
