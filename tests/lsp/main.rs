//! The language server tools, through the real binary, on the scripted server.

mod answers;
mod bridge;
mod chaos;
mod crowding;
mod csharp;
mod diagnostics;
mod faults;
mod hangs;
mod orphans;
mod pool;
mod readiness;
mod shop;
#[path = "../support/mod.rs"]
mod support;
