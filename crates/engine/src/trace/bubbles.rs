//! The gate on idle gaps inside graph launches.

use gfxprof_base::{NoticeCode, Progress};
use gfxprof_import::{Error, Result, Run, Trace};
use gfxprof_model::{Selection, Wants};
use gfxprof_summary::bubbles::{BubbleCollector, Bubbles, Expectations};

use super::job::{select, timeline};

pub fn check_bubbles(
    run: &Run,
    selection: &Selection,
    expected: Expectations,
    progress: &Progress,
) -> Result<Bubbles> {
    if let Some(error) = run.unreadable.first() {
        return Err(error.clone().into());
    }
    match select(timeline(run, selection), selection, progress) {
        Ok(trace) => of_trace(&trace, expected, progress),
        // That the wanted kernels are missing is the gate's verdict, with a report.
        Err(Error::Select(error)) => {
            let dictionary = run.trace().into_dictionary();
            dictionary.notice(NoticeCode::NothingSelected, error.to_string());
            Ok(BubbleCollector::new(expected).finish(&dictionary)?)
        }
        Err(error) => Err(error),
    }
}

/// The dispatches that the trace's selection leaves out still keep the GPU busy.
pub(super) fn of_trace(
    trace: &Trace,
    expected: Expectations,
    progress: &Progress,
) -> Result<Bubbles> {
    let details = expected.grid.or(expected.workgroup).is_some();
    let (wants, mut collector) = (
        Wants { dispatches: true, regions: true, copies: true, details, ..Wants::default() },
        BubbleCollector::new(expected),
    );
    trace.scan_unrestricted(wants, progress, |batch| {
        Ok(collector
            .push_selected(&batch, &trace.dictionary, |dispatch| trace.selects(dispatch))?)
    })?;
    Ok(collector.finish(&trace.dictionary)?)
}
