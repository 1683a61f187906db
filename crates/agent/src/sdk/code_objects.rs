//! Records the code objects, and keeps their kernels until one is launched.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use gfxprof_record::{CodeObject, NameSlot, Record, Symbol};

use super::abi::{CodeObjectData, ENTER, Event, SymbolData};
use super::api::{self, Handler};
use super::{agents, counters, registers};
use crate::recorder::{self, Thread};
use crate::system::lock;

// `rocprofiler_code_object_operation_t`.
const LOAD: u32 = 1;
const KERNEL_SYMBOL: u32 = 2;

type Named = (Symbol, Arc<[u8]>);

/// By id, with their names. Libraries bring many thousands that never run, so only launched ones are recorded.
static SYMBOLS: Mutex<BTreeMap<u64, Named>> = Mutex::new(BTreeMap::new());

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
            (KERNEL_SYMBOL, _) => _ = lock(&SYMBOLS).remove(&event.payload.read::<SymbolData>().id),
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
    lock(&SYMBOLS).insert(id, (symbol, data.name.bytes().into()));
}

/// Its mangled name.
pub fn name_of(kernel: u64) -> Arc<[u8]> {
    lock(&SYMBOLS).get(&kernel).map(|(_, name)| name.clone()).unwrap_or_default()
}

/// Has the thread's writer describe the kernel, unless it has. A launch does this, since the code may be unloaded as soon as
/// the kernel is done.
#[inline]
pub fn describe(thread: &mut Thread, kernel: u64) {
    if thread.described_kernels.insert(kernel)
        && let Some((symbol, name)) = lock(&SYMBOLS).get(&kernel).cloned()
    {
        let name = thread.writer.name(&name);
        thread.writer.write(Record::Symbol(Symbol { name, ..symbol }));
    }
}
