//! Writes `sysinfo.csv` as rocprof-compute's newest version lays it out.

use std::ffi::OsString;
use std::io::{self, Write};
use std::time::SystemTime;

use gfxprof_base::spreadsheet_text;
use gfxprof_metrics::Machine;
use gfxprof_metrics::hardware::MODELS;

use super::{Version, host};

const COLUMNS: &str = "workload_path,command,ip_blocks,timestamp,version,hostname,cpu_model,sbios,\
    linux_distro,linux_kernel_version,amd_gpu_kernel_version,cpu_memory,gpu_memory,rocm_version,\
    vbios,gpu_series,gpu_model,gpu_arch,gpu_chip_id,gpu_l1,gpu_l2,cu_per_gpu,simd_per_cu,\
    se_per_gpu,sa_per_se,wave_size,workgroup_max_size,max_waves_per_cu,max_sclk,max_mclk,cur_sclk,\
    cur_mclk,l2_banks,total_l2_chan,lds_banks_per_cu,sqc_per_gpu,pipes_per_gpu,\
    num_memory_channels,compute_partition,memory_partition,num_xcd";

/// rocprof-compute writes these whichever blocks were collected.
const IP_BLOCKS: &str = "SQ|LDS|SQC|TA|TD|TCP|TCC|SPI|CPC|CPF";
/// The major version of rocprof-compute whose layout this is.
const LAYOUT_VERSION: &str = "3";
/// KFD does not list it; the HSA runtime gives this for every GPU.
const LARGEST_WORKGROUP: &str = "1024";

/// Writes the header and the one row: `machine`'s GPU, on this host, now. Unknown facts stay empty.
pub fn write_sysinfo(
    out: impl Write,
    machine: &Machine,
    workload: &str,
    command: &[OsString],
    rocm: Option<Version>,
) -> io::Result<()> {
    let words: Vec<_> = command.iter().map(|word| word.to_string_lossy()).collect();
    let command = shlex::try_join(words.iter().map(|word| &**word)).map_err(io::Error::other)?;
    let fact = |name: &str| machine.text(name).map(str::to_owned);
    let cell = |column| match column {
        "workload_path" => Some(spreadsheet_text(workload).into()),
        "command" => Some(spreadsheet_text(&command).into()),
        "ip_blocks" => Some(IP_BLOCKS.into()),
        "timestamp" => Some(humantime::format_rfc3339_seconds(SystemTime::now()).to_string()),
        "version" => Some(LAYOUT_VERSION.into()),
        "hostname" => host::name(),
        "cpu_model" => host::cpu(),
        "sbios" => host::bios(),
        "linux_distro" => host::distribution(),
        "linux_kernel_version" => host::kernel(),
        "amd_gpu_kernel_version" => host::driver(),
        "cpu_memory" => host::memory_kib(),
        "rocm_version" => rocm.map(|version| version.to_string()),
        "gpu_model" => upstream_model(machine).or(fact(column)),
        "workgroup_max_size" => fact(column).or(Some(LARGEST_WORKGROUP.into())),
        // An idle GPU's clocks say nothing of the run, so the layout repeats the peaks here.
        "cur_sclk" => fact("max_sclk"),
        "cur_mclk" => fact("max_mclk"),
        _ => fact(column),
    };
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(COLUMNS.split(','))?;
    writer.write_record(COLUMNS.split(',').map(|column| cell(column).unwrap_or_default()))?;
    writer.flush()
}

fn upstream_model(machine: &Machine) -> Option<String> {
    let name = machine.text("gpu_model")?;
    let model = MODELS.iter().find(|model| model.arch == machine.arch() && model.name == name)?;
    model.other_names.first().map(|&name| name.into())
}
