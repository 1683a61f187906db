//! The counter files of each layout.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;

use super::Layout;
use super::passes::Pass;
use super::run::{LAUNCH_HEADER, Run};

const BUFFER_BYTES: usize = 1 << 18;

pub fn write(run: &Run, passes: &[Pass], layout: Layout, folder: &Path) -> Result<()> {
    let create = |name: &str| File::create(folder.join(name));
    let numbered: Vec<(usize, Vec<&str>)> = passes
        .iter()
        .map(|pass| pass.counters.iter().map(String::as_str).collect())
        .enumerate()
        .collect();
    match layout {
        Layout::Wide => {
            let mut joined: Vec<&str> =
                numbered.iter().flat_map(|(_, names)| names).copied().collect();
            joined.retain(|name| !name.ends_with("_ACCUM"));
            joined.sort_unstable();
            joined.dedup();
            write_wide(run, passes.len(), &joined, create("pmc_perf.csv")?)?;
            for (number, counters) in &numbered {
                if let Some(level) = passes[*number].level {
                    write_wide(run, *number, counters, create(&format!("{level}.csv"))?)?;
                }
            }
        }
        Layout::Long => write_long(run, &numbered, create("pmc_perf.csv")?)?,
        Layout::Gzip => {
            for (number, pass) in passes.iter().enumerate() {
                let label = pass.level.map_or(number.to_string(), |level| format!("{level}_ACCUM"));
                let file = create(&format!("results_pmc_perf_{label}.csv.gz"))?;
                let mut zipped = GzEncoder::new(file, Compression::default());
                write_long(run, &numbered[number..=number], &mut zipped)?;
                zipped.finish()?;
            }
        }
    }
    Ok(())
}

fn write_wide(run: &Run, pass: usize, counters: &[&str], file: File) -> Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, file);
    write!(out, "{LAUNCH_HEADER}")?;
    for name in run.column_names(counters) {
        write!(out, ",{}", if name.ends_with("_ACCUM") { "SQ_ACCUM_PREV_HIRES" } else { &name })?;
    }
    writeln!(out)?;
    let mut digits = itoa::Buffer::new();
    run.replay(pass, counters, |launch, values| {
        out.write_all(launch.as_bytes())?;
        for &value in values {
            out.write_all(b",")?;
            out.write_all(digits.format(value).as_bytes())?;
        }
        out.write_all(b"\n")
    })?;
    Ok(out.flush()?)
}

fn write_long(run: &Run, passes: &[(usize, Vec<&str>)], file: impl Write) -> Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, file);
    writeln!(out, "{LAUNCH_HEADER},Counter_Name,Counter_Value")?;
    let mut digits = itoa::Buffer::new();
    for (pass, counters) in passes {
        let names = run.column_names(counters);
        run.replay(*pass, counters, |launch, values| {
            for (name, &value) in names.iter().zip(values) {
                for part in [launch, ",", name, ",", digits.format(value), ".0\n"] {
                    out.write_all(part.as_bytes())?;
                }
            }
            Ok(())
        })?;
    }
    Ok(out.flush()?)
}
