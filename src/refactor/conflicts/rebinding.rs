//! Tries a rename in memory, and asks where the names lead afterwards.
//!
//! Where a lookup goes through members, overloads or dereferences, scopes do not show a capture.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::{Path, PathBuf},
};

use bifrost_actors::backend::{Access, Substitutes};
use futures_util::future::try_join_all;

use crate::{
    Call,
    edit::Plan,
    languages::Mention,
    references::{Found, Nature},
    servers::Site,
    session::{Fault, Question, Session, target::Target},
    syntax::{ScopeKind, words::whole_words},
};

/// How many mentions of the new name are asked about, and as many renamed ones.
const MAX_LOOKUPS: usize = 200;
/// In how many files that the rename leaves alone.
const MAX_OTHER_FILES: usize = 16;

/// The places that will have the new name.
pub struct Trial {
    texts: Substitutes,
    /// Those in changed files come first.
    spots: Vec<Spot>,
}

struct Spot {
    /// The place as it is now.
    mention: Mention,
    after: Target,
    is_renamed: bool,
}

impl Trial {
    /// `None` if nothing else has the new name, or if scopes have settled the matter.
    pub async fn of(
        session: &Session,
        Found { symbol, .. }: &Found,
        renamed: &HashSet<Mention>,
        plan: &Plan,
        new_name: &str,
    ) -> Result<Option<Self>, Fault> {
        let language = symbol.declared.document.language;
        if language.rules().has_lexical_locals
            || matches!(symbol.nature, Nature::Local | Nature::Parameter)
            || plan.changes.len() > session.view.open_budget()
            || plan.changes.iter().any(|change| change.file.destination.is_some())
        {
            return Ok(None);
        }
        let name = language.without_sigil(new_name).to_owned();
        let holders = session.sources_with(std::slice::from_ref(&name)).await?.files;
        let holders = session.documents(holders).await?;
        let changes = plan.changes.iter().filter(|it| session.site.family.handles(&it.file.path));
        let texts = changes.map(|change| (change.file.path.clone(), change.new_text.clone()));
        let (texts, renamed) = (Substitutes::from_iter(texts), renamed.clone());
        let place = move |_: &Session| {
            let existing = holders.iter().flat_map(|holder| holder.mentions(&name));
            let spots = spots(existing.chain(renamed), &texts, &name);
            spots.iter().any(|spot| !spot.is_renamed).then_some(Self { texts, spots })
        };
        session.unblock(place).await
    }

    /// A mention of the new name that would lead to the symbol, or that a use would lead to. A
    /// server that fails or runs out of time finds none.
    pub async fn rival(&self, call: &Call, site: &Site) -> Option<Mention> {
        let access = Access { substitutes: self.texts.clone(), ..Access::default() };
        let question = Question { call, site, operation: "rename", access };
        question.ask(|session| self.look_up(session)).await.ok()?
    }

    async fn look_up(&self, session: Session) -> Result<Option<Mention>, Fault> {
        let (view, units) = (&session.view, session.view.units());
        let mut others = Vec::<&Path>::new();
        let mut chosen = |is_renamed| {
            let all = self.spots.iter().filter(|spot| spot.is_renamed == is_renamed);
            let within_limit = all.take(MAX_LOOKUPS).filter(|spot| {
                let file = &*spot.after.file;
                if !self.texts.contains_key(file) && !others.contains(&file) {
                    others.push(file);
                }
                others.iter().position(|it| *it == file).is_none_or(|at| at < MAX_OTHER_FILES)
            });
            Vec::from_iter(within_limit.filter(|spot| view.open(&spot.after.file).is_ok()))
        };
        let asked = [chosen(false), chosen(true)].concat();
        let answers = Vec::from_iter(asked.iter().map(|spot| spot.after.definition(view)));
        let answers = try_join_all(answers).await?;

        let by_place = HashMap::<_, _>::from_iter(self.spots.iter().map(|spot| {
            ((&spot.after.file, spot.after.text.position(spot.after.offset, units)), spot)
        }));
        Ok(asked.into_iter().zip(answers).find_map(|(spot, answer)| {
            let ends = answer?.found;
            let mut ends = ends.iter().filter_map(|end| by_place.get(&(&end.file, end.position)));
            let end = ends.find(|end| end.is_renamed != spot.is_renamed)?;
            Some(if spot.is_renamed { end } else { spot }.mention.clone())
        }))
    }
}

/// Those of `mentions` that are neither text nor local variables, each with its place in `texts`.
/// Together they are the occurrences of `name` there, in the same order.
fn spots(mentions: impl Iterator<Item = Mention>, texts: &Substitutes, name: &str) -> Vec<Spot> {
    let mut by_file = BTreeMap::<(bool, PathBuf), BTreeMap<usize, Mention>>::new();
    for mention in mentions {
        let key = (!texts.contains_key(mention.file()), mention.file().to_owned());
        by_file.entry(key).or_default().insert(mention.span.start, mention);
    }
    let mut spots = Vec::new();
    for ((_, file), mentions) in by_file {
        let Some(first) = mentions.values().next() else { continue };
        let text = texts.get(&file).unwrap_or(&first.document.text).clone();
        let offsets = Vec::from_iter(whole_words(text.as_str(), name));
        if offsets.len() != mentions.len() {
            continue;
        }
        let placed = mentions.into_values().zip(offsets).filter(|(mention, _)| {
            mention.identifier().is_some() && mention.declaring_scope() != Some(ScopeKind::Local)
        });
        spots.extend(placed.map(|(mention, offset)| Spot {
            after: Target::at(&file, text.clone(), offset),
            is_renamed: mention.name() != name,
            mention,
        }));
    }
    spots
}
