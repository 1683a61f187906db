//! What a launch or copy call says of its work. The PyTorch profiler may give a grid or a size on the call alone, and only the
//! call's name tells the unit of a grid.

use std::io;

use bytemuck::{Pod, Zeroable};
use gfxprof_base::{Sorter, Spill};
use gfxprof_model::{CallKind, counts_work_items};

use super::event::{Event, axes};
use crate::events::json::parser::Members;

const MEMORY_BYTES: usize = 4 << 20;
const PAGE_CALLS: usize = 64;

/// Values are 0 where the call has none.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Call {
    correlation: u64,
    pub bytes: u64,
    pub grid: [u32; 3],
    pub workgroup: [u32; 3],
    pub lds: u32,
    counts_work_items: u16,
    launches_graph: u16,
}

impl Call {
    /// `None` unless it launches a kernel, a graph or a copy.
    pub fn of(event: &Event) -> Option<Self> {
        let name = str::from_utf8(event.name.0).ok()?;
        let kind = CallKind::of(name);
        if !kind.is_launch() && kind != CallKind::Copy {
            return None;
        }
        let args = Members::of(event.args);
        let number = |key| args.get(key).number();
        Some(Self {
            correlation: number("correlation").filter(|&id| id != 0)?,
            bytes: number("bytes").or_else(|| number("size")).unwrap_or(0),
            grid: axes(args.get("grid")),
            workgroup: axes(args.get("block")),
            lds: number("shared memory").unwrap_or(0) as u32,
            counts_work_items: counts_work_items(name).into(),
            launches_graph: (kind == CallKind::GraphLaunch).into(),
        })
    }

    pub fn launches_graph(&self) -> bool {
        self.launches_graph != 0
    }

    pub fn counts_work_items(&self) -> bool {
        self.counts_work_items != 0
    }
}

pub(super) fn sorter() -> Sorter<Call> {
    Sorter::new(MEMORY_BYTES)
}

/// Calls by their correlation, in pages that go to disk if there are many.
pub(super) struct Calls {
    spill: Spill,
    /// Each page's last correlation, and its offset and length in bytes.
    pages: Vec<(u64, u64, usize)>,
}

impl Default for Calls {
    fn default() -> Self {
        Self { spill: Spill::new(MEMORY_BYTES), pages: Vec::new() }
    }
}

/// The page that was read last. Work comes in about the order of its calls.
#[derive(Default)]
pub(super) struct Page {
    index: Option<usize>,
    calls: Vec<Call>,
}

impl Calls {
    pub fn of(unsorted: Sorter<Call>) -> io::Result<Self> {
        let (sorted, mut calls, mut page) = (unsorted.finish(), Self::default(), Vec::new());
        let mut sorted = sorted.read()?;
        while let Some(call) = sorted.pop()? {
            let mut is_ambiguous = false;
            while let Some(twin) = sorted.pop_if(|next| next.correlation == call.correlation)? {
                is_ambiguous |= twin != call;
            }
            page.push(if is_ambiguous {
                Call { correlation: call.correlation, ..Call::default() }
            } else {
                call
            });
            if page.len() == PAGE_CALLS || sorted.peek().is_none() {
                let bytes = bytemuck::cast_slice(&page);
                calls.pages.push((call.correlation, calls.spill.append(bytes)?, bytes.len()));
                page.clear();
            }
        }
        Ok(calls)
    }

    /// A call without values if the file has none with this correlation.
    pub fn find(&self, correlation: u64, page: &mut Page) -> io::Result<Call> {
        let index = self.pages.partition_point(|&(last, ..)| last < correlation);
        let Some(&(_, offset, length)) = self.pages.get(index) else { return Ok(Call::default()) };
        if page.index != Some(index) {
            let mut buffer = Vec::new();
            let calls = self.spill.read(offset, length, &mut buffer)?.chunks(size_of::<Call>());
            *page = Page {
                index: Some(index),
                calls: calls.map(bytemuck::pod_read_unaligned).collect(),
            };
        }
        let found = page.calls.binary_search_by_key(&correlation, |call| call.correlation);
        Ok(found.map_or_else(|_| Call::default(), |at| page.calls[at]))
    }
}
