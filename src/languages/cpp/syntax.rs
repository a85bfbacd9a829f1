//! The expressions, statements and scopes of C and C++.

use std::collections::HashSet;

use tree_sitter::{Node, Tree};

use super::macros::Macros;
use crate::syntax::{
    BindingKind, Builder, Facts, Input, Role, ScopeId, ScopeKind, Span, tree,
    walker::{Visitor, Walker, field_span, fields, has_token, parts},
};

pub type Walk<'a> = Walker<'a, State<'a>>;

#[derive(Default)]
pub struct State<'a> {
    pub macros: Macros<'a>,
    /// The file is C++ by its extension. A `.h` file may be either.
    pub is_only_cpp: bool,
    /// The names that each scope has so far. A second declaration is of the same thing.
    declared: HashSet<(ScopeId, &'a str)>,
    pub template: Option<Template>,
    /// A friend is declared in a class, but is no member of it.
    pub is_in_friend: bool,
}

/// The `template` clauses that lead into a declaration.
#[derive(Clone, Copy)]
pub struct Template {
    pub start: usize,
    /// Where the declaration ends.
    pub end: usize,
    /// The scope around them, which gets the declared name.
    pub home: ScopeId,
}

pub fn parse(input: &Input) -> Option<Facts> {
    let is_only_cpp = !matches!(input.extension, "c" | "h");
    let mut walker = Walker::new(input.text, State { is_only_cpp, ..State::default() });
    let code = walker.preprocess();
    let tree = best_tree(&Input { text: &code, ..*input })?;
    tree::add_errors(&tree, &mut walker.builder);
    tree::add_blocks(&tree, input.text, &[], &mut walker.builder);
    walker.doubts.has_open_scopes = true;
    walker.visit(tree.root_node());
    walker.doubt_macros();
    let mut facts = Facts { shares_globals: true, ..walker.finish() };
    doubt_local_includes(&mut facts);
    sort_declarations(&mut facts);
    Some(facts)
}

/// A header is read as C if that leaves less of it in errors.
fn best_tree(input: &Input) -> Option<Tree> {
    let as_c = || tree::parse(tree_sitter_c::LANGUAGE, input);
    if input.extension == "c" {
        return as_c();
    }
    let as_cpp = tree::parse(tree_sitter_cpp::LANGUAGE, input)?;
    // The grammar of C would take a class or a namespace for a function, with no error.
    let has_cpp_syntax = || {
        ["::", "class ", "namespace ", "template<", "template <"]
            .iter()
            .any(|sign| input.text.contains(sign))
    };
    if input.extension != "h" || !as_cpp.root_node().has_error() || has_cpp_syntax() {
        return Some(as_cpp);
    }
    [as_cpp, as_c()?].into_iter().min_by_key(|tree| {
        let mut errors = Builder::new(input.text);
        tree::add_errors(tree, &mut errors);
        errors.facts.unparsed.iter().map(|span| span.len() + 1).sum::<usize>()
    })
}

/// Code that is included into a function can use and hide its variables.
fn doubt_local_includes(facts: &mut Facts) {
    for scope in facts.scopes.iter().filter(|scope| scope.kind == ScopeKind::Local) {
        let first = facts.imports.partition_point(|import| import.span.start < scope.span.start);
        let import = facts.imports.get(first).filter(|import| import.span.end <= scope.span.end);
        facts.unparsed.extend(import.map(|import| import.span.clone()));
    }
    facts.unparsed.sort_by_key(|span| span.start);
    facts.unparsed.dedup();
}

/// Macros are declared before the walk, and belong among the other declarations.
fn sort_declarations(facts: &mut Facts) {
    let mut sorted = Vec::from_iter(facts.declarations.drain(..).enumerate());
    sorted.sort_by_key(|(_, declaration)| declaration.span.start);
    let mut places = vec![0; sorted.len()];
    sorted.iter().enumerate().for_each(|(place, (old, _))| places[*old] = place);
    for (_, mut declaration) in sorted {
        declaration.parent = declaration.parent.map(|old| places[old]);
        facts.declarations.push(declaration);
    }
}

/// The last part of a name or a callee, without template arguments.
pub fn last_word(mut node: Node) -> Option<Node> {
    loop {
        node = match node.kind() {
            "qualified_identifier" | "template_type" | "template_function" | "template_method" => {
                node.child_by_field_name("name")?
            }
            "field_expression" => node.child_by_field_name("field")?,
            "dependent_name" => parts(node).next()?,
            "nested_namespace_specifier" => parts(node).last()?,
            "destructor_name" | "operator_name" | "operator_cast" | "primitive_type" => {
                return Some(node);
            }
            kind => return kind.ends_with("identifier").then_some(node),
        };
    }
}

pub fn is_word(node: &Node) -> bool {
    node.child_count() == 0 && !node.is_missing()
}

impl<'a> Visitor<'a> for State<'a> {
    fn visit(walker: &mut Walk<'a>, node: Node<'a>) {
        let field = |name| node.child_by_field_name(name);
        match node.kind() {
            "identifier" | "type_identifier" | "namespace_identifier" => {
                walker.name(node, Role::Variable);
            }
            "translation_unit" | "declaration_list" | "field_declaration_list" => {
                walker.items(node)
            }
            "statement_identifier" => walker.name(node, Role::Label),
            "field_designator" => parts(node).for_each(|name| walker.name(name, Role::Key)),
            "field_expression" => {
                let name = field("field").filter(|name| name.kind() != "qualified_identifier");
                walker.name_member(field("argument"), name.and_then(last_word).filter(is_word));
                if let Some(owner) = field("field").and_then(|own| own.child_by_field_name("scope"))
                {
                    last_word(owner).inspect(|word| walker.name(*word, Role::Unknown));
                }
                walker.visit_children(node);
            }
            "qualified_identifier" => walker.qualified(node),
            "call_expression" | "new_expression" | "compound_literal_expression" => {
                walker.call(field("function").or(field("type")).and_then(last_word));
                walker.visit_children(node);
            }
            "compound_statement"
            | "if_statement"
            | "for_statement"
            | "while_statement"
            | "switch_statement"
            | "catch_clause"
            | "requires_expression" => walker.block(node),
            "for_range_loop" => walker.scoped(ScopeKind::Local, node.byte_range(), |walker| {
                walker.visit_except(node, &["declarator", "body"]);
                let start = field_span(node, "body").map_or(node.end_byte(), |body| body.start);
                field("declarator").inspect(|own| walker.variable(*own, start));
                walker.visit_field(node, "body");
            }),
            "lambda_expression" => walker.scoped(ScopeKind::Local, node.byte_range(), |walker| {
                walker.lambda(node);
            }),
            "abstract_function_declarator" | "template_template_parameter_declaration" => {
                walker.parameters_apart(node);
            }
            "parameter_declaration"
            | "optional_parameter_declaration"
            | "variadic_parameter_declaration" => {
                field("declarator").inspect(|own| walker.variable(*own, own.end_byte()));
                walker.visit_except(node, &["declarator"]);
            }
            "type_parameter_declaration"
            | "optional_type_parameter_declaration"
            | "variadic_type_parameter_declaration" => {
                let name = if has_token(node, "=") { field("name") } else { parts(node).next() };
                name.inspect(|name| walker.define(*name, BindingKind::Variable, node.end_byte()));
                walker.visit_children(node);
            }
            "template_declaration" => walker.template(node),
            "friend_declaration" => {
                let outer = std::mem::replace(&mut walker.state.is_in_friend, true);
                walker.visit_children(node);
                walker.state.is_in_friend = outer;
            }
            "using_declaration" => walker.using(node),
            "namespace_definition" => walker.namespace(node),
            "alias_declaration" | "concept_definition" | "namespace_alias_definition" => {
                walker.alias(node);
            }
            "class_specifier" | "struct_specifier" | "union_specifier" | "enum_specifier" => {
                walker.tagged_type(node, None);
            }
            "function_definition" | "declaration" | "field_declaration" | "type_definition" => {
                walker.declarators(node);
            }
            // The words in these have rules of their own, and stay unknown.
            "attribute_specifier"
            | "attribute_declaration"
            | "ms_declspec_modifier"
            | "gnu_asm_expression"
            | "destructor_name"
            | "operator_name"
            | "string_literal"
            | "function_declarator" => {}
            _ => walker.visit_children(node),
        }
    }
}

impl<'a> Walk<'a> {
    /// Gives a declared name its role, and binds it unless it is a member.
    pub(super) fn define(&mut self, name: Node, kind: BindingKind, visible_from: usize) {
        if !is_word(&name) {
            return;
        }
        let is_new = self.state.declared.insert((self.builder.scope, self.source(name)));
        match self.scope_kind() {
            ScopeKind::Class => self.name(name, Role::MemberDeclaration),
            _ if !is_new => self.name(name, Role::Variable),
            ScopeKind::Module => self.bind(name, kind, 0),
            ScopeKind::Local => self.bind(name, kind, visible_from),
        }
    }

    /// Where an error or a statement follows a declaration, it may be a lost part of that.
    fn items(&mut self, list: Node<'a>) {
        let mut start = None;
        for (_, item) in tree::children(list) {
            let is_statement = item.kind().ends_with("_statement") && self.source(item) != ";";
            let is_macro = item.kind() == "expression_statement"
                && self
                    .state
                    .macros
                    .may_be(self.source(item).split(['(', ' ']).next().unwrap_or_default());
            if item.is_error() || is_statement && !is_macro {
                self.builder
                    .facts
                    .unparsed
                    .push(start.unwrap_or(item.start_byte())..item.end_byte());
            }
            start = Some(self.text.floor_char_boundary(item.end_byte().saturating_sub(1)));
            self.visit(item);
        }
    }

    /// `a::b::c` nests to the right, and each part is a member of all that is before it.
    fn qualified(&mut self, node: Node<'a>) {
        let mut rest = Some(node);
        let mut owner: Option<Span> = None;
        while let Some(current) = rest {
            let is_last = current.kind() != "qualified_identifier";
            let part = if is_last { rest } else { current.child_by_field_name("scope") };
            if let Some(word) = part.and_then(last_word).filter(is_word) {
                match owner.clone() {
                    // A name after a leading `::` passes over every local one.
                    Some(owner) if owner.is_empty() => self.name(word, Role::Unknown),
                    Some(owner) => self.name(word, Role::Member { owner }),
                    None => _ = self.doubts.non_variables.insert(word.start_byte()),
                }
            }
            part.filter(|part| part.kind() != "operator_cast").inspect(|part| self.visit(*part));
            owner = Some(node.start_byte()..part.map_or(node.start_byte(), |own| own.end_byte()));
            let names = fields(current, "name");
            rest = names.last().filter(|_| !is_last);
        }
    }

    fn lambda(&mut self, node: Node<'a>) {
        for part in parts(node) {
            if part.kind() == "lambda_capture_specifier" {
                for name in parts(part).filter_map(|own| own.child_by_field_name("left")) {
                    self.define(name, BindingKind::Variable, part.end_byte());
                }
            }
            match part.kind() {
                "abstract_function_declarator" => self.visit_children(part),
                _ => self.visit(part),
            }
        }
    }

    /// The names in the list of parameters of `node` are seen nowhere else.
    fn parameters_apart(&mut self, node: Node<'a>) {
        node.child_by_field_name("parameters").inspect(|list| self.block(*list));
        self.visit_except(node, &["parameters"]);
    }

    fn template(&mut self, node: Node<'a>) {
        let (start, home) = self.start_and_home(node);
        let outer = self.state.template.replace(Template { start, end: node.end_byte(), home });
        self.block(node);
        self.state.template = outer;
    }

    /// Where the declaration `node` starts, and the scope that it declares its name in.
    pub(super) fn start_and_home(&self, node: Node) -> (usize, ScopeId) {
        let scope = &self.builder.facts.scopes[self.builder.scope];
        let own = self.state.template.filter(|own| {
            // Only a semicolon can lie between the two ends.
            let rest = self.text.get(node.end_byte()..own.end).map(str::trim_start);
            scope.span.end == own.end && matches!(rest, Some("" | ";"))
        });
        own.map_or((node.start_byte(), self.builder.scope), |own| (own.start, own.home))
    }

    fn using(&mut self, node: Node<'a>) {
        let is_whole = has_token(node, "namespace") || has_token(node, "enum");
        let Some(path) = parts(node).last() else { return };
        let Some(name) = last_word(path) else { return };
        self.doubts.non_variables.insert(name.start_byte());
        self.visit(path);
        if !is_whole && self.scope_kind() == ScopeKind::Local {
            self.define(name, BindingKind::Import, node.end_byte());
        }
    }
}
