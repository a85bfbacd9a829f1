//! The keyword arguments that a server ties to no parameter, as where a decorator or `**kwargs`
//! stands between.

use std::{
    collections::{BTreeSet, HashSet},
    path::PathBuf,
};

use super::{Cause, Class, Entry, lookups::BATCH, related::MAX_RELATIVES, search::Search};
use crate::{
    languages::Mention,
    session::{Fault, Session, target::Target},
    syntax::{Arguments, Kind, Role},
};

impl Search {
    /// Such an argument reaches the symbol only if its file names the function and its callee may
    /// pass it on, or if some call passes arguments to the function without spelling them out.
    pub async fn place_arguments(mut self) -> Result<Self, Fault> {
        let declared = self.symbol.declared.clone();
        let has_any = self.account.entries.iter().any(is_adrift);
        let Some(function) = declared.function_of_parameter().filter(|_| has_any) else {
            return Ok(self);
        };
        let own = declared.beside(&function.name);
        let class = own.class().filter(|_| function.kind == Kind::Constructor);
        let name = class.map_or(own.name(), |class| declared.document.at(&class.name));
        let callers = match own.document.language.is_call_operator(own.name()) {
            true => None,
            false => closed_callers(&self.session, name).await?,
        };
        let mut room = 0..BATCH;
        for index in 0..self.account.entries.len() {
            let entry = &self.account.entries[index];
            let class = if !is_adrift(entry) {
                None
            } else if callers.as_ref().is_some_and(|it| !it.contains(entry.mention.file())) {
                Some(Class::Other)
            } else if room.next().is_some() {
                self.by_callee(&entry.mention, callers.is_some()).await?
            } else {
                None
            };
            if let Some(class) = class {
                self.account.entries[index].class = class;
            }
        }
        Ok(self)
    }

    /// The class of `argument`, if its callee shows that. Unless the calls of the symbol's function
    /// are `closed`, a library may turn the argument into data that reaches it.
    async fn by_callee(&self, argument: &Mention, closed: bool) -> Result<Option<Class>, Fault> {
        let Some(Role::Argument { callee: Some(callee) }) = argument.role() else {
            return Ok(None);
        };
        let (session, callee) = (&self.session, argument.beside(callee));
        let places = Target::of(&callee).definition(&session.view).await?;
        let Some(places) = places.filter(|it| !it.found.is_empty()) else { return Ok(None) };
        if places.files().all(|file| argument.document.language.keeps_arguments(file)) {
            return Ok(closed.then_some(Class::Other));
        }
        let is_symbol = |function: &Mention| {
            let own = function.declaration()?;
            let mut namesakes = function.document.mentions(argument.name());
            let parameter = namesakes
                .find(|it| it.function_of_parameter().is_some_and(|it| it.name == own.name))?;
            Some(self.account.is_use(&parameter))
        };
        let functions = session.mentions_at(places, callee.name()).await?;
        let verdicts = BTreeSet::from_iter(functions.iter().map(is_symbol));
        Ok(match Vec::from_iter(verdicts)[..] {
            [Some(true)] => Some(Class::Use),
            [Some(false)] => Some(Class::Other),
            _ => None,
        })
    }
}

pub(super) fn is_argument(mention: &Mention) -> bool {
    matches!(mention.role(), Some(Role::Argument { .. }))
}

fn is_adrift(entry: &Entry) -> bool {
    entry.class == Class::Unresolved(Cause::Unknown) && is_argument(&entry.mention)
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
