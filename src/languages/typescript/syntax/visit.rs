//! The walk: each name's role, and where scopes start.

use oxc_ast::{AstKind, ast::*};
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;
use oxc_syntax::scope::ScopeFlags;

use super::{
    Reader, content, private,
    scopes::{ANY, Meaning, NAMESPACE, Signature, TYPE, VALUE},
    span,
};
use crate::syntax::{Arguments, BindingKind, Role, ScopeKind, Span, TextKind};

impl<'a> Visit<'a> for Reader<'a> {
    fn enter_node(&mut self, _: AstKind<'a>) {
        self.guard.check();
    }

    fn visit_statement(&mut self, it: &Statement<'a>) {
        self.guard.check();
        self.read_comments_before(span(it).start);
        self.note_block(span(it));
        let bodies = match it {
            Statement::IfStatement(it) => [Some(&it.consequent), it.alternate.as_ref()],
            Statement::ForStatement(it) => [Some(&it.body), None],
            Statement::ForInStatement(it) => [Some(&it.body), None],
            Statement::ForOfStatement(it) => [Some(&it.body), None],
            Statement::WhileStatement(it) => [Some(&it.body), None],
            Statement::DoWhileStatement(it) => [Some(&it.body), None],
            _ => [None, None],
        };
        self.builder.facts.attached.extend(bodies.into_iter().flatten().map(span));
        match it.as_module_declaration() {
            Some(declaration) => self.module_declaration(declaration),
            None => walk::walk_statement(self, it),
        }
    }

    fn visit_hashbang(&mut self, it: &Hashbang<'a>) {
        self.builder.text(span(it), TextKind::Comment);
    }

    fn visit_string_literal(&mut self, it: &StringLiteral<'a>) {
        self.builder.text(content(it), TextKind::String);
    }

    fn visit_template_element(&mut self, it: &TemplateElement<'a>) {
        self.builder.text(span(it), TextKind::String);
    }

    fn visit_reg_exp_literal(&mut self, it: &RegExpLiteral<'a>) {
        let Span { start, end } = span(it);
        let slash = start + 1 + it.regex.pattern.text.len();
        self.builder.text(start + 1..slash, TextKind::String);
        if slash + 1 < end {
            self.builder.text(slash + 1..end, TextKind::String);
        }
    }

    fn visit_identifier_reference(&mut self, it: &IdentifierReference<'a>) {
        self.check_spelling(span(it), &it.name);
        self.reference(span(it), Role::Variable, VALUE);
    }

    /// The names that are left for this are those of import attributes.
    fn visit_identifier_name(&mut self, it: &IdentifierName<'a>) {
        self.builder.identifier(span(it), Role::Key);
    }

    fn visit_label_identifier(&mut self, it: &LabelIdentifier<'a>) {
        self.builder.identifier(span(it), Role::Label);
    }

    fn visit_property_key(&mut self, it: &PropertyKey<'a>) {
        self.key(it, Role::Key);
    }

    fn visit_static_member_expression(&mut self, it: &StaticMemberExpression<'a>) {
        self.guard.check();
        self.loaded_member(it);
        self.visit_expression(&it.object);
        self.check_spelling(span(&it.property), &it.property.name);
        self.member(span(&it.property), span(bare(&it.object)));
    }

    fn visit_private_field_expression(&mut self, it: &PrivateFieldExpression<'a>) {
        self.guard.check();
        self.visit_expression(&it.object);
        self.member(private(&it.field), span(bare(&it.object)));
    }

    fn visit_private_in_expression(&mut self, it: &PrivateInExpression<'a>) {
        self.member(private(&it.left), span(bare(&it.right)));
        walk::walk_private_in_expression(self, it);
    }

    fn visit_object_expression(&mut self, it: &ObjectExpression<'a>) {
        self.object(it);
    }

    fn visit_assignment_target_property_identifier(
        &mut self,
        it: &AssignmentTargetPropertyIdentifier<'a>,
    ) {
        self.reference(span(&it.binding), Role::Shorthand, VALUE);
        it.init.iter().for_each(|value| self.visit_expression(value));
    }

    fn visit_assignment_expression(&mut self, it: &AssignmentExpression<'a>) {
        let declaration = self.assigned_declaration(it);
        self.in_declaration(declaration, |this| walk::walk_assignment_expression(this, it));
        self.assigned_exports(it);
    }

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        self.call(&it.callee);
        if let Expression::StaticMemberExpression(member) = it.callee.get_inner_expression()
            && matches!(member.property.name.as_str(), "apply" | "call")
        {
            self.call(&member.object);
        }
        self.commonjs_call(it);
        if it.callee.is_specific_id("eval") {
            self.open_scope(self.var_scope);
            self.builder.facts.deferred.push(span(it));
        }
        walk::walk_call_expression(self, it);
    }

    fn visit_import_expression(&mut self, it: &ImportExpression<'a>) {
        self.load(span(it), &it.source);
        walk::walk_import_expression(self, it);
    }

    fn visit_new_expression(&mut self, it: &NewExpression<'a>) {
        self.call(&it.callee);
        walk::walk_new_expression(self, it);
    }

    fn visit_tagged_template_expression(&mut self, it: &TaggedTemplateExpression<'a>) {
        self.call(&it.tag);
        walk::walk_tagged_template_expression(self, it);
    }

    fn visit_decorator(&mut self, it: &Decorator<'a>) {
        self.call(&it.expression);
        walk::walk_decorator(self, it);
    }

    fn visit_block_statement(&mut self, it: &BlockStatement<'a>) {
        self.in_block(span(it), |this| this.visit_statements(&it.body));
    }

    fn visit_for_statement(&mut self, it: &ForStatement<'a>) {
        self.in_block(span(it), |this| walk::walk_for_statement(this, it));
    }

    fn visit_for_in_statement(&mut self, it: &ForInStatement<'a>) {
        self.in_block(span(it), |this| walk::walk_for_in_statement(this, it));
    }

    fn visit_for_of_statement(&mut self, it: &ForOfStatement<'a>) {
        self.in_block(span(it), |this| walk::walk_for_of_statement(this, it));
    }

    fn visit_switch_statement(&mut self, it: &SwitchStatement<'a>) {
        self.visit_expression(&it.discriminant);
        it.cases.iter().for_each(|case| self.note_block(span(case)));
        let cases = span(&it.discriminant).end..span(it).end;
        self.in_block(cases, |this| this.visit_switch_cases(&it.cases));
    }

    fn visit_catch_clause(&mut self, it: &CatchClause<'a>) {
        self.in_block(span(it), |this| {
            if let Some(caught) = &it.param {
                this.pattern(
                    &caught.pattern,
                    Role::Variable,
                    BindingKind::Variable,
                    this.builder.scope,
                );
                caught.type_annotation.iter().for_each(|it| this.visit_ts_type_annotation(it));
            }
            this.start_body(span(&*it.body).start);
            this.visit_statements(&it.body.body);
        });
    }

    fn visit_with_statement(&mut self, it: &WithStatement<'a>) {
        self.visit_expression(&it.object);
        self.in_block(span(&it.body), |this| {
            this.open_scope(this.builder.scope);
            this.visit_statement(&it.body);
        });
    }

    fn visit_static_block(&mut self, it: &StaticBlock<'a>) {
        self.in_var_scope(ScopeKind::Local, span(it), |this| this.visit_statements(&it.body));
    }

    fn visit_variable_declaration(&mut self, it: &VariableDeclaration<'a>) {
        self.variables(it);
    }

    fn visit_function(&mut self, it: &Function<'a>, _: ScopeFlags) {
        self.function(it);
    }

    fn visit_arrow_function_expression(&mut self, it: &ArrowFunctionExpression<'a>) {
        self.guard.check();
        let signature =
            Signature(it.type_parameters.as_deref(), None, &it.params, it.return_type.as_deref());
        self.callable(signature, it.span.end, |this| this.visit_arrow_function_body(&it.body));
    }

    fn visit_class(&mut self, it: &Class<'a>) {
        self.class(it);
    }

    fn visit_jsx_opening_element(&mut self, it: &JSXOpeningElement<'a>) {
        let is_spread =
            it.attributes.iter().any(|it| matches!(it, JSXAttributeItem::SpreadAttribute(_)));
        let name = match &it.name {
            JSXElementName::MemberExpression(member) => span(&member.property),
            name => span(name),
        };
        self.calls
            .push((name.start, if is_spread { Arguments::Spread } else { Arguments::Listed }));
        walk::walk_jsx_opening_element(self, it);
    }

    fn visit_jsx_member_expression(&mut self, it: &JSXMemberExpression<'a>) {
        self.guard.check();
        self.visit_jsx_member_expression_object(&it.object);
        self.member(span(&it.property), span(&it.object));
    }

    /// An attribute or a built-in element. One like `aria-label` is a quoted key in all but looks.
    fn visit_jsx_identifier(&mut self, it: &JSXIdentifier<'a>) {
        match it.name.contains('-') {
            true => self.builder.text(span(it), TextKind::String),
            false => _ = self.builder.identifier(span(it), Role::Key),
        }
    }

    fn visit_jsx_namespaced_name(&mut self, it: &JSXNamespacedName<'a>) {
        self.builder.text(span(&it.namespace), TextKind::String);
        self.builder.text(span(&it.name), TextKind::String);
    }

    fn visit_jsx_text(&mut self, it: &JSXText<'a>) {
        if !it.value.trim().is_empty() {
            self.builder.text(span(it), TextKind::Comment);
        }
    }

    fn visit_ts_type_name(&mut self, it: &TSTypeName<'a>) {
        self.type_name(it, TYPE, NAMESPACE);
    }

    fn visit_ts_type_query_expr_name(&mut self, it: &TSTypeQueryExprName<'a>) {
        match it.as_ts_type_name() {
            Some(name) => self.type_name(name, VALUE, VALUE),
            None => walk::walk_ts_type_query_expr_name(self, it),
        }
    }

    fn visit_ts_type_predicate_name(&mut self, it: &TSTypePredicateName<'a>) {
        if let TSTypePredicateName::Identifier(name) = it {
            self.reference(span(&**name), Role::Variable, VALUE);
        }
    }

    fn visit_ts_named_tuple_member(&mut self, it: &TSNamedTupleMember<'a>) {
        self.guard.check();
        self.builder.identifier(span(&it.label), Role::Label);
        self.visit_ts_tuple_element(&it.element_type);
    }

    fn visit_ts_type_parameter(&mut self, it: &TSTypeParameter<'a>) {
        self.bind(&it.name, BindingKind::Variable, TYPE);
        it.constraint.iter().chain(&it.default).for_each(|it| self.visit_ts_type(it));
    }

    fn visit_ts_conditional_type(&mut self, it: &TSConditionalType<'a>) {
        self.guard.check();
        self.visit_ts_type(&it.check_type);
        // What `infer` binds in the condition is seen in the true branch alone.
        let outer = self.builder.scope;
        let extent = span(&it.extends_type).start..span(&it.true_type).end;
        let inner = self.builder.add_scope(ScopeKind::Local, extent, outer);
        let outer_infer = self.infer_scope.replace(inner);
        self.visit_ts_type(&it.extends_type);
        (self.infer_scope, self.builder.scope) = (outer_infer, inner);
        self.visit_ts_type(&it.true_type);
        self.builder.scope = outer;
        self.visit_ts_type(&it.false_type);
    }

    fn visit_ts_infer_type(&mut self, it: &TSInferType<'a>) {
        let outer = self.builder.scope;
        self.builder.scope = self.infer_scope.unwrap_or(outer);
        self.bind(&it.type_parameter.name, BindingKind::Variable, TYPE);
        self.builder.scope = outer;
        it.type_parameter.constraint.iter().for_each(|it| self.visit_ts_type(it));
    }

    fn visit_ts_mapped_type(&mut self, it: &TSMappedType<'a>) {
        self.in_block(span(it), |this| {
            this.bind(&it.key, BindingKind::Variable, TYPE);
            walk::walk_ts_mapped_type(this, it);
        });
    }

    fn visit_ts_index_signature(&mut self, it: &TSIndexSignature<'a>) {
        self.in_block(span(it), |this| {
            let start = span(&it.parameter).start;
            let name = start..this.text.floor_char_boundary(start + it.parameter.name.len());
            this.bind_in(this.builder.scope, name, Role::Variable, BindingKind::Variable, VALUE);
            walk::walk_ts_index_signature(this, it);
        });
    }

    fn visit_ts_function_type(&mut self, it: &TSFunctionType<'a>) {
        self.guard.check();
        let (types, receiver) = (it.type_parameters.as_deref(), it.this_param.as_deref());
        self.callable(
            Signature(types, receiver, &it.params, Some(&it.return_type)),
            it.span.end,
            |_| {},
        );
    }

    fn visit_ts_constructor_type(&mut self, it: &TSConstructorType<'a>) {
        self.guard.check();
        let types = it.type_parameters.as_deref();
        self.callable(
            Signature(types, None, &it.params, Some(&it.return_type)),
            it.span.end,
            |_| {},
        );
    }

    fn visit_ts_type_literal(&mut self, it: &TSTypeLiteral<'a>) {
        self.signatures(&it.members, self.outlined.contains(&span(it)));
    }

    fn visit_ts_interface_declaration(&mut self, it: &TSInterfaceDeclaration<'a>) {
        self.interface(it);
    }

    fn visit_ts_type_alias_declaration(&mut self, it: &TSTypeAliasDeclaration<'a>) {
        self.type_alias(it);
    }

    fn visit_ts_enum_declaration(&mut self, it: &TSEnumDeclaration<'a>) {
        self.enumeration(it);
    }

    fn visit_ts_namespace_declaration(&mut self, it: &TSNamespaceDeclaration<'a>) {
        self.namespace(it);
    }

    fn visit_ts_external_module_declaration(&mut self, it: &TSExternalModuleDeclaration<'a>) {
        self.visit_string_literal(&it.id);
        if self.is_module {
            self.augmentation(it);
        }
        self.ambient_block(span(it), content(&it.id), it.body.as_deref());
    }

    fn visit_ts_global_declaration(&mut self, it: &TSGlobalDeclaration<'a>) {
        self.ambient_block(span(it), span(&it.global_span), Some(&it.body));
    }

    fn visit_ts_import_type(&mut self, it: &TSImportType<'a>) {
        self.import_type(it);
        walk::walk_ts_import_type(self, it);
    }

    fn visit_ts_import_type_qualifier(&mut self, it: &TSImportTypeQualifier<'a>) {
        self.guard.check();
        match it {
            TSImportTypeQualifier::Identifier(name) => {
                _ = self.builder.identifier(span(&**name), Role::Foreign)
            }
            TSImportTypeQualifier::QualifiedName(name) => {
                self.visit_ts_import_type_qualifier(&name.left);
                self.member(span(&name.right), span(&name.left));
            }
        }
    }

    fn visit_ts_import_equals_declaration(&mut self, it: &TSImportEqualsDeclaration<'a>) {
        self.bind(&it.id, BindingKind::Import, ANY);
        match &it.module_reference {
            TSModuleReference::ExternalModuleReference(module) => {
                self.import_equals(it, &module.expression)
            }
            TSModuleReference::IdentifierReference(name) => {
                self.reference(span(&**name), Role::Variable, NAMESPACE)
            }
            TSModuleReference::QualifiedName(name) => {
                self.type_name(&name.left, NAMESPACE, NAMESPACE);
                self.member(span(&name.right), span(&name.left));
            }
        }
    }
}

impl<'a> Reader<'a> {
    pub fn key(&mut self, key: &PropertyKey<'a>, role: Role) {
        match key {
            PropertyKey::StaticIdentifier(name) => {
                self.check_spelling(span(key), &name.name);
                self.builder.identifier(span(key), role);
            }
            PropertyKey::PrivateIdentifier(_) => _ = self.builder.identifier(private(key), role),
            _ => self.visit_expression(key.to_expression()),
        }
    }

    fn member(&mut self, name: Span, owner: Span) {
        self.builder.identifier(name, Role::Member { owner });
    }

    fn call(&mut self, callee: &Expression) {
        self.calls.extend(last_word(callee).map(|name| (name.start, Arguments::Listed)));
    }

    /// The first word has the meaning `alone`, or `qualifying` if others follow it.
    fn type_name(&mut self, name: &TSTypeName, alone: Meaning, qualifying: Meaning) {
        let (mut name, mut meaning) = (name, alone);
        while let TSTypeName::QualifiedName(qualified) = name {
            self.member(span(&qualified.right), span(&qualified.left));
            (name, meaning) = (&qualified.left, qualifying);
        }
        // oxc takes the `const` of `as const` for a type's name.
        if let TSTypeName::IdentifierReference(first) = name
            && first.name != "const"
        {
            self.check_spelling(span(name), &first.name);
            self.reference(span(name), Role::Variable, meaning);
        }
    }
}

/// `expression` without parentheses and `!`.
fn bare<'r, 'a>(mut expression: &'r Expression<'a>) -> &'r Expression<'a> {
    loop {
        expression = match expression {
            Expression::ParenthesizedExpression(it) => &it.expression,
            Expression::TSNonNullExpression(it) => &it.expression,
            _ => return expression,
        };
    }
}

/// The name that `expression` ends in, if it is a variable or a member.
pub fn last_word(expression: &Expression) -> Option<Span> {
    let mut expression = expression.get_inner_expression();
    // Compilers write `(0, module.name)()` to call without a receiver.
    while let Expression::SequenceExpression(it) = expression {
        expression = it.expressions.last()?.get_inner_expression();
    }
    let member = match expression {
        Expression::Identifier(name) => return Some(span(&name.span())),
        Expression::ChainExpression(it) => it.expression.as_member_expression()?,
        other => other.as_member_expression()?,
    };
    match member {
        MemberExpression::StaticMemberExpression(it) => Some(span(&it.property)),
        MemberExpression::PrivateFieldExpression(it) => Some(private(&it.field)),
        MemberExpression::ComputedMemberExpression(_) => None,
    }
}
