//! The command line's filters, as the parameters of a request or of the page's address.

use gfxprof_model::{IdSet, Selection};

use crate::{ApiError, Parameters, Query};

#[derive(Clone, Default)]
pub struct Filters {
    pub selection: Selection,
    pub ranks: Option<IdSet>,
}

impl Filters {
    /// Reads the parameters whose names start with `prefix`.
    pub(crate) fn of(query: &Query, prefix: &str) -> Result<Self, ApiError> {
        let values = |field: &str| query.all(&format!("{prefix}{field}"));
        let ids = |field: &'static str| {
            let texts: Vec<String> = values(field).into_iter().map(String::from).collect();
            let ids = (!texts.is_empty()).then(|| IdSet::parse_all(&texts));
            ids.transpose().map_err(|error| ApiError::refused(Some(field), error))
        };
        let kernels: Result<_, _> = values("kernel").into_iter().map(str::parse).collect();
        let selection = Selection {
            kernels: kernels.map_err(|error| ApiError::refused(Some("kernel"), error))?,
            dispatches: ids("dispatch")?,
            iterations: ids("iteration")?,
            gpus: ids("gpu")?,
        };
        Ok(Self { selection, ranks: ids("rank")? })
    }

    /// The inverse of [`Self::of`], without a prefix.
    pub(crate) fn parameters(&self) -> Parameters {
        let Selection { kernels, dispatches, iterations, gpus } = &self.selection;
        let kernels = kernels.iter().map(|pattern| ("kernel".into(), format!("{pattern:#}")));
        let ids = [
            ("dispatch", dispatches),
            ("iteration", iterations),
            ("gpu", gpus),
            ("rank", &self.ranks),
        ];
        let ids = ids
            .into_iter()
            .filter_map(|(field, ids)| Some((field.into(), format!("{:#}", ids.as_ref()?))));
        kernels.chain(ids).collect()
    }
}
