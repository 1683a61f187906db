//! Parquet: one file a table or, for several ranks, one folder a table with Hive partitions.

mod files;
mod rows;
mod table;

use std::collections::BTreeSet;
use std::io;

use gfxprof_base::Drafts;
use gfxprof_import::Result;
use gfxprof_model::{Batch, CounterId, ProcessId, Wants};

pub use table::{Column, Kind, TableWriter, Value};

use crate::chrome::JsonText;
use crate::writer::{Context, Writer};
use files::Files;
pub(crate) use files::{TABLES, file_name, remove_stale_partitions};
use gfxprof_model::labels::{Memo, take_owned};
use rows::Row;

pub(crate) struct Tables<'a> {
    context: Context<'a>,
    files: Files<'a>,
    /// Those that some dispatch has a value for.
    counters: BTreeSet<CounterId>,
    json: JsonText<'a>,
}

impl<'a> Tables<'a> {
    pub fn new(context: Context<'a>) -> Self {
        Self {
            context,
            files: Files::new(context),
            counters: BTreeSet::new(),
            json: JsonText::new(context.dictionary),
        }
    }

    /// Adds a row for each item, to the partition of the process that comes with it.
    fn append<'b, T>(
        &mut self,
        name: &'static str,
        drafts: &mut Drafts,
        items: impl IntoIterator<Item = (Option<ProcessId>, T)>,
        mut fill: impl FnMut(&mut Row<'b>, T),
    ) -> io::Result<()>
    where
        'a: 'b,
    {
        let (mut items, mut row) = (items.into_iter().peekable(), Row::new(self.context));
        while let Some((process, first)) = items.next() {
            row.values.clear();
            row.columns = Some(Vec::new());
            fill(&mut row, first);
            let columns = row.columns.take().unwrap_or_default();
            let table = self.files.writer(name, process, &columns, drafts)?;
            table.row(&row.values)?;
            while let Some((_, item)) = items.next_if(|(next, _)| *next == process) {
                row.values.clear();
                fill(&mut row, item);
                table.row(&row.values)?;
            }
        }
        Ok(())
    }

    /// One row a dispatch and one column a counter. It takes a scan of its own, as only the first tells the columns.
    fn write_counters(&mut self, drafts: &mut Drafts) -> Result<()> {
        let context = self.context;
        let name_of = |counter: CounterId| context.dictionary.counters[counter].name.as_str();
        let names =
            Vec::from_iter(self.counters.iter().copied().map(name_of).collect::<BTreeSet<_>>());
        let (mut places, mut cells) = (Memo::default(), vec![None; names.len()]);
        let wants =
            Wants { dispatches: true, counter_values: true, details: true, ..Wants::default() };
        context.scan(wants, |batch| {
            let dispatches = batch.counter_values.chunk_by(|a, b| a.dispatch == b.dispatch);
            let dispatches = dispatches.map(|values| {
                let dispatch = &batch.dispatches[values[0].dispatch as usize];
                (Some(dispatch.process), (dispatch, values))
            });
            Ok(self.append("counters", drafts, dispatches, |row, (dispatch, values)| {
                row.dispatch(dispatch);
                for value in values {
                    let find = || names.partition_point(|&name| name < name_of(value.counter));
                    *cells[*places.get(value.counter, find)].get_or_insert(0.0) += value.value;
                }
                for (name, cell) in names.iter().zip(&mut cells) {
                    row.put(name, Kind::Float, cell.take());
                }
            })?)
        })
    }
}

impl Writer for Tables<'_> {
    fn write(&mut self, batch: &Batch, drafts: &mut Drafts) -> Result<()> {
        self.counters.extend(batch.counter_values.iter().map(|value| value.counter));
        let (mut arguments, mut json) = (&batch.arguments[..], String::new());
        let mut objects = Vec::with_capacity(batch.regions.len());
        for index in 0..batch.regions.len() {
            let start = json.len();
            self.json.arguments(
                &mut json,
                batch,
                take_owned(&mut arguments, index, |argument| argument.region),
            );
            if json.len() > start {
                json.replace_range(start..=start, "{");
                json.push('}');
            }
            objects.push(start..json.len());
        }
        let regions = batch.regions.iter().zip(objects).map(|it| (Some(it.0.process), it));
        self.append("regions", drafts, regions, |row, (region, object)| {
            row.region(region, &json[object])
        })?;
        let kernels = batch.dispatches.iter().map(|it| (Some(it.process), it));
        self.append("kernels", drafts, kernels, Row::dispatch)?;
        let copies = batch.copies.iter().map(|it| (Some(it.process), it));
        self.append("copies", drafts, copies, Row::copy)?;
        let allocations = batch.allocations.iter().map(|it| (Some(it.process), it));
        self.append("allocations", drafts, allocations, Row::allocation)?;
        let counters = &self.context.dictionary.counters;
        let samples = batch.samples.iter().map(|it| (Some(counters[it.counter].process), it));
        Ok(self.append("samples", drafts, samples, Row::sample)?)
    }

    fn finish(mut self: Box<Self>, drafts: &mut Drafts) -> Result<()> {
        if !self.counters.is_empty() {
            self.write_counters(drafts)?;
        }
        let trace = self.context.trace;
        let processes =
            (0..).map(ProcessId).zip(trace.process_ranks().into_iter().map(|it| it.rank));
        let processes = processes.filter(|&(id, _)| trace.selects_process(id)).map(|it| (None, it));
        self.append("processes", drafts, processes, Row::process)?;
        Ok(self.files.finish()?)
    }
}
