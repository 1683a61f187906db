//! Records the kernels and copies that HIP reports, on whichever thread it does so.

use gfxprof_record::{Copy, Direction, Kernel, Record};

use super::devices;
use super::geometry::Geometry;
use super::launches::{self, Launch, Work};
use crate::recorder;
use crate::settings::{Domain, wants};

// HIP's commands have OpenCL's numbers.
const READ: [u32; 3] = [0x11f3, 0x1201, 0x11f6];
const WRITE: [u32; 3] = [0x11f4, 0x1202, 0x11f7];
const FILL: [u32; 2] = [0x1207, 0x1208];
/// HIP's name for the command. It runs a kernel of its own, which it does not name.
const FILL_NAME: &[u8] = b"FillBuffer";

pub struct Activity {
    pub correlation: u64,
    pub start: u64,
    pub end: u64,
    /// The driver's number for the GPU.
    pub node: u32,
    pub queue: u32,
}

/// Counts the kernel as reported.
#[inline]
fn claim(launch: &mut Launch, name: &[u8]) -> Geometry {
    let geometry = match &mut launch.work {
        Work::Kernel(geometry) => Some(*geometry),
        Work::Graph(graph, reported) => graph.geometry(*reported, name).inspect(|_| *reported += 1),
        Work::Copy(..) | Work::Unknown | Work::Paused => None,
    };
    launch.awaited = launch.awaited.saturating_sub(geometry.is_some().into());
    geometry.unwrap_or_default()
}

pub fn kernel(
    &Activity { correlation, start, end, node: device, queue }: &Activity,
    symbol: &[u8],
) {
    recorder::with(|thread| {
        devices::describe(thread);
        let name = thread.writer.name(symbol);
        launches::visit(&mut thread.writer, correlation, |writer, launch| {
            let (Geometry { grid, workgroup }, origin) = (claim(launch, symbol), launch.origin);
            let kernel =
                Kernel { name, start, end, correlation, device, queue, grid, workgroup, origin };
            if !matches!(launch.work, Work::Paused) {
                writer.write(Record::Kernel(kernel));
            }
        });
    });
}

pub fn transfer(activity: &Activity, kind: u32, bytes: u64) {
    let is_fill = FILL.contains(&kind);
    if is_fill && wants(Domain::Kernel) {
        kernel(activity, FILL_NAME);
    } else if !is_fill && wants(Domain::Copy) {
        copy(activity, kind, bytes);
    }
}

fn copy(
    &Activity { correlation, start, end, node: device, queue }: &Activity,
    kind: u32,
    bytes: u64,
) {
    recorder::with(|thread| {
        devices::describe(thread);
        launches::visit(
            &mut thread.writer,
            correlation,
            |writer, &mut Launch { origin, ref work, .. }| {
                let stated = match *work {
                    Work::Copy(direction, bytes) => Some((direction, bytes)),
                    Work::Paused => return,
                    _ => None,
                };
                // When HIP relabels a copy of pinned memory as a read or a write, it takes the size from the wrong field.
                let stated_bytes = stated.map_or(0, |(_, bytes)| bytes);
                let (direction, bytes) = match kind {
                    _ if READ.contains(&kind) => (Direction::DeviceToHost, stated_bytes),
                    _ if WRITE.contains(&kind) => (Direction::HostToDevice, stated_bytes),
                    // Either buffer may be pinned host memory, so only the call can say.
                    _ => stated.unwrap_or((Direction::Unknown, bytes)),
                };
                let copy =
                    Copy { direction, start, end, correlation, device, queue, bytes, origin };
                writer.write(Record::Copy(copy));
            },
        );
    });
}
