//! The search benchmark.

pub fn run() {}
