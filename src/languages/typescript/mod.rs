//! TypeScript and JavaScript.

mod builds;
mod built;
mod components;
mod formatters;
mod impact;
mod imports;
mod keywords;
mod leads;
mod linters;
mod moves;
mod names;
mod plugin;
mod pnp;
mod prerequisite;
mod roots;
mod servers;
mod syntax;
mod tsconfig;

use std::path::Path;

use oxc_span::SourceType;

use super::{Language, Resolver, servers::Builtin};
use crate::syntax::{Parser, words::is_word};

pub struct TypeScript;

impl Language for TypeScript {
    fn ids(&self) -> &'static [(&'static str, &'static str)] {
        &[
            (".ts", "typescript"),
            (".tsx", "typescriptreact"),
            (".mts", "typescript"),
            (".cts", "typescript"),
            (".js", "javascript"),
            (".jsx", "javascriptreact"),
            (".mjs", "javascript"),
            (".cjs", "javascript"),
            (".vue", "vue"),
            (".svelte", "svelte"),
        ]
    }

    fn parser(&self) -> Parser {
        Parser { name: "typescript", parse: |input| syntax::parse(input, false) }
    }

    fn servers(&self) -> Option<&'static Builtin> {
        Some(&servers::FAMILY)
    }

    fn is_keyword(&self, _: &Path, name: &str) -> bool {
        keywords::is_reserved(name)
    }

    fn has_server_style(&self, file: &Path) -> bool {
        components::Framework::of(file).is_none()
    }

    fn may_declare(&self, before: &str, after: &str) -> bool {
        let (after, is_member) =
            (after.trim_start(), before.ends_with('.') && !before.ends_with(".."));
        // `namespace A.B {` and `this.a = 1` declare, and no other name beside a dot does.
        let path = || before.trim_end_matches(|it| is_word(it) || it == '.').trim_end();
        let is_in_path = is_member && !after.starts_with('=') || after.starts_with('.');
        !is_in_path || path().ends_with("namespace") || path().ends_with("module")
    }

    fn mover(&self) -> Option<&'static dyn super::moves::Mover> {
        Some(&TypeScript)
    }

    fn resolver(&self, tree: &Path) -> Box<dyn Resolver> {
        Box::new(imports::Modules::new(tree))
    }

    fn parser_for(&self, file: &Path) -> Parser {
        if let Some(framework) = components::Framework::of(file) {
            return framework.parser();
        }
        // The last extension does not tell a `.d.ts` file, whose grammar differs.
        match SourceType::from_path(file).is_ok_and(|it| it.is_typescript_definition()) {
            true => Parser { name: "typescript.d", parse: |input| syntax::parse(input, true) },
            false => self.parser(),
        }
    }
}
