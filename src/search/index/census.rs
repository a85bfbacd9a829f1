//! The filters of a whole tree in one list, so that a search passes over the folders in which no
//! file can match without touching their listings. For a rare word that is most of its time.

use super::{Content, filters::Passed};
use crate::search::listing::Folder;

/// An order of a tree's files, in which each folder's, with those below it, are one run.
#[derive(Default)]
pub struct Census {
    /// The place of each slot's file.
    places: Vec<Option<u32>>,
    count: u32,
}

/// The files that may match one search.
pub struct Shortlist {
    pub passed: Passed,
    /// Their places in the census, in order, if there is one.
    places: Option<Vec<u32>>,
}

impl Census {
    /// Also notes its run in each folder. Any change to the tree makes both void.
    pub fn take(top: &mut Folder) -> Self {
        let mut census = Self::default();
        census.add(top);
        census
    }

    fn add(&mut self, folder: &mut Folder) -> bool {
        let start = self.count;
        // Whatever a search reports as skipped has to be visited.
        let mut is_plain = folder.rules.is_some()
            && folder.problem.is_none()
            && folder.ignored.is_empty()
            && folder.links.is_empty();
        for file in &folder.files {
            match file.content {
                Content::Filtered(slot) => {
                    self.places.resize(self.places.len().max(slot.index() + 1), None);
                    self.places[slot.index()] = Some(self.count);
                    self.count += 1;
                }
                _ => is_plain = false,
            }
        }
        for below in &mut folder.folders {
            is_plain &= self.add(below);
        }
        folder.census_run = is_plain.then_some(start..self.count);
        is_plain
    }
}

impl Shortlist {
    pub fn new(passed: Passed, census: Option<&Census>) -> Self {
        let places = |census: &Census| {
            let places = passed.slots().filter_map(|slot| *census.places.get(slot.index())?);
            let mut places = Vec::from_iter(places);
            places.sort_unstable();
            places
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
