use gfxprof_import::counters::{Launch, Pass, Shape};
use gfxprof_metrics::Machine;
use gfxprof_model::KernelName;

/// A workload whose launches are matched, and whose kernels are not yet ranked.
pub(crate) struct Subject<'a> {
    pub dispatches: &'a mut [Launch],
    pub passes: &'a mut [Pass],
    pub shapes: &'a mut [Shape],
    /// By shape.
    pub machines: &'a [&'a Machine],
    /// As recorded.
    pub kernels: &'a [String],
}

impl Subject<'_> {
    pub(super) fn shape_of(&self, dispatch: u32) -> &Shape {
        &self.shapes[self.dispatches[dispatch as usize].shape as usize]
    }

    /// A dispatch as a notice names it.
    pub(super) fn describe(&self, dispatch: u32) -> String {
        let recorded = self.kernels[self.shape_of(dispatch).kernel as usize].clone();
        let name = KernelName::for_all(vec![recorded]).remove(0).short;
        format!("dispatch {} of {name}", self.dispatches[dispatch as usize].id)
    }
}
