//! Requests from the system to end.

pub use system::{die_of, end_request};

#[cfg(unix)]
mod system {
    use std::{ffi::c_int, task::Poll};

    use tokio::signal::unix::{self, SignalKind};

    use crate::{Error, Result};

    // `SIG_DFL` and `SIG_IGN` have these values on every Unix.
    const DEFAULT: usize = 0;
    const IGNORE: usize = 1;

    unsafe extern "C" {
        fn signal(number: c_int, handler: usize) -> usize;
        safe fn raise(number: c_int) -> c_int;
    }

    /// Takes over SIGTERM, SIGINT and SIGHUP from now on. The future gives the first to arrive.
    pub fn end_request() -> Result<impl Future<Output = c_int>> {
        let hangup = (!was_hangup_ignored()).then(SignalKind::hangup);
        let kinds = [SignalKind::terminate(), SignalKind::interrupt()].into_iter().chain(hangup);
        let listen = |kind| Ok((kind, unix::signal(kind).map_err(Error::failed)?));
        let mut listeners = kinds.map(listen).collect::<Result<Vec<_>>>()?;
        Ok(std::future::poll_fn(move |context| {
            let arrived = listeners.iter_mut().find_map(|(kind, listener)| {
                listener.poll_recv(context).is_ready().then(|| kind.as_raw_value())
            });
            arrived.map_or(Poll::Pending, Poll::Ready)
        }))
    }

    /// Ends the process as the signal would have, as only that also stops a shell's loop.
    pub fn die_of(number: c_int) -> ! {
        // SAFETY: `SIG_DFL` installs no code.
        unsafe { signal(number, DEFAULT) };
        raise(number);
        std::process::exit(128 + number)
    }

    /// Ignores SIGHUP, and says whether it already was, which is all that `nohup` does.
    fn was_hangup_ignored() -> bool {
        // SAFETY: `SIG_IGN` installs no code.
        unsafe { signal(SignalKind::hangup().as_raw_value(), IGNORE) == IGNORE }
    }
}

#[cfg(windows)]
mod system {
    use crate::{Error, Result};

    const STATUS_CONTROL_C_EXIT: i32 = 0xC000_013A_u32.cast_signed();

    /// Takes over Ctrl-C and the closing of the console. The future ends when either happens.
    pub fn end_request() -> Result<impl Future<Output = i32>> {
        let mut interrupt = tokio::signal::windows::ctrl_c().map_err(Error::failed)?;
        let mut close = tokio::signal::windows::ctrl_close().map_err(Error::failed)?;
        Ok(async move {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = close.recv() => {}
            }
            STATUS_CONTROL_C_EXIT
        })
    }

    /// Ends the process as the request would have.
    pub fn die_of(status: i32) -> ! {
        std::process::exit(status)
    }
}
