//! The columns that say which launch a row is about, and what they say.

use std::path::PathBuf;

use bytemuck::{Pod, Zeroable};
use foldhash::HashMap;
use gfxprof_base::InputError;
pub(super) use gfxprof_csv::columns::KERNEL_NAME;
use gfxprof_csv::columns::{self, DISPATCH_ID, END, GPU_ID, GUID, PID, START};
use gfxprof_csv::{Fault, Field, Header, Timestamp};
use gfxprof_metrics::counter::LAUNCH_COLUMNS;

use super::names::Names;
use super::shape::Shape;

/// How files spell each of [`LAUNCH_COLUMNS`].
const SHAPE_COLUMNS: [columns::Spellings; LAUNCH_COLUMNS.len()] = {
    use columns::{ACCUM_VGPRS, GRID, LDS, SCRATCH, SGPRS, VGPRS, WORKGROUP};
    [GRID, WORKGROUP, LDS, SCRATCH, VGPRS, ACCUM_VGPRS, SGPRS]
};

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
    /// NaN if unknown.
    pub duration: f64,
}

impl Launch {
    /// What tells it from the same dispatch in another pass.
    pub fn identity(&self) -> (u64, u32, u64, u32) {
        (self.id, self.shape, self.start, self.process)
    }
}

pub(super) struct LaunchColumns {
    kernel: usize,
    id: usize,
    gpu: Option<usize>,
    process: Option<usize>,
    file: PathBuf,
    times: Option<(usize, usize)>,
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
            shape: SHAPE_COLUMNS.map(|spellings| columns::axes(header, spellings)),
        })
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
            Some((same, process)) if **same == *written => *process,
            _ => seen.process.insert((written.into(), names.process(&self.file, written))).1,
        };
        Ok(Launch {
            id,
            shape,
            process,
            duration: start.until(end).unwrap_or(f64::NAN),
            start: if let Timestamp::Exact { whole, .. } = start { whole } else { 0 },
        })
    }
}
