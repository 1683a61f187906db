//! Keeps the kernels of the loaded code objects until one is launched.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use gfxprof_record::{Record, Symbol};

use crate::recorder::Thread;
use crate::system::lock;

type Named = (Symbol, Arc<[u8]>);

/// By id, with their names. Libraries bring many thousands that never run, so only launched ones are recorded.
static SYMBOLS: Mutex<BTreeMap<u64, Named>> = Mutex::new(BTreeMap::new());

pub fn add(symbol: Symbol, name: &[u8]) {
    lock(&SYMBOLS).insert(symbol.id, (symbol, name.into()));
}

pub fn remove(kernel: u64) {
    lock(&SYMBOLS).remove(&kernel);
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
