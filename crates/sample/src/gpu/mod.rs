//! GPU metrics from the amdgpu driver's sysfs files.

mod card;
mod reading;
mod table;

use std::path::PathBuf;
use std::time::Duration;

use gfxprof_base::{Notice, NoticeCode};
use gfxprof_record::{Record, now};

use crate::logs::{Logs, write_reading};
use crate::worker::{Outcome, Stop};
pub use card::Card;
pub use reading::{Links, Reading};

const PERIOD: Duration = Duration::from_millis(10);

#[derive(Clone, Debug)]
pub struct Gpu {
    /// Its number in the program.
    pub ordinal: u32,
    /// The driver's folder for the chip.
    pub device: PathBuf,
    /// As [`Record::Device`] holds them.
    pub facts: String,
}

pub(crate) fn record(gpus: &[Gpu], logs: &Logs, stop: &Stop) -> Outcome {
    if gpus.is_empty() {
        let message = "No GPU metrics: no AMD GPU is visible here. `gfxprof doctor` says why.";
        return Ok(vec![Notice::new(NoticeCode::NoGpuMetrics, message)]);
    }
    // Partitions share their chip's files, which are read once for all of them.
    let mut chips: Vec<_> = gpus
        .chunk_by(|left, right| left.device == right.device)
        .map(|partitions| (Card::open(&partitions[0].device), partitions, false))
        .collect();
    let mut log = logs.of_program()?;
    for gpu in gpus {
        let facts = log.name(gpu.facts.as_bytes());
        log.write(Record::Device { device: gpu.ordinal, facts });
    }
    stop.repeat(PERIOD, || {
        for (card, partitions, has_answered) in &mut chips {
            let (time, reading) = (now(), card.read().unwrap_or_default());
            for (counter, value) in reading.counters() {
                *has_answered = true;
                for gpu in *partitions {
                    write_reading(&mut log, &counter, Some(gpu.ordinal), time, value);
                }
            }
        }
        Ok(())
    })?;

    let silent = chips.iter().filter(|(.., has_answered)| !has_answered).map(|(_, gpus, _)| {
        let (ordinal, folder) = (gpus[0].ordinal, gpus[0].device.display());
        let message = format!("No metrics of GPU {ordinal}: it slept, or {folder} holds none.");
        Notice::new(NoticeCode::NoGpuMetrics, message)
    });
    Ok(silent.collect())
}
