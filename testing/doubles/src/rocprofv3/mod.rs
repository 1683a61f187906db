//! The stand-in `rocprofv3`: runs the program on the SDK of its own installation, and writes what each process left at its exit.
//!
//! It has the real tool's faults, so that the tests show them to be avoided.

mod filter;
mod flags;
mod json;
mod table;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use gfxprof_stub_rocm::{Release, log, rows, variable};

use crate::tree::Tree;
use filter::Filter;
use flags::Options;

/// Each kind of record, its list in the JSON, and the flags that ask for it.
const KINDS: [[&str; 3]; 10] = [
    ["HIP_COMPILER_API", "hip_api", "hip_compiler hip sys"],
    ["HIP_RUNTIME_API", "hip_api", "hip_runtime hip runtime sys"],
    ["HSA_AMD_EXT_API", "hsa_api", "hsa_amd hsa sys"],
    ["HSA_CORE_API", "hsa_api", "hsa_core hsa sys"],
    ["RCCL_API", "rccl_api", "rccl runtime sys"],
    ["ROCDECODE_API", "rocdecode_api", "rocdecode runtime sys"],
    ["ROCJPEG_API", "rocjpeg_api", "rocjpeg runtime sys"],
    ["KERNEL_DISPATCH", "kernel_dispatch", "kernel runtime sys"],
    ["MEMORY_COPY", "memory_copy", "memory_copy runtime sys"],
    ["MEMORY_ALLOCATION", "memory_allocation", "memory_allocation runtime sys"],
];

pub fn main() -> ! {
    process::exit(run().unwrap_or_else(|error| {
        eprintln!("Fatal error: {error:#}");
        1
    }))
}

fn run() -> Result<i32> {
    let name = env::var(variable::RELEASE).unwrap_or(Release::V7_0.name().into());
    let release = Release::ALL.into_iter().find(|release| release.name() == name);
    let release = release.with_context(|| format!("the stand-in knows no ROCm {name}"))?;

    let mut words = env::args_os();
    let own: Vec<_> = words.by_ref().take_while(|word| word != "--").collect();
    let command: Vec<_> = words.collect();
    let options = flags::parse(release, own.clone());
    if options.is_on("version") {
        println!("{:>20}: 1.0.0\n{:>20}: {name}.0", "version", "rocm_version");
        return Ok(0);
    }
    ensure!(!command.is_empty(), "No application provided");
    ensure!(
        options.value("input").or(options.value("extra_counters")).is_none(),
        "the stand-in reads no input files"
    );
    log::add("rocprofv3", &own[1..].join(" ".as_ref()).to_string_lossy());
    let filter = Filter::of(&options)?;
    let is_asked =
        |flags: &str| flags.split(' ').any(|flag| options.is_on(&format!("{flag}_trace")));
    let lists = Vec::from_iter(
        KINDS.iter().filter(|[.., flags]| is_asked(flags)).map(|&[kind, list, _]| (kind, list)),
    );

    // The real tool leaves this folder behind.
    let temporary =
        env::var_os("ROCPROF_TMPDIR").map_or_else(env::current_dir, |it| Ok(it.into()))?;
    let journals = temporary.join(format!(".rocprofv3/{}", process::id()));
    fs::create_dir_all(&journals).context("cannot make a temporary folder")?;
    let kinds = Vec::from_iter(lists.iter().map(|&(kind, _)| kind)).join(" ");
    let mut program = with_tool(&command)?;
    program
        .env(variable::JOURNALS, &journals)
        .env(variable::KINDS, kinds)
        .env(variable::COUNTERS, options.values("pmc").join(" "));
    let status = program.status().with_context(|| format!("cannot run {:?}", command[0]))?;

    for journal in journals.read_dir()?.flatten() {
        let (pid, mut rows) =
            (journal.file_name().to_string_lossy().parse()?, rows::read(&journal.path()));
        filter.apply(&mut rows);
        for format in options.values("output_format") {
            let (ending, text) = match &*format.to_lowercase() {
                "json" => ("results.json", json::of(pid, &command, &rows, &lists).to_string()),
                "csv" => ("kernel_trace.csv", table::kernel_trace(release, &rows)),
                other => anyhow::bail!("the stand-in cannot write {other}"),
            };
            write(&options, pid, ending, &text)?;
        }
    }
    fs::remove_dir_all(journals)?;
    Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1))
}

/// It preloads its own SDK, whichever one the program has.
fn with_tool(command: &[OsString]) -> Result<Command> {
    let root = env::current_exe()?.ancestors().nth(2).map(PathBuf::from).unwrap_or_default();
    let sdk = Tree(root).sdk_files().pop().context("this installation has no SDK")?;
    let preloaded = env::var_os("LD_PRELOAD").into_iter().chain([sdk.clone().into()]);
    let mut program = Command::new(&command[0]);
    program
        .args(&command[1..])
        .env("LD_PRELOAD", Vec::from_iter(preloaded).join(":".as_ref()))
        .env("ROCP_TOOL_LIBRARIES", sdk);
    Ok(program)
}

fn write(options: &Options, pid: u32, ending: &str, text: &str) -> Result<()> {
    let folder = Path::new(options.value("output_directory").unwrap_or("."));
    let prefix = options.value("output_file").unwrap_or("%pid%").replace("%pid%", &pid.to_string());
    let file = folder.join(format!("{prefix}_{ending}"));
    if options.value("log_level") != Some("fatal") {
        eprintln!("E stand-in rocprofv3 writes {}", file.display());
    }
    fs::create_dir_all(folder)?;
    Ok(fs::write(file, text)?)
}
