//! One scan of a trace feeds every format.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gfxprof_base::{Drafts, NoticeCode, Progress, counted};
use gfxprof_import::{Result, Trace};
use gfxprof_model::{Dictionary, EventKind, Wants};

use crate::options::Options;
use crate::rename::Renames;
use crate::writer::{Context, Writer};
use crate::{Environment, chrome, csv, parquet, perfetto, write_rocpd};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    Csv,
    Perfetto,
    Chrome,
    Parquet,
    Rocpd,
}

impl Format {
    /// The kinds of event that it has a place for. A notice counts the others.
    fn kinds(self) -> &'static [EventKind] {
        use EventKind::*;
        match self {
            Self::Csv => &[Dispatch, Region, Copy, Allocation],
            Self::Perfetto | Self::Chrome | Self::Parquet | Self::Rocpd => {
                &[Dispatch, Region, Copy, Allocation, Sample]
            }
        }
    }

    fn note_left_out(self, counts: &BTreeMap<EventKind, usize>, dictionary: &Dictionary) {
        let (code, name) = match self {
            Self::Csv => (NoticeCode::CsvLeftOut, "rocprofv3's CSV"),
            Self::Perfetto => (NoticeCode::RecordsUnread, "The Perfetto trace"),
            Self::Chrome => (NoticeCode::RecordsUnread, "Chrome JSON"),
            Self::Parquet => (NoticeCode::RecordsUnread, "The Parquet output"),
            Self::Rocpd => (NoticeCode::RecordsUnread, "The rocpd database"),
        };
        for (kind, &count) in counts {
            if count > 0 && !self.kinds().contains(kind) {
                let (one, many) = kind.nouns();
                dictionary.notice(
                    code,
                    format!("{name} has no place for {}.", counted(count, one, many)),
                );
            }
        }
    }
}

/// Writes `trace` in each format, to files whose names start with `prefix`, and returns their paths.
///
/// Either all files appear or none does. What a format cannot hold is named in the trace's notices.
pub fn convert(
    trace: &Trace,
    formats: &[Format],
    prefix: &Path,
    options: &Options,
    progress: &Progress,
) -> Result<Vec<PathBuf>> {
    let mut formats = formats.to_vec();
    formats.sort();
    formats.dedup();
    let renames = options.kernel_rename.then(|| Renames::find(trace, progress)).transpose()?;
    let dictionary = &trace.dictionary;
    let context =
        Context { trace, dictionary, options, prefix, renames: renames.as_ref(), progress };
    let mut drafts = Drafts::default();

    let mut writers: Vec<Box<dyn Writer + '_>> = Vec::new();
    for format in &formats {
        match format {
            Format::Csv => writers.push(Box::new(csv::CsvSets::new(context))),
            Format::Perfetto => {
                writers.push(Box::new(perfetto::Perfetto::new(context, &mut drafts)?))
            }
            Format::Chrome => writers.push(Box::new(chrome::Chrome::new(context, &mut drafts)?)),
            Format::Parquet => writers.push(Box::new(parquet::Tables::new(context))),
            Format::Rocpd => write_database(context, &mut drafts)?,
        }
    }
    // A database is written by a scan of its own, which counts nothing.
    let holds_all = |format: &Format| format.kinds().len() == EventKind::ALL.len();
    if !writers.is_empty() || !formats.iter().all(holds_all) {
        let arguments = formats.iter().any(|format| !matches!(format, Format::Csv | Format::Rocpd));
        let mut counts = BTreeMap::from(EventKind::ALL.map(|kind| (kind, 0)));
        context.scan(Wants { arguments, ..Wants::ALL }, |batch| {
            counts.iter_mut().for_each(|(&kind, count)| *count += batch.count(kind));
            writers.iter_mut().try_for_each(|writer| writer.write(batch, &mut drafts))
        })?;
        trace.note_unread(&trace.units)?;
        formats.iter().for_each(|format| format.note_left_out(&counts, dictionary));
        if counts.values().all(|&count| count == 0) {
            let subject = if trace.is_restricted() { "The selection" } else { "The trace" };
            dictionary.notice(NoticeCode::NoEvents, format!("{subject} holds no events."));
        }
    }
    writers.into_iter().try_for_each(|writer| writer.finish(&mut drafts))?;
    let files = drafts.commit()?;
    if formats.contains(&Format::Csv) {
        context.note_leftovers(csv::file_names(), &files);
    }
    if formats.contains(&Format::Parquet) {
        parquet::remove_stale_partitions(context, &files)?;
        context.note_leftovers(parquet::TABLES.map(parquet::file_name), &files);
    }
    Ok(files)
}

/// What can follow the prefix and its underscore in the name of a file that [`convert`] writes.
pub fn file_endings() -> impl Iterator<Item = String> {
    let whole = ["db", "pftrace", "json"].map(|extension| format!("results.{extension}"));
    whole.into_iter().chain(csv::file_names()).chain(parquet::TABLES.map(parquet::file_name))
}

fn write_database(context: Context, drafts: &mut Drafts) -> Result<()> {
    if context.options.kernel_rename {
        context.dictionary.notice(
            NoticeCode::RocpdNotRenamed,
            "The rocpd database keeps the kernels' own names.",
        );
    }
    write_rocpd(
        context.trace,
        &context.path("results.db"),
        Environment::Blank,
        drafts,
        context.progress,
    )
}
