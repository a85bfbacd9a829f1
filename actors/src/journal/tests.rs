//! Commits under kills, failures and interference.
