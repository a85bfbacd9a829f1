//! The verdict on a set of changes: the problems that they cause, in their own files and in others.
//!
//! Every file that a change can reach is checked, proved unaffected or pending, and "no new
//! problems" is said only when nothing is pending. The new state is checked first. Only a file that
//! has problems needs its baseline, which can be had later.

mod assets;
mod baseline;
mod batch;
mod copy;
mod edits;
mod git;
mod job;
mod judge;
mod origin;
mod outside;
mod preparation;
mod reach;
mod report;
mod since;
mod sources;
mod style;
mod wording;
mod worker;

pub use edits::{AUTO_BUDGET, EditCheck, news, trial};
pub use origin::{checkouts_of, note_use};
pub use outside::{Before, OutsideEdit, after_edit, errors_left};
pub use preparation::{Observer, warm};
pub use reach::Graphs;
pub use report::CheckReport;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use since::verdict;

/// Whether a change is followed by a report of what it broke.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum CheckMode {
    /// Waits for at most 2 seconds. A one-off command starts no language server for it.
    #[default]
    Auto,
    /// Waits until nothing is pending.
    Full,
    /// No check.
    Off,
}
