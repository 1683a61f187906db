//! The stand-in rocprofiler-sdk. It is built once for each release, with that release's symbols, layouts and rules.
//!
//! These come from AMD's headers and sources, and never from the agent's declarations, which they check.

mod agents;
mod calls;
mod contexts;
mod counting;
mod definitions;
mod expression;
mod gpu;
mod hardware;
mod journal;
mod kinds;
mod layout;
mod registration;
mod release;
mod status;
