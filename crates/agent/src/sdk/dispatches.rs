//! Records each kernel's launch, its times and its counters, as the SDK gives them on different threads.

use std::cell::Cell;

use gfxprof_record::{Launch, Record};

use super::abi::{DispatchData, DispatchInfo, ENTER, Event};
use super::api::{Counting, Handler};
use super::{agents, counters, kernels, synchronization};
use crate::recorder::{self, Thread};

// `rocprofiler_kernel_dispatch_operation_t`.
const ENQUEUE: u32 = 1;
const COMPLETE: u32 = 2;

thread_local! {
    /// A dispatch and the configuration to count it with, until the SDK asks. Both happen on the launching thread.
    static TO_COUNT: Cell<Option<(u64, u64)>> = const { Cell::new(None) };
}

/// The word of a dispatch is 1 if its launch was recorded.
pub struct Dispatches;

impl Handler for Dispatches {
    #[inline]
    fn handle(event: Event, is_recorded: &mut u64) {
        match (event.operation, event.phase) {
            (ENQUEUE, ENTER) => {
                let info = event.payload.read::<DispatchData>().info;
                *is_recorded = (!recorder::is_paused() && launch(&info).is_some()).into();
            }
            (COMPLETE, _) if *is_recorded != 0 => {
                let DispatchData { start, end, info, .. } = event.payload.read();
                recorder::with(|thread| {
                    thread.writer.write(Record::Completion { launch: info.id, start, end })
                });
                synchronization::reported(info.queue);
            }
            _ => {}
        }
    }
}

#[inline]
fn launch(info: &DispatchInfo) -> Option<()> {
    let config = counters::config_for(info);
    if let Some(config) = config {
        TO_COUNT.set(Some((info.id, config)));
    }
    recorder::with(|thread| record_launch(thread, info, config.is_some()))
}

#[inline]
fn record_launch(thread: &mut Thread, info: &DispatchInfo, is_counted: bool) {
    kernels::describe(thread, info.kernel);
    let (DispatchInfo { id, grid, workgroup, lds, scratch, .. }, (correlation, origin)) =
        (*info, thread.submitter());
    let (symbol, device, queue) =
        (info.kernel, agents::device(thread, info.agent), info.queue as u32);
    thread.writer.write(Record::Launch(Launch {
        id,
        symbol,
        correlation,
        device,
        queue,
        grid,
        workgroup,
        lds,
        scratch,
        origin,
        is_counted,
    }));
    synchronization::launched(info.queue, origin.stream, 1 + u64::from(is_counted));
}

impl Counting for Dispatches {
    fn choose(info: &DispatchInfo) -> Option<u64> {
        TO_COUNT.take().and_then(|(dispatch, config)| (dispatch == info.id).then_some(config))
    }

    fn counted(
        info: &DispatchInfo,
        config: u64,
        instances: Option<impl Iterator<Item = (u64, f64)>>,
    ) {
        if let Some((names, values)) = counters::add_up(config, instances) {
            recorder::with(|thread| {
                let names = thread.writer.name(names.as_bytes());
                thread.writer.write(Record::Counts { launch: info.id, names, values: &values });
            });
        }
        synchronization::reported(info.queue);
    }
}
