//! The files of every process's set, and rows in rocprofv3's quoting.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use foldhash::HashSet;
use gfxprof_base::{Draft, Drafts, spreadsheet_text};
use gfxprof_import::STATED_COLUMNS;
use gfxprof_model::{Process, ProcessId, Span};

use super::Table;
use crate::writer::Context;

const BUFFER_BYTES: usize = 256 << 10;

/// Only the file being written is open, so any number of processes fits the limit on descriptors.
pub struct Files<'a> {
    context: Context<'a>,
    /// What each process puts between the prefix and the table's name.
    pub sets: BTreeMap<ProcessId, String>,
    taken: HashSet<String>,
    drafts: BTreeMap<(ProcessId, Table), PathBuf>,
    current: Option<((ProcessId, Table), Draft)>,
    buffer: Vec<u8>,
}

impl<'a> Files<'a> {
    pub fn new(context: Context<'a>) -> Self {
        Self {
            context,
            sets: BTreeMap::new(),
            taken: HashSet::default(),
            drafts: BTreeMap::new(),
            current: None,
            buffer: Vec::new(),
        }
    }

    #[inline]
    pub fn row(
        &mut self,
        process: ProcessId,
        table: Table,
        drafts: &mut Drafts,
    ) -> io::Result<Row<'_>> {
        if self.current.as_ref().is_none_or(|(key, _)| *key != (process, table)) {
            self.open(process, table, drafts)?;
        } else if self.buffer.len() > BUFFER_BYTES {
            self.flush()?;
        }
        Ok(Row(&mut self.buffer))
    }

    fn open(&mut self, process: ProcessId, table: Table, drafts: &mut Drafts) -> io::Result<()> {
        self.flush()?;
        let key = (process, table);
        if let Some(draft) = self.drafts.get(&key) {
            self.current = Some((key, drafts.reopen(draft)?));
            return Ok(());
        }
        let set = self.sets.entry(process).or_insert_with(|| {
            let pid = self.context.dictionary.processes[process].pid;
            let mut names =
                std::iter::once(pid.to_string()).chain((2..).map(|n| format!("{pid}-{n}")));
            names.find(|name| self.taken.insert(name.clone())).expect("numbers never end")
        });
        let file = drafts.create(&self.context.path(&format!("{set}_{}", table.file_name())))?;
        self.drafts.insert(key, file.path().to_owned());
        self.current = Some((key, file));
        let mut header = table.header().split(',').fold(Row(&mut self.buffer), Row::word);
        if table == Table::Agents {
            header = process_columns(self.context, process)
                .fold(header, |row, (name, _)| row.word(name));
        }
        header.end();
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        if let Some((_, file)) = &mut self.current {
            file.write_all(&self.buffer)?;
        }
        self.buffer.clear();
        Ok(())
    }

    /// A lone process needs nothing in its names to tell it apart.
    pub fn finish(mut self, drafts: &mut Drafts) -> io::Result<()> {
        self.flush()?;
        if self.sets.len() == 1 {
            for ((_, table), draft) in &self.drafts {
                drafts.retarget(draft, &self.context.path(&table.file_name()))?;
            }
        }
        Ok(())
    }
}

/// The names and cells of the columns that we add to the table of agents, for what is known of their process.
pub fn process_columns(
    context: Context,
    process: ProcessId,
) -> impl Iterator<Item = (&'static str, String)> {
    let rank = context.rank(process).map(|rank| rank.to_string()).unwrap_or_default();
    let Process { host, job, invocation, .. } = &context.dictionary.processes[process];
    let cells = [rank, escape(host), escape(job), escape(invocation)];
    let filtered = context.is_filtered(process).then(|| ("Filtered", "true".into()));
    STATED_COLUMNS.into_iter().zip(cells).filter(|(_, cell)| !cell.is_empty()).chain(filtered)
}

/// The inside of a quoted field.
pub fn escape(text: &str) -> String {
    spreadsheet_text(text).replace('"', "\"\"")
}

#[must_use]
pub struct Row<'a>(&'a mut Vec<u8>);

impl Row<'_> {
    /// Text that needs no escapes, or has them already.
    #[inline]
    pub fn word(self, text: &str) -> Self {
        self.0.push(b'"');
        self.0.extend_from_slice(text.as_bytes());
        self.0.extend_from_slice(b"\",");
        self
    }

    #[inline]
    pub fn number(self, number: impl itoa::Integer) -> Self {
        self.bare(itoa::Buffer::new().format(number))
    }

    #[inline]
    pub fn numbers<T: itoa::Integer>(self, numbers: impl IntoIterator<Item = T>) -> Self {
        numbers.into_iter().fold(self, Self::number)
    }

    /// What the trace does not record is an empty cell, since 0 would read as a value.
    #[inline]
    pub fn optional(self, number: Option<impl itoa::Integer>) -> Self {
        match number {
            Some(number) => self.number(number),
            None => self.bare(""),
        }
    }

    /// A grid or a workgroup, which is all 0 if unknown.
    #[inline]
    pub fn size(self, size: [u32; 3]) -> Self {
        if size == [0; 3] { self.bare(",,") } else { self.numbers(size) }
    }

    #[inline]
    pub fn span(self, span: Span) -> Self {
        self.numbers([span.start, span.end])
    }

    /// Six decimals, or C's scientific notation below 1.
    pub fn float(self, value: f64) -> Self {
        if value.abs() < 1.0 {
            let text = format!("{value:.8e}");
            let (digits, exponent) = text.split_once('e').expect("the format has one");
            self.bare(&format!("{digits}e{:+03}", exponent.parse::<i32>().expect("it is a number")))
        } else if value == (value as i64) as f64 {
            self.0.extend_from_slice(itoa::Buffer::new().format(value as i64).as_bytes());
            self.bare(".000000")
        } else {
            self.bare(&format!("{value:.6}"))
        }
    }

    #[inline]
    fn bare(self, text: &str) -> Self {
        self.0.extend_from_slice(text.as_bytes());
        self.0.push(b',');
        self
    }

    #[inline]
    pub fn end(self) {
        *self.0.last_mut().expect("a row has a field") = b'\n';
    }
}
