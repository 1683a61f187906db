//! Which kernels had too few launches for the passes of one run to go round.

use foldhash::HashMap;
use gfxprof_base::{Notice, NoticeCode};
use gfxprof_model::{AgentId, Dictionary, Dispatch, KernelName, Name};

use super::schedule::abridged;

/// The agent gives no more shapes of a kernel their own turns.
const MOST_SHAPES: usize = 4096;

#[derive(Default)]
struct Kernel {
    time: u64,
    /// By GPU, grid and workgroup. An agent's id stands for its process too.
    launches: HashMap<(AgentId, [u32; 3], [u32; 3]), usize>,
}

#[derive(Default)]
pub(super) struct Coverage(HashMap<Name, Kernel>);

impl Coverage {
    pub fn add(&mut self, name: Name, counted: &Dispatch) {
        let (kernel, shape) =
            (self.0.entry(name).or_default(), (counted.agent, counted.grid, counted.workgroup));
        kernel.time += counted.span.duration().unwrap_or(0);
        if kernel.launches.len() < MOST_SHAPES || kernel.launches.contains_key(&shape) {
            *kernel.launches.entry(shape).or_default() += 1;
        }
    }

    pub fn notice(&self, passes: usize, dictionary: &Dictionary) -> Option<Notice> {
        let most = |kernel: &Kernel| kernel.launches.values().copied().max().unwrap_or(0);
        let mut short = Vec::from_iter(self.0.iter().filter(|(_, kernel)| most(kernel) < passes));
        short.sort_by_key(|&(&name, kernel)| {
            (std::cmp::Reverse(kernel.time), dictionary.text(name))
        });
        let names = KernelName::for_all(
            short.iter().map(|&(&name, _)| dictionary.text(name).to_owned()).collect(),
        );
        let listed = names
            .iter()
            .zip(&short)
            .map(|(name, (_, kernel))| format!("{} ({})", name.short, most(kernel)));
        let (time, total) = (
            short.iter().map(|(_, kernel)| kernel.time).sum::<u64>(),
            self.0.values().map(|kernel| kernel.time).sum::<u64>(),
        );
        let message = format!(
            "{} of {} kernels, with {:.1}% of the counted time, had fewer launches of one shape than the {passes} passes, and so lack some metrics: {}. \
             Let the program run longer, choose fewer metrics, or profile them with -k and without --one-run.",
            short.len(),
            self.0.len(),
            100.0 * time as f64 / total.max(1) as f64,
            abridged(listed)
        );
        (!short.is_empty()).then(|| Notice::new(NoticeCode::TooFewLaunches, message))
    }
}
