//! The library that `gfxprof trace` preloads into a program. See `docs/agent.md`.
//!
//! It starts no thread, keeps `errno`, prints only if it cannot record, and does nothing unless `GFXPROF_RECORDING` is set.
#![cfg(target_os = "linux")]

mod hip;
mod lifecycle;
mod loader;
mod ompt;
mod open_ranges;
mod recorder;
mod roctx;
mod sanitizer;
mod settings;
mod symbols;
mod system;
