//! gfxprof on the real HIP runtime and hiprtc. `.ci/run e2e` installs them and runs this suite.
//!
//! The GPU is the test double in `testing/stub-hsa`, whose kernel times are made up.
//! `GFXPROF_REAL_GPU=1` uses the machine's ROCm and GPU instead.

mod agent;
mod ceilings;
mod clusters;
mod cmake;
mod commands;
mod kernels;
mod markers;
mod openmp;
mod pause;
mod scenarios;
mod stub;
mod support;
mod workbench;
