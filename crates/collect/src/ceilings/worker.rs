//! The process that loads HIP. It tells its parent of each step, one JSON line a message.

use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{env, fs};

use serde::{Deserialize, Serialize};

use super::benchmarks::{Benchmark, GROUPS_PER_CU, THREADS, benchmarks};
use super::error::Error;
use super::ffi::{Compiler, Gpu};
use super::sampling::{Layout, Rate, sample};
use crate::probe::{HIPRTC, Rocm, find_library};

#[derive(Deserialize, Serialize)]
pub enum Message {
    /// Another benchmark has the GPU.
    Waiting,
    /// The GPU is ours. One `Outcome` follows for each of these ceilings that was not skipped.
    Started {
        arch: String,
        ceilings: Vec<String>,
    },
    Outcome(Result<Rate, String>),
    /// Nothing can be measured.
    Refused(String),
}

fn send(message: &Message) -> Result<(), Error> {
    let line = serde_json::to_string(message).expect("messages are plain data");
    // The runtime may have left a line of its own unfinished.
    writeln!(io::stdout(), "\n{line}").map_err(Error::Process)
}

/// Runs the device's benchmarks but the first `skip`.
pub fn work(device: u32, rocm: Option<&Path>, skip: usize) -> Result<(), Error> {
    run_all(device, rocm, skip).or_else(|error| send(&Message::Refused(error.to_string())))
}

fn run_all(device: u32, rocm: Option<&Path>, skip: usize) -> Result<(), Error> {
    // A program may bring HIP without the compiler.
    let rocm = rocm
        .filter(|rocm| find_library(HIPRTC, Some(rocm)).is_some_and(|file| file.starts_with(rocm)));
    let rocm =
        rocm.map(Path::to_owned).or_else(|| Some(Rocm::find()?.path)).unwrap_or("/opt/rocm".into());
    let gpu = Gpu::open(&rocm, device)?;
    let compiler = Compiler::load(&rocm)?;
    let arch = gpu.arch()?;
    let all = benchmarks(&arch).ok_or_else(|| Error::Unsupported(arch.clone()))?;
    let _turn = take_turn(&gpu.pci_address()?)?;
    let ceilings = all.iter().map(|benchmark| benchmark.ceiling.to_owned()).collect();
    send(&Message::Started { arch: arch.clone(), ceilings })?;
    for benchmark in all.iter().skip(skip) {
        let code = compiler.compile(&benchmark.source, &arch);
        let rate = code.and_then(|code| run(&gpu, benchmark, code));
        let failed = rate.is_err();
        send(&Message::Outcome(rate.map_err(|error| error.to_string())))?;
        if failed {
            // HIP's errors can stick, so the rest is left to a fresh process.
            break;
        }
    }
    Ok(())
}

fn run(gpu: &Gpu, benchmark: &Benchmark, code: Vec<u8>) -> Result<Rate, Error> {
    let kernel = gpu.load(code)?;
    let groups = gpu.cus()? * GROUPS_PER_CU;
    let Layout { bytes, tile_mask, tiles_apart } =
        Layout::new(benchmark.footprint, groups, gpu.free_bytes()?)?;
    let buffer = gpu.allocate(bytes)?;
    sample(
        |rounds| gpu.time(&kernel, (groups, THREADS), &buffer, [rounds, tile_mask, tiles_apart]),
        |rounds| benchmark.work(groups, rounds),
    )
}

/// Waits until no other benchmark runs on the chip. Its partitions share memory and power, and
/// differ only in the PCI function, so they share the lock.
fn take_turn(pci_address: &str) -> Result<File, Error> {
    let chip = pci_address.split('.').next().unwrap_or_default();
    let path = env::temp_dir().join(format!("gfxprof-ceilings-{chip}.lock"));
    let failed = |source| Error::File { path: path.clone(), source };
    let file = match File::create_new(&path) {
        // Other users lock the same file, whatever our umask.
        Ok(file) => file.set_permissions(Permissions::from_mode(0o644)).map(|()| file),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => File::open(&path),
        Err(error) => Err(error),
    }
    .map_err(failed)?;
    if let Err(reason) = file.try_lock() {
        if matches!(reason, fs::TryLockError::WouldBlock) {
            send(&Message::Waiting)?;
        }
        file.lock().map_err(failed)?;
    }
    Ok(file)
}
