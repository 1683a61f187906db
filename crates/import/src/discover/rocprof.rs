//! rocprof v1 writes a database, and then prints it as CSV and as JSON.
//!
//! Comparing their events would not do: kernels that were only counted have no times, and the JSON is slow to read.

use super::kinds::Format;
use super::source::Source;
use crate::events::json::rocprof::first_time;
use crate::events::{Unit, head};

/// Drops the JSON files, and the CSV files without times, that were printed from a database beside them.
pub fn drop_printouts(sources: &mut Vec<Source>) {
    let databases: foldhash::HashMap<_, _> = sources
        .iter()
        .filter(|source| source.format == Format::Database)
        .map(|source| (&source.stem, source))
        .collect();
    let is_printout = |source: &Source| {
        let Some(original) = databases.get(&source.stem) else { return false };
        let Unit::Database(database) = &original.unit else { return false };
        match source.format {
            Format::RocprofJson => {
                let first = head(&source.path).ok().and_then(|head| first_time(&head));
                first.is_some_and(|first| database.first_times().contains(&first))
            }
            Format::Csv => {
                let (own, other) = (source.preview(), original.preview());
                own.span.is_none()
                    && own.pid != 0
                    && (own.pid, &own.counters, &own.kernels)
                        == (other.pid, &other.counters, &other.kernels)
            }
            _ => false,
        }
    };
    let mut verdicts = Vec::from_iter(sources.iter().map(is_printout)).into_iter();
    sources.retain(|_| verdicts.next() == Some(false));
}
