//! The public API of gfxprof, which the command line and the server share.

pub mod counters;
