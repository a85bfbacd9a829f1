//! Output that threads make out of order, written in order with bounded memory.

use std::{
    collections::BTreeMap,
    io::{self, Write},
    ops::Range,
    sync::{Condvar, Mutex, PoisonError},
};

use bifrost_actors::lock;

/// A thread whose output would take the waiting total past this waits for its turn instead.
const MAX_WAITING_BYTES: usize = 16 << 20;

pub struct Ordered<'a> {
    state: Mutex<State<'a>>,
    advanced: Condvar,
}

struct State<'a> {
    out: &'a mut (dyn Write + Send),
    /// Where the batch whose turn it is starts.
    next: usize,
    /// The end and the output of finished batches, by their start.
    waiting: BTreeMap<usize, (usize, Vec<u8>)>,
    waiting_bytes: usize,
    /// How many bytes are still to be dropped from the start of the output.
    to_drop: usize,
    failure: Option<io::Error>,
}

impl<'a> Ordered<'a> {
    /// The first `to_drop` bytes are not written: they are the separator before the first group.
    pub fn new(out: &'a mut (dyn Write + Send), to_drop: usize) -> Self {
        let state = State {
            out,
            next: 0,
            waiting: BTreeMap::new(),
            waiting_bytes: 0,
            to_drop,
            failure: None,
        };
        Self { state: Mutex::new(state), advanced: Condvar::new() }
    }

    /// Takes the output that `batch` has made so far. Returns false once writing has failed.
    ///
    /// A later batch is written only after a call for this one in which `is_last` is true.
    pub fn submit(&self, batch: &Range<usize>, bytes: &mut Vec<u8>, is_last: bool) -> bool {
        let must_wait = |state: &mut State| {
            state.next != batch.start
                && (!is_last || state.waiting_bytes + bytes.len() > MAX_WAITING_BYTES)
        };
        let state = lock(&self.state);
        let mut state =
            self.advanced.wait_while(state, must_wait).unwrap_or_else(PoisonError::into_inner);
        if state.next != batch.start {
            state.waiting_bytes += bytes.len();
            state.waiting.insert(batch.start, (batch.end, std::mem::take(bytes)));
            return state.failure.is_none();
        }
        state.write(bytes);
        bytes.clear();
        if is_last {
            let mut next = batch.end;
            while let Some((end, bytes)) = state.waiting.remove(&next) {
                state.write(&bytes);
                state.waiting_bytes -= bytes.len();
                next = end;
            }
            state.next = next;
            self.advanced.notify_all();
        }
        state.failure.is_none()
    }

    /// Returns false once writing has failed.
    pub fn flush(&self) -> bool {
        let mut state = lock(&self.state);
        if state.failure.is_none() {
            state.failure = state.out.flush().err();
        }
        state.failure.is_none()
    }

    pub fn finish(self) -> io::Result<()> {
        self.flush();
        lock(&self.state).failure.take().map_or(Ok(()), Err)
    }
}

impl State<'_> {
    fn write(&mut self, bytes: &[u8]) {
        let dropped = self.to_drop.min(bytes.len());
        self.to_drop -= dropped;
        if self.failure.is_none() && !bytes.is_empty() {
            self.failure = self.out.write_all(&bytes[dropped..]).err();
        }
    }
}
