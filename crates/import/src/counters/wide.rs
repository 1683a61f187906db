//! Files with a row for each dispatch and a column for each counter.

use std::fs::File;

use gfxprof_base::InputError;
use gfxprof_csv::{Chunk, CsvFile, Cursor, Fault};
use gfxprof_metrics::counter;
use multiversion::multiversion;

use super::launch::{LaunchColumns, Seen};
use super::names::UNNAMED_ACCUMULATOR;
use super::recording::{Packed, fingerprint};
use super::{CounterFile, Launch, Reader, Recording, Rows, Table};
use crate::{Error, Result};

/// Finding all of this many fields is quicker than seeking those of the launch.
const SHORT_ROW: usize = 100;

#[derive(Default)]
struct Part {
    launches: Vec<Launch>,
    /// Where each record starts, and where the last ends.
    offsets: Vec<u64>,
    end: u64,
    packed: Vec<Packed>,
    bytes: Vec<u8>,
    cut: bool,
}

/// Returns the recording, and whether the file was cut short.
pub(super) fn read(
    reader: &Reader,
    file: &CounterFile,
    csv: CsvFile,
    threads: usize,
) -> Result<(Recording, bool)> {
    let header = csv.header().clone();
    let launch_columns = LaunchColumns::find(&header)?;
    let mut all: Vec<(usize, String)> = gfxprof_csv::columns::counters(&header)
        .into_iter()
        .map(|column| (column, counter::canonical(&header.names[column]).into_owned()))
        .collect();
    if let Some(levels) = &file.merged {
        // After the join nothing says which level an unnamed accumulator added up, and a level's own file is the better source.
        all.retain(|(_, name)| {
            name != UNNAMED_ACCUMULATOR
                && !name.strip_suffix("_ACCUM").is_some_and(|level| levels.contains(&level))
        });
    }
    let (all_columns, all_counters): (Vec<usize>, Vec<String>) = all.into_iter().unzip();
    let kept = reader.names.keep(&all_counters, file.level);
    let (columns, counters): (Vec<usize>, Vec<String>) =
        kept.into_iter().map(|(position, name)| (all_columns[position], name)).unzip();
    let in_place = csv.is_verbatim() && !reader.access.packs(columns.len());
    let is_split = !in_place || header.names.len() <= SHORT_ROW;

    let parse = |(seen, values): &mut (Seen, Vec<f64>), chunk: Chunk| {
        let (mut cursor, mut part) = (Cursor::new(chunk.header, chunk.bytes), Part::default());
        while if is_split { cursor.advance()? } else { cursor.skim()? } {
            part.launches.push(match is_split {
                true => launch_columns.parse(|column| cursor.field(column), &reader.names, seen)?,
                false => {
                    launch_columns.parse(|column| cursor.seek_field(column), &reader.names, seen)?
                }
            });
            if in_place {
                part.offsets.push(chunk.offset + cursor.record().start as u64);
                part.end = chunk.offset + cursor.position() as u64;
            } else {
                part.packed.push(pack_row(&cursor, &columns, values, &mut part.bytes)?);
            }
        }
        Ok(Part { cut: cursor.was_cut(), ..part })
    };
    let mut whole = Part::default();
    let cut_gzip = csv.read(threads, Default::default, parse, |part: Part| {
        let offset = reader.spill.lock().unwrap().append(&part.bytes)?;
        whole.packed.extend(part.packed.iter().map(|packed| packed.moved(offset)));
        whole.launches.extend(part.launches);
        whole.offsets.extend(part.offsets);
        whole.end = whole.end.max(part.end);
        whole.cut |= part.cut;
        Ok::<_, Error>(())
    })?;

    let rows = if in_place {
        whole.offsets.push(whole.end);
        let file = File::open(&file.path).map_err(|error| InputError::new(&file.path, error))?;
        Rows::Text { file, header, columns, offsets: whole.offsets }
    } else {
        Rows::Packed(whole.packed.into_iter().map(Some).collect())
    };
    let recording = Recording {
        pass: file.pass.clone(),
        merged: file.merged.is_some(),
        rotated: false,
        file: file.path.clone(),
        fingerprint: fingerprint(&all_counters),
        launches: whole.launches,
        tables: vec![Table { counters, rows }],
    };
    Ok((recording, whole.cut || cut_gzip))
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
fn pack_row(
    cursor: &Cursor<'_>,
    columns: &[usize],
    values: &mut Vec<f64>,
    bytes: &mut Vec<u8>,
) -> Result<Packed, Fault> {
    values.resize(columns.len(), 0.0);
    for (value, &column) in values.iter_mut().zip(columns) {
        *value = cursor.field(column).number()?;
    }
    Ok(Packed::write(values, bytes))
}
