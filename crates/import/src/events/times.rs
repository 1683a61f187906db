//! Times that no run can have. They are caught as they are read, so that sums and differences of times cannot overflow.

use std::path::Path;

use gfxprof_base::{InputError, NoticeCode};
use gfxprof_model::{Batch, Dictionary, Span};

use crate::Result;

/// What a database's integers can hold.
const LATEST: u64 = i64::MAX as u64;
const LONGEST_DAYS: u64 = 100;
const LONGEST: u64 = LONGEST_DAYS * 24 * 3600 * 1_000_000_000;

/// Makes events that last impossibly long unfinished, and refuses those that start impossibly late.
pub(super) fn check(batch: &mut Batch, path: &Path, dictionary: &Dictionary) -> Result<()> {
    let mut latest = batch.samples.iter().map(|sample| sample.time).max().unwrap_or(0);
    let mut too_long = false;
    let mut check = |span: &mut Span| {
        if span.end.saturating_sub(span.start) > LONGEST || span.end > LATEST {
            // A start of 0 was never recorded, so the end is the better guess at the event's place.
            let start = if span.start == 0 { span.end.min(LATEST) } else { span.start };
            (*span, too_long) = (Span { start, end: 0 }, true);
        }
        latest = latest.max(span.start);
    };
    batch.dispatches.iter_mut().for_each(|event| check(&mut event.span));
    batch.regions.iter_mut().for_each(|event| check(&mut event.span));
    batch.copies.iter_mut().for_each(|event| check(&mut event.span));
    batch.allocations.iter_mut().for_each(|event| check(&mut event.span));
    if latest > LATEST {
        let cause = format!("an event's start, {latest:#x}, is negative or past 2^63 ns");
        return Err(InputError::new(path, cause).into());
    }
    if too_long {
        let message = format!(
            "{}: events that last over {LONGEST_DAYS} days are taken as unfinished",
            path.display()
        );
        dictionary.notice(NoticeCode::ImpossibleTime, message);
    }
    Ok(())
}
