//! The class of every mention of a name. A mention starts as unresolved, and only proof moves it.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsStr,
    path::{Path, PathBuf},
};

use serde::Serialize;

use crate::{
    gap::{Gap, Obstacle},
    languages::{Link, Mention},
    session::Session,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Class {
    Use,
    /// Its scope or the server has shown that it is something else.
    Other,
    Unresolved(Cause),
    /// It is in a string, a comment or a file that is no source, and may be linked all the same.
    Text(Option<Link>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// Its turn has not come.
    Unasked,
    /// The server finds no declaration for it.
    Unknown,
    /// It comes from this module, which the server cannot find.
    Import(String),
    Obstacle(Obstacle),
}

pub struct Entry {
    pub mention: Mention,
    pub class: Class,
}

#[derive(Default)]
pub struct Account {
    pub name: String,
    /// Sorted by file and offset.
    pub entries: Vec<Entry>,
    /// Where the name is part of a longer word that a convention makes from it.
    pub derived: Vec<Mention>,
    /// Those such places that are sure to stand for the symbol.
    pub derived_uses: Vec<Mention>,
    /// The sources that there was no room for, each with its number of mentions that have no entry.
    pub(super) overflow: Vec<(PathBuf, usize)>,
    /// The number of mentions in other files that there was no room for.
    pub(super) unlisted_text: usize,
    pub(super) unreadable: usize,
    /// No other file can name the symbol, so only its own is covered.
    pub is_local: bool,
    /// It covers one small file, so that work on it ends sooner than a thread wakes.
    pub is_small: bool,
}

/// How many whole-word mentions of a name there are in each class. They add up to what grep counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Tally {
    /// They stand for the symbol.
    pub uses: usize,
    /// They stand for something else.
    pub other: usize,
    /// Nothing shows what they stand for.
    pub unresolved: usize,
    /// They are in strings, comments and files that are not sources.
    pub text: usize,
    /// Only the symbol's own file is counted, as no other can name it.
    pub local: bool,
}

impl Entry {
    pub fn is_unasked(&self) -> bool {
        self.class == Class::Unresolved(Cause::Unasked)
    }

    /// Whether a rename that left it could break the project.
    pub fn is_doubtful(&self) -> bool {
        matches!(self.class, Class::Unresolved(_) | Class::Text(Some(Link::Likely)))
    }
}

fn key(mention: &Mention) -> (&OsStr, usize) {
    (mention.file().as_os_str(), mention.span.start)
}

impl Account {
    pub(super) fn sort(&mut self) {
        self.entries.sort_by(|left, right| key(&left.mention).cmp(&key(&right.mention)));
    }

    fn index_of(&self, mention: &Mention) -> Option<usize> {
        self.entries.binary_search_by(|entry| key(&entry.mention).cmp(&key(mention))).ok()
    }

    pub fn is_use(&self, mention: &Mention) -> bool {
        self.index_of(mention).is_some_and(|index| self.entries[index].class == Class::Use)
    }

    /// Says whether that changed anything.
    pub(super) fn add_use(&mut self, mention: &Mention) -> bool {
        let entry = self.index_of(mention).map(|index| &mut self.entries[index]);
        entry.is_some_and(|entry| std::mem::replace(&mut entry.class, Class::Use) != Class::Use)
    }

    pub(super) fn covers(&self, file: &Path) -> bool {
        self.entries.binary_search_by(|entry| key(&entry.mention).0.cmp(file.as_os_str())).is_ok()
    }

    pub fn mentions(&self) -> impl Iterator<Item = &Mention> {
        self.entries.iter().map(|entry| &entry.mention)
    }

    pub fn uses(&self) -> impl Iterator<Item = &Mention> {
        self.entries.iter().filter(|entry| entry.class == Class::Use).map(|entry| &entry.mention)
    }

    /// The mentions that a rename cannot leave without a risk.
    pub fn doubtful(&self) -> impl Iterator<Item = &Mention> {
        let doubtful = self.entries.iter().filter(|entry| entry.is_doubtful());
        doubtful.map(|entry| &entry.mention).chain(&self.derived)
    }

    /// The text that may be a use, likeliest first.
    pub fn possible(&self) -> impl Iterator<Item = &Mention> {
        let linked = |link| {
            let entries = self.entries.iter();
            let linked = entries.filter(move |entry| entry.class == Class::Text(Some(link)));
            linked.map(|entry| &entry.mention)
        };
        self.derived.iter().chain(linked(Link::Likely)).chain(linked(Link::Possible))
    }

    pub(super) fn by_file(&self) -> impl Iterator<Item = &[Entry]> {
        self.entries.chunk_by(|left, right| key(&left.mention).0 == key(&right.mention).0)
    }

    /// Gives `obstacle` as the cause for the mentions in `files` that are still unasked.
    pub(super) fn obstruct(&mut self, files: &[PathBuf], obstacle: Obstacle) {
        let files: BTreeSet<_> = files.iter().map(|file| file.as_os_str()).collect();
        for entry in &mut self.entries {
            if entry.is_unasked() && files.contains(key(&entry.mention).0) {
                entry.class = Class::Unresolved(Cause::Obstacle(obstacle));
            }
        }
    }

    pub fn tally(&self) -> Tally {
        let mut tally = Tally {
            unresolved: self.overflow.iter().map(|(_, count)| count).sum(),
            text: self.unlisted_text,
            local: self.is_local,
            ..Tally::default()
        };
        for entry in &self.entries {
            *match entry.class {
                Class::Use => &mut tally.uses,
                Class::Other => &mut tally.other,
                Class::Unresolved(_) => &mut tally.unresolved,
                Class::Text(_) => &mut tally.text,
            } += 1;
        }
        tally
    }

    /// Whether each mention has an entry.
    pub fn is_listed(&self) -> bool {
        self.overflow.is_empty() && self.unreadable == 0
    }

    /// Notes a gap for all that is unresolved.
    pub(super) fn note_gaps(&self, session: &Session) {
        let mut files = BTreeMap::<Obstacle, BTreeSet<&Path>>::new();
        let mut lines = BTreeMap::<Option<&String>, BTreeSet<(&Path, usize)>>::new();
        for (file, _) in &self.overflow {
            files.entry(Obstacle::OverLimit).or_default().insert(file);
        }
        for Entry { mention, class } in &self.entries {
            let Class::Unresolved(cause) = class else { continue };
            let (file, line) = (mention.file(), || mention.point().line);
            match cause {
                Cause::Unasked => files.entry(Obstacle::OverLimit).or_default().insert(file),
                Cause::Obstacle(obstacle) => files.entry(*obstacle).or_default().insert(file),
                Cause::Unknown => lines.entry(None).or_default().insert((file, line())),
                Cause::Import(from) => lines.entry(Some(from)).or_default().insert((file, line())),
            };
        }
        let (name, shown) = (|| self.name.clone(), |file| session.call.shown(file));
        for (obstacle, files) in files {
            let files = files.into_iter().map(shown).collect();
            session.note(Gap::Unexamined { name: name(), files, obstacle });
        }
        if self.unreadable > 0 {
            session.note(Gap::Unreadable(self.unreadable));
        }
        // A line for each module would crowd out the answer.
        const MAX_NAMED_MODULES: usize = 3;
        while lines.len() > MAX_NAMED_MODULES + usize::from(lines.contains_key(&None)) {
            let unnamed = lines.pop_last().map(|(_, lines)| lines).unwrap_or_default();
            lines.entry(None).or_default().extend(unnamed);
        }
        for (module, lines) in lines {
            let lines = lines.into_iter().map(|(file, line)| (shown(file), line)).collect();
            session.note(Gap::Unresolved { name: name(), lines, module: module.cloned() });
        }
    }
}
