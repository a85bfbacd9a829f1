//! The members that stand for one another in a family of Python classes.
//!
//! pyright and ty take a member and its override for unrelated symbols, so a use on a subclass
//! is no reference to the base's member, and a rename would cut the two apart.

use std::collections::HashSet;

use super::{
    Fault,
    ancestry::{Ancestry, Class},
    classes::declaring_class,
    literals,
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
    let own = declaring_class(&declared.text, declared.offset).filter(|_| !name.starts_with("__"));
    let Some(own) = own.map(|line| (declared.file.clone(), line)) else { return Ok(()) };
    let mut classes = HashSet::from([own.clone()]);
    let mut members = vec![(own, declared.clone())];
    for (file, text) in texts_with(usages, std::slice::from_ref(name)).await? {
        for at in literals::outside(text.as_str(), name, "python") {
            if let Some(class) = declaring_class(&text, at).map(|line| (file.clone(), line))
                && classes.insert(class.clone())
            {
                members.push((class, Target::at(&file, text.clone(), at)));
            }
        }
    }
    if members.len() < 2 {
        return Ok(());
    }
    relatives.cut_short(&mut members, |(_, member)| member.file);

    let declaring: HashSet<Class> = members.iter().map(|(class, _)| class.clone()).collect();
    let mut ancestry = Ancestry::default();
    let mut lineages = Vec::new();
    for (class, member) in members {
        let lineage = ancestry.of(view, class).await?;
        lineages.push((lineage.intersection(&declaring).cloned().collect::<HashSet<_>>(), member));
    }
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
