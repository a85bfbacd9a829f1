use std::{path::Path, sync::Arc};

use bifrost_actors::text::Text;

use super::*;
use crate::languages::{self, Document, testing::Files};

/// With the cursor on a declaration and no answer from a server, each mention must be marked with
/// its class. `ask` is for those that take a request.
#[track_caller]
fn check(fixture: &str) {
    let (files, tree) = (Files::parse(fixture), tempfile::tempdir().unwrap());
    let document = |path: &str| {
        let (file, text) = (tree.path().join(path), Arc::new(Text::new(files.text(path))));
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(&file, text.as_str()).unwrap();
        match languages::find(&file) {
            Some(language) => Document::parse(&file, text, language),
            None => Document::plain(&file, text),
        }
    };
    let cursor = files.cursor.as_ref().unwrap();
    let own = document(&cursor.path);
    let declared = own.mention(&crate::syntax::words::word_around(own.source(), cursor.span.start));
    let symbol = Symbol::declared_at(declared.clone(), vec![declared.clone()], |_| true);
    let mut account = Account { name: symbol.name().into(), ..Account::default() };
    for (path, _) in &files.files {
        account.add(&document(path), languages::find(Path::new(path)).is_some(), true);
    }
    account.sort();
    settle(&symbol, Wanted::Uses, &*own.language.resolver(tree.path()), &mut account);
    for entry in account.entries.iter().filter(|entry| entry.mention != declared) {
        let class = match entry.class {
            Class::Use => "use",
            Class::Other => "other",
            Class::Unresolved(Cause::Unasked) => "ask",
            Class::Unresolved(_) => "unresolved",
            Class::Text(None) => "text",
            Class::Text(Some(Link::Possible)) => "possible",
            Class::Text(Some(_)) => "likely",
        };
        let (file, span) = (entry.mention.file(), &entry.mention.span);
        let mark = files.marks.iter().find(|it| file.ends_with(&it.path) && it.span == *span);
        let place = format!("{}:{}", file.display(), entry.mention.point());
        assert_eq!(Some(class), mark.map(|mark| &*mark.label), "{place}");
    }
}

#[test]
fn a_local_needs_no_server_where_its_scope_shows_every_use() {
    for (file, text, is_lexical) in [
        ("a.py", "def f():\n    n = 1\n    return g(n=n).n, lambda n: n", true),
        ("a.py", "class A:\n    def f(n): return A.f(n=n)", false),
        ("a.py", "def f(n): return n", false),
        ("a.ts", "() => { let n = 1; return { n: n.n } }", true),
        ("a.ts", "() => { let n = 1; return { n } }", false),
        ("a.ts", "() => { let n = 1; return <n,>() => n }", false),
        ("a.js", "() => { let n = 1; /** @type {typeof n} */ let m }", false),
        ("a.js", "() => { { function n() {} } return n() }", false),
        ("a.rs", "fn f() { let n = 1; n }", false),
    ] {
        let file = Path::new(file);
        let document = Document::parse(file, Arc::new(Text::new(text)), languages::of(file));
        let declared = document.mentions("n").next().unwrap();
        let symbol = Symbol::declared_at(declared.clone(), vec![declared], |_| true);
        assert_eq!(symbol.is_lexical(), is_lexical, "{text}");
    }
}

#[test]
fn a_python_function_is_told_from_variables_arguments_and_a_dependencys() {
    check(
        "
        //- shop/cart.py
        def $0dump(): return «use:dump»()
        //- user.py
        import json
        from shop import cart
        cart.«ask:dump»(json.«other:dump», «other:dump»=1)
        def f(«other:dump»): return «other:dump».«ask:dump»
        class A:
            def g(self): return self.«other:dump»  # «text:dump», or `«possible:dump»`
        patch('shop.cart.«use:dump»', '«likely:dump»', 'a «text:dump» of it')
        //- own.py
        def «other:dump»(): «other:dump»()
        //- star.py
        from shop.cart import *
        «ask:dump»()
        //- fallback.py
        try: from shop.cart import «ask:dump»
        except ImportError: «ask:dump» = None
        //- pyproject.toml
        scripts = { «text:dump»-all = 'x', all = 'shop.cart:«likely:dump»' }
        //- README.md
        A «text:dump» comes from `«possible:dump»()`.
        ",
    );
}

#[test]
fn only_keyword_arguments_can_name_a_parameter_from_outside() {
    check(
        "
        //- a.py
        def f($0value): return «use:value», lambda «other:value»: «other:value»
        def g(«other:value»): f(«ask:value»=«other:value».«other:value»)
        ",
    );
}

#[test]
fn a_bare_name_is_no_member_unless_the_language_has_an_implicit_receiver() {
    check(
        "
        //- a.ts
        class A { $0size = 1; f(b) { return «other:size» + b.«ask:size» + b['«likely:size»']; } }
        ",
    );
    check(
        "
        //- a.cpp
        struct A { int $0size; };
        struct B : A { int f() { return «ask:size»; } int g(int «other:size») { return «other:size»; } };
        ",
    );
}

#[test]
fn go_hides_a_lowercase_name_from_other_packages() {
    check(
        "
        //- a/a.go
        package a
        func $0total() {}
        //- a/b.go
        package a
        var _ = «ask:total»
        //- b/b.go
        package b
        var _ = «other:total»
        ",
    );
}

#[test]
fn broken_code_and_macros_prove_nothing() {
    check(
        "
        //- a.ts
        export function $0total() {}
        //- b.ts
        function f(«ask:total» {{{ «ask:total» )
        ",
    );
    check(
        "
        //- a.rs
        fn $0total() {}
        macro_rules! m { () => { «ask:total»() } }
        ",
    );
}
