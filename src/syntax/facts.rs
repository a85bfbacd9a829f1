//! What one file's text says, in terms that all languages share.

use std::ops::Range;

/// Byte offsets into a file's decoded text.
pub type Span = Range<usize>;
/// An index into [`Facts::scopes`].
pub type ScopeId = usize;
/// The scope of the whole file.
pub const FILE_SCOPE: ScopeId = 0;

/// What a parser found in one file. Every list of spans is in the order of the text.
#[derive(Debug, Default)]
pub struct Facts {
    /// Every name in code, including those in interpolations and in annotations written as text.
    pub identifiers: Vec<Identifier>,
    pub scopes: Vec<Scope>,
    /// Grouped by scope, and not in the order of the text.
    pub bindings: Vec<Binding>,
    /// A declaration comes before those inside it.
    pub declarations: Vec<Declaration>,
    /// The statements and clauses that take several lines.
    pub blocks: Vec<Span>,
    /// The blocks that complete the code before them, as the sole body of an `if` does.
    pub attached: Vec<Span>,
    /// The literals and patterns that name their type: the braces with the keys, and the type.
    pub literals: Vec<(Span, Span)>,
    pub imports: Vec<Import>,
    pub exports: Vec<Export>,
    /// Strings and comments. They never overlap each other, but an identifier may lie within one.
    pub texts: Vec<TextSpan>,
    /// The comments among them that silence a tool for the next line.
    pub line_directives: Vec<Span>,
    /// Code that a build may turn off, with its condition.
    pub conditionals: Vec<Span>,
    /// Code whose meaning is settled elsewhere: a macro's definition or arguments, or the body of a
    /// template. A server may pass over it, and a macro may declare names.
    pub deferred: Vec<Span>,
    /// What the parser could not make sense of. Nothing here or around it counts as proof.
    pub unparsed: Vec<Span>,
    /// The offset of a syntax error at which the parser gave up on the whole text.
    pub fatal_error: Option<usize>,
    /// Other files see the top-level names without an import, as in C or in a classic script.
    pub shares_globals: bool,
    /// That holds for all of them, as the file is no module in a language that has those.
    pub is_script: bool,
}

#[derive(Clone, Debug)]
pub struct Identifier {
    /// The word alone, without a sigil such as `#`, `r#`, `'` or `@`.
    pub span: Span,
    pub role: Role,
    /// Where a lookup of the name starts.
    pub scope: ScopeId,
    pub call: Option<Arguments>,
}

/// How a name finds its meaning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// By lexical scope. The place that binds the name has this role too.
    Variable,
    /// Through an owner, as in `cart.total`, `Cart::total` or `cart->total`.
    Member { owner: Span },
    /// It declares a method, field or variant that no scope binds.
    MemberDeclaration,
    /// It names a field or property in a literal, a pattern or an element's attributes.
    Key,
    /// It names a parameter in a call. `callee` is the last word of what is called, if any.
    Argument { callee: Option<Span> },
    /// A key and a variable at once, as in `{ total }`.
    Shorthand,
    /// It belongs to another module and binds nothing here: part of an import's path, the left side
    /// of `as` in an import, or the right side in an export.
    Foreign,
    /// A label, a lifetime, or another word that has a namespace of its own, such as a lint's name.
    Label,
    /// Syntax cannot tell, as among a macro's tokens or in a JSDoc type.
    Unknown,
}

/// What a call passes. Constructions, decorators, tagged templates and elements are calls too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arguments {
    Listed,
    /// Some named arguments are not spelled out, as in `f(**options)`.
    Spread,
}

#[derive(Clone, Debug)]
pub struct Scope {
    pub kind: ScopeKind,
    pub span: Span,
    /// Where a lookup goes on. It skips the scopes that cannot be seen from here, as a Python
    /// method cannot see its class's names.
    pub parent: Option<ScopeId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    /// A file, an inline module or a namespace. Code outside it may reach its names.
    Module,
    /// The body of a class. Its names are members.
    Class,
    /// A function, closure or block, or a list of type parameters.
    Local,
}

/// A place that brings a name into a scope.
#[derive(Clone, Debug)]
pub struct Binding {
    pub name: Span,
    pub kind: BindingKind,
    pub scope: ScopeId,
    /// Where the name starts to have this meaning. Bindings of one name that share a scope and
    /// this offset are one variable, as with hoisting; otherwise the later shadows the earlier.
    pub visible_from: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindingKind {
    /// A variable or a type parameter, or a parameter that no caller can name.
    Variable,
    /// A parameter that a caller can name.
    Parameter,
    /// A function, a type or another item.
    Item,
    /// It stands for something declared elsewhere: an import, or an `extern` declaration.
    Import,
    /// The name is the file scope's, as after Python's `global`.
    Global,
}

/// Something that an outline would list. Parameters and the variables of functions are left out.
#[derive(Clone, Debug, Default)]
pub struct Declaration {
    /// For a block that extends a type, the type's name. It is empty if there is no name.
    pub name: Span,
    pub kind: Kind,
    /// All of it, with the comments, attributes and modifiers that lead into it.
    pub span: Span,
    /// The code of a function, or the value of a variable.
    pub body: Option<Span>,
    /// Other files can depend on `body`, as where a type is inferred from it.
    pub exposes_body: bool,
    /// Code in its own file may see the type of its value, in place of the declared one.
    pub is_narrowed: bool,
    /// The index of the declaration that it belongs to.
    pub parent: Option<usize>,
    /// The type that it is a member of, if it is declared outside that: a receiver or a qualifier.
    pub owner: Option<Span>,
    /// The last word of each type that it extends, implements or embeds.
    pub bases: Vec<Span>,
    /// Its decorators, attributes and annotations, each whole.
    pub attributes: Vec<Span>,
    /// It is a member of the class itself, in a language that keeps those apart.
    pub is_static: bool,
    /// It stands for the whole file, as a component does, and no code spells it.
    pub is_implicit: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    Module,
    Class,
    Struct,
    Enum,
    /// An interface or a trait.
    Interface,
    /// A block that adds members to a type, as Rust's `impl` does.
    Extension,
    TypeAlias,
    Function,
    Method,
    Constructor,
    Field,
    Variant,
    Constant,
    #[default]
    Variable,
    Macro,
    /// A heading in a document, which spans its section.
    Heading,
}

/// One thing that a file takes from a module. A statement may give several.
#[derive(Clone, Debug)]
pub struct Import {
    /// The statement or expression.
    pub span: Span,
    /// As written, without quotes: `..shop.cart`, `./cart.js`, `crate::cart` or `cart.h`.
    pub module: String,
    pub item: Item,
    /// The name that it has in this file.
    pub local: Option<Span>,
}

/// One thing that a file offers by an explicit statement or modifier.
#[derive(Clone, Debug)]
pub struct Export {
    /// The statement.
    pub span: Span,
    pub item: Item,
    /// The name that it has in this file.
    pub local: Option<Span>,
    /// The index of the import that it passes on.
    pub import: Option<usize>,
    /// It is made by an assignment, as in CommonJS.
    pub is_assigned: bool,
}

/// A part of a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    Name(Span),
    Default,
    /// The module as one object, or only its effects.
    Module,
    /// Each of its names.
    All,
}

#[derive(Clone, Debug)]
pub struct TextSpan {
    /// A whole comment, or a string's content without its quotes and interpolations.
    pub span: Span,
    pub kind: TextKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextKind {
    /// A comment, a docstring or the text of an element.
    Comment,
    /// A comment that tools obey, such as `//go:build`, `# type: ignore` or a JSDoc type.
    Directive,
    String,
}

impl Facts {
    /// The facts of a text of `length` bytes that could not be parsed at all.
    pub fn unknown(length: usize) -> Self {
        let scopes = vec![Scope { kind: ScopeKind::Module, span: 0..length, parent: None }];
        let unparsed = Vec::from_iter(Some(0..length));
        Self { scopes, unparsed, shares_globals: true, ..Self::default() }
    }

    /// The identifier that starts at `offset`.
    pub fn identifier_at(&self, offset: usize) -> Option<&Identifier> {
        let index = self.identifiers.binary_search_by_key(&offset, |found| found.span.start);
        self.identifiers.get(index.ok()?)
    }

    /// The exports that pass on `import`, which is one of this file's.
    pub fn exports_of<'a>(&'a self, import: &'a Import) -> impl Iterator<Item = &'a Export> {
        let is_it = move |index: usize| std::ptr::eq(&self.imports[index], import);
        self.exports.iter().filter(move |export| export.import.is_some_and(is_it))
    }

    /// The string or comment that holds `offset`.
    pub fn text_at(&self, offset: usize) -> Option<&TextSpan> {
        let index = self.texts.partition_point(|text| text.span.end <= offset);
        self.texts.get(index).filter(|text| text.span.contains(&offset))
    }
}
