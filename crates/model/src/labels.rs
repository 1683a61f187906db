//! Names and numbers that several formats give to the same things.

use foldhash::HashSet;

use crate::{
    AgentId, AgentKind, Allocation, AllocationKind, Dictionary, MemoryCopy, MemoryLevel, Process,
};

/// Something worked out once for each dense id.
pub struct Memo<T>(Vec<Option<T>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Memo<T> {
    #[inline]
    pub fn get(&mut self, id: impl Into<usize>, make: impl FnOnce() -> T) -> &mut T {
        let index = id.into();
        if index >= self.0.len() {
            self.0.resize_with(index + 1, || None);
        }
        self.0[index].get_or_insert_with(make)
    }
}

/// Viewers tell processes and threads apart by number alone, but hosts repeat numbers and some files have none.
#[derive(Default)]
pub struct UniqueIds(HashSet<u64>);

impl UniqueIds {
    /// Linux gives out no id this high.
    const SPARE: u64 = 1 << 22;

    /// `wanted` if it is free, else a spare number.
    pub fn claim(&mut self, wanted: Option<u64>) -> u64 {
        let wanted = wanted.filter(|&id| i32::try_from(id).is_ok());
        let spare = Self::SPARE + self.0.len() as u64..;
        wanted.into_iter().chain(spare).find(|&id| self.0.insert(id)).expect("spares never end")
    }
}

/// The model's 0 for "unknown", as `None`.
pub fn known(number: u64) -> Option<u64> {
    (number != 0).then_some(number)
}

/// Such as `./train (rank 3, node7, pid 812)`.
pub fn process_title(process: &Process) -> String {
    let source = process.source.file_name().unwrap_or_default().to_string_lossy();
    let program = process.command.split_whitespace().next().unwrap_or(&source);
    let facts = [
        process.rank.map(|rank| format!("rank {rank}")),
        (!process.host.is_empty()).then(|| process.host.clone()),
        known(process.pid).map(|pid| format!("pid {pid}")),
    ];
    let facts: Vec<_> = facts.into_iter().flatten().collect();
    if facts.is_empty() { program.into() } else { format!("{program} ({})", facts.join(", ")) }
}

/// As rocprofv3 spells it.
pub fn operation(allocation: &Allocation) -> &'static str {
    use {AllocationKind::*, MemoryLevel::*};
    match (allocation.level, allocation.kind) {
        (Real, Allocate) => "MEMORY_ALLOCATION_ALLOCATE",
        (Real, Free) => "MEMORY_ALLOCATION_FREE",
        (Virtual, Allocate) => "MEMORY_ALLOCATION_VMEM_ALLOCATE",
        (Virtual, Free) => "MEMORY_ALLOCATION_VMEM_FREE",
        (Real | Virtual, Reallocate) => "MEMORY_ALLOCATION_REALLOCATE",
        (Real | Virtual, Reclaim) => "MEMORY_ALLOCATION_RECLAIM",
        (Scratch, Allocate | Reallocate) => "SCRATCH_MEMORY_ALLOC",
        (Scratch, Free) => "SCRATCH_MEMORY_FREE",
        (Scratch, Reclaim) => "SCRATCH_MEMORY_ASYNC_RECLAIM",
    }
}

/// Takes from the front of `items` those that belong to the event at `index`.
pub fn take_owned<'a, T>(items: &mut &'a [T], index: usize, owner: impl Fn(&T) -> u32) -> &'a [T] {
    let count = items.iter().take_while(|item| owner(item) as usize == index).count();
    items.split_off(..count).expect("they were just counted")
}

/// The GPU under which a copy is drawn: the one it writes to, else the one it reads from.
pub fn copy_gpu(copy: &MemoryCopy, dictionary: &Dictionary) -> Option<AgentId> {
    let mut ends = [copy.destination, copy.source].into_iter().flatten();
    ends.find(|&agent| dictionary.agents[agent].kind == AgentKind::Gpu)
}
