//! Records a call, and notes the work that it submits.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use gfxprof_record::{Category, Direction, Open, Origin, now};

use super::geometry::Geometry;
use super::graphs;
use super::launches::{self, Launch, Work};
use super::signatures::{Call, MOST_WORDS, Role, Size};
use crate::recorder::{self, Thread};
use crate::settings::{Domain, wants, wants_gpu_work};

/// By `hipMemcpyKind`. Its next value leaves the direction to the runtime.
const DIRECTIONS: [Direction; 4] = [
    Direction::HostToHost,
    Direction::HostToDevice,
    Direction::DeviceToHost,
    Direction::DeviceToDevice,
];

/// While a stream is being captured, a launch may only add a node to a graph.
static CAPTURES: AtomicU32 = AtomicU32::new(0);

pub fn count_capture(begins: bool) {
    let step = if begins { 1 } else { -1 };
    CAPTURES.update(Relaxed, Relaxed, |count| count.saturating_add_signed(step));
}

/// `words` holds the arguments, then zeros.
#[inline(always)]
pub fn begin(
    thread: &mut Thread,
    call: &Call,
    correlation: u64,
    words: &[u64; MOST_WORDS],
) -> Open {
    if call.role.submits() && wants_gpu_work() {
        submit(thread, call, correlation, words);
    }
    if !wants(Domain::Hip) {
        return Open::unrecorded(correlation);
    }
    let name = thread.writer.fixed_name(call.operation, call.signature);
    let region = thread.begin(Category::Hip, name, correlation, &words[..call.fields.len()]);
    thread.enter(region);
    region
}

#[inline]
pub fn end(region: Open) {
    if wants(Domain::Hip) {
        let time = now();
        recorder::with(|thread| thread.leave(region, time));
    }
}

#[inline(always)]
fn geometry(size: Size, words: &[u64; MOST_WORDS]) -> Geometry {
    let dim3 = |at: usize| [words[at], words[at] >> 32, words[at + 1]].map(|word| word as u32);
    let three = |at: usize| [0, 1, 2].map(|axis| words[at + axis] as u32);
    match size {
        Size::Dimensions => Geometry::of_blocks(dim3(1), dim3(3)),
        Size::Blocks => Geometry::of_blocks(three(1), three(4)),
        // HIP shrinks a workgroup that is larger than the grid.
        Size::WorkItems => Geometry {
            grid: three(1),
            workgroup: [0, 1, 2].map(|axis| three(1)[axis].min(three(4)[axis])),
        },
    }
}

/// HIP's record of the work will have nothing but the correlation id to say where it came from.
#[inline(always)]
fn submit(thread: &mut Thread, call: &Call, correlation: u64, words: &[u64; MOST_WORDS]) {
    let (work, kernels) = match call.role {
        _ if recorder::is_paused() => (Work::Paused, 0),
        Role::Kernel(size) => (Work::Kernel(geometry(size, words)), 1),
        Role::Graph => graphs::get(words[0]).map_or((Work::Unknown, 0), |graph| {
            let kernels = graph.kernel_count();
            (Work::Graph(graph, 0), kernels)
        }),
        Role::Transfer(named) => {
            let stated = || DIRECTIONS.get(words[call.copy_kind?] as usize).copied();
            let bytes = call.extents.iter().map(|&at| words[at]).fold(1, u64::saturating_mul);
            (Work::Copy(named.or_else(stated).unwrap_or(Direction::Unknown), bytes), 0)
        }
        _ => return,
    };
    let awaited = if wants(Domain::Kernel) && CAPTURES.load(Relaxed) == 0 { kernels } else { 0 };
    let origin = Origin { tid: thread.tid, stream: call.stream.map_or(0, |at| words[at]) };
    launches::add(thread.writer.log(), Launch { correlation, origin, work, awaited });
}

/// The launch failed.
pub fn withdraw(correlation: u64) {
    recorder::with(|thread| {
        launches::visit(&mut thread.writer, correlation, |_, launch| launch.awaited = 0)
    });
}
