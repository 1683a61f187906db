//! A selection as the parameters of a request or of the page's address. The page cannot change the time window.

use gfxprof_model::{IdSet, Selection};

use crate::{ApiError, Parameters, Query};

/// Reads the parameters whose names start with `prefix`.
pub fn parse(query: &Query, prefix: &str) -> Result<Selection, ApiError> {
    let values = |field: &str| query.all(&format!("{prefix}{field}"));
    let ids = |field: &'static str| {
        let texts: Vec<String> = values(field).into_iter().map(String::from).collect();
        if texts.is_empty() {
            return Ok(None);
        }
        IdSet::parse_all(&texts).map(Some).map_err(|error| ApiError::refused(Some(field), error))
    };
    let kernels: Result<_, _> = values("kernel").into_iter().map(str::parse).collect();
    Ok(Selection {
        kernels: kernels.map_err(|error| ApiError::refused(Some("kernel"), error))?,
        dispatches: ids("dispatch")?,
        iterations: ids("iteration")?,
        gpus: ids("gpu")?,
        ranks: ids("rank")?,
        ..Selection::default()
    })
}

/// The inverse of [`parse`], without a prefix.
pub fn parameters(selection: &Selection) -> Parameters {
    let Selection { kernels, dispatches, iterations, gpus, ranks, window: _ } = selection;
    let kernels = kernels.iter().map(|pattern| ("kernel".into(), format!("{pattern:#}")));
    let ids = [("dispatch", dispatches), ("iteration", iterations), ("gpu", gpus), ("rank", ranks)];
    let ids = ids
        .into_iter()
        .filter_map(|(field, ids)| Some((field.into(), format!("{:#}", ids.as_ref()?))));
    kernels.chain(ids).collect()
}
