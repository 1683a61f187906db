//! Stand-ins that recorders write where they know no value, whatever the format.

use gfxprof_base::NoticeCode;
use gfxprof_model::{Batch, Dictionary, Kernel, KernelId, Name};

/// Takes a copy of 0 bytes for one of unknown size, and gives a kernel without a name something to go by.
pub(crate) fn mend(batch: &mut Batch, dictionary: &Dictionary) {
    for copy in &mut batch.copies {
        copy.bytes.take_if(|bytes| *bytes == 0);
    }
    let mut last = None;
    for dispatch in &mut batch.dispatches {
        dispatch.kernel = match last {
            Some((recorded, named)) if recorded == dispatch.kernel => named,
            _ => last.insert((dispatch.kernel, named(dispatch.kernel, dictionary))).1,
        };
    }
}

#[inline]
fn named(id: KernelId, dictionary: &Dictionary) -> KernelId {
    let kernel = &dictionary.kernels[id];
    if kernel.name != Name::default() {
        return id;
    }
    let name = if kernel.symbol == Name::default() {
        let source = dictionary.processes[kernel.process].source.display();
        let message = format!("{source}: some kernels have no name, and are shown as unnamed");
        dictionary.notice(NoticeCode::NameMissing, message);
        match kernel.number {
            0 => dictionary.name("unnamed kernel"),
            number => dictionary.name(&format!("unnamed kernel {number}")),
        }
    } else {
        kernel.symbol
    };
    let describe = || Kernel { name, ..kernel.clone() };
    dictionary.kernels.intern((kernel.process, kernel.number, name), describe)
}
