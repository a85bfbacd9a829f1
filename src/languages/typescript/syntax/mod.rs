//! Reads the facts of a script from oxc's tree, in one walk.

mod bounds;
mod comments;
mod commonjs;
mod declarations;
mod jsdoc;
mod modules;
mod scopes;
#[cfg(test)]
mod tests;
mod visit;

use std::collections::HashSet;

use oxc_allocator::Allocator;
use oxc_ast::ast::Comment;
use oxc_ast_visit::Visit;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType};

use crate::syntax::{Arguments, Builder, FILE_SCOPE, Facts, Input, ScopeId, Span};

/// `is_ambient` is for a `.d.ts` file.
pub fn parse(input: &Input, is_ambient: bool) -> Option<Facts> {
    let extension = input.extension.to_ascii_lowercase();
    let dialect = SourceType::from_extension(&extension).ok()?;
    let dialect = dialect.with_jsx(dialect.is_javascript()).with_typescript_definition(is_ambient);
    let read = |guard| read(input, dialect, guard);
    bounds::run(input.text, dialect.is_typescript(), input.deadline, read)
}

fn read(input: &Input, dialect: SourceType, guard: bounds::Guard) -> Option<Facts> {
    let allocator = Allocator::default();
    let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
    let parsed = Parser::new(&allocator, input.text, dialect).with_options(options).parse();
    if parsed.panicked {
        let label = parsed.diagnostics.iter().last()?.labels.iter().next()?;
        let fatal_error = Some(label.offset() as usize);
        return Some(Facts { fatal_error, ..Facts::unknown(input.text.len()) });
    }
    let program = &parsed.program;
    let mut reader = Reader {
        text: input.text,
        guard,
        is_typed: dialect.is_typescript(),
        is_module: dialect.is_module() || parsed.module_record.has_module_syntax,
        is_commonjs: dialect.is_commonjs(),
        comments: &program.comments,
        comments_read: 0,
        builder: Builder::new(input.text),
        names: scopes::Names::default(),
        var_scope: FILE_SCOPE,
        infer_scope: None,
        calls: Vec::new(),
        export: None,
        outlined: HashSet::new(),
        constructed: None,
        members: HashSet::new(),
        top_level: HashSet::new(),
        loaded: None,
    };
    reader.is_module |= program.body.iter().any(modules::makes_a_module);
    for error in parsed.diagnostics.iter() {
        let places = error.labels.iter().map(|label| {
            let start = label.offset() as usize;
            let end = input.text.ceil_char_boundary(start + (label.len() as usize).max(1));
            input.text.floor_char_boundary(start)..end
        });
        let unparsed = &mut reader.builder.facts.unparsed;
        unparsed.extend(places);
        unparsed.extend(error.labels.is_empty().then_some(0..input.text.len()));
    }
    reader.visit_program(program);
    Some(reader.finish())
}

struct Reader<'a> {
    text: &'a str,
    guard: bounds::Guard,
    /// The file is TypeScript.
    is_typed: bool,
    is_module: bool,
    /// The file has been seen to use `require` or `exports`.
    is_commonjs: bool,
    comments: &'a [Comment],
    comments_read: usize,
    builder: Builder,
    names: scopes::Names<'a>,
    /// The scope that `var` binds in.
    var_scope: ScopeId,
    /// The scope that `infer` binds in.
    infer_scope: Option<ScopeId>,
    /// Where each called name starts.
    calls: Vec<(usize, Arguments)>,
    /// The declaration that the latest `export` leads into, and the whole statement.
    export: Option<(Span, Span)>,
    /// The literals and class expressions that are the value of a declaration.
    outlined: HashSet<Span>,
    /// In a JavaScript constructor, the declaration of the class that `this` belongs to.
    constructed: Option<usize>,
    /// The names that each JavaScript class has declared.
    members: HashSet<(usize, &'a str)>,
    /// The names that JavaScript has declared outside any other declaration.
    top_level: HashSet<&'a str>,
    /// The latest `require` or `import()` whose imports have been added.
    loaded: Option<Span>,
}

impl Reader<'_> {
    fn note_block(&mut self, statement: Span) {
        if self.text.get(statement.clone()).is_some_and(|text| text.contains('\n')) {
            self.builder.facts.blocks.push(statement);
        }
    }

    fn finish(mut self) -> Facts {
        self.read_comments_before(self.text.len());
        self.settle_names();
        self.link_exports();
        let mut facts = self.builder.finish(self.text);
        facts.is_script = !self.is_module && !self.is_commonjs;
        facts.shares_globals |= facts.is_script;
        for (start, arguments) in self.calls {
            if let Ok(index) = facts.identifiers.binary_search_by_key(&start, |it| it.span.start) {
                facts.identifiers[index].call = Some(arguments);
            }
        }
        facts
    }
}

fn span(node: &impl GetSpan) -> Span {
    node.span().start as usize..node.span().end as usize
}

/// The span of a string literal without its quotes.
fn content(literal: &impl GetSpan) -> Span {
    span(literal).start + 1..span(literal).end - 1
}

/// The span of a private name without its `#`.
fn private(name: &impl GetSpan) -> Span {
    span(name).start + 1..span(name).end
}
