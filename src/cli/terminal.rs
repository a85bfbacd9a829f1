//! Printing replies: exact in a pipe, and safe and coloured on a terminal.

use std::{
    io::{self, IsTerminal, Write},
    time::Duration,
};

use anstream::{
    AutoStream,
    stream::{AsLockedWrite, RawStream},
};
use anstyle::{AnsiColor, Style};
use tokio::time::{Instant, interval_at};

use crate::{
    Error, Result,
    render::printable,
    tools::{Reply, Status},
};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);
const CLEAR_LINE: &str = "\r\x1b[K";
const WARNING_MARKERS: [&str; 6] =
    ["incomplete", "may be incomplete", "still indexing", "not converged", "untrusted", "warning"];

/// Prints a result to standard output, or an error to standard error.
pub fn print(reply: Reply) -> Status {
    let written = match &reply.structured {
        Some(structured) => write(io::stdout(), &structured.to_string(), json_line),
        None if reply.status.is_error() => {
            _ = write(io::stderr(), &reply.text, text_line);
            Ok(())
        }
        None => write(io::stdout(), &reply.text, text_line),
    };
    finish_writing(written).map_or_else(|error| print(error.into()), |()| reply.status)
}

/// A closed pipe means that the reader has what it wants. Any other failure has lost output.
pub fn finish_writing(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::Failed(format!("Cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Awaits `work`, and counts the seconds on a terminal if it takes long.
pub async fn with_progress<T>(work: impl Future<Output = T>) -> T {
    if !io::stderr().is_terminal() {
        return work.await;
    }
    let started = Instant::now();
    let mut ticks = interval_at(started + PROGRESS_INTERVAL, PROGRESS_INTERVAL);
    let mut work = std::pin::pin!(work);
    let show = |text: &str| _ = write!(io::stderr(), "{CLEAR_LINE}{text}");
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

fn write(
    mut stream: impl RawStream + AsLockedWrite,
    text: &str,
    for_terminal: fn(&str) -> String,
) -> io::Result<()> {
    let text = text.strip_suffix('\n').unwrap_or(text);
    if text.is_empty() {
        Ok(())
    } else if stream.is_terminal() {
        let shown: String = text.split('\n').map(for_terminal).collect();
        AutoStream::auto(stream).write_all(shown.as_bytes())
    } else {
        stream.write_all(format!("{text}\n").as_bytes())
    }
}

fn text_line(line: &str) -> String {
    format!("{style}{}{style:#}\n", printable(line), style = style_of(line))
}

/// JSON leaves the controls from U+007F to U+009F as they are, and terminals obey some of them.
pub fn json_line(line: &str) -> String {
    let escape = |letter: char| match letter.is_control() {
        true => format!("\\u{:04x}", letter as u32),
        false => letter.into(),
    };
    line.chars().map(escape).chain(["\n".into()]).collect()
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

#[cfg(test)]
mod tests {
    #[test]
    fn json_on_a_terminal_holds_no_control_and_means_the_same() {
        let value = serde_json::json!({ "line": "\u{9b}2J \x1b[2J \x7f é" });
        let shown = super::json_line(&value.to_string());
        assert!(!shown.trim_end().contains(char::is_control), "{shown:?}");
        assert_eq!(serde_json::from_str::<serde_json::Value>(&shown).unwrap(), value);
    }
}
