//! True totals: how many matches each file has.

use super::{
    Candidate, Gathered, Pattern, Stop, parallel,
    reader::{Detail, Reader, Unsearched, Wanted},
};
use crate::Result;

/// The position in `gathered` of each file that matches, and its number of matches.
///
/// With `first_only` a file is read no further than its first match.
pub fn count(
    gathered: &mut Gathered,
    pattern: &Pattern,
    wanted: Wanted,
    first_only: bool,
    stop: &Stop,
) -> Result<Vec<(usize, usize)>> {
    let count_file = |reader: &mut Reader, file: &Candidate| {
        let mut count = 0;
        let searched = reader.search(file, |line| {
            count += line.matches;
            !first_only
        });
        if matches!(searched, Err(Unsearched::Pattern(_))) {
            stop.raise();
        }
        (count, searched.err().map(Box::new))
    };
    let results = parallel::map(
        &gathered.files,
        || Reader::new(pattern, wanted, Detail::Count, stop),
        count_file,
    );
    let mut counts = Vec::new();
    for (position, (count, unsearched)) in results.into_iter().enumerate() {
        counts.extend((count > 0).then_some((position, count)));
        if let Some(unsearched) = unsearched {
            gathered.note(position, *unsearched)?;
        }
    }
    Ok(counts)
}
