//! Records the code objects, and learns their kernels.

use std::collections::BTreeSet;
use std::sync::Mutex;

use gfxprof_record::{CodeObject, NameSlot, Record, Symbol};

use super::abi::{CodeObjectData, ENTER, Event, SymbolData};
use super::api::{self, Handler};
use super::{agents, counters, kernels, registers};
use crate::recorder::{self, Thread};
use crate::system::lock;

// `rocprofiler_code_object_operation_t`.
const LOAD: u32 = 1;
const KERNEL_SYMBOL: u32 = 2;

/// The loaded code objects whose kernels' registers the SDK gets wrong.
static MISCOUNTED: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());

pub struct CodeObjects;

impl Handler for CodeObjects {
    fn handle(event: Event, _: &mut u64) {
        match (event.operation, event.phase) {
            (LOAD, ENTER) => {
                counters::gpu_is_in_use();
                let data: CodeObjectData = event.payload.read();
                let on = agents::name(data.agent).zip(api::get());
                if on.is_some_and(|(arch, api)| registers::are_miscounted(arch, api.generation)) {
                    lock(&MISCOUNTED).insert(data.id);
                }
                recorder::with(|thread| record_load(thread, &data));
            }
            (LOAD, _) => _ = lock(&MISCOUNTED).remove(&event.payload.read::<CodeObjectData>().id),
            (KERNEL_SYMBOL, ENTER) => remember(&event.payload.read()),
            (KERNEL_SYMBOL, _) => kernels::remove(event.payload.read::<SymbolData>().id),
            _ => {}
        }
    }
}

fn record_load(thread: &mut Thread, data: &CodeObjectData) {
    let CodeObjectData { id, load_base, load_size, load_delta, .. } = *data;
    let (device, uri) = (agents::device(thread, data.agent), thread.writer.name(data.uri.bytes()));
    thread.writer.write(Record::CodeObject(CodeObject {
        id,
        uri,
        device,
        load_base,
        load_size,
        load_delta,
    }));
}

fn remember(data: &SymbolData) {
    let SymbolData { id, code_object, sgprs, .. } = *data;
    let is_miscounted = lock(&MISCOUNTED).contains(&code_object);
    let counted = is_miscounted.then(|| registers::of_descriptor(data.descriptor)).flatten();
    let (vgprs, accum_vgprs) = counted.unwrap_or((data.vgprs, data.accum_vgprs));
    let (name, address, static_lds, static_scratch) =
        (NameSlot::default(), data.descriptor, data.lds, data.scratch);
    let symbol = Symbol {
        id,
        name,
        code_object,
        address,
        sgprs,
        vgprs,
        accum_vgprs,
        static_lds,
        static_scratch,
    };
    kernels::add(symbol, data.name.bytes());
}
