//! What rocprofv3 recorded of a process, beside our own files.

use std::path::Path;

use foldhash::HashMap;
use gfxprof_base::NoticeCode;
use gfxprof_model::Domain;

use super::ranges::Ranges;
use crate::events::json::JsonFile;
use crate::events::{Emit, Scan};
use crate::{Error, Result};

/// The file's name is this, the pid and `_results.json`.
pub const COMPANION_PREFIX: &str = "gfxrec_";
/// Our correlations start here, past any of rocprofv3's, which stay as they are.
pub(super) const OWN_CORRELATIONS: u64 = 10_000_000_000;

pub(super) fn pid(path: &Path) -> Option<u64> {
    let name = path.file_name()?.to_str()?;
    name.strip_prefix(COMPANION_PREFIX)?.strip_suffix("_results.json")?.parse().ok()
}

/// Streams its events under rocprofiler-systems' category names. Both tools read `CLOCK_BOOTTIME`, so times stay.
pub(super) fn scan(path: &Path, ranges: &Ranges, scan: Scan, emit: &mut Emit) -> Result<()> {
    let (dictionary, mut categories) = (scan.dictionary, HashMap::default());
    let scanned = JsonFile::new(path.into()).scan(scan, &mut |mut batch| {
        for region in &mut batch.regions {
            if region.parent == 0 {
                region.parent = ranges.around(region);
            }
            let recorded = region.category;
            region.category = *categories.entry(recorded).or_insert_with(|| {
                match Domain::of(dictionary.text(recorded)) {
                    Domain::Other => recorded,
                    domain => dictionary.name(&format!("rocm_{}_api", domain.label())),
                }
            });
        }
        emit(batch)
    });
    // A kill can leave this file half written, which is no reason to give up the others.
    if let Err(Error::Input(error)) = &scanned {
        dictionary.notice(
            NoticeCode::Rocprofv3Unread,
            format!("Some of rocprofv3's records are missing: {error}"),
        );
        return Ok(());
    }
    scanned
}
