//! The answers behind the pages of counter workloads and jobs.

mod about;
mod answers;
mod overview;
mod pages;
mod routes;
mod saved;
mod scope;
mod start;
#[cfg(test)]
mod tests;

pub use pages::WorkloadPages;
pub use start::Start;
