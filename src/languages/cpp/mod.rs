//! C and C++.

mod abridge;
mod database;
mod declarators;
mod impact;
mod includes;
mod macros;
mod moves;
mod names;
mod preprocessor;
mod servers;
mod syntax;
#[cfg(test)]
mod tests;
mod tokens;
mod types;

use std::{collections::HashSet, path::Path, sync::LazyLock};

use super::{Language, Resolver, file_index::FileIndex, servers::Builtin};
use crate::syntax::Parser;

/// Reserved in every version of both languages that is in use.
const SHARED_KEYWORDS: &str = "auto break case char const continue default do double else enum \
    extern float for goto if inline int long register return short signed sizeof static struct \
    switch typedef union unsigned void volatile while";
/// Older C may declare some of these, but no new name should be one.
const C_KEYWORDS: &str = "_Alignas _Alignof _Atomic _BitInt _Bool _Complex _Generic _Imaginary \
    _Noreturn _Pragma _Static_assert _Thread_local alignas alignof asm bool constexpr false nullptr \
    restrict static_assert thread_local true typeof typeof_unqual";
const CPP_KEYWORDS: &str = "alignas alignof and and_eq asm bitand bitor bool catch char16_t \
    char32_t char8_t class co_await co_return co_yield compl concept const_cast consteval constexpr \
    constinit decltype delete dynamic_cast explicit export false friend mutable namespace new \
    noexcept not not_eq nullptr operator or or_eq private protected public reinterpret_cast \
    requires static_assert static_cast template this thread_local throw true try typeid typename \
    using virtual wchar_t xor xor_eq";

fn is_shared_keyword(word: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| SHARED_KEYWORDS.split(' ').collect());
    WORDS.contains(word)
}

pub struct Cpp;

impl Language for Cpp {
    fn ids(&self) -> &'static [(&'static str, &'static str)] {
        &[
            (".c", "c"),
            (".h", "cpp"),
            (".cc", "cpp"),
            (".cpp", "cpp"),
            (".cxx", "cpp"),
            (".c++", "cpp"),
            (".hh", "cpp"),
            (".hpp", "cpp"),
            (".hxx", "cpp"),
            (".inl", "cpp"),
            (".ipp", "cpp"),
            (".tpp", "cpp"),
            (".tcc", "cpp"),
            (".txx", "cpp"),
        ]
    }

    fn parser(&self) -> Parser {
        Parser { name: "cpp", parse: syntax::parse }
    }

    fn servers(&self) -> Option<&'static Builtin> {
        Some(&servers::FAMILY)
    }

    fn is_keyword(&self, file: &Path, name: &str) -> bool {
        let lists: &[&str] = match file.extension().and_then(|own| own.to_str()) {
            Some("c") => &[C_KEYWORDS],
            Some("h") => &[C_KEYWORDS, CPP_KEYWORDS],
            _ => &[CPP_KEYWORDS],
        };
        is_shared_keyword(name) || lists.iter().any(|list| list.split(' ').any(|own| own == name))
    }

    fn abridged(&self, text: &str, lines: &[usize]) -> Option<String> {
        abridge::around(text, lines)
    }

    fn mover(&self) -> Option<&'static dyn super::moves::Mover> {
        Some(&Cpp)
    }

    fn resolver(&self, tree: &Path) -> Box<dyn Resolver> {
        Box::new(includes::Includes(FileIndex::new(tree)))
    }
}
