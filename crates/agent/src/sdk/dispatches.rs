//! Follows each kernel from its launch to its record.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::sync::{Arc, OnceLock};

use gfxprof_record::{Awaited, Counts, Dispatch, Origin, Record};

use super::abi::{DispatchData, DispatchInfo, ENTER, EXIT, Event};
use super::api::{Counting, Handler};
use super::counters::{self, Config};
use super::synchronization::{self, Queue};
use super::{agents, code_objects};
use crate::recorder::{self, Thread};

// `rocprofiler_kernel_dispatch_operation_t`.
const ENQUEUE: u32 = 1;
const COMPLETE: u32 = 2;

/// Its times and its counters come in separate callbacks, on any threads. The last to let go of it records it.
struct Launch {
    id: u64,
    correlation: u64,
    origin: Origin,
    queue: &'static Queue,
    config: Option<&'static Config>,
    data: OnceLock<DispatchData>,
    values: OnceLock<Vec<u8>>,
}

thread_local! {
    /// The launch that is to be counted, until the SDK asks how. Both happen on the launching thread.
    static TO_COUNT: Cell<u64> = const { Cell::new(0) };
}

fn into_word(launch: Arc<Launch>) -> u64 {
    Arc::into_raw(launch) as u64
}

/// # Safety
/// The word must be 0, or from [`into_word`] and not taken before.
unsafe fn from_word(word: u64) -> Option<Arc<Launch>> {
    // SAFETY: the caller's promise.
    (word != 0).then(|| unsafe { Arc::from_raw(word as *const Launch) })
}

pub struct Dispatches;

impl Handler for Dispatches {
    #[inline]
    fn handle(event: Event, word: &mut u64) {
        match (event.operation, event.phase) {
            (ENQUEUE, ENTER) if !recorder::is_paused() => {
                let launch = launch(&event.payload.read::<DispatchData>().info);
                *word = launch.map_or(0, into_word);
            }
            // SAFETY: it is replaced by 0.
            (ENQUEUE, EXIT) => {
                unsafe { from_word(TO_COUNT.replace(0)) }.into_iter().for_each(release)
            }
            (COMPLETE, _) => {
                // SAFETY: the SDK kept the word that the launch gave it, and reports a kernel once.
                let Some(launch) = (unsafe { from_word(std::mem::take(word)) }) else { return };
                _ = launch.data.set(event.payload.read());
                release(launch);
            }
            _ => {}
        }
    }
}

impl Counting for Dispatches {
    fn choose(dispatch: u64) -> Option<(u64, u64)> {
        // SAFETY: it is replaced by 0.
        let launch = unsafe { from_word(TO_COUNT.replace(0)) }?;
        match launch.config.filter(|_| launch.id == dispatch) {
            Some(config) => Some((config.id, into_word(launch))),
            None => {
                release(launch);
                None
            }
        }
    }

    fn counted(word: u64, values: Option<impl Iterator<Item = (u64, f64)>>) {
        // SAFETY: the word is the one that `choose` gave, and the SDK reports its counters once.
        let Some(launch) = (unsafe { from_word(word) }) else { return };
        if let Some(values) = launch.config.and_then(|config| config.add_up(values)) {
            _ = launch.values.set(values);
        }
        release(launch);
    }
}

#[inline]
fn launch(info: &DispatchInfo) -> Option<Arc<Launch>> {
    let config = counters::config_for(info);
    let launch = recorder::with(|thread| {
        code_objects::describe(thread, info.kernel);
        thread.writer.log().submitted(Awaited::KERNEL);
        let (correlation, origin) = thread.submitter();
        let queue = synchronization::launched(info.queue, origin.stream);
        let (data, values) = (OnceLock::new(), OnceLock::new());
        Arc::new(Launch { id: info.id, correlation, origin, queue, config, data, values })
    })?;
    if config.is_some() {
        TO_COUNT.set(into_word(launch.clone()));
    }
    Some(launch)
}

#[inline]
fn release(launch: Arc<Launch>) {
    if let Some(launch) = Arc::into_inner(launch) {
        recorder::with(|thread| record(thread, &launch));
        launch.queue.reported();
    }
}

/// The count of awaited kernels falls only once the record is written, so that no kill can lose one unnoticed.
#[inline]
fn record(thread: &mut Thread, launch: &Launch) {
    let Some(&DispatchData { start, end, info, .. }) = launch.data.get() else { return };
    let (
        DispatchInfo { id, grid, workgroup, lds, scratch, .. },
        Launch { correlation, origin, .. },
    ) = (info, launch);
    let (symbol, device, queue) =
        (info.kernel, agents::device(thread, info.agent), info.queue as u32);
    let (correlation, origin) = (*correlation, *origin);
    let dispatch = Dispatch {
        id,
        symbol,
        start,
        end,
        correlation,
        device,
        queue,
        grid,
        workgroup,
        lds,
        scratch,
        origin,
    };
    let counts = launch.config.zip(launch.values.get());
    let counts = counts.map(|(config, values)| Counts {
        names: thread.writer.name(config.names.as_bytes()),
        values,
    });
    thread.writer.write(Record::Dispatch(dispatch, counts.unwrap_or_default()));
    thread.writer.log().reported(Awaited::KERNEL);
}
