//! Analyses of synthetic workloads that are small enough to check by hand.

mod fixture;
mod layouts;
mod numbers;
mod passes;
mod selection;
