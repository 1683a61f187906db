//! Which launches are counted, and with which pass.

use std::collections::BTreeMap;
use std::sync::Arc;

use gfxprof_record::counting::{self, Plan};

use super::abi::DispatchInfo;
use super::kernels;
use crate::settings;

/// A kernel keeps a turn for this many launch shapes, so that memory does not grow with a program whose shapes vary.
const MOST_SHAPES: usize = 4096;

/// The GPU, grid and workgroup.
type Shape = (u64, [u32; 3], [u32; 3]);

#[derive(Default)]
struct Kernel {
    is_wanted: bool,
    launches: u64,
    /// The pass that each shape gets next.
    turns: BTreeMap<Shape, usize>,
}

#[derive(Default)]
pub struct Schedule {
    /// By name, since each GPU and each code object has its own id for a kernel.
    kernels: BTreeMap<Arc<[u8]>, Kernel>,
}

impl Schedule {
    /// Counts the launch, and gives the index of its pass.
    pub fn pass_of(&mut self, info: &DispatchInfo, plan: &Plan) -> Option<usize> {
        let kernel = self.kernels.entry(kernels::name_of(info.kernel)).or_insert_with_key(|name| {
            let answer =
                settings::get().and_then(|settings| counting::ask(&settings.folder, name).ok());
            Kernel { is_wanted: answer.unwrap_or(true), ..Kernel::default() }
        });
        kernel.launches += 1;
        let is_in_range = plan.iterations.is_empty()
            || plan
                .iterations
                .iter()
                .any(|&(first, last)| (first..=last).contains(&kernel.launches));
        (kernel.is_wanted && is_in_range)
            .then(|| kernel.take_turn((info.agent, info.grid, info.workgroup), plan.passes.len()))
    }
}

impl Kernel {
    /// Each shape goes round the passes by itself, or one that always follows another would never get half of them.
    fn take_turn(&mut self, shape: Shape, passes: usize) -> usize {
        // Shapes start at different passes, so that those with one launch do not all get the first.
        let first = self.turns.len() % passes;
        if self.turns.len() == MOST_SHAPES && !self.turns.contains_key(&shape) {
            return self.launches as usize % passes;
        }
        let turn = self.turns.entry(shape).or_insert(first);
        std::mem::replace(turn, (*turn + 1) % passes)
    }
}
