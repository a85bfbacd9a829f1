//! Ending blocking work when its call has ended or run out of time.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

/// The most time that is kept back from a call, to put a partial result together.
const MAX_SPARE: Duration = Duration::from_secs(2);

/// Says when work should end. By default, never.
#[derive(Clone, Default)]
pub struct Stop {
    deadline: Option<Instant>,
    spare: Duration,
    raised: Arc<AtomicBool>,
}

/// Raises its [`Stop`] when dropped, as happens to a call that is cancelled.
pub struct Guard(Stop);

impl Stop {
    /// Due a little before `deadline`, which leaves time to put a partial result together.
    pub fn at(deadline: tokio::time::Instant) -> Self {
        let deadline = deadline.into_std();
        let spare = (deadline.saturating_duration_since(Instant::now()) / 10).min(MAX_SPARE);
        Self { deadline: Some(deadline - spare), spare, ..Self::default() }
    }

    /// The same, with half of the time that was kept back.
    pub fn extended(&self) -> Self {
        Self {
            deadline: self.deadline.map(|deadline| deadline + self.spare / 2),
            spare: Duration::ZERO,
            raised: self.raised.clone(),
        }
    }

    /// Ends when work that has not heeded this is not worth waiting for any longer.
    pub async fn overdue(&self) {
        match self.deadline {
            Some(deadline) => tokio::time::sleep_until((deadline + MAX_SPARE).into()).await,
            None => std::future::pending().await,
        }
    }

    pub fn guard(&self) -> Guard {
        Guard(self.clone())
    }

    pub fn raise(&self) {
        self.raised.store(true, Relaxed);
    }

    pub fn is_due(&self) -> bool {
        self.raised.load(Relaxed)
            || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.0.raise();
    }
}
