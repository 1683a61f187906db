//! One chip's files.

use std::fs;
use std::path::{Path, PathBuf};

use super::reading::Reading;
use super::table;
use crate::files::{entries, number, read};

pub struct Card {
    device: PathBuf,
    edge: Option<PathBuf>,
    hotspot: Option<PathBuf>,
    power: Option<PathBuf>,
}

impl Card {
    /// Takes the driver's folder for the chip.
    pub fn open(device: &Path) -> Self {
        let monitors = entries(&device.join("hwmon"));
        let file =
            |name: &str| monitors.iter().map(|folder| folder.join(name)).find(|file| file.exists());
        // The driver gives each sensor a fixed number.
        Self {
            device: device.into(),
            edge: file("temp1_input"),
            hotspot: file("temp2_input"),
            power: file("power1_input").or_else(|| file("power1_average")),
        }
    }

    /// `None` while the chip sleeps: on many kernels, a reading would wake it.
    pub fn read(&self) -> Option<Reading> {
        let state = read(self.device.join("power/runtime_status"));
        if matches!(state.as_deref(), Some("suspended" | "suspending" | "resuming")) {
            return None;
        }
        // Each file is a query to the chip's firmware, so the table comes first and files fill its gaps.
        let table = table::parse(&fs::read(self.device.join("gpu_metrics")).unwrap_or_default());
        let file = |name| number(self.device.join(name));
        let percent = |name| file(name).filter(|busy| (0.0..=100.0).contains(busy));
        let sensor = |file: &Option<PathBuf>, scale: f64| Some(number(file.as_ref()?)? / scale);
        let vcn = table.vcn.is_empty().then(|| percent("vcn_busy_percent")).flatten();
        Some(Reading {
            gfx: table.gfx.or_else(|| percent("gpu_busy_percent")),
            umc: table.umc.or_else(|| percent("mem_busy_percent")),
            edge: table.edge.or_else(|| sensor(&self.edge, 1e3)),
            hotspot: table.hotspot.or_else(|| sensor(&self.hotspot, 1e3)),
            power: table.power.or_else(|| sensor(&self.power, 1e6)),
            memory: file("mem_info_vram_used").map(|bytes| bytes / f64::from(1 << 20)),
            vcn: vcn.map_or(table.vcn, |busy| vec![(0, busy)]),
            ..table
        })
    }
}
