//! Asking language servers: finding the backend, aiming at a symbol, and making answers complete.

mod aliases;
pub mod ancestry;
mod attempt;
pub mod blindspots;
mod call_syntax;
pub mod calls;
pub mod classes;
pub mod commonjs;
pub mod declaration;
pub mod features;
pub mod folder;
mod heirs;
pub mod literals;
mod locality;
pub mod locations;
mod lookup;
pub mod members;
pub mod mentions;
pub mod modules;
pub mod namesakes;
pub mod overlays;
mod overrides;
mod recheck;
mod relatives;
mod scope;
mod stubs;
pub mod symbols;
pub mod target;
pub mod unexamined;
pub mod usages;
pub mod words;
pub mod workspace_edit;

pub use attempt::{Fault, Question, locate, site_of};
pub use features::Feature;
pub use scope::Scope;
