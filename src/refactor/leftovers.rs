//! The lines that still hold a name after a plan has done away with it.

use std::collections::{HashMap, HashSet};

use bifrost_actors::text::Point;
use serde::Serialize;

use crate::{
    Call, Result,
    call::blocking,
    edit::{Change, Plan},
    languages::{self, Link},
    references::{Class, Found, Nature},
    render::{
        excerpt,
        page::{Page, Window},
    },
    syntax::{Role, words::whole_words},
};

/// The mentions of a name before a plan is applied. Those that matter most come first.
pub struct Leftovers(Vec<languages::Mention>);

/// A line that still holds the old name.
#[derive(Debug, Serialize)]
pub struct Mention {
    /// The file, where it is after the change.
    pub path: String,
    /// The line and column, from 1.
    #[serde(flatten)]
    pub point: Point,
    /// The line.
    pub text: String,
}

impl Leftovers {
    pub fn listed(mentions: Vec<languages::Mention>) -> Self {
        Self(mentions)
    }

    /// The mentions that are `left`, apart from those known to be something else. A member's like in
    /// another type is listed where a value of that type may pass for the member's own.
    pub fn of(
        Found { symbol, account, .. }: &Found,
        is_left: impl Fn(&languages::Mention) -> bool,
    ) -> Self {
        let has_likes = symbol.nature == Nature::Member
            && symbol.declared.document.language.rules().fits_by_shape;
        let rank = |class: &Class, mention: &languages::Mention| match class {
            Class::Other => {
                let is_like = matches!(mention.role(), Some(Role::MemberDeclaration | Role::Key));
                (has_likes && is_like).then_some(3)
            }
            Class::Use | Class::Unresolved(_) | Class::Text(Some(Link::Likely)) => Some(0),
            Class::Text(Some(_)) => Some(1),
            Class::Text(None) => Some(2),
        };
        let entries = account
            .entries
            .iter()
            .filter_map(|it| Some((rank(&it.class, &it.mention)?, &it.mention)));
        let mut ranked: Vec<_> = account.derived.iter().map(|it| (0, it)).chain(entries).collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        Self(
            ranked
                .into_iter()
                .map(|(_, mention)| mention)
                .filter(|it| is_left(it))
                .cloned()
                .collect(),
        )
    }

    /// Their lines as `plan` leaves them.
    pub async fn after(
        self,
        call: &Call,
        plan: &Plan,
        mut window: Window,
    ) -> Result<Page<Mention>> {
        let changes = plan.changes.iter().map(|change| (change.file.path.clone(), change.clone()));
        let (changes, call): (HashMap<_, _>, _) = (changes.collect(), call.clone());
        blocking(move || {
            let mut seen = HashSet::new();
            let lines = self.0.iter().filter(|it| seen.insert((it.file(), it.point().line)));
            let found = lines.filter_map(|it| line_after(&call, it, changes.get(it.file())));
            let mut page = window.take(Vec::from_iter(found).into_iter(), |mention| {
                let size = mention.text.len() + mention.path.len();
                (mention, size)
            });
            page.items
                .sort_by(|left, right| (&left.path, left.point).cmp(&(&right.path, right.point)));
            page
        })
        .await
    }
}

/// The line of `mention` after `change`, if it still holds the name.
fn line_after(
    call: &Call,
    mention: &languages::Mention,
    change: Option<&Change>,
) -> Option<Mention> {
    let (mut point, mut text, mut file) = (mention.point(), &mention.document.text, mention.file());
    if let Some(change) = change {
        (text, file) = (&change.new_text, change.final_path());
        match change.hunks.iter().rfind(|hunk| hunk.old.start < point.line) {
            Some(hunk) if point.line <= hunk.old.end => {
                let same = hunk.new.start + point.line - hunk.old.start;
                let lines = [same].into_iter().chain(hunk.new.start + 1..=hunk.new.end);
                let is_word = whole_words(mention.document.text.line(point.line)?, mention.name())
                    .next()
                    .is_some();
                point = lines
                    .take(if hunk.old.len() == hunk.new.len() { 1 } else { usize::MAX })
                    .find_map(|line| {
                    let source = text.line(line)?;
                    let at = if is_word {
                        whole_words(source, mention.name()).next()
                    } else {
                        source.find(mention.name())
                    };
                    Some(Point { line, column: source[..at?].chars().count() + 1 })
                })?;
            }
            Some(hunk) => point.line = point.line + hunk.new.end - hunk.old.end,
            None => {}
        }
    }
    let source = excerpt(text.line(point.line)?, point.column);
    Some(Mention { path: call.shown(file), point, text: source })
}
