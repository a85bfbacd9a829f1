//! What an outline lists: functions, variables, classes, types and their members.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;

use super::{
    Reader, commonjs, content, private,
    scopes::{ANY, NAMESPACE, Signature, TYPE, VALUE},
    span,
    visit::last_word,
};
use crate::syntax::{BindingKind, Declaration, FILE_SCOPE, Kind, Role, ScopeKind, Span};

impl<'a> Reader<'a> {
    /// Adds `declaration`, if any, as the parent of those that `read` finds.
    pub fn in_declaration(
        &mut self,
        declaration: Option<Declaration>,
        read: impl FnOnce(&mut Self),
    ) {
        self.guard.check();
        let outer = self.builder.parent;
        if let Some(declaration) = declaration {
            self.read_comments_before(declaration.span.start);
            if !self.is_typed && outer.or(declaration.parent).is_none() {
                self.top_level.insert(&self.text[declaration.name.clone()]);
            }
            self.builder.parent = Some(self.builder.declare(declaration));
        }
        read(self);
        self.builder.parent = outer;
    }

    /// A declaration of `node`, with the `export`, decorators and comments that lead into it.
    pub fn declaration(
        &self,
        kind: Kind,
        name: Span,
        node: Span,
        decorators: &[Decorator],
    ) -> Declaration {
        let export = self.export.as_ref().filter(|(exported, _)| *exported == node);
        let whole = export.map_or(node, |(_, statement)| statement.clone());
        let attributes: Vec<_> = decorators.iter().map(span).collect();
        let start = attributes.first().map_or(whole.start, |first| first.start.min(whole.start));
        let span = self.start_of_comments(start)..whole.end;
        Declaration { name, kind, span, attributes, ..Declaration::default() }
    }

    /// Completes `declaration` by its value, which can make it a function or a class.
    pub fn with_value(
        &mut self,
        mut declaration: Declaration,
        value: Option<&Expression>,
        is_annotated: bool,
    ) -> Declaration {
        let Some(value) = value else { return declaration };
        let (body, result) = match value.without_parentheses() {
            Expression::ArrowFunctionExpression(it) => (Some(span(&it.body)), &it.return_type),
            Expression::FunctionExpression(it) => (it.body.as_deref().map(span), &it.return_type),
            Expression::ClassExpression(it) => {
                self.outlined.insert(span(&**it));
                return Declaration { kind: Kind::Class, bases: bases(it), ..declaration };
            }
            _ => {
                if let Expression::ObjectExpression(it) = value.get_inner_expression() {
                    self.outlined.insert(span(&**it));
                }
                return Declaration {
                    body: Some(span(value)),
                    exposes_body: !is_annotated,
                    ..declaration
                };
            }
        };
        declaration.kind =
            if declaration.kind == Kind::Field { Kind::Method } else { Kind::Function };
        let exposes_body = body.is_some() && !is_annotated && result.is_none();
        Declaration { body, exposes_body, ..declaration }
    }

    pub fn variables(&mut self, it: &VariableDeclaration<'a>) {
        let is_var = it.kind == VariableDeclarationKind::Var;
        let scope = if is_var { self.var_scope } else { self.builder.scope };
        let is_listed = self.builder.facts.scopes[scope].kind == ScopeKind::Module;
        let kind = if is_var || it.kind == VariableDeclarationKind::Let {
            Kind::Variable
        } else {
            Kind::Constant
        };
        let statement = self.declaration(kind, 0..0, span(it), &[]);
        for (index, variable) in it.declarations.iter().enumerate() {
            let (value, is_annotated) =
                (variable.init.as_ref(), variable.type_annotation.is_some());
            let is_import = self.loaded_variable(span(it), variable);
            // The first variable has the statement's start, and the last its end.
            let start = if index == 0 { statement.span.start } else { span(variable).start };
            let end = if index + 1 == it.declarations.len() {
                statement.span.end
            } else {
                span(variable).end
            };
            // Only a union is narrowed, and a name may stand for one.
            let is_narrowed = variable.type_annotation.as_ref().is_some_and(|it| {
                !matches!(
                    it.type_annotation,
                    TSType::TSFunctionType(_) | TSType::TSTypeLiteral(_) | TSType::TSArrayType(_)
                )
            });
            let whole = Declaration { span: start..end, is_narrowed, ..statement.clone() };
            let is_item = value.is_some_and(|value| {
                let value = value.without_parentheses();
                value.is_function() || matches!(value, Expression::ClassExpression(_))
            });
            let mut declaration = None;
            if let BindingPattern::BindingIdentifier(name) = &variable.id {
                let named = Declaration { name: span(&**name), ..whole };
                declaration = (is_listed && !is_import || is_item)
                    .then(|| self.with_value(named, value, is_annotated));
            } else if is_listed && !is_import {
                for name in variable.id.get_binding_identifiers() {
                    let (name, body) = (span(name), value.map(span));
                    self.builder.declare(Declaration {
                        name,
                        body,
                        exposes_body: !is_annotated,
                        ..whole.clone()
                    });
                }
            }
            self.in_declaration(declaration, |this| {
                let kind = if is_import { BindingKind::Import } else { BindingKind::Variable };
                this.pattern(&variable.id, Role::Variable, kind, scope);
                variable.type_annotation.iter().for_each(|it| this.visit_ts_type_annotation(it));
                value.into_iter().for_each(|it| this.visit_expression(it));
            });
        }
    }

    pub fn function(&mut self, it: &Function<'a>) {
        if it.is_expression() {
            let Some(name) = &it.id else { return self.function_code(it, None) };
            return self.in_block(span(it), |this| {
                this.bind(name, BindingKind::Item, VALUE);
                this.function_code(it, None);
            });
        }
        if let Some(name) = &it.id {
            self.bind(name, BindingKind::Item, VALUE);
            // Outside strict mode, a function in a block is also a variable of the outer function.
            if !self.is_module && self.builder.scope != self.var_scope {
                self.may_hold(self.var_scope, span(name));
            }
        }
        let body = it.body.as_deref().map(span);
        let exposes_body = body.is_some() && it.return_type.is_none();
        let head = self.declaration(Kind::Function, name_or_start(&it.id, it), span(it), &[]);
        let is_constructor =
            !self.is_typed && self.text[head.name.clone()].starts_with(char::is_uppercase);
        self.in_declaration(Some(Declaration { body, exposes_body, ..head }), |this| {
            this.function_code(it, this.builder.parent.filter(|_| is_constructor));
        });
    }

    fn function_code(&mut self, it: &Function<'a>, constructed: Option<usize>) {
        self.guard.check();
        let outer = std::mem::replace(&mut self.constructed, constructed);
        let (types, receiver) = (it.type_parameters.as_deref(), it.this_param.as_deref());
        self.callable(
            Signature(types, receiver, &it.params, it.return_type.as_deref()),
            it.span.end,
            |this| {
                it.body.iter().for_each(|body| this.visit_function_body(body));
            },
        );
        self.constructed = outer;
    }

    pub fn object(&mut self, it: &ObjectExpression<'a>) {
        let is_listed = self.outlined.contains(&span(it));
        for property in &it.properties {
            let ObjectPropertyKind::ObjectProperty(property) = property else {
                self.visit_object_property_kind(property);
                continue;
            };
            let declaration = is_listed.then(|| {
                let head =
                    self.declaration(Kind::Field, key_name(&property.key), span(&**property), &[]);
                self.with_value(head, Some(&property.value), false)
            });
            self.in_declaration(declaration, |this| match property.shorthand {
                true => this.reference(span(&property.key), Role::Shorthand, VALUE),
                false => this.visit_object_property(property),
            });
        }
    }

    /// What JavaScript declares by assigning to `this.x`, `Class.prototype.x` or `exports.x`, or by
    /// giving a function to an object that the file declares.
    pub fn assigned_declaration(&mut self, it: &AssignmentExpression<'a>) -> Option<Declaration> {
        let is_declaring = !self.is_typed && it.operator == AssignmentOperator::Assign;
        let AssignmentTarget::StaticMemberExpression(target) = &it.left else { return None };
        let name = Some(span(&target.property)).filter(|_| is_declaring)?;
        let mut head = self.declaration(Kind::Field, name.clone(), span(it), &[]);
        match &target.object {
            Expression::ThisExpression(_) => {
                let is_new = |class: &usize| self.members.insert((*class, &self.text[name]));
                head.parent = Some(self.constructed.filter(is_new)?);
            }
            Expression::StaticMemberExpression(owner) if owner.property.name == "prototype" => {
                head.owner = Some(last_word(&owner.object)?);
            }
            object if commonjs::is_exports(object) => head.kind = Kind::Variable,
            object if object.is_specific_id("module") && target.property.name == "exports" => {
                let own_name = match it.right.without_parentheses() {
                    Expression::FunctionExpression(function) => function.id.as_ref(),
                    Expression::ClassExpression(class) => class.id.as_ref(),
                    _ => None,
                };
                (head.kind, head.name) =
                    (Kind::Variable, own_name.map_or(name.start..name.start, span));
            }
            Expression::Identifier(owner)
                if self.builder.scope == FILE_SCOPE
                    && self.top_level.contains(owner.name.as_str()) =>
            {
                head.owner = Some(span(&**owner));
                let mut value = it.right.without_parentheses();
                if !value.is_function() {
                    // In `a.x = a.y = function () {}`, `y` is no member of `x`.
                    while let Expression::AssignmentExpression(inner) = value {
                        self.guard.check();
                        value = inner.right.without_parentheses();
                    }
                    if value.is_function() {
                        self.builder.declare(Declaration { kind: Kind::Method, ..head });
                    }
                    return None;
                }
            }
            _ => return None,
        }
        Some(self.with_value(head, Some(&it.right), false))
    }

    pub fn class(&mut self, it: &Class<'a>) {
        let declaration = (!self.outlined.contains(&span(it))).then(|| Declaration {
            bases: bases(it),
            ..self.declaration(Kind::Class, name_or_start(&it.id, it), span(it), &it.decorators)
        });
        self.in_declaration(declaration, |this| {
            this.visit_decorators(&it.decorators);
            let read = |this: &mut Self| {
                it.id.iter().for_each(|name| this.bind(name, BindingKind::Item, VALUE | TYPE));
                this.with_type_parameters(it.type_parameters.as_deref(), it.span.end, |this| {
                    it.heritage.iter().for_each(|base| this.visit_class_heritage(base));
                    this.visit_ts_class_implements_list(&it.implements);
                    this.class_body(&it.body);
                });
            };
            if it.is_expression() { this.in_block(span(it), read) } else { read(this) }
        });
    }

    fn class_body(&mut self, body: &ClassBody<'a>) {
        let outer = self.constructed.take();
        if let Some(class) = self.builder.parent.filter(|_| !self.is_typed) {
            let keys =
                body.body.iter().filter(|it| !it.r#static()).filter_map(|it| it.property_key());
            self.members.extend(keys.map(|key| (class, &self.text[span(key)])));
        }
        // A field with neither type nor value has the type of what the constructor assigns to it.
        let infers_fields = !self.is_typed
            || body.body.iter().any(|it| match it {
                ClassElement::PropertyDefinition(it) => {
                    it.type_annotation.is_none() && it.value.is_none()
                }
                ClassElement::AccessorProperty(it) => {
                    it.type_annotation.is_none() && it.value.is_none()
                }
                _ => false,
            });
        for element in &body.body {
            let (key, decorators, annotation, value) = match element {
                ClassElement::PropertyDefinition(it) => {
                    (&it.key, &it.decorators, &it.type_annotation, &it.value)
                }
                ClassElement::AccessorProperty(it) => {
                    (&it.key, &it.decorators, &it.type_annotation, &it.value)
                }
                ClassElement::MethodDefinition(it) => {
                    self.method(it, infers_fields);
                    continue;
                }
                ClassElement::StaticBlock(_) | ClassElement::TSIndexSignature(_) => {
                    self.visit_class_element(element);
                    continue;
                }
            };
            let head = self.declaration(Kind::Field, key_name(key), span(element), decorators);
            let field = self.with_value(head, value.as_ref(), annotation.is_some());
            self.in_declaration(
                Some(Declaration { is_static: element.r#static(), ..field }),
                |this| {
                    this.visit_decorators(decorators);
                    this.key(key, Role::MemberDeclaration);
                    annotation.iter().for_each(|it| this.visit_ts_type_annotation(it));
                    value.iter().for_each(|it| this.visit_expression(it));
                },
            );
        }
        self.constructed = outer;
    }

    fn method(&mut self, it: &MethodDefinition<'a>, infers_fields: bool) {
        let (class, function) = (self.builder.parent, &it.value);
        let (kind, is_inferred) = match it.kind {
            MethodDefinitionKind::Constructor => (Kind::Constructor, infers_fields),
            MethodDefinitionKind::Set => (Kind::Method, !self.is_typed),
            _ => (Kind::Method, function.return_type.is_none()),
        };
        let body = function.body.as_deref().map(span);
        let exposes_body = is_inferred && body.is_some();
        let head = self.declaration(kind, key_name(&it.key), span(it), &it.decorators);
        self.in_declaration(
            Some(Declaration { body, exposes_body, is_static: it.r#static, ..head }),
            |this| {
                this.visit_decorators(&it.decorators);
                this.key(&it.key, Role::MemberDeclaration);
                for field in function.params.items.iter().filter(|it| it.has_modifier()) {
                    let head = this.declaration(
                        Kind::Field,
                        span(&field.pattern),
                        span(field),
                        &field.decorators,
                    );
                    let body = field.initializer.as_deref().map(span);
                    let exposes_body = body.is_some() && field.type_annotation.is_none();
                    this.builder.declare(Declaration { parent: class, body, exposes_body, ..head });
                }
                this.function_code(function, class.filter(|_| kind == Kind::Constructor));
            },
        );
    }

    pub fn interface(&mut self, it: &TSInterfaceDeclaration<'a>) {
        self.bind(&it.id, BindingKind::Item, TYPE);
        let bases = it.extends.iter().map(|base| last_type_word(&base.type_name)).collect();
        let head = self.declaration(Kind::Interface, span(&it.id), span(it), &[]);
        self.in_declaration(Some(Declaration { bases, ..head }), |this| {
            this.with_type_parameters(it.type_parameters.as_deref(), it.span.end, |this| {
                this.visit_ts_interface_heritages(&it.extends);
                this.signatures(&it.body.body, true);
            });
        });
    }

    pub fn type_alias(&mut self, it: &TSTypeAliasDeclaration<'a>) {
        self.bind(&it.id, BindingKind::Item, TYPE);
        let mut parts = vec![&it.type_annotation];
        while let Some(part) = parts.pop() {
            match part {
                TSType::TSTypeLiteral(_) => _ = self.outlined.insert(span(part)),
                TSType::TSUnionType(it) => parts.extend(&it.types),
                TSType::TSIntersectionType(it) => parts.extend(&it.types),
                TSType::TSParenthesizedType(it) => parts.push(&it.type_annotation),
                _ => {}
            }
        }
        self.in_declaration(
            Some(self.declaration(Kind::TypeAlias, span(&it.id), span(it), &[])),
            |this| {
                this.with_type_parameters(it.type_parameters.as_deref(), it.span.end, |this| {
                    this.visit_ts_type(&it.type_annotation);
                });
            },
        );
    }

    /// Reads the members of an interface or a type literal.
    pub fn signatures(&mut self, members: &[TSSignature<'a>], is_listed: bool) {
        for member in members {
            let (kind, key, signature) = match member {
                TSSignature::TSPropertySignature(it) => (Kind::Field, Some(&it.key), None),
                TSSignature::TSMethodSignature(it) => {
                    let (types, receiver) =
                        (it.type_parameters.as_deref(), it.this_param.as_deref());
                    (
                        Kind::Method,
                        Some(&it.key),
                        Some(Signature(types, receiver, &it.params, it.return_type.as_deref())),
                    )
                }
                TSSignature::TSCallSignatureDeclaration(it) => {
                    let (types, receiver) =
                        (it.type_parameters.as_deref(), it.this_param.as_deref());
                    (
                        Kind::Method,
                        None,
                        Some(Signature(types, receiver, &it.params, it.return_type.as_deref())),
                    )
                }
                TSSignature::TSConstructSignatureDeclaration(it) => {
                    let types = it.type_parameters.as_deref();
                    (
                        Kind::Constructor,
                        None,
                        Some(Signature(types, None, &it.params, it.return_type.as_deref())),
                    )
                }
                TSSignature::TSIndexSignature(it) => {
                    let unnamed = span(member).start..span(member).start;
                    let declaration = is_listed
                        .then(|| self.declaration(Kind::Field, unnamed, span(member), &[]));
                    self.in_declaration(declaration, |this| this.visit_ts_index_signature(it));
                    continue;
                }
            };
            let name = key.map_or(span(member).start..span(member).start, key_name);
            let declaration = is_listed.then(|| self.declaration(kind, name, span(member), &[]));
            self.in_declaration(declaration, |this| {
                key.into_iter().for_each(|key| this.key(key, Role::MemberDeclaration));
                if let Some(signature) = signature {
                    this.callable(signature, member.span().end, |_| {});
                } else if let TSSignature::TSPropertySignature(it) = member {
                    it.type_annotation.iter().for_each(|it| this.visit_ts_type_annotation(it));
                }
            });
        }
    }

    pub fn enumeration(&mut self, it: &TSEnumDeclaration<'a>) {
        self.bind(&it.id, BindingKind::Item, ANY);
        self.in_declaration(
            Some(self.declaration(Kind::Enum, span(&it.id), span(it), &[])),
            |this| {
                // A variant's value may name the other variants without the enum.
                this.in_scope(ScopeKind::Class, span(&it.body), |this| {
                    this.merge_as(span(&it.id));
                    it.body.members.iter().for_each(|member| this.variant(member));
                });
            },
        );
    }

    fn variant(&mut self, it: &TSEnumMember<'a>) {
        let is_word = matches!(it.id, TSEnumMemberName::Identifier(_));
        let name = if is_word { span(&it.id) } else { content(&it.id) };
        if is_word {
            self.bind_in(
                self.builder.scope,
                name.clone(),
                Role::Variable,
                BindingKind::Item,
                VALUE,
            );
        } else {
            self.may_hold(self.builder.scope, name.clone());
            self.visit_ts_enum_member_name(&it.id);
        }
        let head = self.declaration(Kind::Variant, name, span(it), &[]);
        let declaration = self.with_value(head, it.initializer.as_ref(), false);
        self.in_declaration(Some(declaration), |this| {
            it.initializer.iter().for_each(|it| this.visit_expression(it))
        });
    }

    pub fn namespace(&mut self, it: &TSNamespaceDeclaration<'a>) {
        self.bind(
            &it.id,
            BindingKind::Item,
            if holds_values(it) { NAMESPACE | VALUE } else { NAMESPACE },
        );
        self.in_declaration(
            Some(self.declaration(Kind::Module, span(&it.id), span(it), &[])),
            |this| {
                this.in_var_scope(ScopeKind::Module, span(&it.body), |this| {
                    this.merge_as(span(&it.id));
                    this.visit_ts_namespace_declaration_body(&it.body);
                });
            },
        );
    }

    /// Reads `declare global` or `declare module "name"`, which other files add to and see.
    pub fn ambient_block(&mut self, node: Span, name: Span, block: Option<&TSModuleBlock<'a>>) {
        self.builder.facts.shares_globals = true;
        self.in_declaration(Some(self.declaration(Kind::Module, name, node, &[])), |this| {
            let Some(block) = block else { return };
            this.in_var_scope(ScopeKind::Module, span(block), |this| {
                this.open_scope(this.builder.scope);
                this.visit_ts_module_block(block);
            });
        });
    }
}

/// Whether `namespace` is sure to exist at run time, which one of types alone does not.
fn holds_values(namespace: &TSNamespaceDeclaration) -> bool {
    use oxc_ast::ast::Declaration::*;
    let block = match &namespace.body {
        TSNamespaceDeclarationBody::TSNamespaceDeclaration(inner) => return holds_values(inner),
        TSNamespaceDeclarationBody::TSModuleBlock(block) => block,
    };
    let mut declarations = block.body.iter().filter_map(|statement| match statement {
        Statement::ExportDeclaration(it) => Some(&it.declaration),
        other => other.as_declaration(),
    });
    declarations.any(|declaration| match declaration {
        TSNamespaceDeclaration(inner) => holds_values(inner),
        VariableDeclaration(_)
        | FunctionDeclaration(_)
        | ClassDeclaration(_)
        | TSEnumDeclaration(_) => true,
        _ => false,
    })
}

fn bases(class: &Class) -> Vec<Span> {
    let mut bases = Vec::new();
    // A mixin, as in `extends Sortable(List)`, counts with the classes that it is given.
    let mut parts = Vec::from_iter(class.heritage.as_ref().map(|base| &base.expression));
    while let Some(part) = parts.pop() {
        match part.get_inner_expression() {
            Expression::CallExpression(call) => {
                parts.extend(call.arguments.iter().rev().filter_map(Argument::as_expression));
                parts.push(&call.callee);
            }
            other => bases.extend(last_word(other)),
        }
    }
    bases.extend(class.implements.iter().map(|base| last_type_word(&base.expression)));
    bases
}

fn last_type_word(name: &TSTypeName) -> Span {
    match name {
        TSTypeName::QualifiedName(name) => span(&name.right),
        _ => span(name),
    }
}

fn name_or_start(name: &Option<BindingIdentifier>, node: &impl GetSpan) -> Span {
    name.as_ref().map_or(span(node).start..span(node).start, span)
}

/// The name that `key` gives, which is empty if it is computed.
pub fn key_name(key: &PropertyKey) -> Span {
    match key {
        PropertyKey::StaticIdentifier(_) | PropertyKey::NumericLiteral(_) => span(key),
        PropertyKey::PrivateIdentifier(_) => private(key),
        PropertyKey::StringLiteral(_) => content(key),
        _ => span(key).start..span(key).start,
    }
}
