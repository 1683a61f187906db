//! A run in other formats.

use std::path::{Path, PathBuf};

use gfxprof_base::{Drafts, Notice, Progress};
use gfxprof_export::{Environment, Format, Options, write_rocpd};
use gfxprof_import::{Result, Run};
use gfxprof_model::Selection;

use super::job::{select, timeline};

/// Writes files whose names start with `prefix`. Returns them, and what could not be written as it was.
pub fn convert(
    run: &Run,
    selection: &Selection,
    formats: &[Format],
    prefix: &Path,
    options: &Options,
    progress: &Progress,
) -> Result<(Vec<PathBuf>, Vec<Notice>)> {
    // These formats are read back with their passes apart, so each pass keeps its own times. In others it would pass for a rank.
    let keeps_passes = formats.iter().all(|format| matches!(format, Format::Rocpd | Format::Csv));
    let trace = select(
        if keeps_passes { run.trace_of_all_passes() } else { timeline(run, selection) },
        selection,
        progress,
    )?;
    let files = gfxprof_export::convert(&trace, formats, prefix, options, progress)?;
    Ok((files, trace.dictionary.notices()))
}

/// Writes every rank and pass to one rocpd database.
pub fn merge(
    run: &Run,
    path: &Path,
    environment: Environment,
    progress: &Progress,
) -> Result<Vec<Notice>> {
    let (trace, mut drafts) = (run.trace_of_all_passes(), Drafts::default());
    write_rocpd(&trace, path, environment, &mut drafts, progress)?;
    drafts.commit()?;
    Ok(trace.dictionary.notices())
}
