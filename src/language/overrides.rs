//! The members that stand for one another in a family of Python classes.
//!
//! pyright and ty take a member and its override for unrelated symbols, so a use on a subclass
//! is no reference to the base's member, and a rename would cut the two apart.

use std::collections::HashSet;

use super::{
    Fault,
    ancestry::Ancestry,
    members::{self, Member},
    mentions::texts_with,
    relatives::Relatives,
    target::Target,
    usages::Usages,
};

/// Adds the members that share an ancestor's member with the one `declared`, if it is one.
pub async fn add(
    usages: Usages<'_>,
    declared: &Target,
    relatives: &mut Relatives,
) -> Result<(), Fault> {
    let (view, name) = (usages.view, &declared.name);
    // Special methods are called by syntax, and private names are not inherited.
    let mut in_own_file = members::of(view, &declared.file, name).await?;
    in_own_file.retain(|member| member.name.is_at(declared) && !name.starts_with("__"));
    let Some(own) = in_own_file.pop() else { return Ok(()) };

    let mut declaring = HashSet::from([own.class.clone()]);
    let (mut members, mut baseless) = (vec![(own.class, own.name)], Vec::new());
    for (file, text) in texts_with(usages, std::slice::from_ref(name)).await? {
        for Member { class, name, .. } in members::of(view, &file, name).await? {
            if declaring.insert(class.clone()) {
                let has_bases =
                    text.line(class.1).is_some_and(|header| header.contains(['(', '[']));
                (if has_bases { &mut members } else { &mut baseless }).push((class, name));
            }
        }
    }
    if declaring.len() < 2 {
        return Ok(());
    }
    relatives.cut_short(&mut members, |(_, member)| member.file);

    let mut ancestry = Ancestry::default();
    let mut lineages = Vec::new();
    for (class, member) in members {
        let lineage = ancestry.of(view, class).await?;
        lineages.push((lineage.intersection(&declaring).cloned().collect::<HashSet<_>>(), member));
    }
    lineages.extend(baseless.into_iter().map(|(class, member)| (HashSet::from([class]), member)));
    // A class with two bases joins their families, so the family grows until it stops.
    let mut family = lineages[0].0.clone();
    while let Some(next) = lineages.iter().position(|(lineage, _)| !lineage.is_disjoint(&family)) {
        let (lineage, member) = lineages.swap_remove(next);
        family.extend(lineage);
        view.open(&member.file)?;
        relatives.other_names.push(member);
    }
    Ok(())
}
