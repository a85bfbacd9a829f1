//! How a call ended.

use serde::{Deserialize, Serialize};

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    /// It gave what was asked for.
    Success,
    /// It worked, and found no match or found errors in the code.
    Negative,
    /// It found nothing, and could not confirm that there is nothing.
    Unconfirmed,
    /// A change was declined, in whole or in part.
    Refused,
    /// It could not be carried out.
    Failed,
}

impl Status {
    /// The exit status of the command line.
    pub fn code(self) -> u8 {
        match self {
            Self::Success => 0,
            Self::Negative | Self::Refused => 1,
            Self::Unconfirmed | Self::Failed => 2,
        }
    }

    /// Whether MCP marks the result as a tool error.
    pub fn is_error(self) -> bool {
        matches!(self, Self::Refused | Self::Failed)
    }
}
