//! Printing replies: exact in a pipe, and safe and coloured on a terminal.

use std::{
    io::{IsTerminal, Write},
    time::Duration,
};

use anstream::{
    AutoStream,
    stream::{AsLockedWrite, RawStream},
};
use anstyle::{AnsiColor, Style};
use tokio::time::{Instant, interval_at};

use crate::{
    render::printable,
    tools::{Reply, Status},
};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);
const CLEAR_LINE: &str = "\r\x1b[K";
const WARNING_MARKERS: [&str; 6] =
    ["incomplete", "may be incomplete", "still indexing", "not converged", "untrusted", "warning"];

/// Prints a result to standard output, or an error to standard error.
pub fn print(reply: Reply) -> Status {
    match &reply.structured {
        Some(structured) => _ = writeln!(std::io::stdout(), "{structured}"),
        None if reply.status.is_error() => write(std::io::stderr(), &reply.text),
        None => write(std::io::stdout(), &reply.text),
    }
    reply.status
}

/// Awaits `work`, and counts the seconds on a terminal if it takes long.
pub async fn with_progress<T>(work: impl Future<Output = T>) -> T {
    if !std::io::stderr().is_terminal() {
        return work.await;
    }
    let started = Instant::now();
    let mut ticks = interval_at(started + PROGRESS_INTERVAL, PROGRESS_INTERVAL);
    let mut work = std::pin::pin!(work);
    let show = |text: &str| _ = write!(std::io::stderr(), "{CLEAR_LINE}{text}");
    loop {
        tokio::select! {
            done = &mut work => {
                if started.elapsed() >= PROGRESS_INTERVAL {
                    show("");
                }
                return done;
            }
            now = ticks.tick() => show(&format!("Working: {} s", (now - started).as_secs())),
        }
    }
}

/// A failed write means a closed pipe, whose reader has what it wants.
fn write(stream: impl RawStream + AsLockedWrite, text: &str) {
    let text = text.strip_suffix('\n').unwrap_or(text);
    if text.is_empty() {
        return;
    }
    if stream.is_terminal() {
        let styled: String = text
            .split('\n')
            .map(|line| format!("{style}{}{style:#}\n", printable(line), style = style_of(line)))
            .collect();
        _ = AutoStream::auto(stream).write_all(styled.as_bytes());
    } else {
        _ = { stream }.write_all(format!("{text}\n").as_bytes());
    }
}

fn style_of(line: &str) -> Style {
    let after_position = line
        .trim_start()
        .trim_start_matches(|character: char| character.is_ascii_digit() || character == ':');
    match () {
        () if line.starts_with(['[', '#']) => Style::new().bold(),
        () if line.starts_with("+ ") || line.starts_with("ok: ") => AnsiColor::Green.on_default(),
        () if line.starts_with("- ")
            || line.starts_with("problem: ")
            || after_position.starts_with(" error ") =>
        {
            AnsiColor::Red.on_default()
        }
        () if WARNING_MARKERS.iter().any(|marker| line.starts_with(marker))
            || after_position.starts_with(" warning ") =>
        {
            AnsiColor::Yellow.on_default()
        }
        () => Style::new(),
    }
}
