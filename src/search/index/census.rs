//! The filters of a whole tree in one list, so that a search passes over the folders in which no
//! file can match without touching their listings. For a rare word that is most of its time.

use super::{
    Content,
    filters::{Passed, Slot},
};
use crate::search::listing::Folder;

/// The slots of a tree's files, in which each folder's, with those below it, are one run.
pub struct Census(Vec<Slot>);

/// The files that may match one search.
pub struct Shortlist {
    pub passed: Passed,
    /// Their places in the census, in order, if there is one.
    places: Option<Vec<u32>>,
}

impl Census {
    /// Also notes its run in each folder. Any change to the tree makes both void.
    pub fn take(top: &mut Folder) -> Self {
        let mut census = Self(Vec::new());
        census.add(top);
        census
    }

    fn add(&mut self, folder: &mut Folder) -> bool {
        let start = self.0.len() as u32;
        // Whatever a search reports as skipped has to be visited.
        let mut is_plain = folder.rules.is_some()
            && folder.problem.is_none()
            && folder.ignored.is_empty()
            && folder.links.is_empty();
        for file in &folder.files {
            match file.content {
                Content::Filtered(slot) => self.0.push(slot),
                _ => is_plain = false,
            }
        }
        for below in &mut folder.folders {
            is_plain &= self.add(below);
        }
        folder.census_run = is_plain.then_some(start..self.0.len() as u32);
        is_plain
    }
}

impl Shortlist {
    pub fn new(passed: Passed, census: Option<&Census>) -> Self {
        let places = |Census(slots): &Census| {
            (0..)
                .zip(slots)
                .filter(|(_, slot)| passed.holds(**slot))
                .map(|(place, _)| place)
                .collect()
        };
        Self { places: census.map(places), passed }
    }

    /// How many files lie in and below `folder`, if it is known that none of them can match.
    pub fn rules_out(&self, folder: &Folder) -> Option<usize> {
        let (places, run) = (self.places.as_ref()?, folder.census_run.as_ref()?);
        let next = places.get(places.partition_point(|place| *place < run.start));
        next.is_none_or(|place| *place >= run.end).then(|| run.len())
    }
}
