//! Why a call gave no result.

use std::{io, path::Path};

use crate::status::Status;

/// The result of a call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call gave no result, worded for the caller's next move.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A change was understood and declined. Nothing was written.
    #[error("{0}")]
    Refused(String),
    /// The call could not be carried out.
    #[error("{0}")]
    Failed(String),
}

impl Error {
    pub(crate) fn failed(message: impl ToString) -> Self {
        Self::Failed(message.to_string())
    }

    pub(crate) fn io(path: &Path, error: &io::Error) -> Self {
        Self::Failed(format!("{}: {error}", path.display()))
    }

    /// How the error counts as an exit status.
    pub fn status(&self) -> Status {
        match self {
            Self::Refused(_) => Status::Refused,
            Self::Failed(_) => Status::Failed,
        }
    }
}

impl From<bifrost_actors::supervisor::Stopped> for Error {
    fn from(stopped: bifrost_actors::supervisor::Stopped) -> Self {
        Self::failed(stopped)
    }
}
