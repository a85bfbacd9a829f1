//! Moves of files, folders and declarations, which go by syntax and need no server.

use crate::support::{Ran, Sandbox, assert_has, assert_lacks, fixture::Files};

fn run(fixture: &str, arguments: &str, dress: fn(&str) -> String) -> (Sandbox, Ran) {
    let sandbox = Sandbox::new(&[(".git/HEAD", "")]);
    Files::parse(fixture).files.iter().for_each(|(path, text)| sandbox.write(path, dress(text)));
    let arguments: Vec<_> =
        ["refactor"].into_iter().chain(arguments.split(' ')).chain(["--check", "off"]).collect();
    let ran = sandbox.run(&arguments);
    (sandbox, ran)
}

/// The files in `after` must be as it gives them, also with CRLF and a byte order mark. Undoing it
/// must restore every byte.
#[track_caller]
fn check(before: &str, arguments: &str, after: &str) -> String {
    let dresses: [fn(&str) -> String; 2] =
        [|text| format!("\u{feff}{}", text.replace('\n', "\r\n")), str::to_owned];
    let results = dresses.map(|dress| {
        let (sandbox, ran) = run(before, arguments, dress);
        let result = ran.ok();
        for (path, text) in Files::parse(after).files {
            let found = String::from_utf8(sandbox.read(&path)).unwrap();
            assert_eq!(found.replace(['\u{feff}', '\r'], ""), text, "{path}\n{result}");
            assert!(
                [0, found.matches('\n').count()].contains(&found.matches("\r\n").count()),
                "{path}"
            );
        }
        sandbox.run(&["undo", "--check", "off"]).ok();
        for (path, text) in Files::parse(before).files {
            assert_eq!(sandbox.read(path), dress(&text).as_bytes());
        }
        result
    });
    results[1].clone()
}

#[track_caller]
fn check_refused(before: &str, arguments: &str, reason: &str) {
    let (sandbox, ran) = run(before, arguments, str::to_owned);
    assert_has(&ran.stderr, &["No files were changed", reason]);
    Files::parse(before)
        .files
        .iter()
        .for_each(|(path, text)| assert_eq!(sandbox.read(path), text.as_bytes()));
}

#[test]
fn every_form_of_python_import_follows_a_module() {
    let result = check(
        "
        //- pyproject.toml
        scripts = { pay = 'shop.cart:total', other = 'elsewhere.cart:total' }
        //- shop/__init__.py
        from . import cart, tax
        __all__ = ['cart']
        //- shop/tax.py
        from .cart import total
        //- shop/cart.py
        from . import tax
        def total(): ...
        //- shop/cart.pyi
        def total(): ...
        //- shop/sale/__init__.py
        //- user.py
        import shop.cart
        import shop.cart as c, os
        from shop import cart as k
        shop.cart.total(patch('shop.cart.total'), 'cart')
        //- far.py
        import shop
        if shop: from shop import (
            cart,  # ours
            tax,
        )
        shop.cart.total(cart, basket=1)
        ",
        "moveFile shop/cart.py --new-name shop/sale/basket.py",
        "
        //- shop/__init__.py
        from . import tax
        from .sale import basket
        __all__ = ['basket']
        //- shop/tax.py
        from .sale.basket import total
        //- shop/sale/basket.py
        from .. import tax
        def total(): ...
        //- shop/sale/basket.pyi
        def total(): ...
        //- user.py
        import shop.sale.basket
        import shop.sale.basket as c, os
        from shop.sale import basket as k
        shop.sale.basket.total(patch('shop.sale.basket.total'), 'cart')
        //- far.py
        import shop
        import shop.sale.basket
        if shop: from shop import (
            # ours
            tax,
        ); from shop.sale import basket as cart
        shop.sale.basket.total(cart, basket=1)
        ",
    );
    assert_has(&result, &["remains on 1 line", "pyproject.toml"]);
}

#[test]
fn a_python_package_moves_whole() {
    let before = "
        //- src/shop/__init__.py
        //- src/shop/tax.py
        //- src/shop/web/__init__.py
        from .views import show
        //- src/shop/web/views.py
        from .. import tax
        from shop.web import forms
        //- src/shop/web/forms.py
        //- src/shop/web/page.html
        <p>
        //- tests/test_web.py
        from shop import web
        from shop.web.views import show
        web.show()
        ";
    check(
        before,
        "moveFile src/shop/web --new-name src/site_app/",
        "
        //- src/site_app/__init__.py
        from .views import show
        //- src/site_app/views.py
        from shop import tax
        from site_app import forms
        //- src/site_app/page.html
        <p>
        //- tests/test_web.py
        import site_app
        from site_app.views import show
        site_app.show()
        ",
    );
    check_refused(
        before,
        "moveFile src/shop/web --new-name src/shop/my-web",
        "`my-web` cannot be imported",
    );
    check_refused(before, "moveFile src/shop/web --new-name src/shop/web/inner", "into itself");
}

#[test]
fn specifiers_keep_their_style_and_configuration_follows() {
    let before = r#"
        //- package.json
        { "name": "lib", "main": "src/lib/index.ts", "scripts": { "go": "node src/lib/types.ts" } }
        //- tsconfig.json
        { "compilerOptions": { "paths": { "@/*": ["./src/*"], "@lib/*": ["./src/lib/*"] } } } // ours
        //- src/lib/index.ts
        export * from './types.js';
        import '../look.css';
        //- src/lib/types.ts
        export type T = 1;
        //- src/look.css
        //- src/main.ts
        import './lib';
        import type { T } from "@/lib/types";
        import "@lib/types";
        vi.mock('./lib/types'); // the types
        "#;
    let result = check(
        before,
        "moveFile src/lib --new-name src/core/base",
        r#"
        //- package.json
        { "name": "lib", "main": "src/core/base/index.ts", "scripts": { "go": "node src/lib/types.ts" } }
        //- tsconfig.json
        { "compilerOptions": { "paths": { "@/*": ["./src/*"], "@lib/*": ["./src/core/base/*"] } } } // ours
        //- src/core/base/index.ts
        export * from './types.js';
        import '../../look.css';
        //- src/main.ts
        import './core/base';
        import type { T } from "@/core/base/types";
        import "@lib/types";
        vi.mock('./core/base/types'); // the types
        "#,
    );
    assert_has(&result, &["remains on 1 line", "package.json"]);
    let result = check(
        before,
        "moveFile src/lib/types.ts --new-name src/kinds.ts",
        r#"
        //- src/lib/index.ts
        export * from '../kinds.js';
        import '../look.css';
        //- src/main.ts
        import './lib';
        import type { T } from "@/kinds";
        import "./kinds";
        vi.mock('./kinds'); // the types
        "#,
    );
    assert_has(&result, &["remains on 1 line", "package.json"]);
}

#[test]
fn an_alias_follows_the_file_that_it_points_to() {
    let result = check(
        r#"
        //- tsconfig.base.json
        { "compilerOptions": { "baseUrl": ".", "paths": { "@org/ui": ["libs/ui/src/index.ts"] } } }
        //- apps/shop/tsconfig.json
        { "extends": "../../tsconfig.base.json", "include": ["src/**/*.ts"] }
        //- apps/shop/src/main.ts
        import { badge } from "@org/ui";
        //- libs/ui/src/index.ts
        export const badge = 1;
        "#,
        "moveFile libs/ui/src/index.ts --new-name libs/ui/src/public.ts",
        r#"
        //- tsconfig.base.json
        { "compilerOptions": { "baseUrl": ".", "paths": { "@org/ui": ["libs/ui/src/public.ts"] } } }
        //- apps/shop/src/main.ts
        import { badge } from "@org/ui";
        "#,
    );
    assert_lacks(&result, &["remains"]);
}

#[test]
fn go_packages_and_c_headers_are_followed() {
    check(
        "//- go.mod\nmodule shop\n//- a/tax/tax.go\npackage tax\n//- main.go\npackage main\nimport \"shop/a/tax\"\n",
        "moveFile a --new-name lib/b",
        "//- main.go\npackage main\nimport \"shop/lib/b/tax\"\n",
    );
    check(
        "//- include/shop/tax.h\n#include \"rate.h\"\n//- include/shop/rate.h\n//- main.c\n#include <shop/tax.h>\n",
        "moveFile include/shop/tax.h --new-name include/duty.h",
        "//- include/duty.h\n#include \"shop/rate.h\"\n//- main.c\n#include <duty.h>\n",
    );
}

#[test]
fn a_python_declaration_takes_its_imports_and_its_users_along() {
    check(
        r#"
        //- shop/__init__.py
        from .cart import total as total
        //- shop/cart.py
        """The cart."""

        from __future__ import annotations

        import json
        import os.path
        from decimal import Context, Decimal

        RATE = 2


        def total(cart: Cart) -> Decimal:
            """The sum."""
            return Decimal(os.path.sep) * RATE


        class Cart:
            def due(self):
                return json.dumps(total(self), Context)
        //- user.py
        from shop.cart import Cart, total
        //- other.py
        from shop import cart
        cart.total(cart.Cart())
        "#,
        "moveSymbol shop/cart.py -s total --new-name shop/sums.py",
        r#"
        //- shop/__init__.py
        from .sums import total as total
        //- shop/cart.py
        """The cart."""

        from __future__ import annotations

        import json
        from decimal import Context
        from shop.sums import total

        RATE = 2


        class Cart:
            def due(self):
                return json.dumps(total(self), Context)
        //- shop/sums.py
        from __future__ import annotations

        from decimal import Decimal
        import os.path
        from typing import TYPE_CHECKING

        if TYPE_CHECKING:
            from shop.cart import Cart


        def total(cart: Cart) -> Decimal:
            """The sum."""
            from shop.cart import RATE
            return Decimal(os.path.sep) * RATE
        //- user.py
        from shop.cart import Cart
        from shop.sums import total
        //- other.py
        from shop import cart
        from shop.sums import total
        total(cart.Cart())
        "#,
    );
}

#[test]
fn a_name_that_is_imported_under_a_condition_is_taken_from_the_old_file() {
    let import =
        "try:\n    from fast import load\nexcept ImportError:\n    from json import load\n";
    check(
        &format!("//- a.py\n{import}def x(): return load\n"),
        "moveSymbol a.py -s x --new-name b.py",
        &format!("//- a.py\n{import}//- b.py\nfrom a import load\n\n\ndef x(): return load\n"),
    );
}

#[test]
fn a_script_declaration_takes_its_imports_and_its_users_along() {
    check(
        "
        //- src/cart.ts
        import { round, type Money } from './money';

        const rate = 2;

        /** The sum. */
        export function total(n: Money) {
          return round(n * rate);
        }

        export const free = 0;
        //- src/money.ts
        export type Money = number;
        export const round = Math.round;
        //- src/sums/all.ts
        import { total } from '../cart';
        export const twice = () => total(2);
        //- src/index.ts
        export * from './cart';
        export { total as sum, free as none } from './cart';
        ",
        "moveSymbol src/cart.ts -s total --new-name src/sums/all.ts",
        "
        //- src/cart.ts

        export const rate = 2;

        export const free = 0;
        //- src/sums/all.ts
        import { rate } from '../cart';
        import { round } from '../money';
        import type { Money } from '../money';
        /** The sum. */
        export function total(n: Money) {
          return round(n * rate);
        }

        export const twice = () => total(2);
        //- src/index.ts
        export * from './cart';
        export { total } from './sums/all';
        export { free as none } from './cart';
        export { total as sum } from './sums/all';
        ",
    );
}

#[test]
fn a_declaration_that_cannot_be_moved_with_certainty_stays() {
    let cases = [
        ("py", "class A: ...\nclass x(A): ...\nclass C(x): ...\n", "", "cycle"),
        ("py", "n = 0\ndef x():\n    global n\n    n += 1\n", "", "`global`"),
        ("py", "def x(): return __name__\n", "", "depends on the module"),
        (
            "py",
            "from os import isatty\ndef x(): isatty(1)\n",
            "patch('a.isatty')\n",
            "replaces in its module",
        ),
        ("py", "x = y = 1\n", "", "another statement"),
        ("py", "def x(): return len('')\n", "len = 3\n", "`len` means something else"),
        ("py", "def x(): ...\n", "x = 1\n", "has that name already"),
        ("py", "def x(: ...\n", "", "does not parse"),
        (
            "ts",
            "let n = 0;\nexport function x() { n += 1; }\n",
            "export {};\n",
            "assigned through an import",
        ),
        ("ts", "export default function x() {}\n", "export {};\n", "default export"),
        ("js", "function x() {}\nmodule.exports = { x };\n", "", "not an ES module"),
        ("go", "package a\nfunc x() {}\n", "package a\n", "no such move"),
    ];
    for (extension, old, new, reason) in cases {
        let fixture = format!("//- a.{extension}\n{old}//- b.{extension}\n{new}");
        check_refused(
            &fixture,
            &format!("moveSymbol a.{extension} -s x --new-name b.{extension}"),
            reason,
        );
    }
}

#[test]
fn a_name_that_exists_only_for_types_is_imported_only_for_types() {
    let source = "
        //- cart.py
        from __future__ import annotations
        from typing import TYPE_CHECKING
        if TYPE_CHECKING:
            Price = int
        def total() -> Price: ...
        //- user.py
        import cart
        price: cart.Price = cart.total()
        //- other.py
        import os
        import cart
        cart.total()
        ";
    let after = "
        //- sums.py
        from __future__ import annotations

        from typing import TYPE_CHECKING

        if TYPE_CHECKING:
            from cart import Price


        def total() -> Price: ...
        //- other.py
        import os
        from sums import total
        total()
        ";
    let arguments = "moveSymbol cart.py -s total --new-name sums.py";
    check(source, arguments, after);
    let optional = source.replace("if TYPE_CHECKING", "if __debug__");
    check_refused(&optional, arguments, "`Price`, which is declared under a condition");
}

#[test]
fn a_declaration_arrives_before_its_first_use_and_leaves_what_holds_for_its_file() {
    check(
        "
        //- a.py
        # pyright: strict
        x = é
        //- b.py
        from a import x
        y = 1
        def main(): print(x)
        main()
        ",
        "moveSymbol a.py -s x --new-name b.py",
        "
        //- a.py
        # pyright: strict
        //- b.py
        y = 1
        x = é


        def main(): print(x)
        main()
        ",
    );
}

#[test]
fn a_declaration_that_would_change_its_meaning_stays() {
    let (list, user) = ("x = [1]\nx.append(2)\n", "//- u.py\nfrom a import x\n");
    let mock = "//- a.test.ts\nvi.mock(\n  './a', () => ({}));\n";
    for (from, text, others, to, reason) in [
        ("a.py", list, user, "b.py", "a later statement"),
        ("a.py", "x = 2; (print(1))\n", "", "b.py", "another statement"),
        ("a.py", "x = 'é'\n", "//- b.py\n# coding: latin-1\n", "b.py", "different encodings"),
        ("a.ts", "export const x = 1; /* a\nb */\n", "", "b.ts", "another statement"),
        ("a.ts", "export const x = 1;\n", mock, "b.ts", "mocks its module"),
        ("a.ts", "export const x: number = 1;\n", "", "b.js", "no longer parse"),
        ("a.tsx", "export const x = <p />;\n", "", "b.ts", "no longer parse"),
        ("a.js", "export const x = 1;\n", "", "b.cjs", "not an ES module"),
        ("a.js", "export const x = 1;\n", "//- b.vue\n<template />\n", "b.vue", "component"),
        ("a.vue", "<script>\nconst x = 1;\n</script>\n", "", "b.js", "component"),
    ] {
        let arguments = format!("moveSymbol {from} -s x --new-name {to}");
        check_refused(&format!("//- {from}\n{text}{others}"), &arguments, reason);
    }

    let sandbox = Sandbox::new(&[(".git/HEAD", "")]);
    sandbox.write("a.py", b"# coding: latin-1\nx = 'caf\xe9'\n");
    let ran = sandbox.run(&["refactor", "moveSymbol", "a.py", "-s", "x", "--new-name", "b.py"]);
    assert_has(&ran.stderr, &["No files were changed", "do not decode"]);
}

#[test]
fn a_file_does_not_move_to_a_name_that_imports_cannot_spell() {
    let user = "//- b.ts\n//- u.ts\nimport './b';\n";
    check_refused(
        &format!("//- a/index.ts\n{user}"),
        "moveFile b.ts --new-name a.ts",
        "a/index.ts",
    );
    check_refused(user, "moveFile b.ts --new-name it's.ts", "would not parse");
    check_refused(
        "//- a.py\n//- b/__init__.py\n",
        "moveFile a.py --new-name b.py",
        "b/__init__.py",
    );
    check(
        "//- a.py\nx = 1\n",
        "moveFile a.py --new-name a/__init__.py",
        "//- a/__init__.py\nx = 1\n",
    );
}

#[test]
fn paths_that_do_not_follow_a_move_are_named() {
    let text = |way: &str| {
        format!(
            "import.meta.glob('./pages/*.ts');\nnew URL(\n  '{way}/w.ts',\n  import.meta.url);\n\
             new URL('./w.ts', base);\n"
        )
    };
    let result = check(
        &format!("//- s/pages/p.ts\n//- s/w.ts\n//- s/a.ts\n{}", text(".")),
        "moveFile s/a.ts --new-name t/a.ts",
        &format!("//- t/a.ts\n{}", text("../s")),
    );
    assert_has(&result, &["now lead elsewhere: t/a.ts:1, t/a.ts:5."]);

    let script = "//- p/cart.py\n//- run\n#!/usr/bin/env python\nfrom p import cart\n";
    let result = check(script, "moveFile p/cart.py --new-name p/basket.py", "//- p/basket.py\n");
    assert_has(&result, &["from p import cart"]);
}

#[test]
fn a_declaration_for_one_platform_takes_its_assertion_along() {
    let head = "import sys\nassert sys.platform == 'win32'\n";
    let before = format!("//- a.py\n{head}y = 1\ndef x(): return y, sys\n//- t.py\n'<a.y()>'\n");
    check(
        &before,
        "moveSymbol a.py -s x --new-name b.py",
        &format!("//- b.py\n{head}\nfrom a import y\n\n\ndef x(): return y, sys\n"),
    );
    check_refused(&before, "moveSymbol a.py -s x --new-name t.py", "asserts a platform");
}

#[test]
fn a_folder_that_is_imported_through_is_a_package_without_its_own_file() {
    let source = "
        //- app/main.py
        from app.services.orders import total
        //- app/services/tax.py
        RATE = 1
        //- app/services/orders.py
        from .tax import RATE
        def total(): return RATE
        ";
    check(
        source,
        "moveSymbol app/services/orders.py -s total --new-name app/services/pricing.py",
        "//- app/main.py\nfrom app.services.pricing import total\n",
    );
    check(
        source,
        "moveFile app/services/orders.py --new-name app/core/orders.py",
        "//- app/core/orders.py\nfrom ..services.tax import RATE\ndef total(): return RATE\n",
    );
    check(
        "//- tests/helpers.py\nx = 1\n//- tests/test_a.py\nfrom helpers import x\n",
        "moveSymbol tests/helpers.py -s x --new-name tests/data.py",
        "//- tests/test_a.py\nfrom data import x\n",
    );
}

#[test]
fn a_declaration_that_rests_on_its_module_as_it_runs_stays() {
    let reader = "//- r.py\nimport a\nprint(a.x)\n";
    let patcher = format!("{reader}//- t.py\npatch('a.x')\n");
    let barrel = "//- c.js\nexport const y = 2;\n//- i.js\nexport * from './a.js';\nexport * from './c.js';\n";
    for (from, text, others, reason) in [
        ("a.py", "import os\nload()\nx = os.getenv('X')\n", "", "line 2 may set up what it reads"),
        ("a.js", "import './e.js';\nexport const x = process.env.X;\n", "", "line 1 may set up"),
        ("a.py", "import sys\nsys.path.append('s')\nimport m\ndef x(): m.f()\n", "", "`m` needs"),
        ("a.py", "x = 0\n", "//- u.py\nimport a as k\nk.x += 1\n", "replaces it in its module"),
        ("a.py", "x = 0\n", &patcher, "replaces it in its module"),
        ("a.py", "app = App()\n@app.route('/')\ndef x(): ...\n", "", "cycle"),
        ("a.js", "const y = 1;\nexport const x = () => y;\n", barrel, "i.js passes on another"),
        ("a.py", "x = 0\n", "//- b/__init__.py\n", "b/__init__.py"),
        ("a.js", "export const x = 0;\n", "//- b/index.js\n", "b/index.js"),
    ] {
        let arguments = format!("moveSymbol {from} -s x --new-name {}", from.replace('a', "b"));
        check_refused(&format!("//- {from}\n{text}{others}"), &arguments, reason);
    }
}

#[test]
fn a_move_keeps_what_the_code_needs_without_naming_it() {
    let result = check(
        "//- conftest.py\nimport pytest\n@pytest.fixture\ndef x(): ...\n",
        "moveSymbol conftest.py -s x --new-name b.py",
        "//- conftest.py\nfrom b import x as x\n",
    );
    assert_has(&result, &["a decorator may register it"]);
    check(
        "//- web.py\napp = 1\n//- a.py\nfrom web import app\n@app.patch('/')\ndef x(): ...\n",
        "moveSymbol a.py -s x --new-name b.py",
        "//- a.py\nfrom b import x as x\n",
    );
    check(
        "//- a.py\ny = 1\ndef x(): return y\n//- t.py\nimport a\nassert a.name == 'a.y'\n",
        "moveSymbol a.py -s x --new-name b.py",
        "//- a.py\ny = 1\n",
    );
    check(
        "//- a.py\nprint()\nimport re\nx = re.compile(str(1))\n",
        "moveSymbol a.py -s x --new-name b.py",
        "//- a.py\nprint()\n",
    );
    check(
        "//- a.py\nx = 1\n//- u.py\nimport sys\nUP = '..'\nsys.path.append(UP)\nimport a\nprint(a.x, a.y)\n",
        "moveSymbol a.py -s x --new-name b.py",
        "//- u.py\nimport sys\nUP = '..'\nsys.path.append(UP)\nimport a\nfrom b import x\nprint(x, a.y)\n",
    );
    check(
        "//- a.ts\nexport const x = 1;\n//- i.ts\nexport * from './a';\n",
        "moveSymbol a.ts -s x --new-name b.ts",
        "//- a.ts\nexport {};\n",
    );

    let (import, x, y) = (
        "import React from 'react';\n",
        "export const x = <p />;\n",
        "export const y = <i></i>;\n",
    );
    let (source, arguments) =
        (format!("//- a.tsx\n{import}{x}{y}"), "moveSymbol a.tsx -s x --new-name b.tsx");
    check(&source, arguments, &format!("//- a.tsx\n{import}{y}//- b.tsx\n{import}\n{x}"));
    let automatic = "//- tsconfig.json\n{ \"compilerOptions\": { \"jsx\": \"react-jsx\" } }\n";
    check(&(source + automatic), arguments, &format!("//- b.tsx\n{x}"));
}

#[test]
fn a_specifier_follows_a_change_of_extension() {
    for (from, to, old, new) in [
        ("a.js", "a.cjs", "./a", "./a.cjs"),
        ("a.ts", "a.mts", "./a.js", "./a.mjs"),
        ("a.js", "b.ts", "./a.js", "./b.js"),
        ("a.ts", "b.tsx", "./a", "./b"),
    ] {
        check(
            &format!("//- {from}\n//- u.ts\nimport '{old}';\n"),
            &format!("moveFile {from} --new-name {to}"),
            &format!("//- u.ts\nimport '{new}';\n"),
        );
    }
}

#[test]
fn a_file_does_not_move_to_where_its_users_would_lose_it() {
    check_refused("//- a.py\n", "moveFile a.py --new-name random.py", "standard library");
    check("//- p/a.py\n", "moveFile p/a.py --new-name p/random.py", "//- p/random.py\n");
    check_refused(
        "//- a.py\n//- u.py\nimport a\ndef f(lib): a.g()\n",
        "moveFile a.py --new-name lib/a.py",
        "`lib` means something else in u.py",
    );
    check_refused(
        "//- go.mod\nmodule m\n//- s/s.go\npackage s\n//- m.go\npackage m\nimport \"m/s\"\n",
        "moveFile s --new-name api/internal/s",
        "`internal` would keep m.go from m/s",
    );
}
