//! The members that stand for one another in a family of Python classes.
//!
//! pyright and ty take a member and its override for unrelated symbols, so a use on a subclass
//! is no reference to the base's member, and a rename would cut the two apart.

use std::collections::HashSet;

use super::{
    Fault,
    ancestry::{Ancestry, Class},
    classes::base_name_ends,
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
    let in_own_file = members::declared(declared.text.as_str(), name);
    let own = in_own_file.iter().find(|member| member.name_at == declared.word().start);
    let Some(own) = own.filter(|_| !name.starts_with("__")) else { return Ok(()) };
    let own = (declared.file.clone(), declared.text.point(own.class_at).line);

    let mut declaring = HashSet::from([own.clone()]);
    let (mut members, mut baseless) = (vec![(own, declared.clone())], Vec::new());
    for (file, text) in texts_with(usages, std::slice::from_ref(name)).await? {
        for Member { class_at, name_at } in members::declared(text.as_str(), name) {
            let class: Class = (file.clone(), text.point(class_at).line);
            if declaring.insert(class.clone()) {
                let has_bases = !base_name_ends(&text.as_str()[class_at..], "python").is_empty();
                let list = if has_bases { &mut members } else { &mut baseless };
                list.push((class, Target::at(&file, text.clone(), name_at)));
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
