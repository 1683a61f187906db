//! The machine that the stand-ins run on, as the test described it.

use std::env;
use std::sync::LazyLock;

use crate::rows::{self, Row};
use crate::variable;

pub struct Machine {
    /// CPUs and then GPUs, with the field names of the SDK's `agent.h`.
    pub agents: Vec<Row>,
    /// The recorded counter that each `BLOCK:number` selects.
    pub events: Row,
    /// The workload's dispatches, with the columns of its `pmc_perf.csv` and the `agent` that ran them.
    pub launches: Vec<Row>,
}

pub static MACHINE: LazyLock<Machine> = LazyLock::new(|| {
    let mut rows = rows::read(env::var_os(variable::MACHINE).unwrap_or_default().as_ref());
    let mut take = |kind| Vec::from_iter(rows.extract_if(.., |row| row.kind == kind));
    let events = take("events").pop().unwrap_or_default();
    Machine { agents: take("agent"), events, launches: take("launch") }
});

impl Machine {
    pub fn agent(&self, handle: u64) -> Option<&Row> {
        self.agents.iter().find(|agent| agent.whole("id") == handle)
    }

    /// The handles of the first CPU and the first GPU.
    pub fn cpu_and_gpu(&self) -> [u64; 2] {
        [1, 2].map(|kind| {
            let first = self.agents.iter().find(|agent| agent.whole("type") == kind);
            first.expect("the machine has a CPU and a GPU").whole("id")
        })
    }
}
