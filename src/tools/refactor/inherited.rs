//! Finds a member that a renamed one would come to override, or be overridden by.

use std::path::{Path, PathBuf};

use bifrost_actors::backend::View;

use crate::language::{
    Fault,
    ancestry::{Ancestry, Class},
    classes::heir,
    features::{DEFINITION, if_supported},
    literals,
    mentions::texts_with,
    symbols,
    target::Target,
    usages::Usages,
    words::occurrences,
};

/// A member called `new_name` in an ancestor or a direct subclass of the target's class.
pub async fn find(
    usages: Usages<'_>,
    target: &Target,
    new_name: &str,
) -> Result<Option<Target>, Fault> {
    let view = usages.view;
    if matches!(view.language_of(&target.file), "c" | "go" | "rust") {
        return Ok(None);
    }
    let places = if_supported(target.ask(view, DEFINITION).await)?.unwrap_or_default().found;
    let declared = places.iter().filter_map(|place| Target::of(view, &place.file, place.position));
    let mut own = None;
    for declared in declared.chain([target.clone()]).collect::<Vec<_>>() {
        let members = members(view, &declared.file, &target.name).await?;
        own = own.or(members.into_iter().find(|member| member.name.is_at(&declared)));
    }
    let Some(own) = own else { return Ok(None) };

    let mut ancestry = Ancestry::default();
    let ancestors = ancestry.of(view, own.class.clone()).await?;
    let mut files: Vec<PathBuf> = ancestors.iter().map(|(file, _)| file.clone()).collect();
    let users = texts_with(usages, std::slice::from_ref(&own.class_name)).await?;
    let with_heirs = users.into_iter().filter(|(file, text)| {
        let language = view.language_of(file);
        let code = literals::code_of(text.as_str(), language);
        occurrences(&code, new_name).next().is_some()
            && occurrences(&code, &own.class_name).any(|at| heir(&code, at, language).is_some())
    });
    files.extend(with_heirs.map(|(file, _)| file).take(view.open_budget()));
    files.sort();
    files.dedup();
    for file in files {
        for Member { name, class, .. } in members(view, &file, new_name).await? {
            if ancestors.contains(&class) || ancestry.of(view, class).await?.contains(&own.class) {
                return Ok(Some(name));
            }
        }
    }
    Ok(None)
}

struct Member {
    name: Target,
    class: Class,
    class_name: String,
}

/// The members of the classes in `file` that are called `name`.
async fn members(view: &View, file: &Path, name: &str) -> Result<Vec<Member>, Fault> {
    let Ok(source) = view.source(file) else { return Ok(Vec::new()) };
    let text = source.text;
    if literals::outside(text.as_str(), name, view.language_of(file)).is_empty() {
        return Ok(Vec::new());
    }
    let outline = if_supported(symbols::of(view, file).await)?.unwrap_or_default();
    let named = outline.iter().filter(|symbol| symbol.short_name() == name && !symbol.is_local);
    let members = named.filter_map(|member| {
        let class = symbols::class_around(&outline, member.name_at)?;
        (member.containers.last() == Some(&class.name)).then(|| Member {
            name: Target::at(file, text.clone(), member.name_at),
            class: (file.to_owned(), text.point(class.name_at).line),
            class_name: class.short_name().to_owned(),
        })
    });
    Ok(members.collect())
}
