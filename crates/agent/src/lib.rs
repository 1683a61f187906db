//! The library that `gfxprof trace` and `gfxprof profile` preload into a program. See `docs/agent.md`.
//!
//! It starts no thread of its own, keeps `errno`, prints only if it cannot record, and does nothing unless `GFXPROF_RECORDING` is set.
#![cfg(target_os = "linux")]

mod hip;
mod lifecycle;
mod loader;
mod ompt;
mod open_calls;
mod open_ranges;
mod recorder;
mod roctx;
mod sanitizer;
mod sdk;
mod settings;
mod symbols;
mod system;
