//! What an edit reaches, with no server.

use std::fs;

use bifrost_actors::text::Text;

use super::*;
use crate::{Bifrost, Options, check::job::Subject};

/// `project` has each file after a line `//- NAME`. In the first file, `old` becomes `new`, and an
/// empty `old` deletes it. `expected` has the dependents, each led by `~` if it names nothing that
/// changed.
#[track_caller]
fn check(project: &str, old: &str, new: &str, expected: &str) {
    assert_eq!(reached(project, old, new), expected, "{old} -> {new}");
}

fn reached(project: &str, old: &str, new: &str) -> String {
    let scratch = tempfile::tempdir().unwrap();
    let top = paths::canonical(scratch.path()).unwrap().join("project");
    let files = project.split("//- ").skip(1).map(|file| file.split_once('\n').unwrap());
    let files = Vec::from_iter(files.map(|(name, text)| (top.join(name), text)));
    for (file, text) in &files {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }
    fs::create_dir(top.join(".git")).unwrap();
    let (file, before) = &files[0];
    assert!(before.contains(old));
    let after = (!old.is_empty()).then(|| before.replacen(old, new, 1));
    after.as_ref().map_or_else(|| fs::remove_file(file), |text| fs::write(file, text)).unwrap();

    let texts =
        |text: Option<&str>| Texts::from([(file.clone(), text.map(Text::new).map(Arc::new))]);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let reach = runtime.block_on(async {
        let home = Some(scratch.path().join("home"));
        let options = Options { launch_dir: Some(top.clone()), home, ..Options::default() };
        let call = Bifrost::start(options).await.unwrap().call();
        let families = call.bifrost.families().unwrap();
        let family = files.iter().find_map(|(file, _)| families.find(file)).unwrap();
        let job = Job::open(&call, &top, family, Subject::Edits).await.unwrap();
        follow(&job, &call, texts(Some(before)), texts(after.as_deref())).await.unwrap()
    });
    let found = reach.dependents.iter().map(|(tier, file, _)| {
        format!("{}{}", if *tier == Tier::Direct { "" } else { "~" }, paths::shown(&top, file))
    });
    Vec::from_iter(found).join(" ")
}

#[test]
fn in_python_only_a_surface_reaches_other_files() {
    let project = "//- cart.py
import os
def total(n: int) -> int:
    # Adds up.
    return n
def guess():
    return 1
def spare(a: int) -> None: ...
//- declared.py
from cart import total
def pay() -> int:
    return total(1)
//- after_declared.py
from declared import pay
//- inferred.py
import cart
def hope():
    return cart.guess()
//- after_inferred.py
from inferred import hope
//- namesake.py
def total(): ...
";
    check(project, "Adds up", "Sums", "");
    check(project, "return n", "return n + 1", "");
    check(project, "import os", "import os\nimport re", "");
    check(project, "a: int", "a: str", "");
    check(project, "n: int", "n: str", "declared.py");
    check(project, "return 1", "return ''", "inferred.py ~after_inferred.py");
    check(project, "", "", "declared.py inferred.py ~after_inferred.py");
}

#[test]
fn python_packages_pass_changes_on() {
    let project = "//- shop/errors.py
class Usage(Exception):
    def __enter__(self) -> int: ...
//- shop/kinds.py
from .errors import Usage as Base
class Bad(Base): ...
class Other: ...
//- shop/__init__.py
from .kinds import *
from . import errors
//- by_star.py
from shop import Bad
//- by_submodule.py
import shop
shop.errors.Usage()
//- aside.py
from shop import Other
";
    let reached = "by_submodule.py shop/kinds.py ~by_star.py ~shop/__init__.py";
    check(project, "(Exception)", "", reached);
    check(
        project,
        "-> int",
        "-> str",
        "~by_star.py ~by_submodule.py ~shop/__init__.py ~shop/kinds.py",
    );
    check(
        project,
        "class Usage",
        "__all__ = []\nclass Usage",
        "~by_star.py ~by_submodule.py ~shop/__init__.py ~shop/kinds.py",
    );
}

#[test]
fn scripts_pass_changes_on_under_other_names() {
    let project = "//- impl.ts
function run(n: number): void { n; }
export default run; // entry point
export const other = 1;
//- index.ts
export { default as go } from './impl';
export * as all from './impl';
//- page.ts
import { go } from '.';
go(1);
//- whole.ts
import { all } from '.';
//- lazy.ts
export const load = () => import('./impl');
//- after_lazy.ts
import { load } from './lazy';
//- aside.ts
import { other } from './impl';
";
    check(project, "n;", "n + 1;", "");
    check(project, "// entry point", "", "");
    check(project, "number", "string", "~after_lazy.ts ~index.ts ~lazy.ts ~page.ts ~whole.ts");
}

#[test]
fn an_ambient_change_reaches_every_file() {
    let project = "//- more.ts
export const own = 1;
declare global { interface Array<T> { last(): T } }
//- user.ts
export const last = [1].at(0);
//- tsconfig.json
{}
";
    check(project, "own = 1", "own = 2", "");
    check(project, "last(): T", "first(): T", "user.ts");
}

#[test]
fn go_packages_share_their_names() {
    let project = "//- fake/f.go
package fake

type F struct{}

func (F) Get() int { return 0 }

const (
\tA Kind = iota
\tB
)
//- fake/make.go
package fake

type Kind int

func Make() (f F) { return }
//- fake/aside.go
package fake

func Aside() {}
//- main.go
package main

import \"shop/fake\"

func main() { _ = fake.Make() }
//- kinds/k.go
package kinds

import \"shop/fake\"

var k fake.Kind = fake.B
//- go.mod
module shop
";
    check(project, "return 0", "return 1", "");
    check(project, "Get() int", "Get() uint", "~fake/make.go ~main.go");
    check(project, "A Kind = iota", "A = \"a\"", "~kinds/k.go");
}

#[test]
fn what_cannot_be_resolved_or_parsed_is_assumed_to_depend() {
    let project = "//- cart.py
def total(n: int) -> int: ...
//- lost.py
from .nowhere import total
//- broken.py
from cart import (total
//- aside.py
from .nowhere import other
";
    check(project, "n: int", "n: str", "broken.py lost.py");
}

#[test]
fn some_bodies_count_though_their_signature_is_declared() {
    let protocol = "//- shapes.py
class Shape(Protocol):
    def area(self) -> int:
        return 1
//- square.py
from shapes import Shape
";
    check(protocol, "return 1", "return 2", "");
    check(protocol, "return 1", "...", "~square.py");
    let class = "//- box.ts
export class Box { size; constructor() { this.size = 1; } }
//- user.ts
import { Box } from './box';
";
    check(class, "= 1", "= ''", "user.ts");
}

#[test]
fn a_module_is_followed_however_it_is_taken() {
    let project = "//- a.ts
export interface T { n: number }
export default function run(first: boolean): void {}
//- inline.ts
export type U = import('./a').T;
//- after_inline.ts
import { U } from './inline';
//- whole.ts
import * as all from './a';
all.default(true);
";
    check(project, "number", "string", "inline.ts ~after_inline.ts");
    check(project, "boolean", "string", "~whole.ts");
    let barrel = "//- index.ts
export { type A, B } from './a';
//- a.ts
export class A {}
export class B {}
//- user.ts
import { B } from '.';
";
    check(barrel, ", B", ", type B", "~user.ts");
}

#[test]
fn global_names_come_and_go_with_imports_and_directives() {
    let user = "//- user.ts\nexport const id: User = 1;\n//- tsconfig.json\n{}\n";
    let with = |own: &str| format!("//- own.ts\n{own}\n{user}");
    check(&with("type User = number;"), "type", "import './user';\ntype", "~user.ts");
    check(&with("/// <reference lib='es2022' />\nexport {};"), "es2022", "es5", "~user.ts");
    let package = "//- node_modules/ids/index.d.ts\n//- .gitignore\nnode_modules\n";
    let loader = with("import 'ids';\nexport {};") + package;
    check(&loader, "import 'ids';", "", "~user.ts");
    check(&(loader + "//- other.ts\nimport 'ids';\n"), "import 'ids';", "", "");
}

#[test]
fn a_declared_type_hides_no_value_that_its_own_file_reads() {
    let python = "//- a.py
__all__: list[str] = ['NAME', 'SIZE']
DEFAULT: str | None = 'x'
NAME = DEFAULT
SIZE: int = 1
//- user.py
from a import NAME, SIZE
";
    check(python, "'x'", "None", "~user.py");
    check(python, ", 'SIZE'", "", "~user.py");
    check(python, "= 1", "= 2", "");
    let script = "//- a.ts
const first: string | undefined = 'x';
export const settings = { first };
export const size: Size = 1;
//- user.ts
import { settings, size } from './a';
";
    check(script, "'x'", "undefined", "~user.ts");
    check(script, "= 1", "= 2", "");
}

#[test]
fn a_declaration_depends_on_the_statement_around_it() {
    let project = "//- flags.py
NEW: Final = True
//- api.py
from flags import NEW
if NEW:
    def run(n: int) -> None: ...
//- user.py
from api import run
";
    check(project, "True", "False", "api.py ~user.py");
    let indented =
        "//- api.py\nif OLD:\n    pass\ndef run() -> None: ...\n//- user.py\nfrom api import run\n";
    check(indented, "def run", "    def run", "~user.py");
}

#[test]
fn a_go_import_counts_by_its_package_and_by_the_cycle_that_it_closes() {
    let project = "//- get/get.go
package get

import \"shop/old/v1\"

func Get() v1.T { return v1.T{} }
//- top/top.go
package top

import \"shop/get\"

var Size = get.Get().Size
//- old/v1/t.go
package v1
//- new/v1/t.go
package v1
//- loop/loop.go
package loop

import _ \"shop/get\"
//- go.mod
module shop
";
    check(project, "old/v1", "new/v1", "~loop/loop.go ~top/top.go");
    let cycle = "import _ \"shop/loop\"\nimport ";
    check(project, "import ", cycle, "~loop/loop.go ~old/v1/t.go ~top/top.go");
}

#[test]
fn a_member_with_the_name_of_a_module_is_no_use_of_that() {
    let project = "//- shop/cli.py
def run(n: int) -> None: ...
//- shop/__init__.py
//- shop/app.py
from . import cli
class App:
    def __init__(self):
        self.cli = 1
";
    check(project, "int", "str", "");
}

#[test]
fn a_deleted_file_reaches_the_importers_of_its_package_that_name_it() {
    let go = "//- cart/tax.go
package cart
func Tax() int { return 1 }
//- cart/total.go
package cart
func Total() int { return 1 }
//- go.mod
module shop
//- pay/taxed.go
package pay
import \"shop/cart\"
var taxed = cart.Tax()
//- pay/aside.go
package pay
import \"shop/cart\"
var aside = cart.Total()
";
    check(go, "", "", "pay/taxed.go");
    let java = "//- cart/Tax.java
package cart;
public class Tax {}
//- cart/Total.java
package cart;
public class Total {}
//- pay/Taxed.java
package pay;
import cart.*;
class Taxed { Tax tax; }
//- pay/Aside.java
package pay;
import cart.Total;
class Aside { Total total; }
";
    check(java, "", "", "pay/Taxed.java");
}

/// The edit to the first file of `project` must reach the file whose stem is `use`.
#[track_caller]
fn check_reaches_use(project: &str, old: &str, new: &str) {
    let found = reached(project, old, new);
    assert!(found.contains("use."), "only `{found}` in\n{project}");
}

#[test]
fn a_python_submodule_is_reached_as_a_member_of_its_package() {
    let sub = "//- pkg/sub.py\ndef f() -> int: ...\ndef g() -> int: ...\n//- pkg/__init__.py\n";
    for others in [
        "from .sub import g\n//- use.py\nimport pkg\npkg.sub.f()\n",
        "__all__ = ['sub']\n//- use.py\nfrom pkg import *\nsub.f()\n",
        "//- mid.py\nimport pkg.sub\n//- use.py\nfrom mid import pkg\npkg.sub.f()\n",
        "//- mid.py\nimport pkg.sub\nit = pkg.sub\n//- use.py\nfrom mid import it\nit.f()\n",
    ] {
        check_reaches_use(&format!("{sub}{others}"), "f()", "f(x)");
    }
    check(&format!("{sub}//- use.py\nimport pkg\npkg.sub.g(f)\n"), "f()", "f(x)", "");
}

#[test]
fn a_python_type_is_passed_on_in_every_way_that_pyright_follows() {
    for middle in [
        "v = None\ndef init() -> None:\n    global v\n    v = Foo()\n",
        "class v:\n    def set(self) -> None:\n        v.it = Foo()\n",
        "v = NamedTuple('v', [('it', 'Foo')])\n",
        "v = []  # type: list[Foo]\n",
        "def __getattr__(name: str) -> Foo: ...\n",
        "from other import it\nassert Foo.holds(it)\nv = it\n",
    ] {
        let project = format!(
            "//- lib.py\nclass Foo:\n    a: int\n//- other.py\n//- mid.py\nfrom lib import Foo\n\
             {middle}//- use.py\nfrom mid import v\n"
        );
        check_reaches_use(&project, "a: int", "b: int");
    }
}

#[test]
fn order_and_indentation_count_in_python() {
    for (old, new) in [
        ("x = 1\nv = x\nx = ''\n", "x = 1\nx = ''\nv = x\n"),
        ("from a import *\nfrom b import v\n", "from b import v\nfrom a import *\n"),
        ("if a:\n    b()\nassert x\nv = x\n", "if a:\n    b()\n    assert x\nv = x\n"),
        ("if a:\n    b()\nfrom b import v\n", "if a:\n    b()\n    from b import v\n"),
        ("from b import v as v, w as w\n", "from b import v, w as w\n"),
        (
            "class v(ABC):\n    def m(self) -> int:\n        return 1\n",
            "class v(ABC):\n    def m(self) -> int:\n        ...\n",
        ),
    ] {
        let others = "//- a.py\n//- b.py\n//- use.py\nfrom mid import v\n";
        check_reaches_use(&format!("//- mid.py\n{old}{others}"), old, new);
    }
}

#[test]
fn a_stub_reaches_the_users_of_the_module_that_it_stands_for() {
    for (stub, others) in [
        ("typings/own.pyi", "from own import f\n//- own.py\n"),
        ("typings/shlex.pyi", "from shlex import f\n"),
        ("own-stubs/__init__.pyi", "from own import f\n//- own/__init__.py\n"),
        ("__builtins__.pyi", "f()\n"),
    ] {
        let project = format!("//- {stub}\ndef f() -> int: ...\n//- use.py\n{others}");
        check_reaches_use(&project, "f()", "f(x)");
    }
}

#[test]
fn a_changed_header_reaches_the_files_that_never_spell_what_changed() {
    let user =
        "//- use.c\n#include \"a.h\"\n#include \"b.h\"\nint main() { return RED + get()->x; }\n";
    for (header, other, old, new) in [
        ("enum color { RED };", "", "RED", "GREEN"),
        ("#define HAS 1", "#if HAS\nint get(void);\n#endif", "1", "0"),
        ("struct p { int x; };", "struct p *get(void);", "x", "y"),
        ("#define DECLARE(n) int n##t(void)", "DECLARE(ge);", "void", "int"),
    ] {
        check_reaches_use(&format!("//- a.h\n{header}\n//- b.h\n{other}\n{user}"), old, new);
    }
    check_reaches_use(&format!("//- a.h\nint a;\n//- b.h\n{user}"), "int a;", "int a;\nint b;");
    check_reaches_use("//- forced.h\nint f(void);\n//- use.c\nint g() { f(); }\n", "void", "int");
    check_reaches_use("//- a.inc\nint f(void);\n//- use.c\n#include \"a.inc\"\n", "void", "int");
}

#[test]
fn global_names_are_followed_from_where_they_really_come() {
    let user = "//- tsconfig.json\n{}\n//- src/use.ts\nexport const { env } = import.meta;\n";
    let script = "/// <reference lib='dom' />\ninterface ImportMeta { a: import('./b').B }\n";
    check_reaches_use(&format!("//- src/env.d.ts\n{script}{user}"), "a:", "b:");
    let package = "//- node_modules/p/index.d.ts\n//- .gitignore\nnode_modules\n";
    for other in ["vite.config.ts", "src/a.test.ts", "tools/a.ts"] {
        let files = format!("//- src/a.ts\nimport 'p';\nexport {{}};\n//- {other}\nimport 'p';\n");
        check_reaches_use(&format!("{files}{package}{user}"), "import 'p';", "");
    }
    let through = "//- src/a.ts\nimport '../t/i';\nexport {};\n//- t/i.ts\nimport './g';\n\
                   //- t/g.ts\ndeclare global { const G: number }\nexport {};\n";
    check_reaches_use(&format!("{through}{user}"), "import '../t/i';", "");
}

#[test]
fn a_module_is_a_value_before_the_colon_of_a_condition() {
    let project = "//- a.ts\nexport const n = 1;\n//- b.ts\nimport * as a from './a';\n\
                   export const v = Date.now() ? a: null;\n//- use.ts\nimport { v } from './b';\n";
    check_reaches_use(project, "1", "''");
}
