//! Asks the server where each remaining mention leads.
//!
//! Servers lose uses behind `module.exports`, in a module that several crates share, in branches
//! that they take for dead, and wherever they know no type.

use std::{collections::HashMap, path::Path};

use futures_util::future::try_join_all;
use tokio::time::Instant;

use super::{
    Cause, Class, Nature, Wanted,
    arguments::is_argument,
    search::Search,
    survey::distance,
    verdicts::{is_imported_twice, is_within_scope_of},
};
use crate::{
    gap::Obstacle,
    languages::{Mention, Resolution},
    paths,
    session::{Fault, Session, locations::Locations, target::Target},
    syntax::{Item, Kind, Role, ScopeKind},
};

/// How many requests are under way at once.
pub(super) const BATCH: usize = 50;
const MAX_LOOKUPS: usize = 5000;

/// The indices of the entries for which the answer about the first holds.
type Group = Vec<usize>;

impl Search {
    pub async fn look_up(mut self) -> Result<Self, Fault> {
        if !self.account.entries.iter().any(|entry| matches!(entry.class, Class::Unresolved(_))) {
            return Ok(self);
        }
        let session = self.session.clone();
        let (view, deadline) = (&session.view, session.call.deadline);
        // What is unasked by then is still reported in time.
        let stop = deadline - deadline.saturating_duration_since(Instant::now()) / 2;
        let mut groups;
        (self, groups) = session.unblock(move |_| self.grouped()).await?;
        let (mut opened, mut room) = (HashMap::new(), view.open_budget());
        let mut has_placed_argument = false;
        groups.truncate(MAX_LOOKUPS);
        for batch in groups.chunks(BATCH).take_while(|_| Instant::now() < stop) {
            let mut batch = batch.to_vec();
            batch.retain(|group| {
                let file = self.account.entries[group[0]].mention.file();
                *opened.entry(file.to_owned()).or_insert_with(|| {
                    let mut take_room = || room.checked_sub(1).map(|left| room = left).is_some();
                    view.keep_open(file) || take_room() && view.open(file).is_ok()
                })
            });
            let first = |group: &Group| Target::of(&self.account.entries[group[0]].mention);
            let asked = (batch.iter().map(first))
                .map(|target| async move { target.definition(view).await });
            let answers = try_join_all(asked.collect::<Vec<_>>()).await?;
            has_placed_argument |= batch.iter().zip(&answers).any(|(group, answer)| {
                is_argument(&self.account.entries[group[0]].mention)
                    && answer.as_ref().is_some_and(|places| self.holds_postponed(places))
            });
            let judge = move |search: &mut Self| {
                for (group, answer) in batch.into_iter().zip(answers) {
                    let mention = &search.account.entries[group[0]].mention;
                    let class = search.judge(mention, &answer.unwrap_or_default());
                    group
                        .into_iter()
                        .for_each(|at| search.account.entries[at].class = class.clone());
                }
            };
            self = self.unblock(judge).await?;
        }
        // Only references tell whether a keyword argument sets a field.
        if has_placed_argument {
            let places = self.ask_each(&self.postponed).await?;
            self = self.take(places, Self::spread).await?;
        }
        self.place_arguments().await?.unblock(Self::conclude).await
    }

    fn holds_postponed(&self, places: &Locations) -> bool {
        places.files().any(|file| self.postponed.iter().any(|relative| relative.file() == file))
    }

    /// The unasked entries, nearest first. Those that need no lookup after all are settled.
    fn grouped(mut self) -> (Self, Vec<Group>) {
        let (mut groups, mut shared) = (Vec::<Group>::new(), HashMap::new());
        for (index, entry) in self.account.entries.iter_mut().enumerate() {
            if !entry.is_unasked() {
                continue;
            } else if is_another_declaration(&entry.mention)
                && !self.symbol.may_be_meant_by(&entry.mention, &[])
            {
                entry.class = Class::Other;
                continue;
            }
            let position = match leader(&entry.mention) {
                Some(leader) => *shared.entry(leader).or_insert(groups.len()),
                None => groups.len(),
            };
            groups.resize_with(groups.len().max(position + 1), Group::new);
            groups[position].push(index);
        }
        let (entries, near) = (&self.account.entries, self.symbol.origin.file());
        groups.sort_by_cached_key(|group| distance(entries[group[0]].mention.file(), near));
        (self, groups)
    }

    /// The class of `mention`, whose definition is at `places`. This blocks.
    fn judge(&self, mention: &Mention, places: &Locations) -> Class {
        let Self { session, symbol, account, .. } = self;
        let is_argument = is_argument(mention);
        let may_matter = |file: &Path| {
            is_argument
                || session.is_own(file)
                || symbol.declarations.iter().any(|declared| declared.file() == file)
        };
        let (near, far): (Vec<_>, Vec<_>) =
            places.found.iter().partition(|it| may_matter(&it.file));
        let mut ends: Vec<_> =
            near.into_iter().filter_map(|place| place.mention(session, symbol.name())).collect();
        // For a keyword argument that it cannot place, pyrefly 1.5 gives the callee.
        ends.retain(|end| !is_argument || end.name() == symbol.name());

        if session.view.blindspots().broken_code
            && !ends.iter().all(|end| is_credible(mention, end))
        {
            return Class::Unresolved(Cause::Unknown);
        }
        if ends.iter().any(|end| self.is_declared_at(end)) {
            // clangd 22 goes by the name alone in code that it has not parsed, and pyrefly 1.5 takes
            // a keyword argument for a dataclass's field whatever its `__init__` is.
            let is_guess = session.view.blindspots().broken_code
                || is_argument && symbol.nature == Nature::Member;
            let is_missed_import = self.wanted == Wanted::Calls && !mention.is_call();
            return if is_guess && !is_missed_import {
                Class::Unresolved(Cause::Unknown)
            } else {
                Class::Use
            };
        }
        let is_built = |end: &Mention| {
            let root = &session.site.root;
            end.document.language.is_stub(end.file())
                && end.file().starts_with(root)
                && !(mention.file().starts_with(root) && account.covers(end.file()))
        };
        if ends.iter().any(is_built) {
            return Class::Unresolved(Cause::Obstacle(Obstacle::BuiltStubs));
        } else if !far.is_empty() || places.skipped > 0 {
            return Class::Other;
        }
        match unresolved_import(session, mention, &ends) {
            Some(module) => Class::Unresolved(Cause::Import(module)),
            None if ends.is_empty() || symbol.may_be_meant_by(mention, &ends) => {
                Class::Unresolved(Cause::Unknown)
            }
            None => Class::Other,
        }
    }

    fn is_declared_at(&self, end: &Mention) -> bool {
        // A file that is also imported through a symbolic link is two modules to a server.
        let is_same = |declared: &Mention| {
            let real = |mention: &Mention| paths::canonical_once_created(mention.file());
            declared.span == end.span && (declared == end || real(declared) == real(end))
        };
        let is_border = end.import().is_some() || end.export().is_some();
        let declares = is_border || end.is_declaration() && end.role() != Some(&Role::Shorthand);
        self.symbol.declarations.iter().any(is_same) || declares && self.account.is_use(end)
    }
}

/// The module that `mention` is imported from, if its definition `ends` nowhere or on that import.
/// This blocks.
pub fn unresolved_import(session: &Session, mention: &Mention, ends: &[Mention]) -> Option<String> {
    let taken = match (ends, mention.role()) {
        ([], Some(Role::Member { owner })) => mention.beside(owner),
        ([], _) => mention.clone(),
        ([end, ..], _) if ends.iter().all(|end| end.import().is_some()) => end.clone(),
        _ => return None,
    };
    let (import, document) = (taken.imported_by()?, &taken.document);
    let resolver = document.language.resolver(&session.site.tree);
    let resolution = resolver.resolve(taken.file(), document.source(), import);
    let is_missing = match (&import.item, resolution) {
        (_, Resolution::Unknown) => true,
        // An import is what declares the name of a module, and an object may just lack a type.
        (Item::Module, _) => false,
        _ if mention.import_of_shorthand().is_some() => false,
        _ => !ends.is_empty() || taken == *mention,
    };
    (is_missing && !import.module.is_empty()).then(|| import.module.clone())
}

/// In a macro's body and in code that is turned off, clangd 22 gives the nearest word of that name.
fn is_credible(mention: &Mention, end: &Mention) -> bool {
    let is_in_macro =
        mention.document.around(mention.span.start, |kind| kind == Kind::Macro).is_some();
    let is_local = end.declaring_scope() == Some(ScopeKind::Local);
    let is_reference = end.is_parsed()
        && !end.is_declaration()
        && end.role().is_some_and(|it| *it != Role::Unknown);
    // In an attribute it gives what the attribute is on.
    let is_stray = mention.role() == Some(&Role::Unknown) && end.name() != mention.name();
    !is_reference
        && !is_stray
        && (mention == end || !is_in_macro)
        && (!is_local || is_within_scope_of(end, mention))
}

/// The server has seen the file, and did not count the declaration as the symbol's.
fn is_another_declaration(mention: &Mention) -> bool {
    let facts = &mention.document.facts;
    let mut unsure = facts.conditionals.iter().chain(&facts.deferred);
    mention.is_declaration()
        && mention.is_parsed()
        && mention.role() != Some(&Role::Shorthand)
        && mention.export().is_none_or(|export| !export.is_assigned)
        && !unsure.any(|span| span.contains(&mention.span.start))
}

/// A place that stands for all the mentions that must lead where `mention` does: the import of its
/// name or of its module, or the class whose receiver it is a member of.
fn leader(mention: &Mention) -> Option<(Mention, bool)> {
    let (document, facts) = (&mention.document, &mention.document.facts);
    if facts.conditionals.iter().any(|span| span.contains(&mention.span.start))
        && !document.language.rules().has_one_namespace
    {
        return None;
    }
    let (taken, is_member) = match mention.role()? {
        Role::Member { owner } => (mention.beside(owner), true),
        Role::Variable => (mention.clone(), false),
        _ => return None,
    };
    if is_member && document.language.is_receiver(&taken) {
        let class = document.around(mention.span.start, Kind::has_members)?;
        return Some((mention.beside(&class.name), true));
    }
    let import = taken.imported_by().filter(|_| !is_imported_twice(&taken))?;
    Some((mention.beside(import.local.as_ref()?), is_member))
}
