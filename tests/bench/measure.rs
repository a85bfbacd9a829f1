//! Timing, and the table that the benchmark prints.

use std::{path::PathBuf, time::Instant};

/// Where downloaded projects and baseline programs are kept between runs.
pub fn cache() -> PathBuf {
    let folder = std::env::var_os("BIFROST_BENCH_CACHE")
        .map_or_else(|| std::env::temp_dir().join("bifrost-bench"), PathBuf::from);
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

/// How many milliseconds `work` takes, and what it gives.
pub fn timed<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let started = Instant::now();
    let result = work();
    (started.elapsed().as_secs_f64() * 1e3, result)
}

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// The medians of two measurements, taken in turns so that noise falls on both alike.
pub fn paired(
    rounds: usize,
    mut ours: impl FnMut(usize) -> f64,
    mut baseline: impl FnMut(usize) -> f64,
) -> (f64, f64) {
    let (ours, baseline) = (0..rounds).map(|round| (ours(round), baseline(round))).unzip();
    (median(ours), median(baseline))
}

/// What a time is held to, relative to its baseline.
#[derive(Clone, Copy)]
pub enum Target {
    /// At most `factor` times the baseline, plus `ms`.
    Within {
        factor: f64,
        ms: f64,
    },
    /// At least this many times faster than the baseline.
    Faster(f64),
    None,
}

pub fn heading(title: &str) {
    println!(
        "\n## {title}\n\n| Case | Bifrost | Baseline | Ratio | Target |\n|---|---|---|---|---|"
    );
}

/// Prints two times in milliseconds, their ratio, and whether the target is met.
pub fn row(case: &str, (ours, baseline): (f64, f64), target: Target) {
    let ratio = if baseline > 2.0 * ours {
        format!("{:.1}x faster", baseline / ours)
    } else {
        format!("{:.2}x", ours / baseline)
    };
    let target = match target {
        Target::Within { factor, ms: 0.0 } => {
            verdict(&format!("{factor}x"), ours <= factor * baseline)
        }
        Target::Within { factor, ms } => {
            verdict(&format!("{factor}x + {ms} ms"), ours <= factor * baseline + ms)
        }
        Target::Faster(factor) => verdict(&format!("{factor}x faster"), ours * factor <= baseline),
        Target::None => String::new(),
    };
    println!("| {case} | {ours:.2} ms | {baseline:.2} ms | {ratio} | {target} |");
}

/// Prints a figure that has no baseline, and whether it stays under its limit.
pub fn figure(case: &str, value: f64, unit: &str, limit: Option<f64>) {
    let target =
        limit.map(|limit| verdict(&format!("{limit} {unit}"), value <= limit)).unwrap_or_default();
    println!("| {case} | {value:.1} {unit} | | | {target} |");
}

/// The resident memory of a process, in MB.
pub fn resident_mb(pid: u32) -> f64 {
    let (mut system, pid) = (sysinfo::System::new().unwrap(), sysinfo::Pid::from_u32(pid));
    system.refresh_processes(sysinfo::ProcessesToUpdate::Some(&[pid]), false);
    system.process(pid).unwrap().memory() as f64 / 1e6
}

fn verdict(target: &str, met: bool) -> String {
    format!("{target}: {}", if met { "met" } else { "**not met**" })
}
