//! The columns that say which launch a row is about, and what they say.

use std::path::{Path, PathBuf};

use bytemuck::{Pod, Zeroable};
use foldhash::HashMap;
use gfxprof_base::{InputError, Progress};
use gfxprof_csv::columns::{self, DISPATCH_ID, END, GPU_ID, GUID, KERNEL_NAME, PID, START};
use gfxprof_csv::{CsvFile, Fault, Field, Header, Timestamp};
use gfxprof_metrics::counter::LAUNCH_COLUMNS;

use super::names::Names;
use super::shape::Shape;

/// How files spell each of [`LAUNCH_COLUMNS`].
const SHAPE_COLUMNS: [columns::Spellings; LAUNCH_COLUMNS.len()] = {
    use columns::{ACCUM_VGPRS, GRID, LDS, SCRATCH, SGPRS, VGPRS, WORKGROUP};
    [GRID, WORKGROUP, LDS, SCRATCH, VGPRS, ACCUM_VGPRS, SGPRS]
};

/// The host's clock and the GPU's are not quite in step, so a kernel may seem to outlast its dispatch by this much.
const WINDOW_SHARE: f64 = 1.1;
const WINDOW_SLACK_NS: f64 = 2000.0;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Launch {
    /// As in the file.
    pub id: u64,
    /// Indexes the workload's shapes.
    pub shape: u32,
    /// A number from [`Names::process`]. Once it is a dispatch, it counts the workload's processes from 0.
    pub process: u32,
    /// 0 if unknown.
    pub start: u64,
    /// NaN if unknown. Until the workload is checked, negated if the launch's dispatch and completion times refute it.
    pub duration: f64,
}

impl Launch {
    /// What tells it from the same dispatch in another pass.
    pub fn identity(&self) -> (u64, u32, u64, u32) {
        (self.id, self.shape, self.start, self.process)
    }
}

pub(super) fn open(path: &Path, progress: &Progress) -> Result<CsvFile, InputError> {
    CsvFile::open(path, KERNEL_NAME, progress)
}

/// Whether a kernel seems to have run for longer than it took from its dispatch to its completion.
fn outlasts([dispatched, completed]: [u64; 2], start: u64, duration: f64) -> bool {
    // Times that lie wholly outside were pasted in from another run, and say nothing of this one.
    let overlaps = start <= completed && start.saturating_add(duration as u64) >= dispatched;
    0 < dispatched
        && dispatched < completed
        && overlaps
        && duration > WINDOW_SHARE * (completed - dispatched) as f64 + WINDOW_SLACK_NS
}

pub(super) struct LaunchColumns {
    kernel: usize,
    id: usize,
    gpu: Option<usize>,
    process: Option<usize>,
    file: PathBuf,
    times: Option<(usize, usize)>,
    /// When the host dispatched it and saw it complete.
    window: Option<(usize, usize)>,
    /// One column each, or three to multiply where a file has X, Y and Z.
    shape: [Vec<usize>; LAUNCH_COLUMNS.len()],
}

/// One thread's memory of names and shapes, which spares it the shared lock.
#[derive(Default)]
pub(super) struct Seen {
    kernels: HashMap<Box<[u8]>, SeenKernel>,
    shapes: HashMap<Shape, u32>,
    /// The process of the latest row, as written and as numbered.
    process: Option<(Box<[u8]>, u32)>,
}

struct SeenKernel {
    kernel: u32,
    /// With its id. The next launch mostly has it too.
    latest: Option<(Shape, u32)>,
}

impl LaunchColumns {
    pub fn find(header: &Header) -> Result<Self, InputError> {
        Ok(Self {
            kernel: header.require(KERNEL_NAME)?,
            id: header.require(DISPATCH_ID)?,
            gpu: header.column(GPU_ID),
            // Pids repeat between hosts, and guids do not.
            process: header.column(GUID).or(header.column(PID)),
            file: header.path.clone(),
            times: header.column(START).zip(header.column(END)),
            window: header.column(&["DispatchNs"]).zip(header.column(&["CompleteNs"])),
            shape: SHAPE_COLUMNS.map(|spellings| columns::axes(header, spellings)),
        })
    }

    /// Whether a row names no launch at all. Pasting a longer column of times into a file leaves such rows.
    pub fn is_blank<'a>(&self, field: impl Fn(usize) -> Field<'a>) -> bool {
        field(self.id).is_blank() && field(self.kernel).is_blank()
    }

    pub fn parse<'a>(
        &self,
        field: impl Fn(usize) -> Field<'a>,
        names: &Names,
        seen: &mut Seen,
    ) -> Result<Launch, Fault> {
        let name = field(self.kernel);
        let SeenKernel { kernel, latest } = match seen.kernels.get_mut(name.raw()) {
            Some(known) => known,
            None => {
                let new = SeenKernel { kernel: names.kernel(&name.text()), latest: None };
                seen.kernels.entry(name.raw().into()).or_insert(new)
            }
        };
        let gpu = self.gpu.map_or(Ok(None), |column| field(column).agent_number())?.unwrap_or(0);
        let mut shape = Shape { kernel: *kernel, gpu, columns: [None; LAUNCH_COLUMNS.len()] };
        for (value, columns) in shape.columns.iter_mut().zip(&self.shape) {
            for &column in columns {
                *value = field(column)
                    .integer()?
                    .map(|factor| factor.saturating_mul(value.unwrap_or(1)));
            }
        }
        let shape = match latest {
            Some((same, id)) if *same == shape => *id,
            _ => {
                latest
                    .insert((
                        shape,
                        *seen.shapes.entry(shape).or_insert_with(|| names.shape(shape)),
                    ))
                    .1
            }
        };
        let id = field(self.id).integer()?.ok_or_else(|| field(self.id).fault("is empty"))?;
        let (start, end) = match self.times {
            Some((start, end)) => (field(start).timestamp()?, field(end).timestamp()?),
            None => (Timestamp::Missing, Timestamp::Missing),
        };
        let written = self.process.map_or(&[][..], |column| field(column).raw());
        let process = match &seen.process {
            // Comparing two empty slices costs a fault's time with AVX-512, since their addresses are not mapped.
            Some((same, process)) if self.process.is_none() || **same == *written => *process,
            _ => seen.process.insert((written.into(), names.process(&self.file, written))).1,
        };
        let mut duration = start.until(end).unwrap_or(f64::NAN);
        let exact = |time| if let Timestamp::Exact { whole, .. } = time { whole } else { 0 };
        if let Some((dispatched, completed)) = self.window {
            let window = [dispatched, completed].map(|own| field(own).timestamp().map_or(0, exact));
            if outlasts(window, exact(start), duration) {
                duration = -duration;
            }
        }
        Ok(Launch { id, shape, process, duration, start: exact(start) })
    }
}
