//! Collects facts in any order, and puts them in the order that readers rely on.

use super::{
    Binding, BindingKind, Declaration, FILE_SCOPE, Facts, Identifier, Role, Scope, ScopeId,
    ScopeKind, Span, TextKind, TextSpan,
};

pub struct Builder {
    /// For the lists that have no method here.
    pub facts: Facts,
    /// The scope that identifiers are added in.
    pub scope: ScopeId,
    /// The index of the declaration that further ones are added to.
    pub parent: Option<usize>,
}

impl Builder {
    pub fn new(text: &str) -> Self {
        let scopes = vec![Scope { kind: ScopeKind::Module, span: 0..text.len(), parent: None }];
        Self { facts: Facts { scopes, ..Facts::default() }, scope: FILE_SCOPE, parent: None }
    }

    /// Adds a scope whose lookups go on in `parent`. It does not become the current one.
    pub fn add_scope(&mut self, kind: ScopeKind, span: Span, parent: ScopeId) -> ScopeId {
        self.facts.scopes.push(Scope { kind, span, parent: Some(parent) });
        self.facts.scopes.len() - 1
    }

    pub fn identifier(&mut self, span: Span, role: Role) -> &mut Identifier {
        self.facts.identifiers.push_mut(Identifier { span, role, scope: self.scope, call: None })
    }

    /// Adds the binding alone. Its name needs an identifier too.
    pub fn bind(&mut self, name: Span, kind: BindingKind, scope: ScopeId, visible_from: usize) {
        self.facts.bindings.push(Binding { name, kind, scope, visible_from });
    }

    /// Adds a declaration, by default to the current parent, and gives its index.
    pub fn declare(&mut self, declaration: Declaration) -> usize {
        let parent = declaration.parent.or(self.parent);
        self.facts.declarations.push(Declaration { parent, ..declaration });
        self.facts.declarations.len() - 1
    }

    pub fn text(&mut self, span: Span, kind: TextKind) {
        self.facts.texts.push(TextSpan { span, kind });
    }

    /// Of two identifiers at one place, the first that was added stays.
    pub fn finish(self, text: &str) -> Facts {
        let mut facts = self.facts;
        facts.identifiers.retain(|identifier| !identifier.span.is_empty());
        facts.identifiers.sort_by_key(|identifier| identifier.span.start);
        facts.identifiers.dedup_by_key(|identifier| identifier.span.start);
        facts.bindings.sort_by_key(|binding| {
            let name = text.get(binding.name.clone());
            (binding.scope, name, binding.visible_from, binding.name.start)
        });
        facts.texts.sort_by_key(|text| text.span.start);
        let Facts { blocks, attached, conditionals, deferred, unparsed, .. } = &mut facts;
        for spans in [blocks, attached, conditionals, deferred, unparsed] {
            spans.sort_by_key(|span| span.start);
        }
        facts.literals.sort_by_key(|(braces, _)| braces.start);
        facts.identifiers.shrink_to_fit();
        facts
    }
}
