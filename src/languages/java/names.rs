//! What Java files share without importing it, and which names the platform relies on.

use super::Java;
use crate::{
    languages::{Document, Link, Mention, Names, names::is_string_after},
    syntax::{Kind, Role},
};

/// The methods and JUnit's annotations that find a member by its name.
const LOOKUPS: &str = "\
    DisabledIf EnabledIf FieldSource MethodSource getDeclaredField getDeclaredMethod getField \
    getMethod valueOf";

impl Names for Java {
    fn is_same_module(&self, left: &Document, right: &Document) -> bool {
        left.file.parent() == right.file.parent()
    }

    /// jdtls 1.57 places the implied call of a base's constructor on the subclass's own constructor,
    /// and renames that if the two classes have one name.
    fn is_false_use(&self, declared: &Mention, mention: &Mention) -> bool {
        let constructed = |it: &Mention| {
            it.declaration().filter(|found| found.kind == Kind::Constructor)?;
            Some(it.beside(&it.class()?.name))
        };
        let own = constructed(declared).unwrap_or_else(|| declared.clone());
        own.declaration().is_some() && constructed(mention).is_some_and(|class| class != own)
    }

    /// jdtls 1.57 does not link a record's component to the method of an interface that it implements.
    /// A string names a member in one of the [`LOOKUPS`].
    fn link(&self, declared: &Mention, mention: &Mention) -> Option<Link> {
        let is_component = |it: &Mention| {
            it.class().is_some_and(|record| {
                let lead = it.document.at(&(record.name.end..it.span.start));
                !record.bases.is_empty() && !lead.contains('{')
            })
        };
        let is_getter = |it: &Mention| {
            it.class().is_some_and(|class| class.kind == Kind::Interface)
                && it.document.source()[it.span.end..].starts_with("()")
        };
        let is_pair = |left, right| is_component(left) && is_getter(right);
        let is_looked_up = declared.class().is_some() && is_string_after(mention, LOOKUPS);
        (is_looked_up || is_pair(declared, mention) || is_pair(mention, declared))
            .then_some(Link::Likely)
    }

    /// jdtls 1.57 takes the new name of a package's last part for its whole name, and may skip files.
    fn obstacle_to_rename(&self, declared: &Mention) -> Option<&'static str> {
        let is_in_path = declared.role() == Some(&Role::Foreign)
            || declared.document.source()[declared.span.end..].starts_with('.');
        let is_package = is_in_path
            && !declared.is_declaration()
            && declared.name().starts_with(char::is_lowercase);
        is_package.then_some("a package, or a name from a library, cannot be renamed.")
    }

    /// jdtls 1.57 renames a field's getter and setter too, even those that an interface asks for.
    fn has_stray_renames(&self, declared: &Mention) -> bool {
        declared.declaration().is_some_and(|it| matches!(it.kind, Kind::Field | Kind::Constant))
    }

    fn relies_on_name(&self, declared: &Mention, _: &str) -> Option<&'static str> {
        declared.declaration()?;
        match declared.name() {
            "main" => Some("the Java launcher"),
            "serialVersionUID" | "readResolve" | "writeReplace" | "readObject" | "writeObject" => {
                Some("serialization")
            }
            _ => None,
        }
    }
}
