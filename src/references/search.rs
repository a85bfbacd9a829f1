//! The steps that account for one name.

use std::{collections::HashSet, path::PathBuf};

use futures_util::future::{try_join, try_join_all};

use super::{
    Account, Cause, Class, Entry, Found, Nature, Symbol, Wanted, calls, lookups::BATCH, survey,
};
use crate::{
    languages::{Link, Mention, Resolver},
    session::{
        Fault, Session,
        features::{IMPLEMENTATION, REFERENCES, if_supported},
        locations::{Location, Locations},
        target::Target,
    },
    syntax::{Kind, Role},
};

pub(super) struct Search {
    pub session: Session,
    pub symbol: Symbol,
    pub wanted: Wanted,
    pub account: Account,
    pub resolver: Box<dyn Resolver>,
    /// The related symbols that the server has been asked about, beside the origin.
    pub relatives: Vec<Mention>,
    /// The related symbols whose uses are left to the lookups.
    pub postponed: Vec<Mention>,
    /// What the server has answered.
    pub places: Locations,
    /// The mentions at `places`.
    pub answered: HashSet<Mention>,
}

/// Every mention of a name in the repository, and the server's first answer about one of them.
pub(super) struct Sweep {
    account: Account,
    places: Locations,
    /// Only a file that was open before the question is certain to be in the answer.
    open: Vec<PathBuf>,
}

impl Sweep {
    pub async fn of(session: &Session, origin: &Mention, wanted: Wanted) -> Result<Self, Fault> {
        let found = session.files_with(origin.name()).await?;
        let is_open = |file: &&PathBuf| session.view.keep_open(file);
        let open: Vec<_> = found.files.iter().filter(is_open).cloned().collect();
        session.view.absorb(&open).await?;
        let read = survey::read(session, origin.name(), origin.file(), found);
        let (places, account) = try_join(ask(session, origin, wanted), read).await?;
        Ok(Self { account, places, open })
    }
}

async fn ask(session: &Session, mention: &Mention, wanted: Wanted) -> Result<Locations, Fault> {
    let target = &Target::of(mention);
    let ask = || async {
        match wanted {
            Wanted::Uses | Wanted::Renamed => target.ask(&session.view, REFERENCES).await,
            Wanted::Calls => calls::incoming(&session.view, target).await,
            Wanted::Implementations => target.ask(&session.view, IMPLEMENTATION).await,
        }
    };
    Ok(session.without_output(session.exactly(ask).await?).await)
}

impl Search {
    /// `sweep` is that from the symbol's origin, if it has been made.
    pub async fn run(
        session: &Session,
        symbol: Symbol,
        wanted: Wanted,
        sweep: Option<Sweep>,
    ) -> Result<Found, Fault> {
        let origin = symbol.origin.clone();
        let mut search = Self {
            session: session.clone(),
            resolver: origin.document.language.resolver(&session.site.tree),
            account: Account::default(),
            relatives: Vec::new(),
            postponed: Vec::new(),
            places: Locations::default(),
            answered: HashSet::new(),
            symbol,
            wanted,
        };
        if search.stops_at_variable() {
            search.symbol.nature = Nature::Local;
        }
        if search.symbol.nature == Nature::Local {
            let (symbol, is_small) = (search.symbol.clone(), survey::is_small(&origin));
            let read = move |_: &Session| (Account::of_file(&symbol.origin), symbol.is_lexical());
            let (account, is_lexical) = session.unblock_unless(is_small, read).await?;
            let places = match is_lexical && wanted == Wanted::Uses {
                true => Locations::default(),
                false => search.ask(&origin).await?,
            };
            // A member of a local type can still be used elsewhere.
            if search.stops_at_variable() || places.files().all(|file| file == origin.file()) {
                search.account = Account { is_small, ..account };
                let search = search.take(places, Self::settle).await?;
                return search.look_up().await?.finish().await;
            }
            search.symbol.nature = Nature::Unknown;
        }

        let Sweep { account, places, open } = match sweep {
            Some(sweep) => sweep,
            None => Sweep::of(session, &origin, wanted).await?,
        };
        let places = search.without_false_places(places);
        search.account = account;
        search = search.take(places, Self::settle).await?;
        if wanted != Wanted::Implementations {
            search = search.follow_relatives().await?.follow_unions().await?;
            let declared = &search.symbol.declared;
            let is_sure =
                |it: &Mention| it.document.language.link(declared, it) == Some(Link::Sure);
            (search.account.derived_uses, search.account.derived) =
                survey::derived(session, declared).await?.into_iter().partition(is_sure);
        }
        search.reach_further(&open).await?.look_up().await?.finish().await
    }

    /// References run on through the shorthand in `const { total } = cart`, to the property and all
    /// that take it. A rename of the variable does not.
    fn stops_at_variable(&self) -> bool {
        self.wanted == Wanted::Renamed && self.symbol.is_destructured()
    }

    /// The server's own answer for `mention`.
    pub async fn ask(&self, mention: &Mention) -> Result<Locations, Fault> {
        Ok(self.without_false_places(ask(&self.session, mention, self.wanted).await?))
    }

    fn without_false_places(&self, mut places: Locations) -> Locations {
        if self.wanted == Wanted::Implementations {
            self.symbol.drop_false_implementations(&mut places);
        }
        places
    }

    /// The server's answers for `relatives`. What it does not answer is left to the lookups.
    pub async fn ask_each(&self, relatives: &[Mention]) -> Result<Locations, Fault> {
        let mut places = Locations::default();
        for batch in relatives.chunks(BATCH) {
            let open =
                batch.iter().filter(|relative| self.session.view.open(relative.file()).is_ok());
            let asked: Vec<_> =
                open.map(|relative| async { if_supported(self.ask(relative).await) }).collect();
            try_join_all(asked).await?.into_iter().flatten().for_each(|more| places.append(more));
        }
        Ok(places)
    }

    /// Runs `work` off the runtime's thread.
    pub async fn unblock(
        self,
        work: impl FnOnce(&mut Self) + Send + 'static,
    ) -> Result<Self, Fault> {
        self.unblock_unless(false, work).await
    }

    async fn unblock_unless(
        mut self,
        is_quick: bool,
        work: impl FnOnce(&mut Self) + Send + 'static,
    ) -> Result<Self, Fault> {
        let session = self.session.clone();
        let done = session.unblock_unless(is_quick, move |_| {
            work(&mut self);
            self
        });
        done.await
    }

    /// Counts the `places` of an answer as uses, and goes on with `then`.
    pub async fn take(self, mut places: Locations, then: fn(&mut Self)) -> Result<Self, Fault> {
        let is_quick = self.account.is_small;
        self.unblock_unless(is_quick, move |search| {
            let stops = search.stops_at_variable();
            let Self { session, symbol, account, answered, .. } = search;
            let mention = |place: &Location| {
                account.covers(&place.file).then(|| place.mention(session, symbol.name())).flatten()
            };
            let mentions: Vec<_> = places.found.iter().map(mention).collect();
            if search.wanted == Wanted::Renamed && symbol.is_own && symbol.nature == Nature::Member
            {
                let foreign = places.found.iter().find(|place| !session.is_own(&place.file));
                let member = foreign.and_then(|place| place.mention(session, symbol.name()));
                symbol.library_member = symbol.library_member.take().or(member);
            }
            symbol.find_module_among(mentions.iter().flatten());
            let mut mentions = mentions.into_iter();
            places.found.retain(|_| {
                let Some(mention) = mentions.next().flatten() else { return true };
                let is_variable = || {
                    mention.role() == Some(&Role::Unknown)
                        || mention.binding().is_some_and(|it| it.name == symbol.declared.span)
                };
                let is_true = !mention.document.language.is_false_use(&symbol.declared, &mention)
                    && (!stops || is_variable());
                if is_true {
                    account.add_use(&mention);
                    answered.insert(mention);
                }
                is_true
            });
            search.places.append(places);
            then(search);
        })
        .await
    }

    /// Adds the uses that the server left out to its answer, and notes what is unresolved.
    async fn finish(self) -> Result<Found, Fault> {
        let is_quick = self.account.is_small;
        let search = self.unblock_unless(is_quick, |search| {
            let Self { session, account, answered, places, wanted, .. } = search;
            account.note_gaps(session);
            let missed = account.uses().filter(|mention| !answered.contains(mention));
            match wanted {
                Wanted::Uses | Wanted::Renamed => {
                    places.found.extend(missed.map(|mention| Location::of(session, mention)))
                }
                Wanted::Calls => places.found.extend(calls::among(session, missed)),
                Wanted::Implementations => {}
            }
        });
        let Self { session, symbol, places, account, relatives, answered, .. } = search.await?;
        let lacks_module =
            |entry: &&Entry| matches!(entry.class, Class::Unresolved(Cause::Import(_)));
        if let Some(entry) = account.entries.iter().find(lacks_module) {
            session.note_prerequisite(entry.mention.file()).await?;
        }
        let is_macro = symbol.declared.declaration().is_some_and(|found| found.kind == Kind::Macro);
        let is_beyond_server = !relatives.is_empty() || answered.is_empty() || is_macro;
        Ok(Found { symbol, places, account, is_beyond_server })
    }
}
