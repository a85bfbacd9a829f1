//! Asks the server where each remaining mention leads.
//!
//! Servers lose uses behind `module.exports`, in a module that several crates share, in branches
//! that they take for dead, and wherever they know no type.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    path::{Path, PathBuf},
};

use futures_util::future::try_join_all;
use tokio::time::Instant;

use super::{
    Cause, Class, Nature, Wanted,
    related::MAX_RELATIVES,
    search::Search,
    survey::distance,
    verdicts::{is_imported_twice, is_within_scope_of},
};
use crate::{
    gap::Obstacle,
    languages::{Mention, Resolution},
    paths,
    session::{
        Fault, Session,
        features::{DEFINITION, if_supported},
        locations::Locations,
        target::Target,
    },
    syntax::{Arguments, Item, Kind, Role, ScopeKind},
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
                .map(|target| async move { if_supported(target.ask(view, DEFINITION).await) });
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
        self.dismiss_arguments().await?.unblock(Self::conclude).await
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

    /// A keyword argument that leads nowhere reaches a parameter only if its file names the
    /// function and its callee may pass it on, or if some call passes arguments to the function
    /// without spelling them out.
    async fn dismiss_arguments(mut self) -> Result<Self, Fault> {
        let is_adrift = |class: &Class, mention: &Mention| {
            *class == Class::Unresolved(Cause::Unknown) && is_argument(mention)
        };
        let declared = self.symbol.declared.clone();
        let has_any = self.account.entries.iter().any(|it| is_adrift(&it.class, &it.mention));
        let Some(function) = declared.function_of_parameter().filter(|_| has_any) else {
            return Ok(self);
        };
        let own = declared.beside(&function.name);
        if own.document.language.is_call_operator(own.name()) {
            return Ok(self);
        }
        let class = own.class().filter(|_| function.kind == Kind::Constructor);
        let name = class.map_or(own.name(), |class| declared.document.at(&class.name));
        let Some(users) = closed_callers(&self.session, name).await? else { return Ok(self) };
        let mut room = 0..BATCH;
        for entry in self.account.entries.iter_mut().filter(|it| is_adrift(&it.class, &it.mention))
        {
            if !users.contains(entry.mention.file())
                || room.next().is_some() && is_kept(&self.session, &entry.mention).await?
            {
                entry.class = Class::Other;
            }
        }
        Ok(self)
    }
}

/// The files that name the function or class `name`, or a subclass that may pass arguments on to it.
/// `None` if a call does not spell its arguments out.
async fn closed_callers(session: &Session, name: &str) -> Result<Option<HashSet<PathBuf>>, Fault> {
    let (mut files, mut names, mut done) = (HashSet::new(), vec![name.to_owned()], 0);
    while done < names.len() {
        let next = names[std::mem::replace(&mut done, names.len())..].to_vec();
        let users = session.documents(session.sources_with(&next).await?.files).await?;
        files.extend(users.iter().map(|user| user.file.clone()));
        let heirs = session.unblock(move |_| {
            let mut heirs = BTreeSet::new();
            for mention in
                users.iter().flat_map(|it| next.iter().flat_map(|name| it.mentions(name)))
            {
                if mention.identifier().is_some_and(|it| it.call == Some(Arguments::Spread)) {
                    return None;
                }
                heirs.extend(mention.subtype().map(|it| mention.document.at(&it.name).to_owned()));
            }
            Some(heirs)
        });
        let Some(mut heirs) = heirs.await?.filter(|_| done <= MAX_RELATIVES) else {
            return Ok(None);
        };
        heirs.retain(|heir| !names.contains(heir));
        names.extend(heirs);
    }
    Ok(Some(files))
}

fn is_argument(mention: &Mention) -> bool {
    matches!(mention.role(), Some(Role::Argument { .. }))
}

/// Whether the callee of the keyword `argument` passes none on.
async fn is_kept(session: &Session, argument: &Mention) -> Result<bool, Fault> {
    let Some(Role::Argument { callee: Some(callee) }) = argument.role() else { return Ok(false) };
    let asked = Target::of(&argument.beside(callee)).ask(&session.view, DEFINITION).await;
    let (places, language) = (if_supported(asked)?.unwrap_or_default(), argument.document.language);
    Ok(!places.found.is_empty() && places.files().all(|file| language.keeps_arguments(file)))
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
    !is_reference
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
