//! The other declarations of what is really one symbol, and which servers keep apart.

use std::collections::HashSet;

use futures_util::future::try_join_all;

use super::{
    Nature, Wanted,
    ancestry::{Ancestry, class_of},
    lookups::BATCH,
    search::Search,
    symbol::definitions,
};
use crate::{
    languages::{Mention, Overrides},
    session::{
        Fault,
        features::{IMPLEMENTATION, if_supported},
        target::Target,
    },
    syntax::{Kind, Role},
};

/// How many possible relatives are looked at.
pub(super) const MAX_RELATIVES: usize = 300;
/// How many of a member's uses are asked whether they also mean another.
const MAX_SHARED_USES: usize = 1000;
/// With more open mentions than this, asking for each relative's references is the quicker way.
const MAX_POSTPONED_LOOKUPS: usize = 1000;

impl Search {
    /// Adds the uses of overrides, of twins in stubs and other builds, and of embedded fields.
    pub async fn follow_relatives(mut self) -> Result<Self, Fault> {
        if !self.symbol.is_own {
            return Ok(self);
        }
        let mut family = vec![self.symbol.declared.clone()];
        match self.symbol.declared.document.language.rules().overrides {
            Overrides::Server => {}
            Overrides::Bases => family.extend(self.overrides().await?),
            Overrides::Shape => {
                family.extend(self.implementations().await?);
                self = self.follow_embedding().await?;
            }
        }
        let session = self.session.clone();
        let with_twins = move |session: &_| {
            let namesakes: Vec<_> =
                self.account.mentions().filter(|it| it.is_declaration()).collect();
            let is_twin = |other: &&Mention| family.iter().any(|own| are_twins(own, other));
            let twins: Vec<_> = namesakes.into_iter().filter(is_twin).cloned().collect();
            let built = family.iter().flat_map(|own| super::built::stubs(session, own)).collect();
            (self, [family, twins, built].concat())
        };
        let (search, mut family) = session.unblock(with_twins).await?;
        // Some servers have followed it already.
        family.retain(|relative| {
            !search.answered.contains(relative) && *relative != search.symbol.declared
                || search.wanted == Wanted::Renamed
                    && is_shaped(relative)
                    && *relative != search.symbol.origin
        });
        search.follow(family).await
    }

    /// For a rename, the members that share a use with the symbol, as those of a union's parts do.
    pub async fn follow_unions(mut self) -> Result<Self, Fault> {
        if self.wanted != Wanted::Renamed
            || !self.symbol.is_own
            || self.symbol.nature != Nature::Member
            || !self.symbol.declared.document.language.rules().has_unions
        {
            return Ok(self);
        }
        let (session, mut asked) = (self.session.clone(), HashSet::new());
        loop {
            let is_rival = |it: &Mention| it.class().is_some() && !self.account.is_use(it);
            if !self.account.mentions().any(is_rival) {
                return Ok(self);
            }
            let is_read =
                |it: &&Mention| matches!(it.role(), Some(Role::Member { .. } | Role::Shorthand));
            let uses = self.account.uses().filter(is_read).take(MAX_SHARED_USES);
            let uses = Vec::from_iter(uses.filter(|it| asked.insert(Mention::clone(it))));
            let mut partners = Vec::new();
            for batch in uses.chunks(BATCH) {
                let ends = try_join_all(batch.iter().map(|it| definitions(&session, it))).await?;
                partners.extend(ends.into_iter().flatten().filter(|it| {
                    it.name() == self.symbol.name() && session.is_own(it.file()) && is_rival(it)
                }));
            }
            if partners.is_empty() {
                return Ok(self);
            }
            self = self.follow(partners).await?;
        }
    }

    async fn follow(mut self, mut relatives: Vec<Mention>) -> Result<Self, Fault> {
        let mut seen = HashSet::new();
        relatives.retain(|relative| seen.insert(relative.clone()));
        if relatives.is_empty() {
            return Ok(self);
        }
        self.cut_short(&mut relatives);
        for relative in &relatives {
            self.account.add_use(relative);
        }
        self.symbol.declarations.extend(relatives.clone());
        if self.prefers_lookups() {
            self.postponed.extend(relatives);
            return self.unblock(Self::spread).await;
        }
        let places = self.ask_each(&relatives).await?;
        self.relatives.extend(relatives);
        self.take(places, Self::spread).await
    }

    /// References to each override search the whole project, where a lookup reads one file. A
    /// rename needs the server's own answers.
    fn prefers_lookups(&self) -> bool {
        let unasked = self.account.entries.iter().filter(|entry| entry.is_unasked());
        self.wanted != Wanted::Renamed
            && self.symbol.nature == Nature::Member
            && self.symbol.declared.document.language.rules().overrides == Overrides::Bases
            && unasked.count() <= MAX_POSTPONED_LOOKUPS
            && self.unasked_files().len() <= self.session.view.open_budget()
    }

    /// Leaves in `candidates` those that there is room for, and notes the files of the others.
    fn cut_short(&mut self, candidates: &mut Vec<Mention>) {
        let rest = candidates.drain(candidates.len().min(MAX_RELATIVES)..);
        self.account.overflow.extend(rest.map(|relative| (relative.file().to_owned(), 0)));
    }

    /// The members that share an ancestor's member with the symbol, or their parameters of its name.
    async fn overrides(&mut self) -> Result<Vec<Mention>, Fault> {
        let (declared, is_parameter) =
            (&self.symbol.declared.clone(), self.symbol.nature == Nature::Parameter);
        let member = |mention: &Mention| match is_parameter {
            true => {
                let function = mention.function_of_parameter().filter(|_| mention.is_declaration());
                function.map(|function| mention.beside(&function.name))
            }
            false => Some(mention.clone()),
        };
        let own = member(declared).filter(|own| own.document.language.is_inherited(own.name()));
        let Some((own_class, own)) = own.as_ref().and_then(class_of).zip(own) else {
            return Ok(Vec::new());
        };
        let class =
            |mention: &Mention| class_of(&member(mention).filter(|it| it.name() == own.name())?);
        let members: Vec<_> =
            self.account.mentions().filter_map(|it| Some((class(it)?, it.clone()))).collect();
        let declaring: HashSet<_> = members.iter().map(|(class, _)| class.clone()).collect();
        if declaring.len() < 2 {
            return Ok(Vec::new());
        }
        let has_bases =
            |class: &&Mention| class.declaration().is_some_and(|it| !it.bases.is_empty());
        let mut derived: Vec<_> =
            members.iter().map(|(class, _)| class).filter(has_bases).cloned().collect();
        derived.dedup();
        derived.sort_by_key(|class| *class != own_class);
        self.cut_short(&mut derived);

        let (mut ancestry, mut lineages) = (Ancestry::new(&self.session, false), Vec::new());
        for class in &derived {
            lineages.push(&ancestry.of(class).await? & &declaring);
        }
        // A class with two bases joins their families, so the family grows until it stops.
        let mut family = HashSet::from([own_class]);
        while let Some(next) = lineages.iter().position(|lineage| !lineage.is_disjoint(&family)) {
            family.extend(lineages.swap_remove(next));
        }
        Ok(members
            .into_iter()
            .filter(|(class, _)| family.contains(class))
            .map(|(_, it)| it)
            .collect())
    }

    /// For a rename, the methods that implement the symbol or that it implements, and so on.
    async fn implementations(&mut self) -> Result<Vec<Mention>, Fault> {
        let (session, declared) = (self.session.clone(), self.symbol.declared.clone());
        if self.wanted != Wanted::Renamed || !is_shaped(&declared) {
            return Ok(Vec::new());
        }
        let (mut family, mut asked) = (vec![declared], 0);
        while let Some(method) = family.get(asked).filter(|_| asked <= MAX_RELATIVES) {
            asked += 1;
            session.view.open(method.file())?;
            let places = if_supported(Target::of(method).ask(&session.view, IMPLEMENTATION).await)?;
            let mut places = places.unwrap_or_default();
            self.symbol.drop_false_implementations(&mut places);
            for other in session.mentions_at(places, method.name()).await? {
                if !session.is_own(other.file()) {
                    self.symbol.library_member.get_or_insert(other);
                } else if !family.contains(&other) {
                    family.push(other);
                }
            }
        }
        Ok(family)
    }

    /// A type that a struct embeds is also the name of a field.
    async fn follow_embedding(mut self) -> Result<Self, Fault> {
        let is_embedded =
            |it: &Mention| it.subtype().is_some_and(|outer| outer.kind == Kind::Struct);
        if is_embedded(&self.symbol.declared) {
            let types = definitions(&self.session, &self.symbol.declared).await?;
            self.symbol.is_own = types.iter().all(|found| self.session.is_own(found.file()));
            self = self.follow(types).await?;
        }
        let fields = self.account.uses().filter(|it| is_embedded(it)).cloned().collect();
        self.follow(fields).await
    }
}

/// Whether `declared` is a method that can fit an interface without naming it.
fn is_shaped(declared: &Mention) -> bool {
    declared.document.language.rules().overrides == Overrides::Shape
        && declared.declaration().is_some_and(|found| found.kind == Kind::Method)
}

/// Whether two declarations give one module the same name: in a stub, in another build, or again.
fn are_twins(own: &Mention, other: &Mention) -> bool {
    fn path(mention: &Mention) -> Option<(Vec<&str>, bool)> {
        let function = mention.function_of_parameter();
        let mut path = mention.document.path_of(function.or(mention.declaration())?);
        // One call gives its arguments to each constructor of the class.
        path.pop_if(|_| function.is_some_and(|it| it.kind == Kind::Constructor));
        Some((path, function.is_some()))
    }
    let (language, kind) =
        (own.document.language, |it: &Mention| it.declaration().map(|it| it.kind));
    let condition = |mention: &Mention| {
        let mut conditionals = mention.document.facts.conditionals.iter();
        conditionals.rposition(|span| span.contains(&mention.span.start))
    };
    let is_same_module = match own.file() == other.file() {
        true if language.rules().has_one_namespace => true,
        true if kind(own) == Some(Kind::Macro) => kind(other) == kind(own),
        true => {
            let conditions = condition(own).zip(condition(other));
            kind(own) == kind(other) && conditions.is_some_and(|(left, right)| left != right)
        }
        false => language.is_same_module(&own.document, &other.document),
    };
    is_same_module && own != other && path(own).is_some_and(|own| Some(own) == path(other))
}
