//! Measures a GPU's roofline ceilings with our own kernels.
//!
//! HIP and hiprtc run in a child process, because both can crash. When one benchmark takes the
//! child down, a new child goes on with the next.

mod benchmarks;
mod error;
mod ffi;
mod sampling;
mod worker;

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use gfxprof_base::{Naming, Progress};

pub use benchmarks::{Benchmark, COMPILER_FLAGS, benchmarks};
pub use error::Error;
pub use ffi::Compiler;
use sampling::Rate;
use worker::Message;
pub use worker::work;

/// The running binary must answer `SUBCOMMAND --device N --worker SKIP` by calling [`work`].
pub const SUBCOMMAND: &str = "measure-ceilings";

/// The ceilings of `roofline.csv`, in rocprof-compute's order.
const COLUMNS: &str = "HBMBw MALLBw L2Bw L1Bw LDSBw FP16Flops FP32Flops FP64Flops I8Ops I32Ops \
    I64Ops MFMAF4Flops MFMAF6Flops MFMAF6F4Flops MFMAF8Flops MFMAF16Flops MFMABF16Flops \
    MFMAF32Flops MFMAF64Flops MFMAI8Ops";

#[derive(Default)]
struct Results {
    arch: String,
    ceilings: Vec<String>,
    /// For the first of `ceilings`, as far as they have run.
    outcomes: Vec<Result<Rate, String>>,
}

/// Measures HIP's device `device` and writes `roofline_csv`, whole or not at all.
pub fn measure(
    device: u32,
    rocm: Option<&Path>,
    roofline_csv: &Path,
    progress: &Progress,
) -> Result<(), Error> {
    let mut results = Results::default();
    while results.ceilings.is_empty() || results.outcomes.len() < results.ceilings.len() {
        results.run_worker(device, rocm, progress)?;
    }
    if let Some(Err(reason)) = results.outcomes.last()
        && results.outcomes.iter().all(Result::is_err)
    {
        let arch = &results.arch;
        return Err(Error::Failed(format!(
            "every benchmark failed: {reason}. Check that this ROCm supports {arch}"
        )));
    }
    let path = roofline_csv.to_owned();
    gfxprof_base::write_file(&path, Naming::Update, |out| results.write_csv(device, out))
        .map_err(|source| Error::File { path: path.clone(), source })?;
    let failures: Vec<_> = (results.named())
        .filter_map(|(ceiling, outcome)| Some(format!("{ceiling} ({})", outcome.as_ref().err()?)))
        .collect();
    if failures.is_empty() {
        return Ok(());
    }
    Err(Error::Incomplete { path, failures: failures.join(", ") })
}

impl Results {
    /// Adds at least one outcome, or fails.
    fn run_worker(
        &mut self,
        device: u32,
        rocm: Option<&Path>,
        progress: &Progress,
    ) -> Result<(), Error> {
        let skip = self.outcomes.len();
        let (output, writer) = io::pipe().map_err(Error::Process)?;
        let mut child = Command::new(std::env::current_exe().map_err(Error::Process)?)
            .args([SUBCOMMAND, "--device", &device.to_string(), "--worker", &skip.to_string()])
            .args(rocm.iter().flat_map(|rocm| ["--rocm".as_ref(), rocm.as_os_str()]))
            .stdin(Stdio::null())
            .stdout(writer.try_clone().map_err(Error::Process)?)
            .stderr(writer)
            .spawn()
            .map_err(Error::Process)?;
        let (mut measuring, mut refusal, mut last_output) = (None, None, String::new());
        for line in BufReader::new(output).split(b'\n').map_while(Result::ok) {
            let Ok(message) = serde_json::from_slice(&line) else {
                // The runtime's own output, which may explain a crash.
                if !line.is_empty() {
                    last_output = format!(" after saying \"{}\"", String::from_utf8_lossy(&line));
                }
                continue;
            };
            last_output.clear();
            match message {
                Message::Waiting => progress.begin("Waiting for another benchmark on this GPU", 1),
                Message::Started { arch, ceilings } => {
                    progress.begin("Measuring ceilings", ceilings.len() as u64);
                    progress.advance(skip as u64);
                    (self.arch, self.ceilings, measuring) = (arch, ceilings, Some(true));
                }
                Message::Outcome(outcome) => {
                    let more = self.outcomes.len() + 1 < self.ceilings.len();
                    measuring = Some(outcome.is_ok() && more);
                    self.outcomes.push(outcome);
                    progress.advance(1);
                }
                Message::Refused(reason) => refusal = Some(reason),
            }
        }
        let status = child.wait().map_err(Error::Process)?;
        let crash = || format!("HIP or hiprtc ended with {status}{last_output}");
        match measuring {
            Some(true) => self.outcomes.push(Err(crash())),
            Some(false) => {}
            None if skip == 0 => return Err(Error::Failed(refusal.unwrap_or_else(crash))),
            // The GPU was lost on the way; what it gave is kept.
            None => self.outcomes.resize(self.ceilings.len(), Err(refusal.unwrap_or_else(crash))),
        }
        Ok(())
    }

    fn named(&self) -> impl Iterator<Item = (&String, &Result<Rate, String>)> {
        self.ceilings.iter().zip(&self.outcomes)
    }

    fn write_csv(&self, device: u32, out: &mut impl Write) -> io::Result<()> {
        let (mut header, mut row) = ("device".to_owned(), device.to_string());
        for column in COLUMNS.split(' ') {
            let outcome = self.named().find(|(ceiling, _)| *ceiling == column);
            let Rate { best, low, high } =
                outcome.and_then(|(_, outcome)| outcome.clone().ok()).unwrap_or_default();
            header += &format!(",{column},{column}Low,{column}High");
            row += &format!(",{},{},{}", best as f32, low as f32, high as f32);
        }
        writeln!(out, "{header}\n{row}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_benchmark_has_a_column() {
        for arch in ["gfx908", "gfx90a", "gfx940", "gfx941", "gfx942", "gfx950"] {
            for Benchmark { ceiling, .. } in benchmarks(arch).unwrap() {
                assert!(COLUMNS.split(' ').any(|column| column == ceiling), "{arch} {ceiling}");
            }
        }
    }
}
