//! A patch together with the sections that an earlier refusal held for it.

use std::{collections::HashSet, path::PathBuf};

use serde::{Deserialize, Serialize};

use crate::{
    Call, Error, Result,
    call::blocking,
    edit::{
        self, journal_error, patch,
        planner::{Planned, Rooted},
        preview::brief,
    },
};

/// All that one call to `edit` applies.
#[derive(Default)]
pub struct Draft {
    pub sections: Vec<Rooted>,
    pub encoding: Option<String>,
    /// The files that an earlier attempt had refused and that were not sent again.
    unsent: Vec<PathBuf>,
    /// The text of each section.
    texts: Vec<String>,
}

/// What a retry token stands for.
#[derive(Serialize, Deserialize)]
struct Held {
    /// The launch directory and text of each section that passed.
    sections: Vec<(PathBuf, String)>,
    refused: Vec<PathBuf>,
    encoding: Option<String>,
}

impl Draft {
    /// Parses `patch` and adds what `token` holds. With `spend`, that uses the token up.
    pub async fn new(
        call: &Call,
        patch: Option<String>,
        encoding: Option<String>,
        token: Option<String>,
        spend: bool,
    ) -> Result<Self> {
        // A call that is wrong as a whole must not cost the token.
        edit::encoding_named(encoding.as_deref())?;
        let (mut draft, dir) = (Self { encoding, ..Self::default() }, call.dir.clone());
        let parsed =
            blocking(move || draft.add(dir, &patch.unwrap_or_default(), |_| true).map(|()| draft));
        let draft = parsed.await??;
        let Some(token) = token else { return draft.unless_empty() };

        let journal = call.bifrost.supervisor.journal().await?;
        let held = journal.held(token.clone(), spend, call.deadline).await;
        let held = held.map_err(|error| journal_error(call, error))?;
        blocking(move || match held.and_then(|held| serde_json::from_slice(&held).ok()) {
            Some(held) => draft.with(held)?.unless_empty(),
            None => Err(Error::Refused(format!(
                "No files were changed. The retry token `{}` is unknown, used or expired. Send \
                 the whole patch without it.",
                brief(&token)
            ))),
        })
        .await?
    }

    /// A warning for each file that the batch once held and now lacks.
    pub fn warnings(&self, call: &Call) -> impl Iterator<Item = String> {
        self.unsent.iter().map(|path| {
            format!("{}: refused before and not sent again, so not changed", call.shown(path))
        })
    }

    /// Stores the sections that passed, and gives their token.
    pub async fn hold(&self, call: &Call, planned: &Planned) -> Result<String> {
        let section =
            |&index: &usize| (self.sections[index].dir.clone(), self.texts[index].clone());
        let held = Held {
            sections: planned.passed.iter().map(section).collect(),
            refused: [&planned.refused[..], &self.unsent].concat(),
            encoding: self.encoding.clone(),
        };
        let content = serde_json::to_vec(&held).map_err(Error::failed)?;
        let journal = call.bifrost.supervisor.journal().await?;
        journal.hold(content, call.deadline).await.map_err(Error::failed)
    }

    fn add(&mut self, dir: PathBuf, patch: &str, keep: impl Fn(&Rooted) -> bool) -> Result<()> {
        let refuse = |problem| Error::Refused(format!("No files were changed. {problem}"));
        for section in patch::parse(patch).map_err(refuse)? {
            let rooted = Rooted { dir: dir.clone(), section };
            if keep(&rooted) {
                self.texts.push(patch[rooted.section.span.clone()].to_owned());
                self.sections.push(rooted);
            }
        }
        Ok(())
    }

    fn with(mut self, held: Held) -> Result<Self> {
        // A file that is sent again replaces its held sections, so that nothing is applied twice.
        let resent: HashSet<PathBuf> = self.sections.iter().map(Rooted::identity).collect();
        for (dir, text) in held.sections {
            self.add(dir, &text, |rooted| !resent.contains(&rooted.identity()))?;
        }
        self.unsent = held.refused;
        self.unsent.retain(|path| !resent.contains(path));
        self.encoding = self.encoding.or(held.encoding);
        Ok(self)
    }

    fn unless_empty(self) -> Result<Self> {
        if self.sections.is_empty() {
            Err(Error::failed("The patch is empty. Nothing was done."))
        } else {
            Ok(self)
        }
    }
}
