//! Functions, variables, fields and typedefs, whose names lie inside declarators.

use tree_sitter::Node;

use super::syntax::{Walk, is_word, last_word};
use crate::syntax::{
    BindingKind, Declaration, Kind, Role, ScopeKind, Span,
    walker::{child_of_kind, field_span, fields, has_token, parts},
};

/// A declaration of more names counts as unparsed, as each costs a look at all of it.
const MAX_DECLARATORS: usize = 256;

/// A declarator taken apart, such as `*(*name)(int) = 0`.
struct Declarator<'a> {
    /// From the outside in, without the name.
    layers: Vec<Node<'a>>,
    /// A word, a qualified name, an operator or a structured binding.
    name: Option<Node<'a>>,
    /// The layer with the parameters, if the name is a function's and not a pointer's.
    function: Option<Node<'a>>,
}

impl<'a> Declarator<'a> {
    fn new(node: Node<'a>) -> Self {
        let mut layers = Vec::from_iter(std::iter::successors(Some(node), |own| inner(*own)));
        let name = layers.pop_if(|last| !is_layer(*last));
        let is_neutral = |own: &&Node| {
            matches!(own.kind(), "parenthesized_declarator" | "attributed_declarator")
        };
        let nearest = layers.iter().rfind(|own| !is_neutral(own)).copied();
        let mut function = nearest.filter(|own| own.kind() == "function_declarator");
        if let Some(cast) = name.and_then(last_word).filter(|own| own.kind() == "operator_cast") {
            function =
                std::iter::successors(cast.child_by_field_name("declarator"), |own| inner(*own))
                    .find(|own| own.kind() == "abstract_function_declarator");
        }
        Self { layers, name, function }
    }
}

fn is_layer(node: Node) -> bool {
    node.kind().ends_with("_declarator") && node.kind() != "structured_binding_declarator"
}

fn inner(layer: Node) -> Option<Node> {
    let is_next = |own: &Node| own.kind().ends_with("_declarator") || last_word(*own).is_some();
    match layer.kind() {
        "reference_declarator"
        | "abstract_reference_declarator"
        | "parenthesized_declarator"
        | "abstract_parenthesized_declarator"
        | "attributed_declarator"
        | "variadic_declarator" => parts(layer).find(is_next),
        _ => layer.child_by_field_name("declarator").filter(|_| is_layer(layer)),
    }
}

/// The last word of the qualifier of `name`.
pub fn owner_of(name: Node) -> Option<Span> {
    let parts = std::iter::successors(Some(name), |own| own.child_by_field_name("name"));
    let scope = parts.filter_map(|part| part.child_by_field_name("scope")).last();
    Some(last_word(scope?)?.byte_range())
}

impl<'a> Walk<'a> {
    /// The declarator of a parameter or of a loop's variable.
    pub(super) fn variable(&mut self, node: Node<'a>, visible_from: usize) {
        let declarator = Declarator::new(node);
        for name in declarator.name.into_iter().flat_map(bound_words) {
            self.define(name, BindingKind::Variable, visible_from);
        }
        self.layers(&declarator.layers, None);
    }

    /// Visits all but the names. The parameters of `own` go into the current scope.
    fn layers(&mut self, layers: &[Node<'a>], own: Option<Node<'a>>) {
        for layer in layers.iter().filter(|layer| Some(**layer) != own) {
            layer.child_by_field_name("parameters").inspect(|list| self.block(*list));
            self.visit_field(*layer, "size");
            self.visit_field(*layer, "value");
        }
        let Some(own) = own else { return };
        // The old style of C lists names alone, and gives their types after the list.
        let names = own.child_by_field_name("parameters").into_iter().flat_map(parts);
        for name in names.filter(|name| name.kind() == "identifier") {
            self.define(name, BindingKind::Variable, name.end_byte());
        }
        self.visit_except(own, &["declarator"]);
    }

    pub(super) fn declarators(&mut self, node: Node<'a>) {
        let all = Vec::from_iter(fields(node, "declarator").map(Declarator::new));
        let (_, home) = self.start_and_home(node);
        let is_local = self.builder.facts.scopes[home].kind == ScopeKind::Local;
        let is_definition = node.kind() == "function_definition";
        if is_definition && is_local {
            // A macro that opens a loop, as in `for_each(item) { }`, or a nested function of GNU C.
            let end = field_span(node, "body").map_or(node.end_byte(), |body| body.start);
            self.builder.facts.unparsed.push(node.start_byte()..end);
            return self.visit_field(node, "body");
        }
        // Both grammars take `MACRO name { }` for a function, whose members would be local.
        let is_misread = is_definition && all.first().is_none_or(|own| own.function.is_none());
        if is_misread || all.len() > MAX_DECLARATORS {
            return self.builder.facts.unparsed.push(node.byte_range());
        }
        let written = node.child_by_field_name("type");
        // In `typedef struct { } Cart`, the struct has no other name.
        let is_unnamed = written.is_some_and(|own| {
            own.child_by_field_name("body").is_some() && own.child_by_field_name("name").is_none()
        });
        let alias = all.first().filter(|own| own.layers.is_empty()).and_then(|own| own.name);
        let alias = alias.filter(|_| is_unnamed && node.kind() == "type_definition");
        match written {
            Some(written) if alias.is_some() => self.tagged_type(written, alias.zip(Some(node))),
            Some(written) => self.visit(written),
            None => {}
        }
        let has =
            |word| parts(node).any(|part| part.kind() != "identifier" && self.source(part) == word);
        let shared = Shared {
            node,
            is_local,
            is_extern: has("extern"),
            is_static: has("static"),
            is_constant: has("constexpr"),
            attributes: attributes(node),
        };
        for declarator in &all {
            self.declarator(declarator, &shared, alias.is_some() && declarator.name == alias);
        }
        if !is_definition {
            self.visit_except(node, &["type", "declarator"]);
        }
    }

    fn declarator(&mut self, declarator: &Declarator<'a>, shared: &Shared<'a>, is_listed: bool) {
        let (node, Some(name)) = (shared.node, declarator.name) else { return };
        let is_typedef = node.kind() == "type_definition";
        let function = declarator.function.filter(|_| !is_typedef);
        let (start, home) = self.start_and_home(node);
        let is_in_class = self.builder.facts.scopes[home].kind == ScopeKind::Class;
        let is_qualified = name.kind() == "qualified_identifier";
        let has_type = node.child_by_field_name("type").is_some();
        let word = last_word(name);
        let owner = owner_of(name);
        let class =
            self.builder.parent.map(|own| self.builder.facts.declarations[own].name.clone());
        let class = owner.clone().or(class.filter(|_| is_in_class)).map(|own| &self.text[own]);
        let is_constructor = word.is_some_and(|word| Some(self.source(word)) == class);
        // As in `TEST(cart, total) { }`, which declares something, but not `TEST`.
        let is_macro = !has_type
            && !is_constructor
            && word.is_some_and(|own| is_word(&own) && self.state.macros.may_be(self.source(own)));
        // In a function, `Lock lock(a * b)` is either a variable or a declaration from elsewhere.
        let is_ambiguous = shared.is_local && function.is_some();
        let binding = match function {
            _ if shared.is_extern && shared.is_local || is_ambiguous => BindingKind::Import,
            None if !is_typedef => BindingKind::Variable,
            _ => BindingKind::Item,
        };
        let whole = declarator.layers.iter().find(|own| own.kind() != "init_declarator");
        let end = whole.unwrap_or(&name).end_byte();
        let is_doubtful =
            is_ambiguous || shared.is_local && self.may_be_statement(node, declarator);
        // The name of a constructor is also that of its class.
        word.filter(|_| is_constructor).inspect(|word| self.name(*word, Role::Unknown));
        if is_macro {
            word.inspect(|word| self.name(*word, Role::Variable));
        } else if !is_qualified {
            for word in bound_words(name) {
                if is_doubtful || self.state.is_in_friend {
                    self.name(word, Role::Unknown);
                    self.doubts.bindings.insert(word.start_byte());
                }
                self.in_scope(home, |walker| walker.define(word, binding, end));
            }
        }
        if name.kind() != "operator_cast" {
            self.visit(name);
        }
        if is_ambiguous || is_listed {
            return;
        } else if shared.is_local {
            return self.layers(&declarator.layers, None);
        }
        let kind = match function {
            _ if is_typedef => Kind::TypeAlias,
            Some(_) if self.state.is_in_friend => Kind::Function,
            Some(_) if is_constructor => Kind::Constructor,
            Some(_) if is_in_class || owner.is_some() => Kind::Method,
            Some(_) => Kind::Function,
            None if shared.is_constant => Kind::Constant,
            None if is_in_class || owner.is_some() => Kind::Field,
            None => Kind::Variable,
        };
        let value = declarator.layers.first().and_then(|own| field_span(*own, "value"));
        let body = field_span(node, "body")
            .or(value)
            .or_else(|| field_span(node, "default_value").filter(|value| value.start >= end));
        let is_template = self.state.template.is_some();
        let is_inferred = (node.child_by_field_name("type"))
            .is_some_and(|own| own.kind() == "placeholder_type_specifier");
        self.builder.facts.deferred.extend(body.clone().filter(|_| is_template));
        let mut declaration = Declaration {
            exposes_body: function.is_none() || is_template || is_inferred || shared.is_constant,
            is_static: shared.is_static && is_in_class,
            attributes: shared.attributes.clone(),
            body,
            owner,
            ..self.declaration(kind, word.filter(|_| !is_macro), start..node.end_byte())
        };
        if let Some(list) = function.filter(|own| own.kind() == "abstract_function_declarator") {
            declaration.name.end = list.start_byte();
        }
        if name.kind() == "structured_binding_declarator" {
            for word in parts(name) {
                self.builder
                    .declare(Declaration { name: word.byte_range(), ..declaration.clone() });
            }
            return self.layers(&declarator.layers, None);
        }
        let is_definition = node.kind() == "function_definition";
        let last = if is_definition { node } else { *declarator.layers.first().unwrap_or(&name) };
        let rest = name
            .end_byte()
            .min(function.map_or(end, |own| self.text.floor_char_boundary(own.end_byte() - 1)))
            ..last.end_byte();
        // `MACRO Cart(int n) : size(n) { }` reads as a prototype with a width in bits.
        let has_width = || child_of_kind(node, "bitfield_clause").is_some();
        if function.is_some() && !is_definition && (node.has_error() || has_width()) {
            self.builder.facts.unparsed.push(rest.clone());
        }
        let was_in_friend = std::mem::take(&mut self.state.is_in_friend);
        self.declare(declaration, |walker| {
            let outer = walker.builder.scope;
            // The members of the owner are in scope after its name.
            if is_qualified {
                walker.builder.scope =
                    walker.builder.add_scope(ScopeKind::Class, rest.clone(), outer);
            }
            match function {
                Some(list) => {
                    let start = field_span(list, "parameters").map_or(rest.start, |own| own.start);
                    walker.scoped(ScopeKind::Local, start..rest.end, |walker| {
                        walker.layers(&declarator.layers, function);
                        if is_definition {
                            walker.visit_except(node, &["type", "declarator"]);
                        }
                    })
                }
                None => walker.layers(&declarator.layers, None),
            }
            walker.builder.scope = outer;
        });
        self.state.is_in_friend = was_in_friend;
    }

    /// Whether what parses as a local declaration may be a macro and a statement, as in
    /// `BEGIN_BLOCK` with `total = 0;` on the next line, or an expression such as `ready && done;`.
    fn may_be_statement(&self, node: Node, declarator: &Declarator) -> bool {
        let Some((written, name)) = node.child_by_field_name("type").zip(declarator.name) else {
            return true;
        };
        let first = declarator.layers.first().unwrap_or(&name);
        let gap = self.text.get(written.end_byte()..).unwrap_or_default();
        let ends_line = gap.trim_start_matches([' ', '\t']).starts_with(['\n', '\r']);
        let is_bare_reference = first.kind() == "reference_declarator" && has_token(node, ";");
        match written.kind() {
            "macro_type_specifier" => true,
            "type_identifier" => {
                ends_line
                    || is_bare_reference
                    || declarator
                        .layers
                        .last()
                        .is_some_and(|own| own.kind() == "parenthesized_declarator")
            }
            _ => false,
        }
    }
}

/// What the declarators of one declaration have in common.
struct Shared<'a> {
    node: Node<'a>,
    is_local: bool,
    is_extern: bool,
    is_static: bool,
    is_constant: bool,
    attributes: Vec<Span>,
}

pub fn attributes(node: Node) -> Vec<Span> {
    let is_attribute = |own: &Node| {
        matches!(
            own.kind(),
            "attribute_declaration" | "attribute_specifier" | "ms_declspec_modifier"
        )
    };
    parts(node).filter(is_attribute).map(|own| own.byte_range()).collect()
}

/// The words that the name in a declarator binds.
fn bound_words(name: Node) -> Vec<Node> {
    match name.kind() {
        "structured_binding_declarator" => parts(name).collect(),
        "qualified_identifier" => Vec::new(),
        _ => Vec::from_iter(last_word(name).filter(is_word)),
    }
}
