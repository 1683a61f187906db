//! `--stats`: each domain's totals, in rocprofv3's files.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use gfxprof_base::Drafts;
use gfxprof_export::Renames;
use gfxprof_import::Trace;
use gfxprof_report::write_csv;
use gfxprof_summary::Summary;
use gfxprof_summary::present::{Options, Style, SummaryReport};

use crate::console;

pub fn write(trace: &Trace, prefix: &Path, kernel_rename: bool) -> Result<Vec<PathBuf>> {
    let summary = console::with_progress(|progress| {
        if !kernel_rename {
            return Summary::of(trace, 0, progress);
        }
        let renames = Renames::find(trace, progress)?;
        Summary::of_scan(trace, 0, |wants, consume| renames.scan(trace, wants, progress, consume))
    })?;
    let report = SummaryReport::new(String::new(), &summary, None, Options::default());
    let mut drafts = Drafts::default();
    for table in report.tables(Style::Rocprofv3) {
        let path = format!("{}_{}.csv", prefix.display(), table.title);
        let mut out = BufWriter::new(drafts.create(path.as_ref())?);
        write_csv(&mut out, &table)?;
        out.flush()?;
    }
    Ok(drafts.commit()?)
}
