//! What a selection comes to on one run.

use gfxprof_model::{IdSet, Selection};

/// A selection with its kernels and bounds looked up.
#[derive(Default)]
pub struct Resolved {
    pub(crate) selection: Selection,
    /// The identities of all kernels, by their total time.
    pub ranked: Vec<String>,
    /// Every spelling of the kernels that the selection means.
    pub(crate) chosen: Vec<String>,
    pub(crate) window: Option<(u64, u64)>,
}

impl Resolved {
    /// A choice of ranks alone needs no survey.
    pub fn of_ranks(ranks: Option<IdSet>) -> Self {
        Self { selection: Selection::of_ranks(ranks), ..Self::default() }
    }

    /// Whether it leaves out some of the kernels that a GPU ran in the window.
    pub fn thins_kernels(&self) -> bool {
        let selection = &self.selection;
        !selection.kernels.is_empty()
            || selection.dispatches.is_some()
            || selection.iterations.is_some()
    }

    /// Whether it keeps calls whose kernels it leaves out, other than at the window's edges.
    pub fn hides_kernels(&self) -> bool {
        self.thins_kernels() || self.selection.gpus.is_some()
    }

    /// Equal for selections that keep the same events of a unit. The ranks matter only to one that `may_mix_ranks`.
    pub fn key(&self, may_mix_ranks: bool) -> impl serde::Serialize {
        let selection = &self.selection;
        let kernels = (!selection.kernels.is_empty()).then_some(&self.chosen);
        let ranks = may_mix_ranks.then_some(&selection.ranks);
        let ids = (&selection.dispatches, &selection.iterations, &selection.gpus, ranks);
        (kernels, ids, self.window, selection.window.overlapping)
    }
}
