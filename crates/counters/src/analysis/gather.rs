//! Fills a program's input columns for a block of dispatches, from whichever passes and files hold them.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use foldhash::HashMap;
use gfxprof_base::{InputError, Spill};
use gfxprof_csv::{Cursor, Fault, Header, Scratch, Skipped};
use gfxprof_import::counters::{Packed, Pass, Places, Rows, unpack};
use gfxprof_metrics::eval::{Input, Program, Registers};
use multiversion::multiversion;

use crate::checks::Witnesses;
use crate::{Result, Workload};

/// Reading across a gap this small costs less than another system call.
const BRIDGED_GAP_BYTES: u64 = 4096;

pub(super) struct Gatherer<'a> {
    workload: &'a Workload,
    program: &'a Program,
    loads: Vec<Load<'a>>,
    /// The inputs that some launches failed to count: each one's number, pass and launches, and what tells.
    doubted: Vec<(usize, &'a Pass, &'a Places, Witnesses)>,
}

/// What to take from one table.
struct Load<'a> {
    rows: &'a Rows,
    counters: usize,
    launches: &'a Places,
    first_launch: usize,
    /// A column of the table, or of its file, and the input that it goes to.
    moves: Vec<(usize, usize)>,
}

#[derive(Default)]
pub(super) struct Buffers {
    bytes: Vec<u8>,
    scratch: Scratch,
    /// A row of the block and its row in the table.
    rows: Vec<(usize, usize)>,
}

impl<'a> Gatherer<'a> {
    pub fn new(workload: &'a Workload, program: &'a Program) -> Self {
        let inputs: HashMap<Input, usize> = program.inputs().iter().copied().zip(0..).collect();
        let mut loads = Vec::new();
        for (number, pass) in workload.passes.iter().enumerate() {
            let lanes: &[(&Places, &[bool])] = match &pass.of_round {
                Some(of_round) => &[(&pass.own, &[false]), (of_round, &[true])],
                None => &[(&pass.own, &[false, true])],
            };
            for ((first_launch, table), ids) in
                pass.tables.iter().zip(&workload.counter_ids[number])
            {
                for &(launches, joins) in lanes {
                    let mut moves = Vec::new();
                    for (position, &counter) in ids.iter().enumerate() {
                        let column = if let Rows::Text { columns, .. } = &table.rows {
                            columns[position]
                        } else {
                            position
                        };
                        let targets = joins.iter().filter_map(|&joined| {
                            inputs.get(&Input::Counter { counter, pass: number, joined })
                        });
                        moves.extend(targets.map(|&input| (column, input)));
                    }
                    if !moves.is_empty() {
                        loads.push(Load {
                            rows: &table.rows,
                            counters: ids.len(),
                            launches,
                            first_launch: *first_launch,
                            moves,
                        });
                    }
                }
            }
        }
        let mut doubted = Vec::new();
        for (number, input) in program.inputs().iter().enumerate() {
            if let Input::Counter { counter, pass, joined } = *input
                && workload.available.doubts(input)
            {
                let pass = &workload.passes[pass];
                let launches = if joined { pass.of_round.as_ref() } else { None };
                let witnesses = Witnesses::of(&workload.available.names()[counter as usize]);
                doubted.push((number, pass, launches.unwrap_or(&pass.own), witnesses));
            }
        }
        Self { workload, program, loads, doubted }
    }

    pub fn fill(
        &self,
        block: &[u32],
        registers: &mut Registers,
        buffers: &mut Buffers,
    ) -> Result<()> {
        let Workload { dispatches, shapes, passes, spill, .. } = self.workload;
        for (number, input) in self.program.inputs().iter().enumerate() {
            let column = registers.input(number);
            column.fill(f64::NAN);
            let mut set = |value: &dyn Fn(usize) -> Option<f64>| {
                column
                    .iter_mut()
                    .zip(block)
                    .for_each(|(slot, &index)| *slot = value(index as usize).unwrap_or(f64::NAN));
            };
            match *input {
                Input::One => set(&|_| Some(1.0)),
                Input::Launch(column) => set(&|index| {
                    shapes[dispatches[index].shape as usize].columns[column]
                        .map(|value| value as f64)
                }),
                Input::Duration(None) => set(&|index| Some(dispatches[index].duration)),
                Input::Duration(Some(pass)) => {
                    set(&|index| Some(passes[pass].duration(index as u32)))
                }
                Input::Counter { .. } => {}
            }
        }
        // A pass may have thousands of tables, of which a block needs few.
        let mut needed = None::<(&Places, Range<usize>)>;
        for load in &self.loads {
            let length = match load.rows {
                Rows::Text { offsets, .. } => offsets.len() - 1,
                Rows::Packed(rows) => rows.len(),
            };
            needed.take_if(|(launches, _)| !std::ptr::eq(*launches, load.launches));
            let (_, needed) = needed.get_or_insert_with(|| {
                let launches = || block.iter().filter_map(|&index| load.launches.get(index));
                (
                    load.launches,
                    launches().min().unwrap_or(0)..launches().max().map_or(0, |last| last + 1),
                )
            });
            if needed.end <= load.first_launch || needed.start >= load.first_launch + length {
                continue;
            }
            let table_row = |(slot, &index)| {
                let row = load.launches.get(index)?.checked_sub(load.first_launch)?;
                (row < length).then_some((slot, row))
            };
            buffers.rows.clear();
            buffers.rows.extend(block.iter().enumerate().filter_map(table_row));
            match load.rows {
                Rows::Text { file, header, offsets, .. } => {
                    let bad = from_text(file, header, offsets, &load.moves, registers, buffers)?;
                    if !bad.is_empty() {
                        let mut files = self.workload.bad_cells.lock().unwrap();
                        let new = || (header.clone(), Skipped::default());
                        files.entry(header.path.clone()).or_insert_with(new).1.merge(bad);
                    }
                }
                Rows::Packed(rows) => from_spill(spill, rows, load, registers, buffers)?,
            }
        }
        for &(input, pass, launches, witnesses) in &self.doubted {
            for (value, &index) in registers.input(input).iter_mut().zip(block) {
                let vitals = launches.get(index).and_then(|launch| pass.vitals.get(launch));
                if vitals.is_some_and(|vitals| witnesses.refute(vitals, *value)) {
                    *value = f64::NAN;
                }
            }
        }
        Ok(())
    }
}

fn from_spill(
    spill: &Spill,
    packed: &[Option<Packed>],
    load: &Load,
    registers: &mut Registers,
    buffers: &mut Buffers,
) -> io::Result<()> {
    buffers.rows.retain(|&(_, row)| packed[row].is_some());
    let extent = |&(_, row): &(usize, usize)| {
        let own = packed[row].expect("the others were just left out");
        (own.offset(), own.offset() + (own.width() * load.counters) as u64, own.width())
    };
    let near = |left: &_, right: &_| {
        extent(right).0.checked_sub(extent(left).1).is_some_and(|gap| gap <= BRIDGED_GAP_BYTES)
    };
    for run in buffers.rows.chunk_by(near) {
        let (start, end) = (extent(&run[0]).0, extent(&run[run.len() - 1]).1);
        let bytes = spill.read(start, (end - start) as usize, &mut buffers.bytes)?;
        for row in run {
            let (offset, _, width) = extent(row);
            let values = &bytes[(offset - start) as usize..];
            for &(column, input) in &load.moves {
                registers.input(input)[row.0] = unpack(values, width, column);
            }
        }
    }
    Ok(())
}

/// Returns the cells that held no number.
fn from_text(
    file: &File,
    header: &Header,
    offsets: &[u64],
    moves: &[(usize, usize)],
    registers: &mut Registers,
    buffers: &mut Buffers,
) -> Result<Skipped, InputError> {
    let mut bad_cells = Skipped::default();
    let changed = || InputError::new(&header.path, "the file changed while it was being read");
    let near = |left: &(usize, usize), right: &(usize, usize)| {
        left.1 < right.1 && offsets[right.1] - offsets[left.1 + 1] <= BRIDGED_GAP_BYTES
    };
    for run in buffers.rows.chunk_by(near) {
        let start = offsets[run[0].1];
        let length = (offsets[run[run.len() - 1].1 + 1] - start) as usize;
        buffers.bytes.resize(buffers.bytes.len().max(length), 0);
        file.read_exact_at(&mut buffers.bytes[..length], start).map_err(|error| {
            match error.kind() {
                std::io::ErrorKind::UnexpectedEof => changed(),
                _ => InputError::new(&header.path, error),
            }
        })?;
        let mut cursor = Cursor::with_scratch(
            header,
            &buffers.bytes[..length],
            std::mem::take(&mut buffers.scratch),
        );
        for &(slot, row) in run {
            cursor.jump_to((offsets[row] - start) as usize);
            if !cursor.advance().map_err(|_| changed())? {
                return Err(changed());
            }
            parse_row(&cursor, moves, slot, registers, start, &mut bad_cells)
                .map_err(|fault| header.locate(start, fault))?;
        }
        buffers.scratch = cursor.into_scratch();
    }
    Ok(bad_cells)
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
fn parse_row(
    cursor: &Cursor<'_>,
    moves: &[(usize, usize)],
    slot: usize,
    registers: &mut Registers,
    offset: u64,
    bad_cells: &mut Skipped,
) -> Result<(), Fault> {
    for &(column, input) in moves {
        registers.input(input)[slot] = bad_cells.number(offset, cursor.field(column))?;
    }
    Ok(())
}
