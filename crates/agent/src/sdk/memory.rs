//! Records copies, allocations and scratch memory.
#![allow(unsafe_code)]

use gfxprof_record::{
    Allocation, Awaited, Direction, MemoryOperation, Origin, Record, Transfer, now,
};

use super::abi::{AllocationData, CopyData, ENTER, EXIT, Event, ScratchData};
use super::agents;
use super::api::Handler;
use crate::recorder::{self, Thread, is_paused};

/// Each list is by the SDK's number for the operation, from 1.
fn operation<T: Copy>(event: Event, all: &[T]) -> Option<T> {
    all.get((event.operation as usize).checked_sub(1)?).copied()
}

/// A copy begins on the thread that submits it and ends on another, so its word points to where it came from.
pub struct Copies;

impl Handler for Copies {
    fn handle(event: Event, word: &mut u64) {
        if event.phase == ENTER && !is_paused() {
            let submit = |thread: &mut Thread| {
                thread.writer.log().submitted(Awaited::COPY);
                Box::into_raw(Box::new(thread.submitter())) as u64
            };
            *word = recorder::with(submit).unwrap_or(0);
        } else if event.phase == EXIT && *word != 0 {
            // SAFETY: the SDK kept the word from above, and it is replaced by 0.
            let submitter = *unsafe { Box::from_raw(std::mem::take(word) as *mut (u64, Origin)) };
            recorder::with(|thread| record_copy(thread, event, submitter));
        }
    }
}

fn record_copy(thread: &mut Thread, event: Event, (correlation, origin): (u64, Origin)) {
    use Direction::*;
    let data @ CopyData { start, end, bytes, .. } = event.payload.read();
    let direction = operation(event, &[HostToHost, HostToDevice, DeviceToHost, DeviceToDevice])
        .unwrap_or(Unknown);
    let devices = [data.source, data.destination].map(|agent| agents::device(thread, agent));
    let addresses = [data.source_address, data.destination_address];
    thread.writer.write(Record::Transfer(Transfer {
        direction,
        start,
        end,
        correlation,
        devices,
        addresses,
        bytes,
        origin,
    }));
    thread.writer.log().reported(Awaited::COPY);
}

pub struct Allocations;

impl Handler for Allocations {
    fn handle(event: Event, _: &mut u64) {
        use MemoryOperation::*;
        let operation = operation(event, &[Allocate, AllocateVirtual, Free, FreeVirtual]);
        let Some(operation) = operation.filter(|_| event.phase == EXIT && !is_paused()) else {
            return;
        };
        let AllocationData { start, end, agent, address, bytes, .. } = event.payload.read();
        recorder::with(|thread| {
            let ((correlation, origin), device) =
                (thread.submitter(), agents::device(thread, agent));
            let allocation = Allocation {
                operation,
                start,
                end,
                correlation,
                device,
                queue: 0,
                address,
                bytes,
                origin,
            };
            thread.writer.write(Record::Allocation(allocation));
        });
    }
}

/// The SDK gives no times, so the word of an event is its start.
pub struct Scratch;

impl Handler for Scratch {
    fn handle(event: Event, start: &mut u64) {
        use MemoryOperation::*;
        if event.phase == ENTER {
            return *start = now();
        }
        let operation = operation(event, &[AllocateScratch, FreeScratch, ReclaimScratch]);
        let Some(operation) = operation.filter(|_| !is_paused()) else { return };
        let (data, start, end) = (event.payload.read::<ScratchData>(), *start, now());
        let (queue, bytes) =
            (data.queue as u32, if operation == AllocateScratch { data.bytes } else { 0 });
        recorder::with(|thread| {
            let ((correlation, origin), device) =
                (thread.submitter(), agents::device(thread, data.agent));
            let allocation = Allocation {
                operation,
                start,
                end,
                correlation,
                device,
                queue,
                address: 0,
                bytes,
                origin,
            };
            thread.writer.write(Record::Allocation(allocation));
        });
    }
}
