//! Requests from the system to end.

use crate::{Error, Result};

/// Takes over SIGTERM, SIGINT and SIGHUP from now on. The future ends when one arrives.
#[cfg(unix)]
pub fn end_request() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let hangup = (!was_hangup_ignored()).then(SignalKind::hangup);
    let kinds = [SignalKind::terminate(), SignalKind::interrupt()].into_iter().chain(hangup);
    let mut signals = kinds.map(signal).collect::<Result<Vec<_>, _>>().map_err(Error::failed)?;
    Ok(std::future::poll_fn(move |context| {
        match signals.iter_mut().any(|signal| signal.poll_recv(context).is_ready()) {
            true => std::task::Poll::Ready(()),
            false => std::task::Poll::Pending,
        }
    }))
}

/// Ignores SIGHUP, and says whether it already was, which is all that `nohup` does.
#[cfg(unix)]
fn was_hangup_ignored() -> bool {
    const IGNORE: usize = 1;
    unsafe extern "C" {
        fn signal(number: std::ffi::c_int, handler: usize) -> usize;
    }
    // SAFETY: `SIG_IGN` is 1 on every Unix, and it installs no code.
    unsafe { signal(rustix::process::Signal::HUP.as_raw(), IGNORE) == IGNORE }
}

/// Takes over Ctrl-C and the closing of the console. The future ends when either happens.
#[cfg(windows)]
pub fn end_request() -> Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c().map_err(Error::failed)?;
    let mut close = tokio::signal::windows::ctrl_close().map_err(Error::failed)?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = close.recv() => {}
        }
    })
}
