//! Files with a row for each dispatch and a column for each counter.

use std::fs::File;

use foldhash::HashMap;
use gfxprof_base::InputError;
use gfxprof_csv::{Chunk, CsvFile, Cursor, Fault, Skipped};
use gfxprof_metrics::counter;
use multiversion::multiversion;

use super::damage::Damage;
use super::launch::{LaunchColumns, Seen};
use super::names::UNNAMED_ACCUMULATOR;
use super::recording::{Packed, fingerprint};
use super::{CounterFile, Launch, Reader, Recording, Rows, Table, Vitals};
use crate::{Error, Result};

/// Finding all of this many fields is quicker than seeking those of the launch.
const SHORT_ROW: usize = 100;

#[derive(Default)]
struct Part {
    launches: Vec<Launch>,
    vitals: Vec<Vitals>,
    /// Where each record starts, and where the last ends.
    offsets: Vec<u64>,
    end: u64,
    packed: Vec<Packed>,
    bytes: Vec<u8>,
    damage: Damage,
}

pub(super) fn read(
    reader: &Reader,
    file: &CounterFile,
    csv: CsvFile,
    threads: usize,
) -> Result<(Recording, Damage)> {
    let header = csv.header().clone();
    let launch_columns = LaunchColumns::find(&header)?;
    let mut all: Vec<(usize, String)> = counter_columns(&csv)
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
    let vitals: Vec<(usize, usize)> =
        all.iter().filter_map(|(column, name)| Some((*column, counter::vital(name)?))).collect();
    let (all_columns, all_counters): (Vec<usize>, Vec<String>) = all.into_iter().unzip();
    let kept = reader.names.keep(&all_counters, file.level);
    let (columns, counters): (Vec<usize>, Vec<String>) =
        kept.into_iter().map(|(position, name)| (all_columns[position], name)).unzip();
    let in_place = csv.is_verbatim() && !reader.access.packs(columns.len());
    let is_split = !in_place || header.names.len() <= SHORT_ROW;

    let parse = |(seen, values): &mut (Seen, Vec<f64>), chunk: Chunk| {
        let (mut cursor, mut part) = (Cursor::skipping(chunk), Part::default());
        while if is_split { cursor.advance()? } else { cursor.skim()? } {
            let launch = match is_split {
                true => launch_columns.parse(|column| cursor.field(column), &reader.names, seen),
                false => {
                    launch_columns.parse(|column| cursor.seek_field(column), &reader.names, seen)
                }
            };
            match launch {
                Ok(launch) => part.launches.push(launch),
                Err(_) if launch_columns.is_blank(|column| cursor.seek_field(column)) => continue,
                Err(fault) => {
                    cursor.skip(fault)?;
                    continue;
                }
            }
            if !vitals.is_empty() {
                let mut own = Vitals::default();
                for &(column, vital) in &vitals {
                    let cell =
                        if is_split { cursor.field(column) } else { cursor.seek_field(column) };
                    own.note(vital, cell.number().unwrap_or(f64::NAN));
                }
                part.vitals.push(own);
            }
            if in_place {
                part.offsets.push(chunk.offset + cursor.record().start as u64);
                part.end = chunk.offset + cursor.position() as u64;
            } else {
                part.packed.push(pack_row(
                    &cursor,
                    &columns,
                    values,
                    &mut part.bytes,
                    (chunk.offset, &mut part.damage.cells),
                )?);
            }
        }
        part.damage.note(&cursor);
        Ok(part)
    };
    let mut whole = Part::default();
    let cut_gzip = csv.read(threads, Default::default, parse, |part: Part| {
        let offset = reader.spill.lock().unwrap().append(&part.bytes)?;
        whole.packed.extend(part.packed.iter().map(|packed| packed.moved(offset)));
        whole.launches.extend(part.launches);
        whole.offsets.extend(part.offsets);
        whole.end = whole.end.max(part.end);
        whole.vitals.extend(part.vitals);
        whole.damage.merge(part.damage);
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
        vitals: whole.vitals,
        tables: vec![Table { counters, rows }],
    };
    whole.damage.cut |= cut_gzip;
    Ok((recording, whole.damage))
}

/// Leaves out remarks: columns that are named for no hardware block, and whose first rows hold mostly text or nothing.
fn counter_columns(csv: &CsvFile) -> Vec<usize> {
    let header = csv.header();
    let mut columns = gfxprof_csv::columns::counters(header);
    let others = columns.iter().filter(|&&own| counter::block_of(&header.names[own]).is_none());
    // Each one's numbers less its texts.
    let (mut scores, mut has_rows) = (HashMap::from_iter(others.map(|&own| (own, 0))), false);
    let mut cursor = Cursor::skipping(Chunk { header, bytes: csv.first_bytes(), offset: 0 });
    while !scores.is_empty() && cursor.advance() == Ok(true) {
        has_rows = true;
        for (&column, score) in &mut scores {
            *score += cursor.field(column).number().map_or(-1, |value| i64::from(!value.is_nan()));
        }
    }
    columns.retain(|column| !has_rows || scores.get(column).is_none_or(|&score| score > 0));
    columns
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
fn pack_row(
    cursor: &Cursor<'_>,
    columns: &[usize],
    values: &mut Vec<f64>,
    bytes: &mut Vec<u8>,
    bad_cells: (u64, &mut Skipped),
) -> Result<Packed, Fault> {
    values.resize(columns.len(), 0.0);
    for (value, &column) in values.iter_mut().zip(columns) {
        *value = bad_cells.1.number(bad_cells.0, cursor.field(column))?;
    }
    Ok(Packed::write(values, bytes))
}
