//! The Markdown that the benchmark prints, and the list of missed targets that ends it.

use std::{fmt, sync::Mutex};

/// The places and figures that missed, under each case and its target.
static MISSED: Mutex<Vec<(String, Vec<String>)>> = Mutex::new(Vec::new());

/// What a time is held to, relative to its baseline.
#[derive(Clone, Copy)]
pub enum Target {
    /// At most this many times the baseline, plus this many milliseconds.
    Within(f64, f64),
    /// At least this many times faster than the baseline.
    Faster(f64),
    None,
}

impl Target {
    fn is_met(self, (ours, baseline): (f64, f64)) -> bool {
        match self {
            Self::Within(factor, ms) => ours <= factor * baseline + ms,
            Self::Faster(factor) => ours * factor <= baseline,
            Self::None => true,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Within(factor, 0.0) => write!(out, "{factor}x"),
            Self::Within(1.0, ms) => write!(out, "+{ms} ms"),
            Self::Within(factor, ms) => write!(out, "{factor}x + {ms} ms"),
            Self::Faster(factor) => write!(out, "{factor}x faster"),
            Self::None => Ok(()),
        }
    }
}

/// A column of a matrix: one case, with the target that it has in every row.
pub struct Column(pub &'static str, pub Target);

impl Column {
    pub fn title(&self) -> String {
        match self {
            Self(case, Target::None) => (*case).to_owned(),
            Self(case, target) => format!("{case} ({target})"),
        }
    }

    /// Both times and their ratio, for the row `place`.
    pub fn cell(&self, place: &str, times: (f64, f64)) -> String {
        let text = format!("{} / {} ({})", number(times.0), number(times.1), ratio(times));
        judged(&self.title(), place, text, self.1.is_met(times))
    }
}

pub fn section(title: &str, introduction: &str) {
    println!("\n## {title}\n\n{introduction}");
}

pub fn table(titles: &[impl AsRef<str>]) {
    println!();
    line(titles);
    println!("|{}", "---|".repeat(titles.len()));
}

pub fn line(cells: &[impl AsRef<str>]) {
    let cells: Vec<_> = cells.iter().map(|cell| cell.as_ref().replace('|', r"\|")).collect();
    println!("| {} |", cells.join(" | "));
}

/// Starts a table for [`row`] and [`figure`].
pub fn case_table() {
    table(&["Case", "Bifrost", "Baseline", "Ratio", "Target"]);
}

/// Prints two times in milliseconds, their ratio and its target.
pub fn row(case: &str, times: (f64, f64), target: Target) {
    let ratio = judged(&format!("{case} ({target})"), "", ratio(times), target.is_met(times));
    let [ours, baseline] = [times.0, times.1].map(|time| format!("{} ms", number(time)));
    line(&[case, &ours, &baseline, &ratio, &target.to_string()]);
}

/// Prints a figure that has no baseline, and its limit.
pub fn figure(case: &str, value: f64, unit: &str, limit: Option<f64>) {
    let target = limit.map(|limit| format!("{limit} {unit}")).unwrap_or_default();
    let (text, is_met) =
        (format!("{} {unit}", number(value)), limit.is_none_or(|limit| value <= limit));
    line(&[case, &judged(&format!("{case} ({target})"), "", text, is_met), "", "", &target]);
}

/// `text` as it is if it meets its target, and otherwise in bold and noted for the closing list.
pub fn judged(case: &str, place: &str, text: String, is_met: bool) -> String {
    if is_met {
        return text;
    }
    let miss = if place.is_empty() { text.clone() } else { format!("{place}: {text}") };
    let mut missed = MISSED.lock().unwrap();
    match missed.iter_mut().find(|(known, _)| known == case) {
        Some((_, misses)) => misses.push(miss),
        None => missed.push((case.to_owned(), vec![miss])),
    }
    format!("**{text}**")
}

pub fn missed_targets() {
    let missed = MISSED.lock().unwrap();
    if missed.is_empty() {
        return section("Targets not met", "None.");
    }
    section("Targets not met", "These are the figures in bold above.");
    table(&["Case and target", "Measured"]);
    for (case, misses) in missed.iter() {
        line(&[case, &misses.join("; ")]);
    }
}

/// About three significant digits.
pub fn number(value: f64) -> String {
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$}")
}

fn ratio((ours, baseline): (f64, f64)) -> String {
    match baseline >= 2.0 * ours {
        true => format!("{}x faster", number(baseline / ours)),
        false => format!("{}x", number(ours / baseline)),
    }
}
