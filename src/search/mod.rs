//! Searching files.

/// The search indexes of a long-lived process.
#[derive(Default)]
pub struct Indexes {}
