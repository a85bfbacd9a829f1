//! How a language's names refer to things, where that goes beyond a file's facts.

use std::path::{Path, PathBuf};

use super::{Document, Mention, Resolver};
use crate::syntax::{Kind, Role, Span, words::word_around};

/// What references and renames need to know of a language. The defaults assume nothing.
pub trait Names: Sync {
    fn rules(&self) -> Rules {
        Rules::CAUTIOUS
    }

    /// The word by which other files import `file`.
    fn module_name(&self, file: &Path) -> Option<String> {
        stem(file).map(str::to_owned)
    }

    /// Whether the files in a folder make up one module.
    fn is_folder_a_module(&self) -> bool {
        false
    }

    /// The files that would declare the same module as `file`, as a stub does.
    fn twins(&self, _file: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The sources that the stub `built` may have been built from. This blocks.
    fn sources_of(&self, _built: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The stubs that have been built from `source`, for other packages to import. This blocks.
    fn built_from(&self, _source: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Whether two files declare the names of one module.
    fn is_same_module(&self, left: &Document, right: &Document) -> bool {
        self.twins(&left.file).contains(&right.file)
    }

    /// Whether a subclass's member of this name overrides its base's.
    fn is_inherited(&self, _name: &str) -> bool {
        true
    }

    /// `name` without a sign that may lead a name.
    fn without_sigil<'a>(&self, name: &'a str) -> &'a str {
        name
    }

    /// Whether a server is known to be wrong in taking `mention` for a use of `declared`.
    fn is_false_use(&self, _declared: &Mention, _mention: &Mention) -> bool {
        false
    }

    /// The same for any place in `file`, among the implementations of `declared`.
    fn is_false_implementation(&self, _declared: &Mention, _file: &Path) -> bool {
        false
    }

    /// Whether `mention` may stand for the member `declared` as the code runs, though the server
    /// leads from it to `ends`, which are others in the project.
    fn may_still_mean(&self, _declared: &Mention, _mention: &Mention, _ends: &[Mention]) -> bool {
        false
    }

    /// Whether `file` only declares what another file defines.
    fn is_stub(&self, _file: &Path) -> bool {
        false
    }

    /// Whether the language's rules of visibility let `mention` stand for `declared`.
    fn can_see(&self, _declared: &Mention, _mention: &Mention) -> bool {
        true
    }

    /// Whether `declared` is, or stands for, the parameter through which a method gets its object.
    fn is_receiver(&self, _declared: &Mention) -> bool {
        false
    }

    /// Whether `mention` stands for `declared` by a convention that no server knows.
    fn link(&self, _declared: &Mention, _mention: &Mention) -> Option<Link> {
        None
    }

    /// What `mention` stands for, as far as its own file tells.
    fn referent(&self, _mention: &Mention) -> Option<Referent> {
        None
    }

    /// Whether `mention` is the end of a path that can lead only to `declared`. This blocks.
    fn is_path_to(&self, _declared: &Mention, _mention: &Mention, _: &dyn Resolver) -> bool {
        false
    }

    /// Whether a method of this `name` runs when its object is called, with no mention of it.
    fn is_call_operator(&self, _name: &str) -> bool {
        false
    }

    /// Whether the functions declared in `file` pass no named argument on to another.
    fn keeps_arguments(&self, _file: &Path) -> bool {
        false
    }

    /// A regular expression for the longer words that a convention makes from a declared name. It
    /// captures the name within them. Those that [`Self::link`] is sure of are renamed with it.
    fn derived_names(&self, _declared: &Mention) -> Option<String> {
        None
    }

    /// What relies on the name of `declared` without mentioning it, and would miss `new_name`.
    fn relies_on_name(&self, _declared: &Mention, _new_name: &str) -> Option<&'static str> {
        None
    }

    /// The name of a type, if a file that mentions it and [`Self::encodes`] relies on the name of
    /// `declared`.
    fn encoded_with(&self, _declared: &Mention, _new_name: &str) -> Option<String> {
        None
    }

    /// Whether `document` may turn the names of fields into data.
    fn encodes(&self, _document: &Document) -> bool {
        false
    }

    /// Whether the spelling of `new_name` would put `declared` out of the reach of `mention`.
    fn hides(&self, _declared: &Mention, _mention: &Mention, _new_name: &str) -> bool {
        false
    }

    /// Why the server's rename of `declared` would be wrong, if it would.
    fn obstacle_to_rename(&self, _declared: &Mention) -> Option<&'static str> {
        None
    }

    /// Whether a server renames other names along with `declared`, which must stay.
    fn has_stray_renames(&self, _declared: &Mention) -> bool {
        false
    }

    /// Whether a server's rename may move the file of the module that `declared` names.
    fn names_its_file(&self, _declared: &Mention) -> bool {
        true
    }

    /// What takes the place of `mention` when the symbol is renamed. `None` leaves it as it is.
    fn renamed(&self, mention: &Mention, new_name: &str, is_member: bool) -> Option<String> {
        Some(spelled_out(mention, new_name, is_member))
    }

    /// The text that [`Self::renamed`] replaces.
    fn renamed_span(&self, mention: &Mention) -> Span {
        mention.span.clone()
    }
}

/// A member of a type. The mentions in one file that have the same one are the same symbol.
#[derive(PartialEq, Eq, Hash)]
pub struct Referent {
    /// Where the first word of the type's path is bound.
    pub head: usize,
    /// The rest of that path.
    pub rest: Vec<String>,
    pub is_field: bool,
}

#[derive(Clone, Copy)]
pub struct Rules {
    /// A bare name may stand for a member of the class around it.
    pub has_implicit_receiver: bool,
    /// All that a scope binds under one name is one variable, be it a type, a function or a value.
    pub has_one_namespace: bool,
    /// Scopes alone decide which mentions are one local variable.
    pub has_lexical_locals: bool,
    /// One use can mean a member of each of several types.
    pub has_unions: bool,
    /// A value passes for any type of its shape, and no server links the members of the two.
    pub fits_by_shape: bool,
    /// All files share one scope, with no imports that could give a bare name another meaning.
    pub has_one_global_scope: bool,
    /// An import or a declaration brings in all that goes by its name, and nothing overloads it.
    pub imports_whole_names: bool,
    /// An import can bring in a member of a type, such as a variant.
    pub imports_members: bool,
    pub overrides: Overrides,
    /// A class's constructor is called by the name of the class, and subclasses inherit it.
    pub inherits_constructors: bool,
    /// Servers leave some calls out of a function's outgoing ones.
    pub has_unlisted_calls: bool,
    /// Functions are commonly declared as the values of variables and properties.
    pub holds_functions_in_values: bool,
}

/// How a member is joined with those that it overrides or implements.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Overrides {
    /// The server's references and renames cover them.
    Server,
    /// Servers keep them apart, so the classes' bases are followed.
    Bases,
    /// A type implements an interface without naming it, which only the server can tell.
    Shape,
}

impl Rules {
    pub const CAUTIOUS: Self = Self {
        has_implicit_receiver: true,
        has_one_namespace: false,
        has_lexical_locals: false,
        has_unions: false,
        fits_by_shape: false,
        has_one_global_scope: false,
        imports_whole_names: false,
        imports_members: true,
        overrides: Overrides::Server,
        inherits_constructors: false,
        has_unlisted_calls: false,
        holds_functions_in_values: false,
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    Sure,
    /// A rename that left it could break the project.
    Likely,
    Possible,
}

/// `new_name`, or for a shorthand the key and the variable with one of them renamed.
pub(super) fn spelled_out(mention: &Mention, new_name: &str, is_member: bool) -> String {
    let (name, lead) = (mention.name(), mention.lead());
    match mention.role() {
        Some(Role::Shorthand) if is_member => format!("{new_name}: {lead}{name}"),
        Some(Role::Shorthand) => format!("{name}: {lead}{new_name}"),
        _ => new_name.to_owned(),
    }
}

/// The name of `file` without any of its extensions.
pub(super) fn stem(file: &Path) -> Option<&str> {
    file.file_name()?.to_str()?.split('.').find(|part| !part.is_empty())
}

/// The name of the folder of `file` if the file is that folder's `entry`, and else its stem.
pub(super) fn stem_or_folder(file: &Path, entry: &str) -> Option<String> {
    let stem = stem(file)?;
    Some(if stem == entry { file.parent()?.file_name()?.to_str()? } else { stem }.to_owned())
}

/// The content of the string that `mention` is a word of: what stands before it, and what after.
pub(super) fn string_around(mention: &Mention) -> Option<(&str, &str)> {
    let is_string = mention.text_kind() == Some(crate::syntax::TextKind::String);
    let string = &mention.document.facts.text_at(mention.span.start).filter(|_| is_string)?.span;
    let part = |span| mention.document.at(&span);
    Some((part(string.start..mention.span.start), part(mention.span.end..string.end)))
}

/// Whether `mention` is a whole string, and the name before it is one of the `words`.
pub(super) fn is_string_after(mention: &Mention, words: &str) -> bool {
    let all = &mention.document.facts.identifiers;
    let last = all[..all.partition_point(|it| it.span.end < mention.span.start)].last();
    mention.is_whole_string()
        && last.is_some_and(|last| words.split(' ').any(|it| it == mention.document.at(&last.span)))
}

/// Whether the owner of `member` may be whatever a caller passes for a parameter that `is_untyped`,
/// directly or as in `self.out = out or Console()`. A server goes by the default alone.
pub(super) fn is_on_callers_value(member: &Mention, is_untyped: fn(&Mention) -> bool) -> bool {
    let Some(Role::Member { owner }) = member.role() else { return false };
    let (document, text) = (&member.document, member.document.source());
    let holder = member.beside(&word_around(text, owner.end));
    let is_given_one = |target: Mention| {
        let value = text[target.span.end..].trim_start().strip_prefix('=');
        let value = value.map(str::trim_start).filter(|value| !value.starts_with('='));
        value.is_some_and(|value| {
            let first = member.beside(&word_around(text, text.len() - value.len()));
            is_untyped(&first) && !text[first.span.end..].starts_with(['.', '(', '['])
        })
    };
    let class = |it: &Mention| document.around(it.span.start, Kind::has_members).map(|it| &it.name);
    let bound = |it: &Mention| it.binding().map(|binding| binding.name.start);
    let is_holder = |it: &Mention| match (holder.role(), it.role()) {
        (Some(Role::Member { owner }), Some(Role::Member { owner: other })) => {
            document.at(owner) == document.at(other) && class(it) == class(&holder)
        }
        _ => bound(it).is_some() && bound(it) == bound(&holder),
    };
    holder.identifier().is_some()
        && (is_untyped(&holder)
            || document.mentions(holder.name()).filter(is_holder).any(is_given_one))
}
