//! Which file a row goes to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use gfxprof_base::Drafts;
use gfxprof_model::ProcessId;

use super::table::{Column, TableWriter};
use crate::writer::Context;

pub const TABLES: [&str; 7] =
    ["kernels", "counters", "regions", "copies", "allocations", "samples", "processes"];

pub fn file_name(table: &str) -> String {
    format!("{table}.parquet")
}

/// Ranks mostly come one after another. One that returns after its files were closed gets further files.
const MOST_OPEN: usize = 16;

/// A table, and its rank if it is partitioned.
type Partition = (&'static str, Option<u32>);

pub struct Files<'a> {
    context: Context<'a>,
    is_partitioned: bool,
    open: BTreeMap<Partition, TableWriter>,
    /// How many files each has.
    counts: BTreeMap<Partition, usize>,
}

impl<'a> Files<'a> {
    pub fn new(context: Context<'a>) -> Self {
        let is_partitioned = context.trace.has_several_ranks();
        Self { context, is_partitioned, open: BTreeMap::new(), counts: BTreeMap::new() }
    }

    /// A file is created with its first row.
    pub fn writer(
        &mut self,
        table: &'static str,
        process: Option<ProcessId>,
        columns: &[Column],
        drafts: &mut Drafts,
    ) -> io::Result<&mut TableWriter> {
        let rank = match process {
            Some(process) if self.is_partitioned => Some(self.context.trace.rank_of(process).rank),
            _ => None,
        };
        if !self.open.contains_key(&(table, rank)) {
            if self.open.len() >= MOST_OPEN {
                let mut others = self.open.extract_if(.., |(_, other), _| *other != rank);
                others.try_for_each(|(_, writer)| writer.finish())?;
            }
            let count = self.counts.entry((table, rank)).or_default();
            let path = match rank {
                Some(rank) => {
                    self.context.path(table).join(format!("rank={rank}/part-{count}.parquet"))
                }
                None => self.context.path(&file_name(table)),
            };
            *count += 1;
            self.open.insert((table, rank), TableWriter::new(drafts.create(&path)?, columns)?);
        }
        Ok(self.open.get_mut(&(table, rank)).expect("it is open"))
    }

    pub fn finish(self) -> io::Result<()> {
        self.open.into_values().try_for_each(TableWriter::finish)
    }
}

/// Readers take a folder for one table, so an earlier export's partitions would add to this one's totals.
pub fn remove_stale_partitions(context: Context, written: &[PathBuf]) -> io::Result<()> {
    let named = |folder: &Path, start: &'static str| {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        entries
            .filter(move |it| it.file_name().to_string_lossy().starts_with(start))
            .map(|it| it.path())
    };
    let written: BTreeSet<PathBuf> =
        written.iter().map(fs::canonicalize).collect::<Result<_, _>>()?;
    for partition in TABLES.iter().flat_map(|table| named(&context.path(table), "rank=")) {
        for file in named(&partition, "part-") {
            let is_parquet = file.extension().is_some_and(|extension| extension == "parquet");
            if is_parquet && !written.contains(&file.canonicalize()?) {
                fs::remove_file(file)?;
            }
        }
        // This fails, as it should, unless it is now empty.
        let _ = fs::remove_dir(partition);
    }
    Ok(())
}
