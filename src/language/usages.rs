//! Every use of a symbol: the server's answer, with what it skips and what it keeps apart.

use std::collections::HashSet;

use bifrost_actors::backend::View;

use super::{
    Fault, blindspots, calls,
    features::{IMPLEMENTATION, REFERENCES},
    heirs,
    locations::Locations,
    mentions::complete,
    namesakes,
    recheck::{self, Wanted},
    relatives::{self, MAX_CANDIDATES},
    target::Target,
    unexamined::Unexamined,
};
use crate::{Call, servers::Site};

/// Some places, and the files that may hold more.
pub type Found = (Locations, Unexamined);

#[derive(Clone, Copy)]
pub struct Usages<'a> {
    pub call: &'a Call,
    pub site: &'a Site,
    pub view: &'a View,
}

impl Usages<'_> {
    pub async fn references(self, target: &Target) -> Result<Found, Fault> {
        let mut found = self.own_references(target).await?;
        if found.1.is_local {
            return Ok(found);
        }
        let relatives = relatives::of(self, target).await?;
        for relative in &relatives.other_names {
            let position = relative.text.position(relative.offset, self.view.units());
            // Some servers have followed it already.
            let is_followed = found
                .0
                .found
                .iter()
                .any(|place| place.position == position && place.file == relative.file);
            if !is_followed || relative.name != target.name {
                merge(&mut found, self.own_references(relative).await?);
            }
        }
        if let Some(class) = relatives.class {
            merge(&mut found, self.constructions(class, &target.name).await?);
        }
        found.1.over_limit.extend(relatives.unexamined);
        let targets = with_namesakes(target, &relatives.other_names);
        found.1.recovered = recheck::missed(self, &targets, &mut found, Wanted::Uses).await?;
        found.0.found.extend(found.1.recovered.clone());
        Ok(found)
    }

    pub async fn calls(self, target: &Target) -> Result<Found, Fault> {
        let mut found = self.own_calls(target).await?;
        let relatives = relatives::of(self, target).await?;
        for relative in &relatives.other_names {
            let more = match relative.name == target.name {
                true => self.own_calls(relative).await?,
                false => self.calls_among_references(relative).await?,
            };
            merge(&mut found, more);
        }
        if let Some(class) = relatives.class {
            merge(&mut found, self.constructions(class, &target.name).await?);
        }
        found.1.over_limit.extend(relatives.unexamined);
        let targets = with_namesakes(target, &relatives.other_names);
        let mut missed = Locations::default();
        missed.found = recheck::missed(self, &targets, &mut found, Wanted::Calls).await?;
        found.0.found.extend(blindspots::calls(self.view, missed).await?.found);
        Ok(found)
    }

    pub async fn implementations(self, target: &Target) -> Result<Found, Fault> {
        let (found, mut unexamined) =
            complete(self, target, || target.ask(self.view, IMPLEMENTATION)).await?;
        if self.view.blindspots().calls {
            unexamined.beyond.append(&mut unexamined.silent);
        }
        Ok((found, unexamined))
    }

    async fn own_references(self, target: &Target) -> Result<Found, Fault> {
        let (mut found, mut unexamined) =
            complete(self, target, || target.ask(self.view, REFERENCES)).await?;
        namesakes::drop_from_places(self.view, &mut found).await?;
        if !unexamined.silent.is_empty() && self.view.blindspots().references {
            let (more, left) =
                blindspots::references(self.view, target, &unexamined.silent).await?;
            found.found.extend(more);
            unexamined.over_limit.extend(left);
        }
        if self.view.blindspots().broken_code {
            blindspots::note_broken_files(self, target, &found, &mut unexamined).await?;
        }
        Ok((found, unexamined))
    }

    /// The calls to `class`, by any name, and to the subclasses that inherit its `constructor`.
    async fn constructions(self, class: Target, constructor: &str) -> Result<Found, Fault> {
        let (mut found, mut classes) = (Found::default(), vec![class]);
        let mut seen = HashSet::new();
        while let Some(class) = classes.pop() {
            if !seen.insert((class.file.clone(), class.offset)) {
                continue;
            } else if seen.len() > MAX_CANDIDATES {
                found.1.over_limit.push(class.file);
                continue;
            }
            let (uses, unexamined) = Box::pin(self.references(&class)).await?;
            classes.extend(heirs::inheriting(self.view, &uses, constructor).await?);
            merge(&mut found, (blindspots::calls(self.view, uses).await?, unexamined));
        }
        Ok(found)
    }

    /// For an alias, which a call hierarchy may not take for a function.
    async fn calls_among_references(self, target: &Target) -> Result<Found, Fault> {
        let (references, unexamined) = self.own_references(target).await?;
        Ok((blindspots::calls(self.view, references).await?, unexamined))
    }

    async fn own_calls(self, target: &Target) -> Result<Found, Fault> {
        let (mut found, mut unexamined) =
            complete(self, target, || calls::incoming(self.view, target)).await?;
        let blindspots = self.view.blindspots();
        let may_have_more = blindspots.calls && !unexamined.silent.is_empty();
        if may_have_more || blindspots.broken_code {
            let (mut references, also_unexamined) = self.own_references(target).await?;
            references
                .found
                .retain(|place| may_have_more && unexamined.silent.contains(&place.file));
            found.found.extend(blindspots::calls(self.view, references).await?.found);
            unexamined.add(also_unexamined);
        }
        Ok((found, unexamined))
    }
}

fn with_namesakes<'a>(target: &'a Target, relatives: &'a [Target]) -> Vec<&'a Target> {
    [target].into_iter().chain(relatives.iter().filter(|other| other.name == target.name)).collect()
}

fn merge((locations, unexamined): &mut Found, (more, also_unexamined): Found) {
    locations.found.extend(more.found);
    locations.skipped += more.skipped;
    unexamined.add(also_unexamined);
}
