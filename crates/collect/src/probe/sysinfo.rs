//! Writes `sysinfo.csv` as rocprof-compute's newest version lays it out.

use std::io::{self, Write};
use std::path::Path;
use std::time::SystemTime;

use gfxprof_base::{Naming, read_text, spreadsheet_text, write_file};
use gfxprof_metrics::hardware::MODELS;
use gfxprof_metrics::{Fact, Machine};

use super::{Version, host};

#[rustfmt::skip]
const COLUMNS: [Fact; 41] = {
    use Fact::*;
    [
        Workload, Command, HardwareBlocks, Timestamp, FileVersion, Hostname, CpuModel, SystemBios,
        Distribution, LinuxKernel, GpuDriver, CpuMemory, GpuMemory, RocmVersion, VideoBios,
        GpuSeries, GpuModel, Architecture, ChipId, L1Size, L2Size, ComputeUnits, SimdsPerCu,
        ShaderEngines, ArraysPerEngine, WaveSize, LargestWorkgroup, WavesPerCu, PeakShaderClock,
        PeakMemoryClock, ShaderClock, MemoryClock, L2ChannelsPerXcd, L2Channels, LdsBanks,
        ScalarCaches, Pipes, MemoryChannels, ComputePartition, MemoryPartition, Xcds,
    ]
};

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
    command: &[String],
    rocm: Option<Version>,
) -> io::Result<()> {
    let command = command_cell(command)?;
    let fact = |fact: Fact| machine.text(fact).map(str::to_owned);
    let cell = |column| match column {
        Fact::Workload => Some(spreadsheet_text(workload).into()),
        Fact::Command => Some(command.clone()),
        Fact::HardwareBlocks => Some(IP_BLOCKS.into()),
        Fact::Timestamp => Some(humantime::format_rfc3339_seconds(SystemTime::now()).to_string()),
        Fact::FileVersion => Some(LAYOUT_VERSION.into()),
        Fact::Hostname => host::name(),
        Fact::CpuModel => host::cpu(),
        Fact::SystemBios => host::bios(),
        Fact::Distribution => host::distribution(),
        Fact::LinuxKernel => host::kernel(),
        Fact::GpuDriver => host::driver(),
        Fact::CpuMemory => host::memory_kib(),
        Fact::RocmVersion => rocm.map(|version| version.to_string()),
        Fact::GpuModel => upstream_model(machine).or(fact(column)),
        Fact::LargestWorkgroup => fact(column).or(Some(LARGEST_WORKGROUP.into())),
        // An idle GPU's clocks say nothing of the run, so the layout repeats the peaks here.
        Fact::ShaderClock => fact(Fact::PeakShaderClock),
        Fact::MemoryClock => fact(Fact::PeakMemoryClock),
        _ => fact(column),
    };
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(COLUMNS.map(Fact::name))?;
    writer.write_record(COLUMNS.map(|column| cell(column).unwrap_or_default()))?;
    writer.flush()
}

/// Changes the command in a file of [`write_sysinfo`], and nothing else.
pub(crate) fn replace_sysinfo_command(file: &Path, command: &[String]) -> anyhow::Result<()> {
    let (text, command) = (read_text(file)?, command_cell(command)?);
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let header = reader.headers()?.clone();
    Ok(write_file(file, Naming::Update, |out| {
        let mut writer = csv::Writer::from_writer(out);
        writer.write_record(&header)?;
        for row in reader.records() {
            let row = row?;
            let cells = header.iter().zip(&row);
            writer.write_record(cells.map(|(column, cell)| {
                if column == Fact::Command.name() { &command } else { cell }
            }))?;
        }
        writer.flush()
    })?)
}

fn command_cell(command: &[String]) -> io::Result<String> {
    let joined = shlex::try_join(command.iter().map(String::as_str)).map_err(io::Error::other)?;
    Ok(spreadsheet_text(&joined).into())
}

fn upstream_model(machine: &Machine) -> Option<String> {
    let name = machine.text(Fact::GpuModel)?;
    let model = MODELS.iter().find(|model| model.arch == machine.arch() && model.name == name)?;
    model.other_names.first().map(|&name| name.into())
}
