//! The live dashboard's loop: keys, fresh data and restarts, none of which waits for another.

use std::{
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use futures_util::{FutureExt, future::Fuse};
use ratatui::{
    DefaultTerminal,
    crossterm::event::{self, KeyCode, KeyEventKind, KeyModifiers},
};
use tokio::sync::mpsc;

use super::{
    Snapshot,
    screen::{Screen, WINDOWS_MS},
    summary::{label, plain},
    unreadable,
};
use crate::{
    Error, Result,
    call::blocking,
    cli::{
        event_log::{self, Event, Reader},
        signals,
    },
    host::{self, Process},
    tools::BackendStatus,
};

const REFRESH_INTERVAL: Duration = Duration::from_millis(500);

pub async fn run(home: &Path) -> Result<()> {
    let told_to_end = signals::end_request()?;
    let mut terminal = ratatui::try_init().map_err(Error::failed)?;
    let (updates, received) = mpsc::channel(1);
    let ended = tokio::select! {
        ended = interact(&mut terminal, received) => ended.map_err(Error::failed),
        ended = gather(home, updates) => ended,
        _ = told_to_end => Ok(()),
    };
    // ratatui reports a failure to restore by printing, which panics once the terminal is gone.
    _ = terminal.show_cursor();
    std::mem::forget(terminal);
    _ = ratatui::try_restore();
    ended
}

async fn gather(home: &Path, updates: mpsc::Sender<(Vec<Process>, Vec<Event>)>) -> Result<()> {
    let mut reader = Reader::new(home);
    loop {
        let processes = host::survey(home).await;
        let events;
        (events, reader) = blocking(move || (reader.read(), reader)).await?;
        _ = updates.send((processes, events.map_err(|error| unreadable(home, &error))?)).await;
        tokio::time::sleep(REFRESH_INTERVAL).await;
    }
}

async fn interact(
    terminal: &mut DefaultTerminal,
    mut updates: mpsc::Receiver<(Vec<Process>, Vec<Event>)>,
) -> io::Result<()> {
    let (typed, mut inputs) = mpsc::channel(16);
    std::thread::Builder::new()
        .spawn(move || while typed.blocking_send(event::read()).is_ok() {})?;
    let (mut snapshot, mut screen) = (Snapshot::default(), Screen::default());
    // The selection follows its backend, also through the moment in a restart when it is not
    // listed.
    let mut chosen = None;
    let mut restarting = std::pin::pin!(Fuse::terminated());
    loop {
        terminal.draw(|frame| screen.draw(frame, &snapshot, event_log::now().1))?;
        let key = tokio::select! {
            Some((processes, events)) = updates.recv() => {
                chosen = chosen.or_else(|| snapshot.backends().next().map(identity));
                snapshot.processes = processes;
                snapshot.add(events);
                let moved = snapshot.backends().position(|found| Some(identity(found)) == chosen);
                screen.selected = moved.unwrap_or(0);
                screen.is_loaded = true;
                continue;
            }
            outcome = &mut restarting => {
                screen.message = outcome;
                continue;
            }
            Some(input) = inputs.recv() => match input? {
                event::Event::Key(key) if key.kind == KeyEventKind::Press => key,
                _ => continue,
            },
        };
        screen.message.clear();
        let last = snapshot.backends().count().saturating_sub(1);
        match key.code {
            KeyCode::Char('q') | KeyCode::Esc => return Ok(()),
            KeyCode::Char('c') if key.modifiers == KeyModifiers::CONTROL => return Ok(()),
            KeyCode::Up | KeyCode::Char('k') => screen.selected = screen.selected.saturating_sub(1),
            KeyCode::Down | KeyCode::Char('j') => screen.selected = last.min(screen.selected + 1),
            KeyCode::Char('+' | '=') => screen.window = screen.window.saturating_sub(1),
            KeyCode::Char('-') => screen.window = (screen.window + 1).min(WINDOWS_MS.len() - 1),
            KeyCode::Char('r') => {
                if let Some((owner, backend)) = snapshot.backends().nth(screen.selected) {
                    screen.message = format!("Restarting {}…", name(backend));
                    restarting.set(restart(owner.clone(), backend.clone()).fuse());
                }
            }
            _ => {}
        }
        chosen = snapshot.backends().nth(screen.selected).map(identity);
    }
}

fn identity((owner, backend): (&Process, &BackendStatus)) -> (u32, String, PathBuf, bool) {
    (owner.pid, backend.family.clone(), backend.root.clone(), backend.trusted)
}

fn name(backend: &BackendStatus) -> String {
    label(&backend.root.to_string_lossy(), &backend.family)
}

async fn restart(owner: Process, backend: BackendStatus) -> String {
    let name = name(&backend);
    match host::restart(&owner.address, &backend).await {
        Ok(false) => format!("{name} was not running. The next call starts it afresh."),
        Ok(true) => format!("Restarted {name}."),
        Err(error) => plain(&format!("Process {} did not restart {name}: {error}", owner.pid)),
    }
}
