//! ROCTX markers. The agent stands between the program and its ROCTX library, and passes every call on.
//!
//! The older library's tracer callback is left alone: it holds one tracer, which PyTorch's profiler wants too.

mod entries;
mod library;
#[cfg(all(target_arch = "x86_64", target_env = "gnu"))]
mod lookup;
mod ranges;
