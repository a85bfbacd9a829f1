//! The edit benchmark.

pub fn run() {}
