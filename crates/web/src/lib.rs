//! The browser view: a server on loopback, and the same pages as one saved file.

mod api;
mod assets;
mod filters;
mod input;
mod page;
mod recent;
mod server;
mod site;
#[cfg(test)]
mod tests;
mod trace;
mod workload;

pub use api::ApiError;
use api::{Answer, Api, Parameters, Query, Saved, answer_all, json, request};
pub use input::Input;
use recent::Recent;
pub use server::Server;
pub use site::{SavedPage, Site};
pub use trace::TracePages;
pub use workload::{Start, WorkloadPages};
