//! What a request is about, with the answers that several tabs share.

use std::ops::Deref;
use std::sync::Arc;

use gfxprof_counters::MetricValues;
use gfxprof_engine::counters::{Filter, Refusal, Scope};
use gfxprof_metrics::Normalization;
use serde_json::{Value, json};

use super::overview::Overview;
use crate::{ApiError, Recent};

pub(super) struct CachedScope {
    scope: Scope,
    overview: Recent<(), Overview>,
    /// A baseline is set against one selection after another.
    comparable: Recent<(String, Normalization), Vec<MetricValues>>,
}

impl Deref for CachedScope {
    type Target = Scope;

    fn deref(&self) -> &Scope {
        &self.scope
    }
}

impl CachedScope {
    pub fn new(scope: Scope) -> Self {
        Self { scope, overview: Recent::new(1), comparable: Recent::new(1) }
    }

    pub fn describe(&self) -> Value {
        json!({
            "dispatches": self.dispatches,
            "all_dispatches": self.workload.dispatches,
            "ranks": self.ranks,
            "rank": self.selection.only_rank(),
            "words": self.selection.with_ranks(None).to_string(),
            "notices": self.notices,
        })
    }

    pub fn overview(&self) -> Result<Arc<Overview>, ApiError> {
        self.overview.get((), || Ok(Overview::new(Arc::unwrap_or_clone(self.scope.overview()?))))
    }

    pub fn comparable(
        &self,
        block: &str,
        unit: Normalization,
    ) -> Result<Arc<Vec<MetricValues>>, ApiError> {
        self.comparable.get((block.into(), unit), || Ok(self.scope.comparable(block, unit)?))
    }
}

impl From<Refusal> for ApiError {
    fn from(Refusal { filter, error }: Refusal) -> Self {
        let field = match filter {
            None => return error.into(),
            Some(Filter::Kernel) => "kernel",
            Some(Filter::Dispatch) => "dispatch",
            Some(Filter::Iteration) => "iteration",
            Some(Filter::Gpu) => "gpu",
            Some(Filter::Rank) => "rank",
        };
        Self::refused(Some(field), error)
    }
}
