//! The rows of each file.

use std::fs::File;
use std::io::{BufWriter, Result, Write};
use std::ops::Range;
use std::path::Path;

const KERNEL_COLUMNS: &str = "Kind Agent_Id Queue_Id Stream_Id Thread_Id Dispatch_Id Kernel_Id Kernel_Name \
    Correlation_Id Start_Timestamp End_Timestamp LDS_Block_Size Scratch_Size VGPR_Count Accum_VGPR_Count \
    SGPR_Count Workgroup_Size_X Workgroup_Size_Y Workgroup_Size_Z Grid_Size_X Grid_Size_Y Grid_Size_Z";
const CALL_COLUMNS: &str =
    "Domain Function Process_Id Thread_Id Correlation_Id Start_Timestamp End_Timestamp";
const COPY_COLUMNS: &str = "Kind Direction Stream_Id Source_Agent_Id Destination_Agent_Id \
    Correlation_Id Start_Timestamp End_Timestamp";
const AGENT_COLUMNS: &str = "Node_Id Logical_Node_Id Agent_Type Cpu_Cores_Count Simd_Count \
    Wave_Front_Size Num_Xcc Cu_Count Gfx_Target_Version Name Vendor_Name Product_Name";

fn create(folder: &Path, prefix: &str, kind: &str, columns: &str) -> Result<BufWriter<File>> {
    let file = File::create(folder.join(format!("{prefix}_{kind}.csv")))?;
    let mut out = BufWriter::with_capacity(1 << 18, file);
    writeln!(out, "\"{}\"", columns.replace(' ', "\",\""))?;
    Ok(out)
}

/// The call that some work belongs to. Each thread has one stream, and each stream one queue.
#[derive(Clone, Copy)]
pub struct Origin {
    pub thread: u64,
    pub stream: u64,
    pub correlation: u64,
}

pub struct Kernel {
    pub id: usize,
    pub name: String,
    pub grid: u64,
}

pub struct KernelFile {
    out: BufWriter<File>,
    gpu: u64,
    dispatches: u64,
}

impl KernelFile {
    pub fn create(folder: &Path, prefix: &str, gpu: u64) -> Result<Self> {
        let out = create(folder, prefix, "kernel_trace", KERNEL_COLUMNS)?;
        Ok(Self { out, gpu, dispatches: 0 })
    }

    pub fn dispatch(&mut self, kernel: &Kernel, origin: Origin, time: Range<u64>) -> Result<()> {
        self.dispatches += 1;
        let Self { out, gpu, dispatches } = self;
        let (Kernel { id, name, grid }, Origin { thread, stream, correlation }) = (kernel, origin);
        writeln!(
            out,
            "\"KERNEL_DISPATCH\",\"Agent {gpu}\",{stream},{stream},{thread},{dispatches},{id},\"{name}\",\
             {correlation},{},{},0,0,32,0,16,256,1,1,{grid},1,1",
            time.start, time.end
        )
    }

    pub fn finish(mut self) -> Result<()> {
        self.out.flush()
    }
}

/// All the files of one process.
pub struct FileSet {
    pub kernels: KernelFile,
    calls: BufWriter<File>,
    markers: BufWriter<File>,
    copies: BufWriter<File>,
    pid: u64,
}

impl FileSet {
    /// Agent 0 is the CPU, and agents 1 to `gpu` are GPUs.
    pub fn create(folder: &Path, prefix: &str, pid: u64, gpu: u64) -> Result<Self> {
        let mut agents = create(folder, prefix, "agent_info", AGENT_COLUMNS)?;
        writeln!(agents, r#"0,0,"CPU",64,0,0,1,64,0,"Synthetic CPU","CPU","Synthetic CPU""#)?;
        for node in 1..=gpu {
            let product = r#""gfx942","AMD","Synthetic MI300X""#;
            writeln!(agents, "{node},{node},\"GPU\",0,1216,64,8,304,90402,{product}")?;
        }
        agents.flush()?;
        Ok(Self {
            kernels: KernelFile::create(folder, prefix, gpu)?,
            calls: create(folder, prefix, "hip_api_trace", CALL_COLUMNS)?,
            markers: create(folder, prefix, "marker_api_trace", CALL_COLUMNS)?,
            copies: create(folder, prefix, "memory_copy_trace", COPY_COLUMNS)?,
            pid,
        })
    }

    pub fn call(&mut self, function: &str, origin: Origin, time: Range<u64>) -> Result<()> {
        region(&mut self.calls, ["HIP_RUNTIME_API", function], self.pid, origin, time)
    }

    pub fn marker(&mut self, text: &str, origin: Origin, time: Range<u64>) -> Result<()> {
        region(&mut self.markers, ["MARKER_CORE_RANGE_API", text], self.pid, origin, time)
    }

    pub fn upload(&mut self, origin: Origin, time: Range<u64>) -> Result<()> {
        writeln!(
            self.copies,
            r#""MEMORY_COPY","MEMORY_COPY_HOST_TO_DEVICE",{},"Agent 0","Agent {}",{},{},{}"#,
            origin.stream, self.kernels.gpu, origin.correlation, time.start, time.end
        )
    }

    pub fn finish(self) -> Result<()> {
        [self.calls, self.markers, self.copies].iter_mut().try_for_each(Write::flush)?;
        self.kernels.finish()
    }
}

fn region(
    out: &mut impl Write,
    [domain, name]: [&str; 2],
    pid: u64,
    Origin { thread, correlation, .. }: Origin,
    Range { start, end }: Range<u64>,
) -> Result<()> {
    writeln!(out, "\"{domain}\",\"{name}\",{pid},{thread},{correlation},{start},{end}")
}
