//! Makes the summary of a job from the parts of its ranks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use foldhash::HashMap;
use gfxprof_base::{Notice, NoticeCode};
use gfxprof_import::Resolved;

use crate::part::Part;
use crate::summary::Merger;
use crate::{Damaged, Gpu, Rank, Summary};

pub struct JobMerger {
    merger: Merger,
    /// The ranks that used each GPU.
    users: BTreeMap<Device, BTreeSet<u32>>,
}

/// A GPU's host, its id in the trace and its id in the driver.
type Device = (String, u64, String);

fn device(gpu: &Gpu) -> Option<Device> {
    Some((gpu.host.clone(), gpu.id, gpu.device.clone()?))
}

impl JobMerger {
    /// With `by_rank`, each process keeps its own tables.
    pub fn new(by_rank: bool) -> Self {
        Self { merger: Merger::new(by_rank), users: BTreeMap::new() }
    }

    pub fn notices<'a>(&mut self, notices: impl IntoIterator<Item = &'a Notice>) {
        notices
            .into_iter()
            .for_each(|notice| self.merger.notice(notice.code, notice.message.clone()));
    }

    /// Ranks come in order.
    pub fn add(&mut self, rank: u32, part: Part) {
        let known = self.merger.summary.gpus.len();
        self.merger.add(part);
        for device in self.merger.summary.gpus[known..].iter().filter_map(device) {
            self.users.entry(device).or_default().insert(rank);
        }
    }

    pub fn add_damaged(&mut self, rank: u32, source: &Path, error: String) {
        self.merger.notice(NoticeCode::DamagedRank, format!("rank {rank} is left out: {error}"));
        self.merger.summary.damaged.push(Damaged {
            rank,
            source: source.display().to_string(),
            error,
        });
    }

    pub fn damaged(&self) -> &[Damaged] {
        &self.merger.summary.damaged
    }

    /// Busy time and gaps do not add up, so the ranks that share a host's GPUs are given to `read_together`.
    pub fn join_shared_gpus<E>(
        &mut self,
        read_together: impl Fn(&BTreeSet<u32>) -> Result<Part, E>,
    ) -> Result<(), E> {
        self.users.retain(|_, ranks| ranks.len() > 1);
        let (users, summary) = (&self.users, &mut self.merger.summary);
        let mut hosts = BTreeMap::<&str, BTreeSet<u32>>::new();
        users.iter().for_each(|((host, ..), ranks)| hosts.entry(host).or_default().extend(ranks));
        let is_shared = |gpu: &Gpu| device(gpu).is_some_and(|device| users.contains_key(&device));
        summary.gpus.retain(|gpu| !is_shared(gpu));
        let identity = |process: &Rank| (process.source.clone(), process.pid, process.guid.clone());
        let places: HashMap<_, usize> = summary.ranks.iter().map(identity).zip(0..).collect();
        for (host, ranks) in hosts {
            let part = read_together(&ranks)?;
            let gpus = part.gpus(|process| places[&identity(&part.processes[process])]);
            summary.gpus.extend(gpus.into_iter().filter(|gpu| gpu.host == host && is_shared(gpu)));
        }
        Ok(())
    }

    pub fn finish(self, selection: Option<&Resolved>) -> Summary {
        self.merger.finish(selection)
    }
}
