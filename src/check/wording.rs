//! The text of a check's report.

use std::{collections::HashMap, fmt::Write};

use super::CheckReport;
use crate::render::{
    clipped, counted, fitted,
    places::{FileProblem, MAX_MESSAGE_WIDTH, REASON_BYTES, by_file, not_converged},
    printable, some_of,
};

/// From this many problems with one message on, all but the first are given by their place alone.
const MIN_REPEATS: usize = 3;

pub const BLOCKED_BUILD: &str = "the build stops at earlier errors, which can hide others";

pub fn pending(count: usize, is_spreading: bool, is_final: bool) -> String {
    let next = if is_final { "time ran out" } else { "a later result or check has the rest" };
    let more = if is_spreading { " and any dependents" } else { "" };
    format!("{}{more} pending; {next}", counted(count, "file"))
}

/// The report in about `budget` bytes, and the indexes of the introduced problems that it lists.
pub fn text(report: &CheckReport, heading: &str, budget: Option<usize>) -> (String, Vec<usize>) {
    let mut text = String::new();
    if report.changed_files + report.dependent_files > 0 {
        _ = writeln!(text, "{heading}: {} (in {})", verdict(report), coverage(report));
    } else if report.is_whole() || !report.introduced.is_empty() || !report.remaining.is_empty() {
        _ = writeln!(text, "{heading}: {}", verdict(report));
    }
    let room = budget.map_or(usize::MAX, |budget| budget / 8 * 7);
    let (list, listed) = list(&report.introduced, room);
    text += &list;
    if listed.len() < report.introduced.len() {
        _ = writeln!(
            text,
            "… and {} more; check lists them",
            report.introduced.len() - listed.len()
        );
    }
    let unchecked = report.unchecked.iter();
    let unchecked =
        unchecked.map(|reason| format!("unchecked: {}\n", clipped(reason, 2 * MAX_MESSAGE_WIDTH)));
    text += &not_converged(report.not_converged.iter());
    let notes = report.notes.iter().map(|note| format!("{}\n", printable(note)));
    text += &fitted(notes.collect(), REASON_BYTES, "note");
    (text + &fitted(unchecked.collect(), REASON_BYTES, "`unchecked` reason"), listed)
}

fn verdict(report: &CheckReport) -> String {
    let mut verdict = match report.introduced.len() {
        0 if report.is_whole() => "no new problems".to_owned(),
        0 => "nothing new so far".to_owned(),
        count => counted(count, "new problem"),
    };
    if report.elsewhere > 0 {
        _ = write!(verdict, " here, {} elsewhere", report.elsewhere);
    }
    for (problems, words) in [(&report.fixed, "fixed"), (&report.remaining, "of yours still")] {
        let mut files = Vec::from_iter(problems.iter().map(|problem| problem.path.clone()));
        files.dedup();
        if !files.is_empty() {
            _ = write!(verdict, "; {} {words} in {}", problems.len(), some_of(files.into_iter()));
        }
    }
    if report.existing > 0 {
        _ = write!(verdict, "; {} there before", report.existing);
    }
    verdict
}

fn coverage(report: &CheckReport) -> String {
    let changed = counted(report.changed_files, "changed file");
    match report.whole_build {
        true => format!("{changed} and a build of the project"),
        false => format!("{changed} and {}", counted(report.dependent_files, "dependent")),
    }
}

/// As many of `problems` as fit in `room` bytes, errors before others, with their indexes.
pub fn list(problems: &[FileProblem], mut room: usize) -> (String, Vec<usize>) {
    let mut repeats = HashMap::<_, Vec<usize>>::new();
    let key = |index: usize| {
        let problem = &problems[index].problem;
        (problem.severity, &problem.code, &problem.message)
    };
    (0..problems.len()).for_each(|index| repeats.entry(key(index)).or_default().push(index));
    let is_folded = |index: &usize| {
        let same = &repeats[&key(*index)];
        same.len() >= MIN_REPEATS && same[0] != *index
    };
    let mut listed = Vec::from_iter(0..problems.len());
    listed.sort_by_key(|index| (problems[*index].problem.severity, is_folded(index)));
    let fits = |(position, index): &(usize, &usize)| {
        let FileProblem { path, .. } = &problems[**index];
        let size =
            path.len() + if is_folded(index) { 8 } else { problems[**index].line().len() + 12 };
        room.checked_sub(size).map(|rest| room = rest).is_some() || *position == 0
    };
    listed.truncate(listed.iter().enumerate().take_while(fits).count());
    listed.sort_unstable();

    let line = |index: &usize| {
        let own = problems[*index].line();
        let others = repeats[&key(*index)]
            .iter()
            .filter(|it| is_folded(it) && listed.binary_search(it).is_ok());
        let others = Vec::from_iter(others.map(|other| &problems[*other]));
        let places = others.chunk_by(|left, right| left.path == right.path).map(|file| {
            let lines = Vec::from_iter(file.iter().map(|it| it.problem.point.line.to_string()));
            format!("{}:{}", printable(&file[0].path), lines.join(","))
        });
        match Vec::from_iter(places).join(" ") {
            places if places.is_empty() => own,
            places => format!("{own} (also at {places})"),
        }
    };
    let whole = listed.iter().filter(|index| !is_folded(index));
    let whole = Vec::from_iter(whole.map(|index| (&problems[*index].path, line(index))));
    (by_file(&whole, |(path, _)| path, |(_, line)| line.clone()), listed)
}
