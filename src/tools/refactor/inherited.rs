//! Finds a member that a renamed one would come to override, or would cease to.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use bifrost_actors::{backend::View, dependencies};

use crate::language::{
    Fault,
    ancestry::Ancestry,
    classes::heir,
    literals,
    locations::Location,
    members::{self, Member},
    mentions::texts_with,
    target::Target,
    usages::Usages,
    words::occurrences,
};

/// For how many of the classes that declare the renamed member the relatives are looked at.
const MAX_CLASSES: usize = 50;

pub enum Conflict {
    /// An ancestor or a direct subclass has a member of the new name.
    Joins(Target),
    /// A library's class has the member too, and keeps its name.
    Leaves(Target),
}

/// `references` are sorted.
pub async fn find(
    usages: Usages<'_>,
    references: &[Location],
    old_name: &str,
    new_name: &str,
) -> Result<Option<Conflict>, Fault> {
    let view = usages.view;
    let mut ancestry = Ancestry::with_libraries();
    for own in declarations(view, references, old_name).await? {
        // Python gives such a name its class's as a prefix.
        let is_private = |name: &str| name.starts_with("__") && !name.ends_with("__");
        let ancestors = ancestry.of(view, own.class.clone()).await?;
        let mut files: BTreeSet<_> = ancestors.iter().map(|(file, _)| file.clone()).collect();
        for file in
            files.iter().filter(|file| dependencies::owner(file).is_some()).collect::<Vec<_>>()
        {
            let mut members = members::of(view, file, old_name).await?;
            members.retain(|member| ancestors.contains(&member.class) && !is_private(old_name));
            if let Some(member) = members.pop() {
                return Ok(Some(Conflict::Leaves(member.name)));
            }
        }
        files.extend(files_with_heirs(usages, &own.class_name, new_name).await?);
        for file in files.iter().filter(|_| !is_private(new_name)).collect::<Vec<_>>() {
            for other in members::of(view, file, new_name).await? {
                if is_static(&other) == is_static(&own)
                    && (ancestors.contains(&other.class)
                        || ancestry.of(view, other.class).await?.contains(&own.class))
                {
                    return Ok(Some(Conflict::Joins(other.name)));
                }
            }
        }
    }
    Ok(None)
}

/// Those of `references` that declare a member, one for each class.
async fn declarations(
    view: &View,
    references: &[Location],
    name: &str,
) -> Result<Vec<Member>, Fault> {
    let mut found = Vec::new();
    for in_file in references.chunk_by(|left, right| left.file == right.file).collect::<Vec<_>>() {
        let file: &Path = &in_file[0].file;
        if found.len() >= MAX_CLASSES || dependencies::owner(file).is_some() {
            continue;
        }
        let mut members = members::of(view, file, name).await?;
        members.retain(|member| in_file.contains(&member.name.location(view)));
        members.dedup_by_key(|member| member.class.1);
        found.extend(members);
    }
    found.truncate(MAX_CLASSES);
    Ok(found)
}

/// The files that derive a class from `class`, and that hold `name`.
async fn files_with_heirs(
    usages: Usages<'_>,
    class: &str,
    name: &str,
) -> Result<Vec<PathBuf>, Fault> {
    let users = texts_with(usages, &[class.to_owned()]).await?;
    let with_heirs = users.into_iter().filter(|(file, text)| {
        let language = usages.view.language_of(file);
        occurrences(text.as_str(), name).next().is_some() && {
            let code = literals::code_of(text.as_str(), language);
            occurrences(&code, class).any(|at| heir(&code, at, language).is_some())
        }
    });
    Ok(with_heirs.map(|(file, _)| file).take(usages.view.open_budget()).collect())
}

fn is_static(Member { name, .. }: &Member) -> bool {
    let lead = name.text.as_str()[..name.offset].rsplit(['\n', '{', '}', ';']).next();
    lead.is_some_and(|lead| occurrences(lead, "static").next().is_some())
}
