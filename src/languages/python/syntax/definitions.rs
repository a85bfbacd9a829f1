//! Functions, classes and type aliases.

use tree_sitter::Node;

use super::{Walk, annotations::Mode, fields, last_word, parts};
use crate::syntax::{Arguments, BindingKind, Declaration, Kind, ScopeId, ScopeKind, Span};

/// What is known of the function that the walk is in.
#[derive(Default)]
pub struct Function<'a> {
    /// Unset outside all functions.
    pub is_entered: bool,
    /// The first parameter of the method, and the declaration of its class.
    receiver: Option<(&'a str, usize)>,
    /// The body declares attributes or global variables.
    pub declares_names: bool,
    pub yields: bool,
}

impl<'a> Walk<'a> {
    pub(super) fn definition(&mut self, whole: Node) {
        let node = whole.child_by_field_name("definition").unwrap_or(whole);
        let Some(name) = node.child_by_field_name("name") else {
            return parts(whole).for_each(|part| self.statement(part));
        };
        let (mut attributes, mut has_receiver) =
            (Vec::new(), self.scope_kind() == ScopeKind::Class);
        let kind = match self.text(name) {
            _ if node.kind() == "class_definition" => Kind::Class,
            _ if !has_receiver => Kind::Function,
            "__init__" | "__new__" => Kind::Constructor,
            _ => Kind::Method,
        };
        for decorator in parts(whole).filter(|part| part.kind() == "decorator") {
            for expression in parts(decorator) {
                self.value(expression);
                self.mark_call(expression, Arguments::Listed);
                has_receiver &= self.original_name(expression) != "staticmethod";
                attributes.push(decorator.start_byte()..expression.end_byte());
            }
        }
        let span = self.with_comments_above(whole.byte_range());
        let declaration =
            Declaration { name: name.byte_range(), kind, span, attributes, ..Default::default() };
        let index = self.builder.declare(declaration);
        let (scope, parent) = (self.builder.scope, self.builder.parent);
        self.type_parameters(node, node.child_by_field_name("type_parameters"));
        match kind {
            Kind::Class => self.class(node, index),
            _ => self.function(node, index, scope, parent.filter(|_| has_receiver)),
        }
        (self.builder.scope, self.builder.parent) = (scope, parent);
        self.assign(name.byte_range(), BindingKind::Item);
    }

    fn class(&mut self, node: Node, index: usize) {
        if let Some(list) = node.child_by_field_name("superclasses") {
            self.arguments(list, None);
            let bases = parts(list).filter(|base| base.kind() != "list_splat");
            let words = bases
                .filter_map(|base| last_word(base.child_by_field_name("function").unwrap_or(base)));
            self.builder.facts.declarations[index].bases =
                words.map(|word| word.byte_range()).collect();
        }
        let Some(body) = node.child_by_field_name("body") else { return };
        self.builder.scope = self.add_scope(ScopeKind::Class, body.byte_range());
        self.builder.parent = Some(index);
        self.block(body);
    }

    /// `outer` is the scope of the definition, and `class` is given if the function has a receiver.
    fn function(&mut self, node: Node, index: usize, outer: ScopeId, class: Option<usize>) {
        let list = node.child_by_field_name("parameters");
        let start = list.unwrap_or(node).start_byte();
        let inner = self.add_scope(ScopeKind::Local, start..node.end_byte());
        let names = list.map(|list| self.parameters(list, outer, inner)).unwrap_or_default();
        let returned = node.child_by_field_name("return_type");
        returned.into_iter().for_each(|returned| self.expression(returned, Mode::Type));
        let Some(body) = node.child_by_field_name("body") else { return };

        let first = list.and_then(|list| parts(list).next());
        let is_single = first.is_some_and(|first| !self.text(first).starts_with('*'));
        let own = names.first().copied().filter(|_| is_single).zip(class);
        let receiver = own.or(self.function.receiver.filter(|(name, _)| !names.contains(name)));
        let function = Function { is_entered: true, receiver, ..Default::default() };
        let around = std::mem::replace(&mut self.function, function);
        (self.builder.scope, self.builder.parent) = (inner, Some(index));
        self.block(body);
        let Function { declares_names, yields, .. } = std::mem::replace(&mut self.function, around);
        self.function.declares_names |= declares_names;

        // `yield` decides whether a call of an `async def` gives a coroutine.
        let is_async_generator = yields && self.text(node).starts_with("async");
        // A method that only raises, or does nothing, can count as abstract.
        let is_stub = |statement: Node| {
            ["pass_statement", "raise_statement"].contains(&statement.kind())
                || self.text(statement).starts_with(['.', '"', '\''])
        };
        let has_bases = |class: usize| !self.builder.facts.declarations[class].bases.is_empty();
        let is_decorated = !self.builder.facts.declarations[index].attributes.is_empty();
        let may_be_abstract =
            class.is_some_and(|class| is_decorated || has_bases(class)) && parts(body).all(is_stub);
        let declaration = &mut self.builder.facts.declarations[index];
        declaration.body = Some(body.byte_range());
        declaration.exposes_body =
            returned.is_none() || declares_names || is_async_generator || may_be_abstract;
    }

    pub(super) fn lambda(&mut self, node: Node) {
        let outer = self.builder.scope;
        let inner = self.add_scope(ScopeKind::Local, self.span(node));
        for (field, part) in fields(node) {
            if field == "parameters" {
                self.parameters(part, outer, inner);
            } else {
                self.builder.scope = inner;
                self.value(part);
            }
        }
        self.builder.scope = outer;
    }

    /// Binds the parameters in `inner` and gives their names. Defaults are evaluated in `outer`,
    /// and annotations in the current scope.
    fn parameters(&mut self, list: Node, outer: ScopeId, inner: ScopeId) -> Vec<&'a str> {
        let current = self.builder.scope;
        let slash = parts(list).position(|part| part.kind() == "positional_separator");
        let mut names = Vec::new();
        for (index, parameter) in parts(list).enumerate() {
            let is_positional =
                slash.is_some_and(|slash| index < slash) || self.text(parameter).starts_with('*');
            let kind = if is_positional { BindingKind::Variable } else { BindingKind::Parameter };
            let mut next = vec![("", parameter)];
            while let Some((field, part)) = next.pop() {
                match field {
                    "type" => self.expression(part, Mode::Type),
                    "value" => {
                        self.builder.scope = outer;
                        self.value(part);
                    }
                    _ if part.kind() == "identifier" => {
                        self.builder.scope = inner;
                        self.bind(self.span(part), kind, inner);
                        names.push(self.text(part));
                    }
                    _ => next.extend(fields(part)),
                }
                self.builder.scope = current;
            }
        }
        names
    }

    /// Enters the scope of the type parameters of `definition`, if it has a list of them.
    fn type_parameters(&mut self, definition: Node, list: Option<Node>) {
        let Some(list) = list else { return };
        self.enter_type_parameters(list.start_byte()..definition.end_byte());
        for parameter in parts(list) {
            let mut first = Some(parameter);
            while let Some(node) = first.filter(|node| node.kind() != "identifier") {
                let mut all = parts(node);
                first = all.next();
                all.for_each(|bound| self.expression(bound, Mode::Type));
            }
            if let Some(name) = first {
                self.bind(name.byte_range(), BindingKind::Variable, self.builder.scope);
            }
        }
    }

    pub(super) fn alias_definition(&mut self, node: Node, name: Node, parameters: Option<Node>) {
        let (scope, value) = (self.builder.scope, node.child_by_field_name("right"));
        self.assign(name.byte_range(), BindingKind::Item);
        self.builder.declare(Declaration {
            name: name.byte_range(),
            kind: Kind::TypeAlias,
            span: self.with_comments_above(node.byte_range()),
            body: value.map(|value| value.byte_range()),
            exposes_body: true,
            ..Default::default()
        });
        self.type_parameters(node, parameters);
        value.into_iter().for_each(|value| self.expression(value, Mode::Type));
        self.builder.scope = scope;
    }

    /// Notes that `attribute` is assigned. Gives the class and the name if that is through the
    /// first parameter of a method.
    pub(super) fn own_attribute(&mut self, attribute: Node) -> Option<(usize, Span)> {
        let object = self.text(attribute.child(0)?);
        let (receiver, class) = self.function.receiver?;
        let class_name = self.source(self.builder.facts.declarations[class].name.clone());
        self.function.declares_names |= [receiver, class_name].contains(&object);
        (object == receiver).then_some((class, self.span(last_word(attribute)?)))
    }
}
