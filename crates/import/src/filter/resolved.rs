//! What a selection comes to on one run.

use gfxprof_model::Selection;

/// A selection with its kernels and bounds looked up.
#[derive(Default)]
pub struct Resolved {
    pub(crate) selection: Selection,
    /// All kernels as recorded, by their total time. A second spelling of a kernel comes after them all.
    pub ranked: Vec<String>,
    /// Every spelling of the kernels that the selection means.
    pub(crate) chosen: Vec<String>,
    pub(crate) window: Option<(u64, u64)>,
}

impl Resolved {
    /// Whether it leaves out some of the kernels that a GPU ran in the window.
    pub fn thins_kernels(&self) -> bool {
        let selection = &self.selection;
        !selection.kernels.is_empty()
            || selection.dispatches.is_some()
            || selection.iterations.is_some()
    }

    /// Equal for filters that keep the same events of a process.
    pub(crate) fn key(&self) -> String {
        let (selection, window) = (&self.selection, &self.selection.window);
        let kernels = (!selection.kernels.is_empty()).then_some(&self.chosen);
        let ids = (&selection.dispatches, &selection.iterations, &selection.gpus);
        serde_json::json!([kernels, ids, self.window, window.overlapping]).to_string()
    }
}
